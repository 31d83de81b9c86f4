/* Graphs and the bodies of functions. */
#include "exporters/onnx/export.h"
#include "formats/onnx/meta.h"
#include "formats/onnx/naming.h"
#include "formats/onnx/value_info.h"
#include "ir/opdef.h"
#include "ir/walk.h"

#include <assert.h>

typedef MD_VEC(Onnx__ValueInfoProto *) declarations;

static md_status export_names(md_onnx_export *export, md_value *const *values, size_t count,
                              ProtobufCBinaryData **out_names) {
    MD_NEW(export->writer.arena, *out_names, count);
    for (size_t i = 0; i < count; i++)
        (*out_names)[i] = md_proto_bytes(values[i] ? values[i]->name : MD_STR(""));
    return MD_OK;
}

/* A node keeps its own opset, and an ONNX file has only one for each domain. */
static md_status check_same_meaning(const md_node *node, int opset) {
    const md_opdef *def;
    MD_TRY(md_opdefs_find(node->graph->model->opdefs, node->op, &def));
    if (!def || md_opdef_signature(def, node->opset) == md_opdef_signature(def, opset))
        return MD_OK;
    return md_error(MD_ERR_UNSUPPORTED,
                    "it is %.*s of opset %d, which differs from that of opset %d",
                    MD_STR_ARG(node->op), node->opset, opset);
}

static md_status require_opset(md_onnx_export *export, md_str domain, const md_node *node) {
    int listed = md_opsets_version(export->opsets, domain);
    if (listed)
        return node->opset && node->opset != listed ? check_same_meaning(node, listed) : MD_OK;
    if (export->is_verbatim)
        return MD_OK;
    int usual = domain.size ? 1 : MD_DEFAULT_OPSET;
    return md_opsets_set(export->writer.arena, export->opsets, domain,
                         node->opset ? node->opset : usual);
}

static md_status export_node(md_onnx_export *export, const md_node *node,
                             Onnx__NodeProto **out_proto) {
    const md_opdef *def;
    MD_TRY(md_opdefs_find(node->graph->model->opdefs, node->op, &def));
    md_str op = def && def->binds.size && !md_node_function(node) ? def->binds : node->op;
    if (md_onnx_is_foreign(op) && !md_node_function(node))
        return md_error(MD_ERR_UNSUPPORTED, "%.*s has no form in ONNX", MD_STR_ARG(node->op));
    MD_TRY(md_onnx_create(&export->writer, &onnx__node_proto__descriptor, &node->meta, out_proto));
    Onnx__NodeProto *proto = *out_proto;
    md_onnx_name name = md_onnx_split_name(op, &node->meta);
    MD_TRY(require_opset(export, name.domain, node));
    md_onnx_set_str(&proto->has_domain, &proto->domain, name.domain);
    md_onnx_set_str(&proto->has_op_type, &proto->op_type, name.type);
    /* ONNX Runtime refuses two nodes of one name, and ids are unique. */
    md_onnx_set_str(&proto->has_name, &proto->name, export->is_verbatim ? node->name : node->id);
    proto->n_input = node->input_count;
    proto->n_output = node->output_count;
    proto->n_attribute = node->attrs.count;
    MD_TRY(export_names(export, node->inputs, node->input_count, &proto->input));
    MD_TRY(export_names(export, node->outputs, node->output_count, &proto->output));
    return md_onnx_export_attributes(export, &node->attrs, &proto->attribute);
}

static md_status export_nodes(md_onnx_export *export, const md_graph *graph,
                              Onnx__NodeProto ***out_protos) {
    md_arena *arena = export->writer.arena;
    md_nodes order = {0};
    if (export->options->keeps_order) {
        for (md_node *node = graph->first; node; node = node->next)
            MD_PUSH(arena, &order, node);
    } else {
        MD_TRY(md_graph_order(graph, arena, &order));
    }
    assert(order.count == graph->node_count);
    MD_NEW(arena, *out_protos, order.count);
    for (size_t i = 0; i < order.count; i++)
        MD_TRY_IN(export_node(export, order.items[i], &(*out_protos)[i]), "node '%.*s'",
                  MD_STR_ARG(order.items[i]->id));
    return MD_OK;
}

static md_status declare(md_onnx_export *export, md_str name, const md_type *type,
                         const md_attrs *meta, declarations *list) {
    Onnx__ValueInfoProto *proto;
    MD_TRY(md_onnx_create(&export->writer, &onnx__value_info_proto__descriptor, meta, &proto));
    MD_PUSH(export->writer.arena, list, proto);
    md_onnx_set_str(&proto->has_name, &proto->name, name);
    return type ? md_onnx_export_type(export, type, &proto->type) : MD_OK;
}

/* Runtimes need a type for each port, so inference supplies what the source did not state. */
static md_status declare_port(md_onnx_export *export, const md_graph *graph, const md_value *value,
                              const md_port *port, declarations *list) {
    const md_type *type = port->declared;
    const md_type *inferred = value->fact.type;
    bool is_main = graph == export->model->graph;
    bool is_wanting = !type || type->kind == MD_TYPE_UNKNOWN ||
                      (!export->model->ir_version && type->rank < inferred->rank);
    bool is_usable =
        inferred->kind != MD_TYPE_UNKNOWN && (inferred->kind != MD_TYPE_TENSOR || inferred->dtype);
    if (is_wanting && is_usable && (is_main || !export->is_verbatim))
        type = inferred;
    return declare(export, value->name, type, &port->meta, list);
}

/* Before IR version 4 every constant stands among the inputs. From then on, one that stands
 * there is only a default. */
static md_status export_inputs(md_onnx_export *export, const md_graph *graph, declarations *list) {
    bool lists_constants = export->ir_version < 4;
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (lists_constants || !md_value_is_frozen(graph->inputs.items[i]))
            MD_TRY(declare_port(export, graph, graph->inputs.items[i], &graph->input_ports.items[i],
                                list));
    if (!lists_constants || export->is_verbatim)
        return MD_OK;
    for (const md_value *value = graph->first_constant; value; value = value->next_constant) {
        if (value->is_input)
            continue;
        const md_type *type;
        MD_TRY(md_type_of_tensor(export->writer.arena, value->initializer, &type));
        MD_TRY(declare(export, value->name, type, NULL, list));
    }
    return MD_OK;
}

static md_status export_constants(md_onnx_export *export, const md_graph *graph,
                                  Onnx__GraphProto *proto) {
    md_onnx_writer *writer = &export->writer;
    size_t count = 0;
    for (const md_value *value = graph->first_constant; value; value = value->next_constant)
        count++;
    proto->n_initializer = proto->n_sparse_initializer = 0;
    MD_NEW(writer->arena, proto->initializer, count);
    MD_NEW(writer->arena, proto->sparse_initializer, count);
    for (const md_value *value = graph->first_constant; value; value = value->next_constant) {
        const md_tensor *tensor = value->initializer;
        MD_TRY_IN(
            tensor->encoding == MD_ENCODING_SPARSE
                ? md_onnx_write_sparse(writer, tensor, value->name,
                                       &proto->sparse_initializer[proto->n_sparse_initializer++])
                : md_onnx_write_tensor(writer, tensor, value->name,
                                       &proto->initializer[proto->n_initializer++]),
            "tensor '%.*s'", MD_STR_ARG(value->name));
    }
    return MD_OK;
}

/* Follows the source's order where the importer noted one, and takes from `waiting` each value
 * that it writes. Stray entries are dropped from a rewritten graph, where they may be untrue. */
static md_status declare_in_source_order(md_onnx_export *export, const md_graph *graph,
                                         md_map *waiting, declarations *list) {
    const md_attr *order = md_attrs_find(&graph->meta, MD_ONNX_VALUE_INFO_ORDER);
    const md_attr *strays = md_attrs_find(&graph->meta, MD_ONNX_STRAY_VALUE_INFO);
    size_t stray_count = export->is_verbatim ? md_attr_count(strays, MD_ATTR_RECORD) : 0;
    size_t next_stray = 0;
    for (size_t i = 0; i < md_attr_count(order, MD_ATTR_STRING); i++) {
        md_str name = order->strings[i];
        const md_value *value = md_map_get(waiting, name);
        const md_attrs *stray = next_stray < stray_count ? &strays->records[next_stray] : NULL;
        if (value) {
            MD_TRY(declare(export, name, value->declared, &value->meta, list));
            MD_TRY(md_map_put(waiting, export->writer.arena, name, NULL));
        } else if (stray && md_str_equal(md_attr_string(md_attrs_find(stray, "name")), name)) {
            MD_TRY(declare(export, name, NULL, stray, list));
            next_stray++;
        }
    }
    return MD_OK;
}

static md_status export_value_info(md_onnx_export *export, const md_graph *graph, size_t *out_count,
                                   Onnx__ValueInfoProto ***out_protos) {
    md_values declared;
    md_map waiting = {0};
    declarations list = {0};
    MD_TRY(md_onnx_declared_values(graph, export->writer.arena, &declared));
    MD_TRY(md_map_reserve(&waiting, export->writer.arena, declared.count));
    for (size_t i = 0; i < declared.count; i++)
        MD_TRY(
            md_map_put(&waiting, export->writer.arena, declared.items[i]->name, declared.items[i]));
    MD_TRY(declare_in_source_order(export, graph, &waiting, &list));
    for (size_t i = 0; i < declared.count; i++) {
        const md_value *value = declared.items[i];
        if (md_map_get(&waiting, value->name))
            MD_TRY(declare(export, value->name, value->declared, &value->meta, &list));
    }
    *out_count = list.count;
    *out_protos = list.items;
    return MD_OK;
}

md_status md_onnx_export_graph(md_onnx_export *export, const md_graph *graph,
                               Onnx__GraphProto **out_proto) {
    MD_TRY(
        md_onnx_create(&export->writer, &onnx__graph_proto__descriptor, &graph->meta, out_proto));
    Onnx__GraphProto *proto = *out_proto;
    bool needs_name = !graph->name.size && !export->is_verbatim; /* ONNX's checker wants one. */
    md_onnx_set_str(&proto->has_name, &proto->name, needs_name ? MD_STR("graph") : graph->name);

    declarations inputs = {0};
    declarations outputs = {0};
    MD_TRY(export_inputs(export, graph, &inputs));
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_TRY(
            declare_port(export, graph, graph->exit->inputs[i], &graph->output_ports[i], &outputs));
    proto->n_input = inputs.count;
    proto->input = inputs.items;
    proto->n_output = outputs.count;
    proto->output = outputs.items;
    proto->n_node = graph->node_count;
    MD_TRY(export_constants(export, graph, proto));
    MD_TRY(export_nodes(export, graph, &proto->node));
    return export_value_info(export, graph, &proto->n_value_info, &proto->value_info);
}

/* A function has no initializers, so each of its constants becomes a node at its start. */
static md_status export_constant_node(md_onnx_export *export, md_value *value,
                                      Onnx__NodeProto **out_proto) {
    bool is_sparse = value->initializer->encoding == MD_ENCODING_SPARSE;
    md_attr attr = {is_sparse ? MD_STR("sparse_value") : MD_STR("value"), MD_ATTR_TENSOR,
                    .count = 1, .tensors = &value->initializer};
    const md_node node = {.op = MD_STR("onnx.Constant"),
                          .graph = value->graph,
                          .output_count = 1,
                          .outputs = &value,
                          .attrs = {&attr, 1}};
    return export_node(export, &node, out_proto);
}

md_status md_onnx_export_body(md_onnx_export *export, const md_graph *body,
                              Onnx__FunctionProto *proto) {
    md_arena *arena = export->writer.arena;
    proto->n_input = body->inputs.count;
    proto->n_output = body->exit->input_count;
    MD_TRY(export_names(export, body->inputs.items, proto->n_input, &proto->input));
    MD_TRY(export_names(export, body->exit->inputs, proto->n_output, &proto->output));

    Onnx__NodeProto **computing;
    MD_VEC(Onnx__NodeProto *) nodes = {0};
    MD_TRY(export_nodes(export, body, &computing));
    for (md_value *value = body->first_constant; value; value = value->next_constant) {
        Onnx__NodeProto *constant;
        MD_TRY(export_constant_node(export, value, &constant));
        MD_PUSH(arena, &nodes, constant);
    }
    for (size_t i = 0; i < body->node_count; i++)
        MD_PUSH(arena, &nodes, computing[i]);
    proto->n_node = nodes.count;
    proto->node = nodes.items;
    return export_value_info(export, body, &proto->n_value_info, &proto->value_info);
}
