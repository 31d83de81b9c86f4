/* What the parts of the inference driver share. Only this folder includes this. */
#ifndef MD_IR_INFER_DRIVER_H
#define MD_IR_INFER_DRIVER_H

#include "ir/infer.h"
#include "ir/model.h"

typedef struct md_saved_fact {
    md_value *value;
    md_fact fact;
} md_saved_fact;

/* A local function whose body is being inferred for one caller. The body serves all its callers,
 * so every fact that is written in it is taken back afterwards. */
typedef struct md_frame {
    const md_function *function;
    const md_attrs *attrs; /* The caller's. */
    MD_VEC(md_saved_fact) saved;
    const struct md_frame *outer;
} md_frame;

/* Copied and changed on the way into a subgraph or function. */
typedef struct md_driver {
    md_model *model;
    md_arena *arena; /* For facts. */
    md_frame *frame;
    md_findings *findings; /* NULL where nobody listens. */
    md_arena *findings_arena;
    /* Nodes that may still be visited for a call or for another round of a loop. Without a bound,
     * a small file could nest them into exponential work. */
    int64_t *visits_left;
    int depth;
} md_driver;

/* The type of a function's input that its caller left out. It is told apart by its address. */
extern const md_type md_type_absent;

/* graph.c */

MD_MUST_USE md_status md_driver_set_fact(const md_driver *driver, md_value *value, md_fact fact);
/* Infers the nodes of a graph whose inputs have their facts. */
MD_MUST_USE md_status md_driver_infer_graph(const md_driver *driver, md_graph *graph);

/* control.c: *out_is_handled is false for a node that is no If, Loop, Scan or SequenceMap. */
MD_MUST_USE md_status md_driver_infer_control(const md_driver *driver, md_infer *infer,
                                              bool *out_is_handled);

/* call.c */

MD_MUST_USE md_status md_driver_infer_call(const md_driver *driver, const md_function *function,
                                           md_infer *infer);

/* definition.c: each needs a view that has a definition. */

/* Checks the inputs and attributes, and gives the outputs their element types. */
MD_MUST_USE md_status md_infer_start(md_infer *infer);
/* Whether md_infer_by_definition gives shapes, and does not just check. */
bool md_view_has_inference(const md_view *view);
MD_MUST_USE md_status md_infer_by_definition(md_infer *infer);
MD_MUST_USE md_status md_infer_by_body(md_infer *infer);

/* facts.c */

/* What holds of a value that is either of two. Sizes in which they differ are unknown. */
MD_MUST_USE md_status md_fact_join(md_arena *arena, md_fact a, md_fact b, md_fact *out_fact);
bool md_fact_identical(md_fact a, md_fact b);
/* A copy that outlives the original. A constant is left behind, but for its elements. */
MD_MUST_USE md_status md_fact_copy(md_arena *arena, md_fact fact, md_fact *out_copy);
/* Gives each unknown size of a tensor an identity, so that what follows from it compares equal. */
MD_MUST_USE md_status md_type_freshen(md_arena *arena, md_dim_pool *dims, const md_type **type);

/* declared.c */

/* What a declared type lets us assume. NULL gives the unknown type. */
MD_MUST_USE md_status md_type_of_declared(md_arena *arena, const md_model *model,
                                          const md_type *declared, const md_type **out_type);

#endif
