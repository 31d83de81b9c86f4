/* Runs one draw of a case on a device, and judges its plan and its results. */
#include "backends/plan/plan.h"
#include "backends/reference.h"
#include "ir/compare.h"
#include "ir/model.h"
#include "tests/support/kernel_case.h"

#include <inttypes.h>
#include <math.h>

typedef struct survey {
    const md_device *device;
    md_str wanted_kernel;
    bool has_wanted_kernel;
    int64_t launch_count;
    const md_step *stray; /* One that another device runs, or the evaluator. */
    double tolerance;
} survey;

static bool is_name_of(md_str name, const md_device *device) {
    return md_str_equal(name, device->name) || md_str_is(name, device->backend->name) ||
           md_str_is(name, "all");
}

bool kernel_case_names(const md_yaml *names, const md_device *device) {
    for (size_t i = 0; i < md_yaml_item_count(names); i++)
        if (is_name_of(md_yaml_str(md_yaml_item(names, i)), device))
            return true;
    return false;
}

/* A key's value is for every device, or is a map by device. */
static const md_yaml *setting_for(const md_yaml *test, const char *key, const md_device *device) {
    const md_yaml *node = md_yaml_get(test, key);
    if (!md_yaml_is(node, MD_YAML_MAP))
        return node;
    for (size_t i = 0; i < node->count; i++)
        if (is_name_of(md_yaml_str(md_yaml_key(node, i)), device))
            return md_yaml_value(node, i);
    return NULL;
}

static double tolerance_in(const md_step *step, const md_task *task, const md_array *array) {
    if (!array || !md_dtype_is_float(array->tensor.dtype))
        return 0;
    md_dtype dtype = array->tensor.dtype;
    md_dtype stored =
        step->device->stored_as ? step->device->stored_as(step->device, dtype) : dtype;
    if (md_dtype_bits(stored) < md_dtype_bits(dtype))
        dtype = stored;
    double error;
    return md_task_tolerance(task, dtype, &error) ? error : md_tolerance_for(dtype, 0);
}

static void weigh_tasks(survey *survey, const md_step *step, md_tasks tasks) {
    for (size_t i = 0; i < tasks.count; i++) {
        const md_task *task = tasks.items[i];
        survey->tolerance = fmax(survey->tolerance, tolerance_in(step, task, task->inputs[0]));
        survey->tolerance = fmax(survey->tolerance, tolerance_in(step, task, task->outputs[0]));
    }
}

static md_status survey_step(void *context, const md_step *step) {
    survey *survey = context;
    const md_device *device = step->device;
    weigh_tasks(survey, step, step->tasks);
    if (step->pointwise)
        weigh_tasks(survey, step, step->pointwise->tasks);
    survey->tolerance = fmax(survey->tolerance, step->error);
    if (md_step_kind_of(step) == MD_STEP_VIEW || step->kernel == device->convert ||
        step->kernel == device->upload || step->kernel == device->download)
        return MD_OK;
    survey->launch_count++;
    survey->has_wanted_kernel |= md_str_is(survey->wanted_kernel, step->kernel->name);
    if (device != survey->device || step->kernel == &md_reference_kernel)
        survey->stray = step;
    return MD_OK;
}

static bool has_empty_tensor(const kernel_case *drawn) {
    for (size_t i = 0; i < drawn->model->graph->inputs.count; i++)
        if (drawn->inputs[i].tensor->count == 0)
            return true;
    for (const md_value *value = drawn->model->graph->first_constant; value;
         value = value->next_constant)
        if (value->initializer->count == 0 && md_dtype_is_float(value->initializer->dtype))
            return true;
    return false;
}

static md_status check_plan(const kernel_case *drawn, const md_session *session,
                            const survey *survey) {
    /* Most tasks with an empty input are offered to no device. */
    if (!kernel_case_names(md_yaml_get(drawn->test, "devices"), survey->device) ||
        has_empty_tensor(drawn))
        return MD_OK;
    const md_refusals *fallbacks = md_session_fallbacks(session);
    if (fallbacks->count > 0)
        return md_error(MD_ERR_MISMATCH, "%.*s fell back: %.*s",
                        MD_STR_ARG(fallbacks->items[0].node->op),
                        MD_STR_ARG(fallbacks->items[0].reason));
    if (survey->stray)
        return md_error(
            MD_ERR_MISMATCH, "%.*s fell back to the kernel %.*s",
            MD_STR_ARG(survey->stray->root ? survey->stray->root->op : MD_STR("a step")),
            MD_STR_ARG(md_str_of(survey->stray->kernel->name)));
    if (survey->wanted_kernel.size && !survey->has_wanted_kernel)
        return md_error(MD_ERR_MISMATCH, "no step has the kernel %s", survey->wanted_kernel.data);
    const md_yaml *launches = setting_for(drawn->test, "launches", survey->device);
    int64_t most = INT64_MAX;
    if (launches)
        MD_TRY(md_yaml_to_int(launches, &most));
    if (survey->launch_count > most)
        return md_error(MD_ERR_MISMATCH, "it takes %" PRId64 " launches", survey->launch_count);
    return MD_OK;
}

static md_status run_twice(md_arena *arena, const kernel_case *drawn, md_session *session,
                           md_object *outputs) {
    const md_graph *graph = drawn->model->graph;
    md_object *copies;
    MD_NEW(arena, copies, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        MD_TRY(md_object_clone(arena, drawn->inputs[i], &copies[i]));
    MD_TRY(md_session_run(session, drawn->earlier_inputs, outputs));
    MD_TRY(md_session_run(session, drawn->inputs, outputs));
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (!md_tensor_equal(copies[i].tensor, drawn->inputs[i].tensor))
            return md_error(MD_ERR_MISMATCH, "input %zu was written over", i);
    return MD_OK;
}

md_status kernel_case_check(md_arena *arena, const kernel_case *drawn, md_devices *devices,
                            md_str device, const md_object *expected, md_object **out_outputs) {
    const md_graph *graph = drawn->model->graph;
    md_session *session;
    MD_TRY(md_session_create(arena, devices, graph, &(md_session_options){device}, &session));
    MD_NEW(arena, *out_outputs, graph->exit->input_count);
    MD_TRY(run_twice(arena, drawn, session, *out_outputs));

    survey survey = {md_session_device(session)};
    survey.wanted_kernel = md_yaml_str(setting_for(drawn->test, "kernel", survey.device));
    MD_TRY(md_session_visit_steps(session, survey_step, &survey));
    MD_TRY(check_plan(drawn, session, &survey));
    const md_yaml *stated = setting_for(drawn->test, "tolerance", survey.device);
    if (stated)
        MD_TRY(md_yaml_to_double(stated, &survey.tolerance));
    for (size_t i = 0; i < graph->exit->input_count; i++) {
        md_comparison comparison = {.tolerance = survey.tolerance, .least_scale = 1};
        MD_TRY(md_compare(arena, &comparison, expected[i], (*out_outputs)[i]));
        if (comparison.disagreement.size)
            return md_error(MD_ERR_MISMATCH, "output %zu: %.*s (the tolerance is %g)", i,
                            MD_STR_ARG(comparison.disagreement), survey.tolerance);
    }
    return MD_OK;
}
