/* Rewrites a model by the rules, and records each rewrite in its journal. The result is a function
 * of the model and these settings alone, which is what makes undo a replay. */
#ifndef MD_PATTERNS_REWRITE_H
#define MD_PATTERNS_REWRITE_H

#include "patterns/propose.h"

typedef struct md_rule_file {
    md_str name, text;
} md_rule_file;

typedef MD_VEC(md_near_miss) md_near_misses;

/* Zeroed, each has its default. */
typedef struct md_rewrite_settings {
    MD_VEC(md_rule_file) rule_files; /* Users'. They must live as long as the model. */
    /* Regular expressions. A rule runs unless `disable` matches its name. Where `enable` is given,
     * only the rules that it matches run, with those that lower. */
    md_strs enable, disable;
    md_strs keep;    /* For the ids of nodes that must stay as they are. */
    md_str max_risk; /* Empty for any. Lowering is exempt. */
    bool lowers_only;
    bool changes_opset; /* For md_model_retarget, which needs rules of its own. */
    bool measures_all;  /* Whether every rewrite gets evidence, not just the risky ones. */
    int64_t effort;     /* For md_budget_of_check. */
    uint64_t seed;
    double tolerance; /* Within which the sides of a match agree. */
    /* Earlier rewrites. A rejected one is barred, and stays listed as it is given. */
    md_journal decisions;
    /* For bisecting: where `is_limited`, nothing is tidied or lifted after this many rewrites. */
    bool is_limited;
    size_t most_rewrites;
    md_near_misses *near_misses; /* NULL, or where to list them, in the model's arena. */
    md_ruleset *builtins;        /* May be NULL. See md_ruleset. */
} md_rewrite_settings;

/* The model's types must have been inferred. A node that cannot be lowered is a warning. */
MD_MUST_USE md_status md_rewrite_model(md_model *model, const md_rewrite_settings *settings);

#endif
