/* Makes nodes from their newest form, at a given opset. What it makes stays detached, so that
 * giving up costs nothing, until a patch puts it into the graph. */
#ifndef MD_IR_BUILDER_H
#define MD_IR_BUILDER_H

#include "ir/view.h"

typedef struct md_builder {
    md_arena *arena; /* The model's, if the nodes are to be attached. */
    md_graph *graph;
    int opset;    /* Of ONNX's default domain. */
    bool expands; /* Whether a semantic operator is written as its body. */
    bool folds;   /* Whether a node that reads only constants is computed at once. */
    const struct md_eval_limits *fold_limits; /* NULL for those that suit the node's inputs. */
    int depth;                                /* Of bodies within bodies. */
    md_nodes nodes;                           /* In an order of execution. */
} md_builder;

/* A builder in the model's arena, at the model's opset. */
md_builder md_builder_for(md_graph *graph);

/* A nameless constant. `tensor` must live as long as the builder's arena. */
MD_MUST_USE md_status md_builder_constant(md_builder *builder, const md_tensor *tensor,
                                          md_value **out_value);
MD_MUST_USE md_status md_builder_ints(md_builder *builder, const int64_t *values, size_t count,
                                      md_value **out_value);

/* Makes a node and infers its outputs, which have no names yet. `out_values` has room for
 * form.output_count. A form that the opset cannot hold is MD_ERR_UNSUPPORTED. */
MD_MUST_USE md_status md_builder_node(md_builder *builder, md_form form, md_value **out_values);

/* Evaluates a term, such as "Mul(x, Sigmoid(x))", for passes written in C. `names` are separated
 * by spaces, and stand for `values` in turn. */
MD_MUST_USE md_status md_builder_term(md_builder *builder, const char *term, const char *names,
                                      md_value *const *values, md_value **out_value);

#endif
