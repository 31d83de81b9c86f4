/* Draws a model in Graphviz's DOT language. */
#ifndef MD_EXPORTERS_DOT_DOT_H
#define MD_EXPORTERS_DOT_DOT_H

#include "ir/model.h"

MD_MUST_USE md_status md_export_dot(const md_model *model, const char *path);

/* Appends any bytes as a part of a quoted label, where they stay text. A long one is cut. */
void md_dot_add_label_text(md_text *text, md_str part);

#endif
