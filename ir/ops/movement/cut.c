/* Operators that cut a tensor into parts, or join parts. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <inttypes.h>
#include <stdlib.h>

static md_status infer_concat(md_infer *infer) {
    md_shape shape = {MD_RANK_UNKNOWN};
    for (size_t i = 0; i < infer->input_count && shape.rank == MD_RANK_UNKNOWN; i++)
        md_infer_shape(infer, i, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    shape.dims[axis] = md_dim_of(0);
    for (size_t i = 0; i < infer->input_count; i++) {
        MD_TRY(md_infer_expect_rank(infer, i, shape.rank, shape.rank));
        for (int j = 0; j < shape.rank; j++) {
            md_dim size = md_infer_dim(infer, i, j);
            if (j == axis)
                shape.dims[j] = md_dim_add(infer->dims, shape.dims[j], size);
            else
                MD_TRY_IN(md_infer_agree(infer, "sizes", &shape.dims[j], size),
                          "axis %d of input %zu", j, i);
        }
    }
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, UINT8_MAX);
}

static md_status run_concat(md_run *run) {
    md_lanes whole = md_lanes_of(run->outputs[0], md_run_axis(run));
    size_t offset = 0;
    for (size_t i = 0; i < run->input_count; i++) {
        size_t width = run->inputs[i]->count / whole.outer;
        for (size_t row = 0; row < whole.outer && width > 0; row++)
            md_tensor_copy_elements(run->outputs[0], row * whole.length * whole.inner + offset,
                                    run->inputs[i], row * width, width);
        offset += width;
    }
    return MD_OK;
}

/* Sizes that the second input gives. In Split-1 it has the data's type, which is a float type. */
static md_status read_parts(md_infer *infer, md_dim total, md_dim *out_parts) {
    md_elements listed;
    const md_tensor *tensor;
    MD_TRY(md_infer_elements(infer, 1, &listed));
    MD_TRY(md_infer_tensor(infer, 1, &tensor));
    if (listed.is_known && listed.count != infer->output_count)
        return md_error(MD_ERR_INVALID, "it has %zu outputs, and sizes for %zu",
                        infer->output_count, listed.count);
    md_dim sum = md_dim_of(0);
    for (size_t i = 0; i < infer->output_count; i++) {
        out_parts[i] = listed.is_known ? listed.items[i] : md_dim_unknown();
        if (tensor && listed.is_known)
            out_parts[i] = md_dim_of(md_tensor_int(tensor, i));
        sum = md_dim_add(infer->dims, sum, out_parts[i]);
    }
    if (tensor && md_dim_is_unknown(sum))
        return md_error(MD_ERR_INVALID, "the sizes of the parts are too large");
    return md_infer_agree(infer, "size of the axis and the sum of the parts", &total, sum);
}

/* Since version 18 the last part may be smaller. */
static md_status make_equal_parts(md_infer *infer, md_dim total, md_dim *out_parts) {
    md_dim count = md_dim_of((int64_t)infer->output_count);
    const md_attr *stated = md_view_attr(infer->view, "num_outputs");
    if (md_attr_int(stated, count.value) != count.value)
        return md_error(MD_ERR_INVALID, "it has %zu outputs, and num_outputs is %" PRId64,
                        infer->output_count, stated->ints[0]);
    bool is_even = infer->view->version < 18;
    if (is_even && md_dim_is_constant(total) && total.value % count.value != 0)
        return md_error(MD_ERR_INVALID, "a size of %" PRId64 " does not split into %zu equal parts",
                        total.value, infer->output_count);
    md_dim part = is_even ? md_dim_floor_divide(infer->dims, total, count)
                          : md_dim_ceil_divide(infer->dims, total, count);
    for (size_t i = 0; i < infer->output_count; i++) {
        out_parts[i] = is_even || i + 1 < infer->output_count ? part : total;
        total = md_dim_subtract(infer->dims, total, part);
    }
    return MD_OK;
}

static md_status infer_split(md_infer *infer) {
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    md_dim *parts;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    MD_NEW(infer->scratch, parts, infer->output_count);
    MD_TRY(md_infer_has(infer, 1) ? read_parts(infer, shape.dims[axis], parts)
                                  : make_equal_parts(infer, shape.dims[axis], parts));
    for (size_t i = 0; i < infer->output_count; i++) {
        shape.dims[axis] = parts[i];
        MD_TRY(md_infer_set_shape(infer, i, shape.rank, shape.dims));
    }
    return md_infer_moved_elements(infer, 1);
}

static md_status run_split(md_run *run) {
    md_lanes whole = md_lanes_of(run->inputs[0], md_run_axis(run));
    size_t offset = 0;
    for (size_t i = 0; i < run->output_count; i++) {
        size_t width = run->outputs[i]->count / whole.outer;
        for (size_t row = 0; row < whole.outer && width > 0; row++)
            md_tensor_copy_elements(run->outputs[i], row * width, run->inputs[0],
                                    row * whole.length * whole.inner + offset, width);
        offset += width;
    }
    return MD_OK;
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value > high ? high : value < low ? low : value;
}

/* An index counted from the start of the axis. It may still lie beyond either end. */
static md_dim place_of(md_dim_pool *dims, md_dim index, md_dim size) {
    md_dim zero = md_dim_of(0);
    if (md_dim_is_constant(index)) {
        /* For "to the end", exporters write a billion, or the limit of int32 or int64. */
        int64_t reach = md_dim_is_constant(size) ? size.value : 1000000000 - 1;
        if (index.value > reach)
            return size;
        if (index.value < -reach)
            return md_dim_of(-1);
    }
    if (md_dim_at_most(dims, zero, index))
        return index;
    /* In x[-n:], an n of 0 means the whole axis; no matter, if the axis is then empty. */
    md_dim depth = md_dim_subtract(dims, zero, index);
    if (md_dim_less(dims, index, zero) ||
        (md_dim_at_most(dims, index, zero) && md_dim_zero_implies_zero(dims, depth, size)))
        return md_dim_add(dims, index, size);
    md_dim is_negative = md_dim_min(dims, md_dim_max(dims, depth, zero), md_dim_of(1));
    return md_dim_add(dims, index, md_dim_multiply(dims, is_negative, size));
}

static md_dim slice_size(md_dim_pool *dims, md_dim size, md_dim start, md_dim end, int64_t step) {
    md_dim zero = md_dim_of(0), span;
    start = place_of(dims, start, size);
    end = place_of(dims, end, size);
    if (step > 0) {
        span = md_dim_subtract(dims, md_dim_min(dims, end, size), md_dim_max(dims, start, zero));
    } else {
        md_dim last = md_dim_subtract(dims, size, md_dim_of(1));
        span = md_dim_subtract(dims, md_dim_min(dims, md_dim_max(dims, start, zero), last),
                               md_dim_max(dims, end, md_dim_of(-1)));
    }
    /* No real axis is longer, and a formula with a greater stride could overflow. */
    int64_t longest = md_dim_is_constant(size) ? INT64_MAX : (int64_t)1 << 48;
    md_dim stride = md_dim_of(llabs(clamp(step, -longest, longest)));
    return md_dim_ceil_divide(dims, md_dim_max(dims, span, zero), stride);
}

static md_status infer_slice(md_infer *infer) {
    md_shape shape, starts, ends, steps;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(md_infer_listed_shape(infer, 1, &starts));
    MD_TRY(md_infer_listed_shape(infer, 2, &ends));
    MD_TRY(md_infer_listed_shape(infer, 4, &steps));
    md_dim count = md_infer_count(infer, 1);
    for (size_t i = 2; i < infer->input_count; i++)
        MD_TRY(md_infer_agree(infer, "lengths of starts, ends, axes and steps", &count,
                              md_infer_count(infer, i)));
    md_axes axes = {0};
    if (md_infer_has(infer, 3) || starts.rank != MD_RANK_UNKNOWN)
        MD_TRY(md_infer_axes(infer, 3, shape.rank, starts.rank, &axes));
    if (!axes.is_known)
        return md_infer_set_shape(infer, 0, shape.rank, NULL);
    for (int i = 0; i < axes.count; i++) {
        md_dim *size = &shape.dims[axes.items[i]];
        md_dim step = md_infer_has(infer, 4) ? md_dim_unknown() : md_dim_of(1);
        if (i < steps.rank)
            step = steps.dims[i];
        if (md_dim_is(step, 0))
            return md_error(MD_ERR_INVALID, "a step is 0");
        /* PyTorch writes the number of elements, too. Only an empty input tells them apart. */
        if (i < ends.rank && ends.dims[i].formula &&
            md_dim_equal(ends.dims[i], md_infer_count(infer, 0)))
            ends.dims[i] = *size;
        *size = i < starts.rank && i < ends.rank && md_dim_is_constant(step)
                    ? slice_size(infer->dims, *size, starts.dims[i], ends.dims[i], step.value)
                    : md_dim_unknown();
    }
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1);
}

static md_status run_slice(md_run *run) {
    const md_tensor *x = run->inputs[0], *steps = md_run_input(run, 4);
    md_tensor *y = run->outputs[0];
    int64_t from[MD_MAX_RANK], to[MD_MAX_RANK], first = 0;
    md_tensor_strides(x, from);
    md_tensor_strides(y, to);
    md_axes axes;
    md_run_axes(run, 3, x->rank, (int)run->inputs[1]->count, &axes);
    for (size_t i = 0; i < (size_t)axes.count; i++) {
        int axis = axes.items[i];
        int64_t size = x->dims[axis], start = md_tensor_int(run->inputs[1], i);
        first += clamp(start < 0 ? start + size : start, 0, size - 1) * from[axis];
        from[axis] *= steps && y->dims[axis] > 1 ? md_tensor_int(steps, i) : 1;
    }
    md_strided walk;
    md_strided_init(&walk, (md_offsets){{0, first}});
    for (int axis = 0; axis < x->rank; axis++)
        md_strided_add_axis(&walk, y->dims[axis], (md_offsets){{to[axis], from[axis]}});
    md_strided_copy(&walk, y, x);
    return MD_OK;
}

const md_op_code md_cut_ops[] = {
    {"onnx.Concat", infer_concat, run_concat},
    {"onnx.Split", infer_split, run_split},
    {"onnx.Slice", infer_slice, run_slice},
    {"onnx.DynamicSlice", infer_slice, run_slice},
    {0},
};
