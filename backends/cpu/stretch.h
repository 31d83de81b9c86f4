/* The second pass of math.MaxMinNormalize, for the kernels that make its first. */
#ifndef MD_BACKENDS_CPU_STRETCH_H
#define MD_BACKENDS_CPU_STRETCH_H

#include "backends/cpu/cpu.h"

/* Spans follow one another, and each is stretched by its own extremes. */
typedef struct md_stretch {
    float *y;
    const float *x;
    size_t span_count, span_length;
    float *extremes; /* The least and the greatest of each part of each span. It is written over. */
    size_t part_count; /* Of one span. */
    float epsilon;
} md_stretch;

/* The first of the last few axes that it spans. It declines any other axes. */
MD_MUST_USE md_status md_stretch_first_axis(const md_task *task, int *out_axis);
void md_stretch_run(const md_cpu *cpu, const md_stretch *stretch);

#endif
