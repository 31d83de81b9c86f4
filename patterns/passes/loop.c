/* Lowers the While of TensorFlow and TFLite to a Loop. */
#include "patterns/passes/passes.h"

#include "patterns/passes/loop_plan.h"
#include "patterns/subgraph.h"

static const md_type trip_type = {MD_TYPE_TENSOR, MD_INT64};
static const md_type truth_type = {MD_TYPE_TENSOR, MD_BOOL};

/* A Loop's body, as it is being written. */
typedef struct body {
    md_builder builder;
    md_value *trip, *goes_on;
    md_values results;
    MD_VEC(md_port) ports;
} body;

static md_status start_body(const md_patch *patch, body *out_body) {
    *out_body = (body){0};
    MD_TRY(md_subgraph_start(&patch->builder, MD_STR("body"), &out_body->builder));
    MD_TRY(md_subgraph_add_input(&out_body->builder, &trip_type, &out_body->trip));
    return md_subgraph_add_input(&out_body->builder, &truth_type, &out_body->goes_on);
}

static md_status add_result(md_patch *patch, body *body, md_value *value, const md_type *declared) {
    MD_PUSH(patch->scratch, &body->results, value);
    MD_PUSH(patch->scratch, &body->ports, (md_port){declared});
    return MD_OK;
}

static md_status finish_loop(md_patch *patch, body *body, md_values inputs,
                             md_value ***out_results) {
    MD_TRY(md_subgraph_finish(&body->builder, patch->scratch, body->results, body->ports.items));
    md_form form = {MD_STR("onnx.Loop"), inputs.count, body->results.count - 1, inputs.items};
    MD_TRY(md_attrs_add_graph(patch->builder.arena, &form.attrs, "body", body->builder.graph));
    MD_NEW(patch->scratch, *out_results, form.output_count);
    return md_patch_add_owner(patch, form, *out_results);
}

static md_status write_condition(md_builder *builder, md_arena *scratch, const md_graph *graph,
                                 md_values variables, md_naming naming, md_value **out_value) {
    md_values results;
    MD_TRY(md_subgraph_inline(builder, scratch, graph, variables, naming, &results));
    /* A result of unknown type has yet to be lowered, and gets no Reshape on suspicion. */
    return md_builder_term(builder, "as_truth(x) if is_known(x.dtype) else x", "x", results.items,
                           out_value);
}

/* The trip count and the first condition. A Loop takes its condition as a value, so a graph that
 * computes one is written twice: here, and at the end of the body. */
static md_status write_limits(md_patch *patch, const md_loop_plan *plan, md_values *inputs) {
    md_builder *builder = &patch->builder;
    md_value *trips = NULL;
    md_value *starts;
    for (size_t i = 0; i < plan->bounds.count; i++) {
        md_value *operands[] = {plan->bounds.items[i], trips};
        if (operands[0]->fact.tensor)
            MD_TRY(md_builder_constant(builder, operands[0]->fact.tensor, &operands[0]));
        MD_TRY(
            md_builder_term(builder, "fewer_trips(bound, trips)", "bound trips", operands, &trips));
    }
    if (trips)
        MD_TRY(md_builder_term(builder, "constant(true)", "", NULL, &starts));
    else
        MD_TRY(write_condition(builder, patch->scratch, plan->condition,
                               (md_values){plan->loop->inputs, plan->loop->input_count},
                               MD_NAMES_NEW, &starts));
    MD_PUSH(patch->scratch, inputs, trips);
    MD_PUSH(patch->scratch, inputs, starts);
    return MD_OK;
}

/* What a variable keeps from one trip to the next. Until the body is lowered, inference has
 * nothing else to go by, and without it the body's rules would not know their types. */
static md_status lasting_type(md_arena *arena, const md_loop_plan *plan, size_t index,
                              const md_type **out_type) {
    const md_type *first = plan->loop->inputs[index]->fact.type;
    *out_type = plan->step->input_ports.items[index].declared;
    if (first->kind == MD_TYPE_SEQUENCE && first->element) {
        MD_TRY(md_type_tensor(arena, first->element->dtype, MD_RANK_UNKNOWN, NULL, out_type));
        if (plan->roles[index] != MD_LOOP_CARRIED)
            return MD_OK;
        return md_type_container(arena, first->kind, MD_DTYPE_UNKNOWN, *out_type, out_type);
    }
    if (*out_type || first->kind != MD_TYPE_TENSOR)
        return MD_OK;
    return md_type_tensor(arena, first->dtype, first->rank, NULL, out_type);
}

/* A list of rows stays blank within the body, where only a write that nothing reads sees it. */
static md_status write_variable(md_patch *patch, const md_loop_plan *plan, size_t index, body *body,
                                md_values *inputs, md_value **out_value) {
    *out_value = plan->loop->inputs[index];
    if (plan->roles[index] == MD_LOOP_COUNTER)
        return md_builder_term(&body->builder, "cast_to(trip, first.dtype)", "trip first",
                               (md_value *[]){body->trip, *out_value}, out_value);
    if (plan->roles[index] != MD_LOOP_CARRIED)
        return MD_OK;
    MD_PUSH(patch->scratch, inputs, *out_value);
    MD_TRY(md_subgraph_add_input(&body->builder, &md_type_unknown, out_value));
    (*out_value)->name = plan->step->inputs.items[index]->name;
    return MD_OK;
}

static bool is_stacked(md_loop_role role) {
    return role == MD_LOOP_ALL_ROWS || role == MD_LOOP_LAST_ROW;
}

/* The variables that are outputs of the Loop, in its order: the carried ones, then the stacked. */
typedef MD_VEC(size_t) output_order;

static md_status order_outputs(md_arena *arena, const md_loop_plan *plan, output_order *order) {
    for (size_t i = 0; i < plan->loop->output_count; i++)
        if (plan->roles[i] == MD_LOOP_CARRIED)
            MD_PUSH(arena, order, i);
    for (size_t i = 0; i < plan->loop->output_count; i++)
        if (is_stacked(plan->roles[i]))
            MD_PUSH(arena, order, i);
    return MD_OK;
}

static md_status write_body(md_patch *patch, const md_loop_plan *plan, output_order order,
                            body *body, md_values *inputs) {
    md_values variables = {.count = plan->loop->input_count};
    MD_NEW(patch->scratch, variables.items, variables.count);
    for (size_t i = 0; i < variables.count; i++)
        MD_TRY(write_variable(patch, plan, i, body, inputs, &variables.items[i]));
    md_values next;
    MD_TRY(md_subgraph_inline(&body->builder, patch->scratch, plan->step, variables, MD_NAMES_KEPT,
                              &next));
    if (plan->bounds.count == 0)
        MD_TRY(write_condition(&body->builder, patch->scratch, plan->condition, next, MD_NAMES_KEPT,
                               &body->goes_on));
    MD_TRY(add_result(patch, body, body->goes_on, &truth_type));
    for (size_t i = 0; i < order.count; i++) {
        size_t index = order.items[i];
        const md_type *declared;
        md_value *value = next.items[index];
        MD_TRY(lasting_type(patch->builder.arena, plan, index, &declared));
        MD_TRY(add_result(patch, body,
                          is_stacked(plan->roles[index]) ? md_loop_written_item(value) : value,
                          declared));
    }
    return MD_OK;
}

md_status md_pass_lower_while(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    md_loop_plan plan;
    output_order order = {0};
    md_values inputs = {0};
    body body;
    md_value **results;
    MD_TRY(md_loop_plan_make(patch->scratch, root, &plan));
    MD_TRY(order_outputs(patch->scratch, &plan, &order));
    MD_TRY(write_limits(patch, &plan, &inputs));
    MD_TRY(start_body(patch, &body));
    MD_TRY(write_body(patch, &plan, order, &body, &inputs));
    MD_TRY(finish_loop(patch, &body, inputs, &results));
    for (size_t i = 0; i < order.count; i++) {
        size_t index = order.items[i];
        if (is_stacked(plan.roles[index])) {
            md_value *operands[] = {results[i], md_loop_blank_rows(root->inputs[index]),
                                    inputs.items[0]};
            MD_TRY(md_builder_term(
                &patch->builder,
                plan.roles[index] == MD_LOOP_ALL_ROWS
                    ? "tf_filled_list(rows, blank, trips)"
                    : "tf_filled_list(Slice(rows, [-1], [largest_int], [0]), blank, trips)",
                "rows blank trips", operands, &results[i]));
        }
        if (root->outputs[index])
            MD_TRY(md_patch_replace(patch, root->outputs[index], results[i]));
    }
    return MD_OK;
}

/* tf.GrowList(list, count, item) appends an item `count` times, where that is above zero. */
md_status md_pass_lower_grow_list(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    if (root->input_count != 3 || !root->inputs[0] || !root->inputs[1] || !root->inputs[2] ||
        !md_node_output(root, 0))
        return md_error(MD_ERR_INVALID, "it needs a list, a count and an item");
    body body;
    md_value *operands[] = {NULL, root->inputs[2]};
    md_value *longer;
    MD_TRY(start_body(patch, &body));
    MD_TRY(md_subgraph_add_input(&body.builder, root->inputs[0]->fact.type, &operands[0]));
    MD_TRY(md_builder_term(&body.builder, "SequenceInsert(items, item)", "items item", operands,
                           &longer));
    MD_TRY(add_result(patch, &body, body.goes_on, NULL));
    MD_TRY(add_result(patch, &body, longer, NULL));
    md_value *inputs[] = {root->inputs[1], NULL, root->inputs[0]};
    md_value **results;
    MD_TRY(md_builder_term(&patch->builder, "constant(true)", "", NULL, &inputs[1]));
    MD_TRY(finish_loop(patch, &body, (md_values){inputs, MD_COUNT_OF(inputs)}, &results));
    return md_patch_replace(patch, root->outputs[0], results[0]);
}
