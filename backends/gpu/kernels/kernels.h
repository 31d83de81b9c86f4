/* The GPU's tables of kernels, and what their hosts share. A kernel in X.cl mostly has X.c as its
 * host. */
#ifndef MD_BACKENDS_GPU_KERNELS_KERNELS_H
#define MD_BACKENDS_GPU_KERNELS_KERNELS_H

#include "backends/gpu/call.h"

enum {
    MD_GPU_MOST_RANK = 8,
    /* Kernels count in 32 bits, and this leaves room for a step past the end. */
    MD_GPU_MOST_ELEMENTS = 1 << 30,
};

#define MD_GPU_FLOATS                                                                              \
    (MD_DTYPE_BIT(MD_FLOAT32) | MD_DTYPE_BIT(MD_FLOAT16) | MD_DTYPE_BIT(MD_BFLOAT16))

extern const md_kernel *const md_gpu_kernel_tables[];
extern const md_kernel md_gpu_convert_kernel;
extern const md_kernel md_gpu_attention_kernels[], md_gpu_concat_kernels[],
    md_gpu_convolution_kernels[], md_gpu_filter_kernels[], md_gpu_gather_kernels[],
    md_gpu_mask_kernels[], md_gpu_normalize_kernels[], md_gpu_pointwise_kernels[],
    md_gpu_pool_kernels[], md_gpu_product_kernels[], md_gpu_rearrange_kernels[],
    md_gpu_reduce_kernels[], md_gpu_resample_kernels[], md_gpu_rotary_kernels[];

/* Declines a step with an array that no kernel can hold, an epilogue that none can run, or more
 * than one result. */
MD_MUST_USE md_status md_gpu_accept(md_step *step);
/* Declines unless each of the root's inputs from `first` on is a constant, or is left out. */
MD_MUST_USE md_status md_gpu_expect_constants(const md_step *step, size_t first);
/* For `arrange`: keeps those inputs off the device. */
void md_gpu_keep_on_host(md_step *step, size_t first);
/* An `arrange` that gives the output the first input's layout, and leaves the rest row-major. */
md_status md_gpu_follow_layout(md_step *step);

/* One of the root's inputs, or NULL if it is left out. */
md_access *md_gpu_input(const md_step *step, size_t index);

static inline const md_tensor *md_gpu_result(const md_step *step) {
    return &step->root->outputs[0]->tensor;
}

static inline int64_t md_gpu_divide_up(int64_t count, int64_t each) {
    return (count + each - 1) / each;
}

/* Finishes a call in which each thread gives one of `count` elements. */
MD_MUST_USE md_status md_gpu_call_each(md_gpu_call *call, const char *source, size_t count);

#endif
