/* Counts what a model holds, in all its graphs and functions. */
#ifndef MD_PIPELINE_INSPECT_H
#define MD_PIPELINE_INSPECT_H

#include "ir/model.h"

typedef struct md_operator_count {
    md_str op;
    size_t count;
} md_operator_count;

typedef struct md_weight_count {
    size_t tensors;
    uint64_t elements;
    uint64_t bytes;
} md_weight_count;

typedef struct md_inventory {
    size_t node_count;
    size_t subgraph_count;
    MD_VEC(md_operator_count *) operators; /* The commonest first, and then by name. */
    /* Constants, and tensors among attributes. A sparse one counts for what it stores. */
    md_weight_count weights;
    md_weight_count weights_by_dtype[MD_DTYPE_COUNT];
} md_inventory;

/* Reads no weight. The result lives in `arena`, and borrows from the model. */
MD_MUST_USE md_status md_inspect(const md_model *model, md_arena *arena,
                                 md_inventory *out_inventory);

#endif
