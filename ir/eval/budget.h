/* How much a model may make us compute while it is only being converted. The work is counted in
 * steps, and not timed, so that a result is the same on every machine. docs/limits.md has more. */
#ifndef MD_IR_EVAL_BUDGET_H
#define MD_IR_EVAL_BUDGET_H

#include "ir/eval.h"

typedef struct md_budget {
    double steps;
    size_t memory_bytes;
} md_budget;

/* Both grow with what the source really holds, and not with what it declares. */
md_budget md_budget_of(size_t stored_bytes, size_t node_count);
md_budget md_budget_of_model(const md_model *model);
size_t md_budget_node_count(const md_model *model);

/* For a check that the user asked for. `given_bytes` are those of real inputs, and `effort` is the
 * user's own factor, or 0. */
md_budget md_budget_of_check(const md_model *model, size_t given_bytes, int64_t effort);

/* Takes nothing, and is MD_ERR_LIMIT, if there is not so much left. */
MD_MUST_USE md_status md_eval_limits_spend(const md_eval_limits *limits, double steps);

/* An allocator that fails once it would pass `limits`. */
typedef struct md_metered_allocator {
    md_allocator allocator;
    const md_allocator *supplier;
    const md_eval_limits *limits;
    size_t live_bytes;
    bool has_refused;
} md_metered_allocator;

void md_metered_allocator_init(md_metered_allocator *meter, const md_allocator *supplier,
                               const md_eval_limits *limits);
/* Takes `status`, and turns a lack of memory that was only a refusal into MD_ERR_LIMIT. */
MD_MUST_USE md_status md_metered_allocator_explain(const md_metered_allocator *meter,
                                                   md_status status);

#endif
