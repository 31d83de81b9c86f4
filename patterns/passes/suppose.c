#include "patterns/passes/suppose.h"

#include "ir/infer.h"
#include "ir/walk.h"

enum { MOST_NODES = 128 };

typedef struct saved_fact {
    md_value *value;
    md_fact fact;
} saved_fact;

typedef MD_VEC(saved_fact) saved_facts;

static int output_rank(const md_graph *graph, size_t index) {
    const md_value *value = md_node_input(graph->exit, index);
    return value ? value->fact.type->rank : MD_RANK_UNKNOWN;
}

bool md_branches_differ_in_rank(const md_graph *a, const md_graph *b) {
    for (size_t i = 0; i < a->exit->input_count; i++)
        if (output_rank(a, i) != MD_RANK_UNKNOWN && output_rank(b, i) != MD_RANK_UNKNOWN &&
            output_rank(a, i) != output_rank(b, i))
            return true;
    return false;
}

static md_status save(md_arena *arena, md_value *const *values, size_t count, saved_facts *saved) {
    for (size_t i = 0; i < count; i++)
        if (values[i])
            MD_PUSH(arena, saved, (saved_fact){values[i], values[i]->fact});
    return MD_OK;
}

/* Saves every fact that inferring the node may change, and counts the nodes that it visits. */
static md_status save_node(md_arena *arena, const md_node *node, saved_facts *saved,
                           size_t *node_count) {
    md_graphs graphs = {0};
    ++*node_count;
    MD_TRY(save(arena, node->outputs, node->output_count, saved));
    MD_TRY(md_node_collect_subgraphs(node, arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        const md_graph *graph = graphs.items[i];
        MD_TRY(save(arena, graph->inputs.items, graph->inputs.count, saved));
        for (const md_node *inner = graph->first; inner && *node_count <= MOST_NODES;
             inner = inner->next)
            MD_TRY(save_node(arena, inner, saved, node_count));
    }
    return MD_OK;
}

static md_status infer_onward(md_patch *patch, const md_graph *branch, saved_facts *saved,
                              const md_node **out_node) {
    const md_node *root = patch->root;
    MD_TRY(save(patch->scratch, root->outputs, root->output_count, saved));
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i] && md_node_input(branch->exit, i))
            root->outputs[i]->fact = branch->exit->inputs[i]->fact;
    size_t node_count = 0;
    for (md_node *node = root->next; node && !*out_node; node = node->next) {
        MD_TRY(save_node(patch->scratch, node, saved, &node_count));
        if (node_count > MOST_NODES)
            break;
        md_status fault = md_infer_node(patch->builder.arena, node);
        if (fault && md_status_code(fault) == MD_ERR_INVALID && md_node_has_readers(node))
            *out_node = node;
        MD_TRY(md_status_forgive(fault));
    }
    return MD_OK;
}

md_status md_find_fault_after(md_patch *patch, const md_graph *branch, const md_node **out_node) {
    saved_facts saved = {0};
    *out_node = NULL;
    md_status status = infer_onward(patch, branch, &saved, out_node);
    for (size_t i = saved.count; i-- > 0;)
        saved.items[i].value->fact = saved.items[i].fact;
    return status;
}
