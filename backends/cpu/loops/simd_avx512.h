/* simd.h's functions for AVX-512 F, BW, DQ and VL. */
#ifndef MD_BACKENDS_CPU_LOOPS_SIMD_AVX512_H
#define MD_BACKENDS_CPU_LOOPS_SIMD_AVX512_H

#include <immintrin.h>

MD_INLINE md_vec md_vec_splat(float value) {
    return _mm512_set1_ps(value);
}

MD_INLINE md_vec md_vec_fma(md_vec a, md_vec b, md_vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

MD_INLINE md_vec md_vec_min(md_vec a, md_vec b) {
    return _mm512_min_ps(a, b);
}

MD_INLINE md_vec md_vec_max(md_vec a, md_vec b) {
    return _mm512_max_ps(a, b);
}

MD_INLINE md_vec md_vec_select(md_ivec mask, md_vec a, md_vec b) {
    return _mm512_mask_blend_ps(_mm512_movepi32_mask((__m512i)mask), b, a);
}

MD_INLINE bool md_vec_any(md_ivec mask) {
    return _mm512_movepi32_mask((__m512i)mask) != 0;
}

MD_INLINE md_vec md_vec_sqrt(md_vec x) {
    return _mm512_sqrt_ps(x);
}

MD_INLINE md_vec md_vec_floor(md_vec x) {
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

MD_INLINE md_vec md_vec_round(md_vec x) {
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

MD_INLINE md_vec md_vec_load_part(const void *source, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), source);
}

MD_INLINE void md_vec_store_part(void *target, md_vec value, size_t count) {
    _mm512_mask_storeu_ps(target, (__mmask16)((1U << count) - 1), value);
}

MD_INLINE md_vec md_vec_load_half(const void *source) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(source));
}

MD_INLINE void md_vec_store_half(void *target, md_vec value) {
    _mm256_storeu_si256(target, _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

MD_INLINE md_ivec md_ivec_dot_pairs(md_ivec a, md_ivec b) {
    return (md_ivec)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

MD_INLINE md_uvec md_uvec_load_bytes(const void *source) {
    return (md_uvec)_mm512_cvtepu8_epi32(_mm_loadu_si128(source));
}

MD_INLINE md_uvec md_uvec_load_shorts(const void *source) {
    return (md_uvec)_mm512_cvtepu16_epi32(_mm256_loadu_si256(source));
}

MD_INLINE void md_uvec_store_bytes(void *target, md_uvec value) {
    _mm_storeu_si128(target, _mm512_cvtepi32_epi8((__m512i)value));
}

MD_INLINE void md_uvec_store_shorts(void *target, md_uvec value) {
    _mm256_storeu_si256(target, _mm512_cvtepi32_epi16((__m512i)value));
}

#endif
