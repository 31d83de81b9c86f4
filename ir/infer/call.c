/* Inference through a call of a local function. */
#include "ir/infer/driver.h"

/* An input that the caller leaves out is left out of every node that reads it. */
static md_status infer_body(const md_driver *inner, md_graph *body, md_infer *infer) {
    for (size_t i = 0; i < body->inputs.count; i++) {
        md_fact fact = md_infer_has(infer, i) ? *infer->inputs[i] : (md_fact){&md_type_absent};
        MD_TRY(md_driver_set_fact(inner, body->inputs.items[i], fact));
    }
    MD_TRY(md_driver_infer_graph(inner, body));
    for (size_t i = 0; i < infer->output_count; i++) {
        const md_value *result = md_node_input(body->exit, i);
        if (result)
            MD_TRY(md_fact_copy(infer->arena, result->fact, &infer->outputs[i]));
    }
    return MD_OK;
}

md_status md_driver_infer_call(const md_driver *driver, const md_function *function,
                               md_infer *infer) {
    for (const md_frame *frame = driver->frame; frame; frame = frame->outer) {
        if (frame->function == function)
            return md_error(MD_ERR_INVALID, "the function calls itself");
    }
    if (*driver->visits_left <= 0)
        return MD_OK;
    md_findings findings = {0};
    md_frame frame = {function, &infer->view->node->attrs, .outer = driver->frame};
    md_driver inner = *driver;
    inner.arena = inner.findings_arena = infer->scratch;
    inner.frame = &frame;
    inner.findings = &findings;
    md_status status = infer_body(&inner, function->body, infer);
    for (size_t i = frame.saved.count; i-- > 0;)
        frame.saved.items[i].value->fact = frame.saved.items[i].fact;
    for (size_t i = 0; !status && i < findings.count; i++) {
        const md_finding *finding = &findings.items[i];
        if (finding->kind == MD_FINDING_FAULT && finding->node->graph == function->body)
            return md_error(MD_ERR_INVALID, "within the function, at node '%.*s': %.*s",
                            MD_STR_ARG(finding->node->id), MD_STR_ARG(finding->message));
    }
    return status;
}
