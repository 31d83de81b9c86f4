/* A small index is probed, and the entries lie apart from it in the order of their coming. So a
 * large map keeps its index, and the entries that were added lately, in the cache. */
#include "base/map.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 6 };

struct md_map_slot {
    uint32_t hash;
    uint32_t number; /* Of its entry, from 1. An unused slot has none. */
};

/* They follow the slots in one allocation. */
typedef struct entry {
    md_str key; /* A word has no data, and stands in the size. */
    void *value;
} entry;

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "a word fits in a key's size");

static entry *entries_of(const md_map *map) {
    return (entry *)(map->slots + map->slot_count);
}

static bool same_key(md_str a, md_str b) {
    return a.data ? md_str_equal(a, b) : a.size == b.size;
}

static struct md_map_slot *find_slot(const md_map *map, uint32_t hash, md_str key) {
    size_t mask = map->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct md_map_slot *slot = &map->slots[at];
        if (!slot->number ||
            (slot->hash == hash && same_key(entries_of(map)[slot->number - 1].key, key)))
            return slot;
    }
}

static md_status grow(md_map *map, md_arena *arena, size_t capacity) {
    if (capacity > UINT32_MAX / 4)
        return md_out_of_memory();
    md_map larger = {.slot_count = 8, .count = map->count, .capacity = (uint32_t)capacity};
    while (larger.slot_count / 4 * 3 < larger.capacity)
        larger.slot_count *= 2;
    MD_NEW(arena, larger.slots,
           larger.slot_count + capacity * sizeof(entry) / sizeof *larger.slots);
    if (map->count)
        memcpy(entries_of(&larger), entries_of(map), map->count * sizeof(entry));
    size_t mask = larger.slot_count - 1;
    for (size_t i = 0; i < map->slot_count; i++) {
        if (!map->slots[i].number)
            continue;
        size_t at = map->slots[i].hash & mask;
        while (larger.slots[at].number)
            at = (at + 1) & mask;
        larger.slots[at] = map->slots[i];
    }
    *map = larger;
    return MD_OK;
}

md_status md_map_reserve(md_map *map, md_arena *arena, size_t count) {
    if (count <= map->capacity - map->count)
        return MD_OK;
    size_t doubled = map->capacity ? 2 * (size_t)map->capacity : FIRST_CAPACITY;
    return grow(map, arena, count > doubled - map->count ? map->count + count : doubled);
}

static void *get(const md_map *map, uint32_t hash, md_str key) {
    uint32_t number = find_slot(map, hash, key)->number;
    return number ? entries_of(map)[number - 1].value : NULL;
}

static md_status put(md_map *map, md_arena *arena, uint32_t hash, md_str key, const void *value) {
    MD_TRY(md_map_reserve(map, arena, 1));
    struct md_map_slot *slot = find_slot(map, hash, key);
    if (!slot->number)
        *slot = (struct md_map_slot){hash, ++map->count};
    entries_of(map)[slot->number - 1] = (entry){key, (void *)value};
    return MD_OK;
}

void *md_map_get(const md_map *map, md_str key) {
    return map->count ? get(map, (uint32_t)md_hash(key), key) : NULL;
}

md_status md_map_put(md_map *map, md_arena *arena, md_str key, const void *value) {
    return put(map, arena, (uint32_t)md_hash(key), key.data ? key : MD_STR(""), value);
}

static uint32_t hash_word(uint64_t word) {
    word = (word ^ (word >> 32)) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(word ^ (word >> 29));
}

void *md_word_map_get(const md_word_map *map, uint64_t key) {
    return map->table.count ? get(&map->table, hash_word(key), (md_str){NULL, key}) : NULL;
}

md_status md_word_map_put(md_word_map *map, md_arena *arena, uint64_t key, const void *value) {
    return put(&map->table, arena, hash_word(key), (md_str){NULL, key}, value);
}
