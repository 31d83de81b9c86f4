/* simd.h's functions for any processor, in GCC's vector extensions alone. */
#ifndef MD_BACKENDS_CPU_LOOPS_SIMD_PORTABLE_H
#define MD_BACKENDS_CPU_LOOPS_SIMD_PORTABLE_H

typedef uint16_t md_half_vec __attribute__((vector_size(2 * MD_LANES)));

MD_INLINE md_vec md_vec_splat(float value) {
    return value - (md_vec){0}; /* Adding zero would lose the sign of -0. */
}

MD_INLINE md_vec md_vec_fma(md_vec a, md_vec b, md_vec c) {
#if defined(__aarch64__) && MD_LANES == 4 && !defined(__clang__)
    return __builtin_aarch64_fmav4sf(a, b, c);
#else
    return a * b + c;
#endif
}

MD_INLINE md_vec md_vec_select(md_ivec mask, md_vec a, md_vec b) {
    return (md_vec)((mask & (md_ivec)a) | (~mask & (md_ivec)b));
}

MD_INLINE md_vec md_vec_min(md_vec a, md_vec b) {
    return md_vec_select(a < b, a, b);
}

MD_INLINE md_vec md_vec_max(md_vec a, md_vec b) {
    return md_vec_select(a > b, a, b);
}

MD_INLINE bool md_vec_any(md_ivec mask) {
    int32_t any = 0;
    for (int i = 0; i < MD_LANES; i++)
        any |= mask[i];
    return any != 0;
}

MD_INLINE md_vec md_vec_sqrt(md_vec x) {
    for (int i = 0; i < MD_LANES; i++)
        x[i] = __builtin_sqrtf(x[i]);
    return x;
}

/* From 2^23 on, floats are whole numbers. */
MD_INLINE md_vec md_vec_round(md_vec x) {
    md_vec size = (md_vec)((md_ivec)x & INT32_MAX);
    md_vec rounded = md_vec_select(size < 0x1p23F, (size + 0x1p23F) - 0x1p23F, size);
    return (md_vec)((md_ivec)rounded | ((md_ivec)x & INT32_MIN));
}

MD_INLINE md_vec md_vec_floor(md_vec x) {
    md_vec rounded = md_vec_round(x);
    return md_vec_select(rounded > x, rounded - 1.0F, rounded);
}

MD_INLINE md_vec md_vec_load_part(const void *source, size_t count) {
    md_vec value = {0};
    memcpy(&value, source, count * sizeof(float));
    return value;
}

MD_INLINE void md_vec_store_part(void *target, md_vec value, size_t count) {
    memcpy(target, &value, count * sizeof(float));
}

MD_INLINE md_vec md_vec_load_half(const void *source) {
    md_half_vec halves;
    memcpy(&halves, source, sizeof halves);
    md_uvec bits = __builtin_convertvector(halves, md_uvec);
    /* The product moves the exponent to float32's bias, and normalises what was subnormal. */
    md_vec size = (md_vec)((bits & 0x7fff) << 13) * 0x1p112F;
    md_uvec not_finite = (md_uvec)(size >= 0x1p16F) & 0x7f800000;
    return (md_vec)((md_uvec)size | not_finite | (bits & 0x8000) << 16);
}

MD_INLINE void md_vec_store_half(void *target, md_vec value) {
    md_uvec bits = (md_uvec)value & 0x7fffffff;
    md_vec size = (md_vec)bits;
    md_uvec normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    /* Beside 0.5, a float32's last place is that of a subnormal float16. */
    md_uvec subnormal = (md_uvec)(size + 0.5F) & 0x7ff;
    md_uvec not_finite = ((md_uvec)(bits > 0x7f800000) & 0x200) | 0x7c00;
    md_vec finite = md_vec_select(size < 0x1p-14F, (md_vec)subnormal, (md_vec)normal);
    md_uvec result = (md_uvec)md_vec_select(size < 0x1p16F, finite, (md_vec)not_finite);
    result |= (md_uvec)value >> 16 & 0x8000;
    md_half_vec halves = __builtin_convertvector(result, md_half_vec);
    memcpy(target, &halves, sizeof halves);
}

MD_INLINE md_ivec md_ivec_dot_pairs(md_ivec a, md_ivec b) {
    md_ivec low = ((md_ivec)((md_uvec)a << 16) >> 16) * ((md_ivec)((md_uvec)b << 16) >> 16);
    return (md_ivec)((md_uvec)low + (md_uvec)((a >> 16) * (b >> 16)));
}

typedef uint8_t md_byte_vec __attribute__((vector_size(MD_LANES)));

MD_INLINE md_uvec md_uvec_load_bytes(const void *source) {
    md_byte_vec bytes;
    memcpy(&bytes, source, sizeof bytes);
    return __builtin_convertvector(__builtin_convertvector(bytes, md_half_vec), md_uvec);
}

MD_INLINE md_uvec md_uvec_load_shorts(const void *source) {
    md_half_vec shorts;
    memcpy(&shorts, source, sizeof shorts);
    return __builtin_convertvector(shorts, md_uvec);
}

MD_INLINE void md_uvec_store_bytes(void *target, md_uvec value) {
    md_byte_vec bytes =
        __builtin_convertvector(__builtin_convertvector(value, md_half_vec), md_byte_vec);
    memcpy(target, &bytes, sizeof bytes);
}

MD_INLINE void md_uvec_store_shorts(void *target, md_uvec value) {
    md_half_vec shorts = __builtin_convertvector(value, md_half_vec);
    memcpy(target, &shorts, sizeof shorts);
}

#endif
