#include "base/hash.h"

#include "base/hash_wide.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct md_hasher {
    XXH3_state_t state;
};

uint64_t md_hash(md_str bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

uint64_t md_hash_more(uint64_t seed, md_str bytes) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

uint64_t md_hash_word(uint64_t seed, uint64_t word) {
    return XXH3_64bits_withSeed(&word, sizeof word, seed);
}

md_status md_hasher_create(md_arena *arena, md_hasher **out_hasher) {
    /* The state needs a wider alignment than an arena gives. */
    const size_t alignment = _Alignof(md_hasher);
    char *memory;
    MD_NEW(arena, memory, sizeof(md_hasher) + alignment);
    *out_hasher = (void *)(memory + (alignment - (uintptr_t)memory % alignment));
    md_hasher_reset(*out_hasher);
    return MD_OK;
}

void md_hasher_reset(md_hasher *hasher) {
    XXH3_64bits_reset(&hasher->state);
}

static bool has_wide_vectors(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

void md_hasher_add(md_hasher *hasher, md_str bytes) {
    if (has_wide_vectors())
        md_hash_update_wide(&hasher->state, bytes.data, bytes.size);
    else
        XXH3_64bits_update(&hasher->state, bytes.data, bytes.size);
}

uint64_t md_hasher_result(const md_hasher *hasher) {
    return XXH3_64bits_digest(&hasher->state);
}
