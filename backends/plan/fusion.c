/* What keeps two tasks apart, whatever their kernels could do. */
#include "backends/plan/plan.h"

/* `fusion` is "none", a degree, or the categories that the operator fuses with. */
static bool definition_allows(const md_task *task, const md_task *other) {
    const md_yaml *fusion = task->view->def->fusion;
    if (!md_yaml_is(fusion, MD_YAML_LIST))
        return !md_str_is(md_yaml_str(fusion), "none");
    /* A list speaks of what follows the operator. Moving data is no computation of its own. */
    if (other->index < task->index || md_task_is_axis_map(other))
        return true;
    for (size_t i = 0; i < fusion->count; i++)
        if (md_str_equal(md_yaml_str(&fusion->items[i]), other->view->def->category))
            return true;
    return false;
}

/* A layout that all of one group's nodes state is that of the group's result. */
static bool must_be_stored(const md_edge_wish *wish, bool is_one_group) {
    return (wish->has_layout && !is_one_group) || wish->lifetime == MD_LIFETIME_REUSABLE ||
           wish->lifetime == MD_LIFETIME_IN_PLACE;
}

const char *md_fusion_obstacle(const md_plan *plan, const md_array *array, const md_task *reader) {
    const md_resources *resources = &plan->planner->resources;
    const md_task *producer = array->producer;
    md_str group = md_resources_placement(resources, producer->origin)->group;
    md_str reader_group = md_resources_placement(resources, reader->origin)->group;
    bool is_one_group = group.size && md_str_equal(group, reader_group);
    if (plan->planner->options.avoids_fusion)
        return "fusion is turned off";
    if (producer->device != reader->device)
        return "they are on different devices";
    if (((const md_planned_task *)producer)->needs_reference)
        return "it runs on the reference evaluator";
    if (group.size && reader_group.size && !is_one_group)
        return "their placements name different groups";
    if (must_be_stored(md_resources_edge(resources, array->value), is_one_group))
        return "the edge between them states a layout or a lifetime";
    if (!definition_allows(producer, reader) || !definition_allows(reader, producer))
        return "a definition's `fusion` forbids it";
    return NULL;
}
