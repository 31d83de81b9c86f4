#include "base/pool.h"

#include "base/clock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    APART_BYTES = 128, /* Keeps what different threads write out of each other's cache lines. */
    SPINS_A_YIELD = 256,
    IDLE_NANOSECONDS = 1000000,
};

/* The gate counts the workers inside the job in its low bits, and the jobs in its high bits. */
#define GATE_INSIDE UINT64_C(0xffff)
#define GATE_OPEN (GATE_INSIDE + 1)
#define GATE_NEXT_JOB (GATE_OPEN * 2)

typedef struct worker {
    atomic_size_t taken; /* Of its own run of items. */
    char apart[APART_BYTES];
    md_pool *pool;
    pthread_t thread;
} worker;

struct md_pool {
    int size, started;
    worker *workers; /* The first is the caller. */
    pid_t process;   /* The one that has the threads. */
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_int sleepers;
    atomic_bool is_ending;
    char apart[APART_BYTES];
    atomic_bool is_busy;
    char further_apart[APART_BYTES];

    _Atomic uint64_t gate;
    md_pool_work work;
    void *context;
    size_t item_count;
};

int md_processor_count(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    return count < 1 ? 1 : count > MD_MOST_THREADS ? MD_MOST_THREADS : (int)count;
}

/* One turn of a wait. It yields now and then, since what it waits for may need this processor. */
static bool spin_and_tell_if_yielded(unsigned *spins) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
    if (++*spins % SPINS_A_YIELD)
        return false;
    sched_yield();
    return true;
}

static void take_items(md_pool *pool, int thread) {
    size_t size = (size_t)pool->size, count = pool->item_count;
    for (size_t turn = 0; turn < size; turn++) {
        size_t owner = ((size_t)thread + turn) % size;
        size_t first = (count * owner + size - 1) / size;
        size_t end = (count * (owner + 1) + size - 1) / size;
        atomic_size_t *taken = &pool->workers[owner].taken;
        while (first + atomic_load_explicit(taken, memory_order_relaxed) < end) {
            size_t item = first + atomic_fetch_add_explicit(taken, 1, memory_order_relaxed);
            if (item < end)
                pool->work(pool->context, item, thread);
        }
    }
}

static bool has_news(md_pool *pool, uint64_t last_job) {
    return atomic_load(&pool->gate) / GATE_NEXT_JOB != last_job || atomic_load(&pool->is_ending);
}

static void await_news(md_pool *pool, uint64_t last_job) {
    double deadline = 0;
    for (unsigned spins = 0; !has_news(pool, last_job);) {
        if (!spin_and_tell_if_yielded(&spins))
            continue;
        double now = md_clock_seconds();
        deadline = deadline > 0 ? deadline : now + IDLE_NANOSECONDS * 1e-9;
        if (now < deadline)
            continue;
        pthread_mutex_lock(&pool->mutex);
        atomic_fetch_add(&pool->sleepers, 1);
        while (!has_news(pool, last_job))
            pthread_cond_wait(&pool->wake, &pool->mutex);
        atomic_fetch_sub(&pool->sleepers, 1);
        pthread_mutex_unlock(&pool->mutex);
    }
}

static void *serve(void *argument) {
    worker *self = argument;
    md_pool *pool = self->pool;
    uint64_t last_job = 0;
    while (!atomic_load(&pool->is_ending)) {
        uint64_t gate = atomic_load(&pool->gate);
        while ((gate & GATE_OPEN) && !atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1))
            continue;
        if (gate & GATE_OPEN) {
            take_items(pool, (int)(self - pool->workers));
            atomic_fetch_sub(&pool->gate, 1);
        }
        last_job = gate / GATE_NEXT_JOB;
        await_news(pool, last_job);
    }
    return NULL;
}

/* Where the system refuses a thread, the others do its share. */
static void start_workers(md_pool *pool) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* Signals stay with the program's own threads. */
    pool->process = getpid();
    for (pool->started = 1; pool->started < pool->size; pool->started++) {
        worker *next = &pool->workers[pool->started];
        next->pool = pool;
        if (pthread_create(&next->thread, NULL, serve, next))
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void wake_sleepers(md_pool *pool) {
    if (!atomic_load(&pool->sleepers) || pool->process != getpid())
        return;
    pthread_mutex_lock(&pool->mutex);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->mutex);
}

static void end_pool(void *resource) {
    md_pool *pool = resource;
    if (pool->process != getpid())
        return; /* No thread was started, or this is a fork, which has none of them. */
    atomic_store(&pool->is_ending, true);
    wake_sleepers(pool);
    for (int i = 1; i < pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->mutex);
}

md_status md_pool_create(md_arena *arena, int size, md_pool **out_pool) {
    if (size < 0 || size > MD_MOST_THREADS)
        return md_error(MD_ERR_USAGE, "%d threads are asked for, and there may be 1 to %d", size,
                        MD_MOST_THREADS);
    md_pool *pool;
    MD_NEW(arena, pool, 1);
    pool->size = size ? size : md_processor_count();
    pool->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    MD_NEW(arena, pool->workers, (size_t)pool->size);
    *out_pool = pool;
    return md_arena_defer(arena, end_pool, pool);
}

int md_pool_size(const md_pool *pool) {
    return pool->size;
}

void md_pool_run(md_pool *pool, size_t item_count, md_pool_work work, void *context) {
    if (item_count < 2 || pool->size < 2 || atomic_exchange(&pool->is_busy, true)) {
        for (size_t item = 0; item < item_count; item++)
            work(context, item, 0);
        return;
    }
    if (!pool->started)
        start_workers(pool);
    for (int i = 0; i < pool->size; i++)
        atomic_store_explicit(&pool->workers[i].taken, 0, memory_order_relaxed);
    pool->work = work;
    pool->context = context;
    pool->item_count = item_count;
    atomic_fetch_add(&pool->gate, GATE_NEXT_JOB + GATE_OPEN);
    wake_sleepers(pool);

    take_items(pool, 0);
    uint64_t gate = atomic_fetch_sub(&pool->gate, GATE_OPEN);
    for (unsigned spins = 0; gate & GATE_INSIDE; gate = atomic_load(&pool->gate))
        spin_and_tell_if_yielded(&spins);
    atomic_store_explicit(&pool->is_busy, false, memory_order_release);
}
