/* File paths as text. Nothing here touches the disk. */
#ifndef MD_BASE_PATH_H
#define MD_BASE_PATH_H

#include "base/str.h"

md_str md_path_folder(md_str path);    /* "a/b.tar.gz" gives "a", and "b" gives ".". */
md_str md_path_name(md_str path);      /* "b.tar.gz" */
md_str md_path_extension(md_str path); /* ".gz", or empty */
md_str md_path_without_extension(md_str path);
bool md_path_has_extension(md_str path, const char *extensions); /* ".yaml .yml", in any case */

/* NUL-terminated. Joining to "." gives `name` alone. */
MD_MUST_USE md_status md_path_join(md_arena *arena, md_str folder, md_str name, md_str *out_path);

/* Whether a path taken from a file is relative, holds no NUL and never climbs out with "..". */
bool md_path_stays_inside(md_str path);

#endif
