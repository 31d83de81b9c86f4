#include "formats/json_write.h"

#include "base/text.h"
#include "base/unicode.h"

json_t *md_json_string(const md_allocator *allocator, md_str text) {
    if (md_utf8_is_valid(text))
        return json_stringn(text.size ? text.data : "", text.size);
    md_text valid;
    md_text_init(&valid, allocator);
    while (text.size) {
        uint32_t code_point;
        size_t width = md_utf8_decode(text, &code_point);
        if (width)
            md_text_add_str(&valid, md_str_slice(text, 0, width));
        else
            md_text_format(&valid, "\\x%02x", (unsigned char)text.data[0]);
        text = md_str_slice(text, width ? width : 1, text.size);
    }
    json_t *json = valid.has_failed ? NULL : json_stringn(valid.data, valid.size);
    md_text_deinit(&valid);
    return json;
}

md_status md_json_append(json_t *array, json_t *item) {
    return json_array_append_new(array, item) == 0 ? MD_OK : md_out_of_memory();
}

md_status md_json_set(const md_allocator *allocator, json_t *object, md_str key, json_t *item) {
    json_t *name = md_json_string(allocator, key);
    int result =
        json_object_setn_new(object, json_string_value(name), json_string_length(name), item);
    json_decref(name);
    return result == 0 ? MD_OK : md_out_of_memory();
}

static void release(void *json) {
    json_decref(json);
}

md_status md_json_keep(md_arena *arena, json_t *json, json_t **out_json) {
    MD_NEED(*out_json = json);
    return md_arena_defer(arena, release, json);
}
