/* Says why the nodes that are left were not rewritten. */
#include "patterns/driver.h"

#include "ir/model.h"
#include "ir/walk.h"

/* A lift that has matched this many nodes was meant, whatever stopped it. */
enum { TELLING_NODE_COUNT = 5 };

/* Almost any node or two look like the start of some built-in rule. Its author has said which of
 * its guards are news, by giving them words. */
static bool is_worth_telling(const md_rule *rule, const md_near_miss *miss) {
    if (rule->phase == MD_PHASE_LOWER || !rule->is_trusted)
        return true;
    if (miss->is_bare)
        return rule->phase != MD_PHASE_TIDY && miss->nodes.count >= TELLING_NODE_COUNT;
    return miss->nodes.count >= 2;
}

/* A full match that still stands was barred by the driver. */
static md_status explain_bar(md_driver *driver, const md_rule *rule, md_patch *patch,
                             md_near_miss *out_miss) {
    *out_miss = (md_near_miss){rule->name};
    md_rewrite entry;
    MD_TRY(md_driver_weigh(driver, rule, patch, &entry, &out_miss->condition));
    if (!out_miss->condition.size)
        return MD_OK;
    MD_PUSH(patch->scratch, &out_miss->nodes, patch->root->id);
    for (size_t i = 0; i < patch->matched.count; i++)
        if (patch->matched.items[i] != patch->root)
            MD_PUSH(patch->scratch, &out_miss->nodes, patch->matched.items[i]->id);
    return MD_OK;
}

static md_status try_rule(md_driver *driver, md_active_rule *active, md_node *root,
                          md_near_miss *out_miss) {
    *out_miss = (md_near_miss){0};
    md_patch patch = md_patch_for(root, &driver->scratch);
    MD_TRY(md_rule_propose(&driver->set, active->rule, &active->memory, &patch, out_miss));
    if (patch.is_proposed && active->rule->phase != MD_PHASE_LOWER)
        return explain_bar(driver, active->rule, &patch, out_miss);
    if (patch.is_proposed || !is_worth_telling(active->rule, out_miss))
        *out_miss = (md_near_miss){0};
    return MD_OK;
}

static md_status warn_if_not_lowered(md_driver *driver, md_node *node) {
    const md_active_rules *rules = md_driver_rules_at(driver, MD_PHASE_LOWER, node);
    md_near_miss best = {0};
    for (size_t i = 0; i < rules->count; i++) {
        md_near_miss miss;
        MD_TRY(try_rule(driver, rules->items[i], node, &miss));
        if (miss.nodes.count > best.nodes.count)
            best = miss;
    }
    if (!best.condition.size)
        return MD_OK;
    return md_model_warn(driver->model, "node '%.*s' stays %.*s: %.*s", MD_STR_ARG(node->id),
                         MD_STR_ARG(node->op), MD_STR_ARG(best.condition));
}

static md_status keep_miss(md_driver *driver, md_near_miss miss) {
    if (!miss.nodes.count)
        return MD_OK;
    md_arena *arena = &driver->model->arena;
    MD_TRY(md_str_copy(arena, miss.condition, &miss.condition));
    miss.nodes.capacity = miss.nodes.count;
    MD_NEED(miss.nodes.items =
                md_arena_copy(arena, miss.nodes.items, miss.nodes.count, sizeof(md_str)));
    MD_PUSH(arena, driver->settings->near_misses, miss);
    return MD_OK;
}

/* Lists each of a user's rules, and of the built-in ones the one that matched the most nodes. */
static md_status list_near_misses(md_driver *driver, md_node *node) {
    md_near_miss best = {0};
    for (md_phase phase = MD_PHASE_COUNT - 1; phase > MD_PHASE_LOWER; phase--) {
        const md_active_rules *rules = md_driver_rules_at(driver, phase, node);
        for (size_t i = 0; i < rules->count; i++) {
            md_near_miss miss;
            MD_TRY(try_rule(driver, rules->items[i], node, &miss));
            if (!rules->items[i]->rule->is_trusted)
                MD_TRY(keep_miss(driver, miss));
            else if (miss.nodes.count > best.nodes.count)
                best = miss;
        }
    }
    return keep_miss(driver, best);
}

static md_status warn_of_idle_patterns(md_driver *driver, const char *option,
                                       const md_strs *patterns, const char *noun,
                                       const md_strs *names) {
    for (size_t i = 0; i < patterns->count; i++) {
        md_regex *regex;
        bool is_found = false;
        MD_TRY(md_regex_compile(driver->arena, patterns->items[i], &regex));
        for (size_t j = 0; j < names->count && !is_found; j++)
            MD_TRY(md_regex_search(regex, names->items[j], &is_found));
        if (!is_found)
            MD_TRY(md_model_warn(driver->model, "--%s '%.*s' matches no %s", option,
                                 MD_STR_ARG(patterns->items[i]), noun));
    }
    return MD_OK;
}

/* A mistyped name would leave a rule on, or a node unprotected, with no sign of it. */
static md_status warn_of_idle_options(md_driver *driver, const md_graphs *graphs) {
    const md_rewrite_settings *settings = driver->settings;
    md_strs rules = {0};
    md_strs ids = {0};
    for (size_t i = 0; i < driver->set.rules.count; i++)
        MD_PUSH(driver->arena, &rules, driver->set.rules.items[i]->name);
    for (size_t i = 0; settings->keep.count && i < graphs->count; i++)
        for (const md_node *node = graphs->items[i]->first; node; node = node->next)
            MD_PUSH(driver->arena, &ids, node->id);
    const char *noun = "rule for this model";
    MD_TRY(warn_of_idle_patterns(driver, "enable", &settings->enable, noun, &rules));
    MD_TRY(warn_of_idle_patterns(driver, "disable", &settings->disable, noun, &rules));
    return warn_of_idle_patterns(driver, "keep", &settings->keep, "node's id", &ids);
}

md_status md_driver_report(md_driver *driver) {
    md_graphs graphs = {0};
    MD_TRY(md_graph_collect_nested(driver->model->graph, driver->arena, &graphs));
    if (!driver->model->is_rewritten)
        MD_TRY(warn_of_idle_options(driver, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        for (md_node *node = graphs.items[i]->first; node; node = node->next) {
            md_arena_reset(&driver->scratch);
            MD_TRY(warn_if_not_lowered(driver, node));
            if (driver->settings->near_misses)
                MD_TRY(list_near_misses(driver, node));
        }
    }
    return MD_OK;
}
