#include "patterns/subgraph.h"

#include "ir/infer.h"
#include "ir/model.h"
#include "ir/walk.h"

typedef struct copier {
    md_arena *scratch;
    md_naming naming;
    md_word_map copies;  /* Of values, by serial. */
    const md_node *call; /* NULL, or the node whose function is being copied. */
} copier;

/* Stands for an input that a call leaves out. */
static const md_value left_out;

static md_value *copy_of(const copier *copy, md_value *value) {
    md_value *found = value ? md_word_map_get(&copy->copies, value->serial) : NULL;
    if (found == &left_out)
        return NULL;
    return found ? found : value;
}

static md_status copy_value(copier *copy, md_builder *builder, const md_value *value,
                            md_value **out_value) {
    md_str name = copy->naming == MD_NAMES_KEPT ? value->name : MD_STR("");
    MD_TRY(md_value_create(builder->arena, builder->graph, name, out_value));
    (*out_value)->initializer = value->initializer;
    /* Two calls must not share the nameless sizes that inference gave to the function's body. */
    if (!copy->call || value->initializer)
        (*out_value)->fact = value->fact;
    (*out_value)->meta = value->meta;
    /* A size in a copy that reads other values need not be the original's. */
    (*out_value)->declared = copy->naming == MD_NAMES_KEPT ? value->declared : NULL;
    return md_word_map_put(&copy->copies, copy->scratch, value->serial, *out_value);
}

static md_status copy_contents(copier *copy, md_builder *builder, const md_graph *graph,
                               md_values *out_results);

static md_status copy_graph(copier *copy, const md_builder *outer, const md_graph *graph,
                            md_graph **out_graph) {
    md_builder builder;
    MD_TRY(md_subgraph_start(outer, graph->name, &builder));
    for (size_t i = 0; i < graph->inputs.count; i++) {
        md_value *input;
        MD_TRY(copy_value(copy, &builder, graph->inputs.items[i], &input));
        MD_TRY(md_graph_add_input(builder.graph, input, graph->input_ports.items[i]));
    }
    md_values results;
    MD_TRY(copy_contents(copy, &builder, graph, &results));
    *out_graph = builder.graph;
    return md_subgraph_finish(&builder, copy->scratch, results, graph->output_ports);
}

/* A function has opsets of its own, and its nodes must mean the same at the model's. */
static md_status adopt_opset(md_model *model, md_node *node) {
    md_str domain = md_str_slice(node->op, 0, md_str_find_last(node->op, '.'));
    if (md_str_is(domain, "onnx"))
        domain = MD_STR("");
    int opset = md_opsets_version(&model->opsets, domain);
    if (!node->opset || opset == node->opset)
        return MD_OK;
    if (!opset)
        return md_opsets_set(&model->arena, &model->opsets, domain, node->opset);
    const md_opdef *def;
    MD_TRY(md_opdefs_find(model->opdefs, node->op, &def));
    if (!def || md_opdef_signature(def, opset) != md_opdef_signature(def, node->opset))
        return md_error(MD_ERR_UNSUPPORTED, "%.*s differs between opsets %d and %d",
                        MD_STR_ARG(node->op), node->opset, opset);
    node->opset = opset;
    return MD_OK;
}

/* Subgraphs must not count as readers of outer values until their node is attached for good. */
static void suspend_reads(md_node *node) {
    md_node_attach(node, NULL);
    md_node_detach(node);
}

static md_status copy_subgraphs(copier *copy, md_builder *builder, md_node *node) {
    for (size_t i = 0; i < node->attrs.count; i++) {
        md_attr *attr = &node->attrs.items[i];
        md_graph *const *graphs = attr->graphs;
        if (attr->kind == MD_ATTR_GRAPH)
            MD_NEW(builder->arena, attr->graphs, attr->count);
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
            MD_TRY(copy_graph(copy, builder, graphs[j], &attr->graphs[j]));
    }
    suspend_reads(node);
    return MD_OK;
}

static md_status copy_node(copier *copy, md_builder *builder, md_node *node) {
    if (copy->call) {
        MD_TRY(md_function_resolve_node(md_node_function(copy->call), &copy->call->attrs,
                                        copy->scratch, node, &node));
        MD_TRY(adopt_opset(builder->graph->model, node));
    }
    md_node *twin;
    MD_TRY(md_node_create(builder->arena, builder->graph, node->op, node->opset, node->input_count,
                          node->output_count, &twin));
    if (copy->naming != MD_NAMES_NEW) {
        twin->id = node->id;
        twin->name = node->name;
    }
    twin->meta = node->meta;
    twin->rewrite = node->rewrite;
    for (size_t i = 0; i < node->input_count; i++)
        md_node_set_input(twin, i, copy_of(copy, node->inputs[i]));
    MD_TRY(md_attrs_copy(builder->arena, &node->attrs, &twin->attrs));
    MD_TRY(copy_subgraphs(copy, builder, twin));
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *output = NULL;
        if (node->outputs[i])
            MD_TRY(copy_value(copy, builder, node->outputs[i], &output));
        md_node_set_output(twin, i, output);
    }
    MD_PUSH(builder->arena, &builder->nodes, twin);
    return md_status_forgive(md_infer_node(builder->arena, twin));
}

static md_status copy_contents(copier *copy, md_builder *builder, const md_graph *graph,
                               md_values *out_results) {
    for (const md_value *value = graph->first_constant; value; value = value->next_constant) {
        md_value *constant;
        if (value->is_input)
            continue;
        MD_TRY(copy_value(copy, builder, value, &constant));
        /* One that the patch's own nodes read is named and added when the patch is applied. */
        if (builder->graph->owner || builder->graph == graph->model->graph)
            constant->name = MD_STR("");
        else if (constant->name.size)
            md_graph_add_constant(constant);
    }
    md_nodes order;
    MD_TRY(md_graph_order(graph, copy->scratch, &order));
    for (size_t i = 0; i < order.count; i++)
        MD_TRY(copy_node(copy, builder, order.items[i]));
    *out_results = (md_values){0};
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_PUSH(copy->scratch, out_results, copy_of(copy, graph->exit->inputs[i]));
    return MD_OK;
}

md_status md_subgraph_inline(md_builder *builder, md_arena *scratch, const md_graph *graph,
                             md_values arguments, md_naming naming, md_values *out_results) {
    if (arguments.count != graph->inputs.count)
        return md_error(MD_ERR_INVALID, "its subgraph has %zu inputs, and gets %zu",
                        graph->inputs.count, arguments.count);
    copier copy = {scratch, naming};
    for (size_t i = 0; i < arguments.count; i++) {
        if (!arguments.items[i])
            return md_error(MD_ERR_INVALID, "input %zu of its subgraph is left out", i);
        MD_TRY(md_word_map_put(&copy.copies, scratch, graph->inputs.items[i]->serial,
                               arguments.items[i]));
    }
    return copy_contents(&copy, builder, graph, out_results);
}

md_status md_subgraph_inline_call(md_builder *builder, md_arena *scratch, const md_node *call,
                                  md_values *out_results) {
    const md_graph *body = md_node_function(call)->body;
    if (call->input_count > body->inputs.count)
        return md_error(MD_ERR_INVALID, "its function has %zu inputs, and gets %zu",
                        body->inputs.count, call->input_count);
    copier copy = {scratch, MD_NAMES_NEW, .call = call};
    for (size_t i = 0; i < body->inputs.count; i++) {
        const md_value *argument = md_node_input(call, i);
        MD_TRY(md_word_map_put(&copy.copies, scratch, body->inputs.items[i]->serial,
                               argument ? argument : &left_out));
    }
    return copy_contents(&copy, builder, body, out_results);
}

md_status md_subgraph_start(const md_builder *outer, md_str name, md_builder *out_builder) {
    *out_builder = (md_builder){.arena = outer->arena, .opset = outer->opset};
    return md_graph_create(outer->graph->model, name, &out_builder->graph);
}

md_status md_subgraph_add_input(md_builder *builder, const md_type *type, md_value **out_value) {
    MD_TRY(md_value_create(builder->arena, builder->graph, MD_STR(""), out_value));
    (*out_value)->fact.type = type;
    return md_graph_add_input(builder->graph, *out_value, (md_port){0});
}

md_status md_subgraph_finish(md_builder *builder, md_arena *scratch, md_values results,
                             const md_port *ports) {
    md_word_map given = {0};
    for (size_t i = 0; i < results.count; i++) {
        md_value *value = results.items[i];
        if (!value)
            return md_error(MD_ERR_INVALID, "output %zu of its subgraph is left out", i);
        if (!value->producer || value->graph != builder->graph ||
            md_word_map_get(&given, value->serial))
            MD_TRY(md_builder_term(builder, "Identity(x)", "x", &value, &results.items[i]));
        MD_TRY(md_word_map_put(&given, scratch, value->serial, value));
    }
    for (size_t i = 0; i < builder->nodes.count; i++)
        md_node_attach(builder->nodes.items[i], NULL);
    return md_graph_set_outputs(builder->graph, results.items, ports, results.count);
}

md_status md_patch_add_owner(md_patch *patch, md_form form, md_value **out_values) {
    MD_TRY(md_builder_node(&patch->builder, form, out_values));
    suspend_reads(patch->builder.nodes.items[patch->builder.nodes.count - 1]);
    return MD_OK;
}

md_status md_patch_replace_root(md_patch *patch, md_form form) {
    md_node *root = patch->root;
    md_value **results;
    MD_NEW(patch->scratch, results, root->output_count);
    form.output_count = root->output_count;
    MD_TRY(md_patch_add_owner(patch, form, results));
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i])
            MD_TRY(md_patch_replace(patch, root->outputs[i], results[i]));
    return MD_OK;
}
