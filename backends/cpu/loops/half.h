/* Runs of float16 to float32 and back. */
#ifndef MD_BACKENDS_CPU_LOOPS_HALF_H
#define MD_BACKENDS_CPU_LOOPS_HALF_H

#include "backends/cpu/isa.h"

#include <stddef.h>

typedef struct md_half_loops {
    void (*widen)(float *target, const void *halves, size_t count);
    void (*narrow)(void *halves, const float *source, size_t count);
} md_half_loops;

MD_DECLARE_LOOPS(md_half_loops, md_half);

#endif
