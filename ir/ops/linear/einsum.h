/* Einsum: sums of products, as an equation over labelled axes says. */
#ifndef MD_IR_OPS_LINEAR_EINSUM_H
#define MD_IR_OPS_LINEAR_EINSUM_H

#include "ir/builder.h"
#include "ir/eval.h"

/* A letter's label is its code. The axes under an ellipsis follow, counted from the right. */
enum { MD_EINSUM_LABELS = 128 + MD_MAX_RANK };

typedef struct md_einsum_term {
    int rank;
    uint8_t labels[MD_MAX_RANK];
} md_einsum_term;

typedef struct md_einsum_equation {
    md_einsum_term *inputs;
    md_einsum_term output;
    int ellipsis_rank;
    size_t mentions[MD_EINSUM_LABELS]; /* Among the inputs. */
} md_einsum_equation;

MD_MUST_USE md_status md_einsum_parse(md_arena *arena, const md_view *view, const int *ranks,
                                      md_einsum_equation *out_equation);
/* Writes it as matrix products, for inputs of known sizes. It declines integers and diagonals. */
MD_MUST_USE md_status md_einsum_build_products(md_builder *builder, const md_view *view,
                                               md_value **out_value);

MD_MUST_USE md_status md_infer_einsum(md_infer *infer);
MD_MUST_USE md_status md_run_einsum(md_run *run);

#endif
