/* Pools over NHWC, and the weighted sums of rows that resizing needs. */
#ifndef MD_BACKENDS_CPU_LOOPS_POOL_H
#define MD_BACKENDS_CPU_LOOPS_POOL_H

#include "backends/cpu/isa.h"

#include <stddef.h>
#include <stdint.h>

/* The taps of one window, along one axis, that lie within the image. There is at least one. */
typedef struct md_pool_span {
    size_t start; /* In elements. */
    size_t count;
    float weight; /* One over what an average counts along this axis. */
} md_pool_span;

/* One row of the output. The axes are depth, height and width. */
typedef struct md_pool_row {
    bool takes_max, is_half; /* The elements are float32 unless they are float16. */
    size_t channels, width;
    size_t tap_strides[3];
    md_pool_span depth, height;
    const md_pool_span *across; /* One for each pixel. */
} md_pool_row;

/* For each of `count` places: the elements at indices[i], for i from ends[place - 1] or else 0 up
 * to ends[place], times weights[i]. */
typedef struct md_taps {
    const size_t *ends;
    const int64_t *indices;
    const float *weights;
} md_taps;

typedef struct md_pool_loops {
    void (*pool)(void *y, const void *x, const md_pool_row *row);
    /* Makes the places from `first` to `end`, where each element is a run of `inner` floats. */
    void (*blend)(float *y, const float *x, const md_taps *taps, size_t first, size_t end,
                  size_t inner);
} md_pool_loops;

MD_DECLARE_LOOPS(md_pool_loops, md_pooling);

#endif
