/* Two changes of shape with only elementwise operators between them become one, or none. */
#include "patterns/passes/layout/operators.h"
#include "patterns/passes/passes.h"

enum { LONGEST_CHAIN = 16 };

const char md_reshaping_operators[] = "onnx.Reshape onnx.Flatten onnx.Squeeze onnx.Unsqueeze";

typedef struct step {
    md_relayout relayout;
    md_value *operand; /* The one that is no constant. */
} step;

static bool is_reshaping(const md_node *node) {
    for (md_str names = md_str_of(md_reshaping_operators); names.size;)
        if (md_str_equal(node->op, md_str_cut(&names, ' ')))
            return true;
    return false;
}

/* Leaves `operand` NULL unless the node maps one value to another of its shape. */
static md_status read_step(md_node *node, const md_permutation *identity, step *out_step) {
    *out_step = (step){0};
    MD_TRY(md_relayout_of(node, identity, &out_step->relayout));
    if (!md_relayout_is_elementwise(&out_step->relayout) || node->output_count != 1)
        return MD_OK;
    md_value *operand = NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        md_value *input = node->inputs[i];
        if (!input || input->fact.tensor)
            continue;
        if (operand || !md_relayout_permutes_input(&out_step->relayout, i))
            return MD_OK;
        operand = input;
    }
    if (operand && md_type_same_shape(operand->fact.type, node->outputs[0]->fact.type))
        out_step->operand = operand;
    return MD_OK;
}

/* *value is the operand in the root's shape, and becomes the result. */
static md_status repeat_step(md_patch *patch, const step *step, const md_permutation *identity,
                             md_value **value) {
    const md_view *view = step->relayout.view;
    md_value **inputs;
    MD_NEW(patch->scratch, inputs, view->input_count);
    for (size_t i = 0; i < view->input_count; i++) {
        inputs[i] = view->inputs[i] == step->operand ? *value : view->inputs[i];
        if (inputs[i] == *value || !md_relayout_permutes_input(&step->relayout, i))
            continue;
        md_value *const operands[] = {inputs[i], step->operand, patch->root->outputs[0]};
        MD_TRY(md_builder_term(&patch->builder, "broadcast_as(c, before.shape, after.shape)",
                               "c before after", operands, &inputs[i]));
    }
    return md_relayout_build(&step->relayout, identity, &patch->builder, inputs, value);
}

md_status md_pass_join_reshapes(md_patch *patch, md_pass_memory *memory) {
    md_value *result = md_node_output(patch->root, 0);
    md_value *value = md_node_input(patch->root, 0);
    if (!result || !value || value->fact.type->rank < 1)
        return MD_OK;
    md_permutation identity = md_permutation_identity(value->fact.type->rank);
    step steps[LONGEST_CHAIN];
    size_t count = 0;
    for (;;) {
        if (!value || value->use_count != 1 || !value->producer ||
            value->graph != patch->root->graph)
            return MD_OK;
        MD_PUSH(patch->scratch, &patch->matched, value->producer);
        if (is_reshaping(value->producer))
            break;
        if (count == LONGEST_CHAIN)
            return MD_OK;
        MD_TRY(read_step(value->producer, &identity, &steps[count]));
        value = steps[count++].operand;
    }
    md_value *const ends[] = {md_node_input(value->producer, 0), result};
    if (!count || !ends[0])
        return MD_OK;
    MD_TRY(md_builder_term(&patch->builder, "reshaped_to(x, y.shape, none)", "x y", ends, &value));
    while (count)
        MD_TRY(repeat_step(patch, &steps[--count], &identity, &value));
    patch->keeps_ids = true;
    return md_patch_replace(patch, result, value);
}
