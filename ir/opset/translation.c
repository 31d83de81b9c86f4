/* What the view and its inverse share. */
#include "ir/opset/change.h"

md_status md_translation_set_input(md_translation *translation, size_t index,
                                   const md_tensor *tensor) {
    md_value *value;
    MD_TRY(md_value_create(translation->arena, translation->graph, (md_str){0}, &value));
    MD_TRY(md_value_set_constant(translation->arena, value, tensor));
    translation->form->inputs[index] = value;
    return MD_OK;
}

md_status md_translation_read(md_translation *translation, const md_value *value,
                              const md_tensor **out_tensor) {
    *out_tensor = NULL;
    if (!value)
        return MD_OK;
    const md_fact *fact = &value->fact;
    if (fact->tensor) {
        bool is_readable = fact->tensor->dtype != MD_STRING &&
                           !md_dtype_is_complex(fact->tensor->dtype) &&
                           fact->tensor->count <= MD_SMALL_TENSOR;
        return is_readable ? md_tensor_load(translation->arena, fact->tensor, out_tensor) : MD_OK;
    }
    int64_t count;
    if (!fact->elements || fact->type->rank > 1 || !md_type_count(fact->type, &count))
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(
        md_tensor_create(translation->arena, fact->type->dtype, fact->type->rank, &count, &tensor));
    for (size_t i = 0; i < tensor->count; i++) {
        if (!md_dim_is_constant(fact->elements[i]))
            return MD_OK;
        md_tensor_set_int(tensor, i, fact->elements[i].value);
    }
    *out_tensor = tensor;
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
