/* A product that passes over the zeros of its left matrix, of which a Relu leaves about half.
 * With finite weights, its sums are those of loops/product.h. */
#ifndef MD_BACKENDS_CPU_LOOPS_SPARSE_H
#define MD_BACKENDS_CPU_LOOPS_SPARSE_H

#include "backends/cpu/loops/product.h"

enum { MD_SPARSE_TERMS = 64, MD_MOST_SPARSE_ROWS = 40 * MD_TILE_ROWS };

/* It is zeroed where it is not known to gain: it needs a load for each multiply-add. */
typedef struct md_sparse_loops {
    size_t columns;
    /* For just so many columns, and runs that are a multiple of MD_SPARSE_TERMS. */
    md_multiply multiply;
    int (*count_nonzeros)(const float *terms); /* Among MD_SPARSE_TERMS. */
} md_sparse_loops;

MD_DECLARE_LOOPS(md_sparse_loops, md_sparse);

#endif
