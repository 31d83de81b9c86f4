/* Covers the tasks with steps, from the last to the first. Each step takes in as much of what comes
 * before it as its kernel allows, and a task gets a step of its own if something still needs it. */
#include "backends/plan/plan.h"

#include "backends/plan/subgraphs.h"
#include "base/reason.h"

enum { MOST_GROUPED = 32 };

/* Elementwise tasks that one program computes. */
typedef struct cluster {
    md_plan *plan;
    md_step *trial; /* For asking kernels. */
    md_task *items[MOST_GROUPED];
    size_t count;
    md_pointwise program;
} cluster;

static md_tasks tasks_of(cluster *cluster) {
    return (md_tasks){cluster->items, cluster->count, cluster->count};
}

static bool holds(const cluster *cluster, const md_task *task) {
    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->items[i] == task)
            return true;
    return false;
}

static const md_task *reader_within(const cluster *cluster, const md_array *array) {
    for (size_t i = 0; i < cluster->count; i++)
        for (size_t j = 0; j < cluster->items[i]->input_count; j++)
            if (cluster->items[i]->inputs[j] == array)
                return cluster->items[i];
    return NULL;
}

static md_status check_is_private(const cluster *cluster, const md_array *array) {
    if (array->is_result)
        return md_decline("its result is an output");
    for (size_t i = 0; i < array->readers.count; i++)
        if (!holds(cluster, array->readers.items[i]))
            return md_decline("node '%.*s' reads its result too",
                              MD_STR_ARG(array->readers.items[i]->origin->id));
    return MD_OK;
}

static md_status check_obstacles(const cluster *cluster, const md_array *array) {
    const char *obstacle = md_fusion_obstacle(cluster->plan, array, reader_within(cluster, array));
    return obstacle ? md_decline("%s", obstacle) : MD_OK;
}

/* A slice or broadcast costs nothing within a program, so each of its readers may have a copy. */
static md_status try_absorbing(cluster *self, const md_array *array) {
    md_task *producer = array->producer;
    MD_TRY(check_obstacles(self, array));
    if (!md_task_is_axis_map(producer)) {
        MD_TRY(check_is_private(self, array));
        if (array->tensor.count < self->program.result->tensor.count)
            return md_decline("its result is broadcast, so it would be computed many times");
    }
    if (self->count == MOST_GROUPED)
        return md_decline("a group holds at most %d nodes", MOST_GROUPED);
    cluster larger = *self;
    size_t place = larger.count++;
    for (; place > 0 && larger.items[place - 1]->index > producer->index; place--)
        larger.items[place] = larger.items[place - 1];
    larger.items[place] = producer;
    MD_TRY(md_pointwise_build(tasks_of(&larger), NULL, &larger.program));
    MD_TRY(md_step_choose_pointwise(self->trial, &larger.program));
    *self = larger;
    self->program.tasks = tasks_of(self);
    return MD_OK;
}

static bool is_pointwise(const md_task *task) {
    return task && !((const md_planned_task *)task)->needs_reference &&
           (md_task_is_elementwise(task) || md_task_is_axis_map(task));
}

static md_status grow(cluster *cluster) {
    for (int i = 0; i < cluster->program.load_count; i++) {
        const md_array *array = cluster->program.loads[i].array;
        if (!is_pointwise(array->producer))
            continue;
        md_status refusal = try_absorbing(cluster, array);
        if (!refusal)
            i = -1; /* The loads are new, and an earlier refusal may no longer hold. */
        MD_TRY(md_status_forgive(refusal));
    }
    return MD_OK;
}

static md_status keep_program(cluster *cluster, const md_array *anchor,
                              md_pointwise **out_program) {
    md_arena *arena = &cluster->plan->arena;
    md_tasks tasks = tasks_of(cluster);
    MD_NEED(tasks.items = md_arena_copy(arena, tasks.items, tasks.count, sizeof *tasks.items));
    MD_NEW(arena, *out_program, 1);
    return md_pointwise_build(tasks, anchor, *out_program);
}

/* The producer keeps the kernel that it would have alone. */
static md_status try_as_epilogue(cluster *cluster, const md_array *array, md_step *step) {
    md_task *anchor = array->producer;
    md_pointwise *program;
    MD_TRY(check_obstacles(cluster, array));
    MD_TRY(check_is_private(cluster, array));
    for (size_t i = 1; i < anchor->output_count; i++)
        if (anchor->outputs[i])
            return md_decline("it has several results");
    if (md_task_is_reshape(anchor))
        return md_decline("it only reshapes, and launches nothing");
    MD_TRY(md_step_choose(cluster->trial, anchor, true));
    const md_kernel *kernel = cluster->trial->kernel;
    if (!kernel->takes_epilogue)
        return md_decline("the kernel '%s' takes no epilogue", kernel->name);
    MD_TRY(keep_program(cluster, array, &program));
    return md_step_offer(step, kernel, anchor, program, true);
}

/* Takes `refusal`. */
static md_status note_refusal(cluster *cluster, const md_array *array, md_status refusal) {
    md_plan *plan = cluster->plan;
    if (md_status_code(refusal) != MD_ERR_UNSUPPORTED)
        return refusal;
    md_refusal noted = {reader_within(cluster, array)->origin, array->producer->origin};
    MD_TRY(md_status_keep_reason(refusal, &plan->arena, &noted.reason));
    MD_PUSH(&plan->arena, &plan->unfused, noted);
    return MD_OK;
}

/* The load whose producer is the latest before `index`, or NULL. */
static const md_array *latest_made_before(const md_pointwise *program, size_t index) {
    const md_array *latest = NULL;
    for (int i = 0; i < program->load_count; i++) {
        const md_array *array = program->loads[i].array;
        if (array->producer && array->producer->index < index &&
            (!latest || array->producer->index > latest->producer->index))
            latest = array;
    }
    return latest;
}

static md_status finish_cluster(cluster *cluster, md_step *step) {
    bool has_anchor = false;
    for (const md_array *array = latest_made_before(&cluster->program, SIZE_MAX); array;
         array = latest_made_before(&cluster->program, array->producer->index)) {
        md_status refusal;
        if (is_pointwise(array->producer))
            refusal = try_absorbing(cluster, array);
        else if (has_anchor)
            refusal = md_decline("the reader is already the epilogue of another node");
        else
            has_anchor = !(refusal = try_as_epilogue(cluster, array, step));
        MD_TRY(note_refusal(cluster, array, refusal));
    }
    md_pointwise *program;
    if (has_anchor)
        return MD_OK;
    MD_TRY(keep_program(cluster, NULL, &program));
    return md_step_choose_pointwise(step, program);
}

static md_status choose_cluster(md_step *step, md_task *root) {
    md_arena *scratch = step->plan->planner->scratch;
    cluster *cluster;
    MD_NEW(scratch, cluster, 1);
    *cluster = (struct cluster){step->plan, NULL, {root}, 1};
    MD_TRY(md_step_create(step->plan, scratch, step->device, &cluster->trial));
    MD_TRY(md_pointwise_build(tasks_of(cluster), NULL, &cluster->program));
    MD_TRY(grow(cluster));
    return finish_cluster(cluster, step);
}

static md_status choose(md_step *step, md_task *task) {
    static const md_kernel view = {.name = "view", .ops = "*"};
    if (step->device->has_views && md_task_is_reshape(task))
        return md_step_offer(step, &view, task, NULL, false);
    if (((md_planned_task *)task)->needs_reference)
        return md_step_offer(step, &md_reference_kernel, task, NULL, false);
    md_status refusal = md_step_choose(step, task, true);
    if (md_status_code(refusal) != MD_ERR_UNSUPPORTED)
        return refusal;
    md_status_free(refusal);
    md_status status =
        is_pointwise(task) ? choose_cluster(step, task) : md_step_choose(step, task, false);
    md_arena_reset(step->plan->planner->scratch);
    return status;
}

static bool is_needed(const md_task *task, const bool *is_read) {
    for (size_t i = 0; i < task->output_count; i++) {
        const md_array *output = task->outputs[i];
        if (output && (output->is_result || is_read[output->index]))
            return true;
    }
    return false;
}

md_status md_plan_group(md_plan *plan) {
    bool *is_read;
    MD_NEW(&plan->arena, is_read, plan->array_count);
    MD_TRY(md_plan_order_for_subgraphs(plan));
    for (size_t end = plan->tasks.count; end > 0;) {
        md_task *task = plan->tasks.items[--end];
        md_step *step;
        if (!is_needed(task, is_read))
            continue;
        MD_TRY(md_step_create(plan, &plan->arena, task->device, &step));
        MD_TRY_IN(task->device->subgraph ? md_step_take_subgraph(step, is_read, &end)
                                         : choose(step, task),
                  "node '%.*s' (%.*s) on %s", MD_STR_ARG(task->origin->id),
                  MD_STR_ARG(task->origin->op), task->device->name.data);
        MD_TRY(md_step_check_placed_kernels(step));
        for (size_t i = 0; i < step->input_count; i++)
            if (step->inputs[i].array)
                is_read[step->inputs[i].array->index] = true;
        MD_PUSH(&plan->arena, &plan->steps, step);
    }
    md_step **steps = plan->steps.items;
    for (size_t i = 0, j = plan->steps.count; i + 1 < j; i++, j--) {
        md_step *later = steps[i];
        steps[i] = steps[j - 1];
        steps[j - 1] = later;
    }
    return MD_OK;
}
