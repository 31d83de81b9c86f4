/* Runs a plan step by step. */
#include "ir/eval/evaluator.h"

#include <inttypes.h>

md_status md_evaluator_load(md_evaluator *evaluator, md_object object, md_object *out_kept) {
    /* A small file can declare an enormous sparse tensor. */
    const md_tensor *tensor = object.tensor;
    if (tensor && tensor->encoding != MD_ENCODING_RAW)
        MD_TRY(md_evaluator_admit(evaluator, tensor->dtype, tensor->rank, tensor->dims));
    return md_heap_keep(&evaluator->heap, object, out_kept);
}

md_status md_evaluator_write(md_evaluator *evaluator, const md_value *value, md_object object) {
    md_slot *slot;
    MD_TRY(md_evaluator_slot(evaluator, value, &slot));
    if (slot->is_set)
        return MD_OK;
    slot->is_set = true;
    return md_evaluator_load(evaluator, object, &slot->object);
}

md_status md_evaluator_read(md_evaluator *evaluator, const md_value *value, md_object *out_object) {
    md_slot *slot;
    MD_TRY(md_evaluator_slot(evaluator, value, &slot));
    if (!slot->is_set) {
        const md_tensor *constant = value->initializer ? value->initializer : value->fact.tensor;
        if (!constant)
            return md_error(MD_ERR_NOT_FOUND, "'%.*s' has no value", MD_STR_ARG(value->name));
        MD_TRY_IN(md_evaluator_write(evaluator, value, md_object_of(constant)), "constant '%.*s'",
                  MD_STR_ARG(value->name));
    }
    *out_object = slot->object;
    return MD_OK;
}

void md_slots_empty(const md_slots *slots) {
    for (size_t i = 0; i < slots->count; i++) {
        md_slot *slot = slots->items[i];
        md_object_release(slot->object);
        slot->object = (md_object){0};
        slot->is_set = false;
    }
}

/* The call of the function whose text holds the node. That need not be the innermost call, since
 * a caller may pass a graph as an attribute. */
static const md_call *call_around(const md_evaluator *evaluator, const md_node *node) {
    const md_call *call = evaluator->call;
    while (call && !md_graph_encloses(call->function->body, node->graph))
        call = call->outer;
    return call;
}

/* Views a copy of the node, so that running leaves the model as it was. */
static md_status view_step(md_evaluator *evaluator, md_arena *scratch, md_turn *step,
                           const md_view **out_view) {
    *out_view = step->view;
    if (step->view)
        return MD_OK;
    bool depends_on_caller = md_node_has_references(step->node);
    const md_call *call = depends_on_caller ? call_around(evaluator, step->node) : NULL;
    if (depends_on_caller && !call)
        return md_error(MD_ERR_INVALID, "an attribute refers to a caller, outside any function");
    bool runs_once = evaluator->depth == 0 && !evaluator->delegate.run_schedule;
    md_arena *arena = call || runs_once ? scratch : &evaluator->arena;
    md_node *copy;
    if (call)
        MD_TRY(md_function_resolve_node(call->function, call->attrs, arena, step->node, &copy));
    else
        MD_NEED(copy = md_arena_copy(arena, step->node, 1, sizeof *copy));
    MD_TRY(md_node_view(arena, copy, out_view));
    if (arena != scratch)
        step->view = *out_view;
    return MD_OK;
}

static md_status read_input(md_evaluator *evaluator, md_arena *scratch, const md_value *value,
                            md_object *out_object) {
    /* Planning gave a slot to all but what the view made of an attribute, which ends with it. */
    if (md_word_map_get(&evaluator->slots, md_word_of(value)))
        return md_evaluator_read(evaluator, value, out_object);
    MD_TRY(md_heap_copy_tensor(&evaluator->heap, value->initializer, out_object));
    return md_object_release_with(scratch, *out_object);
}

static md_status run_step(md_evaluator *evaluator, md_arena *scratch, md_turn *step,
                          const md_eval_watcher *watcher) {
    const md_view *view;
    MD_TRY(view_step(evaluator, scratch, step, &view));
    const md_node *node = step->node;
    md_object *inputs;
    md_object *results;
    MD_NEW(scratch, inputs, view->input_count);
    MD_NEW(scratch, results, node->output_count);
    for (size_t i = 0; i < view->input_count; i++)
        if (view->inputs[i])
            MD_TRY(read_input(evaluator, scratch, view->inputs[i], &inputs[i]));
    MD_TRY(md_evaluator_run_node(evaluator, scratch, view, inputs, results));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            MD_TRY(md_evaluator_write(evaluator, node->outputs[i], results[i]));
    return watcher ? watcher->after_node(watcher->context, node, results) : MD_OK;
}

md_status md_schedule_run_turn(md_evaluator *evaluator, md_schedule *plan, size_t index,
                               const md_eval_watcher *watcher) {
    md_turn *step = &plan->steps.items[index];
    md_status status = run_step(evaluator, &plan->scratch, step, watcher);
    if (status && step->node->id.size == 0)
        return md_status_wrap(status, "%.*s", MD_STR_ARG(step->node->op));
    if (status)
        status = md_status_wrap(status, "node '%.*s' (%.*s)", MD_STR_ARG(step->node->id),
                                MD_STR_ARG(step->node->op));
    if (status)
        return step->node->line ? md_status_wrap(status, "line %u", step->node->line) : status;
    md_arena_reset(&plan->scratch);
    md_slots_empty(&step->expiring);
    return MD_OK;
}

md_status md_schedule_run(md_evaluator *evaluator, md_schedule *plan,
                          const md_eval_watcher *watcher) {
    if (evaluator->delegate.run_schedule)
        return evaluator->delegate.run_schedule(evaluator->delegate.context, plan, watcher);
    for (size_t i = 0; i < plan->steps.count; i++)
        MD_TRY(md_schedule_run_turn(evaluator, plan, i, watcher));
    return MD_OK;
}

static md_status find_plan(md_evaluator *evaluator, const md_graph *graph, md_schedule **out_plan) {
    *out_plan = md_word_map_get(&evaluator->plans, md_word_of(graph));
    if (*out_plan)
        return MD_OK;
    md_values wanted = {graph->exit->inputs, graph->exit->input_count};
    MD_TRY(md_schedule_create(evaluator, graph, graph->inputs, wanted, out_plan));
    return md_word_map_put(&evaluator->plans, &evaluator->arena, md_word_of(graph), *out_plan);
}

static md_status enter(md_evaluator *evaluator, md_schedule *plan) {
    if (plan->is_running)
        return md_error(MD_ERR_INVALID, "a function calls itself");
    if (evaluator->depth >= MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "subgraphs and calls nest deeper than %d", MD_MAX_NESTING);
    /* Calls count too: a few functions that each call the next twice run for ever. */
    if (evaluator->limits.loop_trips && ++evaluator->trip_count > evaluator->limits.loop_trips)
        return md_error(MD_ERR_LIMIT, "loops and calls pass the limit of %" PRId64 " trips",
                        evaluator->limits.loop_trips);
    plan->is_running = true;
    evaluator->depth++;
    return MD_OK;
}

md_status md_evaluator_run_graph(md_evaluator *evaluator, const md_graph *graph,
                                 const md_object *inputs, size_t input_count, md_object *outputs,
                                 size_t output_count) {
    if (input_count > graph->inputs.count || output_count > graph->exit->input_count)
        return md_error(MD_ERR_INVALID,
                        "graph '%.*s' has %zu inputs and %zu outputs, and needs %zu and %zu",
                        MD_STR_ARG(graph->name), graph->inputs.count, graph->exit->input_count,
                        input_count, output_count);
    md_schedule *plan;
    MD_TRY(find_plan(evaluator, graph, &plan));
    MD_TRY(enter(evaluator, plan));
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *input = graph->inputs.items[i];
        if (i < input_count || !input->initializer)
            MD_TRY(
                md_evaluator_write(evaluator, input, i < input_count ? inputs[i] : (md_object){0}));
    }
    MD_TRY(md_schedule_run(evaluator, plan, NULL));
    for (size_t i = 0; i < output_count; i++) {
        MD_TRY(md_evaluator_read(evaluator, graph->exit->inputs[i], &outputs[i]));
        MD_TRY(md_heap_keep(&evaluator->heap, outputs[i], &outputs[i]));
    }
    md_slots_empty(&plan->lasting);
    plan->is_running = false;
    evaluator->depth--;
    return MD_OK;
}
