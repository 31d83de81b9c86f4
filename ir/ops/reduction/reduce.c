/* Reductions over any set of axes. Floats accumulate in double, and integers wrap around. */
#include "ir/ops/axes.h"
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <math.h>

typedef struct reduction {
    const md_binary *combine;
    double empty;                /* The result for no elements. Integers saturate. */
    double (*prepare)(double x); /* NULL, or applied to each element. */
    double (*finish)(double x);  /* NULL, or applied to each result. */
    bool averages;
} reduction;

static double square(double x) {
    return x * x;
}

static void choose_axes(const md_view *view, int rank, md_axes *axes) {
    bool takes_all =
        axes->count == 0 && !md_attr_int(md_view_attr(view, "noop_with_empty_axes"), 0);
    for (int axis = 0; takes_all && axis < rank; axis++)
        axes->has[axis] = true;
}

/* Sums and products of sizes, as exporters use them to count elements. */
static md_status reduce_elements(md_infer *infer) {
    const reduction *kind = infer->view->def->code->detail;
    size_t count;
    md_elements elements = {0};
    if (kind && !kind->prepare && !kind->finish && !kind->averages &&
        md_infer_follows(infer, 0, &count) && count == 1 &&
        md_dim_at_most(infer->dims, md_infer_count(infer, 0), md_dim_of(MD_MOST_ELEMENTS)))
        MD_TRY(md_infer_elements(infer, 0, &elements));
    if (elements.count == 0)
        return MD_OK;
    md_dim result = elements.items[0];
    for (size_t i = 1; i < elements.count; i++)
        result = kind->combine->symbolic(infer->dims, result, elements.items[i]);
    return md_infer_set_elements(infer, 0, &result);
}

static md_status infer_reduce(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    bool keeps_axes = md_infer_int(infer, "keepdims") != 0;
    md_axes axes;
    MD_TRY(md_infer_axes(infer, 1, type->rank, 0, &axes));
    if (!axes.is_known && keeps_axes)
        return md_infer_set_shape(infer, 0, type->rank, NULL);
    if (!axes.is_known) {
        md_dim count = md_infer_count(infer, 1);
        if (!md_infer_has(infer, 1) && !md_infer_int(infer, "noop_with_empty_axes"))
            return md_infer_set_shape(infer, 0, 0, NULL);
        bool is_ranked = md_dim_is_constant(count) && count.value > 0 && count.value <= type->rank;
        return is_ranked ? md_infer_set_shape(infer, 0, type->rank - (int)count.value, NULL)
                         : MD_OK;
    }
    choose_axes(infer->view, type->rank, &axes);
    md_shape shape = {0};
    for (int axis = 0; axis < type->rank; axis++) {
        if (!axes.has[axis] || keeps_axes)
            shape.dims[shape.rank++] = axes.has[axis] ? md_dim_of(1) : type->dims[axis];
    }
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return reduce_elements(infer);
}

/* Visits the input as operand 0, with the result that each element goes to as operand 1. */
static void start_walk(const md_run *run, md_strided *walk) {
    const md_tensor *x = run->inputs[0];
    md_axes axes;
    md_run_axes(run, 1, x->rank, 0, &axes);
    choose_axes(run->view, x->rank, &axes);
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = axes.has[axis] ? 1 : x->dims[axis];
    md_tensor kept = {.rank = x->rank, .dims = dims, .count = run->outputs[0]->count};
    md_strided_init_broadcast(walk, x, (const md_tensor *[]){x, &kept}, 2);
}

/* `shifts` is NULL, or what to take from the elements of each result. */
static md_status accumulate(md_run *run, const reduction *kind, const double *shifts,
                            double **out_totals) {
    md_tensor *y = run->outputs[0], *tensor;
    MD_TRY(md_run_create_scratch(run, MD_FLOAT64, y->rank, y->dims, &tensor));
    double *totals = *out_totals = tensor->data;
    /* Adding to -0 keeps the sign of a zero. */
    double start = kind->empty == 0 && run->inputs[0]->count > 0 ? -0.0 : kind->empty;
    for (size_t i = 0; i < y->count; i++)
        totals[i] = start;
    md_strided walk;
    for (start_walk(run, &walk); md_strided_next(&walk);) {
        for (int64_t i = 0; i < walk.length; i++) {
            int64_t place = walk.at.of[1] + i * walk.step.of[1];
            double x = md_tensor_float(run->inputs[0], (size_t)(walk.at.of[0] + i));
            x -= shifts ? shifts[place] : 0;
            totals[place] =
                kind->combine->real(totals[place], kind->prepare ? kind->prepare(x) : x);
        }
    }
    return MD_OK;
}

static void reduce_integers(md_run *run, const reduction *kind) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    for (size_t i = 0; i < y->count; i++)
        md_tensor_set_float(y, i, y->dtype == MD_BOOL ? kind->empty > 0 : kind->empty);
    md_strided walk;
    for (start_walk(run, &walk); md_strided_next(&walk);) {
        for (int64_t i = 0; i < walk.length; i++) {
            size_t place = (size_t)(walk.at.of[1] + i * walk.step.of[1]);
            int64_t value = md_tensor_int(x, (size_t)(walk.at.of[0] + i));
            if (kind->prepare == square)
                value = md_binary_multiply.integer(value, value, x->dtype);
            else if (kind->prepare && md_integer_is_less(value, 0, x->dtype))
                value = md_binary_multiply.integer(value, -1, x->dtype);
            md_tensor_set_int(y, place,
                              kind->combine->integer(md_tensor_int(y, place), value, x->dtype));
        }
    }
}

static md_status run_reduce(md_run *run) {
    const reduction *kind = run->view->def->code->detail;
    md_tensor *y = run->outputs[0];
    if (!md_dtype_is_float(y->dtype) && !kind->finish && !kind->averages) {
        reduce_integers(run, kind);
        return MD_OK;
    }
    double *totals;
    MD_TRY(accumulate(run, kind, NULL, &totals));
    size_t divisor = kind->averages ? run->inputs[0]->count / y->count : 1;
    for (size_t i = 0; i < y->count; i++)
        md_tensor_set_float(y, i,
                            kind->finish ? kind->finish(totals[i]) : totals[i] / (double)divisor);
    return MD_OK;
}

static const reduction greatest = {&md_binary_max, -INFINITY};

/* The greatest element is taken out first, so that no exponential overflows. */
static md_status run_log_sum_exp(md_run *run) {
    md_tensor *y = run->outputs[0];
    double *shifts, *totals;
    MD_TRY(accumulate(run, &greatest, NULL, &shifts));
    for (size_t i = 0; i < y->count; i++)
        shifts[i] = isfinite(shifts[i]) ? shifts[i] : 0;
    MD_TRY(accumulate(run, &(reduction){&md_binary_add, 0, exp}, shifts, &totals));
    for (size_t i = 0; i < y->count; i++)
        md_tensor_set_float(y, i, shifts[i] + log(totals[i]));
    return MD_OK;
}

#define REDUCTION(name, ...)                                                                       \
    {                                                                                              \
        "onnx." name, infer_reduce, run_reduce, &(const reduction) {                               \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const md_op_code md_reduce_ops[] = {
    REDUCTION("ReduceSum", &md_binary_add, 0),
    REDUCTION("ReduceMean", &md_binary_add, 0, .averages = true),
    REDUCTION("ReduceProd", &md_binary_multiply, 1),
    REDUCTION("ReduceMin", &md_binary_min, INFINITY),
    REDUCTION("ReduceL1", &md_binary_add, 0, fabs),
    REDUCTION("ReduceL2", &md_binary_add, 0, square, sqrt),
    REDUCTION("ReduceSumSquare", &md_binary_add, 0, square),
    REDUCTION("ReduceLogSum", &md_binary_add, 0, .finish = log),
    {"onnx.ReduceMax", infer_reduce, run_reduce, &greatest},
    {"onnx.ReduceLogSumExp", infer_reduce, run_log_sum_exp},
    {0},
};
