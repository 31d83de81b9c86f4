/* Writes a model as a metadef file: YAML for people, and a weights file beside it. */
#ifndef MD_EXPORTERS_METADEF_METADEF_H
#define MD_EXPORTERS_METADEF_METADEF_H

#include "ir/model.h"

typedef struct md_metadef_options {
    bool lists_edges; /* Whether each graph also lists the edges between its nodes. */
    bool is_durable;  /* Whether to wait until both files are on the disk. */
    /* NULL, or what may replace the YAML's text before it is written. */
    md_status (*revise)(void *context, md_arena *arena, md_str *text);
    void *context;
} md_metadef_options;

/* Writes `path` and NAME.weights.safetensors. However it ends, a reader finds the old pair or the
 * new one. The model may have been read from that very pair; a file of its source is never
 * overwritten. Rewrites of high risk are listed first, and are read back in that order. */
MD_MUST_USE md_status md_export_metadef(const md_model *model, const char *path,
                                        md_metadef_options options);

/* The YAML from its summary on, without writing any file. */
MD_MUST_USE md_status md_metadef_render(const md_model *model, md_arena *arena,
                                        md_metadef_options options, md_str *out_text);

#endif
