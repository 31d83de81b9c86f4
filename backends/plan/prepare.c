/* Makes a plan ready to run: gets its memory, places its constants and prepares its kernels. */
#include "backends/plan/plan.h"

/* The planner's own ways of packing a constant, apart from any kernel's. */
static const uint64_t stored_format = UINT64_C(0x706c616e6e657200);
static const uint64_t aligned_format = UINT64_C(0x706c616e6e6572ff);

static void release_constant(const md_step *step, const md_array *array) {
    md_step_release_pages(step, md_tensor_bytes(&array->tensor));
}

/* A weight often lies unaligned in its file, and a kernel is promised better. */
static md_status place_on_host(const md_step *step, md_buffer *buffer) {
    const md_tensor *tensor = &buffer->array->tensor;
    md_packing *packing;
    buffer->own_block.memory = tensor->data;
    if (md_tensor_is_loaded(tensor) || md_step_kind_of(step) == MD_STEP_UPLOAD)
        return MD_OK;
    MD_TRY(md_step_packing(step, buffer->array, aligned_format, &packing));
    if (!packing->packed) {
        MD_TRY(md_memory_create(packing->arena, NULL, tensor->size_bytes, &packing->packed));
        memcpy(packing->packed, tensor->data, tensor->size_bytes);
        release_constant(step, buffer->array);
    }
    buffer->own_block.memory = packing->packed;
    return MD_OK;
}

static md_status bind(const md_step *step, md_access *access) {
    if (!access->buffer)
        return MD_OK;
    md_buffer *root = md_buffer_root(access->buffer, &access->offset_bytes);
    access->block = &root->own_block;
    if (root->kind == MD_BUFFER_CONSTANT && !root->writer)
        return place_on_host(step, root);
    if (root->kind != MD_BUFFER_TEMPORARY)
        return MD_OK;
    md_pool_memory *pool;
    MD_TRY(md_planner_pool(step->plan->planner, md_memory_of(root->device), &pool));
    access->block = &pool->block;
    access->offset_bytes += root->offset_bytes;
    return MD_OK;
}

static md_status prepare_step(md_step *step) {
    for (size_t i = 0; i < step->input_count; i++)
        MD_TRY(bind(step, &step->inputs[i]));
    for (size_t i = 0; i < step->output_count; i++)
        MD_TRY(bind(step, &step->outputs[i]));
    MD_TRY(bind(step, &step->scratch));
    if (step->kernel->prepare)
        MD_TRY(step->kernel->prepare(step));
    for (size_t i = 0; i < step->input_count; i++)
        if (step->inputs[i].array && !step->inputs[i].buffer)
            release_constant(step, step->inputs[i].array);
    return MD_OK;
}

/* Uploads or converts a constant, unless an earlier plan has. */
static md_status set_up(md_step *step) {
    md_buffer *buffer = step->outputs[0].buffer;
    md_packing *packing;
    MD_TRY(md_step_packing(step, buffer->array, stored_format + buffer->layout, &packing));
    buffer->own_block.memory = packing->packed;
    if (packing->packed)
        return MD_OK;
    MD_TRY(md_memory_create(packing->arena, md_memory_of(step->device), buffer->size_bytes,
                            &buffer->own_block.memory));
    MD_TRY(prepare_step(step));
    MD_TRY(step->kernel->launch(step));
    if (step->device->finish)
        MD_TRY(step->device->finish(step->device));
    release_constant(step, buffer->array);
    packing->packed = buffer->own_block.memory;
    return MD_OK;
}

static bool is_transfer(const md_step *step) {
    return md_step_kind_of(step) == MD_STEP_UPLOAD || md_step_kind_of(step) == MD_STEP_DOWNLOAD;
}

static void find_stretches(md_plan *plan) {
    md_planned_step *first = NULL;
    for (size_t i = 0; i < plan->launches.count; i++) {
        md_step *step = plan->launches.items[i];
        if (!step->device->launch_all || is_transfer(step))
            first = NULL;
        else if (!first || first->step.device != step->device)
            first = (md_planned_step *)step;
        if (first)
            first->stretch_count++;
    }
}

md_status md_step_explain(const md_step *step, md_status cause) {
    const md_node *node = md_step_node(step);
    const md_value *value = node ? NULL : step->inputs[0].array->value;
    if (node)
        return md_status_wrap(cause, "node '%.*s' (%.*s) on %s", MD_STR_ARG(node->id),
                              MD_STR_ARG(node->op), step->device->name.data);
    return md_status_wrap(cause, "%s of '%.*s' on %s", step->kernel->name,
                          MD_STR_ARG(value ? value->name : MD_STR("")), step->device->name.data);
}

md_status md_plan_prepare(md_plan *plan) {
    for (size_t i = 0; i < plan->memory.count; i++) {
        md_pool_memory *pool;
        MD_TRY(md_planner_pool(plan->planner, (md_device *)plan->memory.items[i].device, &pool));
        MD_TRY(md_pool_memory_reserve(pool, plan->memory.items[i].size_bytes));
    }
    for (size_t i = 0; i < plan->setup.count; i++) {
        md_status status = set_up(plan->setup.items[i]);
        if (status)
            return md_step_explain(plan->setup.items[i], status);
    }
    for (size_t i = 0; i < plan->launches.count; i++) {
        md_status status = prepare_step(plan->launches.items[i]);
        if (status)
            return md_step_explain(plan->launches.items[i], status);
    }
    find_stretches(plan);
    plan->is_prepared = true;
    return MD_OK;
}
