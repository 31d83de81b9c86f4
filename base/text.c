#include "base/text.h"

#include "base/number.h"
#include "base/unicode.h"

void md_text_init(md_text *text, const md_allocator *allocator) {
    *text = (md_text){.allocator = allocator};
}

void md_text_deinit(md_text *text) {
    md_release(text->allocator, text->data);
    md_text_init(text, text->allocator);
}

static void deinit_text(void *text) {
    md_text_deinit(text);
}

md_status md_text_create(md_arena *arena, md_text **out_text) {
    MD_NEW(arena, *out_text, 1);
    md_text_init(*out_text, arena->allocator);
    return md_arena_defer(arena, deinit_text, *out_text);
}

void md_text_clear(md_text *text) {
    text->size = 0;
    if (text->data)
        text->data[0] = '\0';
}

static bool reserve(md_text *text, size_t extra_bytes) {
    if (text->has_failed)
        return false;
    if (extra_bytes < text->capacity - text->size)
        return true;
    size_t capacity = text->size + text->capacity + extra_bytes + 128;
    char *data = md_resize(text->allocator, text->data, capacity);
    if (!data) {
        text->has_failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void md_text_add_str(md_text *text, md_str part) {
    if (!part.size || !reserve(text, part.size))
        return;
    memcpy(text->data + text->size, part.data, part.size);
    text->size += part.size;
    text->data[text->size] = '\0';
}

void md_text_add(md_text *text, const char *part) {
    md_text_add_str(text, md_str_of(part));
}

void md_text_add_char(md_text *text, char byte) {
    if (!reserve(text, 1))
        return;
    text->data[text->size++] = byte;
    text->data[text->size] = '\0';
}

void md_text_add_int(md_text *text, int64_t value) {
    char digits[24];
    size_t start = sizeof digits;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        digits[--start] = '-';
    md_text_add_str(text, (md_str){digits + start, sizeof digits - start});
}

void md_text_format_v(md_text *text, const char *format, va_list arguments) {
    if (!reserve(text, 64))
        return;
    size_t room = text->capacity - text->size;
    size_t length = md_format_v(text->data + text->size, room, format, arguments);
    if (length >= room) {
        text->data[text->size] = '\0';
        if (!reserve(text, length))
            return;
        md_format_v(text->data + text->size, length + 1, format, arguments);
    }
    text->size += length;
}

void md_text_format(md_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_text_format_v(text, format, arguments);
    va_end(arguments);
}

void md_text_add_printable(md_text *text, md_str part) {
    while (part.size) {
        uint32_t code_point;
        size_t width = md_utf8_decode(part, &code_point);
        if (width && md_unicode_is_printable(code_point))
            md_text_add_str(text, md_str_slice(part, 0, width));
        else if (width > 1)
            md_text_format(text, "\\u%04x", code_point);
        else
            md_text_format(text, "\\x%02x", (unsigned char)part.data[0]);
        part = md_str_slice(part, width ? width : 1, part.size);
    }
}

md_str md_text_str(const md_text *text) {
    return text->size ? (md_str){text->data, text->size} : MD_STR("");
}

md_status md_text_status(const md_text *text) {
    return text->has_failed ? md_out_of_memory() : MD_OK;
}

md_status md_text_finish(md_text *text, md_arena *arena, md_str *out_text) {
    md_status status = md_text_status(text);
    if (!status)
        status = md_str_copy(arena, md_text_str(text), out_text);
    md_text_deinit(text);
    return status;
}
