#include "backends/cpu/loops/pool.h"

#include "backends/cpu/loops/simd_math.h"

enum { BAND = 4 }; /* In vectors. */

/* What shapes the code of one band of channels. */
typedef struct shape {
    bool takes_max, is_half;
    int vectors;
    size_t lanes;
} shape;

MD_INLINE md_vec load(shape shape, const char *x, size_t index) {
    if (!shape.is_half)
        return md_vec_load_up_to(x + 4 * index, shape.lanes);
    if (shape.lanes >= MD_LANES)
        return md_vec_load_half(x + 2 * index);
    uint16_t halves[MD_LANES] = {0};
    memcpy(halves, x + 2 * index, 2 * shape.lanes);
    return md_vec_load_half(halves);
}

MD_INLINE void store(shape shape, char *y, size_t index, md_vec value) {
    uint16_t halves[MD_LANES];
    if (!shape.is_half) {
        md_vec_store_up_to(y + 4 * index, value, shape.lanes);
    } else if (shape.lanes >= MD_LANES) {
        md_vec_store_half(y + 2 * index, value);
    } else {
        md_vec_store_half(halves, value);
        memcpy(y + 2 * index, halves, 2 * shape.lanes);
    }
}

MD_INLINE void pool_band(shape shape, char *y, const char *x, const md_pool_row *row, size_t pixel,
                         size_t channel) {
    md_pool_span across = row->across[pixel];
    md_vec totals[BAND];
    md_ivec spoilt[BAND] = {{0}}; /* Apart from the maxima, so that neither waits for the other. */
    MD_UNROLL
    for (int i = 0; i < shape.vectors; i++)
        totals[i] = md_vec_splat(shape.takes_max ? -INFINITY : 0);
    size_t plane = row->depth.start + row->height.start + across.start + channel;
    for (size_t z = 0; z < row->depth.count; z++, plane += row->tap_strides[0]) {
        for (size_t line = 0; line < row->height.count; line++) {
            size_t at = plane + line * row->tap_strides[1];
            for (size_t tap = 0; tap < across.count; tap++, at += row->tap_strides[2]) {
                MD_UNROLL
                for (int i = 0; i < shape.vectors; i++) {
                    md_vec value = load(shape, x, at + (size_t)i * MD_LANES);
                    totals[i] = shape.takes_max ? md_vec_max(totals[i], value) : totals[i] + value;
                    spoilt[i] |= md_vec_is_nan(value);
                }
            }
        }
    }
    float weight = row->depth.weight * row->height.weight * across.weight;
    MD_UNROLL
    for (int i = 0; i < shape.vectors; i++)
        store(shape, y, pixel * row->channels + channel + (size_t)i * MD_LANES,
              shape.takes_max ? (md_vec)((md_ivec)totals[i] | spoilt[i]) : totals[i] * weight);
}

MD_INLINE void pool_as(bool takes_max, bool is_half, char *y, const char *x, md_pool_row row) {
    for (size_t pixel = 0; pixel < row.width; pixel++) {
        size_t i = 0;
        for (; i + BAND * MD_LANES <= row.channels; i += BAND * MD_LANES)
            pool_band((shape){takes_max, is_half, BAND, MD_LANES}, y, x, &row, pixel, i);
        size_t vectors = (row.channels - i) / MD_LANES;
        if (vectors == 3)
            pool_band((shape){takes_max, is_half, 3, MD_LANES}, y, x, &row, pixel, i);
        else if (vectors == 2)
            pool_band((shape){takes_max, is_half, 2, MD_LANES}, y, x, &row, pixel, i);
        i += vectors > 1 ? vectors * MD_LANES : 0;
        for (; i < row.channels; i += MD_LANES)
            pool_band((shape){takes_max, is_half, 1, row.channels - i}, y, x, &row, pixel, i);
    }
}

static void pool(void *y, const void *x, const md_pool_row *row) {
    if (row->takes_max && row->is_half)
        pool_as(true, true, y, x, *row);
    else if (row->takes_max)
        pool_as(true, false, y, x, *row);
    else if (row->is_half)
        pool_as(false, true, y, x, *row);
    else
        pool_as(false, false, y, x, *row);
}

MD_INLINE void blend_band(float *y, const float *x, md_taps taps, size_t tap, size_t end_tap,
                          size_t inner, int vectors, size_t lanes) {
    md_vec totals[BAND] = {{0}};
    for (; tap < end_tap; tap++) {
        const float *source = x + (size_t)taps.indices[tap] * inner;
        MD_UNROLL
        for (int i = 0; i < vectors; i++)
            totals[i] = md_vec_fma(md_vec_load_up_to(source + i * MD_LANES, lanes),
                                   md_vec_splat(taps.weights[tap]), totals[i]);
    }
    MD_UNROLL
    for (int i = 0; i < vectors; i++)
        md_vec_store_up_to(y + i * MD_LANES, totals[i], lanes);
}

static void blend(float *y, const float *x, const md_taps *given, size_t first, size_t end,
                  size_t inner) {
    const md_taps taps = *given;
    size_t tap = first ? taps.ends[first - 1] : 0;
    for (size_t place = first; inner == 1 && place < end; place++) {
        float total = 0;
        for (; tap < taps.ends[place]; tap++)
            total += x[taps.indices[tap]] * taps.weights[tap];
        y[place] = total;
    }
    for (size_t place = first; inner > 1 && place < end; tap = taps.ends[place++]) {
        size_t i = 0, end_tap = taps.ends[place];
        for (; i + BAND * MD_LANES <= inner; i += BAND * MD_LANES)
            blend_band(y + place * inner + i, x + i, taps, tap, end_tap, inner, BAND, MD_LANES);
        for (; i < inner; i += MD_LANES)
            blend_band(y + place * inner + i, x + i, taps, tap, end_tap, inner, 1, inner - i);
    }
}

const md_pool_loops MD_LOOPS_NAME(md_pooling) = {pool, blend};
