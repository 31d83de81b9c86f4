/* Writes the entries of an archive into a folder, and never outside it. */
#ifndef MD_PIPELINE_MIGRATE_EXTRACT_H
#define MD_PIPELINE_MIGRATE_EXTRACT_H

#include "base/text.h"
#include "pipeline/migrate/job.h"
#include "pipeline/migrate/libarchive.h"

typedef struct md_extraction {
    const md_libarchive *library;
    md_str path;
    md_str folder;         /* It is made when there is something to put in it. */
    uint64_t budget_bytes; /* What may still come out. */
    md_setback damage;     /* Why the archive could not be read to its end. */
    md_text *refusals;     /* For each entry that was left out: its name, a NUL, why, a NUL. */
} md_extraction;

/* A compressed file that is neither an archive nor a model gives nothing. */
MD_MUST_USE md_status md_extract(md_arena *arena, md_extraction *extraction);

#endif
