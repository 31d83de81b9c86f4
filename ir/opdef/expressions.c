/* Parses the parts of a definition that are expressions. */
#include "ir/opdef/compile.h"

#include "ir/expr/body.h"

static md_status read_expression(md_arena *arena, const md_yaml *map, const char *key,
                                 const md_expr **out_expr) {
    const md_yaml *node = md_yaml_get(map, key);
    return md_yaml_is_null(node) ? MD_OK : md_expr_of_yaml(arena, node, out_expr);
}

static md_status read_output_shape(md_arena *arena, const md_signature *signature,
                                   md_port_def *port) {
    const md_yaml *node = md_yaml_get(port->source, "shape_inference");
    md_port_def *input;
    MD_TRY(md_read_same_as(node, &signature->inputs, &input));
    if (!input)
        return read_expression(arena, port->source, "shape_inference", &port->shape);
    md_str text;
    MD_TRY(md_str_format(arena, &text, "%.*s.shape", MD_STR_ARG(input->name)));
    MD_TRY_IN(md_expr_parse(arena, text, &port->shape), "line %u", node->line);
    return MD_OK;
}

static md_status read_signature(md_arena *arena, md_signature *signature) {
    for (size_t i = 0; i < signature->inputs.count; i++) {
        md_port_def *port = &signature->inputs.items[i];
        const md_yaml *shape = md_yaml_get(port->source, "symbolic_shape");
        if (shape)
            MD_TRY(md_yaml_expect(shape, MD_YAML_LIST));
        MD_TRY(read_expression(arena, port->source, "symbolic_shape", &port->shape));
    }
    for (size_t i = 0; i < signature->outputs.count; i++)
        MD_TRY(read_output_shape(arena, signature, &signature->outputs.items[i]));
    for (size_t i = 0; i < signature->attrs.count; i++) {
        md_attr_def *attr = &signature->attrs.items[i];
        MD_TRY(read_expression(arena, attr->source, "validator", &attr->validator));
    }
    return MD_OK;
}

bool md_reference_is_body(const md_opdef *def, const md_yaml *reference) {
    if (!md_yaml_is(reference, MD_YAML_SCALAR))
        return reference != NULL;
    const md_port_defs *inputs = &md_opdef_newest(def)->inputs;
    return strchr(reference->text, '(') ||
           md_ports_find(inputs, md_yaml_str(reference)) < inputs->count;
}

/* Our C is registered under its operator's name. It trusts that operator's checks, so it is
 * reached through a call of the operator. */
static md_status call_builtin(md_opdefs *opdefs, const md_yaml *reference, md_opdef *def) {
    const md_opdef *callee;
    MD_TRY(md_opdefs_find(opdefs, md_yaml_str(reference), &callee));
    if (!callee || !callee->is_builtin)
        return MD_OK;
    const md_signature *own = md_opdef_newest(def);
    md_text *text;
    MD_TRY(md_text_create(opdefs->arena, &text));
    md_text_format(text, "%s(", callee->name.data);
    for (size_t i = 0; i < own->inputs.count; i++)
        md_text_format(text, "%s%s, ", own->inputs.items[i].is_variadic ? "*" : "",
                       own->inputs.items[i].name.data);
    for (size_t i = 0; i < own->attrs.count; i++)
        md_text_format(text, "%s=%s, ", own->attrs.items[i].name.data,
                       own->attrs.items[i].name.data);
    md_text_format(text, "outputs=%zu)", own->outputs.count);
    MD_TRY(md_text_status(text));
    md_yaml call = *reference;
    call.text = text->data;
    call.count = (uint32_t)text->size;
    return md_body_compile(opdefs->arena, &call, "result", &def->body);
}

static md_status read_reference(md_opdefs *opdefs, md_opdef *def) {
    const md_yaml *reference = md_yaml_get(md_yaml_get(def->source, "semantic"), "reference");
    if (md_yaml_is_null(reference))
        return MD_OK;
    if (!md_reference_is_body(def, reference))
        return def->is_builtin ? MD_OK : call_builtin(opdefs, reference, def);
    if (reference->kind == MD_YAML_MAP)
        MD_TRY(md_yaml_check_keys(reference, "let result cases"));
    return md_body_compile(opdefs->arena, reference, "result", &def->body);
}

md_status md_opdef_compile_expressions(md_opdefs *opdefs, md_opdef *def) {
    for (size_t i = 0; i < def->signatures.count; i++)
        MD_TRY(read_signature(opdefs->arena, &def->signatures.items[i]));
    const md_yaml *cost = md_yaml_get(def->source, "cost");
    if (cost) {
        MD_TRY(md_yaml_expect(cost, MD_YAML_MAP));
        MD_TRY(md_yaml_check_keys(cost, "flops bytes"));
    }
    MD_TRY(read_expression(opdefs->arena, cost, "flops", &def->flops));
    MD_TRY(read_expression(opdefs->arena, cost, "bytes", &def->bytes));
    return read_reference(opdefs, def);
}
