/* Semantic operators leave as their bodies. */
#ifndef MD_PATTERNS_EXPAND_H
#define MD_PATTERNS_EXPAND_H

#include "ir/graph.h"

/* Writes each semantic operator that has a body in primitives, at the model's opset. */
MD_MUST_USE md_status md_model_expand(md_model *model);

#endif
