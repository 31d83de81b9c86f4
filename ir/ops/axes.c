#include "ir/ops/axes.h"

#include <inttypes.h>
#include <math.h>

md_status md_axes_add(md_axes *axes, int64_t axis, int rank) {
    int place;
    MD_TRY(md_axis_resolve(axis, rank, &place));
    if (axes->has[place])
        return md_error(MD_ERR_INVALID, "axis %" PRId64 " is listed twice", axis);
    axes->has[place] = true;
    axes->items[axes->count++] = place;
    return MD_OK;
}

md_status md_infer_axes(md_infer *infer, size_t index, int rank, int default_count,
                        md_axes *out_axes) {
    md_elements listed;
    MD_TRY(md_infer_elements(infer, index, &listed));
    bool is_given = md_infer_has(infer, index);
    *out_axes = (md_axes){.is_known = rank != MD_RANK_UNKNOWN && (listed.is_constant || !is_given)};
    size_t count = is_given ? listed.count : (size_t)default_count;
    for (size_t i = 0; out_axes->is_known && i < count; i++)
        MD_TRY(md_axes_add(out_axes, is_given ? listed.items[i].value : (int64_t)i, rank));
    return MD_OK;
}

void md_run_axes(const md_run *run, size_t index, int rank, int default_count, md_axes *out_axes) {
    const md_tensor *listed = md_run_input(run, index);
    *out_axes = (md_axes){.is_known = true, .count = listed ? (int)listed->count : default_count};
    for (int i = 0; i < out_axes->count; i++) {
        out_axes->items[i] = listed ? md_axis_of(md_tensor_int(listed, (size_t)i), rank) : i;
        out_axes->has[out_axes->items[i]] = true;
    }
}

md_status md_infer_listed_shape(md_infer *infer, size_t index, md_shape *out_shape) {
    md_elements sizes;
    MD_TRY(md_infer_elements(infer, index, &sizes));
    if (sizes.count > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %zu is above the limit of %d", sizes.count,
                        MD_MAX_RANK);
    out_shape->rank = sizes.is_known ? (int)sizes.count : MD_RANK_UNKNOWN;
    for (size_t i = 0; i < sizes.count; i++)
        out_shape->dims[i] = sizes.items[i];
    return MD_OK;
}

md_status md_shape_append_attr(md_shape *shape, const md_attr *sizes) {
    for (size_t i = 0; i < md_attr_count(sizes, MD_ATTR_INT); i++) {
        if (shape->rank == MD_MAX_RANK)
            return md_error(MD_ERR_LIMIT, "the rank would be above the limit of %d", MD_MAX_RANK);
        shape->dims[shape->rank++] = md_dim_of(sizes->ints[i]);
    }
    return MD_OK;
}

md_status md_infer_like(md_infer *infer) {
    const md_attr *code = md_view_attr(infer->view, "dtype");
    MD_TRY(code ? md_infer_set_dtype_of_code(infer, 0, md_attr_int(code, 0))
                : md_infer_set_dtype(infer, 0, md_infer_type(infer, 0)->dtype));
    return md_infer_same_shape(infer);
}

/* `type` has a constant shape. */
static md_status create_integers(md_infer *infer, const md_type *type, md_tensor **out_tensor) {
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        dims[axis] = type->dims[axis].value;
    return md_tensor_create(infer->scratch, MD_INT64, type->rank, dims, out_tensor);
}

typedef MD_VEC(md_dim) label_table;

/* *out_tensor stays NULL if too little is known of the input. */
static md_status label_input(md_infer *infer, size_t index, bool is_data, label_table *labels,
                             const md_tensor **out_tensor) {
    md_elements elements;
    int64_t count;
    if (!md_type_count(md_infer_type(infer, index), &count) || count > MD_SMALL_TENSOR)
        return MD_OK;
    MD_TRY(md_infer_elements(infer, index, &elements));
    if (is_data ? !elements.is_known : !elements.is_constant)
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(create_integers(infer, md_infer_type(infer, index), &tensor));
    for (size_t i = 0; i < elements.count; i++) {
        md_tensor_set_int(tensor, i, is_data ? (int64_t)labels->count : elements.items[i].value);
        if (is_data)
            MD_PUSH(infer->scratch, labels, elements.items[i]);
    }
    *out_tensor = tensor;
    return MD_OK;
}

md_status md_infer_moved_elements(md_infer *infer, uint8_t data_inputs) {
    size_t count;
    for (size_t i = 0; i < infer->output_count; i++) {
        if (!md_infer_follows(infer, i, &count))
            return MD_OK;
    }
    const md_tensor **inputs;
    label_table labels = {0};
    MD_NEW(infer->scratch, inputs, infer->input_count);
    MD_PUSH(infer->scratch, &labels, md_dim_of(0)); /* For what the kernel leaves unwritten. */
    for (size_t i = 0; i < infer->input_count; i++) {
        MD_TRY(label_input(infer, i, data_inputs >> (i < 7 ? i : 7) & 1, &labels, &inputs[i]));
        if (!inputs[i] && md_infer_has(infer, i))
            return MD_OK;
    }
    md_run run = {infer->scratch, infer->view, infer->input_count, infer->output_count, inputs};
    MD_NEW(infer->scratch, run.outputs, run.output_count);
    for (size_t i = 0; i < run.output_count; i++)
        MD_TRY(create_integers(infer, infer->outputs[i].type, &run.outputs[i]));
    MD_TRY(infer->view->def->code->run(&run));
    for (size_t i = 0; i < run.output_count; i++) {
        md_dim items[MD_MOST_ELEMENTS];
        for (size_t j = 0; j < run.outputs[i]->count; j++)
            items[j] = labels.items[md_tensor_int(run.outputs[i], j)];
        MD_TRY(md_infer_set_elements(infer, i, items));
    }
    return MD_OK;
}

int md_tensor_compare_elements(const md_tensor *tensor, size_t a, size_t b) {
    if (tensor->dtype == MD_STRING) {
        const md_str *strings = tensor->data;
        return md_str_compare(strings[a], strings[b]);
    }
    if (md_dtype_is_float(tensor->dtype)) {
        double x = md_tensor_float(tensor, a), y = md_tensor_float(tensor, b);
        return isnan(x) || isnan(y) ? !isnan(y) - !isnan(x) : (x > y) - (x < y);
    }
    uint64_t bias = tensor->dtype == MD_UINT64 ? 0 : (uint64_t)1 << 63;
    uint64_t x = (uint64_t)md_tensor_int(tensor, a) + bias;
    uint64_t y = (uint64_t)md_tensor_int(tensor, b) + bias;
    return (x > y) - (x < y);
}

md_status md_run_copy(md_run *run) {
    md_tensor_copy_elements(run->outputs[0], 0, run->inputs[0], 0, run->inputs[0]->count);
    return MD_OK;
}
