/* Orders in which to visit a graph. None recurses along a chain of nodes. */
#ifndef MD_IR_WALK_H
#define MD_IR_WALK_H

#include "ir/graph.h"

/* The nodes in an order of execution: the stored order, if that is one, and otherwise with each
 * node's late producers moved up before it. A cycle is an error that names a node on it. */
MD_MUST_USE md_status md_graph_order(const md_graph *graph, md_arena *arena, md_nodes *out_nodes);
/* Makes that the stored order, in this graph and those within it. */
MD_MUST_USE md_status md_graph_sort(md_graph *graph);

/* Appends all that a node reads: its inputs, and the outer values that its subgraphs read.
 * A value may stand more than once. */
MD_MUST_USE md_status md_node_collect_reads(const md_node *node, md_arena *arena, md_values *reads);
/* Appends the graphs among a node's attributes. */
MD_MUST_USE md_status md_node_collect_subgraphs(const md_node *node, md_arena *arena,
                                                md_graphs *graphs);
/* Appends `graph` and every graph within it, outer ones first. */
MD_MUST_USE md_status md_graph_collect_nested(md_graph *graph, md_arena *arena, md_graphs *graphs);
/* The nodes of a graph and of those within it. */
size_t md_graph_total_nodes(const md_graph *graph);

#endif
