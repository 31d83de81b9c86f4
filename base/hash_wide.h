/* For hash.c alone. */
#ifndef MD_BASE_HASH_WIDE_H
#define MD_BASE_HASH_WIDE_H

#include <stddef.h>

/* XXH3_64bits_update. On x86-64 it needs AVX2. */
void md_hash_update_wide(void *state, const void *bytes, size_t size_bytes);

#endif
