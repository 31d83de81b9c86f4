/* Reads a graph. Every value is defined before any is looked up, so nodes may be in any order. */
#include "importers/metadef/reader.h"

#include "base/suggest.h"

typedef struct graph_reader {
    md_metadef_reader *reader;
    md_arena *arena;
    md_graph *graph;
    md_place place;
    md_scope scope;
    md_edges edges;
    md_map marks[MD_MARK_COUNT];
} graph_reader;

static md_status read_marks(graph_reader *self) {
    md_attrs marks = {0};
    MD_TRY(
        md_metadef_read_meta(self->reader, md_place_in(self->place, "marks"), NULL, NULL, &marks));
    for (size_t kind = 0; kind < MD_MARK_COUNT; kind++) {
        const md_attr *names = md_attrs_find(&marks, md_mark_names[kind]);
        for (size_t i = 0; i < md_attr_count(names, MD_ATTR_STRING); i++)
            MD_TRY(md_map_put(&self->marks[kind], self->reader->scratch, names->strings[i], self));
    }
    return MD_OK;
}

static bool is_marked(const graph_reader *self, md_mark kind, md_str name) {
    return md_map_get(&self->marks[kind], name) != NULL;
}

/* A value is a name, or a map with a name. */
static md_status read_name(md_arena *arena, const md_yaml *item, const char *keys,
                           md_str *out_name) {
    if (item->kind == MD_YAML_MAP) {
        MD_TRY(md_yaml_check_keys(item, keys));
        MD_TRY(md_yaml_require(item, "name", &item));
    }
    return md_metadef_read_str(arena, item, out_name);
}

static md_status resolve(graph_reader *self, const md_yaml *item, md_value **out_value) {
    md_str name;
    MD_TRY(md_yaml_to_str(item, &name));
    if (item->is_binary)
        MD_TRY(md_metadef_read_str(self->reader->scratch, item, &name));
    return md_metadef_at(item, md_scope_resolve(&self->scope, name, out_value));
}

/* `usual` is what the value declares unless the item says otherwise. */
static md_status read_value_details(graph_reader *self, const md_yaml *item, md_value *value,
                                    const md_type *usual) {
    md_place place = md_place_of(self->place, "value", value->name);
    const md_yaml *declared = md_yaml_get(item, "declared");
    value->declared = usual;
    if (declared)
        MD_TRY(md_metadef_read_lone_type(self->reader, declared, place, &value->declared));
    return md_metadef_read_meta(self->reader, place, NULL, NULL, &value->meta);
}

static md_status keep_shown_type(md_metadef_reader *reader, const md_value *value,
                                 const md_type *type) {
    while (reader->shown_types.count <= value->serial)
        MD_PUSH(reader->scratch, &reader->shown_types, NULL);
    reader->shown_types.items[value->serial] = type;
    return MD_OK;
}

static const md_type *shown_type(const graph_reader *self, const md_value *value) {
    bool is_kept = value->graph == self->graph && value->serial < self->reader->shown_types.count;
    return is_kept ? self->reader->shown_types.items[value->serial] : NULL;
}

static md_status define(graph_reader *self, const md_yaml *item, md_value **out_value,
                        const md_type **out_shown) {
    md_str name;
    MD_TRY(read_name(self->arena, item, "name " MD_TYPE_KEYS " declared", &name));
    MD_TRY(md_metadef_at(item, md_scope_define(&self->scope, name, out_value)));
    MD_TRY(md_metadef_read_type(self->reader, item, md_place_of(self->place, "type", name),
                                out_shown));
    return keep_shown_type(self->reader, *out_value, *out_shown);
}

static md_status read_input(graph_reader *self, const md_yaml *item) {
    md_value *value;
    md_port port = {0};
    MD_TRY(define(self, item, &value, &port.declared));
    bool is_redeclared = is_marked(self, MD_MARK_REDECLARED, value->name);
    MD_TRY(read_value_details(self, item, value, is_redeclared ? port.declared : NULL));
    MD_TRY(md_metadef_read_meta(self->reader, md_place_of(self->place, "input", value->name), NULL,
                                NULL, &port.meta));
    return md_graph_add_input(self->graph, value, port);
}

static md_status read_constant(graph_reader *self, const md_yaml *item) {
    md_str name;
    const md_tensor *tensor;
    MD_TRY(md_yaml_expect(item, MD_YAML_MAP));
    MD_TRY(read_name(self->arena, item, "name " MD_TENSOR_KEYS " declared", &name));
    MD_TRY_IN(md_metadef_read_tensor(self->reader, item, md_place_of(self->place, "constant", name),
                                     &tensor),
              "constant '%.*s'", MD_STR_ARG(name));
    md_value *value = md_map_get(&self->scope.values, name);
    if (!value || value->initializer)
        MD_TRY(md_metadef_at(item, md_scope_define(&self->scope, name, &value)));
    MD_TRY(md_value_set_constant(self->arena, value, tensor));
    md_graph_add_constant(value);
    if (!value->is_input)
        MD_TRY(read_value_details(self, item, value,
                                  is_marked(self, MD_MARK_REDECLARED, name) ? value->fact.type
                                                                            : NULL));
    if (!md_value_is_frozen(value))
        value->fact = (md_fact){&md_type_unknown};
    if (tensor->encoding == MD_ENCODING_ABSENT)
        value->fact.tensor = NULL;
    return MD_OK;
}

static md_status read_result(graph_reader *self, const md_yaml *item, md_node *node, size_t index) {
    if (md_yaml_is_null(item))
        return MD_OK;
    md_value *value;
    const md_type *shown;
    MD_TRY(define(self, item, &value, &shown));
    md_node_set_output(node, index, value);
    return read_value_details(self, item, value,
                              is_marked(self, MD_MARK_UNDECLARED, value->name) ? NULL : shown);
}

/* The results of a node that lists none are named after it: "split", "split:1". */
static md_status name_result(graph_reader *self, const md_yaml *map, md_node *node, size_t index) {
    md_str name = node->id;
    md_value *value;
    if (!name.size)
        return md_yaml_error(map, "a node needs an 'id' or 'outputs'");
    if (index || md_node_is(node, "io.Imread"))
        MD_TRY(md_str_format(self->arena, &name, "%.*s:%zu", MD_STR_ARG(node->id), index));
    MD_TRY(md_metadef_at(map, md_scope_define(&self->scope, name, &value)));
    md_node_set_output(node, index, value);
    return MD_OK;
}

static md_status read_identity(graph_reader *self, const md_yaml *map, md_node *node) {
    md_metadef_reader *reader = self->reader;
    const md_node *bearer = md_map_get(&reader->nodes, node->id);
    if (bearer)
        return md_yaml_error(map, "the node on line %u has the id '%.*s' too", bearer->line,
                             MD_STR_ARG(node->id));
    if (node->id.size)
        MD_TRY(md_map_put(&reader->nodes, reader->scratch, node->id, node));
    if (md_yaml_get(map, "name"))
        MD_TRY(md_metadef_read_str_at(self->arena, map, "name", &node->name));
    else if (!is_marked(self, MD_MARK_UNNAMED, node->id))
        node->name = node->id;
    const md_yaml *rewrite = md_yaml_get(map, "rewrite");
    if (md_yaml_is_null(rewrite))
        return MD_OK;
    node->rewrite = md_map_get(&reader->rewrites, md_yaml_str(rewrite));
    return node->rewrite ? MD_OK
                         : md_yaml_error(rewrite, "'rewrites' does not list '%.*s'",
                                         MD_STR_ARG(md_yaml_str(rewrite)));
}

/* The picture that an io.Imread reads is an input of the graph, under the node's id. */
static md_status add_picture_input(graph_reader *self, const md_yaml *map, md_node *node) {
    md_value *input = md_map_get(&self->scope.values, node->id);
    if (input && input->is_input) {
        md_node_set_input(node, 0, input);
        return MD_OK;
    }
    if (!node->id.size || self->scope.outer)
        return md_yaml_error(map, "an io.Imread needs an 'id', and must be in the outermost graph");
    md_dim_pool *pool = self->reader->model->dims;
    md_str mode = md_yaml_str(md_yaml_get(md_yaml_get(map, "attrs"), "color_mode"));
    md_str height, width;
    MD_TRY(md_str_join(self->reader->scratch, node->id, "_", MD_STR("height"), &height));
    MD_TRY(md_str_join(self->reader->scratch, node->id, "_", MD_STR("width"), &width));
    const md_dim dims[] = {md_dim_of(1), md_dim_of(md_str_is(mode, "gray") ? 1 : 3),
                           md_dim_symbol(pool, height), md_dim_symbol(pool, width)};
    md_port port = {0};
    MD_TRY(md_type_tensor(self->arena, MD_FLOAT32, MD_COUNT_OF(dims), dims, &port.declared));
    MD_TRY(md_metadef_at(map, md_scope_define(&self->scope, node->id, &input)));
    md_node_set_input(node, 0, input);
    return md_graph_add_input(self->graph, input, port);
}

static md_status create_node(graph_reader *self, const md_yaml *map) {
    const md_yaml *op_item;
    md_str op;
    md_str id;
    MD_TRY(md_yaml_check_keys(
        map, "id op inputs outputs attrs rewrite name opset overload affinity ignored"));
    MD_TRY(md_yaml_require(map, "op", &op_item));
    MD_TRY(md_metadef_read_str(self->arena, op_item, &op));
    MD_TRY(md_metadef_read_str_at(self->arena, map, "id", &id));
    const md_yaml *outputs = md_yaml_get(map, "outputs");
    md_edge_counts wired = md_edges_counts(&self->edges, id);
    size_t input_count = md_yaml_item_count(md_yaml_get(map, "inputs"));
    size_t output_count = outputs ? md_yaml_item_count(outputs) : wired.outputs + !wired.outputs;
    input_count = input_count > wired.inputs ? input_count : wired.inputs;
    bool reads_picture = md_str_is(op, "io.Imread") && input_count == 0;
    md_node *node;
    MD_TRY(md_node_create(self->arena, self->graph, op, 0, reads_picture ? 1 : input_count,
                          output_count, &node));
    node->id = id;
    node->line = map->line;
    MD_TRY(read_identity(self, map, node));
    if (reads_picture)
        MD_TRY(add_picture_input(self, map, node));
    for (size_t i = 0; i < output_count; i++)
        MD_TRY(outputs ? read_result(self, md_yaml_item(outputs, i), node, i)
                       : name_result(self, map, node, i));
    md_node_attach(node, NULL);
    return MD_OK;
}

static md_str domain_of(md_str op) {
    size_t dot = md_str_find_last(op, '.');
    return md_str_slice(op, 0, dot == MD_STR_NOT_FOUND ? 0 : dot + 1);
}

/* Operators that we do not know are allowed, so only a likely slip of the hand is refused. */
static md_status check_unknown_op(md_metadef_reader *reader, md_str op) {
    md_str domain = domain_of(op);
    if (md_map_get(&reader->allowed_ops, op))
        return MD_OK;
    md_suggestion suggestion = {.typed = op};
    if (!reader->known_ops.count)
        MD_TRY(md_opdefs_names(reader->model->opdefs, reader->scratch, &reader->known_ops));
    for (size_t i = 0; i < reader->known_ops.count; i++) {
        md_str known = reader->known_ops.items[i];
        if (md_str_equal(md_str_slice(known, domain_of(known).size, known.size), op))
            return md_error(MD_ERR_INVALID, "unknown operator '%.*s'; did you mean '%.*s'?",
                            MD_STR_ARG(op), MD_STR_ARG(known));
        md_suggestion_offer(&suggestion, known);
    }
    bool is_slip = !domain.size || md_str_is(domain, "onnx.") ||
                   (suggestion.best.size && suggestion.distance <= 2);
    if (is_slip)
        return md_suggestion_error(&suggestion, MD_ERR_INVALID, "operator");
    return md_map_put(&reader->allowed_ops, reader->scratch, op, reader);
}

static md_status complete_node(graph_reader *self, const md_yaml *map, md_node *node,
                               md_place place) {
    md_metadef_reader *reader = self->reader;
    const md_yaml *inputs = md_yaml_get(map, "inputs");
    for (size_t i = 0; i < md_yaml_item_count(inputs); i++) {
        md_value *value = NULL;
        if (!md_yaml_is_null(md_yaml_item(inputs, i)))
            MD_TRY(resolve(self, md_yaml_item(inputs, i), &value));
        md_node_set_input(node, i, value);
    }
    md_attrs_context context = {place, NULL, &self->scope};
    MD_TRY(md_opdefs_find(reader->model->opdefs, node->op, &context.def));
    if (!context.def && reader->is_typed_by_hand && !reader->model->keeps_slips)
        MD_TRY(md_metadef_at(md_yaml_get(map, "op"), check_unknown_op(reader, node->op)));
    node->opset = md_metadef_usual_opset(reader->opsets, node->op, context.def);
    MD_TRY(md_metadef_read_version_at(map, "opset", &node->opset));
    MD_TRY(md_metadef_read_attrs(reader, md_yaml_get(map, "attrs"), context, &node->attrs));
    for (size_t i = 0; i < node->attrs.count; i++)
        for (size_t j = 0; j < md_attr_count(&node->attrs.items[i], MD_ATTR_GRAPH); j++)
            node->attrs.items[i].graphs[j]->owner = node;
    return md_metadef_read_meta(reader, place, map, md_metadef_node_keys, &node->meta);
}

/* A node was renamed if its first output was written under an id that no node has now. */
static md_status find_place(graph_reader *self, const md_node *node, size_t index,
                            md_place *out_place) {
    const md_value *output = md_node_output(node, 0);
    md_attrs note = {0};
    if (output)
        MD_TRY(md_metadef_read_meta(self->reader, md_place_of_producer(self->place, output), NULL,
                                    NULL, &note));
    const md_attr *old_id = md_attrs_find(&note, "id");
    bool is_renamed = md_attr_count(old_id, MD_ATTR_STRING) &&
                      !md_map_get(&self->reader->nodes, old_id->strings[0]);
    *out_place = md_place_of_node(self->place, index, is_renamed ? old_id->strings[0] : node->id);
    return MD_OK;
}

static md_status read_nodes(graph_reader *self, const md_yaml *list) {
    for (size_t i = 0; i < md_yaml_item_count(list); i++)
        MD_TRY(create_node(self, md_yaml_item(list, i)));
    size_t index = 0;
    for (md_node *node = self->graph->first; node; node = node->next, index++) {
        md_place place;
        MD_TRY(find_place(self, node, index, &place));
        MD_TRY_IN(complete_node(self, md_yaml_item(list, index), node, place), "node '%.*s'",
                  MD_STR_ARG(node->id.size ? node->id : node->op));
    }
    return md_edges_connect(self->reader, &self->edges, &self->scope);
}

static md_status read_output(graph_reader *self, const md_yaml *item, size_t index,
                             md_value **out_value, md_port *out_port) {
    const md_yaml *name = item;
    if (item->kind == MD_YAML_MAP) {
        MD_TRY(md_yaml_check_keys(item, "name " MD_TYPE_KEYS));
        MD_TRY(md_yaml_require(item, "name", &name));
    }
    MD_TRY(resolve(self, name, out_value));
    md_place place = md_place_at(md_place_of(self->place, "output", (*out_value)->name), index);
    if (item != name)
        MD_TRY(md_metadef_read_type(self->reader, item, place, &out_port->declared));
    else if (!is_marked(self, MD_MARK_UNTYPED, (*out_value)->name))
        out_port->declared = shown_type(self, *out_value);
    return md_metadef_read_meta(self->reader, place, NULL, NULL, &out_port->meta);
}

static md_status read_outputs(graph_reader *self, const md_yaml *list) {
    size_t count = md_yaml_item_count(list);
    md_value **values;
    md_port *ports;
    MD_NEW(self->reader->scratch, values, count);
    MD_NEW(self->reader->scratch, ports, count);
    for (size_t i = 0; i < count; i++)
        MD_TRY(read_output(self, md_yaml_item(list, i), i, &values[i], &ports[i]));
    return md_graph_set_outputs(self->graph, values, ports, count);
}

static md_status output_unread_results(graph_reader *self) {
    md_values unread = {0};
    MD_VEC(md_port) ports = {0};
    for (const md_node *node = self->graph->first; node; node = node->next) {
        for (size_t i = 0; i < node->output_count; i++) {
            md_value *value = node->outputs[i];
            if (!value || value->uses)
                continue;
            MD_PUSH(self->reader->scratch, &unread, value);
            MD_PUSH(self->reader->scratch, &ports, (md_port){value->declared});
        }
    }
    return md_graph_set_outputs(self->graph, unread.items, ports.items, unread.count);
}

static md_status read_each(graph_reader *self, const md_yaml *list,
                           md_status (*read)(graph_reader *, const md_yaml *)) {
    for (size_t i = 0; i < md_yaml_item_count(list); i++)
        MD_TRY(read(self, md_yaml_item(list, i)));
    return MD_OK;
}

/* Most nodes have one result. */
static md_status reserve_tables(graph_reader *self, const md_yaml *map) {
    md_arena *scratch = self->reader->scratch;
    size_t node_count = md_yaml_item_count(md_yaml_get(map, "nodes"));
    size_t value_count = node_count + md_yaml_item_count(md_yaml_get(map, "inputs")) +
                         md_yaml_item_count(md_yaml_get(map, "constants"));
    MD_TRY(md_map_reserve(&self->reader->nodes, scratch, node_count));
    return md_map_reserve(&self->scope.values, scratch, value_count);
}

md_status md_metadef_read_graph(md_metadef_reader *reader, const md_yaml *map, md_place place,
                                const md_scope *outer, md_graph **out_graph) {
    MD_TRY(md_yaml_check_keys(map, "name inputs nodes edges outputs constants resource"));
    int depth = 0;
    for (const md_scope *scope = outer; scope; scope = scope->outer)
        depth++;
    if (depth > MD_MAX_NESTING)
        return md_yaml_error(map, "graphs are nested deeper than %d levels", MD_MAX_NESTING);
    md_str name = MD_STR("graph");
    if (md_yaml_get(map, "name"))
        MD_TRY(md_metadef_read_str_at(reader->arena, map, "name", &name));
    MD_TRY(md_graph_create(reader->model, name, out_graph));
    graph_reader self = {reader, reader->arena, *out_graph, place,
                         .scope = {*out_graph, outer, reader->scratch}};
    const md_yaml *nodes;
    const md_yaml *outputs = md_yaml_get(map, "outputs");
    MD_TRY(md_yaml_require(map, "nodes", &nodes));
    MD_TRY(reserve_tables(&self, map));
    MD_TRY(read_marks(&self));
    MD_TRY(md_edges_read(reader->scratch, md_yaml_get(map, "edges"), &self.edges));
    MD_TRY(read_each(&self, md_yaml_get(map, "inputs"), read_input));
    MD_TRY(read_each(&self, md_yaml_get(map, "constants"), read_constant));
    MD_TRY(read_nodes(&self, nodes));
    MD_TRY(md_yaml_is_null(outputs) ? output_unread_results(&self) : read_outputs(&self, outputs));
    MD_TRY(md_metadef_read_meta(reader, place, NULL, NULL, &self.graph->meta));
    return md_metadef_read_resource(reader, map, &self.scope, place);
}
