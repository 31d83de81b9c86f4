/* The check of a whole conversion: source and result run on the same inputs, and must agree.
 * docs/verifying.md gives the samples and the tolerances. */
#ifndef MD_PIPELINE_VERIFY_H
#define MD_PIPELINE_VERIFY_H

#include "ir/model.h"
#include "pipeline/options.h"

/* What the result was found to agree with, weakest first. */
typedef enum md_proof {
    MD_PROOF_NONE,    /* The check could not run, or proved nothing. */
    MD_PROOF_LOWERED, /* The source as we lower it, which leaves the lowering itself untested. */
    MD_PROOF_SOURCE,  /* The source, in its own operators. */
    MD_PROOF_RECORD,  /* The outputs that were recorded beside the given inputs. */
} md_proof;

typedef struct md_verification {
    md_proof proof;
    /* Why there is no proof, with the blocking node. Beside a proof: empty, or what it omits. */
    md_str reason;
    md_strs samples; /* Of each that ran: its sizes, as "N=2, L=5", or its folder's name. */
    double tolerance, max_abs_error;
} md_verification;

/* Checks `result`, which md_convert_load and md_convert_rewrite made of `path` with `options`,
 * and records the outcome in its meta. It runs on each of options->input_folders, where an
 * output_N.pb counts as a record, or else on seeded samples. A disagreement is MD_ERR_MISMATCH,
 * and names the guilty rewrite. md_convert calls this where options->verify is set. */
MD_MUST_USE md_status md_verify_conversion(md_arena *arena, const char *path, md_model *result,
                                           const md_convert_options *options,
                                           md_verification *out_verification);

/* "the source", "the recorded outputs", ... */
const char *md_proof_name(md_proof proof);

#endif
