#include "patterns/expand.h"

#include "ir/expr/body.h"
#include "ir/model.h"
#include "ir/walk.h"
#include "patterns/patch.h"

bool md_view_leaves_as_body(const md_view *view) {
    const md_opdef *def = view->def;
    return def && def->is_semantic && def->body && !def->binds.size &&
           !md_node_function(view->node);
}

static md_status expand_node(md_node *node, md_arena *scratch) {
    const md_view *view;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &view));
    if (!md_view_leaves_as_body(view))
        return MD_OK;
    md_patch patch = md_patch_for(node, scratch);
    patch.builder.expands = true;
    md_value **values;
    MD_NEW(scratch, values, node->output_count);
    MD_TRY(md_body_expand(&patch.builder, view, view->inputs, values));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && values[i])
            MD_TRY(md_patch_replace(&patch, node->outputs[i], values[i]));
    MD_TRY(md_patch_check(&patch, false));
    return md_patch_apply(&patch);
}

static md_status expand_all(md_model *model, md_arena *arena, md_arena *scratch) {
    md_graphs graphs;
    MD_TRY(md_model_graphs(model, arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        md_nodes order;
        MD_TRY(md_graph_order(graphs.items[i], arena, &order));
        for (size_t j = 0; j < order.count; j++) {
            md_node *node = order.items[j];
            md_arena_reset(scratch);
            if (node->is_attached)
                MD_TRY_IN(expand_node(node, scratch), "node '%.*s' (%.*s)", MD_STR_ARG(node->id),
                          MD_STR_ARG(node->op));
        }
    }
    return MD_OK;
}

md_status md_model_expand(md_model *model) {
    md_arena arena;
    md_arena scratch;
    md_arena_init(&arena, model->arena.allocator);
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = expand_all(model, &arena, &scratch);
    md_arena_deinit(&scratch);
    md_arena_deinit(&arena);
    return status;
}
