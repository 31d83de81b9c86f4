/* Patterns as syntax: named patterns, and the operators at which a pattern can match. */
#include "patterns/rule.h"

#include "base/embedded.h"
#include "ir/model.h"
#include "patterns/match.h"

enum { DEEPEST_PATTERN = 16 };

/* A call of a named pattern. Its other names are the rule's own. */
typedef struct substitution {
    const md_yaml *parameters;
    const md_expr *const *arguments;
    int depth;
} substitution;

static md_status find_pattern(md_ruleset *set, md_str name, const md_yaml **out_item) {
    *out_item = md_map_get(&set->patterns, name);
    const md_embedded_item *item = md_embedded_find(&md_embedded_rules, "pattern", name);
    if (*out_item || !item)
        return MD_OK;
    MD_TRY(md_embedded_decode(&set->model->arena, item, out_item));
    return md_map_put(&set->patterns, &set->model->arena, md_str_of(item->name), *out_item);
}

static md_status substitute(md_ruleset *set, const substitution *within, const md_expr **expr);

static md_status write_out(md_ruleset *set, int depth, const md_expr **call) {
    const md_yaml *item;
    MD_TRY(find_pattern(set, (*call)->text, &item));
    if (!item)
        return MD_OK;
    substitution inner = {md_yaml_get(item, "parameters"), (*call)->items, depth + 1};
    if (md_yaml_item_count(inner.parameters) != (*call)->count)
        return md_error(MD_ERR_INVALID, "the pattern %.*s takes %zu arguments",
                        MD_STR_ARG((*call)->text), md_yaml_item_count(inner.parameters));
    if (depth >= DEEPEST_PATTERN)
        return md_error(MD_ERR_LIMIT, "the pattern %.*s uses itself", MD_STR_ARG((*call)->text));
    const md_yaml *match;
    MD_TRY(md_yaml_require(item, "match", &match));
    MD_TRY(md_expr_of_yaml(&set->model->arena, match, call));
    return substitute(set, &inner, call);
}

/* Edits a freshly parsed tree in place. */
static md_status substitute(md_ruleset *set, const substitution *within, const md_expr **expr) {
    for (size_t i = 0; (*expr)->kind == MD_EXPR_NAME && i < md_yaml_item_count(within->parameters);
         i++) {
        if (md_str_equal(md_yaml_str(md_yaml_item(within->parameters, i)), (*expr)->text)) {
            *expr = within->arguments[i];
            return MD_OK;
        }
    }
    for (size_t i = 0; i < (*expr)->count; i++)
        MD_TRY(substitute(set, within, &(*expr)->items[i]));
    if ((*expr)->kind == MD_EXPR_CALL && !(*expr)->builtin)
        return write_out(set, within->depth, expr);
    return MD_OK;
}

md_status md_pattern_compile(md_ruleset *set, const md_yaml *node, const md_expr **out_pattern) {
    MD_TRY(md_expr_of_yaml(&set->model->arena, node, out_pattern));
    MD_TRY_IN(substitute(set, &(substitution){0}, out_pattern), "line %u", node->line);
    return MD_OK;
}

const md_expr *md_rule_part(const md_rule *rule, md_str name) {
    for (size_t i = 0; i < rule->parts.count; i++)
        if (md_str_equal(rule->parts.items[i].name, name))
            return rule->parts.items[i].expr;
    return NULL;
}

static md_status add_roots(md_str names, md_arena *arena, md_strs *roots) {
    while (names.size) {
        md_str name = md_str_cut(&names, ' ');
        bool is_listed = false;
        for (size_t i = 0; i < roots->count; i++)
            is_listed |= md_str_equal(roots->items[i], name);
        if (!is_listed)
            MD_PUSH(arena, roots, name);
    }
    return MD_OK;
}

static md_status collect_roots(const md_rule *rule, const md_expr *pattern, int depth,
                               md_arena *arena, md_strs *roots) {
    if (depth > MD_MAX_NESTING)
        return md_yaml_error(rule->source, "a part of the pattern stands for itself");
    if (pattern->kind == MD_EXPR_TERM) {
        const md_chain *chain = rule->regroups ? md_chain_of(pattern->text) : NULL;
        return add_roots(chain ? md_str_of(chain->roots) : pattern->text, arena, roots);
    }
    const md_expr *branches[2] = {0};
    if (pattern->kind == MD_EXPR_NAME) {
        branches[0] = md_rule_part(rule, pattern->text);
    } else if (pattern->kind == MD_EXPR_EITHER) {
        branches[0] = pattern->items[0];
        branches[1] = pattern->items[1];
    } else if (pattern->kind == MD_EXPR_OPTIONAL && pattern->items[0]->count) {
        branches[0] = pattern->items[0];
        branches[1] = pattern->items[0]->items[0];
    }
    if (!branches[0])
        return md_yaml_error(rule->source, "a pattern must start with an operator, not '%.*s'",
                             MD_STR_ARG(pattern->source));
    for (size_t i = 0; i < MD_COUNT_OF(branches) && branches[i]; i++)
        MD_TRY(collect_roots(rule, branches[i], depth + 1, arena, roots));
    return MD_OK;
}

md_status md_rule_roots(const md_rule *rule, md_arena *arena, md_strs *roots) {
    if (rule->propose)
        return add_roots(rule->pass_roots, arena, roots);
    return collect_roots(rule, rule->pattern, 0, arena, roots);
}
