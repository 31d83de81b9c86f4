/* Writing a metadef file where one stands already, without losing what people put into it. */
#ifndef MD_PIPELINE_REVIEW_REPLACE_H
#define MD_PIPELINE_REVIEW_REPLACE_H

#include "pipeline/options.h"

typedef struct md_model md_model;

/* Whether a metadef file is sure to hold no edit, decision or comment. */
bool md_replace_is_disposable(md_str text);

/* Locks `output` until the arena `lock` ends, if it exists, and adds its decisions and comments to
 * the options. Unless they say `force`, a file with hand edits is refused. */
MD_MUST_USE md_status md_replace_prepare(md_arena *arena, md_arena *lock, const char *input,
                                         const char *output, md_convert_options *options);

/* Call it on a model that was loaded from `input`, before it is written as YAML. If that is a
 * metadef file without hand edits, what is made of it will count as unedited too. */
MD_MUST_USE md_status md_replace_note_unedited(md_model *model, const char *input,
                                               const md_convert_options *options);

/* Writes the model with its acceptances sealed, and with the comments that the options give. */
MD_MUST_USE md_status md_replace_write(const md_model *model, const char *path,
                                       const md_convert_options *options);

/* Is shown the new text while the old files still stand. An error from it leaves them so. */
typedef struct md_replace_preview {
    md_status (*see)(void *context, md_str text);
    void *context;
} md_replace_preview;

MD_MUST_USE md_status md_replace_write_previewed(const md_model *model, const char *path,
                                                 const md_convert_options *options,
                                                 md_replace_preview preview);

#endif
