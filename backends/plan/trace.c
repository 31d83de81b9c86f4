/* Follows the evaluator's schedule with exact shapes, for as long as they are known. */
#include "backends/plan/tracer.h"

#include "base/reason.h"

/* A node that cannot be traced is taken back. If it is at fault, the evaluator will say so. */
static md_status trace_turn(md_tracer *tracer, const md_node *node, bool *out_is_traced) {
    md_plan *plan = tracer->plan;
    size_t task_count = plan->tasks.count;
    size_t input_count = plan->inputs.count;
    size_t folded_count = plan->folded.count;
    md_status status = md_tracer_add_node(tracer, node);
    *out_is_traced = !status;
    if (!status || tracer->has_fatal_error || md_status_code(status) == MD_ERR_MEMORY)
        return status;
    plan->tasks.count = task_count;
    plan->inputs.count = input_count;
    plan->folded.count = folded_count;
    return md_status_keep_reason(status, tracer->arena, &plan->reason);
}

static md_status list_results(md_tracer *tracer, const md_node *node, bool wants_every_value,
                              md_word_map *result_slots) {
    md_plan *plan = tracer->plan;
    md_planner *planner = plan->planner;
    for (size_t i = 0; i < node->output_count; i++) {
        const md_value *value = node->outputs[i];
        md_plan_port port = {0};
        if (!value)
            continue;
        MD_TRY(md_evaluator_slot(&planner->evaluator, value, &port.slot));
        /* One that is set was given by the caller. */
        if (port.slot->is_set || (port.slot->last_step < plan->end && !wants_every_value))
            continue;
        port.array = &md_tracer_find(tracer, value)->array;
        port.array->is_result = true;
        if (port.array->is_constant)
            MD_TRY(md_word_map_put(&planner->measures, planner->arena, md_word_of(value), value));
        MD_PUSH(tracer->arena, &plan->results, port);
        MD_TRY(md_word_map_put(result_slots, tracer->arena, md_word_of(port.slot), port.slot));
    }
    return MD_OK;
}

/* Most values never reach a slot, so a run empties only those that do. */
static md_status list_expiring(md_plan *plan, const md_turn *turn, const md_word_map *results) {
    for (size_t i = 0; i < turn->expiring.count; i++) {
        md_slot *slot = turn->expiring.items[i];
        if (slot->is_set || md_word_map_get(results, md_word_of(slot)))
            MD_PUSH(&plan->arena, &plan->expiring, slot);
    }
    return MD_OK;
}

/* A task whose result served only for its shape is dropped. */
static md_status drop_unneeded(md_plan *plan) {
    md_tasks *tasks = &plan->tasks;
    size_t first_kept = tasks->count;
    for (size_t i = tasks->count; i-- > 0;) {
        md_task *task = tasks->items[i];
        bool is_needed = false;
        for (size_t j = 0; j < task->output_count; j++) {
            const md_array *output = task->outputs[j];
            is_needed = is_needed || (output && (output->is_result || output->readers.count));
        }
        if (!is_needed)
            continue;
        for (size_t j = 0; j < task->input_count; j++)
            if (task->inputs[j])
                MD_PUSH(&plan->arena, &task->inputs[j]->readers, task);
        tasks->items[--first_kept] = task;
    }
    tasks->count -= first_kept;
    for (size_t i = 0; i < tasks->count; i++) {
        tasks->items[i] = tasks->items[first_kept + i];
        tasks->items[i]->index = i;
    }
    return MD_OK;
}

static md_status note_fallbacks(md_plan *plan) {
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const md_planned_task *planned = (const md_planned_task *)plan->tasks.items[i];
        if (planned->declined_by)
            MD_TRY(md_planner_note_fallback(plan->planner, planned->task.origin,
                                            planned->declined_by, planned->reason));
    }
    return MD_OK;
}

/* The evaluator does not compute again what the caller has given, and nor may a plan. */
static bool makes_given_value(const md_planner *planner, const md_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && md_word_map_get(&planner->fed, md_word_of(node->outputs[i])))
            return true;
    return false;
}

md_status md_plan_trace(md_plan *plan, md_schedule *schedule, size_t first, size_t end,
                        bool wants_every_value) {
    md_tracer tracer = {plan, &plan->arena};
    const md_turn *turns = schedule->steps.items;
    for (plan->end = first; plan->end < end; plan->end++) {
        bool is_traced = false;
        if (makes_given_value(plan->planner, turns[plan->end].node))
            plan->reason = MD_STR("one of its results is given");
        else
            MD_TRY(trace_turn(&tracer, turns[plan->end].node, &is_traced));
        if (!is_traced)
            break;
    }
    md_word_map result_slots = {0};
    for (size_t i = first; i < plan->end; i++)
        MD_TRY(list_results(&tracer, turns[i].node, wants_every_value, &result_slots));
    for (size_t i = first; i < plan->end; i++)
        MD_TRY(list_expiring(plan, &turns[i], &result_slots));
    MD_TRY(drop_unneeded(plan));
    return note_fallbacks(plan);
}
