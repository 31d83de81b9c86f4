#include "ir/opdef.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "ir/opdef/compile.h"
#include "ir/opdef/share.h"

#include <stdlib.h>

md_status md_opdefs_create(md_arena *arena, md_opdefs **out_opdefs) {
    md_opdefs *opdefs;
    MD_NEW(arena, opdefs, 1);
    opdefs->arena = arena;
    *out_opdefs = opdefs;
    return MD_OK;
}

void md_opdefs_borrow_builtins(md_opdefs *opdefs, md_opdefs *lender) {
    opdefs->builtins = lender;
}

/* The `defaults` that stand before an item in its file, or NULL. */
static md_status decode_defaults(md_arena *arena, const md_embedded_item *item,
                                 const md_yaml **out_defaults) {
    const md_embedded_item *earlier = item;
    while (earlier-- > md_embedded_operators.items && strcmp(earlier->file, item->file) == 0) {
        if (strcmp(earlier->kind, "defaults") != 0)
            continue;
        const md_yaml *tree;
        MD_TRY(md_embedded_decode(arena, earlier, &tree));
        *out_defaults = md_yaml_get(tree, "defaults");
        break;
    }
    return MD_OK;
}

md_status md_opdefs_find(md_opdefs *opdefs, md_str op, const md_opdef **out_def) {
    *out_def = md_map_get(&opdefs->by_name, op);
    if (*out_def)
        return MD_OK;
    if (opdefs->builtins)
        return md_opdefs_find(opdefs->builtins, op, out_def);
    const md_embedded_item *item = md_embedded_find(&md_embedded_operators, "operator", op);
    if (!item)
        return MD_OK;
    md_opdef_text text = {.file = md_str_of(item->file), .is_builtin = true};
    MD_TRY(md_embedded_decode(opdefs->arena, item, &text.tree));
    MD_TRY(decode_defaults(opdefs->arena, item, &text.defaults));
    text.tree = md_yaml_get(text.tree, "operator");
    md_opdef *def;
    MD_TRY_IN(md_opdef_compile(opdefs, &text, &def), "%s", item->file);
    MD_TRY(md_map_put(&opdefs->by_name, opdefs->arena, def->name, def));
    *out_def = def;
    return MD_OK;
}

static int compare_names(const void *first, const void *second) {
    return md_str_compare(*(const md_str *)first, *(const md_str *)second);
}

md_status md_opdefs_names(const md_opdefs *opdefs, md_arena *arena, md_strs *out_names) {
    *out_names = (md_strs){0};
    for (size_t i = 0; i < md_embedded_operators.count; i++)
        if (strcmp(md_embedded_operators.items[i].kind, "operator") == 0)
            MD_PUSH(arena, out_names, md_str_of(md_embedded_operators.items[i].name));
    for (size_t i = 0; i < opdefs->user_names.count; i++)
        MD_PUSH(arena, out_names, opdefs->user_names.items[i]);
    if (out_names->items)
        qsort(out_names->items, out_names->count, sizeof(md_str), compare_names);
    return MD_OK;
}

static void offer_name(md_suggestion *suggestion, md_str name) {
    /* A name that lacks only its domain is as near as a name can be. */
    md_suggestion bare = {.typed = suggestion->typed};
    md_suggestion_offer(&bare, md_str_slice(name, md_str_find_last(name, '.') + 1, name.size));
    if (bare.best.size && bare.distance == 0) {
        suggestion->best = name;
        suggestion->distance = 0;
    } else {
        md_suggestion_offer(suggestion, name);
    }
}

md_status md_opdefs_unknown(const md_opdefs *opdefs, md_code code, md_str op) {
    md_suggestion suggestion = {.typed = op};
    for (size_t i = 0; i < md_embedded_operators.count; i++)
        if (strcmp(md_embedded_operators.items[i].kind, "operator") == 0)
            offer_name(&suggestion, md_str_of(md_embedded_operators.items[i].name));
    for (size_t i = 0; i < opdefs->user_names.count; i++)
        offer_name(&suggestion, opdefs->user_names.items[i]);
    return md_suggestion_error(&suggestion, code, "operator");
}

const md_signature *md_opdef_newest(const md_opdef *def) {
    return &def->signatures.items[def->signatures.count - 1];
}

const md_signature *md_opdef_signature(const md_opdef *def, int opset) {
    const md_signature *signature = md_opdef_newest(def);
    while (opset > 0 && signature->version > opset && signature > def->signatures.items)
        signature--;
    return signature;
}

md_status md_opdef_require_opset(const md_opdef *def, int opset) {
    int first = def->signatures.items[0].version;
    if (opset > 0 && opset < first)
        return md_error(MD_ERR_UNSUPPORTED, "%.*s needs opset %d, and this is opset %d",
                        MD_STR_ARG(def->name), first, opset);
    if (def->until && opset >= def->until)
        return md_error(MD_ERR_UNSUPPORTED, "%.*s was removed at opset %d, and this is opset %d",
                        MD_STR_ARG(def->name), def->until, opset);
    return MD_OK;
}

const md_attr_def *md_signature_attr(const md_signature *signature, md_str name) {
    for (size_t i = 0; i < signature->attrs.count; i++)
        if (md_str_equal(signature->attrs.items[i].name, name))
            return &signature->attrs.items[i];
    return NULL;
}

const md_port_def *md_ports_at(const md_port_defs *ports, size_t index) {
    if (index < ports->count)
        return &ports->items[index];
    if (ports->count && ports->items[ports->count - 1].is_variadic)
        return &ports->items[ports->count - 1];
    return NULL;
}

size_t md_ports_find(const md_port_defs *ports, md_str name) {
    size_t index = 0;
    while (index < ports->count && !md_str_equal(ports->items[index].name, name))
        index++;
    return index;
}

static bool is_listed(const md_attr *values, const md_attr *attr, size_t index) {
    for (size_t i = 0; i < values->count; i++) {
        if (attr->kind == MD_ATTR_INT && attr->ints[index] == values->ints[i])
            return true;
        if (attr->kind == MD_ATTR_FLOAT && attr->floats[index] == values->floats[i])
            return true;
        if (attr->kind == MD_ATTR_STRING && md_str_equal(attr->strings[index], values->strings[i]))
            return true;
    }
    return false;
}

bool md_attr_def_allows(const md_attr_def *def, const md_attr *attr) {
    for (size_t i = 0; def->values && i < md_attr_count(attr, def->kind); i++)
        if (!is_listed(def->values, attr, i))
            return false;
    return true;
}
