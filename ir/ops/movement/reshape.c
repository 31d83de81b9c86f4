/* Operators that keep the order of the elements, or read only a shape. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"

#include <inttypes.h>

static md_status infer_identity(md_infer *infer) {
    infer->outputs[0] = *infer->inputs[0];
    return MD_OK;
}

static md_status run_identity(md_run *run) {
    run->results[0] = run->objects[0];
    return MD_OK;
}

static md_status finish(md_infer *infer, const md_shape *shape) {
    MD_TRY(md_infer_set_shape(infer, 0, shape->rank, shape->dims));
    size_t count;
    md_elements elements = {0};
    if (md_infer_follows(infer, 0, &count))
        MD_TRY(md_infer_elements(infer, 0, &elements));
    return elements.is_known && elements.count == count
               ? md_infer_set_elements(infer, 0, elements.items)
               : MD_OK;
}

/* The size that is left for one axis. Sizes on both sides cancel first, to keep formulas small. */
static md_dim remaining_size(md_infer *infer, const md_shape *target, int axis) {
    md_shape input;
    md_infer_shape(infer, 0, &input);
    if (input.rank == MD_RANK_UNKNOWN)
        return md_dim_unknown();
    md_dim divisor = md_dim_of(1);
    for (int i = 0; i < target->rank; i++) {
        bool has_cancelled = i == axis;
        for (int j = 0; j < input.rank && !has_cancelled; j++)
            has_cancelled =
                md_dim_divides(infer->dims, target->dims[i], input.dims[j], &input.dims[j]);
        if (!has_cancelled)
            divisor = md_dim_multiply(infer->dims, divisor, target->dims[i]);
    }
    md_dim count = md_dim_product(infer->dims, input.dims, (size_t)input.rank);
    return md_dim_floor_divide(infer->dims, count, divisor);
}

/* Without allowzero a formula that comes to 0 copies the input's size. That is ignored where the
 * input is then empty too, since either way the result has no elements. */
static md_dim size_or_copy(md_infer *infer, md_dim size, int axis) {
    md_dim_pool *dims = infer->dims;
    md_dim own = md_infer_dim(infer, 0, axis), one = md_dim_of(1);
    int rank = md_infer_rank(infer, 0);
    if (md_dim_is(size, 0))
        return own;
    if ((rank != MD_RANK_UNKNOWN && axis >= rank) || md_dim_equal(size, own) ||
        md_dim_at_most(dims, one, size))
        return size;
    md_dim count = md_infer_count(infer, 0);
    if (md_dim_zero_implies_zero(dims, size, count))
        return size;
    md_dim is_zero = md_dim_subtract(dims, one, md_dim_min(dims, size, one));
    return md_dim_add(dims, size, md_dim_multiply(dims, is_zero, own));
}

/* Leaves unknown the size that is -1, and any that might be. */
static md_status read_target(md_infer *infer, md_shape *target, int *out_open_axis) {
    bool copies = !md_infer_int(infer, "allowzero");
    int rank = md_infer_rank(infer, 0);
    *out_open_axis = -1;
    for (int axis = 0; axis < target->rank; axis++) {
        md_dim *size = &target->dims[axis];
        if (md_dim_is(*size, -1) && *out_open_axis < 0)
            *out_open_axis = axis;
        else if (md_dim_is_constant(*size) && size->value < 0)
            return md_error(MD_ERR_INVALID, "the shape holds %s%" PRId64,
                            size->value == -1 ? "a second " : "", size->value);
        if (copies && md_dim_is(*size, 0) && rank != MD_RANK_UNKNOWN && axis >= rank)
            return md_error(MD_ERR_INVALID, "a 0 copies axis %d, and the input has rank %d", axis,
                            rank);
    }
    for (int axis = 0; axis < target->rank; axis++) {
        md_dim *size = &target->dims[axis];
        /* Beside a -1, no run that succeeds has another. */
        bool is_size = *out_open_axis >= 0 ? axis != *out_open_axis
                                           : md_dim_at_most(infer->dims, md_dim_of(0), *size);
        if (!is_size)
            *size = md_dim_unknown();
        else if (copies)
            *size = size_or_copy(infer, *size, axis);
    }
    return MD_OK;
}

static bool overflows(const md_shape *shape, md_dim product) {
    bool is_constant = true;
    for (int axis = 0; axis < shape->rank; axis++)
        is_constant = is_constant && md_dim_is_constant(shape->dims[axis]);
    return is_constant && md_dim_is_unknown(product);
}

static md_status infer_reshape(md_infer *infer) {
    md_shape target;
    int open_axis;
    MD_TRY(md_infer_listed_shape(infer, 1, &target));
    MD_TRY(read_target(infer, &target, &open_axis));
    for (int axis = 0; axis < target.rank && open_axis >= 0; axis++) {
        if (md_dim_is(target.dims[axis], 0))
            return md_error(MD_ERR_INVALID, "a -1 has no value beside a size of 0");
    }
    /* Where all other sizes are positive, the count gives the last one, whatever was asked. */
    int doubtful_count = 0, doubtful_axis = -1;
    for (int axis = 0; axis < target.rank; axis++) {
        if (!md_dim_less(infer->dims, md_dim_of(0), target.dims[axis])) {
            doubtful_count++;
            doubtful_axis = axis;
        }
    }
    if (doubtful_count == 1 && !md_dim_is_expressible(target.dims[doubtful_axis]))
        open_axis = doubtful_axis;
    if (open_axis >= 0)
        target.dims[open_axis] = remaining_size(infer, &target, open_axis);
    if (target.rank != MD_RANK_UNKNOWN) {
        md_dim count = md_infer_count(infer, 0);
        md_dim made = md_dim_product(infer->dims, target.dims, (size_t)target.rank);
        if (overflows(&target, made))
            return md_error(MD_ERR_INVALID, "the new shape is too large");
        MD_TRY(
            md_infer_agree(infer, "element counts of the input and the new shape", &count, made));
    }
    return finish(infer, &target);
}

static md_status infer_flatten(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    int64_t wanted = md_infer_int(infer, "axis");
    md_shape shape = {2, {wanted == 0 ? md_dim_of(1) : md_dim_unknown(), md_dim_unknown()}};
    if (type->rank == 0 && wanted == 0)
        shape.dims[1] = md_dim_of(1);
    else if (type->rank != MD_RANK_UNKNOWN) {
        int axis = type->rank;
        if (wanted != type->rank)
            MD_TRY(md_axis_resolve(wanted, type->rank, &axis));
        shape.dims[0] = md_dim_product(infer->dims, type->dims, (size_t)axis);
        shape.dims[1] = md_dim_product(infer->dims, type->dims + axis, (size_t)(type->rank - axis));
    }
    return finish(infer, &shape);
}

static md_status infer_squeeze(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    md_dim one = md_dim_of(1);
    md_axes axes;
    MD_TRY(md_infer_axes(infer, 1, type->rank, 0, &axes));
    if (!axes.is_known) {
        md_dim count = md_infer_count(infer, 1);
        bool is_ranked = md_dim_is_constant(count) && count.value > 0 && count.value <= type->rank;
        return is_ranked ? md_infer_set_shape(infer, 0, type->rank - (int)count.value, NULL)
                         : MD_OK;
    }
    md_shape shape = {0};
    for (int axis = 0; axis < type->rank; axis++) {
        md_dim size = type->dims[axis];
        bool is_other = md_dim_differs(infer->dims, size, one);
        if (axes.has[axis] && is_other)
            return md_error(MD_ERR_INVALID, "axis %d does not have size 1", axis);
        /* With no axes listed, the rank depends on whether this size comes to 1. */
        if (axes.count == 0 && !is_other && !md_dim_is(size, 1))
            return MD_OK;
        if (axes.count ? !axes.has[axis] : is_other)
            shape.dims[shape.rank++] = size;
    }
    return finish(infer, &shape);
}

static md_status infer_unsqueeze(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    md_dim count = md_infer_count(infer, 1);
    if (type->rank == MD_RANK_UNKNOWN || !md_dim_is_constant(count))
        return MD_OK;
    if (count.value > MD_MAX_RANK - type->rank)
        return md_error(MD_ERR_LIMIT, "the rank would be above the limit of %d", MD_MAX_RANK);
    md_shape shape = {type->rank + (int)count.value};
    md_axes axes;
    MD_TRY(md_infer_axes(infer, 1, shape.rank, 0, &axes));
    if (!axes.is_known)
        return md_infer_set_shape(infer, 0, shape.rank, NULL);
    for (int axis = 0, next = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes.has[axis] ? md_dim_of(1) : type->dims[next++];
    return finish(infer, &shape);
}

static int bound_of_shape(const md_view *view, const char *name, int fallback, int rank) {
    int64_t bound = md_attr_int(md_view_attr(view, name), fallback);
    if (bound < 0)
        return bound < -rank ? 0 : (int)bound + rank;
    return bound > rank ? rank : (int)bound;
}

static md_status infer_shape(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    if (type->rank == MD_RANK_UNKNOWN)
        return md_infer_set_shape(infer, 0, 1, NULL);
    int start = bound_of_shape(infer->view, "start", 0, type->rank);
    int end = bound_of_shape(infer->view, "end", type->rank, type->rank);
    md_dim count = md_dim_of(end > start ? end - start : 0);
    MD_TRY(md_infer_set_shape(infer, 0, 1, &count));
    return end > start ? md_infer_set_elements(infer, 0, type->dims + start) : MD_OK;
}

static md_status run_shape(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t start = (size_t)bound_of_shape(run->view, "start", 0, x->rank);
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_tensor_set_int(run->outputs[0], i, x->dims[start + i]);
    return MD_OK;
}

static md_status infer_size(md_infer *infer) {
    md_dim count = md_infer_count(infer, 0);
    MD_TRY(md_infer_set_shape(infer, 0, 0, NULL));
    return md_infer_set_elements(infer, 0, &count);
}

static md_status run_size(md_run *run) {
    md_tensor_set_int(run->outputs[0], 0, (int64_t)run->inputs[0]->count);
    return MD_OK;
}

const md_op_code md_reshape_ops[] = {
    {"onnx.Identity", infer_identity, run_identity},
    {"onnx.Reshape", infer_reshape, md_run_copy},
    {"onnx.Flatten", infer_flatten, md_run_copy},
    {"onnx.Squeeze", infer_squeeze, md_run_copy},
    {"onnx.Unsqueeze", infer_unsqueeze, md_run_copy},
    {"onnx.Shape", infer_shape, run_shape},
    {"onnx.Size", infer_size, run_size},
    {0},
};
