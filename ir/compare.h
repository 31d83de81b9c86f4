/* How far apart two results are, and whether they agree. */
#ifndef MD_IR_COMPARE_H
#define MD_IR_COMPARE_H

#include "ir/object.h"

/* Sums up any number of comparisons. Start with {.tolerance = T}.
 *
 * An element agrees if |expected - actual| <= T * (|expected| + R), where R is the root mean square
 * of the expected tensor. NaN agrees only with NaN, and an infinity only with itself. Truth values,
 * strings and integers of more than 8 bits must be equal. */
typedef struct md_comparison {
    double tolerance;
    double least_scale;  /* R is taken to be at least this. */
    double scale_square; /* With `scale_count`, the sums for md_comparison_scale. */
    size_t scale_count;
    /* These leave out the elements that are not finite on both sides. */
    size_t finite_count;
    double max_abs_error;
    double dot, expected_square, actual_square;
    md_str disagreement; /* Empty, or the worst one of the first result that has any. */
} md_comparison;

MD_MUST_USE md_status md_compare(md_arena *arena, md_comparison *comparison, md_object expected,
                                 md_object actual);

/* R over all the tensors so far. */
double md_comparison_scale(const md_comparison *comparison);

/* To three digits, and to twelve places: more would only be noise in a file. */
double md_comparison_error(const md_comparison *comparison);
double md_comparison_cosine(const md_comparison *comparison);

/* `tolerance`, or what rounding in this type calls for, if that is more. */
double md_tolerance_for(md_dtype dtype, double tolerance);

#endif
