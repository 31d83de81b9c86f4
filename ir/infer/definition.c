/* What an operator's definition says of its outputs: by C, by expressions, or by its body. */
#include "ir/expr/body.h"
#include "ir/infer/driver.h"
#include "ir/opdef/apply.h"

static bool may_be_container(const md_port_def *port) {
    for (size_t i = MD_CONTAINER_TENSOR + 1; port && i < MD_CONTAINER_COUNT; i++) {
        if (port->types.dtypes[i])
            return true;
    }
    return false;
}

md_status md_infer_start(md_infer *infer) {
    const md_view *view = infer->view;
    MD_TRY(md_view_check(view, infer->inputs));
    for (size_t i = 0; i < infer->output_count; i++) {
        md_dtype dtype = md_view_output_dtype(view, infer->inputs, i);
        if (dtype || !may_be_container(md_ports_at(&view->own->outputs, i)))
            MD_TRY(md_type_tensor(infer->arena, dtype, MD_RANK_UNKNOWN, NULL,
                                  &infer->outputs[i].type));
    }
    return MD_OK;
}

bool md_view_has_inference(const md_view *view) {
    return (view->def->code && view->def->code->infer) || md_view_states_shapes(view);
}

static bool has_expressions(const md_view *view) {
    for (size_t i = 0; i < view->attrs.count; i++) {
        const md_attr_def *attr = md_signature_attr(view->layout, view->attrs.items[i].name);
        if (attr && attr->validator)
            return true;
    }
    return view->def->is_semantic || md_view_states_shapes(view);
}

md_status md_infer_by_definition(md_infer *infer) {
    const md_op_code *code = infer->view->def->code;
    if (has_expressions(infer->view))
        MD_TRY(md_view_infer_shapes(infer->arena, infer->view, infer->inputs, infer->outputs));
    return code && code->infer ? code->infer(infer) : MD_OK;
}

md_status md_infer_by_body(md_infer *infer) {
    const md_view *view = infer->view;
    md_builder builder = {.arena = infer->scratch,
                          .graph = view->node->graph,
                          .opset = MD_NEWEST_OPSET,
                          .expands = true};
    md_value **inputs, **results;
    MD_NEW(infer->scratch, inputs, infer->input_count);
    MD_NEW(infer->scratch, results, infer->output_count);
    for (size_t i = 0; i < infer->input_count; i++)
        inputs[i] = md_infer_has(infer, i) ? view->inputs[i] : NULL;
    md_status status = md_body_expand(&builder, view, inputs, results);
    /* A body may need more of its inputs than is known yet, and that is no fault of the node. */
    if (md_status_code(status) == MD_ERR_UNSUPPORTED)
        return md_status_forgive(status);
    MD_TRY(status);
    for (size_t i = 0; i < infer->output_count; i++) {
        if (results[i])
            MD_TRY(md_fact_copy(infer->arena, results[i]->fact, &infer->outputs[i]));
    }
    return MD_OK;
}

md_status md_infer_facts(md_arena *arena, const md_view *view, const md_fact *const *inputs,
                         md_fact *outputs) {
    const md_node *node = view->node;
    md_dim_pool *dims = node->graph->model->dims;
    md_infer infer = {arena,  arena,  dims, view, view->input_count, node->output_count,
                      inputs, outputs};
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = (md_fact){&md_type_unknown};
    if (!view->def)
        return MD_OK;
    MD_TRY(md_infer_start(&infer));
    size_t overflows = md_dim_pool_overflows(dims);
    MD_TRY(md_infer_by_definition(&infer));
    /* A kernel relies on its outputs' sizes, and an overflow has left them open. */
    for (size_t i = 0; i < node->output_count && md_dim_pool_overflows(dims) != overflows; i++) {
        int64_t count;
        if (!md_type_count(outputs[i].type, &count))
            return md_error(MD_ERR_LIMIT, "output %zu would be too large", i);
    }
    return md_dim_pool_status(dims);
}
