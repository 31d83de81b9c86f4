/* The matrix product behind MatMul, convolutions, recurrent layers and attention. */
#ifndef MD_IR_OPS_LINEAR_PRODUCT_H
#define MD_IR_OPS_LINEAR_PRODUCT_H

#include "ir/eval.h"

/* A matrix within a raw, aligned tensor of any real type. Strides count elements. */
typedef struct md_matrix {
    const md_tensor *tensor;
    size_t start;
    size_t rows, columns;
    size_t row_stride, column_stride;
} md_matrix;

static inline md_matrix md_matrix_at(const md_tensor *tensor, size_t start, size_t rows,
                                     size_t columns) {
    return (md_matrix){tensor, start, rows, columns, columns, 1};
}

static inline md_matrix md_matrix_transposed(md_matrix a) {
    return (md_matrix){a.tensor, a.start, a.columns, a.rows, a.column_stride, a.row_stride};
}

/* Adds a times b to `sums`, which has a.rows rows of b.columns. The order of the terms is fixed,
 * so the result is the same on every processor. */
void md_matrix_multiply_add(md_matrix a, md_matrix b, double *sums);

/* Pays for products with this many terms in all, which the tiles take many at a step. */
static inline md_status md_run_spend_on_terms(md_run *run, double term_count) {
    return md_run_spend(run, term_count / 16);
}

/* The shape of MatMul, for output 0, from the inputs at these two places. */
MD_MUST_USE md_status md_infer_matmul(md_infer *infer, size_t a_index, size_t b_index);
/* MatMul into `y`, which has the shape that md_infer_matmul gives. Integers wrap around. */
MD_MUST_USE md_status md_run_matmul(md_run *run, const md_tensor *a, const md_tensor *b,
                                    md_tensor *y);

#endif
