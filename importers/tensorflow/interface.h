/* Writes the main graph, with its inputs and outputs. */
#ifndef MD_IMPORTERS_TENSORFLOW_INTERFACE_H
#define MD_IMPORTERS_TENSORFLOW_INTERFACE_H

#include "importers/tensorflow/build.h"

/* The outputs are those that the recipe names, or else the signature's, or else a guess.
 * `signature` may be NULL. */
MD_MUST_USE md_status md_tf_write_main_graph(md_tf_importer *importer, md_tf_flow *flow,
                                             Tf__Signature *signature);

#endif
