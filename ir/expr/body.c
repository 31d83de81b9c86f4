#include "ir/expr/body.h"

#include "ir/expr/operators.h"
#include "ir/expr/term.h"
#include "ir/model.h"

md_status md_expr_of_yaml(md_arena *arena, const md_yaml *node, const md_expr **out_expr) {
    if (!md_yaml_is(node, MD_YAML_LIST)) {
        md_str text;
        MD_TRY(md_yaml_to_str(node, &text));
        MD_TRY_IN(md_expr_parse(arena, text, out_expr), "line %u", node->line);
        return MD_OK;
    }
    md_expr *list;
    MD_NEW(arena, list, 1);
    *list = (md_expr){.kind = MD_EXPR_LIST, .count = node->count, .source = MD_STR("[...]")};
    MD_NEW(arena, list->items, node->count);
    for (size_t i = 0; i < node->count; i++)
        MD_TRY(md_expr_of_yaml(arena, &node->items[i], &list->items[i]));
    *out_expr = list;
    return MD_OK;
}

static md_status named_exprs_of_yaml(md_arena *arena, const md_yaml *map,
                                     md_named_exprs *out_exprs) {
    *out_exprs = (md_named_exprs){0};
    if (md_yaml_is_null(map))
        return MD_OK;
    MD_TRY(md_yaml_expect(map, MD_YAML_MAP));
    for (size_t i = 0; i < map->count; i++) {
        md_named_expr named = {.name = md_yaml_str(md_yaml_key(map, i))};
        MD_TRY(md_expr_of_yaml(arena, md_yaml_value(map, i), &named.expr));
        MD_PUSH(arena, out_exprs, named);
    }
    return MD_OK;
}

static md_status add_case(md_arena *arena, const md_yaml *when, const md_yaml *result,
                          md_body *body) {
    md_case added = {0};
    if (when)
        MD_TRY(md_expr_of_yaml(arena, when, &added.when));
    MD_TRY(md_expr_of_yaml(arena, result, &added.result));
    MD_PUSH(arena, &body->cases, added);
    return MD_OK;
}

md_status md_body_compile(md_arena *arena, const md_yaml *node, const char *result_key,
                          const md_body **out_body) {
    md_body *body;
    MD_NEW(arena, body, 1);
    *out_body = body;
    if (!md_yaml_is(node, MD_YAML_MAP))
        return add_case(arena, NULL, node, body);
    MD_TRY(named_exprs_of_yaml(arena, md_yaml_get(node, "let"), &body->lets));
    const md_yaml *cases = md_yaml_get(node, "cases");
    const md_yaml *result;
    if (!cases) {
        MD_TRY(md_yaml_require(node, result_key, &result));
        return add_case(arena, NULL, result, body);
    }
    if (md_yaml_get(node, result_key))
        return md_yaml_error(node, "give 'cases' or '%s', not both", result_key);
    md_str keys;
    MD_TRY(md_str_format(arena, &keys, "when %s", result_key));
    for (size_t i = 0; i < md_yaml_item_count(cases); i++) {
        const md_yaml *item = md_yaml_item(cases, i);
        MD_TRY(md_yaml_check_keys(item, keys.data));
        MD_TRY(md_yaml_require(item, result_key, &result));
        MD_TRY(add_case(arena, md_yaml_get(item, "when"), result, body));
    }
    return MD_OK;
}

md_status md_body_bind(const md_body *body, md_env *env) {
    for (size_t i = 0; i < body->lets.count; i++)
        MD_TRY(md_env_bind_lazily(env, body->lets.items[i].name, body->lets.items[i].expr));
    return MD_OK;
}

md_status md_body_evaluate(const md_body *body, md_env *env, md_datum *out_result) {
    for (size_t i = 0; i < body->cases.count; i++) {
        const md_case *option = &body->cases.items[i];
        md_datum holds = md_datum_bool(true);
        if (option->when)
            MD_TRY(md_env_evaluate(env, option->when, &holds));
        if (md_datum_is_true(holds))
            return md_env_evaluate(env, option->result, out_result);
    }
    return md_error(MD_ERR_UNSUPPORTED, "none of the cases applies");
}

static md_status expand(md_env *env, const md_view *view, md_value *const *inputs,
                        md_value **out_values) {
    size_t count = view->node->output_count;
    MD_TRY(md_env_bind(env, MD_STR("output_count"), md_datum_int((int64_t)count)));
    MD_TRY(md_view_bind(view, inputs, env));
    MD_TRY(md_body_bind(view->def->body, env));
    md_datum result;
    MD_TRY(md_body_evaluate(view->def->body, env, &result));
    return md_term_results(result, count, out_values);
}

md_status md_body_expand(md_builder *builder, const md_view *view, md_value *const *inputs,
                         md_value **out_values) {
    if (builder->depth >= MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "the body of %.*s uses itself", MD_STR_ARG(view->def->name));
    md_arena scratch;
    md_arena_init(&scratch, builder->arena->allocator);
    md_env env = {.arena = &scratch, .model = builder->graph->model, .builder = builder};
    builder->depth++;
    md_status status = expand(&env, view, inputs, out_values);
    builder->depth--;
    md_arena_deinit(&scratch);
    return status;
}
