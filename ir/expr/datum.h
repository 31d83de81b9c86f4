/* What an expression evaluates to. */
#ifndef MD_IR_EXPR_DATUM_H
#define MD_IR_EXPR_DATUM_H

#include "ir/graph.h"

typedef enum md_datum_kind {
    MD_DATUM_NONE,    /* Left out. */
    MD_DATUM_UNKNOWN, /* Not known before run time. It spreads, and never counts as true. */
    MD_DATUM_BOOL,
    MD_DATUM_INT, /* An integer or a symbolic size. */
    MD_DATUM_FLOAT,
    MD_DATUM_STRING, /* Also the name of a data type. */
    MD_DATUM_LIST,
    MD_DATUM_RECORD,
    MD_DATUM_VALUE,
    MD_DATUM_TENSOR,
    MD_DATUM_GRAPH,
} md_datum_kind;

typedef struct md_datum {
    md_datum_kind kind;
    union {
        bool truth;
        md_dim dim;
        double real;
        md_str text;
        struct {
            const struct md_datum *items;
            size_t count;
        };
        const md_attrs *record;
        md_value *value;
        const md_tensor *tensor;
        md_graph *graph;
    };
} md_datum;

#define MD_NONE ((md_datum){.kind = MD_DATUM_NONE})
#define MD_UNKNOWN ((md_datum){.kind = MD_DATUM_UNKNOWN})

md_datum md_datum_bool(bool truth);
md_datum md_datum_int(int64_t value);
md_datum md_datum_dim(md_dim dim);
md_datum md_datum_float(double value);
md_datum md_datum_string(md_str text);
md_datum md_datum_list(const md_datum *items, size_t count); /* Borrows the items. */
md_datum md_datum_value(md_value *value);                    /* NULL gives none. */

MD_MUST_USE md_status md_datum_of_attr(md_arena *arena, const md_attr *attr, md_datum *out_datum);
/* A list of sizes, or unknown where the rank is. */
MD_MUST_USE md_status md_datum_of_shape(md_arena *arena, const md_type *type, md_datum *out_datum);
/* A small constant's values, or what inference knows of them: a number for rank 0, and otherwise
 * a flat list. Anything that is no value or tensor is given back as it is. */
MD_MUST_USE md_status md_datum_contents(md_arena *arena, md_datum datum, md_datum *out_datum);

/* False unless it is a number that is known now. A truth value counts as 0 or 1. */
bool md_datum_to_int(md_datum datum, int64_t *out_value);
bool md_datum_to_float(md_datum datum, double *out_value);
/* The tensor of a constant value, or the datum's own; or NULL. */
const md_tensor *md_datum_tensor(md_datum datum);

bool md_datum_is_true(md_datum datum);
/* True, false or unknown. */
md_datum md_datum_equal(md_dim_pool *dims, md_datum a, md_datum b);

void md_datum_print(md_text *text, md_datum datum);
const char *md_datum_kind_name(md_datum datum); /* "a list" */

#endif
