/* What a convolution or product multiplies, whichever of ONNX's ways it is quantised in. */
#ifndef MD_BACKENDS_CPU_DENSE_OPERANDS_H
#define MD_BACKENDS_CPU_DENSE_OPERANDS_H

#include "backends/cpu/cpu.h"

typedef struct md_factor_part {
    const md_array *array; /* NULL for one that is left out. */
    md_access *access;     /* NULL for a constant that the step does not list. */
} md_factor_part;

typedef struct md_factor {
    md_factor_part values, scale, zero;
} md_factor;

typedef struct md_operands {
    md_factor x, weights;
    md_factor result; /* The scale and zero point of QLinearConv and QLinearMatMul. */
    md_factor_part bias;
    bool is_integer;
    bool is_constant; /* Whether all of them are, besides x's values and zero point. */
} md_operands;

md_operands md_operands_of(const md_step *step);
/* Declines the types and the ways of quantising that no loop has. `depth` counts a sum's terms. */
MD_MUST_USE md_status md_operands_accept(md_step *step, size_t depth);
/* Lays all of them out row-major, and marks the constants as packed, x aside. */
void md_operands_arrange(const md_operands *operands, md_step *step);

/* For a row's `gather`: takes in the DequantizeLinear of the first input, if the weights came from
 * one too, with their scales along `column_axis`. */
MD_MUST_USE md_status md_operands_gather(md_step *step, int column_axis);

/* Its values, raw and perhaps unaligned. Only a constant has them outside a launch. */
md_tensor md_part_tensor(const md_factor_part *part);
/* Its value for a column, where it has one for each, or one for all. */
double md_part_at(const md_factor_part *part, size_t column, double fallback);

#endif
