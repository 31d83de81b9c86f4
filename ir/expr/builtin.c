#include "ir/expr/builtin.h"

#include "ir/expr/operators.h"

#include <math.h>

static const md_builtin *const topics[] = {
    md_builtins_of_axes,    md_builtins_of_lists,   md_builtins_of_loops,
    md_builtins_of_numbers, md_builtins_of_readers, md_builtins_of_tensors,
};

const md_builtin *md_builtin_find(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(topics) && name.size; i++)
        for (const md_builtin *builtin = topics[i]; builtin->name; builtin++)
            if (builtin->name[0] == name.data[0] && md_str_is(name, builtin->name))
                return builtin;
    return NULL;
}

void md_builtin_offer_names(md_suggestion *suggestion) {
    for (size_t i = 0; i < MD_COUNT_OF(topics); i++)
        for (const md_builtin *builtin = topics[i]; builtin->name; builtin++)
            md_suggestion_offer(suggestion, md_str_of(builtin->name));
}

bool md_builtin_constant(md_str name, md_datum *out_datum) {
    static const struct {
        const char *name;
        md_datum datum;
    } constants[] = {
        {"none", {.kind = MD_DATUM_NONE}},
        {"unknown", {.kind = MD_DATUM_UNKNOWN}},
        {"true", {.kind = MD_DATUM_BOOL, .truth = true}},
        {"false", {.kind = MD_DATUM_BOOL, .truth = false}},
        {"inf", {.kind = MD_DATUM_FLOAT, .real = INFINITY}},
        {"nan", {.kind = MD_DATUM_FLOAT, .real = NAN}},
        {"pi", {.kind = MD_DATUM_FLOAT, .real = M_PI}},
        {"largest_int", {.kind = MD_DATUM_INT, .dim = {INT64_MAX}}},
    };
    for (size_t i = 0; i < MD_COUNT_OF(constants); i++) {
        if (md_str_is(name, constants[i].name)) {
            *out_datum = constants[i].datum;
            return true;
        }
    }
    *out_datum = md_datum_string(name);
    return md_dtype_of_name(name) != MD_DTYPE_UNKNOWN;
}

md_status md_builtin_check_arguments(const md_expr *call, size_t fewest, size_t most) {
    for (size_t i = 0; i < call->count; i++) {
        md_expr_kind kind = call->items[i]->kind;
        if (kind == MD_EXPR_KEYWORD || kind == MD_EXPR_SPREAD || kind == MD_EXPR_SPREAD_ATTRS)
            return md_error(MD_ERR_USAGE, "%.*s takes plain arguments, not '%.*s'",
                            MD_STR_ARG(call->text), MD_STR_ARG(call->items[i]->source));
    }
    if (call->count >= fewest && call->count <= most)
        return MD_OK;
    return md_error(MD_ERR_USAGE, "'%.*s' has too %s arguments", MD_STR_ARG(call->source),
                    call->count < fewest ? "few" : "many");
}

md_status md_builtin_check_call(const md_expr *call) {
    return md_builtin_check_arguments(call, call->builtin->fewest, call->builtin->most);
}

md_status md_builtin_call(md_env *env, const md_expr *call, md_datum *out_datum) {
    MD_TRY(md_builtin_check_call(call));
    md_passing passing = call->builtin->passing;
    md_datum *items;
    MD_NEW(env->arena, items, call->count);
    *out_datum = MD_UNKNOWN;
    for (size_t i = 0; i < call->count && passing != MD_PASS_UNEVALUATED; i++) {
        MD_TRY(md_env_evaluate(env, call->items[i], &items[i]));
        if (passing != MD_PASS_CONTENTS)
            continue;
        MD_TRY(md_datum_contents(env->arena, items[i], &items[i]));
        if (items[i].kind == MD_DATUM_UNKNOWN)
            return MD_OK;
    }
    return call->builtin->call(&(md_arguments){env, call, items, call->count}, out_datum);
}

md_status md_argument_int(const md_arguments *arguments, size_t index, int64_t *out_value) {
    md_datum datum = arguments->items[index];
    return md_datum_to_int(datum, out_value) ? MD_OK : md_datum_unexpected(datum, "an integer");
}

md_status md_argument_list(const md_arguments *arguments, size_t index, md_datum *out_list) {
    *out_list = arguments->items[index];
    return out_list->kind == MD_DATUM_LIST ? MD_OK : md_datum_unexpected(*out_list, "a list");
}

md_dtype md_datum_dtype(md_datum datum) {
    if (datum.kind == MD_DATUM_STRING)
        return md_dtype_of_name(datum.text);
    if (datum.kind == MD_DATUM_VALUE && datum.value->fact.type->kind == MD_TYPE_TENSOR)
        return datum.value->fact.type->dtype;
    return datum.kind == MD_DATUM_TENSOR ? datum.tensor->dtype : MD_DTYPE_UNKNOWN;
}
