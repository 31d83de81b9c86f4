/* Arguments, and the values that they name or hold. */
#include "importers/pytorch/reader.h"
#include "importers/pytorch/types.h"
#include "ir/names.h"

#include <math.h>

static md_status open_union(json_t *source, md_pytorch_item *out_item) {
    void *member = json_object_iter(source);
    md_str key = md_str_of(member ? json_object_iter_key(member) : NULL);
    if (json_object_size(source) != 1 || !md_str_starts_with(key, "as_"))
        return md_error(MD_ERR_INVALID, "an argument does not say what it is");
    *out_item = (md_pytorch_item){md_str_slice(key, 3, key.size), json_object_iter_value(member)};
    return MD_OK;
}

/* A symbolic number is a second union, of a name or a plain number. So is an optional tensor. */
static md_status parse_item(md_str tag, json_t *value, md_pytorch_item *item) {
    *item = (md_pytorch_item){tag, value};
    if (md_str_starts_with(tag, "sym_") || md_str_is(tag, "optional_tensor"))
        MD_TRY(open_union(value, item));
    if (md_str_is(item->tag, "name"))
        item->tag = tag;
    else if (md_str_is(item->tag, "tensor"))
        item->value = json_object_get(item->value, "name");
    if (md_pytorch_is_reference(*item) && !json_string_length(item->value))
        return md_error(MD_ERR_INVALID, "a value has no name");
    return MD_OK;
}

md_status md_pytorch_parse_argument(md_arena *scratch, json_t *source,
                                    md_pytorch_argument *out_argument) {
    md_pytorch_item whole = {0};
    MD_TRY(open_union(source, &whole));
    bool is_list = json_is_array(whole.value) && md_str_ends_with(whole.tag, "s");
    *out_argument = (md_pytorch_argument){
        .is_list = is_list,
        .count = is_list ? json_array_size(whole.value) : 1,
        .tag = md_str_slice(whole.tag, 0, whole.tag.size - is_list),
    };
    MD_NEW(scratch, out_argument->items, out_argument->count);
    for (size_t i = 0; i < out_argument->count; i++) {
        json_t *value = is_list ? json_array_get(whole.value, i) : (json_t *)whole.value;
        MD_TRY(parse_item(out_argument->tag, value, &out_argument->items[i]));
    }
    return MD_OK;
}

bool md_pytorch_is_reference(md_pytorch_item item) {
    return md_str_is(item.tag, "tensor") || md_str_starts_with(item.tag, "sym_");
}

bool md_pytorch_number(md_pytorch_item item, double *out_number) {
    *out_number = json_is_true(item.value) ? 1 : json_number_value(item.value);
    if (md_str_is(item.tag, "bool"))
        return json_is_boolean(item.value);
    if (md_str_is(item.tag, "int"))
        return json_is_integer(item.value);
    if (!md_str_is(item.tag, "float"))
        return false;
    /* JSON has no numbers for these. */
    md_str text = md_json_str(item.value);
    if (md_str_is(text, "Infinity") || md_str_is(text, "-Infinity"))
        *out_number = text.data[0] == '-' ? -INFINITY : INFINITY;
    else if (md_str_is(text, "NaN"))
        *out_number = NAN;
    else
        return json_is_number(item.value);
    return true;
}

md_status md_pytorch_create_value(md_graph *graph, md_str name, md_value **out_value) {
    md_model *model = graph->model;
    MD_TRY(md_str_copy(&model->arena, name, &name));
    MD_TRY(md_model_claim_name(model, name, &name));
    return md_value_create(&model->arena, graph, name, out_value);
}

md_status md_pytorch_add_constant(md_graph *graph, md_str name, const md_tensor *tensor,
                                  md_value **out_value) {
    MD_TRY(md_pytorch_create_value(graph, name, out_value));
    MD_TRY(md_value_set_constant(&graph->model->arena, *out_value, tensor));
    md_graph_add_constant(*out_value);
    return MD_OK;
}

md_status md_pytorch_bind(md_pytorch_reader *reader, md_pytorch_item item, md_value *value) {
    md_str name = md_json_str(item.value);
    if (md_map_get(&reader->values, name))
        return md_error(MD_ERR_INVALID, "the value '%.*s' is defined twice", MD_STR_ARG(name));
    return md_map_put(&reader->values, reader->scratch, name, value);
}

static md_status declared_type(const md_pytorch_reader *reader, md_pytorch_item item,
                               const md_type **out_type) {
    md_model *model = reader->graph->model;
    if (md_str_is(item.tag, "tensor")) {
        const json_t *types = json_object_get(reader->source, "tensor_values");
        return md_pytorch_tensor_type(model, md_json_get(types, md_json_str(item.value)), out_type);
    }
    md_dtype dtype = md_str_is(item.tag, "sym_float")  ? MD_FLOAT64
                     : md_str_is(item.tag, "sym_bool") ? MD_BOOL
                                                       : MD_INT64;
    return md_type_tensor(&model->arena, dtype, 0, NULL, out_type);
}

md_status md_pytorch_define(md_pytorch_reader *reader, md_pytorch_item item, md_value **out_value) {
    md_str name;
    MD_TRY(md_str_join(reader->scratch, reader->prefix, "", md_json_str(item.value), &name));
    MD_TRY(md_pytorch_create_value(reader->graph, name, out_value));
    MD_TRY_IN(declared_type(reader, item, &(*out_value)->declared), "the type of '%s'", name.data);
    return md_pytorch_bind(reader, item, *out_value);
}

static md_status resolve_item(const md_pytorch_reader *reader, md_pytorch_item item,
                              md_value **out_value) {
    md_str name = md_json_str(item.value);
    *out_value = md_map_get(&reader->values, name);
    if (!*out_value)
        return md_error(MD_ERR_INVALID, "the value '%.*s' is read before it is defined",
                        MD_STR_ARG(name));
    return MD_OK;
}

static md_status make_literal(md_graph *graph, const md_pytorch_argument *argument, md_str name,
                              md_dtype real, md_value **out_value) {
    md_str tag = argument->count ? argument->items[0].tag : argument->tag;
    md_dtype dtype = md_str_is(tag, "float") ? real : md_str_is(tag, "bool") ? MD_BOOL : MD_INT64;
    int64_t count = (int64_t)argument->count;
    md_tensor *tensor;
    MD_TRY(md_tensor_create(&graph->model->arena, dtype, argument->is_list, &count, &tensor));
    for (size_t i = 0; i < argument->count; i++) {
        md_pytorch_item item = argument->items[i];
        double number;
        if (!md_pytorch_number(item, &number))
            return md_error(MD_ERR_UNSUPPORTED,
                            "expected a tensor or a real number, and found %.*s",
                            MD_STR_ARG(item.tag));
        if (json_is_integer(item.value))
            md_tensor_set_int(tensor, i, json_integer_value(item.value));
        else
            md_tensor_set_float(tensor, i, number);
    }
    return md_pytorch_add_constant(graph, name, tensor, out_value);
}

/* A list with symbolic sizes in it, such as the shape [batch, 8], becomes a node. */
static md_status make_list(const md_pytorch_reader *reader, const md_pytorch_argument *argument,
                           md_str name, md_dtype real, md_value **out_value) {
    md_arena *arena = &reader->graph->model->arena;
    md_node *node;
    MD_TRY(
        md_node_create(arena, reader->graph, MD_STR("python.list"), 0, argument->count, 1, &node));
    MD_TRY(md_pytorch_create_value(reader->graph, name, out_value));
    md_dim count = md_dim_of((int64_t)argument->count);
    MD_TRY(md_type_tensor(arena, MD_INT64, 1, &count, &(*out_value)->declared));
    for (size_t i = 0; i < argument->count; i++) {
        md_pytorch_argument item = {.count = 1, .items = &argument->items[i]};
        md_str item_name;
        md_value *value = NULL;
        MD_TRY(md_str_format(reader->scratch, &item_name, "%.*s/%zu", MD_STR_ARG(name), i));
        MD_TRY(md_pytorch_operand(reader, &item, item_name, real, &value));
        md_node_set_input(node, i, value);
    }
    md_node_set_output(node, 0, *out_value);
    md_node_attach(node, NULL);
    return MD_OK;
}

md_status md_pytorch_operand(const md_pytorch_reader *reader, const md_pytorch_argument *argument,
                             md_str name, md_dtype real, md_value **out_value) {
    *out_value = NULL;
    if (!argument->is_list && md_str_is(argument->items[0].tag, "none"))
        return MD_OK;
    for (size_t i = 0; i < argument->count; i++)
        if (md_pytorch_is_reference(argument->items[i]))
            return argument->is_list ? make_list(reader, argument, name, real, out_value)
                                     : resolve_item(reader, argument->items[i], out_value);
    return make_literal(reader->graph, argument, name, real, out_value);
}
