/* A pass, since the sequence is usually made outside the loop that reads it, and a pattern stays
 * within one graph. */
#include "patterns/passes/passes.h"

md_status md_pass_gather_row(md_patch *patch, md_pass_memory *memory) {
    const md_value *sequence = md_node_input(patch->root, 0);
    md_value *position = md_node_input(patch->root, 1);
    const md_node *split = sequence ? sequence->producer : NULL;
    if (!md_node_is(split, "onnx.SplitToSequence") || !md_node_input(split, 0) ||
        md_node_input(split, 1) || md_attr_int(md_attrs_find(&split->attrs, "keepdims"), 1) != 0 ||
        !position || position->fact.type->rank != 0 || !md_node_output(patch->root, 0))
        return MD_OK;
    md_value *row;
    md_form gather = {MD_STR("onnx.Gather"), 2, 1, (md_value *[]){split->inputs[0], position}};
    MD_TRY(md_attrs_add_int(patch->builder.arena, &gather.attrs, "axis",
                            md_attr_int(md_attrs_find(&split->attrs, "axis"), 0)));
    MD_TRY(md_builder_node(&patch->builder, gather, &row));
    return md_patch_replace(patch, patch->root->outputs[0], row);
}
