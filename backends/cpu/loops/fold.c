#include "backends/cpu/loops/fold.h"

#include "backends/cpu/loops/simd_lanes.h"
#include "backends/cpu/loops/simd_math.h"

enum { CHAINS = 4 }; /* Independent sums, which hide an addition's latency. */

MD_INLINE float start_of(md_fold fold) {
    if (fold == MD_FOLD_MAX || fold == MD_FOLD_MIN)
        return fold == MD_FOLD_MAX ? -INFINITY : INFINITY;
    return fold == MD_FOLD_PRODUCT ? 1 : -0.0F;
}

MD_INLINE md_vec plus(md_vec a, md_vec b) {
    return a + b;
}

MD_INLINE md_vec times(md_vec a, md_vec b) {
    return a * b;
}

MD_INLINE md_vec join(md_fold fold, md_vec a, md_vec b) {
    if (fold == MD_FOLD_MAX || fold == MD_FOLD_MIN)
        return fold == MD_FOLD_MAX ? md_vec_greatest(a, b) : md_vec_least(a, b);
    return fold == MD_FOLD_PRODUCT ? a * b : a + b;
}

MD_INLINE md_vec take_in(md_fold fold, md_vec total, md_vec x) {
    if (fold == MD_FOLD_SUM_OF_SQUARES)
        return md_vec_fma(x, x, total);
    return join(fold, total, fold == MD_FOLD_SUM_OF_SIZES ? md_vec_abs(x) : x);
}

MD_INLINE float join_lanes(md_fold fold, md_vec x) {
    if (fold == MD_FOLD_MAX || fold == MD_FOLD_MIN)
        return (fold == MD_FOLD_MAX ? md_vec_across(x, md_vec_greatest)
                                    : md_vec_across(x, md_vec_least))[0];
    return (fold == MD_FOLD_PRODUCT ? md_vec_across(x, times) : md_vec_across(x, plus))[0];
}

MD_INLINE float fold_row(md_fold fold, const float *x, size_t count) {
    md_vec total = md_vec_splat(start_of(fold));
    if (count >= CHAINS * MD_LANES) {
        md_vec chains[CHAINS] = {total, total, total, total};
        for (; count >= CHAINS * MD_LANES; count -= CHAINS * MD_LANES, x += CHAINS * MD_LANES) {
            MD_UNROLL
            for (int i = 0; i < CHAINS; i++)
                chains[i] = take_in(fold, chains[i], md_vec_load(x + i * MD_LANES));
        }
        total = join(fold, join(fold, chains[0], chains[1]), join(fold, chains[2], chains[3]));
    }
    for (; count >= MD_LANES; count -= MD_LANES, x += MD_LANES)
        total = take_in(fold, total, md_vec_load(x));
    if (count)
        total =
            take_in(fold, total, md_vec_first(md_vec_load_part(x, count), count, start_of(fold)));
    return join_lanes(fold, total);
}

MD_INLINE void fold_band(md_fold fold, float *y, const float *x, size_t rows, size_t stride,
                         int vectors, size_t lanes) {
    md_vec totals[CHAINS];
    MD_UNROLL
    for (int i = 0; i < vectors; i++)
        totals[i] = md_vec_splat(start_of(fold));
    for (size_t row = 0; row < rows; row++) {
        MD_UNROLL
        for (int i = 0; i < vectors; i++)
            totals[i] =
                take_in(fold, totals[i], md_vec_load_up_to(x + row * stride + i * MD_LANES, lanes));
    }
    MD_UNROLL
    for (int i = 0; i < vectors; i++)
        md_vec_store_up_to(y + i * MD_LANES, totals[i], lanes);
}

/* A stride of 0 asks for the rows. */
MD_INLINE void fold_as(md_fold fold, float *y, const float *x, size_t rows, size_t columns,
                       size_t stride) {
    size_t i = 0;
    if (stride == 0) {
        for (; i < rows; i++)
            y[i] = fold_row(fold, x + i * columns, columns);
        return;
    }
    for (; i + CHAINS * MD_LANES <= columns; i += CHAINS * MD_LANES)
        fold_band(fold, y + i, x + i, rows, stride, CHAINS, MD_LANES);
    for (; i < columns; i += MD_LANES)
        fold_band(fold, y + i, x + i, rows, stride, 1, columns - i);
}

static void fold_columns(md_fold fold, float *y, const float *x, size_t rows, size_t columns,
                         size_t stride) {
    if (fold == MD_FOLD_SUM)
        fold_as(MD_FOLD_SUM, y, x, rows, columns, stride);
    else if (fold == MD_FOLD_SUM_OF_SIZES)
        fold_as(MD_FOLD_SUM_OF_SIZES, y, x, rows, columns, stride);
    else if (fold == MD_FOLD_SUM_OF_SQUARES)
        fold_as(MD_FOLD_SUM_OF_SQUARES, y, x, rows, columns, stride);
    else if (fold == MD_FOLD_PRODUCT)
        fold_as(MD_FOLD_PRODUCT, y, x, rows, columns, stride);
    else if (fold == MD_FOLD_MAX)
        fold_as(MD_FOLD_MAX, y, x, rows, columns, stride);
    else
        fold_as(MD_FOLD_MIN, y, x, rows, columns, stride);
}

static void fold_rows(md_fold fold, float *y, const float *x, size_t rows, size_t columns) {
    fold_columns(fold, y, x, rows, columns, 0);
}

/* It starts from the end that wins a tie. */
static void search(bool takes_greatest, bool takes_last, int64_t *y, const float *x, size_t rows,
                   size_t columns, size_t stride) {
    const float sign = takes_greatest ? 1 : -1;
    for (size_t at = 0; at < columns; at += MD_LANES) {
        md_vec best = md_vec_splat(-INFINITY);
        md_ivec places = md_ivec_splat(takes_last ? (int32_t)rows - 1 : 0), is_settled = {0};
        for (size_t i = 0; i < rows; i++) {
            size_t row = takes_last ? rows - 1 - i : i;
            md_vec value = md_vec_load_up_to(x + row * stride + at, columns - at) * sign;
            md_ivec wins = ~((value <= best) | is_settled);
            places =
                (md_ivec)md_vec_select(wins, (md_vec)md_ivec_splat((int32_t)row), (md_vec)places);
            best = md_vec_max(value, best);
            is_settled |= md_vec_is_nan(value);
        }
        for (size_t i = 0; i < MD_LANES && at + i < columns; i++)
            y[at + i] = places[i];
    }
}

static void extremes(float *out_pair, const float *x, size_t count) {
    md_vec low = md_vec_splat(INFINITY), high = -low;
    md_ivec is_nan = {0};
    for (; count >= 2 * MD_LANES; count -= 2 * MD_LANES, x += 2 * MD_LANES) {
        md_vec first = md_vec_load(x), second = md_vec_load(x + MD_LANES);
        low = md_vec_min(low, md_vec_min(first, second));
        high = md_vec_max(high, md_vec_max(first, second));
        is_nan |= md_vec_is_nan(first) | md_vec_is_nan(second);
    }
    low = md_vec_least(low, md_vec_splat(fold_row(MD_FOLD_MIN, x, count)));
    high = md_vec_greatest(high, md_vec_splat(fold_row(MD_FOLD_MAX, x, count)));
    out_pair[0] = md_vec_any(is_nan) ? NAN : join_lanes(MD_FOLD_MIN, low);
    out_pair[1] = md_vec_any(is_nan) ? NAN : join_lanes(MD_FOLD_MAX, high);
}

static void stretch(float *y, const float *x, size_t count, float low, float range) {
    for (size_t i = 0; i < count; i += MD_LANES)
        md_vec_store_up_to(y + i, (md_vec_load_up_to(x + i, count - i) - low) / range, count - i);
}

const md_fold_loops MD_LOOPS_NAME(md_folding) = {fold_rows, fold_columns, search, extremes,
                                                 stretch};
