/* Another way to compute a primitive that a device has no kernel for: Einsum as matrix products,
 * and the terms of ir/ops/equivalents.yaml. */
#ifndef MD_BACKENDS_PLAN_EQUIVALENTS_H
#define MD_BACKENDS_PLAN_EQUIVALENTS_H

#include "backends/task.h"
#include "ir/builder.h"

bool md_task_has_equivalent(const md_task *task);
/* Builds it, and gives the task's one result. It may decline. */
MD_MUST_USE md_status md_equivalent_build(md_builder *builder, const md_task *task,
                                          md_value **out_result);

#endif
