/* What is declared or known of a value's type and shape. A type never changes once made. */
#ifndef MD_IR_TYPE_H
#define MD_IR_TYPE_H

#include "ir/dim.h"
#include "ir/tensor.h"

enum { MD_RANK_UNKNOWN = -1 };

typedef enum md_type_kind {
    MD_TYPE_UNKNOWN,
    MD_TYPE_TENSOR,
    MD_TYPE_SPARSE_TENSOR,
    MD_TYPE_SEQUENCE,
    MD_TYPE_MAP,
    MD_TYPE_OPTIONAL,
    MD_TYPE_OPAQUE,
} md_type_kind;

typedef struct md_type {
    md_type_kind kind;
    md_dtype dtype; /* Of a tensor's elements, or a map's keys. */
    int rank;       /* MD_RANK_UNKNOWN unless it is a tensor of known rank. */
    /* In a declared type these are the source's own words: one may be negative, and a symbol's
     * name may be an expression. */
    const md_dim *dims;
    const struct md_type *element; /* Of a sequence, map or optional; it may be NULL. */
    const struct md_attrs *meta;   /* NULL, or what else the source said of it. */
} md_type;

extern const md_type md_type_unknown;

/* `dims` is copied. NULL makes every size unknown. */
MD_MUST_USE md_status md_type_tensor(md_arena *arena, md_dtype dtype, int rank, const md_dim *dims,
                                     const md_type **out_type);
MD_MUST_USE md_status md_type_of_tensor(md_arena *arena, const md_tensor *tensor,
                                        const md_type **out_type);
MD_MUST_USE md_status md_type_container(md_arena *arena, md_type_kind kind, md_dtype key,
                                        const md_type *element, const md_type **out_type);

/* Whether both are tensors whose shapes are equal for every value of the symbols. */
bool md_type_same_shape(const md_type *a, const md_type *b);
/* Whether they say the same, as written: unknown parts count as equal. Accepts NULL. */
bool md_type_identical(const md_type *a, const md_type *b);
/* Whether no value could have both types. */
bool md_type_conflicts(const md_type *a, const md_type *b);
/* The number of elements, if every size is an integer. */
bool md_type_count(const md_type *type, int64_t *out_count);

/* "float32[N, 3]", "float32[...]", "sequence(int64[2])" */
void md_type_print(md_text *text, const md_type *type);
MD_MUST_USE md_status md_type_describe(md_arena *arena, const md_type *type, md_str *out_text);

#endif
