/* The evaluator's entry points. Each sets up an evaluator, and copies its results out. */
#include "ir/eval/evaluator.h"

static void init_evaluator(md_evaluator *evaluator, const md_allocator *allocator,
                           const md_eval_limits *limits, bool trusts_facts) {
    *evaluator = (md_evaluator){.trusts_facts = trusts_facts};
    if (limits)
        evaluator->limits = *limits;
    md_metered_allocator_init(&evaluator->meter, allocator, &evaluator->limits);
    evaluator->heap.allocator = &evaluator->meter.allocator;
    md_arena_init(&evaluator->arena, &evaluator->meter.allocator);
}

static md_status finish(md_evaluator *evaluator, md_status status) {
    md_arena_deinit(&evaluator->arena);
    md_heap_deinit(&evaluator->heap);
    return md_metered_allocator_explain(&evaluator->meter, status);
}

static md_status evaluate_node(md_evaluator *evaluator, md_arena *arena, const md_view *view,
                               const md_object *inputs, md_object *outputs) {
    md_arena *scratch = &evaluator->arena;
    md_object *loaded;
    MD_NEW(scratch, loaded, view->input_count);
    for (size_t i = 0; i < view->input_count; i++)
        if (view->inputs[i])
            MD_TRY(md_evaluator_load(evaluator, inputs[i], &loaded[i]));
    md_object *results;
    MD_NEW(scratch, results, view->node->output_count);
    MD_TRY(md_evaluator_run_node(evaluator, scratch, view, loaded, results));
    for (size_t i = 0; i < view->node->output_count; i++)
        MD_TRY(md_object_clone(arena, results[i], &outputs[i]));
    return MD_OK;
}

md_status md_eval_node(md_arena *arena, const md_view *view, const md_object *inputs,
                       const md_eval_limits *limits, md_object *outputs) {
    md_evaluator evaluator;
    init_evaluator(&evaluator, arena->allocator, limits, true);
    md_status status = evaluate_node(&evaluator, arena, view, inputs, outputs);
    return finish(&evaluator, status);
}

static md_status compute(md_evaluator *evaluator, md_arena *arena, md_values given,
                         md_values wanted, const md_eval_watcher *watcher, md_object *outputs) {
    md_schedule *plan;
    MD_TRY(md_schedule_create(evaluator, NULL, given, wanted, &plan));
    MD_TRY(md_schedule_run(evaluator, plan, watcher));
    for (size_t i = 0; i < wanted.count; i++) {
        md_object result;
        MD_TRY(md_evaluator_read(evaluator, wanted.items[i], &result));
        MD_TRY(md_object_clone(arena, result, &outputs[i]));
    }
    return MD_OK;
}

static md_status evaluate_values(md_evaluator *evaluator, md_arena *arena, const md_binding *given,
                                 size_t given_count, md_binding *wanted, size_t wanted_count) {
    md_values sources = {0};
    md_values targets = {0};
    for (size_t i = 0; i < given_count; i++) {
        MD_PUSH(&evaluator->arena, &sources, given[i].value);
        MD_TRY(md_evaluator_write(evaluator, given[i].value, given[i].object));
    }
    for (size_t i = 0; i < wanted_count; i++)
        MD_PUSH(&evaluator->arena, &targets, wanted[i].value);
    md_object *results;
    MD_NEW(&evaluator->arena, results, wanted_count);
    MD_TRY(compute(evaluator, arena, sources, targets, NULL, results));
    for (size_t i = 0; i < wanted_count; i++)
        wanted[i].object = results[i];
    return MD_OK;
}

md_status md_eval_values(md_arena *arena, const md_binding *given, size_t given_count,
                         md_binding *wanted, size_t wanted_count, const md_eval_limits *limits) {
    md_evaluator evaluator;
    init_evaluator(&evaluator, arena->allocator, limits, true);
    md_status status = evaluate_values(&evaluator, arena, given, given_count, wanted, wanted_count);
    return finish(&evaluator, status);
}

static md_status evaluate_graph(md_evaluator *evaluator, md_arena *arena, const md_graph *graph,
                                const md_object *inputs, const md_eval_watcher *watcher,
                                md_object *outputs) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (inputs[i].kind != MD_TYPE_UNKNOWN)
            MD_TRY(md_evaluator_write(evaluator, graph->inputs.items[i], inputs[i]));
    md_values wanted = {graph->exit->inputs, graph->exit->input_count};
    return compute(evaluator, arena, graph->inputs, wanted, watcher, outputs);
}

md_status md_eval_graph(md_arena *arena, const md_graph *graph, const md_object *inputs,
                        const md_eval_limits *limits, const md_eval_watcher *watcher,
                        md_object *outputs) {
    md_evaluator evaluator;
    init_evaluator(&evaluator, arena->allocator, limits, false);
    md_status status = evaluate_graph(&evaluator, arena, graph, inputs, watcher, outputs);
    return finish(&evaluator, status);
}
