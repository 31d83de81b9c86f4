#include "ir/expr/term.h"

#include "ir/expr/operators.h"
#include "ir/model.h"

#include <math.h>

/* An infinity stands for an integer type's extreme. */
static bool can_hold(md_dtype dtype, double real) {
    if (md_dtype_is_float(dtype) || isinf(real))
        return true;
    bool is_in_range = real >= md_dtype_lowest(dtype) && real < md_dtype_highest(dtype) + 1;
    return real == trunc(real) && (is_in_range || dtype == MD_BOOL);
}

static md_status set_element(md_arena *arena, md_datum datum, md_tensor *tensor, size_t index) {
    int64_t integer;
    if (tensor->dtype == MD_STRING && datum.kind == MD_DATUM_STRING)
        return md_str_copy(arena, datum.text, &((md_str *)tensor->data)[index]);
    if (tensor->dtype == MD_STRING || md_dtype_is_complex(tensor->dtype))
        return md_datum_unexpected(datum, md_dtype_name(tensor->dtype));
    if (md_datum_to_int(datum, &integer)) {
        md_tensor_set_int(tensor, index, integer);
    } else if (datum.kind != MD_DATUM_FLOAT) {
        return md_datum_unexpected(datum, "a number");
    } else if (can_hold(tensor->dtype, datum.real)) {
        md_tensor_set_float(tensor, index, datum.real);
    } else {
        return md_error(MD_ERR_UNSUPPORTED, "%s cannot hold %g", md_dtype_name(tensor->dtype),
                        datum.real);
    }
    return MD_OK;
}

static md_status fill(md_arena *arena, md_datum datum, md_tensor *tensor, int axis, size_t *index) {
    if (axis == tensor->rank)
        return set_element(arena, datum, tensor, (*index)++);
    if (datum.kind != MD_DATUM_LIST || (int64_t)datum.count != tensor->dims[axis])
        return md_error(MD_ERR_UNSUPPORTED, "the rows of a constant differ in length");
    for (size_t i = 0; i < datum.count; i++)
        MD_TRY(fill(arena, datum.items[i], tensor, axis + 1, index));
    return MD_OK;
}

static md_status tensor_of(md_arena *arena, md_datum datum, md_dtype dtype,
                           md_tensor **out_tensor) {
    int64_t dims[MD_MAX_RANK];
    int rank = 0;
    for (md_datum level = datum; level.kind == MD_DATUM_LIST && rank < MD_MAX_RANK;) {
        dims[rank++] = (int64_t)level.count;
        level = level.count ? level.items[0] : MD_NONE;
    }
    MD_TRY(md_tensor_create(arena, dtype, rank, dims, out_tensor));
    size_t index = 0;
    return fill(arena, datum, *out_tensor, 0, &index);
}

/* The type that a number or list has when nothing else decides. */
static md_dtype natural_dtype(md_datum datum) {
    switch (datum.kind) {
    case MD_DATUM_BOOL:
        return MD_BOOL;
    case MD_DATUM_FLOAT:
        return MD_FLOAT32;
    case MD_DATUM_STRING:
        return MD_STRING;
    case MD_DATUM_LIST:
        for (size_t i = 0; i < datum.count; i++) {
            md_dtype dtype = natural_dtype(datum.items[i]);
            if (dtype != MD_INT64)
                return dtype;
        }
        return MD_INT64;
    default:
        return MD_INT64;
    }
}

/* One item of a list, as a vector of `dtype`. */
static md_status vector_part(md_env *env, md_datum item, md_dtype dtype, md_value **out_value) {
    if (item.kind != MD_DATUM_VALUE)
        return md_term_input(env, md_datum_list(&item, 1), dtype, out_value);
    *out_value = item.value;
    if (item.value->fact.type->rank != 1)
        MD_TRY(md_builder_term(env->builder, "Reshape(x, [1])", "x", out_value, out_value));
    if (item.value->fact.type->dtype == dtype)
        return MD_OK;
    md_value *inputs[] = {*out_value};
    md_form cast = {MD_STR("onnx.Cast"), 1, 1, inputs};
    MD_TRY(md_attrs_add_int(env->builder->arena, &cast.attrs, "to", dtype));
    return md_builder_node(env->builder, cast, out_value);
}

static md_status list_input(md_env *env, md_datum list, md_dtype dtype, md_value **out_value) {
    md_datum *items;
    MD_NEW(env->arena, items, list.count);
    bool is_computed = false;
    for (size_t i = 0; i < list.count; i++) {
        const md_tensor *tensor = md_datum_tensor(list.items[i]);
        items[i] = list.items[i];
        if (tensor && tensor->count == 1)
            MD_TRY(md_datum_contents(env->arena, items[i], &items[i]));
        if (tensor && items[i].kind == MD_DATUM_LIST)
            items[i] = items[i].items[0];
        is_computed |= items[i].kind == MD_DATUM_VALUE;
    }
    if (!is_computed) {
        md_tensor *tensor;
        MD_TRY(tensor_of(env->builder->arena, md_datum_list(items, list.count), dtype, &tensor));
        return md_builder_constant(env->builder, tensor, out_value);
    }
    md_form concat = {MD_STR("onnx.Concat"), list.count, 1};
    MD_NEW(env->arena, concat.inputs, list.count);
    for (size_t i = 0; i < list.count; i++)
        MD_TRY(vector_part(env, items[i], dtype, &concat.inputs[i]));
    *out_value = concat.inputs[0];
    MD_TRY(md_attrs_add_int(env->builder->arena, &concat.attrs, "axis", 0));
    return list.count == 1 ? MD_OK : md_builder_node(env->builder, concat, out_value);
}

md_status md_term_input(md_env *env, md_datum datum, md_dtype dtype, md_value **out_value) {
    *out_value = datum.kind == MD_DATUM_VALUE ? datum.value : NULL;
    if (datum.kind == MD_DATUM_VALUE || datum.kind == MD_DATUM_NONE)
        return MD_OK;
    if (!env->builder)
        return md_error(MD_ERR_USAGE, "a tensor cannot be made here");
    if (datum.kind == MD_DATUM_TENSOR)
        return md_builder_constant(env->builder, datum.tensor, out_value);
    if (dtype == MD_DTYPE_UNKNOWN)
        dtype = natural_dtype(datum);
    if (datum.kind == MD_DATUM_LIST)
        return list_input(env, datum, dtype, out_value);
    md_tensor *tensor;
    MD_TRY(tensor_of(env->builder->arena, datum, dtype, &tensor));
    return md_builder_constant(env->builder, tensor, out_value);
}

static md_status tensor_attr_item(md_arena *arena, md_datum datum, const md_tensor **out_tensor) {
    *out_tensor = md_datum_tensor(datum);
    if (*out_tensor)
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(tensor_of(arena, datum, natural_dtype(datum), &tensor));
    *out_tensor = tensor;
    return MD_OK;
}

static md_status set_attr_item(md_arena *arena, md_datum datum, md_attr *attr, size_t index) {
    double real;
    if (attr->kind == MD_ATTR_INT && md_datum_to_int(datum, &attr->ints[index]))
        return MD_OK;
    if (attr->kind == MD_ATTR_STRING && datum.kind == MD_DATUM_STRING)
        return md_str_copy(arena, datum.text, &attr->strings[index]);
    if (attr->kind == MD_ATTR_TENSOR)
        return tensor_attr_item(arena, datum, &attr->tensors[index]);
    if (attr->kind == MD_ATTR_INT && datum.kind == MD_DATUM_STRING && md_dtype_of_name(datum.text))
        attr->ints[index] = md_dtype_of_name(datum.text);
    else if (attr->kind == MD_ATTR_FLOAT && md_datum_to_float(datum, &real))
        attr->floats[index] = (float)real;
    else if (attr->kind == MD_ATTR_GRAPH && datum.kind == MD_DATUM_GRAPH)
        attr->graphs[index] = datum.graph;
    else if (attr->kind == MD_ATTR_RECORD && datum.kind == MD_DATUM_RECORD)
        return md_attrs_copy(arena, datum.record, &attr->records[index]);
    else
        return md_datum_unexpected(datum, md_attr_kind_name(attr->kind, false));
    return MD_OK;
}

/* For an operator without a definition. */
static md_attr_kind natural_attr_kind(md_datum datum) {
    static const md_attr_kind kinds[] = {
        [MD_DATUM_FLOAT] = MD_ATTR_FLOAT,   [MD_DATUM_STRING] = MD_ATTR_STRING,
        [MD_DATUM_RECORD] = MD_ATTR_RECORD, [MD_DATUM_VALUE] = MD_ATTR_TENSOR,
        [MD_DATUM_TENSOR] = MD_ATTR_TENSOR, [MD_DATUM_GRAPH] = MD_ATTR_GRAPH,
    };
    return kinds[datum.kind == MD_DATUM_LIST && datum.count ? datum.items[0].kind : datum.kind];
}

static md_status set_attr(md_env *env, const md_opdef *def, md_str name, md_datum datum,
                          md_attrs *attrs) {
    md_arena *arena = env->builder->arena;
    md_attr_kind kind = natural_attr_kind(datum);
    bool is_list = datum.kind == MD_DATUM_LIST;
    if (def && !md_opdef_attr_kind(def, name, &kind, &is_list))
        return md_error(MD_ERR_USAGE, "%.*s has no such attribute", MD_STR_ARG(def->name));
    MD_TRY(md_str_copy(arena, name, &name));
    md_attrs_remove(attrs, name.data);
    if (datum.kind == MD_DATUM_NONE)
        return MD_OK;
    if (kind != MD_ATTR_TENSOR)
        MD_TRY(md_datum_contents(env->arena, datum, &datum));
    /* A list of one may stand for its item, and an item for a list of one. */
    bool has_items =
        datum.kind == MD_DATUM_LIST && (is_list || (kind != MD_ATTR_TENSOR && datum.count == 1));
    md_attr *attr;
    MD_TRY(md_attrs_add(arena, attrs, name, kind, is_list, has_items ? datum.count : 1, &attr));
    for (size_t i = 0; i < attr->count; i++)
        MD_TRY(set_attr_item(arena, has_items ? datum.items[i] : datum, attr, i));
    return MD_OK;
}

static md_status spread_attrs(md_env *env, md_datum record, md_attrs *attrs) {
    if (record.kind != MD_DATUM_RECORD)
        return record.kind == MD_DATUM_NONE ? MD_OK : md_datum_unexpected(record, "a record");
    for (size_t i = 0; i < record.record->count; i++)
        MD_TRY(md_attrs_set(env->builder->arena, attrs, record.record->items[i]));
    return MD_OK;
}

/* *out_gives_list says whether the term states its number of outputs. */
static md_status read_keywords(md_env *env, const md_expr *term, const md_opdef *def, md_form *form,
                               bool *out_gives_list) {
    for (size_t i = 0; i < term->count; i++) {
        const md_expr *item = term->items[i];
        if (item->kind != MD_EXPR_KEYWORD && item->kind != MD_EXPR_SPREAD_ATTRS)
            continue;
        md_datum datum;
        MD_TRY(md_env_evaluate(env, item->items[0], &datum));
        int64_t count;
        if (item->kind == MD_EXPR_SPREAD_ATTRS) {
            MD_TRY(spread_attrs(env, datum, &form->attrs));
        } else if (!md_str_is(item->text, "outputs")) {
            MD_TRY_IN(set_attr(env, def, item->text, datum, &form->attrs), "%.*s of %.*s",
                      MD_STR_ARG(item->text), MD_STR_ARG(term->text));
        } else if (md_datum_to_int(datum, &count) && count >= 0 && count <= MD_LONGEST_LIST) {
            form->output_count = (size_t)count;
            *out_gives_list = true;
        } else {
            return md_datum_unexpected(datum, "a number of outputs");
        }
    }
    return MD_OK;
}

/* Values go in first, since they decide the types of the numbers beside them. */
static md_status read_inputs(md_env *env, md_datum given, const md_opdef *def, md_form *form) {
    form->input_count = given.count;
    while (form->input_count && given.items[form->input_count - 1].kind == MD_DATUM_NONE)
        form->input_count--;
    MD_NEW(env->arena, form->inputs, given.count);
    for (size_t i = 0; i < form->input_count; i++)
        if (given.items[i].kind == MD_DATUM_VALUE || given.items[i].kind == MD_DATUM_TENSOR)
            MD_TRY(md_term_input(env, given.items[i], MD_DTYPE_UNKNOWN, &form->inputs[i]));
    for (size_t i = 0; i < form->input_count; i++) {
        if (form->inputs[i] || given.items[i].kind == MD_DATUM_NONE)
            continue;
        md_dtype dtype = def ? md_opdef_input_dtype(def, form, i) : MD_DTYPE_UNKNOWN;
        MD_TRY_IN(md_term_input(env, given.items[i], dtype, &form->inputs[i]), "input %zu of %.*s",
                  i, MD_STR_ARG(form->op));
    }
    return MD_OK;
}

md_status md_term_node(md_env *env, md_form form, md_datum *out_results) {
    md_value **values;
    md_datum *results;
    enum { STEPS_PER_VALUE = 128 }; /* A node, or a result with its type. */
    MD_TRY(md_env_spend(env, STEPS_PER_VALUE * (1 + form.output_count)));
    MD_NEW(env->arena, values, form.output_count);
    MD_NEW(env->arena, results, form.output_count);
    MD_TRY(md_builder_node(env->builder, form, values));
    for (size_t i = 0; i < form.output_count; i++)
        results[i] = md_datum_value(values[i]);
    *out_results = md_datum_list(results, form.output_count);
    return MD_OK;
}

md_status md_term_build(md_env *env, const md_expr *term, md_datum *out_datum) {
    if (!env->builder)
        return md_error(MD_ERR_USAGE, "'%.*s' cannot stand here", MD_STR_ARG(term->source));
    const md_opdef *def;
    MD_TRY(md_opdefs_find(env->model->opdefs, term->text, &def));
    md_form form = {.op = def ? def->name : term->text, .output_count = 1};
    if (!def)
        MD_TRY(md_str_copy(env->builder->arena, form.op, &form.op));
    md_datum given;
    bool gives_list = false;
    MD_TRY(md_env_evaluate_items(env, term, &given));
    MD_TRY(read_keywords(env, term, def, &form, &gives_list));
    MD_TRY(read_inputs(env, given, def, &form));
    MD_TRY(md_term_node(env, form, out_datum));
    if (!gives_list)
        *out_datum = out_datum->items[0];
    return MD_OK;
}

md_status md_term_results(md_datum result, size_t count, md_value **out_values) {
    md_datum results = result.kind == MD_DATUM_LIST ? result : md_datum_list(&result, 1);
    for (size_t i = 0; i < count; i++) {
        md_datum item = i < results.count ? results.items[i] : MD_NONE;
        if (item.kind != MD_DATUM_VALUE && item.kind != MD_DATUM_NONE)
            return md_datum_unexpected(item, "a value");
        out_values[i] = item.kind == MD_DATUM_VALUE ? item.value : NULL;
    }
    return MD_OK;
}
