/* Turns the work on one model into its line of the manifest, and its record. */
#ifndef MD_PIPELINE_MIGRATE_OUTCOME_H
#define MD_PIPELINE_MIGRATE_OUTCOME_H

#include "pipeline/migrate/settings.h"
#include "pipeline/verify.h"

typedef struct md_outcome {
    struct timespec started;
    bool has_failed;
    md_setback setback; /* Without a code, its reason is a note on a verified model. */
    md_model *source;   /* NULL, or as far as it was read. */
    md_model *result;   /* NULL, or whole. */
    const char *kept;   /* NULL, or why the output was left as it stood. */
    md_verification verification;
} md_outcome;

/* Borrows the message. */
md_setback md_setback_of(md_status failure);

/* Starts the line of a job. With a setback it is a failure's, and otherwise it has no status. */
MD_MUST_USE md_status md_outcome_describe(const md_settings *settings, md_arena *arena,
                                          const md_job *job, md_setback failure, md_line *out_line);
MD_MUST_USE md_status md_outcome_save(const md_settings *settings, md_arena *arena,
                                      const md_job *job, const md_outcome *outcome);

#endif
