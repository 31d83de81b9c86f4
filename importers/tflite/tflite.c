#include "importers/tflite/tflite.h"

#include "importers/tflite/operators.h"
#include "importers/tflite/tensors.h"
#include "ir/names.h"

#include <inttypes.h>

enum {
    MODEL_VERSION,
    MODEL_OPERATOR_CODES,
    MODEL_SUBGRAPHS,
    MODEL_DESCRIPTION,
    MODEL_BUFFERS,
    MODEL_SIGNATURES = 7,
};
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS, SUBGRAPH_NAME };
enum { CODE_OLD_BUILTIN, CODE_CUSTOM, CODE_VERSION, CODE_BUILTIN };
enum {
    OPERATOR_CODE,
    OPERATOR_INPUTS,
    OPERATOR_OUTPUTS,
    OPERATOR_OPTIONS_TAG,
    OPERATOR_CUSTOM_OPTIONS = 5,
    OPERATOR_SECOND_OPTIONS_TAG = 11,
};
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_SUBGRAPH = 4 };
enum { ALIAS_NAME, ALIAS_TENSOR };
enum { SCHEMA_VERSION = 3, ABSENT_TENSOR = -1 };
enum { IMPLIED_BYTES_PER_BYTE = 64, LEAST_IMPLIED_BYTES = 64 << 20 };

typedef enum subgraph_state { UNREAD, BEING_READ, READ } subgraph_state;

typedef struct importer {
    md_tflite_file file;
    md_arena *arena; /* The model's. */
    md_flat_vector codes, subgraphs, signatures;
    subgraph_state *states;
    int depth;
    bool has_state;
} importer;

/* A tensor of the subgraph that is being read. */
typedef struct slot {
    md_flat_table table;
    md_value *value; /* NULL until something mentions it. */
    md_attrs quantization;
    md_str signature_name;
} slot;

typedef struct subgraph {
    importer *importer;
    md_graph *graph;
    md_flat_vector tensors;
    slot *slots;
} subgraph;

static md_status import_subgraph(importer *self, uint64_t index, md_graph **out_graph);

/* Tensors are told apart by number, so their names may be empty or shared. */
static md_status name_value(subgraph *self, slot *tensor, int64_t index) {
    md_arena *arena = self->importer->arena;
    md_str name = md_tflite_tensor_name(tensor->table);
    if (name.size == 0)
        MD_TRY(md_str_format(arena, &name, "tensor_%" PRId64, index));
    MD_TRY(md_model_claim_name(self->graph->model, name, &name));
    return md_value_create(arena, self->graph, name, &tensor->value);
}

static md_status find_slot(subgraph *self, int64_t index, slot **out_slot) {
    if (index < 0 || (uint64_t)index >= self->tensors.count)
        return md_error(MD_ERR_INVALID, "it names tensor %" PRId64 " of %zu", index,
                        self->tensors.count);
    slot *tensor = *out_slot = &self->slots[index];
    if (tensor->value)
        return MD_OK;
    tensor->table = md_flat_child_at(self->tensors, (size_t)index);
    MD_TRY(name_value(self, tensor, index));
    MD_TRY_IN(
        md_tflite_tensor_quantization(&self->importer->file, tensor->table, &tensor->quantization),
        "tensor '%.*s'", MD_STR_ARG(tensor->value->name));
    return MD_OK;
}

static bool is_defined(const md_value *value) {
    return value->producer || value->is_input || value->initializer;
}

static md_status declare(subgraph *self, const slot *tensor, bool is_input,
                         const md_type **out_type) {
    MD_TRY_IN(md_tflite_tensor_type(&self->importer->file, tensor->table, is_input, out_type),
              "tensor '%.*s'", MD_STR_ARG(tensor->value->name));
    return MD_OK;
}

/* Operators are stored in the order in which they run, so a tensor that is read before anything
 * has written it is a constant. */
static md_status read_slot(subgraph *self, int64_t index, slot **out_slot) {
    MD_TRY(find_slot(self, index, out_slot));
    md_value *value = (*out_slot)->value;
    if (is_defined(value))
        return MD_OK;
    const md_tensor *values;
    MD_TRY_IN(md_tflite_tensor_values(&self->importer->file, (*out_slot)->table, &values),
              "tensor '%.*s'", MD_STR_ARG(value->name));
    self->importer->has_state |= md_tflite_tensor_is_state((*out_slot)->table);
    MD_TRY(md_value_set_constant(self->importer->arena, value, values));
    md_graph_add_constant(value);
    return MD_OK;
}

static md_status write_slot(subgraph *self, int64_t index, slot **out_slot) {
    MD_TRY(find_slot(self, index, out_slot));
    if (is_defined((*out_slot)->value))
        return md_error(MD_ERR_INVALID, "tensor '%.*s' already has a value",
                        MD_STR_ARG((*out_slot)->value->name));
    return MD_OK;
}

static md_status add_choice(md_arena *arena, md_attrs *attrs, const md_tflite_field *field,
                            int64_t number) {
    for (int64_t i = 0; field->choices[i]; i++)
        if (i == number)
            return md_attrs_add_string(arena, attrs, field->name, md_str_of(field->choices[i]));
    return md_error(MD_ERR_UNSUPPORTED, "its %s is number %" PRId64 ", which we do not know",
                    field->name, number);
}

static md_status add_list(md_arena *arena, md_attrs *attrs, const md_tflite_field *field,
                          md_flat_vector items) {
    md_attr_kind kind = field->kind == MD_TFLITE_FLOATS ? MD_ATTR_FLOAT : MD_ATTR_INT;
    md_attr *attr;
    MD_TRY(md_attrs_add(arena, attrs, md_str_of(field->name), kind, true, items.count, &attr));
    for (size_t i = 0; i < items.count; i++) {
        if (kind == MD_ATTR_FLOAT)
            attr->floats[i] = md_flat_float_at(items, i);
        else
            attr->ints[i] = md_flat_int_at(items, i);
    }
    return MD_OK;
}

static md_status add_option(importer *self, md_node *node, const md_tflite_field *field,
                            md_flat_table table, size_t at) {
    md_arena *arena = self->arena;
    md_attrs *attrs = &node->attrs;
    const md_value *result = md_node_output(node, 0);
    md_graph *graph;
    switch (field->kind) {
    case MD_TFLITE_UNUSED:
        break;
    case MD_TFLITE_BOOL:
        return md_attrs_add_int(arena, attrs, field->name,
                                md_flat_int(table, at, 1, field->fallback) != 0);
    case MD_TFLITE_INT32:
        return md_attrs_add_int(arena, attrs, field->name,
                                md_flat_int(table, at, 4, field->fallback));
    case MD_TFLITE_INT64:
        return md_attrs_add_int(arena, attrs, field->name, md_flat_int(table, at, 8, 0));
    case MD_TFLITE_FLOAT:
        return md_attrs_add_float(arena, attrs, field->name, md_flat_float(table, at));
    case MD_TFLITE_STRING:
        return md_attrs_add_string(arena, attrs, field->name, md_flat_string(table, at));
    case MD_TFLITE_ENUM:
        return add_choice(arena, attrs, field, md_flat_int(table, at, 1, 0));
    case MD_TFLITE_TYPE:
        return md_attrs_add_int(arena, attrs, field->name,
                                md_tflite_dtype(md_flat_int(table, at, 1, field->fallback)));
    case MD_TFLITE_RESULT_TYPE:
        if (result && result->declared)
            return md_attrs_add_int(arena, attrs, field->name, result->declared->dtype);
        break;
    case MD_TFLITE_INT32S:
    case MD_TFLITE_FLOATS:
        return add_list(arena, attrs, field, md_flat_scalars(table, at, 4));
    case MD_TFLITE_SUBGRAPH:
        MD_TRY(import_subgraph(self, md_flat_uint(table, at, 4), &graph));
        return md_attrs_add_graph(arena, attrs, field->name, graph);
    }
    return MD_OK;
}

static md_status add_options(importer *self, md_node *node, md_flat_table source,
                             const md_tflite_options *options) {
    size_t tag_slot = options->is_second_union ? OPERATOR_SECOND_OPTIONS_TAG : OPERATOR_OPTIONS_TAG;
    /* Like the runtime, take another operator's options as none. */
    md_flat_table table = {.reader = source.reader};
    if (md_flat_uint(source, tag_slot, 1) == options->tag)
        table = md_flat_child(source, tag_slot + 1);
    for (size_t i = 0; i < MD_TFLITE_MAX_FIELDS; i++)
        MD_TRY(add_option(self, node, &options->fields[i], table, i));
    return MD_OK;
}

static md_status add_custom_options(md_arena *arena, md_node *node, md_flat_table source) {
    md_str bytes = md_flat_payload(source, OPERATOR_CUSTOM_OPTIONS);
    int64_t count = (int64_t)bytes.size;
    if (count == 0)
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(md_tensor_wrap(arena, MD_UINT8, 1, &count, MD_ENCODING_RAW, bytes, &tensor));
    return md_attrs_add_tensor(arena, &node->attrs, "custom_options", tensor);
}

/* One record for each of the tensors, if any of them is quantised. */
static md_status add_quantization(subgraph *self, md_node *node, const char *name,
                                  md_flat_vector tensors) {
    md_attr *attr = NULL;
    for (size_t i = 0; i < tensors.count; i++) {
        int64_t index = md_flat_int_at(tensors, i);
        if (index == ABSENT_TENSOR || self->slots[index].quantization.count == 0)
            continue;
        if (!attr)
            MD_TRY(md_attrs_add(self->importer->arena, &node->attrs, md_str_of(name),
                                MD_ATTR_RECORD, true, tensors.count, &attr));
        attr->records[i] = self->slots[index].quantization;
    }
    return MD_OK;
}

static md_status name_operator(importer *self, md_flat_table source, md_str *out_op,
                               const md_tflite_options **out_options) {
    uint64_t index = md_flat_uint(source, OPERATOR_CODE, 4);
    if (index >= self->codes.count)
        return md_error(MD_ERR_INVALID, "it names operator code %" PRIu64 " of %zu", index,
                        self->codes.count);
    md_flat_table entry = md_flat_child_at(self->codes, index);
    /* The first field ran out at 127. Old files have only that one, and new files both. */
    int64_t old = md_flat_int(entry, CODE_OLD_BUILTIN, 1, 0);
    int64_t code = md_flat_int(entry, CODE_BUILTIN, 4, 0);
    code = old > code ? old : code;
    const md_tflite_operator *builtin = md_tflite_operator_find(code);
    *out_options = builtin ? builtin->options : NULL;
    if (!builtin)
        return md_str_format(self->arena, out_op, "tflite.BUILTIN_%" PRId64, code);
    if (code != MD_TFLITE_CUSTOM)
        return md_str_format(self->arena, out_op, "tflite.%s", builtin->name);
    md_str name = md_flat_string(entry, CODE_CUSTOM);
    bool would_mislead = name.size == 0 || md_tflite_operator_exists(name);
    return md_str_join(self->arena, MD_STR("tflite"), would_mislead ? ".CUSTOM_" : ".", name,
                       out_op);
}

static md_status connect(subgraph *self, md_node *node, md_flat_vector inputs,
                         md_flat_vector outputs) {
    slot *tensor;
    for (size_t i = 0; i < inputs.count; i++) {
        if (md_flat_int_at(inputs, i) == ABSENT_TENSOR)
            continue;
        MD_TRY(read_slot(self, md_flat_int_at(inputs, i), &tensor));
        md_node_set_input(node, i, tensor->value);
    }
    for (size_t i = 0; i < outputs.count; i++) {
        MD_TRY(write_slot(self, md_flat_int_at(outputs, i), &tensor));
        MD_TRY(declare(self, tensor, false, &tensor->value->declared));
        md_node_set_output(node, i, tensor->value);
    }
    return MD_OK;
}

static md_status import_operator(subgraph *self, md_flat_table source) {
    md_arena *arena = self->importer->arena;
    md_flat_vector inputs = md_flat_scalars(source, OPERATOR_INPUTS, sizeof(int32_t));
    md_flat_vector outputs = md_flat_scalars(source, OPERATOR_OUTPUTS, sizeof(int32_t));
    MD_TRY(md_flat_status(source.reader));
    md_str op;
    const md_tflite_options *options = NULL;
    md_node *node;
    MD_TRY(name_operator(self->importer, source, &op, &options));
    MD_TRY(md_node_create(arena, self->graph, op, 0, inputs.count, outputs.count, &node));
    MD_TRY_IN(connect(self, node, inputs, outputs), "%.*s", MD_STR_ARG(op));
    if (options)
        MD_TRY_IN(add_options(self->importer, node, source, options), "%.*s", MD_STR_ARG(op));
    MD_TRY(add_custom_options(arena, node, source));
    MD_TRY(add_quantization(self, node, "input_quantization", inputs));
    MD_TRY(add_quantization(self, node, "output_quantization", outputs));
    md_node_attach(node, NULL);
    return MD_OK;
}

/* A caller needs the scale of an input or output, and may know it by its signature's name. */
static md_status describe_port(subgraph *self, const slot *tensor, bool is_input,
                               md_port *out_port) {
    md_arena *arena = self->importer->arena;
    *out_port = (md_port){0};
    MD_TRY(declare(self, tensor, is_input || tensor->value->is_input, &out_port->declared));
    if (self->graph != self->graph->model->graph)
        return MD_OK;
    if (tensor->quantization.count > 0)
        MD_TRY(md_attrs_add_record(arena, &out_port->meta, "quantization", tensor->quantization));
    if (tensor->signature_name.size == 0)
        return MD_OK;
    return md_attrs_add_string(arena, &out_port->meta, "signature_name", tensor->signature_name);
}

static void note_aliases(subgraph *self, md_flat_vector aliases) {
    for (size_t i = 0; i < aliases.count; i++) {
        md_flat_table alias = md_flat_child_at(aliases, i);
        uint64_t index = md_flat_uint(alias, ALIAS_TENSOR, 4);
        if (index < self->tensors.count)
            self->slots[index].signature_name = md_flat_string(alias, ALIAS_NAME);
    }
}

static void note_main_signature(subgraph *self) {
    for (size_t i = 0; i < self->importer->signatures.count; i++) {
        md_flat_table signature = md_flat_child_at(self->importer->signatures, i);
        if (md_flat_uint(signature, SIGNATURE_SUBGRAPH, 4) != 0)
            continue;
        note_aliases(self, md_flat_children(signature, SIGNATURE_INPUTS));
        note_aliases(self, md_flat_children(signature, SIGNATURE_OUTPUTS));
    }
}

static md_status import_inputs(subgraph *self, md_flat_vector inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        slot *tensor;
        md_port port;
        MD_TRY_IN(write_slot(self, md_flat_int_at(inputs, i), &tensor), "input %zu", i);
        MD_TRY(describe_port(self, tensor, true, &port));
        MD_TRY(md_graph_add_input(self->graph, tensor->value, port));
    }
    return MD_OK;
}

static md_status import_outputs(subgraph *self, md_flat_vector outputs) {
    md_value **values;
    md_port *ports;
    MD_NEW(self->importer->file.scratch, values, outputs.count);
    MD_NEW(self->importer->file.scratch, ports, outputs.count);
    for (size_t i = 0; i < outputs.count; i++) {
        slot *tensor;
        MD_TRY_IN(read_slot(self, md_flat_int_at(outputs, i), &tensor), "output %zu", i);
        MD_TRY(describe_port(self, tensor, false, &ports[i]));
        values[i] = tensor->value;
        values[i]->declared = NULL; /* The port says it. */
    }
    return md_graph_set_outputs(self->graph, values, ports, outputs.count);
}

static md_status fill_graph(importer *self, md_flat_table table, md_graph *graph) {
    subgraph reading = {self, graph, md_flat_children(table, SUBGRAPH_TENSORS)};
    md_flat_vector outputs = md_flat_scalars(table, SUBGRAPH_OUTPUTS, sizeof(int32_t));
    md_flat_vector operators = md_flat_children(table, SUBGRAPH_OPERATORS);
    MD_NEW(self->file.scratch, reading.slots, reading.tensors.count);
    if (graph == graph->model->graph)
        note_main_signature(&reading);
    MD_TRY(import_inputs(&reading, md_flat_scalars(table, SUBGRAPH_INPUTS, sizeof(int32_t))));
    /* Where names are shared, the outputs keep theirs. */
    slot *tensor;
    for (size_t i = 0; i < outputs.count; i++)
        MD_TRY_IN(find_slot(&reading, md_flat_int_at(outputs, i), &tensor), "output %zu", i);
    for (size_t i = 0; i < operators.count; i++)
        MD_TRY_IN(import_operator(&reading, md_flat_child_at(operators, i)), "operator %zu", i);
    return import_outputs(&reading, outputs);
}

/* Each operator that names a subgraph gets a copy of its own. */
static md_status import_subgraph(importer *self, uint64_t index, md_graph **out_graph) {
    if (index >= self->subgraphs.count)
        return md_error(MD_ERR_INVALID, "there is no subgraph %" PRIu64, index);
    if (self->states[index] == BEING_READ)
        return md_error(MD_ERR_UNSUPPORTED, "subgraph %" PRIu64 " contains itself", index);
    if (self->depth >= MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "subgraphs nest more than %d deep", MD_MAX_NESTING);
    md_flat_table table = md_flat_child_at(self->subgraphs, index);
    md_str name = md_flat_string(table, SUBGRAPH_NAME);
    if (name.size == 0)
        MD_TRY(md_str_format(self->arena, &name, "subgraph_%" PRIu64, index));
    MD_TRY(md_graph_create(self->file.model, name, out_graph));
    self->states[index] = BEING_READ;
    self->depth++;
    MD_TRY_IN(fill_graph(self, table, *out_graph), "graph '%.*s'", MD_STR_ARG(name));
    self->depth--;
    self->states[index] = READ;
    return MD_OK;
}

static md_status warn_of_losses(const importer *self) {
    size_t unread_count = 0;
    for (size_t i = 0; i < self->subgraphs.count; i++)
        unread_count += self->states[i] == UNREAD;
    if (unread_count > 0)
        MD_TRY(md_model_warn(self->file.model,
                             "only the first subgraph and those that it calls are converted, "
                             "which leaves out %zu",
                             unread_count));
    if (self->has_state)
        MD_TRY(md_model_warn(self->file.model,
                             "TFLite carries this model's state from one run to the next; here "
                             "every run starts from the reset state"));
    return MD_OK;
}

static md_status import_root(importer *self, md_flat_table root) {
    md_model *model = self->file.model;
    uint64_t version = md_flat_uint(root, MODEL_VERSION, 4);
    if (version != SCHEMA_VERSION)
        return md_error(MD_ERR_UNSUPPORTED, "its schema is version %" PRIu64 ", and we read %d",
                        version, SCHEMA_VERSION);
    self->codes = md_flat_children(root, MODEL_OPERATOR_CODES);
    self->subgraphs = md_flat_children(root, MODEL_SUBGRAPHS);
    self->signatures = md_flat_children(root, MODEL_SIGNATURES);
    self->file.buffers = md_flat_children(root, MODEL_BUFFERS);
    md_str description = md_flat_string(root, MODEL_DESCRIPTION);
    if (description.size > 0)
        MD_TRY(md_attrs_add_string(self->arena, &model->meta, "doc_string", description));
    MD_NEW(self->file.scratch, self->states, self->subgraphs.count);
    MD_TRY(import_subgraph(self, 0, &model->graph));
    return warn_of_losses(self);
}

static md_status import(md_model *model) {
    md_str bytes;
    MD_TRY(md_source_open(&model->source, model->source.entry, &bytes));
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    importer self = {.file = {model, &scratch}, .arena = &model->arena};
    self.file.implied_bytes_left =
        (uint64_t)bytes.size * IMPLIED_BYTES_PER_BYTE + LEAST_IMPLIED_BYTES;
    md_status status = import_root(&self, md_flat_open(&self.file.reader, bytes));
    md_arena_deinit(&scratch);
    /* A bad offset reads as an absent value, so it is the cause of any other error. */
    md_status damage = md_flat_status(&self.file.reader);
    if (!damage)
        return status;
    md_status_free(status);
    return damage;
}

static bool recognises(const md_source *source, md_str bytes) {
    (void)source;
    return md_str_is(md_str_slice(bytes, 4, 8), "TFL3");
}

const md_importer md_tflite_importer = {"tflite", recognises, import};
