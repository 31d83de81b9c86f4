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

static void scale(const md_unscaled *block, const md_sums *given) {
    const md_sums sums = *given; /* Stores cannot change a copy. */
    size_t rows = block->rows;
    bool are_integers = block->are_integers;
    for (size_t column = 0; column < block->columns; column += MD_LANES) {
        size_t count = block->columns - column;
        md_uvec offsets = (md_uvec)md_vec_load_up_to(block->offsets + column, count);
        md_vec scales = md_vec_load_up_to(block->scales + column, count);
        md_vec bias = md_sums_bias(&sums, column, count);
        for (size_t row = 0; row < rows; row++) {
            md_vec x = md_vec_load_up_to(sums.at + row * sums.stride + column, count);
            if (are_integers)
                x = md_vec_of_ints((md_ivec)((md_uvec)x + offsets));
            md_sums_store(&sums, row, column, x * scales + bias, count);
        }
    }
}

MD_INLINE void quantize_vector(uint8_t *bytes, md_vec x, float divisor, md_zero_point zero) {
    float low = (float)-flip_of(zero);
    x = md_vec_clamp(md_vec_round(x / divisor) + (float)zero.value, low, low + UINT8_MAX);
    md_uvec_store_bytes(bytes, (md_uvec)md_vec_to_ints((md_vec)((md_ivec)x & (x >= low))));
}

static void quantize(uint8_t *bytes, const float *values, size_t count, float divisor,
                     md_zero_point zero) {
    for (; count >= MD_LANES; count -= MD_LANES, bytes += MD_LANES, values += MD_LANES)
        quantize_vector(bytes, md_vec_load(values), divisor, zero);
    if (count) {
        uint8_t last[MD_LANES];
        quantize_vector(last, md_vec_load_part(values, count), divisor, zero);
        memcpy(bytes, last, count);
    }
}

const md_quantized_loops MD_LOOPS_NAME(md_quantized) = {center, center_as_floats, make_integers,
                                                        scale, quantize};
