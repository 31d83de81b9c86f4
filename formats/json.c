#include "formats/json.h"

static void release_tree(void *root) {
    json_decref(root);
}

md_status md_json_parse(md_arena *arena, md_str text, json_t **out_root) {
    if (md_str_starts_with(text, "\xef\xbb\xbf"))
        text = md_str_slice(text, 3, text.size);
    json_error_t error;
    size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
    *out_root = json_loadb(text.data ? text.data : "", text.size, flags, &error);
    if (*out_root)
        return md_arena_defer(arena, release_tree, *out_root);
    if (json_error_code(&error) == json_error_out_of_memory)
        return md_out_of_memory();
    return md_error(MD_ERR_INVALID, "line %d, column %d: %s", error.line, error.column, error.text);
}

static const char *type_name(json_type type) {
    switch (type) {
    case JSON_OBJECT:
        return "an object";
    case JSON_ARRAY:
        return "a list";
    case JSON_STRING:
        return "a string";
    case JSON_INTEGER:
        return "an integer";
    default:
        return "of the expected type";
    }
}

md_status md_json_require(const json_t *object, const char *key, json_type type,
                          json_t **out_member) {
    *out_member = json_object_get(object, key);
    if (!*out_member)
        return md_error(MD_ERR_INVALID, "'%s' is missing", key);
    if (json_typeof(*out_member) != type)
        return md_error(MD_ERR_INVALID, "'%s' is not %s", key, type_name(type));
    return MD_OK;
}
