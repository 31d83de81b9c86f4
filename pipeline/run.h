/* Running a model on devices. */
#ifndef MD_PIPELINE_RUN_H
#define MD_PIPELINE_RUN_H

#include "pipeline/options.h"
#include "pipeline/profile.h"
#include "pipeline/run_options.h"

/* Where the inputs come from, as in pipeline/feed.h. Each may be empty. */
typedef struct md_run_files {
    md_str folder;
    md_strs arguments;
} md_run_files;

typedef struct md_run_result {
    md_session *session;
    md_object *outputs; /* One for each of the graph's. */
    size_t run_count;
    double fastest_seconds, median_seconds;
    md_profile profile; /* Empty unless asked for. */
} md_run_result;

/* Loads and rewrites a model in order to run it. With `files`, which may be NULL, the defaults
 * become constants unless one of them is fed. */
MD_MUST_USE md_status md_run_load(md_arena *arena, md_model *model, const char *path,
                                  const md_convert_options *options, const md_run_files *files);

/* All that these make lives in `arena`. */

MD_MUST_USE md_status md_run_create_devices(md_arena *arena, const md_run_options *options,
                                            md_devices **out_devices);
/* Refuses a model that cannot be run as a whole. */
MD_MUST_USE md_status md_run_create_session(md_arena *arena, md_devices *devices,
                                            const md_model *model, const md_run_options *options,
                                            md_session **out_session);
MD_MUST_USE md_status md_run_read_inputs(md_arena *arena, const md_graph *graph,
                                         const md_run_files *files, md_object **out_inputs);
/* Checks the inputs, and gives them as a session wants them: an optional one that is not given is
 * empty, and tensors are aligned. */
MD_MUST_USE md_status md_run_complete_inputs(md_arena *arena, const md_graph *graph,
                                             const md_object *inputs, md_object **out_inputs);
MD_MUST_USE md_status md_run_model(md_arena *arena, md_devices *devices, const md_model *model,
                                   const md_object *inputs, const md_run_options *options,
                                   md_run_result *out_result);

/* A fallback, as a sentence. */
MD_MUST_USE md_status md_refusal_describe(md_arena *arena, const md_refusal *fallback,
                                          md_str *out_text);
/* Whether a simulator takes part, so that no time may be reported. */
bool md_run_is_simulated(const md_session *session);

#endif
