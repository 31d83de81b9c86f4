/* The host's processor as a device, and what all its kernels share. docs/cpu.md gives the design.
 */
#ifndef MD_BACKENDS_CPU_CPU_H
#define MD_BACKENDS_CPU_CPU_H

#include "backends/cpu/machine.h"
#include "backends/device.h"

extern const md_backend md_cpu_backend;

static inline const md_cpu *md_step_cpu(const md_step *step) {
    return step->device->state;
}

/* Asks, in `arrange`, for that much scratch for each thread. */
void md_cpu_reserve_scratch(md_step *step, size_t size_bytes);
/* A thread's share of it, aligned to 64. */
void *md_cpu_scratch(const md_step *step, int thread);

#endif
