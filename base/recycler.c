#include "base/recycler.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdint.h>
#include <string.h>

typedef struct md_recycled {
    alignas(max_align_t) struct md_recycled *next;
    size_t size_class;
} md_recycled;

/* Four classes to each power of two, so that at most a fifth is wasted. */
static size_t size_of_class(size_t size_class) {
    return (4 + size_class % 4) << (size_class / 4);
}

static size_t class_of_size(size_t size_bytes) {
    if (size_bytes <= 32)
        return 12;
    size_t last = size_bytes - 1;
    size_t shift = (size_t)(61 - __builtin_clzll(last));
    return 4 * shift + (last >> shift) - 3;
}

static void release(void *self, void *block) {
    md_recycler *recycler = self;
    md_recycled *header = (md_recycled *)block - 1;
    header->next = recycler->free_blocks[header->size_class];
    recycler->free_blocks[header->size_class] = header;
    ASAN_POISON_MEMORY_REGION(block, size_of_class(header->size_class));
}

static void *resize(void *self, void *block, size_t size_bytes) {
    md_recycler *recycler = self;
    if (size_bytes > PTRDIFF_MAX / 2)
        return NULL;
    size_t size_class = class_of_size(size_bytes);
    md_recycled *header = recycler->free_blocks[size_class];
    if (header)
        recycler->free_blocks[size_class] = header->next;
    else
        header = md_allocate(recycler->parent, sizeof *header + size_of_class(size_class));
    if (!header)
        return NULL;
    header->size_class = size_class;
    ASAN_POISON_MEMORY_REGION(header + 1, size_of_class(size_class));
    ASAN_UNPOISON_MEMORY_REGION(header + 1, size_bytes);
    if (block) {
        size_t old_bytes = size_of_class(((md_recycled *)block - 1)->size_class);
        ASAN_UNPOISON_MEMORY_REGION(block, old_bytes);
        memcpy(header + 1, block, old_bytes < size_bytes ? old_bytes : size_bytes);
        release(self, block);
    }
    return header + 1;
}

void md_recycler_init(md_recycler *recycler, const md_allocator *parent) {
    *recycler = (md_recycler){{resize, release, recycler}, parent};
}

void md_recycler_deinit(md_recycler *recycler) {
    for (size_t size_class = 0; size_class < MD_RECYCLER_CLASSES; size_class++) {
        while (recycler->free_blocks[size_class]) {
            md_recycled *header = recycler->free_blocks[size_class];
            recycler->free_blocks[size_class] = header->next;
            ASAN_UNPOISON_MEMORY_REGION(header + 1, size_of_class(size_class));
            md_release(recycler->parent, header);
        }
    }
}
