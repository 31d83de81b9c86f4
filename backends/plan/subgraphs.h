/* Steps for the devices that compile whole subgraphs. */
#ifndef MD_BACKENDS_PLAN_SUBGRAPHS_H
#define MD_BACKENDS_PLAN_SUBGRAPHS_H

#include "backends/plan/plan.h"

/* Puts the tasks of such a device side by side, as far as their readers allow. */
MD_MUST_USE md_status md_plan_order_for_subgraphs(md_plan *plan);
/* Makes a step of the stretch that ends with the task at *index, which becomes that of its first.
 * `is_read` tells, for each array, whether a later step reads it. */
MD_MUST_USE md_status md_step_take_subgraph(md_step *step, const bool *is_read, size_t *index);

#endif
