/* The instruction set and the threads that kernels work with. It knows nothing of graphs. */
#ifndef MD_BACKENDS_CPU_MACHINE_H
#define MD_BACKENDS_CPU_MACHINE_H

#include "backends/cpu/isa.h"
#include "base/pool.h"

typedef struct md_cpu {
    md_isa isa;
    int lanes; /* The floats in a vector. */
    int threads;
    md_pool *pool;
} md_cpu;

MD_MUST_USE md_status md_cpu_init(md_cpu *cpu, md_arena *arena, md_isa isa, int threads);

/* How many threads are worth waking for work that takes one thread about `cycles`. */
int md_cpu_threads_for(const md_cpu *cpu, double cycles);

/* Calls `work` for each item: through the pool, or else in order on the caller's thread. */
void md_cpu_each(const md_cpu *cpu, size_t count, bool is_parallel, md_pool_work work,
                 void *context);

typedef void (*md_range_work)(void *context, size_t first, size_t end, int thread);

/* Covers 0 to `count` with calls of `work`, on several threads if that pays. Where the ranges part
 * depends on the number of threads, so an item's result must not depend on its range. */
void md_cpu_parallel(const md_cpu *cpu, size_t count, double cycles_each, md_range_work work,
                     void *context);

static inline size_t md_ceil_div(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

static inline size_t md_round_up(size_t count, size_t unit) {
    return md_ceil_div(count, unit) * unit;
}

static inline size_t md_least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t md_most(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
