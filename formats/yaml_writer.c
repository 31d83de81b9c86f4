#include "formats/yaml_writer.h"

#include "base/base64.h"
#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <strings.h>

enum {
    /* Lines break by count and not by width, so that changed values move nothing in a diff. */
    ITEMS_PER_LINE = 32,
    /* A key without "?" may take 1024 characters, and one byte may take four. */
    LONGEST_SIMPLE_KEY = 250,
};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte) {
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static bool is_reserved_word(md_str text) {
    static const char *const words[] = {"no", "on", "off", "yes", "null", "true", "false"};
    for (size_t i = 0; text.size <= 5 && i < MD_COUNT_OF(words); i++)
        if (strlen(words[i]) == text.size && strncasecmp(words[i], text.data, text.size) == 0)
            return true;
    return false;
}

/* For text that starts with a digit: whether some parser could see a number or a date in it. */
static bool may_be_number(md_str text) {
    if (text.size > 1 && text.data[0] == '0' && is_one_of(text.data[1], "xXoObB"))
        return true;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '*' || (is_letter(text.data[i]) && !is_one_of(text.data[i], "eEtTzZ")))
            return false;
    return true;
}

/* The width of the character at `at` if it may stand unescaped, and otherwise 0. */
static size_t printable_width(md_str text, size_t at) {
    if ((uint8_t)text.data[at] < 0x80)
        return text.data[at] >= ' ' && text.data[at] != 0x7F;
    uint32_t code;
    size_t width = md_utf8_decode(md_str_slice(text, at, text.size), &code);
    bool is_barred = !width || code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
    return is_barred || !md_unicode_is_printable(code) ? 0 : width;
}

static bool may_be_plain(md_str text, bool is_in_flow) {
    if (!text.size || is_one_of(text.data[text.size - 1], " :") || is_reserved_word(text))
        return false;
    char first = text.data[0];
    bool starts_a_word = is_letter(first) || first == '_' || first == '/' || (uint8_t)first >= 0x80;
    if (is_digit(first) ? may_be_number(text) : !starts_a_word)
        return false;
    for (size_t at = 0, width; at < text.size; at += width) {
        char byte = text.data[at];
        width = 1;
        if (is_letter(byte) || is_digit(byte) || byte == '_' || byte == '/' || byte == '.')
            continue;
        width = printable_width(text, at);
        if (!width || byte == '#' || (byte == ':' && text.data[at + 1] == ' ') ||
            (is_in_flow && is_one_of(byte, ",[]{}?")))
            return false;
    }
    return true;
}

static void add_escape(md_text *text, uint32_t code) {
    if (code == '"' || code == '\\')
        md_text_add(text, code == '"' ? "\\\"" : "\\\\");
    else if (code == '\n')
        md_text_add(text, "\\n");
    else if (code <= 0xFF)
        md_text_format(text, "\\x%02x", code);
    else if (code <= 0xFFFF)
        md_text_format(text, "\\u%04x", code);
    else
        md_text_format(text, "\\U%08x", code);
}

static void add_quoted(md_text *text, md_str part) {
    md_text_add_char(text, '"');
    size_t start = 0;
    for (size_t at = 0; at < part.size;) {
        size_t width = printable_width(part, at);
        if (width && part.data[at] != '"' && part.data[at] != '\\') {
            at += width;
            continue;
        }
        md_text_add_str(text, md_str_slice(part, start, at));
        uint32_t code;
        at += md_utf8_decode(md_str_slice(part, at, part.size), &code);
        add_escape(text, code);
        start = at;
    }
    md_text_add_str(text, md_str_slice(part, start, part.size));
    md_text_add_char(text, '"');
}

/* NULL at the top. Past the limit of depth the text is discarded, so any level will do. */
static md_yaml_level *innermost(md_yaml_writer *writer) {
    return writer->depth ? &writer->levels[(writer->depth - 1) % MD_YAML_DEEPEST] : NULL;
}

static void add_scalar(md_yaml_writer *writer, md_str text) {
    if (may_be_plain(text, writer->depth && innermost(writer)->is_flow)) {
        md_text_add_str(writer->text, text);
    } else if (md_utf8_is_valid(text)) {
        add_quoted(writer->text, text);
    } else {
        md_text_add(writer->text, "!!binary \"");
        md_base64_encode(writer->text, text);
        md_text_add_char(writer->text, '"');
    }
}

static void break_line(md_yaml_writer *writer) {
    md_text_add_char(writer->text, '\n');
    for (size_t i = 1; i < writer->depth; i++)
        md_text_add_str(writer->text, MD_STR("  "));
}

/* Whether the innermost collection is the value of a key, and so starts on a line of its own. */
static bool follows_key(const md_yaml_writer *writer) {
    return writer->depth > 1 && writer->levels[(writer->depth - 2) % MD_YAML_DEEPEST].is_map;
}

static void begin_entry(md_yaml_writer *writer) {
    md_yaml_level *level = innermost(writer);
    size_t index = level->count++;
    if (!level->is_flow) {
        if (index || follows_key(writer))
            break_line(writer);
    } else if (index % ITEMS_PER_LINE) {
        md_text_add_str(writer->text, MD_STR(", "));
    } else if (index) {
        md_text_add_char(writer->text, ',');
        break_line(writer);
    }
}

static void begin_value(md_yaml_writer *writer, bool is_block) {
    const md_yaml_level *level = innermost(writer);
    if (level && !level->is_map) {
        begin_entry(writer);
        if (!level->is_flow)
            md_text_add_str(writer->text, MD_STR("- "));
    } else if (level && !is_block) {
        md_text_add_char(writer->text, ' ');
    }
}

static void begin_collection(md_yaml_writer *writer, bool is_map, md_yaml_style style) {
    bool is_flow = style == MD_YAML_FLOW || (writer->depth && innermost(writer)->is_flow);
    begin_value(writer, !is_flow);
    if (is_flow)
        md_text_add_char(writer->text, is_map ? '{' : '[');
    writer->is_too_deep |= ++writer->depth >= MD_YAML_DEEPEST;
    *innermost(writer) = (md_yaml_level){is_map, is_flow, 0};
}

void md_yaml_begin_map(md_yaml_writer *writer, md_yaml_style style) {
    begin_collection(writer, true, style);
}

void md_yaml_begin_list(md_yaml_writer *writer, md_yaml_style style) {
    begin_collection(writer, false, style);
}

void md_yaml_end(md_yaml_writer *writer) {
    const md_yaml_level *level = innermost(writer);
    if (level->is_flow) {
        md_text_add_char(writer->text, level->is_map ? '}' : ']');
    } else if (!level->count) {
        md_text_add(writer->text, follows_key(writer) ? " " : "");
        md_text_add(writer->text, level->is_map ? "{}" : "[]");
    }
    writer->depth--;
}

void md_yaml_put_key(md_yaml_writer *writer, const char *word) {
    begin_entry(writer);
    md_text_add(writer->text, word);
    md_text_add_char(writer->text, ':');
}

void md_yaml_put_key_str(md_yaml_writer *writer, md_str key) {
    begin_entry(writer);
    bool is_long = key.size > LONGEST_SIMPLE_KEY;
    if (is_long)
        md_text_add(writer->text, "? ");
    add_scalar(writer, key);
    if (is_long)
        break_line(writer);
    md_text_add_char(writer->text, ':');
}

void md_yaml_put_str(md_yaml_writer *writer, md_str text) {
    begin_value(writer, false);
    add_scalar(writer, text);
}

void md_yaml_put_plain(md_yaml_writer *writer, const char *text) {
    begin_value(writer, false);
    md_text_add(writer->text, text);
}

void md_yaml_put_int(md_yaml_writer *writer, int64_t value) {
    begin_value(writer, false);
    md_text_add_int(writer->text, value);
}

static void put_real(md_yaml_writer *writer, double value, md_digits digits) {
    if (!isfinite(value)) {
        md_yaml_put_plain(writer, isnan(value) ? ".nan" : value < 0 ? "-.inf" : ".inf");
        return;
    }
    /* YAML 1.1 knows a float by its point: "1e-05" is a string there. */
    size_t mantissa_size = strcspn(digits.text, "e");
    begin_value(writer, false);
    md_text_add_str(writer->text, (md_str){digits.text, mantissa_size});
    if (!strchr(digits.text, '.'))
        md_text_add(writer->text, ".0");
    md_text_add(writer->text, digits.text + mantissa_size);
}

void md_yaml_put_double(md_yaml_writer *writer, double value) {
    put_real(writer, value, md_digits_of_double(value));
}

void md_yaml_put_float(md_yaml_writer *writer, float value) {
    put_real(writer, value, md_digits_of_float(value));
}

void md_yaml_put_str_at(md_yaml_writer *writer, const char *key, md_str text) {
    md_yaml_put_key(writer, key);
    md_yaml_put_str(writer, text);
}

void md_yaml_put_int_at(md_yaml_writer *writer, const char *key, int64_t value) {
    md_yaml_put_key(writer, key);
    md_yaml_put_int(writer, value);
}

void md_yaml_put_strs_at(md_yaml_writer *writer, const char *key, const md_strs *texts) {
    md_yaml_put_key(writer, key);
    md_yaml_begin_list(writer, MD_YAML_FLOW);
    for (size_t i = 0; i < texts->count; i++)
        md_yaml_put_str(writer, texts->items[i]);
    md_yaml_end(writer);
}

void md_yaml_put_blank_line(md_yaml_writer *writer) {
    md_text_add_char(writer->text, '\n');
}

md_status md_yaml_writer_finish(md_yaml_writer *writer) {
    md_text_add_char(writer->text, '\n');
    if (writer->is_too_deep)
        return md_error(MD_ERR_LIMIT, "the YAML would be nested deeper than %d levels",
                        MD_YAML_DEEPEST);
    return md_text_status(writer->text);
}
