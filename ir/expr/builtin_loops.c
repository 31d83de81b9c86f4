/* scan(step(...), S, N): a Scan whose body is a function. The first S arguments are the starting
 * states, and the next N are walked along their first axis. The function gives the new states, and
 * then what to stack; so does the Scan. */
#include "ir/expr/builtin.h"
#include "ir/expr/function.h"
#include "ir/expr/operators.h"
#include "ir/expr/term.h"
#include "ir/model.h"

static md_status add_body_input(md_graph *body, const md_value *outer, bool is_walked,
                                md_value **out_value) {
    md_arena *arena = &body->model->arena;
    const md_type *type = outer->fact.type;
    if (is_walked && type->rank < 1)
        return md_error(MD_ERR_UNSUPPORTED, "what is scanned needs a known rank above 0");
    if (is_walked)
        MD_TRY(md_type_tensor(arena, type->dtype, type->rank - 1, type->dims + 1, &type));
    MD_TRY(md_value_create(arena, body, MD_STR(""), out_value));
    MD_TRY(md_graph_add_input(body, *out_value, (md_port){0}));
    (*out_value)->fact.type = type;
    return MD_OK;
}

static md_status fill_body(md_env *env, const md_expr_function *step, md_datum arguments,
                           md_graph *body) {
    md_builder builder = *env->builder;
    builder.graph = body;
    builder.folds = false;
    builder.nodes = (md_nodes){0};
    md_env inner = {.arena = env->arena, .model = env->model, .builder = &builder};
    inner.depth = env->depth;
    for (size_t i = 0; i < arguments.count; i++) {
        md_datum argument =
            i < body->inputs.count ? md_datum_value(body->inputs.items[i]) : arguments.items[i];
        MD_TRY(md_env_bind(&inner, step->parameters.items[i], argument));
    }
    md_datum results;
    md_value **values;
    MD_TRY(md_body_bind(step->body, &inner));
    MD_TRY(md_body_evaluate(step->body, &inner, &results));
    if (results.kind != MD_DATUM_LIST)
        return md_datum_unexpected(results, "a list");
    MD_NEW(env->arena, values, results.count);
    MD_TRY(md_term_results(results, results.count, values));
    for (size_t i = 0; i < results.count; i++)
        if (!values[i] || values[i]->graph != body)
            return md_error(MD_ERR_USAGE, "each result of a step must be computed in it");
    for (size_t i = 0; i < builder.nodes.count; i++)
        md_node_stage(builder.nodes.items[i]);
    return md_graph_set_outputs(body, values, NULL, results.count);
}

static md_status scan(const md_arguments *arguments, md_datum *result) {
    md_env *env = arguments->env;
    const md_expr *const *items = arguments->call->items;
    if (!env->builder || items[0]->kind != MD_EXPR_CALL || items[0]->builtin ||
        items[1]->kind != MD_EXPR_INT || items[2]->kind != MD_EXPR_INT ||
        (uint64_t)items[1]->integer + (uint64_t)items[2]->integer > items[0]->count)
        return md_error(MD_ERR_USAGE, "scan takes a call of a function, and two counts");
    size_t state_count = (size_t)items[1]->integer;
    const md_expr_function *step;
    md_datum given;
    md_graph *body;
    MD_TRY(md_function_find(env->model, items[0], &step));
    MD_TRY(md_env_evaluate_items(env, items[0], &given));
    MD_TRY(md_graph_create(env->model, MD_STR("step"), &body));

    md_form form = {MD_STR("onnx.Scan"), state_count + (size_t)items[2]->integer};
    MD_NEW(env->arena, form.inputs, form.input_count);
    for (size_t i = 0; i < form.input_count; i++) {
        md_value *inner;
        if (given.items[i].kind != MD_DATUM_VALUE)
            return md_datum_unexpected(given.items[i], "a value");
        form.inputs[i] = given.items[i].value;
        MD_TRY(add_body_input(body, form.inputs[i], i >= state_count, &inner));
    }
    MD_TRY(fill_body(env, step, given, body));
    form.output_count = body->exit->input_count;
    MD_TRY(md_attrs_add_graph(env->builder->arena, &form.attrs, "body", body));
    MD_TRY(
        md_attrs_add_int(env->builder->arena, &form.attrs, "num_scan_inputs", items[2]->integer));
    return md_term_node(env, form, result);
}

const md_builtin md_builtins_of_loops[] = {
    {"scan", 3, 3, MD_PASS_UNEVALUATED, scan},
    {0},
};
