/* Writing what a run gives. */
#ifndef MD_PIPELINE_RESULTS_H
#define MD_PIPELINE_RESULTS_H

#include "ir/model.h"
#include "ir/object.h"

/* Refuses, before any work is done, a path that md_results_write would refuse for this graph. */
MD_MUST_USE md_status md_results_check_target(const md_model *model, const char *path);
/* Writes the only output to FILE.npy or FILE.png, or else each to output_N.pb in a folder, which is
 * made if need be. No file appears until all have been written. */
MD_MUST_USE md_status md_results_write(md_arena *scratch, const md_model *model,
                                       const md_object *outputs, const char *path);

#endif
