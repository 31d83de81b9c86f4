#include "ir/scope.h"

#include "base/suggest.h"
#include "ir/model.h"

md_status md_scope_define(md_scope *scope, md_str name, md_value **out_value) {
    if (md_map_get(&scope->values, name))
        return md_error(MD_ERR_INVALID, "the value '%.*s' is defined twice", MD_STR_ARG(name));
    MD_TRY(md_value_create(&scope->graph->model->arena, scope->graph, name, out_value));
    return md_map_put(&scope->values, scope->scratch, name, *out_value);
}

md_value *md_scope_find(const md_scope *scope, md_str name) {
    md_value *value = NULL;
    for (; scope && !value; scope = scope->outer)
        value = md_map_get(&scope->values, name);
    return value;
}

static md_str nearest_name(const md_graph *graph, md_str name) {
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < graph->inputs.count; i++)
        md_suggestion_offer(&suggestion, graph->inputs.items[i]->name);
    for (const md_value *value = graph->first_constant; value; value = value->next_constant)
        md_suggestion_offer(&suggestion, value->name);
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                md_suggestion_offer(&suggestion, node->outputs[i]->name);
    return suggestion.best;
}

/* U+0300 to U+033F, as macOS writes them: such a name looks just like its usual spelling. */
static bool has_separate_accent(md_str name) {
    return md_str_find(name, MD_STR("\xCC")) != MD_STR_NOT_FOUND;
}

md_status md_scope_resolve(const md_scope *scope, md_str name, md_value **out_value) {
    *out_value = md_scope_find(scope, name);
    if (*out_value)
        return MD_OK;
    md_str nearest = nearest_name(scope->graph, name);
    if (has_separate_accent(name) != has_separate_accent(nearest))
        return md_error(MD_ERR_INVALID,
                        "the value '%.*s' is never defined; an accent is a character of its own in "
                        "one spelling of it (Unicode NFD), so copy the name",
                        MD_STR_ARG(name));
    if (!nearest.size)
        return md_error(MD_ERR_INVALID, "the value '%.*s' is never defined", MD_STR_ARG(name));
    return md_error(MD_ERR_INVALID, "the value '%.*s' is never defined; did you mean '%.*s'?",
                    MD_STR_ARG(name), MD_STR_ARG(nearest));
}
