/* Carries what a person changed in a metadef file over to a new version of it. */
#ifndef MD_PIPELINE_REVIEW_EDITS_H
#define MD_PIPELINE_REVIEW_EDITS_H

#include "importers/metadef/metadef.h"

/* Three versions of one part of the file. Each is NULL where that version lacks it. */
typedef struct md_versions {
    const md_yaml *base;   /* As the rules made it, under the old decisions. */
    const md_yaml *edited; /* As it stands. */
    const md_yaml *next;   /* As the rules make it now. */
} md_versions;

/* Whether two files' models differ, and if so where first: "node 'a'". */
MD_MUST_USE md_status md_edits_find(md_arena *arena, const md_yaml *base, const md_yaml *edited,
                                    md_str *out_place);
/* Gives the text of the next file with the edits in it, or fails and names an edited node or
 * constant that changes too. */
MD_MUST_USE md_status md_edits_merge(md_arena *arena, md_versions roots, md_str *out_text);

/* Gives `text`, which we wrote, with the comments of `commented` at the same nodes and keys. One
 * whose place is gone moves up to what held that place. */
MD_MUST_USE md_status md_comments_carry(md_arena *arena, const md_metadef_file *commented,
                                        md_str text, md_str *out_text);

#endif
