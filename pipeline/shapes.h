/* Traces a model's shapes node by node, and finds where they are lost. */
#ifndef MD_PIPELINE_SHAPES_H
#define MD_PIPELINE_SHAPES_H

#include "ir/model.h"

typedef struct md_traced_node {
    const md_node *node;
    int depth;   /* Of its subgraph; 0 in the main graph. */
    md_str loss; /* Empty, or why a shape is lost here first, and not merely because of an input. */
} md_traced_node;

typedef struct md_shape_trace {
    MD_VEC(md_traced_node) nodes; /* In order of execution, each followed by its subgraphs'. */
    md_strs vague_inputs;         /* The inputs whose rank or type is not declared. */
    md_strs contradictions;       /* Of declared types. */
    size_t value_count;           /* Of the nodes' outputs. */
    size_t known_count;           /* Those whose every size follows from the inputs' sizes. */
} md_shape_trace;

/* Infers the model. The result lives in `arena`, and borrows from the model. */
MD_MUST_USE md_status md_trace_shapes(md_model *model, md_arena *arena, md_shape_trace *out_trace);

#endif
