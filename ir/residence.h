/* Keeps a model's weights from gathering in memory as they are read one after another. */
#ifndef MD_IR_RESIDENCE_H
#define MD_IR_RESIDENCE_H

#include "ir/graph.h"

/* Lets go of the pages of the large weights that the node reads from a file. They stay valid. */
void md_node_release_weights(const md_node *node);

#endif
