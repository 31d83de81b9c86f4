/* Chooses a task's device: by the graph's wishes, and then by cost. */
#include "backends/plan/plan.h"

#include "ir/expr/env.h"

#include <math.h>

/* No link to another device is taken to be better than this. */
static const double best_transfer_bytes_per_second = 1.2e10;
static const double least_transfer_seconds = 1e-5;

typedef struct cost {
    double flops, bytes;
    double moved_bytes; /* Of the inputs and outputs that are no constants. */
} cost;

static md_status evaluate_cost(md_env *env, const md_expr *expr, double *value) {
    md_datum datum;
    if (!expr)
        return MD_OK;
    md_status status = md_env_evaluate(env, expr, &datum);
    int64_t whole;
    if (!status && md_datum_to_int(datum, &whole))
        *value = (double)whole;
    else if (!status && datum.kind == MD_DATUM_FLOAT)
        *value = datum.real;
    return md_status_forgive(status);
}

static md_status measure(md_arena *arena, const md_task *task, cost *out_cost) {
    *out_cost = (cost){0};
    for (size_t i = 0; i < task->input_count + task->output_count; i++) {
        bool is_input = i < task->input_count;
        const md_array *array = is_input ? task->inputs[i] : task->outputs[i - task->input_count];
        double size = array ? (double)array->tensor.size_bytes : 0;
        out_cost->bytes += size;
        out_cost->moved_bytes += array && array->is_constant ? 0 : size;
    }
    const md_view *view = task->view;
    md_env env = {.arena = arena, .model = view->node->graph->model};
    MD_TRY(md_status_forgive(md_view_bind(view, view->inputs, &env)));
    for (size_t i = 0; i < view->layout->outputs.count; i++)
        MD_TRY(md_env_bind(&env, view->layout->outputs.items[i].name,
                           md_datum_value(md_node_output(view->node, i))));
    MD_TRY(evaluate_cost(&env, view->def->flops, &out_cost->flops));
    return evaluate_cost(&env, view->def->bytes, &out_cost->bytes);
}

static double copy_seconds(const md_array *array, md_device *from, md_device *to) {
    double seconds = 0;
    md_device *ends[] = {md_memory_of(from), md_memory_of(to)};
    for (size_t i = 0; ends[0] != ends[1] && i < MD_COUNT_OF(ends); i++)
        if (ends[i])
            seconds += least_transfer_seconds +
                       (double)array->tensor.size_bytes / ends[i]->transfer_bytes_per_second;
    return seconds;
}

/* The readers are not placed yet, so the results are taken to go to the default device. */
static double seconds_on(const md_planner *planner, const md_task *task, cost cost,
                         md_device *device) {
    if (device->is_simulator)
        return INFINITY;
    double seconds = device->launch_seconds + fmax(cost.flops / device->flops_per_second,
                                                   cost.bytes / device->bytes_per_second);
    for (size_t i = 0; i < task->input_count; i++) {
        const md_array *input = task->inputs[i];
        if (input && !input->is_constant)
            seconds += copy_seconds(
                input, input->producer ? input->producer->device : planner->host, device);
    }
    for (size_t i = 0; i < task->output_count; i++)
        if (task->outputs[i])
            seconds += copy_seconds(task->outputs[i], device, planner->chosen);
    return seconds;
}

static bool lists(const md_strs *names, const md_device *device) {
    for (size_t i = 0; i < names->count; i++)
        if (md_str_equal(names->items[i], device->name) ||
            md_str_is(names->items[i], device->backend->kind))
            return true;
    return false;
}

/* Opening a device can take longer than the whole run, so that is spared where the host is done
 * before any copy could be. */
static bool is_surely_best_on_host(const md_planner *planner, const md_task *task, cost cost) {
    double copying = 2 * least_transfer_seconds + cost.moved_bytes / best_transfer_bytes_per_second;
    return planner->chosen == planner->host &&
           seconds_on(planner, task, cost, planner->host) <= copying;
}

static md_status open_listed(md_plan *plan, const md_strs *names, md_device_list *devices) {
    md_status absence = MD_OK;
    for (size_t i = 0; i < names->count; i++) {
        md_device *device;
        md_status status = md_devices_open(plan->planner->devices, names->items[i], &device);
        if (status) {
            md_status_free(absence);
            absence = status;
            if (md_status_code(status) != MD_ERR_NOT_FOUND)
                return status;
        } else {
            devices->items[devices->count++] = device;
        }
    }
    return devices->count ? md_status_forgive(absence) : absence;
}

static void sort_by_time(const md_planner *planner, const md_task *task, cost cost,
                         md_device_list *devices) {
    for (size_t i = 1; i < devices->count; i++) {
        md_device *device = devices->items[i];
        double seconds = seconds_on(planner, task, cost, device);
        size_t place = i;
        for (; place > 0 && seconds_on(planner, task, cost, devices->items[place - 1]) > seconds;
             place--)
            devices->items[place] = devices->items[place - 1];
        devices->items[place] = device;
    }
}

md_status md_task_candidates(md_plan *plan, const md_task *task, md_device_list *out_devices) {
    md_planner *planner = plan->planner;
    const md_strs *names = &md_resources_placement(&planner->resources, task->origin)->devices;
    *out_devices = (md_device_list){.capacity = names->count + 1};
    MD_NEW(&plan->arena, out_devices->items, out_devices->capacity);
    /* A device that the caller names serves wherever a placement admits it. */
    if (!names->count || (planner->options.device.size && lists(names, planner->chosen))) {
        out_devices->items[out_devices->count++] = planner->chosen;
        return MD_OK;
    }
    cost cost;
    MD_TRY(measure(&plan->arena, task, &cost));
    if (lists(names, planner->host) && is_surely_best_on_host(planner, task, cost)) {
        out_devices->items[out_devices->count++] = planner->host;
        return MD_OK;
    }
    MD_TRY_IN(open_listed(plan, names, out_devices), "placing node '%.*s'",
              MD_STR_ARG(task->origin->id));
    sort_by_time(planner, task, cost, out_devices);
    return MD_OK;
}

static md_status offer(md_plan *plan, md_arena *scratch, md_task *task, md_device *device) {
    md_step *step;
    MD_TRY(md_step_create(plan, scratch, device, &step));
    md_status refusal = md_step_choose(step, task, false);
    bool is_pointwise = md_task_is_elementwise(task) || md_task_is_axis_map(task);
    if (md_status_code(refusal) != MD_ERR_UNSUPPORTED || !is_pointwise)
        return refusal;
    const md_kernels *kernels;
    md_status status = md_devices_kernels(plan->planner->devices, device, MD_STR(""), &kernels);
    if (!status && !kernels->count)
        return refusal;
    md_status_free(refusal);
    MD_TRY(status);
    md_pointwise program;
    MD_TRY(md_pointwise_build((md_tasks){&task, 1, 1}, NULL, &program));
    return md_step_choose_pointwise(step, &program);
}

md_status md_task_offer(md_plan *plan, md_task *task, md_device *device) {
    task->device = device;
    if (device->has_views && md_task_is_reshape(task))
        return MD_OK;
    md_arena *scratch = plan->planner->scratch;
    md_status status = offer(plan, scratch, task, device);
    md_arena_reset(scratch);
    return status;
}

/* A placement's kernel is one of its own device's, and says nothing where the node runs elsewhere.
 */
static md_status check_placed_kernel(const md_step *step, const md_task *task) {
    md_planner *planner = step->plan->planner;
    const md_node *node = task->origin;
    const md_placement *placement = md_resources_placement(&planner->resources, node);
    bool is_elsewhere = placement->devices.count ? !lists(&placement->devices, step->device)
                                                 : step->device != planner->chosen;
    if (!placement->kernel.size || is_elsewhere ||
        md_str_is(placement->kernel, step->kernel->name) ||
        md_word_map_get(&planner->misplaced, md_word_of(node)))
        return MD_OK;
    MD_TRY(md_word_map_put(&planner->misplaced, planner->arena, md_word_of(node), node));
    md_status unknown =
        md_resources_at(placement->kernel_line,
                        md_devices_check_kernel(planner->devices, step->device, placement->kernel));
    if (!unknown || md_status_code(unknown) == MD_ERR_MEMORY)
        return unknown;
    md_status noted = md_model_warn(
        planner->graph->model, "resource: node '%.*s' runs as '%s' on %s: %s", MD_STR_ARG(node->id),
        step->kernel->name, step->device->name.data, md_status_message(unknown));
    md_status_free(unknown);
    return noted;
}

md_status md_step_check_placed_kernels(const md_step *step) {
    for (size_t i = 0; i < md_step_task_count(step); i++)
        MD_TRY(check_placed_kernel(step, md_step_task(step, i)));
    return MD_OK;
}

md_status md_planner_note_fallback(md_planner *planner, const md_node *node,
                                   const md_device *device, md_str reason) {
    if (planner->options.is_strict)
        return md_error(MD_ERR_UNSUPPORTED, "%s declines node '%.*s' (%.*s): %.*s",
                        device->name.data, MD_STR_ARG(node->id), MD_STR_ARG(node->op),
                        MD_STR_ARG(reason));
    if (md_word_map_get(&planner->fallen, md_word_of(node)))
        return MD_OK;
    md_refusal refusal = {node, NULL, device->name, planner->host->name};
    MD_TRY(md_str_copy(planner->arena, reason, &refusal.reason));
    MD_PUSH(planner->arena, &planner->fallbacks, refusal);
    return md_word_map_put(&planner->fallen, planner->arena, md_word_of(node), node);
}
