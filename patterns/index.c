/* Chooses the rules for one model, and indexes them by phase and root operator. */
#include "patterns/driver.h"

#include "ir/model.h"

/* Whether a node is in another format's operators, or in one that ONNX has since dropped. */
static md_status node_needs_lowering(md_node *node, bool *out_needs) {
    const md_opdef *def;
    MD_TRY(md_opdefs_find(node->graph->model->opdefs, node->op, &def));
    *out_needs = def ? md_str_is(def->category, "legacy") : !md_node_function(node);
    return MD_OK;
}

static md_status needs_lowering(md_driver *driver, bool *out_needs) {
    md_graphs graphs;
    MD_TRY(md_model_graphs(driver->model, driver->arena, &graphs));
    *out_needs = false;
    for (size_t i = 0; i < graphs.count; i++)
        for (md_node *node = graphs.items[i]->first; node && !*out_needs; node = node->next)
            MD_TRY(node_needs_lowering(node, out_needs));
    return MD_OK;
}

/* `lists` has every list of the phase, since a pass for any root joins them all. */
typedef MD_VEC(md_active_rules *) rule_lists;

static md_status index_rule(md_driver *driver, md_rule *rule, rule_lists *lists) {
    md_arena *arena = driver->arena;
    md_phase_index *index = &driver->phases[rule->phase];
    md_active_rule *active;
    MD_NEW(arena, active, 1);
    *active = (md_active_rule){rule, {.arena = arena}};
    md_strs roots = {0};
    MD_TRY_IN(md_rule_roots(rule, arena, &roots), "%.*s", MD_STR_ARG(rule->file));
    if (!roots.count) {
        MD_PUSH(arena, &index->at_any_root, active);
        for (size_t i = 0; i < lists->count; i++)
            MD_PUSH(arena, lists->items[i], active);
    }
    for (size_t i = 0; i < roots.count; i++) {
        md_active_rules *list = md_map_get(&index->by_root, roots.items[i]);
        if (!list) {
            MD_NEW(arena, list, 1);
            for (size_t j = 0; j < index->at_any_root.count; j++)
                MD_PUSH(arena, list, index->at_any_root.items[j]);
            MD_TRY(md_map_put(&index->by_root, arena, roots.items[i], list));
            MD_PUSH(arena, lists, list);
        }
        MD_PUSH(arena, list, active);
    }
    return MD_OK;
}

static md_status index_chosen_rules(md_driver *driver) {
    md_regexes enable = {0};
    md_regexes disable = {0};
    MD_TRY(md_regexes_compile(driver->arena, &driver->settings->enable, &enable));
    MD_TRY(md_regexes_compile(driver->arena, &driver->settings->disable, &disable));
    rule_lists lists[MD_PHASE_COUNT] = {{0}};
    for (size_t i = 0; i < driver->set.rules.count; i++) {
        md_rule *rule = driver->set.rules.items[i];
        bool is_enabled;
        bool is_disabled;
        MD_TRY(md_regexes_match(&enable, rule->name, &is_enabled));
        MD_TRY(md_regexes_match(&disable, rule->name, &is_disabled));
        bool is_wanted = rule->phase == MD_PHASE_LOWER ||
                         (!driver->settings->lowers_only && (is_enabled || !enable.count));
        if (is_wanted && !is_disabled)
            MD_TRY(index_rule(driver, rule, &lists[rule->phase]));
    }
    return MD_OK;
}

md_status md_driver_load_rules(md_driver *driver) {
    const md_rewrite_settings *settings = driver->settings;
    MD_TRY(md_regexes_compile(driver->arena, &settings->keep, &driver->keep));
    driver->set = (md_ruleset){.model = driver->model, .builtins = settings->builtins};
    /* Functions that users' files defined for an earlier rewriting go with those files. */
    driver->model->expression_functions = (md_map){0};
    for (size_t i = 0; i < settings->rule_files.count; i++)
        MD_TRY(md_ruleset_add_file(&driver->set, settings->rule_files.items[i].name,
                                   settings->rule_files.items[i].text));
    bool with_lowering;
    MD_TRY(needs_lowering(driver, &with_lowering));
    MD_TRY(md_ruleset_add_builtins(&driver->set, with_lowering || settings->changes_opset));
    return index_chosen_rules(driver);
}

const md_active_rules *md_driver_rules_at(const md_driver *driver, md_phase phase,
                                          const md_node *root) {
    const md_phase_index *index = &driver->phases[phase];
    const md_active_rules *rules = md_map_get(&index->by_root, root->op);
    return rules ? rules : &index->at_any_root;
}
