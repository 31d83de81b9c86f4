#include "ir/names.h"

#include "base/number.h"
#include "ir/model.h"
#include "ir/scope.h"
#include "ir/walk.h"

/* Each taken name keeps the last suffix tried for it, so a run of clashes is not quadratic. */
static md_status claim(md_arena *arena, md_map *taken, md_str wanted, md_str *out_name) {
    size_t *last_suffix = md_map_get(taken, wanted);
    md_str name = wanted;
    while (last_suffix && md_map_get(taken, name)) {
        char suffix[24];
        md_format(suffix, sizeof suffix, "%zu", ++*last_suffix);
        MD_TRY(md_str_join(arena, wanted, "_", md_str_of(suffix), &name));
    }
    size_t *own_suffix;
    MD_NEW(arena, own_suffix, 1);
    *own_suffix = 1;
    *out_name = name;
    return md_map_put(taken, arena, name, own_suffix);
}

md_status md_model_claim_id(md_model *model, md_str wanted, md_str *out_id) {
    return claim(&model->arena, &model->node_ids, wanted, out_id);
}

md_status md_model_claim_name(md_model *model, md_str wanted, md_str *out_name) {
    return claim(&model->arena, &model->value_names, wanted, out_name);
}

/* A name is repeated by each reader, and an id by each node of a subgraph. */
static md_status check_length(md_str name) {
    if (name.size <= MD_MAX_NAME_BYTES)
        return MD_OK;
    return md_error(MD_ERR_LIMIT, "the name '%.40s...' has %zu bytes, and the limit is %d",
                    name.data, name.size, MD_MAX_NAME_BYTES);
}

static md_status note(md_model *model, md_map *taken, md_str name) {
    MD_TRY(check_length(name));
    return md_map_get(taken, name) ? MD_OK : claim(&model->arena, taken, name, &name);
}

static md_status note_value_names(md_model *model, const md_graph *graph) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        MD_TRY(note(model, &model->value_names, graph->inputs.items[i]->name));
    for (const md_value *value = graph->first_constant; value; value = value->next_constant)
        MD_TRY(note(model, &model->value_names, value->name));
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                MD_TRY(note(model, &model->value_names, node->outputs[i]->name));
    return MD_OK;
}

/* Ids that are given, and names that are unique, come before any id that we make up. */
static md_status use_source_names(md_model *model, md_arena *scratch, const md_graphs *graphs) {
    md_map bearers = {0};
    for (size_t i = 0; i < graphs->count; i++) {
        for (md_node *node = graphs->items[i]->first; node; node = node->next) {
            if (node->id.size)
                MD_TRY(note(model, &model->node_ids, node->id));
            else if (node->name.size)
                MD_TRY(md_map_put(&bearers, scratch, node->name,
                                  md_map_get(&bearers, node->name) ? (void *)model : node));
        }
    }
    for (size_t i = 0; i < graphs->count; i++)
        for (md_node *node = graphs->items[i]->first; node; node = node->next)
            if (!node->id.size && md_map_get(&bearers, node->name) == node)
                MD_TRY(md_model_claim_id(model, node->name, &node->id));
    return MD_OK;
}

static md_status make_up_id(md_model *model, md_str scope, md_node *node) {
    md_str base = node->op;
    for (size_t i = node->output_count; i-- > 0;)
        if (node->outputs[i] && node->outputs[i]->name.size)
            base = node->outputs[i]->name;
    if (scope.size)
        MD_TRY(md_str_join(&model->arena, scope, "/", base, &base));
    return md_model_claim_id(model, base, &node->id);
}

static md_status make_up_ids(md_model *model, md_arena *scratch, md_str scope, md_graph *graph) {
    for (md_node *node = graph->first; node; node = node->next) {
        MD_TRY(check_length(node->op));
        MD_TRY(check_length(node->name));
        if (!node->id.size)
            MD_TRY(make_up_id(model, scope, node));
        MD_TRY(check_length(node->id));
        for (size_t i = 0; i < node->attrs.count; i++) {
            const md_attr *attr = &node->attrs.items[i];
            for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++) {
                md_str inner_scope;
                MD_TRY(md_str_join(scratch, node->id, "/", attr->name, &inner_scope));
                MD_TRY(make_up_ids(model, scratch, inner_scope, attr->graphs[j]));
            }
        }
    }
    return MD_OK;
}

static md_status assign_ids(md_model *model, md_arena *scratch) {
    md_graphs graphs;
    MD_TRY(md_model_graphs(model, scratch, &graphs));
    /* After the first time, few names are new. */
    if (!model->node_ids.count) {
        MD_TRY(md_map_reserve(&model->node_ids, &model->arena, model->node_count));
        MD_TRY(md_map_reserve(&model->value_names, &model->arena, model->value_count));
    }
    for (size_t i = 0; i < graphs.count; i++)
        MD_TRY(note_value_names(model, graphs.items[i]));
    MD_TRY(use_source_names(model, scratch, &graphs));
    MD_TRY(make_up_ids(model, scratch, MD_STR(""), model->graph));
    for (size_t i = 0; i < model->functions.count; i++) {
        const md_function *function = model->functions.items[i];
        MD_TRY(make_up_ids(model, scratch, function->op, function->body));
    }
    return MD_OK;
}

md_status md_model_assign_ids(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = assign_ids(model, &scratch);
    md_arena_deinit(&scratch);
    return status;
}

static md_status unshadow_value(md_scope *scope, md_value *value) {
    if (!value)
        return MD_OK;
    if (md_scope_find(scope->outer, value->name))
        MD_TRY(md_model_claim_name(scope->graph->model, value->name, &value->name));
    return md_map_put(&scope->values, scope->scratch, value->name, value);
}

static md_status unshadow_graph(md_graph *graph, const md_scope *outer, md_arena *scratch) {
    md_graphs subgraphs = {0};
    for (const md_node *node = graph->first; node; node = node->next)
        MD_TRY(md_node_collect_subgraphs(node, scratch, &subgraphs));
    if (!outer && !subgraphs.count)
        return MD_OK;
    md_scope scope = {graph, outer, scratch};
    for (size_t i = 0; i < graph->inputs.count; i++)
        MD_TRY(unshadow_value(&scope, graph->inputs.items[i]));
    for (md_value *value = graph->first_constant; value; value = value->next_constant)
        MD_TRY(unshadow_value(&scope, value));
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            MD_TRY(unshadow_value(&scope, node->outputs[i]));
    for (size_t i = 0; i < subgraphs.count; i++)
        MD_TRY(unshadow_graph(subgraphs.items[i], &scope, scratch));
    return MD_OK;
}

md_status md_model_unshadow_names(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = unshadow_graph(model->graph, NULL, &scratch);
    for (size_t i = 0; !status && i < model->functions.count; i++)
        status = unshadow_graph(model->functions.items[i]->body, NULL, &scratch);
    md_arena_deinit(&scratch);
    return status;
}
