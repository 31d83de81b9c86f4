/* Vectors of the instruction set that this file is being compiled for.
 *
 * They are GCC's own, so + - * / & | << >>, comparisons, subscripts and casts (which keep the bits)
 * work on them. What has no operator is a function here or in the set's own header, which defines:
 *
 *   md_vec_splat(x)                  x in every lane
 *   md_vec_fma(a, b, c)              a * b + c, rounded once where the set can
 *   md_vec_min(a, b), md_vec_max     b if either is NaN
 *   md_vec_select(mask, a, b)        a where a comparison held, else b
 *   md_vec_any(mask)                 whether it held in any lane
 *   md_vec_sqrt, md_vec_floor, md_vec_round (halves to even)
 *   md_vec_load_part(p, n)           the first n lanes (0 to MD_LANES), and zeros
 *   md_vec_store_part(p, v, n)
 *   md_vec_load_half, md_vec_store_half      from and to float16
 *   md_uvec_load_bytes, _shorts      unsigned integers of 8 or 16 bits, one to a lane
 *   md_uvec_store_bytes, _shorts     the low bits of each lane
 *   md_ivec_dot_pairs(a, b)          each lane as two int16: the sum of their products
 *
 * No load or store needs any alignment. */
#ifndef MD_BACKENDS_CPU_LOOPS_SIMD_H
#define MD_BACKENDS_CPU_LOOPS_SIMD_H

#include "backends/cpu/isa.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(MD_FOR_AVX512)
#define MD_LOOPS_NAME(name) name##_avx512
#define MD_LANES 16
#elif defined(MD_FOR_AVX2)
#define MD_LOOPS_NAME(name) name##_avx2
#define MD_LANES 8
#else
#define MD_LOOPS_NAME(name) name##_portable
#define MD_LANES MD_PORTABLE_LANES
#endif

/* How many vector registers there are. */
#if MD_LANES == 16 || defined(__aarch64__)
#define MD_REGISTERS 32
#else
#define MD_REGISTERS 16
#endif

/* For a function whose constant arguments must shape its code. */
#define MD_INLINE static inline __attribute__((always_inline))
/* The same for a large one. The sanitizers would take long over its copies, so they get just one.
 */
#if defined(__SANITIZE_ADDRESS__)
#define MD_LARGE_INLINE static __attribute__((noinline))
#else
#define MD_LARGE_INLINE MD_INLINE
#endif
/* Before a loop of a constant length, whose arrays are to stay in registers. */
#define MD_UNROLL _Pragma("GCC unroll 32")

typedef float md_vec __attribute__((vector_size(4 * MD_LANES)));
typedef int32_t md_ivec __attribute__((vector_size(4 * MD_LANES))); /* Also a comparison's mask. */
typedef uint32_t md_uvec __attribute__((vector_size(4 * MD_LANES)));
typedef md_vec md_unaligned_vec __attribute__((aligned(1), may_alias));

MD_INLINE md_vec md_vec_load(const void *source) {
    return *(const md_unaligned_vec *)source;
}

MD_INLINE void md_vec_store(void *target, md_vec value) {
    *(md_unaligned_vec *)target = value;
}

#if defined(MD_FOR_AVX512)
#include "backends/cpu/loops/simd_avx512.h"
#elif defined(MD_FOR_AVX2)
#include "backends/cpu/loops/simd_avx2.h"
#else
#include "backends/cpu/loops/simd_portable.h"
#endif

MD_INLINE md_vec md_vec_zero(void) {
    return (md_vec){0};
}

MD_INLINE md_ivec md_ivec_splat(int32_t value) {
    return (md_ivec){0} + value;
}

MD_INLINE md_vec md_vec_abs(md_vec x) {
    return (md_vec)((md_ivec)x & INT32_MAX);
}

MD_INLINE md_vec md_vec_of_ints(md_ivec x) {
    return __builtin_convertvector(x, md_vec);
}

/* Truncates. Each lane must be in range. */
MD_INLINE md_ivec md_vec_to_ints(md_vec x) {
    return __builtin_convertvector(x, md_ivec);
}

/* As the _part forms, for any `count`. A whole vector takes the fast way. */
MD_INLINE md_vec md_vec_load_up_to(const void *source, size_t count) {
    return count >= MD_LANES ? md_vec_load(source) : md_vec_load_part(source, count);
}

MD_INLINE void md_vec_store_up_to(void *target, md_vec value, size_t count) {
    if (count >= MD_LANES)
        md_vec_store(target, value);
    else
        md_vec_store_part(target, value, count);
}

MD_INLINE float md_vec_sum(md_vec x) {
    typedef float quad __attribute__((vector_size(16)));
    union {
        md_vec whole;
        quad quads[MD_LANES / 4];
    } parts = {x};
    quad sum = parts.quads[0];
    MD_UNROLL
    for (int i = 1; i < MD_LANES / 4; i++)
        sum += parts.quads[i];
    sum += __builtin_shufflevector(sum, sum, 2, 3, 2, 3);
    return sum[0] + sum[1];
}

#endif
