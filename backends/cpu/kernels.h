/* The CPU's tables of kernels. Each stands beside its kernels, and is listed in cpu.c. */
#ifndef MD_BACKENDS_CPU_KERNELS_H
#define MD_BACKENDS_CPU_KERNELS_H

#include "backends/cpu/cpu.h"

/* Products and convolutions. */
extern const md_kernel md_cpu_convolution_kernels[];
extern const md_kernel md_cpu_depthwise_kernels[];
extern const md_kernel md_cpu_matmul_kernels[];
extern const md_kernel md_cpu_separable_kernels[];
extern const md_kernel md_cpu_winograd_kernels[];

/* All the rest. */
extern const md_kernel md_cpu_convert_kernel;
extern const md_kernel md_cpu_along_axis_kernels[];
extern const md_kernel md_cpu_attention_kernels[];
extern const md_kernel md_cpu_channel_norm_kernels[];
extern const md_kernel md_cpu_filter_kernels[];
extern const md_kernel md_cpu_indexing_kernels[];
extern const md_kernel md_cpu_movement_kernels[];
extern const md_kernel md_cpu_pad_kernels[];
extern const md_kernel md_cpu_pointwise_kernels[];
extern const md_kernel md_cpu_pool_kernels[];
extern const md_kernel md_cpu_quantize_kernels[];
extern const md_kernel md_cpu_recurrent_kernels[];
extern const md_kernel md_cpu_reduce_kernels[];
extern const md_kernel md_cpu_resize_kernels[];
extern const md_kernel md_cpu_rotary_kernels[];
extern const md_kernel md_cpu_row_norm_kernels[];
extern const md_kernel md_cpu_stretch_kernels[];

#endif
