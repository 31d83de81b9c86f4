/* Memory that is freed all at once, and growable arrays that live in it. */
#ifndef MD_BASE_ARENA_H
#define MD_BASE_ARENA_H

#include "base/allocator.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct md_arena {
    const md_allocator *allocator;
    struct md_arena_block *blocks;
    struct md_arena_cleanup *cleanups;
    struct md_mapping *mappings; /* The files that md_file_map has mapped in it. */
    /* May be NULL. Hears of long work in this arena, and in the models that are made in it. */
    const struct md_progress *progress;
    char *next;
    size_t left_bytes;
    size_t total_bytes;
} md_arena;

void md_arena_init(md_arena *arena, const md_allocator *allocator); /* Allocates nothing. */
void md_arena_deinit(md_arena *arena);
/* Frees all that was allocated, and keeps one small block so that reuse is cheap. */
void md_arena_reset(md_arena *arena);

/* Zeroed and aligned for any scalar. Checks count * size. NULL only on failure, even for none. */
void *md_arena_array(md_arena *arena, size_t count, size_t size_bytes);
void *md_arena_copy(md_arena *arena, const void *items, size_t count, size_t size_bytes);

/* Calls `cleanup(resource)` when the arena ends, latest first; on failure, calls it at once. */
MD_MUST_USE md_status md_arena_defer(md_arena *arena, void (*cleanup)(void *), void *resource);

/* Points `target` at `count` zeroed items, or returns out-of-memory from the caller. */
#define MD_NEW(arena, target, count)                                                               \
    MD_NEED((target) = md_arena_array((arena), (count), sizeof *(target)))

/* A growable array, empty when zeroed. Growing moves the items. */
#define MD_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends to an MD_VEC, or returns out-of-memory from the caller. */
#define MD_PUSH(arena, vec, ...)                                                                   \
    do {                                                                                           \
        if ((vec)->count == (vec)->capacity) {                                                     \
            void *grown_ =                                                                         \
                md_arena_grow((arena), (vec)->items, &(vec)->capacity, sizeof *(vec)->items);      \
            MD_NEED(grown_);                                                                       \
            (vec)->items = grown_;                                                                 \
        }                                                                                          \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

/* Copies a full array to one of twice the capacity. On failure: NULL, and nothing changes. */
void *md_arena_grow(md_arena *arena, const void *items, size_t *capacity, size_t size_bytes);

#endif
