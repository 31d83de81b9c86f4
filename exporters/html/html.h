/* The review page: one HTML file that needs no server and no network. See docs/review-page.md. */
#ifndef MD_EXPORTERS_HTML_HTML_H
#define MD_EXPORTERS_HTML_HTML_H

#include "ir/model.h"

typedef struct md_html_options {
    md_str title; /* The metadef file that the page's decisions are for, with no folder. */
    /* NULL, or accepted rewrites whose nodes have changed since: the page asks about them again. */
    const md_journal *edited;
    /* For pages by the thousand, where Graphviz would take most of the time: NULL, or a folder in
     * which they share its layouts. Only rewrites of high risk are then drawn. */
    const char *layout_folder;
} md_html_options;

/* Writes `path` whole, or not at all. The model may have been read without its weights. */
MD_MUST_USE md_status md_export_html(const md_model *model, const char *path,
                                     md_html_options options);

#endif
