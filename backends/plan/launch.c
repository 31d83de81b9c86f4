/* Runs a plan on what the evaluator holds, and hands it the results. */
#include "backends/plan/plan.h"

#include "base/clock.h"

bool md_plan_fits(const md_plan *plan) {
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const md_plan_port *input = &plan->inputs.items[i];
        const md_object *object = &input->slot->object;
        const md_tensor *wanted = &input->array->tensor;
        if (object->kind != MD_TYPE_TENSOR || object->tensor->dtype != wanted->dtype ||
            !md_tensor_same_shape(object->tensor, wanted))
            return false;
        if (input->array->is_constant && wanted->size_bytes &&
            memcmp(object->tensor->data, wanted->data, wanted->size_bytes) != 0)
            return false;
    }
    return true;
}

static md_status create_result(md_heap *heap, const md_plan_port *result, void **out_data) {
    const md_tensor *shape = &result->array->tensor;
    md_tensor *tensor;
    MD_TRY(md_heap_create_blank(heap, shape, &result->slot->object, &tensor));
    result->slot->is_set = true;
    *out_data = tensor->data;
    return MD_OK;
}

static md_status bind_ports(md_plan *plan) {
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const md_plan_port *input = &plan->inputs.items[i];
        if (input->buffer)
            input->buffer->own_block.memory = input->slot->object.tensor->data;
    }
    for (size_t i = 0; i < plan->results.count; i++) {
        const md_plan_port *result = &plan->results.items[i];
        if (result->is_in_place)
            MD_TRY(create_result(&plan->planner->evaluator.heap, result,
                                 &md_buffer_root(result->buffer, NULL)->own_block.memory));
    }
    return MD_OK;
}

static md_status find_elements(md_plan *plan, const md_plan_port *result, const void **out_data) {
    size_t offset_bytes = 0;
    const md_buffer *root = result->buffer ? md_buffer_root(result->buffer, &offset_bytes) : NULL;
    const char *base = root ? root->own_block.memory : result->array->tensor.data;
    if (root && root->kind == MD_BUFFER_TEMPORARY) {
        md_pool_memory *pool;
        MD_TRY(md_planner_pool(plan->planner, NULL, &pool));
        base = (char *)pool->block.memory + root->offset_bytes;
    }
    *out_data = base + offset_bytes;
    return MD_OK;
}

/* A plan may be dropped while its results live on, so only a lasting constant is lent. */
static md_status copy_result(md_plan *plan, const md_plan_port *result) {
    md_planner *planner = plan->planner;
    const md_array *array = result->array;
    const md_tensor *lasting = md_word_map_get(&planner->constants, md_word_of(array->value));
    if (array->is_lasting && lasting) {
        result->slot->is_set = true;
        return md_evaluator_load(&planner->evaluator, md_object_of(lasting), &result->slot->object);
    }
    const void *source;
    void *target;
    MD_TRY(find_elements(plan, result, &source));
    MD_TRY(create_result(&planner->evaluator.heap, result, &target));
    memcpy(target, source, array->tensor.size_bytes);
    return MD_OK;
}

static md_status launch_steps(const md_plan *plan) {
    md_step *const *steps = plan->launches.items;
    for (size_t i = 0; i < plan->launches.count;) {
        md_planned_step *planned = (md_planned_step *)steps[i];
        md_device *device = steps[i]->device;
        if (planned->stretch_count) {
            MD_TRY_IN(device->launch_all(device, steps + i, planned->stretch_count, &planned->memo),
                      "on %s", device->name.data);
            i += planned->stretch_count;
            continue;
        }
        md_status status = steps[i]->kernel->launch(steps[i]);
        if (status)
            return md_step_explain(steps[i], status);
        i++;
    }
    return MD_OK;
}

/* An event outlives its plan, so the session keeps one copy of each group. */
static md_status find_group(md_planned_step *planned) {
    md_planner *planner = planned->step.plan->planner;
    md_node_group nodes;
    MD_TRY(md_step_list_nodes(&planned->step, planned->step.arena, &nodes));
    md_str key = {nodes.count ? (const char *)nodes.items : "", nodes.count * sizeof *nodes.items};
    planned->group = md_map_get(&planner->groups, key);
    if (planned->group)
        return MD_OK;
    md_node_group *kept;
    MD_NEW(planner->arena, kept, 1);
    for (size_t i = 0; i < nodes.count; i++)
        MD_PUSH(planner->arena, kept, nodes.items[i]);
    planned->group = kept;
    MD_TRY(md_str_copy(planner->arena, key, &key));
    return md_map_put(&planner->groups, planner->arena, key, kept);
}

static md_status time_steps(const md_plan *plan) {
    md_planner *planner = plan->planner;
    for (size_t i = 0; i < plan->launches.count; i++) {
        const md_step *step = plan->launches.items[i];
        md_device *device = step->device;
        md_event event = {md_step_node(step), step->kernel->name, device, step->stream};
        md_planned_step *planned = (md_planned_step *)plan->launches.items[i];
        if (!planned->group)
            MD_TRY(find_group(planned));
        event.group = *planned->group;
        if (!event.node)
            event.value = step->inputs[0].array->value;
        event.start_seconds = md_clock_seconds();
        md_status status = step->kernel->launch(step);
        if (!status && device->finish)
            status = device->finish(device);
        if (status)
            return md_step_explain(step, status);
        event.seconds = md_clock_seconds() - event.start_seconds;
        MD_PUSH(planner->arena, &planner->events, event);
    }
    return MD_OK;
}

/* Even after a failure, nothing may still be queued when the buffers are freed. */
static md_status finish_devices(const md_plan *plan, md_status status) {
    for (size_t i = 0; i < plan->devices.count; i++) {
        md_device *device = plan->devices.items[i];
        md_status finished = device->finish ? device->finish(device) : MD_OK;
        if (status)
            md_status_free(finished);
        else if (finished)
            status = md_status_wrap(finished, "on %s", device->name.data);
    }
    return status;
}

md_status md_plan_launch(md_plan *plan) {
    MD_TRY(bind_ports(plan));
    MD_TRY(finish_devices(plan,
                          plan->planner->options.profiles ? time_steps(plan) : launch_steps(plan)));
    for (size_t i = 0; i < plan->results.count; i++)
        if (!plan->results.items[i].is_in_place)
            MD_TRY(copy_result(plan, &plan->results.items[i]));
    return MD_OK;
}
