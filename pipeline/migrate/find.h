/* Walks a source, and lists its models. */
#ifndef MD_PIPELINE_MIGRATE_FIND_H
#define MD_PIPELINE_MIGRATE_FIND_H

#include "pipeline/migrate/choice.h"
#include "pipeline/migrate/job.h"

typedef struct md_search {
    const md_migrate_options *options;
    md_choice choice;
    md_str store;                /* Where archives are unpacked. The caller sets it. */
    FILE *jobs;                  /* Every model, chosen or not, in the order of the names. */
    md_migrate_summary *summary; /* Takes the counts, sizes and notices. */
} md_search;

/* The search, and its notices, end with `arena`. */
MD_MUST_USE md_status md_search_init(md_search *search, md_arena *arena,
                                     const md_migrate_options *options,
                                     md_migrate_summary *summary);
/* Refuses what is neither a folder nor an archive. */
MD_MUST_USE md_status md_search_check_source(md_arena *arena, const char *source);
MD_MUST_USE md_status md_search_run(md_search *search, md_arena *arena, const char *source);

#endif
