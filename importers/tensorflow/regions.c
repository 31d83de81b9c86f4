#include "importers/tensorflow/regions.h"

/* Where a loop's Switch sends the last value. Only an Exit may read it. */
enum { AFTER_LOOP = 2 };

typedef struct finder {
    md_arena *arena;
    md_tf_regions *regions;
    md_tf_construct **opened_by; /* By serial, for each Switch. */
    md_map loop_by_frame;
} finder;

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
    if (!a || !b || a->is_loop || b->is_loop || a->predicate.node != b->predicate.node ||
        a->predicate.index != b->predicate.index || !unite_regions(a->parent, b->parent))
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

/* Narrows *region to where `other` is alive too. */
static bool narrow(md_tf_region *region, md_tf_region other) {
    md_tf_region outer = depth_of(other) > depth_of(*region) ? *region : other;
    md_tf_region inner = depth_of(other) > depth_of(*region) ? other : *region;
    *region = inner;
    while (depth_of(inner) > depth_of(outer))
        inner = inner.construct->parent;
    return unite_regions(inner, outer);
}

static md_tf_region region_of_edge(const finder *find, md_tf_edge edge) {
    md_tf_construct *opened = find->opened_by[edge.node->serial];
    if (!opened)
        return find->regions->of_node[edge.node->serial];
    return (md_tf_region){opened,
                          opened->is_loop && edge.index == 0 ? AFTER_LOOP : (int)edge.index};
}

static md_status region_of_inputs(const finder *find, const md_tf_node *node,
                                  md_tf_region *region) {
    for (size_t i = 0; i < node->input_count; i++) {
        md_tf_edge edge = node->inputs[i];
        md_tf_region other = i < node->data_count ? region_of_edge(find, edge)
                                                  : find->regions->of_node[edge.node->serial];
        bool is_loop_wiring = edge.node->role == MD_TF_NEXT_ITERATION ||
                              (edge.node->role == MD_TF_ENTER && i < node->data_count &&
                               !md_tf_node_is_invariant(edge.node));
        if (other.side == AFTER_LOOP || is_loop_wiring || !narrow(region, other))
            return unstructured("its inputs are never alive together");
    }
    return MD_OK;
}

static md_status add_construct(finder *find, md_tf_region parent, md_tf_construct **out_construct) {
    if (depth_of(parent) >= MD_MAX_NESTING / 2)
        return unstructured("it is nested too deeply");
    MD_NEW(find->arena, *out_construct, 1);
    **out_construct = (md_tf_construct){
        .serial = find->regions->constructs.count, .depth = depth_of(parent) + 1, .parent = parent};
    MD_PUSH(find->arena, &find->regions->constructs, *out_construct);
    return MD_OK;
}

static md_status place_enter(finder *find, const md_tf_node *node, md_tf_region *region) {
    md_str frame = md_proto_str(md_tf_attribute(node->proto, "frame_name")->s);
    md_tf_construct *loop = md_map_get(&find->loop_by_frame, frame);
    if (!loop) {
        MD_TRY(add_construct(find, *region, &loop));
        loop->is_loop = true;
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
        bool is_plain = md_tf_node_is_loop_head(node->inputs[0].node) &&
                        region.construct->is_loop &&
                        region.construct->predicate.node == node->inputs[1].node;
        return is_plain ? MD_OK : unstructured("it switches what is no variable of its loop");
    }
    MD_TRY(add_construct(find, region, opened));
    (*opened)->predicate = md_tf_edge_origin(node->inputs[1]);
    return MD_OK;
}

static md_status place_merge(finder *find, const md_tf_node *node, md_tf_region *region) {
    if (md_tf_node_is_loop_head(node) && !md_tf_node_is_invariant(node->inputs[0].node)) {
        *region = find->regions->of_node[node->inputs[0].node->serial];
        return MD_OK;
    }
    if (node->data_count != 2 || node->inputs[1].node->role == MD_TF_NEXT_ITERATION)
        return unstructured("it does not join the two sides of one branch");
    md_tf_region first = region_of_edge(find, node->inputs[0]);
    md_tf_region second = region_of_edge(find, node->inputs[1]);
    if (first.side == second.side || !unite(first.construct, second.construct) ||
        first.construct->is_loop)
        return unstructured("it does not join the two sides of one branch");
    find->regions->ended_by[node->serial] = first.construct;
    *region = first.construct->parent;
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
    if (!loop || !loop->is_loop || region.side != MD_TF_CONDITION || loop->predicate.node)
        return unstructured("it is not the one condition of a loop");
    loop->predicate = (md_tf_edge){node, 0};
    return MD_OK;
}

static md_status place_node(finder *find, md_tf_node *node) {
    md_tf_region *region = &find->regions->of_node[node->serial];
    if (node->role == MD_TF_FEED)
        return MD_OK;
    if (node->role == MD_TF_MERGE)
        return place_merge(find, node, region);
    if (node->role == MD_TF_EXIT)
        return place_exit(find, node, region);
    MD_TRY(region_of_inputs(find, node, region));
    if (node->role == MD_TF_SWITCH)
        return place_switch(find, node, *region);
    if (node->role == MD_TF_LOOP_CONDITION)
        return place_loop_condition(node, *region);
    if (node->role == MD_TF_ENTER && !md_tf_node_is_invariant(node))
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
        if (region_of_edge(&find, results.items[i]).construct)
            return md_error(MD_ERR_UNSUPPORTED, "the output '%.*s' lies within a branch or a loop",
                            MD_STR_ARG(results.items[i].node->name));
    settle(out_regions, flow->node_count);
    return MD_OK;
}

bool md_tf_node_is_invariant(const md_tf_node *node) {
    return node->role == MD_TF_ENTER && md_tf_attribute(node->proto, "is_constant")->b;
}
