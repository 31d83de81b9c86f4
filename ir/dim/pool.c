/* Stores each formula once, and evaluates formulas. */
#include "ir/dim/formula.h"

static const md_formula unknown = {.kind = MD_FORMULA_UNKNOWN};

md_status md_dim_pool_create(md_arena *arena, md_dim_pool **out_pool) {
    MD_NEW(arena, *out_pool, 1);
    **out_pool = (md_dim_pool){.arena = arena, .epoch = 1};
    return MD_OK;
}

md_status md_dim_pool_status(const md_dim_pool *pool) {
    return pool->lacks_memory ? md_out_of_memory() : MD_OK;
}

size_t md_dim_pool_overflows(const md_dim_pool *pool) {
    return pool->overflow_count;
}

md_dim md_dim_unknown(void) {
    return md_dim_of_formula(&unknown);
}

bool md_dim_is_unknown(md_dim dim) {
    return dim.formula == &unknown;
}

bool md_dim_is_expressible(md_dim dim) {
    return !dim.formula || dim.formula->is_expressible;
}

bool md_dim_equal(md_dim a, md_dim b) {
    if (a.formula || b.formula)
        return a.formula == b.formula && !md_dim_is_unknown(a);
    return a.value == b.value;
}

md_str md_dim_name(md_dim dim) {
    return dim.formula ? dim.formula->name : (md_str){0};
}

void md_dim_note_size(md_dim_pool *pool, md_dim dim) {
    if (dim.formula && !md_dim_is_unknown(dim))
        ((md_formula *)dim.formula)->size_epoch = pool->epoch;
}

void md_dim_forget_sizes(md_dim_pool *pool) {
    pool->epoch++;
}

static md_dim fail_for_memory(md_dim_pool *pool) {
    pool->lacks_memory = true;
    return md_dim_unknown();
}

static md_status store(md_dim_pool *pool, md_map *map, md_str key, md_formula *formula,
                       const md_formula **out_stored) {
    MD_NEED(key.data = md_arena_copy(pool->arena, key.data, key.size, 1));
    if (formula->kind == MD_FORMULA_SYMBOL)
        formula->name = key;
    if (formula->kind == MD_FORMULA_SUM)
        formula->terms = (const void *)key.data;
    MD_NEED(*out_stored = md_arena_copy(pool->arena, formula, 1, sizeof *formula));
    return md_map_put(map, pool->arena, key, *out_stored);
}

static md_dim intern(md_dim_pool *pool, md_map *map, md_str key, md_formula formula) {
    if (formula.weight > MD_MOST_WEIGHT)
        return md_dim_unknown();
    const md_formula *stored = md_map_get(map, key);
    md_status status = stored ? MD_OK : store(pool, map, key, &formula, &stored);
    if (!status)
        return md_dim_of_formula(stored);
    md_status_free(status);
    return fail_for_memory(pool);
}

md_dim md_dim_symbol(md_dim_pool *pool, md_str name) {
    md_formula symbol = {
        .kind = MD_FORMULA_SYMBOL, .is_expressible = true, .is_never_negative = true, .weight = 1};
    return intern(pool, &pool->symbols, name, symbol);
}

md_dim md_dim_fresh(md_dim_pool *pool) {
    md_formula fresh = {.kind = MD_FORMULA_FRESH,
                        .is_never_negative = true,
                        .weight = 1,
                        .serial = pool->fresh_count++};
    const md_formula *stored = md_arena_copy(pool->arena, &fresh, 1, sizeof fresh);
    return stored ? md_dim_of_formula(stored) : fail_for_memory(pool);
}

static size_t weight_of(md_dim dim) {
    return dim.formula ? dim.formula->weight : 0;
}

static bool is_never_negative(md_dim_pool *pool, md_formula_kind kind, md_dim a, md_dim b) {
    if (kind == MD_FORMULA_BROADCAST)
        return true;
    /* What was noted of sizes may be forgotten later, so it must not be stored in an atom. */
    size_t epoch = pool->epoch;
    pool->epoch = SIZE_MAX;
    bool first = md_dim_at_most(pool, md_dim_of(0), a);
    bool second = md_dim_at_most(pool, md_dim_of(0), b);
    pool->epoch = epoch;
    return kind == MD_FORMULA_MAX ? first || second : first && second;
}

md_dim md_dim_operation(md_dim_pool *pool, md_formula_kind kind, md_dim a, md_dim b) {
    if (md_dim_is_unknown(a) || md_dim_is_unknown(b))
        return md_dim_unknown();
    const uint64_t words[] = {kind, a.formula ? 0 : (uint64_t)a.value, md_word_of(a.formula),
                              b.formula ? 0 : (uint64_t)b.value, md_word_of(b.formula)};
    md_str key = {(const char *)words, sizeof words};
    const md_formula *stored = md_map_get(&pool->operations, key);
    if (stored)
        return md_dim_of_formula(stored);
    md_formula atom = {.kind = kind,
                       .is_expressible = md_dim_is_expressible(a) && md_dim_is_expressible(b),
                       .is_never_negative = is_never_negative(pool, kind, a, b),
                       .weight = 1 + weight_of(a) + weight_of(b),
                       .operands = {a, b}};
    return intern(pool, &pool->operations, key, atom);
}

md_dim md_polynomial_finish(md_dim_pool *pool, const md_polynomial *polynomial) {
    const md_term *terms = polynomial->terms;
    if (polynomial->has_failed)
        return md_dim_unknown();
    if (polynomial->count == 0)
        return md_dim_of(0);
    if (terms[0].degree == 0)
        return md_dim_of(terms[0].coefficient);
    if (polynomial->count == 1 && terms[0].degree == 1 && terms[0].coefficient == 1)
        return md_dim_of_formula(terms[0].factors[0]);
    md_formula sum = {
        .kind = MD_FORMULA_SUM, .is_expressible = true, .term_count = polynomial->count};
    for (size_t i = 0; i < polynomial->count; i++) {
        for (size_t j = 0; j < terms[i].degree; j++) {
            sum.weight += terms[i].factors[j]->weight;
            sum.is_expressible = sum.is_expressible && terms[i].factors[j]->is_expressible;
        }
    }
    md_str key = {(const char *)terms, polynomial->count * sizeof *terms};
    return intern(pool, &pool->sums, key, sum);
}

static bool evaluate_sum(const md_formula *sum, md_dim_lookup lookup, void *context,
                         int64_t *out_value) {
    *out_value = 0;
    for (size_t i = 0; i < sum->term_count; i++) {
        const md_term *term = &sum->terms[i];
        int64_t product = term->coefficient;
        for (size_t j = 0; j < term->degree; j++) {
            int64_t factor;
            if (!md_dim_evaluate(md_dim_of_formula(term->factors[j]), lookup, context, &factor) ||
                __builtin_mul_overflow(product, factor, &product))
                return false;
        }
        if (__builtin_add_overflow(*out_value, product, out_value))
            return false;
    }
    return true;
}

bool md_dim_evaluate(md_dim dim, md_dim_lookup lookup, void *context, int64_t *out_value) {
    const md_formula *formula = dim.formula;
    if (!formula) {
        *out_value = dim.value;
        return true;
    }
    if (formula->kind == MD_FORMULA_UNKNOWN)
        return false;
    if (formula->kind == MD_FORMULA_SYMBOL || formula->kind == MD_FORMULA_FRESH)
        return lookup(context, dim, out_value);
    if (formula->kind == MD_FORMULA_SUM)
        return evaluate_sum(formula, lookup, context, out_value);
    int64_t a, b;
    if (!md_dim_evaluate(formula->operands[0], lookup, context, &a) ||
        !md_dim_evaluate(formula->operands[1], lookup, context, &b))
        return false;
    if (formula->kind == MD_FORMULA_QUOTIENT)
        return md_floor_divide(a, b, out_value);
    if (formula->kind == MD_FORMULA_BROADCAST) {
        *out_value = a == 1 ? b : a;
        return a == b || a == 1 || b == 1;
    }
    *out_value = (a < b) == (formula->kind == MD_FORMULA_MIN) ? a : b;
    return true;
}

bool md_dim_all_symbols(md_dim dim, bool (*accepts)(const void *context, md_dim symbol),
                        const void *context) {
    const md_formula *formula = dim.formula;
    if (!formula || formula->kind == MD_FORMULA_UNKNOWN)
        return !formula;
    if (formula->kind == MD_FORMULA_SYMBOL || formula->kind == MD_FORMULA_FRESH)
        return accepts(context, dim);
    for (size_t i = 0; i < formula->term_count; i++) {
        for (size_t j = 0; j < formula->terms[i].degree; j++) {
            if (!md_dim_all_symbols(md_dim_of_formula(formula->terms[i].factors[j]), accepts,
                                    context))
                return false;
        }
    }
    return md_dim_all_symbols(formula->operands[0], accepts, context) &&
           md_dim_all_symbols(formula->operands[1], accepts, context);
}
