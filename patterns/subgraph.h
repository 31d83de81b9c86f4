/* For passes that take subgraphs apart or make new ones. Nothing that is in the model changes. */
#ifndef MD_PATTERNS_SUBGRAPH_H
#define MD_PATTERNS_SUBGRAPH_H

#include "patterns/patch.h"

typedef enum md_naming {
    MD_NAMES_NEW,
    MD_NAMES_KEPT, /* For one copy at most, of a graph that the patch takes out. */
    MD_IDS_KEPT,   /* The same, where the names of its values might clash with others. */
} md_naming;

/* Copies the nodes of `graph` into the builder, with `arguments` in place of its inputs. */
MD_MUST_USE md_status md_subgraph_inline(md_builder *builder, md_arena *scratch,
                                         const md_graph *graph, md_values arguments,
                                         md_naming naming, md_values *out_results);

/* The same for the body of the local function that `call` calls, at the model's opsets. */
MD_MUST_USE md_status md_subgraph_inline_call(md_builder *builder, md_arena *scratch,
                                              const md_node *call, md_values *out_results);

/* Gives a builder for a new, empty graph. */
MD_MUST_USE md_status md_subgraph_start(const md_builder *outer, md_str name,
                                        md_builder *out_builder);
/* An input with this type and no name. */
MD_MUST_USE md_status md_subgraph_add_input(md_builder *builder, const md_type *type,
                                            md_value **out_value);
/* Puts the builder's nodes into its graph. A result gets an Identity unless a node of this graph
 * gives it, and gives it once. `ports` may be NULL. */
MD_MUST_USE md_status md_subgraph_finish(md_builder *builder, md_arena *scratch, md_values results,
                                         const md_port *ports);

/* As md_builder_node on the patch's builder, for a node that holds new subgraphs. */
MD_MUST_USE md_status md_patch_add_owner(md_patch *patch, md_form form, md_value **out_values);
/* The same, and proposes the node in place of the patch's root. */
MD_MUST_USE md_status md_patch_replace_root(md_patch *patch, md_form form);

#endif
