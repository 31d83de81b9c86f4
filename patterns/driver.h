/* What the driver's own files share. */
#ifndef MD_PATTERNS_DRIVER_H
#define MD_PATTERNS_DRIVER_H

#include "ir/eval/budget.h"
#include "patterns/rewrite.h"

typedef struct md_active_rule {
    md_rule *rule;
    md_pass_memory memory;
    bool may_match;
    size_t operator_count; /* How many the model had held when that was last judged. */
} md_active_rule;

typedef MD_VEC(md_active_rule *) md_active_rules;

typedef struct md_phase_index {
    md_active_rules at_any_root;
    md_map by_root; /* md_active_rules, with those for any root in their places. */
} md_phase_index;

typedef struct md_driver {
    md_model *model;
    const md_rewrite_settings *settings;
    md_arena *arena;  /* Ends with the rewriting. */
    md_arena scratch; /* Ends with each root. */
    md_ruleset set;
    md_phase_index phases[MD_PHASE_COUNT];
    md_map operators; /* By name: all that the graph has held at some time. */
    md_regexes keep;
    md_risk max_risk;
    md_map rejections;       /* By id: the earlier rewrite. */
    md_word_map barred;      /* By family and node: those of a rejected lift. */
    md_map listed;           /* By id: those in the journal. */
    md_map refuted;          /* By name: the rules whose sides have disagreed at some match. */
    md_word_map generations; /* By node: how many rewrites by users' rules it descends from. */
    size_t rewrite_count, rewrite_budget;
    size_t most_arena_bytes; /* Of the model, which also keeps what declined matches have built. */
    md_budget evidence_budget;
} md_driver;

/* Loads the rules that the settings choose, and indexes them. */
MD_MUST_USE md_status md_driver_load_rules(md_driver *driver);
const md_active_rules *md_driver_rules_at(const md_driver *driver, md_phase phase,
                                          const md_node *root);

/* Each notes the operators in it, at any depth. */
MD_MUST_USE md_status md_driver_count_graph(md_driver *driver, const md_graph *graph);
MD_MUST_USE md_status md_driver_count_node(md_driver *driver, const md_node *node);
/* False if the rule's pattern needs an operator that has not been noted. */
bool md_driver_may_match(const md_driver *driver, md_active_rule *active);

/* Gives a checked patch its id, risk and evidence. `*out_bar` is empty, or says what bars it. */
MD_MUST_USE md_status md_driver_weigh(md_driver *driver, const md_rule *rule, md_patch *patch,
                                      md_rewrite *out_entry, md_str *out_bar);
/* Weighs a checked patch, and unless something bars it, applies it and lists it in the journal. */
MD_MUST_USE md_status md_driver_commit(md_driver *driver, const md_rule *rule, md_patch *patch,
                                       bool *out_is_applied);

/* Warns of each node that was not lowered, and lists near misses if the settings ask for them. */
MD_MUST_USE md_status md_driver_report(md_driver *driver);

/* Runs the phases until none changes the graph. */
MD_MUST_USE md_status md_driver_sweep(md_driver *driver);

#endif
