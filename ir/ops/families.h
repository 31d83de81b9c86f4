/* The tables of C that stand beside the operators' definitions, one for each folder here. */
#ifndef MD_IR_OPS_FAMILIES_H
#define MD_IR_OPS_FAMILIES_H

#include "ir/op_code.h"

extern const md_op_code md_convolution_ops[];
extern const md_op_code md_linear_ops[];
extern const md_op_code md_normalization_ops[];
extern const md_op_code md_pooling_ops[];
extern const md_op_code md_softmax_ops[];

#endif
