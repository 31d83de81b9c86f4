/* A GraphDef or a function with its names resolved: TensorFlow's own view of a graph, which has
 * control edges and may have cycles. */
#ifndef MD_IMPORTERS_TENSORFLOW_FLOW_H
#define MD_IMPORTERS_TENSORFLOW_FLOW_H

#include "base/map.h"
#include "importers/tensorflow/operators.h"
#include "importers/tensorflow/values.h"

typedef struct md_tf_node md_tf_node;

/* One output of a node. */
typedef struct md_tf_edge {
    md_tf_node *node;
    size_t index;
} md_tf_edge;

typedef MD_VEC(md_tf_edge) md_tf_edges;
typedef MD_VEC(md_tf_node *) md_tf_nodes;

struct md_tf_node {
    const Tf__Node *proto; /* NULL for an argument. */
    md_str name, op;
    const md_tf_operator *known;
    md_tf_role role;
    size_t serial;      /* Its place in the flow. */
    md_tf_edge *inputs; /* The data inputs, and then the control inputs. */
    size_t data_count, input_count;
    size_t output_count;
    bool has_open_outputs; /* Whether `output_count` is only as many as are read. */
    md_strs output_names;  /* Those met so far, where we do not know the operator's. */
};

typedef struct md_tf_flow {
    md_tf_node *nodes; /* A function's arguments come first. */
    size_t node_count, argument_count;
    md_map node_by_name;
    md_tf_nodes order;    /* Every node after its inputs, the back edges of loops aside. */
    md_tf_edges results;  /* Of a function. */
    md_tf_nodes effects;  /* The nodes of a function that change a variable. */
    bool is_being_loaded; /* Of a function; it shows recursion. */
} md_tf_flow;

/* The functions of a model, each resolved when it is first used. */
typedef struct md_tf_library {
    md_arena *arena;
    md_map protos, flows; /* By name. */
    md_map operators;     /* What md_tf_operator_find has given. */
    int depth;
} md_tf_library;

/* Fills in `library`, which starts with only its arena, and resolves the main graph. */
MD_MUST_USE md_status md_tf_flow_create(md_tf_library *library, const Tf__Graph *graph,
                                        md_tf_flow **out_flow);
/* `reference` may be NULL, which is an error like any other function that is missing. */
MD_MUST_USE md_status md_tf_library_get(md_tf_library *library,
                                        const Tf__FunctionReference *reference,
                                        const md_tf_flow **out_flow);
/* The function that a node of the role MD_TF_CALL calls. */
MD_MUST_USE md_status md_tf_node_callee(md_tf_library *library, const md_tf_node *node,
                                        const md_tf_flow **out_flow);
/* Whether a node changes a variable, itself or through the functions that it names. */
MD_MUST_USE md_status md_tf_node_writes(md_tf_library *library, const md_tf_node *node,
                                        bool *out_writes);

/* Finds "node" or "node:2" in the main graph. */
MD_MUST_USE md_status md_tf_flow_find(const md_tf_flow *flow, md_str name, md_tf_edge *out_edge);
/* Sets is_reached[serial] for `roots` and all that they depend on, by data or control. What a
 * feed reads is not followed. `roots` is used up. */
MD_MUST_USE md_status md_tf_flow_reach(md_arena *arena, md_tf_nodes roots, bool *is_reached);

/* The edge that `edge` repeats, past any Identity nodes. */
md_tf_edge md_tf_edge_origin(md_tf_edge edge);
/* Whether it is a Merge at the head of a loop. */
bool md_tf_node_is_loop_head(const md_tf_node *node);

#endif
