#include "patterns/passes/layout/permutation.h"

bool md_permutation_of(const md_node *node, md_permutation *out_permutation) {
    if (!md_node_is(node, "onnx.Transpose") || !md_node_input(node, 0) || !md_node_output(node, 0))
        return false;
    const md_attr *perm = md_attrs_find(&node->attrs, "perm");
    int rank = node->inputs[0]->fact.type->rank;
    if (rank < 1 || (perm && md_attr_count(perm, MD_ATTR_INT) != (size_t)rank))
        return false;
    bool is_taken[MD_MAX_RANK] = {0};
    out_permutation->rank = rank;
    for (int i = 0; i < rank; i++) {
        int64_t axis = perm ? perm->ints[i] : rank - 1 - i;
        if (axis < 0 || axis >= rank || is_taken[axis])
            return false;
        is_taken[axis] = true;
        out_permutation->axes[i] = axis;
    }
    return true;
}

md_permutation md_permutation_identity(int rank) {
    md_permutation identity = {rank};
    for (int i = 0; i < rank; i++)
        identity.axes[i] = i;
    return identity;
}

md_permutation md_permutation_inverse(const md_permutation *permutation) {
    md_permutation inverse = {permutation->rank};
    for (int i = 0; i < permutation->rank; i++)
        inverse.axes[permutation->axes[i]] = i;
    return inverse;
}

md_permutation md_permutation_then(const md_permutation *first, const md_permutation *second) {
    md_permutation both = {second->rank};
    for (int i = 0; i < second->rank; i++)
        both.axes[i] = first->axes[second->axes[i]];
    return both;
}

bool md_permutation_is_identity(const md_permutation *permutation) {
    for (int i = 0; i < permutation->rank; i++)
        if (permutation->axes[i] != i)
            return false;
    return true;
}
