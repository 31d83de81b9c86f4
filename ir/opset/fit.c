/* The inverse of the view: a form in the newest version, written for an older opset. */
#include "ir/conform.h"
#include "ir/opset/change.h"

#include <math.h>

/* The first opset in which an axis may count from the end. */
enum { NEGATIVE_AXES = 11 };

static const md_attr_def *attr_that_became(const md_signature *target, md_str input) {
    for (size_t i = 0; i < target->attrs.count; i++)
        if (md_str_equal(target->attrs.items[i].becomes, input))
            return &target->attrs.items[i];
    return NULL;
}

static md_status input_to_attr(md_translation *translation, const md_value *input,
                               const md_attr_def *def) {
    const md_tensor *tensor;
    MD_TRY(md_translation_read(translation, input, &tensor));
    if (!tensor || (!def->is_list && tensor->count != 1))
        return md_error(MD_ERR_UNSUPPORTED, "'%.*s' is an attribute there, and must be a constant",
                        MD_STR_ARG(def->name));
    md_attr *attr;
    MD_TRY(md_attrs_add(translation->arena, &translation->form->attrs, def->name, def->kind,
                        def->is_list, tensor->count, &attr));
    for (size_t i = 0; i < tensor->count; i++) {
        if (def->kind == MD_ATTR_INT) {
            attr->ints[i] = md_tensor_int(tensor, i);
            continue;
        }
        double value = md_tensor_float(tensor, i);
        attr->floats[i] = (float)value;
        if (attr->floats[i] != value && !isnan(value))
            return md_error(MD_ERR_UNSUPPORTED,
                            "'%.*s' is a float32 there, which cannot hold %.17g",
                            MD_STR_ARG(def->name), value);
    }
    return MD_OK;
}

static md_status move_inputs(md_translation *translation, const md_signature *target) {
    md_form *form = translation->form;
    const md_port_defs *newest = &md_opdef_newest(translation->def)->inputs;
    md_value **inputs;
    size_t count = 0;
    MD_NEW(translation->arena, inputs, target->inputs.count + form->input_count);
    for (size_t i = 0; i < form->input_count; i++) {
        const md_port_def *port = md_ports_at(newest, i);
        if (!form->inputs[i])
            continue;
        const md_attr_def *attr = attr_that_became(target, port->name);
        if (attr) {
            MD_TRY(input_to_attr(translation, form->inputs[i], attr));
            continue;
        }
        size_t index = md_ports_find(&target->inputs, port->name);
        if (index == target->inputs.count)
            return md_error(MD_ERR_UNSUPPORTED, "it has no input '%.*s'", MD_STR_ARG(port->name));
        index += i - (size_t)(port - newest->items);
        inputs[index] = form->inputs[i];
        count = index < count ? count : index + 1;
    }
    form->inputs = inputs;
    form->input_count = count;
    return MD_OK;
}

static md_status restore_old_name(md_arena *arena, const md_attr_def *old, md_attr *attr) {
    for (size_t i = 0; old->renamed && i < old->renamed->count; i++) {
        if (!md_str_equal(md_yaml_str(md_yaml_value(old->renamed, i)), md_attr_string(attr)) ||
            md_attr_def_allows(old, attr))
            continue;
        MD_NEW(arena, attr->strings, 1);
        attr->strings[0] = md_yaml_str(md_yaml_key(old->renamed, i));
    }
    return MD_OK;
}

static md_status fit_attr(md_translation *translation, const md_attr_def *newest,
                          const md_attr_def *old) {
    md_attrs *attrs = &translation->form->attrs;
    const md_attr *given = md_attrs_find_str(attrs, newest->name);
    const md_attr *meant = given ? given : newest->fallback;
    if (!meant)
        return MD_OK;
    if (!old) {
        if (!md_attr_equal(meant, newest->earlier ? newest->earlier : newest->fallback))
            return md_error(MD_ERR_UNSUPPORTED, "it has no attribute '%.*s'",
                            MD_STR_ARG(newest->name));
        md_attrs_remove(attrs, newest->name.data);
        return MD_OK;
    }
    md_attr attr = *meant;
    MD_TRY(restore_old_name(translation->arena, old, &attr));
    if (!given && md_attr_equal(&attr, old->fallback))
        return MD_OK;
    return md_attrs_set(translation->arena, attrs, attr);
}

static md_status count_axes_from_start(md_translation *translation, const md_signature *target,
                                       const char *name) {
    md_form *form = translation->form;
    const md_attr *axes = md_attrs_find(&form->attrs, name);
    const md_attr_def *def = md_signature_attr(target, md_str_of(name));
    if (!def || md_attr_count(axes, MD_ATTR_INT) == 0 || md_attr_equal(axes, def->fallback) ||
        form->input_count == 0 || !form->inputs[0])
        return MD_OK;
    int rank = form->inputs[0]->fact.type->rank;
    /* These two count the axes of their result. */
    int64_t added = md_str_is(form->op, "onnx.Unsqueeze") ? (int64_t)axes->count : 0;
    if (md_str_is(form->op, "onnx.OneHot"))
        added = 1;
    md_attr attr = *axes;
    MD_NEW(translation->arena, attr.ints, attr.count);
    for (size_t i = 0; i < attr.count; i++) {
        if (axes->ints[i] < 0 && rank == MD_RANK_UNKNOWN)
            return md_error(MD_ERR_UNSUPPORTED, "an axis cannot be negative there");
        attr.ints[i] = axes->ints[i] < 0 ? axes->ints[i] + rank + added : axes->ints[i];
    }
    return md_attrs_set(translation->arena, &form->attrs, attr);
}

static md_status conform(md_arena *arena, const md_signature *signature, const md_form *form) {
    md_conformance check = {.signature = signature, .code = MD_ERR_UNSUPPORTED, .arena = arena};
    md_operands inputs = {.count = form->input_count, .values = form->inputs};
    MD_TRY(md_conform_arity(&check, inputs, form->output_count));
    MD_TRY(md_conform_attrs(&check, &form->attrs));
    MD_TRY(md_conform_types(&check, inputs));
    return md_conform_chosen_type(&check, &form->attrs);
}

static md_status lower(md_arena *arena, const md_opdef *def, int opset, md_form *form) {
    const md_signature *newest = md_opdef_newest(def);
    const md_signature *target = md_opdef_signature(def, opset);
    md_conformance check = {.signature = newest, .code = MD_ERR_UNSUPPORTED, .arena = arena};
    MD_TRY(md_conform_arity(&check, (md_operands){form->input_count, form->inputs},
                            form->output_count));
    MD_TRY(md_conform_attrs(&check, &form->attrs));

    md_value **inputs;
    MD_NEW(arena, inputs, newest->inputs.count + form->input_count);
    md_translation translation = {arena, NULL, form, def, target->version};
    for (size_t i = 0; i < form->input_count; i++) {
        inputs[i] = form->inputs[i];
        if (inputs[i] && !translation.graph)
            translation.graph = inputs[i]->graph;
    }
    form->inputs = inputs;
    if (form->input_count < newest->inputs.count)
        form->input_count = newest->inputs.count;

    if (def->change && def->change->lower)
        MD_TRY(def->change->lower(&translation));
    for (size_t i = 0; i < newest->attrs.count; i++) {
        const md_attr_def *attr = &newest->attrs.items[i];
        MD_TRY(fit_attr(&translation, attr, md_signature_attr(target, attr->name)));
    }
    MD_TRY(move_inputs(&translation, target));
    if (opset < NEGATIVE_AXES && md_str_starts_with(def->name, "onnx.")) {
        MD_TRY(count_axes_from_start(&translation, target, "axis"));
        MD_TRY(count_axes_from_start(&translation, target, "axes"));
    }
    MD_TRY(md_attrs_coerce(arena, target, &form->attrs));
    return conform(arena, target, form);
}

md_status md_form_fit_opset(md_arena *arena, const md_opdef *def, int opset, md_form *form) {
    const md_signature *newest = md_opdef_newest(def);
    MD_TRY(md_opdef_require_opset(def, opset));
    MD_TRY(md_attrs_copy(arena, &form->attrs, &form->attrs));
    MD_TRY(md_attrs_coerce(arena, newest, &form->attrs));
    while (form->input_count > 0 && !form->inputs[form->input_count - 1])
        form->input_count--;
    if (md_opdef_signature(def, opset) == newest)
        MD_TRY_IN(conform(arena, newest, form), "%.*s", MD_STR_ARG(def->name));
    else
        MD_TRY_IN(lower(arena, def, opset, form), "%.*s at opset %d", MD_STR_ARG(def->name), opset);
    return MD_OK;
}

md_dtype md_opdef_input_dtype(const md_opdef *def, const md_form *form, size_t index) {
    const md_port_defs *ports = &md_opdef_newest(def)->inputs;
    const md_port_def *port = md_ports_at(ports, index);
    if (!port)
        return MD_DTYPE_UNKNOWN;
    for (size_t i = 0; port->variable.size && !port->is_mixed && i < form->input_count; i++) {
        const md_port_def *other = md_ports_at(ports, i);
        if (form->inputs[i] && other && md_str_equal(other->variable, port->variable) &&
            form->inputs[i]->fact.type->dtype)
            return form->inputs[i]->fact.type->dtype;
    }
    /* An exponent may have any type, and the base's is the one that every opset takes. */
    md_dtype first = form->inputs[0] ? form->inputs[0]->fact.type->dtype : MD_DTYPE_UNKNOWN;
    if (md_dtype_is_float(first) && md_type_set_has_tensor(&port->types, first) &&
        md_type_set_has_tensor(&port->types, MD_INT64))
        return first;
    if (md_type_set_has_tensor(&port->types, MD_INT64))
        return MD_INT64;
    for (md_dtype dtype = MD_FLOAT32; dtype < MD_DTYPE_COUNT; dtype++)
        if (md_type_set_has_tensor(&port->types, dtype))
            return dtype;
    return MD_DTYPE_UNKNOWN;
}

bool md_opdef_attr_kind(const md_opdef *def, md_str name, md_attr_kind *out_kind,
                        bool *out_is_list) {
    const md_attr_def *attr = md_signature_attr(md_opdef_newest(def), name);
    if (attr) {
        *out_kind = attr->kind;
        *out_is_list = attr->is_list;
    }
    return attr != NULL;
}
