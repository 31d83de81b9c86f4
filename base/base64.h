/* Base64, as in RFC 4648. */
#ifndef MD_BASE_BASE64_H
#define MD_BASE_BASE64_H

#include "base/text.h"

void md_base64_encode(md_text *text, md_str bytes);
/* Skips white space. */
MD_MUST_USE md_status md_base64_decode(md_arena *arena, md_str text, md_str *out_bytes);

#endif
