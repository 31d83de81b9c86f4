#include "importers/tensorrt/tensorrt.h"

#include "formats/json.h"
#include "ir/names.h"

typedef struct reader {
    md_model *model;
    md_arena *scratch;
    md_map latest; /* The value that each of the engine's tensors now holds. */
} reader;

/* Fields as attributes */

enum { MAX_FIELDS = 1024 };

static md_attr_kind kind_of(const json_t *value) {
    if (json_is_object(value))
        return MD_ATTR_RECORD;
    if (json_is_integer(value) || json_is_boolean(value))
        return MD_ATTR_INT;
    return json_is_real(value) ? MD_ATTR_FLOAT : MD_ATTR_STRING;
}

/* Integers among floats are floats. Any other mixture is kept as text. */
static md_attr_kind kind_of_list(const json_t *list) {
    md_attr_kind kind = json_array_size(list) ? kind_of(json_array_get(list, 0)) : MD_ATTR_INT;
    for (size_t i = 1; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (kind_of(item) != kind)
            kind = json_is_number(item) && (kind == MD_ATTR_INT || kind == MD_ATTR_FLOAT)
                       ? MD_ATTR_FLOAT
                       : MD_ATTR_STRING;
    }
    return kind;
}

static md_status add_fields(md_arena *arena, json_t *object, const char *const *skipped, int depth,
                            md_attrs *attrs);

static md_status add_field(md_arena *arena, md_str name, json_t *value, int depth,
                           md_attrs *attrs) {
    bool is_list = json_is_array(value);
    md_attr *attr;
    MD_TRY(md_str_copy(arena, name, &name));
    MD_TRY(md_attrs_add(arena, attrs, name, is_list ? kind_of_list(value) : kind_of(value), is_list,
                        is_list ? json_array_size(value) : 1, &attr));
    for (size_t i = 0; i < attr->count; i++) {
        json_t *item = is_list ? json_array_get(value, i) : value;
        if (attr->kind == MD_ATTR_INT)
            attr->ints[i] = json_is_true(item) ? 1 : json_integer_value(item);
        else if (attr->kind == MD_ATTR_FLOAT)
            attr->floats[i] = (float)md_dtype_round(MD_FLOAT32, json_number_value(item));
        else if (attr->kind == MD_ATTR_RECORD)
            MD_TRY(add_fields(arena, item, (const char *[]){NULL}, depth + 1, &attr->records[i]));
        else
            MD_TRY(md_json_text(arena, item, &attr->strings[i]));
    }
    return MD_OK;
}

/* `skipped` ends with NULL. */
static md_status add_fields(md_arena *arena, json_t *object, const char *const *skipped, int depth,
                            md_attrs *attrs) {
    if (depth > MD_MAX_NESTING / 4 || json_object_size(object) > MAX_FIELDS)
        return md_error(MD_ERR_LIMIT, "its fields are too many, or nested too deeply");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        md_str name = md_str_of(json_object_iter_key(at));
        const char *const *match = skipped;
        while (*match && !md_str_is(name, *match))
            match++;
        if (!*match)
            MD_TRY(add_field(arena, name, json_object_iter_value(at), depth, attrs));
    }
    return MD_OK;
}

/* Tensors */

/* The type is a word in a description: "Row major linear FP32", or just "Half". */
static md_dtype find_dtype(const json_t *tensor) {
    static const struct {
        const char *word;
        md_dtype dtype;
    } words[] = {
        {"FP32", MD_FLOAT32},     {"Float", MD_FLOAT32},  {"FP16", MD_FLOAT16},
        {"Half", MD_FLOAT16},     {"BF16", MD_BFLOAT16},  {"BFloat16", MD_BFLOAT16},
        {"FP8", MD_FLOAT8E4M3FN}, {"FP4", MD_FLOAT4E2M1}, {"Int8", MD_INT8},
        {"INT8", MD_INT8},        {"UInt8", MD_UINT8},    {"UINT8", MD_UINT8},
        {"Int4", MD_INT4},        {"Int32", MD_INT32},    {"INT32", MD_INT32},
        {"Int64", MD_INT64},      {"INT64", MD_INT64},    {"Bool", MD_BOOL},
        {"BOOL", MD_BOOL},
    };
    const json_t *description = json_object_get(tensor, "Format/Datatype");
    md_str rest = md_json_str(description ? description : json_object_get(tensor, "Datatype"));
    while (rest.size) {
        md_str word = md_str_cut(&rest, ' ');
        for (size_t i = 0; i < MD_COUNT_OF(words); i++)
            if (md_str_is(word, words[i].word))
                return words[i].dtype;
    }
    return MD_DTYPE_UNKNOWN;
}

static md_status read_type(md_arena *arena, const json_t *tensor, const md_type **out_type) {
    const json_t *sizes = json_object_get(tensor, "Dimensions");
    size_t rank = json_array_size(sizes);
    if (rank > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %zu is above the limit of %d", rank, MD_MAX_RANK);
    md_dim dims[MD_MAX_RANK];
    for (size_t i = 0; i < rank; i++) {
        const json_t *size = json_array_get(sizes, i);
        if (!json_is_integer(size))
            return md_error(MD_ERR_INVALID, "a tensor's 'Dimensions' are not all integers");
        bool is_fixed = json_integer_value(size) >= 0;
        dims[i] = is_fixed ? md_dim_of(json_integer_value(size)) : md_dim_unknown();
    }
    return md_type_tensor(arena, find_dtype(tensor),
                          json_is_array(sizes) ? (int)rank : MD_RANK_UNKNOWN, dims, out_type);
}

static md_status define_value(reader *self, json_t *tensor, md_value **out_value) {
    md_arena *arena = &self->model->arena;
    md_str key = md_json_str(json_object_get(tensor, "Name")), name;
    if (!key.size)
        return md_error(MD_ERR_INVALID, "a tensor has no name");
    MD_TRY(md_str_copy(arena, key, &name));
    MD_TRY(md_model_claim_name(self->model, name, &name));
    MD_TRY(md_value_create(arena, self->model->graph, name, out_value));
    MD_TRY(read_type(arena, tensor, &(*out_value)->declared));
    MD_TRY(add_fields(arena, tensor, (const char *[]){"Name", "Dimensions", NULL}, 0,
                      &(*out_value)->meta));
    return md_map_put(&self->latest, self->scratch, key, *out_value);
}

static md_value *find_value(const reader *self, const json_t *tensor) {
    return md_map_get(&self->latest, md_json_str(json_object_get(tensor, "Name")));
}

/* A tensor that no earlier layer wrote comes from outside the graph. */
static md_status read_input(reader *self, json_t *tensor, md_values *inputs) {
    md_value *value = find_value(self, tensor);
    if (!value) {
        MD_TRY(define_value(self, tensor, &value));
        MD_TRY(
            md_graph_add_input(self->model->graph, value, (md_port){.declared = value->declared}));
    }
    MD_PUSH(self->scratch, inputs, value);
    return MD_OK;
}

/* Layers */

static md_status read_layer(reader *self, json_t *layer) {
    md_arena *arena = &self->model->arena;
    json_t *type, *inputs, *outputs;
    MD_TRY(md_json_require(layer, "LayerType", JSON_STRING, &type));
    MD_TRY(md_json_require(layer, "Inputs", JSON_ARRAY, &inputs));
    MD_TRY(md_json_require(layer, "Outputs", JSON_ARRAY, &outputs));
    md_values read = {0};
    for (size_t i = 0; i < json_array_size(inputs); i++)
        MD_TRY(read_input(self, json_array_get(inputs, i), &read));
    /* Where a concatenation was optimised away, several layers each write a part of one tensor.
     * Each then also reads what the tensor held, which keeps the graph connected. */
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        md_value *earlier = find_value(self, json_array_get(outputs, i));
        if (earlier)
            MD_PUSH(self->scratch, &read, earlier);
    }

    md_str op;
    md_node *node;
    MD_TRY(md_str_join(arena, MD_STR("tensorrt"), ".", md_json_str(type), &op));
    MD_TRY(md_node_create(arena, self->model->graph, op, 0, read.count, json_array_size(outputs),
                          &node));
    MD_TRY(md_str_copy(arena, md_json_str(json_object_get(layer, "Name")), &node->name));
    MD_TRY(add_fields(arena, layer,
                      (const char *[]){"Name", "LayerType", "Inputs", "Outputs", NULL}, 0,
                      &node->attrs));
    for (size_t i = 0; i < read.count; i++)
        md_node_set_input(node, i, read.items[i]);
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *value;
        MD_TRY(define_value(self, json_array_get(outputs, i), &value));
        md_node_set_output(node, i, value);
    }
    md_node_attach(node, NULL);
    return MD_OK;
}

/* The outputs are the bound tensors that a layer writes, or else the results that nothing reads. */
static md_status set_outputs(reader *self, const json_t *bindings) {
    md_graph *graph = self->model->graph;
    md_values outputs = {0};
    for (size_t i = 0; i < json_array_size(bindings); i++) {
        const json_t *binding = json_array_get(bindings, i);
        md_value *value = json_is_object(binding) ? find_value(self, binding)
                                                  : md_map_get(&self->latest, md_json_str(binding));
        if (value && value->producer)
            MD_PUSH(self->scratch, &outputs, value);
    }
    bool is_bound = outputs.count > 0;
    for (md_node *node = graph->first; node && !is_bound; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (!node->outputs[i]->use_count)
                MD_PUSH(self->scratch, &outputs, node->outputs[i]);
    return md_graph_set_outputs(graph, outputs.items, NULL, outputs.count);
}

static md_status read_listing(reader *self) {
    md_model *model = self->model;
    md_str text;
    json_t *root, *layers;
    MD_TRY(md_source_open(&model->source, model->source.entry, &text));
    MD_TRY(md_json_parse(self->scratch, text, &root));
    MD_TRY(md_json_require(root, "Layers", JSON_ARRAY, &layers));
    if (json_is_string(json_array_get(layers, 0)))
        return md_error(MD_ERR_UNSUPPORTED,
                        "the listing has only the layers' names; build the engine with "
                        "`trtexec --profilingVerbosity=detailed`, and export it again");
    MD_TRY(md_graph_create(model, MD_STR("engine"), &model->graph));
    for (size_t i = 0; i < json_array_size(layers); i++) {
        json_t *layer = json_array_get(layers, i);
        MD_TRY_IN(read_layer(self, layer), "layer %zu ('%.*s')", i,
                  MD_STR_ARG(md_json_str(json_object_get(layer, "Name"))));
    }
    const json_t *bindings = json_object_get(root, "Bindings");
    return set_outputs(self, bindings ? bindings : json_object_get(root, "I/O Tensors"));
}

static md_status import(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = read_listing(&(reader){.model = model, .scratch = &scratch});
    md_arena_deinit(&scratch);
    return status;
}

static bool recognises(const md_source *source, md_str bytes) {
    (void)source;
    return md_json_starts_object_with(bytes, "\"Layers\"");
}

const md_importer md_tensorrt_importer = {
    .format = "tensorrt",
    .recognises = recognises,
    .import = import,
    .why_it_cannot_run = "a TensorRT layer listing has no weights, so it cannot be run; "
                         "run the model that the engine was built from",
};
