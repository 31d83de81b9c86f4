/* Work across the lanes of one vector. */
#ifndef MD_BACKENDS_CPU_LOOPS_SIMD_LANES_H
#define MD_BACKENDS_CPU_LOOPS_SIMD_LANES_H

#include "backends/cpu/loops/simd.h"

MD_INLINE md_ivec md_lane_numbers(void) {
    static const int32_t numbers[MD_MOST_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
    return (md_ivec)md_vec_load(numbers);
}

/* The first `count` lanes, which are fewer than all, and `filler` in the rest. */
MD_INLINE md_vec md_vec_first(md_vec x, size_t count, float filler) {
    return md_vec_select(md_lane_numbers() < (int32_t)count, x, md_vec_splat(filler));
}

MD_INLINE md_vec md_vec_swap_pairs(md_vec x) {
#if MD_LANES == 16
    return __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14);
#elif MD_LANES == 8
    return __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6);
#else
    return __builtin_shufflevector(x, x, 1, 0, 3, 2);
#endif
}

/* Combines all the lanes, into every lane. */
MD_INLINE md_vec md_vec_across(md_vec x, md_vec (*combine)(md_vec a, md_vec b)) {
#if MD_LANES == 16
    x = combine(
        x, __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7));
    x = combine(
        x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11));
    x = combine(
        x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13));
#elif MD_LANES == 8
    x = combine(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
    x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
#else
    x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
#endif
    return combine(x, md_vec_swap_pairs(x));
}

#endif
