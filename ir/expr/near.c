#include "ir/expr/near.h"

#include <math.h>

md_risk md_nearness(double actual, double ideal, md_dtype dtype) {
    if (actual == ideal)
        return MD_RISK_EXACT;
    if (!isfinite(actual) || !isfinite(ideal) || ideal == 0 || !md_dtype_is_float(dtype))
        return MD_RISK_COUNT;
    double distance = fabs(actual - ideal);
    double ulp = ldexp(md_dtype_epsilon(dtype), ilogb(ideal));
    if (distance <= 2 * ulp)
        return MD_RISK_LOW;
    return distance <= 1e-3 * fabs(ideal) ? MD_RISK_HIGH : MD_RISK_COUNT;
}

md_status md_env_doubt(md_env *env, md_risk risk, const char *format, ...) {
    if (risk > env->doubts->risk)
        env->doubts->risk = risk;
    if (risk != MD_RISK_HIGH)
        return MD_OK;
    va_list arguments;
    va_start(arguments, format);
    md_str reason;
    md_status status = md_str_format_v(env->arena, &reason, format, arguments);
    va_end(arguments);
    MD_TRY(status);
    MD_PUSH(env->arena, &env->doubts->reasons, reason);
    return MD_OK;
}
