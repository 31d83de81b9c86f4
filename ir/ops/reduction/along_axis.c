/* Operators that search or scan along one axis. */
#include "ir/ops/axes.h"
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"

#include <math.h>
#include <stdlib.h>

static md_status infer_arg(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    if (type->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), type->rank, &axis));
    md_shape shape = {0};
    for (int i = 0; i < type->rank; i++) {
        if (i != axis || md_infer_int(infer, "keepdims"))
            shape.dims[shape.rank++] = i == axis ? md_dim_of(1) : type->dims[i];
    }
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

/* As in NumPy, NaN wins both ways. */
static md_status run_arg(md_run *run, int direction) {
    const md_tensor *x = run->inputs[0];
    md_lanes lanes = md_lanes_of(x, md_run_axis(run));
    bool takes_last = md_run_int(run, "select_last_index") != 0;
    if (lanes.length == 0)
        return md_error(MD_ERR_INVALID, "the axis is empty");
    for (size_t lane = 0; lane < run->outputs[0]->count; lane++) {
        size_t first = md_lanes_place(lanes, lane, 0), best = first;
        for (size_t i = 1, at = first + lanes.inner; i < lanes.length; i++, at += lanes.inner) {
            int order = md_tensor_compare_elements(x, at, best);
            if (!isnan(md_tensor_float(x, at)) && !isnan(md_tensor_float(x, best)))
                order *= direction;
            if (order > 0 || (order == 0 && takes_last))
                best = at;
        }
        md_tensor_set_int(run->outputs[0], lane, (int64_t)((best - first) / lanes.inner));
    }
    return MD_OK;
}

static md_status run_arg_max(md_run *run) {
    return run_arg(run, 1);
}

static md_status run_arg_min(md_run *run) {
    return run_arg(run, -1);
}

static md_status infer_scan(md_infer *infer) {
    md_dim listed;
    int rank = md_infer_rank(infer, 0), axis;
    MD_TRY(md_infer_scalar(infer, 1, md_dim_unknown(), &listed));
    if (md_dim_is_constant(listed) && rank != MD_RANK_UNKNOWN)
        MD_TRY(md_axis_resolve(listed.value, rank, &axis));
    return md_infer_same_shape(infer);
}

static md_status run_scan(md_run *run) {
    const md_binary *combine = run->view->def->code->detail;
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    md_lanes lanes = md_lanes_of(x, md_axis_of(md_tensor_int(run->inputs[1], 0), x->rank));
    bool is_exclusive = md_run_int(run, "exclusive"), is_reversed = md_run_int(run, "reverse");
    for (size_t lane = 0; lane < lanes.outer * lanes.inner; lane++) {
        int64_t integer = combine == &md_binary_multiply;
        double real = (double)integer;
        for (size_t i = 0; i < lanes.length; i++) {
            size_t at = md_lanes_place(lanes, lane, is_reversed ? lanes.length - 1 - i : i);
            if (md_dtype_is_float(x->dtype)) {
                double before = real;
                real = combine->real(real, md_tensor_float(x, at));
                md_tensor_set_float(y, at, is_exclusive ? before : real);
            } else {
                int64_t before = integer;
                integer = combine->integer(integer, md_tensor_int(x, at), x->dtype);
                md_tensor_set_int(y, at, is_exclusive ? before : integer);
            }
        }
    }
    return MD_OK;
}

static md_status infer_top_k(md_infer *infer) {
    md_shape shape;
    md_dim count;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(md_infer_scalar(infer, 1, md_dim_unknown(), &count));
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    if (md_dim_less(infer->dims, shape.dims[axis], count))
        return md_error(MD_ERR_INVALID, "K is larger than axis %d", axis);
    shape.dims[axis] = md_dim_is_unknown(count) ? md_dim_fresh(infer->dims) : count;
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_set_shape(infer, 1, shape.rank, shape.dims);
}

typedef struct ranking {
    const md_tensor *tensor;
    int direction;
} ranking;

static int compare_places(const void *left, const void *right, void *context) {
    const ranking *by = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = md_tensor_compare_elements(by->tensor, a, b) * by->direction;
    return order ? order : (a > b) - (a < b);
}

static md_status run_top_k(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *indices = md_run_output(run, 1);
    md_lanes from = md_lanes_of(x, md_run_axis(run));
    md_lanes to = md_lanes_of(run->outputs[0], md_run_axis(run));
    ranking by = {x, md_run_int(run, "largest") ? -1 : 1};
    size_t *places;
    MD_TRY(md_run_spend_on_sorting(run, x->count, from.length));
    MD_NEW(run->scratch, places, from.length);
    for (size_t lane = 0; lane < from.outer * from.inner; lane++) {
        for (size_t i = 0; i < from.length; i++)
            places[i] = md_lanes_place(from, lane, i);
        qsort_r(places, from.length, sizeof *places, compare_places, &by);
        for (size_t i = 0; i < to.length; i++) {
            size_t at = md_lanes_place(to, lane, i);
            md_tensor_copy_elements(run->outputs[0], at, x, places[i], 1);
            if (indices)
                md_tensor_set_int(indices, at, (int64_t)(places[i] / from.inner % from.length));
        }
    }
    return MD_OK;
}

const md_op_code md_along_axis_ops[] = {
    {"onnx.ArgMax", infer_arg, run_arg_max},
    {"onnx.ArgMin", infer_arg, run_arg_min},
    {"onnx.CumSum", infer_scan, run_scan, &md_binary_add},
    {"onnx.CumProd", infer_scan, run_scan, &md_binary_multiply},
    {"onnx.TopK", infer_top_k, run_top_k},
    {0},
};
