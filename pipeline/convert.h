/* The main job, and its steps for the jobs that need only some: load, rewrite, write. */
#ifndef MD_PIPELINE_CONVERT_H
#define MD_PIPELINE_CONVERT_H

#include "importers/metadef/metadef.h"
#include "patterns/rewrite.h"
#include "pipeline/verify.h"

typedef struct md_conversion {
    md_model *model;     /* As it was written. */
    size_t nodes_before; /* With those of subgraphs. */
    size_t nodes_after;  /* Counted before an ONNX export expands semantic operators. */
    size_t nodes_written;
    bool is_listing; /* Its format only describes a model, so there is nothing to export. */
    md_near_misses near_misses;
    bool is_checked; /* Whether `verification` was asked for. */
    md_verification verification;
} md_conversion;

/* Writes `output` whole, or fails and leaves it as it was. The model ends with `arena`. */
MD_MUST_USE md_status md_convert(md_arena *arena, const char *input, const char *output,
                                 const md_convert_options *options, md_conversion *out_conversion);

/* Reads a file of any format into an empty model. */
MD_MUST_USE md_status md_convert_load(md_model *model, const char *path,
                                      const md_convert_options *options);
/* The same for the source that is stored with a metadef file. It fills in each option that is not
 * set from the recipe, in the model's arena. */
MD_MUST_USE md_status md_convert_load_stored(md_model *model, const md_metadef_file *file,
                                             md_convert_options *options);
/* Rewrites a loaded model, unless the options forbid it, or it has been through the rules and they
 * bring no new ones. */
MD_MUST_USE md_status md_convert_rewrite(md_model *model, const md_convert_options *options);
/* The same, with those `settings` that no option gives: decisions, limits and near misses. */
MD_MUST_USE md_status md_convert_rewrite_with(md_model *model, const md_convert_options *options,
                                              md_rewrite_settings settings);
/* Writes the format that the extension of `path` names, but never over a file of the source. */
MD_MUST_USE md_status md_convert_write(md_model *model, const char *path,
                                       const md_convert_options *options);

#endif
