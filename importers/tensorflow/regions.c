#include "importers/tensorflow/regions.h"

/* Where a loop's Switch sends the last value. Only an Exit may read it. */
enum { AFTER_LOOP = -1 };

typedef struct finder {
    md_arena *arena;
    md_tf_regions *regions;
    md_tf_construct **opened_by; /* By serial, for each Switch. */
    md_map loop_by_frame;
} finder;

static bool is_loop(const md_tf_construct *construct) {
    return construct && construct->role == MD_TF_WHILE;
}

static md_status unstructured(const char *reason) {
    return md_error(MD_ERR_UNSUPPORTED, "%s", reason);
}

static md_tf_construct *whole(md_tf_construct *construct) {
    while (construct && construct->same_as) {
        if (construct->same_as->same_as)
            construct->same_as = construct->same_as->same_as;
        construct = construct->same_as;
    }
    return construct;
}

static int depth_of(md_tf_region region) {
    return region.construct ? region.construct->depth : 0;
}

static bool unite_regions(md_tf_region a, md_tf_region b);

/* Each Switch starts a branch of its own. Two are one where a node reads from both. */
static bool unite(md_tf_construct *a, md_tf_construct *b) {
    a = whole(a);
    b = whole(b);
    if (a == b)
        return true;
    if (!a || !b || is_loop(a) || a->role != b->role || a->side_count != b->side_count ||
        a->predicate.node != b->predicate.node || a->predicate.index != b->predicate.index ||
        !unite_regions(a->parent, b->parent))
        return false;
    if (a->serial < b->serial)
        b->same_as = a;
    else
        a->same_as = b;
    return true;
}

static bool unite_regions(md_tf_region a, md_tf_region b) {
    return a.side == b.side && unite(a.construct, b.construct);
}

/* Narrows *region to where `other` is alive too, if there is such a place. */
static bool narrow(md_tf_region *region, md_tf_region other) {
    md_tf_region outer = depth_of(other) > depth_of(*region) ? *region : other;
    md_tf_region inner = depth_of(other) > depth_of(*region) ? other : *region;
    md_tf_region around = inner;
    while (depth_of(around) > depth_of(outer))
        around = around.construct->parent;
    if (!unite_regions(around, outer))
        return false;
    *region = inner;
    return true;
}

static md_tf_region region_of_edge(const finder *find, md_tf_edge edge) {
    md_tf_construct *opened = find->opened_by[edge.node->serial];
    if (!opened)
        return find->regions->of_node[edge.node->serial];
    return (md_tf_region){opened,
                          is_loop(opened) && edge.index == 0 ? AFTER_LOOP : (int)edge.index};
}

/* A control edge from a loop's condition also holds in its body, so those count last. */
static bool narrow_by_controls(const finder *find, const md_tf_node *node, bool of_conditions,
                               md_tf_region *region) {
    for (size_t i = node->data_count; i < node->input_count; i++) {
        md_tf_region other = find->regions->of_node[node->inputs[i].node->serial];
        bool is_condition = is_loop(other.construct) && other.side == MD_TF_CONDITION;
        md_tf_region in_body = {other.construct, MD_TF_BODY};
        if (is_condition == of_conditions && !narrow(region, other) &&
            !(is_condition && narrow(region, in_body)))
            return false;
    }
    return true;
}

/* Whether it is an Enter of a value that stays the same in every iteration. */
static bool is_invariant(const md_tf_node *node) {
    return node->role == MD_TF_ENTER && md_tf_attribute(node->proto, "is_constant")->b;
}

static md_status region_of_inputs(const finder *find, const md_tf_node *node,
                                  md_tf_region *region) {
    bool fits = true;
    for (size_t i = 0; fits && i < node->data_count; i++) {
        const md_tf_node *input = node->inputs[i].node;
        md_tf_region other = region_of_edge(find, node->inputs[i]);
        bool is_for_merge = input->role == MD_TF_NEXT_ITERATION ||
                            (input->role == MD_TF_ENTER && !is_invariant(input));
        fits = other.side != AFTER_LOOP && !is_for_merge && narrow(region, other);
    }
    if (fits && narrow_by_controls(find, node, false, region) &&
        narrow_by_controls(find, node, true, region))
        return MD_OK;
    return unstructured("its inputs are never alive together");
}

static md_status add_construct(finder *find, md_tf_region parent, md_tf_role role,
                               size_t side_count, md_tf_construct **out_construct) {
    if (depth_of(parent) >= MD_MAX_NESTING / 2)
        return unstructured("it is nested too deeply");
    MD_NEW(find->arena, *out_construct, 1);
    **out_construct = (md_tf_construct){find->regions->constructs.count, role, side_count,
                                        depth_of(parent) + 1, parent};
    MD_PUSH(find->arena, &find->regions->constructs, *out_construct);
    return MD_OK;
}

static md_status place_enter(finder *find, const md_tf_node *node, md_tf_region *region) {
    md_str frame = md_proto_str(md_tf_attribute(node->proto, "frame_name")->s);
    md_tf_construct *loop = md_map_get(&find->loop_by_frame, frame);
    if (!loop) {
        MD_TRY(add_construct(find, *region, MD_TF_WHILE, 2, &loop));
        MD_TRY(md_map_put(&find->loop_by_frame, find->arena, frame, loop));
    }
    if (!unite_regions(loop->parent, *region))
        return unstructured("its loop is entered from two regions");
    *region = (md_tf_region){loop, MD_TF_CONDITION};
    return MD_OK;
}

static md_status place_switch(finder *find, const md_tf_node *node, md_tf_region region) {
    md_tf_construct **opened = &find->opened_by[node->serial];
    if (node->inputs[1].node->role == MD_TF_LOOP_CONDITION) {
        *opened = region.construct;
        bool is_plain = md_tf_node_is_loop_head(node->inputs[0].node) && node->output_count == 2 &&
                        region.side == MD_TF_CONDITION && is_loop(region.construct) &&
                        region.construct->predicate.node == node->inputs[1].node;
        return is_plain ? MD_OK : unstructured("it switches what is no variable of its loop");
    }
    md_tf_role role = node->known->count_by ? MD_TF_CASE : MD_TF_IF;
    MD_TRY(add_construct(find, region, role, node->output_count, opened));
    (*opened)->predicate = md_tf_edge_origin(node->inputs[1]);
    return MD_OK;
}

static md_status place_merge(finder *find, const md_tf_node *node, md_tf_region *region) {
    if (md_tf_node_is_loop_head(node) && !is_invariant(node->inputs[0].node)) {
        *region = find->regions->of_node[node->inputs[0].node->serial];
        return MD_OK;
    }
    md_tf_construct *branch = region_of_edge(find, node->inputs[0]).construct;
    bool *is_joined;
    MD_NEW(find->arena, is_joined, node->data_count);
    for (size_t i = 0; i < node->data_count; i++) {
        md_tf_region side = region_of_edge(find, node->inputs[i]);
        if (!branch || is_loop(branch) || branch->side_count != node->data_count ||
            node->inputs[i].node->role == MD_TF_NEXT_ITERATION || !unite(branch, side.construct) ||
            is_joined[side.side])
            return unstructured("it does not join the sides of one branch");
        is_joined[side.side] = true;
    }
    find->regions->ended_by[node->serial] = branch;
    *region = branch->parent;
    return MD_OK;
}

static md_status place_exit(finder *find, const md_tf_node *node, md_tf_region *region) {
    md_tf_region left = region_of_edge(find, node->inputs[0]);
    if (left.side != AFTER_LOOP)
        return unstructured("it does not follow a loop's Switch");
    find->regions->ended_by[node->serial] = left.construct;
    *region = left.construct->parent;
    return MD_OK;
}

static md_status place_loop_condition(md_tf_node *node, md_tf_region region) {
    md_tf_construct *loop = region.construct;
    if (!is_loop(loop) || region.side != MD_TF_CONDITION || loop->predicate.node)
        return unstructured("it is not the one condition of a loop");
    loop->predicate = (md_tf_edge){node, 0};
    return MD_OK;
}

static bool is_merge_index(md_tf_edge edge) {
    return edge.node->role == MD_TF_MERGE && edge.index == 1;
}

static md_status place_node(finder *find, md_tf_node *node) {
    md_tf_region *region = &find->regions->of_node[node->serial];
    if (node->role == MD_TF_FEED)
        return MD_OK;
    for (size_t i = 0; i < node->data_count; i++)
        if (is_merge_index(node->inputs[i]))
            return unstructured("it reads which input a Merge took");
    if (node->role == MD_TF_MERGE)
        return place_merge(find, node, region);
    if (node->role == MD_TF_EXIT)
        return place_exit(find, node, region);
    MD_TRY(region_of_inputs(find, node, region));
    if (node->role == MD_TF_SWITCH)
        return place_switch(find, node, *region);
    if (node->role == MD_TF_LOOP_CONDITION)
        return place_loop_condition(node, *region);
    if (node->role == MD_TF_ENTER && !is_invariant(node))
        return place_enter(find, node, region);
    return MD_OK;
}

/* What can be seen only when every node has its region. */
static md_status check_loop_head(const finder *find, const md_tf_node *head) {
    md_tf_construct *loop = find->regions->of_node[head->serial].construct;
    md_tf_region next = find->regions->of_node[head->inputs[1].node->serial];
    if (!loop->predicate.node || !narrow(&next, (md_tf_region){loop, MD_TF_BODY}) ||
        next.construct != loop)
        return unstructured("its next value does not come from the body of its loop");
    return MD_OK;
}

static void settle(md_tf_regions *regions, size_t node_count) {
    for (size_t i = 0; i < node_count; i++) {
        regions->of_node[i].construct = whole(regions->of_node[i].construct);
        regions->ended_by[i] = whole(regions->ended_by[i]);
    }
    for (size_t i = 0; i < regions->constructs.count; i++) {
        md_tf_region *parent = &regions->constructs.items[i]->parent;
        parent->construct = whole(parent->construct);
    }
}

md_status md_tf_regions_find(md_arena *arena, const md_tf_flow *flow, const bool *is_reached,
                             md_tf_edges results, md_tf_regions *out_regions) {
    *out_regions = (md_tf_regions){0};
    finder find = {arena, out_regions};
    MD_NEW(arena, out_regions->of_node, flow->node_count);
    MD_NEW(arena, out_regions->ended_by, flow->node_count);
    MD_NEW(arena, find.opened_by, flow->node_count);
    for (size_t i = 0; i < flow->order.count; i++) {
        md_tf_node *node = flow->order.items[i];
        if (is_reached[node->serial])
            MD_TRY_IN(place_node(&find, node), "node '%.*s'", MD_STR_ARG(node->name));
    }
    for (const md_tf_node *node = flow->nodes; node < flow->nodes + flow->node_count; node++)
        if (is_reached[node->serial] && md_tf_node_is_loop_head(node))
            MD_TRY_IN(check_loop_head(&find, node), "node '%.*s'", MD_STR_ARG(node->name));
    for (size_t i = 0; i < results.count; i++)
        if (region_of_edge(&find, results.items[i]).construct || is_merge_index(results.items[i]))
            return md_error(MD_ERR_UNSUPPORTED, "the output '%.*s' lies within a branch or a loop",
                            MD_STR_ARG(results.items[i].node->name));
    settle(out_regions, flow->node_count);
    return MD_OK;
}
