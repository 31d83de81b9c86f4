/* A stretch of one output line of a depthwise convolution, with the channels last. */
#ifndef MD_BACKENDS_CPU_LOOPS_DEPTHWISE_H
#define MD_BACKENDS_CPU_LOOPS_DEPTHWISE_H

#include "backends/cpu/loops/product.h"

typedef struct md_depthwise_line {
    /* The rows of the window that lie in the image: the first of them, at its pixel 0. */
    const float *input;
    size_t row_count, row_stride;
    size_t width, pixel_stride;
    /* From that row's first tap. Each tap has its channels, padded to whole vectors. */
    const float *weights;
    size_t tap_stride;
    size_t kernel, stride, dilation; /* Along the line. */
    ptrdiff_t start;                 /* Where the first window starts. */
    size_t count, channels;
    md_sums sums; /* A row for each pixel. The addend must not be the output. */
} md_depthwise_line;

typedef struct md_depthwise_loops {
    void (*line)(const md_depthwise_line *line);
} md_depthwise_loops;

MD_DECLARE_LOOPS(md_depthwise_loops, md_depthwise);

#endif
