/* Runs both sides of a patch on the same seeded samples. */
#ifndef MD_PATTERNS_EVIDENCE_H
#define MD_PATTERNS_EVIDENCE_H

#include "ir/eval/budget.h"
#include "patterns/patch.h"

typedef struct md_trial {
    uint64_t seed;
    double tolerance;  /* 0 for the default, which follows from the patch's risk and types. */
    bool is_thorough;  /* For a rule that nobody has tested: wider samples, at larger sizes. */
    md_budget *budget; /* What is left for all of a model's trials; NULL for one of its own. */
} md_trial;

typedef struct md_trial_result {
    md_evidence evidence; /* If it is not measured, its note says why. */
    md_str disagreement;  /* Empty where the sides agree, or could not be run. */
} md_trial_result;

/* For a checked patch that has not been applied. The result's texts live in the patch's scratch.
 * It depends on no name, so the same rewrite in another layer gets the same samples. */
MD_MUST_USE md_status md_patch_try(const md_patch *patch, md_trial trial,
                                   md_trial_result *out_result);

#endif
