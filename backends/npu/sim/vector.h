/* The vector unit's handling of operands, which attention shares. */
#ifndef MD_BACKENDS_NPU_SIM_VECTOR_H
#define MD_BACKENDS_NPU_SIM_VECTOR_H

#include "backends/npu/sim/sim.h"
#include "ir/object.h"

/* A kernel's `arrange` and `prepare`. Layouts are those that the definition names. */
MD_MUST_USE md_status md_sim_vector_arrange(md_step *step);
MD_MUST_USE md_status md_sim_vector_prepare(md_step *step);
/* One object for each of the root's inputs, with floats as float32. */
MD_MUST_USE md_status md_sim_vector_load(md_arena *scratch, const md_step *step,
                                         md_object **out_inputs);

#endif
