/* UTF-8, and text files in the encodings that editors save. */
#ifndef MD_BASE_UNICODE_H
#define MD_BASE_UNICODE_H

#include "base/str.h"

/* The width of the first character, or 0 if `text` does not start with valid UTF-8. */
size_t md_utf8_decode(md_str text, uint32_t *out_code_point);
/* Writes up to four bytes, and returns how many. */
size_t md_utf8_encode(uint32_t code_point, char *out_bytes);
bool md_utf8_is_valid(md_str text);

/* False for what moves a cursor, breaks a line or reorders the text around it. */
bool md_unicode_is_printable(uint32_t code_point);

/* Drops a byte order mark, and converts UTF-16. Other text is borrowed as it is. */
MD_MUST_USE md_status md_unicode_to_utf8(md_arena *arena, md_str bytes, md_str *out_text);

#endif
