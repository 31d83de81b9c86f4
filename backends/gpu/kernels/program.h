/* Turns a pointwise program into source. Nothing of a model's text reaches it. */
#ifndef MD_BACKENDS_GPU_KERNELS_PROGRAM_H
#define MD_BACKENDS_GPU_KERNELS_PROGRAM_H

#include "backends/gpu/kernels/kernels.h"

MD_MUST_USE md_status md_gpu_accept_program(const md_step *step);

/* Adds the step's first output as `y`, and gives the kernel finish(p, index, anchor): the value to
 * write at `index` in y's memory, given the root's own. That is all of a pointwise step. */
void md_gpu_add_result(md_gpu_call *call, const md_step *step);

#endif
