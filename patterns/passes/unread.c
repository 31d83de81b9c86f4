/* Constants and functions are not nodes, so no patch is rooted at one that nothing reads. */
#include "patterns/passes/passes.h"

#include "ir/model.h"
#include "ir/walk.h"

static void drop_unread_constants(md_graph *graph) {
    for (md_value *constant = graph->first_constant, *next; constant; constant = next) {
        next = constant->next_constant;
        if (!constant->uses && !constant->is_input)
            md_graph_remove_constant(constant);
    }
}

md_status md_model_drop_unread(md_model *model, md_arena *scratch) {
    md_graphs graphs = {0};
    md_word_map called = {0};
    MD_TRY(md_graph_collect_nested(model->graph, scratch, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        drop_unread_constants(graphs.items[i]);
        for (const md_node *node = graphs.items[i]->first; node; node = node->next) {
            const md_function *function = md_node_function(node);
            if (!function || md_word_map_get(&called, md_word_of(function)))
                continue;
            MD_TRY(md_word_map_put(&called, scratch, md_word_of(function), function));
            MD_TRY(md_graph_collect_nested(function->body, scratch, &graphs));
        }
    }
    for (size_t i = model->functions.count; i-- > 0;)
        if (!md_word_map_get(&called, md_word_of(model->functions.items[i])))
            MD_TRY(md_model_remove_function(model, model->functions.items[i]));
    return MD_OK;
}
