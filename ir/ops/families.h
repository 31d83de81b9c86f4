/* The tables of C that stand beside the operators' definitions. */
#ifndef MD_IR_OPS_FAMILIES_H
#define MD_IR_OPS_FAMILIES_H

#include "ir/op_code.h"

extern const md_op_code md_along_axis_ops[];
extern const md_op_code md_arithmetic_ops[];
extern const md_op_code md_cast_ops[];
extern const md_op_code md_col2im_ops[];
extern const md_op_code md_constant_ops[];
extern const md_op_code md_convolution_ops[];
extern const md_op_code md_cut_ops[];
extern const md_op_code md_gather_ops[];
extern const md_op_code md_legacy_ops[];
extern const md_op_code md_linear_ops[];
extern const md_op_code md_logic_ops[];
extern const md_op_code md_normalization_ops[];
extern const md_op_code md_pad_ops[];
extern const md_op_code md_pooling_ops[];
extern const md_op_code md_random_ops[];
extern const md_op_code md_rearrange_ops[];
extern const md_op_code md_reduce_ops[];
extern const md_op_code md_reshape_ops[];
extern const md_op_code md_select_ops[];
extern const md_op_code md_softmax_ops[];
extern const md_op_code md_unary_ops[];

#endif
