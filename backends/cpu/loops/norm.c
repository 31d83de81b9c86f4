#include "backends/cpu/loops/norm.h"

#include "backends/cpu/loops/simd_lanes.h"
#include "backends/cpu/loops/simd_math.h"

enum { CHAINS = 4, CHUNK = 4096 }; /* A longer sum is carried on in double. */

MD_INLINE md_vec add_deviation(md_vec total, md_vec deviation, bool squares) {
    return squares ? md_vec_fma(deviation, deviation, total) : total + deviation;
}

MD_INLINE float sum_chunk(const float *x, size_t count, float mean, bool squares) {
    md_vec totals[CHAINS] = {{0}};
    for (; count >= CHAINS * MD_LANES; count -= CHAINS * MD_LANES, x += CHAINS * MD_LANES) {
        MD_UNROLL
        for (int i = 0; i < CHAINS; i++)
            totals[i] = add_deviation(totals[i], md_vec_load(x + i * MD_LANES) - mean, squares);
    }
    for (; count >= MD_LANES; count -= MD_LANES, x += MD_LANES)
        totals[0] = add_deviation(totals[0], md_vec_load(x) - mean, squares);
    if (count)
        totals[1] = add_deviation(
            totals[1], md_vec_first(md_vec_load_part(x, count) - mean, count, 0), squares);
    return md_vec_sum((totals[0] + totals[1]) + (totals[2] + totals[3]));
}

/* The sum of the deviations from `mean`, or of their squares. */
MD_INLINE float sum_row(const float *x, size_t count, float mean, bool squares) {
    if (count <= CHUNK)
        return sum_chunk(x, count, mean, squares);
    double total = 0;
    for (size_t i = 0; i < count; i += CHUNK)
        total += sum_chunk(x + i, count - i < CHUNK ? count - i : CHUNK, mean, squares);
    return (float)total;
}

MD_INLINE float at_least(float x, float least) {
    return x < least ? least : x;
}

MD_INLINE void normalize_part(float *y, const float *x, size_t at, size_t lanes, float mean,
                              float factor, const float *scale, const float *bias) {
    md_vec value = (md_vec_load_up_to(x + at, lanes) - mean) * factor;
    if (scale)
        value *= md_vec_load_up_to(scale + at, lanes);
    if (bias)
        value += md_vec_load_up_to(bias + at, lanes);
    md_vec_store_up_to(y + at, value, lanes);
}

static void normalize_rows(const md_row_norm *given, float *y, const float *x, size_t rows,
                           const float *scale, const float *bias) {
    const md_row_norm norm = *given;
    size_t count = norm.columns;
    for (; rows > 0; rows--, x += count, y += count) {
        float mean = norm.is_centered ? sum_row(x, count, 0, false) / (float)count : 0;
        float square = sum_row(x, count, mean, true) * norm.weight + norm.inner_epsilon;
        float divisor = at_least(sqrtf(at_least(square, norm.least_square)) + norm.outer_epsilon,
                                 norm.least_norm);
        float factor = divisor == 0 && norm.keeps_zeros ? 0 : 1 / divisor;
        size_t i = 0;
        for (; i + MD_LANES <= count; i += MD_LANES)
            normalize_part(y, x, i, MD_LANES, mean, factor, scale, bias);
        if (i < count)
            normalize_part(y, x, i, count - i, mean, factor, scale, bias);
    }
}

MD_INLINE void band_moments(float *means, float *spreads, const float *x, size_t rows,
                            size_t stride, int vectors, size_t lanes) {
    md_vec centers[CHAINS] = {{0}}, squares[CHAINS] = {{0}};
    for (size_t row = 0; row < rows; row++) {
        MD_UNROLL
        for (int i = 0; i < vectors; i++)
            centers[i] += md_vec_load_up_to(x + row * stride + i * MD_LANES, lanes);
    }
    MD_UNROLL
    for (int i = 0; i < vectors; i++)
        centers[i] /= (float)rows;
    for (size_t row = 0; row < rows; row++) {
        MD_UNROLL
        for (int i = 0; i < vectors; i++)
            squares[i] = add_deviation(
                squares[i], md_vec_load_up_to(x + row * stride + i * MD_LANES, lanes) - centers[i],
                true);
    }
    MD_UNROLL
    for (int i = 0; i < vectors; i++) {
        md_vec_store_up_to(means + i * MD_LANES, centers[i], lanes);
        md_vec_store_up_to(spreads + i * MD_LANES, squares[i], lanes);
    }
}

static void moments(float *means, float *spreads, const float *x, size_t rows, size_t columns) {
    if (columns == 1) {
        *means = sum_row(x, rows, 0, false) / (float)rows;
        *spreads = sum_row(x, rows, *means, true);
        return;
    }
    size_t i = 0;
    for (; i + CHAINS * MD_LANES <= columns; i += CHAINS * MD_LANES)
        band_moments(means + i, spreads + i, x + i, rows, columns, CHAINS, MD_LANES);
    for (; i + 2 * MD_LANES <= columns; i += 2 * MD_LANES)
        band_moments(means + i, spreads + i, x + i, rows, columns, 2, MD_LANES);
    for (; i < columns; i += MD_LANES)
        band_moments(means + i, spreads + i, x + i, rows, columns, 1, columns - i);
}

MD_INLINE void standardize_part(float *y, const float *x, size_t lanes, md_vec mean, md_vec factor,
                                md_vec bias) {
    md_vec_store_up_to(y, md_vec_fma(md_vec_load_up_to(x, lanes) - mean, factor, bias), lanes);
}

static void standardize(float *y, const float *x, size_t rows, size_t columns, const float *means,
                        const float *factors, const float *biases) {
    if (columns == 1) {
        md_vec mean = md_vec_splat(*means), factor = md_vec_splat(*factors);
        md_vec bias = md_vec_splat(*biases);
        for (size_t i = 0; i < rows; i += MD_LANES)
            standardize_part(y + i, x + i, rows - i, mean, factor, bias);
        return;
    }
    for (; rows > 0; rows--, x += columns, y += columns) {
        size_t i = 0;
        for (; i + MD_LANES <= columns; i += MD_LANES)
            standardize_part(y + i, x + i, MD_LANES, md_vec_load(means + i),
                             md_vec_load(factors + i), md_vec_load(biases + i));
        size_t left = columns - i;
        if (left)
            standardize_part(y + i, x + i, left, md_vec_load_part(means + i, left),
                             md_vec_load_part(factors + i, left),
                             md_vec_load_part(biases + i, left));
    }
}

/* The largest may pass over a NaN, which then spoils the sum. */
MD_INLINE void softmax_row(float *y, const float *x, size_t count, bool is_log) {
    size_t whole = count / MD_LANES * MD_LANES, left = count - whole;
    md_vec tail = md_vec_first(md_vec_load_part(x + whole, left), left, -INFINITY);
    md_vec largest = tail;
    for (size_t i = 0; i < whole; i += MD_LANES)
        largest = md_vec_max(largest, md_vec_load(x + i));
    largest = md_vec_across(largest, md_vec_max);
    md_vec tail_power = left ? md_vec_exp_of_negative(tail - largest) : md_vec_zero();
    md_vec sums = tail_power;
    for (size_t start = 0; start < whole; start += CHUNK) {
        md_vec chunk_sums = {0};
        for (size_t i = start; i < whole && i < start + CHUNK; i += MD_LANES) {
            md_vec power = md_vec_exp_of_negative(md_vec_load(x + i) - largest);
            chunk_sums += power;
            if (!is_log)
                md_vec_store(y + i, power);
        }
        sums += chunk_sums;
    }
    float scalar = is_log ? logf(md_vec_sum(sums)) : 1 / md_vec_sum(sums);
    for (size_t i = 0; i < whole; i += MD_LANES)
        md_vec_store(y + i,
                     is_log ? md_vec_load(x + i) - largest - scalar : md_vec_load(y + i) * scalar);
    md_vec_store_part(y + whole, is_log ? tail - largest - scalar : tail_power * scalar, left);
}

MD_INLINE void softmax_band(float *y, const float *x, size_t rows, size_t stride, size_t lanes,
                            bool is_log) {
    md_vec largest = md_vec_splat(-INFINITY), sums = {0};
    for (size_t row = 0; row < rows; row++)
        largest = md_vec_max(largest, md_vec_load_up_to(x + row * stride, lanes));
    for (size_t row = 0; row < rows; row++) {
        md_vec shifted = md_vec_load_up_to(x + row * stride, lanes) - largest;
        md_vec power = md_vec_exp_of_negative(shifted);
        sums += power;
        md_vec_store_up_to(y + row * stride, is_log ? shifted : power, lanes);
    }
    md_vec last = is_log ? md_vec_log(sums) : 1.0F / sums;
    for (size_t row = 0; row < rows; row++) {
        md_vec value = md_vec_load_up_to(y + row * stride, lanes);
        md_vec_store_up_to(y + row * stride, is_log ? value - last : value * last, lanes);
    }
}

static void softmax_columns(float *y, const float *x, size_t rows, size_t columns, size_t stride,
                            bool is_log) {
    size_t i = 0;
    for (; i + MD_LANES <= columns; i += MD_LANES)
        softmax_band(y + i, x + i, rows, stride, MD_LANES, is_log);
    if (i < columns)
        softmax_band(y + i, x + i, rows, stride, columns - i, is_log);
}

/* Rows of a few classes are turned into columns, so that the vectors are full. */
static void softmax_short_rows(float *y, const float *x, size_t rows, size_t columns, bool is_log) {
    enum { BAND = 64 };
    float turned[MD_LANES / 2 * BAND];
    for (size_t count; rows > 0; rows -= count, x += count * columns, y += count * columns) {
        count = rows < BAND ? rows : BAND;
        for (size_t column = 0; column < columns; column++)
            for (size_t i = 0; i < count; i++)
                turned[column * BAND + i] = x[i * columns + column];
        softmax_columns(turned, turned, columns, count, BAND, is_log);
        for (size_t column = 0; column < columns; column++)
            for (size_t i = 0; i < count; i++)
                y[i * columns + column] = turned[column * BAND + i];
    }
}

static void softmax_rows(float *y, const float *x, size_t rows, size_t columns, bool is_log) {
    if (columns <= MD_LANES / 2) {
        softmax_short_rows(y, x, rows, columns, is_log);
        return;
    }
    for (; rows > 0; rows--, x += columns, y += columns) {
        if (is_log)
            softmax_row(y, x, columns, true);
        else
            softmax_row(y, x, columns, false);
    }
}

static void damp(float *y, const float *x, float *squares, size_t count, const md_damping *given) {
    const md_damping damping = *given;
    for (size_t i = 0; i < count; i += MD_LANES) {
        md_vec value = md_vec_load_up_to(x + i, count - i);
        md_vec_store_up_to(squares + (damping.size - 1) / 2 + i, value * value, count - i);
    }
    for (size_t i = 0; i < count; i += MD_LANES) {
        md_vec sum = {0};
        for (size_t tap = 0; tap < damping.size; tap++)
            sum += md_vec_load_up_to(squares + i + tap, count - i);
        md_vec factor =
            md_vec_exp(md_vec_log(sum * damping.weight + damping.bias) * -damping.power);
        md_vec_store_up_to(y + i, md_vec_load_up_to(x + i, count - i) * factor, count - i);
    }
}

const md_norm_loops MD_LOOPS_NAME(md_norms) = {normalize_rows, moments,         standardize,
                                               softmax_rows,   softmax_columns, damp};
