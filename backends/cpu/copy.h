/* Kernels that only move elements, as a list of strided copies into their output. */
#ifndef MD_BACKENDS_CPU_COPY_H
#define MD_BACKENDS_CPU_COPY_H

#include "backends/cpu/order.h"

/* Elements along some axes, each with a stride in the target and one in the source. All count
 * elements. It starts zeroed but for its offsets. */
typedef struct md_box {
    int64_t target_offset, source_offset;
    int rank;
    struct md_box_axis {
        int64_t size, target, source;
    } axes[MD_MAX_RANK];
} md_box;

/* An axis of one element is left out, so there is room for any array's. */
void md_box_add_axis(md_box *box, int64_t size, int64_t target_stride, int64_t source_stride);

typedef MD_VEC(struct md_copy) md_copies;

/* For `prepare`. A NULL source stands for a zero. The source may be the target, if an earlier copy
 * has written that part. An empty box is left out. */
MD_MUST_USE md_status md_copies_add(const md_step *step, md_copies *copies, const md_access *target,
                                    const md_access *source, const md_box *box);
void md_copies_run(const md_step *step, const md_copies *copies);

/* The same for a kernel whose state is the list, and whose target is its first output. */
MD_MUST_USE md_status md_cpu_add_copy(md_step *step, const md_access *source, const md_box *box);
md_status md_cpu_launch_copies(const md_step *step);

#endif
