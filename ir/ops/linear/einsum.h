/* Einsum: sums of products, as an equation over labelled axes says. */
#ifndef MD_IR_OPS_LINEAR_EINSUM_H
#define MD_IR_OPS_LINEAR_EINSUM_H

#include "ir/eval.h"

MD_MUST_USE md_status md_infer_einsum(md_infer *infer);
MD_MUST_USE md_status md_run_einsum(md_run *run);

#endif
