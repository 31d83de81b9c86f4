/* What the simulated hardware cannot do, and how exact it promises to be. */
#include "backends/npu/sim/sim.h"
#include "ir/ops/convolution/window.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_AXES = 8, LONGEST_WINDOW = 255, LONGEST_STRIDE = 63 };

static const uint32_t native_types = MD_DTYPE_BIT(MD_FLOAT32) | MD_DTYPE_BIT(MD_FLOAT16) |
                                     MD_DTYPE_BIT(MD_INT8) | MD_DTYPE_BIT(MD_UINT8) |
                                     MD_DTYPE_BIT(MD_INT32) | MD_DTYPE_BIT(MD_BOOL);

static md_status check_array(const md_array *array, bool may_be_int64) {
    if (!array)
        return MD_OK;
    md_dtype dtype = array->tensor.dtype;
    if (dtype == MD_INT64 && !may_be_int64)
        return md_decline("the simulator has int64 only for indices");
    if (dtype != MD_INT64 && !(native_types & MD_DTYPE_BIT(dtype)))
        return md_decline("the simulator has no %s", md_dtype_name(dtype));
    if (array->tensor.rank > MOST_AXES)
        return md_decline("the simulator has at most %d axes", MOST_AXES);
    return MD_OK;
}

md_status md_sim_accept(md_step *step) {
    const md_task *task = step->root;
    if (!md_task_backend(task, "npu"))
        return md_decline("its definition names no NPU under 'backend'");
    const md_array *first = md_task_input(task, 0);
    bool is_about_int64 = first && first->tensor.dtype == MD_INT64;
    bool is_cast = md_task_is(task, "onnx.Cast");
    bool is_elementwise = md_str_is(task->view->def->category, "elementwise");
    /* An index comes after the data, or is a result. */
    bool has_indices = !is_about_int64 && !is_elementwise;
    for (size_t i = 0; i < task->input_count; i++)
        MD_TRY(check_array(task->inputs[i], has_indices || is_cast));
    for (size_t i = 0; i < task->output_count; i++)
        MD_TRY(check_array(task->outputs[i], has_indices));
    step->error = md_npu_float16_error(task);
    return MD_OK;
}

md_status md_sim_check_window(const md_window *window) {
    if (window->rank > 2)
        return md_decline("the simulator's windows have one or two axes, not %d", window->rank);
    for (int i = 0; i < window->rank; i++) {
        const md_window_axis *axis = &window->axes[i];
        if (axis->stride > LONGEST_STRIDE)
            return md_decline("the simulator's strides go up to %d, not %" PRId64, LONGEST_STRIDE,
                              axis->stride);
        if (axis->kernel > LONGEST_WINDOW || axis->dilation > LONGEST_WINDOW ||
            axis->pad_before > LONGEST_WINDOW || axis->pad_after > LONGEST_WINDOW)
            return md_decline("the simulator's windows, dilations and padding go up to %d",
                              LONGEST_WINDOW);
    }
    return MD_OK;
}

static md_str stated_accumulator(const md_view *view) {
    const md_yaml *npu = md_yaml_get(view->def->backend, "npu");
    return md_yaml_str(md_yaml_get(md_yaml_get(npu, "precision"), "accumulator"));
}

/* An operator that runs as its body speaks for the products in that body. */
static md_dtype float_accumulator(const md_step *step) {
    if (step->device->options.accumulator)
        return step->device->options.accumulator;
    md_str name = stated_accumulator(md_npu_outer_view(step->root));
    if (!name.size)
        name = stated_accumulator(step->root->view);
    return md_str_is(name, "fp16") || md_str_is(name, "float16") ? MD_FLOAT16 : MD_FLOAT32;
}

void md_sim_choose_accumulator(md_step *step, bool is_integer, size_t term_count) {
    step->accumulator = is_integer ? MD_INT32 : float_accumulator(step);
    if (step->accumulator != MD_FLOAT16)
        return;
    /* Each addition rounds, and the roundings add up as a random walk does. */
    double walk = sqrt((double)term_count) * md_dtype_epsilon(MD_FLOAT16);
    double profile;
    if (!md_task_tolerance(step->root, MD_FLOAT16, &profile) || walk > profile)
        step->error = fmax(step->error, walk);
}
