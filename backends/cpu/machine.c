#include "backends/cpu/machine.h"

enum {
    /* Below this, handing out work and moving its data between caches costs more than it saves. */
    CYCLES_A_THREAD = 6000,
    /* Several, so that a thread that comes late or runs slowly holds up little. */
    MOST_RANGES_A_THREAD = 4,
};

md_status md_cpu_init(md_cpu *cpu, md_arena *arena, md_isa isa, int threads) {
    MD_TRY(md_pool_create(arena, threads, &cpu->pool));
    cpu->isa = isa;
    cpu->lanes = md_isa_lanes(isa);
    cpu->threads = md_pool_size(cpu->pool);
    return MD_OK;
}

int md_cpu_threads_for(const md_cpu *cpu, double cycles) {
    double worth = cycles / CYCLES_A_THREAD;
    return worth < 1 ? 1 : worth < cpu->threads ? (int)worth : cpu->threads;
}

void md_cpu_each(const md_cpu *cpu, size_t count, bool is_parallel, md_pool_work work,
                 void *context) {
    if (is_parallel)
        md_pool_run(cpu->pool, count, work, context);
    else
        for (size_t item = 0; item < count; item++)
            work(context, item, 0);
}

typedef struct ranges {
    size_t count, range_count;
    md_range_work work;
    void *context;
} ranges;

static void work_on_range(void *context, size_t range, int thread) {
    const ranges *job = context;
    job->work(job->context, job->count * range / job->range_count,
              job->count * (range + 1) / job->range_count, thread);
}

void md_cpu_parallel(const md_cpu *cpu, size_t count, double cycles_each, md_range_work work,
                     void *context) {
    double cycles = cycles_each * (double)count;
    size_t threads = (size_t)md_cpu_threads_for(cpu, cycles);
    if (threads == 1 || count < 2) {
        if (count)
            work(context, 0, count, 0);
        return;
    }
    size_t each = 1 + (size_t)(cycles / (double)threads / (4 * CYCLES_A_THREAD));
    ranges job = {count, md_least(count, threads * md_least(each, MOST_RANGES_A_THREAD)), work,
                  context};
    md_pool_run(cpu->pool, job.range_count, work_on_range, &job);
}
