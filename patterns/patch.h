/* One rewrite: new nodes, and the values that they replace. A rule or pass proposes it, and the
 * driver checks, applies and records it. */
#ifndef MD_PATTERNS_PATCH_H
#define MD_PATTERNS_PATCH_H

#include "ir/expr/env.h"
#include "patterns/keep.h"

typedef struct md_swap {
    md_value *old_value, *new_value;
} md_swap;

typedef struct md_patch {
    md_node *root;
    /* NULL, or the node whose id the rewrite's hashes, where several roots lead to one patch. */
    const md_node *namesake;
    md_arena *scratch; /* Ends with the patch. */
    md_builder builder;
    bool is_proposed;
    bool keeps_ids;       /* Whether a new node that has an id keeps it, even as the root's heir. */
    bool removes_readers; /* Whether the swaps orphan all that reads the root, so it needs none. */
    MD_VEC(md_swap) swaps;
    /* The nodes that it has understood. Even an unknown operator goes, once nothing reads it. */
    md_nodes matched;
    md_doubts doubts;
    md_str reason; /* A sentence about this match; the rule's `why` if it is left empty. */
    /* A patch of the whole model is rooted at its graph's exit, and only takes these out. */
    md_values unread_constants;
    MD_VEC(struct md_function *) uncalled_functions;
    const md_regexes *keep; /* NULL, or the nodes that stay even if it orphans them. */

    /* Set by md_patch_apply. */
    md_nodes added;
    md_nodes removed; /* With the root last. */
} md_patch;

md_patch md_patch_for(md_node *root, md_arena *scratch);

/* Every reader of `old_value`, which the root or another node of its graph produces, will read
 * `new_value`: one that the builder made, or one that does not depend on `old_value`. */
MD_MUST_USE md_status md_patch_replace(md_patch *patch, md_value *old_value, md_value *new_value);
/* Proposes to take out a root that nothing reads. */
void md_patch_erase(md_patch *patch);
MD_MUST_USE MD_PRINTF(2, 3) md_status md_patch_explain(md_patch *patch, const char *format, ...);

/* Refuses a patch that would lose a value, change a type or shape, or make a node that cannot be
 * exported. Lowering is not `strict`: there, shapes need only not contradict each other. */
MD_MUST_USE md_status md_patch_check(md_patch *patch, bool is_strict);
/* Edits the graph, names what is new, and takes out what is orphaned. */
MD_MUST_USE md_status md_patch_apply(md_patch *patch);

/* Whether we know all that a node does, so that it may go when nothing reads it. */
MD_MUST_USE md_status md_node_is_pure(md_node *node, bool *out_is_pure);
/* Whether it is pure, and also gives the same result every time. */
MD_MUST_USE md_status md_node_is_repeatable(md_node *node, bool *out_is_repeatable);

#endif
