/* Nodes whose fingerprint is unique on both sides are paired first. Pairs then spread along the
 * wires, and across short stretches that differ. Names only settle what is left after that. */
#include "pipeline/diff/match.h"

enum { LONGEST_DETOUR = 6 };

typedef MD_VEC(md_diff_node *) entries;

typedef struct matcher {
    md_diff_side *sides;
    const md_graph *const *graphs;
    md_arena *arena, *scratch;
    entries paired; /* Of the first side. Those from `spread_count` on have yet to spread. */
    size_t spread_count;
    md_value_pairs gaps; /* Values that should correspond, and whose producers differ. */
} matcher;

bool md_diff_correspond(const md_diff_side sides[2], md_value_pair pair) {
    const md_value *a = pair.values[0];
    const md_value *b = pair.values[1];
    if (!a || !b)
        return a == b;
    if (a->producer && b->producer)
        return a->index == b->index &&
               md_diff_producer(&sides[0], a)->partner == md_diff_producer(&sides[1], b);
    return a->is_input && sides[0].inputs[a->serial].partner == b;
}

/* The node's entry, if it stands in the graph at hand and has no partner yet. */
static md_diff_node *free_entry(const matcher *matcher, size_t side, const md_node *node) {
    if (!node || node->graph != matcher->graphs[side] || md_node_is_exit(node))
        return NULL;
    md_diff_node *entry = &matcher->sides[side].nodes[node->serial];
    return entry->partner ? NULL : entry;
}

static md_diff_node *free_producer(const matcher *matcher, size_t side, const md_value *value) {
    return value ? free_entry(matcher, side, value->producer) : NULL;
}

static md_status pair_up(matcher *matcher, md_diff_node *a, md_diff_node *b) {
    a->partner = b;
    b->partner = a;
    MD_PUSH(matcher->arena, &matcher->paired, a);
    return MD_OK;
}

/* The free candidates of each side that share one key. */
typedef struct tally {
    md_diff_node *last[2];
    size_t counts[2];
} tally;

static void count_in(tally *tally, size_t side, md_diff_node *entry) {
    if (!tally)
        return;
    tally->last[side] = entry;
    tally->counts[side]++;
}

static md_status pair_unique(matcher *matcher, const entries candidates[2], md_diff_key key) {
    size_t free_count = 0;
    for (size_t i = 0; i < candidates[0].count; i++)
        free_count += !candidates[0].items[i]->partner;
    if (!free_count)
        return MD_OK;
    tally *tallies;
    size_t tally_count = 0;
    md_word_map by_key = {0};
    MD_NEW(matcher->scratch, tallies, free_count);
    MD_TRY(md_word_map_reserve(&by_key, matcher->scratch, free_count));
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < candidates[side].count; i++) {
            md_diff_node *entry = candidates[side].items[i];
            if (entry->partner)
                continue;
            tally *found = md_word_map_get(&by_key, entry->keys[key]);
            if (!found && side == 0) {
                found = &tallies[tally_count++];
                MD_TRY(md_word_map_put(&by_key, matcher->scratch, entry->keys[key], found));
            }
            count_in(found, side, entry);
        }
    }
    for (size_t i = 0; i < tally_count; i++)
        if (tallies[i].counts[0] == 1 && tallies[i].counts[1] == 1)
            MD_TRY(pair_up(matcher, tallies[i].last[0], tallies[i].last[1]));
    md_arena_reset(matcher->scratch);
    return MD_OK;
}

static bool have_same_operator(const md_diff_node *a, const md_diff_node *b) {
    return a && b && a->keys[MD_KEY_OPERATOR] == b->keys[MD_KEY_OPERATOR];
}

static md_status pair_producers(matcher *matcher, md_value_pair pair) {
    md_diff_node *a = free_producer(matcher, 0, pair.values[0]);
    md_diff_node *b = free_producer(matcher, 1, pair.values[1]);
    if (have_same_operator(a, b))
        return pair_up(matcher, a, b);
    if (a || b)
        MD_PUSH(matcher->arena, &matcher->gaps, pair);
    return MD_OK;
}

static md_status pair_readers(matcher *matcher, md_value_pair pair) {
    entries readers[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const md_value *value = pair.values[side];
        for (const md_use *use = value ? value->uses : NULL; use; use = use->next) {
            md_diff_node *reader = free_entry(matcher, side, use->node);
            if (reader)
                MD_PUSH(matcher->arena, &readers[side], reader);
        }
    }
    for (md_diff_key key = MD_KEY_CONTENT; readers[0].count && key <= MD_KEY_OPERATOR; key++)
        MD_TRY(pair_unique(matcher, readers, key));
    return MD_OK;
}

static md_status spread(matcher *matcher) {
    while (matcher->spread_count < matcher->paired.count) {
        const md_diff_node *entry = matcher->paired.items[matcher->spread_count++];
        const md_view *a = entry->view;
        const md_view *b = entry->partner->view;
        for (size_t i = 0; i < a->input_count; i++)
            MD_TRY(pair_producers(matcher, (md_value_pair){{a->inputs[i], md_view_input(b, i)}}));
        for (size_t i = 0; i < a->node->output_count; i++)
            MD_TRY(pair_readers(
                matcher, (md_value_pair){{a->node->outputs[i], md_node_output(b->node, i)}}));
    }
    return MD_OK;
}

/* A value, and those before it along the first computed input of each free node. */
typedef struct trail {
    const md_value *values[LONGEST_DETOUR + 1];
    size_t count;
} trail;

static trail trail_from(const matcher *matcher, size_t side, const md_value *value) {
    trail trail = {0};
    while (value && trail.count < MD_COUNT_OF(trail.values)) {
        trail.values[trail.count++] = value;
        const md_diff_node *producer = free_producer(matcher, side, value);
        value = NULL;
        for (size_t i = 0; producer && !value && i < producer->view->input_count; i++)
            if (!md_diff_is_constant(producer->view->inputs[i]))
                value = producer->view->inputs[i];
    }
    return trail;
}

/* Where two trails meet again, it gives how far that is along each; the shortest way wins. */
static bool find_meeting(const matcher *matcher, const trail trails[2], size_t out_steps[2]) {
    size_t best_cost = SIZE_MAX;
    for (size_t i = 0; i < trails[0].count; i++) {
        for (size_t j = 0; j < trails[1].count; j++) {
            md_value_pair pair = {{trails[0].values[i], trails[1].values[j]}};
            bool fits = md_diff_correspond(matcher->sides, pair) ||
                        have_same_operator(free_producer(matcher, 0, pair.values[0]),
                                           free_producer(matcher, 1, pair.values[1]));
            size_t cost = i * i + j * j;
            if (fits && cost < best_cost) {
                best_cost = cost;
                out_steps[0] = i;
                out_steps[1] = j;
            }
        }
    }
    return best_cost != SIZE_MAX;
}

static md_status bridge(matcher *matcher, md_value_pair gap) {
    const trail trails[] = {trail_from(matcher, 0, gap.values[0]),
                            trail_from(matcher, 1, gap.values[1])};
    size_t steps[2] = {0};
    if (!find_meeting(matcher, trails, steps))
        return MD_OK;
    /* One node in the place of one other has changed its operator. */
    if (steps[0] == 1 && steps[1] == 1)
        return pair_up(matcher, free_producer(matcher, 0, gap.values[0]),
                       free_producer(matcher, 1, gap.values[1]));
    md_diff_node *a = free_producer(matcher, 0, trails[0].values[steps[0]]);
    md_diff_node *b = free_producer(matcher, 1, trails[1].values[steps[1]]);
    return a && b ? pair_up(matcher, a, b) : MD_OK;
}

static md_status spread_and_bridge(matcher *matcher) {
    MD_TRY(spread(matcher));
    for (size_t i = 0; i < matcher->gaps.count; i++) {
        MD_TRY(bridge(matcher, matcher->gaps.items[i]));
        MD_TRY(spread(matcher));
    }
    matcher->gaps.count = 0;
    return MD_OK;
}

static md_status group_free(md_arena *arena, const entries *all, md_diff_key key,
                            md_word_map *groups) {
    for (size_t i = 0; i < all->count; i++) {
        md_diff_node *entry = all->items[i];
        if (entry->partner)
            continue;
        entries *group = md_word_map_get(groups, entry->keys[key]);
        if (!group) {
            MD_NEW(arena, group, 1);
            MD_TRY(md_word_map_put(groups, arena, entry->keys[key], group));
        }
        MD_PUSH(arena, group, entry);
    }
    return MD_OK;
}

/* Nodes that nothing tells apart, such as unread copies. Any choice will do, if it spreads before
 * the next is made. */
static md_status pair_twins(matcher *matcher, const entries all[2], md_diff_key key) {
    md_word_map groups = {0};
    MD_TRY(group_free(matcher->arena, &all[1], key, &groups));
    for (size_t i = all[0].count; i-- > 0;) {
        md_diff_node *entry = all[0].items[i];
        if (entry->partner)
            continue;
        entries *twins = md_word_map_get(&groups, entry->keys[key]);
        for (; twins && twins->count && !entry->partner; twins->count--)
            if (!twins->items[twins->count - 1]->partner)
                MD_TRY(pair_up(matcher, entry, twins->items[twins->count - 1]));
        MD_TRY(spread(matcher));
    }
    return MD_OK;
}

static md_status match(matcher *matcher, const md_value_pairs *outputs) {
    entries all[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (const md_node *node = matcher->graphs[side]->first; node; node = node->next)
            MD_PUSH(matcher->arena, &all[side], &matcher->sides[side].nodes[node->serial]);
    static const md_diff_key anchors[] = {MD_KEY_PLACE, MD_KEY_HISTORY, MD_KEY_CONTENT,
                                          MD_KEY_STRUCTURE, MD_KEY_FORM};
    for (size_t i = 0; i < MD_COUNT_OF(anchors); i++)
        MD_TRY(pair_unique(matcher, all, anchors[i]));
    for (size_t i = 0; i < outputs->count; i++)
        MD_TRY(pair_producers(matcher, outputs->items[i]));
    MD_TRY(spread_and_bridge(matcher));
    MD_TRY(pair_twins(matcher, all, MD_KEY_PLACE));
    MD_TRY(pair_twins(matcher, all, MD_KEY_HISTORY));
    MD_TRY(pair_unique(matcher, all, MD_KEY_NAME));
    return spread_and_bridge(matcher);
}

md_status md_diff_match(md_diff_side sides[2], const md_graph *const graphs[2],
                        const md_value_pairs *outputs) {
    md_arena arena;
    md_arena_init(&arena, sides[0].arena->allocator);
    matcher matcher = {sides, graphs, &arena, sides[0].scratch};
    md_status status = match(&matcher, outputs);
    md_arena_deinit(&arena);
    return status;
}
