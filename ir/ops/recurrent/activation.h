/* The activation functions that a recurrent layer names in its attributes. */
#ifndef MD_IR_OPS_RECURRENT_ACTIVATION_H
#define MD_IR_OPS_RECURRENT_ACTIVATION_H

#include "ir/view.h"

typedef struct md_activation {
    double (*function)(double x, double alpha, double beta);
    double alpha, beta;
} md_activation;

/* Reads `count` of them. Where the node lists none, the `default_count` names serve in turn. */
MD_MUST_USE md_status md_activations_read(const md_view *view, const char *const *defaults,
                                          size_t default_count, size_t count,
                                          md_activation *out_activations);

static inline double md_activate(const md_activation *activation, double x) {
    return activation->function(x, activation->alpha, activation->beta);
}

#endif
