/* The syntax of protobuf's text form. */
#include "formats/protobuf/text_format.h"

#include "base/unicode.h"

enum { DEEPEST = 100, END_OF_TEXT = -1 }; /* Protobuf's own parser stops at the same depth. */

typedef struct parser {
    md_arena *arena;
    md_str text;
    size_t at;
    uint32_t line, column;
} parser;

static int peek_at(const parser *p, size_t ahead) {
    return ahead < p->text.size - p->at ? (unsigned char)p->text.data[p->at + ahead] : END_OF_TEXT;
}

static int peek(const parser *p) {
    return peek_at(p, 0);
}

static bool is_line_end(int byte) {
    return byte == '\n' || byte == '\r';
}

static bool is_space(int byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_name_byte(int byte) {
    int lower = byte | 0x20;
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
}

static bool is_word_byte(int byte) {
    return is_name_byte(byte) || byte == '.' || byte == '+' || byte == '-';
}

static bool is_extension_byte(int byte) {
    return is_name_byte(byte) || byte == '.' || byte == '/';
}

static void advance(parser *p) {
    int byte = peek(p);
    p->at++;
    if (byte == '\n' || (byte == '\r' && peek(p) != '\n')) {
        p->line++;
        p->column = 1;
    } else if ((byte & 0xC0) != 0x80) {
        p->column++;
    }
}

static void skip_space(parser *p) {
    bool is_in_comment = false;
    for (int byte = peek(p); byte != END_OF_TEXT; byte = peek(p)) {
        is_in_comment = byte == '#' || (is_in_comment && !is_line_end(byte));
        if (!is_in_comment && !is_space(byte))
            break;
        advance(p);
    }
}

/* Takes `byte` and the space after it, if it comes next. */
static bool take(parser *p, int byte) {
    if (peek(p) != byte)
        return false;
    advance(p);
    skip_space(p);
    return true;
}

static md_str take_run(parser *p, bool (*belongs)(int)) {
    size_t start = p->at;
    while (belongs(peek(p)))
        advance(p);
    md_str run = md_str_slice(p->text, start, p->at);
    skip_space(p);
    return run;
}

static md_status fault(const parser *p, const char *message) {
    return md_error(MD_ERR_INVALID, "line %u, column %u: %s", p->line, p->column, message);
}

static md_status expected(const parser *p, const char *what) {
    if (peek(p) == END_OF_TEXT)
        return md_error(MD_ERR_INVALID, "line %u, column %u: expected %s, and the text ends",
                        p->line, p->column, what);
    uint32_t code_point;
    md_str rest = md_str_slice(p->text, p->at, p->text.size);
    size_t width = md_utf8_decode(rest, &code_point);
    if (width == 0 || code_point < ' ')
        return md_error(MD_ERR_INVALID, "line %u, column %u: expected %s, not the byte 0x%02x",
                        p->line, p->column, what, (unsigned)peek(p));
    return md_error(MD_ERR_INVALID, "line %u, column %u: expected %s, not '%.*s'", p->line,
                    p->column, what, (int)width, rest.data);
}

/* Reads up to `most` digits, and returns how many there were. */
static int take_digits(parser *p, uint32_t base, int most, uint32_t *out_value) {
    static const char digits[] = "0123456789abcdef";
    int count = 0;
    for (*out_value = 0; count < most && is_name_byte(peek(p)); count++) {
        const char *digit = memchr(digits, peek(p) | 0x20, base);
        if (!digit)
            break;
        *out_value = *out_value * base + (uint32_t)(digit - digits);
        advance(p);
    }
    return count;
}

static md_status take_unicode_escape(parser *p, int digit_count, char **end) {
    uint32_t code_point;
    if (take_digits(p, 16, digit_count, &code_point) != digit_count || code_point > 0x10FFFF)
        return fault(p, "this escape names no character");
    if (code_point >> 10 == 0xD800 >> 10 && peek(p) == '\\' && peek_at(p, 1) == 'u') {
        uint32_t low;
        advance(p);
        advance(p);
        if (take_digits(p, 16, 4, &low) != 4 || low >> 10 != 0xDC00 >> 10)
            return fault(p, "this escape names no character");
        code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (low & 0x3FF));
    }
    *end += md_utf8_encode(code_point, *end);
    return MD_OK;
}

/* Reads what follows a backslash, and appends it at *end. */
static md_status take_escape(parser *p, char **end) {
    static const char letters[] = "abfnrtv\\?'\"", meanings[] = "\a\b\f\n\r\t\v\\?'\"";
    uint32_t value;
    if (take_digits(p, 8, 3, &value) == 0) {
        int letter = peek(p);
        const char *simple = memchr(letters, letter, sizeof letters - 1);
        if (!simple && (letter | 0x20) != 'x' && (letter | 0x20) != 'u')
            return expected(p, "an escape such as \\n or \\\\");
        advance(p);
        if (simple)
            value = (unsigned char)meanings[simple - letters];
        else if ((letter | 0x20) == 'u')
            return take_unicode_escape(p, letter == 'u' ? 4 : 8, end);
        else if (take_digits(p, 16, 2, &value) == 0)
            return expected(p, "a hexadecimal digit");
    }
    *(*end)++ = (char)value;
    return MD_OK;
}

static bool is_quote(int byte) {
    return byte == '"' || byte == '\'';
}

/* Passes over strings that stand side by side, and gives a bound on their joined size. */
static md_status measure_strings(parser ahead, size_t *out_size) {
    size_t start = ahead.at;
    while (is_quote(peek(&ahead))) {
        parser opening = ahead;
        bool is_escaped = false;
        for (advance(&ahead); is_escaped || peek(&ahead) != peek(&opening); advance(&ahead)) {
            if (peek(&ahead) == END_OF_TEXT || is_line_end(peek(&ahead)))
                return fault(&opening, "this string does not end on its line");
            is_escaped = !is_escaped && peek(&ahead) == '\\';
        }
        advance(&ahead);
        *out_size = ahead.at - start;
        skip_space(&ahead);
    }
    return MD_OK;
}

static md_status parse_strings(parser *p, md_str *out_text) {
    size_t bound = 0;
    MD_TRY(measure_strings(*p, &bound));
    char *start;
    MD_NEW(p->arena, start, bound);
    char *end = start;
    for (int quote = peek(p); is_quote(quote); quote = peek(p)) {
        advance(p);
        while (!take(p, quote)) {
            int byte = peek(p);
            advance(p);
            if (byte == '\\')
                MD_TRY(take_escape(p, &end));
            else
                *end++ = (char)byte;
        }
    }
    *out_text = (md_str){start, (size_t)(end - start)};
    return MD_OK;
}

static md_status parse_word(parser *p, md_str *out_text) {
    *out_text = take_run(p, is_word_byte);
    if (md_str_is(*out_text, "-")) /* The sign may stand apart. */
        return md_str_join(p->arena, *out_text, "", take_run(p, is_word_byte), out_text);
    return out_text->size > 0 ? MD_OK : expected(p, "a value");
}

static md_status parse_fields(parser *p, md_prototext *message, int closer, int depth);

static bool opens_message(int byte) {
    return byte == '{' || byte == '<';
}

/* Appends one field at **link, and moves the link on. */
static md_status parse_value(parser *p, md_str name, int depth, const md_prototext ***link) {
    md_prototext *field;
    MD_NEW(p->arena, field, 1);
    *field = (md_prototext){.name = name, .line = p->line, .column = p->column};
    **link = field;
    *link = &field->next;

    int first = peek(p);
    if (is_quote(first)) {
        field->kind = MD_PROTOTEXT_STRING;
        return parse_strings(p, &field->text);
    }
    if (!opens_message(first))
        return parse_word(p, &field->text);
    if (depth == DEEPEST)
        return fault(p, "messages are nested too deeply");
    take(p, first);
    field->kind = MD_PROTOTEXT_MESSAGE;
    return parse_fields(p, field, first == '{' ? '}' : '>', depth + 1);
}

static md_status parse_name(parser *p, md_str *out_name) {
    bool is_extension = take(p, '[');
    *out_name = take_run(p, is_extension ? is_extension_byte : is_name_byte);
    if (out_name->size == 0)
        return expected(p, "a field's name");
    return !is_extension || take(p, ']') ? MD_OK : expected(p, "']'");
}

static md_status parse_field(parser *p, int depth, const md_prototext ***link) {
    md_str name;
    MD_TRY(parse_name(p, &name));
    if (!take(p, ':') && !opens_message(peek(p)) && peek(p) != '[')
        return expected(p, "':' or '{'");
    if (!take(p, '['))
        return parse_value(p, name, depth, link);
    if (take(p, ']'))
        return MD_OK;
    do
        MD_TRY(parse_value(p, name, depth, link));
    while (take(p, ','));
    return take(p, ']') ? MD_OK : expected(p, "',' or ']'");
}

static md_status parse_fields(parser *p, md_prototext *message, int closer, int depth) {
    const md_prototext **link = &message->fields;
    while (peek(p) != closer) {
        if (peek(p) == END_OF_TEXT)
            return md_error(MD_ERR_INVALID, "line %u, column %u: '%.*s' is never closed",
                            message->line, message->column, MD_STR_ARG(message->name));
        MD_TRY(parse_field(p, depth, &link));
        if (!take(p, ','))
            take(p, ';');
    }
    if (closer != END_OF_TEXT)
        take(p, closer);
    return MD_OK;
}

md_status md_prototext_parse(md_arena *arena, md_str bytes, const md_prototext **out_message) {
    parser p = {.arena = arena, .line = 1, .column = 1};
    MD_TRY(md_unicode_to_utf8(arena, bytes, &p.text));
    md_prototext *message;
    MD_NEW(arena, message, 1);
    *message = (md_prototext){.kind = MD_PROTOTEXT_MESSAGE, .line = 1, .column = 1};
    *out_message = message;
    skip_space(&p);
    return parse_fields(&p, message, END_OF_TEXT, 0);
}

bool md_prototext_starts_with(md_str bytes, const char *names) {
    if (md_str_starts_with(bytes, "\xEF\xBB\xBF"))
        bytes = md_str_slice(bytes, 3, bytes.size);
    /* Of UTF-16, a head with the low byte of each unit is enough to see a name in ASCII. */
    char head[8192];
    bool is_big_endian = md_str_starts_with(bytes, "\xFE\xFF");
    if (is_big_endian || md_str_starts_with(bytes, "\xFF\xFE")) {
        size_t size = 0;
        for (size_t at = 2; at + 1 < bytes.size && size < sizeof head; at += 2)
            head[size++] = bytes.data[at + !is_big_endian] ? '?' : bytes.data[at + is_big_endian];
        bytes = (md_str){head, size};
    }

    parser p = {.text = bytes};
    skip_space(&p);
    md_str first = take_run(&p, is_name_byte);
    if (peek(&p) != ':' && !opens_message(peek(&p)))
        return false;
    for (md_str rest = md_str_of(names); rest.size > 0;)
        if (md_str_equal(md_str_cut(&rest, ' '), first))
            return true;
    return false;
}
