/* An operand need not be expanded for an operator that would broadcast it just as far. */
#include "patterns/passes/passes.h"

const char md_broadcasting_operators[] =
    "onnx.Add onnx.Sub onnx.Mul onnx.Div onnx.Pow onnx.Max onnx.Min onnx.And onnx.Or onnx.Xor "
    "onnx.Equal onnx.Less onnx.LessOrEqual onnx.Greater onnx.GreaterOrEqual onnx.Where";

enum { MOST_OPERANDS = 8 };

/* Whether an operand has that size, `back` axes from its end. */
static bool gives_size(const md_form *form, int back, md_dim size) {
    for (size_t i = 0; i < form->input_count; i++) {
        const md_type *type = form->inputs[i]->fact.type;
        if (type->rank >= back && md_dim_equal(type->dims[type->rank - back], size))
            return true;
    }
    return false;
}

static bool gives_shape(const md_form *form, const md_type *type) {
    for (int back = 1; back <= type->rank; back++)
        if (!gives_size(form, back, type->dims[type->rank - back]))
            return false;
    return type->rank != MD_RANK_UNKNOWN;
}

md_status md_pass_drop_expand(md_patch *patch, md_pass_memory *memory) {
    md_node *root = patch->root;
    md_value *result = md_node_output(root, 0);
    if (!result || root->input_count > MOST_OPERANDS)
        return MD_OK;
    md_value *operands[MOST_OPERANDS];
    for (size_t i = 0; i < root->input_count; i++) {
        operands[i] = root->inputs[i];
        if (!operands[i])
            return MD_OK;
    }
    md_form form = {root->op, root->input_count, 1, operands};
    for (size_t i = 0; i < root->input_count; i++) {
        md_node *expand = operands[i]->producer;
        if (!md_node_is(expand, "onnx.Expand") || !md_node_input(expand, 0))
            continue;
        operands[i] = expand->inputs[0];
        if (gives_shape(&form, result->fact.type))
            MD_PUSH(patch->scratch, &patch->matched, expand);
        else
            operands[i] = root->inputs[i];
    }
    if (!patch->matched.count)
        return MD_OK;
    md_value *replacement;
    MD_TRY(md_builder_node(&patch->builder, form, &replacement));
    return md_patch_replace(patch, result, replacement);
}
