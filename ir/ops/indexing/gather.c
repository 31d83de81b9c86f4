/* Reading and writing at indices. A Gather and its Scatter find the same places. */
#include "ir/ops/axes.h"
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <inttypes.h>

static md_status read_index(const md_tensor *indices, size_t at, int64_t size, int64_t *out_index) {
    int64_t index = md_tensor_int(indices, at);
    if (index < -size || index >= size)
        return md_error(MD_ERR_INVALID, "index %" PRId64 " is outside an axis of size %" PRId64,
                        index, size);
    *out_index = index < 0 ? index + size : index;
    return MD_OK;
}

static md_status append_axes(md_shape *shape, const md_type *type, int first, int end) {
    if (shape->rank + end - first > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "the rank would be above the limit of %d", MD_MAX_RANK);
    for (int axis = first; axis < end; axis++)
        shape->dims[shape->rank++] = type->dims[axis];
    return MD_OK;
}

static md_status infer_gather(md_infer *infer) {
    const md_type *data = md_infer_type(infer, 0), *indices = md_infer_type(infer, 1);
    if (data->rank == MD_RANK_UNKNOWN || indices->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    md_shape shape = {0};
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), data->rank, &axis));
    MD_TRY(append_axes(&shape, data, 0, axis));
    MD_TRY(append_axes(&shape, indices, 0, indices->rank));
    MD_TRY(append_axes(&shape, data, axis + 1, data->rank));
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1);
}

static md_status run_gather(md_run *run) {
    const md_tensor *data = run->inputs[0], *indices = run->inputs[1];
    md_lanes lanes = md_lanes_of(data, md_run_axis(run));
    for (size_t row = 0; row < lanes.outer; row++) {
        for (size_t i = 0; i < indices->count; i++) {
            int64_t index;
            MD_TRY(read_index(indices, i, (int64_t)lanes.length, &index));
            md_tensor_copy_elements(run->outputs[0], (row * indices->count + i) * lanes.inner, data,
                                    (row * lanes.length + (size_t)index) * lanes.inner,
                                    lanes.inner);
        }
    }
    return MD_OK;
}

/* Moves `count` elements between `place` in the data and `position` in the gathered output or the
 * scattered updates. */
static md_status transfer(md_run *run, const md_binary *reduction, size_t place, size_t position,
                          size_t count) {
    const md_tensor *updates = md_run_input(run, 2);
    md_tensor *y = run->outputs[0];
    if (!updates)
        md_tensor_copy_elements(y, position, run->inputs[0], place, count);
    else if (!reduction)
        md_tensor_copy_elements(y, place, updates, position, count);
    else if (y->dtype == MD_STRING || md_dtype_is_complex(y->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "%s has no reduction", md_dtype_name(y->dtype));
    for (size_t i = 0; reduction && i < count; i++) {
        if (md_dtype_is_float(y->dtype))
            md_tensor_set_float(y, place + i,
                                reduction->real(md_tensor_float(y, place + i),
                                                md_tensor_float(updates, position + i)));
        else
            md_tensor_set_int(y, place + i,
                              reduction->integer(md_tensor_int(y, place + i),
                                                 md_tensor_int(updates, position + i), y->dtype));
    }
    return MD_OK;
}

static const md_binary *reduction_of(const md_view *view) {
    md_str name = md_attr_string(md_view_attr(view, "reduction"));
    return md_str_is(name, "add")   ? &md_binary_add
           : md_str_is(name, "mul") ? &md_binary_multiply
           : md_str_is(name, "max") ? &md_binary_max
           : md_str_is(name, "min") ? &md_binary_min
                                    : NULL;
}

static md_status finish_scatter(md_infer *infer) {
    MD_TRY(md_infer_same_shape(infer));
    return reduction_of(infer->view) ? MD_OK : md_infer_moved_elements(infer, 1 | 1 << 2);
}

static md_status check_element_indices(md_infer *infer) {
    int rank = md_infer_rank(infer, 0), axis;
    if (rank == MD_RANK_UNKNOWN)
        return MD_OK;
    MD_TRY(md_infer_expect_rank(infer, 1, rank, rank));
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), rank, &axis));
    for (int i = 0; i < rank; i++) {
        if (i != axis &&
            md_dim_less(infer->dims, md_infer_dim(infer, 0, i), md_infer_dim(infer, 1, i)))
            return md_error(MD_ERR_INVALID, "the indices are larger than the data on axis %d", i);
    }
    return MD_OK;
}

static md_status infer_gather_elements(md_infer *infer) {
    MD_TRY(check_element_indices(infer));
    MD_TRY(md_infer_copy_shape(infer, 0, 1));
    return md_infer_moved_elements(infer, 1);
}

static md_status infer_scatter_elements(md_infer *infer) {
    const md_type *indices = md_infer_type(infer, 1);
    MD_TRY(check_element_indices(infer));
    MD_TRY(md_infer_expect_shape(infer, 2, indices->rank, indices->dims));
    return finish_scatter(infer);
}

static md_status run_elements(md_run *run) {
    const md_tensor *data = run->inputs[0], *indices = run->inputs[1];
    const md_binary *reduction = reduction_of(run->view);
    if (md_run_input(run, 2))
        MD_TRY(md_run_copy(run));
    int axis = md_run_axis(run);
    int64_t strides[MD_MAX_RANK];
    md_tensor_strides(data, strides);
    md_strided walk;
    md_strided_init(&walk, (md_offsets){0});
    for (int i = 0; i < data->rank; i++)
        md_strided_add_axis(&walk, indices->dims[i], (md_offsets){{i == axis ? 0 : strides[i]}});
    for (size_t position = 0; md_strided_next(&walk);) {
        for (int64_t i = 0; i < walk.length; i++, position++) {
            int64_t index;
            MD_TRY(read_index(indices, position, data->dims[axis], &index));
            int64_t place = walk.at.of[0] + i * walk.step.of[0] + index * strides[axis];
            MD_TRY(transfer(run, reduction, (size_t)place, position, 1));
        }
    }
    return MD_OK;
}

/* The shape of what GatherND reads, and ScatterND writes. */
static md_status shape_of_slices(md_infer *infer, md_shape *out_shape) {
    const md_type *data = md_infer_type(infer, 0), *indices = md_infer_type(infer, 1);
    md_dim depth = md_infer_dim(infer, 1, -1);
    int64_t batch_rank = md_infer_int(infer, "batch_dims");
    out_shape->rank = MD_RANK_UNKNOWN;
    if (data->rank == MD_RANK_UNKNOWN || !md_dim_is_constant(depth))
        return MD_OK;
    if (batch_rank < 0 || batch_rank >= indices->rank || depth.value > data->rank - batch_rank)
        return md_error(MD_ERR_INVALID,
                        "indices of length %" PRId64 " after %" PRId64
                        " batch axes do not fit rank %d",
                        depth.value, batch_rank, data->rank);
    out_shape->rank = 0;
    MD_TRY(append_axes(out_shape, indices, 0, indices->rank - 1));
    for (int axis = 0; axis < batch_rank; axis++)
        MD_TRY(md_infer_agree(infer, "batch sizes", &out_shape->dims[axis], data->dims[axis]));
    return append_axes(out_shape, data, (int)(batch_rank + depth.value), data->rank);
}

static md_status infer_gather_nd(md_infer *infer) {
    md_shape shape;
    MD_TRY(shape_of_slices(infer, &shape));
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1);
}

static md_status infer_scatter_nd(md_infer *infer) {
    md_shape shape;
    MD_TRY(shape_of_slices(infer, &shape));
    MD_TRY(md_infer_expect_shape(infer, 2, shape.rank, shape.dims));
    return finish_scatter(infer);
}

static md_status run_nd(md_run *run) {
    const md_tensor *data = run->inputs[0], *indices = run->inputs[1];
    const md_binary *reduction = reduction_of(run->view);
    if (md_run_input(run, 2))
        MD_TRY(md_run_copy(run));
    int batch_rank = (int)md_run_int(run, "batch_dims"), last = indices->rank - 1;
    int end = batch_rank + (int)indices->dims[last];
    size_t width = md_tensor_span(data, end, data->rank);
    size_t count = md_tensor_span(indices, 0, last);
    size_t per_batch = md_tensor_span(indices, batch_rank, last);
    for (size_t i = 0, next = 0; i < count; i++) {
        size_t slice = i / per_batch;
        for (int axis = batch_rank; axis < end; axis++) {
            int64_t index;
            MD_TRY(read_index(indices, next++, data->dims[axis], &index));
            slice = slice * (size_t)data->dims[axis] + (size_t)index;
        }
        MD_TRY(transfer(run, reduction, slice * width, i * width, width));
    }
    return MD_OK;
}

static md_status infer_tensor_scatter(md_infer *infer) {
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    if (axis == 0)
        return md_error(MD_ERR_INVALID, "the sequence axis cannot be the batch axis");
    if (md_dim_less(infer->dims, shape.dims[axis], md_infer_dim(infer, 1, axis)))
        return md_error(MD_ERR_INVALID, "the update is longer than the cache");
    shape.dims[axis] = md_dim_unknown();
    MD_TRY(md_infer_expect_shape(infer, 1, shape.rank, shape.dims));
    MD_TRY(md_infer_expect_shape(infer, 2, 1, shape.dims));
    return md_infer_same_shape(infer);
}

static md_status run_tensor_scatter(md_run *run) {
    const md_tensor *update = run->inputs[1], *starts = md_run_input(run, 2);
    md_lanes cache = md_lanes_of(run->inputs[0], md_run_axis(run));
    size_t length = (size_t)update->dims[md_run_axis(run)];
    bool wraps = md_run_attr_is(run, "mode", "circular");
    MD_TRY(md_run_copy(run));
    for (size_t row = 0; row < cache.outer; row++) {
        size_t entry = row / (cache.outer / (size_t)update->dims[0]);
        int64_t start = starts ? md_tensor_int(starts, entry) : 0;
        if (start < 0 || (!wraps && (size_t)start > cache.length - length))
            return md_error(MD_ERR_INVALID, "writing at %" PRId64 " leaves the cache", start);
        for (size_t i = 0; i < length; i++) {
            size_t place = row * cache.length + ((size_t)start + i) % cache.length;
            md_tensor_copy_elements(run->outputs[0], place * cache.inner, update,
                                    (row * length + i) * cache.inner, cache.inner);
        }
    }
    return MD_OK;
}

const md_op_code md_gather_ops[] = {
    {"onnx.Gather", infer_gather, run_gather},
    {"onnx.GatherElements", infer_gather_elements, run_elements},
    {"onnx.GatherND", infer_gather_nd, run_nd},
    {"onnx.Scatter", infer_scatter_elements, run_elements},
    {"onnx.ScatterElements", infer_scatter_elements, run_elements},
    {"onnx.ScatterND", infer_scatter_nd, run_nd},
    {"onnx.TensorScatter", infer_tensor_scatter, run_tensor_scatter},
    {0},
};
