/* One output line of a depthwise convolution, for the kernels that contain one. */
#ifndef MD_BACKENDS_CPU_DENSE_DEPTHWISE_H
#define MD_BACKENDS_CPU_DENSE_DEPTHWISE_H

#include "backends/cpu/dense/geometry.h"
#include "backends/cpu/loops/depthwise.h"

typedef struct md_depthwise_image {
    const md_conv_axis *axes;
    size_t channels, tap_stride;
    const float *weights;
    const float *rows; /* The input, from `first_row` on. */
    size_t first_row;
} md_depthwise_image;

/* The whole line, but for where its sums go. */
md_depthwise_line md_depthwise_line_at(const md_depthwise_image *image, size_t y);

#endif
