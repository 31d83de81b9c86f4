/* Named values in order: a node's attributes, and every format's bookkeeping (`meta`). */
#ifndef MD_IR_ATTR_H
#define MD_IR_ATTR_H

#include "ir/type.h"

typedef struct md_graph md_graph;
typedef struct md_attr md_attr;

/* Empty when zeroed. */
typedef struct md_attrs {
    md_attr *items;
    size_t count;
    size_t capacity;
} md_attrs;

typedef enum md_attr_kind {
    MD_ATTR_INT,   /* Also truth values and data types. */
    MD_ATTR_FLOAT, /* float32. A double is kept as a float64 tensor of rank 0. */
    MD_ATTR_STRING,
    MD_ATTR_TENSOR, /* Dense or sparse. */
    MD_ATTR_GRAPH,
    MD_ATTR_TYPE,
    MD_ATTR_RECORD,
} md_attr_kind;

struct md_attr {
    md_str name;
    md_attr_kind kind;
    bool is_list;
    size_t count; /* 1 unless it is a list; 0 for a reference. */
    union {
        void *data;
        int64_t *ints;
        float *floats;
        md_str *strings;
        const md_tensor **tensors;
        md_graph **graphs;
        const md_type **types;
        md_attrs *records;
    };
    md_str reference;     /* In a function's body: the caller's attribute that gives the value. */
    const md_attrs *meta; /* NULL, or what else the source said of it. */
};

const md_attr *md_attrs_find(const md_attrs *attrs, const char *name); /* Accepts NULL. */
const md_attr *md_attrs_find_str(const md_attrs *attrs, md_str name);

/* The first item, or the fallback if there is none of that kind. Each accepts NULL, so that it
 * can take what md_attrs_find or md_view_attr gives. */
int64_t md_attr_int(const md_attr *attr, int64_t fallback);
float md_attr_float(const md_attr *attr, float fallback); /* Also takes an int. */
md_str md_attr_string(const md_attr *attr);
const md_tensor *md_attr_tensor(const md_attr *attr);
md_graph *md_attr_graph(const md_attr *attr);
const md_attrs *md_attr_record(const md_attr *attr);
/* How many items of `kind` it holds: 0 for NULL or another kind. */
size_t md_attr_count(const md_attr *attr, md_attr_kind kind);

/* Appends `count` zeroed items for the caller to fill. The result is valid until the next
 * append, and its items for as long as the arena. Names and strings are always borrowed. */
MD_MUST_USE md_status md_attrs_add(md_arena *arena, md_attrs *attrs, md_str name, md_attr_kind kind,
                                   bool is_list, size_t count, md_attr **out_attr);
MD_MUST_USE md_status md_attrs_add_int(md_arena *arena, md_attrs *attrs, const char *name,
                                       int64_t value);
MD_MUST_USE md_status md_attrs_add_ints(md_arena *arena, md_attrs *attrs, const char *name,
                                        const int64_t *values, size_t count);
MD_MUST_USE md_status md_attrs_add_float(md_arena *arena, md_attrs *attrs, const char *name,
                                         float value);
MD_MUST_USE md_status md_attrs_add_string(md_arena *arena, md_attrs *attrs, const char *name,
                                          md_str value);
MD_MUST_USE md_status md_attrs_add_strings(md_arena *arena, md_attrs *attrs, const char *name,
                                           const md_str *values, size_t count);
MD_MUST_USE md_status md_attrs_add_tensor(md_arena *arena, md_attrs *attrs, const char *name,
                                          const md_tensor *value);
MD_MUST_USE md_status md_attrs_add_graph(md_arena *arena, md_attrs *attrs, const char *name,
                                         md_graph *value);
MD_MUST_USE md_status md_attrs_add_record(md_arena *arena, md_attrs *attrs, const char *name,
                                          md_attrs value);

/* Replaces the attribute of the same name, or appends. The items are shared with `attr`. */
MD_MUST_USE md_status md_attrs_set(md_arena *arena, md_attrs *attrs, md_attr attr);
void md_attrs_remove(md_attrs *attrs, const char *name);
/* A list of its own, whose items are shared with `attrs`. */
MD_MUST_USE md_status md_attrs_copy(md_arena *arena, const md_attrs *attrs, md_attrs *out_copy);

/* The same values, bit for bit, in any order of names. A graph equals only itself. */
bool md_attr_equal(const md_attr *a, const md_attr *b);
bool md_attrs_equal(const md_attrs *a, const md_attrs *b);

const char *md_attr_kind_name(md_attr_kind kind, bool is_list); /* "int", "ints", ... */

#endif
