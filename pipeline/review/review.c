/* Opens a file for review, and puts its rewrites in the order of asking. */
#include "pipeline/review/review.h"

#include "pipeline/review/seal.h"

#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static md_status check_decisions(md_arena *arena, md_review *review) {
    md_sealer sealer;
    MD_TRY(md_sealer_init(&sealer, arena, review->file.root, &review->journal));
    for (size_t i = 0; i < review->journal.count; i++) {
        md_rewrite *rewrite = review->journal.items[i];
        md_str seal = rewrite->seal;
        if (rewrite->verdict == MD_VERDICT_ACCEPTED && seal.size)
            MD_TRY(md_sealer_seal(&sealer, rewrite, &seal));
        if (!md_str_equal(seal, rewrite->seal))
            MD_PUSH(arena, &review->edited, rewrite);
        if (rewrite->verdict == MD_VERDICT_REJECTED && md_sealer_finds_nodes(&sealer, rewrite))
            MD_PUSH(arena, &review->unapplied, rewrite);
    }
    return MD_OK;
}

md_status md_review_open(md_arena *arena, const char *path, md_review *out_review) {
    *out_review = (md_review){0};
    MD_TRY(md_metadef_open(arena, path, &out_review->file));
    if (!md_yaml_get(out_review->file.root, "graph"))
        return md_error(MD_ERR_INVALID, "'%s' is no metadef file: it has no 'graph'", path);
    MD_TRY(md_metadef_read_journal(&out_review->file, arena, &out_review->journal));
    return check_decisions(arena, out_review);
}

bool md_review_is_settled(const md_review *review) {
    return !md_journal_count(&review->journal, MD_VERDICT_PENDING) && !review->edited.count &&
           !review->unapplied.count;
}

static double urgency(const md_rewrite *rewrite) {
    const md_evidence *evidence = &rewrite->evidence;
    return evidence->is_measured && !isnan(evidence->max_abs_error) ? evidence->max_abs_error
                                                                    : INFINITY;
}

static int compare_urgency(const void *left, const void *right) {
    const md_rewrite *a = *(md_rewrite *const *)left;
    const md_rewrite *b = *(md_rewrite *const *)right;
    if (urgency(a) != urgency(b))
        return urgency(a) > urgency(b) ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return md_str_compare(a->id, b->id);
}

md_status md_review_group(md_arena *arena, const md_journal *rewrites,
                          md_review_groups *out_groups) {
    md_map by_question = {0};
    md_rewrite **sorted = md_arena_copy(arena, rewrites->items, rewrites->count, sizeof *sorted);
    MD_NEED(sorted);
    qsort(sorted, rewrites->count, sizeof *sorted, compare_urgency);
    *out_groups = (md_review_groups){.capacity = rewrites->count};
    MD_NEW(arena, out_groups->items, rewrites->count);
    for (size_t i = 0; i < rewrites->count; i++) {
        md_str question;
        MD_TRY(md_str_join(arena, sorted[i]->rule, "\n", sorted[i]->reason, &question));
        md_journal *group = md_map_get(&by_question, question);
        if (!group) {
            group = &out_groups->items[out_groups->count++];
            MD_TRY(md_map_put(&by_question, arena, question, group));
        }
        MD_PUSH(arena, group, sorted[i]);
    }
    return MD_OK;
}

md_status md_review_default_reviewer(md_arena *arena, md_str *out_name) {
    static const char *const variables[] = {"MDCONVERT_REVIEWER", "USER", "LOGNAME"};
    for (size_t i = 0; i < MD_COUNT_OF(variables); i++)
        if (md_str_of(getenv(variables[i])).size)
            return md_str_copy(arena, md_str_of(getenv(variables[i])), out_name);
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if (getpwuid_r(getuid(), &entry, strings, sizeof strings, &found) == 0 && found)
        return md_str_copy(arena, md_str_of(found->pw_name), out_name);
    return md_str_format(arena, out_name, "user %u", (unsigned)getuid());
}
