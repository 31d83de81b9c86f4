/* Rows of pictures. */
#ifndef MD_BACKENDS_CPU_LOOPS_FILTER_H
#define MD_BACKENDS_CPU_LOOPS_FILTER_H

#include "backends/cpu/isa.h"

#include <stddef.h>

typedef struct md_filter_loops {
    /* The weighted sum of `count` rows, none of which is `y`. With `adds`, it is added to `y`. */
    void (*weigh)(float *y, const float *const *rows, const float *weights, size_t count,
                  size_t width, bool adds);
    /* The weighted sum of each three neighbours. */
    void (*weigh_triples)(float *y, const float *x, const float *weights, size_t width);
} md_filter_loops;

MD_DECLARE_LOOPS(md_filter_loops, md_filtering);

#endif
