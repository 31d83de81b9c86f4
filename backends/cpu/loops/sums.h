/* The last step of a dense kernel, for one vector. */
#ifndef MD_BACKENDS_CPU_LOOPS_SUMS_H
#define MD_BACKENDS_CPU_LOOPS_SUMS_H

#include "backends/cpu/loops/product.h"
#include "backends/cpu/loops/simd.h"

/* NaN stays. */
MD_INLINE md_vec md_vec_clamp(md_vec x, float low, float high) {
    return md_vec_min(md_vec_splat(high), md_vec_max(md_vec_splat(low), x));
}

MD_INLINE md_vec md_sums_bias(const md_sums *sums, size_t column, size_t count) {
    return sums->bias ? md_vec_load_up_to(sums->bias + column, count) : md_vec_zero();
}

/* Stores up to `count` sums, which already have their bias. */
MD_INLINE void md_sums_store(const md_sums *sums, size_t row, size_t column, md_vec x,
                             size_t count) {
    if (sums->addend)
        x += md_vec_load_up_to(sums->addend + row * sums->addend_stride + column, count);
    if (sums->clamps)
        x = md_vec_clamp(x, sums->low, sums->high);
    md_vec_store_up_to(sums->at + row * sums->stride + column, x, count);
}

/* The same for a whole vector in each of some rows, with each choice made once. */
MD_INLINE void md_sums_store_column(const md_sums *sums, size_t row, size_t column, md_vec *values,
                                    int rows) {
    if (sums->addend) {
        MD_UNROLL
        for (int r = 0; r < rows; r++)
            values[r] += md_vec_load(sums->addend + (row + r) * sums->addend_stride + column);
    }
    if (sums->clamps) {
        MD_UNROLL
        for (int r = 0; r < rows; r++)
            values[r] = md_vec_clamp(values[r], sums->low, sums->high);
    }
    float *at = sums->at + row * sums->stride + column;
    MD_UNROLL
    for (int r = 0; r < rows; r++, at += sums->stride)
        md_vec_store(at, values[r]);
}

/* Keeps a value in a register. GCC would otherwise load it again for each use, or regroup a sum. */
MD_INLINE md_vec md_vec_keep(md_vec x) {
#if defined(MD_FOR_AVX2) || defined(MD_FOR_AVX512)
    __asm__("" : "+v"(x));
#endif
    return x;
}

#endif
