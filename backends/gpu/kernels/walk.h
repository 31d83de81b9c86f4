/* How kernels find their elements: by sizes and strides, so that layouts, broadcasts and transposes
 * need no kernels of their own. `offset_of` in common.cl is the other half. */
#ifndef MD_BACKENDS_GPU_KERNELS_WALK_H
#define MD_BACKENDS_GPU_KERNELS_WALK_H

#include "backends/gpu/kernels/kernels.h"

enum { MD_GPU_WALK_RANK = 2 * MD_GPU_MOST_RANK };

/* Axes that several operands go along together. Start with only `operand_count` set. */
typedef struct md_gpu_walk {
    int operand_count, rank;
    int64_t sizes[MD_GPU_WALK_RANK];
    int64_t strides[MD_MOST_LOADS][MD_GPU_WALK_RANK];
} md_gpu_walk;

/* Adds an axis inside the others, with one stride for each operand. It merges where it can. */
void md_gpu_walk_add(md_gpu_walk *walk, int64_t size, const int64_t *strides);
int64_t md_gpu_walk_count(const md_gpu_walk *walk);
/* Adds NAME_sizes, padded to `rank` axes, and an array of strides under each of `operands`. With a
 * `rank` of 0, it takes one of a few, so that there are few programs. It defines NAME_RANK. */
void md_gpu_add_walk(md_gpu_call *call, const md_gpu_walk *walk, const char *name, int rank,
                     const char *const *operands);

/* The axis that lies at `place`, counted from the outermost in memory. */
int md_gpu_axis_at(md_memory_layout layout, int rank, int place);

/* An input as a kernel sees it. The stride along an axis of size 1 is 0. */
typedef struct md_gpu_view {
    const md_access *access; /* NULL for one that is left out, whose rank is 0. */
    int rank;
    int64_t dims[MD_GPU_MOST_RANK + 1], strides[MD_GPU_MOST_RANK + 1];
} md_gpu_view;

md_gpu_view md_gpu_view_of(const md_access *access); /* Accepts NULL. */
/* One of the root's inputs, read through its Transpose if the step has taken that. */
md_gpu_view md_gpu_view_input(const md_step *step, size_t index);
/* For `gather`: takes the Transpose that makes an input, if nothing else needs it, and if one of
 * the input's last two axes then lies contiguous. */
MD_MUST_USE md_status md_gpu_take_transpose(md_step *step, size_t index);

/* Axes count from the end, as in broadcasting: -1 is the last. One that it lacks has size 1. */
int64_t md_gpu_view_size(const md_gpu_view *view, int axis);
int64_t md_gpu_view_stride(const md_gpu_view *view, int axis);
void md_gpu_view_insert(md_gpu_view *view, int place, int64_t size, int64_t stride);
void md_gpu_view_swap(md_gpu_view *view, int axis, int other);
/* From [batch, length, heads * size] to [batch, heads, length, size], or declines. */
MD_MUST_USE md_status md_gpu_view_unpack_heads(md_gpu_view *view, int64_t heads);
bool md_gpu_view_broadcasts(const md_gpu_view *view, int rank, const int64_t *dims);

#endif
