#include "ir/expr/operators.h"

#include "ir/model.h"

#include <inttypes.h>
#include <math.h>

md_status md_datum_unexpected(md_datum datum, const char *wanted) {
    bool is_symbolic = datum.kind == MD_DATUM_INT && !md_dim_is_constant(datum.dim);
    if (is_symbolic || datum.kind == MD_DATUM_UNKNOWN)
        return md_error(MD_ERR_UNSUPPORTED, "%s is needed that is known before run time", wanted);
    return md_error(MD_ERR_UNSUPPORTED, "expected %s, and found %s", wanted,
                    md_datum_kind_name(datum));
}

md_datum md_datum_truth(md_datum datum) {
    bool is_symbolic = datum.kind == MD_DATUM_INT && !md_dim_is_constant(datum.dim);
    if (is_symbolic || datum.kind == MD_DATUM_UNKNOWN)
        return MD_UNKNOWN;
    return md_datum_bool(md_datum_is_true(datum));
}

md_datum md_datum_not(md_datum datum) {
    datum = md_datum_truth(datum);
    return datum.kind == MD_DATUM_UNKNOWN ? datum : md_datum_bool(!datum.truth);
}

static bool is_size(md_datum datum) {
    return datum.kind == MD_DATUM_INT || datum.kind == MD_DATUM_BOOL;
}

static md_dim size_of(md_datum datum) {
    return datum.kind == MD_DATUM_BOOL ? md_dim_of(datum.truth) : datum.dim;
}

static md_datum size_less(md_dim_pool *dims, md_dim a, md_dim b) {
    if (md_dim_less(dims, a, b))
        return md_datum_bool(true);
    return md_dim_at_most(dims, b, a) ? md_datum_bool(false) : MD_UNKNOWN;
}

static md_datum size_power(md_dim_pool *dims, md_dim base, int64_t exponent) {
    md_dim result = md_dim_of(1);
    for (int64_t i = 0; i < exponent; i++)
        result = md_dim_multiply(dims, result, base);
    return md_datum_dim(result);
}

/* False where the result is no integer. */
static bool combine_sizes(md_dim_pool *dims, md_expr_kind kind, md_dim a, md_dim b,
                          md_datum *out_datum) {
    static md_dim (*const arithmetic[])(md_dim_pool *, md_dim, md_dim) = {
        [MD_EXPR_ADD] = md_dim_add,           [MD_EXPR_SUBTRACT] = md_dim_subtract,
        [MD_EXPR_MULTIPLY] = md_dim_multiply, [MD_EXPR_FLOOR_DIVIDE] = md_dim_floor_divide,
        [MD_EXPR_MODULO] = md_dim_modulo,     [MD_EXPR_POWER] = NULL,
    };
    if (arithmetic[kind])
        *out_datum = md_datum_dim(arithmetic[kind](dims, a, b));
    else if (kind == MD_EXPR_LESS || kind == MD_EXPR_GREATER)
        *out_datum = kind == MD_EXPR_LESS ? size_less(dims, a, b) : size_less(dims, b, a);
    else if (kind == MD_EXPR_AT_MOST || kind == MD_EXPR_AT_LEAST)
        *out_datum =
            md_datum_not(kind == MD_EXPR_AT_MOST ? size_less(dims, b, a) : size_less(dims, a, b));
    else if (kind == MD_EXPR_POWER && md_dim_is_constant(b) && b.value >= 0 && b.value < 64)
        *out_datum = size_power(dims, a, b.value);
    else
        return false;
    return true;
}

static md_datum combine_floats(md_expr_kind kind, double a, double b) {
    switch (kind) {
    case MD_EXPR_LESS:
        return md_datum_bool(a < b);
    case MD_EXPR_AT_MOST:
        return md_datum_bool(a <= b);
    case MD_EXPR_GREATER:
        return md_datum_bool(a > b);
    case MD_EXPR_AT_LEAST:
        return md_datum_bool(a >= b);
    case MD_EXPR_ADD:
        return md_datum_float(a + b);
    case MD_EXPR_SUBTRACT:
        return md_datum_float(a - b);
    case MD_EXPR_MULTIPLY:
        return md_datum_float(a * b);
    case MD_EXPR_DIVIDE:
        return md_datum_float(a / b);
    case MD_EXPR_FLOOR_DIVIDE:
        return md_datum_float(floor(a / b));
    case MD_EXPR_MODULO:
        return md_datum_float(a - b * floor(a / b));
    default:
        return md_datum_float(pow(a, b));
    }
}

/* `first` repeated, and then `last`. */
static md_status join_lists(md_env *env, md_datum first, int64_t repeats, md_datum last,
                            md_datum *out_datum) {
    size_t head = repeats > 0 ? first.count * (size_t)repeats : 0;
    if (repeats > MD_LONGEST_LIST || head + last.count > MD_LONGEST_LIST)
        return md_error(MD_ERR_LIMIT, "a list would pass %d items", MD_LONGEST_LIST);
    md_datum *items;
    MD_NEW(env->arena, items, head + last.count);
    for (size_t i = 0; i < head + last.count; i++)
        items[i] = i < head ? first.items[i % first.count] : last.items[i - head];
    *out_datum = md_datum_list(items, head + last.count);
    return MD_OK;
}

static md_status combine_contents(md_env *env, md_expr_kind kind, md_datum a, md_datum b,
                                  md_datum *out_datum) {
    *out_datum = MD_UNKNOWN;
    if (a.kind == MD_DATUM_UNKNOWN || b.kind == MD_DATUM_UNKNOWN)
        return MD_OK;
    if (kind == MD_EXPR_ADD && a.kind == MD_DATUM_LIST && b.kind == MD_DATUM_LIST)
        return join_lists(env, a, 1, b, out_datum);
    if (kind == MD_EXPR_ADD && a.kind == MD_DATUM_STRING && b.kind == MD_DATUM_STRING) {
        out_datum->kind = MD_DATUM_STRING;
        return md_str_join(env->arena, a.text, "", b.text, &out_datum->text);
    }
    int64_t repeats;
    if (kind == MD_EXPR_MULTIPLY && a.kind == MD_DATUM_LIST && md_datum_to_int(b, &repeats))
        return join_lists(env, a, repeats, md_datum_list(NULL, 0), out_datum);
    if (!is_size(a) && a.kind != MD_DATUM_FLOAT)
        return md_datum_unexpected(a, "a number");
    if (!is_size(b) && b.kind != MD_DATUM_FLOAT)
        return md_datum_unexpected(b, "a number");
    if (is_size(a) && is_size(b) &&
        combine_sizes(env->model->dims, kind, size_of(a), size_of(b), out_datum))
        return MD_OK;
    double first;
    double second;
    if (md_datum_to_float(a, &first) && md_datum_to_float(b, &second))
        *out_datum = combine_floats(kind, first, second);
    return MD_OK;
}

/* Two values are compared as such, and a value with a number or list by its contents. */
static md_status compare(md_env *env, md_datum a, md_datum b, md_datum *out_datum) {
    if (a.kind != b.kind && a.kind != MD_DATUM_NONE && b.kind != MD_DATUM_NONE) {
        MD_TRY(md_datum_contents(env->arena, a, &a));
        MD_TRY(md_datum_contents(env->arena, b, &b));
    }
    *out_datum = md_datum_equal(env->model->dims, a, b);
    return MD_OK;
}

static md_status contains(md_env *env, md_datum item, md_datum list, md_datum *out_datum) {
    MD_TRY(md_datum_contents(env->arena, list, &list));
    *out_datum = list.kind == MD_DATUM_UNKNOWN ? list : md_datum_bool(false);
    if (list.kind == MD_DATUM_STRING && item.kind == MD_DATUM_STRING)
        *out_datum = md_datum_bool(md_str_find(list.text, item.text) != MD_STR_NOT_FOUND);
    else if (list.kind != MD_DATUM_LIST && list.kind != MD_DATUM_UNKNOWN)
        return md_datum_unexpected(list, "a list");
    for (size_t i = 0; list.kind == MD_DATUM_LIST && i < list.count; i++) {
        md_datum same;
        MD_TRY(compare(env, item, list.items[i], &same));
        if (same.kind == MD_DATUM_UNKNOWN || same.truth)
            *out_datum = same;
        if (md_datum_is_true(same))
            break;
    }
    return MD_OK;
}

md_status md_datum_combine(md_env *env, md_expr_kind kind, md_datum a, md_datum b,
                           md_datum *out_datum) {
    if (kind == MD_EXPR_IN || kind == MD_EXPR_NOT_IN) {
        MD_TRY(contains(env, a, b, out_datum));
    } else if (kind == MD_EXPR_EQUAL || kind == MD_EXPR_UNEQUAL) {
        MD_TRY(compare(env, a, b, out_datum));
    } else {
        MD_TRY(md_datum_contents(env->arena, a, &a));
        MD_TRY(md_datum_contents(env->arena, b, &b));
        return combine_contents(env, kind, a, b, out_datum);
    }
    if (kind == MD_EXPR_NOT_IN || kind == MD_EXPR_UNEQUAL)
        *out_datum = md_datum_not(*out_datum);
    return MD_OK;
}

md_status md_datum_index(md_env *env, md_datum list, md_datum index, md_datum *out_datum) {
    MD_TRY(md_datum_contents(env->arena, index, &index));
    if (index.kind == MD_DATUM_STRING)
        return md_datum_member(env, list, index.text, out_datum);
    MD_TRY(md_datum_contents(env->arena, list, &list));
    *out_datum = MD_UNKNOWN;
    if (list.kind == MD_DATUM_UNKNOWN || index.kind == MD_DATUM_UNKNOWN)
        return MD_OK;
    int64_t at;
    if (list.kind != MD_DATUM_LIST)
        return md_datum_unexpected(list, "a list");
    if (!md_datum_to_int(index, &at))
        return md_datum_unexpected(index, "an index");
    int64_t count = (int64_t)list.count;
    if (at < -count || at >= count)
        return md_error(MD_ERR_UNSUPPORTED, "index %" PRId64 " is outside a list of %" PRId64, at,
                        count);
    *out_datum = list.items[at < 0 ? at + count : at];
    return MD_OK;
}

/* *position holds the place for a bound that is left out. */
static md_status place_bound(md_datum bound, int64_t count, int64_t *position) {
    if (bound.kind != MD_DATUM_NONE && !md_datum_to_int(bound, position))
        return md_datum_unexpected(bound, "an index");
    if (*position < 0)
        *position = *position < -count ? 0 : *position + count;
    if (*position > count)
        *position = count;
    return MD_OK;
}

md_status md_datum_slice(md_env *env, md_datum list, md_datum start, md_datum end,
                         md_datum *out_datum) {
    MD_TRY(md_datum_contents(env->arena, list, &list));
    MD_TRY(md_datum_contents(env->arena, start, &start));
    MD_TRY(md_datum_contents(env->arena, end, &end));
    *out_datum = MD_UNKNOWN;
    if (list.kind == MD_DATUM_UNKNOWN || start.kind == MD_DATUM_UNKNOWN ||
        end.kind == MD_DATUM_UNKNOWN)
        return MD_OK;
    if (list.kind != MD_DATUM_LIST)
        return md_datum_unexpected(list, "a list");
    int64_t first = 0;
    int64_t last = (int64_t)list.count;
    MD_TRY(place_bound(start, (int64_t)list.count, &first));
    MD_TRY(place_bound(end, (int64_t)list.count, &last));
    *out_datum = first < last ? md_datum_list(list.items + first, (size_t)(last - first))
                              : md_datum_list(NULL, 0);
    return MD_OK;
}

static md_status type_member(md_env *env, const md_type *type, md_str name, md_datum *out_datum) {
    *out_datum = MD_UNKNOWN;
    if (md_str_is(name, "shape"))
        return md_datum_of_shape(env->arena, type, out_datum);
    if (md_str_is(name, "dtype")) {
        if (type->kind == MD_TYPE_TENSOR && type->dtype)
            *out_datum = md_datum_string(md_str_of(md_dtype_name(type->dtype)));
        return MD_OK;
    }
    if (!md_str_is(name, "rank") && !md_str_is(name, "size"))
        return md_error(MD_ERR_USAGE, "a tensor has a shape, rank, dtype and size, and no '%.*s'",
                        MD_STR_ARG(name));
    md_dim size = md_dim_of(1);
    for (int axis = 0; axis < type->rank; axis++)
        size = md_dim_multiply(env->model->dims, size, type->dims[axis]);
    if (type->rank != MD_RANK_UNKNOWN)
        *out_datum = md_str_is(name, "rank") ? md_datum_int(type->rank) : md_datum_dim(size);
    return MD_OK;
}

md_status md_datum_member(md_env *env, md_datum owner, md_str name, md_datum *out_datum) {
    const md_type *type;
    switch (owner.kind) {
    case MD_DATUM_NONE:
    case MD_DATUM_UNKNOWN:
        *out_datum = owner;
        return MD_OK;
    case MD_DATUM_RECORD:
        return md_datum_of_attr(env->arena, md_attrs_find_str(owner.record, name), out_datum);
    case MD_DATUM_VALUE:
        return type_member(env, owner.value->fact.type, name, out_datum);
    case MD_DATUM_TENSOR:
        MD_TRY(md_type_of_tensor(env->arena, owner.tensor, &type));
        return type_member(env, type, name, out_datum);
    default:
        return md_datum_unexpected(owner, "a tensor or a record");
    }
}
