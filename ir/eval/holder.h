/* Run-time values with counted readers, so that each is freed as soon as nothing needs it, and a
 * sequence shares its tensors instead of copying them. An object without a holder is borrowed: a
 * constant, or an input of the whole evaluation. */
#ifndef MD_IR_EVAL_HOLDER_H
#define MD_IR_EVAL_HOLDER_H

#include "ir/object.h"

/* Knows every live holder, so that a failure needs no clean-up but md_heap_deinit. */
typedef struct md_heap {
    const md_allocator *allocator;
    struct md_holder *first;
} md_heap;

void md_heap_deinit(md_heap *heap);

/* A zeroed tensor with one reader. Its strings may be borrowed until it is first kept. */
MD_MUST_USE md_status md_heap_create_tensor(md_heap *heap, md_dtype dtype, int rank,
                                            const int64_t *dims, md_object *out_object,
                                            md_tensor **out_tensor);
/* The same with the type and shape of `like`, for a caller that writes every element. */
MD_MUST_USE md_status md_heap_create_blank(md_heap *heap, const md_tensor *like,
                                           md_object *out_object, md_tensor **out_tensor);
/* A raw copy with one reader, of a tensor in any encoding. */
MD_MUST_USE md_status md_heap_copy_tensor(md_heap *heap, const md_tensor *tensor,
                                          md_object *out_copy);

/* Gives the same value with one more reader. Its tensors are raw and aligned, and it no longer
 * borrows a list of items or a map's keys. */
MD_MUST_USE md_status md_heap_keep(md_heap *heap, md_object object, md_object *out_kept);

/* Drops one reader, now or when `arena` ends. A borrowed object is left alone. */
void md_object_release(md_object object);
MD_MUST_USE md_status md_object_release_with(md_arena *arena, md_object object);

#endif
