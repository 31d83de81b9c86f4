/* A size, or an element of a small integer tensor: an integer, or a formula over named sizes. */
#ifndef MD_IR_DIM_H
#define MD_IR_DIM_H

#include "base/text.h"

typedef struct md_dim {
    int64_t value; /* Only where there is no formula. */
    /* In a normal form and stored once, so equal formulas are equal pointers. */
    const struct md_formula *formula;
} md_dim;

/* Owns formulas. Arithmetic cannot fail: on overflow, a division by zero, a formula that grows
 * too large or a lack of memory it gives the unknown size, and the pool remembers the last. */
typedef struct md_dim_pool md_dim_pool;

MD_MUST_USE md_status md_dim_pool_create(md_arena *arena, md_dim_pool **out_pool);
MD_MUST_USE md_status md_dim_pool_status(const md_dim_pool *pool);
/* How often a sum or product of two integers has overflowed, so far. */
size_t md_dim_pool_overflows(const md_dim_pool *pool);

static inline md_dim md_dim_of(int64_t value) {
    return (md_dim){value, NULL};
}

static inline bool md_dim_is_constant(md_dim dim) {
    return !dim.formula;
}

static inline bool md_dim_is(md_dim dim, int64_t value) {
    return !dim.formula && dim.value == value;
}

/* Nothing is known of it, not even that it equals itself. */
md_dim md_dim_unknown(void);
bool md_dim_is_unknown(md_dim dim);
/* A size of zero or more that has this name, whatever bytes it holds. The name is copied. */
md_dim md_dim_symbol(md_dim_pool *pool, md_str name);
/* The name, if the size is one named symbol. Otherwise empty. */
md_str md_dim_name(md_dim dim);
/* A new size without a name, such as a count that depends on data. It equals itself. */
md_dim md_dim_fresh(md_dim_pool *pool);
/* Whether it is made of integers and named symbols alone. */
bool md_dim_is_expressible(md_dim dim);

md_dim md_dim_add(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_subtract(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_multiply(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_floor_divide(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_modulo(md_dim_pool *pool, md_dim a, md_dim b); /* With the sign of `b`. */
md_dim md_dim_min(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_max(md_dim_pool *pool, md_dim a, md_dim b);
/* The size that two axes broadcast to, given that they do. Unknown for two integers that clash. */
md_dim md_dim_broadcast(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_ceil_divide(md_dim_pool *pool, md_dim a, md_dim b);
md_dim md_dim_product(md_dim_pool *pool, const md_dim *dims, size_t count);
/* Whether `a` is `b` times a formula, term by term. `out_quotient` may be NULL. */
bool md_dim_divides(md_dim_pool *pool, md_dim b, md_dim a, md_dim *out_quotient);

/* Notes that every run makes a tensor of this size, so that H-2, say, is not negative. */
void md_dim_note_size(md_dim_pool *pool, md_dim dim);
/* Notes that every run broadcasts the two. True if that gives a new bound on a symbol, as L beside
 * min(L, 512) does. */
bool md_dim_note_broadcast(md_dim_pool *pool, md_dim a, md_dim b);
void md_dim_forget_sizes(md_dim_pool *pool);

/* Each is true only if it holds for every value of the symbols. */
bool md_dim_equal(md_dim a, md_dim b);
bool md_dim_less(md_dim_pool *pool, md_dim a, md_dim b);
bool md_dim_at_most(md_dim_pool *pool, md_dim a, md_dim b);
bool md_dim_differs(md_dim_pool *pool, md_dim a, md_dim b);
/* Whether `b` is 0 wherever `a` is. */
bool md_dim_zero_implies_zero(md_dim_pool *pool, md_dim a, md_dim b);

/* The value of a formula, where `lookup` gives each symbol's. False if it lacks one. */
typedef bool (*md_dim_lookup)(void *context, md_dim symbol, int64_t *out_value);
bool md_dim_evaluate(md_dim dim, md_dim_lookup lookup, void *context, int64_t *out_value);
/* Whether `accepts` holds of every symbol in it, named or not. False for the unknown size. */
bool md_dim_all_symbols(md_dim dim, bool (*accepts)(const void *context, md_dim symbol),
                        const void *context);

/* "8", "N", "2*N+1", or "?" where it is not expressible. */
void md_dim_print(md_text *text, md_dim dim);
/* Reads what md_dim_print writes. Any other text is one symbol's name. */
md_dim md_dim_parse(md_dim_pool *pool, md_str text);
/* Reads a formula in any spacing and order, as exporters write them. Unknown if it is none. */
md_dim md_dim_parse_formula(md_dim_pool *pool, md_str text);

#endif
