#include "backends/session.h"

#include "backends/plan/plan.h"
#include "base/clock.h"
#include "base/recycler.h"

/* For each place in a schedule. Beyond that, the one that was used longest ago is dropped. */
enum { MOST_PLANS = 16 };

/* The plans that start at one turn, most recently used first. */
typedef struct site {
    md_plan *plans[MOST_PLANS];
    size_t count;
} site;

struct md_session {
    md_planner planner;
    md_recycler recycler;
    md_arena lasting, scratch;
    md_values given, wanted;
    md_schedule *schedule; /* NULL until the first run, and after one that failed. */
    md_plans plans;        /* Oldest first. */
    size_t planned_count;
    bool is_only_planning;
};

static void destroy_plan(md_plan *plan) {
    const md_allocator *allocator = plan->arena.allocator;
    md_arena_deinit(&plan->arena);
    md_release(allocator, plan);
}

/* A failed run leaves the evaluator midway, so all that was built on it is made afresh. Constants
 * stay: their memory lasts as long as the session, so computing them again would add to it. */
static void forget(md_session *session) {
    md_planner *planner = &session->planner;
    for (size_t i = session->plans.count; i-- > 0;)
        destroy_plan(session->plans.items[i]);
    md_arena_deinit(&session->scratch);
    md_arena_deinit(&planner->evaluator.arena);
    md_heap_deinit(&planner->evaluator.heap);
    session->plans.count = 0;
    session->schedule = NULL;
}

static void destroy_session(void *resource) {
    md_session *session = resource;
    forget(session);
    md_arena_deinit(&session->lasting);
    md_recycler_deinit(&session->recycler);
}

/* A device that no plugin here gives is merely absent, and the placement may list another. */
static md_status check_spelling(const md_planner *planner, const md_placement *placement) {
    for (size_t i = 0; i < placement->devices.count; i++) {
        md_status status = md_devices_check_name(planner->devices, placement->devices.items[i]);
        if (md_status_code(status) == MD_ERR_NOT_FOUND)
            status = md_status_forgive(status);
        MD_TRY(md_resources_at(placement->line, status));
    }
    return MD_OK;
}

static md_status check_device_names(const md_planner *planner) {
    md_graphs graphs;
    if (!planner->resources.placements.table.count)
        return MD_OK;
    MD_TRY(md_model_graphs(planner->graph->model, planner->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        for (const md_node *node = graphs.items[i]->first; node; node = node->next)
            MD_TRY(check_spelling(planner, md_resources_placement(&planner->resources, node)));
    return MD_OK;
}

static md_status choose_devices(md_planner *planner) {
    md_resources *resources = &planner->resources;
    md_str asked = planner->options.device;
    if (!planner->options.ignores_resources)
        MD_TRY(md_resources_read(planner->arena, planner->graph, resources));
    MD_TRY(check_device_names(planner));
    MD_TRY(md_devices_open(planner->devices, MD_STR("cpu"), &planner->host));
    planner->chosen = planner->host;
    if (asked.size)
        return md_devices_open(planner->devices, asked, &planner->chosen);
    if (!resources->default_device.size)
        return MD_OK;
    return md_resources_at(
        resources->default_line,
        md_devices_open(planner->devices, resources->default_device, &planner->chosen));
}

md_status md_session_create(md_arena *arena, md_devices *devices, const md_graph *graph,
                            const md_session_options *options, md_session **out_session) {
    md_session *session;
    MD_NEW(arena, session, 1);
    md_recycler_init(&session->recycler, arena->allocator);
    md_arena_init(&session->lasting, arena->allocator);
    md_arena_init(&session->scratch, &session->recycler.allocator);
    MD_TRY(md_arena_defer(arena, destroy_session, session));
    session->planner = (md_planner){.arena = &session->lasting,
                                    .graph = graph,
                                    .devices = devices,
                                    .options = *options,
                                    .scratch = &session->scratch};
    bool is_whole = options->wanted.count == 0;
    session->given = is_whole ? graph->inputs : options->given;
    session->wanted =
        is_whole ? (md_values){graph->exit->inputs, graph->exit->input_count} : options->wanted;
    *out_session = session;
    return choose_devices(&session->planner);
}

static void drop_oldest(md_session *session, site *site) {
    md_plan *dropped = site->plans[--site->count];
    size_t kept = 0;
    for (size_t i = 0; i < session->plans.count; i++)
        if (session->plans.items[i] != dropped)
            session->plans.items[kept++] = session->plans.items[i];
    session->plans.count = kept;
    destroy_plan(dropped);
}

static md_status create_plan(md_session *session, const md_graph *graph, md_plan **out_plan) {
    const md_allocator *allocator = session->lasting.allocator;
    md_plans *plans = &session->plans;
    MD_PUSH(&session->lasting, plans, NULL);
    plans->count--;
    MD_NEED(*out_plan = md_allocate(allocator, sizeof **out_plan));
    **out_plan = (md_plan){.planner = &session->planner, .graph = graph};
    md_arena_init(&(*out_plan)->arena, allocator);
    plans->items[plans->count++] = *out_plan;
    session->planned_count++;
    return MD_OK;
}

static md_status make_plan(md_session *session, md_schedule *schedule, size_t first,
                           bool is_watched, md_plan **out_plan) {
    const md_node *node = schedule->steps.items[first].node;
    MD_TRY(create_plan(session, node->graph, out_plan));
    md_plan *plan = *out_plan;
    plan->end = first;
    plan->reason = MD_STR("the device is the reference evaluator");
    if (!md_device_is_reference(session->planner.chosen))
        MD_TRY(md_plan_trace(plan, schedule, first, is_watched ? first + 1 : schedule->steps.count,
                             is_watched));
    if (plan->end == first) {
        plan->evaluated = node;
        plan->end++;
        return MD_OK;
    }
    MD_TRY(md_plan_group(plan));
    MD_TRY(md_plan_route(plan));
    MD_TRY(md_plan_memory(plan));
    return md_plan_streams(plan);
}

static md_status find_plan(md_session *session, md_schedule *schedule, size_t first,
                           bool is_watched, md_plan **out_plan) {
    md_turn *turn = &schedule->steps.items[first];
    if (!turn->memo)
        MD_NEED(turn->memo = md_arena_array(&session->planner.evaluator.arena, 1, sizeof(site)));
    site *site = turn->memo;
    size_t place = 0;
    while (place < site->count && !md_plan_fits(site->plans[place]))
        place++;
    if (place == MOST_PLANS) {
        drop_oldest(session, site);
        place--;
    }
    if (place == site->count) {
        MD_TRY(make_plan(session, schedule, first, is_watched, &site->plans[place]));
        site->count++;
    }
    *out_plan = site->plans[place];
    for (; place > 0; place--)
        site->plans[place] = site->plans[place - 1];
    site->plans[0] = *out_plan;
    return MD_OK;
}

/* Control flow only steers, and is no work that a device declines. */
static md_status note_evaluated(md_planner *planner, const md_plan *plan) {
    const md_node *node = plan->evaluated;
    if (planner->chosen == planner->host || md_device_is_reference(planner->chosen) ||
        md_node_has_subgraphs(node) || md_node_function(node) ||
        md_resources_placement(&planner->resources, node)->devices.count)
        return MD_OK;
    return md_planner_note_fallback(planner, node, planner->chosen, plan->reason);
}

static md_status evaluate_turn(md_session *session, md_schedule *schedule, size_t index,
                               const md_plan *plan, const md_eval_watcher *watcher) {
    md_planner *planner = &session->planner;
    const md_node *node = plan->evaluated;
    bool is_timed =
        planner->options.profiles && !md_node_has_subgraphs(node) && !md_node_function(node);
    md_event event = {node, "reference", md_session_host(session)};
    event.group = (md_node_group){(const md_node **)&schedule->steps.items[index].node, 1, 1};
    event.start_seconds = is_timed ? md_clock_seconds() : 0;
    MD_TRY(md_schedule_run_turn(&planner->evaluator, schedule, index, watcher));
    if (is_timed) {
        event.seconds = md_clock_seconds() - event.start_seconds;
        MD_PUSH(planner->arena, &planner->events, event);
    }
    return note_evaluated(planner, plan);
}

static md_status show_results(md_session *session, const md_node *node,
                              const md_eval_watcher *watcher) {
    md_object *results;
    MD_NEW(&session->scratch, results, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            MD_TRY(md_evaluator_read(&session->planner.evaluator, node->outputs[i], &results[i]));
    md_status status = watcher->after_node(watcher->context, node, results);
    md_arena_reset(&session->scratch);
    return status;
}

static md_status run_schedule(void *context, md_schedule *schedule,
                              const md_eval_watcher *watcher) {
    md_session *session = context;
    md_plan *plan;
    for (size_t i = 0; i < schedule->steps.count; i = plan->end) {
        MD_TRY(find_plan(session, schedule, i, watcher != NULL, &plan));
        if (plan->evaluated) {
            MD_TRY(evaluate_turn(session, schedule, i, plan, watcher));
            continue;
        }
        bool is_last = schedule == session->schedule && plan->end == schedule->steps.count;
        if (!session->is_only_planning || !is_last) {
            if (!plan->is_prepared)
                MD_TRY(md_plan_prepare(plan));
            MD_TRY(md_plan_launch(plan));
            if (watcher)
                MD_TRY(show_results(session, schedule->steps.items[i].node, watcher));
        }
        md_slots_empty(&plan->expiring);
    }
    return MD_OK;
}

/* An input's default counts as a constant until the input is first fed. From then on it is fed
 * like any other value, so that runs which take turns share their plans. */
static md_status note_fed(md_session *session, const md_object *inputs) {
    md_planner *planner = &session->planner;
    for (size_t i = 0; i < session->given.count; i++) {
        uint64_t key = md_word_of(session->given.items[i]);
        if (inputs[i].kind == MD_TYPE_UNKNOWN || md_word_map_get(&planner->fed, key))
            continue;
        forget(session);
        planner->constants = planner->measures = (md_word_map){0};
        MD_TRY(md_word_map_put(&planner->fed, planner->arena, key, session));
    }
    return MD_OK;
}

static md_status feed(md_planner *planner, const md_value *value, md_object input) {
    md_slot *slot;
    MD_TRY(md_evaluator_slot(&planner->evaluator, value, &slot));
    md_slots_empty(&(md_slots){&slot, 1, 1});
    if (input.kind == MD_TYPE_UNKNOWN && value->initializer &&
        md_word_map_get(&planner->fed, md_word_of(value)))
        input = md_object_of(value->initializer);
    if (input.kind == MD_TYPE_UNKNOWN)
        return MD_OK;
    return md_evaluator_write(&planner->evaluator, value, input);
}

static md_status start(md_session *session) {
    md_evaluator *evaluator = &session->planner.evaluator;
    *evaluator = (md_evaluator){.heap = {&session->recycler.allocator},
                                .random = evaluator->random,
                                .delegate = {run_schedule, session}};
    md_arena_init(&evaluator->arena, &session->recycler.allocator);
    return md_schedule_create(evaluator, NULL, session->given, session->wanted, &session->schedule);
}

static md_status run(md_session *session, const md_object *inputs, md_object *outputs) {
    md_planner *planner = &session->planner;
    md_evaluator *evaluator = &planner->evaluator;
    MD_TRY(note_fed(session, inputs));
    if (!session->schedule)
        MD_TRY(start(session));
    md_slots_empty(&session->schedule->lasting);
    if (!planner->options.draws_afresh)
        evaluator->random = (md_random){0};
    planner->events.count = 0;
    for (size_t i = 0; i < session->given.count; i++)
        MD_TRY(feed(planner, session->given.items[i], inputs[i]));
    MD_TRY(md_schedule_run(evaluator, session->schedule, planner->options.watcher));
    for (size_t i = 0; outputs && i < session->wanted.count; i++) {
        MD_TRY(md_evaluator_read(evaluator, session->wanted.items[i], &outputs[i]));
        outputs[i].holder = NULL;
    }
    return MD_OK;
}

md_status md_session_run(md_session *session, const md_object *inputs, md_object *outputs) {
    md_status status = run(session, inputs, outputs);
    if (status)
        forget(session);
    return status;
}

md_status md_session_plan(md_session *session, const md_object *inputs) {
    session->is_only_planning = true;
    md_status status = md_session_run(session, inputs, NULL);
    session->is_only_planning = false;
    return status;
}

const md_refusals *md_session_fallbacks(const md_session *session) {
    return &session->planner.fallbacks;
}

const md_device *md_session_device(const md_session *session) {
    return session->planner.chosen;
}

const md_device *md_session_host(const md_session *session) {
    const md_planner *planner = &session->planner;
    return md_device_is_reference(planner->chosen) ? planner->chosen : planner->host;
}

const md_events *md_session_events(const md_session *session) {
    return &session->planner.events;
}

const md_plans *md_session_plans(const md_session *session) {
    return &session->plans;
}

size_t md_session_planned_count(const md_session *session) {
    return session->planned_count;
}

md_status md_session_visit_steps(const md_session *session, md_step_visitor visit, void *context) {
    for (size_t i = 0; i < session->plans.count; i++) {
        const md_steps *steps = &session->plans.items[i]->steps;
        for (size_t j = 0; j < steps->count; j++)
            MD_TRY(visit(context, steps->items[j]));
    }
    return MD_OK;
}
