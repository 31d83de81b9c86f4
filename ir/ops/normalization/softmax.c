#include "ir/ops/normalization/softmax.h"

#include "ir/infer.h"
#include "ir/ops/families.h"

#include <math.h>

static size_t first_largest(const double *line, size_t count) {
    size_t largest = 0;
    for (size_t i = 1; i < count; i++)
        if (line[i] > line[largest])
            largest = i;
    return largest;
}

static void subtract_largest(double *line, size_t count) {
    double largest = count ? line[first_largest(line, count)] : 0;
    for (size_t i = 0; i < count; i++)
        line[i] -= largest;
}

/* A line of zeros stays as it is. */
static void divide(double *line, size_t count, double divisor) {
    for (size_t i = 0; divisor != 0 && i < count; i++)
        line[i] /= divisor;
}

void md_softmax(double *line, size_t count) {
    subtract_largest(line, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        line[i] = exp(line[i]);
        sum += line[i];
    }
    divide(line, count, sum);
}

void md_log_softmax(double *line, size_t count) {
    subtract_largest(line, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += exp(line[i]);
    double shift = log(sum);
    for (size_t i = 0; i < count; i++)
        line[i] -= shift;
}

static void hardmax(double *line, size_t count) {
    size_t largest = first_largest(line, count);
    for (size_t i = 0; i < count; i++)
        line[i] = i == largest;
}

static void normalize_l1(double *line, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(line[i]);
    divide(line, count, sum);
}

static void normalize_l2(double *line, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += line[i] * line[i];
    divide(line, count, sqrt(sum));
}

md_status md_run_lines(md_run *run, void (*rescale)(double *line, size_t count), double *values,
                       size_t total, size_t count, size_t stride) {
    if (total == 0)
        return MD_OK;
    double *line;
    MD_NEW(run->scratch, line, count);
    for (double *block = values; block < values + total; block += count * stride) {
        for (double *first = block; first < block + stride; first++) {
            for (size_t i = 0; i < count; i++)
                line[i] = first[i * stride];
            rescale(line, count);
            for (size_t i = 0; i < count; i++)
                first[i * stride] = line[i];
        }
    }
    return MD_OK;
}

static md_status infer_along_axis(md_infer *infer) {
    int axis;
    if (md_infer_rank(infer, 0) != MD_RANK_UNKNOWN)
        MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), md_infer_rank(infer, 0), &axis));
    return md_infer_same_shape(infer);
}

static md_status run_along_axis(md_run *run, void (*rescale)(double *, size_t),
                                bool takes_later_axes) {
    const md_tensor *x = run->inputs[0];
    int axis = md_axis_of(md_run_int(run, "axis"), x->rank);
    int end = takes_later_axes ? x->rank : axis + 1;
    double *values;
    MD_TRY(md_run_doubles(run, x, &values));
    MD_TRY(md_run_lines(run, rescale, values, x->count, md_tensor_span(x, axis, end),
                        md_tensor_span(x, end, x->rank)));
    md_tensor_write_doubles(run->outputs[0], 0, x->count, values);
    return MD_OK;
}

/* Before version 13, these saw the input as a matrix that is split at the axis. */
static bool flattens(const md_run *run) {
    return run->view->version < 13;
}

static md_status run_softmax(md_run *run) {
    return run_along_axis(run, md_softmax, flattens(run));
}

static md_status run_log_softmax(md_run *run) {
    return run_along_axis(run, md_log_softmax, flattens(run));
}

static md_status run_hardmax(md_run *run) {
    return run_along_axis(run, hardmax, flattens(run));
}

static md_status run_lp_normalization(md_run *run) {
    return run_along_axis(run, md_run_int(run, "p") == 1 ? normalize_l1 : normalize_l2, false);
}

const md_op_code md_softmax_ops[] = {
    {"onnx.Softmax", infer_along_axis, run_softmax},
    {"onnx.LogSoftmax", infer_along_axis, run_log_softmax},
    {"onnx.Hardmax", infer_along_axis, run_hardmax},
    {"onnx.LpNormalization", infer_along_axis, run_lp_normalization},
    {0},
};
