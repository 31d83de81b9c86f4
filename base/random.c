#include "base/random.h"

#include <math.h>

uint64_t md_random_next(md_random *random) {
    random->state += 0x9E3779B97F4A7C15U;
    uint64_t word = random->state;
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9U;
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBU;
    return word ^ (word >> 31);
}

uint64_t md_random_below(md_random *random, uint64_t limit) {
    return md_random_next(random) % limit;
}

double md_random_uniform(md_random *random) {
    return (double)(md_random_next(random) >> 11) * 0x1p-53;
}

double md_random_normal(md_random *random) {
    double radius = sqrt(-2 * log(1 - md_random_uniform(random)));
    return radius * cos(2 * M_PI * md_random_uniform(random));
}
