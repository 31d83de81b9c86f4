#include "base/background.h"

#include "base/progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum { REPORT_NANOSECONDS = 100000000, SECOND_NANOSECONDS = 1000000000 };

struct md_background {
    const md_arena *arena;
    void (*work)(void *context, md_background *background);
    void *context;
    pthread_t thread;
    bool is_running;
    atomic_bool should_stop;
    _Atomic uint64_t done;
};

static void *run(void *argument) {
    md_background *background = argument;
    background->work(background->context, background);
    return NULL;
}

static void stop(void *resource) {
    md_background *background = resource;
    atomic_store(&background->should_stop, true);
    if (background->is_running)
        pthread_join(background->thread, NULL);
}

md_status md_background_start(md_arena *arena,
                              void (*work)(void *context, md_background *background), void *context,
                              md_background **out_background) {
    md_background *background;
    MD_NEW(arena, background, 1);
    *background = (md_background){.arena = arena, .work = work, .context = context};
    MD_TRY(md_arena_defer(arena, stop, background));
    background->is_running = pthread_create(&background->thread, NULL, run, background) == 0;
    if (!background->is_running)
        run(background);
    *out_background = background;
    return MD_OK;
}

bool md_background_advance(md_background *background, uint64_t amount) {
    atomic_fetch_add(&background->done, amount);
    return !atomic_load(&background->should_stop);
}

static bool ends_soon(md_background *background) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += REPORT_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / SECOND_NANOSECONDS;
    deadline.tv_nsec %= SECOND_NANOSECONDS;
    return pthread_timedjoin_np(background->thread, NULL, &deadline) != ETIMEDOUT;
}

void md_background_finish(md_background *background, const char *activity, uint64_t total) {
    while (background->is_running && !ends_soon(background))
        md_progress_report(background->arena, activity, atomic_load(&background->done), total);
    background->is_running = false;
    md_progress_report(background->arena, activity, total, total);
}
