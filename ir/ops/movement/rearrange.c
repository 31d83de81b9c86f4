/* Operators that reorder or repeat elements by strides. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <inttypes.h>

/* Reads the input as if it had the shape `dims`, and writes its axes in the order `perm`. */
static void permute(md_run *run, int rank, const int64_t *dims, const int *perm) {
    md_tensor input = *run->inputs[0];
    input.rank = rank;
    input.dims = dims;
    int64_t strides[MD_MAX_RANK], span = (int64_t)input.count;
    md_tensor_strides(&input, strides);
    md_strided walk;
    md_strided_init(&walk, (md_offsets){0});
    for (int axis = 0; axis < rank; axis++) {
        span /= dims[perm[axis]];
        md_strided_add_axis(&walk, dims[perm[axis]], (md_offsets){{span, strides[perm[axis]]}});
    }
    md_strided_copy(&walk, run->outputs[0], &input);
}

static md_status read_permutation(const md_view *view, int rank, md_axes *out_perm) {
    const md_attr *perm = md_view_attr(view, "perm");
    *out_perm = (md_axes){0};
    if (perm && md_attr_count(perm, MD_ATTR_INT) != (size_t)rank)
        return md_error(MD_ERR_INVALID, "perm lists %zu axes, and the input has %d", perm->count,
                        rank);
    for (int axis = 0; axis < rank; axis++)
        MD_TRY(md_axes_add(out_perm, perm ? perm->ints[axis] : rank - 1 - axis, rank));
    return MD_OK;
}

static md_status infer_transpose(md_infer *infer) {
    const md_attr *listed = md_view_attr(infer->view, "perm");
    md_shape shape = {md_infer_rank(infer, 0)};
    if (shape.rank == MD_RANK_UNKNOWN && listed && listed->count <= MD_MAX_RANK)
        shape.rank = (int)listed->count;
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_axes perm;
    MD_TRY(read_permutation(infer->view, shape.rank, &perm));
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = md_infer_dim(infer, 0, perm.items[axis]);
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1);
}

static md_status run_transpose(md_run *run) {
    md_axes perm;
    MD_TRY(read_permutation(run->view, run->inputs[0]->rank, &perm));
    permute(run, perm.count, run->inputs[0]->dims, perm.items);
    return MD_OK;
}

static md_status divide_by_block(md_infer *infer, const char *what, md_dim *size, md_dim block) {
    md_dim part = md_dim_floor_divide(infer->dims, *size, block);
    if (md_dim_is_constant(*size) &&
        !md_dim_equal(md_dim_multiply(infer->dims, part, block), *size))
        return md_error(MD_ERR_INVALID, "the %s, %" PRId64 ", does not divide into blocks", what,
                        size->value);
    *size = part;
    return MD_OK;
}

static md_status infer_blocks(md_infer *infer, bool spreads) {
    md_dim block = md_dim_of(md_infer_int(infer, "blocksize")), dims[4];
    md_dim area = md_dim_multiply(infer->dims, block, block);
    if (block.value <= 0 || md_dim_is_unknown(area))
        return md_error(MD_ERR_INVALID, "blocksize cannot be %" PRId64, block.value);
    for (int axis = 0; axis < 4; axis++)
        dims[axis] = md_infer_dim(infer, 0, axis);
    if (spreads) {
        MD_TRY(divide_by_block(infer, "number of channels", &dims[1], area));
        dims[2] = md_dim_multiply(infer->dims, dims[2], block);
        dims[3] = md_dim_multiply(infer->dims, dims[3], block);
    } else {
        dims[1] = md_dim_multiply(infer->dims, dims[1], area);
        MD_TRY(divide_by_block(infer, "height", &dims[2], block));
        MD_TRY(divide_by_block(infer, "width", &dims[3], block));
    }
    return md_infer_set_shape(infer, 0, 4, dims);
}

static md_status infer_depth_to_space(md_infer *infer) {
    return infer_blocks(infer, true);
}

static md_status infer_space_to_depth(md_infer *infer) {
    return infer_blocks(infer, false);
}

static md_status run_depth_to_space(md_run *run) {
    const int64_t *x = run->inputs[0]->dims;
    int64_t block = md_run_int(run, "blocksize"), channels = run->outputs[0]->dims[1];
    if (md_run_attr_is(run, "mode", "CRD"))
        permute(run, 6, (int64_t[]){x[0], channels, block, block, x[2], x[3]},
                (int[]){0, 1, 4, 2, 5, 3});
    else
        permute(run, 6, (int64_t[]){x[0], block, block, channels, x[2], x[3]},
                (int[]){0, 3, 4, 1, 5, 2});
    return MD_OK;
}

static md_status run_space_to_depth(md_run *run) {
    const int64_t *x = run->inputs[0]->dims, *y = run->outputs[0]->dims;
    int64_t block = md_run_int(run, "blocksize");
    permute(run, 6, (int64_t[]){x[0], x[1], y[2], block, y[3], block}, (int[]){0, 3, 5, 1, 2, 4});
    return MD_OK;
}

static md_status infer_expand(md_infer *infer) {
    md_shape shape, wanted;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(md_infer_listed_shape(infer, 1, &wanted));
    MD_TRY(md_infer_broadcast(infer, &shape, wanted.rank, wanted.dims));
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1);
}

static md_status run_expand(md_run *run) {
    md_tensor *y = run->outputs[0];
    md_strided walk;
    md_strided_init_broadcast(&walk, y, (const md_tensor *[]){y, run->inputs[0]}, 2);
    md_strided_copy(&walk, y, run->inputs[0]);
    return MD_OK;
}

/* Tile-1 repeats along one axis. The count and the axis come in the data's own type. */
static md_status read_first_repeats(md_infer *infer, md_shape *repeats) {
    const md_tensor *count, *listed_axis;
    MD_TRY(md_infer_tensor(infer, 1, &count));
    MD_TRY(md_infer_tensor(infer, 2, &listed_axis));
    repeats->rank = count && listed_axis ? md_infer_rank(infer, 0) : MD_RANK_UNKNOWN;
    if (repeats->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    if (count->count != 1 || listed_axis->count != 1)
        return md_error(MD_ERR_INVALID, "tiles and axis must each have one element");
    int axis;
    MD_TRY(md_axis_resolve(md_tensor_int(listed_axis, 0), repeats->rank, &axis));
    for (int i = 0; i < repeats->rank; i++)
        repeats->dims[i] = md_dim_of(i == axis ? md_tensor_int(count, 0) : 1);
    return MD_OK;
}

static md_status infer_tile(md_infer *infer) {
    md_shape shape;
    MD_TRY(infer->view->version < 6 ? read_first_repeats(infer, &shape)
                                    : md_infer_listed_shape(infer, 1, &shape));
    if (shape.rank == MD_RANK_UNKNOWN)
        return md_infer_set_shape(infer, 0, md_infer_rank(infer, 0), NULL);
    MD_TRY(md_infer_expect_rank(infer, 0, shape.rank, shape.rank));
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] =
            md_dim_multiply(infer->dims, shape.dims[axis], md_infer_dim(infer, 0, axis));
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1);
}

static md_status run_tile(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    int64_t from[MD_MAX_RANK], to[MD_MAX_RANK];
    md_tensor_strides(x, from);
    md_tensor_strides(y, to);
    md_strided walk;
    md_strided_init(&walk, (md_offsets){0});
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t size = x->dims[axis];
        md_strided_add_axis(&walk, y->dims[axis] / size, (md_offsets){{to[axis] * size, 0}});
        md_strided_add_axis(&walk, size, (md_offsets){{to[axis], from[axis]}});
    }
    md_strided_copy(&walk, y, x);
    return MD_OK;
}

static md_status infer_reverse_sequence(md_infer *infer) {
    int64_t batch_axis = md_infer_int(infer, "batch_axis");
    if (batch_axis == md_infer_int(infer, "time_axis"))
        return md_error(MD_ERR_INVALID, "batch_axis and time_axis are the same");
    md_dim batch = md_infer_dim(infer, 0, (int)batch_axis);
    MD_TRY(md_infer_expect_shape(infer, 1, 1, &batch));
    return md_infer_same_shape(infer);
}

static md_status run_reverse_sequence(md_run *run) {
    const md_tensor *x = run->inputs[0];
    int64_t batch_axis = md_run_int(run, "batch_axis"), strides[MD_MAX_RANK];
    int64_t time_axis = 1 - batch_axis, steps = x->dims[time_axis];
    md_tensor_strides(x, strides);
    for (int64_t entry = 0; entry < x->dims[batch_axis]; entry++) {
        int64_t length = md_tensor_int(run->inputs[1], (size_t)entry);
        if (length < 0 || length > steps)
            return md_error(MD_ERR_INVALID,
                            "a length is %" PRId64 ", and there are %" PRId64 " steps", length,
                            steps);
        int64_t start = entry * strides[batch_axis];
        for (int64_t step = 0; step < steps; step++) {
            int64_t source = step < length ? length - 1 - step : step;
            md_tensor_copy_elements(run->outputs[0], (size_t)(start + step * strides[time_axis]), x,
                                    (size_t)(start + source * strides[time_axis]),
                                    (size_t)strides[1]);
        }
    }
    return MD_OK;
}

static md_status infer_trilu(md_infer *infer) {
    md_dim diagonal;
    MD_TRY(md_infer_scalar(infer, 1, md_dim_of(0), &diagonal));
    return md_infer_same_shape(infer);
}

static md_status run_trilu(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t rows = (size_t)x->dims[x->rank - 2], columns = (size_t)x->dims[x->rank - 1];
    int64_t diagonal = md_run_input(run, 1) ? md_tensor_int(run->inputs[1], 0) : 0;
    bool is_upper = md_run_int(run, "upper") != 0;
    for (size_t i = 0; i < x->count; i++) {
        int64_t offset = (int64_t)(i % columns) - (int64_t)(i / columns % rows);
        if (is_upper ? offset >= diagonal : offset <= diagonal)
            md_tensor_copy_elements(run->outputs[0], i, x, i, 1);
    }
    return MD_OK;
}

const md_op_code md_rearrange_ops[] = {
    {"onnx.Transpose", infer_transpose, run_transpose},
    {"onnx.DepthToSpace", infer_depth_to_space, run_depth_to_space},
    {"onnx.SpaceToDepth", infer_space_to_depth, run_space_to_depth},
    {"onnx.Expand", infer_expand, run_expand},
    {"onnx.Tile", infer_tile, run_tile},
    {"onnx.ReverseSequence", infer_reverse_sequence, run_reverse_sequence},
    {"onnx.Trilu", infer_trilu, run_trilu},
    {0},
};
