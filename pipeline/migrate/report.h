/* The account of a migration: manifest.jsonl, manifest.csv and index.html. */
#ifndef MD_PIPELINE_MIGRATE_REPORT_H
#define MD_PIPELINE_MIGRATE_REPORT_H

#include "pipeline/migrate/migrate.h"

typedef struct md_report md_report;

/* The report ends with `arena`. It counts states and pending rewrites into `summary`. */
MD_MUST_USE md_status md_report_begin(md_arena *arena, md_str folder, md_migrate_summary *summary,
                                      md_report **out_report);
MD_MUST_USE md_status md_report_add(md_report *self, md_line *line);
/* Puts the files in place, and marks the migration as finished. */
MD_MUST_USE md_status md_report_finish(md_report *self);

#endif
