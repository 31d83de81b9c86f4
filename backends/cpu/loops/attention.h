/* The parts of attention that are no packed product, and rotary embedding. */
#ifndef MD_BACKENDS_CPU_LOOPS_ATTENTION_H
#define MD_BACKENDS_CPU_LOOPS_ATTENTION_H

#include "backends/cpu/isa.h"

#include <stddef.h>
#include <stdint.h>

/* What turns a block of products into weights. A step is 1, or 0 for one value for all the keys. */
typedef struct md_scoring {
    float scale, fill;
    const float *bias;   /* NULL for none. */
    const uint8_t *mask; /* NULL for none. */
    size_t bias_step, mask_step, bias_stride, mask_stride;
    size_t seen; /* The keys that the first row sees. Each next row sees one more. */
    bool mask_hides, masks_after_bias, guards_nan;
} md_scoring;

/* c = a * b, for matrices too small to be worth packing. The strides are between rows. */
typedef struct md_small_product {
    size_t rows, depth, columns;
    const float *a, *b;
    float *c;
    size_t a_stride, b_stride, c_stride;
} md_small_product;

/* Tables have a value for each element, or else for each pair. */
typedef struct md_rotation {
    size_t pairs;
    bool is_interleaved, is_per_element;
} md_rotation;

typedef struct md_attention_loops {
    /* Leaves each row's weights undivided, and gives what to multiply them by. The stride is a
     * whole number of vectors. */
    void (*weigh)(float *scores, size_t rows, size_t keys, size_t stride, const md_scoring *scoring,
                  float *out_factors);
    void (*scale_rows)(float *y, size_t rows, size_t columns, size_t stride, const float *factors);
    void (*multiply)(const md_small_product *product);
    void (*multiply_transposed)(const md_small_product *product); /* b has a row for each column. */
    void (*rotate)(const md_rotation *rotation, float *y, const float *x, const float *cosines,
                   const float *sines);
} md_attention_loops;

MD_DECLARE_LOOPS(md_attention_loops, md_attending);

#endif
