/* Finds values by name while a graph is read. A subgraph's scope looks outward for the rest.
 * Define all of a graph's values before resolving any, since nodes may be stored out of order. */
#ifndef MD_IR_SCOPE_H
#define MD_IR_SCOPE_H

#include "base/map.h"
#include "ir/graph.h"

typedef struct md_scope {
    md_graph *graph;
    const struct md_scope *outer;
    md_arena *scratch;
    md_map values;
} md_scope;

/* Creates a value in the scope's graph. A name that this graph already defines is an error. */
MD_MUST_USE md_status md_scope_define(md_scope *scope, md_str name, md_value **out_value);
md_value *md_scope_find(const md_scope *scope, md_str name); /* NULL if there is none. */
/* As md_scope_find, but a name that is never defined is an error. */
MD_MUST_USE md_status md_scope_resolve(const md_scope *scope, md_str name, md_value **out_value);

#endif
