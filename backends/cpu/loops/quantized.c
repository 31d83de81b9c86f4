#include "backends/cpu/loops/quantized.h"

#include "backends/cpu/loops/sums.h"

/* Flipping the top bit of a signed byte adds 128, which lets one loop serve both types. */
static int flip_of(md_zero_point zero) {
    return zero.is_signed ? 0x80 : 0;
}

static void center(int16_t *target, const uint8_t *bytes, size_t count, md_zero_point zero) {
    uint8_t flip = (uint8_t)flip_of(zero);
    int16_t middle = (int16_t)(zero.value + flip);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        target[i] = (int16_t)((uint8_t)(bytes[i] ^ flip) - middle);
}

static void center_as_floats(float *target, const uint8_t *bytes, size_t count,
                             md_zero_point zero) {
    uint8_t flip = (uint8_t)flip_of(zero);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        target[i] = (float)((uint8_t)(bytes[i] ^ flip) - flip - zero.value);
}

static void make_integers(float *sums, size_t count) {
    for (size_t i = 0; i < count; i += MD_LANES) {
        md_ivec whole = md_vec_to_ints(md_vec_load_up_to(sums + i, count - i));
        md_vec_store_up_to(sums + i, (md_vec)whole, count - i);
    }
}

static void make_floats(float *sums, size_t count, const int32_t *offsets) {
    for (size_t i = 0; i < count; i += MD_LANES) {
        md_uvec whole = (md_uvec)md_vec_load_up_to(sums + i, count - i) +
                        (md_uvec)md_vec_load_up_to(offsets + i, count - i);
        md_vec_store_up_to(sums + i, md_vec_of_ints((md_ivec)whole), count - i);
    }
}

static void scale(float *sums, size_t count, const float *scales, const float *bias) {
    for (size_t i = 0; i < count; i += MD_LANES) {
        size_t left = count - i;
        md_vec scaled = md_vec_load_up_to(sums + i, left) * md_vec_load_up_to(scales + i, left);
        md_vec_store_up_to(sums + i, scaled + md_vec_load_up_to(bias + i, left), left);
    }
}

static void quantize(uint8_t *bytes, const float *values, size_t count, md_zero_point zero) {
    enum { BATCH = 4 * MD_LANES };
    float low = (float)-flip_of(zero);
    for (size_t done = 0; done < count; done += BATCH) {
        size_t length = count - done < BATCH ? count - done : BATCH;
        int32_t whole[BATCH];
        for (size_t i = 0; i < length; i += MD_LANES) {
            md_vec x = md_vec_round(md_vec_load_up_to(values + done + i, length - i));
            x = md_vec_clamp(x + (float)zero.value, low, low + UINT8_MAX);
            md_vec_store(whole + i, (md_vec)md_vec_to_ints((md_vec)((md_ivec)x & (x >= low))));
        }
#pragma omp simd
        for (size_t i = 0; i < length; i++)
            bytes[done + i] = (uint8_t)whole[i];
    }
}

const md_quantized_loops MD_LOOPS_NAME(md_quantized) = {
    center, center_as_floats, make_integers, make_floats, scale, quantize};
