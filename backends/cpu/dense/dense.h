/* What every convolution and product does around its inner loops: it stages its input, packs its
 * weights, and ends its sums. Constant weights are packed once, and others at each launch. */
#ifndef MD_BACKENDS_CPU_DENSE_DENSE_H
#define MD_BACKENDS_CPU_DENSE_DENSE_H

#include "backends/cpu/dense/ending.h"
#include "backends/cpu/dense/staging.h"

typedef struct md_packed_matrix {
    md_matrix_map map;
    size_t panel_columns, padded_columns;
    size_t start; /* Among the packed words. */
} md_packed_matrix;

/* It is the start of its kernel's state. */
typedef struct md_dense {
    md_operands operands;
    md_staging staging;
    md_ending ending;
    MD_VEC(md_packed_matrix) matrices; /* With none, the weights are read as they lie. */
    size_t packed_words;
    /* NULL, or packs a panel in md_pack_panel's place, in the way that `format` names. */
    void (*pack_panel)(const md_step *step, const md_weights *weights, size_t column,
                       float *packed);
    uint64_t format;
    size_t thread_bytes; /* Of scratch, for the kernel's own use. */

    size_t most_panels;          /* In one matrix. */
    size_t staged_at, packed_at; /* In the scratch. */
    bool is_staged, packs_once;
    int32_t *weight_zeros;
    const float *packed;
} md_dense;

/* In `arrange`, first. */
void md_dense_init(md_dense *dense, md_step *step, size_t columns, int column_axis);
/* Adds a matrix to those that are packed, in panels of that width, or with 0 of the usual one. */
MD_MUST_USE md_status md_dense_add_matrix(md_dense *dense, md_step *step, md_matrix_map map,
                                          size_t panel_columns, size_t *out_start);
/* In `arrange`, last. */
void md_dense_arrange(md_dense *dense, md_step *step);
/* A kernel's `prepare`. */
MD_MUST_USE md_status md_dense_prepare(md_step *step);

typedef struct md_dense_launch {
    const md_cpu *cpu;
    const float *input, *packed;
    const md_target *target;
} md_dense_launch;

md_dense_launch md_dense_begin(const md_step *step);
void *md_dense_scratch(const md_step *step, int thread);

#endif
