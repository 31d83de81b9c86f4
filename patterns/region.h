/* The part of a graph that a patch concerns: what must run to tell its two sides apart. */
#ifndef MD_PATTERNS_REGION_H
#define MD_PATTERNS_REGION_H

#include "patterns/patch.h"

typedef struct md_region {
    md_nodes nodes;      /* Old and new. */
    md_values inputs;    /* What they read from outside, apart from constants. */
    md_values constants; /* What else they read. */
} md_region;

/* For a checked patch. The result lives in `arena`. */
MD_MUST_USE md_status md_region_of_patch(md_arena *arena, const md_patch *patch,
                                         md_region *out_region);

#endif
