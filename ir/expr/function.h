/* Functions written in YAML, beside the rules or the operators:
 *   - function: name
 *     parameters: [a, b]
 *     result: a + b        (or `cases`, and either with `let`) */
#ifndef MD_IR_EXPR_FUNCTION_H
#define MD_IR_EXPR_FUNCTION_H

#include "ir/expr/body.h"

typedef struct md_expr_function {
    md_strs parameters;
    const md_body *body;
} md_expr_function;

/* Adds a user's function. `item` must live as long as the model. */
MD_MUST_USE md_status md_function_define(md_model *model, const md_yaml *item);
/* The function that `call` names, if it takes that many arguments. */
MD_MUST_USE md_status md_function_find(md_model *model, const md_expr *call,
                                       const md_expr_function **out_function);
MD_MUST_USE md_status md_function_call(md_env *env, const md_expr *call, md_datum *out_datum);

#endif
