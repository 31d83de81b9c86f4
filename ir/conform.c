#include "ir/conform.h"

#include "base/number.h"
#include "base/suggest.h"

#include <inttypes.h>

static MD_PRINTF(2, 3) md_status report(const md_conformance *check, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_str text = {0};
    md_status status = check->faults ? md_str_format_v(check->arena, &text, format, arguments)
                                     : md_error_v(check->code, format, arguments);
    va_end(arguments);
    MD_TRY(status);
    if (check->faults)
        MD_PUSH(check->arena, check->faults, text);
    return MD_OK;
}

/* Reports a text and ends it. */
static md_status report_text(const md_conformance *check, md_text *text) {
    md_status status = md_text_status(text);
    if (!status)
        status = report(check, "%s", md_text_str(text).data);
    md_text_deinit(text);
    return status;
}

static const md_allocator *allocator_of(const md_conformance *check) {
    return check->arena->allocator;
}

static const md_type *type_at(md_operands inputs, size_t index) {
    if (index >= inputs.count)
        return NULL;
    if (inputs.values)
        return inputs.values[index] ? inputs.values[index]->fact.type : NULL;
    return inputs.facts[index] ? inputs.facts[index]->type : NULL;
}

md_status md_conform_arity(const md_conformance *check, md_operands inputs, size_t output_count) {
    const md_port_defs *ports = &check->signature->inputs;
    while (inputs.count > ports->count && !type_at(inputs, inputs.count - 1) &&
           !md_ports_at(ports, inputs.count - 1))
        inputs.count--;
    if (inputs.count > 0 && !md_ports_at(ports, inputs.count - 1))
        MD_TRY(
            report(check, "it has %zu inputs, and takes at most %zu", inputs.count, ports->count));
    for (size_t i = 0; i < inputs.count || i < ports->count; i++) {
        const md_port_def *port = md_ports_at(ports, i);
        if (!port || type_at(inputs, i))
            continue;
        if (!port->is_optional || (port->is_variadic && i < inputs.count))
            MD_TRY(report(check, "input '%.*s' is missing", MD_STR_ARG(port->name)));
    }
    ports = &check->signature->outputs;
    if (output_count > 0 && !md_ports_at(ports, output_count - 1))
        MD_TRY(
            report(check, "it has %zu outputs, and gives at most %zu", output_count, ports->count));
    for (size_t i = output_count; i < ports->count; i++)
        if (!ports->items[i].is_optional)
            MD_TRY(report(check, "output '%.*s' is missing", MD_STR_ARG(ports->items[i].name)));
    return MD_OK;
}

static void add_items(md_text *text, const md_attr *attr) {
    for (size_t i = 0; i < attr->count; i++) {
        md_text_add(text, i ? ", " : "");
        if (attr->kind == MD_ATTR_STRING)
            md_text_format(text, "'%.*s'", MD_STR_ARG(attr->strings[i]));
        else if (attr->kind == MD_ATTR_INT)
            md_text_add_int(text, attr->ints[i]);
        else
            md_text_add(text, md_digits_of_float(attr->floats[i]).text);
    }
}

static void add_suggestion(md_text *text, const md_suggestion *suggestion) {
    if (suggestion->best.size)
        md_text_format(text, "; did you mean '%.*s'?", MD_STR_ARG(suggestion->best));
}

static md_status report_value(const md_conformance *check, const md_attr_def *def,
                              const md_attr *attr) {
    md_text text;
    md_text_init(&text, allocator_of(check));
    md_text_format(&text, "attribute '%.*s' is ", MD_STR_ARG(attr->name));
    add_items(&text, attr);
    md_text_add(&text, ", and must be one of ");
    add_items(&text, def->values);
    md_suggestion suggestion = {.typed = md_attr_string(attr)};
    for (size_t i = 0; i < md_attr_count(def->values, MD_ATTR_STRING); i++)
        md_suggestion_offer(&suggestion, def->values->strings[i]);
    add_suggestion(&text, &suggestion);
    return report_text(check, &text);
}

static md_status report_unknown(const md_conformance *check, md_str name) {
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < check->signature->attrs.count; i++)
        md_suggestion_offer(&suggestion, check->signature->attrs.items[i].name);
    md_text text;
    md_text_init(&text, allocator_of(check));
    md_text_format(&text, "unknown attribute '%.*s'", MD_STR_ARG(name));
    const md_port_defs *inputs = &check->signature->inputs;
    if (md_ports_find(inputs, name) < inputs->count)
        md_text_add(&text, "; in this version it is an input");
    else
        add_suggestion(&text, &suggestion);
    return report_text(check, &text);
}

static md_status check_attr(const md_conformance *check, const md_attr *attr) {
    const md_attr_def *def = md_signature_attr(check->signature, attr->name);
    /* ONNX reserves names with two underscores for a runtime's own notes. */
    if (!def)
        return md_str_starts_with(attr->name, "__") ? MD_OK : report_unknown(check, attr->name);
    if (attr->reference.size)
        return MD_OK;
    if (attr->kind != def->kind || attr->is_list != def->is_list)
        return report(check, "attribute '%.*s' is of type %s, and must be %s",
                      MD_STR_ARG(attr->name), md_attr_kind_name(attr->kind, attr->is_list),
                      md_attr_kind_name(def->kind, def->is_list));
    return md_attr_def_allows(def, attr) ? MD_OK : report_value(check, def, attr);
}

md_status md_conform_attrs(const md_conformance *check, const md_attrs *attrs) {
    for (size_t i = 0; i < attrs->count; i++)
        MD_TRY(check_attr(check, &attrs->items[i]));
    for (size_t i = 0; i < check->signature->attrs.count; i++) {
        const md_attr_def *def = &check->signature->attrs.items[i];
        if (def->is_required && !md_attrs_find_str(attrs, def->name))
            MD_TRY(report(check, "attribute '%.*s' is missing", MD_STR_ARG(def->name)));
    }
    return MD_OK;
}

static md_status report_type(const md_conformance *check, const char *side, const md_port_def *port,
                             const md_type *type) {
    enum { LONGEST_LIST = 8 };
    md_text text;
    md_text_init(&text, allocator_of(check));
    md_text_format(&text, "%s '%.*s' cannot be ", side, MD_STR_ARG(port->name));
    if (type->kind == MD_TYPE_TENSOR && type->dtype)
        md_text_add(&text, md_dtype_name(type->dtype));
    else
        md_type_print(&text, type);
    int count = __builtin_popcount(port->types.dtypes[MD_CONTAINER_TENSOR]);
    const char *separator = "; it may be ";
    for (md_dtype dtype = MD_FLOAT32; count <= LONGEST_LIST && dtype < MD_DTYPE_COUNT; dtype++) {
        if (!md_type_set_has_tensor(&port->types, dtype))
            continue;
        md_text_format(&text, "%s%s", separator, md_dtype_name(dtype));
        separator = ", ";
    }
    return report_text(check, &text);
}

static bool is_admitted(const md_conformance *check, const md_port_def *port, const md_type *type) {
    if (md_type_set_admits(&port->types, type))
        return true;
    const md_port_defs *others = check->also ? &check->also->inputs : NULL;
    size_t index = others ? md_ports_find(others, port->name) : 0;
    return others && index < others->count && md_type_set_admits(&others->items[index].types, type);
}

static md_status check_rank(const md_conformance *check, const md_port_def *port, int rank) {
    if (rank == MD_RANK_UNKNOWN || (port->min_rank <= rank && rank <= port->max_rank))
        return MD_OK;
    const char *bound = rank < port->min_rank ? "at least " : "at most ";
    return report(check, "input '%.*s' has rank %d, and must have %s%d", MD_STR_ARG(port->name),
                  rank, port->min_rank == port->max_rank ? "" : bound,
                  rank < port->min_rank ? port->min_rank : port->max_rank);
}

static md_dtype tensor_dtype(const md_type *type) {
    return type && type->kind == MD_TYPE_TENSOR ? type->dtype : MD_DTYPE_UNKNOWN;
}

/* Compares with the first value of each port, so that a long variadic list costs no more. */
static md_status check_tie(const md_conformance *check, md_operands inputs, size_t index) {
    const md_port_defs *ports = &check->signature->inputs;
    const md_port_def *port = md_ports_at(ports, index);
    md_dtype dtype = tensor_dtype(type_at(inputs, index));
    if (!dtype || port->is_mixed || port->variable.size == 0)
        return MD_OK;
    for (size_t i = 0; i < index && i < ports->count; i++) {
        md_dtype other = tensor_dtype(type_at(inputs, i));
        if (!other || !md_str_equal(ports->items[i].variable, port->variable))
            continue;
        if (other == dtype)
            return MD_OK;
        return report(check, "input '%.*s' is %s, and must be %s like %s'%.*s'",
                      MD_STR_ARG(port->name), md_dtype_name(dtype), md_dtype_name(other),
                      port == &ports->items[i] ? "the first of " : "",
                      MD_STR_ARG(ports->items[i].name));
    }
    return MD_OK;
}

md_status md_conform_types(const md_conformance *check, md_operands inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        const md_port_def *port = md_ports_at(&check->signature->inputs, i);
        const md_type *type = type_at(inputs, i);
        if (!port || !type)
            continue;
        if (is_admitted(check, port, type))
            MD_TRY(check_tie(check, inputs, i));
        else
            MD_TRY(report_type(check, "input", port, type));
        if (type->kind == MD_TYPE_TENSOR)
            MD_TRY(check_rank(check, port, type->rank));
    }
    return MD_OK;
}

md_status md_conform_chosen_type(const md_conformance *check, const md_attrs *attrs) {
    const md_port_def *port = &check->signature->outputs.items[0];
    for (size_t i = 0; i < attrs->count; i++) {
        const md_attr *attr = &attrs->items[i];
        const md_attr_def *def = md_signature_attr(check->signature, attr->name);
        if (!def || !def->types_output)
            continue;
        const md_tensor *tensor = md_attr_tensor(attr);
        int64_t code = tensor ? tensor->dtype : md_attr_int(attr, 0);
        md_type type = {MD_TYPE_TENSOR, md_dtype_of_code(code), MD_RANK_UNKNOWN};
        if (code != 0 && !type.dtype)
            MD_TRY(report(check, "attribute '%.*s' is %" PRId64 ", which is no data type",
                          MD_STR_ARG(attr->name), code));
        else if (!md_type_set_admits(&port->types, &type))
            MD_TRY(report_type(check, "output", port, &type));
    }
    return MD_OK;
}

static md_status coerce(md_arena *arena, const md_attr_def *def, md_attr *attr) {
    md_attr result = *attr;
    result.kind = def->kind;
    md_dtype named = md_dtype_of_name(md_attr_string(attr));
    if (attr->kind == MD_ATTR_INT && def->kind == MD_ATTR_FLOAT) {
        MD_NEW(arena, result.floats, attr->count);
        for (size_t i = 0; i < attr->count; i++)
            result.floats[i] = (float)attr->ints[i];
    } else if (named && !def->is_list && def->kind == MD_ATTR_INT &&
               (def->types_output || md_str_is(def->type_name, "dtype"))) {
        MD_NEW(arena, result.ints, 1);
        result.ints[0] = named;
    } else if (attr->count > 0) {
        return MD_OK;
    }
    *attr = result;
    return MD_OK;
}

md_status md_attrs_coerce(md_arena *arena, const md_signature *signature, md_attrs *attrs) {
    size_t kept = 0;
    for (size_t i = 0; i < attrs->count; i++) {
        md_attr attr = attrs->items[i];
        const md_attr_def *def = md_signature_attr(signature, attr.name);
        if (def && !attr.reference.size && attr.is_list == def->is_list) {
            if (attr.kind != def->kind)
                MD_TRY(coerce(arena, def, &attr));
            /* Old exporters write an empty auto_pad for the default, and runtimes take it. */
            if (def->values && md_attr_count(&attr, MD_ATTR_STRING) == 1 && !attr.is_list &&
                attr.strings[0].size == 0)
                continue;
        }
        attrs->items[kept++] = attr;
    }
    attrs->count = kept;
    return MD_OK;
}
