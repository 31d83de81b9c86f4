/* Arithmetic, comparison and subscripts on data. Unknown operands give unknown results. */
#ifndef MD_IR_EXPR_OPERATORS_H
#define MD_IR_EXPR_OPERATORS_H

#include "ir/expr/env.h"

/* `kind` is from MD_EXPR_IN to MD_EXPR_POWER. A constant operand stands for its contents. */
MD_MUST_USE md_status md_datum_combine(md_env *env, md_expr_kind kind, md_datum a, md_datum b,
                                       md_datum *out_datum);
MD_MUST_USE md_status md_datum_index(md_env *env, md_datum list, md_datum index,
                                     md_datum *out_datum);
MD_MUST_USE md_status md_datum_slice(md_env *env, md_datum list, md_datum start, md_datum end,
                                     md_datum *out_datum);
/* A record's entry, or a tensor's shape, rank, dtype or size. */
MD_MUST_USE md_status md_datum_member(md_env *env, md_datum owner, md_str name,
                                      md_datum *out_datum);

/* True, false or unknown. */
md_datum md_datum_truth(md_datum datum);
md_datum md_datum_not(md_datum datum);

/* MD_ERR_UNSUPPORTED, since a faulty model may put any kind of attribute before a rule. */
MD_MUST_USE __attribute__((returns_nonnull)) md_status md_datum_unexpected(md_datum datum,
                                                                           const char *wanted);

enum { MD_LONGEST_LIST = 1 << 20 };

#endif
