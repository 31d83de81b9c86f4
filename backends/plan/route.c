/* Gives each step its buffers, and adds a copy or a conversion wherever the device or the layout
 * changes. An array is brought to each place and layout once. */
#include "backends/plan/plan.h"

typedef struct router {
    md_plan *plan;
    md_device *host;
    md_buffer **buffers; /* For each array: its list, starting with the one that readers prefer. */
    md_steps steps;
} router;

static md_status create_buffer(router *router, const md_array *array, md_device *device,
                               md_memory_layout layout, md_buffer **out_buffer) {
    md_buffer *buffer;
    MD_NEW(&router->plan->arena, buffer, 1);
    *buffer = (md_buffer){array->is_constant ? MD_BUFFER_CONSTANT : MD_BUFFER_TEMPORARY, array,
                          device, layout, md_device_size_of(device, array, layout)};
    md_buffer **end = &router->buffers[array->index];
    while (*end)
        end = &(*end)->next;
    *out_buffer = *end = buffer;
    MD_PUSH(&router->plan->arena, &router->plan->buffers, buffer);
    return MD_OK;
}

static md_status create_part(router *router, const md_array *array, md_device *device,
                             md_buffer *whole, size_t offset_bytes, md_memory_layout layout,
                             md_buffer **out_part) {
    MD_TRY(create_buffer(router, array, device, layout, out_part));
    (*out_part)->kind = MD_BUFFER_PART;
    (*out_part)->writer = whole->writer;
    size_t base_bytes;
    (*out_part)->parent = md_buffer_root(whole, &base_bytes);
    (*out_part)->offset_bytes = base_bytes + offset_bytes;
    return MD_OK;
}

/* An input or a constant starts on the host. */
static md_status find_home(router *router, const md_array *array, md_buffer **out_buffer) {
    *out_buffer = router->buffers[array->index];
    if (*out_buffer)
        return MD_OK;
    MD_TRY(create_buffer(router, array, router->host, MD_ROW_MAJOR, out_buffer));
    if (!array->is_constant)
        (*out_buffer)->kind = MD_BUFFER_INPUT;
    return MD_OK;
}

/* Only the device that chose a layout is sure to understand it. */
static bool can_read(md_device *device, const md_buffer *buffer) {
    return md_memory_of(buffer->device) == md_memory_of(device) &&
           (buffer->layout == MD_ROW_MAJOR || buffer->device == device);
}

static md_buffer *find_readable(const router *router, const md_array *array, md_device *device) {
    md_buffer *buffer = router->buffers[array->index];
    while (buffer && !can_read(device, buffer))
        buffer = buffer->next;
    return buffer;
}

static md_status add_scratch(router *router, md_step *step) {
    md_buffer *buffer;
    if (!step->scratch_bytes)
        return MD_OK;
    MD_NEW(&router->plan->arena, buffer, 1);
    *buffer =
        (md_buffer){MD_BUFFER_TEMPORARY, NULL, step->device, MD_ROW_MAJOR, step->scratch_bytes};
    step->scratch.buffer = buffer;
    MD_PUSH(&router->plan->arena, &router->plan->buffers, buffer);
    return MD_OK;
}

static md_status add_transfer(router *router, md_step_kind kind, md_device *device,
                              md_buffer *source, md_memory_layout layout, md_buffer **out_buffer) {
    const md_array *array = source->array;
    md_arena *arena = &router->plan->arena;
    md_step *step;
    MD_TRY(md_step_create(router->plan, arena, device, &step));
    ((md_planned_step *)step)->kind = kind;
    step->kernel = kind == MD_STEP_CONVERT  ? device->convert
                   : kind == MD_STEP_UPLOAD ? device->upload
                                            : device->download;
    if (!step->kernel)
        return md_error(MD_ERR_UNSUPPORTED, "%s has no layout %s", device->name.data,
                        md_memory_layout_name(layout, array->tensor.rank));
    MD_TRY(create_buffer(router, array, kind == MD_STEP_DOWNLOAD ? router->host : device, layout,
                         out_buffer));
    (*out_buffer)->writer = step;
    MD_NEW(arena, step->inputs, 2);
    step->outputs = step->inputs + 1;
    step->input_count = step->output_count = 1;
    *step->inputs = (md_access){array, source->layout, .buffer = source};
    *step->outputs = (md_access){array, layout, .buffer = *out_buffer};
    if (step->kernel->accept)
        MD_TRY(step->kernel->accept(step));
    if (step->kernel->arrange)
        MD_TRY(step->kernel->arrange(step));
    MD_TRY(add_scratch(router, step));
    MD_PUSH(arena, array->is_constant ? &router->plan->setup : &router->steps, step);
    return MD_OK;
}

static md_status fetch(router *router, const md_array *array, md_device *device,
                       md_memory_layout layout, md_buffer **out_buffer);

/* Every way between two devices is row-major, and leads through the host. */
static md_status bring(router *router, md_buffer *home, md_device *device, md_buffer **out_buffer) {
    md_buffer *plain = find_readable(router, home->array, router->host);
    if (plain) {
        MD_TRY(fetch(router, home->array, router->host, MD_ROW_MAJOR, &plain));
    } else {
        MD_TRY(fetch(router, home->array, home->device, MD_ROW_MAJOR, &plain));
        if (md_memory_of(home->device))
            MD_TRY(
                add_transfer(router, MD_STEP_DOWNLOAD, home->device, plain, MD_ROW_MAJOR, &plain));
    }
    *out_buffer = plain;
    if (!md_memory_of(device))
        return MD_OK;
    return add_transfer(router, MD_STEP_UPLOAD, device, plain, MD_ROW_MAJOR, out_buffer);
}

static md_status fetch(router *router, const md_array *array, md_device *device,
                       md_memory_layout layout, md_buffer **out_buffer) {
    md_buffer *home;
    MD_TRY(find_home(router, array, &home));
    for (*out_buffer = home; *out_buffer; *out_buffer = (*out_buffer)->next)
        if (can_read(device, *out_buffer) && (*out_buffer)->layout == layout)
            return MD_OK;
    md_buffer *source = find_readable(router, array, device);
    if (!source)
        MD_TRY(bring(router, home, device, &source));
    *out_buffer = source;
    if (source->layout == layout)
        return MD_OK;
    if (!md_layouts_coincide(&array->tensor, source->layout, layout))
        return add_transfer(router, MD_STEP_CONVERT, device, source, layout, out_buffer);
    return create_part(router, array, device, source, 0, layout, out_buffer);
}

static bool has_layout(const md_device *device, const md_array *array, md_memory_layout layout) {
    if (layout == MD_ROW_MAJOR)
        return true;
    return array->tensor.rank >= 3 &&
           (layout == MD_NHWC ? device->has_nhwc : device->channel_block != NULL);
}

/* The array is put into the layout that its edge states, and its readers start from there. */
static md_status honour_layout(router *router, const md_array *array, md_device *device) {
    const md_edge_wish *wish = md_resources_edge(&router->plan->planner->resources, array->value);
    md_buffer *buffer;
    if (!wish->has_layout)
        return MD_OK;
    if (!has_layout(device, array, wish->layout))
        return md_error(MD_ERR_UNSUPPORTED, "%s cannot store '%.*s' as %s", device->name.data,
                        MD_STR_ARG(array->value->name),
                        md_memory_layout_name(wish->layout, array->tensor.rank));
    MD_TRY(fetch(router, array, device, wish->layout, &buffer));
    buffer->next = NULL;
    router->buffers[array->index] = buffer;
    return MD_OK;
}

static md_status route_as_view(router *router, md_step *step, bool *out_is_view) {
    const md_array *array = step->input_count ? step->inputs[0].array : NULL;
    bool must_be_view = !step->kernel->launch;
    md_buffer *source;
    size_t offset_bytes;
    md_memory_layout layout;
    *out_is_view = false;
    if (!array || array->is_constant || !step->device->has_views)
        return MD_OK;
    MD_TRY(find_home(router, array, &source));
    source = find_readable(router, array, step->device);
    if (!source || !md_view_find(step, source, &offset_bytes, &layout)) {
        if (!must_be_view)
            return MD_OK;
        MD_TRY(fetch(router, array, step->device, MD_ROW_MAJOR, &source));
        offset_bytes = 0;
        layout = MD_ROW_MAJOR;
    }
    md_access *output = &step->outputs[0];
    step->inputs[0] = (md_access){array, source->layout, .buffer = source};
    output->layout = layout;
    *out_is_view = true;
    return create_part(router, output->array, step->device, source, offset_bytes, layout,
                       &output->buffer);
}

static md_status route_launch(router *router, md_step *step) {
    md_device *device = step->device;
    for (size_t i = 0; step->kernel->arrange && i < step->input_count; i++) {
        const md_array *array = step->inputs[i].array;
        const md_buffer *near = array ? find_readable(router, array, device) : NULL;
        step->inputs[i].layout = near && !array->is_constant ? near->layout : MD_ROW_MAJOR;
    }
    if (step->kernel->arrange)
        MD_TRY(step->kernel->arrange(step));
    for (size_t i = 0; i < step->input_count; i++) {
        md_access *input = &step->inputs[i];
        if (input->array && !(input->is_packed && input->array->is_constant))
            MD_TRY(fetch(router, input->array, device, input->layout, &input->buffer));
    }
    for (size_t i = 0; i < step->output_count; i++) {
        md_access *output = &step->outputs[i];
        if (!output->array)
            continue;
        MD_TRY(create_buffer(router, output->array, device, output->layout, &output->buffer));
        output->buffer->writer = step;
    }
    return MD_OK;
}

static md_status route_step(router *router, md_step *step) {
    bool is_view;
    MD_TRY(route_as_view(router, step, &is_view));
    if (!is_view)
        MD_TRY(route_launch(router, step));
    if (is_view || md_view_nest_inputs(step))
        ((md_planned_step *)step)->kind = MD_STEP_VIEW;
    else
        MD_TRY(add_scratch(router, step));
    MD_PUSH(&router->plan->arena, &router->steps, step);
    for (size_t i = 0; i < step->output_count; i++)
        if (step->outputs[i].array)
            MD_TRY(honour_layout(router, step->outputs[i].array, step->device));
    return MD_OK;
}

/* A result that fills a buffer is written where the evaluator takes it. Any other is copied. */
static md_status route_result(router *router, md_plan_port *result) {
    if (result->array->is_constant)
        return MD_OK;
    MD_TRY(fetch(router, result->array, router->host, MD_ROW_MAJOR, &result->buffer));
    md_buffer *root = md_buffer_root(result->buffer, NULL);
    result->is_in_place =
        root->kind == MD_BUFFER_TEMPORARY && root->size_bytes == result->buffer->size_bytes;
    if (result->is_in_place)
        root->kind = MD_BUFFER_RESULT;
    return MD_OK;
}

md_status md_plan_route(md_plan *plan) {
    router router = {plan, plan->planner->host};
    MD_NEW(&plan->arena, router.buffers, plan->array_count);
    for (size_t i = 0; i < plan->inputs.count; i++) {
        md_plan_port *input = &plan->inputs.items[i];
        if (!input->array->is_constant)
            MD_TRY(find_home(&router, input->array, &input->buffer));
    }
    for (size_t i = 0; i < plan->steps.count; i++) {
        const md_node *node = md_step_node(plan->steps.items[i]);
        MD_TRY_IN(route_step(&router, plan->steps.items[i]), "node '%.*s' (%.*s)",
                  MD_STR_ARG(node->id), MD_STR_ARG(node->op));
    }
    for (size_t i = 0; i < plan->results.count; i++)
        MD_TRY(route_result(&router, &plan->results.items[i]));
    plan->steps = router.steps;
    for (size_t i = 0; i < plan->steps.count; i++) {
        plan->steps.items[i]->index = i;
        if (md_step_kind_of(plan->steps.items[i]) != MD_STEP_VIEW)
            MD_PUSH(&plan->arena, &plan->launches, plan->steps.items[i]);
    }
    return MD_OK;
}
