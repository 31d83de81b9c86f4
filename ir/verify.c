#include "ir/verify.h"

#include "ir/model.h"
#include "ir/walk.h"

static bool is_defined(const md_value *value) {
    if (value->producer)
        return value->producer->is_attached && value->producer->graph == value->graph &&
               md_node_output(value->producer, value->index) == value;
    return value->is_input || value->previous_constant || value->graph->first_constant == value;
}

static md_status verify_inputs(const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const md_value *input = node->inputs[i];
        if (input && (!is_defined(input) || node->uses[i].node != node))
            return md_error(MD_ERR_INVALID, "the value '%.*s' is never defined",
                            MD_STR_ARG(input->name));
        if (input && !md_graph_encloses(input->graph, node->graph))
            return md_error(MD_ERR_INVALID, "the value '%.*s' belongs to another graph",
                            MD_STR_ARG(input->name));
    }
    return MD_OK;
}

static md_status verify_model(const md_model *model, md_arena *scratch) {
    md_graphs graphs;
    MD_TRY(md_model_graphs(model, scratch, &graphs));
    md_map ids = {0};
    for (size_t i = 0; i < graphs.count; i++) {
        const md_graph *graph = graphs.items[i];
        MD_TRY(md_map_reserve(&ids, scratch, graph->node_count));
        for (const md_node *node = graph->first; node; node = node->next) {
            MD_TRY_IN(verify_inputs(node), "node '%.*s'", MD_STR_ARG(node->id));
            if (md_map_get(&ids, node->id))
                return md_error(MD_ERR_INVALID, "two nodes have the id '%.*s'",
                                MD_STR_ARG(node->id));
            MD_TRY(md_map_put(&ids, scratch, node->id, node));
        }
        MD_TRY_IN(verify_inputs(graph->exit), "the outputs of '%.*s'", MD_STR_ARG(graph->name));
        md_nodes order;
        MD_TRY(md_graph_order(graph, scratch, &order));
    }
    return MD_OK;
}

md_status md_model_verify(const md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = verify_model(model, &scratch);
    md_arena_deinit(&scratch);
    return status;
}
