#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK_BYTES = 2048,
    KEPT_BLOCK_BYTES = 1 << 20,
    /* Blocks grow to this once an arena holds as much, so that they can lie on huge pages. */
    LARGEST_BLOCK_BYTES = 16 << 20,
};

/* A gap after each allocation lets AddressSanitizer see overruns within a block. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { GAP_BYTES = 16 };
#else
enum { GAP_BYTES = 0 };
#endif

/* A test compiles this file with it, so that its allocator can refuse any one request. */
#ifdef MD_ARENA_BLOCK_EACH
enum { SHARES_BLOCKS = false };
#else
enum { SHARES_BLOCKS = true };
#endif

struct md_arena_block {
    _Alignas(ALIGNMENT) struct md_arena_block *next;
    size_t size_bytes;
};

struct md_arena_cleanup {
    struct md_arena_cleanup *next;
    void (*run)(void *);
    void *resource;
};

void md_arena_init(md_arena *arena, const md_allocator *allocator) {
    *arena = (md_arena){.allocator = allocator};
}

static void release_block(md_arena *arena, struct md_arena_block *block) {
    ASAN_UNPOISON_MEMORY_REGION(block + 1, block->size_bytes);
    md_release(arena->allocator, block);
}

void md_arena_reset(md_arena *arena) {
    for (struct md_arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->run(cleanup->resource);
    struct md_arena_block *kept = NULL;
    for (struct md_arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (SHARES_BLOCKS && !kept && block->size_bytes <= KEPT_BLOCK_BYTES)
            kept = block;
        else
            release_block(arena, block);
    }
    *arena = (md_arena){.allocator = arena->allocator, .progress = arena->progress};
    if (!kept)
        return;
    kept->next = NULL;
    arena->blocks = kept;
    arena->next = (char *)(kept + 1);
    arena->left_bytes = arena->total_bytes = kept->size_bytes;
    ASAN_POISON_MEMORY_REGION(arena->next, kept->size_bytes);
}

void md_arena_deinit(md_arena *arena) {
    md_arena_reset(arena);
    if (arena->blocks)
        release_block(arena, arena->blocks);
    md_arena_init(arena, arena->allocator);
}

static char *add_block(md_arena *arena, size_t size_bytes) {
    struct md_arena_block *block = md_allocate(arena->allocator, sizeof *block + size_bytes);
    if (!block)
        return NULL;
    *block = (struct md_arena_block){arena->blocks, size_bytes};
    arena->blocks = block;
    arena->total_bytes += size_bytes;
    ASAN_POISON_MEMORY_REGION(block + 1, size_bytes);
    return (char *)(block + 1);
}

static char *take(md_arena *arena, size_t size_bytes) {
    size_t padded = (size_bytes + GAP_BYTES + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (padded == 0)
        padded = ALIGNMENT;
    if (padded > arena->left_bytes) {
        size_t block_bytes = arena->total_bytes + FIRST_BLOCK_BYTES;
        if (block_bytes > KEPT_BLOCK_BYTES)
            block_bytes =
                block_bytes > LARGEST_BLOCK_BYTES ? LARGEST_BLOCK_BYTES : KEPT_BLOCK_BYTES;
        /* A large request gets a block of its own, so the current block is not abandoned. */
        if (padded > block_bytes / 2 || !SHARES_BLOCKS)
            return add_block(arena, padded);
        char *fresh = add_block(arena, block_bytes);
        if (!fresh)
            return NULL;
        arena->next = fresh;
        arena->left_bytes = block_bytes;
    }
    char *memory = arena->next;
    arena->next += padded;
    arena->left_bytes -= padded;
    return memory;
}

static void *take_array(md_arena *arena, size_t count, size_t size_bytes) {
    size_t total;
    if (__builtin_mul_overflow(count, size_bytes, &total) || total > PTRDIFF_MAX / 2)
        return NULL;
    char *memory = take(arena, total);
    if (memory)
        ASAN_UNPOISON_MEMORY_REGION(memory, total);
    return memory;
}

void *md_arena_array(md_arena *arena, size_t count, size_t size_bytes) {
    void *memory = take_array(arena, count, size_bytes);
    return memory ? memset(memory, 0, count * size_bytes) : NULL;
}

void *md_arena_copy(md_arena *arena, const void *items, size_t count, size_t size_bytes) {
    void *memory = take_array(arena, count, size_bytes);
    if (memory && count && size_bytes)
        memcpy(memory, items, count * size_bytes);
    return memory;
}

void *md_arena_grow(md_arena *arena, const void *items, size_t *capacity, size_t size_bytes) {
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *memory = take_array(arena, larger, size_bytes);
    if (!memory)
        return NULL;
    if (*capacity)
        memcpy(memory, items, *capacity * size_bytes);
    *capacity = larger;
    return memory;
}

md_status md_arena_defer(md_arena *arena, void (*cleanup)(void *), void *resource) {
    struct md_arena_cleanup *entry = md_arena_array(arena, 1, sizeof *entry);
    if (!entry) {
        cleanup(resource);
        return md_out_of_memory();
    }
    *entry = (struct md_arena_cleanup){arena->cleanups, cleanup, resource};
    arena->cleanups = entry;
    return MD_OK;
}
