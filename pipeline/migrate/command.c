#include "pipeline/migrate/command.h"

#include "base/number.h"
#include "base/unicode.h"

#include <inttypes.h>

static bool is_plain(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '+' && byte <= ':') || byte == '_' || byte == '=';
}

static size_t printable_width(md_str text) {
    uint32_t code_point;
    size_t width = md_utf8_decode(text, &code_point);
    return width && md_unicode_is_printable(code_point) ? width : 0;
}

static void add_quoted(md_text *command, md_str word) {
    bool is_quoted = false;
    for (size_t i = 0; i < word.size; i++)
        is_quoted |= !is_plain(word.data[i]);
    md_text_add(command, is_quoted ? "'" : "");
    while (word.size) {
        size_t width = printable_width(word);
        if (word.data[0] == '\'')
            md_text_add(command, "'\\''");
        else if (width)
            md_text_add_str(command, md_str_slice(word, 0, width));
        else
            md_text_format(command, "'$'\\%03o''", (unsigned char)word.data[0]);
        word = md_str_slice(word, width ? width : 1, word.size);
    }
    md_text_add(command, is_quoted ? "'" : "");
}

static void add_word(md_text *command, md_str word) {
    md_text_add_char(command, ' ');
    add_quoted(command, word);
}

void md_command_add_path(md_text *command, md_str path) {
    md_text_add(command, md_str_starts_with(path, "-") ? " ./" : " ");
    add_quoted(command, path);
}

void md_command_add_pattern(md_text *command, md_str text) {
    md_text_add(command, " '^");
    uint32_t code_point;
    for (size_t width; text.size && (width = md_utf8_decode(text, &code_point));) {
        if (code_point == '.' || code_point == '+')
            md_text_format(command, "\\%c", text.data[0]);
        else if (is_plain(text.data[0]))
            md_text_add_char(command, text.data[0]);
        else
            md_text_format(command, "\\x{%" PRIx32 "}", code_point);
        text = md_str_slice(text, width, text.size);
    }
    md_text_add(command, text.size ? "'" : "$'");
}

static void add_option(md_text *command, const md_option *option, const void *field) {
    if (option->kind == MD_OPTION_TEXTS || option->kind == MD_OPTION_NAMES) {
        const md_strs *texts = field;
        for (size_t i = 0; i < texts->count; i++) {
            md_text_format(command, " --%s", option->name);
            add_word(command, texts->items[i]);
        }
        return;
    }
    md_text_format(command, " --%s", option->name);
    if (option->kind == MD_OPTION_INT)
        md_text_format(command, " %" PRId64, *(const int64_t *)field);
    else if (option->kind == MD_OPTION_NUMBER)
        md_text_format(command, " %s", md_digits_of_double(*(const double *)field).text);
    else if (option->kind == MD_OPTION_TEXT)
        add_word(command, *(const md_str *)field);
}

void md_command_add_options(md_text *command, const md_convert_options *options) {
    const md_option *const tables[] = {md_load_options, md_rewrite_options, md_verify_options,
                                       md_write_options};
    for (size_t i = 0; i < MD_COUNT_OF(tables); i++)
        for (const md_option *option = tables[i]; option->name; option++)
            if (md_option_is_set(option, options))
                add_option(command, option, (const char *)options + option->offset);
}
