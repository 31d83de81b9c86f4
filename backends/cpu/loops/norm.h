/* Norms and softmax on float32. A result may be written over its input. */
#ifndef MD_BACKENDS_CPU_LOOPS_NORM_H
#define MD_BACKENDS_CPU_LOOPS_NORM_H

#include "backends/cpu/isa.h"

#include <stddef.h>

/* With d the deviations of a row, from its mean or from zero, and S the sum of their squares:
 *     d / max(sqrt(max(S * weight + inner_epsilon, least_square)) + outer_epsilon, least_norm) */
typedef struct md_row_norm {
    size_t columns;
    bool is_centered;
    bool keeps_zeros; /* Whether a divisor of 0 gives zeros. */
    float weight, inner_epsilon, least_square, outer_epsilon, least_norm;
} md_row_norm;

/* LRN: x / (bias + weight * S)^power, with S the sum of the `size` squares around it. */
typedef struct md_damping {
    size_t size;
    float bias, weight, power;
} md_damping;

typedef struct md_norm_loops {
    /* The scale and bias are NULL, or have one value for each column. */
    void (*normalize_rows)(const md_row_norm *norm, float *y, const float *x, size_t rows,
                           const float *scale, const float *bias);
    /* Of each column: the mean, and the sum of the squared deviations from it. */
    void (*moments)(float *means, float *spreads, const float *x, size_t rows, size_t columns);
    /* y = (x - mean) * factor + bias, with those three for each column. */
    void (*standardize)(float *y, const float *x, size_t rows, size_t columns, const float *means,
                        const float *factors, const float *biases);
    /* Each of these gives the logarithms instead with `is_log`. */
    void (*softmax_rows)(float *y, const float *x, size_t rows, size_t columns, bool is_log);
    void (*softmax_columns)(float *y, const float *x, size_t rows, size_t columns, size_t stride,
                            bool is_log);
    /* One row. `squares` has room for it and for `size` - 1 more, and starts as zeros. */
    void (*damp)(float *y, const float *x, float *squares, size_t count, const md_damping *damping);
} md_norm_loops;

MD_DECLARE_LOOPS(md_norm_loops, md_norms);

#endif
