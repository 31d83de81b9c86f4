/* float16 for inner loops. It gives what md_minifloat_encode and md_minifloat_decode give. */
#ifndef MD_BACKENDS_NPU_SIM_HALF_H
#define MD_BACKENDS_NPU_SIM_HALF_H

#include <math.h>
#include <stdint.h>

#define MD_SIM_LARGEST_HALF 65504.0f

typedef union md_sim_word {
    float number;
    uint32_t bits;
} md_sim_word;

/* The nearest float16, with ties to even, or an infinity. */
static inline float md_sim_round(float value) {
    /* Adding a power of two 13 places up pushes out the bits that float16 lacks. */
    md_sim_word power = {.bits = (md_sim_word){value}.bits & 0x7f800000};
    float bounded = power.number < 0x1p-14f ? 0x1p-14f : power.number;
    float shifter = (bounded > 0x1p16f ? 0x1p16f : bounded) * 0x1p13f;
    float size = (fabsf(value) + shifter) - shifter;
    return copysignf(size > MD_SIM_LARGEST_HALF ? INFINITY : size, value);
}

static inline uint16_t md_sim_encode(float value) {
    float size = fabsf(md_sim_round(value));
    uint32_t sign = (md_sim_word){value}.bits >> 16 & 0x8000;
    if (!isfinite(size))
        return (uint16_t)(sign | (isnan(size) ? 0x7e00 : 0x7c00));
    return (uint16_t)(sign | (md_sim_word){size * 0x1p-112f}.bits >> 13);
}

static inline float md_sim_decode(uint16_t half) {
    md_sim_word word = {.bits = (uint32_t)(half & 0x7fff) << 13};
    word.number *= 0x1p112f;
    word.bits |= (half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
    word.bits |= (uint32_t)(half & 0x8000) << 16;
    return word.number;
}

#endif
