/* Sizes as text, in Python's syntax. Within a formula, an odd name stands in backquotes. */
#include "base/number.h"
#include "ir/dim/formula.h"

#include <inttypes.h>

enum { DEEPEST_BRACKETS = 64 };

static const struct {
    md_formula_kind kind;
    const char *name;
    md_dim (*apply)(md_dim_pool *pool, md_dim a, md_dim b);
} functions[] = {
    {MD_FORMULA_MIN, "min", md_dim_min},
    {MD_FORMULA_MAX, "max", md_dim_max},
    {MD_FORMULA_BROADCAST, "broadcast", md_dim_broadcast},
    /* As PyTorch writes them. */
    {MD_FORMULA_UNKNOWN, "Min", md_dim_min},
    {MD_FORMULA_UNKNOWN, "Max", md_dim_max},
    {MD_FORMULA_UNKNOWN, "Mod", md_dim_modulo},
};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static size_t word_length(md_str text) {
    size_t length = 0;
    for (; length < text.size; length++) {
        char byte = text.data[length];
        bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
        if (!is_letter && !is_digit(byte) && byte != '_')
            break;
    }
    return length;
}

static void print_name(md_text *text, md_str name) {
    if (name.size > 0 && word_length(name) == name.size && !is_digit(name.data[0])) {
        md_text_add_str(text, name);
        return;
    }
    md_text_add_char(text, '`');
    md_text_add_str(text, name);
    md_text_add_char(text, '`');
}

static void print_formula(md_text *text, md_dim dim);

static void print_operand(md_text *text, md_dim dim) {
    bool needs_brackets =
        md_dim_is_kind(dim, MD_FORMULA_SUM) || md_dim_is_kind(dim, MD_FORMULA_QUOTIENT);
    md_text_add(text, needs_brackets ? "(" : "");
    print_formula(text, dim);
    md_text_add(text, needs_brackets ? ")" : "");
}

static void print_term(md_text *text, const md_term *term, bool is_first) {
    bool is_negative = term->coefficient < 0;
    uint64_t size = is_negative ? -(uint64_t)term->coefficient : (uint64_t)term->coefficient;
    if (is_negative || !is_first)
        md_text_add_char(text, is_negative ? '-' : '+');
    if (size == 1 && term->degree == 1 && !(is_first && is_negative)) {
        print_formula(text, md_dim_of_formula(term->factors[0]));
        return;
    }
    if (size != 1 || term->degree == 0)
        md_text_format(text, "%" PRIu64, size);
    for (size_t i = 0; i < term->degree; i++) {
        md_text_add(text, i > 0 || size != 1 ? "*" : "");
        print_operand(text, md_dim_of_formula(term->factors[i]));
    }
}

static void print_formula(md_text *text, md_dim dim) {
    const md_formula *formula = dim.formula;
    if (!formula) {
        md_text_add_int(text, dim.value);
    } else if (formula->kind == MD_FORMULA_SYMBOL) {
        print_name(text, formula->name);
    } else if (formula->kind == MD_FORMULA_SUM) {
        for (size_t i = 0; i < formula->term_count; i++)
            print_term(text, &formula->terms[i], i == 0);
    } else if (formula->kind == MD_FORMULA_QUOTIENT) {
        print_operand(text, formula->operands[0]);
        md_text_add(text, "//");
        print_operand(text, formula->operands[1]);
    } else {
        md_text_format(text, "%s(", functions[formula->kind - MD_FORMULA_MIN].name);
        print_formula(text, formula->operands[0]);
        md_text_add_char(text, ',');
        print_formula(text, formula->operands[1]);
        md_text_add_char(text, ')');
    }
}

void md_dim_print(md_text *text, md_dim dim) {
    if (!md_dim_is_expressible(dim))
        md_text_add_char(text, '?');
    else if (md_dim_is_kind(dim, MD_FORMULA_SYMBOL))
        md_text_add_str(text, dim.formula->name);
    else
        print_formula(text, dim);
}

typedef struct parser {
    md_dim_pool *pool;
    md_str rest;
    int depth;
    bool has_failed;
} parser;

static md_str take(parser *self, size_t length) {
    md_str taken = md_str_slice(self->rest, 0, length);
    self->rest = md_str_slice(self->rest, length, SIZE_MAX);
    return taken;
}

static bool accept(parser *self, const char *token) {
    while (md_str_starts_with(self->rest, " "))
        take(self, 1);
    return !self->has_failed && md_str_starts_with(self->rest, token) &&
           take(self, strlen(token)).size > 0;
}

static md_dim fail(parser *self) {
    self->has_failed = true;
    return md_dim_unknown();
}

static md_dim parse_sum(parser *self);

static md_dim parse_until(parser *self, const char *token) {
    if (++self->depth > DEEPEST_BRACKETS)
        return fail(self);
    md_dim dim = parse_sum(self);
    self->depth--;
    return accept(self, token) ? dim : fail(self);
}

static md_dim parse_call(parser *self, md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(functions); i++) {
        if (md_str_is(name, functions[i].name)) {
            md_dim first = parse_until(self, ",");
            return functions[i].apply(self->pool, first, parse_until(self, ")"));
        }
    }
    return fail(self);
}

static md_dim parse_operand(parser *self) {
    if (accept(self, "("))
        return parse_until(self, ")");
    if (accept(self, "`")) {
        md_str name = take(self, md_str_find(self->rest, MD_STR("`")));
        return accept(self, "`") ? md_dim_symbol(self->pool, name) : fail(self);
    }
    md_str word = take(self, word_length(self->rest));
    int64_t value;
    if (word.size == 0 || is_digit(word.data[0]))
        return md_parse_int(word, &value) ? md_dim_of(value) : fail(self);
    return accept(self, "(") ? parse_call(self, word) : md_dim_symbol(self->pool, word);
}

static md_dim parse_product(parser *self) {
    md_dim sign = md_dim_of(accept(self, "-") ? -1 : 1);
    md_dim dim = md_dim_multiply(self->pool, sign, parse_operand(self));
    for (;;) {
        if (accept(self, "*"))
            dim = md_dim_multiply(self->pool, dim, parse_operand(self));
        else if (accept(self, "//"))
            dim = md_dim_floor_divide(self->pool, dim, parse_operand(self));
        else if (accept(self, "%"))
            dim = md_dim_modulo(self->pool, dim, parse_operand(self));
        else
            return dim;
    }
}

static md_dim parse_sum(parser *self) {
    md_dim dim = parse_product(self);
    for (;;) {
        if (accept(self, "+"))
            dim = md_dim_add(self->pool, dim, parse_product(self));
        else if (accept(self, "-"))
            dim = md_dim_subtract(self->pool, dim, parse_product(self));
        else
            return dim;
    }
}

md_dim md_dim_parse_formula(md_dim_pool *pool, md_str text) {
    parser self = {.pool = pool, .rest = text};
    md_dim dim = parse_sum(&self);
    return self.has_failed || self.rest.size > 0 ? md_dim_unknown() : dim;
}

md_dim md_dim_parse(md_dim_pool *pool, md_str text) {
    int64_t value;
    if (md_str_is(text, "?"))
        return md_dim_unknown();
    md_dim dim = md_parse_int(text, &value) ? md_dim_of(value) : md_dim_parse_formula(pool, text);
    md_text printed;
    md_text_init(&printed, pool->arena->allocator);
    md_dim_print(&printed, dim);
    bool is_ours = md_str_equal(md_text_str(&printed), text);
    pool->lacks_memory = pool->lacks_memory || printed.has_failed;
    md_text_deinit(&printed);
    return is_ours ? dim : md_dim_symbol(pool, text);
}
