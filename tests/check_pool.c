/* The thread pool, in a program of its own so that it can run under ThreadSanitizer. The work
 * writes plain memory, so any missing ordering is reported as a race. */
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 4, MOST_ITEMS = 67, JOBS = 1500 };

typedef struct fixture {
    md_arena arena;
    md_pool *pool;
} fixture;

static int create_pool(void **state) {
    static fixture shared;
    md_arena_init(&shared.arena, md_system_allocator());
    *state = &shared;
    return md_pool_create(&shared.arena, THREADS, &shared.pool) ? -1 : 0;
}

static int end_pool(void **state) {
    md_arena_deinit(&((fixture *)*state)->arena);
    return 0;
}

typedef struct tally {
    int round;
    int by_item[MOST_ITEMS];
    size_t by_thread[THREADS];
} tally;

static void count_item(void *context, size_t item, int thread) {
    tally *tally = context;
    tally->by_item[item] += tally->round;
    tally->by_thread[thread]++;
    if (item % 16 == 0)
        sched_yield(); /* Lets the others in, however few processors there are. */
}

/* Gives its argument if every item of every job was done exactly once. */
static void *run_jobs(void *pool) {
    for (int round = 1; round <= JOBS; round++) {
        tally tally = {round};
        size_t count = (size_t)round % MOST_ITEMS, done = 0;
        md_pool_run(pool, count, count_item, &tally);
        for (size_t i = 0; i < MOST_ITEMS; i++)
            if (tally.by_item[i] != (i < count ? round : 0))
                return NULL;
        for (int i = 0; i < THREADS; i++)
            done += tally.by_thread[i];
        if (done != count)
            return NULL;
    }
    return pool;
}

static void each_item_is_done_once(void **state) {
    assert_non_null(run_jobs(((fixture *)*state)->pool));
}

static void two_callers_may_share_a_pool(void **state) {
    md_pool *pool = ((fixture *)*state)->pool;
    pthread_t other;
    void *others_result;
    assert_int_equal(pthread_create(&other, NULL, run_jobs, pool), 0);
    void *result = run_jobs(pool);
    pthread_join(other, &others_result);
    assert_non_null(result);
    assert_non_null(others_result);
}

/* It ends only if all the threads work at once. */
static void meet(void *barrier, size_t item, int thread) {
    pthread_barrier_wait(barrier);
}

static double processor_seconds_in_a_nap(void) {
    clock_t before = clock();
    usleep(20000);
    return (double)(clock() - before) / CLOCKS_PER_SEC;
}

static void idle_threads_sleep_and_wake_again(void **state) {
    md_pool *pool = ((fixture *)*state)->pool;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int round = 0; round < 3; round++) {
        md_pool_run(pool, THREADS, meet, &barrier);
        int naps = 0;
        while (processor_seconds_in_a_nap() > 0.001)
            assert_true(++naps < 200);
    }
    pthread_barrier_destroy(&barrier);
}

static void the_default_size_follows_the_affinity(void **state) {
    cpu_set_t before, one;
    md_pool *pool;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(md_processor_count(), CPU_COUNT(&before));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_null(md_pool_create(&((fixture *)*state)->arena, 0, &pool));
    sched_setaffinity(0, sizeof before, &before);
    assert_int_equal(md_pool_size(pool), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_item_is_done_once, create_pool, end_pool),
        cmocka_unit_test_setup_teardown(two_callers_may_share_a_pool, create_pool, end_pool),
        cmocka_unit_test_setup_teardown(idle_threads_sleep_and_wake_again, create_pool, end_pool),
        cmocka_unit_test_setup_teardown(the_default_size_follows_the_affinity, create_pool,
                                        end_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
