/* Where memory comes from. Callers supply one; tests supply one that fails. */
#ifndef MD_BASE_ALLOCATOR_H
#define MD_BASE_ALLOCATOR_H

#include <stddef.h>

typedef struct md_allocator {
    /* As realloc, for a size above zero. On failure it returns NULL and `block` stays valid. */
    void *(*resize)(void *self, void *block, size_t size_bytes);
    void (*release)(void *self, void *block);
    void *self;
} md_allocator;

const md_allocator *md_system_allocator(void);

/* Not zeroed. NULL on failure. */
void *md_allocate(const md_allocator *allocator, size_t size_bytes);
void *md_resize(const md_allocator *allocator, void *block, size_t size_bytes);
void md_release(const md_allocator *allocator, void *block); /* Accepts NULL. */

#endif
