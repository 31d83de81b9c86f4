/* Functions of tensors, their types, and their place in the graph. */
#include "ir/expr/builtin.h"
#include "ir/expr/operators.h"
#include "ir/expr/term.h"
#include "ir/model.h"
#include "ir/residence.h"

#include <math.h>

/* shape(x) is x.shape, and so on. */
static md_status member(const md_arguments *arguments, md_datum *result) {
    return md_datum_member(arguments->env, arguments->items[0], arguments->call->text, result);
}

static md_status values(const md_arguments *arguments, md_datum *result) {
    *result = arguments->items[0];
    return MD_OK;
}

/* leading(constant, count): its first values, without reading the rest. */
static md_status leading(const md_arguments *arguments, md_datum *result) {
    const md_tensor *tensor = md_datum_tensor(arguments->items[0]);
    int64_t count;
    MD_TRY(md_argument_int(arguments, 1, &count));
    if (!tensor || count < 0 || (uint64_t)count > tensor->count ||
        (tensor->encoding == MD_ENCODING_SPARSE && tensor->count > MD_SMALL_TENSOR))
        return MD_OK;
    if (tensor->encoding != MD_ENCODING_RAW)
        MD_TRY(md_tensor_load(arguments->env->arena, tensor, &tensor));
    md_tensor start = *tensor;
    start.rank = 1;
    start.count = (size_t)count;
    return md_datum_contents(arguments->env->arena, (md_datum){MD_DATUM_TENSOR, .tensor = &start},
                             result);
}

/* The one number that fills a constant of any size. */
static md_status scalar(const md_arguments *arguments, md_datum *result) {
    md_arena *arena = arguments->env->arena;
    md_datum datum = arguments->items[0];
    const md_tensor *tensor = md_datum_tensor(datum);
    if (tensor && tensor->count > 1) {
        if (tensor->encoding != MD_ENCODING_RAW || md_dtype_bits(tensor->dtype) > 64)
            return MD_OK;
        for (size_t i = 1; i < tensor->count; i++)
            if (md_tensor_bits(tensor, i) != md_tensor_bits(tensor, 0))
                return MD_OK;
        md_tensor first = *tensor;
        first.rank = 0;
        first.count = 1;
        return md_datum_contents(arena, (md_datum){MD_DATUM_TENSOR, .tensor = &first}, result);
    }
    MD_TRY(md_datum_contents(arena, datum, result));
    if (result->kind == MD_DATUM_LIST)
        *result = result->count == 1 ? result->items[0] : MD_UNKNOWN;
    return MD_OK;
}

/* The greatest value in a constant of any size. */
static md_status largest(const md_arguments *arguments, md_datum *result) {
    const md_tensor *tensor = md_datum_tensor(arguments->items[0]);
    if (!tensor || !tensor->count || !md_dtype_is_float(tensor->dtype) ||
        (tensor->encoding != MD_ENCODING_RAW && tensor->encoding != MD_ENCODING_VARINT))
        return MD_OK;
    if (tensor->encoding != MD_ENCODING_RAW)
        MD_TRY(md_tensor_load(arguments->env->arena, tensor, &tensor));
    double greatest = -INFINITY;
    for (size_t i = 0; i < tensor->count; i++)
        greatest = fmax(greatest, md_tensor_float(tensor, i));
    *result = md_datum_float(greatest);
    return MD_OK;
}

static md_status test_dtype(const md_arguments *arguments, bool (*test)(md_dtype),
                            md_datum *result) {
    md_datum datum = arguments->items[0];
    if (md_datum_dtype(datum))
        *result = md_datum_bool(test(md_datum_dtype(datum)));
    else if (datum.kind == MD_DATUM_INT || datum.kind == MD_DATUM_FLOAT)
        *result = md_datum_bool(test(datum.kind == MD_DATUM_INT ? MD_INT64 : MD_FLOAT64));
    else if (datum.kind != MD_DATUM_VALUE && datum.kind != MD_DATUM_UNKNOWN)
        *result = md_datum_bool(false);
    return MD_OK;
}

static md_status is_float(const md_arguments *arguments, md_datum *result) {
    return test_dtype(arguments, md_dtype_is_float, result);
}

static md_status is_integer(const md_arguments *arguments, md_datum *result) {
    return test_dtype(arguments, md_dtype_is_integer, result);
}

static md_status is_unsigned(const md_arguments *arguments, md_datum *result) {
    return test_dtype(arguments, md_dtype_is_unsigned, result);
}

static md_status bits(const md_arguments *arguments, md_datum *result) {
    md_dtype dtype = md_datum_dtype(arguments->items[0]);
    if (dtype)
        *result = md_datum_int((int64_t)md_dtype_bits(dtype));
    return MD_OK;
}

static md_status dtype_bound(const md_arguments *arguments, double (*bound)(md_dtype),
                             md_datum *result) {
    md_dtype dtype = md_datum_dtype(arguments->items[0]);
    if (dtype)
        *result = md_datum_float(bound(dtype));
    return MD_OK;
}

static md_status lowest(const md_arguments *arguments, md_datum *result) {
    return dtype_bound(arguments, md_dtype_lowest, result);
}

static md_status highest(const md_arguments *arguments, md_datum *result) {
    return dtype_bound(arguments, md_dtype_highest, result);
}

static md_status dtype_of_code(const md_arguments *arguments, md_datum *result) {
    int64_t code;
    MD_TRY(md_argument_int(arguments, 0, &code));
    if (md_dtype_of_code(code))
        *result = md_datum_string(md_str_of(md_dtype_name(md_dtype_of_code(code))));
    return MD_OK;
}

static bool broadcasts_within(const md_type *part, const md_type *whole) {
    if (part->rank == MD_RANK_UNKNOWN || (part->rank > 0 && part->rank > whole->rank))
        return false;
    for (int back = 1; back <= part->rank; back++) {
        md_dim size = part->dims[part->rank - back];
        if (!md_dim_is(size, 1) && !md_dim_equal(size, whole->dims[whole->rank - back]))
            return false;
    }
    return true;
}

/* fits(part, whole): whether broadcasting is proved to leave the shape of `whole` as it is. */
static md_status fits(const md_arguments *arguments, md_datum *result) {
    md_datum part = arguments->items[0];
    md_datum whole = arguments->items[1];
    if (whole.kind != MD_DATUM_VALUE)
        return md_datum_unexpected(whole, "a value");
    if (part.kind == MD_DATUM_VALUE)
        *result = md_datum_bool(broadcasts_within(part.value->fact.type, whole.value->fact.type));
    else
        *result = md_datum_bool(part.kind == MD_DATUM_NONE || part.kind == MD_DATUM_FLOAT ||
                                part.kind == MD_DATUM_INT);
    return MD_OK;
}

static md_status readers(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    *result = md_datum_int(datum.kind == MD_DATUM_VALUE ? (int64_t)datum.value->use_count : 0);
    return MD_OK;
}

static md_status is_output(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    *result = md_datum_bool(datum.kind == MD_DATUM_VALUE && md_value_is_output(datum.value));
    return MD_OK;
}

static md_status is_stored(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    *result = md_datum_bool(datum.kind == MD_DATUM_VALUE && datum.value->initializer);
    return MD_OK;
}

static md_status may_copy(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    const md_tensor *tensor = datum.kind == MD_DATUM_VALUE ? datum.value->fact.tensor : NULL;
    *result = md_datum_bool(!tensor ||
                            md_model_may_copy_weight(arguments->env->model, tensor->size_bytes));
    return MD_OK;
}

static md_status producer(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    const md_node *node = datum.kind == MD_DATUM_VALUE ? datum.value->producer : NULL;
    *result = md_datum_string(node ? node->op : MD_STR(""));
    return MD_OK;
}

static md_status opset(const md_arguments *arguments, md_datum *result) {
    if (arguments->env->builder)
        *result = md_datum_int(arguments->env->builder->opset);
    return MD_OK;
}

/* constant(contents, dtype), where the type may be given by a tensor that has it. */
static md_status constant(const md_arguments *arguments, md_datum *result) {
    md_dtype dtype = md_datum_dtype(arguments->items[arguments->count - 1]);
    if (arguments->count == 2 && !dtype)
        return md_datum_unexpected(arguments->items[1], "a data type");
    md_value *value;
    MD_TRY(md_term_input(arguments->env, arguments->items[0], dtype, &value));
    *result = md_datum_value(value);
    return MD_OK;
}

/* reshaped(constant, shape): the same stored bytes under another shape. */
static md_status reshaped(const md_arguments *arguments, md_datum *result) {
    md_builder *builder = arguments->env->builder;
    const md_tensor *tensor = md_datum_tensor(arguments->items[0]);
    md_datum shape;
    MD_TRY(md_argument_list(arguments, 1, &shape));
    if (!tensor || !builder || shape.count > MD_MAX_RANK)
        return md_datum_unexpected(arguments->items[0], "a constant");
    int64_t dims[MD_MAX_RANK];
    for (size_t i = 0; i < shape.count; i++)
        if (!md_datum_to_int(shape.items[i], &dims[i]))
            return md_datum_unexpected(shape.items[i], "a size");
    md_tensor *view;
    MD_TRY(md_tensor_reshape(builder->arena, tensor, (int)shape.count, dims, &view));
    if (arguments->items[0].kind == MD_DATUM_VALUE && md_tensor_same_shape(view, tensor)) {
        *result = arguments->items[0];
        return MD_OK;
    }
    result->kind = MD_DATUM_VALUE;
    return md_builder_constant(builder, view, &result->value);
}

/* fold(term): what reads only constants is computed now, and the rest becomes nodes. */
static md_status fold(const md_arguments *arguments, md_datum *result) {
    md_builder *builder = arguments->env->builder;
    if (!builder)
        return md_error(MD_ERR_USAGE, "fold cannot stand here");
    bool folded = builder->folds;
    builder->folds = true;
    md_status status = md_env_evaluate(arguments->env, arguments->call->items[0], result);
    builder->folds = folded;
    return status;
}

const md_builtin md_builtins_of_tensors[] = {
    {"shape", 1, 1, MD_PASS_AS_GIVEN, member},
    {"rank", 1, 1, MD_PASS_AS_GIVEN, member},
    {"dtype", 1, 1, MD_PASS_AS_GIVEN, member},
    {"size", 1, 1, MD_PASS_AS_GIVEN, member},
    {"values", 1, 1, MD_PASS_CONTENTS, values},
    {"leading", 2, 2, MD_PASS_AS_GIVEN, leading},
    {"scalar", 1, 1, MD_PASS_AS_GIVEN, scalar},
    {"largest", 1, 1, MD_PASS_AS_GIVEN, largest},
    {"is_float", 1, 1, MD_PASS_AS_GIVEN, is_float},
    {"is_integer", 1, 1, MD_PASS_AS_GIVEN, is_integer},
    {"is_unsigned", 1, 1, MD_PASS_AS_GIVEN, is_unsigned},
    {"bits", 1, 1, MD_PASS_AS_GIVEN, bits},
    {"lowest", 1, 1, MD_PASS_AS_GIVEN, lowest},
    {"highest", 1, 1, MD_PASS_AS_GIVEN, highest},
    {"dtype_of_code", 1, 1, MD_PASS_CONTENTS, dtype_of_code},
    {"fits", 2, 2, MD_PASS_AS_GIVEN, fits},
    {"readers", 1, 1, MD_PASS_AS_GIVEN, readers},
    {"is_output", 1, 1, MD_PASS_AS_GIVEN, is_output},
    {"is_stored", 1, 1, MD_PASS_AS_GIVEN, is_stored},
    {"may_copy", 1, 1, MD_PASS_AS_GIVEN, may_copy},
    {"producer", 1, 1, MD_PASS_AS_GIVEN, producer},
    {"opset", 0, 0, MD_PASS_AS_GIVEN, opset},
    {"constant", 1, 2, MD_PASS_AS_GIVEN, constant},
    {"reshaped", 2, 2, MD_PASS_AS_GIVEN, reshaped},
    {"fold", 1, 1, MD_PASS_UNEVALUATED, fold},
    {0},
};
