#include "pipeline/review/seal.h"

#include "base/hash.h"
#include "formats/metadef/spelling.h"

/* The types beside the outputs are left out, since they follow from the rest. */
static uint64_t hash_node(const md_sealer *sealer, const md_yaml *node) {
    static const char *const keys[] = {"op", "opset", "inputs", "attrs", "rewrite"};
    const md_yaml *inputs = md_yaml_get(node, "inputs");
    const md_yaml *outputs = md_yaml_get(node, "outputs");
    uint64_t hash = 0;
    for (size_t i = 0; i < MD_COUNT_OF(keys); i++)
        hash = md_hash_word(hash, md_tree_hash(md_yaml_get(node, keys[i])));
    for (size_t i = 0; i < md_yaml_item_count(inputs); i++) {
        md_str name = md_yaml_str(md_yaml_item(inputs, i));
        hash = md_hash_word(hash, md_tree_hash(md_map_get(&sealer->census.constants, name)));
    }
    for (size_t i = 0; i < md_yaml_item_count(outputs); i++) {
        const md_yaml *output = md_yaml_item(outputs, i);
        bool is_bare = md_yaml_is(output, MD_YAML_SCALAR);
        hash = md_hash_more(hash, is_bare ? md_yaml_str(output) : md_tree_identity(output));
    }
    return hash;
}

static md_status add_node(md_sealer *sealer, const md_yaml *node) {
    md_str id = md_yaml_str(md_yaml_get(node, "rewrite"));
    if (!id.size)
        return MD_OK;
    uint64_t *sum = md_map_get(&sealer->sums, id);
    if (!sum) {
        MD_NEW(sealer->arena, sum, 1);
        MD_TRY(md_map_put(&sealer->sums, sealer->arena, id, sum));
    }
    *sum += hash_node(sealer, node);
    return MD_OK;
}

md_status md_sealer_init(md_sealer *sealer, md_arena *arena, const md_yaml *root,
                         const md_journal *journal) {
    *sealer = (md_sealer){arena};
    MD_TRY(md_tree_take_census(arena, md_yaml_get(root, "graph"), &sealer->census));
    for (size_t i = 0; i < sealer->census.node_list.count; i++)
        MD_TRY(add_node(sealer, sealer->census.node_list.items[i]));
    for (size_t i = 0; i < journal->count; i++) {
        const md_strs *replaced = &journal->items[i]->replaced;
        for (size_t j = 0; j + 1 < replaced->count; j++)
            if (journal->items[i]->verdict != MD_VERDICT_REJECTED)
                MD_TRY(md_map_put(&sealer->successor, arena, replaced->items[j],
                                  &replaced->items[replaced->count - 1]));
    }
    return MD_OK;
}

/* A later rewrite may have taken in all the nodes of this one, and then stands for it. */
static const md_yaml *find_heir(const md_sealer *sealer, const md_rewrite *rewrite) {
    enum { MOST_GENERATIONS = 64 };
    const md_strs *replaced = &rewrite->replaced;
    const md_str *id = replaced->count ? &replaced->items[replaced->count - 1] : NULL;
    for (int generation = 0; id && generation < MOST_GENERATIONS; generation++) {
        const md_yaml *node = md_map_get(&sealer->census.nodes, *id);
        if (node)
            return node;
        id = md_map_get(&sealer->successor, *id);
    }
    return NULL;
}

md_status md_sealer_seal(const md_sealer *sealer, const md_rewrite *rewrite, md_str *out_seal) {
    const uint64_t *sum = md_map_get(&sealer->sums, rewrite->id);
    uint64_t hash = md_hash_word(sum ? *sum : 0, hash_node(sealer, find_heir(sealer, rewrite)));
    return md_str_copy(sealer->arena, md_str_of(md_metadef_hash_digits(hash).text), out_seal);
}

bool md_sealer_finds_nodes(const md_sealer *sealer, const md_rewrite *rewrite) {
    return md_map_get(&sealer->sums, rewrite->id) != NULL;
}
