/* Orders of axes. */
#ifndef MD_PATTERNS_PASSES_LAYOUT_PERMUTATION_H
#define MD_PATTERNS_PASSES_LAYOUT_PERMUTATION_H

#include "ir/graph.h"

/* As Transpose's: axis i of the result is axis `axes[i]` of the input. */
typedef struct md_permutation {
    int rank;
    int64_t axes[MD_MAX_RANK];
} md_permutation;

/* False unless the node is a Transpose whose permutation is known. Accepts NULL. */
bool md_permutation_of(const md_node *node, md_permutation *out_permutation);
md_permutation md_permutation_identity(int rank);
md_permutation md_permutation_inverse(const md_permutation *permutation);
md_permutation md_permutation_then(const md_permutation *first, const md_permutation *second);
bool md_permutation_is_identity(const md_permutation *permutation);

#endif
