/* Convolution, for the quantised operators that are built on it. */
#ifndef MD_IR_OPS_CONVOLUTION_CONVOLUTION_H
#define MD_IR_OPS_CONVOLUTION_CONVOLUTION_H

#include "ir/eval.h"

/* The shape of Conv, for output 0, from input 0 and the inputs at these places. */
MD_MUST_USE md_status md_infer_conv(md_infer *infer, size_t weights_index, size_t bias_index);
/* Conv into `y`, which has the shape that md_infer_conv gives. `bias` may be NULL. */
MD_MUST_USE md_status md_run_conv(md_run *run, const md_tensor *x, const md_tensor *weights,
                                  const md_tensor *bias, md_tensor *y);

#endif
