/* Writes decisions into the text of a metadef file, and leaves every other byte as it is. */
#ifndef MD_PIPELINE_REVIEW_ENTRIES_H
#define MD_PIPELINE_REVIEW_ENTRIES_H

#include "importers/metadef/metadef.h"

/* `journal` is the file's own, in its order, with new verdicts, reviewers and comments. Each
 * accepted rewrite that has no seal gets one. */
MD_MUST_USE md_status md_entries_update(md_arena *arena, const md_metadef_file *file,
                                        md_journal *journal, md_str *out_text);

#endif
