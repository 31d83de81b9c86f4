/* Floor division in a normal form. A remainder is written as a - b*(a//b), so that padding a size
 * to a multiple of b gives a formula that b divides. */
#include "ir/dim/formula.h"

bool md_floor_divide(int64_t a, int64_t b, int64_t *out_quotient) {
    if (b == 0 || (a == INT64_MIN && b == -1))
        return false;
    *out_quotient = a / b - (a % b != 0 && (a < 0) != (b < 0));
    return true;
}

static md_dim negate(md_dim_pool *pool, md_dim dim) {
    return md_dim_subtract(pool, md_dim_of(0), dim);
}

/* `divisor` is positive, and so is the result. */
static int64_t common_divisor(int64_t divisor, int64_t other) {
    for (other %= divisor; other != 0;) {
        int64_t remainder = divisor % other;
        divisor = other;
        other = remainder;
    }
    return divisor < 0 ? -divisor : divisor;
}

static bool divide_terms(md_term *term, const md_term *divisor) {
    for (size_t i = 0; i < divisor->degree; i++) {
        if (!md_term_remove(term, divisor->factors[i]))
            return false;
    }
    if (term->coefficient == INT64_MIN || term->coefficient % divisor->coefficient != 0)
        return false;
    term->coefficient /= divisor->coefficient;
    return true;
}

bool md_dim_divides(md_dim_pool *pool, md_dim b, md_dim a, md_dim *out_quotient) {
    md_polynomial rest, divisor, quotient;
    md_polynomial_init(&rest, a);
    md_polynomial_init(&divisor, b);
    md_polynomial_init(&quotient, md_dim_of(0));
    if (divisor.count == 0)
        return false;
    while (rest.count > 0 && !rest.has_failed && !quotient.has_failed) {
        md_term term = rest.terms[0];
        if (!divide_terms(&term, &divisor.terms[0]))
            return false;
        md_polynomial_add(&quotient, term);
        term.coefficient = -term.coefficient;
        md_polynomial_add_product(&rest, &divisor, &term);
    }
    if (rest.has_failed || quotient.has_failed)
        return false;
    if (out_quotient)
        *out_quotient = md_polynomial_finish(pool, &quotient);
    return true;
}

static md_dim divide_by_integer(md_dim_pool *pool, md_dim a, int64_t divisor);

/* (x//a + y)//b is (x + a*y)//(a*b). Unknown if `sum` has no such term. */
static md_dim merge_quotients(md_dim_pool *pool, const md_polynomial *sum, int64_t divisor) {
    for (size_t i = 0; i < sum->count; i++) {
        const md_term *term = &sum->terms[i];
        const md_formula *atom = term->factors[0];
        int64_t both;
        if (term->degree != 1 || term->coefficient != 1 || atom->kind != MD_FORMULA_QUOTIENT ||
            atom->operands[1].formula ||
            __builtin_mul_overflow(atom->operands[1].value, divisor, &both))
            continue;
        md_dim rest =
            md_dim_subtract(pool, md_polynomial_finish(pool, sum), md_dim_of_formula(atom));
        rest = md_dim_multiply(pool, rest, atom->operands[1]);
        return divide_by_integer(pool, md_dim_add(pool, atom->operands[0], rest), both);
    }
    return md_dim_unknown();
}

/* No coefficient of `sum` is a multiple of `divisor`, and its constant lies in [0, divisor). */
static md_dim divide_remainder(md_dim_pool *pool, md_polynomial *sum, int64_t divisor) {
    md_dim dividend = md_polynomial_finish(pool, sum);
    if (!dividend.formula)
        return md_dim_of(0);
    if (sum->terms[0].coefficient < 0) {
        md_dim flipped = md_dim_subtract(pool, md_dim_of(divisor - 1), dividend);
        return negate(pool, divide_by_integer(pool, flipped, divisor));
    }
    int64_t common = divisor;
    for (size_t i = 0; i < sum->count && sum->terms[i].degree > 0; i++)
        common = common_divisor(common, sum->terms[i].coefficient);
    if (common > 1) {
        for (size_t i = 0; i < sum->count; i++)
            sum->terms[i].coefficient /= common;
        sum->count -= sum->terms[sum->count - 1].coefficient == 0;
        return divide_by_integer(pool, md_polynomial_finish(pool, sum), divisor / common);
    }
    md_dim merged = merge_quotients(pool, sum, divisor);
    if (!md_dim_is_unknown(merged))
        return merged;
    /* Not md_dim_less, to which nothing passes INT64_MAX. This dividend is only a formula. */
    if (md_dim_at_most(pool, dividend, md_dim_of(divisor - 1)) &&
        md_dim_at_most(pool, md_dim_of(0), dividend))
        return md_dim_of(0);
    return md_dim_operation(pool, MD_FORMULA_QUOTIENT, dividend, md_dim_of(divisor));
}

static md_dim divide_by_integer(md_dim_pool *pool, md_dim a, int64_t divisor) {
    if (md_dim_is_unknown(a))
        return a;
    md_polynomial dividend, whole, rest;
    md_polynomial_init(&dividend, a);
    md_polynomial_init(&whole, md_dim_of(0));
    md_polynomial_init(&rest, md_dim_of(0));
    for (size_t i = 0; i < dividend.count; i++) {
        md_term term = dividend.terms[i];
        int64_t remainder = term.coefficient % divisor;
        if (remainder != 0 && term.degree > 0) {
            md_polynomial_add(&rest, term);
            continue;
        }
        term.coefficient = term.coefficient / divisor - (remainder < 0);
        md_polynomial_add(&whole, term);
        remainder += remainder < 0 ? divisor : 0;
        md_polynomial_add(&rest, (md_term){.coefficient = remainder});
    }
    return md_dim_add(pool, md_polynomial_finish(pool, &whole),
                      divide_remainder(pool, &rest, divisor));
}

/* Divides both by a factor that they share. False if they share none. */
static bool cancel_factor(md_dim_pool *pool, md_dim *a, md_dim *b) {
    md_polynomial sides[2];
    md_polynomial_init(&sides[0], *a);
    md_polynomial_init(&sides[1], *b);
    const md_term *leading = &sides[1].terms[0];
    int64_t common = leading->coefficient > 0 ? leading->coefficient : 1;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].count; i++)
            common = common_divisor(common, sides[side].terms[i].coefficient);
    }
    for (size_t i = 0; i <= leading->degree; i++) {
        md_dim factor = i == 0 ? md_dim_of(common) : md_dim_of_formula(leading->factors[i - 1]);
        if (!md_dim_is(factor, 1) && md_dim_divides(pool, factor, *a, NULL) &&
            md_dim_divides(pool, factor, *b, b))
            return md_dim_divides(pool, factor, *a, a);
    }
    return false;
}

md_dim md_dim_floor_divide(md_dim_pool *pool, md_dim a, md_dim b) {
    int64_t value;
    if (!a.formula && !b.formula)
        return md_floor_divide(a.value, b.value, &value) ? md_dim_of(value) : md_dim_unknown();
    if (md_dim_is_unknown(a) || md_dim_is_unknown(b) || md_dim_is(b, 0))
        return md_dim_unknown();
    if (!b.formula && b.value < 0)
        return md_dim_floor_divide(pool, negate(pool, a), negate(pool, b));
    if (!b.formula)
        return divide_by_integer(pool, a, b.value);
    md_dim quotient;
    if (md_dim_divides(pool, b, a, &quotient))
        return quotient;
    if (cancel_factor(pool, &a, &b))
        return md_dim_floor_divide(pool, a, b);
    return md_dim_operation(pool, MD_FORMULA_QUOTIENT, a, b);
}

md_dim md_dim_ceil_divide(md_dim_pool *pool, md_dim a, md_dim b) {
    return negate(pool, md_dim_floor_divide(pool, negate(pool, a), b));
}

md_dim md_dim_modulo(md_dim_pool *pool, md_dim a, md_dim b) {
    return md_dim_subtract(pool, a, md_dim_multiply(pool, b, md_dim_floor_divide(pool, a, b)));
}
