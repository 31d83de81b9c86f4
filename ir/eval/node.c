/* Runs one node: by a local function, by the operator's C, or by its body. */
#include "ir/eval/evaluator.h"

#include "ir/expr/body.h"
#include "ir/infer.h"
#include "ir/opdef/apply.h"

static md_status call_function(md_evaluator *evaluator, md_arena *scratch, const md_node *node,
                               const md_function *function, const md_object *inputs,
                               md_object *results) {
    md_call call = {function, &node->attrs, evaluator->call};
    evaluator->call = &call;
    md_status status = md_evaluator_run_graph(evaluator, function->body, inputs, node->input_count,
                                              results, node->output_count);
    evaluator->call = call.outer;
    MD_TRY(status);
    for (size_t i = 0; i < node->output_count; i++)
        MD_TRY(md_object_release_with(scratch, results[i]));
    return MD_OK;
}

/* Checks the inputs, and gives what follows from them. */
static md_status infer_outputs(md_arena *scratch, const md_view *view, const md_object *inputs,
                               md_fact **out_facts) {
    const md_fact **facts;
    MD_NEW(scratch, facts, view->input_count);
    for (size_t i = 0; i < view->input_count; i++) {
        if (inputs[i].kind == MD_TYPE_UNKNOWN)
            continue;
        md_fact *fact;
        MD_NEW(scratch, fact, 1);
        MD_TRY(md_type_of_object(scratch, inputs[i], &fact->type));
        fact->tensor = inputs[i].kind == MD_TYPE_TENSOR ? inputs[i].tensor : NULL;
        facts[i] = fact;
    }
    MD_NEW(scratch, *out_facts, view->node->output_count);
    return md_infer_facts(scratch, view, facts, *out_facts);
}

static md_status create_sized_output(md_run *run, size_t index, const md_type *type) {
    if (type->kind != MD_TYPE_TENSOR || type->dtype == MD_DTYPE_UNKNOWN ||
        type->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++) {
        if (!md_dim_is_constant(type->dims[axis]))
            return MD_OK;
        dims[axis] = type->dims[axis].value;
    }
    md_tensor *tensor;
    return md_run_create_output(run, index, type->dtype, type->rank, dims, &tensor);
}

static md_status run_code(md_run *run) {
    const md_view *view = run->view;
    const md_tensor **tensors;
    MD_NEW(run->scratch, tensors, run->input_count);
    for (size_t i = 0; i < run->input_count; i++)
        tensors[i] = run->objects[i].kind == MD_TYPE_TENSOR ? run->objects[i].tensor : NULL;
    run->inputs = tensors;
    MD_NEW(run->scratch, run->outputs, run->output_count);
    /* Control flow has none, since what a subgraph gives is found by running it. */
    if (!view->def->code->infer)
        return view->def->code->run(run);

    md_fact *facts;
    MD_TRY(infer_outputs(run->scratch, view, run->objects, &facts));
    /* An empty tensor needs no work, but a position in a sequence must still be checked. */
    bool has_work = run->input_count > 0 && run->objects[0].kind == MD_TYPE_SEQUENCE;
    for (size_t i = 0; i < run->output_count; i++) {
        MD_TRY(create_sized_output(run, i, facts[i].type));
        has_work = has_work || !run->outputs[i] || run->outputs[i]->count > 0;
    }
    return has_work ? view->def->code->run(run) : MD_OK;
}

static md_status run_body(md_run *run) {
    const md_view *view = run->view;
    md_builder builder = {.arena = run->scratch,
                          .graph = view->node->graph,
                          .opset = MD_NEWEST_OPSET,
                          .expands = true,
                          .folds = true,
                          .fold_limits = &run->evaluator->limits};
    md_value **inputs;
    MD_NEW(run->scratch, inputs, run->input_count);
    for (size_t i = 0; i < run->input_count; i++) {
        if (run->objects[i].kind == MD_TYPE_TENSOR)
            MD_TRY(md_builder_constant(&builder, run->objects[i].tensor, &inputs[i]));
        else if (run->objects[i].kind != MD_TYPE_UNKNOWN)
            return md_error(MD_ERR_UNSUPPORTED, "its body takes tensors, and input %zu is none", i);
    }
    md_value **outputs;
    MD_NEW(run->scratch, outputs, run->output_count);
    MD_TRY(md_body_expand(&builder, view, inputs, outputs));

    /* The builder has left whatever it could not fold, such as a random operator. */
    MD_VEC(md_binding) wanted = {0};
    for (size_t i = 0; i < run->output_count; i++)
        if (outputs[i])
            MD_PUSH(run->scratch, &wanted, (md_binding){outputs[i]});
    MD_TRY(
        md_eval_values(run->scratch, NULL, 0, wanted.items, wanted.count, &run->evaluator->limits));
    for (size_t i = 0, next = 0; i < run->output_count; i++) {
        if (!outputs[i])
            continue;
        md_object result = wanted.items[next++].object;
        if (result.kind != MD_TYPE_TENSOR)
            return md_error(MD_ERR_UNSUPPORTED, "its body's result %zu is no tensor", i);
        MD_TRY(md_heap_copy_tensor(&run->evaluator->heap, result.tensor, &run->results[i]));
        MD_TRY(md_object_release_with(run->scratch, run->results[i]));
    }
    return MD_OK;
}

/* A body broadcasts whatever it is given, so it may outgrow the shape that its readers expect. */
static md_status check_stated_shapes(md_run *run) {
    md_fact *stated;
    if (!md_view_states_shapes(run->view))
        return MD_OK;
    MD_TRY(infer_outputs(run->scratch, run->view, run->objects, &stated));
    for (size_t i = 0; i < run->output_count; i++) {
        const md_type *type;
        md_str given, wanted;
        if (run->results[i].kind != MD_TYPE_TENSOR)
            continue;
        MD_TRY(md_type_of_object(run->scratch, run->results[i], &type));
        if (!md_type_conflicts(type, stated[i].type))
            continue;
        MD_TRY(md_type_describe(run->scratch, type, &given));
        MD_TRY(md_type_describe(run->scratch, stated[i].type, &wanted));
        return md_error(MD_ERR_INVALID, "its inputs make output %zu %s, and its definition says %s",
                        i, given.data, wanted.data);
    }
    return MD_OK;
}

static md_status pay_for_node(const md_evaluator *evaluator, const md_view *view,
                              const md_object *inputs) {
    enum { STEPS_PER_NODE = 50 };
    double steps = STEPS_PER_NODE;
    for (size_t i = 0; evaluator->limits.steps_left && i < view->input_count; i++)
        steps += (double)(inputs[i].tensor ? inputs[i].tensor->count : 0) + (double)inputs[i].count;
    return md_eval_limits_spend(&evaluator->limits, steps);
}

/* A caller may leave out an input of a function or a subgraph, which the view cannot know. */
static md_status check_presence(const md_view *view, const md_object *inputs) {
    for (size_t i = 0; i < view->input_count; i++) {
        const md_port_def *port = md_ports_at(&view->layout->inputs, i);
        bool is_missing = view->inputs[i] && inputs[i].kind == MD_TYPE_UNKNOWN;
        if (is_missing && port && (!port->is_optional || port->is_variadic))
            return md_error(MD_ERR_INVALID, "input '%.*s' has no value", MD_STR_ARG(port->name));
    }
    return MD_OK;
}

md_status md_evaluator_run_node(md_evaluator *evaluator, md_arena *scratch, const md_view *view,
                                const md_object *inputs, md_object *results) {
    const md_node *node = view->node;
    const md_function *function = md_node_function(node);
    MD_TRY(pay_for_node(evaluator, view, inputs));
    if (function)
        return call_function(evaluator, scratch, node, function, inputs, results);
    const md_opdef *def = view->def;
    if (!def)
        return md_error(MD_ERR_UNSUPPORTED, "the operator is unknown");
    bool has_code = def->code && def->code->run;
    if (!has_code && !def->body)
        return md_error(MD_ERR_UNSUPPORTED, "the reference evaluator cannot run this operator");
    MD_TRY(check_presence(view, inputs));

    md_run run = {.scratch = scratch,
                  .view = view,
                  .input_count = view->input_count,
                  .output_count = node->output_count,
                  .objects = inputs,
                  .results = results,
                  .random = &evaluator->random,
                  .evaluator = evaluator};
    MD_TRY(has_code ? run_code(&run) : run_body(&run));
    if (!has_code)
        MD_TRY(check_stated_shapes(&run));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && results[i].kind == MD_TYPE_UNKNOWN)
            return md_error(MD_ERR_UNSUPPORTED, "it gives no output %zu", i);
    return MD_OK;
}
