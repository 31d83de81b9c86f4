#include "pipeline/migrate/rehearse.h"

#include "base/file.h"
#include "ir/walk.h"
#include "pipeline/convert.h"
#include "pipeline/migrate/outcome.h"
#include "pipeline/migrate/unpack.h"

/* What a YAML, its page and its record take: for any model, and for each node. */
enum { MODEL_BYTES = 56 * 1024, NODE_BYTES = 1024 };

typedef struct rehearsal {
    const md_settings *settings;
    md_search *search;
    md_child *child;
    md_arena scratch; /* For one job. */
    md_job job;
} rehearsal;

/* Only its importer knows which files belong to a model. */
static md_status measure(void *context, md_arena *arena, md_str request, uint64_t *needed_bytes) {
    const rehearsal *self = context;
    md_model *model;
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(md_convert_load(model, self->job.path.data, &self->settings->options.conversion));
    for (size_t i = 0; i < model->source.files.count; i++)
        *needed_bytes += model->source.files.items[i].bytes.size;
    *needed_bytes *= 2; /* Folding may make each weight anew, and the source's bytes stay. */
    *needed_bytes += MODEL_BYTES + NODE_BYTES * md_graph_total_nodes(model->graph);
    return MD_OK;
}

static md_status rehearse_job(rehearsal *self) {
    const md_migrate_listener *listener = &self->settings->options.listener;
    md_migrate_summary *summary = self->search->summary;
    md_setback setback = {self->job.code.size ? self->job.code.data : NULL, self->job.problem};
    md_status failure = MD_OK;
    md_line line;
    if (!setback.code)
        failure = md_child_run(self->child, measure, self, &self->scratch, &setback);
    if (failure)
        setback = md_setback_of(failure);
    md_status status =
        md_outcome_describe(self->settings, &self->scratch, &self->job, setback, &line);
    md_status_free(failure);
    MD_TRY(status);
    summary->done_count++;
    summary->needed_bytes += setback.code ? 0 : self->child->mail->number;
    if (listener->finished)
        listener->finished(listener->self, &line, summary);
    return MD_OK;
}

static void remove_store(void *path) {
    md_unpacked_remove(path);
}

static md_status rehearse(rehearsal *self, md_arena *arena) {
    md_search *search = self->search;
    MD_TRY(md_folder_make_temporary(arena, &search->store));
    MD_TRY(md_arena_defer(arena, remove_store, (char *)search->store.data));
    MD_TRY(md_search_run(search, arena, self->settings->source.data));
    search->summary->needed_bytes = search->summary->unpacked_bytes;
    MD_TRY(md_child_create(arena, self->settings->limits, &self->child));
    MD_TRY(md_jobs_rewind(search->jobs));
    for (;;) {
        md_arena_reset(&self->scratch);
        MD_TRY(md_jobs_next(search->jobs, &self->scratch, &self->job));
        if (!self->job.source.size)
            return MD_OK;
        if (self->job.is_chosen)
            MD_TRY(rehearse_job(self));
    }
}

md_status md_rehearse(md_arena *arena, const md_settings *settings, md_search *search) {
    rehearsal self = {settings, search};
    md_arena_init(&self.scratch, arena->allocator);
    md_status status = rehearse(&self, arena);
    md_arena_deinit(&self.scratch);
    return status;
}
