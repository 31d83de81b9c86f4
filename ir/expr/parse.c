/* A recursive-descent parser for expressions. The grammar is Python's, with ~, ? and | added. */
#include "ir/expr/expr.h"

#include "base/number.h"
#include "ir/expr/builtin.h"

enum { TALLEST = 100 };

typedef struct parser {
    md_arena *arena;
    md_str text;
    size_t at;
    size_t token_end; /* Of the last token, before any blanks. */
    int depth;
} parser;

typedef MD_VEC(const md_expr *) exprs;

/* The operators that stand between two operands, loosest first. Of two that start alike, the
 * longer comes first. */
enum { LEVEL_NOT = 3, LEVEL_UNARY = 6 };
static const struct infix {
    const char *token;
    md_expr_kind kind;
    int level;
} infixes[] = {
    {"|", MD_EXPR_EITHER, 0},    {"or", MD_EXPR_OR, 1},           {"and", MD_EXPR_AND, 2},
    {"==", MD_EXPR_EQUAL, 3},    {"!=", MD_EXPR_UNEQUAL, 3},      {"<=", MD_EXPR_AT_MOST, 3},
    {">=", MD_EXPR_AT_LEAST, 3}, {"<", MD_EXPR_LESS, 3},          {">", MD_EXPR_GREATER, 3},
    {"in", MD_EXPR_IN, 3},       {"not in", MD_EXPR_NOT_IN, 3},   {"+", MD_EXPR_ADD, 4},
    {"-", MD_EXPR_SUBTRACT, 4},  {"//", MD_EXPR_FLOOR_DIVIDE, 5}, {"/", MD_EXPR_DIVIDE, 5},
    {"*", MD_EXPR_MULTIPLY, 5},  {"%", MD_EXPR_MODULO, 5},
};

static md_status parse_expression(parser *parser, const md_expr **out_expr);
static md_status parse_level(parser *parser, int level, const md_expr **out_expr);

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_word(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           is_digit(byte);
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static char peek(const parser *parser, size_t ahead) {
    return parser->at + ahead < parser->text.size ? parser->text.data[parser->at + ahead] : '\0';
}

static md_str take(parser *parser, size_t size) {
    md_str token = md_str_slice(parser->text, parser->at, parser->at + size);
    parser->token_end = parser->at += size;
    while (is_blank(peek(parser, 0)))
        parser->at++;
    return token;
}

static bool accept_whole(parser *parser, const char *token) {
    size_t size = strlen(token);
    if (!md_str_is(md_str_slice(parser->text, parser->at, parser->at + size), token) ||
        (is_word(token[0]) && is_word(peek(parser, size))))
        return false;
    take(parser, size);
    return true;
}

/* Nearly every call ends at the first byte. */
static inline bool accept(parser *parser, const char *token) {
    return peek(parser, 0) == token[0] && accept_whole(parser, token);
}

static md_status expected(const parser *parser, const char *what) {
    md_str rest = md_str_slice(parser->text, parser->at, parser->at + 24);
    if (!rest.size)
        return md_error(MD_ERR_INVALID, "expected %s at the end of '%.*s'", what,
                        MD_STR_ARG(md_str_trim(parser->text)));
    return md_error(MD_ERR_INVALID, "expected %s at '%.*s'", what, MD_STR_ARG(md_str_trim(rest)));
}

static md_status require(parser *parser, const char *token, const char *what) {
    return accept(parser, token) ? MD_OK : expected(parser, what);
}

/* The length of the name that starts here, with its dots if `is_dotted`. */
static size_t name_length(const parser *parser, bool is_dotted) {
    size_t size = 0;
    while (is_word(peek(parser, size)) ||
           (is_dotted && size && peek(parser, size) == '.' && is_word(peek(parser, size + 1))))
        size++;
    return is_digit(peek(parser, 0)) ? 0 : size;
}

static md_status parse_name(parser *parser, md_str *out_name) {
    *out_name = take(parser, name_length(parser, false));
    return out_name->size ? MD_OK : expected(parser, "a name");
}

/* Completes `expr`, which began at `start`, and whose items are copied. */
static md_status finish(parser *parser, size_t start, md_expr expr, const md_expr **out_expr) {
    for (size_t i = 0; i < expr.count; i++)
        if (expr.items[i]->height >= expr.height)
            expr.height = expr.items[i]->height + 1;
    if (expr.height > TALLEST)
        return md_error(MD_ERR_LIMIT, "the expression is nested deeper than %d levels", TALLEST);
    if (expr.count)
        MD_NEED(expr.items = md_arena_copy(parser->arena, expr.items, expr.count, sizeof(void *)));
    md_datum constant;
    if (expr.kind == MD_EXPR_NAME && md_builtin_constant(expr.text, &constant))
        MD_NEED(expr.constant = md_arena_copy(parser->arena, &constant, 1, sizeof constant));
    expr.source = md_str_slice(parser->text, start, parser->token_end);
    MD_NEED(*out_expr = md_arena_copy(parser->arena, &expr, 1, sizeof expr));
    return MD_OK;
}

static md_status wrap(parser *parser, size_t start, md_expr_kind kind, const md_expr **expr) {
    return finish(parser, start, (md_expr){.kind = kind, .count = 1, .items = expr}, expr);
}

static md_status constant_name(parser *parser, md_str name, const md_expr **out_expr) {
    return finish(parser, parser->at, (md_expr){.kind = MD_EXPR_NAME, .text = name}, out_expr);
}

static md_status parse_number(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    size_t size = 0;
    while (is_word(peek(parser, size)) || peek(parser, size) == '.' ||
           (size && (peek(parser, size) == '-' || peek(parser, size) == '+') &&
            (peek(parser, size - 1) == 'e' || peek(parser, size - 1) == 'E')))
        size++;
    md_str token = md_str_slice(parser->text, start, start + size);
    md_expr number = {.kind = MD_EXPR_INT};
    if (!md_parse_int(token, &number.integer)) {
        number.kind = MD_EXPR_FLOAT;
        if (!md_parse_double(token, &number.real))
            return expected(parser, "a number");
    }
    take(parser, size);
    return finish(parser, start, number, out_expr);
}

static md_status parse_item(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    bool spreads_attrs = accept(parser, "**");
    if (spreads_attrs || accept(parser, "*")) {
        MD_TRY(parse_expression(parser, out_expr));
        return wrap(parser, start, spreads_attrs ? MD_EXPR_SPREAD_ATTRS : MD_EXPR_SPREAD, out_expr);
    }
    md_str name = take(parser, name_length(parser, false));
    if (!name.size || peek(parser, 0) != '=' || peek(parser, 1) == '=') {
        parser->at = start;
        return parse_expression(parser, out_expr);
    }
    take(parser, 1);
    MD_TRY(parse_expression(parser, out_expr));
    md_expr keyword = {.kind = MD_EXPR_KEYWORD, .text = name, .count = 1, .items = out_expr};
    return finish(parser, start, keyword, out_expr);
}

/* Reads items up to and including `closer`, after any that `items` already holds. */
static md_status parse_items(parser *parser, const char *closer, exprs *items) {
    while (!accept(parser, closer)) {
        if (items->count) {
            MD_TRY(require(parser, ",", closer[0] == ')' ? "',' or ')'" : "',' or ']'"));
            if (accept(parser, closer))
                break;
        }
        const md_expr *item;
        MD_TRY(parse_item(parser, &item));
        MD_PUSH(parser->arena, items, item);
    }
    return MD_OK;
}

static md_status parse_call(parser *parser, size_t start, md_str name, bool is_term,
                            const md_expr **out_expr) {
    exprs items = {0};
    MD_TRY(parse_items(parser, ")", &items));
    md_expr call = {.kind = MD_EXPR_TERM, .text = name, .count = items.count, .items = items.items};
    if (!is_term && name.data[0] >= 'A' && name.data[0] <= 'Z') {
        MD_TRY(md_str_join(parser->arena, MD_STR("onnx"), ".", name, &call.text));
    } else if (!is_term) {
        call.kind = MD_EXPR_CALL;
        call.builtin = md_builtin_find(name);
    }
    return finish(parser, start, call, out_expr);
}

static md_status parse_list(parser *parser, size_t start, const md_expr **out_expr) {
    exprs items = {0};
    const md_expr *parts[3];
    if (peek(parser, 0) != ']') {
        MD_TRY(parse_item(parser, &parts[0]));
        MD_PUSH(parser->arena, &items, parts[0]);
    }
    if (!items.count || !accept(parser, "for")) {
        MD_TRY(parse_items(parser, "]", &items));
        md_expr list = {.kind = MD_EXPR_LIST, .count = items.count, .items = items.items};
        return finish(parser, start, list, out_expr);
    }
    md_expr loop = {.kind = MD_EXPR_FOR, .count = 3, .items = parts};
    MD_TRY(parse_name(parser, &loop.text));
    MD_TRY(require(parser, "in", "'in'"));
    MD_TRY(parse_level(parser, 0, &parts[1]));
    MD_TRY(accept(parser, "if") ? parse_level(parser, 0, &parts[2])
                                : constant_name(parser, MD_STR("true"), &parts[2]));
    MD_TRY(require(parser, "]", "']'"));
    return finish(parser, start, loop, out_expr);
}

/* A string before parentheses is an operator whose name could not be written bare. */
static md_status parse_string(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    size_t size = 1;
    while (peek(parser, size) && peek(parser, size) != peek(parser, 0))
        size++;
    if (!peek(parser, size))
        return expected(parser, "a string with a closing quote");
    md_str text = md_str_slice(take(parser, size + 1), 1, size);
    if (accept(parser, "("))
        return parse_call(parser, start, text, true, out_expr);
    return finish(parser, start, (md_expr){.kind = MD_EXPR_STRING, .text = text}, out_expr);
}

static md_status parse_primary(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    if (is_digit(peek(parser, 0)) || (peek(parser, 0) == '.' && is_digit(peek(parser, 1))))
        return parse_number(parser, out_expr);
    if (peek(parser, 0) == '\'' || peek(parser, 0) == '"')
        return parse_string(parser, out_expr);
    if (accept(parser, "["))
        return parse_list(parser, start, out_expr);
    if (accept(parser, "(")) {
        MD_TRY(parse_expression(parser, out_expr));
        return require(parser, ")", "')'");
    }
    size_t plain = name_length(parser, false);
    size_t dotted = peek(parser, plain) == '.' ? name_length(parser, true) : plain;
    if (!plain)
        return expected(parser, "a value");
    if (peek(parser, dotted) == '(') {
        md_str name = md_str_slice(take(parser, dotted + 1), 0, dotted);
        return parse_call(parser, start, name, dotted > plain, out_expr);
    }
    md_str name = take(parser, plain);
    return finish(parser, start, (md_expr){.kind = MD_EXPR_NAME, .text = name}, out_expr);
}

static md_status parse_bound(parser *parser, char closer, const md_expr **out_expr) {
    if (peek(parser, 0) == closer)
        return constant_name(parser, MD_STR("none"), out_expr);
    return parse_expression(parser, out_expr);
}

static md_status parse_subscript(parser *parser, size_t start, const md_expr **expr) {
    const md_expr *parts[3] = {*expr};
    md_expr subscript = {.kind = MD_EXPR_INDEX, .count = 2, .items = parts};
    MD_TRY(parse_bound(parser, ':', &parts[1]));
    if (accept(parser, ":")) {
        subscript.kind = MD_EXPR_SLICE;
        subscript.count = 3;
        MD_TRY(parse_bound(parser, ']', &parts[2]));
    }
    MD_TRY(require(parser, "]", "']'"));
    return finish(parser, start, subscript, expr);
}

static md_status parse_postfix(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    MD_TRY(parse_primary(parser, out_expr));
    for (;;) {
        if (accept(parser, "[")) {
            MD_TRY(parse_subscript(parser, start, out_expr));
        } else if (accept(parser, "?")) {
            MD_TRY(wrap(parser, start, MD_EXPR_OPTIONAL, out_expr));
        } else if (accept(parser, ".")) {
            md_expr member = {.kind = MD_EXPR_MEMBER, .count = 1, .items = out_expr};
            MD_TRY(parse_name(parser, &member.text));
            MD_TRY(finish(parser, start, member, out_expr));
        } else {
            return MD_OK;
        }
    }
}

static md_status parse_unary(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    bool is_near = accept(parser, "~");
    if (is_near || accept(parser, "-")) {
        MD_TRY(parse_level(parser, LEVEL_UNARY, out_expr));
        return wrap(parser, start, is_near ? MD_EXPR_NEAR : MD_EXPR_NEGATE, out_expr);
    }
    MD_TRY(parse_postfix(parser, out_expr));
    if (!accept(parser, "**"))
        return MD_OK;
    const md_expr *parts[2] = {*out_expr};
    MD_TRY(parse_level(parser, LEVEL_UNARY, &parts[1]));
    return finish(parser, start, (md_expr){.kind = MD_EXPR_POWER, .count = 2, .items = parts},
                  out_expr);
}

static const struct infix *accept_infix(parser *parser, int loosest_level) {
    if (peek(parser, 0) == ',' || peek(parser, 0) == ')')
        return NULL;
    for (size_t i = 0; i < MD_COUNT_OF(infixes); i++)
        if (infixes[i].level >= loosest_level && accept(parser, infixes[i].token))
            return &infixes[i];
    return NULL;
}

static md_status parse_operators(parser *parser, int level, const md_expr **out_expr) {
    size_t start = parser->at;
    if (level <= LEVEL_NOT && accept(parser, "not")) {
        MD_TRY(parse_level(parser, LEVEL_NOT, out_expr));
        MD_TRY(wrap(parser, start, MD_EXPR_NOT, out_expr));
    } else {
        MD_TRY(parse_unary(parser, out_expr));
    }
    bool has_compared = false;
    for (const struct infix *infix; (infix = accept_infix(parser, level));) {
        if (infix->level == LEVEL_NOT && has_compared)
            return expected(parser, "'and' between two comparisons");
        has_compared = infix->level == LEVEL_NOT;
        const md_expr *parts[2] = {*out_expr};
        MD_TRY(parse_level(parser, infix->level + 1, &parts[1]));
        MD_TRY(finish(parser, start, (md_expr){.kind = infix->kind, .count = 2, .items = parts},
                      out_expr));
    }
    return MD_OK;
}

static md_status parse_level(parser *parser, int level, const md_expr **out_expr) {
    if (++parser->depth > TALLEST)
        return md_error(MD_ERR_LIMIT, "the expression is nested deeper than %d levels", TALLEST);
    MD_TRY(parse_operators(parser, level, out_expr));
    parser->depth--;
    return MD_OK;
}

static md_status parse_expression(parser *parser, const md_expr **out_expr) {
    size_t start = parser->at;
    MD_TRY(parse_level(parser, 0, out_expr));
    if (!accept(parser, "if"))
        return MD_OK;
    const md_expr *parts[3] = {*out_expr};
    MD_TRY(parse_level(parser, 0, &parts[1]));
    MD_TRY(require(parser, "else", "'else'"));
    parser->depth++;
    MD_TRY(parse_expression(parser, &parts[2]));
    parser->depth--;
    return finish(parser, start, (md_expr){.kind = MD_EXPR_IF, .count = 3, .items = parts},
                  out_expr);
}

md_status md_expr_parse(md_arena *arena, md_str text, const md_expr **out_expr) {
    parser parser = {.arena = arena, .text = text};
    take(&parser, 0);
    MD_TRY(parse_expression(&parser, out_expr));
    return parser.at == text.size ? MD_OK : expected(&parser, "an operator");
}
