#include "patterns/passes/passes.h"

md_status md_pass_table(md_pass_memory *memory, md_word_map **out_table) {
    if (!memory->state)
        MD_NEED(memory->state = md_arena_array(memory->arena, 1, sizeof **out_table));
    *out_table = memory->state;
    return MD_OK;
}

/* At each root, passes are tried in this order, and before the rules of their phase. */
const md_pass md_passes[] = {
    {"lower.tflite_quantized", md_tflite_quantized_roots, MD_RISK_LOW, md_pass_tflite_quantized,
     "The same operator on floats, between DequantizeLinear and QuantizeLinear."},
    {"tidy.dead_code", NULL, MD_RISK_EXACT, md_pass_drop_unread, "Nothing reads its result."},
    {"tidy.unread", MD_PASS_AT_MODEL, MD_RISK_EXACT, md_pass_drop_unread_parts,
     "Nothing reads these constants, or calls these functions."},
    {"tidy.constant", "onnx.Constant", MD_RISK_EXACT, md_pass_store_constant,
     "A Constant node is a stored tensor."},
    {"tidy.sizes.known", NULL, MD_RISK_EXACT, md_pass_fold_sizes,
     "Its result follows from sizes that are fixed."},
    {"tidy.fold", NULL, MD_RISK_EXACT, md_pass_fold_constants, "It reads only constants."},
    {"tidy.common", NULL, MD_RISK_EXACT, md_pass_merge_twins, "Another node computes the same."},
    {"tidy.sizes.same", NULL, MD_RISK_EXACT, md_pass_reuse_sizes,
     "Another value holds the same sizes."},
    {"tidy.branch", "onnx.If", MD_RISK_EXACT, md_pass_choose_branch,
     "The condition is known, so one branch takes the If's place."},
    {"tidy.loop", "onnx.Loop", MD_RISK_EXACT, md_pass_unwrap_loop, "The loop runs once, or never."},
    {"tidy.inline", NULL, MD_RISK_EXACT, md_pass_inline_function,
     "A call of a local function becomes the function's nodes."},
    {"tidy.concat.parts", "onnx.Concat", MD_RISK_EXACT, md_pass_flatten_concat,
     "The same elements are joined from fewer steps."},
    {"tidy.layout", "onnx.Transpose", MD_RISK_EXACT, md_pass_move_transposes,
     "Nodes take their axes in another order, so that Transposes cancel.", "late"},
    {"tidy.reshape.around", md_reshaping_operators, MD_RISK_EXACT, md_pass_join_reshapes,
     "Elementwise operators work in any shape, so the changes around them join.", "late"},
    {"tidy.expand.broadcast", md_broadcasting_operators, MD_RISK_EXACT, md_pass_drop_expand,
     "The operator broadcasts its operands by itself.", "late"},
    {"tidy.split.slices", "onnx.Slice onnx.Gather", MD_RISK_EXACT, md_pass_split_slices,
     "Slices that share out one axis are a Split.", "late"},
    /* Late, since nothing can be folded into a weight once it is shared. */
    {"tidy.same_weights", NULL, MD_RISK_EXACT, md_pass_share_weights,
     "Two weights hold the same values.", "late"},
    {"tidy.sequence.row", "onnx.SequenceAt", MD_RISK_EXACT, md_pass_gather_row,
     "An item of a tensor's rows is a row of that tensor."},
    {"lower.while", "tf.While tf.StatelessWhile tflite.WHILE", MD_RISK_EXACT, md_pass_lower_while,
     "A Loop, which does any counting and stacking by itself."},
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
