/* The NPU back ends, and what they share. docs/devices.md describes both. */
#ifndef MD_BACKENDS_NPU_NPU_H
#define MD_BACKENDS_NPU_NPU_H

#include "backends/device.h"

extern const md_backend md_openvino_backend;
extern const md_backend md_npu_sim_backend;

/* The semantic operator whose body the task is part of, or else the task itself. */
const md_view *md_npu_outer_view(const md_task *task);

/* What a step declares as its `error` where it runs this task in float16: 0 if the task has no
 * wider floats, and so meets its profile. */
double md_npu_float16_error(const md_task *task);

#endif
