/* The inputs and outputs of one version of a definition. */
#include "ir/opdef/compile.h"

#define PORT_KEYS "name description type dtype ndim min_ndim max_ndim optional variadic since until"

typedef struct port_reader {
    md_opdefs *opdefs;
    const md_yaml *variables; /* The definition's `types`, or NULL. */
    md_signature *signature;
} port_reader;

static md_status tie_to_input(port_reader *reader, md_port_def *input, md_port_def *port) {
    if (input->variable.size == 0)
        MD_TRY(md_str_format(reader->opdefs->arena, &input->variable, "type of %.*s",
                             MD_STR_ARG(input->name)));
    port->variable = input->variable;
    port->types = input->types;
    return MD_OK;
}

static const md_port_def *input_of_variable(const port_reader *reader, md_str variable) {
    const md_port_defs *inputs = &reader->signature->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (md_str_equal(inputs->items[i].variable, variable))
            return &inputs->items[i];
    return NULL;
}

static md_status read_types(port_reader *reader, md_port_def *port) {
    const md_yaml *container = md_yaml_get(port->source, "type");
    if (container)
        MD_TRY(md_expect_word(container, "tensor", "type"));
    const md_yaml *dtype = md_yaml_get(port->source, "dtype");
    if (!dtype) {
        port->types = md_type_set_everything();
        return MD_OK;
    }
    md_port_def *input;
    MD_TRY(md_read_same_as(dtype, &reader->signature->inputs, &input));
    if (input)
        return tie_to_input(reader, input, port);
    if (dtype->kind == MD_YAML_SCALAR && md_yaml_get(reader->variables, dtype->text)) {
        port->variable = md_yaml_str(dtype);
        const md_port_def *earlier = input_of_variable(reader, port->variable);
        if (earlier) {
            port->types = earlier->types;
            return MD_OK;
        }
        dtype = md_yaml_get(reader->variables, dtype->text);
    }
    if (md_yaml_item_count(dtype) == 0)
        return md_yaml_error(dtype, "no data type is allowed");
    return md_type_set_read(dtype, reader->opdefs->type_groups, reader->signature->version,
                            &port->types);
}

static md_status read_ranks(md_port_def *port, const char *shape_key) {
    port->max_rank = MD_MAX_RANK;
    MD_TRY(md_read_count(port->source, "min_ndim", MD_MAX_RANK, &port->min_rank));
    MD_TRY(md_read_count(port->source, "max_ndim", MD_MAX_RANK, &port->max_rank));
    MD_TRY(md_read_count(port->source, "ndim", MD_MAX_RANK, &port->min_rank));
    MD_TRY(md_read_count(port->source, "ndim", MD_MAX_RANK, &port->max_rank));
    if (port->min_rank > port->max_rank)
        return md_yaml_error(port->source, "min_ndim is above max_ndim");
    const md_yaml *shape = md_yaml_get(port->source, shape_key);
    if (!md_yaml_is(shape, MD_YAML_LIST))
        return MD_OK;
    if (shape->count > MD_MAX_RANK)
        return md_yaml_error(shape, "a shape has at most %d sizes", MD_MAX_RANK);
    int rank = (int)shape->count;
    if (rank < port->min_rank || rank > port->max_rank) {
        const md_yaml *ndim = md_yaml_get(port->source, "ndim");
        return md_yaml_error(
            ndim ? ndim : shape, "the ndim of '%.*s' is %d, but its %s has %d sizes",
            MD_STR_ARG(port->name), rank < port->min_rank ? port->min_rank : port->max_rank,
            shape_key, rank);
    }
    port->min_rank = port->max_rank = rank;
    return MD_OK;
}

static md_status read_arity(md_port_def *port, int version) {
    MD_TRY(md_read_flag(port->source, "optional", version, &port->is_optional));
    port->is_mixed = md_str_is(md_yaml_str(md_yaml_get(port->source, "variadic")), "mixed");
    port->is_variadic = port->is_mixed;
    return port->is_mixed ? MD_OK
                          : md_read_flag(port->source, "variadic", version, &port->is_variadic);
}

static md_status read_ports(port_reader *reader, const md_yaml *list, md_port_defs *ports) {
    bool are_inputs = ports == &reader->signature->inputs;
    const char *keys = are_inputs ? PORT_KEYS " symbolic_shape" : PORT_KEYS " shape_inference";
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        md_port_def port = {.source = md_yaml_item(list, i)};
        bool applies;
        MD_TRY(md_read_entry(port.source, keys, reader->signature->version, &port.name, &applies));
        if (!applies)
            continue;
        if (md_ports_find(ports, port.name) < ports->count)
            return md_yaml_error(port.source, "'%.*s' stands twice", MD_STR_ARG(port.name));
        if (ports->count && ports->items[ports->count - 1].is_variadic)
            return md_yaml_error(port.source, "nothing may follow a variadic input or output");
        MD_TRY(read_types(reader, &port));
        MD_TRY(read_ranks(&port, are_inputs ? "symbolic_shape" : "shape_inference"));
        MD_TRY(read_arity(&port, reader->signature->version));
        MD_PUSH(reader->opdefs->arena, ports, port);
    }
    return MD_OK;
}

md_status md_signature_compile(md_opdefs *opdefs, const md_yaml *tree, md_signature *signature) {
    port_reader reader = {opdefs, md_yaml_get(tree, "types"), signature};
    if (reader.variables)
        MD_TRY(md_yaml_expect(reader.variables, MD_YAML_MAP));
    const md_yaml *inputs;
    const md_yaml *outputs;
    MD_TRY(md_yaml_require(tree, "inputs", &inputs));
    MD_TRY(md_yaml_require(tree, "outputs", &outputs));
    MD_TRY(read_ports(&reader, inputs, &signature->inputs));
    MD_TRY(read_ports(&reader, outputs, &signature->outputs));
    if (signature->outputs.count == 0)
        return md_yaml_error(outputs, "an operator needs at least one output");
    return md_attr_defs_compile(opdefs->arena, md_yaml_get(tree, "attributes"), signature);
}
