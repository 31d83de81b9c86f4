/* Writes a graph: its inputs, nodes, outputs and constants. */
#include "exporters/metadef/writer.h"

typedef struct graph_writer {
    md_metadef_writer *writer;
    md_yaml_writer *yaml;
    const md_graph *graph;
    md_place place;
    md_scope scope;
    /* The type that a bare name in `outputs` would take: that of an input, or of the first port
     * that gives a node's output a type. */
    md_word_map output_types;
    md_strs marks[MD_MARK_COUNT];
} graph_writer;

static bool have_same_annotations(const md_type *a, const md_type *b) {
    static const md_attrs none = {0};
    if (a == b)
        return true;
    return md_attrs_equal(a->meta ? a->meta : &none, b->meta ? b->meta : &none) &&
           have_same_annotations(a->element, b->element);
}

static bool is_same_type(const md_type *a, const md_type *b) {
    return md_type_identical(a, b) && have_same_annotations(a, b);
}

/* A formula is read back as one symbol of that name, and inference then finds the formula again. */
static bool is_spelled_alike(md_text *scratch, md_dim a, md_dim b) {
    if (md_dim_is_constant(a) || md_dim_is_constant(b) || !md_dim_is_expressible(b))
        return md_dim_equal(a, b) || (md_dim_is_unknown(a) && md_dim_is_unknown(b));
    md_text_clear(scratch);
    md_dim_print(scratch, b);
    return md_dim_equal(a, b) || md_str_equal(md_dim_name(a), md_text_str(scratch));
}

static bool shows_declared_type(md_text *scratch, const md_type *declared, const md_type *shown) {
    if (is_same_type(declared, shown))
        return true;
    bool is_alike = shown && shown->kind == MD_TYPE_TENSOR && declared->kind == shown->kind &&
                    declared->dtype == shown->dtype && declared->rank == shown->rank;
    for (int axis = 0; is_alike && axis < shown->rank; axis++)
        is_alike = is_spelled_alike(scratch, declared->dims[axis], shown->dims[axis]);
    return is_alike && have_same_annotations(declared, shown);
}

static md_status mark(graph_writer *self, md_mark kind, md_str name) {
    MD_PUSH(self->writer->scratch, &self->marks[kind], name);
    return MD_OK;
}

static md_status define(graph_writer *self, const md_value *value) {
    const md_value *bearer = md_map_get(&self->scope.values, value->name);
    if (bearer && bearer != value)
        return md_error(MD_ERR_INVALID, "two values are named '%.*s'", MD_STR_ARG(value->name));
    return md_map_put(&self->scope.values, self->writer->scratch, value->name, value);
}

static md_status define_values(graph_writer *self) {
    const md_graph *graph = self->graph;
    MD_TRY(md_map_reserve(&self->scope.values, self->writer->scratch,
                          graph->inputs.count + graph->node_count));
    for (size_t i = 0; i < graph->inputs.count; i++)
        MD_TRY(define(self, graph->inputs.items[i]));
    for (const md_value *value = graph->first_constant; value; value = value->next_constant)
        MD_TRY(define(self, value));
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                MD_TRY(define(self, node->outputs[i]));
    return MD_OK;
}

/* The file wires by name, so a name that led elsewhere would change the model silently. */
static md_status write_reference(graph_writer *self, const md_value *value) {
    if (!value)
        md_yaml_put_plain(self->yaml, "null");
    else if (md_scope_find(&self->scope, value->name) == value)
        md_yaml_put_str(self->yaml, value->name);
    else
        return md_error(MD_ERR_INVALID, "the name '%.*s' does not lead to the value that is read",
                        MD_STR_ARG(value->name));
    return MD_OK;
}

static md_status note_output_types(graph_writer *self) {
    const md_graph *graph = self->graph;
    for (size_t i = graph->exit->input_count; i-- > 0;) {
        const md_value *value = graph->exit->inputs[i];
        const md_type *type = graph->output_ports[i].declared;
        if (value && value->producer && value->graph == graph && type)
            MD_TRY(md_word_map_put(&self->output_types, self->writer->scratch, md_word_of(value),
                                   type));
    }
    return MD_OK;
}

/* A declaration stands as the source wrote it, unless inference has added to it. */
static const md_type *shown_type(const graph_writer *self, const md_value *value) {
    const md_type *port = md_word_map_get(&self->output_types, md_word_of(value));
    if (port)
        return port;
    const md_type *inferred = value->fact.type;
    if (inferred->kind == MD_TYPE_UNKNOWN || md_type_identical(inferred, value->declared))
        return value->declared;
    return inferred;
}

/* Ends the map of a value that has been shown with the type `shown`. */
static md_status end_value(graph_writer *self, const md_value *value, const md_type *shown) {
    md_place place = md_place_of(self->place, "value", value->name);
    if (!value->declared) {
        if (value->producer)
            MD_TRY(mark(self, MD_MARK_UNDECLARED, value->name));
    } else if (!shows_declared_type(self->writer->spelling, value->declared, shown)) {
        md_yaml_put_key(self->yaml, "declared");
        md_yaml_begin_map(self->yaml, MD_YAML_FLOW);
        MD_TRY(md_metadef_write_type(self->writer, value->declared, place));
        md_yaml_end(self->yaml);
    } else if (!value->producer) {
        MD_TRY(mark(self, MD_MARK_REDECLARED, value->name));
    }
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status file_value_meta(graph_writer *self, const md_value *value) {
    return md_metadef_write_meta(self->writer, &value->meta,
                                 md_place_of(self->place, "value", value->name), NULL);
}

static md_status write_definition(graph_writer *self, const md_value *value, const md_type *shown) {
    MD_TRY(file_value_meta(self, value));
    if (!shown && !value->declared) {
        md_yaml_put_str(self->yaml, value->name);
        return MD_OK;
    }
    md_yaml_begin_map(self->yaml, MD_YAML_FLOW);
    md_yaml_put_str_at(self->yaml, "name", value->name);
    if (shown)
        MD_TRY(md_metadef_write_type(self->writer, shown,
                                     md_place_of(self->place, "type", value->name)));
    return end_value(self, value, shown);
}

static md_status note_shown(graph_writer *self, const md_value *value, const md_type *shown) {
    if (!shown)
        return MD_OK;
    return md_word_map_put(&self->output_types, self->writer->scratch, md_word_of(value), shown);
}

static md_status write_inputs(graph_writer *self) {
    const md_graph *graph = self->graph;
    md_yaml_put_key(self->yaml, "inputs");
    md_yaml_begin_list(self->yaml, MD_YAML_BLOCK);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *value = graph->inputs.items[i];
        const md_port *port = &graph->input_ports.items[i];
        MD_TRY(write_definition(self, value, port->declared));
        MD_TRY(note_shown(self, value, port->declared));
        MD_TRY(md_metadef_write_meta(self->writer, &port->meta,
                                     md_place_of(self->place, "input", value->name), NULL));
    }
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status write_node_values(graph_writer *self, const md_node *node) {
    md_yaml_put_key(self->yaml, "inputs");
    md_yaml_begin_list(self->yaml, MD_YAML_FLOW);
    for (size_t i = 0; i < node->input_count; i++)
        MD_TRY(write_reference(self, node->inputs[i]));
    md_yaml_end(self->yaml);
    md_yaml_put_key(self->yaml, "outputs");
    md_yaml_begin_list(self->yaml, node->output_count > 1 ? MD_YAML_BLOCK : MD_YAML_FLOW);
    for (size_t i = 0; i < node->output_count; i++) {
        const md_value *value = node->outputs[i];
        if (value)
            MD_TRY(write_definition(self, value, shown_type(self, value)));
        else
            md_yaml_put_plain(self->yaml, "null");
    }
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status file_id(graph_writer *self, const md_node *node) {
    const md_value *output = md_node_output(node, 0);
    md_attrs note = {0};
    if (!output || !node->id.size)
        return MD_OK;
    MD_TRY(md_attrs_add_string(self->writer->scratch, &note, "id", node->id));
    return md_metadef_write_meta(self->writer, &note, md_place_of_producer(self->place, output),
                                 NULL);
}

static md_status write_node(graph_writer *self, const md_node *node, md_place place) {
    md_yaml_writer *yaml = self->yaml;
    md_attrs_owner owner = {place, node->id, NULL, &self->scope};
    /* Looking up a definition compiles it, which a plain ONNX node has no use for. */
    if (node->attrs.count || !md_str_starts_with(node->op, "onnx."))
        MD_TRY(md_opdefs_find(self->writer->model->opdefs, node->op, &owner.def));
    md_yaml_begin_map(yaml, MD_YAML_BLOCK);
    if (node->id.size)
        md_yaml_put_str_at(yaml, "id", node->id);
    if (node->name.size && !md_str_equal(node->name, node->id))
        md_yaml_put_str_at(yaml, "name", node->name);
    else if (!node->name.size)
        MD_TRY(mark(self, MD_MARK_UNNAMED, node->id));
    md_yaml_put_str_at(yaml, "op", node->op);
    if (node->opset != md_metadef_usual_opset(self->writer->opsets, node->op, owner.def))
        md_yaml_put_int_at(yaml, "opset", node->opset);
    MD_TRY(write_node_values(self, node));
    size_t note_count = self->writer->notes.count;
    if (node->attrs.count) {
        md_yaml_put_key(yaml, "attrs");
        MD_TRY(md_metadef_write_attrs(self->writer, &node->attrs, owner));
    }
    MD_TRY(md_metadef_write_meta(self->writer, &node->meta, place, md_metadef_node_keys));
    if (self->writer->notes.count > note_count)
        MD_TRY(file_id(self, node));
    if (node->rewrite)
        md_yaml_put_str_at(yaml, "rewrite", node->rewrite->id);
    md_yaml_end(yaml);
    return MD_OK;
}

static md_status write_nodes(graph_writer *self) {
    md_yaml_put_key(self->yaml, "nodes");
    md_yaml_begin_list(self->yaml, MD_YAML_BLOCK);
    size_t index = 0;
    for (const md_node *node = self->graph->first; node; node = node->next)
        MD_TRY_IN(write_node(self, node, md_place_of_node(self->place, index++, node->id)),
                  "node '%.*s'", MD_STR_ARG(node->id));
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status write_endpoint(graph_writer *self, const char *key, md_str id, size_t index) {
    md_text *text = self->writer->spelling;
    md_text_clear(text);
    md_text_add_str(text, id);
    md_text_add_char(text, ':');
    md_text_add_int(text, (int64_t)index);
    md_yaml_put_str_at(self->yaml, key, md_text_str(text));
    return md_text_status(text);
}

static md_status write_edges(graph_writer *self) {
    md_yaml_put_key(self->yaml, "edges");
    md_yaml_begin_list(self->yaml, MD_YAML_BLOCK);
    for (const md_node *node = self->graph->first; node; node = node->next) {
        for (size_t i = 0; node->id.size && i < node->input_count; i++) {
            const md_value *value = node->inputs[i];
            if (!value || !value->producer || value->graph != self->graph)
                continue;
            md_yaml_begin_map(self->yaml, MD_YAML_FLOW);
            MD_TRY(write_endpoint(self, "from", value->producer->id, value->index));
            MD_TRY(write_endpoint(self, "to", node->id, i));
            md_yaml_end(self->yaml);
        }
    }
    md_yaml_end(self->yaml);
    return MD_OK;
}

/* A bare name takes the type that is shown at the input or the node that defines it. */
static md_status write_output(graph_writer *self, size_t index) {
    const md_value *value = self->graph->exit->inputs[index];
    const md_port *port = &self->graph->output_ports[index];
    if (!value)
        return write_reference(self, NULL);
    md_place place = md_place_at(md_place_of(self->place, "output", value->name), index);
    MD_TRY(md_metadef_write_meta(self->writer, &port->meta, place, NULL));
    const md_type *shown = md_word_map_get(&self->output_types, md_word_of(value));
    if (!shown && value->producer && value->graph == self->graph && shown_type(self, value))
        MD_TRY(mark(self, MD_MARK_UNTYPED, value->name));
    if (is_same_type(port->declared, shown))
        return write_reference(self, value);
    md_yaml_begin_map(self->yaml, MD_YAML_FLOW);
    md_yaml_put_key(self->yaml, "name");
    MD_TRY(write_reference(self, value));
    if (port->declared)
        MD_TRY(md_metadef_write_type(self->writer, port->declared, place));
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status write_outputs(graph_writer *self) {
    md_yaml_put_key(self->yaml, "outputs");
    md_yaml_begin_list(self->yaml, MD_YAML_FLOW);
    for (size_t i = 0; i < self->graph->exit->input_count; i++)
        MD_TRY(write_output(self, i));
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status write_constant(graph_writer *self, const md_value *value) {
    md_yaml_begin_map(self->yaml, MD_YAML_FLOW);
    md_yaml_put_str_at(self->yaml, "name", value->name);
    MD_TRY(md_metadef_write_tensor(self->writer, value->initializer,
                                   md_place_of(self->place, "constant", value->name), value->name));
    if (value->is_input) {
        md_yaml_end(self->yaml);
        return MD_OK;
    }
    const md_type *shown = NULL;
    if (value->declared)
        MD_TRY(md_type_of_tensor(self->writer->scratch, value->initializer, &shown));
    MD_TRY(file_value_meta(self, value));
    return end_value(self, value, shown);
}

static md_status write_constants(graph_writer *self) {
    md_yaml_put_key(self->yaml, "constants");
    md_yaml_begin_list(self->yaml, MD_YAML_BLOCK);
    for (const md_value *value = self->graph->first_constant; value; value = value->next_constant)
        MD_TRY_IN(write_constant(self, value), "constant '%.*s'", MD_STR_ARG(value->name));
    md_yaml_end(self->yaml);
    return MD_OK;
}

static md_status file_marks(graph_writer *self) {
    md_attrs marks = {0};
    for (size_t i = 0; i < MD_MARK_COUNT; i++)
        if (self->marks[i].count)
            MD_TRY(md_attrs_add_strings(self->writer->scratch, &marks, md_mark_names[i],
                                        self->marks[i].items, self->marks[i].count));
    return md_metadef_write_meta(self->writer, &marks, md_place_in(self->place, "marks"), NULL);
}

md_status md_metadef_write_graph(md_metadef_writer *writer, const md_graph *graph, md_place place,
                                 const md_scope *outer) {
    graph_writer self = {writer, writer->yaml, graph, place, .scope.outer = outer};
    MD_TRY(define_values(&self));
    MD_TRY(note_output_types(&self));
    md_yaml_begin_map(self.yaml, MD_YAML_BLOCK);
    md_yaml_put_str_at(self.yaml, "name", graph->name);
    MD_TRY(write_inputs(&self));
    MD_TRY(write_nodes(&self));
    if (writer->options.lists_edges)
        MD_TRY(write_edges(&self));
    MD_TRY(write_outputs(&self));
    if (graph->first_constant)
        MD_TRY(write_constants(&self));
    MD_TRY(md_metadef_write_meta(writer, &graph->meta, place, md_metadef_graph_keys));
    md_yaml_end(self.yaml);
    return file_marks(&self);
}
