/* Writes attributes: bare where a reader would guess their kind, and else under its name. */
#include "exporters/metadef/writer.h"

#include "ir/view.h"

#include <math.h>

enum { MOST_ATTRS_IN_A_LINE = 6, FEW_ATTRS = 16 };

static md_status find_repeat(md_arena *scratch, const md_attrs *attrs, bool *out_has_repeat) {
    md_map seen = {0};
    *out_has_repeat = false;
    for (size_t i = 0; i < attrs->count && !*out_has_repeat; i++) {
        const md_attr *attr = &attrs->items[i];
        if (attrs->count <= FEW_ATTRS) {
            *out_has_repeat = md_attrs_find_str(attrs, attr->name) != attr;
        } else {
            *out_has_repeat = md_map_get(&seen, attr->name) != NULL;
            MD_TRY(md_map_put(&seen, scratch, attr->name, attr));
        }
    }
    return MD_OK;
}

static md_status check_record(md_arena *scratch, const md_attrs *record, bool *out_misleads) {
    md_attr_kind kind;
    bool is_list;
    *out_misleads =
        md_attrs_find(record, "nodes") || md_attrs_find(record, "dtype") ||
        md_attrs_find(record, "ref") ||
        (record->count == 1 && md_metadef_parse_kind(record->items[0].name, &kind, &is_list));
    return *out_misleads ? MD_OK : find_repeat(scratch, record, out_misleads);
}

static md_tensor numbers_of(const md_attr *attr) {
    md_dtype dtype = attr->kind == MD_ATTR_INT ? MD_INT64 : MD_FLOAT32;
    return (md_tensor){.dtype = dtype, .count = attr->count, .data = attr->data};
}

static bool has_defined_kind(const md_attr *attr, const md_opdef *def) {
    md_attr_kind kind;
    bool is_list;
    return def && md_opdef_attr_kind(def, attr->name, &kind, &is_list);
}

/* jq saves 2.0 as 2, so where only its form makes an attribute a float, a note says so too. */
static md_status note_whole_floats(md_metadef_writer *writer, const md_attr *attr,
                                   md_attrs_owner owner) {
    if (attr->kind != MD_ATTR_FLOAT || !owner.scope || has_defined_kind(attr, owner.def))
        return MD_OK;
    for (size_t i = 0; i < attr->count; i++)
        if (attr->floats[i] != truncf(attr->floats[i]))
            return MD_OK;
    MD_PUSH(writer->scratch, &writer->notes, (md_note){md_place_in(owner.place, "float")});
    return MD_OK;
}

static md_status check_bare_form(md_arena *scratch, const md_attr *attr, const md_opdef *def,
                                 bool *out_misleads) {
    md_attr_kind kind;
    bool is_list;
    if (def && md_opdef_attr_kind(def, attr->name, &kind, &is_list))
        *out_misleads = kind != attr->kind || is_list != attr->is_list;
    else
        *out_misleads = !attr->count && attr->kind != MD_ATTR_INT;
    *out_misleads |= attr->kind == MD_ATTR_TYPE;
    const md_tensor numbers = numbers_of(attr);
    for (size_t i = 0; i < attr->count && !*out_misleads; i++) {
        /* Quotes are not enough: a tool that saves the file again may drop those of "1e3". */
        if (attr->kind == MD_ATTR_STRING)
            *out_misleads = md_metadef_scalar_kind(attr->strings[i]) != MD_ATTR_STRING;
        else if (attr->kind == MD_ATTR_RECORD)
            MD_TRY(check_record(scratch, &attr->records[i], out_misleads));
        else if (attr->kind <= MD_ATTR_FLOAT && md_metadef_needs_quotes(&numbers, i))
            *out_misleads = !has_defined_kind(attr, def);
    }
    return MD_OK;
}

static md_yaml_style style_of_attr(const md_attr *attr) {
    bool is_nested = attr->kind == MD_ATTR_GRAPH || attr->kind == MD_ATTR_RECORD;
    return is_nested && attr->count ? MD_YAML_BLOCK : MD_YAML_FLOW;
}

static md_yaml_style style_of_attrs(const md_attrs *attrs) {
    for (size_t i = 0; i < attrs->count; i++)
        if (i == MOST_ATTRS_IN_A_LINE || style_of_attr(&attrs->items[i]) == MD_YAML_BLOCK)
            return MD_YAML_BLOCK;
    return MD_YAML_FLOW;
}

static md_status write_item(md_metadef_writer *writer, const md_attr *attr, size_t index,
                            md_attrs_owner owner) {
    md_yaml_writer *yaml = writer->yaml;
    const md_tensor numbers = numbers_of(attr);
    switch (attr->kind) {
    case MD_ATTR_INT:
        if (md_dtype_of_code(attr->ints[index]) && md_metadef_is_dtype_attr(owner.def, attr->name))
            md_yaml_put_plain(yaml, md_dtype_name(md_dtype_of_code(attr->ints[index])));
        else
            md_metadef_write_element(yaml, &numbers, index);
        return MD_OK;
    case MD_ATTR_FLOAT:
        md_metadef_write_element(yaml, &numbers, index);
        return MD_OK;
    case MD_ATTR_STRING:
        md_yaml_put_str(yaml, attr->strings[index]);
        return MD_OK;
    default:
        break;
    }
    md_place place = md_place_at(owner.place, index);
    if (attr->kind == MD_ATTR_GRAPH)
        return md_metadef_write_graph(writer, attr->graphs[index], place, owner.scope);
    if (attr->kind == MD_ATTR_RECORD)
        return md_metadef_write_attrs(writer, &attr->records[index],
                                      (md_attrs_owner){.place = place, .name = owner.name});
    md_yaml_begin_map(yaml, MD_YAML_FLOW);
    if (attr->kind == MD_ATTR_TENSOR)
        MD_TRY(md_metadef_write_tensor(writer, attr->tensors[index], place, owner.name));
    else if (attr->types[index])
        MD_TRY(md_metadef_write_type(writer, attr->types[index], place));
    md_yaml_end(yaml);
    return MD_OK;
}

/* Here the owner's place is the attribute's own. */
static md_status write_attr(md_metadef_writer *writer, const md_attr *attr, md_attrs_owner owner) {
    md_yaml_writer *yaml = writer->yaml;
    const char *kind = md_attr_kind_name(attr->kind, attr->is_list);
    MD_TRY(md_metadef_write_meta(writer, attr->meta, owner.place, NULL));
    md_yaml_put_key_str(yaml, attr->name);
    if (attr->reference.size) {
        md_yaml_begin_map(yaml, MD_YAML_FLOW);
        md_yaml_put_str_at(yaml, "ref", attr->reference);
        md_yaml_put_str_at(yaml, "kind", md_str_of(kind));
        md_yaml_end(yaml);
        return MD_OK;
    }
    bool states_kind;
    MD_TRY(check_bare_form(writer->scratch, attr, owner.def, &states_kind));
    MD_TRY(note_whole_floats(writer, attr, owner));
    if (states_kind) {
        md_yaml_begin_map(yaml, style_of_attr(attr));
        md_yaml_put_key(yaml, kind);
    }
    if (attr->is_list)
        md_yaml_begin_list(yaml, style_of_attr(attr));
    else if (!attr->count)
        md_yaml_put_plain(yaml, "null");
    for (size_t i = 0; i < attr->count; i++)
        MD_TRY(write_item(writer, attr, i, owner));
    if (attr->is_list)
        md_yaml_end(yaml);
    if (states_kind)
        md_yaml_end(yaml);
    return MD_OK;
}

static md_status write_map(md_metadef_writer *writer, const md_attrs *attrs, md_attrs_owner owner) {
    md_yaml_begin_map(writer->yaml, style_of_attrs(attrs));
    for (size_t i = 0; i < attrs->count; i++) {
        md_attrs_owner inner = owner;
        inner.place = md_place_of(owner.place, "attr", attrs->items[i].name);
        MD_TRY(write_attr(writer, &attrs->items[i], inner));
    }
    md_yaml_end(writer->yaml);
    return MD_OK;
}

md_status md_metadef_write_attrs(md_metadef_writer *writer, const md_attrs *attrs,
                                 md_attrs_owner owner) {
    bool has_repeat;
    MD_TRY(find_repeat(writer->scratch, attrs, &has_repeat));
    if (!has_repeat)
        return write_map(writer, attrs, owner);
    md_yaml_begin_list(writer->yaml, MD_YAML_BLOCK);
    for (size_t i = 0; i < attrs->count; i++) {
        md_attrs_owner inner = owner;
        inner.place = md_place_at(owner.place, i);
        MD_TRY(write_map(writer, &(md_attrs){&attrs->items[i], 1, 1}, inner));
    }
    md_yaml_end(writer->yaml);
    return MD_OK;
}

md_status md_metadef_write_meta(md_metadef_writer *writer, const md_attrs *meta, md_place place,
                                const char *const *shown_keys) {
    if (!meta || !meta->count)
        return MD_OK;
    md_attrs hidden = *meta;
    for (const char *const *key = shown_keys; key && *key; key++) {
        const md_attr *shown = md_attrs_find(meta, *key);
        if (!shown)
            continue;
        MD_TRY(write_attr(writer, shown, (md_attrs_owner){.place = md_place_in(place, *key)}));
        md_attrs rest;
        MD_TRY(md_attrs_copy(writer->scratch, &hidden, &rest));
        md_attrs_remove(&rest, *key);
        hidden = rest;
    }
    if (hidden.count)
        MD_PUSH(writer->scratch, &writer->notes, (md_note){place, hidden});
    return MD_OK;
}
