/* The parts of a definition that are expressions, applied to one node. */
#ifndef MD_IR_OPDEF_APPLY_H
#define MD_IR_OPDEF_APPLY_H

#include "ir/view.h"

/* Appends each failed validator, and each size that contradicts a `symbolic_shape`. */
MD_MUST_USE md_status md_view_validate(md_arena *arena, const md_view *view, md_strs *faults);

/* Whether every output has a `shape_inference`. */
bool md_view_states_shapes(const md_view *view);
/* Gives those shapes to `outputs`, which keep their element types. `inputs` stand as in the view.
 * A failed validator is an error. */
MD_MUST_USE md_status md_view_infer_shapes(md_arena *arena, const md_view *view,
                                           const md_fact *const *inputs, md_fact *outputs);

#endif
