/* Loading rules. */
#include "patterns/rule.h"

#include "base/embedded.h"
#include "ir/expr/function.h"
#include "ir/model.h"
#include "patterns/pass.h"

static const struct {
    const char *prefix, *stage;
} phase_names[MD_PHASE_COUNT] = {
    {"lower", ""},    {"tidy", ""},     {"lift", ""},       {"lift", "blocks"},
    {"tidy", "late"}, {"lift", "rest"}, {"lower", "opset"},
};

static md_status add_rule(md_ruleset *set, md_rule rule, md_str stage, md_rule **out_rule) {
    md_str rest = rule.name;
    md_str prefix = md_str_cut(&rest, '.');
    rule.family = md_str_cut(&rest, '.');
    rule.regroups &= !md_str_is(stage, "opset");
    rule.phase = 0;
    while (rule.phase < MD_PHASE_COUNT && !(md_str_is(prefix, phase_names[rule.phase].prefix) &&
                                            md_str_is(stage, phase_names[rule.phase].stage)))
        rule.phase++;
    if (rule.phase == MD_PHASE_COUNT && stage.size)
        return md_yaml_error(rule.source,
                             "the stages are blocks and rest for a lift, late for tidying, "
                             "and opset for lowering");
    if (rule.phase == MD_PHASE_COUNT || !rule.family.size)
        return md_yaml_error(rule.source, "the name '%.*s' must start with lower., tidy. or lift.",
                             MD_STR_ARG(rule.name));
    const md_rule *other = md_map_get(&set->by_name, rule.name);
    if (other && rule.is_trusted)
        return md_error(MD_ERR_INVALID,
                        "%.*s:%u: the name '%.*s' is a built-in rule's; choose another",
                        MD_STR_ARG(other->file), other->line, MD_STR_ARG(rule.name));
    if (other)
        return md_yaml_error(rule.source, "the rule '%.*s' also stands at %.*s:%u",
                             MD_STR_ARG(rule.name), MD_STR_ARG(other->file), other->line);
    md_arena *arena = &set->model->arena;
    MD_NEED(*out_rule = md_arena_copy(arena, &rule, 1, sizeof rule));
    MD_PUSH(arena, &set->rules, *out_rule);
    return md_map_put(&set->by_name, arena, rule.name, *out_rule);
}

static md_status read_patterns(md_ruleset *set, md_rule *rule) {
    const md_yaml *match;
    MD_TRY(md_yaml_require(rule->source, "match", &match));
    MD_TRY(md_pattern_compile(set, match, &rule->pattern));
    const md_yaml *parts = md_yaml_get(rule->source, "with");
    if (parts)
        MD_TRY(md_yaml_expect(parts, MD_YAML_MAP));
    for (size_t i = 0; parts && i < parts->count; i++) {
        md_named_expr part = {.name = md_yaml_str(md_yaml_key(parts, i))};
        MD_TRY(md_pattern_compile(set, md_yaml_value(parts, i), &part.expr));
        MD_PUSH(&set->model->arena, &rule->parts, part);
    }
    return MD_OK;
}

static md_status read_rule(md_ruleset *set, md_str file, const md_yaml *item, bool is_trusted,
                           md_rule **out_rule) {
    md_rule rule = {.name = md_yaml_str(md_yaml_get(item, "rule")),
                    .why = md_yaml_str(md_yaml_get(item, "why")),
                    .file = file,
                    .line = item->line,
                    .risk = MD_RISK_LOW,
                    .is_trusted = is_trusted,
                    .source = item};
    const md_yaml *risk = md_yaml_get(item, "risk");
    if (risk && !md_risk_parse(md_yaml_str(risk), &rule.risk))
        return md_yaml_error(risk, "a risk is exact, low or high");
    rule.regroups = rule.risk != MD_RISK_EXACT;
    if (!is_trusted && rule.risk == MD_RISK_EXACT)
        rule.risk = MD_RISK_LOW;
    if (md_yaml_get(item, "regroup"))
        MD_TRY(md_yaml_to_bool(md_yaml_get(item, "regroup"), &rule.regroups));
    MD_TRY(read_patterns(set, &rule));
    return add_rule(set, rule, md_yaml_str(md_yaml_get(item, "stage")), out_rule);
}

static md_status read_guard(md_arena *arena, const md_yaml *item, md_guard *out_guard) {
    if (item->kind == MD_YAML_MAP) {
        MD_TRY(md_yaml_check_keys(item, "check else"));
        out_guard->complaint = md_yaml_str(md_yaml_get(item, "else"));
        MD_TRY(md_yaml_require(item, "check", &item));
    }
    return md_expr_of_yaml(arena, item, &out_guard->condition);
}

typedef struct name_list {
    md_arena *arena;
    md_strs names;
} name_list;

static md_status add_name(void *context, const md_expr *expr) {
    name_list *list = context;
    bool is_new = expr->kind == MD_EXPR_NAME;
    for (size_t i = 0; i < list->names.count && is_new; i++)
        is_new = !md_str_equal(list->names.items[i], expr->text);
    if (is_new)
        MD_PUSH(list->arena, &list->names, expr->text);
    return MD_OK;
}

static md_status list_names(md_arena *arena, md_rule *rule) {
    name_list list = {arena};
    MD_TRY(md_expr_visit_references(rule->pattern, add_name, &list));
    for (size_t i = 0; i < rule->parts.count; i++)
        MD_TRY(md_expr_visit_references(rule->parts.items[i].expr, add_name, &list));
    rule->names = list.names;
    return MD_OK;
}

md_status md_rule_complete(md_ruleset *set, md_rule *rule) {
    if (rule->body || rule->propose)
        return MD_OK;
    md_arena *arena = &set->model->arena;
    const md_yaml *where = md_yaml_get(rule->source, "where");
    MD_TRY(list_names(arena, rule));
    rule->guards.count = 0;
    for (size_t i = 0; i < md_yaml_item_count(where); i++) {
        md_guard guard = {0};
        MD_TRY(read_guard(arena, md_yaml_item(where, i), &guard));
        MD_PUSH(arena, &rule->guards, guard);
    }
    const md_body *body;
    MD_TRY(md_body_compile(arena, rule->source, "replace", &body));
    rule->body = body;
    return MD_OK;
}

static md_status read_items(md_ruleset *set, md_str file, const md_yaml *documents, bool rules) {
    for (size_t i = 0; i < documents->count; i++) {
        for (size_t j = 0; j < md_yaml_item_count(&documents->items[i]); j++) {
            const md_yaml *item = md_yaml_item(&documents->items[i], j);
            const md_yaml *pattern = md_yaml_get(item, "pattern");
            MD_TRY(md_yaml_expect(item, MD_YAML_MAP));
            if (pattern && !rules) {
                MD_TRY(md_yaml_check_keys(item, "pattern parameters match"));
                MD_TRY(md_map_put(&set->patterns, &set->model->arena, md_yaml_str(pattern), item));
            } else if (md_yaml_get(item, "function") && !rules) {
                MD_TRY(md_function_define(set->model, item));
            } else if (!pattern && !md_yaml_get(item, "function") && rules) {
                md_rule *rule;
                MD_TRY(md_yaml_check_keys(item, MD_RULE_KEYS));
                MD_TRY(read_rule(set, file, item, false, &rule));
                MD_TRY(md_rule_check(set, rule));
            }
        }
    }
    return MD_OK;
}

md_status md_ruleset_add_file(md_ruleset *set, md_str file, md_str text) {
    const md_yaml *documents;
    MD_TRY_IN(md_yaml_parse(&set->model->arena, text, &documents), "'%.*s'", MD_STR_ARG(file));
    /* Patterns and functions come first, so that a rule may use one that stands below it. */
    MD_TRY_IN(read_items(set, file, documents, false), "'%.*s'", MD_STR_ARG(file));
    MD_TRY_IN(read_items(set, file, documents, true), "'%.*s'", MD_STR_ARG(file));
    return MD_OK;
}

static md_status read_builtin(md_ruleset *set, const md_embedded_item *item, md_rule **out_rule) {
    const md_yaml *tree;
    MD_TRY(md_embedded_decode(&set->model->arena, item, &tree));
    return read_rule(set, md_str_of(item->file), tree, true, out_rule);
}

static md_status borrow_builtin(md_ruleset *set, const md_embedded_item *item) {
    md_rule *rule = md_map_get(&set->builtins->by_name, md_str_of(item->name));
    if (!rule)
        MD_TRY(read_builtin(set->builtins, item, &rule));
    return add_rule(set, *rule, md_str_of(phase_names[rule->phase].stage), &rule);
}

md_status md_ruleset_add_builtins(md_ruleset *set, bool with_lowering) {
    /* A user's named pattern may stand in for a built-in one. */
    bool borrows = set->builtins && !set->patterns.count;
    md_rule *added;
    for (const md_pass *pass = md_passes; pass->name; pass++) {
        md_rule rule = {.name = md_str_of(pass->name),
                        .why = md_str_of(pass->why),
                        .file = MD_STR("patterns/passes"),
                        .risk = pass->risk,
                        .is_trusted = true,
                        .propose = pass->propose,
                        .pass_roots = md_str_of(pass->roots)};
        MD_TRY(add_rule(set, rule, md_str_of(pass->stage), &added));
    }
    for (size_t i = 0; i < md_embedded_rules.count; i++) {
        const md_embedded_item *item = &md_embedded_rules.items[i];
        if (strcmp(item->kind, "rule") != 0 ||
            (!with_lowering && md_str_starts_with(md_str_of(item->name), "lower.")))
            continue;
        MD_TRY_IN(borrows ? borrow_builtin(set, item) : read_builtin(set, item, &added), "%s",
                  item->file);
    }
    return MD_OK;
}
