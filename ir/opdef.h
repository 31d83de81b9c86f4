/* Operator definitions: one description serves checking, inference, evaluation and planning.
 * docs/adding-an-operator.md describes their YAML. */
#ifndef MD_IR_OPDEF_H
#define MD_IR_OPDEF_H

#include "ir/attr.h"
#include "ir/type_set.h"

typedef struct md_opdefs md_opdefs; /* The built-in definitions, and those that a user added. */

/* An input or output. */
typedef struct md_port_def {
    md_str name;
    md_type_set types;
    md_str variable; /* Ports that share one have the same type. It may be empty. */
    int min_rank, max_rank;
    bool is_optional;
    bool is_variadic;            /* Only the last may be. */
    bool is_mixed;               /* Whether a variadic port's values may differ in type. */
    const struct md_expr *shape; /* NULL, or its `symbolic_shape` or `shape_inference`. */
    const md_yaml *source;
} md_port_def;

typedef struct md_attr_def {
    md_str name;
    md_str type_name; /* As the definition has it: "bool", "enum", "ints". */
    md_attr_kind kind;
    bool is_list;
    bool is_required;
    bool is_ignored;                 /* It has no bearing on the result. */
    bool types_output;               /* It gives the element type of the first output. */
    const md_attr *fallback;         /* NULL, or its default. */
    const md_attr *earlier;          /* NULL, or what it was in effect before it existed. */
    const md_attr *values;           /* NULL, or the list of all that it may be. */
    const md_yaml *renamed;          /* NULL, or a map from values to their newest names. */
    md_str becomes;                  /* The input that took its place, or empty. */
    const struct md_expr *validator; /* NULL, or a condition on `value`. */
    const md_yaml *source;
} md_attr_def;

typedef MD_VEC(md_port_def) md_port_defs;

/* One version of an operator. */
typedef struct md_signature {
    int version;
    md_port_defs inputs, outputs;
    MD_VEC(md_attr_def) attrs;
} md_signature;

typedef struct md_opdef {
    md_str name;
    md_str category, formula;
    bool is_semantic; /* Ours or a user's: it leaves as its body, and its opset is 1. */
    bool is_builtin;
    bool is_random;
    bool is_commutative;
    md_str random_input; /* Empty, or the input that must be true for it to be random. */
    md_str binds;        /* Empty, or the source's operator that it describes and leaves as. */
    int until;           /* 0, or the first opset that no longer has it. */
    const struct md_opdef *successor;     /* NULL, or the operator that took its place. */
    MD_VEC(md_signature) signatures;      /* Oldest first; there is at least one. */
    const struct md_body *body;           /* NULL, or its meaning in primitives. */
    const struct md_op_code *code;        /* NULL, or the C that stands beside it. */
    const struct md_opset_change *change; /* NULL, or what the data cannot say of its past. */
    const struct md_expr *flops, *bytes;  /* Each may be NULL. */
    /* Checked, and kept as written. Each may be NULL. */
    const md_yaml *precision_profile, *backend, *fusion;
    md_str file;
    const md_yaml *source;
} md_opdef;

MD_MUST_USE md_status md_opdefs_create(md_arena *arena, md_opdefs **out_opdefs);
/* Compiles a built-in on first use. *out_def is NULL for an operator that we do not know. */
MD_MUST_USE md_status md_opdefs_find(md_opdefs *opdefs, md_str op, const md_opdef **out_def);
/* The name of every definition, sorted. */
MD_MUST_USE md_status md_opdefs_names(const md_opdefs *opdefs, md_arena *arena, md_strs *out_names);
/* "unknown operator 'op'; did you mean ...?" */
MD_MUST_USE md_status md_opdefs_unknown(const md_opdefs *opdefs, md_code code, md_str op);

/* The version in force at `opset`: the newest for 0, and the oldest for an opset before that. */
const md_signature *md_opdef_signature(const md_opdef *def, int opset);
const md_signature *md_opdef_newest(const md_opdef *def);
/* MD_ERR_UNSUPPORTED, with the reason, unless the operator is part of `opset`. */
MD_MUST_USE md_status md_opdef_require_opset(const md_opdef *def, int opset);

const md_attr_def *md_signature_attr(const md_signature *signature, md_str name); /* Or NULL. */
/* The port of the value at `index`, which a variadic port may cover; or NULL. */
const md_port_def *md_ports_at(const md_port_defs *ports, size_t index);
/* ports->count if none has that name. */
size_t md_ports_find(const md_port_defs *ports, md_str name);
/* Whether an attribute of the right kind holds only values that the definition lists. */
bool md_attr_def_allows(const md_attr_def *def, const md_attr *attr);

#endif
