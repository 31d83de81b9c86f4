/* An exported program: its signature says which of the graph's inputs are weights. */
#include "importers/pytorch/pytorch.h"

#include "importers/pytorch/archive.h"
#include "importers/pytorch/operands.h"
#include "importers/pytorch/reader.h"

/* The name in the module of the tensor that an input stands for; empty for a user's input. */
static md_str stored_name(const json_t *spec) {
    static const char *const kinds[][2] = {{"parameter", "parameter_name"},
                                           {"buffer", "buffer_name"},
                                           {"tensor_constant", "tensor_constant_name"}};
    for (size_t i = 0; i < MD_COUNT_OF(kinds); i++) {
        const json_t *name = json_object_get(json_object_get(spec, kinds[i][0]), kinds[i][1]);
        if (name)
            return md_json_str(name);
    }
    return (md_str){0};
}

static md_status read_user_input(md_pytorch_reader *reader, md_pytorch_item item) {
    md_value *value;
    MD_TRY(md_pytorch_define(reader, item, &value));
    md_port port = {.declared = value->declared};
    value->declared = NULL;
    return md_graph_add_input(reader->graph, value, port);
}

static md_status read_weight(md_pytorch_reader *reader, md_pytorch_archive *archive,
                             md_pytorch_item item, md_str name) {
    md_tensor *tensor;
    md_value *value;
    MD_TRY_IN(md_pytorch_archive_tensor(archive, name, &tensor), "the tensor '%.*s'",
              MD_STR_ARG(name));
    /* A buffer called "mean" must not take the name of a result, which may be an output. */
    if (md_json_get(json_object_get(reader->source, "tensor_values"), name))
        name = md_json_str(item.value);
    MD_TRY(md_pytorch_add_constant(reader->graph, name, tensor, &value));
    return md_pytorch_bind(reader, item, value);
}

/* Takes the users' inputs or the weights. The former go first, so that they keep their names. */
static md_status read_inputs(md_pytorch_reader *reader, md_pytorch_archive *archive,
                             const json_t *signature, bool wants_weights) {
    json_t *inputs, *specs;
    MD_TRY(md_json_require(reader->source, "inputs", JSON_ARRAY, &inputs));
    MD_TRY(md_json_require(signature, "input_specs", JSON_ARRAY, &specs));
    if (json_array_size(inputs) != json_array_size(specs))
        return md_error(MD_ERR_INVALID, "the graph has %zu inputs, and its signature has %zu",
                        json_array_size(inputs), json_array_size(specs));
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        md_pytorch_argument input;
        MD_TRY_IN(md_pytorch_parse_argument(reader->scratch, json_array_get(inputs, i), &input),
                  "input %zu", i);
        /* A number or a string was fixed at export, and its readers hold it themselves. */
        if (input.is_list || !md_pytorch_is_reference(input.items[0]))
            continue;
        md_str name = stored_name(json_array_get(specs, i));
        if (name.size && wants_weights)
            MD_TRY(read_weight(reader, archive, input.items[0], name));
        else if (!name.size && !wants_weights)
            MD_TRY(read_user_input(reader, input.items[0]));
    }
    return MD_OK;
}

static md_status read_outputs(const md_pytorch_reader *reader) {
    md_values values = {0};
    MD_TRY(md_pytorch_read_results(reader, &values));
    md_port *ports;
    MD_NEW(reader->scratch, ports, values.count);
    for (size_t i = 0; i < values.count; i++)
        ports[i].declared = values.items[i]->declared;
    return md_graph_set_outputs(reader->graph, values.items, ports, values.count);
}

static md_status read_program(md_model *model, md_arena *scratch) {
    md_str file, name, version;
    md_pytorch_archive archive;
    MD_TRY(md_source_open(&model->source, model->source.entry, &file));
    MD_TRY(md_pytorch_archive_open(model, scratch, file, &archive));
    json_t *module, *graph, *signature;
    MD_TRY(md_json_require(archive.program, "graph_module", JSON_OBJECT, &module));
    MD_TRY(md_json_require(module, "graph", JSON_OBJECT, &graph));
    MD_TRY(md_json_require(module, "signature", JSON_OBJECT, &signature));

    MD_TRY(md_str_copy(&model->arena, archive.program_name, &name));
    MD_TRY(md_graph_create(model, name, &model->graph));
    version = md_json_str(json_object_get(archive.program, "torch_version"));
    MD_TRY(md_str_copy(&model->arena, version, &version));
    MD_TRY(md_attrs_add_string(&model->arena, &model->meta, "torch_version", version));

    md_map operand_table = {0};
    MD_TRY(md_pytorch_operand_table(scratch, &operand_table));
    md_pytorch_reader reader = {.scratch = scratch,
                                .operand_table = &operand_table,
                                .source = graph,
                                .graph = model->graph};
    MD_TRY(read_inputs(&reader, &archive, signature, false));
    MD_TRY(read_inputs(&reader, &archive, signature, true));
    MD_TRY(md_pytorch_read_nodes(&reader));
    MD_TRY(read_outputs(&reader));
    return md_pytorch_resolve_writes(model, scratch);
}

static md_status import(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = read_program(model, &scratch);
    md_arena_deinit(&scratch);
    return status;
}

/* An archive that has lost its directory is still ours, so that the message can say so. */
static bool recognises(const md_source *source, md_str bytes) {
    return md_zip_has_member(bytes, "/archive_format") ||
           (md_zip_has_signature(bytes) && md_str_ends_with(source->entry, ".pt2") &&
            !md_zip_has_member(bytes, ""));
}

const md_importer md_pytorch_importer = {
    .format = "pytorch", .recognises = recognises, .import = import};
