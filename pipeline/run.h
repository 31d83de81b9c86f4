/* Running a model on a device, and writing its results. */
#ifndef MD_PIPELINE_RUN_H
#define MD_PIPELINE_RUN_H

#include "ir/model.h"
#include "ir/object.h"

typedef struct md_run_options {
    md_str device;  /* Empty for the default. */
    int64_t repeat; /* How many times to run it; 0 means once. */
    bool profiles;
} md_run_options;

typedef struct md_node_time {
    const md_node *node;
    double seconds; /* The mean over the runs, with its subgraphs and what it calls. */
} md_node_time;

typedef struct md_run_result {
    const char *device; /* The one that ran it. */
    md_object *outputs; /* One for each of the graph's. */
    size_t run_count;
    double fastest_seconds, median_seconds;
    MD_VEC(md_node_time) profile; /* Slowest first. Empty unless asked for. */
} md_run_result;

/* The device that a name resolves to. One that this build lacks is MD_ERR_UNSUPPORTED. */
MD_MUST_USE md_status md_run_choose_device(md_str name, const char **out_device);

/* Refuses a model that describes a network without holding it. */
MD_MUST_USE md_status md_run_check_model(const md_model *model);

/* `inputs` are as in pipeline/feed.h, and are checked first. The result lives in `arena`. */
MD_MUST_USE md_status md_run_model(md_arena *arena, const md_model *model, const md_object *inputs,
                                   const md_run_options *options, md_run_result *out_result);

/* Refuses, before any work is done, a path that md_run_write would refuse for this graph. */
MD_MUST_USE md_status md_run_check_target(const md_model *model, const char *path);
/* Writes the only output to FILE.npy, or else each to output_N.pb in a folder, which is made if
 * need be. No file appears until all have been written. */
MD_MUST_USE md_status md_run_write(md_arena *scratch, const md_model *model,
                                   const md_object *outputs, const char *path);

#endif
