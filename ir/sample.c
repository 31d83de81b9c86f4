#include "ir/sample.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum {
    MOST_FOLLOWED = 64, /* Values downstream of a sample whose readers are looked at. */
    MOST_SIZES = 256,
    SMALL_SIZE = 8,

};

typedef struct size_query {
    md_sampler *sampler;
    int axis;
    bool may_settle;
} size_query;

static bool look_up_size(void *context, md_dim symbol, int64_t *out_value) {
    const size_query *query = context;
    md_sampler *sampler = query->sampler;
    size_t count = sampler->settled.count;
    for (size_t i = 0; i < count; i++) {
        if (sampler->settled.items[i].symbol.formula == symbol.formula) {
            *out_value = sampler->settled.items[i].value;
            return true;
        }
    }
    if (!query->may_settle || count == sampler->settled.capacity)
        return false;
    const md_sizing *sizing = &sampler->sizing;
    bool is_batch = sizing->singled ? sizing->singled != count + 1 : query->axis == 0;
    *out_value = is_batch ? sizing->batch : sizing->size;
    *out_value += sizing->step * (int64_t)(count % SMALL_SIZE);
    *out_value *= sizing->doubled == count + 1 ? 2 : 1;
    sampler->settled.items[sampler->settled.count++] = (md_settled_size){symbol, *out_value};
    return true;
}

/* Equal sizes stay equal, and most unequal ones unequal. */
static int64_t shrink(const md_sampler *sampler, int64_t size) {
    if (!sampler->rigid_sizes || size < 2 * (int64_t)SMALL_SIZE ||
        md_word_map_get(sampler->rigid_sizes, (uint64_t)size))
        return size;
    return SMALL_SIZE + size % 5;
}

static int64_t choose_size(md_sampler *sampler, md_dim dim, int axis) {
    int64_t size;
    if (md_dim_is_constant(dim) && dim.value >= 0)
        return shrink(sampler, dim.value);
    if (md_dim_evaluate(dim, look_up_size, &(size_query){sampler, axis, true}, &size) && size >= 0)
        return size;
    return axis == 0 ? sampler->sizing.batch : sampler->sizing.size;
}

static int guess_shape(md_sampler *sampler, int64_t *dims) {
    const md_sizing *sizing = &sampler->sizing;
    int rank = sizing->rank ? sizing->rank : 2;
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = choose_size(sampler, md_dim_unknown(), axis);
    if (sizing->channels)
        dims[rank - 1] = sizing->channels;
    sampler->has_guessed_rank = true;
    return rank;
}

static md_status create_tensor(md_sampler *sampler, const md_type *type, md_tensor **out_tensor) {
    int64_t dims[MD_MAX_RANK];
    int rank = type->rank == MD_RANK_UNKNOWN ? guess_shape(sampler, dims) : type->rank;
    for (int axis = 0; axis < type->rank; axis++)
        dims[axis] = choose_size(sampler, type->dims[axis], axis);
    size_t count;
    size_t size_bytes;
    MD_TRY(md_tensor_measure(type->dtype, rank, dims, &count, &size_bytes));
    if (sampler->most_elements && count > sampler->most_elements)
        return md_error(MD_ERR_LIMIT, "its %zu elements pass the limit of %zu", count,
                        sampler->most_elements);
    return md_tensor_create(sampler->arena, type->dtype, rank, dims, out_tensor);
}

/* What a value's readers ask of it. */
typedef struct demands {
    int64_t table_size; /* 0, or the smallest table that it is an index into. */
    bool is_mask, is_divisor;
} demands;

static bool hands_on_values(const md_use *use) {
    static const char *const movers[] = {
        "onnx.Cast",      "onnx.Identity", "onnx.Reshape", "onnx.Flatten", "onnx.Squeeze",
        "onnx.Unsqueeze", "onnx.Expand",   "onnx.Tile",    "onnx.Slice",   "onnx.Transpose",
        "onnx.Split",     "onnx.Gather",   "onnx.Pad",
    };
    for (size_t i = 0; i < MD_COUNT_OF(movers); i++)
        if (md_node_is(use->node, movers[i]))
            return md_use_index(use) == 0;
    /* Exporters wrap negative indices round with a Where. */
    return md_node_is(use->node, "onnx.Concat") ||
           (md_node_is(use->node, "onnx.Where") && md_use_index(use) > 0);
}

static void note_table(md_sampler *sampler, const md_node *gather, demands *demands) {
    if (!gather->inputs[0])
        return;
    const md_type *table = gather->inputs[0]->fact.type;
    int64_t axis = md_attr_int(md_attrs_find(&gather->attrs, "axis"), 0);
    axis += axis < 0 ? table->rank : 0;
    int64_t size = 1;
    if (axis >= 0 && axis < table->rank &&
        !md_dim_evaluate(table->dims[axis], look_up_size, &(size_query){sampler}, &size))
        size = 1;
    if (size > 0 && (!demands->table_size || size < demands->table_size))
        demands->table_size = size;
}

static bool is_one(const md_value *value) {
    const md_tensor *tensor = value ? value->fact.tensor : NULL;
    return tensor && tensor->count == 1 && tensor->encoding == MD_ENCODING_RAW &&
           md_dtype_is_float(tensor->dtype) && md_tensor_float(tensor, 0) == 1;
}

static void note_use(md_sampler *sampler, const md_use *use, demands *demands) {
    const md_node *node = use->node;
    bool is_second = md_use_index(use) == 1;
    if (is_second && (md_node_is(node, "onnx.Gather") || md_node_is(node, "onnx.GatherElements")))
        note_table(sampler, node, demands);
    demands->is_divisor |=
        is_second && (md_node_is(node, "onnx.Div") || md_node_is(node, "onnx.Mod"));
    demands->is_mask |= is_second && md_node_is(node, "onnx.Sub") && is_one(node->inputs[0]);
    demands->is_mask |= md_node_is(node, "onnx.Cast") &&
                        md_attr_int(md_attrs_find(&node->attrs, "to"), 0) == MD_BOOL;
}

static demands find_demands(md_sampler *sampler, const md_value *value) {
    demands demands = {0};
    const md_value *followed[MOST_FOLLOWED] = {value};
    size_t count = 1;
    for (size_t i = 0; i < count; i++) {
        size_t left = MOST_FOLLOWED;
        for (const md_use *use = followed[i]->uses; use && left > 0; use = use->next, left--) {
            note_use(sampler, use, &demands);
            if (count < MOST_FOLLOWED && hands_on_values(use) && md_node_output(use->node, 0))
                followed[count++] = use->node->outputs[0];
        }
    }
    return demands;
}

static bool is_named_as_mask(const md_value *value) {
    md_str name = value->name;
    for (size_t i = 0; value->is_input && i < name.size; i++)
        if (tolower((unsigned char)name.data[i]) == 'm' &&
            md_str_starts_with(md_str_slice(name, i + 1, name.size), "ask"))
            return true;
    return false;
}

static void fill_range(md_random *random, md_tensor *tensor, md_range range) {
    bool is_float = md_dtype_is_float(tensor->dtype);
    double low = fmax(is_float ? range.low : ceil(range.low), md_dtype_lowest(tensor->dtype));
    double high = fmin(is_float ? range.high : floor(range.high), md_dtype_highest(tensor->dtype));
    for (size_t i = 0; i < tensor->count; i++) {
        double share = md_random_uniform(random);
        double value = low * (1 - share) + (is_float ? high : high + 1) * share;
        md_tensor_set_float(tensor, i, is_float ? value : fmin(floor(value), high));
    }
}

/* Each row of a matrix starts with a one, since a row that is all masked has no softmax. */
static void fill_mask(md_random *random, md_tensor *tensor) {
    size_t row = tensor->rank > 1 ? (size_t)tensor->dims[tensor->rank - 1] : 0;
    for (size_t i = 0; i < tensor->count; i++)
        md_tensor_set_float(tensor, i, (row > 1 && i % row == 0) || md_random_below(random, 3));
}

static void fill_floats(md_sampler *sampler, md_tensor *tensor) {
    if (sampler->spread == MD_SPREAD_POSITIVE) {
        fill_range(&sampler->random, tensor, (md_range){0.1, 1});
        return;
    }
    /* As wide as still leaves the exponential of a sample finite, as a rule. */
    double wide = md_dtype_bits(tensor->dtype) > 16 ? 16 : 2;
    bool is_wide = sampler->spread == MD_SPREAD_WIDE;
    for (size_t i = 0; i < tensor->count; i++) {
        double value = md_random_normal(&sampler->random);
        md_tensor_set_float(tensor, i, is_wide ? (i % 7 == 3 ? 0 : wide * value) : value);
    }
}

static md_range integer_range(const md_sampler *sampler, md_dtype dtype, demands demands) {
    if (demands.table_size)
        return (md_range){0, (double)demands.table_size - 1};
    if (demands.is_divisor)
        return (md_range){1, 9};
    if (md_dtype_bits(dtype) <= 8 && sampler->spread != MD_SPREAD_POSITIVE)
        return (md_range){md_dtype_lowest(dtype), md_dtype_highest(dtype)};
    static const md_range by_spread[] = {{0, 9}, {0, 1}, {-100, 100}};
    return by_spread[sampler->spread];
}

static void fill_words(md_random *random, md_tensor *tensor) {
    static const char *const words[] = {"a", "the", "Cat", "dog", "1", "two words"};
    for (size_t i = 0; i < tensor->count; i++)
        ((md_str *)tensor->data)[i] = md_str_of(words[md_random_below(random, MD_COUNT_OF(words))]);
}

static void fill(md_sampler *sampler, const md_value *value, md_tensor *tensor) {
    demands demands = find_demands(sampler, value);
    bool is_float = md_dtype_is_float(tensor->dtype);
    /* 1 - x is also how a float gate is turned round. */
    bool is_mask = is_named_as_mask(value) || (demands.is_mask && !is_float && !demands.table_size);
    if (tensor->dtype == MD_BOOL || (is_mask && sampler->spread != MD_SPREAD_WIDE)) {
        fill_mask(&sampler->random, tensor);
    } else if (is_float && !demands.table_size) {
        fill_floats(sampler, tensor);
    } else {
        fill_range(&sampler->random, tensor, integer_range(sampler, tensor->dtype, demands));
        for (size_t i = 0; is_float && i < tensor->count; i++)
            md_tensor_set_float(tensor, i, floor(md_tensor_float(tensor, i)));
    }
}

static void set_known_elements(md_sampler *sampler, const md_dim *elements, md_tensor *tensor) {
    for (size_t i = 0; i < tensor->count; i++) {
        int64_t known;
        if (md_dim_evaluate(elements[i], look_up_size, &(size_query){sampler, 1, true}, &known))
            md_tensor_set_int(tensor, i, known);
    }
}

md_status md_sample(md_sampler *sampler, const md_value *value, const md_range *range,
                    md_object *out_object) {
    const md_type *type = value->fact.type;
    if (type->kind == MD_TYPE_UNKNOWN || (type->kind == MD_TYPE_TENSOR && !type->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "its type is not known");
    if (type->kind != MD_TYPE_TENSOR || md_dtype_is_complex(type->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "only tensors of real numbers and strings are made up");
    if (!sampler->settled.items) {
        MD_NEW(sampler->arena, sampler->settled.items, MOST_SIZES);
        sampler->settled.capacity = MOST_SIZES;
    }
    md_tensor *tensor;
    MD_TRY(create_tensor(sampler, type, &tensor));
    if (type->dtype == MD_STRING)
        fill_words(&sampler->random, tensor);
    else if (range)
        fill_range(&sampler->random, tensor, *range);
    else
        fill(sampler, value, tensor);
    int64_t count;
    if (value->fact.elements && md_type_count(type, &count) && (size_t)count == tensor->count)
        set_known_elements(sampler, value->fact.elements, tensor);
    *out_object = md_object_of(tensor);
    return MD_OK;
}

md_status md_sampler_describe(const md_sampler *sampler, md_str *out_text) {
    md_text text;
    md_text_init(&text, sampler->arena->allocator);
    for (size_t i = 0; i < sampler->settled.count; i++) {
        md_text_add(&text, i ? ", " : "");
        md_dim_print(&text, sampler->settled.items[i].symbol);
        md_text_add_char(&text, '=');
        md_text_add_int(&text, sampler->settled.items[i].value);
    }
    if (sampler->has_guessed_rank)
        md_text_format(&text, "%sunknown shapes at size %" PRId64, text.size ? ", " : "",
                       sampler->sizing.size);
    md_text_add(&text, text.size ? "" : "fixed sizes");
    return md_text_finish(&text, sampler->arena, out_text);
}
