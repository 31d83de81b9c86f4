/* libarchive never looks at a gzip file's checksum, so a flipped bit would pass for a weight. This
 * reads the file again with zlib, beside the unpacking. */
#ifndef MD_PIPELINE_MIGRATE_GZIP_CHECK_H
#define MD_PIPELINE_MIGRATE_GZIP_CHECK_H

#include "base/arena.h"
#include "pipeline/migrate/libarchive.h"

typedef struct md_gzip_check md_gzip_check; /* Ends with its arena. */

MD_MUST_USE md_status md_gzip_check_start(md_arena *arena, const md_libarchive *library,
                                          const char *path, md_gzip_check **out_check);
/* A file of another kind is not corrupt, and nor is one that is only cut short. */
MD_MUST_USE md_status md_gzip_check_finish(md_gzip_check *check, bool *out_is_corrupt);

#endif
