#include "ir/model.h"

#include "ir/opdef.h"
#include "ir/walk.h"

/* The functions that share an operator, and differ by overload. */
typedef MD_VEC(md_function *) overloads;

static md_status init_model(md_model *model, const md_allocator *allocator) {
    *model = (md_model){.source.arena = &model->arena};
    md_arena_init(&model->arena, allocator);
    MD_TRY(md_dim_pool_create(&model->arena, &model->dims));
    return md_opdefs_create(&model->arena, &model->opdefs);
}

md_status md_model_create(const md_allocator *allocator, md_model **out_model) {
    *out_model = NULL;
    md_model *model = md_allocate(allocator, sizeof *model);
    MD_NEED(model);
    md_status status = init_model(model, allocator);
    if (status)
        md_model_destroy(model);
    else
        *out_model = model;
    return status;
}

void md_model_destroy(md_model *model) {
    if (!model)
        return;
    md_arena_deinit(&model->arena);
    md_release(model->arena.allocator, model);
}

static void destroy_model(void *model) {
    md_model_destroy(model);
}

md_status md_model_create_in(md_arena *arena, md_model **out_model) {
    MD_TRY(md_model_create(arena->allocator, out_model));
    (*out_model)->arena.progress = arena->progress;
    return md_arena_defer(arena, destroy_model, *out_model);
}

md_status md_model_warn(md_model *model, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_str warning;
    md_status status = md_str_format_v(&model->arena, &warning, format, arguments);
    va_end(arguments);
    MD_TRY(status);
    MD_PUSH(&model->arena, &model->warnings, warning);
    return MD_OK;
}

static md_str plain_domain(md_str domain) {
    return md_str_is(domain, "ai.onnx") ? MD_STR("") : domain;
}

uint32_t md_model_line_of(const md_model *model, const md_attr *attr) {
    const uint32_t *line = attr ? md_word_map_get(&model->lines, md_word_of(attr->data)) : NULL;
    return line ? *line : 0;
}

md_status md_model_set_line(md_model *model, const md_attr *attr, uint32_t line) {
    const uint32_t *kept;
    MD_NEED(kept = md_arena_copy(&model->arena, &line, 1, sizeof line));
    return md_word_map_put(&model->lines, &model->arena, md_word_of(attr->data), kept);
}

int md_opsets_version(const md_opsets *opsets, md_str domain) {
    int version = 0;
    for (size_t i = 0; i < opsets->count; i++)
        if (md_str_equal(plain_domain(opsets->items[i].domain), plain_domain(domain)))
            version = opsets->items[i].version;
    return version;
}

md_status md_opsets_set(md_arena *arena, md_opsets *opsets, md_str domain, int version) {
    bool is_listed = false;
    for (size_t i = 0; i < opsets->count; i++) {
        if (md_str_equal(plain_domain(opsets->items[i].domain), plain_domain(domain))) {
            opsets->items[i].version = version;
            is_listed = true;
        }
    }
    if (!is_listed)
        MD_PUSH(arena, opsets, (md_opset){domain, version});
    return MD_OK;
}

static md_function *find_function(const md_model *model, md_str op, md_str overload) {
    const overloads *candidates = md_map_get(&model->functions_by_op, op);
    for (size_t i = 0; candidates && i < candidates->count; i++)
        if (candidates->items[i] && md_str_equal(candidates->items[i]->overload, overload))
            return candidates->items[i];
    return NULL;
}

md_status md_model_add_function(md_model *model, md_function *function) {
    if (find_function(model, function->op, function->overload))
        return md_error(MD_ERR_INVALID, "the function '%.*s' is defined twice",
                        MD_STR_ARG(function->op));
    overloads *siblings = md_map_get(&model->functions_by_op, function->op);
    if (!siblings) {
        MD_NEW(&model->arena, siblings, 1);
        MD_TRY(md_map_put(&model->functions_by_op, &model->arena, function->op, siblings));
    }
    MD_PUSH(&model->arena, siblings, function);
    MD_PUSH(&model->arena, &model->functions, function);
    return MD_OK;
}

md_status md_model_remove_function(md_model *model, const md_function *function) {
    overloads *siblings = md_map_get(&model->functions_by_op, function->op);
    for (size_t i = 0; siblings && i < siblings->count; i++)
        if (siblings->items[i] == function)
            siblings->items[i] = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < model->functions.count; i++)
        if (model->functions.items[i] != function)
            model->functions.items[kept++] = model->functions.items[i];
    model->functions.count = kept;
    return MD_OK;
}

md_function *md_node_function(const md_node *node) {
    const md_model *model = node->graph->model;
    if (!model->functions.count)
        return NULL;
    return find_function(model, node->op, md_attr_string(md_attrs_find(&node->meta, "overload")));
}

md_status md_model_graphs(const md_model *model, md_arena *arena, md_graphs *out_graphs) {
    *out_graphs = (md_graphs){0};
    MD_TRY(md_graph_collect_nested(model->graph, arena, out_graphs));
    for (size_t i = 0; i < model->functions.count; i++)
        MD_TRY(md_graph_collect_nested(model->functions.items[i]->body, arena, out_graphs));
    return MD_OK;
}

bool md_value_is_frozen(const md_value *value) {
    int ir_version = value->graph->model->ir_version;
    return value->initializer && (!value->is_input || (ir_version > 0 && ir_version < 4));
}

bool md_node_has_references(const md_node *node) {
    for (size_t i = 0; i < node->attrs.count; i++) {
        if (node->attrs.items[i].reference.size)
            return true;
    }
    return false;
}

md_status md_function_resolve_node(const md_function *function, const md_attrs *given,
                                   md_arena *arena, const md_node *node, md_node **out_node) {
    md_node *copy;
    MD_NEED(copy = md_arena_copy(arena, node, 1, sizeof *node));
    copy->view = NULL;
    copy->attrs = (md_attrs){0};
    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i], *source = attr;
        if (attr->reference.size)
            source = md_attrs_find_str(given, attr->reference);
        if (!source)
            source = md_attrs_find_str(&function->defaults, attr->reference);
        if (!source)
            continue;
        md_attr resolved = *source;
        resolved.name = attr->name;
        MD_PUSH(arena, &copy->attrs, resolved);
    }
    *out_node = copy;
    return MD_OK;
}

md_status md_model_freeze_inputs(md_model *model) {
    md_graph *graph = model->graph;
    size_t kept = 0;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        md_value *input = graph->inputs.items[i];
        if (input->initializer)
            MD_TRY(md_value_set_constant(&model->arena, input, input->initializer));
        input->is_input = !input->initializer;
        graph->inputs.items[kept] = input;
        graph->input_ports.items[kept] = graph->input_ports.items[i];
        kept += input->is_input;
    }
    graph->inputs.count = graph->input_ports.count = kept;
    return MD_OK;
}
