/* What differs between two models, matched by structure. See docs/diff.md. */
#ifndef MD_PIPELINE_DIFF_DIFF_H
#define MD_PIPELINE_DIFF_DIFF_H

#include "ir/model.h"
#include "pipeline/options.h"

typedef enum md_change_kind { MD_ADDED, MD_REMOVED, MD_CHANGED, MD_RENAMED } md_change_kind;

/* Each pair holds the first model's text and then the second's; it is empty where there is none. */
typedef struct md_change {
    md_change_kind kind;
    const char *part; /* "input", "output", "node", "attribute", "weight" or "function" */
    md_str names[2];
    md_str field; /* What of it differs: "type", "input 1", "strides". */
    md_str values[2];
    md_str note;
} md_change;

typedef MD_VEC(md_change) md_changes;

typedef struct md_diff {
    md_changes changes;
    md_changes renamings; /* Of the models' inputs and outputs. They are no change. */
    size_t matched_count; /* Pairs of nodes. */
    md_strs notes;        /* How the models were read, where the user may not expect it. */
} md_diff;

/* Loads both, brings them to the same stage, and compares them. All ends with `arena`. */
MD_MUST_USE md_status md_diff_files(md_arena *arena, const char *const paths[2],
                                    const md_convert_options *options, md_diff *out_diff);

/* Appends to `diff`. If either model was read without its weights, tensors must be compared as
 * they are encoded, since that is what their hashes cover. */
MD_MUST_USE md_status md_diff_models(md_arena *arena, md_model *const models[2], bool lacks_weights,
                                     md_diff *diff);

#endif
