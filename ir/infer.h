/* Symbolic inference of types, shapes and small integer values. It never guesses. */
#ifndef MD_IR_INFER_H
#define MD_IR_INFER_H

#include "ir/op_code.h"
#include "ir/view.h"

/* One call of an operator's `infer`. Arity, attribute kinds and element types have been checked
 * against the definition, and each output starts as a tensor of the type that the definition
 * gives it, with unknown rank. What cannot be known is left so; a contradiction is an error. */
struct md_infer {
    md_arena *arena;
    md_dim_pool *dims;
    const md_view *view;
    size_t input_count, output_count;
    const md_fact *const *inputs; /* As in the view. One that is left out is NULL. */
    md_fact *outputs;
};

/* Sets the facts of one node's outputs, attached or not, from those of its inputs. An operator
 * that we do not know is no error. `arena` is the one that owns the node. */
MD_MUST_USE md_status md_infer_node(md_arena *arena, md_node *node);

/* Infers every value, starting from the inputs' declared types. A faulty node becomes a warning,
 * and its outputs stay unknown. */
MD_MUST_USE md_status md_infer_model(md_model *model);

#endif
