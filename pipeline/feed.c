#include "pipeline/feed.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "base/suggest.h"
#include "formats/npy.h"
#include "formats/onnx/value.h"
#include "pipeline/pictures.h"

#include <inttypes.h>

#define NO_INPUT SIZE_MAX

static const md_type *expected_type(const md_graph *graph, size_t index) {
    const md_type *declared = graph->input_ports.items[index].declared;
    return declared ? declared : graph->inputs.items[index]->fact.type;
}

/* TensorFlow's "x:0" and "x" are one tensor. */
static md_str without_port(md_str name) {
    return md_str_ends_with(name, ":0") ? md_str_slice(name, 0, name.size - 2) : name;
}

static size_t input_named(const md_graph *graph, md_str name) {
    size_t found = NO_INPUT;
    for (size_t i = 0; name.size && i < graph->inputs.count; i++) {
        if (md_str_equal(graph->inputs.items[i]->name, name))
            return i;
        if (md_str_equal(without_port(graph->inputs.items[i]->name), without_port(name)))
            found = i;
    }
    return found;
}

static size_t input_at(const md_graph *graph, uint64_t position) {
    for (int wants_default = 0; wants_default <= 1; wants_default++) {
        for (size_t i = 0; i < graph->inputs.count; i++) {
            const md_value *input = graph->inputs.items[i];
            bool counts =
                (input->initializer != NULL) == wants_default && !md_value_is_frozen(input);
            if (counts && position-- == 0)
                return i;
        }
    }
    return NO_INPUT;
}

md_status md_feed_adapt(md_arena *arena, const md_graph *graph, size_t index, md_object *object) {
    const md_type *type = expected_type(graph, index);
    if (type->kind == MD_TYPE_SEQUENCE && type->element)
        object->dtype = type->element->dtype;
    if (type->kind != MD_TYPE_OPTIONAL || object->kind == MD_TYPE_OPTIONAL)
        return MD_OK;
    const md_object *item;
    MD_NEED(item = md_arena_copy(arena, object, 1, sizeof *item));
    *object = (md_object){.kind = MD_TYPE_OPTIONAL, .count = 1, .items = item};
    return MD_OK;
}

static md_status read_value(md_arena *arena, const md_graph *graph, size_t index, md_str bytes,
                            md_object *out_object) {
    if (md_value_is_frozen(graph->inputs.items[index]))
        return md_error(MD_ERR_INVALID, "that is a constant, which no caller can replace");
    const md_type *type = expected_type(graph, index);
    if (md_picture_recognises(bytes)) {
        const md_tensor *tensor;
        MD_TRY(md_tensor_of_picture(arena, bytes, graph->inputs.items[index], type, &tensor));
        *out_object = md_object_of(tensor);
    } else if (!md_npy_recognises(bytes)) {
        MD_TRY(md_onnx_read_value(arena, bytes, type->kind, out_object));
    } else {
        const md_tensor *tensor;
        MD_TRY(md_npy_read(arena, bytes, &tensor));
        *out_object = md_object_of(tensor);
    }
    return md_feed_adapt(arena, graph, index, out_object);
}

static md_status feed(md_arena *arena, const md_graph *graph, size_t index, const char *path,
                      md_str bytes, md_object *inputs) {
    MD_TRY_IN(read_value(arena, graph, index, bytes, &inputs[index]),
              "reading '%s' for input '%.*s'", path, MD_STR_ARG(graph->inputs.items[index]->name));
    return MD_OK;
}

static bool parse_position(md_str file_name, uint64_t *out_position) {
    md_str extension = md_path_extension(file_name);
    md_str stem = md_path_without_extension(file_name);
    return (md_str_is(extension, ".pb") || md_str_is(extension, ".npy")) &&
           md_str_starts_with(stem, "input_") &&
           md_parse_uint(md_str_slice(stem, strlen("input_"), stem.size), out_position);
}

md_status md_feed_folder(md_arena *arena, const md_graph *graph, const char *folder,
                         md_object *inputs) {
    md_strs names = {0};
    MD_TRY(md_folder_list(arena, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        uint64_t position;
        if (!parse_position(names.items[i], &position))
            continue;
        md_str path;
        md_str bytes;
        MD_TRY(md_path_join(arena, md_str_of(folder), names.items[i], &path));
        MD_TRY(md_file_map(arena, path.data, &bytes));
        size_t index =
            md_npy_recognises(bytes) ? NO_INPUT : input_named(graph, md_onnx_value_name(bytes));
        if (index == NO_INPUT)
            index = input_at(graph, position);
        if (index == NO_INPUT)
            return md_error(MD_ERR_INVALID,
                            "'%s' fits no input of the model, by name or by position", path.data);
        if (inputs[index].kind != MD_TYPE_UNKNOWN)
            return md_error(MD_ERR_INVALID, "'%s' gives input '%.*s' a second value", path.data,
                            MD_STR_ARG(graph->inputs.items[index]->name));
        MD_TRY(feed(arena, graph, index, path.data, bytes, inputs));
    }
    return MD_OK;
}

static void list_inputs(md_text *text, const md_graph *graph) {
    enum { MOST_LISTED = 8 };
    size_t listed = 0;
    for (size_t i = 0; i < graph->inputs.count && listed <= MOST_LISTED; i++) {
        const md_value *input = graph->inputs.items[i];
        if (input->initializer)
            continue;
        md_text_add(text, listed ? ", " : "");
        if (listed++ < MOST_LISTED)
            md_text_format(text, "'%.*s'", MD_STR_ARG(input->name));
        else
            md_text_add(text, "and more");
    }
    md_text_add(text, listed ? "" : "none");
}

static md_status unknown_input(md_arena *arena, const md_graph *graph, md_str argument) {
    if (md_str_find(argument, MD_STR("=")) == MD_STR_NOT_FOUND)
        return md_error(MD_ERR_USAGE, "'%s' names no input: write NAME=FILE", argument.data);
    md_suggestion suggestion = {.typed = md_str_cut(&argument, '=')};
    for (size_t i = 0; i < graph->inputs.count; i++)
        md_suggestion_offer(&suggestion, graph->inputs.items[i]->name);
    if (suggestion.best.size)
        return md_suggestion_error(&suggestion, MD_ERR_INVALID, "input");
    md_text *needed;
    MD_TRY(md_text_create(arena, &needed));
    list_inputs(needed, graph);
    MD_TRY(md_text_status(needed));
    return md_error(MD_ERR_INVALID, "unknown input '%.*s'; the model needs %s",
                    MD_STR_ARG(suggestion.typed), needed->data);
}

md_status md_feed_argument(md_arena *arena, const md_graph *graph, md_str argument,
                           md_object *inputs) {
    size_t index = NO_INPUT;
    const char *path = argument.data;
    /* Names and paths may both hold an equals sign. */
    for (const char *sign = strchr(path, '='); sign && index == NO_INPUT;
         sign = strchr(path, '=')) {
        index = input_named(graph, md_str_slice(argument, 0, (size_t)(sign - argument.data)));
        path = sign + 1;
    }
    size_t second = input_at(graph, 1);
    if (path == argument.data && (second == NO_INPUT || graph->inputs.items[second]->initializer))
        index = input_at(graph, 0);
    if (index == NO_INPUT)
        return unknown_input(arena, graph, argument);
    md_str bytes;
    MD_TRY(md_file_map(arena, path, &bytes));
    return feed(arena, graph, index, path, bytes, inputs);
}

static bool fits(const md_type *type, md_object object) {
    if (!type || type->kind == MD_TYPE_UNKNOWN)
        return true;
    if (type->kind != object.kind)
        return false;
    if (object.tensor && type->dtype != MD_DTYPE_UNKNOWN && type->dtype != object.tensor->dtype)
        return false;
    for (size_t i = 0; i < object.count; i++)
        if (!fits(type->element, object.items[i]))
            return false;
    if (object.kind != MD_TYPE_TENSOR || type->rank == MD_RANK_UNKNOWN)
        return true;
    bool is_fit = type->rank == object.tensor->rank;
    /* Some exporters write -1 for any size. */
    for (int axis = 0; is_fit && axis < type->rank; axis++)
        is_fit = !md_dim_is_constant(type->dims[axis]) || type->dims[axis].value < 0 ||
                 type->dims[axis].value == object.tensor->dims[axis];
    return is_fit;
}

static md_status check_input(md_arena *arena, const md_value *input, const md_type *type,
                             md_object object) {
    bool is_missing = object.kind == MD_TYPE_UNKNOWN;
    if (is_missing ? input->initializer || type->kind == MD_TYPE_OPTIONAL : fits(type, object))
        return MD_OK;
    const md_type *actual;
    md_str expected;
    md_str found = MD_STR("missing");
    MD_TRY(md_type_describe(arena, type, &expected));
    MD_TRY(md_type_of_object(arena, object, &actual));
    if (!is_missing)
        MD_TRY(md_type_describe(arena, actual, &found));
    return md_error(MD_ERR_INVALID, "input '%.*s' is %s; the model expects %s",
                    MD_STR_ARG(input->name), found.data, expected.data);
}

static md_status check_named_sizes(md_arena *arena, const md_value *input, const md_tensor *tensor,
                                   md_map *sizes) {
    const md_type *type = input->fact.type;
    for (int axis = 0; type->rank == tensor->rank && axis < type->rank; axis++) {
        md_str name = md_dim_name(type->dims[axis]);
        if (name.size == 0)
            continue;
        const int64_t *earlier = md_map_get(sizes, name);
        if (earlier && *earlier != tensor->dims[axis])
            MD_TRY(md_model_warn(input->graph->model,
                                 "size '%.*s' is %" PRId64 " in input '%.*s', and %" PRId64
                                 " before that; rewrites may rely on their being equal",
                                 MD_STR_ARG(name), tensor->dims[axis], MD_STR_ARG(input->name),
                                 *earlier));
        MD_TRY(md_map_put(sizes, arena, name, &tensor->dims[axis]));
    }
    return MD_OK;
}

md_status md_feed_check(md_arena *arena, const md_graph *graph, const md_object *inputs) {
    md_map sizes = {0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        MD_TRY(check_input(arena, graph->inputs.items[i], expected_type(graph, i), inputs[i]));
        if (inputs[i].kind == MD_TYPE_TENSOR)
            MD_TRY(check_named_sizes(arena, graph->inputs.items[i], inputs[i].tensor, &sizes));
    }
    return MD_OK;
}
