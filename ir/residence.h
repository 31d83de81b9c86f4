/* Keeps a model's weights from gathering in memory as they are read one after another. */
#ifndef MD_IR_RESIDENCE_H
#define MD_IR_RESIDENCE_H

#include "ir/graph.h"

/* Lets go of the pages of the large weights that the node reads from a file. They stay valid. */
void md_node_release_weights(const md_node *node);

/* Whether tidying may make a changed copy of this many bytes of weights. Copies stay in memory and
 * are stored beside the source, so a model of gigabytes would need its size again in both. */
bool md_model_may_copy_weight(const md_model *model, size_t size_bytes);

#endif
