/* Arithmetic on two numbers, or on more. */
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"

#include <math.h>

static double add(double a, double b) {
    return a + b;
}

static double subtract(double a, double b) {
    return a - b;
}

static double multiply(double a, double b) {
    return a * b;
}

static double divide(double a, double b) {
    return a / b;
}

static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double power(double a, double b) {
    return b == 2 ? a * a : pow(a, b);
}

static double least(double a, double b) {
    return b < a || isnan(b) ? b : a;
}

static double greatest(double a, double b) {
    return b > a || isnan(b) ? b : a;
}

static double prelu(double x, double slope) {
    return x < 0 ? slope * x : x;
}

static int64_t add_integers(int64_t a, int64_t b, md_dtype dtype) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t subtract_integers(int64_t a, int64_t b, md_dtype dtype) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static int64_t multiply_integers(int64_t a, int64_t b, md_dtype dtype) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static int64_t divide_integers(int64_t a, int64_t b, md_dtype dtype) {
    if (dtype == MD_UINT64)
        return (int64_t)((uint64_t)a / (uint64_t)b);
    return b == -1 ? subtract_integers(0, a, dtype) : a / b;
}

static int64_t fmod_integers(int64_t a, int64_t b, md_dtype dtype) {
    return subtract_integers(a, multiply_integers(divide_integers(a, b, dtype), b, dtype), dtype);
}

static int64_t modulo_integers(int64_t a, int64_t b, md_dtype dtype) {
    int64_t rest = fmod_integers(a, b, dtype);
    return dtype != MD_UINT64 && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static int64_t power_integers(int64_t base, int64_t exponent, md_dtype dtype) {
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    int64_t result = 1;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1) {
        if (bits & 1)
            result = multiply_integers(result, base, dtype);
        base = multiply_integers(base, base, dtype);
    }
    return result;
}

static int64_t least_integer(int64_t a, int64_t b, md_dtype dtype) {
    return md_integer_is_less(a, b, dtype) ? a : b;
}

static int64_t greatest_integer(int64_t a, int64_t b, md_dtype dtype) {
    return md_integer_is_less(a, b, dtype) ? b : a;
}

static int64_t prelu_integer(int64_t x, int64_t slope, md_dtype dtype) {
    return md_integer_is_less(x, 0, dtype) ? multiply_integers(x, slope, dtype) : x;
}

/* The part of `a` above zero and the part below round apart. */
md_dim md_truncate_size(md_dim_pool *dims, md_dim a, md_dim b) {
    md_dim zero = md_dim_of(0), quotient;
    if (md_dim_divides(dims, b, a, &quotient))
        return quotient;
    if (md_dim_less(dims, b, zero))
        return md_truncate_size(dims, md_dim_subtract(dims, zero, a),
                                md_dim_subtract(dims, zero, b));
    if (!md_dim_at_most(dims, zero, b))
        return md_dim_unknown();
    return md_dim_add(dims, md_dim_floor_divide(dims, md_dim_max(dims, a, zero), b),
                      md_dim_ceil_divide(dims, md_dim_min(dims, a, zero), b));
}

static md_dim fmod_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    return md_dim_subtract(dims, a, md_dim_multiply(dims, b, md_truncate_size(dims, a, b)));
}

static md_dim power_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    if (md_dim_is(b, 2))
        return md_dim_multiply(dims, a, a);
    return md_dim_is(b, 1) ? a : md_dim_unknown();
}

static const md_binary *choose_fmod(const md_view *view) {
    static const md_binary truncated = {fmod, fmod_integers, fmod_sizes, .divides = true};
    return md_attr_int(md_view_attr(view, "fmod"), 0) ? &truncated : NULL;
}

const md_binary md_binary_add = {add, add_integers, md_dim_add};
const md_binary md_binary_multiply = {multiply, multiply_integers, md_dim_multiply};
const md_binary md_binary_min = {least, least_integer, md_dim_min};
const md_binary md_binary_max = {greatest, greatest_integer, md_dim_max};

static md_status infer_prelu(md_infer *infer) {
    const md_type *x = md_infer_type(infer, 0);
    MD_TRY(infer->view->is_current ? md_infer_expect_broadcast(infer, 1, x->rank, x->dims)
                                   : md_infer_broadcast_inputs(infer));
    if (md_type_conflicts(infer->outputs[0].type, x))
        return md_error(MD_ERR_INVALID, "the slope is larger than the input");
    return md_infer_same_shape(infer);
}

static md_status run_mean(md_run *run) {
    md_tensor *mean = run->outputs[0], *sum;
    MD_TRY(md_run_create_scratch(run, MD_FLOAT64, mean->rank, mean->dims, &sum));
    for (size_t i = 0; i < run->input_count; i++)
        MD_TRY(md_binary_apply(&md_binary_add, sum, run->inputs[i], sum));
    for (size_t i = 0; i < mean->count; i++)
        md_tensor_set_float(mean, i, md_tensor_float(sum, i) / (double)run->input_count);
    return MD_OK;
}

static md_status infer_clip(md_infer *infer) {
    md_dim low, high, items[MD_MOST_ELEMENTS];
    size_t count;
    MD_TRY(md_infer_scalar(infer, 1, md_dim_of(INT64_MIN), &low));
    MD_TRY(md_infer_scalar(infer, 2, md_dim_of(INT64_MAX), &high));
    MD_TRY(md_infer_same_shape(infer));
    if (!md_infer_follows(infer, 0, &count))
        return MD_OK;
    MD_TRY(md_infer_broadcast_elements(infer, 0, count, items));
    for (size_t i = 0; i < count; i++)
        items[i] = md_dim_min(infer->dims, md_dim_max(infer->dims, items[i], low), high);
    return md_infer_set_elements(infer, 0, items);
}

static md_status run_clip(md_run *run) {
    md_tensor *y = run->outputs[0];
    md_tensor_copy_elements(y, 0, run->inputs[0], 0, y->count);
    for (size_t i = 1; i < run->input_count; i++) {
        if (!run->inputs[i])
            continue;
        md_tensor limit = *run->inputs[i];
        limit.rank = 0;
        MD_TRY(md_binary_apply(i == 1 ? &md_binary_max : &md_binary_min, y, &limit, y));
    }
    return MD_OK;
}

const md_op_code md_arithmetic_ops[] = {
    {"onnx.Add", md_infer_binary, md_run_binary, &md_binary_add},
    {"onnx.Sum", md_infer_binary, md_run_binary, &md_binary_add},
    {"onnx.Mul", md_infer_binary, md_run_binary, &md_binary_multiply},
    {"onnx.Min", md_infer_binary, md_run_binary, &md_binary_min},
    {"onnx.Max", md_infer_binary, md_run_binary, &md_binary_max},
    MD_BINARY_ROW("Sub", subtract, subtract_integers, md_dim_subtract),
    MD_BINARY_ROW("Div", divide, divide_integers, md_truncate_size, .divides = true),
    MD_BINARY_ROW("Mod", modulo, modulo_integers, md_dim_modulo, .divides = true, choose_fmod),
    MD_BINARY_ROW("Pow", power, power_integers, power_sizes),
    {"onnx.PRelu", infer_prelu, md_run_binary, &(const md_binary){prelu, prelu_integer}},
    {"onnx.Mean", md_infer_broadcast_inputs, run_mean},
    {"onnx.Clip", infer_clip, run_clip},
    {0},
};
