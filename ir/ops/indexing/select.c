/* Operators that choose elements by their values, so that a size may depend on data. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <stdlib.h>

static bool is_zero(const md_tensor *tensor, size_t index) {
    if (tensor->dtype == MD_STRING)
        return ((const md_str *)tensor->data)[index].size == 0;
    if (!md_dtype_is_complex(tensor->dtype))
        return md_tensor_float(tensor, index) == 0;
    md_tensor parts = *tensor;
    parts.dtype = tensor->dtype == MD_COMPLEX64 ? MD_FLOAT32 : MD_FLOAT64;
    parts.count *= 2;
    return is_zero(&parts, 2 * index) && is_zero(&parts, 2 * index + 1);
}

static md_status count_nonzero(md_infer *infer, size_t index, md_dim *out_count) {
    const md_tensor *tensor;
    MD_TRY(md_infer_tensor(infer, index, &tensor));
    *out_count = tensor ? md_dim_of(0) : md_dim_unknown();
    for (size_t i = 0; tensor && i < tensor->count; i++)
        out_count->value += !is_zero(tensor, i);
    return MD_OK;
}

/* The input's shape with `size` on the chosen axis, or flat where the node names none. */
static md_status set_selection_shape(md_infer *infer, md_dim size) {
    md_shape shape = {1};
    int axis = 0;
    if (md_view_attr(infer->view, "axis"))
        md_infer_shape(infer, 0, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    shape.dims[axis] = size;
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_lanes selection_lanes(const md_run *run) {
    return md_view_attr(run->view, "axis") ? md_lanes_of(run->inputs[0], md_run_axis(run))
                                           : (md_lanes){1, run->inputs[0]->count, 1};
}

/* Copies the input's slice `from` to the output's slice `to`, of `count`. */
static void copy_slice(md_run *run, md_lanes lanes, size_t from, size_t to, size_t count) {
    for (size_t row = 0; row < lanes.outer && lanes.inner > 0; row++)
        md_tensor_copy_elements(run->outputs[0], (row * count + to) * lanes.inner, run->inputs[0],
                                (row * lanes.length + from) * lanes.inner, lanes.inner);
}

static md_status infer_compress(md_infer *infer) {
    md_dim count;
    MD_TRY(count_nonzero(infer, 1, &count));
    return set_selection_shape(infer, count);
}

static md_status run_compress(md_run *run) {
    md_lanes lanes = selection_lanes(run);
    size_t count = run->outputs[0]->count / (lanes.outer * lanes.inner);
    for (size_t i = 0, kept = 0; kept < count; i++) {
        if (is_zero(run->inputs[1], i))
            continue;
        if (i >= lanes.length)
            return md_error(MD_ERR_INVALID, "the condition picks slice %zu of %zu", i,
                            lanes.length);
        copy_slice(run, lanes, i, kept++, count);
    }
    return MD_OK;
}

/* A scalar counts as a list of one, as in NumPy and ONNX Runtime. */
static md_status infer_nonzero(md_infer *infer) {
    int rank = md_infer_rank(infer, 0);
    md_dim dims[2] = {rank == MD_RANK_UNKNOWN ? md_dim_unknown() : md_dim_of(rank ? rank : 1)};
    MD_TRY(count_nonzero(infer, 0, &dims[1]));
    return md_infer_set_shape(infer, 0, 2, dims);
}

static md_status run_nonzero(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t count = (size_t)run->outputs[0]->dims[1];
    for (size_t i = 0, found = 0; found < count; i++) {
        if (is_zero(x, i))
            continue;
        int64_t rest = (int64_t)i;
        for (int axis = x->rank - 1; axis >= 0; rest /= x->dims[axis--])
            md_tensor_set_int(run->outputs[0], (size_t)axis * count + found, rest % x->dims[axis]);
        found++;
    }
    return MD_OK;
}

static md_status infer_one_hot(md_infer *infer) {
    const md_type *indices = md_infer_type(infer, 0);
    const md_tensor *constant;
    md_dim depth, dims[MD_MAX_RANK + 1];
    MD_TRY(md_infer_scalar(infer, 1, md_dim_unknown(), &depth));
    MD_TRY(md_infer_tensor(infer, 1, &constant));
    MD_TRY(md_infer_expect_shape(infer, 2, 1, (md_dim[]){md_dim_of(2)}));
    if (indices->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), indices->rank + 1, &axis));
    for (int i = 0; i < indices->rank; i++)
        dims[i + (i >= axis)] = indices->dims[i];
    dims[axis] = constant ? md_dim_of(md_tensor_int(constant, 0)) : depth;
    return md_infer_set_shape(infer, 0, indices->rank + 1, dims);
}

static md_status run_one_hot(md_run *run) {
    const md_tensor *indices = run->inputs[0], *values = run->inputs[2];
    md_tensor *y = run->outputs[0];
    md_lanes lanes = md_lanes_of(y, md_axis_of(md_run_int(run, "axis"), y->rank));
    md_tensor_fill(y, values, 0);
    for (size_t i = 0; i < indices->count; i++) {
        int64_t index = md_tensor_int(indices, i);
        if (index < 0 && indices->dtype != MD_UINT64)
            index += (int64_t)lanes.length;
        if ((uint64_t)index < lanes.length)
            md_tensor_copy_elements(y, md_lanes_place(lanes, i, (size_t)index), values, 1, 1);
    }
    return MD_OK;
}

static md_status infer_unique(md_infer *infer) {
    /* The evaluator infers on every run, and should not leave a new symbol behind each time. */
    md_dim count = infer->inputs[0]->tensor ? md_dim_unknown() : md_dim_fresh(infer->dims);
    MD_TRY(set_selection_shape(infer, count));
    md_dim length = md_infer_count(infer, 0);
    if (md_view_attr(infer->view, "axis") && md_infer_rank(infer, 0) != MD_RANK_UNKNOWN)
        length = md_infer_dim(infer, 0, (int)md_infer_int(infer, "axis"));
    MD_TRY(md_infer_set_shape(infer, 1, 1, &count));
    MD_TRY(md_infer_set_shape(infer, 2, 1, &length));
    return md_infer_set_shape(infer, 3, 1, &count);
}

typedef struct slices {
    const md_tensor *tensor;
    md_lanes lanes;
} slices;

static int compare_slices(const slices *all, int64_t a, int64_t b) {
    int order = 0;
    for (size_t lane = 0; order == 0 && lane < all->lanes.outer * all->lanes.inner; lane++)
        order = md_tensor_compare_elements(all->tensor, md_lanes_place(all->lanes, lane, (size_t)a),
                                           md_lanes_place(all->lanes, lane, (size_t)b));
    return order;
}

static int compare_stably(const void *left, const void *right, void *context) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    int order = compare_slices(context, a, b);
    return order ? order : (a > b) - (a < b);
}

/* Gives each slice the index of the first that equals it, and lists those first ones. */
static size_t find_firsts(const md_run *run, slices *all, int64_t *first_of, int64_t *firsts) {
    size_t length = all->lanes.length, count = 0;
    for (size_t i = 0; i < length; i++)
        firsts[i] = (int64_t)i;
    qsort_r(firsts, length, sizeof *firsts, compare_stably, all);
    for (size_t i = 0; i < length; i++) {
        int64_t index = firsts[i];
        if (count == 0 || compare_slices(all, firsts[count - 1], index) != 0)
            firsts[count++] = index;
        first_of[index] = firsts[count - 1];
    }
    for (size_t i = 0, next = 0; i < length && !md_run_int(run, "sorted"); i++) {
        if (first_of[i] == (int64_t)i)
            firsts[next++] = (int64_t)i;
    }
    return count;
}

static md_status run_unique(md_run *run) {
    const md_tensor *x = run->inputs[0];
    if (md_dtype_is_complex(x->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "complex numbers have no order");
    slices all = {x, selection_lanes(run)};
    int64_t length = (int64_t)all.lanes.length;
    MD_TRY(md_run_spend_on_sorting(run, x->count, all.lanes.length));
    md_tensor *sorted, *y, *indices, *inverse, *counts;
    MD_TRY(md_run_create_scratch(run, MD_INT64, 1, &length, &sorted));
    MD_TRY(md_run_create_output(run, 2, MD_INT64, 1, &length, &inverse));
    int64_t *firsts = sorted->data, *group_of = inverse->data;
    int64_t count = (int64_t)find_firsts(run, &all, group_of, firsts);

    bool has_axis = md_view_attr(run->view, "axis") != NULL;
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = x->dims[axis];
    dims[has_axis ? md_run_axis(run) : 0] = count;
    MD_TRY(md_run_create_output(run, 0, x->dtype, has_axis ? x->rank : 1, dims, &y));
    MD_TRY(md_run_create_output(run, 1, MD_INT64, 1, &count, &indices));
    MD_TRY(md_run_create_output(run, 3, MD_INT64, 1, &count, &counts));
    md_tensor_copy_elements(indices, 0, sorted, 0, (size_t)count);

    int64_t *rank_of = firsts;
    for (size_t i = 0; i < (size_t)count; i++) {
        size_t first = (size_t)md_tensor_int(indices, i);
        copy_slice(run, all.lanes, first, i, (size_t)count);
        rank_of[first] = (int64_t)i;
    }
    for (int64_t i = 0; i < length; i++) {
        group_of[i] = rank_of[group_of[i]];
        ((int64_t *)counts->data)[group_of[i]]++;
    }
    return MD_OK;
}

const md_op_code md_select_ops[] = {
    {"onnx.Compress", infer_compress, run_compress},
    {"onnx.NonZero", infer_nonzero, run_nonzero},
    {"onnx.OneHot", infer_one_hot, run_one_hot},
    {"onnx.Unique", infer_unique, run_unique},
    {0},
};
