#include "patterns/passes/loop_plan.h"

#include "ir/walk.h"

enum { MOST_BOUNDS = 8 };

/* Goes up through the Identity nodes of one graph. It stops at a value that has a second reader,
 * if `only_sole` asks for that. */
static md_value *origin_of(md_value *value, bool only_sole) {
    while (value && md_node_is(value->producer, "tf.Identity") &&
           value->producer->input_count == 1 && !(only_sole && value->use_count > 1))
        value = value->producer->inputs[0];
    return value;
}

static bool is_number(md_value *value, int64_t number) {
    const md_tensor *tensor = value ? origin_of(value, false)->fact.tensor : NULL;
    return tensor && tensor->rank == 0 && tensor->encoding == MD_ENCODING_RAW &&
           md_dtype_is_integer(tensor->dtype) && md_tensor_int(tensor, 0) == number;
}

static bool counts_trips(const md_loop_plan *plan, size_t index) {
    const md_value *variable = plan->step->inputs.items[index];
    const md_node *sum = origin_of(plan->step->exit->inputs[index], false)->producer;
    return is_number(plan->loop->inputs[index], 0) &&
           (md_node_is(sum, "tf.AddV2") || md_node_is(sum, "tf.Add")) &&
           origin_of(md_node_input(sum, 0), false) == variable &&
           is_number(md_node_input(sum, 1), 1);
}

/* Whether `value` is an input of the condition or the step that counts the trips. */
static bool is_trip_number(const md_loop_plan *plan, const md_graph *graph, md_value *value) {
    value = origin_of(value, false);
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i] == value)
            return counts_trips(plan, i);
    return false;
}

/* Which input of a node that sets an item is the list. Both have the index and the item next. */
static size_t list_input_of(const md_node *node) {
    if (md_node_is(node, "tf.TensorListSetItem") && node->input_count == 3)
        return 0;
    return md_node_is(node, "tf.TensorArrayWriteV3") && node->input_count == 4 ? 3 : SIZE_MAX;
}

md_value *md_loop_written_item(md_value *list) {
    return origin_of(list, false)->producer->inputs[2];
}

md_value *md_loop_blank_rows(const md_value *list) {
    const md_node *split = list->producer;
    if (!md_node_is(split, "onnx.SplitToSequence") || split->input_count != 1 ||
        md_attr_int(md_attrs_find(&split->attrs, "keepdims"), 1) != 0 ||
        md_attr_int(md_attrs_find(&split->attrs, "axis"), 0) != 0 ||
        !md_node_is(split->inputs[0]->producer, "onnx.ConstantOfShape"))
        return NULL;
    const md_tensor *filler =
        md_attr_tensor(md_attrs_find(&split->inputs[0]->producer->attrs, "value"));
    return filler && filler->count == 1 && md_tensor_bits(filler, 0) == 0 ? split->inputs[0] : NULL;
}

static md_loop_role role_of(const md_loop_plan *plan, size_t index) {
    const md_value *result = plan->loop->outputs[index];
    if (counts_trips(plan, index))
        return result && result->uses ? MD_LOOP_CARRIED : MD_LOOP_COUNTER;

    /* Only the one write may see the list, since it will not exist within the loop. */
    const md_value *blank = md_loop_blank_rows(plan->loop->inputs[index]);
    const md_value *written = origin_of(plan->step->exit->inputs[index], true);
    const md_value *variable = plan->step->inputs.items[index];
    const md_node *write = written->producer;
    if (!blank || list_input_of(write) == SIZE_MAX || write->graph != plan->step ||
        written->use_count != 1 || variable->use_count != 1 ||
        origin_of(write->inputs[list_input_of(write)], true) != variable || !write->inputs[2] ||
        plan->condition->inputs.items[index]->uses)
        return MD_LOOP_CARRIED;
    if (is_trip_number(plan, plan->step, write->inputs[1]))
        return MD_LOOP_ALL_ROWS;
    bool has_one_item = blank->fact.type->rank > 0 && md_dim_is(blank->fact.type->dims[0], 1);
    return has_one_item && is_number(write->inputs[1], 0) ? MD_LOOP_LAST_ROW : MD_LOOP_CARRIED;
}

/* Leaves none unless the condition is a conjunction of "counter < bound". */
static md_status find_bounds(md_arena *arena, md_loop_plan *plan) {
    md_values tests = {0};
    MD_PUSH(arena, &tests, plan->condition->exit->inputs[0]);
    for (size_t i = 0; i < tests.count; i++) {
        const md_node *test = origin_of(tests.items[i], false)->producer;
        bool is_binary = test && test->input_count == 2 && test->inputs[0] && test->inputs[1];
        if (is_binary && md_node_is(test, "tf.LogicalAnd") && tests.count < 2 * MOST_BOUNDS) {
            MD_PUSH(arena, &tests, test->inputs[0]);
            MD_PUSH(arena, &tests, test->inputs[1]);
            continue;
        }
        md_value *bound = is_binary ? origin_of(test->inputs[1], false) : NULL;
        if (!bound || !md_node_is(test, "tf.Less") ||
            !is_trip_number(plan, plan->condition, test->inputs[0]) ||
            (bound->graph == plan->condition && !bound->fact.tensor)) {
            plan->bounds.count = 0;
            return MD_OK;
        }
        MD_PUSH(arena, &plan->bounds, bound);
    }
    return MD_OK;
}

static bool has_all_inputs(const md_node *node, size_t count) {
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i])
            return false;
    return node->input_count == count;
}

md_status md_loop_plan_make(md_arena *arena, const md_node *loop, md_loop_plan *out_plan) {
    md_graphs graphs = {0};
    MD_TRY(md_node_collect_subgraphs(loop, arena, &graphs));
    size_t count = loop->output_count;
    if (graphs.count != 2 || count == 0 || !has_all_inputs(loop, count) ||
        graphs.items[0]->inputs.count != count || !has_all_inputs(graphs.items[0]->exit, 1) ||
        graphs.items[1]->inputs.count != count || !has_all_inputs(graphs.items[1]->exit, count))
        return md_error(MD_ERR_INVALID, "its condition, its body and its variables do not fit");
    *out_plan = (md_loop_plan){loop, graphs.items[0], graphs.items[1]};
    MD_NEW(arena, out_plan->roles, count);
    for (size_t i = 0; i < count; i++)
        out_plan->roles[i] = role_of(out_plan, i);
    return find_bounds(arena, out_plan);
}
