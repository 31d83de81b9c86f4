/* The way into and out of a sum of quantised products. */
#ifndef MD_BACKENDS_CPU_LOOPS_QUANTIZED_H
#define MD_BACKENDS_CPU_LOOPS_QUANTIZED_H

#include "backends/cpu/loops/product.h"

typedef struct md_zero_point {
    int value;
    bool is_signed; /* Whether the bytes are. */
} md_zero_point;

/* A block of sums that wait for their columns' scales. */
typedef struct md_unscaled {
    size_t rows, columns;
    bool are_integers;
    const int32_t *offsets; /* Added to integers first. */
    const float *scales;
} md_unscaled;

typedef struct md_quantized_loops {
    /* Each byte less the zero point. */
    void (*center)(int16_t *target, const uint8_t *bytes, size_t count, md_zero_point zero);
    void (*center_as_floats)(float *target, const uint8_t *bytes, size_t count, md_zero_point zero);
    /* These two work in place. The first makes int32 of floats that are whole. */
    void (*make_integers)(float *sums, size_t count);
    void (*scale)(const md_unscaled *block, const md_sums *sums);
    /* Divides, rounds to even, adds the zero point and saturates. NaN becomes 0. */
    void (*quantize)(uint8_t *bytes, const float *values, size_t count, float divisor,
                     md_zero_point zero);
} md_quantized_loops;

MD_DECLARE_LOOPS(md_quantized_loops, md_quantized);

#endif
