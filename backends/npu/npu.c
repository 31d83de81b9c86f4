#include "backends/npu/npu.h"

#include <math.h>

static bool has_float32(md_array *const *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (arrays[i] && arrays[i]->tensor.dtype == MD_FLOAT32)
            return true;
    return false;
}

const md_view *md_npu_outer_view(const md_task *task) {
    const md_view *view = task->origin->view;
    return view && view->def && view->def->is_semantic ? view : task->view;
}

static double float16_profile(const md_task *task) {
    double error;
    return md_task_tolerance(task, MD_FLOAT16, &error) ? error : 0;
}

double md_npu_float16_error(const md_task *task) {
    if (!has_float32(task->inputs, task->input_count) &&
        !has_float32(task->outputs, task->output_count))
        return 0;
    /* A part of an operator's body is no better than the operator. */
    md_task whole = *task;
    whole.view = md_npu_outer_view(task);
    double profile = fmax(float16_profile(task), float16_profile(&whole));
    /* An operator that only moves elements is exact in float16, but not on the way there. */
    return fmax(profile, md_dtype_epsilon(MD_FLOAT16) / 2);
}
