#include "patterns/region.h"

#include "base/map.h"
#include "ir/walk.h"

/* How far upstream a link between the two sides is looked for. */
enum { MOST_LINKING_NODES = 256, MOST_ROUNDS = 4 };

typedef struct finder {
    md_arena *arena;
    md_region *region;
    md_word_map members; /* By node. */
    md_values reads;     /* Of the members, with repeats. */
} finder;

static bool has(const md_word_map *set, const void *item) {
    return item && md_word_map_get(set, md_word_of(item));
}

static md_status admit(finder *finder, md_node *node) {
    if (!node || has(&finder->members, node))
        return MD_OK;
    MD_PUSH(finder->arena, &finder->region->nodes, node);
    MD_TRY(md_node_collect_reads(node, finder->arena, &finder->reads));
    return md_word_map_put(&finder->members, finder->arena, md_word_of(node), node);
}

static bool is_from_outside(const finder *finder, const md_value *value) {
    return !value->fact.tensor && !has(&finder->members, value->producer);
}

/* Such a value is sampled from the same sizes as every shape, and so needs no link. */
static bool follows_from_sizes(const md_value *value) {
    int64_t count = 0;
    bool follows = value->fact.elements && md_type_count(value->fact.type, &count);
    for (int64_t i = 0; follows && i < count; i++)
        follows = !md_dim_is_unknown(value->fact.elements[i]);
    return follows;
}

/* Admits the nodes that lead from `source` to the first `old_count` reads. */
static md_status link(finder *finder, const md_value *source, size_t old_count, bool *is_linked) {
    /* A search upstream, in which each value remembers the reader that led to it. */
    md_word_map reached_from = {0};
    md_values queue = {0};
    for (size_t i = 0; i < old_count; i++) {
        *is_linked = finder->reads.items[i] == source;
        if (*is_linked)
            return MD_OK;
        MD_PUSH(finder->arena, &queue, finder->reads.items[i]);
    }
    for (size_t i = 0; i < queue.count && i < MOST_LINKING_NODES; i++) {
        const md_value *value = queue.items[i];
        for (size_t j = 0; value->producer && j < value->producer->input_count; j++) {
            md_value *input = value->producer->inputs[j];
            *is_linked |= input == source;
            for (const md_value *step = value; input == source && step;
                 step = md_word_map_get(&reached_from, md_word_of(step)))
                MD_TRY(admit(finder, step->producer));
            if (!input || input == source || input->fact.tensor || has(&reached_from, input))
                continue;
            MD_TRY(md_word_map_put(&reached_from, finder->arena, md_word_of(input), value));
            MD_PUSH(finder->arena, &queue, input);
        }
    }
    return MD_OK;
}

/* A value that only the new side reads must not be sampled apart from the old side's inputs. It
 * lies upstream of them, or else, as the twin of a common subexpression, is computed from them. */
static md_status link_sides(finder *finder, size_t old_count) {
    size_t next = old_count;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        md_nodes twins = {0};
        for (size_t end = finder->reads.count; next < end; next++) {
            md_value *value = finder->reads.items[next];
            bool is_linked = !is_from_outside(finder, value) || follows_from_sizes(value);
            if (!is_linked)
                MD_TRY(link(finder, value, old_count, &is_linked));
            if (!is_linked)
                MD_PUSH(finder->arena, &twins, value->producer);
        }
        next = finder->reads.count;
        for (size_t i = 0; i < twins.count; i++)
            MD_TRY(admit(finder, twins.items[i]));
    }
    return MD_OK;
}

md_status md_region_of_patch(md_arena *arena, const md_patch *patch, md_region *out_region) {
    *out_region = (md_region){0};
    finder finder = {arena, out_region};
    MD_TRY(admit(&finder, patch->root));
    for (size_t i = 0; i < patch->matched.count; i++)
        MD_TRY(admit(&finder, patch->matched.items[i]));
    for (size_t i = 0; i < patch->swaps.count; i++)
        MD_TRY(admit(&finder, patch->swaps.items[i].old_value->producer));
    size_t old_count = finder.reads.count;
    for (size_t i = 0; i < patch->builder.nodes.count; i++)
        MD_TRY(admit(&finder, patch->builder.nodes.items[i]));
    for (size_t i = 0; i < patch->swaps.count; i++)
        MD_PUSH(arena, &finder.reads, patch->swaps.items[i].new_value);
    MD_TRY(link_sides(&finder, old_count));

    md_word_map listed = {0};
    for (size_t i = 0; i < finder.reads.count; i++) {
        md_value *value = finder.reads.items[i];
        if (has(&listed, value) || has(&finder.members, value->producer))
            continue;
        MD_TRY(md_word_map_put(&listed, arena, md_word_of(value), value));
        md_values *list = value->fact.tensor ? &out_region->constants : &out_region->inputs;
        MD_PUSH(arena, list, value);
    }
    return MD_OK;
}
