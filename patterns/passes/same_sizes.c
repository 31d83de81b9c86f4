/* Sizes that are computed twice, in different ways: inference shows the formulas to be equal. */
#include "patterns/passes/passes.h"

#include "base/hash.h"
#include "ir/walk.h"

/* Beyond this many, the search for a dependence gives up and assumes one. */
enum { MOST_SEARCHED = 256 };

/* The number of elements, if each has a formula; and otherwise 0. */
static size_t formula_count(const md_fact *fact) {
    int64_t count;
    if (!fact->elements || md_dtype_is_float(fact->type->dtype) ||
        !md_type_count(fact->type, &count))
        return 0;
    for (int64_t i = 0; i < count; i++)
        if (md_dim_is_unknown(fact->elements[i]))
            return 0;
    return (size_t)count;
}

static uint64_t hash_sizes(const md_value *value, size_t count) {
    const md_fact *fact = &value->fact;
    uint64_t hash = md_hash_word(md_word_of(value->graph), fact->type->dtype);
    hash = md_hash_word(hash, (uint64_t)fact->type->rank);
    for (size_t i = 0; i < count; i++) {
        md_dim size = fact->elements[i];
        hash = md_hash_word(hash, size.formula ? md_word_of(size.formula) : (uint64_t)size.value);
    }
    return hash;
}

static bool same_sizes(const md_value *a, const md_value *b, size_t count) {
    if (a->graph != b->graph || formula_count(&b->fact) != count ||
        !md_type_identical(a->fact.type, b->fact.type))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!md_dim_equal(a->fact.elements[i], b->fact.elements[i]))
            return false;
    return true;
}

static md_status may_depend_on_root(md_patch *patch, md_value *value, bool *out_may) {
    md_word_map seen = {0};
    md_values reads = {0};
    MD_PUSH(patch->scratch, &reads, value);
    *out_may = true;
    while (reads.count) {
        const md_node *node = reads.items[--reads.count]->producer;
        if (node == patch->root || seen.table.count > MOST_SEARCHED)
            return MD_OK;
        if (!node || md_word_map_get(&seen, node->serial))
            continue;
        MD_TRY(md_word_map_put(&seen, patch->scratch, node->serial, node));
        MD_TRY(md_node_collect_reads(node, patch->scratch, &reads));
    }
    *out_may = false;
    return MD_OK;
}

md_status md_pass_reuse_sizes(md_patch *patch, md_pass_memory *memory) {
    md_node *root = patch->root;
    md_value *result = root->output_count == 1 ? root->outputs[0] : NULL;
    size_t count = result ? formula_count(&result->fact) : 0;
    if (!count || result->fact.tensor)
        return MD_OK;
    md_word_map *seen;
    MD_TRY(md_pass_table(memory, &seen));
    uint64_t hash = hash_sizes(result, count);
    md_value *other = md_word_map_get(seen, hash);
    bool is_barred = !other || !other->producer->is_attached || !same_sizes(result, other, count);
    if (!is_barred)
        MD_TRY(may_depend_on_root(patch, other, &is_barred));
    if (is_barred)
        return md_word_map_put(seen, memory->arena, hash, result);
    MD_TRY(md_patch_replace(patch, result, other));
    return md_patch_explain(patch, "'%.*s' holds the same sizes.", MD_STR_ARG(other->name));
}
