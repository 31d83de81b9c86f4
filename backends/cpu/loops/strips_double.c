/* The strips of float64, which models use mostly at their edges. What is missing is left to the
 * reference evaluator, which has the same libm to call. */
#include "backends/cpu/loops/strips_scalar.h"

#include <math.h>

MD_INLINE double smaller(double a, double b) {
    return b < a || isnan(b) ? b : a;
}

MD_INLINE double larger(double a, double b) {
    return b > a || isnan(b) ? b : a;
}

MD_SCALAR_STRIP(add, double, double, double, 2, a + b)
MD_SCALAR_STRIP(subtract, double, double, double, 2, a - b)
MD_SCALAR_STRIP(multiply, double, double, double, 2, (a * b))
MD_SCALAR_STRIP(divide, double, double, double, 2, a / b)
MD_SCALAR_STRIP(power, double, double, double, 2, b == 2 ? a * a : pow(a, b))
MD_SCALAR_STRIP(least, double, double, double, 2, smaller(a, b))
MD_SCALAR_STRIP(greatest, double, double, double, 2, larger(a, b))
MD_SCALAR_STRIP(negate, double, double, double, 1, -a)
MD_SCALAR_STRIP(absolute, double, double, double, 1, fabs(a))
MD_SCALAR_STRIP(round_down, double, double, double, 1, floor(a))
MD_SCALAR_STRIP(round_up, double, double, double, 1, ceil(a))
MD_SCALAR_STRIP(square_root, double, double, double, 1, sqrt(a))
MD_SCALAR_STRIP(reciprocal, double, double, double, 1, 1 / a)
MD_SCALAR_STRIP(relu, double, double, double, 1, a < 0 ? 0 : a)
MD_SCALAR_STRIP(clip, double, double, double, 3, smaller(larger(a, b), c))
MD_SCALAR_STRIP(equal, float, double, double, 2, a == b)
MD_SCALAR_STRIP(less, float, double, double, 2, a < b)
MD_SCALAR_STRIP(at_most, float, double, double, 2, a <= b)
MD_SCALAR_STRIP(greater, float, double, double, 2, a > b)
MD_SCALAR_STRIP(at_least, float, double, double, 2, a >= b)
MD_SCALAR_STRIP(where, double, float, double, 3, a != 0 ? b : c)
MD_SCALAR_STRIP(is_nonzero, float, double, double, 1, a != 0)
MD_SCALAR_STRIP(to_float, float, double, double, 1, a)
MD_SCALAR_STRIP(of_float, double, float, double, 1, a)

const md_double_strips MD_LOOPS_NAME(md_long_strips) = {
    .scalar =
        {
            [MD_SCALAR_ADD] = add,
            [MD_SCALAR_SUB] = subtract,
            [MD_SCALAR_MUL] = multiply,
            [MD_SCALAR_DIV] = divide,
            [MD_SCALAR_POW] = power,
            [MD_SCALAR_MIN] = least,
            [MD_SCALAR_MAX] = greatest,
            [MD_SCALAR_NEG] = negate,
            [MD_SCALAR_ABS] = absolute,
            [MD_SCALAR_FLOOR] = round_down,
            [MD_SCALAR_CEIL] = round_up,
            [MD_SCALAR_SQRT] = square_root,
            [MD_SCALAR_RECIPROCAL] = reciprocal,
            [MD_SCALAR_RELU] = relu,
            [MD_SCALAR_CLIP] = clip,
            [MD_SCALAR_EQUAL] = equal,
            [MD_SCALAR_LESS] = less,
            [MD_SCALAR_LESS_OR_EQUAL] = at_most,
            [MD_SCALAR_GREATER] = greater,
            [MD_SCALAR_GREATER_OR_EQUAL] = at_least,
            [MD_SCALAR_WHERE] = where,
        },
    .is_nonzero = is_nonzero,
    .to_float = to_float,
    .of_float = of_float,
};
