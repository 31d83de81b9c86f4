#include "pipeline/review/decisions.h"

#include "base/file.h"
#include "pipeline/review/review.h"

/* An acceptance holds while the error is at most this many times what it was, or negligible. */
static const double error_margin = 2;
static const double negligible_error = 1e-6;

md_status md_journal_index(md_arena *arena, const md_journal *journal, md_map *out_ids) {
    *out_ids = (md_map){0};
    MD_TRY(md_map_reserve(out_ids, arena, journal->count));
    for (size_t i = 0; i < journal->count; i++)
        MD_TRY(md_map_put(out_ids, arena, journal->items[i]->id, journal->items[i]));
    return MD_OK;
}

md_status md_decisions_of(md_arena *arena, const md_journal *journal, md_journal *out_decisions) {
    *out_decisions = (md_journal){0};
    for (size_t i = 0; i < journal->count; i++) {
        md_rewrite decision = *journal->items[i];
        decision.seal = (md_str){0};
        if (decision.verdict == MD_VERDICT_PENDING)
            decision.verdict = MD_VERDICT_APPLIED;
        if (decision.verdict == MD_VERDICT_APPLIED && !decision.comment.size)
            continue;
        md_rewrite *copy = md_arena_copy(arena, &decision, 1, sizeof decision);
        MD_NEED(copy);
        MD_PUSH(arena, out_decisions, copy);
    }
    return MD_OK;
}

static md_status read_saved(md_arena *arena, const md_yaml *root, md_journal *out_decisions) {
    const md_yaml *list = md_yaml_get(root, "decisions");
    if (!list)
        return md_error(MD_ERR_INVALID, "it is no metadef file, and has no list of 'decisions'");
    return md_metadef_read_rewrites(list, arena, out_decisions);
}

md_status md_decisions_read(md_arena *arena, const char *path, md_journal *out_decisions) {
    md_metadef_file file;
    md_journal journal;
    MD_TRY(md_metadef_open(arena, path, &file));
    if (md_yaml_get(file.root, "graph")) {
        MD_TRY(md_metadef_read_journal(&file, arena, &journal));
        return md_decisions_of(arena, &journal, out_decisions);
    }
    MD_TRY_IN(read_saved(arena, file.root, &journal), "reading '%s'", path);
    *out_decisions = (md_journal){0};
    return md_decisions_add(arena, out_decisions, &journal);
}

md_status md_decisions_add(md_arena *arena, md_journal *decisions, const md_journal *later) {
    md_map ids;
    MD_TRY(md_journal_index(arena, decisions, &ids));
    for (size_t i = 0; i < later->count; i++) {
        const md_rewrite *decision = later->items[i];
        md_rewrite *own = md_map_get(&ids, decision->id);
        if (!own) {
            MD_NEW(arena, own, 1);
            MD_PUSH(arena, decisions, own);
            MD_TRY(md_map_put(&ids, arena, decision->id, own));
        }
        md_str comment = decision->comment.size ? decision->comment : own->comment;
        if (decision->verdict != MD_VERDICT_APPLIED || !own->id.size)
            *own = *decision;
        own->comment = comment;
    }
    return MD_OK;
}

md_status md_decisions_gather(md_arena *arena, const md_convert_options *options,
                              md_journal *out_decisions) {
    md_journal from_file = {0};
    *out_decisions = (md_journal){0};
    if (options->decisions_path.size)
        MD_TRY(md_decisions_read(arena, options->decisions_path.data, &from_file));
    MD_TRY(md_decisions_add(arena, out_decisions, &options->decisions));
    return md_decisions_add(arena, out_decisions, &from_file);
}

const char *md_acceptance_objection(const md_rewrite *decision, const md_rewrite *rewrite) {
    const md_evidence *then = &decision->evidence;
    const md_evidence *now = &rewrite->evidence;
    if (!decision->reason.size)
        return NULL;
    if (!md_str_equal(decision->reason, rewrite->reason))
        return "its reason has changed";
    if (!then->is_measured)
        return NULL;
    if (!now->is_measured)
        return "it no longer has evidence";
    if (now->max_abs_error <= error_margin * then->max_abs_error ||
        now->max_abs_error <= negligible_error)
        return NULL;
    return "its error has more than doubled";
}

static md_status apply(md_model *model, const md_rewrite *decision, md_rewrite *rewrite) {
    rewrite->comment = decision->comment;
    if (decision->verdict != MD_VERDICT_ACCEPTED || rewrite->verdict != MD_VERDICT_PENDING)
        return MD_OK;
    const char *objection = md_acceptance_objection(decision, rewrite);
    if (objection)
        return md_model_warn(model, "%.*s was accepted, and is pending again: %s",
                             MD_STR_ARG(rewrite->id), objection);
    rewrite->verdict = MD_VERDICT_ACCEPTED;
    rewrite->reviewer = decision->reviewer;
    rewrite->seal = decision->seal;
    return MD_OK;
}

md_status md_decisions_apply(md_model *model, const md_journal *decisions) {
    md_map ids = {0};
    if (decisions->count)
        MD_TRY(md_journal_index(&model->arena, &model->journal, &ids));
    for (size_t i = 0; i < decisions->count; i++) {
        md_rewrite *decision = decisions->items[i];
        md_rewrite *rewrite = md_map_get(&ids, decision->id);
        bool is_rejection = decision->verdict == MD_VERDICT_REJECTED;
        if (rewrite)
            MD_TRY(apply(model, decision, rewrite));
        else if (is_rejection && decision->stays_listed)
            MD_PUSH(&model->arena, &model->journal, decision);
        else if (is_rejection || decision->verdict == MD_VERDICT_ACCEPTED)
            MD_TRY(md_model_warn(model, "%.*s was %s, and matches no rewrite of this model",
                                 MD_STR_ARG(decision->id), md_verdict_name(decision->verdict)));
        else if (decision->comment.size)
            MD_TRY(md_model_warn(model, "%.*s matches no rewrite, so its comment goes: %.*s",
                                 MD_STR_ARG(decision->id), MD_STR_ARG(decision->comment)));
    }
    return MD_OK;
}
