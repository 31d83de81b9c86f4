/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef MD_BASE_RANDOM_H
#define MD_BASE_RANDOM_H

#include <stdint.h>

typedef struct md_random {
    uint64_t state; /* Start it at the seed. */
} md_random;

uint64_t md_random_next(md_random *random);
uint64_t md_random_below(md_random *random, uint64_t limit); /* limit > 0 */
double md_random_uniform(md_random *random);                 /* In [0, 1). */
double md_random_normal(md_random *random);

#endif
