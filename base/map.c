#include "base/map.h"

#include "base/hash.h"

struct md_map_slot {
    uint64_t hash;
    md_str key; /* An unused slot has no key data. */
    void *value;
};

static struct md_map_slot *find_slot(const md_map *map, uint64_t hash, md_str key) {
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct md_map_slot *slot = &map->slots[at];
        if (!slot->key.data || (slot->hash == hash && md_str_equal(slot->key, key)))
            return slot;
    }
}

static md_status grow(md_map *map, md_arena *arena) {
    md_map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8};
    MD_NEW(arena, larger.slots, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key.data)
            *find_slot(&larger, map->slots[i].hash, map->slots[i].key) = map->slots[i];
    *map = larger;
    return MD_OK;
}

static md_status put(md_map *map, md_arena *arena, uint64_t hash, md_str key, const void *value) {
    if (4 * map->count >= 3 * map->capacity)
        MD_TRY(grow(map, arena));
    struct md_map_slot *slot = find_slot(map, hash, key);
    map->count += !slot->key.data;
    *slot = (struct md_map_slot){hash, key.data ? key : MD_STR(""), (void *)value};
    return MD_OK;
}

void *md_map_get(const md_map *map, md_str key) {
    return map->count ? find_slot(map, md_hash(key), key)->value : NULL;
}

md_status md_map_put(md_map *map, md_arena *arena, md_str key, const void *value) {
    return put(map, arena, md_hash(key), key, value);
}

/* One to one, so equal hashes mean equal words and the word itself need not be kept. */
static uint64_t scramble(uint64_t word) {
    word = (word ^ (word >> 32)) * 0x9E3779B97F4A7C15U;
    return word ^ (word >> 29);
}

void *md_word_map_get(const md_word_map *map, uint64_t key) {
    return map->table.count ? find_slot(&map->table, scramble(key), MD_STR(""))->value : NULL;
}

md_status md_word_map_put(md_word_map *map, md_arena *arena, uint64_t key, const void *value) {
    return put(&map->table, arena, scramble(key), MD_STR(""), value);
}
