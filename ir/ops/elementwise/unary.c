/* Functions of one number. Comparisons are written so that NaN passes through. */
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"

#include <math.h>

static double negate(double x) {
    return -x;
}

static double sign(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static double reciprocal(double x) {
    return 1 / x;
}

static double is_nan(double x) {
    return isnan(x) != 0;
}

static double is_infinite(double x, double detect_negative, double detect_positive) {
    return isinf(x) && (x < 0 ? detect_negative : detect_positive) != 0;
}

static double relu(double x) {
    return x < 0 ? 0 : x;
}

static double leaky_relu(double x, double alpha, double unused) {
    return x < 0 ? alpha * x : x;
}

static double thresholded_relu(double x, double alpha, double unused) {
    return x > alpha ? x : 0;
}

static double elu(double x, double alpha, double unused) {
    return x < 0 ? alpha * expm1(x) : x;
}

static double selu(double x, double alpha, double gamma) {
    return gamma * elu(x, alpha, 0);
}

static double celu(double x, double alpha, double unused) {
    return x < 0 ? alpha * expm1(x / alpha) : x;
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double hard_sigmoid(double x, double alpha, double beta) {
    double line = alpha * x + beta;
    return line > 1 ? 1 : relu(line);
}

static double hard_swish(double x) {
    return x * hard_sigmoid(x, 1.0 / 6, 0.5);
}

static double swish(double x, double alpha, double unused) {
    return x * sigmoid(alpha * x);
}

static double softplus(double x) {
    return relu(x) + log1p(exp(-fabs(x)));
}

static double mish(double x) {
    return x * tanh(softplus(x));
}

static double softsign(double x) {
    return x / (1 + fabs(x));
}

static double shrink(double x, double bias, double lambda) {
    return x < -lambda ? x + bias : x > lambda ? x - bias : 0;
}

static double affine(double x, double alpha, double beta) {
    return alpha * x + beta;
}

static double scale(double x, double factor, double unused) {
    return factor * x;
}

static double parametric_softplus(double x, double alpha, double beta) {
    return alpha * softplus(beta * x);
}

static double scaled_tanh(double x, double alpha, double beta) {
    return alpha * tanh(beta * x);
}

static md_status run_gelu(md_run *run) {
    bool uses_tanh = md_run_attr_is(run, "approximate", "tanh");
    for (size_t i = 0; i < run->inputs[0]->count; i++) {
        double x = md_tensor_float(run->inputs[0], i);
        double gate = uses_tanh ? sigmoid(2 * sqrt(M_2_PI) * (x + 0.044715 * x * x * x))
                                : erfc(-x * M_SQRT1_2) / 2;
        md_tensor_set_float(run->outputs[0], i, x * gate);
    }
    return MD_OK;
}

static int64_t negate_integer(int64_t x, md_dtype dtype) {
    return (int64_t)(0 - (uint64_t)x);
}

static int64_t abs_integer(int64_t x, md_dtype dtype) {
    return x < 0 && dtype != MD_UINT64 ? negate_integer(x, dtype) : x;
}

static int64_t relu_integer(int64_t x, md_dtype dtype) {
    return x < 0 ? 0 : x;
}

static int64_t invert_truth(int64_t x, md_dtype dtype) {
    return !x;
}

static int64_t invert_bits(int64_t x, md_dtype dtype) {
    return ~x;
}

static md_dim negate_size(md_dim_pool *dims, md_dim x) {
    return md_dim_subtract(dims, md_dim_of(0), x);
}

static md_dim abs_size(md_dim_pool *dims, md_dim x) {
    return md_dim_max(dims, x, negate_size(dims, x));
}

static md_dim relu_size(md_dim_pool *dims, md_dim x) {
    return md_dim_max(dims, x, md_dim_of(0));
}

static md_dim sign_size(md_dim_pool *dims, md_dim x) {
    return md_dim_min(dims, md_dim_max(dims, x, md_dim_of(-1)), md_dim_of(1));
}

static md_dim invert_size(md_dim_pool *dims, md_dim x) {
    return md_dim_subtract(dims, md_dim_of(1), x);
}

#define UNARY(name, ...)                                                                           \
    {                                                                                              \
        "onnx." name, md_infer_unary, md_run_unary, &(const md_unary) {                            \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const md_op_code md_unary_ops[] = {
    UNARY("Abs", fabs, .integer = abs_integer, .symbolic = abs_size),
    UNARY("Neg", negate, .integer = negate_integer, .symbolic = negate_size),
    UNARY("Sign", sign, .symbolic = sign_size),
    UNARY("Ceil", ceil),
    UNARY("Floor", floor),
    UNARY("Round", nearbyint),
    UNARY("Reciprocal", reciprocal),
    UNARY("Sqrt", sqrt),
    UNARY("Exp", exp),
    UNARY("Log", log),
    UNARY("Erf", erf),
    UNARY("Sin", sin),
    UNARY("Cos", cos),
    UNARY("Tan", tan),
    UNARY("Asin", asin),
    UNARY("Acos", acos),
    UNARY("Atan", atan),
    UNARY("Sinh", sinh),
    UNARY("Cosh", cosh),
    UNARY("Tanh", tanh),
    UNARY("Asinh", asinh),
    UNARY("Acosh", acosh),
    UNARY("Atanh", atanh),
    UNARY("IsNaN", is_nan),
    UNARY("IsInf", .tuned = is_infinite, {"detect_negative", "detect_positive"}),
    UNARY("Not", .integer = invert_truth, .symbolic = invert_size),
    UNARY("BitwiseNot", .integer = invert_bits),
    UNARY("Relu", relu, .integer = relu_integer, .symbolic = relu_size),
    UNARY("LeakyRelu", .tuned = leaky_relu, {"alpha"}),
    UNARY("ThresholdedRelu", .tuned = thresholded_relu, {"alpha"}),
    UNARY("Elu", .tuned = elu, {"alpha"}),
    UNARY("Selu", .tuned = selu, {"alpha", "gamma"}),
    UNARY("Celu", .tuned = celu, {"alpha"}),
    UNARY("Sigmoid", sigmoid),
    UNARY("HardSigmoid", .tuned = hard_sigmoid, {"alpha", "beta"}),
    UNARY("HardSwish", hard_swish),
    UNARY("Swish", .tuned = swish, {"alpha"}),
    UNARY("Mish", mish),
    UNARY("Softplus", softplus),
    UNARY("Softsign", softsign),
    UNARY("Shrink", .tuned = shrink, {"bias", "lambd"}),
    UNARY("Affine", .tuned = affine, {"alpha", "beta"}),
    UNARY("Scale", .tuned = scale, {"scale"}),
    UNARY("ParametricSoftplus", .tuned = parametric_softplus, {"alpha", "beta"}),
    UNARY("ScaledTanh", .tuned = scaled_tanh, {"alpha", "beta"}),
    {"onnx.Gelu", md_infer_same_shape, run_gelu},
    {0},
};
