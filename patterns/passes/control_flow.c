/* Lowers the branches and calls that a rule cannot, since their subgraphs have to change. */
#include "patterns/passes/passes.h"

#include "patterns/subgraph.h"

enum { MOST_BRANCHES = MD_MAX_NESTING / 2 };

static md_status copy_branch(md_patch *patch, const md_graph *branch, md_values arguments,
                             md_graph **out_graph) {
    md_builder builder;
    md_values results;
    MD_TRY(md_subgraph_start(&patch->builder, branch->name, &builder));
    MD_TRY(
        md_subgraph_inline(&builder, patch->scratch, branch, arguments, MD_NAMES_KEPT, &results));
    *out_graph = builder.graph;
    return md_subgraph_finish(&builder, patch->scratch, results, NULL);
}

/* TFLite's branches take arguments, where ONNX's read the outer values directly. */
md_status md_pass_lower_tflite_if(md_patch *patch, md_pass_memory *memory) {
    static const char *const names[][2] = {{"then_subgraph", "then_branch"},
                                           {"else_subgraph", "else_branch"}};
    const md_node *root = patch->root;
    if (!md_node_input(root, 0))
        return md_error(MD_ERR_INVALID, "it has no condition");
    md_value *test;
    md_form choice = {MD_STR("onnx.If"), 1, .inputs = &test};
    MD_TRY(md_builder_term(&patch->builder, "as_truth(x)", "x", root->inputs, &test));
    for (size_t i = 0; i < MD_COUNT_OF(names); i++) {
        md_graph *branch = md_attr_graph(md_attrs_find(&root->attrs, names[i][0]));
        if (!branch)
            return md_error(MD_ERR_INVALID, "it has no %s", names[i][0]);
        md_values arguments = {root->inputs + 1, root->input_count - 1};
        MD_TRY(copy_branch(patch, branch, arguments, &branch));
        MD_TRY(md_attrs_add_graph(patch->builder.arena, &choice.attrs, names[i][1], branch));
    }
    return md_patch_replace_root(patch, choice);
}

/* A composite carries its own meaning, as a subgraph. */
md_status md_pass_lower_tflite_composite(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    const md_graph *parts = md_attr_graph(md_attrs_find(&root->attrs, "decomposition_subgraph"));
    if (!parts || parts->exit->input_count != root->output_count)
        return md_error(MD_ERR_INVALID, "it has no decomposition that gives its results");
    md_values results;
    MD_TRY(md_subgraph_inline(&patch->builder, patch->scratch, parts,
                              (md_values){root->inputs, root->input_count}, MD_NAMES_NEW,
                              &results));
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i] && results.items[i])
            MD_TRY(md_patch_replace(patch, root->outputs[i], results.items[i]));
    return MD_OK;
}

/* The If that takes branch number `index`, and otherwise `rest`. */
static md_status form_choice(md_patch *patch, md_builder *builder, const md_attr *branches,
                             size_t index, md_graph *rest, md_form *out_form) {
    md_str test;
    md_graph *branch;
    *out_form = (md_form){MD_STR("onnx.If"), 1, patch->root->output_count};
    MD_NEW(patch->scratch, out_form->inputs, 1);
    MD_TRY(md_str_format(patch->scratch, &test, "Equal(x, constant(%zu, int32))", index));
    MD_TRY(md_builder_term(builder, test.data, "x", patch->root->inputs, out_form->inputs));
    MD_TRY(copy_branch(patch, branches->graphs[index], (md_values){0}, &branch));
    MD_TRY(md_attrs_add_graph(builder->arena, &out_form->attrs, "then_branch", branch));
    return md_attrs_add_graph(builder->arena, &out_form->attrs, "else_branch", rest);
}

/* The last branch also serves for an index that is out of range. */
md_status md_pass_lower_case(md_patch *patch, md_pass_memory *memory) {
    const md_attr *branches = md_attrs_find(&patch->root->attrs, "branches");
    size_t count = md_attr_count(branches, MD_ATTR_GRAPH);
    if (count < 2 || count > MOST_BRANCHES || !md_node_input(patch->root, 0))
        return md_error(MD_ERR_UNSUPPORTED, "it needs an index, and from 2 to %d branches",
                        MOST_BRANCHES);
    md_graph *rest;
    md_form choice;
    MD_TRY(copy_branch(patch, branches->graphs[count - 1], (md_values){0}, &rest));
    for (size_t index = count - 2; index > 0; index--) {
        md_builder builder;
        md_values results = {.count = patch->root->output_count};
        MD_NEW(patch->scratch, results.items, results.count);
        MD_TRY(md_subgraph_start(&patch->builder, MD_STR("other_branches"), &builder));
        MD_TRY(form_choice(patch, &builder, branches, index, rest, &choice));
        MD_TRY(md_builder_node(&builder, choice, results.items));
        MD_TRY(md_subgraph_finish(&builder, patch->scratch, results, NULL));
        rest = builder.graph;
    }
    MD_TRY(form_choice(patch, &patch->builder, branches, 0, rest, &choice));
    return md_patch_replace_root(patch, choice);
}
