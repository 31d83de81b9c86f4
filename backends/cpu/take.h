/* Picking slices along one axis, for Gather and for the nearest Resize. */
#ifndef MD_BACKENDS_CPU_TAKE_H
#define MD_BACKENDS_CPU_TAKE_H

#include "backends/cpu/order.h"

typedef struct md_take {
    md_lanes lanes; /* Of the source. */
    size_t element_bytes;
    const int64_t *indices; /* From 0 up to the length. */
    size_t count;
    void *target;
    const void *source;
} md_take;

void md_take_run(const md_cpu *cpu, const md_take *take);

#endif
