/* Tries one rule or pass at one node. */
#ifndef MD_PATTERNS_PROPOSE_H
#define MD_PATTERNS_PROPOSE_H

#include "patterns/rule.h"

/* Why a rule that nearly matched did not. */
typedef struct md_near_miss {
    md_str rule;
    md_strs nodes; /* Their ids, with the root first. */
    md_str condition;
    bool is_bare; /* Whether that is a guard as it is written, for lack of words. */
} md_near_miss;

/* Leaves a checked patch in `patch`, or leaves it unproposed. `miss` may be NULL. If it is not,
 * its condition is set, in the patch's scratch, where the rule came close. */
MD_MUST_USE md_status md_rule_propose(md_ruleset *set, md_rule *rule, md_pass_memory *memory,
                                      md_patch *patch, md_near_miss *miss);

#endif
