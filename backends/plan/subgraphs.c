#include "backends/plan/subgraphs.h"

#include <stdlib.h>

typedef struct staged {
    md_task *task;
    size_t stage; /* How often the way from the inputs enters or leaves a subgraph, at most. */
} staged;

static const md_device *side_of(const md_task *task) {
    return task->device->subgraph ? task->device : NULL;
}

static int compare_staged(const void *first, const void *second) {
    const staged *a = first;
    const staged *b = second;
    if (a->stage != b->stage)
        return a->stage < b->stage ? -1 : 1;
    if (side_of(a->task) == side_of(b->task))
        return a->task->index < b->task->index ? -1 : 1;
    if (!side_of(a->task) || !side_of(b->task))
        return side_of(a->task) ? 1 : -1;
    return md_str_compare(a->task->device->name, b->task->device->name);
}

md_status md_plan_order_for_subgraphs(md_plan *plan) {
    bool has_subgraphs = false;
    for (size_t i = 0; i < plan->tasks.count; i++)
        has_subgraphs = has_subgraphs || side_of(plan->tasks.items[i]);
    if (!has_subgraphs)
        return MD_OK;
    staged *order;
    MD_NEW(&plan->arena, order, plan->tasks.count);
    for (size_t i = 0; i < plan->tasks.count; i++) {
        md_task *task = order[i].task = plan->tasks.items[i];
        for (size_t j = 0; j < task->input_count; j++) {
            const md_task *producer = task->inputs[j] ? task->inputs[j]->producer : NULL;
            if (!producer)
                continue;
            size_t stage = order[producer->index].stage + (side_of(producer) != side_of(task));
            if (stage > order[i].stage)
                order[i].stage = stage;
        }
    }
    qsort(order, plan->tasks.count, sizeof *order, compare_staged);
    for (size_t i = 0; i < plan->tasks.count; i++) {
        plan->tasks.items[i] = order[i].task;
        order[i].task->index = i;
    }
    return MD_OK;
}

typedef MD_VEC(md_access) accesses;

static md_status list_accesses(md_step *step, const bool *is_read, size_t first) {
    accesses inputs = {0};
    accesses outputs = {0};
    md_word_map listed = {0};
    for (size_t i = 0; i < step->tasks.count; i++) {
        const md_task *task = step->tasks.items[i];
        for (size_t j = 0; j < task->input_count; j++) {
            const md_array *array = task->inputs[j];
            if (!array || (array->producer && array->producer->index >= first) ||
                md_word_map_get(&listed, md_word_of(array)))
                continue;
            MD_TRY(md_word_map_put(&listed, step->arena, md_word_of(array), array));
            MD_PUSH(step->arena, &inputs, (md_access){array});
        }
        for (size_t j = 0; j < task->output_count; j++) {
            const md_array *array = task->outputs[j];
            if (array && (array->is_result || is_read[array->index]))
                MD_PUSH(step->arena, &outputs, (md_access){array});
        }
    }
    step->inputs = inputs.items;
    step->input_count = inputs.count;
    step->outputs = outputs.items;
    step->output_count = outputs.count;
    return MD_OK;
}

md_status md_step_take_subgraph(md_step *step, const bool *is_read, size_t *index) {
    md_task **tasks = step->plan->tasks.items;
    size_t end = *index + 1;
    while (*index > 0 && tasks[*index - 1]->device == step->device &&
           !step->plan->planner->options.avoids_fusion)
        --*index;
    step->tasks = (md_tasks){tasks + *index, end - *index, end - *index};
    step->kernel = step->device->subgraph;
    MD_TRY(list_accesses(step, is_read, *index));
    return step->kernel->accept ? step->kernel->accept(step) : MD_OK;
}
