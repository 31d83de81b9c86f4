#include "patterns/passes/passes.h"

/* At each root, passes are tried in this order, and before the rules of their phase. */
const md_pass md_passes[] = {
    {"lower.tflite_quantized", md_tflite_quantized_roots, MD_RISK_LOW, md_pass_tflite_quantized,
     "The same operator on floats, between DequantizeLinear and QuantizeLinear."},
    {"tidy.dead_code", NULL, MD_RISK_EXACT, md_pass_drop_unread, "Nothing reads its result."},
    {"tidy.constant", "onnx.Constant", MD_RISK_EXACT, md_pass_store_constant,
     "A Constant node is a stored tensor."},
    {0},
};
