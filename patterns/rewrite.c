#include "patterns/rewrite.h"

#include "ir/model.h"
#include "ir/walk.h"
#include "patterns/driver.h"
#include "patterns/passes/passes.h"

/* Rules that have not settled after this many rewrites are taken to loop. */
enum { REWRITES_FREE = 2000, REWRITES_PER_NODE = 200 };

static md_status read_decisions(md_driver *driver) {
    const md_journal *decisions = &driver->settings->decisions;
    for (size_t i = 0; i < decisions->count; i++)
        if (decisions->items[i]->verdict == MD_VERDICT_REJECTED)
            MD_TRY(md_map_put(&driver->rejections, driver->arena, decisions->items[i]->id,
                              decisions->items[i]));
    const md_journal *journal = &driver->model->journal;
    for (size_t i = 0; i < journal->count; i++) {
        md_rewrite *entry = journal->items[i];
        MD_TRY(md_map_put(&driver->listed, driver->arena, entry->id, entry));
        if (entry->verdict == MD_VERDICT_REJECTED)
            MD_TRY(md_map_put(&driver->rejections, driver->arena, entry->id, entry));
    }
    return MD_OK;
}

/* Of the rules of one phase, the one that matched the most nodes before it failed. */
static md_status find_near_miss(md_driver *driver, md_phase phase, md_node *root,
                                md_near_miss *best) {
    const md_active_rules *rules = md_driver_rules_at(driver, phase, root);
    for (size_t i = 0; i < rules->count; i++) {
        md_patch patch = md_patch_for(root, &driver->scratch);
        md_near_miss miss = {0};
        MD_TRY(md_rule_propose(&driver->set, rules->items[i]->rule, &rules->items[i]->memory,
                               &patch, &miss));
        if (!patch.is_proposed && miss.nodes.count > best->nodes.count)
            *best = miss;
    }
    return MD_OK;
}

static md_status warn_if_not_lowered(md_driver *driver, md_node *node) {
    md_near_miss miss = {0};
    MD_TRY(find_near_miss(driver, MD_PHASE_LOWER, node, &miss));
    if (!miss.condition.size)
        return MD_OK;
    return md_model_warn(driver->model, "node '%.*s' stays %.*s: %.*s", MD_STR_ARG(node->id),
                         MD_STR_ARG(node->op), MD_STR_ARG(miss.condition));
}

static md_status list_near_miss(md_driver *driver, md_node *node) {
    md_near_miss miss = {0};
    for (md_phase phase = MD_PHASE_LIFT_BLOCKS; phase > MD_PHASE_LOWER; phase--)
        MD_TRY(find_near_miss(driver, phase, node, &miss));
    /* Almost any single node looks like the start of some rule. */
    if (miss.nodes.count < 2)
        return MD_OK;
    md_arena *arena = &driver->model->arena;
    MD_TRY(md_str_copy(arena, miss.condition, &miss.condition));
    miss.nodes.capacity = miss.nodes.count;
    MD_NEED(miss.nodes.items =
                md_arena_copy(arena, miss.nodes.items, miss.nodes.count, sizeof(md_str)));
    MD_PUSH(arena, driver->settings->near_misses, miss);
    return MD_OK;
}

static md_status report_what_stayed(md_driver *driver) {
    md_graphs graphs = {0};
    MD_TRY(md_graph_collect_nested(driver->model->graph, driver->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        for (md_node *node = graphs.items[i]->first; node; node = node->next) {
            md_arena_reset(&driver->scratch);
            MD_TRY(warn_if_not_lowered(driver, node));
            if (driver->settings->near_misses)
                MD_TRY(list_near_miss(driver, node));
        }
    }
    return MD_OK;
}

static md_status rewrite(md_driver *driver) {
    md_model *model = driver->model;
    md_str max_risk = driver->settings->max_risk;
    if (max_risk.size && !md_risk_parse(max_risk, &driver->max_risk))
        return md_error(MD_ERR_USAGE, "a risk is exact, low or high, not '%.*s'",
                        MD_STR_ARG(max_risk));
    driver->rewrite_budget = REWRITES_FREE + REWRITES_PER_NODE * model->node_count;
    if (!md_opsets_version(&model->opsets, MD_STR("")))
        MD_TRY(md_opsets_set(&model->arena, &model->opsets, MD_STR(""), MD_DEFAULT_OPSET));
    /* Before IR version 4 every initializer had to be listed as an input, which promised nothing.
     * Rules add and drop constants, so the listing goes, and the exporter makes it anew. */
    if (model->ir_version > 0 && model->ir_version < 4)
        MD_TRY(md_model_freeze_inputs(model));
    MD_TRY(read_decisions(driver));
    MD_TRY(md_driver_load_rules(driver));
    MD_TRY(md_driver_sweep(driver));
    MD_TRY(md_model_drop_unread(model, driver->arena));
    MD_TRY(md_graph_sort(model->graph));
    MD_TRY(report_what_stayed(driver));
    model->is_rewritten = true;
    return md_dim_pool_status(model->dims);
}

md_status md_rewrite_model(md_model *model, const md_rewrite_settings *settings) {
    md_arena arena;
    md_driver driver = {
        .model = model, .settings = settings, .arena = &arena, .max_risk = MD_RISK_HIGH};
    md_arena_init(&arena, model->arena.allocator);
    md_arena_init(&driver.scratch, model->arena.allocator);
    md_status status = rewrite(&driver);
    md_arena_deinit(&driver.scratch);
    md_arena_deinit(&arena);
    return status;
}
