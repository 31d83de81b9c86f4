/* Unpacks each archive once, into a folder of its own. */
#ifndef MD_PIPELINE_MIGRATE_UNPACK_H
#define MD_PIPELINE_MIGRATE_UNPACK_H

#include "pipeline/migrate/job.h"

typedef struct md_unpacker md_unpacker;

typedef struct md_packed {
    md_str path;
    md_str key;        /* Tells it from the other archives. */
    bool is_outermost; /* Its size then bounds all that comes out of it, at any depth. */
    bool is_unwanted;  /* It is then given only if it has been unpacked before. */
} md_packed;

typedef struct md_refusal {
    md_str name, reason;
} md_refusal;

typedef struct md_unpacked {
    md_str folder;            /* Empty where nothing came out. */
    md_setback damage;        /* Why it could not be read to its end. */
    uint64_t discarded_count; /* Of the files that were let go. */
    MD_VEC(md_refusal) refusals;
} md_unpacked;

/* Keeps what it unpacks under `store`, apart from what comes of any other `source`. It ends with
 * `arena`. */
MD_MUST_USE md_status md_unpacker_create(md_arena *arena, md_str store, md_str source,
                                         md_unpacker **out_unpacker);
MD_MUST_USE md_status md_unpack(md_unpacker *unpacker, md_arena *arena, const md_packed *packed,
                                md_unpacked *out_unpacked);

/* Lets go of an archive's files, none of which is of use, and keeps their number. */
MD_MUST_USE md_status md_unpacked_discard(md_arena *arena, md_str folder, uint64_t file_count);
/* Removes a folder with all that is in it, and follows no link. */
void md_unpacked_remove(const char *folder);

#endif
