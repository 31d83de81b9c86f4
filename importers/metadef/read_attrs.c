/* Reads attributes, and the notes that are written in their form. */
#include "importers/metadef/reader.h"

#include "ir/view.h"

typedef struct attr_form {
    md_attr_kind kind;
    bool is_list;
} attr_form;

static md_attr_kind kind_of_item(const md_yaml *item) {
    if (item->kind == MD_YAML_SCALAR)
        return item->is_plain ? md_metadef_scalar_kind(md_yaml_str(item)) : MD_ATTR_STRING;
    if (md_yaml_get(item, "nodes"))
        return MD_ATTR_GRAPH;
    return md_yaml_get(item, "dtype") ? MD_ATTR_TENSOR : MD_ATTR_RECORD;
}

/* Where a number is expected, it may stand in quotes. */
static md_attr_kind kind_of_number(const md_yaml *item) {
    return item->kind == MD_YAML_SCALAR ? md_metadef_scalar_kind(md_yaml_str(item))
                                        : kind_of_item(item);
}

/* Whether a value is plainly not of the form that the definition gives it. */
static bool is_slip(const md_opdef *def, md_str name, const md_yaml *value) {
    attr_form form;
    if (!def || !md_opdef_attr_kind(def, name, &form.kind, &form.is_list))
        return false;
    if (value->kind == MD_YAML_LIST && !form.is_list)
        return true;
    for (size_t i = 0; form.kind <= MD_ATTR_FLOAT && i < md_yaml_item_count(value); i++)
        if (kind_of_number(md_yaml_item(value, i)) > form.kind)
            return true;
    return false;
}

/* The definition decides where there is one, so that "sigma: 2" is a float. */
static md_status guess_form(const md_opdef *def, md_str name, const md_yaml *value,
                            attr_form *out_form) {
    bool is_list = value->kind == MD_YAML_LIST;
    if (md_yaml_is_null(value))
        return md_yaml_error(value, "'%.*s' has no value", MD_STR_ARG(name));
    if (def && md_opdef_attr_kind(def, name, &out_form->kind, &out_form->is_list))
        return is_list && !out_form->is_list
                   ? md_yaml_error(value, "'%.*s' takes one %s, and not a list", MD_STR_ARG(name),
                                   md_attr_kind_name(out_form->kind, false))
                   : MD_OK;
    /* Of the kinds that a scalar may have, each can stand for those before it. */
    *out_form = (attr_form){MD_ATTR_INT, is_list};
    for (size_t i = 0; i < md_yaml_item_count(value); i++) {
        const md_yaml *item = md_yaml_item(value, i);
        if (item->kind == MD_YAML_LIST)
            return md_yaml_error(item, "an attribute cannot hold a list of lists");
        md_attr_kind kind = kind_of_item(item);
        out_form->kind = kind > out_form->kind ? kind : out_form->kind;
    }
    return MD_OK;
}

static md_status guess_noted_form(const md_metadef_reader *reader, md_attrs_context context,
                                  md_str name, const md_yaml *value, attr_form *out_form) {
    MD_TRY(guess_form(context.def, name, value, out_form));
    if (out_form->kind == MD_ATTR_INT && !context.def &&
        md_word_map_get(&reader->notes, md_place_in(context.place, "float")))
        out_form->kind = MD_ATTR_FLOAT;
    return MD_OK;
}

static md_status read_item(md_metadef_reader *reader, const md_yaml *item, md_attrs_context context,
                           md_attr *attr, size_t index) {
    if (attr->kind == MD_ATTR_INT && md_metadef_is_dtype_attr(context.def, attr->name) &&
        md_metadef_scalar_kind(md_yaml_str(item)) != MD_ATTR_INT) {
        md_dtype dtype;
        MD_TRY(md_metadef_read_dtype(item, &dtype));
        attr->ints[index] = dtype;
        return MD_OK;
    }
    md_tensor numbers = {attr->kind == MD_ATTR_INT ? MD_INT64 : MD_FLOAT32, .count = attr->count,
                         .data = attr->data};
    if (attr->kind == MD_ATTR_INT || attr->kind == MD_ATTR_FLOAT)
        return md_metadef_read_number(item, &numbers, index);
    md_place place = md_place_at(context.place, index);
    switch (attr->kind) {
    case MD_ATTR_STRING:
        return md_metadef_read_str(reader->arena, item, &attr->strings[index]);
    case MD_ATTR_TENSOR:
        MD_TRY(md_yaml_check_keys(item, MD_TENSOR_KEYS));
        return md_metadef_read_tensor(reader, item, place, &attr->tensors[index]);
    case MD_ATTR_GRAPH:
        return md_metadef_read_graph(reader, item, place, context.scope, &attr->graphs[index]);
    case MD_ATTR_TYPE:
        MD_TRY(md_metadef_read_lone_type(reader, item, place, &attr->types[index]));
        if (!attr->types[index])
            attr->types[index] = &md_type_unknown;
        return MD_OK;
    default:
        return md_metadef_read_attrs(reader, item, (md_attrs_context){place},
                                     &attr->records[index]);
    }
}

static md_status read_reference(md_arena *arena, md_str name, const md_yaml *map, md_attrs *attrs,
                                md_attr **out_attr) {
    const md_yaml *kind;
    attr_form form;
    MD_TRY(md_yaml_check_keys(map, "ref kind"));
    MD_TRY(md_yaml_require(map, "kind", &kind));
    if (!md_metadef_parse_kind(md_yaml_str(kind), &form.kind, &form.is_list))
        return md_yaml_error(kind, "expected a kind, such as 'int' or 'floats'");
    MD_TRY(md_attrs_add(arena, attrs, name, form.kind, form.is_list, 0, out_attr));
    MD_TRY(md_metadef_read_str_at(arena, map, "ref", &(*out_attr)->reference));
    return (*out_attr)->reference.size ? MD_OK : md_yaml_error(map, "'ref' needs a name");
}

/* Here the context's place is the attribute's own. */
static md_status read_attr(md_metadef_reader *reader, md_str name, const md_yaml *value,
                           md_attrs_context context, md_attrs *attrs) {
    md_attr *attr = NULL;
    if (md_yaml_get(value, "ref")) {
        MD_TRY(read_reference(reader->arena, name, value, attrs, &attr));
        return md_metadef_read_note(reader, context.place, &attr->meta);
    }
    attr_form form;
    if (reader->model->keeps_slips && is_slip(context.def, name, value))
        context.def = NULL;
    if (value->kind == MD_YAML_MAP && value->count == 1 &&
        md_metadef_parse_kind(md_yaml_str(md_yaml_key(value, 0)), &form.kind, &form.is_list))
        value = md_yaml_value(value, 0);
    else
        MD_TRY(guess_noted_form(reader, context, name, value, &form));
    size_t count = form.is_list ? md_yaml_item_count(value) : 1;
    MD_TRY(md_attrs_add(reader->arena, attrs, name, form.kind, form.is_list, count, &attr));
    for (size_t i = 0; i < count; i++)
        MD_TRY(read_item(reader, form.is_list ? md_yaml_item(value, i) : value, context, attr, i));
    return md_metadef_read_note(reader, context.place, &attr->meta);
}

static md_status read_map(md_metadef_reader *reader, const md_yaml *map, md_attrs_context context,
                          md_attrs *attrs) {
    MD_TRY(md_yaml_expect(map, MD_YAML_MAP));
    for (size_t i = 0; i < map->count; i++) {
        md_str name;
        MD_TRY(md_metadef_read_str(reader->arena, md_yaml_key(map, i), &name));
        md_attrs_context inner = context;
        inner.place = md_place_of(context.place, "attr", name);
        MD_TRY(read_attr(reader, name, md_yaml_value(map, i), inner, attrs));
    }
    return MD_OK;
}

md_status md_metadef_read_attrs(md_metadef_reader *reader, const md_yaml *item,
                                md_attrs_context context, md_attrs *attrs) {
    if (md_yaml_is_null(item))
        return MD_OK;
    /* Notes lead to notes, so the depth of the YAML is no bound. */
    if (++reader->depth > MD_YAML_DEEPEST)
        return md_yaml_error(item, "nested deeper than %d levels", MD_YAML_DEEPEST);
    for (size_t i = 0; i < md_yaml_item_count(item); i++) {
        md_attrs_context inner = context;
        if (item->kind == MD_YAML_LIST)
            inner.place = md_place_at(context.place, i);
        MD_TRY(read_map(reader, md_yaml_item(item, i), inner, attrs));
    }
    reader->depth--;
    return MD_OK;
}

md_status md_metadef_read_meta(md_metadef_reader *reader, md_place place, const md_yaml *map,
                               const char *const *shown_keys, md_attrs *meta) {
    const md_yaml *note = md_word_map_get(&reader->notes, place);
    if (note) {
        /* A note is used once, so that no loop among notes is followed. */
        MD_TRY(md_word_map_put(&reader->notes, reader->scratch, place, NULL));
        md_attrs_context context = {md_place_in(place, "note")};
        MD_TRY_IN(md_metadef_read_attrs(reader, note, context, meta), "the weights file's notes");
    }
    for (const char *const *key = shown_keys; key && *key; key++) {
        const md_yaml *value = md_yaml_get(map, *key);
        if (!md_yaml_is_null(value))
            MD_TRY(read_attr(reader, md_str_of(*key), value,
                             (md_attrs_context){md_place_in(place, *key)}, meta));
    }
    return MD_OK;
}

md_status md_metadef_read_note(md_metadef_reader *reader, md_place place,
                               const md_attrs **out_meta) {
    md_attrs meta = {0};
    *out_meta = NULL;
    MD_TRY(md_metadef_read_meta(reader, place, NULL, NULL, &meta));
    if (meta.count)
        MD_NEED(*out_meta = md_arena_copy(reader->arena, &meta, 1, sizeof meta));
    return MD_OK;
}
