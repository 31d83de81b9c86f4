/* Hash tables in an arena, empty when zeroed. Values are pointers, and NULL means absent, so
 * putting NULL removes a key. They cannot be iterated: no result may depend on a hash's order. */
#ifndef MD_BASE_MAP_H
#define MD_BASE_MAP_H

#include "base/str.h"

/* Keyed by bytes, which are borrowed and must outlive the map. */
typedef struct md_map {
    struct md_map_slot *slots;
    uint32_t slot_count;
    uint32_t count, capacity; /* Of entries. */
} md_map;

void *md_map_get(const md_map *map, md_str key);
MD_MUST_USE md_status md_map_put(md_map *map, md_arena *arena, md_str key, const void *value);
/* Makes room for this many more keys, which spares a large map its growing. */
MD_MUST_USE md_status md_map_reserve(md_map *map, md_arena *arena, size_t count);

/* Keyed by a word: an integer, a hash or an address. */
typedef struct md_word_map {
    md_map table;
} md_word_map;

void *md_word_map_get(const md_word_map *map, uint64_t key);
MD_MUST_USE md_status md_word_map_put(md_word_map *map, md_arena *arena, uint64_t key,
                                      const void *value);

static inline md_status md_word_map_reserve(md_word_map *map, md_arena *arena, size_t count) {
    return md_map_reserve(&map->table, arena, count);
}

static inline uint64_t md_word_of(const void *address) {
    return (uint64_t)(uintptr_t)address;
}

#endif
