/* Keeps semantic operators as local functions. */
#include "patterns/expand.h"

#include "ir/expr/body.h"
#include "ir/model.h"
#include "ir/names.h"
#include "ir/walk.h"

/* A body depends on the node's attributes and on its inputs' types, so only nodes that agree in
 * all of those share a function. */
typedef struct variant {
    const md_node *example;
    const md_function *function;
} variant;

typedef MD_VEC(variant) variants;

static bool is_same_variant(const md_node *a, const md_node *b) {
    bool is_same = a->input_count == b->input_count && a->output_count == b->output_count &&
                   md_attrs_equal(&a->attrs, &b->attrs);
    for (size_t i = 0; is_same && i < a->input_count; i++)
        is_same = a->inputs[i] && b->inputs[i]
                      ? md_type_identical(a->inputs[i]->fact.type, b->inputs[i]->fact.type)
                      : a->inputs[i] == b->inputs[i];
    return is_same;
}

static md_status name_value(md_model *model, md_value *value) {
    if (!value || value->name.size)
        return MD_OK;
    if (value->initializer)
        md_graph_add_constant(value);
    return md_str_format(&model->arena, &value->name, "%s%zu", value->is_input ? "input" : "value",
                         value->serial - value->graph->inputs.items[0]->serial);
}

static md_status fill_body(md_graph *body, const md_view *view) {
    md_model *model = body->model;
    md_value **inputs;
    md_value **outputs;
    MD_NEW(&model->arena, inputs, view->input_count);
    MD_NEW(&model->arena, outputs, view->node->output_count);
    for (size_t i = 0; i < view->input_count; i++) {
        if (!view->inputs[i])
            continue;
        MD_TRY(md_value_create(&model->arena, body, MD_STR(""), &inputs[i]));
        inputs[i]->fact.type = view->inputs[i]->fact.type;
        MD_TRY(md_graph_add_input(body, inputs[i], (md_port){0}));
        MD_TRY(name_value(model, inputs[i]));
    }
    md_builder builder = md_builder_for(body);
    builder.expands = true;
    MD_TRY(md_body_expand(&builder, view, inputs, outputs));
    for (size_t i = 0; i < view->node->output_count; i++)
        if (outputs[i] && !outputs[i]->producer)
            MD_TRY(md_builder_term(&builder, "Identity(x)", "x", &outputs[i], &outputs[i]));
    for (size_t i = 0; i < builder.nodes.count; i++) {
        md_node *node = builder.nodes.items[i];
        for (size_t j = 0; j < node->input_count; j++)
            MD_TRY(name_value(model, node->inputs[j]));
        for (size_t j = 0; j < node->output_count; j++)
            MD_TRY(name_value(model, node->outputs[j]));
        md_node_attach(node, NULL);
    }
    return md_graph_set_outputs(body, outputs, NULL, view->node->output_count);
}

static md_status make_function(const md_view *view, size_t number, const md_function **out) {
    const md_node *node = view->node;
    md_model *model = node->graph->model;
    md_function *function;
    MD_NEW(&model->arena, function, 1);
    function->op = node->op;
    if (number > 1)
        MD_TRY(
            md_str_format(&model->arena, &function->op, "%.*s_%zu", MD_STR_ARG(node->op), number));
    /* The body has these built in. They stay on the calls for whoever reads the model. */
    for (size_t i = 0; i < node->attrs.count; i++)
        MD_PUSH(&model->arena, &function->parameters, node->attrs.items[i].name);
    MD_TRY(md_opsets_set(&model->arena, &function->opsets, MD_STR(""),
                         md_builder_for(node->graph).opset));
    MD_TRY(md_graph_create(model, function->op, &function->body));
    MD_TRY(fill_body(function->body, view));
    *out = function;
    return md_model_add_function(model, function);
}

/* The call takes only the inputs that are there, since a function has no optional ones. */
static md_status call_in_place_of(md_node *node, const md_function *function) {
    md_node *call;
    MD_TRY(md_node_create(&node->graph->model->arena, node->graph, function->op, 1,
                          function->body->inputs.count, node->output_count, &call));
    call->id = node->id;
    call->name = node->name;
    call->attrs = node->attrs;
    for (size_t i = 0, given = 0; i < node->input_count; i++)
        if (node->inputs[i])
            md_node_set_input(call, given++, node->inputs[i]);
    for (size_t i = 0; i < node->output_count; i++)
        md_node_set_output(call, i, node->outputs[i]);
    md_node_attach(call, node);
    md_node_detach(node);
    return MD_OK;
}

static md_status outline_node(md_node *node, md_arena *arena, md_map *variants_by_op) {
    const md_view *view;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &view));
    variants *known = md_map_get(variants_by_op, node->op);
    if (!known) {
        MD_NEW(arena, known, 1);
        MD_TRY(md_map_put(variants_by_op, arena, node->op, known));
    }
    for (size_t i = 0; i < known->count; i++)
        if (is_same_variant(known->items[i].example, node))
            return call_in_place_of(node, known->items[i].function);
    variant added = {node};
    MD_TRY(make_function(view, known->count + 1, &added.function));
    MD_PUSH(arena, known, added);
    return call_in_place_of(node, added.function);
}

static md_status outline_all(md_model *model, md_arena *arena) {
    md_graphs graphs;
    md_map variants_by_op = {0};
    md_nodes nodes = {0};
    MD_TRY(md_model_graphs(model, arena, &graphs));
    /* All are chosen first: once a function has an operator's name, its nodes look like calls. */
    for (size_t i = 0; i < graphs.count; i++) {
        for (md_node *node = graphs.items[i]->first; node; node = node->next) {
            const md_view *view;
            MD_TRY(md_node_view(&model->arena, node, &view));
            if (md_view_leaves_as_body(view) && md_view_input(view, 0))
                MD_PUSH(arena, &nodes, node);
        }
    }
    for (size_t i = 0; i < nodes.count; i++)
        MD_TRY_IN(outline_node(nodes.items[i], arena, &variants_by_op), "node '%.*s' (%.*s)",
                  MD_STR_ARG(nodes.items[i]->id), MD_STR_ARG(nodes.items[i]->op));
    return md_model_assign_ids(model);
}

md_status md_model_outline(md_model *model) {
    md_arena arena;
    md_arena_init(&arena, model->arena.allocator);
    md_status status = outline_all(model, &arena);
    md_arena_deinit(&arena);
    return status;
}
