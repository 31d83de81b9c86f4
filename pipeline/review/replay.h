/* Undo is replay: the stored source goes through the rules again, under other decisions. */
#ifndef MD_PIPELINE_REVIEW_REPLAY_H
#define MD_PIPELINE_REVIEW_REPLAY_H

#include "pipeline/options.h"
#include "pipeline/review/review.h"

/* Fills an empty model with the file's model as it would be with `decisions` after its own, and
 * with its hand edits. The options that are set take the place of the stored ones. The model
 * borrows from `review` and from `decisions`. */
MD_MUST_USE md_status md_replay(md_model *model, const md_review *review,
                                const md_journal *decisions, const md_convert_options *options);

/* Does that if the options give decisions, and `path` is a metadef file that has been through the
 * rules. Otherwise it leaves the model empty. */
MD_MUST_USE md_status md_replay_if_decided(md_model *model, const char *path,
                                           const md_convert_options *options,
                                           bool *out_is_replayed);

/* Names a place where the file's model was edited by hand, or gives nothing. It needs the weights
 * only if the text is not as it was written. */
MD_MUST_USE md_status md_replay_find_edit(md_arena *arena, const md_review *review,
                                          md_str *out_place);

#endif
