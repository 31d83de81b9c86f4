/* The attributes of one version of a definition. */
#include "ir/opdef/compile.h"

#define ATTRIBUTE_KEYS                                                                             \
    "name description type default required values validator since until becomes earlier "         \
    "renamed ignored types_output"

typedef struct attribute_type {
    const char *name;
    md_attr_kind kind;
    bool is_list;
} attribute_type;

static const attribute_type attribute_types[] = {
    {"int", MD_ATTR_INT},
    {"ints", MD_ATTR_INT, true},
    {"bool", MD_ATTR_INT},
    {"dtype", MD_ATTR_INT},
    {"float", MD_ATTR_FLOAT},
    {"floats", MD_ATTR_FLOAT, true},
    {"string", MD_ATTR_STRING},
    {"strings", MD_ATTR_STRING, true},
    {"enum", MD_ATTR_STRING},
    {"tensor", MD_ATTR_TENSOR},
    {"tensors", MD_ATTR_TENSOR, true},
    {"sparse_tensor", MD_ATTR_TENSOR},
    {"graph", MD_ATTR_GRAPH},
    {"type", MD_ATTR_TYPE},
    {"record", MD_ATTR_RECORD},
};

static md_status unknown_type(md_arena *arena, const md_yaml *type) {
    md_str known = md_str_of(attribute_types[0].name);
    for (size_t i = 1; i < MD_COUNT_OF(attribute_types); i++)
        MD_TRY(md_str_join(arena, known, " ", md_str_of(attribute_types[i].name), &known));
    return md_expect_word(type, known.data, "attribute type");
}

static bool are_whole_numbers(const md_yaml *values) {
    for (size_t i = 0; i < md_yaml_item_count(values); i++) {
        const md_yaml *item = md_yaml_item(values, i);
        if (item->kind != MD_YAML_SCALAR || !item->is_plain ||
            strspn(item->text, "-0123456789") != item->count)
            return false;
    }
    return true;
}

static md_status read_type(md_arena *arena, md_attr_def *def) {
    const md_yaml *type;
    MD_TRY(md_yaml_require(def->source, "type", &type));
    MD_TRY(md_yaml_to_str(type, &def->type_name));
    size_t i = 0;
    while (!md_str_is(def->type_name, attribute_types[i].name))
        if (++i == MD_COUNT_OF(attribute_types))
            return unknown_type(arena, type);
    def->kind = attribute_types[i].kind;
    def->is_list = attribute_types[i].is_list;
    if (!md_str_is(def->type_name, "enum"))
        return MD_OK;
    const md_yaml *values = md_yaml_get(def->source, "values");
    if (md_yaml_item_count(values) == 0)
        return md_yaml_error(def->source, "an enum needs its 'values'");
    if (are_whole_numbers(values))
        def->kind = MD_ATTR_INT;
    return MD_OK;
}

static md_status read_int(const md_attr_def *def, const md_yaml *node, int64_t *out_value) {
    if (md_str_is(def->type_name, "dtype") && md_dtype_of_name(md_yaml_str(node))) {
        *out_value = md_dtype_of_name(md_yaml_str(node));
        return MD_OK;
    }
    if (!md_str_is(def->type_name, "bool") || are_whole_numbers(node))
        return md_yaml_to_int(node, out_value);
    bool truth;
    MD_TRY(md_yaml_to_bool(node, &truth));
    *out_value = truth;
    return MD_OK;
}

/* Appends one item, unless it belongs to other versions. */
static md_status read_item(const md_attr_def *def, const md_yaml *node, int version,
                           md_attr *attr) {
    bool applies = true;
    double real;
    if (def->kind == MD_ATTR_INT) {
        MD_TRY(read_int(def, node, &attr->ints[attr->count]));
    } else if (def->kind == MD_ATTR_FLOAT) {
        MD_TRY(md_yaml_to_double(node, &real));
        attr->floats[attr->count] = (float)real;
    } else if (def->kind != MD_ATTR_STRING) {
        return md_yaml_error(node, "a value of type %.*s cannot be written in a definition",
                             MD_STR_ARG(def->type_name));
    } else if (md_str_is(def->type_name, "enum")) {
        MD_TRY(md_read_versioned(node, version, &attr->strings[attr->count], &applies));
    } else {
        MD_TRY(md_yaml_to_str(node, &attr->strings[attr->count]));
    }
    attr->count += applies;
    return MD_OK;
}

static md_status read_value(md_arena *arena, const md_attr_def *def, const char *key, bool is_list,
                            int version, const md_attr **out_attr) {
    const md_yaml *node = md_yaml_get(def->source, key);
    if (md_yaml_is_null(node))
        return MD_OK;
    MD_TRY(md_yaml_expect(node, is_list ? MD_YAML_LIST : MD_YAML_SCALAR));
    md_attrs holder = {0};
    md_attr *attr;
    size_t count = md_yaml_item_count(node);
    MD_TRY(md_attrs_add(arena, &holder, def->name, def->kind, is_list, count, &attr));
    attr->count = 0;
    for (size_t i = 0; i < count; i++)
        MD_TRY(read_item(def, md_yaml_item(node, i), version, attr));
    if (attr->count == 0 && count > 0)
        return md_yaml_error(node, "'%s' holds nothing at version %d", key, version);
    *out_attr = attr;
    return MD_OK;
}

static md_status read_values(md_arena *arena, md_attr_def *def, int version) {
    MD_TRY(read_value(arena, def, "values", true, version, &def->values));
    MD_TRY(read_value(arena, def, "default", def->is_list, version, &def->fallback));
    MD_TRY(read_value(arena, def, "earlier", def->is_list, version, &def->earlier));
    if (def->fallback && !md_attr_def_allows(def, def->fallback))
        return md_yaml_error(md_yaml_get(def->source, "default"),
                             "the default of '%.*s' is not among its values",
                             MD_STR_ARG(def->name));
    if (def->fallback || def->is_required || !md_str_is(def->type_name, "enum"))
        return MD_OK;
    md_attr *first = md_arena_copy(arena, def->values, 1, sizeof *first);
    MD_NEED(first);
    first->is_list = false;
    first->count = 1;
    def->fallback = first;
    return MD_OK;
}

static md_status read_attribute(md_arena *arena, md_attr_def *def, int version) {
    MD_TRY(read_type(arena, def));
    MD_TRY(md_read_flag(def->source, "required", version, &def->is_required));
    MD_TRY(md_read_flag(def->source, "ignored", version, &def->is_ignored));
    MD_TRY(md_read_flag(def->source, "types_output", version, &def->types_output));
    def->becomes = md_yaml_str(md_yaml_get(def->source, "becomes"));
    def->renamed = md_yaml_get(def->source, "renamed");
    if (def->renamed)
        MD_TRY(md_yaml_expect(def->renamed, MD_YAML_MAP));
    return read_values(arena, def, version);
}

md_status md_attr_defs_compile(md_arena *arena, const md_yaml *list, md_signature *signature) {
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        md_attr_def def = {.source = md_yaml_item(list, i)};
        bool applies;
        MD_TRY(md_read_entry(def.source, ATTRIBUTE_KEYS, signature->version, &def.name, &applies));
        if (!applies)
            continue;
        if (md_signature_attr(signature, def.name))
            return md_yaml_error(def.source, "'%.*s' stands twice", MD_STR_ARG(def.name));
        MD_TRY(read_attribute(arena, &def, signature->version));
        MD_PUSH(arena, &signature->attrs, def);
    }
    return MD_OK;
}
