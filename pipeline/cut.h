/* Cuts a model at named values. */
#ifndef MD_PIPELINE_CUT_H
#define MD_PIPELINE_CUT_H

#include "ir/model.h"
#include "pipeline/options.h"

/* Makes inputs of options->from, and makes options->outputs the only outputs. Each name is that of
 * a value of the main graph, or else the id of the node that gives it. Whatever the outputs then do
 * not need goes, known or not. For a model that has just been imported. */
MD_MUST_USE md_status md_model_cut(md_model *model, const md_convert_options *options);

#endif
