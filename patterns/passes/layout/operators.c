#include "patterns/passes/layout/operators.h"

#include "ir/infer.h"
#include "ir/journal.h"
#include "ir/model.h"

/* Where an operator speaks of axes. */
typedef enum axis_use {
    NO_AXES,
    ONE_AXIS,     /* In the attribute `axis`. */
    SOFTMAX_AXIS, /* The same, but before opset 13 it has to be the last. */
    INDEXED_AXIS, /* The same, where a vector of indices keeps the rank. */
    SCALED_AXIS,  /* The same, where there is a scale for each slice. */
    REDUCED_AXES, /* In the second input. */
    SLICED_AXES,  /* In the fourth input, or else the first few. */
    PER_AXIS,     /* Its vectors hold an item or two for each axis. */
    RESIZED_AXES, /* The same, or for each one of the attribute `axes`. */
} axis_use;

typedef struct md_layout_operator {
    const char *name;
    axis_use use;
    bool broadcasts; /* Whether every input is data, and not just the first. */
} layout_operator;

/* The first two stand for their categories. */
static const layout_operator operators[] = {
    {"elementwise", NO_AXES, true},
    {"reduction", REDUCED_AXES},
    {"math.AffineTransform", NO_AXES, true},
    {"nn.Gelu", NO_AXES},
    {"nn.HardSigmoid", NO_AXES},
    {"nn.HardSwish", NO_AXES},
    {"nn.LeakyRelu", NO_AXES},
    {"nn.Mish", NO_AXES},
    {"nn.PRelu", NO_AXES, true},
    {"nn.Silu", NO_AXES},
    {"nn.Softmax", SOFTMAX_AXIS},
    {"onnx.ArgMax", ONE_AXIS},
    {"onnx.ArgMin", ONE_AXIS},
    {"onnx.CastLike", NO_AXES},
    {"onnx.Clip", NO_AXES},
    {"onnx.Concat", ONE_AXIS, true},
    {"onnx.DequantizeLinear", SCALED_AXIS},
    {"onnx.Gather", INDEXED_AXIS},
    {"onnx.LogSoftmax", SOFTMAX_AXIS},
    {"onnx.Pad", PER_AXIS},
    {"onnx.QuantizeLinear", SCALED_AXIS},
    {"onnx.Resize", RESIZED_AXES},
    {"onnx.Slice", SLICED_AXES},
    {"onnx.Softmax", SOFTMAX_AXIS},
    {"onnx.Split", ONE_AXIS},
    {"onnx.Tile", PER_AXIS},
    {"onnx.TopK", ONE_AXIS},
};

enum { SLICE_AXES_INPUT = 3, PAD_AXES_INPUT = 3, SOFTMAX_ANY_AXIS_OPSET = 13 };

static const layout_operator *find_operator(const md_opdef *def) {
    const layout_operator *found = NULL;
    for (size_t i = 0; i < MD_COUNT_OF(operators); i++)
        if (md_str_is(def->name, operators[i].name) ||
            (def->is_builtin && md_str_is(def->category, operators[i].name)))
            found = &operators[i];
    return found;
}

static bool is_axis(int64_t axis, int rank) {
    return axis >= -rank && axis < rank;
}

static int64_t new_axis(const md_permutation *permutation, int64_t axis) {
    return md_permutation_inverse(permutation).axes[md_axis_of(axis, permutation->rank)];
}

/* The values of a small constant, if they are at hand without decoding. */
static const md_tensor *plain_tensor(const md_value *value) {
    const md_tensor *tensor = value ? value->fact.tensor : NULL;
    return tensor && tensor->encoding == MD_ENCODING_RAW ? tensor : NULL;
}

/* The axes that an input lists. False unless they are constant, and within the rank. */
static bool read_axes(const md_value *input, int rank, md_permutation *out_axes) {
    int64_t count;
    if (!input || !md_type_count(input->fact.type, &count) || count < 1 || count > rank)
        return false;
    const md_tensor *tensor = plain_tensor(input);
    out_axes->rank = (int)count;
    for (int i = 0; i < out_axes->rank; i++) {
        md_dim axis = md_dim_unknown();
        if (tensor || input->fact.elements)
            axis = tensor ? md_dim_of(md_tensor_int(tensor, (size_t)i)) : input->fact.elements[i];
        if (!md_dim_is_constant(axis) || !is_axis(axis.value, rank))
            return false;
        out_axes->axes[i] = md_axis_of(axis.value, rank);
    }
    return true;
}

static bool read_sliced_axes(const md_view *view, int rank, md_permutation *out_axes) {
    if (md_view_input(view, SLICE_AXES_INPUT))
        return read_axes(view->inputs[SLICE_AXES_INPUT], rank, out_axes);
    int64_t count;
    if (!md_type_count(view->inputs[1]->fact.type, &count) || count > rank)
        return false;
    *out_axes = md_permutation_identity((int)count);
    return true;
}

/* Whether the axes whose mark is `wanted` stay in their order. */
static bool stay_in_order(const md_permutation *permutation, const bool *marks, bool wanted) {
    int64_t last = -1;
    for (int i = 0; i < permutation->rank; i++) {
        int64_t axis = permutation->axes[i];
        if (marks[axis] != wanted)
            continue;
        if (axis < last)
            return false;
        last = axis;
    }
    return true;
}

/* Summing in another order would round differently. Without keepdims, the result must not need a
 * Transpose of its own. */
static bool can_reduce(const md_view *view, const md_permutation *permutation,
                       const md_permutation *axes, bool *out_permutes_outputs) {
    bool is_reduced[MD_MAX_RANK] = {0};
    for (int i = 0; i < axes->rank; i++)
        is_reduced[axes->axes[i]] = true;
    *out_permutes_outputs = md_attr_int(md_view_attr(view, "keepdims"), 1);
    return stay_in_order(permutation, is_reduced, true) &&
           (*out_permutes_outputs || stay_in_order(permutation, is_reduced, false));
}

static bool has_constant_vectors(const md_view *view) {
    for (size_t i = 1; i < view->input_count; i++)
        if (view->inputs[i] && view->inputs[i]->fact.type->rank != 0 &&
            !view->inputs[i]->fact.tensor)
            return false;
    return true;
}

/* Runtimes interpolate only along the last two axes, so those are where the plane has to go. */
static bool can_resize(const md_view *view, const md_permutation *permutation) {
    const md_type *before = view->inputs[0]->fact.type;
    const md_type *after = view->node->outputs[0]->fact.type;
    bool is_resized[MD_MAX_RANK] = {0};
    for (int i = 0; i < permutation->rank; i++) {
        int64_t axis = permutation->axes[i];
        is_resized[axis] = i >= permutation->rank - 2;
        if (!is_resized[axis] &&
            (after->rank != before->rank || !md_dim_equal(before->dims[axis], after->dims[axis])))
            return false;
    }
    return stay_in_order(permutation, is_resized, true) && has_constant_vectors(view) &&
           !md_view_attr(view, "axes");
}

static bool can_move_axis(const md_relayout *relayout, const md_permutation *permutation,
                          bool *out_permutes_outputs) {
    const md_view *view = relayout->view;
    int rank = permutation->rank;
    int64_t axis = md_attr_int(md_view_attr(view, "axis"), rank);
    if (!is_axis(axis, rank))
        return false;
    if (relayout->row->use == SOFTMAX_AXIS)
        return md_builder_for(view->node->graph).opset >= SOFTMAX_ANY_AXIS_OPSET ||
               new_axis(permutation, axis) == rank - 1;
    if (relayout->row->use == INDEXED_AXIS)
        return view->inputs[1]->fact.type->rank == 1;
    const md_permutation axes = {1, {md_axis_of(axis, rank)}};
    return can_reduce(view, permutation, &axes, out_permutes_outputs);
}

static bool has_scale_for_each_slice(const md_view *view) {
    int64_t count;
    return !md_type_count(view->inputs[1]->fact.type, &count) || count != 1;
}

static bool can_move(md_relayout *relayout, const md_permutation *permutation) {
    const md_view *view = relayout->view;
    md_permutation axes;
    switch (relayout->row->use) {
    case NO_AXES:
        return true;
    case SCALED_AXIS:
        if (md_attr_int(md_view_attr(view, "block_size"), 0))
            return false;
        return !has_scale_for_each_slice(view) ||
               can_move_axis(relayout, permutation, &relayout->permutes_outputs);
    case REDUCED_AXES:
        return md_view_attr(view, "keepdims") &&
               read_axes(md_view_input(view, 1), permutation->rank, &axes) &&
               can_reduce(view, permutation, &axes, &relayout->permutes_outputs);
    case SLICED_AXES:
        return read_sliced_axes(view, permutation->rank, &axes);
    case PER_AXIS:
        if (md_view_input(view, PAD_AXES_INPUT))
            return read_axes(view->inputs[PAD_AXES_INPUT], permutation->rank, &axes);
        return view->inputs[1]->fact.tensor;
    case RESIZED_AXES:
        return can_resize(view, permutation);
    default:
        return can_move_axis(relayout, permutation, &relayout->permutes_outputs);
    }
}

bool md_relayout_is_elementwise(const md_relayout *relayout) {
    return relayout->row && relayout->row->use == NO_AXES;
}

bool md_relayout_permutes_input(const md_relayout *relayout, size_t index) {
    return md_view_input(relayout->view, index) && (index == 0 || relayout->row->broadcasts);
}

/* The widest operand must have the permutation's rank. */
static bool has_rank(const md_relayout *relayout, int rank) {
    int widest = 0;
    for (size_t i = 0; i < relayout->view->input_count; i++) {
        if (!md_relayout_permutes_input(relayout, i))
            continue;
        int own = relayout->view->inputs[i]->fact.type->rank;
        if (own == MD_RANK_UNKNOWN)
            return false;
        widest = own > widest ? own : widest;
    }
    return widest == rank;
}

static bool has_every_output(const md_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i])
            return false;
    return node->output_count > 0;
}

md_status md_relayout_of(md_node *node, const md_permutation *permutation,
                         md_relayout *out_relayout) {
    *out_relayout = (md_relayout){0};
    if (md_node_is_exit(node) || md_node_function(node) || !has_every_output(node))
        return MD_OK;
    const md_view *view;
    md_status status = md_node_view(&node->graph->model->arena, node, &view);
    if (status || !view->def || !view->is_current || view->def->is_random)
        return md_status_forgive(status);
    md_relayout relayout = {view, find_operator(view->def), .permutes_outputs = true};
    if (relayout.row && has_rank(&relayout, permutation->rank) && can_move(&relayout, permutation))
        *out_relayout = relayout;
    return MD_OK;
}

static md_status move_axes(md_builder *builder, const md_permutation *permutation,
                           md_permutation axes, md_value **out_value) {
    for (int i = 0; i < axes.rank; i++)
        axes.axes[i] = new_axis(permutation, axes.axes[i]);
    return md_builder_ints(builder, axes.axes, (size_t)axes.rank, out_value);
}

/* A Slice's axes have the type of its starts. */
static md_status move_slice_axes(md_builder *builder, const md_permutation *permutation,
                                 md_permutation axes, md_form *form) {
    if (form->input_count <= SLICE_AXES_INPUT)
        form->input_count = SLICE_AXES_INPUT + 1;
    md_value *operands[] = {NULL, form->inputs[1]};
    MD_TRY(move_axes(builder, permutation, axes, &operands[0]));
    return md_builder_term(builder, "constant(values(axes), starts)", "axes starts", operands,
                           &form->inputs[SLICE_AXES_INPUT]);
}

/* For a constant with an item for each axis, or two runs of them. */
static md_status permute_vector(md_builder *builder, const md_permutation *permutation,
                                md_value **vector) {
    const md_tensor *given = *vector ? (*vector)->fact.tensor : NULL;
    size_t rank = (size_t)permutation->rank;
    if (!given || !given->count || given->count % rank || given->count > 2 * rank)
        return MD_OK;
    md_tensor *permuted;
    MD_TRY(md_tensor_load(builder->arena, given, &given));
    MD_TRY(md_tensor_create(builder->arena, given->dtype, given->rank, given->dims, &permuted));
    for (size_t i = 0; i < given->count; i++)
        md_tensor_copy_elements(permuted, i, given,
                                i - i % rank + (size_t)permutation->axes[i % rank], 1);
    return md_builder_constant(builder, permuted, vector);
}

static md_status move_parameters(const md_relayout *relayout, const md_permutation *permutation,
                                 md_builder *builder, md_form *form) {
    const md_view *view = relayout->view;
    axis_use use = relayout->row->use;
    md_permutation axes;
    if (use == NO_AXES || (use == SCALED_AXIS && !has_scale_for_each_slice(view)))
        return MD_OK;
    if (use == REDUCED_AXES && read_axes(view->inputs[1], permutation->rank, &axes))
        return move_axes(builder, permutation, axes, &form->inputs[1]);
    if (use == SLICED_AXES && read_sliced_axes(view, permutation->rank, &axes))
        return move_slice_axes(builder, permutation, axes, form);
    if (use == PER_AXIS && read_axes(md_view_input(view, PAD_AXES_INPUT), permutation->rank, &axes))
        return move_axes(builder, permutation, axes, &form->inputs[PAD_AXES_INPUT]);
    if (use == PER_AXIS)
        return permute_vector(builder, permutation, &form->inputs[1]);
    if (use == RESIZED_AXES) {
        for (size_t i = 1; i < form->input_count; i++)
            MD_TRY(permute_vector(builder, permutation, &form->inputs[i]));
        return MD_OK;
    }
    int64_t axis = new_axis(permutation, md_attr_int(md_view_attr(view, "axis"), 0));
    md_attrs_remove(&form->attrs, "axis");
    return md_attrs_add_int(builder->arena, &form->attrs, "axis", axis);
}

/* To a reviewer it is the same node, and still the result of the lift that made it. */
static void inherit_identity(md_node *node, const md_node *old) {
    node->id = old->id;
    node->name = old->name;
    node->meta = old->meta;
    if (old->rewrite && md_str_starts_with(old->rewrite->rule, "lift."))
        node->rewrite = old->rewrite;
}

md_status md_relayout_build(const md_relayout *relayout, const md_permutation *permutation,
                            md_builder *builder, md_value *const *inputs, md_value **out_outputs) {
    const md_view *view = relayout->view;
    md_form form = {view->def->name, view->input_count, view->node->output_count};
    MD_NEW(builder->arena, form.inputs, form.input_count + SLICE_AXES_INPUT);
    for (size_t i = 0; i < form.input_count; i++)
        form.inputs[i] = inputs[i];
    MD_TRY(md_attrs_copy(builder->arena, &view->attrs, &form.attrs));
    MD_TRY(move_parameters(relayout, permutation, builder, &form));
    MD_TRY(md_builder_node(builder, form, out_outputs));
    inherit_identity(out_outputs[0]->producer, view->node);
    return MD_OK;
}
