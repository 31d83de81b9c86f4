/* Draws a model in Graphviz's DOT language. */
#ifndef MD_EXPORTERS_DOT_DOT_H
#define MD_EXPORTERS_DOT_DOT_H

#include "ir/model.h"

MD_MUST_USE md_status md_export_dot(const md_model *model, const char *path);

#endif
