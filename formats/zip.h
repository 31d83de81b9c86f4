/* The directory of a zip file that is in memory. Unlike libarchive, it says where each member's
 * bytes are, so that weights stored without compression are used in place. */
#ifndef MD_FORMATS_ZIP_H
#define MD_FORMATS_ZIP_H

#include "base/map.h"

typedef struct md_zip_member {
    md_str name;
    md_str bytes;   /* As they lie in the file. */
    bool is_stored; /* Neither compressed nor encrypted. */
} md_zip_member;

typedef struct md_zip {
    md_zip_member *members;
    size_t member_count;
    md_map by_name;
} md_zip;

bool md_zip_has_signature(md_str file);
/* Whether `file` is a zip file with a member whose name ends with `suffix`. Allocates nothing. */
bool md_zip_has_member(md_str file, const char *suffix);

/* Names and bytes are borrowed from `file`. Reads ZIP64 too. */
MD_MUST_USE md_status md_zip_read(md_arena *arena, md_str file, md_zip *out_zip);

/* The first member whose name ends with `suffix`, or NULL. */
const md_zip_member *md_zip_find_suffix(const md_zip *zip, const char *suffix);

#endif
