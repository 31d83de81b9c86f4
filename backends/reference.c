#include "backends/reference.h"

#include "backends/plan/plan.h"

static md_status evaluate(const md_step *step, md_arena *scratch) {
    const md_view *view = step->root->view;
    md_object *inputs;
    md_object *results;
    md_tensor *tensors;
    MD_NEW(scratch, inputs, view->input_count);
    MD_NEW(scratch, tensors, view->input_count);
    MD_NEW(scratch, results, step->output_count);
    md_evaluator *evaluator = &step->plan->planner->evaluator;
    for (size_t i = 0; i < view->input_count; i++) {
        const md_access *input = &step->inputs[i];
        if (!view->inputs[i])
            continue;
        /* An empty one was left out of the task. */
        tensors[i] = input->array ? input->array->tensor : *view->inputs[i]->fact.tensor;
        if (input->array)
            tensors[i].data = md_access_data(input);
        inputs[i] = md_object_of(&tensors[i]);
    }
    MD_TRY(md_evaluator_run_node(evaluator, scratch, view, inputs, results));
    for (size_t i = 0; i < step->output_count; i++) {
        const md_access *output = &step->outputs[i];
        const md_tensor *result = results[i].tensor;
        if (!output->array)
            continue;
        if (!result || result->dtype != output->array->tensor.dtype ||
            !md_tensor_same_shape(result, &output->array->tensor))
            return md_error(MD_ERR_INVALID, "output %zu is not what its definition says", i);
        if (result->size_bytes)
            memcpy(md_access_data(output), result->data, result->size_bytes);
    }
    return MD_OK;
}

static md_status launch(const md_step *step) {
    md_arena *scratch = step->plan->planner->scratch;
    md_status status = evaluate(step, scratch);
    md_arena_reset(scratch);
    return status;
}

const md_kernel md_reference_kernel = {.name = "reference", .ops = "*", .launch = launch};

static md_status open_reference(md_device *device, md_str variant) {
    device->description = MD_STR("plain C on one core, made to be right");
    device->flops_per_second = device->bytes_per_second = 1e9;
    device->has_views = true;
    return MD_OK;
}

const md_backend md_reference_backend = {
    .name = "reference", .kind = "cpu", .open = open_reference, .is_last_resort = true};
