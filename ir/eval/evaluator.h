/* The evaluator's inner state, shared by its parts and by the operators that run a subgraph. */
#ifndef MD_IR_EVAL_EVALUATOR_H
#define MD_IR_EVAL_EVALUATOR_H

#include "ir/eval/budget.h"
#include "ir/eval/holder.h"
#include "ir/model.h"

/* Where a value waits for its readers. No graph runs within itself, so one slot serves it. */
typedef struct md_slot {
    md_object object;
    bool is_set;
    struct md_schedule *owner; /* The plan that empties it. NULL if it lasts to the end. */
    size_t last_step;          /* Of the owner: the last that needs it. */
} md_slot;

typedef MD_VEC(md_slot *) md_slots;

typedef struct md_turn {
    md_node *node;
    const md_view *view; /* Made on the first run, unless it depends on a function's caller. */
    md_slots expiring;   /* What nothing needs after this step. */
    void *memo;          /* The delegate's. */
} md_turn;

/* The nodes that some values need, in an order of execution. */
typedef struct md_schedule {
    MD_VEC(md_turn) steps;
    md_slots lasting; /* What it owns and still holds after its last step. */
    md_arena scratch; /* Reset after each step. */
    bool is_running;
} md_schedule;

/* A local function that is running, and the attributes that its caller gave it. */
typedef struct md_call {
    const md_function *function;
    const md_attrs *attrs;
    const struct md_call *outer;
} md_call;

/* Runs schedules in the evaluator's place, and leaves it the turns that it has no better way for.
 */
typedef struct md_delegate {
    md_status (*run_schedule)(void *context, md_schedule *schedule, const md_eval_watcher *watcher);
    void *context;
} md_delegate;

typedef struct md_evaluator {
    md_arena arena;
    md_heap heap;
    md_eval_limits limits;
    md_metered_allocator meter;
    md_random random;
    /* Whether what inference has proved constant is taken as such, and not computed. */
    bool trusts_facts;
    md_word_map slots; /* By value. */
    md_word_map plans; /* By subgraph. */
    const md_call *call;
    int depth;
    md_delegate delegate; /* It may be zeroed. */
    int64_t trip_count;
} md_evaluator;

/* plan.c */

MD_MUST_USE md_status md_evaluator_slot(md_evaluator *evaluator, const md_value *value,
                                        md_slot **out_slot);
/* Plans `wanted` from `given`. With a `scope`, values of other graphs are expected to be there. */
MD_MUST_USE md_status md_schedule_create(md_evaluator *evaluator, const md_graph *scope,
                                         md_values given, md_values wanted, md_schedule **out_plan);

/* graph.c */

/* As md_heap_keep, within the limits. */
MD_MUST_USE md_status md_evaluator_load(md_evaluator *evaluator, md_object object,
                                        md_object *out_kept);
/* Borrowed from the value's slot, which a constant fills on its first use. */
MD_MUST_USE md_status md_evaluator_read(md_evaluator *evaluator, const md_value *value,
                                        md_object *out_object);
/* Fills the value's slot, unless it is filled. */
MD_MUST_USE md_status md_evaluator_write(md_evaluator *evaluator, const md_value *value,
                                         md_object object);
MD_MUST_USE md_status md_schedule_run(md_evaluator *evaluator, md_schedule *plan,
                                      const md_eval_watcher *watcher);
MD_MUST_USE md_status md_schedule_run_turn(md_evaluator *evaluator, md_schedule *plan, size_t index,
                                           const md_eval_watcher *watcher);
void md_slots_empty(const md_slots *slots);
/* Runs a subgraph or a function's body. The caller releases each of the `outputs`. */
MD_MUST_USE md_status md_evaluator_run_graph(md_evaluator *evaluator, const md_graph *graph,
                                             const md_object *inputs, size_t input_count,
                                             md_object *outputs, size_t output_count);

/* run.c */

/* Refuses a tensor that would pass the limits, and pays for any other. */
MD_MUST_USE md_status md_evaluator_admit(const md_evaluator *evaluator, md_dtype dtype, int rank,
                                         const int64_t *dims);

/* node.c */

/* Sets one result for each of the node's outputs, valid until `scratch` ends and fit to keep. */
MD_MUST_USE md_status md_evaluator_run_node(md_evaluator *evaluator, md_arena *scratch,
                                            const md_view *view, const md_object *inputs,
                                            md_object *results);

#endif
