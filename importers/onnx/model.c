/* The outer layer of an ONNX file: its versions, its opsets and its functions. */
#include "formats/onnx/naming.h"
#include "formats/protobuf/wire.h"
#include "importers/onnx/import.h"
#include "importers/onnx/onnx.h"

#include <inttypes.h>
#include <limits.h>

enum { MOST_OPSETS = 1024 };

/* Protobuf has no signature, so look for a version and a graph among fields that fit a model.
 * A file that is cut short within its graph counts, so that its error can say so. */
static bool recognises(const md_source *source, md_str bytes) {
    (void)source;
    bool has_version = false;
    bool has_graph = false;
    for (md_wire_result result = MD_WIRE_FIELD; result == MD_WIRE_FIELD;) {
        md_wire_field field;
        result = md_wire_next(&bytes, &field);
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(&onnx__model_proto__descriptor, field.number);
        if (known && !md_wire_fits(known, field.type))
            return false;
        has_version |= known && strcmp(known->name, "ir_version") == 0;
        has_graph |= known && strcmp(known->name, "graph") == 0;
        if (has_version && has_graph)
            return true;
    }
    return false;
}

static md_status import_opsets(md_onnx_import *import, Onnx__OperatorSetIdProto *const *protos,
                               size_t count, md_opsets *opsets) {
    if (count > MOST_OPSETS)
        return md_error(MD_ERR_LIMIT, "it lists more than %d opsets", MOST_OPSETS);
    for (size_t i = 0; i < count; i++) {
        md_opset opset = {.version = (int)protos[i]->version};
        MD_TRY(md_onnx_read_str(&import->reader, protos[i]->domain, &opset.domain));
        if (protos[i]->version < 0 || protos[i]->version > INT_MAX)
            return md_error(MD_ERR_INVALID, "the domain '%.*s' has the impossible version %" PRId64,
                            MD_STR_ARG(opset.domain), protos[i]->version);
        MD_PUSH(&import->model->arena, opsets, opset);
    }
    import->opsets = opsets;
    return MD_OK;
}

static md_status import_function(md_onnx_import *import, const Onnx__FunctionProto *proto) {
    md_arena *arena = &import->model->arena;
    md_function *function;
    MD_NEW(arena, function, 1);
    md_onnx_name name = {md_proto_str(proto->domain), md_proto_str(proto->name)};
    MD_TRY(md_onnx_join_name(arena, name, &function->meta, &function->op));
    MD_TRY(md_onnx_read_str(&import->reader, proto->overload, &function->overload));
    for (size_t i = 0; i < proto->n_attribute; i++) {
        md_str parameter;
        MD_TRY(md_onnx_read_str(&import->reader, proto->attribute[i], &parameter));
        MD_PUSH(arena, &function->parameters, parameter);
    }
    MD_TRY(import_opsets(import, proto->opset_import, proto->n_opset_import, &function->opsets));
    MD_TRY(md_onnx_import_attributes(import, proto->attribute_proto, proto->n_attribute_proto, NULL,
                                     &function->defaults));
    MD_TRY(md_onnx_import_body(import, proto, &function->body));
    MD_TRY(md_onnx_read_meta(&import->reader, &proto->base,
                             "name domain overload attribute attribute_proto opset_import "
                             "input output node value_info",
                             &function->meta));
    return md_model_add_function(import->model, function);
}

static md_status import_ir_version(md_model *model, int64_t version) {
    if (version < 1 || version > INT_MAX)
        return md_error(MD_ERR_INVALID, "%" PRId64 " is not an IR version", version);
    model->ir_version = (int)version;
    int newest = md_onnx_ir_version_of_opset(INT_MAX);
    if (model->ir_version <= newest)
        return MD_OK;
    return md_model_warn(model, "IR version %d is newer than %d; what is unknown is kept as it is",
                         model->ir_version, newest);
}

static md_status import_in(md_model *model, md_arena *scratch) {
    md_onnx_import import = {model, {&model->arena, scratch, &model->source}};
    md_str bytes;
    Onnx__ModelProto *proto;
    MD_TRY(md_source_open(&model->source, model->source.entry, &bytes));
    MD_TRY(md_onnx_parse(&import.reader, &onnx__model_proto__descriptor, bytes, &proto));
    if (!proto->graph)
        return md_error(MD_ERR_INVALID, "it has no graph");
    MD_TRY(import_ir_version(model, proto->ir_version));
    MD_TRY(import_opsets(&import, proto->opset_import, proto->n_opset_import, &model->opsets));
    /* The opsets stand after the graph, so a file that was cut just there still parses. */
    if (!model->opsets.count && model->ir_version >= 3)
        return md_error(MD_ERR_INVALID, "it lists no opset; the file may be cut short");
    MD_TRY(md_onnx_import_graph(&import, proto->graph, NULL, &model->graph));
    for (size_t i = 0; i < proto->n_functions; i++)
        MD_TRY_IN(import_function(&import, proto->functions[i]), "function '%.*s'",
                  MD_STR_ARG(md_proto_str(proto->functions[i]->name)));
    return md_onnx_read_meta(&import.reader, &proto->base,
                             "ir_version opset_import graph functions", &model->meta);
}

static md_status import_model(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = import_in(model, &scratch);
    md_arena_deinit(&scratch);
    return status;
}

const md_importer md_onnx_importer = {"onnx", recognises, import_model};
