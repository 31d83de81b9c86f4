#include "base/allocator.h"

#include <stdlib.h>

static void *system_resize(void *self, void *block, size_t size_bytes) {
    return realloc(block, size_bytes);
}

static void system_release(void *self, void *block) {
    free(block);
}

const md_allocator *md_system_allocator(void) {
    static const md_allocator system = {system_resize, system_release, NULL};
    return &system;
}

void *md_allocate(const md_allocator *allocator, size_t size_bytes) {
    return md_resize(allocator, NULL, size_bytes);
}

void *md_resize(const md_allocator *allocator, void *block, size_t size_bytes) {
    return allocator->resize(allocator->self, block, size_bytes ? size_bytes : 1);
}

void md_release(const md_allocator *allocator, void *block) {
    if (block)
        allocator->release(allocator->self, block);
}
