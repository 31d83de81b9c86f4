/* A GraphDef does not say which of its tensors are outputs. */
#ifndef MD_IMPORTERS_TENSORFLOW_OUTPUTS_H
#define MD_IMPORTERS_TENSORFLOW_OUTPUTS_H

#include "importers/tensorflow/flow.h"

/* The results that nothing reads, apart from what only serves training, saving and logging. */
MD_MUST_USE md_status md_tf_guess_outputs(md_arena *arena, const md_tf_flow *flow,
                                          md_tf_edges *out_edges, bool *out_is_for_training);

#endif
