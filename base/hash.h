/* XXH3, 64 bits: the hash in tables, ids and files. It is not cryptographic. */
#ifndef MD_BASE_HASH_H
#define MD_BASE_HASH_H

#include "base/str.h"

uint64_t md_hash(md_str bytes);
/* Chains hashes: the result depends on `seed` and on the bytes. */
uint64_t md_hash_more(uint64_t seed, md_str bytes);
uint64_t md_hash_word(uint64_t seed, uint64_t word);

/* Gives the same result as md_hash for bytes that come in parts. It ends with the arena. */
typedef struct md_hasher md_hasher;
MD_MUST_USE md_status md_hasher_create(md_arena *arena, md_hasher **out_hasher);
void md_hasher_reset(md_hasher *hasher);
void md_hasher_add(md_hasher *hasher, md_str bytes);
uint64_t md_hasher_result(const md_hasher *hasher);

#endif
