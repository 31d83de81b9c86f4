/* A model's plans, as people and programs read them. */
#ifndef MD_PIPELINE_PLAN_H
#define MD_PIPELINE_PLAN_H

#include "pipeline/run.h"

typedef struct md_plan_value {
    md_str name;
    const md_type *type; /* With symbolic sizes where the inputs were not given. */
    const char *layout;  /* NULL for what the evaluator gives. */
} md_plan_value;

typedef struct md_plan_row {
    /* "kernel", "view", "convert", "upload", "download", or "evaluator" for a node that the
     * reference evaluator runs between two plans. */
    const char *kind;
    const md_device *device;
    const char *kernel;
    const md_graph *graph;
    md_node_group nodes;
    MD_VEC(md_plan_value) outputs;
    const char *input_layout; /* NULL, or that of a conversion's input. */
    md_str reason;            /* Why the evaluator runs it. */
    bool is_launch, is_in_place;
    int stream;
    MD_VEC(size_t) waits; /* Rows. */
    double error;         /* 0, or what the kernel declares. */
} md_plan_row;

typedef struct md_plan_memory_row {
    md_str device; /* "cpu" for all that work in the host's memory. */
    size_t size_bytes, lower_bound_bytes;
    md_str formula; /* Empty, or what is alive at the fullest step, in symbolic sizes. */
} md_plan_memory_row;

typedef struct md_plan_report {
    md_session *session;
    md_str sizes; /* Empty, or what stood in for the dynamic sizes: "N=1, L=64". */
    MD_VEC(md_plan_row) rows;
    size_t launch_count;
    MD_VEC(md_plan_memory_row) memory;
    md_node_group folded;
    md_refusals unfused;
} md_plan_report;

/* `inputs` is NULL, or as in pipeline/feed.h. The report lives in `arena`. */
MD_MUST_USE md_status md_plan_model(md_arena *arena, md_devices *devices, const md_model *model,
                                    const md_object *inputs, const md_run_options *options,
                                    md_plan_report *out_report);

/* Makes the report the graph's `resource`, which plans the same way when it is read back. */
MD_MUST_USE md_status md_plan_store(md_model *model, const md_plan_report *report);

#endif
