/* Whether a node keeps to one version of its operator's definition. What is unknown passes. */
#ifndef MD_IR_CONFORM_H
#define MD_IR_CONFORM_H

#include "ir/graph.h"
#include "ir/opdef.h"

typedef struct md_conformance {
    const md_signature *signature;
    const md_signature *also; /* NULL, or another version whose types pass too. */
    md_code code;             /* Of the error that the first fault becomes... */
    md_strs *faults;          /* ...unless this is set: then all are appended, and none fails. */
    md_arena *arena;          /* Holds `faults`, and lends its allocator. */
} md_conformance;

/* Inputs, as values or else as facts. One that is left out is NULL. */
typedef struct md_operands {
    size_t count;
    md_value *const *values;
    const md_fact *const *facts;
} md_operands;

/* Gives attributes the kinds that the signature wants, where nothing is lost: 2 for 2.0. */
MD_MUST_USE md_status md_attrs_coerce(md_arena *arena, const md_signature *signature,
                                      md_attrs *attrs);

MD_MUST_USE md_status md_conform_arity(const md_conformance *check, md_operands inputs,
                                       size_t output_count);
/* Names, kinds, enums and required attributes. Validators are left to ir/check.h. */
MD_MUST_USE md_status md_conform_attrs(const md_conformance *check, const md_attrs *attrs);
/* Element types and ranks. */
MD_MUST_USE md_status md_conform_types(const md_conformance *check, md_operands inputs);
/* The output's type, where an attribute such as Cast's `to` chooses it. */
MD_MUST_USE md_status md_conform_chosen_type(const md_conformance *check, const md_attrs *attrs);

#endif
