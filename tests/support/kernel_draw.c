/* Turns a case and a seed into a graph and its inputs. */
#include "base/hash.h"
#include "ir/expr/body.h"
#include "ir/model.h"
#include "patterns/example.h"
#include "tests/support/kernel_case.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ATTEMPTS = 200, KERNEL_OPSET = 23 };

typedef struct drawing {
    md_arena *arena;
    const md_yaml *test;
    uint64_t seed;
    bool is_finite;
    md_random random;
    md_env env;
} drawing;

typedef struct bounds {
    bool is_given, is_whole;
    double low, high;
} bounds;

static md_status evaluate(drawing *drawing, md_str text, md_datum *out_datum) {
    const md_expr *expr;
    MD_TRY(md_expr_parse(drawing->arena, md_str_trim(text), &expr));
    if (expr->kind == MD_EXPR_NAME && !expr->constant && !md_env_find(&drawing->env, expr->text)) {
        *out_datum = md_datum_string(expr->text);
        return MD_OK;
    }
    return md_env_evaluate(&drawing->env, expr, out_datum);
}

static md_status read_bounds(drawing *drawing, md_str text, bounds *out_bounds) {
    size_t dots = md_str_find(text, MD_STR(".."));
    *out_bounds = (bounds){.is_given = dots != MD_STR_NOT_FOUND};
    if (!out_bounds->is_given)
        return MD_OK;
    md_datum low, high;
    MD_TRY(evaluate(drawing, md_str_slice(text, 0, dots), &low));
    MD_TRY(evaluate(drawing, md_str_slice(text, dots + 2, text.size), &high));
    if (!md_datum_to_float(low, &out_bounds->low) || !md_datum_to_float(high, &out_bounds->high) ||
        out_bounds->low > out_bounds->high)
        return md_error(MD_ERR_INVALID, "'%.*s' is no range", MD_STR_ARG(text));
    out_bounds->is_whole = low.kind == MD_DATUM_INT && high.kind == MD_DATUM_INT;
    return MD_OK;
}

static int64_t whole_between(md_random *random, bounds range) {
    return (int64_t)range.low +
           (int64_t)md_random_below(random, (uint64_t)(range.high - range.low) + 1);
}

static double real_between(md_random *random, bounds range) {
    return range.low + md_random_uniform(random) * (range.high - range.low);
}

/* Faults gather at the ends of a range, so those come up more often. */
static md_datum draw_between(md_random *random, bounds range) {
    if (!range.is_whole)
        return md_datum_float(real_between(random, range));
    uint64_t chance = md_random_below(random, 12);
    return md_datum_int(chance == 0   ? (int64_t)range.low
                        : chance == 1 ? (int64_t)range.high
                                      : whole_between(random, range));
}

/* Each round of as many seeds as it has items takes every item once. */
static const md_yaml *choose_item(const drawing *drawing, md_str name, const md_yaml *list,
                                  int attempt) {
    uint64_t count = md_yaml_item_count(list);
    uint64_t round = drawing->seed / count + (uint64_t)(attempt / (MOST_ATTEMPTS / 10));
    return md_yaml_item(list, (drawing->seed + md_hash_more(round, name) % count) % count);
}

static md_status draw_value(drawing *drawing, const md_yaml *node, md_datum *out_datum) {
    if (!md_yaml_is(node, MD_YAML_LIST)) {
        bounds range;
        MD_TRY(read_bounds(drawing, md_yaml_str(node), &range));
        if (!range.is_given)
            return evaluate(drawing, md_yaml_str(node), out_datum);
        *out_datum = draw_between(&drawing->random, range);
        return MD_OK;
    }
    md_datum *items;
    MD_NEW(drawing->arena, items, node->count + 1);
    for (size_t i = 0; i < node->count; i++)
        MD_TRY(draw_value(drawing, md_yaml_item(node, i), &items[i]));
    *out_datum = md_datum_list(items, node->count);
    return MD_OK;
}

static md_status draw_once(drawing *drawing, int attempt, md_text *told) {
    const md_yaml *draw = md_yaml_get(drawing->test, "draw");
    drawing->env.variables.count = 0;
    md_text_clear(told);
    for (size_t i = 0; md_yaml_is(draw, MD_YAML_MAP) && i < draw->count; i++) {
        md_str name = md_yaml_str(md_yaml_key(draw, i));
        const md_yaml *node = md_yaml_value(draw, i);
        if (md_yaml_is(node, MD_YAML_LIST) && node->count > 0)
            node = choose_item(drawing, name, node, attempt);
        md_datum value;
        MD_TRY_IN(draw_value(drawing, node, &value), "drawing %s", name.data);
        MD_TRY(md_env_bind(&drawing->env, name, value));
        md_text_format(told, "%s%s=", i ? ", " : "", name.data);
        md_datum_print(told, value);
    }
    return md_text_status(told);
}

static md_status draw_variables(drawing *drawing, md_str *out_told) {
    const md_yaml *where = md_yaml_get(drawing->test, "where");
    md_text *told;
    MD_TRY(md_text_create(drawing->arena, &told));
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        md_datum holds = md_datum_bool(true);
        MD_TRY(draw_once(drawing, attempt, told));
        *out_told = md_text_str(told);
        if (where)
            MD_TRY(evaluate(drawing, md_yaml_str(where), &holds));
        if (md_datum_is_true(holds))
            return MD_OK;
    }
    return md_error(MD_ERR_INVALID, "'where' never holds");
}

/* One entry of `given`, such as "constant T[N, 2*C] in 0..9". */
typedef struct given {
    bool is_constant;
    md_dtype dtype;
    int rank;
    int64_t dims[MD_MAX_RANK];
    bounds range;
} given;

static md_status read_given(drawing *drawing, md_str text, given *out_given) {
    *out_given = (given){.is_constant = md_str_starts_with(text, "constant ")};
    if (out_given->is_constant || md_str_starts_with(text, "either "))
        md_str_cut(&text, ' ');
    size_t open = md_str_find(text, MD_STR("["));
    size_t range_at = md_str_find(text, MD_STR("] in "));
    size_t close = range_at == MD_STR_NOT_FOUND ? md_str_find_last(text, ']') : range_at;
    if (open == MD_STR_NOT_FOUND || close == MD_STR_NOT_FOUND)
        return md_error(MD_ERR_INVALID, "a type looks like float32[N, 8]");
    md_datum dtype, sizes;
    MD_TRY(evaluate(drawing, md_str_slice(text, 0, open), &dtype));
    MD_TRY(evaluate(drawing, md_str_slice(text, open, close + 1), &sizes));
    out_given->dtype = dtype.kind == MD_DATUM_STRING ? md_dtype_of_name(dtype.text) : 0;
    if (!out_given->dtype || sizes.kind != MD_DATUM_LIST || sizes.count > MD_MAX_RANK)
        return md_error(MD_ERR_INVALID, "a type looks like float32[N, 8]");
    for (; (size_t)out_given->rank < sizes.count; out_given->rank++)
        if (!md_datum_to_int(sizes.items[out_given->rank], &out_given->dims[out_given->rank]))
            return md_error(MD_ERR_INVALID, "size %d is no integer", out_given->rank);
    return read_bounds(drawing, md_str_slice(text, close + strlen("] in "), text.size),
                       &out_given->range);
}

static void fill(md_random *random, bounds range, md_tensor *tensor) {
    enum { USUAL_REACH = 100 };
    if (!range.is_given && !md_dtype_is_float(tensor->dtype)) {
        double reach = md_dtype_bits(tensor->dtype) > 8 ? USUAL_REACH : UINT8_MAX;
        range = (bounds){true, true, fmax(md_dtype_lowest(tensor->dtype), -reach),
                         fmin(md_dtype_highest(tensor->dtype), reach)};
    }
    for (size_t i = 0; i < tensor->count; i++) {
        if (!md_dtype_is_float(tensor->dtype))
            md_tensor_set_int(tensor, i, whole_between(random, range));
        else
            md_tensor_set_float(
                tensor, i, range.is_given ? real_between(random, range) : md_random_normal(random));
    }
}

static md_status sprinkle(drawing *drawing, md_tensor *tensor) {
    const md_yaml *listed = md_yaml_get(drawing->test, "special");
    double values[] = {NAN, INFINITY, -INFINITY};
    size_t count = listed ? md_yaml_item_count(listed) : MD_COUNT_OF(values);
    if (drawing->is_finite || drawing->seed % 3 != 2 || !md_dtype_is_float(tensor->dtype))
        return MD_OK;
    for (size_t i = 0; i < count && tensor->count > 0; i++) {
        double value = values[i % MD_COUNT_OF(values)];
        md_datum datum;
        if (listed)
            MD_TRY(evaluate(drawing, md_yaml_str(md_yaml_item(listed, i)), &datum));
        if (listed && !md_datum_to_float(datum, &value))
            return md_yaml_error(listed, "'special' lists numbers");
        md_tensor_set_float(tensor, md_random_below(&drawing->random, tensor->count), value);
    }
    return MD_OK;
}

/* In an allocation of its own that it fills to the end, so that a sanitizer sees an overrun. */
static md_status make_tensor(drawing *drawing, const given *given, md_tensor **out_tensor) {
    size_t count, size_bytes;
    MD_TRY(md_tensor_measure(given->dtype, given->rank, given->dims, &count, &size_bytes));
    size_t element_bytes = (md_dtype_bits(given->dtype) + 7) / 8;
    size_t shift = drawing->seed % 2 * (given->is_constant ? 1 : element_bytes);
    char *memory = calloc(size_bytes + shift + (size_bytes == 0), 1);
    MD_NEED(memory);
    MD_TRY(md_arena_defer(drawing->arena, free, memory));
    MD_TRY(md_tensor_wrap(drawing->arena, given->dtype, given->rank, given->dims, MD_ENCODING_RAW,
                          (md_str){memory + shift, size_bytes}, out_tensor));
    fill(&drawing->random, given->range, *out_tensor);
    return MD_OK;
}

static md_status give(drawing *drawing, md_str name, md_str text, kernel_case *drawn) {
    md_model *model = drawn->model;
    given given;
    md_tensor *tensor;
    md_value *value;
    MD_TRY(read_given(drawing, text, &given));
    if (md_str_starts_with(text, "either "))
        given.is_constant = md_random_below(&drawing->random, 2);
    MD_TRY(make_tensor(drawing, &given, &tensor));
    MD_TRY(md_value_create(&model->arena, model->graph, name, &value));
    MD_TRY(md_env_bind(&drawing->env, name, md_datum_value(value)));
    md_port port = {0};
    MD_TRY(md_type_of_object(&model->arena, md_object_of(tensor), &port.declared));
    value->fact.type = port.declared;
    if (given.is_constant) {
        MD_TRY(md_value_set_constant(&model->arena, value, tensor));
        md_graph_add_constant(value);
        return MD_OK;
    }
    MD_TRY(sprinkle(drawing, tensor));
    drawn->inputs[model->graph->inputs.count] = md_object_of(tensor);
    MD_TRY(make_tensor(drawing, &given, &tensor));
    drawn->earlier_inputs[model->graph->inputs.count] = md_object_of(tensor);
    return md_graph_add_input(model->graph, value, port);
}

size_t kernel_case_least_seeds(const md_yaml *test) {
    const md_yaml *draw = md_yaml_get(test, "draw");
    size_t least = 1;
    for (size_t i = 0; md_yaml_is(draw, MD_YAML_MAP) && i < draw->count; i++)
        if (md_yaml_item_count(md_yaml_value(draw, i)) > least)
            least = md_yaml_item_count(md_yaml_value(draw, i));
    return least;
}

md_status kernel_case_draw(md_arena *arena, const md_yaml *test, uint64_t seed, bool is_finite,
                           kernel_case *out_case) {
    *out_case = (kernel_case){test};
    MD_TRY(md_yaml_check_keys(test, "test devices skip opset draw where given let graph special "
                                    "tolerance launches kernel"));
    md_random random = {md_hash_more(seed, md_yaml_str(md_yaml_get(test, "test")))};
    drawing drawing = {arena, test, seed, is_finite, random};
    int64_t opset = KERNEL_OPSET;
    if (md_yaml_get(test, "opset"))
        MD_TRY(md_yaml_to_int(md_yaml_get(test, "opset"), &opset));
    md_builder builder;
    MD_TRY(md_model_create_in(arena, &out_case->model));
    MD_TRY(md_example_start(out_case->model, arena, (int)opset, &builder, &drawing.env));
    MD_TRY(draw_variables(&drawing, &out_case->drawn));

    const md_yaml *inputs;
    MD_TRY(md_yaml_require(test, "given", &inputs));
    MD_TRY(md_yaml_expect(inputs, MD_YAML_MAP));
    MD_NEW(arena, out_case->inputs, inputs->count);
    MD_NEW(arena, out_case->earlier_inputs, inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        md_str name = md_yaml_str(md_yaml_key(inputs, i));
        MD_TRY_IN(give(&drawing, name, md_yaml_str(md_yaml_value(inputs, i)), out_case), "given %s",
                  name.data);
    }
    const md_body *body;
    md_datum result;
    MD_TRY(md_body_compile(arena, test, "graph", &body));
    MD_TRY(md_body_bind(body, &drawing.env));
    MD_TRY(md_body_evaluate(body, &drawing.env, &result));
    return md_example_finish(&drawing.env, result);
}
