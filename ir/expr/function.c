#include "ir/expr/function.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "ir/expr/builtin.h"
#include "ir/model.h"

static const md_embedded *const libraries[] = {&md_embedded_rules, &md_embedded_operators};

static const md_embedded_item *find_embedded(md_str name) {
    const md_embedded_item *item = NULL;
    for (size_t i = 0; i < MD_COUNT_OF(libraries) && !item; i++)
        item = md_embedded_find(libraries[i], "function", name);
    return item;
}

static md_status compile(md_model *model, const md_yaml *item) {
    MD_TRY(md_yaml_check_keys(item, "function parameters let result cases"));
    md_expr_function *function;
    MD_NEW(&model->arena, function, 1);
    const md_yaml *parameters = md_yaml_get(item, "parameters");
    for (size_t i = 0; i < md_yaml_item_count(parameters); i++)
        MD_PUSH(&model->arena, &function->parameters, md_yaml_str(md_yaml_item(parameters, i)));
    MD_TRY(md_body_compile(&model->arena, item, "result", &function->body));
    return md_map_put(&model->expression_functions, &model->arena,
                      md_yaml_str(md_yaml_get(item, "function")), function);
}

md_status md_function_define(md_model *model, const md_yaml *item) {
    md_str name = md_yaml_str(md_yaml_get(item, "function"));
    if (md_builtin_find(name) || find_embedded(name) ||
        md_map_get(&model->expression_functions, name))
        return md_yaml_error(item, "the function '%.*s' exists already", MD_STR_ARG(name));
    return compile(model, item);
}

static md_status unknown_function(md_str name) {
    md_suggestion suggestion = {.typed = name};
    md_builtin_offer_names(&suggestion);
    for (size_t i = 0; i < MD_COUNT_OF(libraries); i++)
        for (size_t j = 0; j < libraries[i]->count; j++)
            if (strcmp(libraries[i]->items[j].kind, "function") == 0)
                md_suggestion_offer(&suggestion, md_str_of(libraries[i]->items[j].name));
    return md_suggestion_error(&suggestion, MD_ERR_USAGE, "function");
}

md_status md_function_find(md_model *model, const md_expr *call,
                           const md_expr_function **out_function) {
    if (!md_map_get(&model->expression_functions, call->text)) {
        const md_embedded_item *item = find_embedded(call->text);
        if (!item)
            return unknown_function(call->text);
        const md_yaml *tree;
        MD_TRY(md_embedded_decode(&model->arena, item, &tree));
        MD_TRY_IN(compile(model, tree), "%s", item->file);
    }
    *out_function = md_map_get(&model->expression_functions, call->text);
    size_t count = (*out_function)->parameters.count;
    return md_builtin_check_arguments(call, count, count);
}

md_status md_function_call(md_env *env, const md_expr *call, md_datum *out_datum) {
    const md_expr_function *function;
    MD_TRY(md_function_find(env->model, call, &function));
    md_env inner = {.arena = env->arena,
                    .model = env->model,
                    .builder = env->builder,
                    .doubts = env->doubts,
                    .depth = env->depth};
    for (size_t i = 0; i < call->count; i++) {
        md_datum argument;
        MD_TRY(md_env_evaluate(env, call->items[i], &argument));
        MD_TRY(md_env_bind(&inner, function->parameters.items[i], argument));
    }
    MD_TRY(md_body_bind(function->body, &inner));
    inner.steps = env->steps;
    md_status status = md_body_evaluate(function->body, &inner, out_datum);
    env->steps = inner.steps;
    return status;
}
