/* The reference evaluator: plain C that says what each operator means. */
#ifndef MD_IR_EVAL_H
#define MD_IR_EVAL_H

#include "ir/object.h"
#include "ir/op_code.h"
#include "ir/view.h"

/* Bounds for folding and evidence, which pass them as MD_ERR_LIMIT. Zero means no bound. */
typedef struct md_eval_limits {
    size_t tensor_bytes; /* Of any one result, checked before it is allocated. */
    int64_t loop_trips;  /* In all. */
} md_eval_limits;

/* Runs one node, attached or not, on `inputs`, which stand as in its view. It sets one result
 * for each output, in `arena`, sharing nothing with the inputs. Outer values that a subgraph
 * reads must be constants. `limits` may be NULL. */
MD_MUST_USE md_status md_eval_node(md_arena *arena, const md_view *view, const md_object *inputs,
                                   const md_eval_limits *limits, md_object *outputs);

/* Computes `wanted` from `given` and from constants, running just the nodes between them.
 * The nodes may be attached or not. Results live in `arena`. */
typedef struct md_binding {
    md_value *value;
    md_object object;
} md_binding;

MD_MUST_USE md_status md_eval_values(md_arena *arena, const md_binding *given, size_t given_count,
                                     md_binding *wanted, size_t wanted_count,
                                     const md_eval_limits *limits);

#endif
