/* Graphs and the bodies of functions. Nodes may be stored in any order, so all of a graph's
 * values are defined before any is looked up. */
#include "formats/onnx/meta.h"
#include "formats/onnx/naming.h"
#include "formats/onnx/value_info.h"
#include "importers/onnx/import.h"

static md_status define(md_onnx_import *import, md_scope *scope, ProtobufCBinaryData name,
                        md_value **out_value) {
    md_str copy;
    MD_TRY(md_onnx_read_str(&import->reader, name, &copy));
    return md_scope_define(scope, copy, out_value);
}

static md_status import_port(md_onnx_import *import, const Onnx__ValueInfoProto *proto,
                             const md_type **out_type, md_attrs *meta) {
    MD_TRY_IN(md_onnx_import_type(import, proto->type, out_type), "the type of '%.*s'",
              MD_STR_ARG(md_proto_str(proto->name)));
    return md_onnx_read_meta(&import->reader, &proto->base, "name type", meta);
}

static md_status import_input(md_onnx_import *import, md_scope *scope,
                              const Onnx__ValueInfoProto *proto) {
    md_value *value;
    md_port port = {0};
    MD_TRY(define(import, scope, proto->name, &value));
    MD_TRY(import_port(import, proto, &port.declared, &port.meta));
    return md_graph_add_input(scope->graph, value, port);
}

static md_status add_constant(md_onnx_import *import, md_scope *scope, ProtobufCBinaryData name,
                              const md_tensor *tensor) {
    md_value *value = md_map_get(&scope->values, md_proto_str(name));
    if (!value || value->initializer)
        MD_TRY(define(import, scope, name, &value));
    MD_TRY(md_value_set_constant(&import->model->arena, value, tensor));
    if (!md_value_is_frozen(value))
        value->fact = (md_fact){&md_type_unknown};
    md_graph_add_constant(value);
    return MD_OK;
}

static md_status import_constants(md_onnx_import *import, md_scope *scope,
                                  const Onnx__GraphProto *proto) {
    const md_tensor *tensor;
    for (size_t i = 0; i < proto->n_initializer; i++) {
        const Onnx__TensorProto *dense = proto->initializer[i];
        MD_TRY_IN(md_onnx_read_tensor(&import->reader, dense, true, &tensor), "tensor '%.*s'",
                  MD_STR_ARG(md_proto_str(dense->name)));
        MD_TRY(add_constant(import, scope, dense->name, tensor));
    }
    for (size_t i = 0; i < proto->n_sparse_initializer; i++) {
        const Onnx__SparseTensorProto *sparse = proto->sparse_initializer[i];
        ProtobufCBinaryData name = sparse->values ? sparse->values->name : (ProtobufCBinaryData){0};
        MD_TRY_IN(md_onnx_read_sparse(&import->reader, sparse, true, &tensor), "tensor '%.*s'",
                  MD_STR_ARG(md_proto_str(name)));
        MD_TRY(add_constant(import, scope, name, tensor));
    }
    return MD_OK;
}

static int opset_of(const md_onnx_import *import, md_str domain) {
    /* Opsets came with IR version 3, and what was there before is the first. */
    if (!import->model->opsets.count && !domain.size)
        return 1;
    return md_opsets_version(import->opsets, domain);
}

static md_status create_node(md_onnx_import *import, md_scope *scope, const Onnx__NodeProto *proto,
                             md_node **out_node) {
    md_arena *arena = &import->model->arena;
    md_onnx_name name = {md_proto_str(proto->domain), md_proto_str(proto->op_type)};
    if (!name.type.size)
        return md_error(MD_ERR_INVALID, "it has no operator");
    md_node *node;
    MD_TRY(md_node_create(arena, scope->graph, MD_STR(""), opset_of(import, name.domain),
                          proto->n_input, proto->n_output, &node));
    *out_node = node;
    MD_TRY(md_onnx_join_name(arena, name, &node->meta, &node->op));
    MD_TRY(md_onnx_read_str(&import->reader, proto->name, &node->name));
    for (size_t i = 0; i < proto->n_output; i++) {
        md_value *output = NULL;
        if (proto->output[i].len)
            MD_TRY(define(import, scope, proto->output[i], &output));
        md_node_set_output(node, i, output);
    }
    return md_onnx_read_meta(&import->reader, &proto->base,
                             "name domain op_type input output attribute", &node->meta);
}

static md_status connect_node(md_onnx_import *import, const md_scope *scope,
                              const Onnx__NodeProto *proto, md_node *node) {
    for (size_t i = 0; i < proto->n_input; i++) {
        md_value *input = NULL;
        if (proto->input[i].len)
            MD_TRY(md_scope_resolve(scope, md_proto_str(proto->input[i]), &input));
        md_node_set_input(node, i, input);
    }
    MD_TRY(md_onnx_import_attributes(import, proto->attribute, proto->n_attribute, scope,
                                     &node->attrs));
    md_node_attach(node, NULL);
    return MD_OK;
}

/* Nodes have no ids yet, so an unnamed one goes by its place. */
static md_status in_node(md_status status, const Onnx__NodeProto *proto, size_t index) {
    if (!status)
        return MD_OK;
    if (proto->name.len)
        return md_status_wrap(status, "node '%.*s'", MD_STR_ARG(md_proto_str(proto->name)));
    return md_status_wrap(status, "node %zu (%.*s)", index,
                          MD_STR_ARG(md_proto_str(proto->op_type)));
}

static md_status import_nodes(md_onnx_import *import, md_scope *scope,
                              Onnx__NodeProto *const *protos, size_t count) {
    md_node **nodes;
    MD_NEW(scope->scratch, nodes, count);
    for (size_t i = 0; i < count; i++)
        MD_TRY(in_node(create_node(import, scope, protos[i], &nodes[i]), protos[i], i));
    for (size_t i = 0; i < count; i++)
        MD_TRY(in_node(connect_node(import, scope, protos[i], nodes[i]), protos[i], i));
    return MD_OK;
}

static md_status note_order(md_onnx_import *import, md_graph *graph,
                            Onnx__ValueInfoProto *const *protos, size_t count) {
    md_values declared;
    MD_TRY(md_onnx_declared_values(graph, import->reader.scratch, &declared));
    bool is_in_order = declared.count == count;
    for (size_t i = 0; is_in_order && i < count; i++)
        is_in_order = md_str_equal(declared.items[i]->name, md_proto_str(protos[i]->name));
    if (is_in_order)
        return MD_OK;
    md_attr *order;
    MD_TRY(md_attrs_add(import->reader.arena, &graph->meta, MD_STR(MD_ONNX_VALUE_INFO_ORDER),
                        MD_ATTR_STRING, true, count, &order));
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_onnx_read_str(&import->reader, protos[i]->name, &order->strings[i]));
    return MD_OK;
}

static md_status import_value_info(md_onnx_import *import, md_scope *scope,
                                   Onnx__ValueInfoProto *const *protos, size_t count) {
    if (!count)
        return MD_OK;
    md_map seen = {0};
    MD_VEC(md_attrs) strays = {0};
    for (size_t i = 0; i < count; i++) {
        md_str name = md_proto_str(protos[i]->name);
        md_value *value = md_map_get(&scope->values, name);
        bool has_type = protos[i]->type && protos[i]->type->value_case;
        if (value && has_type && !md_map_get(&seen, name)) {
            MD_TRY(import_port(import, protos[i], &value->declared, &value->meta));
        } else {
            md_attrs stray = {0};
            MD_TRY(md_onnx_read_meta(&import->reader, &protos[i]->base, "", &stray));
            MD_PUSH(import->reader.arena, &strays, stray);
        }
        MD_TRY(md_map_put(&seen, scope->scratch, name, protos[i]));
    }
    const md_attr kept = {MD_STR(MD_ONNX_STRAY_VALUE_INFO), MD_ATTR_RECORD, true, strays.count,
                          .records = strays.items};
    if (strays.count)
        MD_TRY(md_attrs_set(import->reader.arena, &scope->graph->meta, kept));
    return note_order(import, scope->graph, protos, count);
}

static md_status import_outputs(md_onnx_import *import, const md_scope *scope,
                                Onnx__ValueInfoProto *const *protos, size_t count) {
    md_value **values;
    md_port *ports;
    MD_NEW(scope->scratch, values, count);
    MD_NEW(scope->scratch, ports, count);
    for (size_t i = 0; i < count; i++) {
        MD_TRY_IN(md_scope_resolve(scope, md_proto_str(protos[i]->name), &values[i]), "outputs");
        MD_TRY(import_port(import, protos[i], &ports[i].declared, &ports[i].meta));
    }
    return md_graph_set_outputs(scope->graph, values, ports, count);
}

static md_status check_nesting(const md_scope *scope) {
    int depth = 0;
    for (; scope; scope = scope->outer)
        depth++;
    if (depth >= MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "subgraphs are nested more than %d deep", MD_MAX_NESTING);
    return MD_OK;
}

md_status md_onnx_import_graph(md_onnx_import *import, const Onnx__GraphProto *proto,
                               const md_scope *outer, md_graph **out_graph) {
    md_str name;
    MD_TRY(check_nesting(outer));
    MD_TRY(md_onnx_read_str(&import->reader, proto->name, &name));
    MD_TRY(md_graph_create(import->model, name, out_graph));
    md_scope scope = {*out_graph, outer, import->reader.scratch};
    MD_TRY(md_map_reserve(&scope.values, scope.scratch,
                          proto->n_input + proto->n_initializer + proto->n_node));
    MD_TRY(md_onnx_read_meta(&import->reader, &proto->base,
                             "name input initializer sparse_initializer node output value_info",
                             &scope.graph->meta));
    for (size_t i = 0; i < proto->n_input; i++)
        MD_TRY(import_input(import, &scope, proto->input[i]));
    MD_TRY(import_constants(import, &scope, proto));
    MD_TRY(import_nodes(import, &scope, proto->node, proto->n_node));
    MD_TRY(import_outputs(import, &scope, proto->output, proto->n_output));
    return import_value_info(import, &scope, proto->value_info, proto->n_value_info);
}

md_status md_onnx_import_body(md_onnx_import *import, const Onnx__FunctionProto *proto,
                              md_graph **out_graph) {
    md_str name;
    MD_TRY(md_onnx_read_str(&import->reader, proto->name, &name));
    MD_TRY(md_graph_create(import->model, name, out_graph));
    md_scope scope = {*out_graph, NULL, import->reader.scratch};
    for (size_t i = 0; i < proto->n_input; i++) {
        md_value *input;
        MD_TRY(define(import, &scope, proto->input[i], &input));
        MD_TRY(md_graph_add_input(scope.graph, input, (md_port){0}));
    }
    MD_TRY(import_nodes(import, &scope, proto->node, proto->n_node));
    md_value **outputs;
    MD_NEW(scope.scratch, outputs, proto->n_output);
    for (size_t i = 0; i < proto->n_output; i++)
        MD_TRY_IN(md_scope_resolve(&scope, md_proto_str(proto->output[i]), &outputs[i]), "outputs");
    MD_TRY(md_graph_set_outputs(scope.graph, outputs, NULL, proto->n_output));
    return import_value_info(import, &scope, proto->value_info, proto->n_value_info);
}
