/* Runs a graph on devices, again and again.
 *
 * The reference evaluator drives: it runs control flow, and whatever has a size that depends on
 * data. Each stretch of nodes between those is planned, once for each set of input shapes. */
#ifndef MD_BACKENDS_SESSION_H
#define MD_BACKENDS_SESSION_H

#include "backends/devices.h"
#include "ir/eval.h"

typedef struct md_session md_session; /* One thread at a time may use it. */

typedef struct md_session_options {
    md_str device;  /* Empty for the graph's `default_device`, or else the CPU. */
    bool is_strict; /* Whether a node that its device declines is an error. */
    bool avoids_fusion;
    double max_error; /* 0, or the largest error that a kernel may declare. */
    /* Whether a run draws the next random numbers, and not those of the first run again. */
    bool draws_afresh;
    bool profiles; /* Whether each step is timed, and so waited for. */
    /* Whether the graph's `resource` and its nodes' `affinity` are ignored. */
    bool ignores_resources;
    /* What is fed and what is wanted. Where `wanted` is empty, they are the graph's own. */
    md_values given, wanted;
    /* NULL, or is shown each node's results on the host. No two nodes are fused then. */
    const md_eval_watcher *watcher;
} md_session_options;

/* It ends with `arena`, which the model and `devices` must outlive. */
MD_MUST_USE md_status md_session_create(md_arena *arena, md_devices *devices, const md_graph *graph,
                                        const md_session_options *options,
                                        md_session **out_session);

/* There is one input for each given value, zeroed where its default is to serve, and one output for
 * each wanted one. The outputs are valid until the next run, while the inputs are. A run on shapes
 * that it has met allocates nothing. */
MD_MUST_USE md_status md_session_run(md_session *session, const md_object *inputs,
                                     md_object *outputs);
/* Makes the plans for these inputs, and runs only what is needed to find them. */
MD_MUST_USE md_status md_session_plan(md_session *session, const md_object *inputs);

/* A node that its device declined, or a fusion that was refused. */
typedef struct md_refusal {
    const md_node *node;
    const md_node *other; /* Of a fusion: the producer that stayed apart. */
    md_str device;        /* The one that declined. */
    md_str fallback;      /* The one that runs it. */
    md_str reason;
} md_refusal;

typedef MD_VEC(md_refusal) md_refusals;

/* One for each node that has fallen back so far. */
const md_refusals *md_session_fallbacks(const md_session *session);
/* The device that nodes go to unless they are placed. */
const md_device *md_session_device(const md_session *session);

/* The one that runs what the others decline. */
const md_device *md_session_host(const md_session *session);

typedef MD_VEC(const md_node *) md_node_group;

/* One launch, or one node that the evaluator ran. */
typedef struct md_event {
    const md_node *node; /* NULL for a copy or a conversion. */
    const char *kernel;
    const md_device *device;
    int stream;
    const md_value *value; /* NULL, or what was copied or converted. */
    double start_seconds, seconds;
    md_node_group group; /* Of a launch: all the nodes that it works for, `node` among them. */
} md_event;

typedef MD_VEC(md_event) md_events;

/* Those of the last run, if it `profiles`. */
const md_events *md_session_events(const md_session *session);

/* The plans that are kept (backends/plan/plan.h), oldest first, and how many were ever made. */
typedef MD_VEC(struct md_plan *) md_plans;
const md_plans *md_session_plans(const md_session *session);
size_t md_session_planned_count(const md_session *session);

/* Visits the steps of the plans that are kept, oldest plan first. */
typedef md_status (*md_step_visitor)(void *context, const md_step *step);
MD_MUST_USE md_status md_session_visit_steps(const md_session *session, md_step_visitor visit,
                                             void *context);

#endif
