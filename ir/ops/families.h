/* The tables of C that stand beside the operators' definitions. */
#ifndef MD_IR_OPS_FAMILIES_H
#define MD_IR_OPS_FAMILIES_H

#include "ir/op_code.h"

extern const md_op_code md_along_axis_ops[];
extern const md_op_code md_arithmetic_ops[];
extern const md_op_code md_attention_ops[];
extern const md_op_code md_cast_ops[];
extern const md_op_code md_col2im_ops[];
extern const md_op_code md_constant_ops[];
extern const md_op_code md_control_ops[];
extern const md_op_code md_convolution_ops[];
extern const md_op_code md_cut_ops[];
extern const md_op_code md_detection_ops[];
extern const md_op_code md_feature_ops[];
extern const md_op_code md_gather_ops[];
extern const md_op_code md_grid_ops[];
extern const md_op_code md_legacy_ops[];
extern const md_op_code md_linear_ops[];
extern const md_op_code md_logic_ops[];
extern const md_op_code md_lookup_ops[];
extern const md_op_code md_loss_ops[];
extern const md_op_code md_margin_ops[];
extern const md_op_code md_ngram_ops[];
extern const md_op_code md_normalization_ops[];
extern const md_op_code md_pad_ops[];
extern const md_op_code md_pooling_ops[];
extern const md_op_code md_quantization_ops[];
extern const md_op_code md_random_ops[];
extern const md_op_code md_rearrange_ops[];
extern const md_op_code md_recurrent_ops[];
extern const md_op_code md_reduce_ops[];
extern const md_op_code md_reshape_ops[];
extern const md_op_code md_resize_ops[];
extern const md_op_code md_select_ops[];
extern const md_op_code md_sequence_ops[];
extern const md_op_code md_signal_ops[];
extern const md_op_code md_softmax_ops[];
extern const md_op_code md_string_ops[];
extern const md_op_code md_training_ops[];
extern const md_op_code md_tree_ops[];
extern const md_op_code md_unary_ops[];

#endif
