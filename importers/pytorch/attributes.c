/* The arguments that are fixed when a program is exported. */
#include "importers/pytorch/reader.h"
#include "importers/pytorch/types.h"

/* These say where or how a result is kept or computed, and never change its values. */
static bool is_bookkeeping(md_str name) {
    static const char *const names[] = {
        "device",        "layout",   "pin_memory",  "memory_format",
        "non_blocking",  "copy",     "implicit",    "cudnn_enable",
        "cudnn_enabled", "sparse",   "sparse_grad", "scale_grad_by_freq",
        "padding_idx",   "momentum",
    };
    for (size_t i = 0; i < MD_COUNT_OF(names); i++)
        if (md_str_is(name, names[i]))
            return true;
    return false;
}

static md_status item_text(md_arena *arena, md_pytorch_item item, md_str *out_text) {
    md_dtype dtype = md_pytorch_dtype(item.value);
    if (md_str_is(item.tag, "scalar_type") && dtype != MD_DTYPE_UNKNOWN) {
        *out_text = md_str_of(md_dtype_name(dtype));
        return MD_OK;
    }
    return md_json_text(arena, item.value, out_text);
}

static md_attr_kind kind_of(md_str tag) {
    if (md_str_is(tag, "float"))
        return MD_ATTR_FLOAT;
    return md_str_is(tag, "int") || md_str_is(tag, "bool") ? MD_ATTR_INT : MD_ATTR_STRING;
}

md_status md_pytorch_add_attribute(md_node *node, md_str name,
                                   const md_pytorch_argument *argument) {
    md_arena *arena = &node->graph->model->arena;
    bool is_meta = md_str_starts_with(node->op, "aten.") && is_bookkeeping(name);
    md_attrs *attrs = is_meta ? &node->meta : &node->attrs;
    if (md_attrs_find_str(attrs, name))
        return md_error(MD_ERR_INVALID, "it is given twice");
    md_attr_kind kind = kind_of(argument->count ? argument->items[0].tag : MD_STR("int"));
    md_attr *attr;
    MD_TRY(md_str_copy(arena, name, &name));
    MD_TRY(md_attrs_add(arena, attrs, name, kind, argument->is_list, argument->count, &attr));
    for (size_t i = 0; i < argument->count; i++) {
        md_pytorch_item item = argument->items[i];
        double number;
        if (kind == MD_ATTR_STRING)
            MD_TRY(item_text(arena, item, &attr->strings[i]));
        else if (!md_pytorch_number(item, &number))
            return md_error(MD_ERR_INVALID, "it is not a number");
        else if (kind == MD_ATTR_FLOAT)
            attr->floats[i] = (float)md_dtype_round(MD_FLOAT32, number);
        else
            attr->ints[i] = json_is_true(item.value) ? 1 : json_integer_value(item.value);
    }
    return MD_OK;
}
