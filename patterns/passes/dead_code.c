#include "patterns/passes/passes.h"

md_status md_pass_drop_unread(md_patch *patch, md_pass_memory *memory) {
    if (md_node_has_readers(patch->root))
        return MD_OK;
    /* An operator that we do not know may have effects, so it never counts as pure. */
    bool is_pure;
    MD_TRY(md_node_is_pure(patch->root, &is_pure));
    if (is_pure)
        md_patch_erase(patch);
    return MD_OK;
}
