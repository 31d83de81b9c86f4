/* Operators that look labels up in a table, and those that take or give maps. */
#include "base/map.h"
#include "base/number.h"
#include "ir/ops/families.h"
#include "ir/ops/ml/ml.h"

#include <math.h>

#define ABSENT SIZE_MAX

/* Finds the place of a key in a list of strings or numbers; the last, if it stands twice. */
typedef struct table {
    const md_tensor *keys;
    md_map by_text;
    md_word_map by_number;
} table;

/* Every NaN is one key, and so are both zeros. */
static uint64_t number_key(const table *table, const md_tensor *tensor, size_t index) {
    if (!md_dtype_is_float(table->keys->dtype))
        return (uint64_t)md_tensor_int(tensor, index);
    double value = md_tensor_float(tensor, index);
    value = isnan(value) ? NAN : value == 0 ? 0 : value;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static md_status make_table(md_run *run, const md_tensor *keys, const md_tensor *sought,
                            table *out_table) {
    *out_table = (table){keys};
    if (keys->count > 0 && sought->count > 0 &&
        (keys->dtype == MD_STRING) != (sought->dtype == MD_STRING))
        return md_error(MD_ERR_INVALID, "it cannot look %s up among %s",
                        md_dtype_name(sought->dtype), md_dtype_name(keys->dtype));
    size_t *places;
    MD_NEW(run->scratch, places, keys->count);
    for (size_t i = 0; i < keys->count; i++) {
        places[i] = i;
        if (keys->dtype == MD_STRING)
            MD_TRY(md_map_put(&out_table->by_text, run->scratch, ((const md_str *)keys->data)[i],
                              &places[i]));
        else
            MD_TRY(md_word_map_put(&out_table->by_number, run->scratch,
                                   number_key(out_table, keys, i), &places[i]));
    }
    return MD_OK;
}

static size_t look_up(const table *table, const md_tensor *sought, size_t index) {
    const size_t *place =
        sought->dtype == MD_STRING
            ? md_map_get(&table->by_text, ((const md_str *)sought->data)[index])
            : md_word_map_get(&table->by_number, number_key(table, sought, index));
    return place ? *place : ABSENT;
}

static md_status number_in_turn(md_arena *arena, const md_tensor *list,
                                const md_tensor **out_numbers) {
    md_tensor *numbers;
    MD_TRY(md_tensor_create(arena, MD_INT64, list->rank, list->dims, &numbers));
    for (size_t i = 0; i < numbers->count; i++)
        md_tensor_set_int(numbers, i, (int64_t)i);
    *out_numbers = numbers;
    return MD_OK;
}

/* CategoryMapper, and the first LabelEncoder, map strings to numbers or back. */
static md_status read_mapping(md_arena *arena, const md_view *view, bool is_from_text,
                              const md_tensor **out_keys, const md_tensor **out_values) {
    if (view->version >= 2) {
        MD_TRY(
            md_ml_list(arena, view, "keys_tensor keys_strings keys_int64s keys_floats", out_keys));
        return md_ml_list(arena, view, "values_tensor values_strings values_int64s values_floats",
                          out_values);
    }
    const md_tensor **texts = is_from_text ? out_keys : out_values;
    const md_tensor **numbers = is_from_text ? out_values : out_keys;
    MD_TRY(md_ml_list(arena, view, "cats_strings classes_strings", texts));
    if (md_view_attr(view, "classes_strings"))
        return number_in_turn(arena, *texts, numbers);
    return md_ml_list(arena, view, "cats_int64s", numbers);
}

static md_status infer_encoder(md_infer *infer) {
    md_dtype from = md_infer_type(infer, 0)->dtype;
    const md_tensor *keys;
    const md_tensor *values;
    MD_TRY(read_mapping(infer->scratch, infer->view, from == MD_STRING, &keys, &values));
    if (keys->count != values->count || keys->count == 0)
        return md_error(MD_ERR_INVALID, "it has %zu keys and %zu values", keys->count,
                        values->count);
    if (from != MD_DTYPE_UNKNOWN || infer->view->version >= 2)
        MD_TRY(md_infer_set_dtype(infer, 0, values->dtype));
    return md_infer_same_shape(infer);
}

static void copy_converted(md_tensor *y, size_t index, const md_tensor *source) {
    if (source->dtype == y->dtype)
        md_tensor_copy_elements(y, index, source, 0, 1);
    else
        md_tensor_set_float(y, index, md_tensor_float(source, 0));
}

static md_status run_encoder(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    const md_tensor *keys;
    const md_tensor *values;
    const md_tensor *fallback;
    MD_TRY(read_mapping(run->scratch, run->view, x->dtype == MD_STRING, &keys, &values));
    const char *defaults = y->dtype == MD_STRING         ? "default_tensor default_string"
                           : md_dtype_is_float(y->dtype) ? "default_tensor default_float"
                                                         : "default_tensor default_int64";
    MD_TRY(md_ml_list(run->scratch, run->view, defaults, &fallback));
    if (fallback->count != 1 || (fallback->dtype == MD_STRING) != (y->dtype == MD_STRING))
        return md_error(MD_ERR_INVALID, "its default is not one %s", md_dtype_name(y->dtype));
    table table;
    MD_TRY(make_table(run, keys, x, &table));
    for (size_t i = 0; i < x->count; i++) {
        size_t place = look_up(&table, x, i);
        if (place == ABSENT)
            copy_converted(y, i, fallback);
        else
            md_tensor_copy_elements(y, i, values, place, 1);
    }
    return MD_OK;
}

static const char categories[] = "cats_strings cats_int64s";

static md_status infer_one_hot(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 0, MD_MAX_RANK - 1));
    const md_tensor *keys;
    MD_TRY(md_ml_list(infer->scratch, infer->view, categories, &keys));
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank != MD_RANK_UNKNOWN)
        shape.dims[shape.rank++] = md_dim_of((int64_t)keys->count);
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_status run_one_hot(md_run *run) {
    const md_tensor *x = run->inputs[0];
    const md_tensor *keys;
    table table;
    MD_TRY(md_ml_list(run->scratch, run->view, categories, &keys));
    MD_TRY(make_table(run, keys, x, &table));
    for (size_t i = 0; i < x->count; i++) {
        size_t place = look_up(&table, x, i);
        if (place != ABSENT)
            md_tensor_set_float(run->outputs[0], i * keys->count + place, 1);
        else if (!md_run_int(run, "zeros"))
            return md_error(MD_ERR_INVALID, "element %zu is in no category", i);
    }
    return MD_OK;
}

static const char vocabularies[] = "string_vocabulary int64_vocabulary";

static md_status set_one_row(md_infer *infer, md_dtype dtype, md_dim width) {
    MD_TRY(md_infer_set_dtype(infer, 0, dtype));
    return md_infer_set_shape(infer, 0, 2, (const md_dim[]){md_dim_of(1), width});
}

static md_status infer_dictionary(md_infer *infer) {
    const md_type *value = md_infer_type(infer, 0)->element;
    const md_tensor *keys;
    MD_TRY(md_ml_list(infer->scratch, infer->view, vocabularies, &keys));
    return set_one_row(infer, value ? value->dtype : MD_DTYPE_UNKNOWN,
                       md_dim_of((int64_t)keys->count));
}

static md_status read_map_value(md_object map, size_t index, const md_tensor **out_value) {
    *out_value = map.items[index].tensor;
    if (map.items[index].kind != MD_TYPE_TENSOR || (*out_value)->count != 1)
        return md_error(MD_ERR_INVALID, "the map's value %zu is not one element", index);
    return MD_OK;
}

static md_status run_dictionary(md_run *run) {
    md_object map = run->objects[0];
    const md_tensor *wanted;
    table table;
    if (!run->outputs[0])
        return md_error(MD_ERR_UNSUPPORTED, "the type of the map's values is unknown");
    MD_TRY(md_ml_list(run->scratch, run->view, vocabularies, &wanted));
    MD_TRY(make_table(run, map.tensor, wanted, &table));
    for (size_t i = 0; i < wanted->count; i++) {
        size_t place = look_up(&table, wanted, i);
        const md_tensor *value;
        if (place == ABSENT)
            continue;
        MD_TRY(read_map_value(map, place, &value));
        md_tensor_copy_elements(run->outputs[0], i, value, 0, 1);
    }
    return MD_OK;
}

static md_dtype cast_target(const md_view *view) {
    md_str target = md_attr_string(md_view_attr(view, "cast_to"));
    return md_str_is(target, "TO_STRING")  ? MD_STRING
           : md_str_is(target, "TO_INT64") ? MD_INT64
                                           : MD_FLOAT32;
}

static md_status infer_cast_map(md_infer *infer) {
    bool is_sparse = md_infer_attr_is(infer, "map_form", "SPARSE");
    return set_one_row(infer, cast_target(infer->view),
                       is_sparse ? md_dim_of(md_infer_int(infer, "max_map")) : md_dim_unknown());
}

static md_status cast_value(md_run *run, const md_tensor *value, md_tensor *y, size_t index) {
    if (value->dtype == y->dtype) {
        md_tensor_copy_elements(y, index, value, 0, 1);
        return MD_OK;
    }
    if (y->dtype == MD_STRING)
        return md_str_format(run->scratch, (md_str *)y->data + index, "%f",
                             md_tensor_float(value, 0));
    const md_str *text = value->dtype == MD_STRING ? value->data : NULL;
    int64_t whole;
    double number = text ? 0 : md_tensor_float(value, 0);
    if (text && md_parse_int(*text, &whole))
        md_tensor_set_int(y, index, whole);
    else if (!text || md_parse_double(*text, &number))
        md_tensor_set_float(y, index, number);
    else
        return md_error(MD_ERR_INVALID, "'%.*s' is no number", MD_STR_ARG(*text));
    return MD_OK;
}

static size_t count_keys_below(const md_tensor *keys, int64_t limit) {
    size_t count = 0;
    for (size_t i = 0; i < keys->count; i++)
        count += md_tensor_int(keys, i) < limit;
    return count;
}

static md_status run_cast_map(md_run *run) {
    md_object map = run->objects[0];
    md_tensor *y = run->outputs[0];
    bool is_sparse = y != NULL;
    if (!is_sparse)
        MD_TRY(md_run_create_output(run, 0, cast_target(run->view), 2,
                                    (const int64_t[]){1, (int64_t)map.count}, &y));
    for (size_t i = 0; y->dtype == MD_STRING && i < y->count; i++)
        ((md_str *)y->data)[i] = MD_STR("0");
    for (size_t i = 0; i < map.count; i++) {
        int64_t key = md_tensor_int(map.tensor, i);
        if (is_sparse && key < 0)
            return md_error(MD_ERR_INVALID, "a key is negative");
        size_t place = is_sparse ? (size_t)key : count_keys_below(map.tensor, key);
        const md_tensor *value;
        MD_TRY(read_map_value(map, i, &value));
        if (place < y->count)
            MD_TRY(cast_value(run, value, y, place));
    }
    return MD_OK;
}

static md_status infer_zip(md_infer *infer) {
    const md_tensor *labels;
    MD_TRY(md_ml_labels(infer->scratch, infer->view, &labels));
    MD_TRY(md_infer_expect_rank(infer, 0, 1, 2));
    md_dim width = md_dim_of((int64_t)labels->count);
    MD_TRY(md_infer_agree(infer, "the numbers of labels and scores", &width,
                          md_infer_dim(infer, 0, -1)));
    const md_type *type;
    MD_TRY(md_type_tensor(infer->arena, MD_FLOAT32, MD_RANK_UNKNOWN, NULL, &type));
    MD_TRY(md_type_container(infer->arena, MD_TYPE_MAP, labels->dtype, type, &type));
    return md_type_container(infer->arena, MD_TYPE_SEQUENCE, MD_DTYPE_UNKNOWN, type,
                             &infer->outputs[0].type);
}

static md_status run_zip(md_run *run) {
    const md_tensor *x = run->inputs[0];
    const md_tensor *labels;
    MD_TRY(md_ml_labels(run->scratch, run->view, &labels));
    size_t rows = x->count / labels->count;
    md_object *values;
    md_object *maps;
    MD_NEW(run->scratch, values, x->count);
    MD_NEW(run->scratch, maps, rows);
    for (size_t i = 0; i < x->count; i++) {
        md_tensor *value;
        MD_TRY(md_run_create_item(run, MD_FLOAT32, 0, NULL, &values[i], &value));
        md_tensor_copy_elements(value, 0, x, i, 1);
    }
    for (size_t row = 0; row < rows; row++)
        maps[row] = (md_object){MD_TYPE_MAP, labels, labels->count, values + row * labels->count};
    run->results[0] = (md_object){.kind = MD_TYPE_SEQUENCE, .count = rows, .items = maps};
    return MD_OK;
}

const md_op_code md_lookup_ops[] = {
    {"ai.onnx.ml.CategoryMapper", infer_encoder, run_encoder},
    {"ai.onnx.ml.LabelEncoder", infer_encoder, run_encoder},
    {"ai.onnx.ml.OneHotEncoder", infer_one_hot, run_one_hot},
    {"ai.onnx.ml.DictVectorizer", infer_dictionary, run_dictionary},
    {"ai.onnx.ml.CastMap", infer_cast_map, run_cast_map},
    {"ai.onnx.ml.ZipMap", infer_zip, run_zip},
    {0},
};
