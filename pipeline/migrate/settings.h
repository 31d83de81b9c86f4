/* What is the same for every model of a run, and whether a model's record still holds under it. */
#ifndef MD_PIPELINE_MIGRATE_SETTINGS_H
#define MD_PIPELINE_MIGRATE_SETTINGS_H

#include "pipeline/migrate/child.h"
#include "pipeline/migrate/migrate.h"
#include "pipeline/migrate/record.h"

typedef struct md_settings {
    md_str source;
    md_migrate_options options; /* With their defaults filled in. */
    md_child_limits limits;
    bool writes_yaml;
    md_str flags;  /* Those of the conversion, as a shell takes them. */
    uint64_t hash; /* Of the program, the options, and the files that those name. */
} md_settings;

typedef enum md_freshness {
    MD_RECORD_STALE,
    MD_RECORD_OUTPUT_CHANGED, /* And nothing else has: that is a reviewer's work. */
    MD_RECORD_CURRENT,
} md_freshness;

MD_MUST_USE md_status md_settings_init(md_settings *settings, md_arena *arena, const char *source,
                                       const md_migrate_options *options);

/* Within the migration's folder. */
MD_MUST_USE md_status md_settings_name_output(const md_settings *settings, md_arena *arena,
                                              const md_job *job, md_str *out_name);
/* All that the result in a record depends on. */
MD_MUST_USE md_status md_settings_list_inputs(const md_settings *settings, md_arena *arena,
                                              const md_job *job, const md_record *record,
                                              md_file_set *out_files);
/* Saves the record again where files have new times and the same contents. */
MD_MUST_USE md_status md_settings_judge(const md_settings *settings, md_arena *arena,
                                        const md_job *job, md_record *record,
                                        md_freshness *out_freshness);

#endif
