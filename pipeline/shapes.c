#include "pipeline/shapes.h"

#include "ir/infer.h"
#include "ir/walk.h"

typedef struct tracer {
    md_arena *arena;
    md_shape_trace *trace;
    md_word_map findings;    /* By node: its fault, or that it is opaque. */
    md_word_map input_sizes; /* The nameless sizes of the inputs. */
} tracer;

static bool is_from_inputs(const void *context, md_dim symbol) {
    const tracer *self = context;
    return md_dim_name(symbol).size > 0 ||
           md_word_map_get(&self->input_sizes, md_word_of(symbol.formula));
}

static bool is_known(tracer *self, const md_type *type) {
    if (type->kind != MD_TYPE_TENSOR)
        return type->element && is_known(self, type->element);
    for (int axis = 0; axis < type->rank; axis++) {
        if (!md_dim_all_symbols(type->dims[axis], is_from_inputs, self))
            return false;
    }
    return type->rank != MD_RANK_UNKNOWN;
}

/* Empty where an input had lost its shape already. */
static md_str explain(tracer *self, const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] && !is_known(self, node->inputs[i]->fact.type))
            return (md_str){0};
    }
    const md_finding *finding = md_word_map_get(&self->findings, md_word_of(node));
    if (finding)
        return finding->message;
    if (md_node_has_subgraphs(node))
        return MD_STR("its result depends on how its subgraph runs");
    return MD_STR("its result's shape depends on values that only a run can give");
}

static md_status trace_graph(tracer *self, const md_graph *graph, int depth);

static md_status trace_node(tracer *self, const md_node *node, int depth) {
    md_traced_node traced = {node, depth};
    for (size_t i = 0; i < node->output_count; i++) {
        if (!node->outputs[i])
            continue;
        self->trace->value_count++;
        if (is_known(self, node->outputs[i]->fact.type))
            self->trace->known_count++;
        else if (traced.loss.size == 0)
            traced.loss = explain(self, node);
    }
    /* A fault is the node's own, whatever its inputs lack. */
    const md_finding *finding = md_word_map_get(&self->findings, md_word_of(node));
    if (finding && finding->kind == MD_FINDING_FAULT)
        traced.loss = finding->message;
    MD_PUSH(self->arena, &self->trace->nodes, traced);
    md_graphs subgraphs = {0};
    MD_TRY(md_node_collect_subgraphs(node, self->arena, &subgraphs));
    for (size_t i = 0; i < subgraphs.count; i++)
        MD_TRY(trace_graph(self, subgraphs.items[i], depth + 1));
    return MD_OK;
}

static md_status trace_graph(tracer *self, const md_graph *graph, int depth) {
    md_nodes order = {0};
    MD_TRY(md_graph_order(graph, self->arena, &order));
    for (size_t i = 0; i < order.count; i++)
        MD_TRY(trace_node(self, order.items[i], depth));
    return MD_OK;
}

static md_status note_input(tracer *self, const md_value *input) {
    const md_type *type = input->fact.type;
    for (int axis = 0; axis < type->rank; axis++)
        MD_TRY(md_word_map_put(&self->input_sizes, self->arena,
                               md_word_of(type->dims[axis].formula), input));
    if (!is_known(self, type))
        MD_PUSH(self->arena, &self->trace->vague_inputs, input->name);
    return MD_OK;
}

md_status md_trace_shapes(md_model *model, md_arena *arena, md_shape_trace *out_trace) {
    *out_trace = (md_shape_trace){0};
    tracer self = {arena, out_trace};
    md_findings findings;
    MD_TRY(md_infer_model_findings(model, arena, &findings));
    for (size_t i = 0; i < findings.count; i++) {
        const md_finding *finding = &findings.items[i];
        if (finding->kind == MD_FINDING_CONTRADICTION)
            MD_PUSH(arena, &out_trace->contradictions, finding->message);
        else
            MD_TRY(md_word_map_put(&self.findings, arena, md_word_of(finding->node), finding));
    }
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        MD_TRY(note_input(&self, model->graph->inputs.items[i]));
    return trace_graph(&self, model->graph, 0);
}
