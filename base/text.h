/* A growing buffer of text. A failure is remembered, so a run of appends needs one check. */
#ifndef MD_BASE_TEXT_H
#define MD_BASE_TEXT_H

#include "base/str.h"

typedef struct md_text {
    const md_allocator *allocator;
    char *data; /* Followed by a NUL, once anything has been appended. */
    size_t size;
    size_t capacity;
    bool has_failed;
} md_text;

void md_text_init(md_text *text, const md_allocator *allocator);
void md_text_deinit(md_text *text);
/* A text that ends with `arena`, for callers that return early. */
MD_MUST_USE md_status md_text_create(md_arena *arena, md_text **out_text);
void md_text_clear(md_text *text);

void md_text_add(md_text *text, const char *part);
void md_text_add_str(md_text *text, md_str part);
void md_text_add_char(md_text *text, char byte);
void md_text_add_int(md_text *text, int64_t value);
MD_PRINTF(2, 3) void md_text_format(md_text *text, const char *format, ...);
void md_text_format_v(md_text *text, const char *format, va_list arguments);
/* Safe for a terminal: control characters and invalid UTF-8 become escapes such as \x1b. */
void md_text_add_printable(md_text *text, md_str part);

md_str md_text_str(const md_text *text); /* Borrowed until the next append; NUL-terminated. */
MD_MUST_USE md_status md_text_status(const md_text *text);
/* Copies the text to `arena` and deinitialises it, whatever the outcome. */
MD_MUST_USE md_status md_text_finish(md_text *text, md_arena *arena, md_str *out_text);

#endif
