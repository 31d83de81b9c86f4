/* The two sides of a rewrite, as boxes and arrows. */
#ifndef MD_EXPORTERS_HTML_DIAGRAM_H
#define MD_EXPORTERS_HTML_DIAGRAM_H

#include "ir/graph.h"

/* A larger picture is slow to lay out, and harder to read than its text. */
enum { MD_MOST_BOXES = 80 };

typedef struct md_box {
    bool is_operator; /* Otherwise a value that comes from outside. */
    md_str label, detail;
} md_box;

typedef struct md_arrow {
    size_t from, to;
} md_arrow;

/* It has no boxes if there is nothing to draw, or too much. */
typedef struct md_diagram {
    MD_VEC(md_box) boxes;
    MD_VEC(md_arrow) arrows; /* Those into one box stand in the order of its inputs. */
} md_diagram;

MD_MUST_USE md_status md_diagram_of_nodes(md_arena *arena, const md_nodes *nodes,
                                          md_diagram *out_diagram);
/* From a rewrite's `was`. Names stand unquoted there, so those that its `replacement` reads are
 * looked for first. Text that is no term gives no boxes. */
MD_MUST_USE md_status md_diagram_of_term(md_arena *arena, md_str term, const md_nodes *replacement,
                                         md_diagram *out_diagram);

/* A constant's few numbers, or else the value's type; nothing if that is unknown. */
void md_value_print_detail(md_text *text, const md_value *value);

#endif
