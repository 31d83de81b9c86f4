/* The reference evaluator: plain C that says what each operator means. */
#ifndef MD_IR_EVAL_H
#define MD_IR_EVAL_H

#include "base/random.h"
#include "ir/object.h"
#include "ir/op_code.h"
#include "ir/view.h"

/* Bounds for folding and evidence, which pass them as MD_ERR_LIMIT. Zero means no bound. */
typedef struct md_eval_limits {
    size_t tensor_bytes; /* Of any one result, checked before it is allocated. */
    int64_t loop_trips;  /* In all. */
    size_t memory_bytes; /* At any one time. */
    /* Counts down, and may serve many evaluations. A step is about one operation on one element. */
    double *steps_left;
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

/* Is shown each node of the outermost graph, just after it has run, with one result for each of
 * its outputs. An error from it ends the run. */
typedef struct md_eval_watcher {
    md_status (*after_node)(void *context, const md_node *node, const md_object *results);
    void *context;
} md_eval_watcher;

/* Runs a whole graph, relying on nothing that inference has proved. There is one object for each
 * of its inputs, zeroed where the default is to serve, and for each output. `limits` and `watcher`
 * may be NULL. */
MD_MUST_USE md_status md_eval_graph(md_arena *arena, const md_graph *graph, const md_object *inputs,
                                    const md_eval_limits *limits, const md_eval_watcher *watcher,
                                    md_object *outputs);

/* One call of an operator's `run`. Its `infer` has accepted these very inputs, values included. */
struct md_run {
    md_arena *scratch; /* Ends with the call. */
    const md_view *view;
    size_t input_count, output_count;
    /* As in the view, raw and aligned. NULL where one is left out, or is no tensor. */
    const md_tensor *const *inputs;
    /* Zeroed tensors of the inferred shapes, also for outputs that the node leaves out. NULL where
     * `infer` left the shape open: md_run_create_output makes those. Strings may be borrowed from
     * the inputs or from `scratch`. */
    md_tensor **outputs;
    /* The inputs and outputs again, for operators that take any kind. A result may be an input or
     * a part of one, and its list of items may lie in `scratch`. */
    const md_object *objects;
    md_object *results;
    md_random *random; /* For operators without a seed. It starts the same in each evaluation. */
    struct md_evaluator *evaluator;
};

static inline const md_tensor *md_run_input(const md_run *run, size_t index) {
    return index < run->input_count ? run->inputs[index] : NULL;
}

static inline md_tensor *md_run_output(const md_run *run, size_t index) {
    return index < run->output_count ? run->outputs[index] : NULL;
}

/* An attribute, or its default, or else zero. */
static inline int64_t md_run_int(const md_run *run, const char *name) {
    return md_attr_int(md_view_attr(run->view, name), 0);
}

static inline double md_run_float(const md_run *run, const char *name) {
    return md_attr_float(md_view_attr(run->view, name), 0);
}

static inline bool md_run_attr_is(const md_run *run, const char *name, const char *text) {
    return md_str_is(md_attr_string(md_view_attr(run->view, name)), text);
}

/* Makes a zeroed output whose shape depends on data, within the limits. One that `infer` has sized
 * is replaced, and one that the node lacks is made all the same, and dropped. */
MD_MUST_USE md_status md_run_create_output(md_run *run, size_t index, md_dtype dtype, int rank,
                                           const int64_t *dims, md_tensor **out_tensor);
/* Makes a zeroed tensor to be an item of a result. */
MD_MUST_USE md_status md_run_create_item(md_run *run, md_dtype dtype, int rank, const int64_t *dims,
                                         md_object *out_item, md_tensor **out_tensor);
/* A zeroed tensor in `scratch`, within the limits. */
MD_MUST_USE md_status md_run_create_scratch(md_run *run, md_dtype dtype, int rank,
                                            const int64_t *dims, md_tensor **out_tensor);

/* An operator whose work outgrows its inputs and outputs says so before it starts. */
MD_MUST_USE md_status md_run_spend(md_run *run, double steps);
/* For sorting `count` elements, in lists of `length`. */
MD_MUST_USE md_status md_run_spend_on_sorting(md_run *run, size_t count, size_t length);

/* The elements of a real tensor, copied to `scratch`. NULL gives NULL. Strings and complex
 * numbers are MD_ERR_UNSUPPORTED. */
MD_MUST_USE md_status md_run_doubles(md_run *run, const md_tensor *tensor, double **out_values);
MD_MUST_USE md_status md_run_ints(md_run *run, const md_tensor *tensor, int64_t **out_values);

/* As md_tensor_float and md_tensor_set_float for `count` elements from `start`, and faster. */
void md_tensor_read_doubles(const md_tensor *tensor, size_t start, size_t count, double *values);
void md_tensor_write_doubles(md_tensor *tensor, size_t start, size_t count, const double *values);

/* The product of the sizes of the axes from `first` up to `end`. */
size_t md_tensor_span(const md_tensor *tensor, int first, int end);
/* The element of `tensor` that broadcasts to element `index` of this shape. */
size_t md_tensor_broadcast_index(const md_tensor *tensor, int rank, const int64_t *dims,
                                 size_t index);

#endif
