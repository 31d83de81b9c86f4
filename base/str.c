#include "base/str.h"

#include "base/number.h"

int md_str_compare(md_str a, md_str b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool md_str_starts_with(md_str text, const char *prefix) {
    for (size_t i = 0; prefix[i]; i++)
        if (i == text.size || text.data[i] != prefix[i])
            return false;
    return true;
}

bool md_str_ends_with(md_str text, const char *suffix) {
    size_t size = strlen(suffix);
    return size <= text.size && md_str_is(md_str_slice(text, text.size - size, text.size), suffix);
}

size_t md_str_find(md_str text, md_str part) {
    if (part.size == 0)
        return 0;
    const char *found = text.size ? memmem(text.data, text.size, part.data, part.size) : NULL;
    return found ? (size_t)(found - text.data) : MD_STR_NOT_FOUND;
}

size_t md_str_find_last(md_str text, char byte) {
    const char *found = text.size ? memrchr(text.data, byte, text.size) : NULL;
    return found ? (size_t)(found - text.data) : MD_STR_NOT_FOUND;
}

md_str md_str_slice(md_str text, size_t start, size_t end) {
    if (end > text.size)
        end = text.size;
    return start < end ? (md_str){text.data + start, end - start} : MD_STR("");
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

md_str md_str_trim(md_str text) {
    size_t start = 0;
    size_t end = text.size;
    while (start < end && is_blank(text.data[start]))
        start++;
    while (start < end && is_blank(text.data[end - 1]))
        end--;
    return md_str_slice(text, start, end);
}

md_str md_str_cut(md_str *rest, char separator) {
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    md_str head = md_str_slice(*rest, 0, found ? (size_t)(found - rest->data) : rest->size);
    *rest = md_str_slice(*rest, head.size + 1, rest->size);
    return head;
}

md_status md_str_copy(md_arena *arena, md_str text, md_str *out_copy) {
    return md_str_join(arena, text, "", MD_STR(""), out_copy);
}

md_status md_str_join(md_arena *arena, md_str first, const char *separator, md_str second,
                      md_str *out_text) {
    const md_str parts[] = {first, md_str_of(separator), second};
    char *data;
    MD_NEW(arena, data, parts[0].size + parts[1].size + parts[2].size + 1);
    size_t size = 0;
    for (size_t i = 0; i < MD_COUNT_OF(parts); i++) {
        if (parts[i].size)
            memcpy(data + size, parts[i].data, parts[i].size);
        size += parts[i].size;
    }
    *out_text = (md_str){data, size};
    return MD_OK;
}

md_status md_str_format_v(md_arena *arena, md_str *out_text, const char *format,
                          va_list arguments) {
    char usual[256];
    size_t size = md_format_v(usual, sizeof usual, format, arguments);
    if (size < sizeof usual)
        return md_str_copy(arena, (md_str){usual, size}, out_text);
    char *data;
    MD_NEW(arena, data, size + 1);
    md_format_v(data, size + 1, format, arguments);
    *out_text = (md_str){data, size};
    return MD_OK;
}

md_status md_str_format(md_arena *arena, md_str *out_text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_status status = md_str_format_v(arena, out_text, format, arguments);
    va_end(arguments);
    return status;
}
