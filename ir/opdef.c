#include "ir/opdef.h"

/* Only so that a model links. On a conflict, replace this whole file with the real loader. */
md_status md_opdefs_create(md_arena *arena, md_opdefs **out_opdefs) {
    *out_opdefs = NULL;
    return MD_OK;
}
