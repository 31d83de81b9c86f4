/* Evaluating expressions. */
#ifndef MD_IR_EXPR_ENV_H
#define MD_IR_EXPR_ENV_H

#include "ir/builder.h"
#include "ir/expr/datum.h"
#include "ir/expr/expr.h"
#include "ir/journal.h"

/* A name. One with an `expr` is evaluated when it is first read, so unused terms make no nodes. */
typedef struct md_variable {
    md_str name;
    md_datum datum;
    const md_expr *expr;
    bool is_busy;
} md_variable;

/* What a guard had to take on trust. */
typedef struct md_doubts {
    md_risk risk;
    md_strs reasons; /* For high risk. */
} md_doubts;

/* Start with {.arena = scratch, .model = model}. */
typedef struct md_env {
    md_arena *arena; /* For the data that evaluation makes. */
    md_model *model;
    md_builder *builder;           /* NULL where terms are not allowed. */
    MD_VEC(md_variable) variables; /* A later one hides an earlier one of its name. */
    md_doubts *doubts;             /* NULL where nothing may be taken on trust. */
    const struct md_loop_variable *loops;
    int depth;
    size_t steps;
} md_env;

MD_MUST_USE md_status md_env_bind(md_env *env, md_str name, md_datum datum);
MD_MUST_USE md_status md_env_bind_lazily(md_env *env, md_str name, const md_expr *expr);
md_variable *md_env_find(const md_env *env, md_str name); /* NULL if it is not bound. */

/* An unknown name or a wrong number of arguments is MD_ERR_USAGE. A result that cannot be had for
 * these particular values (an index out of range, an attribute that is not known) is
 * MD_ERR_UNSUPPORTED. */
MD_MUST_USE md_status md_env_evaluate(md_env *env, const md_expr *expr, md_datum *out_datum);
/* MD_ERR_LIMIT once the expressions of `env` have cost too much. */
MD_MUST_USE md_status md_env_spend(md_env *env, size_t steps);
/* Evaluates each item, with a starred list's items taking its place. Keywords are left out. */
MD_MUST_USE md_status md_env_evaluate_items(md_env *env, const md_expr *parent, md_datum *out_list);
/* Text with expressions in braces: "the slope is {alpha}". */
MD_MUST_USE md_status md_env_interpolate(md_env *env, md_str template, md_text *text);

#endif
