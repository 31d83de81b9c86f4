/* The tiled product behind matrix products and convolutions, which differ only in how they read. */
#ifndef MD_BACKENDS_GPU_KERNELS_TILES_H
#define MD_BACKENDS_GPU_KERNELS_TILES_H

#include "backends/gpu/kernels/walk.h"

enum { MD_GPU_BIAS_RANK = 3 };

/* The result is `scale` times a sum of products, plus `bias_scale` times the bias. */
typedef struct md_gpu_sums {
    double scale, bias_scale;
    const md_access *bias; /* Or NULL. */
    md_gpu_walk bias_walk; /* In the order of the output's memory. */
} md_gpu_sums;

typedef struct md_gpu_tiles {
    int64_t batches, rows, columns, depth;
    int64_t batch_stride, row_stride; /* In the output, whose columns are adjacent. */
    /* Whether neighbours along the depth are neighbours in memory. */
    bool is_left_deep, is_right_deep;
    md_gpu_sums sums;
} md_gpu_tiles;

/* Adds the result, and gives the kernel complete(p, index, sum): what to write at `index`. */
void md_gpu_add_sums(md_gpu_call *call, const md_step *step, const md_gpu_sums *sums);
/* Appends the launch that completes the result from `part_count` partial ones in float32. */
MD_MUST_USE md_status md_gpu_add_parts(md_step *step, const md_gpu_sums *sums, md_gpu_place parts,
                                       int64_t part_count);

size_t md_gpu_tiles_scratch_bytes(const md_step *step, const md_gpu_tiles *tiles);
/* Finishes a call of "tiles", whose source so far gives what tiles.cl asks for. */
MD_MUST_USE md_status md_gpu_call_tiles(md_gpu_call *call, md_step *step,
                                        const md_gpu_tiles *tiles);

#endif
