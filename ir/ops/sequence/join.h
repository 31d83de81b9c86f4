/* Joining tensors whose number only a run can tell. */
#ifndef MD_IR_OPS_SEQUENCE_JOIN_H
#define MD_IR_OPS_SEQUENCE_JOIN_H

#include "ir/eval.h"

/* Concatenates one or more tensors along `axis`, which may be negative, or stacks them there. It
 * checks their types and shapes, and gives an item of the run. */
MD_MUST_USE md_status md_run_join(md_run *run, const md_object *parts, size_t count, int64_t axis,
                                  bool is_new_axis, md_object *out_result);

#endif
