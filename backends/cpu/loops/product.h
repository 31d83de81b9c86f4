/* The matrix product under every dense kernel, on one thread.
 *
 * It works on 32-bit words: a float, or a pair of int16 on the way in and an int32 on the way out.
 * The right matrix is packed in panels of two vectors' width, each of which holds its columns'
 * first words, then their second, and so on. A last panel that one vector covers is only that wide.
 * Each sum is taken in the order of its terms, so it does not depend on how the work is divided. */
#ifndef MD_BACKENDS_CPU_LOOPS_PRODUCT_H
#define MD_BACKENDS_CPU_LOOPS_PRODUCT_H

#include "backends/cpu/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { MD_TILE_ROWS = 6, MD_MOST_THIN_COLUMNS = 3, MD_MOST_UNPACKED_COLUMNS = 512 };

typedef enum md_product_kind {
    MD_OF_FLOATS,
    MD_OF_INTEGERS,
    MD_OF_THIN,     /* For too few columns to fill a vector. Its panels are one column wide. */
    MD_OF_UNPACKED, /* For too few rows to pay for packing. The right matrix is row-major. */
    MD_PRODUCT_KINDS,
} md_product_kind;

/* Where a block of sums goes, and what is done to floats while they are still in registers. */
typedef struct md_sums {
    float *at;
    size_t stride;
    const float *bias;   /* NULL, or one for each column. */
    const float *addend; /* NULL, or a block like `at`, which it may be. */
    size_t addend_stride;
    bool clamps;
    float low, high;
} md_sums;

typedef struct md_product {
    size_t rows, depth, columns;
    /* Row r starts at a + row_starts[r], or without those at a + r * a_stride. From there its word
     * k lies at term_starts[k], as in a convolution's window, or without those at k. */
    const float *a;
    size_t a_stride;
    const size_t *row_starts;
    const uint32_t *term_starts;
    size_t run_length; /* For MD_OF_THIN: so many terms at a time lie side by side. */
    const float *b;
    size_t b_stride; /* For MD_OF_UNPACKED. */
    md_sums sums;
    /* What the next product will need, which is drawn into the cache meanwhile. */
    const void *ahead;
    size_t ahead_bytes;
} md_product;

static inline const float *md_product_row(const md_product *product, size_t row) {
    return product->a + (product->row_starts ? product->row_starts[row] : row * product->a_stride);
}

typedef void (*md_multiply)(const md_product *product);

typedef struct md_product_loops {
    md_multiply multiply[MD_PRODUCT_KINDS];
    size_t tile_columns; /* What a block's columns are best a multiple of. */
} md_product_loops;

MD_DECLARE_LOOPS(md_product_loops, md_products);

#endif
