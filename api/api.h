/* What lies behind the opaque types of include/metadef.h. */
#ifndef MD_API_API_H
#define MD_API_API_H

#include "include/metadef.h"
#include "pipeline/convert.h"
#include "pipeline/run_options.h"

struct metadef_options {
    md_arena arena;
    md_convert_options conversion;
    md_run_options running;
};

/* The model between two decisions. Sessions keep the one that they were made on. */
typedef struct md_edition {
    md_arena arena;
    size_t user_count;
    md_model *model;
    const md_metadef_file *text; /* NULL, or the YAML that it was read from, for its comments. */
    size_t warnings_taken;       /* Of the model's, by the metadef_model. */

    MD_VEC(metadef_value) inputs, outputs;
    MD_VEC(metadef_node) nodes;
    MD_VEC(metadef_record) records;
    md_str format;
} md_edition;

struct metadef_model {
    md_arena arena;
    md_edition *edition;
    const char *obstacle; /* NULL, or why it can only be inspected. */
    md_str path;
    md_convert_options loading; /* The options that it was loaded with. */
    md_strs source_paths;
    md_strs warnings;
    MD_VEC(uint64_t) seen_texts; /* Hashes of the YAML files that it was read from or saved as. */
    md_str copy_path;            /* Empty, or the private YAML that decisions are made on. */
    bool is_copy_current;
};

static inline metadef_error *md_public_error(md_status status) {
    return (metadef_error *)status;
}

/* options.c: each gives the defaults for NULL. */
const md_convert_options *md_conversion_of(const metadef_options *options);
const md_run_options *md_running_of(const metadef_options *options);
/* Sets in `target` a copy of each option of `table` that is set in `source`. */
MD_MUST_USE md_status md_options_copy(md_arena *arena, const md_option *table,
                                      const md_convert_options *source, md_convert_options *target);

/* model.c */
MD_MUST_USE md_status md_edition_create(md_edition **out_edition);
void md_edition_release(md_edition *edition); /* Accepts NULL. */
/* Reads a YAML or any other model into an edition. */
MD_MUST_USE md_status md_edition_load(md_edition *edition, const char *path,
                                      const md_convert_options *options);
MD_MUST_USE md_status md_api_check_usable(const metadef_model *model);
/* Weights are read from their files, which the caller may have written to since the last call. */
MD_MUST_USE md_status md_api_check_files(const md_edition *edition);
MD_MUST_USE md_status md_api_warn(metadef_model *model, md_str warning);
MD_MUST_USE md_status md_api_take_warnings(metadef_model *model, md_edition *edition);

/* inspect.c: fills the edition's lists from its model. */
MD_MUST_USE md_status md_edition_describe(md_edition *edition);

#endif
