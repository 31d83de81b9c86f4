/* A seal is a hash of what an acceptance was given for: the rewrite's nodes, and the constants
 * that they read. It needs no weights, and no change of style breaks it. */
#ifndef MD_PIPELINE_REVIEW_SEAL_H
#define MD_PIPELINE_REVIEW_SEAL_H

#include "pipeline/review/tree.h"

typedef struct md_sealer {
    md_arena *arena;
    md_census census;
    md_map sums;      /* By a rewrite's id: the sum of its nodes' hashes. */
    md_map successor; /* By the id of a node that is gone: the id of the root that took it in. */
} md_sealer;

MD_MUST_USE md_status md_sealer_init(md_sealer *sealer, md_arena *arena, const md_yaml *root,
                                     const md_journal *journal);
MD_MUST_USE md_status md_sealer_seal(const md_sealer *sealer, const md_rewrite *rewrite,
                                     md_str *out_seal);
/* Whether any node says that this rewrite made it. */
bool md_sealer_finds_nodes(const md_sealer *sealer, const md_rewrite *rewrite);

#endif
