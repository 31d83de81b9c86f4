#include "base/allocator.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_BLOCK_BYTES = 4 << 20 };

/* Huge pages spare a walk over a large graph most of its misses in the page tables. The advice
 * covers whole pages, since splitting a block's mapping would make the next realloc copy it. */
static void ask_for_huge_pages(char *block, size_t size_bytes) {
    size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(block - lead, lead + size_bytes, MADV_HUGEPAGE);
}

static void *system_resize(void *self, void *block, size_t size_bytes) {
    void *resized = realloc(block, size_bytes);
    if (resized && size_bytes >= HUGE_BLOCK_BYTES)
        ask_for_huge_pages(resized, size_bytes);
    return resized;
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
