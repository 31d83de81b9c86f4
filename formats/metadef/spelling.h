/* What the writer and the reader of a metadef file must agree on: what a value means where the
 * file does not spell it out, and where its notes are found. See docs/file-format.md. */
#ifndef MD_FORMATS_METADEF_SPELLING_H
#define MD_FORMATS_METADEF_SPELLING_H

#include "base/hash.h"
#include "base/number.h"
#include "ir/model.h"
#include "ir/opdef.h"

enum { MD_METADEF_VERSION = 1 };

/* Sixteen hexadecimal digits. */
md_digits md_metadef_hash_digits(uint64_t hash);
bool md_metadef_parse_hex(md_str digits, uint64_t *out_value);

/* What an unquoted scalar is. True and false are integers. */
md_attr_kind md_metadef_scalar_kind(md_str text);
/* The bits that ".nan" stands for in a float type. Any other NaN is written "nan(0xBITS)". */
uint64_t md_metadef_usual_nan(md_dtype dtype);
/* A raw complex tensor as one of twice as many floats, for reading and setting elements. */
md_tensor md_metadef_complex_parts(const md_tensor *tensor);

/* Reads "int", "ints", ..., the keys that state an attribute's kind. */
bool md_metadef_parse_kind(md_str word, md_attr_kind *out_kind, bool *out_is_list);
extern const char *const md_metadef_type_kinds[MD_TYPE_OPAQUE + 1];

/* The opset of a node that states none. `def` may be NULL. */
int md_metadef_usual_opset(const md_opsets *opsets, md_str op, const md_opdef *def);
/* Whether an attribute is a data type, which is written by its name: "to: float32". */
bool md_metadef_is_dtype_attr(const md_opdef *def, md_str name);

/* The parts of `meta` that stand in the YAML, under their own names. Each list ends with NULL. */
extern const char *const md_metadef_model_keys[];
extern const char *const md_metadef_graph_keys[];
extern const char *const md_metadef_node_keys[];

/* The rest of `meta` is a note in the weights file. A note is filed under its place, which is a
 * hash of the names that lead to it, so it is found again whatever else is edited. */
typedef uint64_t md_place;

static inline md_place md_place_in(md_place outer, const char *part) {
    return md_hash_more(outer, md_str_of(part));
}

static inline md_place md_place_of(md_place outer, const char *part, md_str name) {
    return md_hash_more(md_place_in(outer, part), name);
}

static inline md_place md_place_at(md_place list, size_t index) {
    return md_hash_word(list, index);
}

static inline md_place md_place_of_node(md_place graph, size_t index, md_str id) {
    return id.size ? md_place_of(0, "node", id) : md_place_at(graph, index);
}

/* A node that has notes leaves its id here, so that they are found even if the id is edited. */
static inline md_place md_place_of_producer(md_place graph, const md_value *first_output) {
    return md_place_of(graph, "producer", first_output->name);
}

static inline md_place md_place_of_function(const md_function *function) {
    return md_hash_more(md_place_of(0, "function", function->op), function->overload);
}

/* Facts about a graph that would clutter every line. Its note "marks" lists names under each. */
typedef enum md_mark {
    MD_MARK_UNNAMED,    /* A node whose id is not a name that the source gave it. */
    MD_MARK_UNDECLARED, /* A node's output whose type is shown, though the source gave it none. */
    MD_MARK_REDECLARED, /* An input or a constant whose type the source stated a second time. */
    MD_MARK_UNTYPED,    /* A node's output that the graph gives out without stating a type. */
    MD_MARK_COUNT,
} md_mark;

extern const char *const md_mark_names[MD_MARK_COUNT];

#endif
