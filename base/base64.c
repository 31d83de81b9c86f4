#include "base/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void md_base64_encode(md_text *text, md_str bytes) {
    for (size_t at = 0; at < bytes.size; at += 3) {
        md_str group = md_str_slice(bytes, at, at + 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < group.size; i++)
            bits |= (uint32_t)(uint8_t)group.data[i] << (16 - 8 * i);
        char digits[] = "====";
        for (size_t i = 0; i <= group.size; i++)
            digits[i] = alphabet[(bits >> (18 - 6 * i)) & 63];
        md_text_add(text, digits);
    }
}

md_status md_base64_decode(md_arena *arena, md_str text, md_str *out_bytes) {
    char *bytes;
    MD_NEW(arena, bytes, text.size + 1);
    size_t size = 0;
    uint32_t bits = 0;
    int bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] && strchr("= \t\r\n", text.data[i]))
            continue;
        const char *digit = memchr(alphabet, text.data[i], sizeof alphabet - 1);
        if (!digit)
            return md_error(MD_ERR_INVALID, "'%c' is no digit of base64", text.data[i]);
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[size++] = (char)(bits >> bit_count);
        }
    }
    *out_bytes = (md_str){bytes, size};
    return MD_OK;
}
