/* A result with named parts and cases: the body of a semantic operator, of a function, or the
 * replacement of a rule. */
#ifndef MD_IR_EXPR_BODY_H
#define MD_IR_EXPR_BODY_H

#include "base/yaml.h"
#include "ir/expr/env.h"

typedef struct md_named_expr {
    md_str name;
    const md_expr *expr;
} md_named_expr;

typedef MD_VEC(md_named_expr) md_named_exprs;

typedef struct md_case {
    const md_expr *when; /* NULL for always. */
    const md_expr *result;
} md_case;

typedef struct md_body {
    md_named_exprs lets;
    MD_VEC(md_case) cases;
} md_body;

/* Errors carry the node's line. A YAML list reads as a list of expressions. */
MD_MUST_USE md_status md_expr_of_yaml(md_arena *arena, const md_yaml *node,
                                      const md_expr **out_expr);

/* `node` is an expression, or a map with `let`, and with `result_key` or `cases`, each of which
 * has `when` and `result_key`. An operator's `reference` uses the key "result". */
MD_MUST_USE md_status md_body_compile(md_arena *arena, const md_yaml *node, const char *result_key,
                                      const md_body **out_body);
MD_MUST_USE md_status md_body_bind(const md_body *body, md_env *env);
/* The result of the first case that holds, in an `env` that the body is bound to. */
MD_MUST_USE md_status md_body_evaluate(const md_body *body, md_env *env, md_datum *out_result);

/* Writes the body of view->def over `inputs`, which stand as in the view. It gives one value for
 * each of the node's outputs. For inference, build in a scratch arena and read the facts; for
 * evaluation, give constants to a builder that folds. */
MD_MUST_USE md_status md_body_expand(md_builder *builder, const md_view *view,
                                     md_value *const *inputs, md_value **out_values);

#endif
