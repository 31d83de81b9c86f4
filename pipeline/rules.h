/* Listing rules, and trying a user's rules on samples. */
#ifndef MD_PIPELINE_RULES_H
#define MD_PIPELINE_RULES_H

#include "ir/model.h"
#include "patterns/evidence.h"
#include "patterns/rule.h"

/* The rules under `folders`, and then the built-in ones. `model` must be empty, and owns them. */
MD_MUST_USE md_status md_rules_load(md_model *model, const md_strs *folders, md_ruleset *out_set);

typedef enum md_rule_standing {
    MD_RULE_UNTESTED, /* It matched no graph that could be run. */
    MD_RULE_AGREES,
    MD_RULE_FAILS,
} md_rule_standing;

typedef struct md_rule_report {
    md_rule_standing standing;
    size_t match_count; /* Of those whose sides agreed. */
    double max_abs_error;
    md_str detail; /* Why it fails, or is untested. It lives as long as the rule. */
} md_rule_report;

/* Runs both sides of a rule on each of its examples, and on graphs guessed from its pattern. */
MD_MUST_USE md_status md_rule_test(md_ruleset *set, md_rule *rule, md_trial trial,
                                   md_rule_report *out_report);

#endif
