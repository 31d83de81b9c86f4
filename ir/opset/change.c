#include "ir/opset/change.h"

#include "ir/model.h"

#include <strings.h>

#define DECLINE(...) md_error(MD_ERR_UNSUPPORTED, __VA_ARGS__)

static const md_type *input_type(const md_translation *translation, size_t index) {
    const md_value *value = translation->form->inputs[index];
    return value ? value->fact.type : &md_type_unknown;
}

static const md_attr *given(const md_translation *translation, const char *name) {
    return md_attrs_find(&translation->form->attrs, name);
}

static void drop(md_translation *translation, const char *name) {
    md_attrs_remove(&translation->form->attrs, name);
}

static md_status set_int(md_translation *translation, const char *name, int64_t value) {
    drop(translation, name);
    return md_attrs_add_int(translation->arena, &translation->form->attrs, name, value);
}

static md_status set_string(md_translation *translation, const char *name, const char *value) {
    drop(translation, name);
    return md_attrs_add_string(translation->arena, &translation->form->attrs, name,
                               md_str_of(value));
}

static bool has_count(const md_type *type, int64_t wanted) {
    int64_t count;
    return md_type_count(type, &count) && count == wanted;
}

/* The axis counted from the start, or -1 if it is out of range or the rank is unknown. */
static int resolve_axis(int64_t axis, int rank) {
    if (rank == MD_RANK_UNKNOWN || axis < -rank || axis >= rank)
        return -1;
    return (int)(axis < 0 ? axis + rank : axis);
}

/* Broadcasting. Before opset 7 only B was broadcast, and `axis` said where its shape began. */

static md_status raise_broadcast(md_translation *translation) {
    const md_type *a = input_type(translation, 0);
    const md_type *b = input_type(translation, 1);
    const md_attr *axis = given(translation, "axis");
    if (axis && md_attr_int(given(translation, "broadcast"), 0)) {
        int start = resolve_axis(axis->ints[0], a->rank);
        bool fits = b->rank != MD_RANK_UNKNOWN && b->rank <= a->rank;
        if (!fits || (!has_count(b, 1) && (start < 0 || start + b->rank != a->rank)))
            return DECLINE("B is aligned by 'axis', and not with the end of A's shape");
    }
    drop(translation, "axis");
    drop(translation, "broadcast");
    return MD_OK;
}

static bool is_tail_of(const md_type *part, const md_type *whole) {
    if (part->rank == 0)
        return true;
    if (part->rank == MD_RANK_UNKNOWN || part->rank > whole->rank)
        return false;
    for (int i = 1; i <= part->rank; i++)
        if (!md_dim_equal(part->dims[part->rank - i], whole->dims[whole->rank - i]))
            return has_count(part, 1);
    return true;
}

static md_status lower_broadcast(md_translation *translation) {
    md_value **inputs = translation->form->inputs;
    const md_type *a = input_type(translation, 0);
    const md_type *b = input_type(translation, 1);
    if (translation->version >= 7 || inputs[0] == inputs[1] || md_type_same_shape(a, b))
        return MD_OK;
    if (!is_tail_of(b, a)) {
        if (!translation->def->is_commutative || !is_tail_of(a, b))
            return DECLINE("the shape of B must be the end of A's there");
        md_value *first = inputs[0];
        inputs[0] = inputs[1];
        inputs[1] = first;
    }
    return set_int(translation, "broadcast", 1);
}

static md_status lower_variadic(md_translation *translation) {
    for (size_t i = 1; translation->version < 8 && i < translation->form->input_count; i++)
        if (!md_type_same_shape(input_type(translation, 0), input_type(translation, i)))
            return DECLINE("its inputs do not broadcast there");
    return MD_OK;
}

static md_status lower_gemm(md_translation *translation) {
    return translation->version < 7 ? set_int(translation, "broadcast", 1) : MD_OK;
}

static md_status keep_prelu(md_translation *translation) {
    const md_type *x = input_type(translation, 0);
    const md_type *slope = input_type(translation, 1);
    if (translation->version >= 7 || slope->rank == 0 || md_type_same_shape(x, slope) ||
        (slope->rank <= x->rank && has_count(slope, 1)) || (x->rank == 2 && slope->rank == 1))
        return MD_OK;
    return DECLINE("before opset 7 the slope runs along the channels");
}

/* Before opset 13 these work on all the axes from `axis` on, flattened into one. */
static md_status keep_softmax(md_translation *translation) {
    int64_t axis = md_attr_int(given(translation, "axis"), -1);
    if (translation->version >= 13 || axis == -1)
        return MD_OK;
    const md_type *type = input_type(translation, 0);
    int place = resolve_axis(axis, type->rank);
    bool is_alone = place >= 0;
    for (int i = place + 1; is_alone && i < type->rank; i++)
        is_alone = md_dim_is(type->dims[i], 1);
    return is_alone ? MD_OK : DECLINE("before opset 13 it spans every axis from 'axis' on");
}

/* Types. */

static md_status raise_cast(md_translation *translation) {
    if (translation->version >= 6)
        return MD_OK;
    md_str name = md_attr_string(given(translation, "to"));
    for (md_dtype dtype = MD_FLOAT32; dtype < MD_DTYPE_COUNT; dtype++) {
        const char *spelling = dtype == MD_FLOAT32 ? "float" : md_dtype_name(dtype);
        if (dtype == MD_FLOAT64)
            spelling = "double";
        if (name.size == strlen(spelling) && strncasecmp(name.data, spelling, name.size) == 0)
            return set_int(translation, "to", dtype);
    }
    return DECLINE("'to' names no data type");
}

static md_status lower_cast(md_translation *translation) {
    /* These bear only on types that came with them, and those are declined by their name. */
    if (translation->version < 19)
        drop(translation, "saturate");
    if (translation->version < 24)
        drop(translation, "round_mode");
    return MD_OK;
}

static md_status lower_quantization(md_translation *translation) {
    if (translation->version < 19)
        drop(translation, "saturate");
    if (translation->version >= 13)
        return MD_OK;
    drop(translation, "axis");
    return has_count(input_type(translation, 1), 1) ? MD_OK
                                                    : DECLINE("it takes only one scale there");
}

/* Training. */

static md_status raise_dropout(md_translation *translation) {
    if (translation->version < 7 && !md_attr_int(given(translation, "is_test"), 0))
        return DECLINE("it is training, by 'is_test'");
    drop(translation, "is_test");
    return MD_OK;
}

static md_status lower_dropout(md_translation *translation) {
    if (translation->version >= 12)
        return MD_OK;
    md_value **inputs = translation->form->inputs;
    const md_tensor *training;
    MD_TRY(md_translation_read(translation, inputs[2], &training));
    if (inputs[2] && (!training || training->count != 1 || md_tensor_int(training, 0)))
        return DECLINE("it has no training mode there");
    if (translation->form->output_count > 1)
        return DECLINE("its mask is not specified outside training there");
    inputs[2] = NULL;
    drop(translation, "seed");
    return translation->version < 7 ? set_int(translation, "is_test", 1) : MD_OK;
}

static md_status raise_batch_norm(md_translation *translation) {
    if (translation->version >= 14)
        return MD_OK;
    if (translation->form->output_count > 1 || !md_attr_int(given(translation, "is_test"), 1))
        return DECLINE("it is training, in the form from before opset 14");
    drop(translation, "is_test");
    if (!md_attr_int(given(translation, "spatial"), 1))
        return DECLINE("it has statistics for each place, by 'spatial'");
    drop(translation, "spatial");
    return MD_OK;
}

static md_status lower_batch_norm(md_translation *translation) {
    if (translation->version < 14 && translation->form->output_count > 1)
        return DECLINE("more outputs mean training there");
    return translation->version < 7 ? set_int(translation, "is_test", 1) : MD_OK;
}

/* Other normalisations. */

static md_status raise_group_norm(md_translation *translation) {
    const md_type *x = input_type(translation, 0);
    int64_t groups = md_attr_int(given(translation, "num_groups"), 0);
    if (translation->version >= 21 || (x->rank >= 2 && md_dim_is(x->dims[1], groups)))
        return MD_OK;
    return DECLINE("before opset 21 scale and bias have one value for each group");
}

static md_status lower_group_norm(md_translation *translation) {
    return DECLINE("ONNX has withdrawn the version from before opset 21");
}

static md_status raise_mean_variance(md_translation *translation) {
    static const int64_t all_axes[] = {0, 1, 2, 3};
    if (md_attr_int(given(translation, "across_channels"), 0))
        MD_TRY(md_attrs_add_ints(translation->arena, &translation->form->attrs, "axes", all_axes,
                                 MD_COUNT_OF(all_axes)));
    drop(translation, "across_channels");
    if (!md_attr_int(given(translation, "normalize_variance"), 1))
        return DECLINE("it leaves the variance as it is");
    drop(translation, "normalize_variance");
    return MD_OK;
}

/* Shapes and axes. */

static md_status raise_concat(md_translation *translation) {
    return given(translation, "axis") ? MD_OK : set_int(translation, "axis", 1);
}

static md_status lower_reshape(md_translation *translation) {
    if (translation->version >= 14 || !md_attr_int(given(translation, "allowzero"), 0))
        return MD_OK;
    const md_value *shape = translation->form->inputs[1];
    const md_type *input = input_type(translation, 0);
    const md_tensor *constant;
    MD_TRY(md_translation_read(translation, shape, &constant));
    int64_t count;
    if ((!constant && !shape->fact.elements) || !md_type_count(shape->fact.type, &count))
        return DECLINE("it has no 'allowzero', and the shape may hold a 0");
    for (int64_t i = 0; i < count; i++) {
        md_dim size =
            constant ? md_dim_of(md_tensor_int(constant, (size_t)i)) : shape->fact.elements[i];
        /* A 0 would copy the input's size, which is harmless where the two are equal. */
        if (i < input->rank && md_dim_equal(size, input->dims[i]))
            continue;
        bool is_safe = md_dim_is_constant(size)
                           ? size.value != 0
                           : translation->form->assumes_nonempty ||
                                 md_dim_less(translation->graph->model->dims, md_dim_of(0), size);
        if (!is_safe)
            return DECLINE("it has no 'allowzero', and a size may be 0");
    }
    drop(translation, "allowzero");
    return MD_OK;
}

static md_status lower_slice(md_translation *translation) {
    const md_tensor *steps;
    MD_TRY(md_translation_read(translation, translation->form->inputs[4], &steps));
    if (translation->version >= 10 || !steps)
        return MD_OK;
    for (size_t i = 0; i < steps->count; i++)
        if (md_tensor_int(steps, i) != 1)
            return MD_OK;
    translation->form->inputs[4] = NULL;
    return MD_OK;
}

static md_status lower_pad(md_translation *translation) {
    md_value **inputs = translation->form->inputs;
    int rank = input_type(translation, 0)->rank;
    const md_tensor *pads;
    const md_tensor *axes;
    MD_TRY(md_translation_read(translation, inputs[1], &pads));
    MD_TRY(md_translation_read(translation, inputs[3], &axes));
    if (translation->version >= 18 || !pads || !axes || rank == MD_RANK_UNKNOWN ||
        pads->count != 2 * axes->count)
        return MD_OK;
    int64_t all[2 * MD_MAX_RANK] = {0};
    for (size_t i = 0; i < axes->count; i++) {
        int axis = resolve_axis(md_tensor_int(axes, i), rank);
        if (axis < 0)
            return DECLINE("an axis is out of range");
        all[axis] = md_tensor_int(pads, i);
        all[rank + axis] = md_tensor_int(pads, axes->count + i);
    }
    md_tensor *tensor;
    MD_TRY(md_tensor_of_ints(translation->arena, all, 2 * (size_t)rank, &tensor));
    inputs[3] = NULL;
    return md_translation_set_input(translation, 1, tensor);
}

static md_status raise_split(md_translation *translation) {
    if (translation->version >= 18 || translation->form->inputs[1])
        return MD_OK;
    return set_int(translation, "num_outputs", (int64_t)translation->form->output_count);
}

/* Before opset 18 the parts are equal, and since then the last may be smaller. */
static md_status lower_split(md_translation *translation) {
    int64_t parts = md_attr_int(given(translation, "num_outputs"), 0);
    if (parts <= 0 || (size_t)parts != translation->form->output_count)
        return MD_OK;
    drop(translation, "num_outputs");
    const md_type *type = input_type(translation, 0);
    int axis = resolve_axis(md_attr_int(given(translation, "axis"), 0), type->rank);
    md_dim size = axis < 0 ? md_dim_unknown() : type->dims[axis];
    if (md_dim_is(md_dim_modulo(translation->graph->model->dims, size, md_dim_of(parts)), 0))
        return MD_OK;
    int64_t part = md_dim_is_constant(size) ? size.value / parts + 1 : 0;
    if (part <= 0 || size.value / part < parts - 1)
        return DECLINE("its parts must be equal there, and may not be");
    md_tensor *sizes;
    MD_TRY(md_tensor_create(translation->arena, MD_INT64, 1, &parts, &sizes));
    for (int64_t i = 0; i < parts; i++)
        md_tensor_set_int(sizes, (size_t)i, i < parts - 1 ? part : size.value - i * part);
    return md_translation_set_input(translation, 1, sizes);
}

static md_status lower_reduction(md_translation *translation) {
    const md_signature *target = md_opdef_signature(translation->def, translation->version);
    int64_t count;
    if (target->inputs.count > 1 || !md_type_count(input_type(translation, 1), &count))
        return MD_OK;
    if (count == 0)
        translation->form->inputs[1] = NULL;
    else
        drop(translation, "noop_with_empty_axes");
    return MD_OK;
}

static md_status raise_dft(md_translation *translation) {
    if (translation->version >= 20 || translation->form->inputs[2])
        return MD_OK;
    md_tensor *axis;
    MD_TRY(md_tensor_of_scalar(translation->arena, MD_INT64, 1, &axis));
    return md_translation_set_input(translation, 2, axis);
}

static md_status lower_dft(md_translation *translation) {
    return translation->form->inputs[2] ? MD_OK : set_int(translation, "axis", -2);
}

/* Pools. */

static md_status raise_lp_pool(md_translation *translation) {
    if (translation->version >= 2)
        return MD_OK;
    enum { LARGEST_POWER = 1 << 24 };
    float power = md_attr_float(given(translation, "p"), 2);
    if (!(power >= 1 && power <= LARGEST_POWER) || power != (float)(int)power)
        return DECLINE("'p' is not a whole number");
    return set_int(translation, "p", (int)power);
}

static md_status lower_pool(md_translation *translation) {
    const md_attr *dilations = given(translation, "dilations");
    for (size_t i = 0; i < md_attr_count(dilations, MD_ATTR_INT); i++)
        if (dilations->ints[i] != 1)
            return MD_OK;
    drop(translation, "dilations");
    return MD_OK;
}

/* Resizing. */

enum { RESIZE_ROI = 1, RESIZE_SCALES, RESIZE_SIZES };

static bool takes_nearest(const md_translation *translation) {
    const md_attr *mode = given(translation, "mode");
    return !mode || md_str_is(md_attr_string(mode), "nearest");
}

/* Resize-10 rounds down along an axis that grows, and up along one that shrinks. The result is
 * NULL where one `nearest_mode` cannot say that. */
static md_status find_old_rounding(md_translation *translation, const char **out_mode) {
    const md_tensor *scales;
    MD_TRY(md_translation_read(translation, translation->form->inputs[RESIZE_SCALES], &scales));
    bool grows = !scales;
    bool shrinks = !scales;
    for (size_t i = 0; scales && i < scales->count; i++) {
        grows |= md_tensor_float(scales, i) > 1;
        shrinks |= md_tensor_float(scales, i) < 1;
    }
    *out_mode = shrinks ? "ceil" : "floor";
    if (grows && shrinks)
        *out_mode = NULL;
    return MD_OK;
}

static md_status raise_resize(md_translation *translation) {
    if (translation->version >= 11) {
        /* Resize-11 requires these, and takes an empty tensor for one that is not meant. */
        for (size_t i = RESIZE_ROI; i <= RESIZE_SCALES; i++)
            if (has_count(input_type(translation, i), 0))
                translation->form->inputs[i] = NULL;
        return MD_OK;
    }
    if (!takes_nearest(translation))
        return MD_OK;
    const char *rounding;
    MD_TRY(find_old_rounding(translation, &rounding));
    return rounding ? set_string(translation, "nearest_mode", rounding)
                    : DECLINE("at opset 10 its rounding depends on each scale");
}

static md_status lower_resize(md_translation *translation) {
    if (translation->version == 11) {
        md_tensor *empty;
        MD_TRY(md_tensor_create(translation->arena, MD_FLOAT32, 1, (int64_t[]){0}, &empty));
        for (size_t i = RESIZE_ROI; i <= RESIZE_SCALES; i++)
            if (!translation->form->inputs[i])
                MD_TRY(md_translation_set_input(translation, i, empty));
    }
    if (translation->version >= 11)
        return MD_OK;
    const char *rounding;
    MD_TRY(find_old_rounding(translation, &rounding));
    if (takes_nearest(translation) &&
        !(rounding && md_str_is(md_attr_string(given(translation, "nearest_mode")), rounding)))
        return DECLINE("it cannot choose its rounding there");
    return set_string(translation, "nearest_mode", "floor");
}

static md_status raise_upsample(md_translation *translation) {
    if (translation->version >= 7)
        return MD_OK;
    const float factors[] = {1, 1, md_attr_float(given(translation, "height_scale"), 1),
                             md_attr_float(given(translation, "width_scale"), 1)};
    md_tensor *scales;
    MD_TRY(md_tensor_create(translation->arena, MD_FLOAT32, 1, (int64_t[]){4}, &scales));
    memcpy(scales->data, factors, sizeof factors);
    drop(translation, "height_scale");
    drop(translation, "width_scale");
    return md_translation_set_input(translation, RESIZE_SCALES, scales);
}

static md_status lower_grid_sample(md_translation *translation) {
    if (translation->version >= 20 || input_type(translation, 0)->rank == 4)
        return MD_OK;
    return DECLINE("it takes only rank 4 there");
}

static const md_opset_change changes[] = {
    {"onnx.Add", raise_broadcast, lower_broadcast},
    {"onnx.And", raise_broadcast, lower_broadcast},
    {"onnx.AveragePool", NULL, lower_pool},
    {"onnx.BatchNormalization", raise_batch_norm, lower_batch_norm},
    {"onnx.Cast", raise_cast, lower_cast},
    {"onnx.Concat", raise_concat, NULL},
    {"onnx.DFT", raise_dft, lower_dft},
    {"onnx.DequantizeLinear", NULL, lower_quantization},
    {"onnx.Div", raise_broadcast, lower_broadcast},
    {"onnx.Dropout", raise_dropout, lower_dropout},
    {"onnx.Equal", raise_broadcast, lower_broadcast},
    {"onnx.Gemm", NULL, lower_gemm},
    {"onnx.GlobalLpPool", raise_lp_pool, NULL},
    {"onnx.Greater", raise_broadcast, lower_broadcast},
    {"onnx.GridSample", NULL, lower_grid_sample},
    {"onnx.GroupNormalization", raise_group_norm, lower_group_norm},
    {"onnx.Hardmax", keep_softmax, keep_softmax},
    {"onnx.Less", raise_broadcast, lower_broadcast},
    {"onnx.LogSoftmax", keep_softmax, keep_softmax},
    {"onnx.LpPool", raise_lp_pool, lower_pool},
    {"onnx.Max", NULL, lower_variadic},
    {"onnx.MaxPool", NULL, lower_pool},
    {"onnx.Mean", NULL, lower_variadic},
    {"onnx.MeanVarianceNormalization", raise_mean_variance, NULL},
    {"onnx.Min", NULL, lower_variadic},
    {"onnx.Mul", raise_broadcast, lower_broadcast},
    {"onnx.Or", raise_broadcast, lower_broadcast},
    {"onnx.PRelu", keep_prelu, keep_prelu},
    {"onnx.Pad", NULL, lower_pad},
    {"onnx.Pow", raise_broadcast, lower_broadcast},
    {"onnx.QuantizeLinear", NULL, lower_quantization},
    {"onnx.Reshape", NULL, lower_reshape},
    {"onnx.Resize", raise_resize, lower_resize},
    {"onnx.Slice", NULL, lower_slice},
    {"onnx.Softmax", keep_softmax, keep_softmax},
    {"onnx.Split", raise_split, lower_split},
    {"onnx.Sub", raise_broadcast, lower_broadcast},
    {"onnx.Sum", NULL, lower_variadic},
    {"onnx.Upsample", raise_upsample, NULL},
    {"onnx.Xor", raise_broadcast, lower_broadcast},
};

const md_opset_change *md_opset_change_find(md_str op) {
    static const md_opset_change reduction = {"onnx.Reduce", NULL, lower_reduction};
    for (size_t i = 0; i < MD_COUNT_OF(changes); i++)
        if (md_str_is(op, changes[i].name))
            return &changes[i];
    return md_str_starts_with(op, reduction.name) ? &reduction : NULL;
}
