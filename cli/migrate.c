#include "pipeline/migrate/migrate.h"

#include "base/clock.h"
#include "cli/print.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, MOST_NOTICES_SHOWN = 20, MOST_JOBS = 960 };
static const double REDRAW_SECONDS = 0.1;

typedef struct migrate_options {
    md_migrate_options migration;
    bool merges;
} migrate_options;

#define FIELD(name) offsetof(migrate_options, migration.name)

static const md_option options[] = {
    {"output", MD_OPTION_TEXT, FIELD(folder), "DIR", "the folder for the results and the report",
     .letter = 'o', .is_required = true},
    {"to", MD_OPTION_TEXT, FIELD(to), "FORMAT", "write yaml, the default, or onnx",
     .choices = "yaml|onnx"},
    {"include", MD_OPTION_TEXTS, FIELD(include), "RE", "take only the models whose paths match"},
    {"exclude", MD_OPTION_TEXTS, FIELD(exclude), "RE",
     "leave out the models and archives whose paths match"},
    {"dry-run", MD_OPTION_FLAG, FIELD(is_dry_run), NULL,
     "list the models, and estimate the disk space needed"},
    {"require-reference", MD_OPTION_FLAG, FIELD(requires_reference), NULL,
     "call a model verified only if it matches recorded outputs"},
    {"retry", MD_OPTION_NAMES, FIELD(retry), "STATE", "redo only the failed, or the unverified",
     .choices = "failed|unverified"},
    {"jobs", MD_OPTION_INT, FIELD(jobs), "N", "models at a time; by default one for each core",
     .letter = 'j', .least = 1, .most = MOST_JOBS},
    {"timeout", MD_OPTION_NUMBER, FIELD(timeout_seconds), "SECONDS",
     "the time for one model; 600 by default, and 0 for no limit"},
    {"max-memory", MD_OPTION_TEXT, FIELD(max_memory), "SIZE",
     "the memory for one model, as in 512M or 4G"},
    {"shard", MD_OPTION_TEXT, FIELD(shard), "K/N", "take only the Kth of N parts, from 1"},
    {"unpack-in", MD_OPTION_TEXT, FIELD(unpack_folder), "DIR",
     "unpack archives here, where shards can share them"},
    {"merge", MD_OPTION_FLAG, offsetof(migrate_options, merges), NULL,
     "join the results of shards, given in the place of SOURCE"},
    {0},
};

static const migrate_options defaults = {.migration.timeout_seconds = 600};

typedef struct progress {
    cli_call *call;
    bool is_on_terminal;
    double started, drawn;
    json_t *plan; /* NULL, or the lines of a dry run. */
} progress;

static void erase_bar(const progress *self) {
    fputs(self->is_on_terminal ? "\r\033[K" : "", stderr);
}

static void draw_bar(progress *self, const md_migrate_summary *so_far) {
    char bar[BAR_WIDTH + 1] = {0};
    self->drawn = md_clock_seconds();
    double rate =
        (double)(so_far->done_count - so_far->reused_count) / (self->drawn - self->started);
    long left = (long)((double)(so_far->model_count - so_far->done_count) / rate);
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', BAR_WIDTH * so_far->done_count / so_far->model_count);
    erase_bar(self);
    fprintf(stderr, "[%s] %zu/%zu  %.1f/s  %ld:%02ld:%02ld left", bar, so_far->done_count,
            so_far->model_count, rate, left / 3600, left / 60 % 60, left % 60);
}

static void show_search(void *context, const md_migrate_summary *so_far) {
    progress *self = context;
    self->started = md_clock_seconds();
    if (!self->is_on_terminal || self->started - self->drawn < REDRAW_SECONDS)
        return;
    self->drawn = self->started;
    erase_bar(self);
    fprintf(stderr, "Searching: %zu models so far", so_far->model_count);
}

/* On a terminal, only what needs a person stays above the bar. */
static void show_result(void *context, const md_line *line, const md_migrate_summary *so_far) {
    progress *self = context;
    md_state state = md_line_state(line);
    md_str reason = md_line_text(line, "reason");
    bool is_shown = !self->is_on_terminal || state != MD_STATE_VERIFIED;
    bool is_due = so_far->done_count == so_far->reused_count + 1 ||
                  md_clock_seconds() - self->drawn > REDRAW_SECONDS;
    if (is_shown) {
        erase_bar(self);
        cli_note(self->call, "[%zu/%zu] %s %.*s%s%.*s", so_far->done_count, so_far->model_count,
                 md_state_name(state), MD_STR_ARG(md_line_text(line, "source")),
                 reason.size ? ": " : "", MD_STR_ARG(reason));
    }
    if (self->is_on_terminal && (is_shown || is_due))
        draw_bar(self, so_far);
}

static void show_plan(void *context, const md_line *line, const md_migrate_summary *so_far) {
    progress *self = context;
    md_str output = md_line_text(line, "output");
    erase_bar(self);
    if (self->plan)
        self->call->line.has_failed |= json_array_append(self->plan, line->json) != 0;
    else
        cli_print(self->call, "%.*s %s %.*s", MD_STR_ARG(md_line_text(line, "source")),
                  output.size ? "->" : "would fail:",
                  MD_STR_ARG(output.size ? output : md_line_text(line, "reason")));
}

static void show_waiting(void *context) {
    cli_note(((progress *)context)->call, "Waiting for another run on this folder to end");
}

static md_status print_json(cli_call *call, const md_migrate_summary *summary, json_t *plan) {
    bool is_dry_run = plan != NULL;
    const struct {
        const char *key;
        uint64_t count;
        bool is_shown;
    } counts[] = {
        {"models", summary->model_count, true},
        {"verified", summary->states[MD_STATE_VERIFIED], !is_dry_run},
        {"matched_recorded_outputs", summary->recorded_count, !is_dry_run},
        {"consistent_with_itself", summary->consistent_count, !is_dry_run},
        {"unverified", summary->states[MD_STATE_UNVERIFIED], !is_dry_run},
        {"failed", summary->states[MD_STATE_FAILED], !is_dry_run},
        {"reused", summary->reused_count, !is_dry_run},
        {"pending_rewrites", summary->pending_count, !is_dry_run},
        {"skipped", summary->skipped_count, true},
        {"needed_bytes", summary->needed_bytes, is_dry_run},
    };
    json_t *json;
    MD_TRY(md_json_keep(call->arena, json_object(), &json));
    for (size_t i = 0; i < MD_COUNT_OF(counts); i++)
        if (counts[i].is_shown)
            MD_TRY(md_json_set(call->arena->allocator, json, md_str_of(counts[i].key),
                               json_integer((json_int_t)counts[i].count)));
    if (plan)
        MD_TRY(md_json_set(call->arena->allocator, json, MD_STR("plan"), json_incref(plan)));
    return cli_print_json(json);
}

static md_status print_totals(cli_call *call, const md_migrate_summary *summary, md_str folder) {
    cli_print(call, "%zu verified: %zu " MD_EVIDENCE_RECORDED ", %zu " MD_EVIDENCE_CONSISTENT,
              summary->states[MD_STATE_VERIFIED], summary->recorded_count,
              summary->consistent_count);
    cli_print(call, "%zu unverified", summary->states[MD_STATE_UNVERIFIED]);
    cli_print(call, "%zu failed", summary->states[MD_STATE_FAILED]);
    cli_print(call, "%zu other file%s skipped", summary->skipped_count,
              cli_plural(summary->skipped_count));
    if (summary->reused_count)
        cli_note(call, "Kept %zu earlier result%s", summary->reused_count,
                 cli_plural(summary->reused_count));
    cli_note(call, "The report is %s/index.html", folder.data);
    MD_TRY(cli_quote(call->arena, folder, &folder));
    if (summary->pending_count &&
        !md_str_is(((migrate_options *)call->options)->migration.to, "onnx"))
        cli_note(call, "Next, review the %zu pending: mdconvert review %s", summary->pending_count,
                 folder.data);
    return MD_OK;
}

static md_status check_usage(const cli_call *call) {
    const migrate_options *given = call->options;
    const md_migrate_options *migration = &given->migration;
    if (!given->merges && call->operands.count > 1)
        return md_error(MD_ERR_USAGE, "give one SOURCE, or --merge and the results of shards");
    if (given->merges && (migration->is_dry_run || migration->shard.size || migration->to.size ||
                          migration->include.count || migration->exclude.count ||
                          migration->retry.count || migration->requires_reference))
        return md_error(MD_ERR_USAGE, "--merge takes all of each folder, as it is");
    return MD_OK;
}

static md_status run(cli_call *call) {
    const migrate_options *given = call->options;
    md_migrate_options migration = given->migration;
    md_migrate_summary summary;
    progress shown = {call, isatty(STDERR_FILENO), md_clock_seconds()};
    MD_TRY(check_usage(call));
    if (migration.is_dry_run && call->wants_json)
        MD_TRY(md_json_keep(call->arena, json_array(), &shown.plan));
    migration.conversion = call->conversion;
    migration.listener = (md_migrate_listener){
        show_waiting, show_search, migration.is_dry_run ? show_plan : show_result, &shown};
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, nobody learns how a worker ended. */
    md_status status =
        given->merges ? md_migrate_merge(call->arena, &call->operands, &migration, &summary)
                      : md_migrate(call->arena, call->operands.items[0].data, &migration, &summary);
    erase_bar(&shown);
    MD_TRY(status);
    call->has_written = !migration.is_dry_run;
    for (size_t i = 0; i < summary.notices.count && i < MOST_NOTICES_SHOWN; i++)
        cli_note(call, "warning: left alone: %.*s", MD_STR_ARG(summary.notices.items[i]));
    if (summary.notices.count > MOST_NOTICES_SHOWN)
        cli_note(call, "warning: and %zu more", summary.notices.count - MOST_NOTICES_SHOWN);
    if (!summary.model_count && summary.shard_count == 1)
        cli_note(call, "warning: found no model to migrate");
    call->answer_is_no = summary.states[MD_STATE_FAILED] > 0;
    if (call->wants_json)
        return print_json(call, &summary, shown.plan);
    if (!migration.is_dry_run)
        return print_totals(call, &summary, migration.folder);
    cli_print(call, "%zu model%s and %zu other file%s; about %.1f MB of disk space needed",
              summary.model_count, cli_plural(summary.model_count), summary.skipped_count,
              cli_plural(summary.skipped_count), (double)summary.needed_bytes / 1e6);
    return MD_OK;
}

const cli_command cli_migrate = {
    .name = "migrate",
    .usage = "SOURCE -o DIR",
    .summary = "convert and check every model in a folder or archive",
    .details = "Each model ends verified, unverified or failed, in DIR/manifest.jsonl and\n"
               "DIR/index.html. The same command finishes a run that was stopped, and redoes only\n"
               "what has changed. The exit status is 3 if a model failed.\n",
    .examples = "mdconvert migrate models.tar.gz -o migrated\n"
                "mdconvert migrate models -o migrated --retry unverified --timeout 3600\n"
                "mdconvert migrate models -o part1 --shard 1/2\n"
                "mdconvert migrate --merge part1 part2 -o migrated\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .shared_options = CLI_JSON | CLI_LOADS | CLI_REWRITES | CLI_VERIFIES | CLI_WRITES,
    .options = options,
    .options_size = sizeof(migrate_options),
    .defaults = &defaults,
    .run = run,
};
