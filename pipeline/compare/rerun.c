/* The second step: the worst nodes run alone on the record's values, which tells the error that
 * they make from the error that they inherit. */
#include "base/reason.h"
#include "ir/walk.h"
#include "pipeline/compare/work.h"

#include <math.h>
#include <stdlib.h>

static md_object input_for(const md_triage_work *work, const md_value *value) {
    for (size_t i = 0; i < work->graph->inputs.count; i++)
        if (work->graph->inputs.items[i] == value)
            return work->inputs[work->subject][i];
    return (md_object){0};
}

md_status md_triage_isolate(md_arena *arena, const md_triage_work *work, const md_node *node,
                            md_isolation *out_isolation) {
    md_isolation isolation = {.node_count = 1};
    for (size_t i = 0; i < node->output_count; i++)
        if (md_word_map_get(&work->shared, md_word_of(node->outputs[i])))
            MD_PUSH(arena, &isolation.wanted, node->outputs[i]);
    md_values reads = {0};
    md_word_map seen = {0};
    MD_TRY(md_node_collect_reads(node, arena, &reads));
    for (size_t i = 0; i < reads.count; i++) {
        md_value *value = reads.items[i];
        if (!value || value->fact.tensor || md_word_map_get(&seen, md_word_of(value)))
            continue;
        MD_TRY(md_word_map_put(&seen, arena, md_word_of(value), value));
        const md_object *shared = md_word_map_get(&work->shared, md_word_of(value));
        if (shared || value->is_input) {
            MD_PUSH(arena, &isolation.given, value);
            MD_PUSH(arena, &isolation.inputs, shared ? *shared : input_for(work, value));
        } else if (value->producer && !md_word_map_get(&seen, md_word_of(value->producer))) {
            MD_TRY(md_word_map_put(&seen, arena, md_word_of(value->producer), value));
            MD_TRY(md_node_collect_reads(value->producer, arena, &reads));
            isolation.node_count++;
        }
    }
    *out_isolation = isolation;
    return MD_OK;
}

md_status md_triage_measure(md_arena *scratch, const md_triage_work *work, const md_value *value,
                            md_object result, md_gap *out_gap) {
    md_object sides[MD_SIDE_COUNT];
    md_object *recorded = &sides[!work->subject];
    sides[work->subject] = result;
    *recorded = *(const md_object *)md_map_get(&work->record, value->name);
    if (work->options->against.size && result.kind == MD_TYPE_TENSOR)
        MD_TRY(md_triage_unblock(scratch, result.tensor, recorded));
    MD_TRY(md_gap_measure(scratch, sides[MD_SIDE_A], sides[MD_SIDE_B], out_gap));
    return md_str_copy(work->arena, out_gap->mismatch, &out_gap->mismatch);
}

static md_status run_alone(md_arena *scratch, const md_triage_work *work, md_triage_row *row) {
    md_isolation isolation;
    MD_TRY(md_triage_isolate(scratch, work, row->node, &isolation));
    if (row->gap.mismatch.size || !isolation.wanted.count)
        return md_error(MD_ERR_MISMATCH, "its results have no counterpart of their shape");
    md_session_options options = work->options->sessions[work->subject];
    options.given = isolation.given;
    options.wanted = isolation.wanted;
    md_session *session;
    md_object *results;
    MD_NEW(scratch, results, isolation.wanted.count);
    MD_TRY(md_session_create(scratch, work->options->devices, work->graph, &options, &session));
    MD_TRY(md_session_run(session, isolation.inputs.items, results));
    row->rerun_count = isolation.node_count;
    for (size_t i = 0; i < isolation.wanted.count; i++) {
        md_gap gap;
        MD_TRY(md_triage_measure(scratch, work, isolation.wanted.items[i], results[i], &gap));
        if (i == 0 || gap.relative > row->made.relative)
            row->made = gap;
    }
    return MD_OK;
}

/* A rerun that fails leaves the first step's findings standing. */
static md_status rerun(md_triage_work *work, md_triage_row *row) {
    if (row->is_rerun)
        return MD_OK;
    row->is_rerun = true;
    md_arena scratch;
    md_arena_init(&scratch, work->arena->allocator);
    md_status status = run_alone(&scratch, work, row);
    md_arena_deinit(&scratch);
    return md_status_keep_reason(status, work->arena, &row->rerun_obstacle);
}

typedef struct candidate {
    double score;
    size_t index;
} candidate;

static int compare_worst_first(const void *a, const void *b) {
    const candidate *first = a;
    const candidate *second = b;
    if (first->score != second->score)
        return first->score > second->score ? -1 : 1;
    return first->index < second->index ? -1 : 1;
}

static double error_of(const md_triage_row *row) {
    return row->gap.relative;
}

static double growth_of(const md_triage_row *row) {
    return isinf(row->input_error) ? 0 : row->gap.relative - row->input_error;
}

static md_status rerun_highest(md_triage_work *work, double (*score)(const md_triage_row *)) {
    const md_triage *triage = work->triage;
    candidate *candidates;
    MD_NEW(work->arena, candidates, triage->rows.count);
    for (size_t i = 0; i < triage->rows.count; i++)
        candidates[i] = (candidate){score(triage->rows.items[i]), i};
    qsort(candidates, triage->rows.count, sizeof *candidates, compare_worst_first);
    for (size_t i = 0; i < triage->rows.count && i < work->options->worst_count; i++)
        if (candidates[i].score > 0)
            MD_TRY(rerun(work, triage->rows.items[candidates[i].index]));
    return MD_OK;
}

md_status md_triage_rerun_worst(md_triage_work *work) {
    const md_triage *triage = work->triage;
    bool has_diverged = false;
    bool has_overflowed = false;
    for (size_t i = 0; i < triage->rows.count; i++) {
        md_triage_row *row = triage->rows.items[i];
        bool diverges = row->gap.relative > triage->tolerance;
        bool overflows = row->overflow > MD_OVERFLOW_INHERITED;
        if ((diverges && !has_diverged) || (overflows && !has_overflowed))
            MD_TRY(rerun(work, row));
        has_diverged |= diverges;
        has_overflowed |= overflows;
    }
    /* The largest errors lie at the end of a model, and the nodes that make them need not. */
    MD_TRY(rerun_highest(work, error_of));
    return rerun_highest(work, growth_of);
}
