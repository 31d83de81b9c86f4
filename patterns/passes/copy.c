#include "patterns/passes/copy.h"

#include "ir/infer.h"
#include "ir/names.h"
#include "ir/walk.h"

static const md_value left_out;

md_status md_copier_bind(md_copier *copier, const md_value *original, md_value *copy) {
    return md_word_map_put(&copier->copies, copier->patch->scratch, original->serial,
                           copy ? copy : &left_out);
}

md_value *md_copier_find(const md_copier *copier, md_value *original) {
    md_value *copy = original ? md_word_map_get(&copier->copies, original->serial) : NULL;
    if (copy == &left_out)
        return NULL;
    return copy ? copy : original;
}

/* A copy's name or id is the original's, within the root's id. */
static md_status qualify(const md_copier *copier, md_str name, md_str *out_name) {
    const md_patch *patch = copier->patch;
    return md_str_join(patch->builder.arena, patch->root->id, "/", name, out_name);
}

static md_status copy_value(md_copier *copier, const md_value *original, md_graph *graph,
                            md_value **out_copy) {
    md_arena *arena = copier->patch->builder.arena;
    md_str name = {0};
    /* The driver names the results of a patch's own nodes. */
    if (original->initializer || graph != copier->patch->root->graph) {
        MD_TRY(qualify(copier, original->name, &name));
        MD_TRY(md_model_claim_name(graph->model, name, &name));
    }
    MD_TRY(md_value_create(arena, graph, name, out_copy));
    if (original->initializer)
        MD_TRY(md_value_set_constant(arena, *out_copy, original->initializer));
    return md_copier_bind(copier, original, *out_copy);
}

/* Gives NULL for a reference to an attribute that neither the caller nor the function sets. */
static const md_attr *resolve(const md_copier *copier, const md_attr *attr) {
    if (!attr->reference.size || !copier->function)
        return attr;
    const md_attr *given = md_attrs_find_str(&copier->patch->root->attrs, attr->reference);
    return given ? given : md_attrs_find_str(&copier->function->defaults, attr->reference);
}

static md_status copy_attrs(md_copier *copier, const md_node *original, md_node *node) {
    md_arena *arena = copier->patch->builder.arena;
    for (size_t i = 0; i < original->attrs.count; i++) {
        const md_attr *source = resolve(copier, &original->attrs.items[i]);
        if (!source)
            continue;
        md_attr attr = *source;
        attr.name = original->attrs.items[i].name;
        if (attr.kind == MD_ATTR_GRAPH)
            attr.count = 0; /* Until copy_subgraphs has made them. */
        MD_PUSH(arena, &node->attrs, attr);
    }
    return MD_OK;
}

/* A function has opsets of its own, and a node must mean the same at the model's. */
static md_status choose_opset(const md_copier *copier, const md_node *node, int *out_opset) {
    md_model *model = node->graph->model;
    *out_opset = node->opset;
    if (!copier->function || !node->opset)
        return MD_OK;
    bool is_primitive =
        md_str_equal(md_str_slice(node->op, 0, md_str_find_last(node->op, '.')), MD_STR("onnx"));
    md_str domain = md_str_slice(node->op, 0, is_primitive ? 0 : md_str_find_last(node->op, '.'));
    int opset = md_opsets_version(&model->opsets, domain);
    if (!opset)
        return md_opsets_set(&model->arena, &model->opsets, domain, node->opset);
    const md_opdef *def;
    MD_TRY(md_opdefs_find(model->opdefs, node->op, &def));
    if (opset != node->opset &&
        (!def || md_opdef_signature(def, opset) != md_opdef_signature(def, node->opset)))
        return md_error(MD_ERR_UNSUPPORTED, "%.*s differs between opsets %d and %d",
                        MD_STR_ARG(node->op), node->opset, opset);
    *out_opset = opset;
    return MD_OK;
}

/* The copy is detached, and has no subgraphs yet. */
static md_status copy_node(md_copier *copier, const md_node *original, md_graph *graph,
                           md_node **out_node) {
    int opset;
    md_node *node;
    MD_TRY(choose_opset(copier, original, &opset));
    MD_TRY(md_node_create(copier->patch->builder.arena, graph, original->op, opset,
                          original->input_count, original->output_count, &node));
    node->meta = original->meta;
    for (size_t i = 0; i < node->input_count; i++)
        md_node_set_input(node, i, md_copier_find(copier, original->inputs[i]));
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *output = NULL;
        if (original->outputs[i])
            MD_TRY(copy_value(copier, original->outputs[i], graph, &output));
        md_node_set_output(node, i, output);
    }
    *out_node = node;
    return copy_attrs(copier, original, node);
}

static md_status name_copy(const md_copier *copier, const md_node *original, md_node *node) {
    MD_TRY(qualify(copier, original->name.size ? original->name : original->id, &node->id));
    MD_TRY(md_model_claim_id(node->graph->model, node->id, &node->id));
    node->name = node->id;
    return MD_OK;
}

static md_status copy_subgraphs(md_copier *copier, const md_node *original, md_node *node);

static md_status copy_outputs(md_copier *copier, const md_graph *original, md_graph *graph) {
    size_t count = original->exit->input_count;
    md_value **outputs;
    MD_NEW(copier->patch->scratch, outputs, count);
    for (size_t i = 0; i < count; i++) {
        outputs[i] = md_copier_find(copier, original->exit->inputs[i]);
        if (!outputs[i])
            return md_error(MD_ERR_UNSUPPORTED, "a subgraph returns an input that is left out");
    }
    return md_graph_set_outputs(graph, outputs, original->output_ports, count);
}

static md_status fill_graph(md_copier *copier, const md_graph *original, md_graph *graph) {
    md_value *value;
    for (const md_value *constant = original->first_constant; constant;
         constant = constant->next_constant) {
        MD_TRY(copy_value(copier, constant, graph, &value));
        md_graph_add_constant(value);
    }
    for (size_t i = 0; i < original->inputs.count; i++) {
        md_value *input = original->inputs.items[i];
        value = md_copier_find(copier, input);
        if (!input->initializer)
            MD_TRY(copy_value(copier, input, graph, &value));
        MD_TRY(md_graph_add_input(graph, value, original->input_ports.items[i]));
    }
    md_nodes order;
    MD_TRY(md_graph_order(original, copier->patch->scratch, &order));
    for (size_t i = 0; i < order.count; i++) {
        md_node *node;
        MD_TRY(copy_node(copier, order.items[i], graph, &node));
        MD_TRY(name_copy(copier, order.items[i], node));
        md_node_attach(node, NULL);
        MD_TRY(copy_subgraphs(copier, order.items[i], node));
    }
    return copy_outputs(copier, original, graph);
}

static md_status copy_subgraphs(md_copier *copier, const md_node *original, md_node *node) {
    for (size_t i = 0; i < node->attrs.count; i++) {
        md_attr *attr = &node->attrs.items[i];
        if (attr->kind != MD_ATTR_GRAPH)
            continue;
        const md_attr *source = resolve(copier, md_attrs_find_str(&original->attrs, attr->name));
        size_t count = md_attr_count(source, MD_ATTR_GRAPH);
        MD_NEW(copier->patch->builder.arena, attr->graphs, count);
        for (size_t j = 0; j < count; j++) {
            MD_TRY(md_graph_create(node->graph->model, source->graphs[j]->name, &attr->graphs[j]));
            attr->graphs[attr->count++]->owner = node;
            MD_TRY(fill_graph(copier, source->graphs[j], attr->graphs[j]));
        }
    }
    return MD_OK;
}

/* The nodes of a subgraph read outer values as soon as they are made. Detaching their owner is
 * what takes those uses back, until the patch is applied. */
static md_status add_to_patch(md_copier *copier, const md_node *original, md_node **out_node) {
    md_builder *builder = &copier->patch->builder;
    MD_TRY(copy_node(copier, original, builder->graph, out_node));
    md_node_attach(*out_node, NULL);
    md_status status = copy_subgraphs(copier, original, *out_node);
    md_node_detach(*out_node);
    MD_TRY(status);
    MD_PUSH(builder->arena, &builder->nodes, *out_node);
    return md_infer_node(builder->arena, *out_node);
}

md_status md_copier_splice(md_copier *copier, const md_graph *graph) {
    md_patch *patch = copier->patch;
    for (const md_value *constant = graph->first_constant; constant;
         constant = constant->next_constant) {
        if (constant->is_input)
            continue;
        md_value *copy;
        MD_TRY(copy_value(copier, constant, patch->root->graph, &copy));
        MD_PUSH(patch->scratch, &patch->constants, copy);
    }
    md_nodes order;
    MD_TRY(md_graph_order(graph, patch->scratch, &order));
    for (size_t i = 0; i < order.count; i++) {
        md_node *node;
        MD_TRY(add_to_patch(copier, order.items[i], &node));
        MD_TRY(name_copy(copier, order.items[i], node));
    }
    return MD_OK;
}

md_status md_copier_renew_root(md_copier *copier) {
    const md_node *root = copier->patch->root;
    md_node *node;
    MD_TRY(add_to_patch(copier, root, &node));
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i])
            MD_TRY(md_patch_replace(copier->patch, root->outputs[i], node->outputs[i]));
    return MD_OK;
}
