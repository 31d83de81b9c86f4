/* XXH3 picks its vector width when it is compiled, so this file alone is compiled for AVX2. */
#include "base/hash_wide.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void md_hash_update_wide(void *state, const void *bytes, size_t size_bytes) {
    XXH3_64bits_update(state, bytes, size_bytes);
}
