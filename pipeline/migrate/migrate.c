/* A run has three steps: list the models, work on those without a current record, and report. */
#include "pipeline/migrate/migrate.h"

#include "base/file.h"
#include "base/path.h"
#include "pipeline/migrate/crew.h"
#include "pipeline/migrate/find.h"
#include "pipeline/migrate/folder.h"
#include "pipeline/migrate/rehearse.h"
#include "pipeline/migrate/report.h"

#include <errno.h>

typedef struct migration {
    md_arena *arena;
    md_arena scratch; /* For one job. */
    md_settings settings;
    md_search search;
    md_migrate_summary *summary;
    FILE *log; /* The manifest as models finish, until the report puts it in order. */
    md_crew *crew;
    md_report *report;
    /* The report keeps pace until the first job that needs work, so that a run with nothing to do
     * reads each record once. */
    size_t passed_count;
    bool has_work;
} migration;

static md_status read_record(const migration *self, md_arena *arena, const md_job *job,
                             md_record *out_record) {
    md_str id;
    MD_TRY(md_job_id(arena, job, &id));
    return md_record_read(arena, self->settings.options.folder, id, out_record);
}

static md_status add_to_log(migration *self, const md_line *line, bool flushes) {
    self->summary->done_count++;
    if (fprintf(self->log, "%.*s\n", MD_STR_ARG(line->text)) < 0 ||
        (flushes && fflush(self->log) != 0))
        return md_error_errno(errno, "cannot write the manifest");
    return MD_OK;
}

static md_status finish_job(void *context, md_arena *scratch, const md_job *job) {
    migration *self = context;
    const md_migrate_listener *listener = &self->settings.options.listener;
    md_record record;
    MD_TRY(read_record(self, scratch, job, &record));
    if (!record.line.json)
        return md_error(MD_ERR_IO, "the record of '%s' has been lost", job->source.data);
    MD_TRY(add_to_log(self, &record.line, true));
    if (listener->finished)
        listener->finished(listener->self, &record.line, self->summary);
    return MD_OK;
}

/* --retry leaves alone whatever has a record in another state, current or not. */
static md_status judge(migration *self, const md_job *job, md_record *record,
                       md_freshness *out_freshness) {
    const md_strs *retry = &self->settings.options.retry;
    bool is_wanted = !retry->count || !record->line.json;
    for (size_t i = 0; i < retry->count; i++)
        is_wanted |= md_str_equal(retry->items[i], md_line_text(&record->line, "status"));
    *out_freshness = MD_RECORD_CURRENT;
    if (!is_wanted)
        return MD_OK;
    MD_TRY(md_settings_judge(&self->settings, &self->scratch, job, record, out_freshness));
    if (retry->count && *out_freshness == MD_RECORD_CURRENT)
        *out_freshness = md_str_is(md_line_text(&record->line, "kept"), "reviewed")
                             ? MD_RECORD_OUTPUT_CHANGED
                             : MD_RECORD_STALE;
    return MD_OK;
}

static md_status start_job(migration *self, md_job *job, md_record *record) {
    md_freshness freshness;
    MD_TRY(judge(self, job, record, &freshness));
    if (freshness == MD_RECORD_CURRENT) {
        self->summary->reused_count++;
        return add_to_log(self, &record->line, false);
    }
    self->has_work = true;
    /* It would no longer describe the output, should this run stop after replacing that. */
    if (freshness == MD_RECORD_STALE && record->line.json)
        MD_TRY(md_record_remove(&self->scratch, self->settings.options.folder,
                                md_line_text(&record->line, "id")));
    job->keeps_output = freshness == MD_RECORD_OUTPUT_CHANGED;
    if (!job->code.size)
        return md_crew_start(self->crew, job);
    MD_TRY(md_work_fail(&self->settings, &self->scratch, job,
                        (md_setback){job->code.data, job->problem}));
    return finish_job(self, &self->scratch, job);
}

static md_status next_job(migration *self, md_job *out_job) {
    md_arena_reset(&self->scratch);
    return md_jobs_next(self->search.jobs, &self->scratch, out_job);
}

static md_status work_through(migration *self) {
    MD_TRY(md_jobs_rewind(self->search.jobs));
    for (;;) {
        md_job job;
        md_record record;
        MD_TRY(next_job(self, &job));
        if (!job.source.size)
            return md_crew_drain(self->crew);
        MD_TRY(read_record(self, &self->scratch, &job, &record));
        if (job.is_chosen)
            MD_TRY(start_job(self, &job, &record));
        self->passed_count += !self->has_work;
        /* A model that this run did not choose keeps the line that an earlier run gave it. */
        if (!self->has_work && record.line.json)
            MD_TRY(md_report_add(self->report, &record.line));
    }
}

static md_status report_the_rest(migration *self) {
    MD_TRY(md_jobs_rewind(self->search.jobs));
    for (size_t index = 0; self->has_work; index++) {
        md_job job;
        md_record record = {0};
        MD_TRY(next_job(self, &job));
        if (!job.source.size)
            break;
        if (index >= self->passed_count)
            MD_TRY(read_record(self, &self->scratch, &job, &record));
        if (record.line.json)
            MD_TRY(md_report_add(self->report, &record.line));
    }
    return md_report_finish(self->report);
}

static void close_log(void *log) {
    fclose(log);
}

static md_status open_log(migration *self) {
    static const char *const names[] = {MD_PAGE_FILE, MD_CSV_FILE, MD_MANIFEST_FILE};
    md_str folder = self->settings.options.folder;
    md_str path;
    MD_TRY(md_migration_mark_unfinished(self->arena, folder));
    /* The old report would mislead, and a review may have the old manifest mapped. */
    for (size_t i = 0; i < MD_COUNT_OF(names); i++) {
        MD_TRY(md_path_join(self->arena, folder, md_str_of(names[i]), &path));
        MD_TRY(md_migration_remove_file(path));
    }
    self->log = fopen(path.data, "we");
    if (!self->log)
        return md_error_errno(errno, "cannot write '%s'", path.data);
    return md_arena_defer(self->arena, close_log, self->log);
}

static md_status lies_within(md_arena *arena, const char *path, md_str folder, bool *out_does) {
    md_str real;
    MD_TRY(md_file_real_path(arena, path, &real));
    while (!(*out_does = md_file_is_same(real.data, folder.data)) && real.size > 1)
        MD_TRY(md_str_copy(arena, md_path_folder(real), &real));
    return MD_OK;
}

/* Outputs must never land among the sources. */
static md_status require_apart(md_arena *arena, md_str source, md_str folder) {
    bool is_within;
    md_strs names;
    md_str state;
    MD_TRY(lies_within(arena, source.data, folder, &is_within));
    if (md_file_kind_of(source.data) != MD_FILE_FOLDER ||
        md_file_kind_of(folder.data) != MD_FILE_FOLDER)
        return MD_OK;
    if (is_within)
        return md_error(MD_ERR_USAGE, "'%s' holds the source; choose another folder for -o",
                        folder.data);
    MD_TRY(md_path_join(arena, folder, MD_STR(MD_STATE_FOLDER), &state));
    MD_TRY(lies_within(arena, folder.data, source, &is_within));
    if (!is_within)
        return MD_OK;
    MD_TRY(md_folder_list(arena, folder.data, &names));
    if (names.count && md_file_kind_of(state.data) == MD_FILE_ABSENT)
        return md_error(MD_ERR_USAGE, "'%s' is part of the source; choose another folder for -o",
                        folder.data);
    return MD_OK;
}

static md_status migrate(migration *self, const char *source, const md_migrate_options *options) {
    md_arena *arena = self->arena;
    md_search *search = &self->search;
    MD_TRY(md_settings_init(&self->settings, arena, source, options));
    MD_TRY(md_search_init(search, arena, options, self->summary));
    MD_TRY(require_apart(arena, self->settings.source, options->folder));
    MD_TRY(md_search_check_source(arena, source));
    if (options->is_dry_run)
        return md_rehearse(arena, &self->settings, search);
    MD_TRY(md_migration_lock(arena, options->folder, &options->listener));
    MD_TRY(md_path_join(arena,
                        options->unpack_folder.size ? options->unpack_folder : options->folder,
                        MD_STR(MD_UNPACKED_FOLDER), &search->store));
    MD_TRY(md_search_run(search, arena, source));
    MD_TRY(open_log(self));
    MD_TRY(md_report_begin(arena, options->folder, self->summary, &self->report));
    MD_TRY(md_crew_create(arena, &self->settings, finish_job, self, &self->crew));
    MD_TRY(work_through(self));
    return report_the_rest(self);
}

md_status md_migrate(md_arena *arena, const char *source, const md_migrate_options *options,
                     md_migrate_summary *out_summary) {
    migration self = {arena, .summary = out_summary};
    *out_summary = (md_migrate_summary){0};
    md_arena_init(&self.scratch, arena->allocator);
    md_status status = migrate(&self, source, options);
    md_arena_deinit(&self.scratch);
    if (md_status_is_full_disk(status))
        return md_status_wrap(status, "the same command goes on once there is room");
    return status;
}
