#include "ir/check.h"

#include "base/reason.h"
#include "ir/conform.h"
#include "ir/domain.h"
#include "ir/infer.h"
#include "ir/opdef/apply.h"

/* The faults of one node, as they are found. */
typedef struct inspection {
    md_arena *scratch;
    md_node *node;
    md_strs faults;
} inspection;

static bool is_lowered_by_rules(md_str op) {
    md_str type = op;
    md_str domain = md_str_cut(&type, '.');
    return (type.size && md_domain_is_imported(domain)) || md_str_starts_with(op, "com.microsoft.");
}

/* Takes `status`, and makes a fault of it. */
static md_status note(inspection *inspection, md_status status) {
    if (!status)
        return MD_OK;
    md_str message;
    MD_TRY(md_status_keep_reason(status, inspection->scratch, &message));
    MD_PUSH(inspection->scratch, &inspection->faults, message);
    return MD_OK;
}

static md_status check_signature(inspection *inspection, const md_view *view) {
    const md_node *node = inspection->node;
    const md_opdef *def;
    MD_TRY(md_opdefs_find(node->graph->model->opdefs, node->op, &def));
    MD_TRY(note(inspection, md_opdef_require_opset(def, node->opset)));
    md_conformance check = {
        .signature = view->own, .faults = &inspection->faults, .arena = inspection->scratch};
    md_operands inputs = {.count = node->input_count, .values = node->inputs};
    md_attrs attrs;
    MD_TRY(md_attrs_copy(inspection->scratch, &node->attrs, &attrs));
    MD_TRY(md_attrs_coerce(inspection->scratch, view->own, &attrs));
    MD_TRY(md_conform_arity(&check, inputs, node->output_count));
    MD_TRY(md_conform_types(&check, inputs));
    MD_TRY(md_conform_attrs(&check, &attrs));
    MD_TRY(md_conform_chosen_type(&check, &attrs));
    /* A validator may trip over what was just reported. */
    md_status status = md_view_validate(inspection->scratch, view, &inspection->faults);
    return inspection->faults.count ? md_status_forgive(status) : note(inspection, status);
}

static md_status inspect(inspection *inspection, md_check_report *report) {
    md_node *node = inspection->node;
    md_model *model = node->graph->model;
    const md_view *view;
    MD_TRY(md_node_view(&model->arena, node, &view));
    report->node_count++;
    if (view->def)
        return check_signature(inspection, view);
    if (md_node_function(node))
        return MD_OK;
    if (!is_lowered_by_rules(node->op))
        return note(inspection, md_opdefs_unknown(model->opdefs, MD_ERR_INVALID, node->op));
    report->unchecked_count++;
    return MD_OK;
}

typedef struct checker {
    md_arena *arena;
    md_arena scratch;
    md_findings *findings_by_serial; /* Of inference, for each node. */
    md_check_report *report;
} checker;

static md_status check_node(checker *checker, md_node *node) {
    md_arena_reset(&checker->scratch);
    inspection inspection = {&checker->scratch, node};
    MD_TRY(inspect(&inspection, checker->report));
    for (size_t i = 0; i < inspection.faults.count; i++) {
        md_fault fault = {node};
        MD_TRY(md_str_copy(checker->arena, inspection.faults.items[i], &fault.message));
        MD_PUSH(checker->arena, &checker->report->faults, fault);
    }
    /* Inference stops at the first of those faults, and would only repeat it. */
    const md_findings *findings = &checker->findings_by_serial[node->serial];
    for (size_t i = 0; inspection.faults.count == 0 && i < findings->count; i++)
        MD_PUSH(checker->arena, &checker->report->faults,
                (md_fault){node, findings->items[i].message});
    return MD_OK;
}

static md_status check_model(checker *checker, md_model *model) {
    md_findings findings;
    MD_TRY(md_infer_model_findings(model, checker->arena, &findings));
    MD_NEW(checker->arena, checker->findings_by_serial, model->node_count);
    for (size_t i = 0; i < findings.count; i++) {
        md_finding finding = findings.items[i];
        if (!finding.node)
            MD_PUSH(checker->arena, &checker->report->faults, (md_fault){NULL, finding.message});
        else if (finding.kind != MD_FINDING_OPAQUE)
            MD_PUSH(checker->arena, &checker->findings_by_serial[finding.node->serial], finding);
    }
    md_graphs graphs = {0};
    MD_TRY(md_model_graphs(model, checker->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        for (md_node *node = graphs.items[i]->first; node; node = node->next)
            MD_TRY(check_node(checker, node));
    return MD_OK;
}

md_status md_model_check(md_model *model, md_arena *arena, md_check_report *out_report) {
    *out_report = (md_check_report){0};
    checker checker = {.arena = arena, .report = out_report};
    md_arena_init(&checker.scratch, arena->allocator);
    md_status status = check_model(&checker, model);
    md_arena_deinit(&checker.scratch);
    return status;
}

static md_status warn_if_unknown(md_model *model, const md_node *node, md_arena *scratch,
                                 md_map *seen) {
    if (md_map_get(seen, node->op))
        return MD_OK;
    MD_TRY(md_map_put(seen, scratch, node->op, node));
    const md_opdef *def;
    MD_TRY(md_opdefs_find(model->opdefs, node->op, &def));
    if (def || md_node_function(node) || is_lowered_by_rules(node->op))
        return MD_OK;
    inspection found = {scratch};
    MD_TRY(note(&found, md_opdefs_unknown(model->opdefs, MD_ERR_INVALID, node->op)));
    return md_model_warn(model, "node '%.*s' is kept as it is: %s", MD_STR_ARG(node->id),
                         found.faults.items[0].data);
}

md_status md_model_warn_of_unknown_operators(md_model *model, md_arena *scratch) {
    md_graphs graphs = {0};
    md_map seen = {0};
    MD_TRY(md_model_graphs(model, scratch, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        for (const md_node *node = graphs.items[i]->first; node; node = node->next)
            MD_TRY(warn_if_unknown(model, node, scratch, &seen));
    return MD_OK;
}
