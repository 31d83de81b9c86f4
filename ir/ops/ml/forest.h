/* An ensemble of decision trees, read from either form in which ONNX stores one. */
#ifndef MD_IR_OPS_ML_FOREST_H
#define MD_IR_OPS_ML_FOREST_H

#include "ir/eval.h"

/* In the order of TreeEnsemble's numbers. */
typedef enum md_tree_test {
    MD_TREE_AT_MOST,
    MD_TREE_LESS,
    MD_TREE_AT_LEAST,
    MD_TREE_GREATER,
    MD_TREE_EQUAL,
    MD_TREE_UNEQUAL,
    MD_TREE_MEMBER,
    MD_TREE_LEAF,
} md_tree_test;

typedef struct md_tree_vote {
    size_t target;
    double weight;
    const struct md_tree_vote *next;
} md_tree_vote;

typedef struct md_tree_node {
    md_tree_test test;
    bool nan_passes;
    size_t feature;
    const double *operands; /* One threshold, or the members of a set. */
    size_t operand_count;
    const struct md_tree_node *children[2]; /* By whether the test passes. */
    const md_tree_vote *votes;              /* A leaf's. */
} md_tree_node;

/* Every feature and target is in range, but the nodes may form a cycle. */
typedef struct md_forest {
    size_t feature_count, target_count;
    md_tree_node *nodes;
    size_t node_count;
    MD_VEC(const md_tree_node *) roots;
    md_tree_vote *votes;
    size_t vote_count;
} md_forest;

/* Reads the trees of the running node, in `scratch`. */
MD_MUST_USE md_status md_forest_read(md_run *run, size_t target_count, md_forest *out_forest);

#endif
