/* Lowers the loops and the branches of TensorFlow and TFLite. */
#include "patterns/passes/passes.h"

#include "ir/walk.h"
#include "patterns/subgraph.h"

enum { MOST_BRANCHES = MD_MAX_NESTING / 2 };

/* Writes out the graph of a loop's condition, and gives its result as a scalar. */
static md_status write_condition(md_builder *builder, md_arena *scratch, const md_graph *graph,
                                 md_values variables, md_naming naming, md_value **out_value) {
    md_values results;
    MD_TRY(md_subgraph_inline(builder, scratch, graph, variables, naming, &results));
    if (results.count != 1 || !results.items[0])
        return md_error(MD_ERR_INVALID, "its condition does not give one value");
    /* A result of unknown type has yet to be lowered, and gets no Reshape on suspicion. */
    return md_builder_term(builder, "as_truth(x) if is_known(x.dtype) else x", "x", results.items,
                           out_value);
}

/* What a variable keeps from one iteration to the next. Until the body is lowered, inference has
 * nothing else to go by, and without it the body's rules would not know their types. */
static md_status lasting_type(md_arena *arena, const md_type *first, const md_type *declared,
                              const md_type **out_type) {
    *out_type = declared;
    if (first->kind == MD_TYPE_SEQUENCE && first->element) {
        MD_TRY(md_type_tensor(arena, first->element->dtype, MD_RANK_UNKNOWN, NULL, out_type));
        return md_type_container(arena, first->kind, MD_DTYPE_UNKNOWN, *out_type, out_type);
    }
    if (declared || first->kind != MD_TYPE_TENSOR)
        return MD_OK;
    return md_type_tensor(arena, first->dtype, first->rank, NULL, out_type);
}

/* Starts a Loop's body, which gets a counter and a condition before the variables. */
static md_status start_body(md_patch *patch, md_values first, md_builder *body,
                            md_values *out_variables) {
    MD_TRY(md_subgraph_start(&patch->builder, MD_STR("body"), body));
    static const md_type leading[] = {{MD_TYPE_TENSOR, MD_INT64}, {MD_TYPE_TENSOR, MD_BOOL}};
    md_value *input;
    for (size_t i = 0; i < MD_COUNT_OF(leading); i++)
        MD_TRY(md_subgraph_add_input(body, &leading[i], &input));
    *out_variables = (md_values){0};
    for (size_t i = 0; i < first.count; i++) {
        MD_TRY(md_subgraph_add_input(body, &md_type_unknown, &input));
        MD_PUSH(patch->scratch, out_variables, input);
    }
    return MD_OK;
}

static md_status prepend(md_arena *arena, md_value *head, md_values *values) {
    md_values longer = {0};
    MD_PUSH(arena, &longer, head);
    for (size_t i = 0; i < values->count; i++)
        MD_PUSH(arena, &longer, values->items[i]);
    *values = longer;
    return MD_OK;
}

static md_status write_body(md_patch *patch, const md_graph *condition, const md_graph *step,
                            md_values first, md_graph **out_body) {
    static const md_type truth = {MD_TYPE_TENSOR, MD_BOOL};
    md_builder body;
    md_values variables;
    md_port *ports;
    MD_TRY(start_body(patch, first, &body, &variables));
    MD_NEW(patch->scratch, ports, first.count + 1);
    ports[0].declared = &truth;
    for (size_t i = 0; i < first.count; i++) {
        MD_TRY(lasting_type(body.arena, first.items[i]->fact.type,
                            step->input_ports.items[i].declared, &ports[i + 1].declared));
        variables.items[i]->name = step->inputs.items[i]->name;
    }
    md_values next;
    md_value *goes_on;
    MD_TRY(md_subgraph_inline(&body, patch->scratch, step, variables, MD_NAMES_KEPT, &next));
    MD_TRY(write_condition(&body, patch->scratch, condition, next, MD_NAMES_KEPT, &goes_on));
    MD_TRY(prepend(patch->scratch, goes_on, &next));
    *out_body = body.graph;
    return md_subgraph_finish(&body, patch->scratch, next, ports);
}

/* A Loop takes its condition as a value, so the graph that computes it is written twice: before
 * the loop, and at the end of the body. */
md_status md_pass_lower_while(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    md_graphs graphs = {0};
    MD_TRY(md_node_collect_subgraphs(root, patch->scratch, &graphs));
    md_values inputs = {root->inputs, root->input_count};
    if (graphs.count != 2 || inputs.count == 0 || root->output_count != inputs.count ||
        graphs.items[1]->inputs.count != inputs.count)
        return md_error(MD_ERR_INVALID, "its condition, its body and its variables do not fit");
    md_value *starts;
    md_graph *body;
    MD_TRY(write_condition(&patch->builder, patch->scratch, graphs.items[0], inputs, MD_NAMES_NEW,
                           &starts));
    MD_TRY(write_body(patch, graphs.items[0], graphs.items[1], inputs, &body));
    MD_TRY(prepend(patch->scratch, starts, &inputs));
    MD_TRY(prepend(patch->scratch, NULL, &inputs));
    md_form loop = {MD_STR("onnx.Loop"), inputs.count, .inputs = inputs.items};
    MD_TRY(md_attrs_add_graph(patch->builder.arena, &loop.attrs, "body", body));
    return md_patch_replace_root(patch, loop);
}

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

/* tf.GrowList(list, count, item) appends an item `count` times, where that is above zero. */
md_status md_pass_lower_grow_list(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    if (root->input_count != 3 || !root->inputs[0] || !root->inputs[1] || !root->inputs[2])
        return md_error(MD_ERR_INVALID, "it needs a list, a count and an item");
    md_builder body;
    md_values lists;
    MD_TRY(start_body(patch, (md_values){root->inputs, 1}, &body, &lists));
    lists.items[0]->fact.type = root->inputs[0]->fact.type;
    md_value *results[] = {body.graph->inputs.items[1], NULL};
    MD_TRY(md_builder_term(&body, "SequenceInsert(items, item)", "items item",
                           (md_value *[]){lists.items[0], root->inputs[2]}, &results[1]));
    MD_TRY(md_subgraph_finish(&body, patch->scratch, (md_values){results, 2}, NULL));
    md_value *inputs[] = {root->inputs[1], NULL, root->inputs[0]};
    MD_TRY(md_builder_term(&patch->builder, "constant(true)", "", NULL, &inputs[1]));
    md_form loop = {MD_STR("onnx.Loop"), MD_COUNT_OF(inputs), .inputs = inputs};
    MD_TRY(md_attrs_add_graph(patch->builder.arena, &loop.attrs, "body", body.graph));
    return md_patch_replace_root(patch, loop);
}
