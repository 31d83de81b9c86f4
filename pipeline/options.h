/* The options of a conversion, which every job that loads a model shares. To add one, give it a
 * field here and a row in options.c. */
#ifndef MD_PIPELINE_OPTIONS_H
#define MD_PIPELINE_OPTIONS_H

#include "ir/journal.h"
#include "pipeline/option.h"

/* Zeroed, each has its default. */
typedef struct md_convert_options {
    md_strs shapes;
    bool freeze_inputs;
    md_strs operator_folders, plugin_folders;
    md_str caffemodel;
    md_strs from, outputs;

    bool no_rewrite;
    md_strs rule_folders;
    md_strs enable, disable, keep;
    md_str max_risk;
    md_str decisions_path;
    md_journal decisions; /* Those of the file come after these. */
    bool explain;         /* Whether md_convert lists near misses. */

    bool verify;
    md_strs input_folders, ranges; /* Either implies the check of the whole model. */
    int64_t seed;
    double tolerance;
    int64_t effort;

    int64_t opset;
    bool functions;
    bool external_data;
    bool edges;
    bool force;
    const struct md_metadef_file *commented; /* NULL, or whose comments a YAML takes over. */

    /* For many conversions in one thread: NULL, or a set with an empty model that outlives them.
     * The built-in rules and definitions are then compiled once, into it. */
    struct md_ruleset *builtins;
} md_convert_options;

/* Tables with offsets into md_convert_options, one for each step of a conversion. */
extern const md_option md_load_options[];
extern const md_option md_rewrite_options[];
extern const md_option md_verify_options[];
extern const md_option md_write_options[];

/* Records in a model's recipe those options that change the result. */
MD_MUST_USE md_status md_convert_options_store(const md_convert_options *options, md_arena *arena,
                                               md_attrs *recipe);
/* For replay: fills in, from a recipe, each such option that is not set. */
MD_MUST_USE md_status md_convert_options_recall(const md_attrs *recipe, md_arena *arena,
                                                md_convert_options *options);

#endif
