/* Choosing nodes by name. */
#ifndef MD_PATTERNS_KEEP_H
#define MD_PATTERNS_KEEP_H

#include "base/regex.h"
#include "ir/graph.h"

/* Whether `keep`, which may be NULL, names the node or one within its subgraphs. */
MD_MUST_USE md_status md_node_is_kept(const md_node *node, const md_regexes *keep,
                                      bool *out_is_kept);

#endif
