/* The inputs on which a model is checked, each with what the model makes of them. */
#ifndef MD_PIPELINE_SAMPLES_H
#define MD_PIPELINE_SAMPLES_H

#include "ir/model.h"
#include "ir/object.h"
#include "pipeline/options.h"

/* The `effort` of a job that goes on to run the model anyway. */
enum { MD_EFFORT_OF_A_RUN = 128 };

/* What runs may still take. */
typedef struct md_allowance {
    double steps;
    int64_t loop_trips; /* In each run. */
    size_t arena_bytes; /* The most that the arena and the evaluator may hold together. */
} md_allowance;

typedef struct md_model_sample {
    md_str label;           /* Its sizes, or its folder's name. */
    md_object *inputs;      /* One for each of the graph's; zeroed where the default serves. */
    md_object *outputs;     /* One for each of the graph's. */
    md_object *recorded;    /* NULL, or the same from files; zeroed where there is no file. */
    md_allowance allowance; /* For another model's run on it. */
} md_model_sample;

typedef struct md_model_samples {
    MD_VEC(md_model_sample) list;
    md_str obstacle;       /* Why the list is empty, or shorter than it should be. */
    bool is_beyond_limits; /* Whether that is a limit of ours. */
} md_model_samples;

/* Reads options->input_folders, or else makes up two samples, with different dynamic sizes. A model
 * that cannot run is an obstacle, not an error. The result lives in `arena`. */
MD_MUST_USE md_status md_samples_collect(md_arena *arena, const md_graph *graph,
                                         const md_convert_options *options,
                                         md_model_samples *out_samples);

/* Runs `graph` on a sample of `source`, whose inputs it takes by name. */
MD_MUST_USE md_status md_samples_run(md_arena *arena, const md_graph *source,
                                     const md_object *inputs, const md_graph *graph,
                                     md_allowance *allowance, md_object **out_outputs);

/* Whether there is a string or a finite number in it. */
bool md_object_has_content(md_object object);

#endif
