/* simd.h's functions for AVX2 with FMA and F16C. */
#ifndef MD_BACKENDS_CPU_LOOPS_SIMD_AVX2_H
#define MD_BACKENDS_CPU_LOOPS_SIMD_AVX2_H

#include <immintrin.h>

MD_INLINE md_vec md_vec_splat(float value) {
    return _mm256_set1_ps(value);
}

MD_INLINE md_vec md_vec_fma(md_vec a, md_vec b, md_vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

MD_INLINE md_vec md_vec_min(md_vec a, md_vec b) {
    return _mm256_min_ps(a, b);
}

MD_INLINE md_vec md_vec_max(md_vec a, md_vec b) {
    return _mm256_max_ps(a, b);
}

MD_INLINE md_vec md_vec_select(md_ivec mask, md_vec a, md_vec b) {
    return _mm256_blendv_ps(b, a, (md_vec)mask);
}

MD_INLINE bool md_vec_any(md_ivec mask) {
    return _mm256_movemask_ps((md_vec)mask) != 0;
}

MD_INLINE md_vec md_vec_sqrt(md_vec x) {
    return _mm256_sqrt_ps(x);
}

MD_INLINE md_vec md_vec_floor(md_vec x) {
    return _mm256_floor_ps(x);
}

MD_INLINE md_vec md_vec_round(md_vec x) {
    return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

MD_INLINE md_vec md_vec_load_part(const void *source, size_t count) {
    md_ivec mask = (md_ivec){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count;
    return _mm256_maskload_ps(source, (__m256i)mask);
}

/* In pieces, since AMD's masked store is slow. */
MD_INLINE void md_vec_store_part(void *target, md_vec value, size_t count) {
    char *next = target;
    __m128i rest = (__m128i)_mm256_castps256_ps128(value);
    if (count & 8)
        md_vec_store(target, value);
    if (count & 4) {
        _mm_storeu_si128((__m128i_u *)next, rest);
        rest = (__m128i)_mm256_extractf128_ps(value, 1);
        next += 16;
    }
    if (count & 2) {
        _mm_storel_epi64((__m128i_u *)next, rest);
        rest = _mm_unpackhi_epi64(rest, rest);
        next += 8;
    }
    if (count & 1) {
        int32_t last = _mm_cvtsi128_si32(rest);
        memcpy(next, &last, sizeof last);
    }
}

MD_INLINE md_vec md_vec_load_half(const void *source) {
    return _mm256_cvtph_ps(_mm_loadu_si128(source));
}

MD_INLINE void md_vec_store_half(void *target, md_vec value) {
    _mm_storeu_si128(target, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

MD_INLINE md_ivec md_ivec_dot_pairs(md_ivec a, md_ivec b) {
    return (md_ivec)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

MD_INLINE md_uvec md_uvec_load_bytes(const void *source) {
    return (md_uvec)_mm256_cvtepu8_epi32(_mm_loadl_epi64(source));
}

MD_INLINE md_uvec md_uvec_load_shorts(const void *source) {
    return (md_uvec)_mm256_cvtepu16_epi32(_mm_loadu_si128(source));
}

MD_INLINE __m128i md_uvec_packed(md_uvec value) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)value),
                            _mm256_extracti128_si256((__m256i)value, 1));
}

MD_INLINE void md_uvec_store_bytes(void *target, md_uvec value) {
    __m128i shorts = md_uvec_packed(value & 0xff);
    _mm_storel_epi64(target, _mm_packus_epi16(shorts, shorts));
}

MD_INLINE void md_uvec_store_shorts(void *target, md_uvec value) {
    _mm_storeu_si128(target, md_uvec_packed(value & 0xffff));
}

#endif
