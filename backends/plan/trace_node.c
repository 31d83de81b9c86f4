/* Turns one node into constants, a placed task, or the tasks of its body. */
#include "backends/plan/tracer.h"

#include "backends/plan/equivalents.h"
#include "base/reason.h"
#include "ir/expr/body.h"
#include "ir/infer.h"
#include "ir/walk.h"

/* The opset whose bodies are the plainest: it has none of ONNX's fused operators. */
enum { PLAIN_OPSET = 13 };

static md_status copy_node(md_tracer *tracer, const md_node *node, md_node **out_copy) {
    md_node *copy;
    MD_TRY(md_node_create(tracer->arena, node->graph, node->op, node->opset, node->input_count,
                          node->output_count, &copy));
    copy->id = node->id;
    copy->attrs = node->attrs;
    for (size_t i = 0; i < node->input_count; i++) {
        md_traced *input;
        if (!node->inputs[i])
            continue;
        MD_TRY(md_tracer_read(tracer, node->inputs[i], &input));
        md_node_set_input(copy, i, input->shadow);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *shadow;
        if (!node->outputs[i])
            continue;
        MD_TRY(md_value_create(tracer->arena, node->graph, MD_STR(""), &shadow));
        md_node_set_output(copy, i, shadow);
    }
    *out_copy = copy;
    return MD_OK;
}

static md_status read_inputs(md_tracer *tracer, md_planned_task *planned) {
    md_task *task = &planned->task;
    for (size_t i = 0; i < task->input_count; i++) {
        md_traced *input;
        if (!task->view->inputs[i])
            continue;
        MD_TRY(md_tracer_read(tracer, task->view->inputs[i], &input));
        const md_tensor *tensor = &input->array.tensor;
        bool may_be_left_out =
            md_task_is(task, "onnx.Concat") || (i > 0 && md_task_is(task, "onnx.Resize"));
        if (tensor->count == 0 && may_be_left_out)
            continue;
        if (tensor->count == 0 && (i == 0 || md_dtype_is_float(tensor->dtype))) {
            planned->needs_reference = true;
            planned->reason = MD_STR("an input is empty");
        }
        task->inputs[i] = &input->array;
    }
    return MD_OK;
}

static md_status create_task(md_tracer *tracer, const md_node *node, md_planned_task **out_task) {
    md_node *copy;
    const md_view *view;
    MD_TRY(copy_node(tracer, node, &copy));
    MD_TRY(md_node_view(tracer->arena, copy, &view));
    const md_opdef *def = view->def;
    if (!def || md_node_function(node))
        return md_decline("it has no definition");
    if (view->is_random)
        return md_decline("it draws random numbers");
    MD_TRY(md_infer_node(tracer->arena, copy));

    md_planned_task *planned;
    MD_NEW(tracer->arena, planned, 1);
    md_task *task = &planned->task;
    *task = (md_task){def->name, view, tracer->origin ? tracer->origin : node, view->input_count,
                      copy->output_count};
    planned->needs_reference = !view->is_current;
    planned->reason = view->obstacle;
    MD_NEW(tracer->arena, task->inputs, task->input_count);
    MD_NEW(tracer->arena, task->outputs, task->output_count);
    MD_TRY(read_inputs(tracer, planned));
    for (size_t i = 0; i < task->output_count; i++) {
        md_traced *output;
        if (!copy->outputs[i])
            continue;
        MD_TRY(md_tracer_add(tracer, copy->outputs[i], &output));
        MD_TRY(md_tracer_bind(tracer, node->outputs[i], output));
        task->outputs[i] = &output->array;
    }
    *out_task = planned;
    return MD_OK;
}

static md_status append(md_tracer *tracer, md_task *task) {
    for (size_t i = 0; i < task->output_count; i++) {
        if (!task->outputs[i] || !task->outputs[i]->is_constant) {
            if (task->outputs[i])
                task->outputs[i]->producer = task;
            continue;
        }
        /* Its readers have the constant, and the task keeps an array to write. */
        md_array *spare;
        MD_NEED(spare = md_arena_copy(tracer->arena, task->outputs[i], 1, sizeof *spare));
        *spare = (md_array){spare->tensor, .producer = task, .index = tracer->plan->array_count++};
        task->outputs[i] = spare;
        ((md_planned_task *)task)->needs_reference = true;
    }
    task->index = tracer->plan->tasks.count;
    MD_PUSH(tracer->arena, &tracer->plan->tasks, task);
    return MD_OK;
}

static md_builder builder_for(const md_tracer *tracer, const md_task *task, int opset) {
    return (md_builder){.arena = tracer->arena,
                        .graph = task->view->node->graph,
                        .opset = opset,
                        .depth = tracer->depth};
}

/* Traces what a builder has made in the place of `node`. */
static md_status substitute(md_tracer *tracer, const md_node *node, const md_task *task,
                            const md_builder *builder, md_value *const *results) {
    const md_node *outer = tracer->origin;
    md_status status = MD_OK;
    tracer->origin = task->origin;
    tracer->depth++;
    for (size_t i = 0; !status && i < builder->nodes.count; i++)
        status = md_tracer_add_node(tracer, builder->nodes.items[i]);
    tracer->depth--;
    tracer->origin = outer;
    MD_TRY(status);
    return md_tracer_forward(tracer, node, results);
}

/* No device needs a kernel for Split, and each part fuses with its own readers. */
static md_status split_into_slices(md_tracer *tracer, const md_node *node, const md_task *task) {
    md_builder builder = builder_for(tracer, task, MD_NEWEST_OPSET);
    md_value **parts;
    MD_NEW(tracer->arena, parts, task->output_count);
    int64_t axis = md_axis_of(md_task_int(task, "axis"), task->inputs[0]->tensor.rank);
    int64_t start = 0;
    for (size_t i = 0; i < task->output_count; i++) {
        if (!task->outputs[i])
            return md_decline("it leaves out an output");
        int64_t end = start + task->outputs[i]->tensor.dims[axis];
        md_form form = {MD_STR("onnx.Slice"), 4, 1};
        MD_NEW(tracer->arena, form.inputs, form.input_count);
        form.inputs[0] = task->view->inputs[0];
        MD_TRY(md_builder_ints(&builder, &start, 1, &form.inputs[1]));
        MD_TRY(md_builder_ints(&builder, &end, 1, &form.inputs[2]));
        MD_TRY(md_builder_ints(&builder, &axis, 1, &form.inputs[3]));
        MD_TRY(md_builder_node(&builder, form, &parts[i]));
        start = end;
    }
    return substitute(tracer, node, task, &builder, parts);
}

static md_status expand(md_tracer *tracer, const md_task *task, int opset, md_builder *out_builder,
                        md_value ***out_results) {
    *out_builder = builder_for(tracer, task, opset);
    MD_NEW(tracer->arena, *out_results, task->output_count);
    if (!task->view->def->body)
        return md_equivalent_build(out_builder, task, *out_results);
    return md_body_expand(out_builder, task->view, task->view->inputs, *out_results);
}

/* A kernel may rely on all that the body would check, such as that a scale broadcasts. */
static md_status check_against_body(md_tracer *tracer, const md_task *task) {
    md_builder builder;
    md_value **results;
    MD_TRY(expand(tracer, task, MD_NEWEST_OPSET, &builder, &results));
    for (size_t i = 0; i < task->output_count; i++) {
        const md_value *output = task->view->node->outputs[i];
        if (output && results[i] && md_type_conflicts(output->fact.type, results[i]->fact.type))
            return md_decline("its body gives another shape than its definition");
    }
    return MD_OK;
}

static md_status trace_body(md_tracer *tracer, const md_node *node, const md_task *task,
                            md_device *device, int opset) {
    md_plan *plan = tracer->plan;
    size_t task_count = plan->tasks.count;
    md_device *outer = tracer->bound;
    md_builder builder;
    md_value **results;
    MD_TRY(expand(tracer, task, opset, &builder, &results));
    tracer->bound = device;
    md_status status = substitute(tracer, node, task, &builder, results);
    tracer->bound = outer;
    if (status)
        plan->tasks.count = task_count;
    return status;
}

/* In 16 bits the plain body would round, and overflow, where the fused operators do not. */
static md_status trace_some_body(md_tracer *tracer, const md_node *node, const md_task *task,
                                 md_device *device) {
    const md_array *first = md_task_input(task, 0);
    if (task->view->def->body && first && md_dtype_bits(first->tensor.dtype) > 16) {
        md_status status = trace_body(tracer, node, task, device, PLAIN_OPSET);
        if (!status)
            return MD_OK;
        MD_TRY(md_status_forgive(status));
    }
    return trace_body(tracer, node, task, device, MD_NEWEST_OPSET);
}

/* The host takes everything, since the reference evaluator runs there. */
static md_status try_device(md_tracer *tracer, const md_node *node, md_planned_task *planned,
                            md_device *device) {
    md_task *task = &planned->task;
    md_status refusal = planned->needs_reference ? md_decline("%.*s", MD_STR_ARG(planned->reason))
                                                 : md_task_offer(tracer->plan, task, device);
    if (md_status_code(refusal) != MD_ERR_UNSUPPORTED) {
        tracer->has_fatal_error = tracer->has_fatal_error || refusal;
        return refusal ? refusal : append(tracer, task);
    }
    bool has_parts = task->view->def->body || md_task_has_equivalent(task);
    if (has_parts && !planned->needs_reference && !md_device_is_reference(device)) {
        md_status status = trace_some_body(tracer, node, task, device);
        if (!status || md_status_code(status) == MD_ERR_MEMORY) {
            md_status_free(refusal);
            return status;
        }
        md_status_free(status);
    }
    if (device != tracer->plan->planner->host && !md_device_is_reference(device))
        return refusal;
    md_status_free(refusal);
    task->device = device;
    planned->needs_reference = true;
    return append(tracer, task);
}

static md_status fall_back(md_tracer *tracer, const md_node *node, md_planned_task *planned,
                           const md_device *declined_by, md_str reason) {
    md_tasks *tasks = &tracer->plan->tasks;
    size_t first = tasks->count;
    MD_TRY(try_device(tracer, node, planned, tracer->plan->planner->host));
    for (size_t i = first; i < tasks->count; i++) {
        ((md_planned_task *)tasks->items[i])->declined_by = declined_by;
        ((md_planned_task *)tasks->items[i])->reason = reason;
    }
    return MD_OK;
}

static md_status place(md_tracer *tracer, const md_node *node, md_planned_task *planned) {
    if (tracer->bound)
        return try_device(tracer, node, planned, tracer->bound);
    md_device_list devices;
    md_status status = md_task_candidates(tracer->plan, &planned->task, &devices);
    tracer->has_fatal_error = status != MD_OK;
    MD_TRY(status);
    md_str reason = {0};
    for (size_t i = 0; i < devices.count; i++) {
        md_status refusal = try_device(tracer, node, planned, devices.items[i]);
        if (md_status_code(refusal) != MD_ERR_UNSUPPORTED)
            return refusal;
        MD_TRY(i == 0 ? md_status_keep_reason(refusal, tracer->arena, &reason)
                      : md_status_forgive(refusal));
    }
    return fall_back(tracer, node, planned, devices.items[0], reason);
}

/* An If whose condition follows from sizes is just its branch. */
static md_status inline_branch(md_tracer *tracer, const md_node *node) {
    md_traced *condition;
    if (!md_node_is(node, "onnx.If") || !md_node_input(node, 0) || tracer->depth >= MD_MAX_NESTING)
        return md_decline("it is control flow");
    MD_TRY(md_tracer_read(tracer, node->inputs[0], &condition));
    const md_tensor *tensor = &condition->array.tensor;
    if (!condition->array.is_constant || tensor->dtype != MD_BOOL || tensor->count != 1)
        return md_decline("it is control flow");
    const char *name = md_tensor_int(tensor, 0) ? "then_branch" : "else_branch";
    const md_graph *branch = md_attr_graph(md_attrs_find(&node->attrs, name));
    if (!branch || branch->inputs.count || branch->exit->input_count < node->output_count)
        return md_decline("its branch does not fit it");
    md_nodes order;
    md_status status = md_graph_order(branch, tracer->arena, &order);
    tracer->depth++;
    for (size_t i = 0; !status && i < order.count; i++)
        status = md_tracer_add_node(tracer, order.items[i]);
    tracer->depth--;
    MD_TRY(status);
    MD_TRY(md_tracer_forward(tracer, node, branch->exit->inputs));
    MD_PUSH(tracer->arena, &tracer->plan->folded, node);
    return MD_OK;
}

/* A table of floats that follows from sizes, such as a mask or rotary angles, is left to the device
 * that its node is meant for, if that takes it: folding would compute it in plain C, and upload it,
 * for each new shape. A short list may yet decide a shape, and is always folded. */
static md_status try_table_on_device(md_tracer *tracer, const md_node *node,
                                     md_planned_task *planned, bool *out_is_placed) {
    enum { LONGEST_LIST = 16 };
    md_task *task = &planned->task;
    const md_array *table = md_task_output(task, 0);
    *out_is_placed = false;
    if (tracer->origin || planned->needs_reference || md_task_is_reshape(task) || !table ||
        task->output_count > 1 || !md_dtype_is_float(table->tensor.dtype) ||
        table->tensor.count <= LONGEST_LIST || !md_tracer_depends_on_sizes_alone(tracer, node))
        return MD_OK;
    md_device_list devices;
    md_status status = md_task_candidates(tracer->plan, task, &devices);
    if (status || devices.items[0] == tracer->plan->planner->host)
        return md_status_forgive(status);
    status = md_task_offer(tracer->plan, task, devices.items[0]);
    *out_is_placed = !status;
    return status ? md_status_forgive(status) : append(tracer, task);
}

md_status md_tracer_add_node(md_tracer *tracer, const md_node *node) {
    if (md_node_has_references(node))
        return md_decline("an attribute depends on the function's caller");
    if (md_node_has_subgraphs(node))
        return inline_branch(tracer, node);
    md_planned_task *planned;
    bool is_placed, is_folded;
    MD_TRY(create_task(tracer, node, &planned));
    md_task *task = &planned->task;
    if (task->view->def->body)
        MD_TRY(check_against_body(tracer, task));
    MD_TRY(try_table_on_device(tracer, node, planned, &is_placed));
    if (is_placed)
        return MD_OK;
    MD_TRY(md_tracer_fold(tracer, node, task, &is_folded));
    if (is_folded && !tracer->origin)
        MD_PUSH(tracer->arena, &tracer->plan->folded, node);
    if (is_folded)
        return MD_OK;
    if (md_task_is(task, "onnx.Split") && !planned->needs_reference)
        return split_into_slices(tracer, node, task);
    return place(tracer, node, planned);
}
