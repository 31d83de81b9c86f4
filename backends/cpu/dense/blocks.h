/* A large product, cut into blocks that suit the caches and the threads. */
#ifndef MD_BACKENDS_CPU_DENSE_BLOCKS_H
#define MD_BACKENDS_CPU_DENSE_BLOCKS_H

#include "backends/cpu/dense/target.h"

enum { MD_WALK_AXES = 4 };

/* Where each row starts. The rows count through these axes, the last fastest. */
typedef struct md_row_walk {
    size_t start;
    size_t counts[MD_WALK_AXES], strides[MD_WALK_AXES];
} md_row_walk;

static inline md_row_walk md_even_rows(size_t count, size_t stride) {
    return (md_row_walk){0, {1, 1, 1, count}, {0, 0, 0, stride}};
}

/* One of several products of a shape, such as a convolution's groups: its offsets. */
typedef struct md_product_group {
    size_t a, b, c, column;
} md_product_group;

typedef struct md_block_cut {
    size_t row_blocks, column_blocks, column_unit;
    bool shares_rows; /* Whether the threads part the rows first, or else the columns. */
} md_block_cut;

typedef struct md_blocks {
    md_product_kind kind;
    size_t columns;
    md_row_walk a_rows, c_rows;
    size_t depth, run_length; /* As in md_product. */
    const uint32_t *term_starts;
    size_t group_count;
    const md_product_group *groups;
    bool shares_lines; /* Whether the groups lie side by side, and so are best done by turns. */
    bool has_constant_weights;

    /* Set by md_blocks_cut. */
    size_t rows;
    bool is_parallel;
    md_block_cut dense, sparse; /* The second is zeroed if passing over zeros cannot serve. */
    bool has_checked_weights;   /* For that, at the first launch that has enough zeros. */
} md_blocks;

/* A rough time on one thread. */
double md_product_cycles(const md_cpu *cpu, size_t rows, size_t depth, size_t columns);
/* How many packed columns stay in the cache while the rows pass. */
size_t md_block_columns(const md_product_loops *loops, size_t depth);
md_product_kind md_product_kind_for(const md_cpu *cpu, bool is_integer, size_t run_length,
                                    size_t columns);

void md_blocks_cut(md_blocks *blocks, const md_cpu *cpu);
void md_blocks_run(md_blocks *blocks, const md_cpu *cpu, const float *a, const float *packed,
                   const md_target *target);

#endif
