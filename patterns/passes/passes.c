#include "patterns/passes/passes.h"

/* At each root, passes are tried in this order, and before the rules of their phase. */
const md_pass md_passes[] = {
    {"lower.tflite_quantized", md_tflite_quantized_roots, MD_RISK_LOW, md_pass_tflite_quantized,
     "The same operator on floats, between DequantizeLinear and QuantizeLinear."},
    {"tidy.dead_code", NULL, MD_RISK_EXACT, md_pass_drop_unread, "Nothing reads its result."},
    {"tidy.constant", "onnx.Constant", MD_RISK_EXACT, md_pass_store_constant,
     "A Constant node is a stored tensor."},
    {"lower.while", "tf.While tf.StatelessWhile tflite.WHILE", MD_RISK_EXACT, md_pass_lower_while,
     "A Loop, whose body ends by testing the condition again."},
    {"lower.tflite.if", "tflite.IF", MD_RISK_EXACT, md_pass_lower_tflite_if,
     "An If whose branches read its arguments directly."},
    {"lower.tflite.composite", "tflite.STABLEHLO_COMPOSITE", MD_RISK_EXACT,
     md_pass_lower_tflite_composite, "The operators of its decomposition."},
    {"lower.tf.case", "tf.Case tf.StatelessCase", MD_RISK_EXACT, md_pass_lower_case,
     "One If for each branch but the last."},
    {"lower.tf.grow_list", "tf.GrowList", MD_RISK_EXACT, md_pass_lower_grow_list,
     "A Loop that appends to the list."},
    {0},
};
