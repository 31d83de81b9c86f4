/* A pass looks at one root and proposes one patch, or none. Each has a file in passes/, and a row
 * in passes/passes.c. Prefer a rule: write a pass only for what a pattern cannot say. */
#ifndef MD_PATTERNS_PASS_H
#define MD_PATTERNS_PASS_H

#include "base/map.h"
#include "patterns/patch.h"

/* What one pass may keep from root to root, for as long as the model is being rewritten. */
typedef struct md_pass_memory {
    md_arena *arena;
    void *state; /* NULL at first. */
} md_pass_memory;

/* In place of operators: the pass runs once, after all else, with the graph's exit as its root. */
#define MD_PASS_AT_MODEL "(model)"

typedef struct md_pass {
    const char *name;  /* As a rule's: "tidy.dead_code". The table ends with a row without. */
    const char *roots; /* Operators, separated by spaces; or NULL for every node. */
    md_risk risk;
    md_status (*propose)(md_patch *patch, md_pass_memory *memory);
    const char *why;
    const char *stage; /* As a rule's; it may be NULL. */
} md_pass;

extern const md_pass md_passes[];

#endif
