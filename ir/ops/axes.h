/* What the operators that move, pick or reduce elements share. */
#ifndef MD_IR_OPS_AXES_H
#define MD_IR_OPS_AXES_H

#include "ir/eval.h"
#include "ir/infer.h"

/* A list of different axes, each counted from the start. */
typedef struct md_axes {
    bool is_known; /* If not, the rest is zero. */
    int count;
    int items[MD_MAX_RANK];
    bool has[MD_MAX_RANK];
} md_axes;

MD_MUST_USE md_status md_axes_add(md_axes *axes, int64_t axis, int rank);
/* The axes that an input lists, or the first `default_count` where it is left out. */
MD_MUST_USE md_status md_infer_axes(md_infer *infer, size_t index, int rank, int default_count,
                                    md_axes *out_axes);
/* The same at run time, when they have been checked. */
void md_run_axes(const md_run *run, size_t index, int rank, int default_count, md_axes *out_axes);

/* The elements of an input as the sizes of a shape, whose rank is unknown if their number is. */
MD_MUST_USE md_status md_infer_listed_shape(md_infer *infer, size_t index, md_shape *out_shape);

/* Appends the sizes that an attribute lists. It may be NULL. */
MD_MUST_USE md_status md_shape_append_attr(md_shape *shape, const md_attr *sizes);
/* The `infer` of an operator whose output is like its input, but for the attribute `dtype`. */
MD_MUST_USE md_status md_infer_like(md_infer *infer);

/* Finds the outputs' elements by running the operator's own kernel on labels, which stand for the
 * elements of the inputs whose bits are set in `data_inputs`. The last bit counts for all later
 * inputs. The other inputs must be constant. The kernel may use `scratch`, but no evaluator. */
MD_MUST_USE md_status md_infer_moved_elements(md_infer *infer, uint8_t data_inputs);

/* A tensor seen as [outer, length, inner] about one axis. */
typedef struct md_lanes {
    size_t outer, length, inner;
} md_lanes;

static inline md_lanes md_lanes_of(const md_tensor *tensor, int axis) {
    return (md_lanes){md_tensor_span(tensor, 0, axis), (size_t)tensor->dims[axis],
                      md_tensor_span(tensor, axis + 1, tensor->rank)};
}

/* Where the element at `index` along the axis lies, in lane number `lane` of outer * inner. */
static inline size_t md_lanes_place(md_lanes lanes, size_t lane, size_t index) {
    return (lane / lanes.inner * lanes.length + index) * lanes.inner + lane % lanes.inner;
}

/* The axis that the attribute `axis` names in the first input. */
static inline int md_run_axis(const md_run *run) {
    return md_axis_of(md_run_int(run, "axis"), run->inputs[0]->rank);
}

/* Orders two elements of one tensor of real numbers or strings. NaN is above every number. */
int md_tensor_compare_elements(const md_tensor *tensor, size_t a, size_t b);

/* The `run` of an operator whose output has the elements of its first input, in their order. */
MD_MUST_USE md_status md_run_copy(md_run *run);

#endif
