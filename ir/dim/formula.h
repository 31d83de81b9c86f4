/* The inside of a symbolic size: a polynomial with integer coefficients over atoms. An atom is a
 * symbol, or an operation that no polynomial can express. Only this folder includes this. */
#ifndef MD_IR_DIM_FORMULA_H
#define MD_IR_DIM_FORMULA_H

#include "base/map.h"
#include "ir/dim.h"

enum {
    MD_MOST_FACTORS = 8,
    MD_MOST_TERMS = 24,
    MD_MOST_WEIGHT = 160, /* Atoms in a formula as it is written out. It bounds all recursion. */
};

/* In the order that they sort. */
typedef enum md_formula_kind {
    MD_FORMULA_SYMBOL,
    MD_FORMULA_FRESH,
    MD_FORMULA_QUOTIENT,
    MD_FORMULA_MIN,
    MD_FORMULA_MAX,
    MD_FORMULA_BROADCAST,
    MD_FORMULA_SUM,
    MD_FORMULA_UNKNOWN,
} md_formula_kind;

typedef struct md_formula md_formula;

/* It has no padding and its unused factors are NULL, so its bytes can serve as a key. */
typedef struct md_term {
    int64_t coefficient;
    size_t degree;
    const md_formula *factors[MD_MOST_FACTORS]; /* Atoms, sorted; a power repeats one. */
} md_term;

struct md_formula {
    md_formula_kind kind;
    bool is_expressible;
    bool is_never_negative; /* Of an atom. */
    size_t weight;
    size_t size_epoch; /* The pool's, when it was last noted as a tensor's size. */
    int64_t most;      /* A bound on a symbol, which holds while the pool has this epoch: */
    size_t most_epoch;
    md_str name;        /* Of a symbol. */
    size_t serial;      /* Of a fresh size. */
    md_dim operands[2]; /* Of any other atom. */
    size_t term_count;  /* Of a sum. */
    const md_term *terms;
};

struct md_dim_pool {
    md_arena *arena;
    md_map symbols, operations, sums;
    size_t fresh_count, overflow_count;
    size_t epoch;
    bool lacks_memory;
};

/* A sum that is being worked on. Terms are sorted by falling degree, so a constant comes last. */
typedef struct md_polynomial {
    size_t count;
    bool has_failed;
    md_term terms[MD_MOST_TERMS];
} md_polynomial;

void md_polynomial_init(md_polynomial *polynomial, md_dim dim);
void md_polynomial_add(md_polynomial *polynomial, md_term term);
/* Adds `factor` times `other`. */
void md_polynomial_add_product(md_polynomial *polynomial, const md_polynomial *other,
                               const md_term *factor);
md_dim md_polynomial_finish(md_dim_pool *pool, const md_polynomial *polynomial);

/* Takes one occurrence of an atom out of a term. False if it has none. */
bool md_term_remove(md_term *term, const md_formula *atom);

/* The atom for an operation, with no simplification. */
md_dim md_dim_operation(md_dim_pool *pool, md_formula_kind kind, md_dim a, md_dim b);
/* A total order that depends on nothing but how the two are written. Integers come last. */
int md_dim_order(md_dim a, md_dim b);

static inline md_dim md_dim_of_formula(const md_formula *formula) {
    return (md_dim){0, formula};
}

static inline bool md_dim_is_kind(md_dim dim, md_formula_kind kind) {
    return dim.formula && dim.formula->kind == kind;
}

/* False where the quotient is undefined or does not fit. */
bool md_floor_divide(int64_t a, int64_t b, int64_t *out_quotient);

#endif
