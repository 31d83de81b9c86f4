#include "patterns/rewrite.h"

#include "ir/model.h"
#include "ir/walk.h"
#include "patterns/driver.h"

/* Rules that have not settled after this many rewrites are taken to loop. */
enum {
    REWRITES_FREE = 2000,
    REWRITES_PER_NODE = 200,
    REWRITES_PER_VALUE = 4,
    BYTES_PER_NODE = 64 << 10
};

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

static md_status run_model_passes(md_driver *driver) {
    const md_active_rules *rules =
        md_map_get(&driver->phases[MD_PHASE_TIDY].by_root, MD_STR(MD_PASS_AT_MODEL));
    for (size_t i = 0; rules && i < rules->count; i++) {
        md_active_rule *active = rules->items[i];
        if (!md_str_is(active->rule->pass_roots, MD_PASS_AT_MODEL))
            continue; /* Each list also holds the passes for any node. */
        md_patch patch = md_patch_for(driver->model->graph->exit, &driver->scratch);
        bool is_applied;
        MD_TRY(active->rule->propose(&patch, &active->memory));
        if (patch.is_proposed)
            MD_TRY(md_driver_commit(driver, active->rule, &patch, &is_applied));
    }
    return MD_OK;
}

static md_status rewrite(md_driver *driver) {
    md_model *model = driver->model;
    md_str max_risk = driver->settings->max_risk;
    if (max_risk.size && !md_risk_parse(max_risk, &driver->max_risk))
        return md_error(MD_ERR_USAGE, "a risk is exact, low or high, not '%.*s'",
                        MD_STR_ARG(max_risk));
    driver->rewrite_budget = REWRITES_FREE + REWRITES_PER_NODE * model->node_count +
                             REWRITES_PER_VALUE * model->value_count;
    driver->evidence_budget = md_budget_of_model(model);
    driver->most_arena_bytes = model->arena.total_bytes + 2 * driver->evidence_budget.memory_bytes +
                               BYTES_PER_NODE * model->node_count;
    /* A user's rule stands or falls by its evidence. */
    if (driver->settings->measures_all || driver->settings->rule_files.count)
        driver->evidence_budget = md_budget_of_check(model, 0, driver->settings->effort);
    if (!md_opsets_version(&model->opsets, MD_STR("")))
        MD_TRY(md_opsets_set(&model->arena, &model->opsets, MD_STR(""), MD_DEFAULT_OPSET));
    /* Before IR version 4 every initializer had to be listed as an input, which promised nothing.
     * Rules add and drop constants, so the listing goes, and the exporter makes it anew. */
    if (model->ir_version > 0 && model->ir_version < 4)
        MD_TRY(md_model_freeze_inputs(model));
    MD_TRY(read_decisions(driver));
    MD_TRY(md_driver_load_rules(driver));
    MD_TRY(md_driver_sweep(driver));
    MD_TRY(run_model_passes(driver));
    MD_TRY(md_graph_sort(model->graph));
    MD_TRY(md_driver_report(driver));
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
