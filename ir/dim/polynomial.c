/* Sums and products, kept in one order so that equal polynomials are equal bytes. */
#include "ir/dim/formula.h"

static int order_of_ints(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int order_of_monomials(const md_term *a, const md_term *b) {
    int order = order_of_ints((int64_t)b->degree, (int64_t)a->degree);
    for (size_t i = 0; order == 0 && i < a->degree; i++)
        order = md_dim_order(md_dim_of_formula(a->factors[i]), md_dim_of_formula(b->factors[i]));
    return order;
}

static int order_of_sums(const md_formula *a, const md_formula *b) {
    int order = order_of_ints((int64_t)a->term_count, (int64_t)b->term_count);
    for (size_t i = 0; order == 0 && i < a->term_count; i++) {
        order = order_of_monomials(&a->terms[i], &b->terms[i]);
        if (order == 0)
            order = order_of_ints(a->terms[i].coefficient, b->terms[i].coefficient);
    }
    return order;
}

int md_dim_order(md_dim a, md_dim b) {
    const md_formula *x = a.formula, *y = b.formula;
    if (!x && !y)
        return order_of_ints(a.value, b.value);
    if (!x || !y)
        return x ? -1 : 1;
    if (x == y || x->kind != y->kind)
        return order_of_ints(x->kind, y->kind);
    if (x->kind == MD_FORMULA_SYMBOL)
        return md_str_compare(x->name, y->name);
    if (x->kind == MD_FORMULA_FRESH)
        return order_of_ints((int64_t)x->serial, (int64_t)y->serial);
    if (x->kind == MD_FORMULA_SUM)
        return order_of_sums(x, y);
    int order = md_dim_order(x->operands[0], y->operands[0]);
    return order ? order : md_dim_order(x->operands[1], y->operands[1]);
}

void md_polynomial_init(md_polynomial *polynomial, md_dim dim) {
    polynomial->count = 0;
    polynomial->has_failed = md_dim_is_unknown(dim);
    if (!dim.formula) {
        md_polynomial_add(polynomial, (md_term){.coefficient = dim.value});
    } else if (dim.formula->kind == MD_FORMULA_SUM) {
        polynomial->count = dim.formula->term_count;
        memcpy(polynomial->terms, dim.formula->terms, polynomial->count * sizeof(md_term));
    } else if (!polynomial->has_failed) {
        md_polynomial_add(polynomial, (md_term){1, 1, {dim.formula}});
    }
}

void md_polynomial_add(md_polynomial *polynomial, md_term term) {
    if (term.coefficient == 0)
        return;
    size_t place = 0;
    int order = 1;
    while (place < polynomial->count &&
           (order = order_of_monomials(&polynomial->terms[place], &term)) < 0)
        place++;
    md_term *slot = &polynomial->terms[place];
    size_t later = polynomial->count - place;
    if (order == 0) {
        if (__builtin_add_overflow(slot->coefficient, term.coefficient, &slot->coefficient))
            polynomial->has_failed = true;
        if (slot->coefficient == 0) {
            memmove(slot, slot + 1, (later - 1) * sizeof *slot);
            polynomial->count--;
        }
    } else if (polynomial->count == MD_MOST_TERMS) {
        polynomial->has_failed = true;
    } else {
        memmove(slot + 1, slot, later * sizeof *slot);
        *slot = term;
        polynomial->count++;
    }
}

static bool multiply_terms(md_term *term, const md_term *factor) {
    if (term->degree + factor->degree > MD_MOST_FACTORS)
        return false;
    for (size_t i = 0; i < factor->degree; i++) {
        md_dim atom = md_dim_of_formula(factor->factors[i]);
        size_t place = term->degree++;
        while (place > 0 && md_dim_order(md_dim_of_formula(term->factors[place - 1]), atom) > 0) {
            term->factors[place] = term->factors[place - 1];
            place--;
        }
        term->factors[place] = atom.formula;
    }
    return !__builtin_mul_overflow(term->coefficient, factor->coefficient, &term->coefficient);
}

void md_polynomial_add_product(md_polynomial *polynomial, const md_polynomial *other,
                               const md_term *factor) {
    polynomial->has_failed = polynomial->has_failed || other->has_failed;
    for (size_t i = 0; i < other->count && !polynomial->has_failed; i++) {
        md_term term = other->terms[i];
        if (multiply_terms(&term, factor))
            md_polynomial_add(polynomial, term);
        else
            polynomial->has_failed = true;
    }
}

bool md_term_remove(md_term *term, const md_formula *atom) {
    size_t place = 0;
    while (place < term->degree && term->factors[place] != atom)
        place++;
    if (place == term->degree)
        return false;
    for (term->degree--; place < term->degree; place++)
        term->factors[place] = term->factors[place + 1];
    term->factors[term->degree] = NULL;
    return true;
}

static md_dim add_multiple(md_dim_pool *pool, md_dim a, md_dim b, int64_t multiple) {
    md_polynomial sum, other;
    md_polynomial_init(&sum, a);
    md_polynomial_init(&other, b);
    md_polynomial_add_product(&sum, &other, &(md_term){.coefficient = multiple});
    return md_polynomial_finish(pool, &sum);
}

md_dim md_dim_add(md_dim_pool *pool, md_dim a, md_dim b) {
    int64_t sum;
    if (!a.formula && !b.formula && !__builtin_add_overflow(a.value, b.value, &sum))
        return md_dim_of(sum);
    pool->overflow_count += !a.formula && !b.formula;
    return add_multiple(pool, a, b, 1);
}

md_dim md_dim_subtract(md_dim_pool *pool, md_dim a, md_dim b) {
    int64_t difference;
    if (!a.formula && !b.formula && !__builtin_sub_overflow(a.value, b.value, &difference))
        return md_dim_of(difference);
    pool->overflow_count += !a.formula && !b.formula;
    return add_multiple(pool, a, b, -1);
}

md_dim md_dim_multiply(md_dim_pool *pool, md_dim a, md_dim b) {
    int64_t value;
    if (!a.formula && !b.formula && !__builtin_mul_overflow(a.value, b.value, &value))
        return md_dim_of(value);
    pool->overflow_count += !a.formula && !b.formula;
    if (md_dim_is(a, 0) || md_dim_is(b, 1))
        return a;
    if (md_dim_is(b, 0) || md_dim_is(a, 1))
        return b;
    md_polynomial product, first, second;
    md_polynomial_init(&product, md_dim_of(0));
    md_polynomial_init(&first, a);
    md_polynomial_init(&second, b);
    product.has_failed = second.has_failed;
    for (size_t i = 0; i < second.count; i++)
        md_polynomial_add_product(&product, &first, &second.terms[i]);
    return md_polynomial_finish(pool, &product);
}

md_dim md_dim_product(md_dim_pool *pool, const md_dim *dims, size_t count) {
    md_dim product = md_dim_of(1);
    for (size_t i = 0; i < count; i++)
        product = md_dim_multiply(pool, product, dims[i]);
    return product;
}
