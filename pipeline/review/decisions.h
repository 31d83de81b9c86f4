/* Decisions apart from any model: combining them, and applying them to a new journal. A decision
 * whose verdict is `applied` decides nothing, and only carries a comment. */
#ifndef MD_PIPELINE_REVIEW_DECISIONS_H
#define MD_PIPELINE_REVIEW_DECISIONS_H

#include "ir/model.h"
#include "pipeline/options.h"

MD_MUST_USE md_status md_journal_index(md_arena *arena, const md_journal *journal, md_map *out_ids);

/* Copies the rewrites that were decided or commented on, without their seals. */
MD_MUST_USE md_status md_decisions_of(md_arena *arena, const md_journal *journal,
                                      md_journal *out_decisions);
/* Appends `later` to `decisions`, where each takes the place of an earlier one with its id. */
MD_MUST_USE md_status md_decisions_add(md_arena *arena, md_journal *decisions,
                                       const md_journal *later);
/* Copies those that a conversion's options give, in memory and in a file. */
MD_MUST_USE md_status md_decisions_gather(md_arena *arena, const md_convert_options *options,
                                          md_journal *out_decisions);

/* NULL if an acceptance holds for this rewrite, or else why it does not. */
const char *md_acceptance_objection(const md_rewrite *decision, const md_rewrite *rewrite);
/* Gives a newly rewritten model its acceptances and comments, which it borrows. Each that does not
 * hold, or matches nothing, is a warning. */
MD_MUST_USE md_status md_decisions_apply(md_model *model, const md_journal *decisions);

#endif
