/* Operator definitions: one description serves checking, inference, evaluation and planning. */
#ifndef MD_IR_OPDEF_H
#define MD_IR_OPDEF_H

#include "ir/attr.h"

typedef struct md_opdefs md_opdefs; /* The built-in definitions, and those that a user added. */

typedef struct md_opdef {
    md_str name;
    bool is_semantic; /* Ours or a user's: it leaves as its body, and its opset is 1. */
    bool is_random;
    bool is_commutative;
    const struct md_body *body;    /* NULL, or its meaning in primitives. */
    const struct md_op_code *code; /* NULL, or the C that stands beside it. */
} md_opdef;

MD_MUST_USE md_status md_opdefs_create(md_arena *arena, md_opdefs **out_opdefs);
/* Compiles a built-in on first use. *out_def is NULL for an operator that we do not know. */
MD_MUST_USE md_status md_opdefs_find(md_opdefs *opdefs, md_str op, const md_opdef **out_def);

#endif
