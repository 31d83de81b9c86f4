#include "pipeline/migrate/crew.h"

#include <errno.h>
#include <sys/wait.h>

typedef struct worker {
    const md_settings *settings;
    md_child *child;
    md_arena arena; /* For its task. */
    md_task task;
} worker;

struct md_crew {
    md_crew_callback done;
    void *context;
    worker *workers;
    size_t count, busy_count;
};

static void end_arena(void *arena) {
    md_arena_deinit(arena);
}

md_status md_crew_create(md_arena *arena, const md_settings *settings, md_crew_callback done,
                         void *context, md_crew **out_pool) {
    md_crew *crew;
    MD_NEW(arena, crew, 1);
    *crew = (md_crew){done, context, .count = (size_t)settings->options.jobs};
    MD_NEW(arena, crew->workers, crew->count);
    for (worker *each = crew->workers; each < crew->workers + crew->count; each++) {
        each->settings = settings;
        md_arena_init(&each->arena, arena->allocator);
        MD_TRY(md_arena_defer(arena, end_arena, &each->arena));
        MD_TRY(md_child_create(arena, settings->limits, &each->child));
    }
    *out_pool = crew;
    return MD_OK;
}

static md_status serve(void *context, uint64_t *is_checking) {
    worker *self = context;
    return md_work_convert(self->settings, &self->arena, &self->task, is_checking);
}

static md_status launch(md_crew *crew, worker *self) {
    MD_TRY(md_child_start(self->child, serve, self));
    crew->busy_count++;
    return MD_OK;
}

/* A model whose check ends badly has a second try without the check. */
static md_status settle(md_crew *crew, worker *self, int end) {
    md_setback setback;
    bool was_checking = self->child->mail->number;
    crew->busy_count--;
    MD_TRY(md_child_finish(self->child, end, &self->arena, &setback));
    if (setback.code) {
        MD_TRY(md_str_format(&self->arena, &setback.reason, "the %s %s",
                             was_checking ? "check" : "conversion", setback.reason.data));
        self->task.lost_check = setback;
        if (was_checking)
            return launch(crew, self);
        MD_TRY(md_work_fail(self->settings, &self->arena, &self->task.job, setback));
    }
    return crew->done(crew->context, &self->arena, &self->task.job);
}

static md_status wait_for_one(md_crew *crew) {
    int end;
    pid_t process = waitpid(-1, &end, 0);
    if (process < 0)
        return errno == EINTR ? MD_OK : md_error_errno(errno, "cannot wait for a worker");
    for (size_t i = 0; i < crew->count; i++)
        if (crew->workers[i].child->process == process)
            return settle(crew, &crew->workers[i], end);
    return MD_OK;
}

md_status md_crew_start(md_crew *crew, const md_task *task) {
    while (crew->busy_count == crew->count)
        MD_TRY(wait_for_one(crew));
    worker *idle = crew->workers;
    while (idle->child->process)
        idle++;
    md_arena_reset(&idle->arena);
    idle->task = *task;
    MD_TRY(md_job_copy_texts(&idle->arena, &idle->task.job));
    return launch(crew, idle);
}

md_status md_crew_drain(md_crew *crew) {
    while (crew->busy_count)
        MD_TRY(wait_for_one(crew));
    return MD_OK;
}
