#include "pipeline/migrate/crew.h"

#include "ir/model.h"
#include "patterns/rule.h"

#include <errno.h>
#include <poll.h>

typedef struct worker {
    md_child *child;
    md_arena arena; /* For its job. */
    md_job job;     /* Without a source while it is idle. */
} worker;

struct md_crew {
    md_settings settings;
    md_ruleset builtins; /* Each worker fills its own copy. */
    md_crew_callback done;
    void *context;
    worker *workers;
    struct pollfd *sockets;
    size_t count, busy_count;
};

static void end_arena(void *arena) {
    md_arena_deinit(arena);
}

md_status md_crew_create(md_arena *arena, const md_settings *settings, md_crew_callback done,
                         void *context, md_crew **out_crew) {
    md_crew *crew;
    MD_NEW(arena, crew, 1);
    *crew = (md_crew){*settings, .done = done, .context = context,
                      .count = (size_t)settings->options.jobs};
    MD_TRY(md_model_create_in(arena, &crew->builtins.model));
    crew->settings.options.conversion.builtins = &crew->builtins;
    MD_NEW(arena, crew->workers, crew->count);
    MD_NEW(arena, crew->sockets, crew->count);
    for (worker *each = crew->workers; each < crew->workers + crew->count; each++) {
        md_arena_init(&each->arena, arena->allocator);
        MD_TRY(md_arena_defer(arena, end_arena, &each->arena));
        MD_TRY(md_child_create(arena, settings->limits, &each->child));
    }
    *out_crew = crew;
    return MD_OK;
}

static md_status serve(void *settings, md_arena *arena, md_str request, uint64_t *is_checking) {
    md_job job = md_job_unpack(request);
    return md_work_convert(settings, arena, &job, is_checking);
}

static md_status launch(md_crew *crew, worker *self, md_job job) {
    md_str request;
    MD_TRY(md_job_pack(&self->arena, job, &request));
    self->job = md_job_unpack(request);
    return md_child_start(self->child, serve, &crew->settings, request);
}

/* A model whose check ends badly has a second try without the check. */
static md_status settle(md_crew *crew, worker *self) {
    md_job job = self->job;
    md_setback setback;
    MD_TRY(md_child_finish(self->child, &self->arena, &setback));
    if (setback.code) {
        bool was_checking = self->child->mail->number;
        MD_TRY(md_str_format(&self->arena, &setback.reason, "the %s %s",
                             was_checking ? "check" : "conversion", setback.reason.data));
        job.lost_check = md_str_of(setback.code);
        job.lost_reason = setback.reason;
        if (was_checking)
            return launch(crew, self, job);
        MD_TRY(md_work_fail(&crew->settings, &self->arena, &job, setback));
    }
    self->job = (md_job){0};
    crew->busy_count--;
    return crew->done(crew->context, &self->arena, &job);
}

static md_status wait_for_some(md_crew *crew) {
    for (size_t i = 0; i < crew->count; i++) {
        const worker *each = &crew->workers[i];
        crew->sockets[i] =
            (struct pollfd){each->job.source.size ? each->child->socket : -1, POLLIN};
    }
    if (poll(crew->sockets, crew->count, -1) < 0 && errno != EINTR)
        return md_error_errno(errno, "cannot wait for a worker");
    for (size_t i = 0; i < crew->count; i++)
        if (crew->sockets[i].revents)
            MD_TRY(settle(crew, &crew->workers[i]));
    return MD_OK;
}

md_status md_crew_start(md_crew *crew, const md_job *job) {
    while (crew->busy_count == crew->count)
        MD_TRY(wait_for_some(crew));
    worker *idle = crew->workers;
    while (idle->job.source.size)
        idle++;
    md_arena_reset(&idle->arena);
    crew->busy_count++;
    return launch(crew, idle, *job);
}

md_status md_crew_drain(md_crew *crew) {
    while (crew->busy_count)
        MD_TRY(wait_for_some(crew));
    return MD_OK;
}
