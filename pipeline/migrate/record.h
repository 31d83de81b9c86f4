/* What became of one model. Each record is a file of its own, written whole once the outputs are
 * in place, so a run may stop at any moment. */
#ifndef MD_PIPELINE_MIGRATE_RECORD_H
#define MD_PIPELINE_MIGRATE_RECORD_H

#include "pipeline/migrate/fingerprint.h"
#include "pipeline/migrate/line.h"

typedef struct md_record {
    md_line line; /* Without JSON if there is no record. */
    md_fingerprint inputs, outputs;
    md_str files; /* The others that were read, as in a job's `data`. */
} md_record;

/* A record that is damaged counts as none. */
MD_MUST_USE md_status md_record_read(md_arena *arena, md_str folder, md_str id,
                                     md_record *out_record);
MD_MUST_USE md_status md_record_write(md_arena *arena, md_str folder, md_record *record);
MD_MUST_USE md_status md_record_remove(md_arena *arena, md_str folder, md_str id);

/* The files within `folder` that a line names: the output first, then any weights and page. */
MD_MUST_USE md_status md_record_outputs(md_arena *arena, md_str folder, const md_record *record,
                                        md_file_set *out_files);

#endif
