/* Weights in any order, put into the panels that loops/product.h describes. */
#ifndef MD_BACKENDS_CPU_DENSE_PACKING_H
#define MD_BACKENDS_CPU_DENSE_PACKING_H

#include "backends/cpu/machine.h"
#include "ir/dtype.h"

enum { MD_CONV_AXES = 3 };

/* A matrix within a tensor. Its rows are each tap's channels, one tap after another. */
typedef struct md_matrix_map {
    size_t start; /* All of these count elements. */
    size_t columns, column_stride;
    size_t channels, channel_stride;
    size_t taps[MD_CONV_AXES];
    ptrdiff_t tap_strides[MD_CONV_AXES];
    size_t first_zero; /* Which zero point is its first column's. */
} md_matrix_map;

typedef struct md_weights {
    const void *data; /* It may be unaligned. */
    md_dtype dtype;   /* float32, float16, or bytes, which are packed less their zero points. */
    const int32_t *zeros;
    bool in_pairs; /* Whether they become int16, with each tap's channels padded to pairs. */
} md_weights;

static inline md_matrix_map md_matrix_map_of(size_t depth, size_t columns, size_t depth_stride,
                                             size_t column_stride) {
    return (md_matrix_map){0, columns, column_stride, depth, depth_stride, {1, 1, 1}};
}

/* The words in a packed column. */
size_t md_packed_depth(const md_matrix_map *map, bool in_pairs);
/* Packs `width` columns from `column` on, with zeros for any beyond the last. */
void md_pack_panel(const md_cpu *cpu, const md_weights *weights, const md_matrix_map *map,
                   size_t column, size_t width, float *panel);

#endif
