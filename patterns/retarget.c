#include "patterns/retarget.h"

#include "ir/model.h"
#include "ir/walk.h"
#include "patterns/driver.h"

enum { MOST_NAMED = 8 };

typedef struct retargeter {
    md_driver driver;
    int opset;
    md_text *obstacles;
    size_t obstacle_count;
} retargeter;

static md_status rebuild(md_patch *patch, const md_view *view) {
    const md_node *node = patch->root;
    if (!view->is_current)
        return md_error(MD_ERR_UNSUPPORTED, "%.*s", MD_STR_ARG(view->obstacle));
    md_form form = {view->def->name, view->input_count, node->output_count, .attrs = view->attrs,
                    .assumes_nonempty = true};
    md_value **outputs;
    MD_NEW(patch->scratch, outputs, form.output_count);
    MD_NEED(form.inputs =
                md_arena_copy(patch->scratch, view->inputs, form.input_count, sizeof(md_value *)));
    MD_TRY(md_builder_node(&patch->builder, form, outputs));
    md_patch_erase(patch);
    for (size_t i = 0; i < form.output_count; i++)
        if (node->outputs[i] && outputs[i])
            MD_TRY(md_patch_replace(patch, node->outputs[i], outputs[i]));
    return md_patch_check(patch, false);
}

static md_status find_detour(md_driver *driver, md_phase phase, md_patch *patch) {
    md_node *node = patch->root;
    const md_active_rules *rules = md_driver_rules_at(driver, phase, node);
    for (size_t i = 0; i < rules->count && !patch->is_proposed; i++) {
        md_active_rule *active = rules->items[i];
        MD_TRY(md_rule_propose(&driver->set, active->rule, &active->memory, patch, NULL));
        /* A lift of several nodes is a rewrite, which only the journal may make. */
        if (patch->matched.count != 1 || patch->doubts.risk == MD_RISK_HIGH)
            *patch = md_patch_for(node, &driver->scratch);
    }
    return MD_OK;
}

static void note_obstacle(retargeter *retargeter, const md_node *node, md_status cause) {
    if (retargeter->obstacle_count++ < MOST_NAMED)
        md_text_format(retargeter->obstacles, "%snode '%.*s' (%.*s): %s",
                       retargeter->obstacle_count > 1 ? "; " : "", MD_STR_ARG(node->id),
                       MD_STR_ARG(node->op), md_status_message(cause));
}

static md_status retarget_node(retargeter *retargeter, md_node *node) {
    md_driver *driver = &retargeter->driver;
    const md_view *view;
    MD_TRY(md_node_view(&driver->model->arena, node, &view));
    bool is_same_version =
        !view->def || (md_str_equal(view->def->name, node->op) &&
                       view->own == md_opdef_signature(view->def, retargeter->opset) &&
                       view->own->version <= retargeter->opset &&
                       (!view->def->until || retargeter->opset < view->def->until));
    if (is_same_version) {
        node->opset = retargeter->opset;
        node->view = NULL;
        return MD_OK;
    }
    md_patch patch = md_patch_for(node, &driver->scratch);
    md_status obstacle = rebuild(&patch, view);
    if (obstacle) {
        patch = md_patch_for(node, &driver->scratch);
        md_status status = find_detour(driver, MD_PHASE_OPSET, &patch);
        if (!status)
            status = find_detour(driver, MD_PHASE_LIFT, &patch);
        if (!status && !patch.is_proposed)
            note_obstacle(retargeter, node, obstacle);
        if (status)
            md_status_free(obstacle);
        MD_TRY(status ? status : md_status_forgive(obstacle));
    }
    if (!patch.is_proposed)
        return MD_OK;
    MD_TRY(md_patch_apply(&patch));
    for (size_t i = 0; i < patch.added.count; i++) {
        patch.added.items[i]->rewrite = node->rewrite;
        patch.added.items[i]->meta = i + 1 == patch.added.count ? node->meta : (md_attrs){0};
    }
    return MD_OK;
}

static md_status retarget(retargeter *retargeter) {
    md_driver *driver = &retargeter->driver;
    md_model *model = driver->model;
    MD_TRY(md_text_create(driver->arena, &retargeter->obstacles));
    MD_TRY(md_opsets_set(&model->arena, &model->opsets, MD_STR(""), retargeter->opset));
    for (size_t i = 0; i < model->functions.count; i++)
        MD_TRY(md_opsets_set(&model->arena, &model->functions.items[i]->opsets, MD_STR(""),
                             retargeter->opset));
    MD_TRY(md_driver_load_rules(driver));
    md_graphs graphs;
    MD_TRY(md_model_graphs(model, driver->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        md_nodes order;
        MD_TRY(md_graph_order(graphs.items[i], driver->arena, &order));
        for (size_t j = 0; j < order.count; j++) {
            md_arena_reset(&driver->scratch);
            if (order.items[j]->is_attached && md_str_starts_with(order.items[j]->op, "onnx."))
                MD_TRY(retarget_node(retargeter, order.items[j]));
        }
    }
    size_t count = retargeter->obstacle_count;
    if (count > MOST_NAMED)
        md_text_format(retargeter->obstacles, "; and %zu more", count - MOST_NAMED);
    if (count)
        return md_error(MD_ERR_UNSUPPORTED, "opset %d cannot hold %s", retargeter->opset,
                        md_text_str(retargeter->obstacles).data);
    return md_text_status(retargeter->obstacles);
}

md_status md_model_retarget(md_model *model, int opset) {
    if (md_opsets_version(&model->opsets, MD_STR("")) == opset)
        return MD_OK;
    const md_rewrite_settings settings = {.changes_opset = true};
    md_arena arena;
    retargeter retargeter = {{.model = model, .settings = &settings, .arena = &arena}, opset};
    md_arena_init(&arena, model->arena.allocator);
    md_arena_init(&retargeter.driver.scratch, model->arena.allocator);
    md_status status = retarget(&retargeter);
    md_arena_deinit(&retargeter.driver.scratch);
    md_arena_deinit(&arena);
    return status;
}
