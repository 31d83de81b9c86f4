#include "backends/cpu/loops/attention.h"

#include "backends/cpu/loops/simd_lanes.h"
#include "backends/cpu/loops/simd_math.h"

enum { TILE_ROWS = 4, TILE_VECTORS = 2 };

MD_INLINE md_ivec load_mask(const md_scoring *scoring, size_t at, size_t lanes) {
    if (scoring->mask_step == 0)
        return md_ivec_splat(*scoring->mask) != 0;
    if (lanes >= MD_LANES)
        return md_uvec_load_bytes(scoring->mask + at) != 0;
    uint8_t rest[MD_LANES] = {0};
    memcpy(rest, scoring->mask + at, lanes);
    return md_uvec_load_bytes(rest) != 0;
}

MD_INLINE md_vec score_part(const float *row, size_t at, size_t lanes, const md_scoring *scoring) {
    md_vec value = md_vec_load(row + at) * scoring->scale, bias = {0};
    if (scoring->bias)
        bias = scoring->bias_step ? md_vec_load_up_to(scoring->bias + at, lanes)
                                  : md_vec_splat(*scoring->bias);
    value += bias;
    if (scoring->mask) {
        md_vec hidden =
            md_vec_splat(scoring->fill) + (scoring->masks_after_bias ? md_vec_zero() : bias);
        value = md_vec_select(load_mask(scoring, at, lanes) ^ -(int32_t)scoring->mask_hides, value,
                              hidden);
    }
    return lanes < MD_LANES ? md_vec_first(value, lanes, -INFINITY) : value;
}

/* The largest score may pass over a NaN, which then spoils the sum. */
MD_INLINE float weigh_row(float *row, size_t seen, const md_scoring *scoring) {
    md_vec largest = md_vec_splat(-INFINITY), sums = {0};
    size_t at = 0;
    for (; at + MD_LANES <= seen; at += MD_LANES) {
        md_vec score = score_part(row, at, MD_LANES, scoring);
        md_vec_store(row + at, score);
        largest = md_vec_max(largest, score);
    }
    if (at < seen) {
        md_vec score = score_part(row, at, (seen - at) % MD_LANES, scoring);
        md_vec_store(row + at, score);
        largest = md_vec_max(largest, score);
    }
    largest = md_vec_across(largest, md_vec_max);
#pragma GCC unroll 2
    for (at = 0; at < seen; at += MD_LANES) {
        md_vec power = md_vec_exp_of_negative(md_vec_load(row + at) - largest);
        md_vec_store(row + at, power);
        sums += power;
    }
    return md_vec_sum(sums);
}

static void weigh(float *scores, size_t rows, size_t keys, size_t stride, const md_scoring *given,
                  float *out_factors) {
    md_scoring scoring = *given;
    for (size_t row = 0; row < rows; row++, scores += stride) {
        size_t seen = given->seen + row < keys ? given->seen + row : keys;
        scoring.bias = given->bias ? given->bias + row * scoring.bias_stride : NULL;
        scoring.mask = given->mask ? given->mask + row * scoring.mask_stride : NULL;
        float sum = weigh_row(scores, seen, &scoring);
        bool is_guarded = scoring.guards_nan && isnan(sum);
        out_factors[row] = is_guarded ? 1 : 1 / sum;
        size_t kept = is_guarded ? 0 : (seen + MD_LANES - 1) / MD_LANES * MD_LANES;
        for (; kept < keys; kept += MD_LANES)
            md_vec_store(scores + kept, md_vec_zero());
    }
}

static void scale_rows(float *y, size_t rows, size_t columns, size_t stride, const float *factors) {
    for (size_t row = 0; row < rows; row++, y += stride)
        for (size_t i = 0; i < columns; i += MD_LANES)
            md_vec_store_up_to(y + i, md_vec_load_up_to(y + i, columns - i) * factors[row],
                               columns - i);
}

MD_INLINE void multiply_tile(const md_small_product *product, size_t row, size_t column, int rows,
                             int vectors, size_t lanes) {
    md_vec sums[TILE_ROWS][2 * TILE_VECTORS] = {{{0}}};
    const float *a = product->a + row * product->a_stride, *b = product->b + column;
    for (size_t k = 0; k < product->depth; k++, b += product->b_stride) {
        MD_UNROLL
        for (int j = 0; j < vectors; j++) {
            md_vec right = md_vec_load_up_to(b + j * MD_LANES, lanes);
            MD_UNROLL
            for (int i = 0; i < rows; i++)
                sums[i][j] =
                    md_vec_fma(md_vec_splat(a[i * product->a_stride + k]), right, sums[i][j]);
        }
    }
    MD_UNROLL
    for (int i = 0; i < rows; i++) {
        MD_UNROLL
        for (int j = 0; j < vectors; j++)
            md_vec_store_up_to(product->c + (row + i) * product->c_stride + column + j * MD_LANES,
                               sums[i][j], lanes);
    }
}

MD_INLINE void multiply_rows(const md_small_product *product, size_t row, int rows, int vectors) {
    size_t column = 0, width = (size_t)vectors * MD_LANES;
    for (; column + width <= product->columns; column += width)
        multiply_tile(product, row, column, rows, vectors, MD_LANES);
    for (; column + MD_LANES <= product->columns; column += MD_LANES)
        multiply_tile(product, row, column, rows, 1, MD_LANES);
    size_t left = (product->columns - column) % MD_LANES;
    if (left)
        multiply_tile(product, row, column, rows, 1, left);
}

static void multiply(const md_small_product *given) {
    const md_small_product product = *given;
    size_t row = 0;
    for (; row + TILE_ROWS <= product.rows; row += TILE_ROWS)
        multiply_rows(&product, row, TILE_ROWS, TILE_VECTORS);
    for (; row < product.rows; row++)
        multiply_rows(&product, row, 1, 2 * TILE_VECTORS);
}

MD_INLINE void dot_columns(float *c, const float *a, const float *b, size_t b_stride, size_t depth,
                           int count) {
    md_vec sums[TILE_ROWS] = {{0}};
    for (size_t k = 0; k < depth; k += MD_LANES) {
        md_vec left = md_vec_load_up_to(a + k, depth - k);
        MD_UNROLL
        for (int j = 0; j < count; j++)
            sums[j] = md_vec_fma(left, md_vec_load_up_to(b + j * b_stride + k, depth - k), sums[j]);
    }
    MD_UNROLL
    for (int j = 0; j < count; j++)
        c[j] = md_vec_sum(sums[j]);
}

static void multiply_transposed(const md_small_product *given) {
    const md_small_product product = *given;
    for (size_t row = 0; row < product.rows; row++) {
        const float *a = product.a + row * product.a_stride;
        float *c = product.c + row * product.c_stride;
        size_t i = 0;
        for (; i + TILE_ROWS <= product.columns; i += TILE_ROWS)
            dot_columns(c + i, a, product.b + i * product.b_stride, product.b_stride, product.depth,
                        TILE_ROWS);
        for (; i < product.columns; i++)
            dot_columns(c + i, a, product.b + i * product.b_stride, product.b_stride, product.depth,
                        1);
    }
}

/* The table's values for the elements from `at` on. */
MD_INLINE md_vec load_woven(const float *table, size_t at, size_t lanes, bool is_per_element) {
    if (is_per_element)
        return md_vec_load_up_to(table + at, lanes);
    md_vec pairs = md_vec_load_part(table + at / 2, (lanes < MD_LANES ? lanes : MD_LANES) / 2),
           twice;
    MD_UNROLL
    for (int i = 0; i < MD_LANES; i++)
        twice[i] = pairs[i / 2];
    return twice;
}

static void rotate(const md_rotation *rotation, float *y, const float *x, const float *cosines,
                   const float *sines) {
    size_t pairs = rotation->pairs, second = rotation->is_per_element ? pairs : 0;
    md_uvec signs = (md_uvec)(md_lane_numbers() + 1) << 31;
    for (size_t i = 0; rotation->is_interleaved && i < 2 * pairs; i += MD_LANES) {
        size_t lanes = 2 * pairs - i;
        md_vec own = md_vec_load_up_to(x + i, lanes);
        md_vec turned = (md_vec)((md_uvec)md_vec_swap_pairs(own) ^ signs);
        md_vec_store_up_to(y + i,
                           own * load_woven(cosines, i, lanes, rotation->is_per_element) +
                               turned * load_woven(sines, i, lanes, rotation->is_per_element),
                           lanes);
    }
    for (size_t i = 0; !rotation->is_interleaved && i < pairs; i += MD_LANES) {
        size_t lanes = pairs - i;
        md_vec a = md_vec_load_up_to(x + i, lanes), b = md_vec_load_up_to(x + pairs + i, lanes);
        md_vec_store_up_to(y + i,
                           a * md_vec_load_up_to(cosines + i, lanes) -
                               b * md_vec_load_up_to(sines + i, lanes),
                           lanes);
        md_vec_store_up_to(y + pairs + i,
                           b * md_vec_load_up_to(cosines + second + i, lanes) +
                               a * md_vec_load_up_to(sines + second + i, lanes),
                           lanes);
    }
}

const md_attention_loops MD_LOOPS_NAME(md_attending) = {weigh, scale_rows, multiply,
                                                        multiply_transposed, rotate};
