#include "backends/cpu/loops/filter.h"

#include "backends/cpu/loops/simd.h"

enum { BAND = 8 }; /* In vectors: enough to hide a product's latency. */

MD_INLINE void weigh_band(float *y, const float *const *rows, const float *weights, size_t count,
                          size_t at, bool adds, int vectors, size_t lanes) {
    md_vec totals[BAND];
    MD_UNROLL
    for (int i = 0; i < vectors; i++)
        totals[i] = adds ? md_vec_load_up_to(y + at + i * MD_LANES, lanes) : md_vec_zero();
    for (size_t row = 0; row < count; row++) {
        md_vec weight = md_vec_splat(weights[row]);
        const float *source = rows[row] + at;
        MD_UNROLL
        for (int i = 0; i < vectors; i++)
            totals[i] =
                md_vec_fma(md_vec_load_up_to(source + i * MD_LANES, lanes), weight, totals[i]);
    }
    MD_UNROLL
    for (int i = 0; i < vectors; i++)
        md_vec_store_up_to(y + at + i * MD_LANES, totals[i], lanes);
}

static void weigh(float *y, const float *const *rows, const float *weights, size_t count,
                  size_t width, bool adds) {
    size_t at = 0;
    for (; at + BAND * MD_LANES <= width; at += BAND * MD_LANES)
        weigh_band(y, rows, weights, count, at, adds, BAND, MD_LANES);
    for (; at < width; at += MD_LANES)
        weigh_band(y, rows, weights, count, at, adds, 1, width - at);
}

static void weigh_triples(float *y, const float *x, const float *weights, size_t width) {
    typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
    const float red = weights[0], green = weights[1], blue = weights[2];
    size_t i = 0;
    for (; i + 4 <= width; i += 4) {
        const float *at = x + 3 * i;
        /* Each pair of loads has one colour in its first and last lanes. */
        quad reds = __builtin_shufflevector(*(const quad *)at, *(const quad *)(at + 6), 0, 3, 4, 7);
        quad greens =
            __builtin_shufflevector(*(const quad *)(at + 1), *(const quad *)(at + 7), 0, 3, 4, 7);
        quad blues =
            __builtin_shufflevector(*(const quad *)(at + 2), *(const quad *)(at + 8), 0, 3, 4, 7);
        *(quad *)(y + i) = reds * red + greens * green + blues * blue;
    }
    for (; i < width; i++)
        y[i] = x[3 * i] * red + x[3 * i + 1] * green + x[3 * i + 2] * blue;
}

const md_filter_loops MD_LOOPS_NAME(md_filtering) = {weigh, weigh_triples};
