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

md_status md_json_append_sizes(md_arena *arena, json_t *array, const md_dim *sizes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        md_text printed;
        md_str name;
        md_text_init(&printed, arena->allocator);
        md_dim_print(&printed, sizes[i]);
        MD_TRY(md_text_finish(&printed, arena, &name));
        if (md_dim_is_constant(sizes[i]))
            MD_TRY(md_json_append(array, json_integer(sizes[i].value)));
        else if (md_dim_is_expressible(sizes[i]))
            MD_TRY(md_json_append(array, md_json_string(arena->allocator, name)));
        else
            MD_TRY(md_json_append(array, json_null()));
    }
    return MD_OK;
}

md_status md_json_append_typed(md_arena *arena, json_t *array, md_str name, const md_type *type) {
    md_str described;
    MD_TRY(md_type_describe(arena, type, &described));
    json_t *entry =
        json_pack("{so so ss? so}", "name", md_json_string(arena->allocator, name), "type",
                  md_json_string(arena->allocator, described), "dtype",
                  type->dtype && type->kind != MD_TYPE_MAP ? md_dtype_name(type->dtype) : NULL,
                  "shape", type->rank == MD_RANK_UNKNOWN ? json_null() : json_array());
    MD_TRY(md_json_append(array, entry));
    return md_json_append_sizes(arena, json_object_get(entry, "shape"), type->dims,
                                type->rank > 0 ? (size_t)type->rank : 0);
}
