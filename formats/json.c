#include "formats/json.h"

#include "base/text.h"

#include <errno.h>

static md_str without_byte_order_mark(md_str text) {
    return md_str_starts_with(text, "\xef\xbb\xbf") ? md_str_slice(text, 3, text.size) : text;
}

static void release_tree(void *root) {
    json_decref(root);
}

typedef struct feed {
    md_str rest;
    bool lacks_memory;
} feed;

/* Jansson reports most failed allocations as bad syntax, and after some it drops a character and
 * goes on. Only errno tells, and converting a number clears that, so a piece ends with each value.
 */
static size_t next_piece(void *buffer, size_t capacity, void *context) {
    feed *self = context;
    self->lacks_memory |= errno == ENOMEM;
    md_str piece = md_str_slice(self->rest, 0, capacity);
    for (size_t i = 1; i < piece.size; i++)
        if (piece.data[i] == ',' || piece.data[i] == ']' || piece.data[i] == '}')
            piece.size = i;
    if (piece.size)
        memcpy(buffer, piece.data, piece.size);
    self->rest = md_str_slice(self->rest, piece.size, self->rest.size);
    return piece.size;
}

static bool try_to_load(md_str text, json_t **out_root, json_error_t *out_error) {
    feed source = {text};
    errno = 0;
    *out_root =
        json_load_callback(next_piece, &source, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, out_error);
    if (!source.lacks_memory && errno != ENOMEM)
        return true;
    json_decref(*out_root);
    return false;
}

md_status md_json_parse(md_arena *arena, md_str text, json_t **out_root) {
    text = without_byte_order_mark(text);
    json_error_t error;
    /* malloc may also set errno on its way to success, but hardly twice. */
    for (int tries = 1; !try_to_load(text, out_root, &error); tries++)
        if (tries == 2)
            return md_out_of_memory();
    if (*out_root)
        return md_arena_defer(arena, release_tree, *out_root);
    if (json_error_code(&error) == json_error_out_of_memory)
        return md_out_of_memory();
    return md_error(MD_ERR_INVALID, "line %d, column %d: %s", error.line, error.column, error.text);
}

static int append_text(const char *bytes, size_t size, void *text) {
    md_text_add_str(text, (md_str){bytes, size});
    return 0;
}

md_status md_json_print(md_arena *arena, const json_t *value, size_t flags, md_str *out_text) {
    md_text text;
    md_text_init(&text, arena->allocator);
    if (json_dump_callback(value, append_text, &text, flags) != 0)
        text.has_failed = true;
    return md_text_finish(&text, arena, out_text);
}

md_status md_json_text(md_arena *arena, const json_t *value, md_str *out_text) {
    if (json_is_string(value))
        return md_str_copy(arena, md_json_str(value), out_text);
    return md_json_print(arena, value, JSON_ENCODE_ANY | JSON_COMPACT, out_text);
}

bool md_json_starts_object_with(md_str file, const char *part) {
    enum { HEAD_BYTES = 8192 };
    md_str head = md_str_trim(md_str_slice(without_byte_order_mark(file), 0, HEAD_BYTES));
    return md_str_starts_with(head, "{") && md_str_find(head, md_str_of(part)) != MD_STR_NOT_FOUND;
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
