#include "pipeline/migrate/pool.h"

#include <errno.h>
#include <sys/wait.h>

typedef struct worker {
    const md_settings *settings;
    md_child *child;
    md_arena arena; /* For its task. */
    md_task task;
} worker;

struct md_pool {
    md_pool_callback done;
    void *context;
    worker *workers;
    size_t count, busy_count;
};

static void end_arena(void *arena) {
    md_arena_deinit(arena);
}

md_status md_pool_create(md_arena *arena, const md_settings *settings, md_pool_callback done,
                         void *context, md_pool **out_pool) {
    md_pool *pool;
    MD_NEW(arena, pool, 1);
    *pool = (md_pool){done, context, .count = (size_t)settings->options.jobs};
    MD_NEW(arena, pool->workers, pool->count);
    for (worker *each = pool->workers; each < pool->workers + pool->count; each++) {
        each->settings = settings;
        md_arena_init(&each->arena, arena->allocator);
        MD_TRY(md_arena_defer(arena, end_arena, &each->arena));
        MD_TRY(md_child_create(arena, settings->limits, &each->child));
    }
    *out_pool = pool;
    return MD_OK;
}

static md_status serve(void *context, uint64_t *is_checking) {
    worker *self = context;
    return md_work_convert(self->settings, &self->arena, &self->task, is_checking);
}

static md_status launch(md_pool *pool, worker *self) {
    MD_TRY(md_child_start(self->child, serve, self));
    pool->busy_count++;
    return MD_OK;
}

/* A model whose check ends badly has a second try without the check. */
static md_status settle(md_pool *pool, worker *self, int end) {
    md_setback setback;
    bool was_checking = self->child->mail->number;
    pool->busy_count--;
    MD_TRY(md_child_finish(self->child, end, &self->arena, &setback));
    if (setback.code) {
        MD_TRY(md_str_format(&self->arena, &setback.reason, "the %s %s",
                             was_checking ? "check" : "conversion", setback.reason.data));
        self->task.lost_check = setback;
        if (was_checking)
            return launch(pool, self);
        MD_TRY(md_work_fail(self->settings, &self->arena, &self->task.job, setback));
    }
    return pool->done(pool->context, &self->arena, &self->task.job);
}

static md_status wait_for_one(md_pool *pool) {
    int end;
    pid_t process = waitpid(-1, &end, 0);
    if (process < 0)
        return errno == EINTR ? MD_OK : md_error_errno(errno, "cannot wait for a worker");
    for (size_t i = 0; i < pool->count; i++)
        if (pool->workers[i].child->process == process)
            return settle(pool, &pool->workers[i], end);
    return MD_OK;
}

md_status md_pool_start(md_pool *pool, const md_task *task) {
    while (pool->busy_count == pool->count)
        MD_TRY(wait_for_one(pool));
    worker *idle = pool->workers;
    while (idle->child->process)
        idle++;
    md_arena_reset(&idle->arena);
    idle->task = *task;
    MD_TRY(md_job_copy_texts(&idle->arena, &idle->task.job));
    return launch(pool, idle);
}

md_status md_pool_drain(md_pool *pool) {
    while (pool->busy_count)
        MD_TRY(wait_for_one(pool));
    return MD_OK;
}
