#include "ir/ops/recurrent/activation.h"

#include <math.h>
#include <strings.h>

static double rectify(double x, double alpha, double beta) {
    return x < 0 ? 0 : x;
}

static double scaled_tanh(double x, double alpha, double beta) {
    return alpha * tanh(beta * x);
}

static double logistic(double x, double alpha, double beta) {
    return 1 / (1 + exp(-x));
}

static double affine(double x, double alpha, double beta) {
    return alpha * x + beta;
}

static double leak(double x, double alpha, double beta) {
    return x < 0 ? alpha * x : x;
}

static double threshold(double x, double alpha, double beta) {
    return x > alpha ? x : 0;
}

static double hard_logistic(double x, double alpha, double beta) {
    return fmin(fmax(alpha * x + beta, 0), 1);
}

static double exponential_linear(double x, double alpha, double beta) {
    return x < 0 ? alpha * expm1(x) : x;
}

static double soft_sign(double x, double alpha, double beta) {
    return x / (1 + fabs(x));
}

static double soft_plus(double x, double alpha, double beta) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/* A parameter without a default is NaN. */
static const struct named_activation {
    const char *name;
    md_activation activation;
    int parameter_count;
} known[] = {
    {"Relu", {rectify}, 0},
    {"Tanh", {scaled_tanh, 1, 1}, 0},
    {"Sigmoid", {logistic}, 0},
    {"Affine", {affine, NAN, NAN}, 2},
    {"LeakyRelu", {leak, 0.01F}, 1},
    {"ThresholdedRelu", {threshold, 1}, 1},
    {"ScaledTanh", {scaled_tanh, NAN, NAN}, 2},
    {"HardSigmoid", {hard_logistic, 0.2F, 0.5}, 2},
    {"Elu", {exponential_linear, 1}, 1},
    {"Softsign", {soft_sign}, 0},
    {"Softplus", {soft_plus}, 0},
};

/* Exporters differ in the case of these names. */
static const struct named_activation *find_activation(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(known); i++)
        if (name.size == strlen(known[i].name) &&
            strncasecmp(name.data, known[i].name, name.size) == 0)
            return &known[i];
    return NULL;
}

static void take_parameter(const md_attr *list, size_t *next, double *parameter) {
    if (*next < md_attr_count(list, MD_ATTR_FLOAT))
        *parameter = list->floats[(*next)++];
}

md_status md_activations_read(const md_view *view, const char *const *defaults,
                              size_t default_count, size_t count, md_activation *out_activations) {
    const md_attr *names = md_view_attr(view, "activations");
    size_t listed = md_attr_count(names, MD_ATTR_STRING);
    if (listed > 0 && listed < count)
        return md_error(MD_ERR_INVALID, "it lists %zu activations, and needs %zu", listed, count);
    size_t next_alpha = 0;
    size_t next_beta = 0;
    for (size_t i = 0; i < count; i++) {
        md_str name = listed ? names->strings[i] : md_str_of(defaults[i % default_count]);
        const struct named_activation *found = find_activation(name);
        if (!found)
            return md_error(MD_ERR_UNSUPPORTED, "the activation '%.*s' is unknown",
                            MD_STR_ARG(name));
        md_activation activation = found->activation;
        if (found->parameter_count > 0)
            take_parameter(md_view_attr(view, "activation_alpha"), &next_alpha, &activation.alpha);
        if (found->parameter_count > 1)
            take_parameter(md_view_attr(view, "activation_beta"), &next_beta, &activation.beta);
        if (isnan(activation.alpha) || isnan(activation.beta))
            return md_error(MD_ERR_INVALID, "the activation %s needs an alpha and a beta",
                            found->name);
        out_activations[i] = activation;
    }
    return MD_OK;
}
