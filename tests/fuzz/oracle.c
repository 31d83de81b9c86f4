/* Runs a model on samples, to find what is wrong without a crash. */
#include "tests/fuzz/fuzz.h"

#include "ir/compare.h"
#include "ir/eval.h"
#include "ir/view.h"

enum { MOST_SAMPLE_ELEMENTS = 4096 };

static md_status check_facts(void *arena, const md_node *node, const md_object *results) {
    for (size_t i = 0; i < node->output_count; i++) {
        const md_type *seen;
        if (!node->outputs[i] || results[i].kind != MD_TYPE_TENSOR)
            continue;
        MD_TRY(md_type_of_object(arena, results[i], &seen));
        if (md_type_conflicts(node->outputs[i]->fact.type, seen))
            fuzz_require(md_error(MD_ERR_MISMATCH, "%.*s", MD_STR_ARG(node->op)),
                         "a result contradicts its inferred type");
    }
    return MD_OK;
}

/* Whether it has no known fault, gives the same results each time, and declares nothing that
 * inference might have taken on trust. */
static bool is_predictable(const md_model *model) {
    for (const md_node *node = model->graph->first; node; node = node->next) {
        if (!node->view || !node->view->def || !node->view->def->is_builtin ||
            node->view->is_random)
            return false;
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i] && node->outputs[i]->declared)
                return false;
    }
    return !model->warnings.count;
}

static md_status evaluate(md_arena *arena, const md_graph *graph, const fuzz_trial *trial,
                          md_object **out_outputs) {
    double steps = 1e6;
    const md_eval_limits limits = {1 << 16, 32, 1 << 24, &steps};
    const md_eval_watcher watcher = {check_facts, arena};
    MD_NEW(arena, *out_outputs, graph->exit->input_count);
    return md_eval_graph(arena, graph, trial->inputs, &limits, trial->is_binding ? &watcher : NULL,
                         *out_outputs);
}

static md_status sample_and_run(md_arena *arena, const md_graph *graph, md_spread spread,
                                fuzz_trial *trial) {
    md_sampler sampler = {arena, {1}, {2, 3, 1}, spread, MOST_SAMPLE_ELEMENTS};
    MD_NEW(arena, trial->inputs, graph->inputs.count);
    for (; trial->input_count < graph->inputs.count; trial->input_count++)
        MD_TRY(md_sample(&sampler, graph->inputs.items[trial->input_count], NULL,
                         &trial->inputs[trial->input_count]));
    return evaluate(arena, graph, trial, &trial->outputs);
}

md_status fuzz_try(md_arena *arena, const md_model *model, md_spread spread,
                   fuzz_trial *out_trial) {
    *out_trial = (fuzz_trial){.is_binding = is_predictable(model)};
    md_status status = sample_and_run(arena, model->graph, spread, out_trial);
    out_trial->is_binding &= !status;
    return md_status_forgive(status);
}

md_status fuzz_try_again(md_arena *arena, const md_model *model, const fuzz_trial *trial) {
    md_risk risk = MD_RISK_EXACT;
    for (size_t i = 0; i < model->journal.count; i++)
        risk = model->journal.items[i]->risk > risk ? model->journal.items[i]->risk : risk;
    /* A result inherits the types of its source, which hold only where the source runs. */
    if (!trial->is_binding || risk == MD_RISK_HIGH ||
        trial->input_count != model->graph->inputs.count)
        return md_status_forgive(
            sample_and_run(arena, model->graph, MD_SPREAD_POSITIVE, &(fuzz_trial){0}));
    md_object *outputs;
    md_status status = evaluate(arena, model->graph, trial, &outputs);
    if (md_status_code(status) == MD_ERR_LIMIT)
        return md_status_forgive(status);
    fuzz_require(status, "it no longer runs");
    /* With such constants as a fuzzer picks, any rounding may grow without bound. */
    md_comparison comparison = {0};
    for (size_t i = 0; risk == MD_RISK_EXACT && i < model->graph->exit->input_count; i++)
        MD_TRY(md_compare(arena, &comparison, trial->outputs[i], outputs[i]));
    if (comparison.disagreement.size)
        fuzz_require(md_error(MD_ERR_MISMATCH, "%.*s", MD_STR_ARG(comparison.disagreement)),
                     "exact rewrites changed a result");
    return MD_OK;
}
