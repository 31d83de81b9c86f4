/* The common epilogues, which a dense kernel does itself, with no pointwise program: any of a bias,
 * a residual sum, a clamp and a quantisation, in that order. */
#ifndef MD_BACKENDS_CPU_DENSE_EPILOGUE_H
#define MD_BACKENDS_CPU_DENSE_EPILOGUE_H

#include "backends/cpu/cpu.h"

typedef struct md_simple_epilogue {
    md_access *bias;   /* NULL, or a constant with one value for each column. */
    md_access *addend; /* NULL, or float32 of the output's shape. */
    bool clamps;
    float low, high;
    float divisor; /* Of a quantisation to bytes; otherwise 1. */
    int zero_point;
} md_simple_epilogue;

/* False if the step's program is anything else. The columns lie along that axis of the output. */
bool md_simple_epilogue_of(md_step *step, int column_axis, md_simple_epilogue *out_epilogue);

#endif
