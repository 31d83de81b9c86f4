/* Operators that rescale each line of a tensor along one axis. */
#ifndef MD_IR_OPS_NORMALIZATION_SOFTMAX_H
#define MD_IR_OPS_NORMALIZATION_SOFTMAX_H

#include "ir/eval.h"

/* In place. */
void md_softmax(double *line, size_t count);
void md_log_softmax(double *line, size_t count);

/* Applies `rescale` to each line of `values`, which has `total` elements. A line has `count`
 * elements that lie `stride` apart. */
MD_MUST_USE md_status md_run_lines(md_run *run, void (*rescale)(double *line, size_t count),
                                   double *values, size_t total, size_t count, size_t stride);

#endif
