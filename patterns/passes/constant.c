#include "patterns/passes/passes.h"

md_status md_pass_store_constant(md_patch *patch, md_pass_memory *memory) {
    md_value *result = md_node_output(patch->root, 0);
    /* As an initializer, a sparse tensor would change its type. */
    if (!result || !result->fact.tensor || result->fact.tensor->encoding == MD_ENCODING_SPARSE)
        return MD_OK;
    md_value *constant;
    MD_TRY(md_builder_constant(&patch->builder, result->fact.tensor, &constant));
    return md_patch_replace(patch, result, constant);
}
