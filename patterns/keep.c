#include "patterns/keep.h"

md_status md_node_is_kept(const md_node *node, const md_regexes *keep, bool *out_is_kept) {
    *out_is_kept = false;
    if (!keep || !keep->count || md_node_is_exit(node))
        return MD_OK;
    MD_TRY(md_regexes_match(keep, node->id, out_is_kept));
    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i];
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
            for (const md_node *inner = attr->graphs[j]->first; inner && !*out_is_kept;
                 inner = inner->next)
                MD_TRY(md_node_is_kept(inner, keep, out_is_kept));
    }
    return MD_OK;
}
