/* Where a dense kernel's sums go: straight to the output, or through a buffer and a last step. */
#ifndef MD_BACKENDS_CPU_DENSE_TARGET_H
#define MD_BACKENDS_CPU_DENSE_TARGET_H

#include "backends/cpu/loops/product.h"
#include "backends/cpu/machine.h"

/* A buffer lies on the stack, and stays in the nearest cache. */
enum { MD_BUFFER_FLOATS = 3072, MD_BUFFER_COLUMNS = MD_BUFFER_FLOATS / MD_TILE_ROWS };

/* Its element (r, c) is the output's at first + r * stride + c, and in channel `column` + c. */
typedef struct md_sum_block {
    size_t first, stride;
    size_t rows, column, columns;
    float *buffer; /* Its rows are `columns` apart. */
} md_sum_block;

typedef struct md_target {
    md_sums whole; /* For the output's first element. Its strides are unused. */
    /* NULL, or what takes sums from a buffer to the output. It may change them. */
    void (*finish)(const void *context, const md_sum_block *block);
    const void *context;
} md_target;

static inline md_sums md_target_sums(const md_target *target, const md_sum_block *block) {
    md_sums sums = target->whole;
    sums.at = target->finish ? block->buffer : sums.at + block->first;
    sums.stride = target->finish ? block->columns : block->stride;
    sums.bias = sums.bias ? sums.bias + block->column : NULL;
    sums.addend = sums.addend ? sums.addend + block->first : NULL;
    sums.addend_stride = block->stride;
    return sums;
}

static inline void md_target_finish(const md_target *target, const md_sum_block *block) {
    if (target->finish)
        target->finish(target->context, block);
}

#endif
