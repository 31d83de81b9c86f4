/* What the parts of the OpenVINO back end share. Each stretch of tasks that it accepts becomes one
 * ONNX model, which OpenVINO compiles for the device. */
#ifndef MD_BACKENDS_NPU_OPENVINO_OPENVINO_H
#define MD_BACKENDS_NPU_OPENVINO_OPENVINO_H

#include "backends/npu/npu.h"
#include "backends/npu/openvino/api.h"

/* The opset of those models. It has Gelu and LayerNormalization, and no operator that OpenVINO's
 * reader has learned only lately. */
enum { MD_OPENVINO_OPSET = 20 };

typedef struct md_openvino {
    md_openvino_api api;
    ov_core_t *core;
    const char *target; /* OpenVINO's name for the device. */
} md_openvino;

extern const md_kernel md_openvino_kernels[]; /* They only accept or decline. */
extern const md_kernel md_openvino_subgraph;

/* The models hold no float16, on which OpenVINO's CPU plugin has given wrong results. An NPU takes
 * float32 down to float16 by itself. */
static inline md_dtype md_openvino_type(md_dtype dtype) {
    return dtype == MD_FLOAT16 ? MD_FLOAT32 : dtype;
}

/* Copies between raw tensors of one shape, and of one type or two float types. */
void md_openvino_convert(md_tensor *target, const md_tensor *source);

/* Declares the error and the accumulator of a step that holds this task. */
void md_openvino_declare(md_step *step, const md_task *task);

/* A task's form, over `inputs`, which stand as in its view. */
MD_MUST_USE md_status md_openvino_form(md_arena *arena, const md_task *task,
                                       md_value *const *inputs, md_form *out_form);

/* Writes a step's tasks as ONNX. It gives the name in that model of each of the step's inputs and
 * then of each output, or an empty one where the model has no such port. */
MD_MUST_USE md_status md_openvino_write_model(md_arena *scratch, const md_step *step,
                                              const char *path, md_str *out_names);

#endif
