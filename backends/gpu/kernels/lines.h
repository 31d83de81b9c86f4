/* For kernels that go along some axes and keep the others: reductions, norms and softmax. */
#ifndef MD_BACKENDS_GPU_KERNELS_LINES_H
#define MD_BACKENDS_GPU_KERNELS_LINES_H

#include "backends/gpu/kernels/walk.h"

/* The operands of both walks are x, and perhaps then a scale and a bias. */
typedef struct md_gpu_lines {
    md_gpu_walk kept, along;
    int64_t part_count; /* Above 1, each line is cut into that many, which count as lines. */
} md_gpu_lines;

/* As in lines.cl. */
typedef enum md_gpu_combination {
    MD_GPU_SUM,
    MD_GPU_PRODUCT,
    MD_GPU_LEAST,
    MD_GPU_GREATEST,
} md_gpu_combination;

int64_t md_gpu_count_line_groups(const md_step *step, const md_gpu_lines *lines);
/* Adds the walks and lines.cl, and finishes the call. */
MD_MUST_USE md_status md_gpu_call_lines(md_gpu_call *call, const md_step *step,
                                        const md_gpu_lines *lines, const char *source);

#endif
