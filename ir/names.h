/* Ids for nodes and names for values: unique in the model, and stable between conversions. */
#ifndef MD_IR_NAMES_H
#define MD_IR_NAMES_H

#include "ir/graph.h"

/* Gives an id to each node that has none, and notes the ids and value names in use. An id is the
 * node's name where that is unique, and else its first output's, qualified by its subgraph. */
MD_MUST_USE md_status md_model_assign_ids(md_model *model);

/* Each takes `wanted`, which must outlive the model, or else the first free of "wanted_2", ... */
MD_MUST_USE md_status md_model_claim_id(md_model *model, md_str wanted, md_str *out_id);
MD_MUST_USE md_status md_model_claim_name(md_model *model, md_str wanted, md_str *out_name);

/* Renames each value of a subgraph that has the name of an outer one. Files link values by name,
 * so after a rewrite it could hide an outer value that the subgraph has come to read. */
MD_MUST_USE md_status md_model_unshadow_names(md_model *model);

#endif
