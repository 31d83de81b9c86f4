/* All that happens to a dense kernel's sums: scales, bias, the epilogue and the output's type.
 * A bias, a residual sum and a clamp are done in registers, and the rest on a buffer. */
#ifndef MD_BACKENDS_CPU_DENSE_ENDING_H
#define MD_BACKENDS_CPU_DENSE_ENDING_H

#include "backends/cpu/dense/epilogue.h"
#include "backends/cpu/dense/operands.h"
#include "backends/cpu/dense/target.h"
#include "backends/cpu/loops/quantized.h"
#include "backends/cpu/program.h"

typedef struct md_ending {
    /* Set by the kernel. */
    const md_operands *operands;
    size_t columns;
    int column_axis;       /* Of the output; -1 if it has none. */
    bool has_float_sums;   /* Even though the operands are bytes. */
    bool allows_overwrite; /* Whether the output may take the residual's place. */

    const md_step *step;
    float alpha, beta;
    bool is_scaled;     /* Whether all must wait for the scales, and so for the buffer. */
    bool has_wide_bias; /* Whether the bias is more than one value for each column. */
    bool needs_program; /* Otherwise the epilogue, if there is one, is `simple`. */
    md_simple_epilogue simple;
    const md_cpu_program *program;
    float *bias, *scales;
    int32_t *offsets;
    md_zero_point zero;
    md_target target, scaled_target;
} md_ending;

MD_MUST_USE md_status md_ending_accept(md_step *step);
/* The output's layout must be set. */
void md_ending_arrange(md_ending *ending, md_step *step);
MD_MUST_USE md_status md_ending_prepare(md_ending *ending, md_step *step);
/* At the start of a launch. */
const md_target *md_ending_begin(md_ending *ending);

#endif
