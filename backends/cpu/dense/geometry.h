/* The sizes of a convolution, always over three spatial axes.
 *
 * A transposed one is a few plain ones, its phases: one for each output position within a stride,
 * with the taps that reach it. A plain convolution is its own only phase. */
#ifndef MD_BACKENDS_CPU_DENSE_GEOMETRY_H
#define MD_BACKENDS_CPU_DENSE_GEOMETRY_H

#include "backends/cpu/dense/dense.h"

/* Tap t of position p reads the input at p * stride + t * dilation - pad. */
typedef struct md_conv_axis {
    size_t input, positions;
    size_t kernel, stride, dilation;
    ptrdiff_t pad;
} md_conv_axis;

typedef struct md_conv {
    bool is_transposed;
    size_t batch, groups;
    size_t inputs, outputs; /* The channels in one group. */
    /* Those of size 1 come first. If it is transposed, `positions` still is the output's size. */
    md_conv_axis axes[MD_CONV_AXES];
    size_t phase_count;
} md_conv;

typedef struct md_conv_phase {
    md_conv_axis axes[MD_CONV_AXES]; /* A kernel of 0 leaves only the bias. */
    md_matrix_map weights;           /* Of the first group. */
    size_t group_stride;             /* In the weights. */
    /* In an NHWC output: where it starts, and the strides of the batch and the axes. */
    size_t output_start, output_strides[1 + MD_CONV_AXES];
} md_conv_phase;

MD_MUST_USE md_status md_conv_measure(const md_task *task, md_conv *conv);
/* All that a kernel's `accept` must check, besides its own conditions. */
MD_MUST_USE md_status md_conv_accept(md_step *step, md_conv *out_conv);
/* Declines if it could matter whether the padding is multiplied: an infinite weight makes NaN. */
MD_MUST_USE md_status md_conv_accept_padding(const md_task *task, const md_conv *conv);
md_conv_phase md_conv_phase_at(const md_conv *conv, size_t index);
size_t md_conv_taps(const md_conv_axis *axes);
bool md_conv_axis_is_trivial(const md_conv_axis *axis);

/* In `arrange`, first. The staging is left without padding. */
MD_MUST_USE md_status md_conv_init(md_dense *dense, md_step *step, md_conv *out_conv);

#endif
