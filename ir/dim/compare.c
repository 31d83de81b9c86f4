/* Proves inequalities between sizes, and with them simplifies min, max and broadcast. */
#include "ir/dim/formula.h"

/* How many steps one proof may take. Giving up is always safe. */
enum { PROOF_STEPS = 40 };

typedef struct proof {
    int left;
    size_t epoch; /* The pool's. */
} proof;

static bool has_no_negative_factor(const md_term *term) {
    for (size_t i = 0; i < term->degree; i++) {
        if (!term->factors[i]->is_never_negative)
            return false;
    }
    return true;
}

static bool prove_not_negative(const md_polynomial *sum, proof *steps);

/* Tries the proof with `numerator / denominator` in the place of one atom of one term. */
static bool prove_with(const md_polynomial *sum, const md_term *term, const md_term *cofactor,
                       const md_polynomial *numerator, int64_t denominator, proof *steps) {
    md_polynomial bound;
    md_polynomial_init(&bound, md_dim_of(0));
    md_polynomial rest = *sum;
    md_term opposite = *term;
    if (__builtin_sub_overflow(0, term->coefficient, &opposite.coefficient))
        return false;
    md_polynomial_add(&rest, opposite);
    md_polynomial_add_product(&bound, &rest, &(md_term){.coefficient = denominator});
    md_polynomial_add_product(&bound, numerator, cofactor);
    /* The sum is an integer, so it is enough that it lies above -1. */
    md_polynomial_add(&bound, (md_term){.coefficient = denominator - 1});
    return prove_not_negative(&bound, steps);
}

/* Replaces an atom by a bound on it that can only lower the sum. */
static bool prove_by_bound(const md_polynomial *sum, const md_term *term, const md_formula *atom,
                           proof *steps) {
    md_term cofactor = *term;
    md_term_remove(&cofactor, atom);
    if (!has_no_negative_factor(&cofactor))
        return false;
    bool wants_lower = term->coefficient > 0;
    md_polynomial first, second;
    if (atom->kind <= MD_FORMULA_FRESH) {
        md_polynomial_init(&first, md_dim_of(atom->most));
        return !wants_lower && atom->most_epoch == steps->epoch &&
               prove_with(sum, term, &cofactor, &first, 1, steps);
    }
    md_polynomial_init(&first, atom->operands[0]);
    md_polynomial_init(&second, atom->operands[1]);
    if (atom->kind == MD_FORMULA_QUOTIENT) {
        md_dim divisor = atom->operands[1];
        if (divisor.formula)
            return false;
        if (wants_lower)
            md_polynomial_add(&first, (md_term){.coefficient = 1 - divisor.value});
        return prove_with(sum, term, &cofactor, &first, divisor.value, steps);
    }
    /* The atom equals one of its operands. Where it bounds both, either will do. */
    bool either = atom->kind == (wants_lower ? MD_FORMULA_MAX : MD_FORMULA_MIN);
    if (prove_with(sum, term, &cofactor, &first, 1, steps) == either)
        return either;
    return prove_with(sum, term, &cofactor, &second, 1, steps);
}

static bool prove_not_negative(const md_polynomial *sum, proof *steps) {
    if (sum->has_failed || --steps->left < 0)
        return false;
    bool is_plain = true;
    for (size_t i = 0; i < sum->count && is_plain; i++)
        is_plain = sum->terms[i].coefficient > 0 && has_no_negative_factor(&sum->terms[i]);
    for (size_t i = 0; i < sum->count && !is_plain; i++) {
        const md_term *term = &sum->terms[i];
        for (size_t j = 0; j < term->degree; j++) {
            const md_formula *atom = term->factors[j];
            if (prove_by_bound(sum, term, atom, steps))
                return true;
        }
    }
    return is_plain;
}

bool md_dim_at_most(md_dim_pool *pool, md_dim a, md_dim b) {
    if (!a.formula && !b.formula)
        return a.value <= b.value;
    if (md_dim_is_unknown(a) || md_dim_is_unknown(b))
        return false;
    if (md_dim_is(a, INT64_MIN) || md_dim_is(b, INT64_MAX))
        return true;
    if (!a.formula && a.value <= 0 && b.formula->size_epoch == pool->epoch)
        return true;
    md_polynomial difference, lesser;
    md_polynomial_init(&difference, b);
    md_polynomial_init(&lesser, a);
    md_polynomial_add_product(&difference, &lesser, &(md_term){.coefficient = -1});
    proof steps = {PROOF_STEPS, pool->epoch};
    return prove_not_negative(&difference, &steps);
}

bool md_dim_less(md_dim_pool *pool, md_dim a, md_dim b) {
    if (!a.formula && !b.formula)
        return a.value < b.value;
    return md_dim_at_most(pool, md_dim_add(pool, a, md_dim_of(1)), b);
}

bool md_dim_differs(md_dim_pool *pool, md_dim a, md_dim b) {
    return !md_dim_equal(a, b) && (md_dim_less(pool, a, b) || md_dim_less(pool, b, a));
}

/* Whether `b` is 0 wherever this atom is. */
static bool atom_implies_zero(md_dim_pool *pool, const md_formula *atom, md_dim b) {
    md_dim self = md_dim_of_formula(atom), first = atom->operands[0], second = atom->operands[1];
    if (md_dim_divides(pool, self, b, NULL))
        return true;
    if (atom->kind >= MD_FORMULA_MIN)
        return md_dim_zero_implies_zero(pool, first, b) &&
               md_dim_zero_implies_zero(pool, second, b);
    if (atom->kind != MD_FORMULA_QUOTIENT || second.formula)
        return false;
    /* (x+3)//4 is 0 only where x is, if x is not negative. */
    md_dim rounded = md_dim_subtract(pool, first, md_dim_of(second.value - 1));
    return md_dim_at_most(pool, md_dim_of(0), rounded) &&
           md_dim_zero_implies_zero(pool, rounded, b);
}

bool md_dim_zero_implies_zero(md_dim_pool *pool, md_dim a, md_dim b) {
    if (md_dim_is(b, 0) || md_dim_differs(pool, a, md_dim_of(0)) ||
        md_dim_divides(pool, a, b, NULL))
        return true;
    md_polynomial product;
    md_polynomial_init(&product, a);
    bool holds = product.count == 1;
    for (size_t i = 0; holds && i < product.terms[0].degree; i++)
        holds = atom_implies_zero(pool, product.terms[0].factors[i], b);
    return holds;
}

static md_dim commutative(md_dim_pool *pool, md_formula_kind kind, md_dim a, md_dim b) {
    bool is_sorted = md_dim_order(a, b) <= 0;
    return md_dim_operation(pool, kind, is_sorted ? a : b, is_sorted ? b : a);
}

/* Whether min or max of the two is always `a`. */
static bool wins(md_dim_pool *pool, md_formula_kind kind, md_dim a, md_dim b) {
    return kind == MD_FORMULA_MIN ? md_dim_at_most(pool, a, b) : md_dim_at_most(pool, b, a);
}

static md_dim positive_terms(md_dim_pool *pool, md_dim dim) {
    md_polynomial sum;
    md_polynomial_init(&sum, dim);
    size_t kept = 0;
    for (size_t i = 0; i < sum.count; i++) {
        if (sum.terms[i].coefficient > 0)
            sum.terms[kept++] = sum.terms[i];
    }
    sum.count = kept;
    return md_polynomial_finish(pool, &sum);
}

/* Beside `other`, min(x, y) + k may as well be y + k, if `other` is at most x + k. */
static bool drop_beaten(md_dim_pool *pool, md_formula_kind kind, md_dim *dim, md_dim other) {
    md_polynomial sum;
    md_polynomial_init(&sum, *dim);
    for (size_t i = 0; i < sum.count; i++) {
        const md_formula *atom = sum.terms[i].factors[0];
        if (sum.terms[i].degree != 1 || sum.terms[i].coefficient != 1 || atom->kind != kind)
            continue;
        md_dim rest = md_dim_subtract(pool, *dim, md_dim_of_formula(atom));
        for (int side = 0; side < 2; side++) {
            if (wins(pool, kind, other, md_dim_add(pool, atom->operands[side], rest))) {
                *dim = md_dim_add(pool, atom->operands[1 - side], rest);
                return true;
            }
        }
    }
    return false;
}

static md_dim extreme(md_dim_pool *pool, md_formula_kind kind, md_dim a, md_dim b) {
    if (wins(pool, kind, a, b))
        return a;
    if (wins(pool, kind, b, a))
        return b;
    if (drop_beaten(pool, kind, &a, b) || drop_beaten(pool, kind, &b, a))
        return extreme(pool, kind, a, b);
    /* max(N-1, 0) is written N-min(N, 1), so that the parts of a cut add up to the whole. */
    if (kind == MD_FORMULA_MAX && (md_dim_is(a, 0) || md_dim_is(b, 0)))
        return md_dim_subtract(pool, md_dim_add(pool, a, b), md_dim_min(pool, a, b));
    /* What the two have in common goes outside: min(N-1, 0) is min(N, 1)-1. */
    md_dim gain = positive_terms(pool, md_dim_subtract(pool, a, b));
    md_dim common = md_dim_subtract(pool, a, gain);
    md_dim rest = commutative(pool, kind, gain, md_dim_subtract(pool, b, common));
    return md_dim_add(pool, common, rest);
}

md_dim md_dim_min(md_dim_pool *pool, md_dim a, md_dim b) {
    return extreme(pool, MD_FORMULA_MIN, a, b);
}

md_dim md_dim_max(md_dim_pool *pool, md_dim a, md_dim b) {
    return extreme(pool, MD_FORMULA_MAX, a, b);
}

/* Whether broadcasting `a` with `b` gives `a`, whenever it succeeds. */
static bool absorbs(md_dim_pool *pool, md_dim a, md_dim b) {
    if (md_dim_is(b, 1) || md_dim_equal(a, b))
        return true;
    if (md_dim_is_kind(a, MD_FORMULA_BROADCAST) &&
        (absorbs(pool, a.formula->operands[0], b) || absorbs(pool, a.formula->operands[1], b)))
        return true;
    if (md_dim_is_kind(b, MD_FORMULA_BROADCAST))
        return md_dim_is_constant(a) && a.value != 1;
    /* Only where `a` is 1 can the result be `b`; and then min(a, 512) is 1 too. */
    for (int i = 0; i < 2 && md_dim_is_kind(b, MD_FORMULA_MIN); i++) {
        if (md_dim_equal(a, b.formula->operands[i]) &&
            md_dim_at_most(pool, md_dim_of(1), b.formula->operands[1 - i]))
            return true;
    }
    return md_dim_differs(pool, a, md_dim_of(1));
}

md_dim md_dim_broadcast(md_dim_pool *pool, md_dim a, md_dim b) {
    if (!a.formula && !b.formula && a.value != b.value && a.value != 1 && b.value != 1)
        return md_dim_unknown();
    if (!b.formula && b.value != 1)
        return b;
    if (absorbs(pool, a, b))
        return a;
    if (absorbs(pool, b, a))
        return b;
    if (md_dim_is_kind(b, MD_FORMULA_BROADCAST)) {
        md_dim first = md_dim_broadcast(pool, a, b.formula->operands[0]);
        return md_dim_broadcast(pool, first, b.formula->operands[1]);
    }
    /* Operands form a sorted chain, so that the grouping makes no difference. */
    if (md_dim_is_kind(a, MD_FORMULA_BROADCAST)) {
        md_dim last = a.formula->operands[1];
        if (md_dim_order(last, b) > 0) {
            a = md_dim_broadcast(pool, a.formula->operands[0], b);
            b = last;
        }
        return md_dim_operation(pool, MD_FORMULA_BROADCAST, a, b);
    }
    return commutative(pool, MD_FORMULA_BROADCAST, a, b);
}

bool md_dim_note_broadcast(md_dim_pool *pool, md_dim a, md_dim b) {
    if (!a.formula || !b.formula || a.formula == b.formula)
        return false;
    /* Looks for a = N + k beside b = min(N, c) + k. Above c they differ, and neither is 1. */
    md_polynomial gap;
    md_polynomial_init(&gap, md_dim_subtract(pool, a, b));
    if (gap.count != 2 || gap.terms[0].degree != 1 || gap.terms[1].degree != 1 ||
        gap.terms[0].coefficient != 1 || gap.terms[1].coefficient != -1)
        return false;
    md_formula *symbol = (md_formula *)gap.terms[0].factors[0];
    const md_formula *least = gap.terms[1].factors[0];
    if (symbol->kind > MD_FORMULA_FRESH || least->kind != MD_FORMULA_MIN ||
        least->operands[0].formula != symbol || least->operands[1].formula)
        return false;
    md_dim most = least->operands[1];
    md_dim at_most = md_dim_add(pool, md_dim_subtract(pool, b, md_dim_of_formula(least)), most);
    if (!md_dim_is_constant(at_most) || at_most.value < 2 ||
        (symbol->most_epoch == pool->epoch && symbol->most <= most.value))
        return false;
    symbol->most = most.value;
    symbol->most_epoch = pool->epoch;
    return true;
}
