/* Infers nodes one by one, and graphs in an order of execution. */
#include "ir/infer/driver.h"
#include "ir/walk.h"

/* The work that loops and calls may add: this much, and so much for each node of the model. */
enum { SPARE_VISITS = 200000, VISITS_PER_NODE = 16 };

const md_type md_type_absent = {.rank = MD_RANK_UNKNOWN};

md_status md_driver_set_fact(const md_driver *driver, md_value *value, md_fact fact) {
    MD_TRY(md_type_freshen(driver->arena, driver->model->dims, &fact.type));
    if (driver->frame)
        MD_PUSH(driver->arena, &driver->frame->saved, (md_saved_fact){value, value->fact});
    value->fact = fact;
    return MD_OK;
}

static md_status report(const md_driver *driver, md_finding_kind kind, const md_node *node,
                        const char *message) {
    if (!driver->findings)
        return MD_OK;
    md_finding finding = {kind, node};
    MD_TRY(md_str_copy(driver->findings_arena, md_str_of(message), &finding.message));
    MD_PUSH(driver->findings_arena, driver->findings, finding);
    return MD_OK;
}

static md_status check_declared(const md_driver *driver, const md_value *value,
                                const md_type *declared) {
    if (!driver->findings || driver->frame || !md_type_conflicts(declared, value->fact.type))
        return MD_OK;
    md_arena *arena = driver->findings_arena;
    md_str said, inferred, message;
    MD_TRY(md_type_describe(arena, declared, &said));
    MD_TRY(md_type_describe(arena, value->fact.type, &inferred));
    MD_TRY(md_str_format(arena, &message, "'%.*s' is declared as %.*s, and is %.*s",
                         MD_STR_ARG(value->name), MD_STR_ARG(said), MD_STR_ARG(inferred)));
    return report(driver, MD_FINDING_CONTRADICTION, value->producer, message.data);
}

/* Gives each input its declared type. */
static md_status seed_inputs(const md_driver *driver, md_graph *graph) {
    for (size_t i = 0; i < graph->inputs.count; i++) {
        md_value *value = graph->inputs.items[i];
        const md_type *declared = graph->input_ports.items[i].declared;
        md_fact fact = {.tensor = md_value_is_frozen(value) ? value->initializer : NULL};
        if (fact.tensor || (value->initializer && !declared))
            MD_TRY(md_type_of_tensor(driver->arena, value->initializer, &fact.type));
        else
            MD_TRY(md_type_of_declared(driver->arena, driver->model,
                                       declared ? declared : value->declared, &fact.type));
        MD_TRY(md_driver_set_fact(driver, value, fact));
    }
    return MD_OK;
}

static md_status infer_other_subgraphs(const md_driver *driver, md_infer *infer) {
    md_graphs graphs = {0};
    MD_TRY(md_node_collect_subgraphs(infer->view->node, infer->scratch, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        MD_TRY(seed_inputs(driver, graphs.items[i]));
        MD_TRY(md_driver_infer_graph(driver, graphs.items[i]));
    }
    return MD_OK;
}

static md_status dispatch(const md_driver *driver, md_infer *infer, bool *out_is_opaque) {
    const md_view *view = infer->view;
    const md_function *function = view->def ? NULL : md_node_function(view->node);
    if (function)
        return md_driver_infer_call(driver, function, infer);
    if (view->def)
        MD_TRY(md_infer_start(infer));
    if (md_node_has_subgraphs(view->node)) {
        bool is_handled = false;
        if (view->def)
            MD_TRY(md_driver_infer_control(driver, infer, &is_handled));
        if (is_handled)
            return MD_OK;
        MD_TRY(infer_other_subgraphs(driver, infer));
    }
    *out_is_opaque = !view->def || !md_view_has_inference(view);
    if (view->def)
        MD_TRY(md_infer_by_definition(infer));
    /* A definition may state a shape, and leave the element type to its body. */
    bool is_typed = infer->output_count == 0 || infer->outputs[0].type->dtype;
    if (!view->def || !view->def->body || (!*out_is_opaque && is_typed))
        return MD_OK;
    *out_is_opaque = false;
    return md_infer_by_body(infer);
}

/* Fills `outputs`, which start unknown. */
static md_status compute(const md_driver *driver, md_arena *scratch, md_node *node,
                         md_fact *outputs, bool *out_is_opaque) {
    if (driver->frame)
        MD_TRY(md_function_resolve_node(driver->frame->function, driver->frame->attrs,
                                        driver->arena, node, &node));
    else if (md_node_has_references(node))
        return MD_OK;
    const md_view *view;
    MD_TRY(md_node_view(driver->arena, node, &view));
    const md_fact **inputs;
    MD_NEW(scratch, inputs, view->input_count);
    for (size_t i = 0; i < view->input_count; i++) {
        if (view->inputs[i] && view->inputs[i]->fact.type != &md_type_absent)
            inputs[i] = &view->inputs[i]->fact;
    }
    md_infer infer = {
        driver->arena, scratch, driver->model->dims, view, view->input_count, node->output_count,
        inputs,        outputs};
    MD_TRY(dispatch(driver, &infer, out_is_opaque));
    return md_dim_pool_status(driver->model->dims);
}

static md_status start_outputs(md_arena *scratch, const md_node *node, md_fact **out_outputs) {
    MD_NEW(scratch, *out_outputs, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        (*out_outputs)[i].type = &md_type_unknown;
    return MD_OK;
}

static const md_type *declared_type(const md_value *value) {
    for (const md_use *use = value->uses; use && !value->declared; use = use->next) {
        if (use->node == value->graph->exit)
            return value->graph->output_ports[md_use_index(use)].declared;
    }
    return value->declared;
}

/* A declaration may be stale, so it counts only where inference has nothing to say. */
static md_status fill_from_declared(const md_driver *driver, const md_value *value, bool is_opaque,
                                    md_fact *fact) {
    const md_type *type = fact->type;
    bool is_blank = type->kind == MD_TYPE_UNKNOWN ||
                    (type->kind == MD_TYPE_TENSOR && type->rank == MD_RANK_UNKNOWN &&
                     (is_opaque || !type->dtype));
    const md_type *declared = is_blank && !driver->frame ? declared_type(value) : NULL;
    if (!declared || md_type_conflicts(declared, type) || (type->dtype && !declared->dtype))
        return MD_OK;
    return md_type_of_declared(driver->arena, driver->model, declared, &fact->type);
}

/* A faulty node keeps its element types. */
static md_status absorb_fault(const md_driver *driver, md_node *node, md_status fault,
                              md_fact *outputs) {
    if (md_status_code(fault) == MD_ERR_MEMORY)
        return fault;
    md_status status = report(driver, MD_FINDING_FAULT, node, md_status_message(fault));
    md_status_free(fault);
    MD_TRY(status);
    for (size_t i = 0; i < node->output_count; i++) {
        const md_type *type = outputs[i].type;
        outputs[i] = (md_fact){&md_type_unknown};
        if (type->kind == MD_TYPE_TENSOR)
            MD_TRY(md_type_tensor(driver->arena, type->dtype, MD_RANK_UNKNOWN, NULL,
                                  &outputs[i].type));
    }
    return MD_OK;
}

static md_status infer_in_graph(const md_driver *driver, md_arena *scratch, md_node *node) {
    md_fact *outputs;
    bool is_opaque = false;
    MD_TRY(start_outputs(scratch, node, &outputs));
    md_status fault = compute(driver, scratch, node, outputs, &is_opaque);
    bool is_faulty = fault != MD_OK;
    if (is_faulty)
        MD_TRY(absorb_fault(driver, node, fault, outputs));
    else if (is_opaque)
        MD_TRY(report(driver, MD_FINDING_OPAQUE, node, "nothing says what shapes it gives"));
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *value = node->outputs[i];
        if (!value)
            continue;
        if (!is_faulty)
            MD_TRY(fill_from_declared(driver, value, is_opaque, &outputs[i]));
        MD_TRY(md_driver_set_fact(driver, value, outputs[i]));
        MD_TRY(check_declared(driver, value, value->declared));
        for (int axis = 0; node->graph == driver->model->graph && axis < value->fact.type->rank;
             axis++)
            md_dim_note_size(driver->model->dims, value->fact.type->dims[axis]);
    }
    return MD_OK;
}

static md_status infer_nodes(const md_driver *driver, md_graph *graph, md_arena *lasting,
                             md_arena *scratch) {
    md_nodes order = {0};
    MD_TRY(md_graph_order(graph, lasting, &order));
    *driver->visits_left -= (int64_t)order.count + 1;
    for (size_t i = 0; i < order.count; i++) {
        MD_TRY(infer_in_graph(driver, scratch, order.items[i]));
        md_arena_reset(scratch);
    }
    for (size_t i = 0; i < graph->exit->input_count; i++) {
        const md_value *value = graph->exit->inputs[i];
        const md_type *declared = graph->output_ports[i].declared;
        if (value && !md_type_identical(declared, value->declared))
            MD_TRY(check_declared(driver, value, declared));
    }
    return MD_OK;
}

md_status md_driver_infer_graph(const md_driver *driver, md_graph *graph) {
    md_driver inner = *driver;
    if (++inner.depth > 2 * MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "subgraphs and calls are nested too deeply");
    md_arena lasting, scratch;
    md_arena_init(&lasting, driver->model->arena.allocator);
    md_arena_init(&scratch, driver->model->arena.allocator);
    md_status status = infer_nodes(&inner, graph, &lasting, &scratch);
    md_arena_deinit(&scratch);
    md_arena_deinit(&lasting);
    return status;
}

static int64_t visit_budget(const md_model *model) {
    return SPARE_VISITS + VISITS_PER_NODE * (int64_t)model->node_count;
}

/* A rewrite leaves each value as it was, so what was proved of it before still holds. */
static md_status keep_known(md_arena *arena, md_fact old, md_fact *fact) {
    const md_type *type = fact->type;
    if (old.type->kind == MD_TYPE_UNKNOWN || md_type_conflicts(old.type, type))
        return MD_OK;
    if (type->kind == MD_TYPE_UNKNOWN ||
        (type->kind == MD_TYPE_TENSOR && type->rank == MD_RANK_UNKNOWN && old.type->dtype)) {
        *fact = old;
        return MD_OK;
    }
    if (type->kind != MD_TYPE_TENSOR || type->rank != old.type->rank)
        return MD_OK;
    md_dim dims[MD_MAX_RANK];
    bool has_changed = false;
    for (int axis = 0; axis < type->rank; axis++) {
        bool is_lost = md_dim_is_unknown(type->dims[axis]);
        dims[axis] = is_lost ? old.type->dims[axis] : type->dims[axis];
        has_changed = has_changed || is_lost;
    }
    return has_changed ? md_type_tensor(arena, type->dtype, type->rank, dims, &fact->type) : MD_OK;
}

static md_status infer_alone(const md_driver *driver, md_arena *scratch, md_node *node) {
    md_fact *outputs;
    bool is_opaque = false;
    MD_TRY(start_outputs(scratch, node, &outputs));
    MD_TRY(compute(driver, scratch, node, outputs, &is_opaque));
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *value = node->outputs[i];
        if (!value)
            continue;
        const md_type *before = value->fact.type;
        MD_TRY(keep_known(driver->arena, value->fact, &outputs[i]));
        MD_TRY(fill_from_declared(driver, value, is_opaque, &outputs[i]));
        MD_TRY(md_driver_set_fact(driver, value, outputs[i]));
        /* Readers' views last as long as the type has the same address. */
        if (md_type_identical(before, value->fact.type))
            value->fact.type = before;
    }
    return MD_OK;
}

md_status md_infer_node(md_arena *arena, md_node *node) {
    md_model *model = node->graph->model;
    int64_t visits_left = visit_budget(model);
    md_driver driver = {.model = model, .arena = arena, .visits_left = &visits_left};
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = infer_alone(&driver, &scratch, node);
    md_arena_deinit(&scratch);
    return status;
}

static bool note_bounds_between(md_dim_pool *dims, const md_type *a, const md_type *b) {
    bool has_learned = false;
    for (int back = 1; back <= a->rank && back <= b->rank; back++)
        has_learned |=
            md_dim_note_broadcast(dims, a->dims[a->rank - back], b->dims[b->rank - back]);
    return has_learned;
}

/* A table of 512 positions, cut to length L and added to L tokens, proves that L is at most 512
 * in every run that succeeds. Knowing that makes the cut's size L too. */
static bool note_bounds(const md_model *model) {
    bool has_learned = false;
    for (const md_node *node = model->graph->first; node; node = node->next) {
        bool broadcasts =
            node->opset >= 7 && (md_node_is(node, "onnx.Add") || md_node_is(node, "onnx.Mul") ||
                                 md_node_is(node, "onnx.Where"));
        if (!broadcasts || node->input_count > 3 || !md_node_has_readers(node))
            continue;
        for (size_t i = 0; i < node->input_count * node->input_count; i++) {
            const md_value *a = node->inputs[i / node->input_count];
            const md_value *b = node->inputs[i % node->input_count];
            if (a && b)
                has_learned |= note_bounds_between(model->dims, a->fact.type, b->fact.type);
        }
    }
    return has_learned;
}

md_status md_infer_model_findings(md_model *model, md_arena *arena, md_findings *out_findings) {
    int64_t visits_left = visit_budget(model);
    md_driver driver = {model, &model->arena, NULL, out_findings, arena, &visits_left};
    *out_findings = (md_findings){0};
    md_dim_forget_sizes(model->dims);
    MD_TRY(seed_inputs(&driver, model->graph));
    MD_TRY(md_driver_infer_graph(&driver, model->graph));
    if (note_bounds(model)) {
        out_findings->count = 0;
        visits_left = visit_budget(model);
        MD_TRY(md_driver_infer_graph(&driver, model->graph));
    }
    /* A body by itself knows little but its constants. Its faults show where it is called. */
    driver.findings = NULL;
    for (size_t i = 0; i < model->functions.count; i++)
        MD_TRY(md_driver_infer_graph(&driver, model->functions.items[i]->body));
    return md_dim_pool_status(model->dims);
}

static md_status infer_and_warn(md_model *model, md_arena *scratch) {
    md_findings findings;
    MD_TRY(md_infer_model_findings(model, scratch, &findings));
    md_map said = {0};
    for (size_t i = 0; i < model->warnings.count; i++)
        MD_TRY(md_map_put(&said, scratch, model->warnings.items[i], model));
    for (size_t i = 0; i < findings.count; i++) {
        const md_finding *finding = &findings.items[i];
        md_str text = finding->message;
        if (finding->kind == MD_FINDING_FAULT)
            MD_TRY(md_str_format(scratch, &text, "node '%.*s' (%.*s): %.*s",
                                 MD_STR_ARG(finding->node->id), MD_STR_ARG(finding->node->op),
                                 MD_STR_ARG(finding->message)));
        if (finding->kind == MD_FINDING_FAULT && finding->node->line)
            MD_TRY(md_str_format(scratch, &text, "line %u: %s", finding->node->line, text.data));
        if (finding->kind != MD_FINDING_OPAQUE && !md_map_get(&said, text))
            MD_TRY(md_model_warn(model, "%.*s", MD_STR_ARG(text)));
    }
    return MD_OK;
}

md_status md_infer_model(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = infer_and_warn(model, &scratch);
    md_arena_deinit(&scratch);
    return status;
}
