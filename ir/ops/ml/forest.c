#include "ir/ops/ml/forest.h"

#include "base/map.h"
#include "ir/ops/ml/ml.h"

#include <math.h>

static md_status read_column(md_run *run, const char *names, size_t count,
                             const md_tensor **out_column) {
    MD_TRY(md_ml_list(run->scratch, run->view, names, out_column));
    if ((*out_column)->count != count || (*out_column)->dtype == MD_STRING)
        return md_error(MD_ERR_INVALID, "it needs %zu numbers in: %s", count, names);
    return MD_OK;
}

static md_status read_index(const md_tensor *column, size_t row, size_t limit, size_t *out_index) {
    *out_index = (size_t)md_tensor_int(column, row);
    if (*out_index >= limit)
        return md_error(MD_ERR_INVALID,
                        "entry %zu of a tree names a node, feature or target that is not there",
                        row);
    return MD_OK;
}

/* Fills in the first `count` nodes, whose tests are set. */
static md_status read_branches(md_run *run, size_t count, md_forest *forest) {
    const md_tensor *features;
    const md_tensor *splits;
    const md_tensor *nan_passes;
    double *thresholds;
    MD_TRY(read_column(run, "nodes_featureids", count, &features));
    MD_TRY(read_column(run, "nodes_splits nodes_values_as_tensor nodes_values", count, &splits));
    MD_TRY(md_ml_list(run->scratch, run->view, "nodes_missing_value_tracks_true", &nan_passes));
    MD_TRY(md_run_doubles(run, splits, &thresholds));
    for (size_t i = 0; i < count; i++) {
        md_tree_node *node = &forest->nodes[i];
        node->operands = &thresholds[i];
        node->operand_count = 1;
        node->nan_passes = i < nan_passes->count && md_tensor_int(nan_passes, i);
        if (node->test != MD_TREE_LEAF)
            MD_TRY(read_index(features, i, forest->feature_count, &node->feature));
    }
    return MD_OK;
}

static md_status read_votes(md_run *run, md_forest *forest) {
    const md_tensor *targets;
    const md_tensor *weights;
    MD_TRY(md_ml_list(run->scratch, run->view, "leaf_targetids target_ids class_ids", &targets));
    forest->vote_count = targets->count;
    MD_TRY(read_column(run,
                       "leaf_weights target_weights_as_tensor target_weights "
                       "class_weights_as_tensor class_weights",
                       targets->count, &weights));
    MD_NEW(run->scratch, forest->votes, targets->count);
    for (size_t i = 0; i < targets->count; i++) {
        MD_TRY(read_index(targets, i, forest->target_count, &forest->votes[i].target));
        forest->votes[i].weight = md_tensor_float(weights, i);
    }
    return MD_OK;
}

/* The sets stand in the order of their nodes, each ended by NaN. */
static md_status read_sets(md_run *run, md_forest *forest) {
    const md_tensor *list;
    double *members;
    MD_TRY(md_ml_list(run->scratch, run->view, "membership_values", &list));
    MD_TRY(md_run_doubles(run, list, &members));
    size_t at = 0;
    for (md_tree_node *node = forest->nodes; node < forest->nodes + forest->node_count; node++) {
        if (node->test != MD_TREE_MEMBER)
            continue;
        if (at >= list->count)
            return md_error(MD_ERR_INVALID, "membership_values holds too few sets");
        node->operands = members + at;
        for (node->operand_count = 0; at < list->count && !isnan(members[at]); at++)
            node->operand_count++;
        at++;
    }
    return MD_OK;
}

static md_status link_by_position(md_run *run, size_t branch_count, bool passes,
                                  md_forest *forest) {
    const md_tensor *children;
    const md_tensor *are_leaves;
    MD_TRY(read_column(run, passes ? "nodes_truenodeids" : "nodes_falsenodeids", branch_count,
                       &children));
    MD_TRY(read_column(run, passes ? "nodes_trueleafs" : "nodes_falseleafs", branch_count,
                       &are_leaves));
    for (size_t i = 0; i < branch_count; i++) {
        bool is_leaf = md_tensor_int(are_leaves, i) != 0;
        size_t child;
        MD_TRY(read_index(children, i, is_leaf ? forest->vote_count : branch_count, &child));
        forest->nodes[i].children[passes] = &forest->nodes[is_leaf ? branch_count + child : child];
    }
    return MD_OK;
}

/* TreeEnsemble lists its branches and its leaves apart, and refers to each by position. */
static md_status read_by_position(md_run *run, md_forest *forest) {
    const md_tensor *modes;
    const md_tensor *roots;
    MD_TRY(md_ml_list(run->scratch, run->view, "nodes_modes", &modes));
    MD_TRY(md_ml_list(run->scratch, run->view, "tree_roots", &roots));
    forest->node_count = modes->count + forest->vote_count;
    MD_NEW(run->scratch, forest->nodes, forest->node_count);
    for (size_t i = 0; i < modes->count; i++) {
        if (modes->dtype != MD_UINT8 || md_tensor_int(modes, i) >= MD_TREE_LEAF)
            return md_error(MD_ERR_INVALID, "node %zu has an unknown mode", i);
        forest->nodes[i].test = (md_tree_test)md_tensor_int(modes, i);
    }
    for (size_t i = 0; i < forest->vote_count; i++)
        forest->nodes[modes->count + i] = (md_tree_node){MD_TREE_LEAF, .votes = &forest->votes[i]};
    for (size_t i = 0; i < roots->count; i++) {
        size_t root;
        MD_TRY(read_index(roots, i, modes->count, &root));
        MD_PUSH(run->scratch, &forest->roots, &forest->nodes[root]);
    }
    MD_TRY(read_branches(run, modes->count, forest));
    MD_TRY(link_by_position(run, modes->count, false, forest));
    MD_TRY(link_by_position(run, modes->count, true, forest));
    return read_sets(run, forest);
}

static md_status read_named_modes(md_run *run, md_forest *forest) {
    static const char *const names[] = {
        "BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",           "BRANCH_GT",
        "BRANCH_EQ",  "BRANCH_NEQ", [MD_TREE_LEAF] = "LEAF"};
    const md_attr *modes = md_view_attr(run->view, "nodes_modes");
    forest->node_count = md_attr_count(modes, MD_ATTR_STRING);
    MD_NEW(run->scratch, forest->nodes, forest->node_count);
    for (size_t i = 0; i < forest->node_count; i++) {
        size_t test = 0;
        while (test < MD_COUNT_OF(names) &&
               !(names[test] && md_str_is(modes->strings[i], names[test])))
            test++;
        if (test == MD_COUNT_OF(names))
            return md_error(MD_ERR_INVALID, "the mode '%.*s' is unknown",
                            MD_STR_ARG(modes->strings[i]));
        forest->nodes[i].test = (md_tree_test)test;
    }
    return MD_OK;
}

/* Two columns that name a node in each row: by its tree, and by its id there. */
typedef struct addresses {
    const md_tensor *trees, *ids;
} addresses;

static uint64_t address_at(addresses list, size_t row) {
    return (uint64_t)md_tensor_int(list.trees, row) << 32 ^ (uint64_t)md_tensor_int(list.ids, row);
}

static md_status find_node(const md_word_map *nodes, addresses list, size_t row,
                           md_tree_node **out_node) {
    *out_node = md_word_map_get(nodes, address_at(list, row));
    return *out_node ? MD_OK
                     : md_error(MD_ERR_INVALID,
                                "entry %zu of a tree names a node that is not there", row);
}

static md_status link_by_id(md_run *run, const md_word_map *nodes, addresses children, bool passes,
                            md_forest *forest) {
    MD_TRY(read_column(run, passes ? "nodes_truenodeids" : "nodes_falsenodeids", forest->node_count,
                       &children.ids));
    for (size_t i = 0; i < forest->node_count; i++) {
        md_tree_node *child = NULL;
        if (forest->nodes[i].test != MD_TREE_LEAF)
            MD_TRY(find_node(nodes, children, i, &child));
        forest->nodes[i].children[passes] = child;
    }
    return MD_OK;
}

static md_status attach_votes(md_run *run, const md_word_map *nodes, md_forest *forest) {
    addresses leaves;
    MD_TRY(read_column(run, "target_treeids class_treeids", forest->vote_count, &leaves.trees));
    MD_TRY(read_column(run, "target_nodeids class_nodeids", forest->vote_count, &leaves.ids));
    for (size_t i = 0; i < forest->vote_count; i++) {
        md_tree_node *leaf;
        MD_TRY(find_node(nodes, leaves, i, &leaf));
        forest->votes[i].next = leaf->votes;
        leaf->votes = &forest->votes[i];
    }
    return MD_OK;
}

/* The older operators give each node an id within its tree. A tree's first node is its root. */
static md_status read_by_id(md_run *run, md_forest *forest) {
    addresses own;
    MD_TRY(read_named_modes(run, forest));
    MD_TRY(read_branches(run, forest->node_count, forest));
    MD_TRY(read_column(run, "nodes_treeids", forest->node_count, &own.trees));
    MD_TRY(read_column(run, "nodes_nodeids", forest->node_count, &own.ids));
    md_word_map nodes = {0};
    md_word_map trees = {0};
    for (size_t i = 0; i < forest->node_count; i++) {
        uint64_t tree = (uint64_t)md_tensor_int(own.trees, i);
        if (md_word_map_get(&nodes, address_at(own, i)))
            return md_error(MD_ERR_INVALID, "node %zu has the id of an earlier one", i);
        if (!md_word_map_get(&trees, tree))
            MD_PUSH(run->scratch, &forest->roots, &forest->nodes[i]);
        MD_TRY(md_word_map_put(&trees, run->scratch, tree, forest));
        MD_TRY(md_word_map_put(&nodes, run->scratch, address_at(own, i), &forest->nodes[i]));
    }
    MD_TRY(link_by_id(run, &nodes, own, false, forest));
    MD_TRY(link_by_id(run, &nodes, own, true, forest));
    return attach_votes(run, &nodes, forest);
}

md_status md_forest_read(md_run *run, size_t target_count, md_forest *out_forest) {
    *out_forest = (md_forest){md_ml_feature_count(run->inputs[0]), target_count};
    MD_TRY(read_votes(run, out_forest));
    return run->view->version >= 5 ? read_by_position(run, out_forest)
                                   : read_by_id(run, out_forest);
}
