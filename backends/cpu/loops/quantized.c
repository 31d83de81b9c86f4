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

/* Four vectors narrow to one. */
enum { BATCH = 4 * MD_LANES };

MD_INLINE void quantize_batch(uint8_t *restrict bytes, const float *values, float divisor,
                              md_zero_point zero) {
    float low = (float)-flip_of(zero);
    int32_t whole[BATCH];
    MD_UNROLL
    for (int i = 0; i < BATCH; i += MD_LANES) {
        md_vec x = md_vec_round(md_vec_load(values + i) / divisor) + (float)zero.value;
        x = md_vec_clamp(x, low, low + UINT8_MAX);
        md_vec_store(whole + i, (md_vec)md_vec_to_ints((md_vec)((md_ivec)x & (x >= low))));
    }
    for (int i = 0; i < BATCH; i++)
        bytes[i] = (uint8_t)whole[i];
}

static void quantize(uint8_t *bytes, const float *values, size_t count, float divisor,
                     md_zero_point zero) {
    for (; count >= BATCH; count -= BATCH, bytes += BATCH, values += BATCH)
        quantize_batch(bytes, values, divisor, zero);
    if (count) {
        float last_values[BATCH] = {0};
        uint8_t last_bytes[BATCH];
        memcpy(last_values, values, count * sizeof *values);
        quantize_batch(last_bytes, last_values, divisor, zero);
        memcpy(bytes, last_bytes, count);
    }
}

const md_quantized_loops MD_LOOPS_NAME(md_quantized) = {center, center_as_floats, make_integers,
                                                        scale, quantize};
