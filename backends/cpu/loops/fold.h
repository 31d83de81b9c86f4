/* Reductions of float32. NaN passes through each. */
#ifndef MD_BACKENDS_CPU_LOOPS_FOLD_H
#define MD_BACKENDS_CPU_LOOPS_FOLD_H

#include "backends/cpu/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef enum md_fold {
    MD_FOLD_SUM,
    MD_FOLD_SUM_OF_SIZES,
    MD_FOLD_SUM_OF_SQUARES,
    MD_FOLD_PRODUCT,
    MD_FOLD_MAX,
    MD_FOLD_MIN,
} md_fold;

typedef struct md_fold_loops {
    /* Gives one result for each row. The rows follow one another. */
    void (*rows)(md_fold fold, float *y, const float *x, size_t rows, size_t columns);
    /* Gives one for each column. */
    void (*columns)(md_fold fold, float *y, const float *x, size_t rows, size_t columns,
                    size_t stride);
    /* For each column: the row of its greatest or least element, where NaN beats every number. */
    void (*search)(bool takes_greatest, bool takes_last, int64_t *y, const float *x, size_t rows,
                   size_t columns, size_t stride);
    /* The least and the greatest, in one pass. */
    void (*extremes)(float *out_pair, const float *x, size_t count);
    /* y = (x - low) / range */
    void (*stretch)(float *y, const float *x, size_t count, float low, float range);
} md_fold_loops;

MD_DECLARE_LOOPS(md_fold_loops, md_folding);

#endif
