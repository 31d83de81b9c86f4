/* What the parts of tracing share. A node is traced on a copy whose inputs are shadows: values with
 * exact shapes, and with their elements where those are known. */
#ifndef MD_BACKENDS_PLAN_TRACER_H
#define MD_BACKENDS_PLAN_TRACER_H

#include "backends/plan/plan.h"

typedef struct md_traced {
    md_array array;
    md_value *shadow;
} md_traced;

typedef struct md_tracer {
    md_plan *plan;
    md_arena *arena;
    md_word_map traced;    /* By value, and by shadow. */
    const md_node *origin; /* NULL, or the model's node whose body is being traced. */
    md_device *bound;      /* NULL, or the one device that such a body may use. */
    int depth;
    /* Any other failure only ends the plan, and leaves the node to the evaluator. */
    bool has_fatal_error;
} md_tracer;

/* trace_values.c */

/* An array of the shadow's type, which must be a tensor of known shape. */
MD_MUST_USE md_status md_tracer_add(md_tracer *tracer, md_value *shadow, md_traced **out_traced);
/* `tensor` must be raw. */
MD_MUST_USE md_status md_traced_set_constant(md_tracer *tracer, md_traced *traced,
                                             const md_tensor *tensor, bool is_lasting);
/* Finds a value that a node reads: traced before, a constant, or held by the evaluator. */
MD_MUST_USE md_status md_tracer_read(md_tracer *tracer, const md_value *value,
                                     md_traced **out_traced);
MD_MUST_USE md_status md_tracer_bind(md_tracer *tracer, const md_value *value, md_traced *traced);
/* Has each of a node's outputs stand for the result that its body or its branch gave. */
MD_MUST_USE md_status md_tracer_forward(md_tracer *tracer, const md_node *node,
                                        md_value *const *results);
md_traced *md_tracer_find(const md_tracer *tracer, const md_value *value); /* Or NULL. */
/* Whether a traced node reads only constants, of which some differ with the shapes. */
bool md_tracer_depends_on_sizes_alone(const md_tracer *tracer, const md_node *node);
/* Computes a task's outputs now, if they follow from constants and shapes. */
MD_MUST_USE md_status md_tracer_fold(md_tracer *tracer, const md_node *node, md_task *task,
                                     bool *out_is_folded);

/* trace_node.c */

MD_MUST_USE md_status md_tracer_add_node(md_tracer *tracer, const md_node *node);

#endif
