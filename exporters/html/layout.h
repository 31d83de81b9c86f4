/* Places diagrams with one run of Graphviz's `dot`. It is given sizes and arrows but no text, so
 * the same rewrite in many layers is laid out once, and no name from a model passes through it. */
#ifndef MD_EXPORTERS_HTML_LAYOUT_H
#define MD_EXPORTERS_HTML_LAYOUT_H

#include "base/map.h"
#include "exporters/html/diagram.h"

/* Start with {.arena = A}. */
typedef struct md_layouts {
    md_arena *arena;
    const char *folder; /* NULL, or where results are kept for later pages. */
    md_strs graphs;     /* In the DOT language, each once. */
    md_map index_by_graph;
} md_layouts;

MD_MUST_USE md_status md_layouts_request(md_layouts *layouts, const md_diagram *diagram,
                                         size_t *out_index);
/* The layouts in order, in Graphviz's `plain` format, where a box is named by its index. The text
 * is empty if `dot` is missing or fails. */
MD_MUST_USE md_status md_layouts_run(const md_layouts *layouts, md_str *out_text);

#endif
