/* Graphs in SSA form, with use lists. The model's arena owns everything, so a node that is taken
 * out stays readable. Read the fields freely; change links only through these functions. */
#ifndef MD_IR_GRAPH_H
#define MD_IR_GRAPH_H

#include "ir/attr.h"

typedef struct md_model md_model;
typedef struct md_node md_node;
typedef struct md_value md_value;

typedef MD_VEC(md_node *) md_nodes;
typedef MD_VEC(md_value *) md_values;
typedef MD_VEC(md_graph *) md_graphs;

/* What inference has proved of a value. */
typedef struct md_fact {
    const md_type *type;     /* Never NULL. */
    const md_tensor *tensor; /* Its values, if it is a constant; in any encoding. */
    const md_dim *elements;  /* NULL, or every element of a small integer or bool tensor. */
} md_fact;

/* One input of one node, which may lie in a subgraph of the value's graph. */
typedef struct md_use {
    md_node *node;
    struct md_use *previous, *next;
} md_use;

struct md_value {
    md_str name;
    md_graph *graph;
    md_node *producer; /* NULL for an input or a constant. */
    size_t index;      /* Among the producer's outputs. */
    size_t serial;     /* Below model->value_count, for tables beside the graph. */
    bool is_input;
    uint32_t exit_use_count; /* Of its uses, those that make it a graph's output. */
    /* The stored values. Where it is an input too, they are only a default: see fact.tensor. */
    const md_tensor *initializer;
    const md_type *declared; /* NULL, or what the source said, apart from any port. */
    md_fact fact;
    md_use *uses;
    size_t use_count;
    md_value *previous_constant, *next_constant;
    md_attrs meta;
};

struct md_node {
    /* "onnx.Conv", "com.microsoft.Attention", "tflite.CONV_2D", "nn.Gelu" */
    md_str op;
    int opset;   /* The version of its domain that gives it its meaning; 0 if there is none. */
    md_str name; /* The source's, which may be empty or shared. */
    md_str id;   /* Unique in the model. */
    size_t input_count, output_count;
    md_value **inputs, **outputs; /* An optional one that is left out is NULL. */
    md_use *uses;                 /* One for each input. */
    md_attrs attrs;
    md_attrs meta;
    md_graph *graph;
    bool is_attached; /* Whether it stands in `graph`, and in its inputs' use lists. */
    md_node *previous, *next;
    size_t serial;              /* Below model->node_count, for tables beside the graph. */
    uint32_t line;              /* In the text that it was read from, or 0. */
    struct md_rewrite *rewrite; /* The one that made it, or NULL. */
    const struct md_view *view; /* Cached by md_node_view. */
};

/* What the source said of a graph's input or output. */
typedef struct md_port {
    const md_type *declared;
    md_attrs meta;
} md_port;

struct md_graph {
    md_str name;
    md_model *model;
    md_node *owner; /* The node that holds it as an attribute. NULL at the top, or in a function. */
    md_values inputs;
    MD_VEC(md_port) input_ports;
    /* Reads the graph's outputs, so that being an output is a use like any other. It has no
     * operator, and is not among the nodes. */
    md_node *exit;
    md_port *output_ports;
    md_node *first, *last; /* Stored order, which need not be an order of execution. */
    size_t node_count;
    md_value *first_constant, *last_constant; /* The values with an initializer, as stored. */
    md_attrs meta;
};

MD_MUST_USE md_status md_graph_create(md_model *model, md_str name, md_graph **out_graph);

/* A value of unknown type that nothing defines yet. The name is borrowed. `arena` is the model's,
 * except for values and nodes that will never be attached. */
MD_MUST_USE md_status md_value_create(md_arena *arena, md_graph *graph, md_str name,
                                      md_value **out_value);
/* A detached node, with all inputs and outputs left out. `op` is borrowed. */
MD_MUST_USE md_status md_node_create(md_arena *arena, md_graph *graph, md_str op, int opset,
                                     size_t input_count, size_t output_count, md_node **out_node);

MD_MUST_USE md_status md_graph_add_input(md_graph *graph, md_value *value, md_port port);
void md_graph_remove_input(md_graph *graph, size_t index);
/* Replaces all the outputs. `ports` is copied, and may be NULL. */
MD_MUST_USE md_status md_graph_set_outputs(md_graph *graph, md_value *const *values,
                                           const md_port *ports, size_t count);

/* Makes `value` a constant with these values, and sets its fact. */
MD_MUST_USE md_status md_value_set_constant(md_arena *arena, md_value *value,
                                            const md_tensor *tensor);
/* Appends a value that has an initializer to the constants of value->graph. */
void md_graph_add_constant(md_value *value);
void md_graph_remove_constant(md_value *value);

/* Puts a detached node into node->graph, before `before` or else at the end. It becomes the
 * owner of the graphs among its attributes. */
void md_node_attach(md_node *node, md_node *before);
/* Appends a node to a new subgraph. It reads nothing until the subgraph's owner is attached. */
void md_node_stage(md_node *node);
/* Takes it out, with the nodes of its subgraphs no longer reading outer values. */
void md_node_detach(md_node *node);
void md_node_move(md_node *node, md_node *before); /* Within its graph. */
void md_node_set_input(md_node *node, size_t index, md_value *value);
void md_node_set_output(md_node *node, size_t index, md_value *value);
void md_value_replace_uses(md_value *value, md_value *replacement);

static inline md_value *md_node_input(const md_node *node, size_t index) {
    return index < node->input_count ? node->inputs[index] : NULL;
}

static inline md_value *md_node_output(const md_node *node, size_t index) {
    return index < node->output_count ? node->outputs[index] : NULL;
}

static inline size_t md_use_index(const md_use *use) {
    return (size_t)(use - use->node->uses);
}

static inline bool md_node_is_exit(const md_node *node) {
    return node == node->graph->exit;
}

static inline bool md_node_is(const md_node *node, const char *op) {
    return node && md_str_is(node->op, op);
}

bool md_node_has_readers(const md_node *node);
bool md_node_has_subgraphs(const md_node *node);
bool md_value_is_output(const md_value *value); /* Of any graph. Walks its uses. */
/* Whether `inner` is `graph` or lies within it. */
bool md_graph_encloses(const md_graph *graph, const md_graph *inner);

#endif
