/* Orders the nodes that some values need, and finds when each result may be freed. */
#include "ir/eval/evaluator.h"

#include "ir/walk.h"

typedef struct visit {
    md_node *node;
    md_values reads;
    size_t next_read;
} visit;

typedef struct planner {
    md_evaluator *evaluator;
    md_arena *scratch;
    const md_graph *scope;
    md_schedule *plan;
    md_slots owned;
    md_word_map visits; /* By node. */
    MD_VEC(visit *) stack;
} planner;

md_status md_evaluator_slot(md_evaluator *evaluator, const md_value *value, md_slot **out_slot) {
    *out_slot = md_word_map_get(&evaluator->slots, md_word_of(value));
    if (*out_slot)
        return MD_OK;
    MD_NEW(&evaluator->arena, *out_slot, 1);
    return md_word_map_put(&evaluator->slots, &evaluator->arena, md_word_of(value), *out_slot);
}

static md_status claim(planner *planner, const md_value *value) {
    md_slot *slot;
    MD_TRY(md_evaluator_slot(planner->evaluator, value, &slot));
    if (slot->owner == planner->plan)
        return MD_OK;
    slot->owner = planner->plan;
    slot->last_step = planner->plan->steps.count;
    MD_PUSH(planner->scratch, &planner->owned, slot);
    return MD_OK;
}

static md_status postpone_expiry(planner *planner, const md_value *value, size_t step) {
    md_slot *slot;
    MD_TRY(md_evaluator_slot(planner->evaluator, value, &slot));
    if (slot->owner == planner->plan && slot->last_step < step)
        slot->last_step = step;
    return MD_OK;
}

/* Starts a visit to the value's producer, unless the value will be there anyway. */
static md_status require(planner *planner, const md_value *value) {
    md_slot *slot;
    MD_TRY(md_evaluator_slot(planner->evaluator, value, &slot));
    if (slot->owner == planner->plan)
        return MD_OK;
    /* A subgraph may run many times, so its constants stay loaded. */
    if (planner->scope && (value->graph != planner->scope || !value->producer))
        return MD_OK;
    bool is_proved = !planner->scope && planner->evaluator->trusts_facts && value->fact.tensor;
    if (!value->producer || is_proved)
        return claim(planner, value);
    if (md_word_map_get(&planner->visits, md_word_of(value->producer)))
        return md_error(MD_ERR_INVALID, "node '%.*s' depends on its own result",
                        MD_STR_ARG(value->producer->id));
    visit *fresh;
    MD_NEW(planner->scratch, fresh, 1);
    fresh->node = value->producer;
    MD_TRY(md_node_collect_reads(fresh->node, planner->scratch, &fresh->reads));
    MD_PUSH(planner->scratch, &planner->stack, fresh);
    return md_word_map_put(&planner->visits, planner->scratch, md_word_of(fresh->node), fresh);
}

static md_status add_step(planner *planner, const visit *finished) {
    md_schedule *plan = planner->plan;
    for (size_t i = 0; i < finished->reads.count; i++)
        MD_TRY(postpone_expiry(planner, finished->reads.items[i], plan->steps.count));
    for (size_t i = 0; i < finished->node->output_count; i++) {
        if (!finished->node->outputs[i])
            continue;
        MD_TRY(claim(planner, finished->node->outputs[i]));
        MD_TRY(postpone_expiry(planner, finished->node->outputs[i], plan->steps.count));
    }
    MD_PUSH(&planner->evaluator->arena, &plan->steps, (md_turn){.node = finished->node});
    return MD_OK;
}

static md_status add_steps_for(planner *planner, const md_value *value) {
    MD_TRY(require(planner, value));
    while (planner->stack.count > 0) {
        visit *top = planner->stack.items[planner->stack.count - 1];
        if (top->next_read < top->reads.count) {
            MD_TRY(require(planner, top->reads.items[top->next_read++]));
        } else {
            planner->stack.count--;
            MD_TRY(add_step(planner, top));
        }
    }
    return MD_OK;
}

static md_status fill_plan(planner *planner, md_values given, md_values wanted) {
    md_schedule *plan = planner->plan;
    for (size_t i = 0; i < given.count; i++)
        MD_TRY(claim(planner, given.items[i]));
    for (size_t i = 0; i < wanted.count; i++) {
        if (!wanted.items[i])
            return md_error(MD_ERR_INVALID, "output %zu has no value", i);
        MD_TRY(add_steps_for(planner, wanted.items[i]));
        MD_TRY(postpone_expiry(planner, wanted.items[i], SIZE_MAX));
    }
    for (size_t i = 0; i < planner->owned.count; i++) {
        md_slot *slot = planner->owned.items[i];
        md_slots *list = slot->last_step < plan->steps.count
                             ? &plan->steps.items[slot->last_step].expiring
                             : &plan->lasting;
        MD_PUSH(&planner->evaluator->arena, list, slot);
    }
    return MD_OK;
}

static void deinit_arena(void *arena) {
    md_arena_deinit(arena);
}

md_status md_schedule_create(md_evaluator *evaluator, const md_graph *scope, md_values given,
                             md_values wanted, md_schedule **out_plan) {
    md_schedule *plan;
    MD_NEW(&evaluator->arena, plan, 1);
    md_arena_init(&plan->scratch, evaluator->arena.allocator);
    MD_TRY(md_arena_defer(&evaluator->arena, deinit_arena, &plan->scratch));
    planner planner = {evaluator, &plan->scratch, scope, plan};
    MD_TRY(fill_plan(&planner, given, wanted));
    md_arena_reset(&plan->scratch);
    *out_plan = plan;
    return MD_OK;
}
