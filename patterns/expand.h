/* Semantic operators leave as their bodies. */
#ifndef MD_PATTERNS_EXPAND_H
#define MD_PATTERNS_EXPAND_H

#include "ir/view.h"

/* Writes each semantic operator that has a body in primitives, at the model's opset. */
MD_MUST_USE md_status md_model_expand(md_model *model);
/* Makes each a call of a local function that holds those primitives. */
MD_MUST_USE md_status md_model_outline(md_model *model);

/* Whether it is semantic, and neither a function nor a source's operator stands for it. */
bool md_view_leaves_as_body(const md_view *view);

#endif
