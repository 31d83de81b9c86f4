/* A value at run time. Zeroed, it is an optional input or output that was left out. */
#ifndef MD_IR_OBJECT_H
#define MD_IR_OBJECT_H

#include "ir/type.h"

typedef struct md_object {
    md_type_kind kind;       /* A tensor, sequence, map or optional. */
    const md_tensor *tensor; /* A tensor's values, or a map's keys. */
    /* A sequence's elements, a map's values, or an optional's one value. */
    size_t count;
    const struct md_object *items;
    md_dtype dtype;           /* Of an empty sequence's tensors, where that is known. */
    struct md_holder *holder; /* The evaluator's count of readers; NULL outside it. */
} md_object;

static inline md_object md_object_of(const md_tensor *tensor) {
    return (md_object){.kind = MD_TYPE_TENSOR, .tensor = tensor};
}

/* A copy that shares nothing with `object`. */
MD_MUST_USE md_status md_object_clone(md_arena *arena, md_object object, md_object *out_copy);
/* Its exact type. A sequence's element type keeps only the sizes that all its items share. */
MD_MUST_USE md_status md_type_of_object(md_arena *arena, md_object object,
                                        const md_type **out_type);

#endif
