/* Finds the mistakes in a rule before it first matches. */
#include "patterns/rule.h"

#include "base/suggest.h"
#include "ir/expr/function.h"
#include "ir/model.h"

typedef struct checker {
    md_model *model;
    md_arena *scratch;
    md_strs names;
    bool allows_unknown_operators;
} checker;

/* Other formats' operators have no definitions, so only our own namespaces can be checked. */
static bool must_be_defined(md_str op) {
    static const char *const namespaces[] = {"onnx.", "nn.", "math.", "filter.", "color."};
    bool must = false;
    for (size_t i = 0; i < MD_COUNT_OF(namespaces); i++)
        must |= md_str_starts_with(op, namespaces[i]);
    return must;
}

static md_status check_term(checker *checker, const md_expr *term) {
    const md_opdef *def;
    MD_TRY(md_opdefs_find(checker->model->opdefs, term->text, &def));
    if (!def && !checker->allows_unknown_operators && must_be_defined(term->text))
        return md_opdefs_unknown(checker->model->opdefs, MD_ERR_INVALID, term->text);
    for (size_t i = 0; def && i < term->count; i++) {
        const md_expr *item = term->items[i];
        const md_signature *signature = md_opdef_newest(def);
        if (item->kind != MD_EXPR_KEYWORD || md_str_is(item->text, "outputs") ||
            md_signature_attr(signature, item->text))
            continue;
        md_suggestion suggestion = {.typed = item->text};
        for (size_t j = 0; j < signature->attrs.count; j++)
            md_suggestion_offer(&suggestion, signature->attrs.items[j].name);
        return md_status_wrap(md_suggestion_error(&suggestion, MD_ERR_INVALID, "attribute"), "%.*s",
                              MD_STR_ARG(term->text));
    }
    return MD_OK;
}

static md_status check_reference(void *context, const md_expr *expr) {
    checker *checker = context;
    const md_expr_function *function;
    if (expr->kind == MD_EXPR_TERM)
        return check_term(checker, expr);
    if (expr->kind == MD_EXPR_CALL)
        return md_function_find(checker->model, expr, &function);
    md_suggestion suggestion = {.typed = expr->text};
    for (size_t i = 0; i < checker->names.count; i++) {
        if (md_str_equal(checker->names.items[i], expr->text))
            return MD_OK;
        md_suggestion_offer(&suggestion, checker->names.items[i]);
    }
    return md_suggestion_error(&suggestion, MD_ERR_INVALID, "name");
}

static md_status learn_reference(void *context, const md_expr *expr) {
    checker *checker = context;
    if (expr->kind != MD_EXPR_NAME)
        return check_reference(context, expr);
    MD_PUSH(checker->scratch, &checker->names, expr->text);
    return MD_OK;
}

static md_status visit_under(checker *checker, const md_rule *rule, const char *key,
                             const md_expr *expr, md_expr_visitor visit) {
    const md_yaml *node = md_yaml_get(rule->source, key);
    if (expr)
        MD_TRY_IN(md_expr_visit_references(expr, visit, checker), "line %u",
                  node ? node->line : rule->line);
    return MD_OK;
}

static md_status check_rule(checker *checker, const md_rule *rule) {
    MD_TRY(md_yaml_check_keys(rule->source, MD_RULE_KEYS));
    if (!rule->why.size)
        return md_yaml_error(rule->source, "the key 'why' is missing");
    md_strs roots = {0};
    MD_TRY(md_rule_roots(rule, checker->scratch, &roots));
    for (md_str given = MD_STR("result results output_count"); given.size;)
        MD_PUSH(checker->scratch, &checker->names, md_str_cut(&given, ' '));
    /* Runtimes have put operators of their own into ONNX's domain, and those get lowered. */
    checker->allows_unknown_operators = rule->phase == MD_PHASE_LOWER;
    if (rule->phase == MD_PHASE_OPSET)
        MD_PUSH(checker->scratch, &checker->names, MD_STR("version"));
    MD_TRY(visit_under(checker, rule, "match", rule->pattern, learn_reference));
    for (size_t i = 0; i < rule->parts.count; i++)
        MD_TRY(visit_under(checker, rule, "with", rule->parts.items[i].expr, learn_reference));

    checker->allows_unknown_operators = false;
    const md_body *body = rule->body;
    for (size_t i = 0; i < body->lets.count; i++)
        MD_PUSH(checker->scratch, &checker->names, body->lets.items[i].name);
    for (size_t i = 0; i < body->lets.count; i++)
        MD_TRY(visit_under(checker, rule, "let", body->lets.items[i].expr, check_reference));
    for (size_t i = 0; i < rule->guards.count; i++)
        MD_TRY(
            visit_under(checker, rule, "where", rule->guards.items[i].condition, check_reference));
    const char *key = md_yaml_get(rule->source, "cases") ? "cases" : "replace";
    for (size_t i = 0; i < body->cases.count; i++) {
        MD_TRY(visit_under(checker, rule, key, body->cases.items[i].when, check_reference));
        MD_TRY(visit_under(checker, rule, key, body->cases.items[i].result, check_reference));
    }
    return MD_OK;
}

md_status md_rule_check(md_ruleset *set, md_rule *rule) {
    if (rule->propose)
        return MD_OK;
    MD_TRY(md_rule_complete(set, rule));
    md_arena scratch;
    md_arena_init(&scratch, set->model->arena.allocator);
    md_status status = check_rule(&(checker){set->model, &scratch}, rule);
    md_arena_deinit(&scratch);
    return status;
}
