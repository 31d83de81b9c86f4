#include "base/unicode.h"

static bool is_surrogate(uint32_t code_point) {
    return code_point >= 0xD800 && code_point <= 0xDFFF;
}

size_t md_utf8_decode(md_str text, uint32_t *out_code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    *out_code_point = text.size ? bytes[0] : 0;
    if (text.size == 0 || bytes[0] < 0x80)
        return text.size > 0;
    size_t width = 0;
    while (bytes[0] & (0x80U >> width))
        width++;
    if (width < 2 || width > 4 || width > text.size)
        return 0;
    uint32_t code_point = bytes[0] & (0x7FU >> width);
    for (size_t i = 1; i < width; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code_point = code_point << 6 | (bytes[i] & 0x3FU);
    }
    if (code_point < smallest[width] || code_point > 0x10FFFF || is_surrogate(code_point))
        return 0;
    *out_code_point = code_point;
    return width;
}

size_t md_utf8_encode(uint32_t code_point, char *out_bytes) {
    static const uint32_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t width = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = width - 1; i > 0; i--) {
        out_bytes[i] = (char)(0x80 | (code_point & 0x3F));
        code_point >>= 6;
    }
    out_bytes[0] = (char)(lead[width] | code_point);
    return width;
}

bool md_utf8_is_valid(md_str text) {
    uint32_t code_point;
    for (size_t at = 0, width; at < text.size; at += width) {
        width = md_utf8_decode((md_str){text.data + at, text.size - at}, &code_point);
        if (!width)
            return false;
    }
    return true;
}

bool md_unicode_is_printable(uint32_t code_point) {
    static const uint32_t hidden[][2] = {
        {0x00, 0x1F},     {0x7F, 0x9F},     {0x200E, 0x200F}, {0x2028, 0x202E},
        {0x2066, 0x2069}, {0xFEFF, 0xFEFF}, {0xFFFE, 0xFFFF},
    };
    for (size_t i = 0; i < MD_COUNT_OF(hidden) && code_point >= hidden[i][0]; i++)
        if (code_point <= hidden[i][1])
            return false;
    return true;
}

static uint32_t utf16_unit(md_str bytes, size_t at, bool is_big_endian) {
    const unsigned char *unit = (const unsigned char *)bytes.data + at;
    return (uint32_t)unit[!is_big_endian] << 8 | unit[is_big_endian];
}

static md_status convert_utf16(md_arena *arena, md_str bytes, bool is_big_endian,
                               md_str *out_text) {
    if (bytes.size % 2)
        return md_error(MD_ERR_INVALID, "the UTF-16 text ends in the middle of a character");
    char *data;
    MD_NEW(arena, data, bytes.size / 2 * 3 + 1);
    size_t size = 0;
    for (size_t at = 0; at < bytes.size; at += 2) {
        uint32_t code_point = utf16_unit(bytes, at, is_big_endian);
        if (is_surrogate(code_point)) {
            at += 2;
            uint32_t low = at < bytes.size ? utf16_unit(bytes, at, is_big_endian) : 0;
            if (code_point >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
                return md_error(MD_ERR_INVALID, "invalid UTF-16 at byte %zu", at);
            code_point = 0x10000 + ((code_point - 0xD800) << 10) + (low - 0xDC00);
        }
        size += md_utf8_encode(code_point, data + size);
    }
    *out_text = (md_str){data, size};
    return MD_OK;
}

md_status md_unicode_to_utf8(md_arena *arena, md_str bytes, md_str *out_text) {
    md_str start = md_str_slice(bytes, 0, 4);
    if (md_str_equal(start, MD_STR("\xFF\xFE\0\0")) || md_str_equal(start, MD_STR("\0\0\xFE\xFF")))
        return md_error(MD_ERR_UNSUPPORTED, "the text is in UTF-32; save it as UTF-8");
    bool is_big_endian = md_str_starts_with(bytes, "\xFE\xFF");
    if (is_big_endian || md_str_starts_with(bytes, "\xFF\xFE"))
        MD_TRY(convert_utf16(arena, md_str_slice(bytes, 2, bytes.size), is_big_endian, &bytes));
    /* A tool that takes the mark for text adds another. */
    while (md_str_starts_with(bytes, "\xEF\xBB\xBF"))
        bytes = md_str_slice(bytes, 3, bytes.size);
    *out_text = bytes;
    return MD_OK;
}
