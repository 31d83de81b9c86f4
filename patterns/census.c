/* Which operators a model has held. Most rules need one that it never has, and so are never tried.
 */
#include "patterns/driver.h"

#include "ir/model.h"
#include "ir/walk.h"
#include "patterns/match.h"

/* Parts may refer to each other in a circle. One that lies deeper than this is taken on trust. */
enum { DEEPEST_PART = 6 };

md_status md_driver_count_node(md_driver *driver, const md_node *node) {
    if (!md_map_get(&driver->operators, node->op))
        MD_TRY(md_map_put(&driver->operators, driver->arena, node->op, node));
    for (size_t i = 0; i < node->attrs.count; i++)
        for (size_t j = 0; j < md_attr_count(&node->attrs.items[i], MD_ATTR_GRAPH); j++)
            MD_TRY(md_driver_count_graph(driver, node->attrs.items[i].graphs[j]));
    return MD_OK;
}

md_status md_driver_count_graph(md_driver *driver, const md_graph *graph) {
    for (const md_node *node = graph->first; node; node = node->next)
        MD_TRY(md_driver_count_node(driver, node));
    return MD_OK;
}

/* This follows md_match_value, and is false only where that can never succeed. */
static bool may_match(const md_map *operators, const md_rule *rule, const md_expr *pattern,
                      int depth) {
    const md_expr *first = pattern->count ? pattern->items[0] : NULL;
    if (pattern->kind == MD_EXPR_NAME) {
        const md_expr *part = pattern->constant ? NULL : md_rule_part(rule, pattern->text);
        return !part || depth == DEEPEST_PART || may_match(operators, rule, part, depth + 1);
    }
    if (pattern->kind == MD_EXPR_EITHER)
        return may_match(operators, rule, pattern->items[0], depth) ||
               may_match(operators, rule, pattern->items[1], depth);
    if (pattern->kind == MD_EXPR_INDEX && first && first->kind == MD_EXPR_TERM)
        return may_match(operators, rule, first, depth);
    if (pattern->kind == MD_EXPR_OPTIONAL && first && first->kind == MD_EXPR_TERM && first->count)
        return may_match(operators, rule, first->items[0], depth);
    if (pattern->kind != MD_EXPR_TERM)
        return true;
    bool has_other_spellings = rule->regroups && md_chain_of(pattern->text);
    if (!has_other_spellings && !md_map_get(operators, pattern->text))
        return false;
    for (size_t i = 0; i < pattern->count; i++)
        if (!may_match(operators, rule, pattern->items[i], depth))
            return false;
    return true;
}

bool md_driver_may_match(const md_driver *driver, md_active_rule *active) {
    if (active->may_match || active->operator_count == driver->operators.count)
        return active->may_match;
    const md_rule *rule = active->rule;
    active->operator_count = driver->operators.count;
    active->may_match = rule->propose || may_match(&driver->operators, rule, rule->pattern, 0);
    return active->may_match;
}
