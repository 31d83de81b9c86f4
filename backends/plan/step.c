/* Making a step, and offering it to kernels. */
#include "backends/plan/plan.h"

#include "base/file.h"

md_status md_step_create(md_plan *plan, md_arena *arena, md_device *device, md_step **out_step) {
    md_planned_step *planned;
    MD_NEW(arena, planned, 1);
    planned->step = (md_step){.device = device, .arena = arena, .plan = plan};
    *out_step = &planned->step;
    return MD_OK;
}

size_t md_step_task_count(const md_step *step) {
    return step->tasks.count + (step->pointwise ? step->pointwise->tasks.count : 0);
}

const md_task *md_step_task(const md_step *step, size_t index) {
    if (index < step->tasks.count)
        return step->tasks.items[index];
    return step->pointwise->tasks.items[index - step->tasks.count];
}

md_status md_step_list_nodes(const md_step *step, md_arena *arena, md_node_group *out_nodes) {
    md_word_map listed = {0};
    *out_nodes = (md_node_group){0};
    for (size_t i = 0; i < md_step_task_count(step); i++) {
        const md_node *node = md_step_task(step, i)->origin;
        if (md_word_map_get(&listed, md_word_of(node)))
            continue;
        MD_TRY(md_word_map_put(&listed, arena, md_word_of(node), node));
        MD_PUSH(arena, out_nodes, node);
    }
    return MD_OK;
}

const md_node *md_step_node(const md_step *step) {
    size_t count = md_step_task_count(step);
    if (step->root)
        return step->root->origin;
    return count ? md_step_task(step, count - 1)->origin : NULL;
}

md_access *md_step_find_input(const md_step *step, const md_array *array) {
    for (size_t i = 0; i < step->input_count; i++)
        if (array && step->inputs[i].array == array)
            return &step->inputs[i];
    return NULL;
}

static bool holds(const md_step *step, const md_task *task) {
    for (size_t i = 0; i < step->tasks.count; i++)
        if (step->tasks.items[i] == task)
            return true;
    return false;
}

md_status md_step_take_producer(md_step *step, const md_array *array, bool *out_is_taken) {
    md_task *producer = array ? array->producer : NULL;
    *out_is_taken = producer && !md_fusion_obstacle(step->plan, array, step->root);
    if (!*out_is_taken || holds(step, producer))
        return MD_OK;
    MD_PUSH(step->arena, &step->tasks, producer);
    size_t place = step->tasks.count - 1;
    for (; place > 0 && step->tasks.items[place - 1]->index > producer->index; place--)
        step->tasks.items[place] = step->tasks.items[place - 1];
    step->tasks.items[place] = producer;
    return MD_OK;
}

static md_status list_inputs(md_step *step, md_pointwise *program) {
    size_t most = program ? (size_t)program->load_count : 0;
    for (size_t i = 0; i < step->tasks.count; i++)
        most += step->tasks.items[i]->input_count;
    MD_NEW(step->arena, step->inputs, most);
    for (size_t i = 0; step->root && i < step->root->input_count; i++) {
        const md_array *array = step->root->inputs[i];
        step->inputs[step->input_count++].array =
            array && holds(step, array->producer) ? NULL : array;
    }
    for (size_t i = 0; i + 1 < step->tasks.count; i++) {
        const md_task *task = step->tasks.items[i];
        for (size_t j = 0; j < task->input_count; j++)
            if (task->inputs[j] && !holds(step, task->inputs[j]->producer))
                step->inputs[step->input_count++].array = task->inputs[j];
    }
    for (int i = 0; program && i < program->load_count; i++) {
        program->loads[i].input = step->input_count;
        step->inputs[step->input_count++].array = program->loads[i].array;
    }
    return MD_OK;
}

static md_status list_outputs(md_step *step) {
    step->output_count = step->root ? step->root->output_count : 1;
    MD_NEW(step->arena, step->outputs, step->output_count);
    for (size_t i = 0; step->root && i < step->output_count; i++)
        step->outputs[i].array = step->root->outputs[i];
    if (step->pointwise)
        step->outputs[0].array = step->pointwise->result;
    return MD_OK;
}

md_status md_step_offer(md_step *step, const md_kernel *kernel, md_task *root,
                        md_pointwise *program, bool gathers) {
    *step = (md_step){step->device,      kernel, root, .pointwise = program, .arena = step->arena,
                      .plan = step->plan};
    const md_array *first = root ? md_task_input(root, 0) : NULL;
    if (first && kernel->dtypes && !(kernel->dtypes & MD_DTYPE_BIT(first->tensor.dtype)))
        return md_decline("it has no kernel for %s", md_dtype_name(first->tensor.dtype));
    if (root)
        MD_PUSH(step->arena, &step->tasks, root);
    if (root && gathers && kernel->gather)
        MD_TRY(kernel->gather(step));
    MD_TRY(list_inputs(step, program));
    MD_TRY(list_outputs(step));
    if (kernel->accept)
        MD_TRY(kernel->accept(step));
    double most = step->plan->planner->options.max_error;
    if (most > 0 && step->error > most)
        return md_decline("its kernel declares an error of %g, which is above %g", step->error,
                          most);
    return MD_OK;
}

/* Whether the user's placement, or else the definition, names this kernel. */
static bool is_preferred(const md_step *step, const md_task *root, const md_kernel *kernel) {
    md_str placed = md_resources_placement(&step->plan->planner->resources, root->origin)->kernel;
    if (placed.size)
        return md_str_is(placed, kernel->name);
    const md_yaml *named =
        md_yaml_get(md_task_backend(root, step->device->backend->kind), "kernel");
    for (size_t i = 0; i < md_yaml_item_count(named); i++) {
        const md_yaml *item = md_yaml_item(named, i);
        if (md_str_is(md_yaml_str(item->kind == MD_YAML_MAP ? md_yaml_get(item, "name") : item),
                      kernel->name))
            return true;
    }
    return false;
}

/* Of all the refusals, that of the last and most general kernel says the most, unless that one does
 * not name the operator. */
static md_status choose_among(md_step *step, md_task *root, md_pointwise *program, bool gathers) {
    const md_kernels *kernels;
    MD_TRY(md_devices_kernels(step->plan->planner->devices, step->device,
                              root ? root->op : MD_STR(""), &kernels));
    md_status refusal = MD_OK;
    for (int round = root ? 0 : 1; round < 2; round++) {
        for (size_t i = 0; i < kernels->count; i++) {
            if (round == 0 && !is_preferred(step, root, kernels->items[i]))
                continue;
            md_status status = md_step_offer(step, kernels->items[i], root, program, gathers);
            if (md_status_code(status) != MD_ERR_UNSUPPORTED) {
                md_status_free(refusal);
                return status;
            }
            bool says_less = refusal && md_str_is(md_str_of(kernels->items[i]->ops), "*");
            md_status_free(says_less ? status : refusal);
            refusal = says_less ? refusal : status;
        }
    }
    return refusal ? refusal : md_decline("it has no kernel for this operator");
}

md_status md_step_choose(md_step *step, md_task *root, bool gathers) {
    return choose_among(step, root, NULL, gathers);
}

md_status md_step_choose_pointwise(md_step *step, md_pointwise *program) {
    return choose_among(step, NULL, program, false);
}

md_status md_step_packing(const md_step *step, const md_array *constant, uint64_t format,
                          md_packing **out_packing) {
    const md_tensor *tensor = &constant->tensor;
    md_plan *plan = step->plan;
    md_arena *arena = constant->is_lasting ? plan->planner->arena : &plan->arena;
    md_map *packings = constant->is_lasting ? &plan->planner->packings : &plan->packings;
    enum { FIXED_WORDS = 4 };
    uint64_t words[FIXED_WORDS + MD_MAX_RANK] = {md_word_of(step->device), md_word_of(tensor->data),
                                                 tensor->dtype, format};
    for (int axis = 0; axis < tensor->rank; axis++)
        words[FIXED_WORDS + axis] = (uint64_t)tensor->dims[axis];
    md_str key = {(const char *)words, (size_t)(FIXED_WORDS + tensor->rank) * sizeof *words};
    *out_packing = md_map_get(packings, key);
    if (*out_packing)
        return MD_OK;
    MD_NEW(arena, *out_packing, 1);
    (*out_packing)->arena = arena;
    MD_TRY(md_str_copy(arena, key, &key));
    return md_map_put(packings, arena, key, *out_packing);
}

void md_step_release_pages(const md_step *step, md_str bytes) {
    md_file_release_pages(&step->plan->graph->model->arena, bytes);
}
