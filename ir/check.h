/* Holds every node of a model to its operator's definition. */
#ifndef MD_IR_CHECK_H
#define MD_IR_CHECK_H

#include "ir/model.h"

typedef struct md_fault {
    const md_node *node; /* NULL if it concerns a value that no node makes. */
    md_str message;
} md_fault;

typedef struct md_check_report {
    MD_VEC(md_fault) faults; /* By graph, and then in stored order. */
    size_t node_count;
    /* Nodes of other formats, which lowering rules describe and no definition does. */
    size_t unchecked_count;
} md_check_report;

/* Infers the model's shapes, and finds every fault. The report lives in `arena`. */
MD_MUST_USE md_status md_model_check(md_model *model, md_arena *arena, md_check_report *out_report);

/* For a conversion, which keeps such nodes: one warning for each operator that nothing defines. */
MD_MUST_USE md_status md_model_warn_of_unknown_operators(md_model *model, md_arena *scratch);

#endif
