/* A borrowed run of bytes. A model's names may hold NUL and invalid UTF-8, so they are never C
 * strings. A zeroed md_str is empty. */
#ifndef MD_BASE_STR_H
#define MD_BASE_STR_H

#include "base/arena.h"

#include <string.h>

typedef struct md_str {
    const char *data;
    size_t size;
} md_str;

typedef MD_VEC(md_str) md_strs;

#define MD_STR(literal) ((md_str){"" literal, sizeof(literal) - 1})
/* The same, for the initialiser of a constant table. */
#define MD_STR_INIT(literal)                                                                       \
    { "" literal, sizeof(literal) - 1 }
/* The two arguments of "%.*s". */
#define MD_STR_ARG(text) (int)(text).size, (text).data ? (text).data : ""
#define MD_STR_NOT_FOUND SIZE_MAX

static inline md_str md_str_of(const char *text) {
    return (md_str){text, text ? strlen(text) : 0};
}

static inline bool md_str_equal(md_str a, md_str b) {
    /* Names that differ mostly do so at their end, as in "onnx.Add" and "onnx.Mul". */
    return a.size == b.size && (a.size == 0 || (a.data[a.size - 1] == b.data[a.size - 1] &&
                                                memcmp(a.data, b.data, a.size) == 0));
}

static inline bool md_str_is(md_str text, const char *other) {
    if (text.size && other && text.data[0] != other[0])
        return false;
    return md_str_equal(text, md_str_of(other));
}

int md_str_compare(md_str a, md_str b);
bool md_str_starts_with(md_str text, const char *prefix);
bool md_str_ends_with(md_str text, const char *suffix);
size_t md_str_find(md_str text, md_str part);
size_t md_str_find_last(md_str text, char byte);
md_str md_str_slice(md_str text, size_t start, size_t end); /* Both ends are clamped. */
md_str md_str_trim(md_str text);
/* Returns what stands before the first `separator`, and leaves in *rest what follows it. */
md_str md_str_cut(md_str *rest, char separator);

/* These add a NUL after the result, so that its data also serves as a C string. */
MD_MUST_USE md_status md_str_copy(md_arena *arena, md_str text, md_str *out_copy);
MD_MUST_USE md_status md_str_join(md_arena *arena, md_str first, const char *separator,
                                  md_str second, md_str *out_text);
MD_MUST_USE MD_PRINTF(3, 4) md_status
    md_str_format(md_arena *arena, md_str *out_text, const char *format, ...);
MD_MUST_USE md_status md_str_format_v(md_arena *arena, md_str *out_text, const char *format,
                                      va_list arguments);

#endif
