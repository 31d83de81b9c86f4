/* Lists rewrites, and says what is left to review. */
#include "cli/review.h"

#include "cli/print.h"

#include <math.h>

typedef struct display {
    cli_call *call;
    md_arena scratch; /* For one file. */
    cli_reviewed file;
    json_t *array;
    cli_table table;
    size_t hidden_count;
    md_strs findings; /* Of --check. */
} display;

static md_status append_json(display *self, const md_rewrite *rewrite) {
    const md_allocator *allocator = self->scratch.allocator;
    const struct {
        const char *key;
        md_str text;
    } fields[] = {
        {"model", self->file.name},
        {"id", rewrite->id},
        {"rule", rewrite->rule},
        {"risk", md_str_of(md_risk_name(rewrite->risk))},
        {"status", md_str_of(md_verdict_name(rewrite->verdict))},
        {"reason", rewrite->reason},
        {"was", rewrite->was},
        {"reviewer", rewrite->reviewer},
        {"comment", rewrite->comment},
    };
    json_t *object = json_object();
    MD_TRY(md_json_append(self->array, object));
    for (size_t i = 0; i < MD_COUNT_OF(fields); i++)
        if (fields[i].text.size)
            MD_TRY(md_json_set(allocator, object, md_str_of(fields[i].key),
                               md_json_string(allocator, fields[i].text)));
    json_t *replaced = json_array();
    MD_TRY(md_json_set(allocator, object, MD_STR("replaced"), replaced));
    for (size_t i = 0; i < rewrite->replaced.count; i++)
        MD_TRY(md_json_append(replaced, md_json_string(allocator, rewrite->replaced.items[i])));
    const md_evidence *evidence = &rewrite->evidence;
    if (!evidence->is_measured)
        return MD_OK;
    double error = evidence->max_abs_error;
    return md_json_set(
        allocator, object, MD_STR("evidence"),
        json_pack("{soso}", "max_abs_error", isfinite(error) ? json_real(error) : json_null(),
                  "cosine",
                  isfinite(evidence->cosine) ? json_real(evidence->cosine) : json_null()));
}

static md_status add_row(display *self, const md_rewrite *rewrite) {
    static const char *const headings[] = {"MODEL", "ID",   "STATUS", "RISK",
                                           "ERROR", "RULE", "REASON"};
    cli_call *call = self->call;
    cli_table *table = &self->table;
    size_t first = self->file.name.size ? 0 : 1;
    table->column_count = MD_COUNT_OF(headings) - first;
    while (table->cells.count < table->column_count)
        MD_TRY(cli_table_add(call, table, "%s", headings[first + table->cells.count]));
    if (self->file.name.size)
        MD_TRY(cli_table_add(call, table, "%s", self->file.name.data));
    MD_TRY(cli_table_add(call, table, "%.*s", MD_STR_ARG(rewrite->id)));
    MD_TRY(cli_table_add(call, table, "%s", md_verdict_name(rewrite->verdict)));
    MD_TRY(cli_table_add(call, table, "%s", md_risk_name(rewrite->risk)));
    if (rewrite->evidence.is_measured)
        MD_TRY(cli_table_add(call, table, "%.2g", rewrite->evidence.max_abs_error));
    else
        MD_TRY(cli_table_add(call, table, "-"));
    MD_TRY(cli_table_add(call, table, "%.*s", MD_STR_ARG(rewrite->rule)));
    return cli_table_add(call, table, "%.*s", MD_STR_ARG(rewrite->reason));
}

static md_status add_rows(display *self, const md_journal *rewrites) {
    const cli_review_options *given = self->call->options;
    md_review_groups groups;
    MD_TRY(md_review_group(&self->scratch, rewrites, &groups));
    for (md_verdict step = 1; step <= MD_VERDICT_COUNT; step++) {
        md_verdict verdict = step % MD_VERDICT_COUNT; /* The applied ones come last. */
        bool is_shown = verdict != MD_VERDICT_APPLIED || given->lists_all || given->rule.size;
        self->hidden_count += is_shown ? 0 : md_journal_count(rewrites, verdict);
        for (size_t i = 0; is_shown && i < groups.count; i++)
            for (size_t j = 0; j < groups.items[i].count; j++)
                if (groups.items[i].items[j]->verdict == verdict)
                    MD_TRY(add_row(self, groups.items[i].items[j]));
    }
    return MD_OK;
}

static md_status print_table(display *self) {
    if (self->table.cells.count)
        MD_TRY(cli_table_print(self->call, &self->table));
    if (self->hidden_count)
        cli_note(self->call, "%zu rewrite%s of no or low risk not shown; --all lists them",
                 self->hidden_count, cli_plural(self->hidden_count));
    else if (!self->table.cells.count)
        cli_note(self->call, "No rewrites.");
    return MD_OK;
}

static md_status add_finding(display *self, const md_rewrite *rewrite, const char *what) {
    md_str text;
    MD_TRY(md_str_format(self->call->arena, &text, "%.*s%s%.*s %s", MD_STR_ARG(self->file.name),
                         self->file.name.size ? ": " : "", MD_STR_ARG(rewrite->id), what));
    MD_PUSH(self->call->arena, &self->findings, text);
    return MD_OK;
}

static md_status check(display *self, const md_review *review) {
    for (size_t i = 0; i < review->journal.count; i++)
        if (review->journal.items[i]->verdict == MD_VERDICT_PENDING)
            MD_TRY(add_finding(self, review->journal.items[i], "is pending"));
    for (size_t i = 0; i < review->edited.count; i++)
        MD_TRY(add_finding(self, review->edited.items[i],
                           "was edited after it was accepted; accept it again, or undo the edit"));
    for (size_t i = 0; i < review->unapplied.count; i++)
        MD_TRY(
            add_finding(self, review->unapplied.items[i],
                        "is marked as rejected, but is still in the graph; undo it with --reject"));
    return MD_OK;
}

static void print_findings(display *self) {
    cli_call *call = self->call;
    void (*say)(cli_call *, const char *, ...) = call->wants_json ? cli_note : cli_print;
    for (size_t i = 0; i < self->findings.count; i++)
        say(call, "%s", self->findings.items[i].data);
    call->answer_is_no = self->findings.count > 0;
    if (!call->answer_is_no)
        say(call, "Nothing is left to review.");
}

static md_status show(display *self, const cli_reviewed_files *files) {
    cli_call *call = self->call;
    const cli_review_options *given = call->options;
    bool has_table = !call->wants_json && (given->lists || given->lists_all);
    MD_TRY(md_json_keep(call->arena, json_array(), &self->array));
    for (size_t i = 0; i < files->count; i++) {
        md_review review;
        md_journal selected;
        self->file = files->items[i];
        md_arena_reset(&self->scratch);
        MD_TRY(md_review_open(&self->scratch, self->file.path, &review));
        MD_TRY(cli_review_select(call, &self->scratch, &review.journal, &selected));
        for (size_t j = 0; call->wants_json && j < selected.count; j++)
            MD_TRY(append_json(self, selected.items[j]));
        if (has_table)
            MD_TRY(add_rows(self, &selected));
        MD_TRY(check(self, &review));
    }
    if (call->wants_json)
        MD_TRY(cli_print_json(self->array));
    if (has_table)
        MD_TRY(print_table(self));
    if (given->checks)
        print_findings(self);
    return MD_OK;
}

md_status cli_review_show(cli_call *call, const cli_reviewed_files *files) {
    display self = {call};
    md_arena_init(&self.scratch, call->arena->allocator);
    md_status status = show(&self, files);
    md_arena_deinit(&self.scratch);
    return status;
}
