/* Elementary functions on vectors. The coefficients are minimax fits of relative error. Each
 * function is within 5e-7 of the true value, relatively, unless it says otherwise, and passes NaN
 * on. No lane's result depends on another's. */
#ifndef MD_BACKENDS_CPU_LOOPS_SIMD_MATH_H
#define MD_BACKENDS_CPU_LOOPS_SIMD_MATH_H

#include "backends/cpu/loops/simd.h"

#include <math.h>

/* NaN stays NaN. */
MD_INLINE md_vec md_vec_clamp(md_vec x, float low, float high) {
    return md_vec_min(md_vec_splat(high), md_vec_max(md_vec_splat(low), x));
}

MD_INLINE md_ivec md_vec_is_nan(md_vec x) {
    return x != x; /* NOLINT(misc-redundant-expression) */
}

/* These two give NaN if either is. */
MD_INLINE md_vec md_vec_greatest(md_vec a, md_vec b) {
    return (md_vec)((md_ivec)md_vec_max(b, a) | md_vec_is_nan(b));
}

MD_INLINE md_vec md_vec_least(md_vec a, md_vec b) {
    return (md_vec)((md_ivec)md_vec_min(b, a) | md_vec_is_nan(b));
}

/* The coefficients rise from the constant one. */
MD_INLINE md_vec md_vec_polynomial(md_vec x, const float *coefficients, int count) {
    md_vec sum = md_vec_splat(coefficients[count - 1]);
    MD_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = md_vec_fma(sum, x, md_vec_splat(coefficients[i]));
    return sum;
}

/* exp(x) = 2^n * (1 + fraction). The low bits of `exponent` hold n + 127. */
typedef struct md_exp_parts {
    md_uvec exponent;
    md_vec fraction;
} md_exp_parts;

MD_INLINE md_exp_parts md_vec_exp_parts(md_vec x) {
    static const float series[] = {0.499992311F, 0.166671157F, 0.0418903977F, 0.00831249449F};
    const float shifter = 0x1.8p23F + 127; /* Adding it rounds to a whole number. */
    md_vec shifted = md_vec_fma(x, md_vec_splat((float)M_LOG2E), md_vec_splat(shifter));
    md_vec whole = shifted - shifter;
    md_vec rest = md_vec_fma(whole, md_vec_splat(-0x1.62e4p-1F), x);
    rest = md_vec_fma(whole, md_vec_splat((float)(0x1.62e4p-1 - M_LN2)), rest);
    md_vec fraction = md_vec_fma(md_vec_polynomial(rest, series, 4), rest * rest, rest);
    return (md_exp_parts){(md_uvec)shifted, fraction};
}

/* For x <= 0. Below -87.7 it gives 0. */
MD_INLINE md_vec md_vec_exp_of_negative(md_vec x) {
    md_exp_parts parts = md_vec_exp_parts(md_vec_max(md_vec_splat(-88), x));
    md_vec power = (md_vec)(parts.exponent << 23);
    return md_vec_fma(parts.fraction, power, power);
}

/* exp(x) - 1, for x <= 0, within 1e-6. */
MD_INLINE md_vec md_vec_expm1_of_negative(md_vec x) {
    md_exp_parts parts = md_vec_exp_parts(md_vec_max(md_vec_splat(-88), x));
    md_vec power = (md_vec)(parts.exponent << 23);
    return md_vec_fma(parts.fraction, power, power - 1.0F);
}

/* The power of two comes in two halves, so that it overflows and underflows as it should. */
MD_INLINE md_vec md_vec_exp(md_vec x) {
    md_exp_parts parts = md_vec_exp_parts(md_vec_clamp(x, -105, 89));
    md_uvec both = parts.exponent - (md_uvec)md_vec_splat(0x1.8p23F) + 127;
    md_uvec half = both >> 1;
    md_vec first = (md_vec)(half << 23);
    return md_vec_fma(parts.fraction, first, first) * (md_vec)((both - half) << 23);
}

MD_INLINE md_vec md_vec_log(md_vec x) {
    static const float series[] = {-0.499999911F, 0.333339512F, -0.250017554F, 0.199620724F,
                                   -0.165705085F, 0.149179742F, -0.143075213F, 0.087348409F};
    md_ivec is_tiny = x < 0x1p-126F;
    md_uvec bits = (md_uvec)md_vec_select(is_tiny, x * 0x1p24F, x);
    /* The mantissa is taken from the square root of a half to that of two. */
    md_ivec exponent = (md_ivec)(bits - (md_uvec)md_vec_splat((float)M_SQRT1_2)) >> 23;
    md_vec rest = (md_vec)(bits - ((md_uvec)exponent << 23)) - 1.0F;
    md_vec result = md_vec_fma(md_vec_polynomial(rest, series, 8), rest * rest, rest);
    result =
        md_vec_fma(md_vec_of_ints(exponent - (is_tiny & 24)), md_vec_splat((float)M_LN2), result);
    result = md_vec_select(x < INFINITY, result, x);
    result = md_vec_select(x == 0.0F, md_vec_splat(-INFINITY), result);
    return (md_vec)((md_ivec)result | (x < 0.0F));
}

MD_INLINE md_vec md_vec_sigmoid(md_vec x) {
    md_vec small = md_vec_exp_of_negative((md_vec)((md_ivec)x | INT32_MIN));
    return md_vec_select(x < 0.0F, small, md_vec_splat(1)) / (small + 1.0F);
}

/* x * above(x^2) / below(x^2), which has passed 1 at `reach`, and so ends at exactly 1. */
MD_INLINE md_vec md_vec_s_curve(md_vec x, float reach, const float *above, const float *below,
                                int count) {
    x = md_vec_clamp(x, -reach, reach);
    md_vec square = x * x;
    md_vec ratio =
        x * md_vec_polynomial(square, above, count) / md_vec_polynomial(square, below, count);
    return md_vec_clamp(ratio, -1, 1);
}

MD_INLINE md_vec md_vec_tanh(md_vec x) {
    static const float above[] = {1, 0.133744746F, 0.00348781096F, 2.04811877e-05F, 1.3177524e-08F};
    static const float below[] = {1, 0.467077881F, 0.0258473884F, 0.000327292015F, 7.70404654e-07F};
    return md_vec_s_curve(x, 11, above, below, 5);
}

MD_INLINE md_vec md_vec_erf(md_vec x) {
    static const float above[] = {1.12837911F,    0.190404221F,    0.0527484491F,
                                  0.00376552902F, 0.000284882059F, 2.0501202e-06F};
    static const float below[] = {
        1, 0.502074122F, 0.114108205F, 0.0149690369F, 0.00116251677F, 3.80920246e-05F};
    return md_vec_s_curve(x, 4.5F, above, below, 6);
}

/* The two GELUs are within 3e-7 * |x|. */
MD_INLINE md_vec md_vec_gelu(md_vec x) {
    md_vec half = md_vec_splat(0.5F);
    return x * md_vec_fma(md_vec_erf(x * (float)M_SQRT1_2), half, half);
}

MD_INLINE md_vec md_vec_gelu_tanh(md_vec x) {
    const float root = (float)(M_2_SQRTPI * M_SQRT1_2);
    md_vec half = md_vec_splat(0.5F);
    md_vec inner = x * md_vec_fma(x * x, md_vec_splat(0.044715F * root), md_vec_splat(root));
    return x * md_vec_fma(md_vec_tanh(inner), half, half);
}

MD_INLINE md_vec md_vec_softplus(md_vec x) {
    md_vec small = md_vec_exp_of_negative((md_vec)((md_ivec)x | INT32_MIN));
    md_vec sum = small + 1.0F;
    md_vec lost = (small - (sum - 1.0F)) / sum;
    return md_vec_max(md_vec_zero(), x) + (md_vec_log(sum) + lost);
}

/* tanh(log(1 + e)) is n / (n + 2), with n = e * (e + 2). */
MD_INLINE md_vec md_vec_mish(md_vec x) {
    md_vec power = md_vec_exp(md_vec_min(md_vec_splat(20), x));
    md_vec product = power * (power + 2.0F);
    return x * (product / (product + 2.0F));
}

/* sin(x), or with `is_cosine` cos(x), within 2e-7 absolutely. */
MD_INLINE md_vec md_vec_wave(md_vec x, bool is_cosine) {
    static const float series[] = {-0.166666597F, 0.00833305623F, -0.00019808847F, 2.60402385e-06F};
    /* They add up to pi, and each has so few bits that its product with the turns is exact. */
    static const float parts[] = {0x1.92p+1F, 0x1.fcp-11F, -0x1.578p-20F, 0x1.0b46p-33F};
    const float reach = 8192, phase = is_cosine ? 0.5F : 0;
    md_ivec is_far = md_vec_abs(x) > reach;
    md_vec shifted = x * (float)M_1_PI + phase + 0x1.8p23F;
    md_vec turns = (shifted - 0x1.8p23F) - phase;
    md_vec rest = x;
    MD_UNROLL
    for (int i = 0; i < 4; i++)
        rest = md_vec_fma(turns, md_vec_splat(-parts[i]), rest);
    md_vec square = rest * rest;
    md_vec result = md_vec_fma(md_vec_polynomial(square, series, 4), square * rest, rest);
    result = (md_vec)((md_uvec)result ^ (md_uvec)shifted << 31);
    if (md_vec_any(is_far))
        for (int i = 0; i < MD_LANES; i++)
            if (is_far[i])
                result[i] = is_cosine ? cosf(x[i]) : sinf(x[i]);
    return result;
}

#endif
