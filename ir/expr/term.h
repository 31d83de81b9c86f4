/* Turns terms into nodes, and data into their inputs and attributes. */
#ifndef MD_IR_EXPR_TERM_H
#define MD_IR_EXPR_TERM_H

#include "ir/expr/env.h"

/* Gives a value, or a list of them where the term says `outputs=N`. */
MD_MUST_USE md_status md_term_build(md_env *env, const md_expr *term, md_datum *out_datum);
/* Builds a node, and gives its outputs as a list. */
MD_MUST_USE md_status md_term_node(md_env *env, md_form form, md_datum *out_results);

/* A value as it is; a tensor, number or nested list as a constant; a list that holds values of
 * one element each as their concatenation. None gives NULL. */
MD_MUST_USE md_status md_term_input(md_env *env, md_datum datum, md_dtype dtype,
                                    md_value **out_value);

/* Spreads a value, or a list of values and nones, over `count` outputs. The rest are NULL. */
MD_MUST_USE md_status md_term_results(md_datum result, size_t count, md_value **out_values);

#endif
