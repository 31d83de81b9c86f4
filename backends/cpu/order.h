/* The order of an array's axes in memory, for kernels that take either row-major or NHWC. */
#ifndef MD_BACKENDS_CPU_ORDER_H
#define MD_BACKENDS_CPU_ORDER_H

#include "backends/cpu/cpu.h"
#include "ir/ops/axes.h"

static inline const md_tensor *md_access_tensor(const md_access *access) {
    return &access->array->tensor;
}

static inline size_t md_cpu_element_bytes(const md_access *access) {
    return md_dtype_bits(access->array->tensor.dtype) / 8;
}

/* The axis that stands at a place in memory, counted from the outermost. */
static inline int md_cpu_axis_at(md_memory_layout layout, int rank, int place) {
    return layout == MD_ROW_MAJOR || place == 0 ? place : place == rank - 1 ? 1 : place + 1;
}

/* For `arrange`: asks for NHWC where the input is blocked. */
static inline void md_cpu_unblock(md_access *access) {
    if (access->layout == MD_NC1HWC0)
        access->layout = MD_NHWC;
}

/* Whether row-major and NHWC are different bytes for this shape. */
bool md_cpu_layouts_differ(const md_tensor *tensor);
/* For `arrange`: the first input keeps its layout, the first output takes it too, and the other
 * inputs of the root become row-major. */
void md_cpu_keep_layout(md_step *step);
/* For `arrange`: all of the root's inputs become row-major. */
void md_cpu_want_row_major(md_step *step);

void md_cpu_strides(const md_access *access, int64_t *out_strides);
/* Its memory, seen about one axis. */
md_lanes md_cpu_lanes(const md_access *access, int axis);
/* The strides by which a row-major tensor broadcasts to `rank` axes. */
void md_cpu_broadcast_strides(const md_tensor *tensor, int rank, int64_t *out_strides);

/* Declines unless the result's elements are whole bytes. */
MD_MUST_USE md_status md_cpu_accept_bytes(md_step *step);

#endif
