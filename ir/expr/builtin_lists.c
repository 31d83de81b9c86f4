/* Functions of lists, and of data in general. */
#include "ir/expr/builtin.h"
#include "ir/expr/operators.h"
#include "ir/model.h"

#include <inttypes.h>
#include <stdlib.h>

static md_status length(const md_arguments *arguments, md_datum *result) {
    md_datum list = arguments->items[0];
    if (list.kind == MD_DATUM_STRING)
        *result = md_datum_int((int64_t)list.text.size);
    else if (list.kind == MD_DATUM_LIST || list.kind == MD_DATUM_NONE)
        *result = md_datum_int(list.kind == MD_DATUM_LIST ? (int64_t)list.count : 0);
    else
        return md_datum_unexpected(list, "a list");
    return MD_OK;
}

static md_status range(const md_arguments *arguments, md_datum *result) {
    int64_t bounds[3] = {0, 0, 1}; /* start, end, step */
    for (size_t i = 0; i < arguments->count; i++)
        MD_TRY(md_argument_int(arguments, i, &bounds[arguments->count == 1 ? 1 : i]));
    int64_t step = bounds[2];
    if (step == 0 || ((double)bounds[1] - (double)bounds[0]) / (double)step > MD_LONGEST_LIST)
        return md_error(MD_ERR_LIMIT, "a list would pass %d items", MD_LONGEST_LIST);
    MD_VEC(md_datum) items = {0};
    for (int64_t value = bounds[0]; step > 0 ? value < bounds[1] : value > bounds[1];) {
        MD_PUSH(arguments->env->arena, &items, md_datum_int(value));
        if (__builtin_add_overflow(value, step, &value))
            break;
    }
    *result = md_datum_list(items.items, items.count);
    return MD_OK;
}

static md_status as_list(const md_arguments *arguments, md_datum *result) {
    *result = arguments->items[0];
    if (result->kind != MD_DATUM_LIST)
        *result = md_datum_list(arguments->items, result->kind != MD_DATUM_NONE);
    return MD_OK;
}

static md_status reversed(const md_arguments *arguments, md_datum *result) {
    md_datum list;
    md_datum *items;
    MD_TRY(md_argument_list(arguments, 0, &list));
    MD_NEW(arguments->env->arena, items, list.count);
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[list.count - 1 - i];
    *result = md_datum_list(items, list.count);
    return MD_OK;
}

static int compare_numbers(const void *a, const void *b) {
    double first;
    double second;
    md_datum_to_float(*(const md_datum *)a, &first);
    md_datum_to_float(*(const md_datum *)b, &second);
    return (first > second) - (first < second);
}

static md_status sorted(const md_arguments *arguments, md_datum *result) {
    md_datum list;
    MD_TRY(md_argument_list(arguments, 0, &list));
    double number;
    for (size_t i = 0; i < list.count; i++)
        if (!md_datum_to_float(list.items[i], &number))
            return MD_OK;
    md_datum *items = md_arena_copy(arguments->env->arena, list.items, list.count, sizeof *items);
    MD_NEED(items);
    qsort(items, list.count, sizeof *items, compare_numbers);
    *result = md_datum_list(items, list.count);
    return MD_OK;
}

static md_status reduce(const md_arguments *arguments, md_expr_kind kind, md_datum *result) {
    md_datum list;
    MD_TRY(md_argument_list(arguments, 0, &list));
    *result = md_datum_int(kind == MD_EXPR_MULTIPLY);
    for (size_t i = 0; i < list.count; i++)
        MD_TRY(md_datum_combine(arguments->env, kind, *result, list.items[i], result));
    return MD_OK;
}

static md_status sum(const md_arguments *arguments, md_datum *result) {
    return reduce(arguments, MD_EXPR_ADD, result);
}

static md_status product(const md_arguments *arguments, md_datum *result) {
    return reduce(arguments, MD_EXPR_MULTIPLY, result);
}

/* Whether some item's truth is `wanted`. */
static md_status find_truth(const md_arguments *arguments, bool wanted, md_datum *result) {
    md_datum list;
    MD_TRY(md_argument_list(arguments, 0, &list));
    *result = md_datum_bool(false);
    for (size_t i = 0; i < list.count && !md_datum_is_true(*result); i++) {
        md_datum truth = md_datum_truth(list.items[i]);
        if (truth.kind == MD_DATUM_UNKNOWN)
            *result = truth;
        else if (truth.truth == wanted)
            *result = md_datum_bool(true);
    }
    return MD_OK;
}

static md_status any(const md_arguments *arguments, md_datum *result) {
    return find_truth(arguments, true, result);
}

static md_status all(const md_arguments *arguments, md_datum *result) {
    MD_TRY(find_truth(arguments, false, result));
    *result = md_datum_not(*result);
    return MD_OK;
}

static md_status index_of(const md_arguments *arguments, md_datum *result) {
    md_datum list;
    MD_TRY(md_argument_list(arguments, 0, &list));
    for (size_t i = 0; i < list.count; i++) {
        md_dim_pool *dims = arguments->env->model->dims;
        if (md_datum_is_true(md_datum_equal(dims, list.items[i], arguments->items[1]))) {
            *result = md_datum_int((int64_t)i);
            return MD_OK;
        }
    }
    return md_error(MD_ERR_UNSUPPORTED, "'%.*s' finds nothing",
                    MD_STR_ARG(arguments->call->source));
}

static md_status count_from_front(md_datum given, int64_t rank, md_datum *result) {
    int64_t axis;
    if (!md_datum_to_int(given, &axis))
        return md_datum_unexpected(given, "an axis");
    if (rank <= 0 || axis < -rank || axis >= rank)
        return md_error(MD_ERR_UNSUPPORTED, "axis %" PRId64 " is outside rank %" PRId64, axis,
                        rank);
    *result = md_datum_int(axis < 0 ? axis + rank : axis);
    return MD_OK;
}

static md_status positive_axis(const md_arguments *arguments, md_datum *result) {
    int64_t rank;
    MD_TRY(md_argument_int(arguments, 1, &rank));
    md_datum axes = arguments->items[0];
    if (axes.kind != MD_DATUM_LIST)
        return count_from_front(axes, rank, result);
    md_datum *items;
    MD_NEW(arguments->env->arena, items, axes.count);
    for (size_t i = 0; i < axes.count; i++)
        MD_TRY(count_from_front(axes.items[i], rank, &items[i]));
    *result = md_datum_list(items, axes.count);
    return MD_OK;
}

static bool is_settled(md_datum datum, bool allows_symbols) {
    for (size_t i = 0; datum.kind == MD_DATUM_LIST && i < datum.count; i++)
        if (!is_settled(datum.items[i], allows_symbols))
            return false;
    if (datum.kind == MD_DATUM_VALUE)
        return allows_symbols || datum.value->fact.tensor;
    if (datum.kind == MD_DATUM_INT)
        return allows_symbols || md_dim_is_constant(datum.dim);
    return datum.kind != MD_DATUM_UNKNOWN;
}

static md_status is_known(const md_arguments *arguments, md_datum *result) {
    *result = md_datum_bool(is_settled(arguments->items[0], true));
    return MD_OK;
}

static md_status is_constant(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    *result = md_datum_bool(datum.kind != MD_DATUM_NONE && is_settled(datum, false));
    return MD_OK;
}

static md_status is_list(const md_arguments *arguments, md_datum *result) {
    *result = md_datum_bool(arguments->items[0].kind == MD_DATUM_LIST);
    return MD_OK;
}

static md_status proven(const md_arguments *arguments, md_datum *result) {
    *result = md_datum_bool(md_datum_is_true(arguments->items[0]));
    return MD_OK;
}

static md_status or_default(const md_arguments *arguments, md_datum *result) {
    *result = MD_NONE;
    for (size_t i = 0; i < arguments->count && result->kind == MD_DATUM_NONE; i++)
        MD_TRY(md_env_evaluate(arguments->env, arguments->call->items[i], result));
    return MD_OK;
}

static md_status complain(const md_arguments *arguments, md_code code) {
    if (arguments->items[0].kind != MD_DATUM_STRING)
        return md_datum_unexpected(arguments->items[0], "a string");
    md_text *text;
    MD_TRY(md_text_create(arguments->env->arena, &text));
    MD_TRY(md_env_interpolate(arguments->env, arguments->items[0].text, text));
    return md_error(code, "%s", md_text_str(text).data);
}

static md_status refuse(const md_arguments *arguments, md_datum *result) {
    return complain(arguments, MD_ERR_UNSUPPORTED);
}

static md_status fail(const md_arguments *arguments, md_datum *result) {
    return complain(arguments, MD_ERR_MISMATCH);
}

const md_builtin md_builtins_of_lists[] = {
    {"len", 1, 1, MD_PASS_CONTENTS, length},
    {"range", 1, 3, MD_PASS_CONTENTS, range},
    {"list", 1, 1, MD_PASS_CONTENTS, as_list},
    {"reversed", 1, 1, MD_PASS_CONTENTS, reversed},
    {"sorted", 1, 1, MD_PASS_CONTENTS, sorted},
    {"sum", 1, 1, MD_PASS_CONTENTS, sum},
    {"product", 1, 1, MD_PASS_CONTENTS, product},
    {"any", 1, 1, MD_PASS_CONTENTS, any},
    {"all", 1, 1, MD_PASS_CONTENTS, all},
    {"index", 2, 2, MD_PASS_CONTENTS, index_of},
    {"positive_axis", 2, 2, MD_PASS_CONTENTS, positive_axis},
    {"is_known", 1, 1, MD_PASS_AS_GIVEN, is_known},
    {"is_constant", 1, 1, MD_PASS_AS_GIVEN, is_constant},
    {"is_list", 1, 1, MD_PASS_AS_GIVEN, is_list},
    {"proven", 1, 1, MD_PASS_AS_GIVEN, proven},
    {"default", 2, SIZE_MAX, MD_PASS_UNEVALUATED, or_default},
    {"refuse", 1, 1, MD_PASS_AS_GIVEN, refuse},
    {"fail", 1, 1, MD_PASS_AS_GIVEN, fail},
    {0},
};
