/* Copies nodes into a patch as they are written, whatever their operator. */
#ifndef MD_PATTERNS_PASSES_COPY_H
#define MD_PATTERNS_PASSES_COPY_H

#include "base/map.h"
#include "ir/model.h"
#include "patterns/patch.h"

typedef struct md_copier {
    md_patch *patch;
    const md_function *function; /* NULL, or the one that the root calls. */
    md_word_map copies; /* By the original's serial. A value not in it stands for itself. */
} md_copier;

/* Copies will read `copy` in place of `original`. NULL leaves that input out. */
MD_MUST_USE md_status md_copier_bind(md_copier *copier, const md_value *original, md_value *copy);
md_value *md_copier_find(const md_copier *copier, md_value *original); /* Accepts NULL. */

/* Copies the nodes and constants of a graph, whose inputs are bound, to stand beside the root. */
MD_MUST_USE md_status md_copier_splice(md_copier *copier, const md_graph *graph);
/* Replaces the root by a copy of itself. */
MD_MUST_USE md_status md_copier_renew_root(md_copier *copier);

#endif
