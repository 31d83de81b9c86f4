/* PyTorch writes squeeze(axis) as an If whose branches differ in rank, which hides every shape
 * after it. Often the nodes that follow accept only one of the two. */
#ifndef MD_PATTERNS_PASSES_SUPPOSE_H
#define MD_PATTERNS_PASSES_SUPPOSE_H

#include "patterns/patch.h"

bool md_branches_differ_in_rank(const md_graph *a, const md_graph *b);

/* Supposes that the root takes this branch, and infers the nodes shortly after it. Gives the first
 * that must then fail, or NULL. Every fact is put back as it was. */
MD_MUST_USE md_status md_find_fault_after(md_patch *patch, const md_graph *branch,
                                          const md_node **out_node);

#endif
