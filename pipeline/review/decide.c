/* Applies decisions to a file: in its text where the graph stays, and otherwise by replay. */
#include "base/file.h"
#include "base/output.h"
#include "base/suggest.h"
#include "pipeline/review/decisions.h"
#include "pipeline/review/entries.h"
#include "pipeline/review/replace.h"
#include "pipeline/review/replay.h"
#include "pipeline/review/tree.h"

typedef struct decider {
    md_arena *arena;
    const md_review_request *request;
    md_review_outcome *outcome;
    md_review review;
    md_map listed, unapplied, edited; /* By id. */
    md_journal changes;               /* Whole entries, but for those that the file lacks. */
    bool needs_replay;
} decider;

static MD_PRINTF(2, 3) md_status note(decider *self, const char *format, ...) {
    md_str text;
    va_list arguments;
    va_start(arguments, format);
    md_status status = md_str_format_v(self->arena, &text, format, arguments);
    va_end(arguments);
    MD_TRY(status);
    MD_PUSH(self->arena, &self->outcome->notes, text);
    return MD_OK;
}

static md_status unknown_id(const md_journal *journal, md_str id) {
    md_suggestion suggestion = {.typed = id};
    for (size_t i = 0; i < journal->count; i++)
        md_suggestion_offer(&suggestion, journal->items[i]->id);
    for (size_t i = 0; i < journal->count && !suggestion.best.size; i++)
        if (md_str_find(journal->items[i]->id, id) != MD_STR_NOT_FOUND)
            suggestion.best = journal->items[i]->id;
    /* With only the family right, the one that awaits a decision is the likeliest. */
    md_str family = md_str_slice(id, 0, md_str_find(id, MD_STR("-")));
    for (size_t i = 0; i < journal->count && !suggestion.best.size; i++)
        if (journal->items[i]->verdict == MD_VERDICT_PENDING &&
            md_str_equal(md_str_slice(journal->items[i]->id, 0, family.size), family))
            suggestion.best = journal->items[i]->id;
    if (!suggestion.best.size)
        return md_error(MD_ERR_NOT_FOUND, "unknown rewrite '%.*s'; --list --all shows the ids",
                        MD_STR_ARG(id));
    return md_suggestion_error(&suggestion, MD_ERR_NOT_FOUND, "rewrite");
}

static bool is_decided(const md_rewrite *rewrite) {
    return rewrite->verdict == MD_VERDICT_ACCEPTED || rewrite->verdict == MD_VERDICT_REJECTED;
}

static md_status add_change(decider *self, md_rewrite change) {
    md_rewrite *copy = md_arena_copy(self->arena, &change, 1, sizeof change);
    MD_NEED(copy);
    MD_PUSH(self->arena, &self->changes, copy);
    return MD_OK;
}

static md_status plan_change(decider *self, const md_rewrite *old, const md_rewrite *decision) {
    md_rewrite change = *old;
    bool was_rejected = old->verdict == MD_VERDICT_REJECTED;
    bool is_stale = md_map_get(&self->unapplied, old->id) || md_map_get(&self->edited, old->id);
    if (decision->comment.size)
        change.comment = decision->comment;
    /* A decision that is only repeated stays that of whoever made it. */
    if (decision->verdict != MD_VERDICT_APPLIED &&
        (decision->verdict != old->verdict || is_stale)) {
        change.verdict = decision->verdict;
        change.reviewer = is_decided(decision) ? decision->reviewer : MD_STR("");
        change.seal = MD_STR("");
        self->needs_replay |= was_rejected || change.verdict == MD_VERDICT_REJECTED;
    }
    return add_change(self, change);
}

static md_status plan(decider *self, md_rewrite decision) {
    const md_rewrite *old = md_map_get(&self->listed, decision.id);
    if (!decision.reviewer.size)
        decision.reviewer = self->request->reviewer;
    if (!old && !self->request->allows_unknown_ids)
        return unknown_id(&self->review.journal, decision.id);
    if (!old) /* It may yet match, once the other decisions have changed the graph. */
        return add_change(self, decision);
    if (self->request->keeps_others_choice && is_decided(old) && old->reviewer.size &&
        !md_str_equal(old->reviewer, decision.reviewer) && !md_map_get(&self->edited, old->id))
        return note(self, "%.*s stays as it is: %.*s has %s it meanwhile", MD_STR_ARG(old->id),
                    MD_STR_ARG(old->reviewer), md_verdict_name(old->verdict));
    const char *objection = md_acceptance_objection(&decision, old);
    if (decision.verdict == MD_VERDICT_ACCEPTED && objection)
        return note(self, "%.*s stays %s: %s", MD_STR_ARG(old->id), md_verdict_name(old->verdict),
                    objection);
    return plan_change(self, old, &decision);
}

/* This comes before the writing, so that nothing can fail once the file has changed. */
static md_status describe_outcome(decider *self, const md_journal *journal) {
    md_review_outcome *outcome = self->outcome;
    md_map now;
    MD_TRY(md_journal_index(self->arena, journal, &now));
    for (size_t i = 0; i < self->changes.count; i++) {
        md_rewrite *entry = md_map_get(&now, self->changes.items[i]->id);
        if (entry)
            MD_PUSH(self->arena, &outcome->decided, entry);
    }
    for (size_t i = 0; i < self->review.journal.count; i++)
        if (!md_map_get(&now, self->review.journal.items[i]->id))
            MD_PUSH(self->arena, &outcome->undone, self->review.journal.items[i]);
    for (size_t i = 0; i < journal->count; i++)
        if (!md_map_get(&self->listed, journal->items[i]->id))
            MD_PUSH(self->arena, &outcome->made, journal->items[i]);
    outcome->pending_count = md_journal_count(journal, MD_VERDICT_PENDING);
    return MD_OK;
}

static md_status decide_in_place(decider *self) {
    md_review *review = &self->review;
    for (size_t i = 0; i < self->changes.count; i++) {
        const md_rewrite *change = self->changes.items[i];
        md_rewrite *entry = md_map_get(&self->listed, change->id);
        if (!entry)
            MD_TRY(note(self, "%.*s matches no rewrite of this model", MD_STR_ARG(change->id)));
        else if (entry->verdict == MD_VERDICT_APPLIED) /* Only a high risk needs accepting. */
            entry->comment = change->comment;
        else
            *entry = *change;
    }
    md_str text;
    md_output *output;
    MD_TRY(md_entries_update(self->arena, &review->file, &review->journal, &text));
    MD_TRY(describe_outcome(self, &review->journal));
    if (md_str_equal(text, review->file.text))
        return MD_OK;
    MD_TRY(md_output_create(self->arena, review->file.path, &output));
    md_output_make_durable(output);
    md_output_write(output, text);
    return md_output_commit(output);
}

static md_status describe_text(void *context, md_str text) {
    decider *self = context;
    md_metadef_file file;
    md_journal journal;
    MD_TRY(md_tree_parse(self->arena, text, &file));
    MD_TRY(md_metadef_read_journal(&file, self->arena, &journal));
    return describe_outcome(self, &journal);
}

static md_status replay_and_write(decider *self, md_model *model) {
    const md_metadef_file *file = &self->review.file;
    md_convert_options options = {0};
    MD_TRY(md_replay(model, &self->review, &self->changes, &options));
    for (size_t i = 0; i < model->warnings.count; i++)
        MD_TRY(note(self, "%.*s", MD_STR_ARG(model->warnings.items[i])));
    options.commented = file;
    options.edges = md_yaml_get(md_yaml_get(file->root, "graph"), "edges") != NULL;
    return md_replace_write_previewed(model, file->path, &options,
                                      (md_replace_preview){describe_text, self});
}

static md_status decide_by_replay(decider *self) {
    md_model *model;
    MD_TRY(md_model_create(self->arena->allocator, &model));
    model->arena.progress = self->arena->progress;
    md_status status = replay_and_write(self, model);
    md_model_destroy(model);
    return status;
}

static md_status decide(decider *self, const char *path) {
    md_journal decisions = {0};
    MD_TRY(md_review_open(self->arena, path, &self->review));
    MD_TRY(md_journal_index(self->arena, &self->review.journal, &self->listed));
    MD_TRY(md_journal_index(self->arena, &self->review.unapplied, &self->unapplied));
    MD_TRY(md_journal_index(self->arena, &self->review.edited, &self->edited));
    MD_TRY(md_decisions_add(self->arena, &decisions, &self->request->decisions));
    for (size_t i = 0; i < decisions.count; i++)
        MD_TRY(plan(self, *decisions.items[i]));
    MD_TRY_IN((self->needs_replay ? decide_by_replay : decide_in_place)(self), "'%s' is unchanged",
              path);
    return MD_OK;
}

md_status md_review_decide(md_arena *arena, const char *path, const md_review_request *request,
                           md_review_outcome *out_outcome) {
    decider self = {arena, request, out_outcome};
    md_arena lock;
    *out_outcome = (md_review_outcome){0};
    md_arena_init(&lock, arena->allocator);
    md_status status = md_file_lock(&lock, path);
    if (!status)
        status = decide(&self, path);
    md_arena_deinit(&lock);
    return status;
}
