/* The work on one model. */
#ifndef MD_PIPELINE_MIGRATE_WORK_H
#define MD_PIPELINE_MIGRATE_WORK_H

#include "pipeline/migrate/settings.h"

/* Converts the model, checks it and writes its record. A fault of the model's is no error. While
 * the check runs, *is_checking is 1. */
MD_MUST_USE md_status md_work_convert(const md_settings *settings, md_arena *arena,
                                      const md_job *job, uint64_t *is_checking);
/* Writes the record of a failure. */
MD_MUST_USE md_status md_work_fail(const md_settings *settings, md_arena *arena, const md_job *job,
                                   md_setback setback);

#endif
