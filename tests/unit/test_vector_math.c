/* The CPU's elementary functions against libm, over floats of every size. The cases in
 * tests/kernels cannot see a relative error in a small result. */
#include "backends/cpu/loops/strips.h"
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

enum { COUNT = 1 << 16 };

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double mish(double x) {
    return x * tanh(softplus(x));
}

static double gelu(double x) {
    return x * erfc(-x * M_SQRT1_2) / 2;
}

static double gelu_tanh(double x) {
    return x * sigmoid(2 * sqrt(M_2_PI) * (x + 0.044715 * x * x * x));
}

static double elu(double x) {
    return x < 0 ? expm1(x) : x;
}

/* The error may be relative * |result| + absolute. */
static const struct function {
    const char *name;
    md_scalar_op op;
    double (*truth)(double x);
    double relative, absolute;
} functions[] = {
    {"exp", MD_SCALAR_EXP, exp, 5e-7, FLT_TRUE_MIN},
    {"log", MD_SCALAR_LOG, log, 5e-7, 0},
    {"tanh", MD_SCALAR_TANH, tanh, 5e-7, FLT_TRUE_MIN},
    {"erf", MD_SCALAR_ERF, erf, 5e-7, FLT_TRUE_MIN},
    {"sigmoid", MD_SCALAR_SIGMOID, sigmoid, 5e-7, FLT_MIN},
    {"softplus", MD_SCALAR_SOFTPLUS, softplus, 5e-7, FLT_MIN},
    {"mish", MD_SCALAR_MISH, mish, 1e-6, 100 * FLT_MIN},
    {"elu", MD_SCALAR_ELU, elu, 1e-6, 0},
    {"sin", MD_SCALAR_SIN, sin, 0, 2e-7},
    {"cos", MD_SCALAR_COS, cos, 0, 2e-7},
    {"gelu", MD_SCALAR_GELU, gelu, 5e-7, 1.5e-6},
    {"gelu by tanh", MD_SCALAR_GELU_TANH, gelu_tanh, 5e-7, 1.5e-6},
};

/* Half are spread over all bit patterns, and half over the range where the functions bend. */
static void fill(float *x) {
    static const float special[] = {0,       -0.0F,    INFINITY,     -INFINITY,
                                    FLT_MAX, -FLT_MAX, FLT_TRUE_MIN, 1};
    for (uint32_t i = 0; i < COUNT / 2; i++) {
        uint32_t bits = i * 131071;
        memcpy(&x[i], &bits, sizeof bits);
        float even = (float)i * (8.0F / COUNT) - 2;
        x[COUNT / 2 + i] = 14 * even * even * even;
    }
    memcpy(x, special, sizeof special);
}

static void check(md_isa isa, const struct function *function, float *x, float *y) {
    float ones[MD_MOST_LANES];
    for (int i = 0; i < MD_MOST_LANES; i++)
        ones[i] = 1;
    const md_strip one = {(char *)ones, 0, 0};
    MD_LOOPS(isa, md_real_strips)
        ->scalar[function->op](&(md_strip){(char *)y, 0, 1}, &(md_strip){(char *)x, 0, 1}, &one,
                               &one, 1, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        double truth = function->truth(x[i]);
        bool agrees =
            isnan(truth) ? isnan(y[i])
            : isinf((float)truth)
                ? y[i] == (float)truth
                : fabs(y[i] - truth) <= function->relative * fabs(truth) + function->absolute;
        if (!agrees)
            fail_msg("%s: %s(%.9g) is %.9g, not %.9g", md_isa_name(isa), function->name, x[i], y[i],
                     truth);
    }
}

static void each_function_is_accurate_everywhere(void **state) {
    float *x = md_arena_array(*state, 2 * COUNT, sizeof *x);
    assert_non_null(x);
    fill(x);
    for (md_isa isa = MD_ISA_PORTABLE; isa <= md_isa_best(); isa++)
        for (size_t i = 0; i < MD_COUNT_OF(functions); i++)
            check(isa, &functions[i], x, x + COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {arena_test(each_function_is_accurate_everywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
