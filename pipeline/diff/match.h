/* Pairs the nodes of two graphs. A poor pairing makes the list of changes longer, but never hides
 * one: every pair is compared afterwards. */
#ifndef MD_PIPELINE_DIFF_MATCH_H
#define MD_PIPELINE_DIFF_MATCH_H

#include "pipeline/diff/side.h"

/* Either may be NULL. */
typedef struct md_value_pair {
    const md_value *values[2];
} md_value_pair;

typedef MD_VEC(md_value_pair) md_value_pairs;

/* The graphs have their fingerprints, and their inputs their partners. `outputs` are the values
 * that should correspond. Graphs within them are left for later. */
MD_MUST_USE md_status md_diff_match(md_diff_side sides[2], const md_graph *const graphs[2],
                                    const md_value_pairs *outputs);

/* Whether they are partners, or the same output of partners. */
bool md_diff_correspond(const md_diff_side sides[2], md_value_pair pair);

#endif
