/* Writes nodes as a term, in the language of the rules. */
#ifndef MD_PATTERNS_PRINT_H
#define MD_PATTERNS_PRINT_H

#include "ir/graph.h"

/* `root`, with the nodes among `within` written out below it, and other values by their names.
 * Where `within` is NULL, every node is written out. A very long term is cut short. */
MD_MUST_USE md_status md_print_term(md_arena *arena, md_node *root, const md_nodes *within,
                                    md_str *out_text);

#endif
