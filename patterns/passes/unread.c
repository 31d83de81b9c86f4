/* Constants and functions are not nodes, so one patch for the whole model takes out those that
 * nothing reads. */
#include "patterns/passes/passes.h"

#include "ir/model.h"
#include "ir/walk.h"

enum { MOST_NAMES_SHOWN = 8 };

static md_status find_unread_constants(md_patch *patch, const md_graph *graph) {
    for (md_value *value = graph->first_constant; value; value = value->next_constant)
        if (!value->uses && !value->is_input)
            MD_PUSH(patch->scratch, &patch->unread_constants, value);
    return MD_OK;
}

static md_status find_unread(md_patch *patch, const md_model *model) {
    md_graphs graphs = {0};
    md_word_map called = {0};
    MD_TRY(md_graph_collect_nested(model->graph, patch->scratch, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        MD_TRY(find_unread_constants(patch, graphs.items[i]));
        for (const md_node *node = graphs.items[i]->first; node; node = node->next) {
            const md_function *function = md_node_function(node);
            if (!function || md_word_map_get(&called, md_word_of(function)))
                continue;
            MD_TRY(md_word_map_put(&called, patch->scratch, md_word_of(function), function));
            MD_TRY(md_graph_collect_nested(function->body, patch->scratch, &graphs));
        }
    }
    for (size_t i = 0; i < model->functions.count; i++)
        if (!md_word_map_get(&called, md_word_of(model->functions.items[i])))
            MD_PUSH(patch->scratch, &patch->uncalled_functions, model->functions.items[i]);
    return MD_OK;
}

md_status md_pass_drop_unread_parts(md_patch *patch, md_pass_memory *memory) {
    MD_TRY(find_unread(patch, patch->root->graph->model));
    size_t constant_count = patch->unread_constants.count;
    size_t count = constant_count + patch->uncalled_functions.count;
    if (!count)
        return MD_OK;
    md_text *names;
    MD_TRY(md_text_create(patch->scratch, &names));
    for (size_t i = 0; i < count && i < MOST_NAMES_SHOWN; i++) {
        bool is_constant = i < constant_count;
        md_str name = is_constant ? patch->unread_constants.items[i]->name
                                  : patch->uncalled_functions.items[i - constant_count]->op;
        md_text_format(names, "%sthe %s '%.*s'", i ? ", " : "",
                       is_constant ? "constant" : "function", MD_STR_ARG(name));
    }
    if (count > MOST_NAMES_SHOWN)
        md_text_format(names, " and %zu more", count - MOST_NAMES_SHOWN);
    MD_TRY(md_text_status(names));
    md_patch_erase(patch);
    return md_patch_explain(patch, "Nothing uses %.*s.", MD_STR_ARG(md_text_str(names)));
}
