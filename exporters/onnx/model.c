/* The outer layer of an ONNX file: its versions, its opsets and its functions. */
#include "exporters/onnx/export.h"
#include "formats/onnx/naming.h"

enum { FIRST_WITH_FREE_CONSTANTS = 4, FIRST_WITH_FUNCTIONS = 8 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

static md_status choose_ir_version(md_onnx_export *export) {
    const md_model *model = export->model;
    int opset = md_opsets_version(&model->opsets, MD_STR(""));
    int version = model->ir_version;
    if (!version)
        version = larger(md_onnx_ir_version_of_opset(opset ? opset : MD_DEFAULT_OPSET),
                         FIRST_WITH_FREE_CONSTANTS);
    export->ir_version = larger(version, export->options->least_ir_version);
    if (export->is_verbatim)
        return MD_OK;
    if (model->functions.count)
        export->ir_version = larger(export->ir_version, FIRST_WITH_FUNCTIONS);
    /* A subgraph's inputs go by position, so its constants cannot be listed among them. */
    md_graphs graphs;
    MD_TRY(md_model_graphs(model, export->writer.arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        if (graphs.items[i]->owner && graphs.items[i]->first_constant)
            export->ir_version = larger(export->ir_version, FIRST_WITH_FREE_CONSTANTS);
    return MD_OK;
}

static md_status begin_opsets(md_onnx_export *export, const md_opsets *opsets) {
    md_arena *arena = export->writer.arena;
    MD_NEW(arena, export->opsets, 1);
    for (size_t i = 0; i < opsets->count; i++)
        MD_PUSH(arena, export->opsets, opsets->items[i]);
    if (export->model->ir_version || md_opsets_version(opsets, MD_STR("")))
        return MD_OK;
    return md_opsets_set(arena, export->opsets, MD_STR(""), MD_DEFAULT_OPSET);
}

static md_status finish_opsets(md_onnx_export *export, size_t *out_count,
                               Onnx__OperatorSetIdProto ***out_protos) {
    *out_count = export->opsets->count;
    MD_NEW(export->writer.arena, *out_protos, *out_count);
    for (size_t i = 0; i < *out_count; i++) {
        Onnx__OperatorSetIdProto *proto;
        MD_TRY(md_onnx_create(&export->writer, &onnx__operator_set_id_proto__descriptor, NULL,
                              &proto));
        proto->has_domain = proto->has_version = true;
        proto->domain = md_proto_bytes(export->opsets->items[i].domain);
        proto->version = export->opsets->items[i].version;
        (*out_protos)[i] = proto;
    }
    return MD_OK;
}

static md_status export_function(md_onnx_export *export, const md_function *function,
                                 Onnx__FunctionProto **out_proto) {
    md_onnx_writer *writer = &export->writer;
    MD_TRY(md_onnx_create(writer, &onnx__function_proto__descriptor, &function->meta, out_proto));
    Onnx__FunctionProto *proto = *out_proto;
    md_onnx_name name = md_onnx_split_name(function->op, &function->meta);
    md_onnx_set_str(&proto->has_name, &proto->name, name.type);
    md_onnx_set_str(&proto->has_domain, &proto->domain, name.domain);
    md_onnx_set_str(&proto->has_overload, &proto->overload, function->overload);
    proto->n_attribute = function->parameters.count;
    proto->n_attribute_proto = function->defaults.count;
    MD_TRY(md_onnx_write_strs(writer, function->parameters.items, proto->n_attribute,
                              &proto->attribute));
    MD_TRY(begin_opsets(export, &function->opsets));
    MD_TRY(md_onnx_export_attributes(export, &function->defaults, &proto->attribute_proto));
    MD_TRY(md_onnx_export_body(export, function->body, proto));
    return finish_opsets(export, &proto->n_opset_import, &proto->opset_import);
}

static md_status export_model(md_onnx_export *export, Onnx__ModelProto **out_proto) {
    const md_model *model = export->model;
    MD_TRY(choose_ir_version(export));
    MD_TRY(
        md_onnx_create(&export->writer, &onnx__model_proto__descriptor, &model->meta, out_proto));
    Onnx__ModelProto *proto = *out_proto;
    proto->has_ir_version = true;
    proto->ir_version = export->ir_version;
    if (!model->ir_version && !proto->has_producer_name) {
        md_onnx_set_str(&proto->has_producer_name, &proto->producer_name, MD_STR("mdconvert"));
        md_onnx_set_str(&proto->has_producer_version, &proto->producer_version, MD_STR(MD_VERSION));
    }

    MD_TRY(begin_opsets(export, &model->opsets));
    MD_TRY(md_onnx_export_graph(export, model->graph, &proto->graph));
    MD_TRY(finish_opsets(export, &proto->n_opset_import, &proto->opset_import));
    proto->n_functions = model->functions.count;
    MD_NEW(export->writer.arena, proto->functions, proto->n_functions);
    for (size_t i = 0; i < proto->n_functions; i++)
        MD_TRY_IN(export_function(export, model->functions.items[i], &proto->functions[i]),
                  "function '%.*s'", MD_STR_ARG(model->functions.items[i]->op));
    return MD_OK;
}

static md_status export_in(md_arena *scratch, const md_model *model, const md_onnx_options *options,
                           const char *path) {
    md_onnx_export export = {
        .model = model,
        .options = options,
        .writer = {scratch, .is_meta_native = model->ir_version > 0},
        .is_verbatim = model->ir_version > 0 && !model->is_rewritten,
    };
    Onnx__ModelProto *proto;
    MD_TRY_IN(export_model(&export, &proto), "writing '%s'", path);
    return md_onnx_export_files(&export, proto, path);
}

md_status md_export_onnx(const md_model *model, const md_onnx_options *options, const char *path) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = export_in(&scratch, model, options, path);
    md_arena_deinit(&scratch);
    return status;
}
