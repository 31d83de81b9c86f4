/* A graph's nodes, and the graphs that higher-order operators hold. */
#include "importers/pytorch/reader.h"
#include "ir/names.h"

enum { MAX_ARGUMENTS = 1024 };

/* One node of the source, parsed. */
typedef struct call {
    md_str target; /* "torch.ops.aten.add.Tensor" */
    md_str op;     /* "aten.add" */
    size_t count;
    md_str *names; /* Empty for the positional arguments of a higher-order operator. */
    md_pytorch_argument *arguments;
    MD_VEC(md_pytorch_item) results;
} call;

/* Operators outside ATen go under "torch.", so that no library's name can pass for one of ours.
 * Python's own arithmetic on sizes ("_operator.mul", "torch.sym_max") goes under "python.". */
static md_status name_operator(md_arena *arena, md_str target, md_str *out_op) {
    if (!md_str_starts_with(target, "torch.ops.")) {
        size_t dot = md_str_find_last(target, '.');
        md_str name = md_str_slice(target, dot == MD_STR_NOT_FOUND ? 0 : dot + 1, target.size);
        return md_str_join(arena, MD_STR("python"), ".", name, out_op);
    }
    md_str rest = md_str_slice(target, strlen("torch.ops."), target.size);
    md_str library = md_str_cut(&rest, '.');
    md_str name = md_str_cut(&rest, '.');
    return md_str_format(arena, out_op, "%s%.*s.%.*s", md_str_is(library, "aten") ? "" : "torch.",
                         MD_STR_ARG(library), MD_STR_ARG(name));
}

static md_status parse_call(const md_pytorch_reader *reader, const json_t *source, call *parsed) {
    json_t *target, *inputs, *outputs;
    MD_TRY(md_json_require(source, "target", JSON_STRING, &target));
    MD_TRY(md_json_require(source, "inputs", JSON_ARRAY, &inputs));
    MD_TRY(md_json_require(source, "outputs", JSON_ARRAY, &outputs));
    *parsed = (call){.target = md_json_str(target), .count = json_array_size(inputs)};
    if (parsed->count > MAX_ARGUMENTS)
        return md_error(MD_ERR_LIMIT, "it has more than %d arguments", MAX_ARGUMENTS);
    MD_TRY(name_operator(&reader->graph->model->arena, parsed->target, &parsed->op));
    MD_NEW(reader->scratch, parsed->names, parsed->count);
    MD_NEW(reader->scratch, parsed->arguments, parsed->count);
    for (size_t i = 0; i < parsed->count; i++) {
        const json_t *input = json_array_get(inputs, i);
        parsed->names[i] = md_json_str(json_object_get(input, "name"));
        MD_TRY(md_pytorch_parse_argument(reader->scratch, json_object_get(input, "arg"),
                                         &parsed->arguments[i]));
    }
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        md_pytorch_argument output;
        MD_TRY(md_pytorch_parse_argument(reader->scratch, json_array_get(outputs, i), &output));
        for (size_t j = 0; j < output.count; j++)
            MD_PUSH(reader->scratch, &parsed->results, output.items[j]);
    }
    return MD_OK;
}

static bool has_reference(const md_pytorch_argument *argument) {
    for (size_t i = 0; i < argument->count; i++)
        if (md_pytorch_is_reference(argument->items[i]))
            return true;
    return false;
}

static bool is_single(const md_pytorch_argument *argument, const char *tag) {
    return !argument->is_list && md_str_is(argument->tag, tag);
}

/* Appends one value for each item of an argument. */
static md_status append_items(const md_pytorch_reader *reader, const md_pytorch_argument *argument,
                              md_str name, md_values *values) {
    for (size_t i = 0; i < argument->count; i++) {
        md_pytorch_argument item = {.count = 1, .items = &argument->items[i]};
        md_value *value;
        MD_TRY(md_pytorch_operand(reader, &item, name, MD_FLOAT64, &value));
        MD_PUSH(reader->scratch, values, value);
    }
    return MD_OK;
}

/* Subgraphs */

/* Reads the graph in `argument` into `graph`. Its inputs stand for `operands`, or are the graph's
 * own if that is NULL. */
static md_status read_body(const md_pytorch_reader *outer, const md_pytorch_argument *argument,
                           md_graph *graph, const md_values *operands, md_values *out_results) {
    if (outer->depth + 1 >= MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "graphs are nested more than %d deep", MD_MAX_NESTING);
    const json_t *body = argument->items[0].value;
    md_pytorch_reader inner = {.scratch = outer->scratch,
                               .operand_table = outer->operand_table,
                               .source = json_object_get(body, "graph"),
                               .graph = graph,
                               .depth = outer->depth + 1};
    MD_TRY(md_str_format(outer->scratch, &inner.prefix, "%.*s%.*s/", MD_STR_ARG(outer->prefix),
                         MD_STR_ARG(md_json_str(json_object_get(body, "name")))));
    json_t *inputs;
    MD_TRY(md_json_require(inner.source, "inputs", JSON_ARRAY, &inputs));
    if (operands && operands->count != json_array_size(inputs))
        return md_error(MD_ERR_INVALID, "its graph takes %zu values, and is given %zu",
                        json_array_size(inputs), operands->count);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        md_pytorch_argument input;
        MD_TRY(md_pytorch_parse_argument(outer->scratch, json_array_get(inputs, i), &input));
        if (input.is_list || !has_reference(&input))
            continue;
        if (operands) {
            MD_TRY(md_pytorch_bind(&inner, input.items[0], operands->items[i]));
            continue;
        }
        md_value *value;
        MD_TRY(md_pytorch_define(&inner, input.items[0], &value));
        MD_TRY(md_graph_add_input(graph, value, (md_port){.declared = value->declared}));
    }
    MD_TRY(md_pytorch_read_nodes(&inner));
    return md_pytorch_read_results(&inner, out_results);
}

static md_status add_subgraph(const md_pytorch_reader *reader, md_node *node, md_str name,
                              const md_pytorch_argument *argument, const md_values *operands) {
    md_model *model = reader->graph->model;
    md_graph *graph;
    md_values results = {0};
    MD_TRY(md_str_copy(&model->arena, name, &name));
    MD_TRY(md_graph_create(model, name, &graph));
    MD_TRY(read_body(reader, argument, graph, operands, &results));
    MD_TRY(md_graph_set_outputs(graph, results.items, NULL, results.count));
    return md_attrs_add_graph(&model->arena, &node->attrs, name.data, graph);
}

/* A block that only switches gradients on or off, or autocast off, leaves values as they are.
 * Returns the position of its graph among the arguments, or 0 for any other operator. */
static size_t transparent_body(const call *parsed) {
    size_t body = 0;
    if (md_str_is(parsed->op, "torch.higher_order.wrap_with_set_grad_enabled"))
        body = 1;
    if (md_str_is(parsed->op, "torch.higher_order.wrap_with_autocast") && parsed->count > 4 &&
        is_single(&parsed->arguments[2], "bool") &&
        json_is_false(parsed->arguments[2].items[0].value))
        body = 4;
    return body < parsed->count && is_single(&parsed->arguments[body], "graph") ? body : 0;
}

static md_status inline_block(md_pytorch_reader *reader, const call *parsed, size_t body) {
    md_values operands = {0}, results = {0};
    for (size_t i = body + 1; i < parsed->count; i++)
        MD_TRY(append_items(reader, &parsed->arguments[i], MD_STR("operand"), &operands));
    md_model *model = reader->graph->model;
    size_t first_inner_serial = model->value_count;
    MD_TRY(read_body(reader, &parsed->arguments[body], reader->graph, &operands, &results));
    size_t next = 0;
    for (size_t i = 0; i < parsed->results.count; i++) {
        md_pytorch_item item = parsed->results.items[i];
        if (!md_pytorch_is_reference(item))
            continue;
        if (next == results.count)
            return md_error(MD_ERR_INVALID, "its graph returns too few values");
        md_value *value = results.items[next++];
        MD_TRY(md_pytorch_bind(reader, item, value));
        if (value->serial < first_inner_serial)
            continue;
        md_str name;
        MD_TRY(md_str_join(&model->arena, reader->prefix, "", md_json_str(item.value), &name));
        MD_TRY(md_model_claim_name(model, name, &value->name));
    }
    return MD_OK;
}

/* Nodes */

static md_status define_results(md_pytorch_reader *reader, const call *parsed, md_node *node) {
    for (size_t i = 0; i < parsed->results.count; i++) {
        md_value *value = NULL;
        if (md_pytorch_is_reference(parsed->results.items[i]))
            MD_TRY(md_pytorch_define(reader, parsed->results.items[i], &value));
        md_node_set_output(node, i, value);
    }
    md_node_attach(node, NULL);
    return MD_OK;
}

static md_status create_node(const md_pytorch_reader *reader, const call *parsed, md_values inputs,
                             md_node **out_node) {
    md_arena *arena = &reader->graph->model->arena;
    while (inputs.count && !inputs.items[inputs.count - 1])
        inputs.count--;
    MD_TRY(md_node_create(arena, reader->graph, parsed->op, 0, inputs.count, parsed->results.count,
                          out_node));
    for (size_t i = 0; i < inputs.count; i++)
        md_node_set_input(*out_node, i, inputs.items[i]);
    md_str target;
    MD_TRY(md_str_copy(arena, parsed->target, &target));
    return md_attrs_add_string(arena, &(*out_node)->meta, "target", target);
}

static bool is_condition(const call *parsed) {
    return md_str_is(parsed->op, "torch.higher_order.cond") && parsed->count == 4 &&
           is_single(&parsed->arguments[1], "graph") && is_single(&parsed->arguments[2], "graph");
}

/* cond(predicate, true_graph, false_graph, operands): the branches read the operands directly. */
static md_status read_condition(md_pytorch_reader *reader, const call *parsed) {
    md_values predicate = {0}, operands = {0};
    MD_TRY(append_items(reader, &parsed->arguments[0], MD_STR("predicate"), &predicate));
    MD_TRY(append_items(reader, &parsed->arguments[3], MD_STR("operand"), &operands));
    md_node *node;
    MD_TRY(create_node(reader, parsed, predicate, &node));
    MD_TRY(add_subgraph(reader, node, MD_STR("true_graph"), &parsed->arguments[1], &operands));
    MD_TRY(add_subgraph(reader, node, MD_STR("false_graph"), &parsed->arguments[2], &operands));
    return define_results(reader, parsed, node);
}

static bool is_double(const md_pytorch_reader *reader, md_pytorch_item item) {
    enum { DOUBLE_CODE = 8 };
    const json_t *types = json_object_get(reader->source, "tensor_values");
    const json_t *type = md_json_get(types, md_json_str(item.value));
    return md_str_is(item.tag, "sym_float") ||
           (md_str_is(item.tag, "tensor") &&
            json_integer_value(json_object_get(type, "dtype")) == DOUBLE_CODE);
}

/* Python's floats are doubles, but they take part in arithmetic as such only beside a double. */
static md_dtype literal_type(const md_pytorch_reader *reader, const call *parsed) {
    bool has_double = parsed->results.count && is_double(reader, parsed->results.items[0]);
    for (size_t i = 0; i < parsed->count; i++)
        has_double |=
            parsed->arguments[i].count && is_double(reader, parsed->arguments[i].items[0]);
    return has_double ? MD_FLOAT64 : MD_FLOAT32;
}

static size_t position_among(const md_strs *names, md_str name) {
    size_t position = 0;
    while (position < names->count && !md_str_equal(names->items[position], name))
        position++;
    return position;
}

/* Sorts the arguments as operands.h says, and marks in `is_input` those that became inputs. */
static md_status collect_inputs(const md_pytorch_reader *reader, const call *parsed,
                                md_values *inputs, bool *is_input) {
    static const md_strs no_row = {0};
    const md_strs *row = md_map_get(reader->operand_table, md_pytorch_plain_operator(parsed->op));
    row = row ? row : &no_row;
    for (size_t i = 0; i < row->count; i++)
        MD_PUSH(reader->scratch, inputs, NULL);
    md_str stem = parsed->results.count ? md_json_str(parsed->results.items[0].value) : parsed->op;
    md_dtype real = literal_type(reader, parsed);
    for (size_t i = 0; i < parsed->count; i++) {
        const md_pytorch_argument *argument = &parsed->arguments[i];
        size_t position = position_among(row, parsed->names[i]);
        bool is_none = is_single(argument, "none");
        is_input[i] = position < row->count || is_none || has_reference(argument);
        if (!is_input[i] || (is_none && row->count))
            continue;
        md_str name;
        MD_TRY(md_str_format(reader->scratch, &name, "%.*s%.*s/%.*s", MD_STR_ARG(reader->prefix),
                             MD_STR_ARG(stem), MD_STR_ARG(parsed->names[i])));
        if (position == row->count && md_str_ends_with(argument->tag, "tensor")) {
            MD_TRY(append_items(reader, argument, name, inputs));
            continue;
        }
        md_value *value;
        MD_TRY_IN(md_pytorch_operand(reader, argument, name, real, &value), "argument '%.*s'",
                  MD_STR_ARG(parsed->names[i]));
        if (position < row->count)
            inputs->items[position] = value;
        else
            MD_PUSH(reader->scratch, inputs, value);
    }
    return MD_OK;
}

static md_status read_call(md_pytorch_reader *reader, const call *parsed) {
    md_values inputs = {0};
    bool *is_input;
    MD_NEW(reader->scratch, is_input, parsed->count);
    MD_TRY(collect_inputs(reader, parsed, &inputs, is_input));
    md_node *node;
    MD_TRY(create_node(reader, parsed, inputs, &node));
    for (size_t i = 0; i < parsed->count; i++) {
        if (is_input[i])
            continue;
        const md_pytorch_argument *argument = &parsed->arguments[i];
        md_str name = parsed->names[i];
        if (!name.size)
            MD_TRY(md_str_format(reader->scratch, &name, "argument_%zu", i));
        MD_TRY_IN(is_single(argument, "graph") ? add_subgraph(reader, node, name, argument, NULL)
                                               : md_pytorch_add_attribute(node, name, argument),
                  "argument '%.*s'", MD_STR_ARG(name));
    }
    return define_results(reader, parsed, node);
}

static md_status read_node(md_pytorch_reader *reader, const json_t *source) {
    call parsed = {0};
    MD_TRY(parse_call(reader, source, &parsed));
    size_t body = transparent_body(&parsed);
    if (body)
        return inline_block(reader, &parsed, body);
    return is_condition(&parsed) ? read_condition(reader, &parsed) : read_call(reader, &parsed);
}

md_status md_pytorch_read_nodes(md_pytorch_reader *reader) {
    json_t *nodes;
    MD_TRY(md_json_require(reader->source, "nodes", JSON_ARRAY, &nodes));
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        MD_TRY_IN(read_node(reader, node), "node %zu (%.*s)", i,
                  MD_STR_ARG(md_json_str(json_object_get(node, "target"))));
    }
    return MD_OK;
}

md_status md_pytorch_read_results(const md_pytorch_reader *reader, md_values *out_values) {
    json_t *outputs;
    MD_TRY(md_json_require(reader->source, "outputs", JSON_ARRAY, &outputs));
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        md_pytorch_argument output;
        md_value *value;
        MD_TRY(md_pytorch_parse_argument(reader->scratch, json_array_get(outputs, i), &output));
        MD_TRY_IN(md_pytorch_operand(reader, &output, MD_STR("output"), MD_FLOAT64, &value),
                  "output %zu", i);
        if (value)
            MD_PUSH(reader->scratch, out_values, value);
    }
    return MD_OK;
}
