#include "pipeline/describe.h"

#include <math.h>

static md_status put(md_arena *arena, json_t *object, const char *key, json_t *item) {
    return md_json_set(arena->allocator, object, md_str_of(key), item);
}

static md_status put_text(md_arena *arena, json_t *object, const char *key, md_str text) {
    return text.size ? put(arena, object, key, md_json_string(arena->allocator, text)) : MD_OK;
}

/* A part as it was written, with every scalar as a string. NULL for lack of memory. */
static json_t *json_of_yaml(md_arena *arena, const md_yaml *node) {
    if (node->kind == MD_YAML_SCALAR)
        return md_json_string(arena->allocator, md_yaml_str(node));
    json_t *json = node->kind == MD_YAML_MAP ? json_object() : json_array();
    md_status status = MD_OK;
    for (size_t i = 0; !status && i < node->count; i++) {
        if (node->kind == MD_YAML_MAP)
            status = md_json_set(arena->allocator, json, md_yaml_str(md_yaml_key(node, i)),
                                 json_of_yaml(arena, md_yaml_value(node, i)));
        else
            status = md_json_append(json, json_of_yaml(arena, &node->items[i]));
    }
    if (!status)
        return json;
    md_status_free(status);
    json_decref(json);
    return NULL;
}

static md_status put_yaml(md_arena *arena, json_t *object, const char *key, const md_yaml *node) {
    return node ? put(arena, object, key, json_of_yaml(arena, node)) : MD_OK;
}

static json_t *json_of_item(md_arena *arena, const md_attr *attr, size_t index) {
    if (attr->kind == MD_ATTR_INT)
        return json_integer(attr->ints[index]);
    if (attr->kind == MD_ATTR_STRING)
        return md_json_string(arena->allocator, attr->strings[index]);
    float value = attr->floats[index];
    return isfinite(value) ? json_real(value) : json_sprintf("%g", value);
}

static md_status put_attr(md_arena *arena, json_t *object, const char *key, const md_attr *attr) {
    if (!attr)
        return MD_OK;
    MD_TRY(put(arena, object, key, attr->is_list ? json_array() : json_of_item(arena, attr, 0)));
    for (size_t i = 0; attr->is_list && i < attr->count; i++)
        MD_TRY(md_json_append(json_object_get(object, key), json_of_item(arena, attr, i)));
    return MD_OK;
}

static md_status append_ports(md_arena *arena, const md_port_defs *ports, const char *shape_key,
                              json_t *array) {
    for (size_t i = 0; i < ports->count; i++) {
        const md_port_def *port = &ports->items[i];
        json_t *entry = json_pack(
            "{so s[] sb sb sb si si}", "name", md_json_string(arena->allocator, port->name),
            "dtypes", "optional", port->is_optional, "variadic", port->is_variadic, "mixed",
            port->is_mixed, "min_ndim", port->min_rank, "max_ndim", port->max_rank);
        MD_TRY(md_json_append(array, entry));
        MD_TRY(put_text(arena, entry, "type_variable", port->variable));
        MD_TRY(put_yaml(arena, entry, shape_key, md_yaml_get(port->source, shape_key)));
        md_strs names = {0};
        MD_TRY(md_type_set_names(arena, &port->types, &names));
        for (size_t j = 0; j < names.count; j++)
            MD_TRY(
                md_json_append(json_object_get(entry, "dtypes"), json_string(names.items[j].data)));
    }
    return MD_OK;
}

static md_status append_signature(md_arena *arena, const md_signature *signature, json_t *array) {
    json_t *form = json_pack("{si s[] s[] s[]}", "version", signature->version, "inputs", "outputs",
                             "attributes");
    MD_TRY(md_json_append(array, form));
    MD_TRY(
        append_ports(arena, &signature->inputs, "symbolic_shape", json_object_get(form, "inputs")));
    MD_TRY(append_ports(arena, &signature->outputs, "shape_inference",
                        json_object_get(form, "outputs")));
    for (size_t i = 0; i < signature->attrs.count; i++) {
        const md_attr_def *attr = &signature->attrs.items[i];
        json_t *entry =
            json_pack("{so ss sb}", "name", md_json_string(arena->allocator, attr->name), "type",
                      attr->type_name.data, "required", attr->is_required);
        MD_TRY(md_json_append(json_object_get(form, "attributes"), entry));
        MD_TRY(put_attr(arena, entry, "default", attr->fallback));
        MD_TRY(put_attr(arena, entry, "values", attr->values));
        MD_TRY(put_yaml(arena, entry, "validator", md_yaml_get(attr->source, "validator")));
        MD_TRY(put_text(arena, entry, "becomes", attr->becomes));
    }
    return MD_OK;
}

md_status md_opdef_append_json(md_arena *arena, const md_opdef *def, json_t *array) {
    json_t *entry =
        json_pack("{so sb sb sb}", "name", md_json_string(arena->allocator, def->name), "builtin",
                  def->is_builtin, "random", def->is_random, "commutative", def->is_commutative);
    MD_TRY(md_json_append(array, entry));
    MD_TRY(put_text(arena, entry, "category", def->category));
    MD_TRY(put_text(arena, entry, "formula", def->formula));
    MD_TRY(put_text(arena, entry, "binds", def->binds));
    if (def->until)
        MD_TRY(put(arena, entry, "until", json_integer(def->until)));
    MD_TRY(put_yaml(arena, entry, "reference",
                    md_yaml_get(md_yaml_get(def->source, "semantic"), "reference")));
    MD_TRY(put_yaml(arena, entry, "precision_profile", def->precision_profile));
    MD_TRY(put_yaml(arena, entry, "backend", def->backend));
    MD_TRY(put_yaml(arena, entry, "cost", md_yaml_get(def->source, "cost")));
    MD_TRY(put_yaml(arena, entry, "fusion", def->fusion));
    MD_TRY(put(arena, entry, "versions", json_array()));
    for (size_t i = 0; i < def->signatures.count; i++)
        MD_TRY(
            append_signature(arena, &def->signatures.items[i], json_object_get(entry, "versions")));
    return MD_OK;
}
