/* Which models a run is about: --include, --exclude and --shard. */
#ifndef MD_PIPELINE_MIGRATE_CHOICE_H
#define MD_PIPELINE_MIGRATE_CHOICE_H

#include "base/regex.h"
#include "pipeline/migrate/migrate.h"

typedef struct md_choice {
    md_regexes include, exclude;
    uint64_t shard, shard_count; /* Both are 1 for the whole. */
} md_choice;

MD_MUST_USE md_status md_choice_init(md_choice *choice, md_arena *arena,
                                     const md_migrate_options *options);
MD_MUST_USE md_status md_choice_excludes(const md_choice *choice, md_str source,
                                         bool *out_is_excluded);
/* By --include and --exclude. */
MD_MUST_USE md_status md_choice_takes(const md_choice *choice, md_str source, bool *out_is_taken);
bool md_choice_is_in_shard(const md_choice *choice, md_str key);

#endif
