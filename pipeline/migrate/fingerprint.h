/* Tells whether files have changed, and reads them only where their times say that they may. */
#ifndef MD_PIPELINE_MIGRATE_FINGERPRINT_H
#define MD_PIPELINE_MIGRATE_FINGERPRINT_H

#include "base/str.h"

#include <sys/stat.h>

/* Zeroed, it fits nothing. */
typedef struct md_fingerprint {
    uint64_t stamp;  /* Of sizes and times. */
    uint64_t digest; /* Of contents. */
} md_fingerprint;

/* Some files, and a hash of whatever else counts. A file may be missing. */
typedef struct md_file_set {
    uint64_t seed;
    md_strs paths;
} md_file_set;

/* As md_file_map, but it copies a small file, which takes half the time. */
MD_MUST_USE md_status md_file_load(md_arena *arena, const char *path, md_str *out_bytes);

uint64_t md_stamp_add(uint64_t stamp, const struct stat *file);
uint64_t md_file_set_stamp(const md_file_set *files);
MD_MUST_USE md_status md_file_set_digest(md_arena *arena, const md_file_set *files,
                                         uint64_t *out_digest);
bool md_file_set_changed_after(const md_file_set *files, struct timespec moment);

MD_MUST_USE md_status md_fingerprint_take(md_arena *arena, const md_file_set *files,
                                          md_fingerprint *out_fingerprint);
/* Brings the stamp up to date where the contents prove to be the same. */
MD_MUST_USE md_status md_fingerprint_check(md_arena *arena, const md_file_set *files,
                                           md_fingerprint *fingerprint, bool *out_fits);

#endif
