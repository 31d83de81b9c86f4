#include "backends/cpu/loops/half.h"

#include "backends/cpu/loops/simd.h"

static void widen(float *target, const void *halves, size_t count) {
    const char *source = halves;
    for (; count >= MD_LANES; count -= MD_LANES, source += 2 * MD_LANES, target += MD_LANES)
        md_vec_store(target, md_vec_load_half(source));
    if (count) {
        uint16_t rest[MD_LANES] = {0};
        memcpy(rest, source, 2 * count);
        md_vec_store_part(target, md_vec_load_half(rest), count);
    }
}

static void narrow(void *halves, const float *source, size_t count) {
    char *target = halves;
    for (; count >= MD_LANES; count -= MD_LANES, source += MD_LANES, target += 2 * MD_LANES)
        md_vec_store_half(target, md_vec_load(source));
    if (count) {
        uint16_t rest[MD_LANES];
        md_vec_store_half(rest, md_vec_load_part(source, count));
        memcpy(target, rest, 2 * count);
    }
}

const md_half_loops MD_LOOPS_NAME(md_half) = {widen, narrow};
