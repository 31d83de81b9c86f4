/* The vector unit. It reads float16, works on one operator in float32, and rounds the result.
 * Nothing is fused, so a node gives the same numbers whether or not it is being watched. */
#include "backends/npu/sim/vector.h"

#include "backends/accumulator.h"
#include "ir/ops/convolution/window.h"

enum { PICTURE_RANK = 4 };

static bool is_in(const md_task *task, const char *category) {
    return md_str_is(task->view->def->category, category);
}

static md_status accept(md_step *step) {
    const md_task *task = step->root;
    const md_opdef *def = task->view->def;
    MD_TRY(md_sim_accept(step));
    if (!def->is_builtin || md_task_sums_products(task) || md_str_ends_with(task->op, "Integer") ||
        md_str_starts_with(task->op, "onnx.QLinear"))
        return md_decline("the simulator has no kernel for it");
    if (task->view->is_random || md_task_is(task, "onnx.BitCast"))
        return md_decline("its result is more than a rounded function of its inputs' values");
    if (md_task_is(task, "onnx.DynamicQuantizeLinear"))
        return md_decline("the simulator would store its scale as float16");
    if (md_task_is(task, "onnx.MaxPool") || md_task_is(task, "onnx.AveragePool") ||
        md_task_is(task, "onnx.LpPool")) {
        md_window window;
        MD_TRY(md_window_init(&window, task->view, MD_WINDOW_FORWARD, &task->inputs[0]->tensor,
                              NULL, &task->outputs[0]->tensor));
        MD_TRY(md_sim_check_window(&window));
    }
    bool sums = is_in(task, "normalization") || is_in(task, "reduction") ||
                md_task_is(task, "nn.Softmax") || md_str_ends_with(task->op, "AveragePool");
    if (sums && md_dtype_is_float(task->inputs[0]->tensor.dtype))
        step->accumulator = MD_FLOAT32;
    return MD_OK;
}

static bool is_picture(const md_access *access) {
    return access->array && access->array->tensor.rank == PICTURE_RANK && !access->is_packed;
}

md_status md_sim_vector_arrange(md_step *step) {
    md_str stated = md_yaml_str(md_yaml_get(md_task_backend(step->root, "npu"), "memory_layout"));
    bool is_blocked = md_str_is(stated, "NC1HWC0");
    for (size_t i = 0; i < step->input_count; i++) {
        md_access *input = &step->inputs[i];
        input->is_packed = input->array && input->array->is_constant;
        is_blocked |= md_str_is(stated, "any") && is_picture(input) && input->layout == MD_NC1HWC0;
    }
    for (size_t i = 0; i < step->input_count; i++)
        step->inputs[i].layout =
            is_blocked && is_picture(&step->inputs[i]) ? MD_NC1HWC0 : MD_ROW_MAJOR;
    for (size_t i = 0; i < step->output_count; i++)
        step->outputs[i].layout =
            is_blocked && is_picture(&step->outputs[i]) ? MD_NC1HWC0 : MD_ROW_MAJOR;
    return MD_OK;
}

md_status md_sim_vector_prepare(md_step *step) {
    const md_task *task = step->root;
    /* Scales and statistics are parameters of the instruction, and stay in float32. */
    bool has_parameters =
        is_in(task, "quantization") || is_in(task, "resize") || is_in(task, "normalization");
    const md_tensor **constants;
    MD_NEW(step->arena, constants, task->input_count);
    for (size_t i = 0; i < task->input_count; i++) {
        const md_array *input = task->inputs[i];
        if (input && input->is_constant)
            MD_TRY(has_parameters && i > 0 ? md_sim_fetch(step->arena, step, input, &constants[i])
                                           : md_sim_hold(step, input, &constants[i]));
    }
    step->state = constants;
    return MD_OK;
}

/* An input that the task leaves out because it has no elements. */
static md_status create_empty(md_arena *scratch, const md_type *type,
                              const md_tensor **out_tensor) {
    md_tensor *tensor;
    MD_TRY(md_sim_create_like(scratch, type, &tensor));
    *out_tensor = tensor;
    return MD_OK;
}

md_status md_sim_vector_load(md_arena *scratch, const md_step *step, md_object **out_inputs) {
    const md_task *task = step->root;
    const md_tensor *const *constants = step->state;
    MD_NEW(scratch, *out_inputs, task->input_count);
    for (size_t i = 0; i < task->input_count; i++) {
        const md_tensor *tensor = constants[i];
        if (!tensor)
            MD_TRY(md_sim_fetch(scratch, step, task->inputs[i], &tensor));
        if (!tensor && task->view->inputs[i])
            MD_TRY(create_empty(scratch, task->view->inputs[i]->fact.type, &tensor));
        if (tensor)
            (*out_inputs)[i] = md_object_of(tensor);
    }
    return MD_OK;
}

static md_status launch(const md_step *step) {
    const md_view *view = step->root->view;
    md_arena *scratch = md_sim_begin(step);
    md_object *inputs;
    md_object *outputs;
    MD_TRY(md_sim_vector_load(scratch, step, &inputs));
    MD_NEW(scratch, outputs, view->node->output_count);
    MD_TRY(md_eval_node(scratch, view, inputs, NULL, outputs));
    for (size_t i = 0; i < step->output_count; i++)
        if (step->outputs[i].array)
            md_sim_write(&step->outputs[i], outputs[i].tensor, false);
    return MD_OK;
}

const md_kernel md_sim_vector_kernels[] = {
    {"vector", "*", .accept = accept, .arrange = md_sim_vector_arrange,
     .prepare = md_sim_vector_prepare, .launch = launch},
    {0},
};
