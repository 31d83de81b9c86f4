/* Functions of numbers, and those that take something on trust. */
#include "ir/expr/builtin.h"
#include "ir/expr/near.h"
#include "ir/expr/operators.h"
#include "ir/model.h"

#include <math.h>

static md_status real_function(const md_arguments *arguments, md_datum *result) {
    double value;
    if (md_datum_to_float(arguments->items[0], &value))
        *result = md_datum_float(arguments->call->builtin->real(value));
    else if (arguments->items[0].kind != MD_DATUM_INT)
        return md_datum_unexpected(arguments->items[0], "a number");
    return MD_OK;
}

static md_status whole_function(const md_arguments *arguments, md_datum *result) {
    if (arguments->items[0].kind == MD_DATUM_INT) {
        *result = arguments->items[0];
        return MD_OK;
    }
    MD_TRY(real_function(arguments, result));
    if (!(fabs(result->real) < 0x1p63))
        return md_error(MD_ERR_UNSUPPORTED, "%g is no integer", result->real);
    *result = md_datum_int((int64_t)result->real);
    return MD_OK;
}

static double unchanged(double value) {
    return value;
}

static md_status choose(md_env *env, bool wants_larger, md_datum other, md_datum *best) {
    md_dim_pool *dims = env->model->dims;
    if (best->kind == MD_DATUM_INT && other.kind == MD_DATUM_INT) {
        *best = md_datum_dim((wants_larger ? md_dim_max : md_dim_min)(dims, best->dim, other.dim));
        return MD_OK;
    }
    md_datum is_better;
    MD_TRY(md_datum_combine(env, wants_larger ? MD_EXPR_GREATER : MD_EXPR_LESS, other, *best,
                            &is_better));
    if (is_better.kind == MD_DATUM_UNKNOWN || is_better.truth)
        *best = is_better.kind == MD_DATUM_UNKNOWN ? is_better : other;
    return MD_OK;
}

static md_status extreme(const md_arguments *arguments, bool wants_larger, md_datum *result) {
    md_datum list = md_datum_list(arguments->items, arguments->count);
    if (list.count == 1 && list.items[0].kind == MD_DATUM_LIST)
        list = list.items[0];
    if (list.count == 0)
        return md_error(MD_ERR_UNSUPPORTED, "an empty list has no extreme");
    *result = list.items[0];
    for (size_t i = 1; i < list.count; i++)
        MD_TRY(choose(arguments->env, wants_larger, list.items[i], result));
    return MD_OK;
}

static md_status minimum(const md_arguments *arguments, md_datum *result) {
    return extreme(arguments, false, result);
}

static md_status maximum(const md_arguments *arguments, md_datum *result) {
    return extreme(arguments, true, result);
}

static md_status absolute(const md_arguments *arguments, md_datum *result) {
    MD_TRY(md_datum_combine(arguments->env, MD_EXPR_SUBTRACT, md_datum_int(0), arguments->items[0],
                            result));
    return choose(arguments->env, true, arguments->items[0], result);
}

/* near(actual, ideal): numbers, or lists that are compared item by item. The items of a list are
 * held to the precision of their own size, except that a zero must be exact. */
static md_status near(const md_arguments *arguments, md_datum *result) {
    md_env *env = arguments->env;
    md_dtype dtype = md_datum_dtype(arguments->items[0]);
    md_datum sides[2];
    md_datum lists[2];
    for (size_t i = 0; i < 2; i++) {
        MD_TRY(md_datum_contents(env->arena, arguments->items[i], &sides[i]));
        lists[i] = sides[i].kind == MD_DATUM_LIST ? sides[i] : md_datum_list(&sides[i], 1);
    }
    *result = md_datum_bool(false);
    if (lists[1].count != lists[0].count && sides[1].kind == MD_DATUM_LIST)
        return MD_OK;
    md_risk worst = MD_RISK_EXACT;
    double worst_pair[2] = {0};
    for (size_t i = 0; i < lists[0].count && worst != MD_RISK_COUNT; i++) {
        double pair[2];
        if (!md_datum_to_float(lists[0].items[i], &pair[0]) ||
            !md_datum_to_float(lists[1].items[i % lists[1].count], &pair[1]))
            return MD_OK;
        md_risk risk = md_nearness(pair[0], pair[1], dtype ? dtype : MD_FLOAT32);
        if (risk > worst) {
            worst = risk;
            memcpy(worst_pair, pair, sizeof pair);
        }
    }
    *result = md_datum_bool(worst <= (env->doubts ? MD_RISK_HIGH : MD_RISK_LOW));
    if (!result->truth || !env->doubts)
        return MD_OK;
    return md_env_doubt(env, worst, "the constant is %.7g, and the ideal one is %.8g",
                        worst_pair[0], worst_pair[1]);
}

/* assume(condition, reason): what cannot be proved or disproved holds, at high risk. */
static md_status assume(const md_arguments *arguments, md_datum *result) {
    md_env *env = arguments->env;
    *result = md_datum_truth(arguments->items[0]);
    if (arguments->items[1].kind != MD_DATUM_STRING)
        return md_datum_unexpected(arguments->items[1], "a string");
    if (result->kind != MD_DATUM_UNKNOWN || !env->doubts)
        return MD_OK;
    md_text *text;
    MD_TRY(md_text_create(env->arena, &text));
    MD_TRY(md_env_interpolate(env, arguments->items[1].text, text));
    *result = md_datum_bool(true);
    return md_env_doubt(env, MD_RISK_HIGH, "%s", md_text_str(text).data);
}

const md_builtin md_builtins_of_numbers[] = {
    {"sqrt", 1, 1, MD_PASS_CONTENTS, real_function, sqrt},
    {"exp", 1, 1, MD_PASS_CONTENTS, real_function, exp},
    {"log", 1, 1, MD_PASS_CONTENTS, real_function, log},
    {"sin", 1, 1, MD_PASS_CONTENTS, real_function, sin},
    {"cos", 1, 1, MD_PASS_CONTENTS, real_function, cos},
    {"float", 1, 1, MD_PASS_CONTENTS, real_function, unchanged},
    {"int", 1, 1, MD_PASS_CONTENTS, whole_function, trunc},
    {"floor", 1, 1, MD_PASS_CONTENTS, whole_function, floor},
    {"ceil", 1, 1, MD_PASS_CONTENTS, whole_function, ceil},
    {"round", 1, 1, MD_PASS_CONTENTS, whole_function, round},
    {"abs", 1, 1, MD_PASS_CONTENTS, absolute},
    {"min", 1, SIZE_MAX, MD_PASS_CONTENTS, minimum},
    {"max", 1, SIZE_MAX, MD_PASS_CONTENTS, maximum},
    {"near", 2, 2, MD_PASS_AS_GIVEN, near},
    {"assume", 2, 2, MD_PASS_AS_GIVEN, assume},
    {0},
};
