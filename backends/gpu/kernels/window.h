/* The window of a convolution or a pool, as window.cl takes it. */
#ifndef MD_BACKENDS_GPU_KERNELS_WINDOW_H
#define MD_BACKENDS_GPU_KERNELS_WINDOW_H

#include "backends/gpu/kernels/kernels.h"
#include "ir/ops/convolution/window.h"

/* Declines one that has too many axes, or reaches too far for 32 bits. */
MD_MUST_USE md_status md_gpu_find_window(const md_step *step, md_window *out_window);
int64_t md_gpu_count_taps(const md_window *window);

/* Adds the first input as `x`, the window, and window.cl. */
void md_gpu_add_window(md_gpu_call *call, const md_step *step, const md_window *window);
/* Adds one member of each axis as an array. `member` is its offset in md_window_axis. */
void md_gpu_add_window_member(md_gpu_call *call, const md_window *window, const char *name,
                              size_t member);

#endif
