#include "ir/expr/env.h"

#include "base/suggest.h"
#include "ir/eval/budget.h"
#include "ir/expr/builtin.h"
#include "ir/expr/function.h"
#include "ir/expr/operators.h"
#include "ir/expr/term.h"

enum {
    DEEPEST = 600,
    FREE_STEPS = 20000000,
    STEPS_PER_SOURCE_NODE = 1000, /* One node may have as many inputs as the model has nodes. */
    STEPS_PER_ITEM = 12,          /* Of a new list, so that the steps bound the memory too. */
};

typedef MD_VEC(md_datum) data;

typedef struct md_loop_variable {
    md_str name;
    md_datum datum;
    const struct md_loop_variable *outer;
} md_loop_variable;

md_status md_env_bind(md_env *env, md_str name, md_datum datum) {
    MD_PUSH(env->arena, &env->variables, (md_variable){.name = name, .datum = datum});
    return MD_OK;
}

md_status md_env_bind_lazily(md_env *env, md_str name, const md_expr *expr) {
    MD_PUSH(env->arena, &env->variables, (md_variable){.name = name, .expr = expr});
    return MD_OK;
}

md_variable *md_env_find(const md_env *env, md_str name) {
    for (size_t i = env->variables.count; i-- > 0;) {
        md_variable *variable = &env->variables.items[i];
        /* While a name is being worked out, it means what it meant before. */
        if (!variable->is_busy && md_str_equal(variable->name, name))
            return variable;
    }
    return NULL;
}

static md_status force(md_env *env, md_variable *variable) {
    const md_loop_variable *loops = env->loops;
    env->loops = NULL; /* Its meaning must not depend on where it is first read. */
    variable->is_busy = true;
    md_status status = md_env_evaluate(env, variable->expr, &variable->datum);
    variable->is_busy = false;
    env->loops = loops;
    if (!status)
        variable->expr = NULL;
    return status;
}

static md_status evaluate_name(md_env *env, const md_expr *expr, md_datum *out_datum) {
    md_str name = expr->text;
    for (const md_loop_variable *loop = env->loops; loop; loop = loop->outer) {
        if (md_str_equal(loop->name, name)) {
            *out_datum = loop->datum;
            return MD_OK;
        }
    }
    md_variable *variable = md_env_find(env, name);
    if (variable) {
        if (variable->expr)
            MD_TRY(force(env, variable));
        *out_datum = variable->datum;
        return MD_OK;
    }
    if (expr->constant) {
        *out_datum = *expr->constant;
        return MD_OK;
    }
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < env->variables.count; i++)
        if (!env->variables.items[i].is_busy)
            md_suggestion_offer(&suggestion, env->variables.items[i].name);
    return md_suggestion_error(&suggestion, MD_ERR_USAGE, "name");
}

static md_status append_item(md_env *env, const md_expr *item, data *items) {
    md_datum datum;
    if (item->kind != MD_EXPR_SPREAD) {
        MD_TRY(md_env_evaluate(env, item, &datum));
        MD_PUSH(env->arena, items, datum);
        return MD_OK;
    }
    MD_TRY(md_env_evaluate(env, item->items[0], &datum));
    MD_TRY(md_datum_contents(env->arena, datum, &datum));
    if (datum.kind != MD_DATUM_LIST)
        return md_datum_unexpected(datum, "a list");
    if (items->count + datum.count > MD_LONGEST_LIST)
        return md_error(MD_ERR_LIMIT, "a list would pass %d items", MD_LONGEST_LIST);
    for (size_t i = 0; i < datum.count; i++)
        MD_PUSH(env->arena, items, datum.items[i]);
    return MD_OK;
}

md_status md_env_evaluate_items(md_env *env, const md_expr *parent, md_datum *out_list) {
    data items = {0};
    for (size_t i = 0; i < parent->count; i++) {
        md_expr_kind kind = parent->items[i]->kind;
        if (parent->kind != MD_EXPR_TERM ||
            (kind != MD_EXPR_KEYWORD && kind != MD_EXPR_SPREAD_ATTRS))
            MD_TRY(append_item(env, parent->items[i], &items));
    }
    *out_list = md_datum_list(items.items, items.count);
    return MD_OK;
}

static md_status run_loop(md_env *env, const md_expr *loop, md_datum source, md_datum *current,
                          md_datum *out_datum) {
    data items = {0};
    for (size_t i = 0; i < source.count; i++) {
        *current = source.items[i];
        md_datum is_wanted;
        MD_TRY(md_env_evaluate(env, loop->items[2], &is_wanted));
        if (md_datum_truth(is_wanted).kind == MD_DATUM_UNKNOWN)
            return MD_OK;
        if (md_datum_is_true(is_wanted))
            MD_TRY(append_item(env, loop->items[0], &items));
    }
    *out_datum = md_datum_list(items.items, items.count);
    return MD_OK;
}

static md_status evaluate_for(md_env *env, const md_expr *loop, md_datum *out_datum) {
    md_datum source;
    MD_TRY(md_env_evaluate(env, loop->items[1], &source));
    MD_TRY(md_datum_contents(env->arena, source, &source));
    *out_datum = MD_UNKNOWN;
    if (source.kind != MD_DATUM_LIST)
        return source.kind == MD_DATUM_UNKNOWN ? MD_OK : md_datum_unexpected(source, "a list");
    md_loop_variable variable = {.name = loop->text, .outer = env->loops};
    env->loops = &variable;
    md_status status = run_loop(env, loop, source, &variable.datum, out_datum);
    env->loops = variable.outer;
    return status;
}

/* As in Python, the result is the operand that settles the matter. */
static md_status evaluate_logic(md_env *env, const md_expr *expr, md_datum *out_datum) {
    bool settling_truth = expr->kind == MD_EXPR_OR;
    MD_TRY(md_env_evaluate(env, expr->items[0], out_datum));
    md_datum first = md_datum_truth(*out_datum);
    if (first.kind == MD_DATUM_BOOL && first.truth == settling_truth)
        return MD_OK;
    MD_TRY(md_env_evaluate(env, expr->items[1], out_datum));
    bool is_settled = out_datum->kind == MD_DATUM_BOOL && out_datum->truth == settling_truth;
    if (first.kind == MD_DATUM_UNKNOWN && !is_settled)
        *out_datum = MD_UNKNOWN;
    return MD_OK;
}

static md_status evaluate_if(md_env *env, const md_expr *expr, md_datum *out_datum) {
    MD_TRY(md_env_evaluate(env, expr->items[1], out_datum));
    *out_datum = md_datum_truth(*out_datum);
    if (out_datum->kind == MD_DATUM_UNKNOWN)
        return MD_OK;
    return md_env_evaluate(env, expr->items[out_datum->truth ? 0 : 2], out_datum);
}

static md_status evaluate_operator(md_env *env, const md_expr *expr, md_datum *out_datum) {
    md_datum operands[3] = {{0}};
    for (size_t i = 0; i < expr->count; i++)
        MD_TRY(md_env_evaluate(env, expr->items[i], &operands[i]));
    switch (expr->kind) {
    case MD_EXPR_MEMBER:
        return md_datum_member(env, operands[0], expr->text, out_datum);
    case MD_EXPR_INDEX:
        return md_datum_index(env, operands[0], operands[1], out_datum);
    case MD_EXPR_SLICE:
        return md_datum_slice(env, operands[0], operands[1], operands[2], out_datum);
    case MD_EXPR_NEGATE:
        return md_datum_combine(env, MD_EXPR_MULTIPLY, md_datum_int(-1), operands[0], out_datum);
    case MD_EXPR_NOT:
        *out_datum = md_datum_not(operands[0]);
        return MD_OK;
    default:
        return md_datum_combine(env, expr->kind, operands[0], operands[1], out_datum);
    }
}

static md_status evaluate(md_env *env, const md_expr *expr, md_datum *out_datum) {
    switch (expr->kind) {
    case MD_EXPR_INT:
        *out_datum = md_datum_int(expr->integer);
        return MD_OK;
    case MD_EXPR_FLOAT:
        *out_datum = md_datum_float(expr->real);
        return MD_OK;
    case MD_EXPR_STRING:
        *out_datum = md_datum_string(expr->text);
        return MD_OK;
    case MD_EXPR_NAME:
        return evaluate_name(env, expr, out_datum);
    case MD_EXPR_LIST:
        return md_env_evaluate_items(env, expr, out_datum);
    case MD_EXPR_FOR:
        return evaluate_for(env, expr, out_datum);
    case MD_EXPR_CALL:
        return (expr->builtin ? md_builtin_call : md_function_call)(env, expr, out_datum);
    case MD_EXPR_TERM:
        return md_term_build(env, expr, out_datum);
    case MD_EXPR_IF:
        return evaluate_if(env, expr, out_datum);
    case MD_EXPR_AND:
    case MD_EXPR_OR:
        return evaluate_logic(env, expr, out_datum);
    case MD_EXPR_KEYWORD:
    case MD_EXPR_SPREAD:
    case MD_EXPR_SPREAD_ATTRS:
    case MD_EXPR_NEAR:
    case MD_EXPR_OPTIONAL:
    case MD_EXPR_EITHER:
        return md_error(MD_ERR_USAGE, "'%.*s' has no meaning here", MD_STR_ARG(expr->source));
    default:
        return evaluate_operator(env, expr, out_datum);
    }
}

md_status md_env_spend(md_env *env, size_t steps) {
    env->steps += steps;
    if (env->steps <= FREE_STEPS)
        return MD_OK;
    size_t node_count = env->model ? md_budget_node_count(env->model) : 0;
    if (env->steps > FREE_STEPS + STEPS_PER_SOURCE_NODE * node_count)
        return md_error(MD_ERR_LIMIT, "an expression builds too much, or does not come to an end");
    return MD_OK;
}

/* A list that stands in another many times counts each time, as it does for whoever reads it. */
static size_t count_items(md_datum datum) {
    size_t count = 0;
    for (size_t i = 0; datum.kind == MD_DATUM_LIST && i < datum.count && count < FREE_STEPS; i++)
        count += 1 + count_items(datum.items[i]);
    return count;
}

/* Whether it gives only what another expression has made, and paid for. */
static bool hands_on(const md_expr *expr) {
    return expr->kind == MD_EXPR_NAME || expr->kind == MD_EXPR_INDEX || expr->kind == MD_EXPR_IF ||
           expr->kind == MD_EXPR_AND || expr->kind == MD_EXPR_OR ||
           (expr->kind == MD_EXPR_CALL && !expr->builtin);
}

static size_t steps_for(const md_expr *expr, md_datum result) {
    if (hands_on(expr))
        return 1;
    if (result.kind == MD_DATUM_STRING)
        return 1 + result.text.size;
    return 1 + STEPS_PER_ITEM * count_items(result);
}

md_status md_env_evaluate(md_env *env, const md_expr *expr, md_datum *out_datum) {
    if (env->depth >= DEEPEST)
        return md_error(MD_ERR_LIMIT, "'%.*s' does not come to an end", MD_STR_ARG(expr->source));
    env->depth++;
    md_datum result = MD_UNKNOWN;
    md_status status = evaluate(env, expr, &result);
    env->depth--;
    *out_datum = result;
    return status ? status : md_env_spend(env, steps_for(expr, result));
}

md_status md_env_interpolate(md_env *env, md_str template, md_text *text) {
    while (template.size) {
        md_text_add_str(text, md_str_cut(&template, '{'));
        md_str source = md_str_cut(&template, '}');
        if (!source.size)
            continue;
        const md_expr *expr;
        md_datum datum;
        MD_TRY(md_expr_parse(env->arena, source, &expr));
        MD_TRY(md_env_evaluate(env, expr, &datum));
        md_datum_print(text, datum);
    }
    return md_text_status(text);
}
