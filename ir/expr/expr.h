/* The one expression language: validators, shapes, costs, guards, patterns and results.
 * docs/rules.md describes it. */
#ifndef MD_IR_EXPR_EXPR_H
#define MD_IR_EXPR_EXPR_H

#include "base/text.h"

typedef enum md_expr_kind {
    MD_EXPR_INT,
    MD_EXPR_FLOAT,
    MD_EXPR_STRING,
    MD_EXPR_NAME,
    MD_EXPR_LIST,
    MD_EXPR_FOR,    /* [items[0] for text in items[1] if items[2]] */
    MD_EXPR_CALL,   /* text(items) */
    MD_EXPR_TERM,   /* A call of an operator; text is its full name. */
    MD_EXPR_MEMBER, /* items[0].text */
    MD_EXPR_INDEX,
    MD_EXPR_SLICE,   /* items[0][items[1]:items[2]]; an end that is left out is the name none. */
    MD_EXPR_IF,      /* items[0] if items[1] else items[2] */
    MD_EXPR_KEYWORD, /* text=items[0] */
    MD_EXPR_SPREAD,  /* *items[0] */
    MD_EXPR_SPREAD_ATTRS,
    MD_EXPR_NEGATE,
    MD_EXPR_NOT,
    MD_EXPR_AND,
    MD_EXPR_OR,
    MD_EXPR_IN,
    MD_EXPR_NOT_IN,
    MD_EXPR_EQUAL,
    MD_EXPR_UNEQUAL,
    MD_EXPR_LESS,
    MD_EXPR_AT_MOST,
    MD_EXPR_GREATER,
    MD_EXPR_AT_LEAST,
    MD_EXPR_ADD,
    MD_EXPR_SUBTRACT,
    MD_EXPR_MULTIPLY,
    MD_EXPR_DIVIDE,
    MD_EXPR_FLOOR_DIVIDE,
    MD_EXPR_MODULO,
    MD_EXPR_POWER,
    /* These have a meaning only in patterns. */
    MD_EXPR_NEAR,     /* ~items[0] */
    MD_EXPR_OPTIONAL, /* items[0]? */
    MD_EXPR_EITHER,   /* items[0] | items[1] */
} md_expr_kind;

typedef struct md_expr {
    md_expr_kind kind;
    md_str text;
    int64_t integer;
    double real;
    size_t count;
    const struct md_expr **items;
    const struct md_builtin *builtin; /* For a call of a function that is written in C. */
    const struct md_datum *constant;  /* For a name that the language itself gives, such as pi. */
    md_str source;                    /* As it was written. */
    int height;
} md_expr;

/* `text` is borrowed. */
MD_MUST_USE md_status md_expr_parse(md_arena *arena, md_str text, const md_expr **out_expr);

/* Calls `visit` on each name that the expression reads and does not itself bind, each function
 * that is not built in, and each term, until one fails. For finding mistakes before first use. */
typedef md_status (*md_expr_visitor)(void *context, const md_expr *expr);
MD_MUST_USE md_status md_expr_visit_references(const md_expr *expr, md_expr_visitor visit,
                                               void *context);

#endif
