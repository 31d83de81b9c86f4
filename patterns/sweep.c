/* The order in which rules meet nodes. Lowering and tidying go forward, so that each node sees its
 * inputs' final types. Lifts go backward, so that the largest pattern is found first. After the
 * first sweep, a phase looks only at nodes that lie shortly downstream of a change. */
#include "patterns/driver.h"

#include "base/progress.h"
#include "ir/infer.h"
#include "ir/model.h"
#include "ir/residence.h"
#include "ir/verify.h"
#include "ir/walk.h"

enum {
    PATIENT_SWEEPS = 16, /* Of one phase in a row. */
    REACH = 24,          /* No pattern looks further upstream from its root than this. */
    FEW_READERS = 2      /* A guard may count a value's readers up to here. */
};

static const char *const activities[MD_PHASE_COUNT] = {
    [MD_PHASE_LOWER] = "lowering",    [MD_PHASE_TIDY] = "tidying",
    [MD_PHASE_LIFT] = "lifting",      [MD_PHASE_LIFT_BLOCKS] = "lifting",
    [MD_PHASE_TIDY_LATE] = "tidying", [MD_PHASE_LIFT_REST] = "lifting",
};

typedef struct node_state {
    size_t changed_at; /* The clock when it, or what it reads, last changed. */
    uint8_t reach;
    bool needs_inference;
} node_state;

typedef struct sweeper {
    md_driver *driver;
    MD_VEC(node_state) states; /* By serial. */
    size_t clock;
    size_t swept_at[MD_PHASE_COUNT];
    size_t settled_count[MD_PHASE_COUNT]; /* The number of rewrites when each last ended. */
    md_phase phase;
    size_t since;
    bool follows_changes;
    /* The main graph's order, which holds until the next rewrite. */
    md_arena order_arena;
    md_nodes order;
    size_t ordered_count;
} sweeper;

static md_status cover_all_nodes(sweeper *sweeper) {
    while (sweeper->states.count < sweeper->driver->model->node_count)
        MD_PUSH(sweeper->driver->arena, &sweeper->states, (node_state){sweeper->clock, REACH});
    return MD_OK;
}

static void touch_readers(sweeper *sweeper, const md_value *value, bool needs_inference) {
    for (const md_use *use = value->uses; use; use = use->next) {
        for (const md_node *node = use->node; node; node = node->graph->owner) {
            node_state *state = &sweeper->states.items[node->serial];
            state->changed_at = sweeper->clock;
            state->needs_inference |= needs_inference;
            if (node->graph == value->graph && !md_node_is_exit(node))
                break;
        }
    }
}

static bool same_fact(md_fact a, md_fact b) {
    int64_t count = 0;
    bool is_same =
        md_type_identical(a.type, b.type) && !a.tensor == !b.tensor && !a.elements == !b.elements;
    if (is_same && a.elements && md_type_count(a.type, &count))
        for (int64_t i = 0; i < count; i++)
            is_same &= md_dim_is_unknown(a.elements[i]) == md_dim_is_unknown(b.elements[i]);
    return is_same;
}

static md_status infer_again(sweeper *sweeper, md_node *node) {
    md_fact *before;
    MD_NEW(&sweeper->driver->scratch, before, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            before[i] = node->outputs[i]->fact;
    sweeper->states.items[node->serial].needs_inference = false;
    MD_TRY(md_status_forgive(md_infer_node(&sweeper->driver->model->arena, node)));
    MD_TRY(cover_all_nodes(sweeper));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && !same_fact(before[i], node->outputs[i]->fact))
            touch_readers(sweeper, node->outputs[i], true);
    return MD_OK;
}

/* Brings a node's facts up to date, and works out whether a change lies within its reach. */
static md_status refresh(sweeper *sweeper, md_node *node) {
    if (sweeper->states.items[node->serial].needs_inference)
        MD_TRY(infer_again(sweeper, node));
    node_state *state = &sweeper->states.items[node->serial];
    state->reach = state->changed_at >= sweeper->since ? REACH : 0;
    for (size_t i = 0; i < node->input_count && state->reach < REACH; i++) {
        const md_node *producer = node->inputs[i] ? node->inputs[i]->producer : NULL;
        if (producer && sweeper->states.items[producer->serial].reach > state->reach + 1)
            state->reach = (uint8_t)(sweeper->states.items[producer->serial].reach - 1);
    }
    return MD_OK;
}

/* Where each rewrite enables one downstream, a backward sweep gains only one node of the chain. */
static md_status follow_changes(sweeper *sweeper, const md_patch *patch, md_nodes *pending) {
    for (size_t i = 0; i < patch->swaps.count; i++) {
        const md_value *value = patch->swaps.items[i].new_value;
        const md_use *use = value->use_count <= FEW_READERS ? value->uses : NULL;
        for (; use; use = use->next)
            if (use->node->graph == patch->root->graph && !md_node_is_exit(use->node))
                MD_PUSH(sweeper->driver->arena, pending, use->node);
    }
    return MD_OK;
}

static md_status note_patch(sweeper *sweeper, const md_patch *patch, md_nodes *pending) {
    MD_TRY(cover_all_nodes(sweeper));
    for (size_t i = 0; i < patch->removed.count; i++) {
        const md_node *node = patch->removed.items[i];
        md_node_release_weights(node); /* Folding or evidence may have read them. */
        for (size_t j = 0; j < node->input_count; j++) {
            const md_value *input = node->inputs[j];
            if (!input || input->use_count > FEW_READERS)
                continue;
            touch_readers(sweeper, input, false);
            if (input->producer)
                sweeper->states.items[input->producer->serial].changed_at = sweeper->clock;
        }
    }
    if (sweeper->follows_changes)
        MD_TRY(follow_changes(sweeper, patch, pending));
    for (size_t i = patch->added.count; i-- > 0;) {
        MD_TRY(md_driver_count_node(sweeper->driver, patch->added.items[i]));
        MD_PUSH(sweeper->driver->arena, pending, patch->added.items[i]);
    }
    return MD_OK;
}

/* Readers are told before they move, since the new value may have a great many already. */
static md_status commit(sweeper *sweeper, const md_rule *rule, md_patch *patch, bool *is_applied) {
    MD_TRY(cover_all_nodes(sweeper));
    for (size_t i = 0; i < patch->swaps.count; i++) {
        md_swap swap = patch->swaps.items[i];
        touch_readers(sweeper, swap.old_value,
                      !same_fact(swap.old_value->fact, swap.new_value->fact));
    }
    return md_driver_commit(sweeper->driver, rule, patch, is_applied);
}

static md_status try_rules(sweeper *sweeper, md_node *root, md_nodes *pending) {
    md_driver *driver = sweeper->driver;
    const md_active_rules *rules = md_driver_rules_at(driver, sweeper->phase, root);
    const md_patch blank = md_patch_for(root, &driver->scratch);
    for (size_t i = 0; i < rules->count; i++) {
        md_active_rule *active = rules->items[i];
        if (!md_driver_may_match(driver, active))
            continue;
        md_patch patch = blank;
        MD_TRY(md_rule_propose(&driver->set, active->rule, &active->memory, &patch, NULL));
        if (driver->model->arena.total_bytes > driver->most_arena_bytes)
            return md_error(MD_ERR_LIMIT,
                            "node '%.*s': with the rule %.*s, rewriting passes the limit of memory "
                            "for a model of this size",
                            MD_STR_ARG(root->id), MD_STR_ARG(active->rule->name));
        bool is_applied = false;
        if (patch.is_proposed)
            MD_TRY(commit(sweeper, active->rule, &patch, &is_applied));
        if (is_applied)
            return note_patch(sweeper, &patch, pending);
    }
    return cover_all_nodes(sweeper);
}

static md_status sweep_graph(sweeper *sweeper, md_graph *graph);

static md_status sweep_subgraphs(sweeper *sweeper, md_node *node) {
    size_t rewrite_count = sweeper->driver->rewrite_count;
    for (size_t i = 0; i < node->attrs.count; i++)
        for (size_t j = 0; j < md_attr_count(&node->attrs.items[i], MD_ATTR_GRAPH); j++)
            MD_TRY(sweep_graph(sweeper, node->attrs.items[i].graphs[j]));
    if (sweeper->driver->rewrite_count == rewrite_count)
        return MD_OK;
    sweeper->states.items[node->serial].changed_at = sweeper->clock;
    return infer_again(sweeper, node);
}

static const md_node *node_at(md_nodes order, size_t step, bool is_backward) {
    return order.items[is_backward ? order.count - 1 - step : step];
}

/* A large graph does not fit in the cache. Each link from a node to its inputs' producers is asked
 * for some steps before it is followed. */
static void prefetch(md_nodes order, size_t step, bool is_backward) {
    enum { STEPS_AHEAD = 4, CACHE_LINE_BYTES = 64 };
    if (step + 2 * (size_t)STEPS_AHEAD >= order.count)
        return;
    const char *far = (const char *)node_at(order, step + 2 * (size_t)STEPS_AHEAD, is_backward);
    for (size_t offset = 0; offset < sizeof(md_node); offset += CACHE_LINE_BYTES)
        __builtin_prefetch(far + offset);
    const md_node *near = node_at(order, step + STEPS_AHEAD, is_backward);
    __builtin_prefetch(near->inputs);
    __builtin_prefetch(near->op.data);
    __builtin_prefetch(near->attrs.items);
    __builtin_prefetch(near->view);
    const md_node *next = node_at(order, step + STEPS_AHEAD / 2, is_backward);
    for (size_t i = 0; i < next->input_count && i < 2; i++)
        __builtin_prefetch(next->inputs[i]);
}

/* `pending` is a stack, so a patch's new nodes are seen before their readers. */
static md_status visit_nodes(sweeper *sweeper, const md_graph *graph, md_nodes order) {
    md_nodes pending = {0};
    bool is_backward = sweeper->phase >= MD_PHASE_LIFT;
    for (size_t i = 0; is_backward && i < order.count; i++) {
        prefetch(order, i, false);
        MD_TRY(refresh(sweeper, order.items[i]));
    }
    for (size_t i = 0; i < order.count || pending.count;) {
        prefetch(order, i, is_backward);
        md_node *node = pending.count ? pending.items[--pending.count]
                                      : order.items[is_backward ? order.count - 1 - i++ : i++];
        md_arena_reset(&sweeper->driver->scratch);
        if (node->is_attached && (!is_backward || sweeper->follows_changes))
            MD_TRY(refresh(sweeper, node));
        if (node->is_attached && sweeper->states.items[node->serial].reach)
            MD_TRY(try_rules(sweeper, node, &pending));
        if (node->is_attached)
            MD_TRY(sweep_subgraphs(sweeper, node));
        if (!graph->owner)
            md_progress_report(&graph->model->arena, activities[sweeper->phase], i, order.count);
    }
    return MD_OK;
}

static md_status sweep_graph(sweeper *sweeper, md_graph *graph) {
    md_arena arena;
    md_arena_init(&arena, sweeper->driver->arena->allocator);
    md_nodes order;
    md_status status = md_graph_order(graph, &arena, &order);
    if (!status)
        status = visit_nodes(sweeper, graph, order);
    md_arena_deinit(&arena);
    return status;
}

static md_status sweep_main_graph(sweeper *sweeper) {
    const md_driver *driver = sweeper->driver;
    if (!sweeper->order.items || sweeper->ordered_count != driver->rewrite_count) {
        md_arena_reset(&sweeper->order_arena);
        MD_TRY(md_graph_order(driver->model->graph, &sweeper->order_arena, &sweeper->order));
        sweeper->ordered_count = driver->rewrite_count;
    }
    return visit_nodes(sweeper, driver->model->graph, sweeper->order);
}

static md_status run_phase(sweeper *sweeper, md_phase phase) {
    md_driver *driver = sweeper->driver;
    if (!driver->phases[phase].by_root.count && !driver->phases[phase].at_any_root.count)
        return MD_OK;
    if (sweeper->swept_at[phase] && sweeper->settled_count[phase] == driver->rewrite_count)
        return MD_OK;
    sweeper->phase = phase;
    size_t first_count = driver->rewrite_count;
    size_t count;
    size_t sweep_count = 0;
    do {
        count = driver->rewrite_count;
        sweeper->follows_changes = phase >= MD_PHASE_LIFT && ++sweep_count > PATIENT_SWEEPS;
        sweeper->since = sweeper->swept_at[phase];
        sweeper->swept_at[phase] = ++sweeper->clock;
        MD_TRY(sweep_main_graph(sweeper));
    } while (driver->rewrite_count != count);
    sweeper->settled_count[phase] = driver->rewrite_count;
    if (driver->rewrite_count != first_count)
        MD_TRY_IN(md_model_verify(driver->model), "a rule broke the graph");
    return MD_OK;
}

static md_status run_phases(sweeper *sweeper) {
    md_driver *driver = sweeper->driver;
    MD_TRY(cover_all_nodes(sweeper));
    MD_TRY(md_driver_count_graph(driver, driver->model->graph));
    /* The last phases wait until nothing else is left to do, and then all starts again. */
    size_t count;
    do {
        count = driver->rewrite_count;
        for (md_phase phase = 0; phase <= MD_PHASE_LIFT_REST; phase++)
            if (phase < MD_PHASE_TIDY_LATE || driver->rewrite_count == count)
                MD_TRY(run_phase(sweeper, phase));
    } while (driver->rewrite_count != count);
    return MD_OK;
}

md_status md_driver_sweep(md_driver *driver) {
    sweeper sweeper = {.driver = driver};
    md_arena_init(&sweeper.order_arena, driver->arena->allocator);
    md_status status = run_phases(&sweeper);
    md_arena_deinit(&sweeper.order_arena);
    return status;
}
