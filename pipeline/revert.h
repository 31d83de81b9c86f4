/* Gives back the files that a metadef file was converted from, byte for byte. */
#ifndef MD_PIPELINE_REVERT_H
#define MD_PIPELINE_REVERT_H

#include "base/str.h"

/* Writes them into `folder`, which is made if need be, and lists their paths. A file that is
 * already there with other contents is refused, unless `replaces`. A failure leaves no new file. */
MD_MUST_USE md_status md_revert(md_arena *arena, const char *yaml_path, const char *folder,
                                bool replaces, md_strs *out_paths);

#endif
