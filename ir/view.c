#include "ir/view.h"

#include "base/hash.h"
#include "base/reason.h"
#include "ir/conform.h"
#include "ir/model.h"
#include "ir/opset/change.h"

/* Changes with whatever a view may depend on. No change of opset looks at a later input. */
static uint64_t stamp_of(const md_node *node) {
    enum { INPUTS_THAT_MATTER = 3 };
    uint64_t words[4 + 2 * INPUTS_THAT_MATTER] = {md_word_of(node->op.data), (uint64_t)node->opset,
                                                  md_word_of(node->attrs.items), node->attrs.count};
    for (size_t i = 0; i < INPUTS_THAT_MATTER; i++) {
        const md_value *input = md_node_input(node, i);
        words[4 + 2 * i] = input ? md_word_of(input->fact.type) : 0;
        words[5 + 2 * i] = input ? md_word_of(input->fact.tensor) : 0;
    }
    return md_hash((md_str){(const char *)words, sizeof words});
}

/* Takes `status`, and keeps its message as the reason why the view is not current. */
static md_status note_obstacle(md_arena *arena, md_view *view, md_status status) {
    if (!status || !view->is_current)
        return md_status_forgive(status);
    view->is_current = false;
    return md_status_keep_reason(status, arena, &view->obstacle);
}

static md_status check_own_form(md_arena *arena, const md_view *view) {
    md_conformance check = {.signature = view->own, .code = MD_ERR_INVALID, .arena = arena};
    md_operands inputs = {.count = view->input_count, .values = view->inputs};
    MD_TRY(md_conform_arity(&check, inputs, view->node->output_count));
    MD_TRY(md_conform_attrs(&check, &view->attrs));
    for (size_t i = 0; i < view->attrs.count; i++)
        if (view->attrs.items[i].reference.size)
            return md_error(MD_ERR_UNSUPPORTED, "attribute '%.*s' depends on the function's caller",
                            MD_STR_ARG(view->attrs.items[i].name));
    return MD_OK;
}

static bool has_lost_an_input(const md_signature *own, const md_signature *newest) {
    for (size_t i = 0; i < own->inputs.count; i++)
        if (md_ports_find(&newest->inputs, own->inputs.items[i].name) == newest->inputs.count)
            return true;
    return false;
}

static md_status place_inputs(md_arena *arena, const md_view *view, md_form *form) {
    const md_port_defs *own = &view->own->inputs;
    const md_port_defs *newest = &view->layout->inputs;
    const md_node *node = view->node;
    size_t room = newest->count + node->input_count;
    MD_NEW(arena, form->inputs, room);
    form->input_count = newest->count;
    for (size_t i = 0; i < node->input_count && md_ports_at(own, i); i++) {
        const md_port_def *port = md_ports_at(own, i);
        size_t index = md_ports_find(newest, port->name) + i - (size_t)(port - own->items);
        form->inputs[index] = node->inputs[i];
        if (index >= form->input_count)
            form->input_count = index + 1;
    }
    return MD_OK;
}

static md_status attr_to_input(md_translation *translation, const md_attr *attr, md_str name) {
    const md_port_defs *ports = &md_opdef_newest(translation->def)->inputs;
    size_t index = md_ports_find(ports, name);
    if (index == ports->count || (attr->kind != MD_ATTR_INT && attr->kind != MD_ATTR_FLOAT))
        return md_error(MD_ERR_INVALID, "attribute '%.*s' cannot become an input '%.*s'",
                        MD_STR_ARG(attr->name), MD_STR_ARG(name));
    const md_port_def *port = &ports->items[index];
    md_dtype dtype = attr->kind == MD_ATTR_INT ? MD_INT64 : MD_FLOAT32;
    bool is_tied = port->variable.size && md_str_equal(port->variable, ports->items[0].variable);
    const md_value *first = translation->form->inputs[0];
    md_dtype tied = is_tied && first ? first->fact.type->dtype : MD_DTYPE_UNKNOWN;
    if (md_dtype_is_float(tied) || md_dtype_is_integer(tied))
        dtype = tied;
    int64_t count = (int64_t)attr->count;
    md_tensor *tensor;
    MD_TRY(md_tensor_create(translation->arena, dtype, attr->is_list || port->min_rank == 1, &count,
                            &tensor));
    for (size_t i = 0; i < attr->count; i++) {
        if (attr->kind == MD_ATTR_INT)
            md_tensor_set_int(tensor, i, attr->ints[i]);
        else
            md_tensor_set_float(tensor, i, attr->floats[i]);
    }
    MD_TRY(md_translation_set_input(translation, index, tensor));
    if (is_tied && dtype != tied)
        return md_error(MD_ERR_UNSUPPORTED, "the type of its input is not known");
    return MD_OK;
}

static md_status add_renamed(md_arena *arena, const md_attr_def *def, md_attr attr,
                             md_attrs *attrs) {
    for (size_t i = 0; def && def->renamed && i < def->renamed->count; i++) {
        if (!md_str_equal(md_yaml_str(md_yaml_key(def->renamed, i)), md_attr_string(&attr)))
            continue;
        MD_NEW(arena, attr.strings, 1);
        attr.strings[0] = md_yaml_str(md_yaml_value(def->renamed, i));
        break;
    }
    MD_PUSH(arena, attrs, attr);
    return MD_OK;
}

static md_status move_attrs(md_translation *translation, md_view *view) {
    for (size_t i = 0; i < view->attrs.count; i++) {
        const md_attr *attr = &view->attrs.items[i];
        const md_attr_def *def = md_signature_attr(view->own, attr->name);
        if (!def || def->is_ignored)
            continue;
        if (def->becomes.size)
            MD_TRY(note_obstacle(translation->arena, view,
                                 attr_to_input(translation, attr, def->becomes)));
        else
            MD_TRY(add_renamed(translation->arena, def, *attr, &translation->form->attrs));
    }
    return MD_OK;
}

/* Spells out what the older version did unasked, wherever the newest would do otherwise. */
static md_status add_changed_defaults(md_arena *arena, const md_view *view, md_attrs *attrs) {
    for (size_t i = 0; i < view->layout->attrs.count; i++) {
        const md_attr_def *newest = &view->layout->attrs.items[i];
        const md_attr_def *own = md_signature_attr(view->own, newest->name);
        const md_attr *meant = own ? own->fallback : newest->earlier;
        if (meant && !md_attrs_find_str(attrs, newest->name) &&
            !md_attr_equal(meant, newest->fallback))
            MD_TRY(add_renamed(arena, own, *meant, attrs));
    }
    return MD_OK;
}

static md_status check_newest_form(md_arena *arena, const md_view *view) {
    md_conformance check = {.signature = view->layout, .code = MD_ERR_UNSUPPORTED, .arena = arena};
    md_operands inputs = {.count = view->input_count, .values = view->inputs};
    md_status status = md_conform_arity(&check, inputs, view->node->output_count);
    if (!status)
        status = md_conform_attrs(&check, &view->attrs);
    return status ? md_status_wrap(status, "in the newest version") : MD_OK;
}

static md_status translate(md_arena *arena, const md_opdef *own_def, md_view *view) {
    const md_opdef *def = own_def->successor ? own_def->successor : own_def;
    if (has_lost_an_input(view->own, md_opdef_newest(def)))
        return md_error(MD_ERR_UNSUPPORTED, "version %d has inputs that the newest lacks",
                        view->version);
    view->def = def;
    view->layout = md_opdef_newest(def);
    md_form form = {.op = def->name, .output_count = view->node->output_count};
    md_translation translation = {arena, view->node->graph, &form, def, view->version};
    MD_TRY(place_inputs(arena, view, &form));
    MD_TRY(move_attrs(&translation, view));
    MD_TRY(add_changed_defaults(arena, view, &form.attrs));
    if (own_def->change && own_def->change->raise)
        MD_TRY(note_obstacle(arena, view, own_def->change->raise(&translation)));
    while (form.input_count > 0 && !form.inputs[form.input_count - 1])
        form.input_count--;
    view->inputs = form.inputs;
    view->input_count = form.input_count;
    view->attrs = form.attrs;
    if (def != own_def)
        view->version = def->signatures.items[0].version;
    return check_newest_form(arena, view);
}

static bool is_random(const md_view *view) {
    if (!view->def->random_input.size || !view->is_current)
        return view->def->is_random;
    const md_value *flag =
        md_view_input(view, md_ports_find(&view->layout->inputs, view->def->random_input));
    const md_tensor *tensor = flag ? flag->fact.tensor : NULL;
    if (!tensor)
        return flag != NULL;
    return tensor->dtype != MD_BOOL || tensor->count != 1 || tensor->encoding != MD_ENCODING_RAW ||
           md_tensor_int(tensor, 0) != 0;
}

static md_status fill_view(md_arena *arena, md_view *view) {
    const md_opdef *def = view->def;
    view->own = view->layout = md_opdef_signature(def, view->node->opset);
    view->version = view->own->version;
    MD_TRY(md_attrs_copy(arena, &view->node->attrs, &view->attrs));
    MD_TRY(md_attrs_coerce(arena, view->own, &view->attrs));
    md_status status = check_own_form(arena, view);
    view->fault = md_status_code(status);
    if (!status && (view->own != md_opdef_newest(def) || def->change || def->successor))
        status = translate(arena, def, view);
    MD_TRY(note_obstacle(arena, view, status));
    view->is_random = is_random(view);
    return MD_OK;
}

md_status md_node_view(md_arena *arena, md_node *node, const md_view **out_view) {
    uint64_t stamp = stamp_of(node);
    if (node->view && node->view->node == node && node->view->stamp == stamp) {
        *out_view = node->view;
        return MD_OK;
    }
    md_view *view;
    MD_NEW(arena, view, 1);
    *view = (md_view){.node = node,
                      .version = node->opset,
                      .is_current = true,
                      .input_count = node->input_count,
                      .inputs = node->inputs,
                      .attrs = node->attrs,
                      .stamp = stamp};
    /* A model's own function gives the meaning of its name, except in ONNX's domain. */
    if (md_str_starts_with(node->op, "onnx.") || !md_node_function(node))
        MD_TRY(md_opdefs_find(node->graph->model->opdefs, node->op, &view->def));
    if (view->def)
        MD_TRY(fill_view(arena, view));
    *out_view = node->view = view;
    return MD_OK;
}

const md_attr *md_view_default(const md_view *view, md_str name) {
    if (!view->def)
        return NULL;
    const md_attr_def *def = md_signature_attr(view->layout, name);
    if (!def)
        def = md_signature_attr(view->own, name);
    return def ? def->fallback : NULL;
}

const md_attr *md_view_attr(const md_view *view, const char *name) {
    const md_attr *attr = md_attrs_find(&view->attrs, name);
    return attr ? attr : md_view_default(view, md_str_of(name));
}

md_status md_view_check(const md_view *view, const md_fact *const *inputs) {
    if (!view->def)
        return MD_OK;
    if (view->fault)
        return md_error(view->fault, "%.*s", MD_STR_ARG(view->obstacle));
    md_conformance check = {.signature = view->layout,
                            .also = view->own,
                            .code = MD_ERR_INVALID,
                            .arena = &view->node->graph->model->arena};
    md_operands operands = {.count = view->input_count, .facts = inputs};
    /* An old version may leave out what the newest requires, as Reshape-1 may its shape. */
    if (!view->is_current)
        MD_TRY(md_conform_arity(&check, operands, view->layout->outputs.count));
    return md_conform_types(&check, operands);
}

md_dtype md_view_output_dtype(const md_view *view, const md_fact *const *inputs, size_t index) {
    const md_port_def *output = view->def ? md_ports_at(&view->own->outputs, index) : NULL;
    if (!output || output->is_mixed)
        return MD_DTYPE_UNKNOWN;
    for (size_t i = 0; output->variable.size && i < view->own->inputs.count; i++) {
        const md_port_def *port = &view->own->inputs.items[i];
        if (!md_str_equal(port->variable, output->variable))
            continue;
        size_t place = md_ports_find(&view->layout->inputs, port->name);
        for (; place < view->input_count; place++) {
            const md_type *type = inputs[place] ? inputs[place]->type : &md_type_unknown;
            if (type->kind == MD_TYPE_TENSOR && type->dtype)
                return type->dtype;
            if (!port->is_variadic)
                break;
        }
    }
    return md_type_set_only_dtype(&output->types);
}
