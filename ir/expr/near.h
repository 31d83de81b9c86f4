/* How far a model's constant may be from the ideal one, and what that does to the risk. */
#ifndef MD_IR_EXPR_NEAR_H
#define MD_IR_EXPR_NEAR_H

#include "ir/expr/env.h"

/* Within 2 ulp of `ideal` in `dtype` is low risk, and within 0.1% is high. MD_RISK_COUNT means
 * that it is not near at all. */
md_risk md_nearness(double actual, double ideal, md_dtype dtype);

/* Raises the risk in env->doubts, which is not NULL. A high risk is listed with its reason. */
MD_MUST_USE MD_PRINTF(3, 4) md_status
    md_env_doubt(md_env *env, md_risk risk, const char *format, ...);

#endif
