/* Rules, and the passes that say in C what a pattern cannot. docs/rules.md describes both. */
#ifndef MD_PATTERNS_RULE_H
#define MD_PATTERNS_RULE_H

#include "base/map.h"
#include "ir/expr/body.h"
#include "patterns/pass.h"

#define MD_RULE_KEYS                                                                               \
    "rule why risk stage regroup match with let where replace cases reason examples"

typedef enum md_phase {
    MD_PHASE_LOWER,
    MD_PHASE_TIDY,
    MD_PHASE_LIFT,
    MD_PHASE_LIFT_BLOCKS, /* Lifts that are built on other lifts. */
    MD_PHASE_TIDY_LATE,   /* Tidying that would hide a pattern from the lifts above. */
    MD_PHASE_LIFT_REST,   /* Lifts so small that they would eat into larger ones. */
    MD_PHASE_OPSET,       /* Not swept: these serve a change of opset. */
    MD_PHASE_COUNT,
} md_phase;

typedef struct md_guard {
    const md_expr *condition;
    md_str complaint; /* Empty, or a template that says why the match is left alone. */
} md_guard;

typedef struct md_rule {
    md_str name, family, why;
    md_str file;
    uint32_t line;
    md_phase phase;
    md_risk risk;    /* The least that a match can have. */
    bool is_trusted; /* False for a user's, which always gets evidence. */
    bool regroups;   /* Whether its products and sums match in any grouping. */

    /* Looks at patch->root and proposes a patch, or none. An error declines with a reason. */
    md_status (*propose)(md_patch *patch, md_pass_memory *memory);
    md_str pass_roots;

    const md_yaml *source;
    const md_expr *pattern;
    md_named_exprs parts; /* `with` */
    /* The rest is compiled when the pattern first matches. */
    md_strs names; /* Each that the pattern or a part may bind, once. */
    MD_VEC(md_guard) guards;
    const md_body *body;
} md_rule;

typedef MD_VEC(md_rule *) md_rules;

typedef struct md_ruleset {
    md_model *model; /* Its arena owns the rules, since a journal borrows their names. */
    md_rules rules;  /* Users', then the passes, then the built-in ones by file. */
    md_map by_name;
    md_map patterns; /* Named patterns: users', and the built-in ones used so far. */
    /* NULL, or a set that outlives this one, and keeps the built-in patterns for later ones. */
    struct md_ruleset *builtins;
} md_ruleset;

/* Adds a user's file of rules, patterns and functions. Every mistake that can be found before a
 * match is, and is reported with its line. `text` and `file` must live as long as the model. */
MD_MUST_USE md_status md_ruleset_add_file(md_ruleset *set, md_str file, md_str text);
/* Call it after the users' files. Lowering rules can be left out, to save their start-up. */
MD_MUST_USE md_status md_ruleset_add_builtins(md_ruleset *set, bool with_lowering);

/* Compiles the guards and the result, if that has not been done. */
MD_MUST_USE md_status md_rule_complete(md_ruleset *set, md_rule *rule);
/* Completes a rule, and checks every name, function and operator in it. */
MD_MUST_USE md_status md_rule_check(md_ruleset *set, md_rule *rule);
/* Appends the operators at which the rule can match. A pass may give none, and so see all. */
MD_MUST_USE md_status md_rule_roots(const md_rule *rule, md_arena *arena, md_strs *roots);

/* Parses a pattern, and writes out the named patterns that it calls. */
MD_MUST_USE md_status md_pattern_compile(md_ruleset *set, const md_yaml *node,
                                         const md_expr **out_pattern);
/* The pattern that `with` gives this name, or NULL. */
const md_expr *md_rule_part(const md_rule *rule, md_str name);

#endif
