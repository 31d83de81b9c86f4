/* A model of any format as text, for people and for `git diff`. */
#ifndef MD_PIPELINE_SHOW_H
#define MD_PIPELINE_SHOW_H

#include "pipeline/options.h"

/* The model as it stands, in the form of a metadef file's body. The text leaves out metadata, so
 * it starts with a hash of the source's files: no two models look alike. It holds no path. */
MD_MUST_USE md_status md_show_model(md_arena *arena, const char *path,
                                    const md_convert_options *options, md_str *out_text);
/* What can be said of a file that is no readable model: its size and that same hash. */
MD_MUST_USE md_status md_show_bytes(md_arena *arena, const char *path, md_str *out_text);

#endif
