/* Visits the elements of up to four tensors together, each by strides of its own. */
#ifndef MD_IR_OPS_STRIDED_H
#define MD_IR_OPS_STRIDED_H

#include "ir/tensor.h"

enum { MD_MOST_OPERANDS = 4 };

/* A place, or a step, in each operand; in elements. */
typedef struct md_offsets {
    int64_t of[MD_MOST_OPERANDS];
} md_offsets;

/* Add the axes, outermost first, and then visit one row after another:
 *     while (md_strided_next(&walk)) for (i < walk.length) use walk.at.of[k] + i * walk.step.of[k]
 * Axes are merged where they can be, so rows are as long as possible. */
typedef struct md_strided {
    md_offsets at, step;
    int64_t length;
    bool has_started;
    int outer_count;
    struct {
        int64_t size, index;
        md_offsets step;
    } outer[MD_MAX_RANK];
} md_strided;

void md_strided_init(md_strided *walk, md_offsets start);
/* The sizes must multiply to the number of elements of some tensor. */
void md_strided_add_axis(md_strided *walk, int64_t size, md_offsets step);
bool md_strided_next(md_strided *walk);

/* Visits the shape of `whole`, to which each operand broadcasts. One may be NULL. */
void md_strided_init_broadcast(md_strided *walk, const md_tensor *whole,
                               const md_tensor *const *operands, size_t count);

/* Copies from operand 1 to operand 0, for a whole walk. Strings are borrowed. */
void md_strided_copy(md_strided *walk, md_tensor *target, const md_tensor *source);

/* The row-major stride of each axis; all zero for a tensor without elements. */
void md_tensor_strides(const md_tensor *tensor, int64_t *out_strides);

/* Sets every element to one element of `source`. */
void md_tensor_fill(md_tensor *target, const md_tensor *source, size_t index);

#endif
