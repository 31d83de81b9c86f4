/* Moves a model to another opset of ONNX's default domain. */
#ifndef MD_PATTERNS_RETARGET_H
#define MD_PATTERNS_RETARGET_H

#include "ir/graph.h"

/* Each node is read through the view and written by the builder. Where one node cannot say it, a
 * rule of the stage `opset` may, or a lift whose body can. The error names the nodes that stay.
 * This changes no meaning, so nothing is added to the journal. */
MD_MUST_USE md_status md_model_retarget(md_model *model, int opset);

#endif
