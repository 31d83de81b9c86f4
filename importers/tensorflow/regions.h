/* Finds the branches and loops in version 1 control flow, where they are only implied.
 *
 * A Switch sends its value to one of two outputs, and what reads the other does not run. So each
 * node has a region: the side of the branch, or the part of the loop, in which all its inputs are
 * alive. A Merge leaves a branch, and an Exit leaves a loop. */
#ifndef MD_IMPORTERS_TENSORFLOW_REGIONS_H
#define MD_IMPORTERS_TENSORFLOW_REGIONS_H

#include "importers/tensorflow/flow.h"

typedef struct md_tf_construct md_tf_construct;

/* A branch's sides are numbered as a Switch's outputs are, and a loop has these. */
enum { MD_TF_CONDITION, MD_TF_BODY };

typedef struct md_tf_region {
    md_tf_construct *construct; /* NULL outside all branches and loops. */
    int side;
} md_tf_region;

struct md_tf_construct {
    size_t serial;
    md_tf_role role; /* MD_TF_IF, MD_TF_CASE or MD_TF_WHILE */
    size_t side_count;
    int depth;
    md_tf_region parent;
    md_tf_edge predicate;
    md_tf_construct *same_as; /* An earlier one that this has proved to be a part of. */
};

typedef struct md_tf_regions {
    md_tf_region *of_node;                /* By serial. */
    md_tf_construct **ended_by;           /* By serial: what a Merge or an Exit leaves. */
    MD_VEC(md_tf_construct *) constructs; /* Outer ones first. */
} md_tf_regions;

/* Looks at the nodes that are reached. Control flow that does not nest, or that leaves one of
 * `results` within a region, is MD_ERR_UNSUPPORTED. */
MD_MUST_USE md_status md_tf_regions_find(md_arena *arena, const md_tf_flow *flow,
                                         const bool *is_reached, md_tf_edges results,
                                         md_tf_regions *out_regions);

#endif
