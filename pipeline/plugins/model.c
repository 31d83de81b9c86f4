/* Gives a model the definitions and rules of the plugins that it needs. */
#include "pipeline/plugins/catalog.h"
#include "pipeline/plugins/plugins.h"

#include "ir/opdef/user.h"
#include "pipeline/rule_files.h"

typedef MD_VEC(md_plugin_listing *) listings;

static md_status list_operators(md_arena *arena, const md_model *model, md_map *operators) {
    md_graphs graphs;
    MD_TRY(md_model_graphs(model, arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        for (const md_node *node = graphs.items[i]->first; node; node = node->next)
            MD_TRY(md_map_put(operators, arena, node->op, node));
    return MD_OK;
}

static bool is_needed(const md_plugin_listing *plugin, const md_map *operators, bool wants_all) {
    for (size_t i = 0; i < plugin->operators.count; i++)
        if (wants_all || md_map_get(operators, plugin->operators.items[i]))
            return true;
    return false;
}

static md_status add_definitions(md_model *model, const md_plugin_listing *plugin, bool yields) {
    md_str file;
    md_str text;
    MD_TRY(md_str_format(&model->arena, &file, "%s.plugin", plugin->name.data));
    MD_TRY(md_str_copy(&model->arena, plugin->definitions, &text));
    return md_opdefs_add_text(model, file, text, yields);
}

static md_status add_rules(md_model *model, const md_plugin_listing *plugin) {
    md_rule_file file;
    if (!plugin->rules.size || model->is_rewritten)
        return MD_OK;
    MD_TRY(md_str_format(&model->arena, &file.name, "%s.plugin", plugin->name.data));
    MD_TRY(md_str_copy(&model->arena, plugin->rules, &file.text));
    return md_rule_files_add(model, file);
}

/* What a model has taken in cannot be taken back, so the last plugin is first tried on an empty
 * one, beside those before it. */
static md_status try_out(md_arena *arena, const listings *plugins) {
    md_model *trial;
    md_user_rule_files files;
    md_rewrite_settings settings = {0};
    bool has_new;
    MD_TRY(md_model_create_in(arena, &trial));
    MD_TRY(md_graph_create(trial, MD_STR("trial"), &trial->graph));
    for (size_t i = 0; i < plugins->count; i++) {
        MD_TRY(add_definitions(trial, plugins->items[i], false));
        MD_TRY(add_rules(trial, plugins->items[i]));
    }
    MD_TRY(md_rule_files_gather(trial, &(md_strs){0}, &files, &has_new));
    MD_TRY(md_rule_files_select(arena, &files, 0, &settings));
    return files.count ? md_rewrite_model(trial, &settings) : MD_OK;
}

static md_status admit(md_arena *arena, md_plugin_listing *plugin, listings *admitted) {
    MD_TRY(md_plugin_load(plugin));
    MD_PUSH(arena, admitted, plugin);
    md_status status = try_out(arena, admitted);
    if (!status)
        return MD_OK;
    admitted->count--;
    return md_status_wrap(status, "plugin '%s' is not used", plugin->name.data);
}

/* The YAML names the plugins that took part, whether or not they are here now. */
static md_status note_name(md_model *model, md_str name) {
    const md_attr *known = md_attrs_find(&model->meta, "plugins");
    md_strs names = {0};
    for (size_t i = 0; i < md_attr_count(known, MD_ATTR_STRING); i++) {
        if (md_str_equal(known->strings[i], name))
            return MD_OK;
        MD_PUSH(&model->arena, &names, known->strings[i]);
    }
    MD_TRY(md_str_copy(&model->arena, name, &name));
    MD_PUSH(&model->arena, &names, name);
    md_attrs_remove(&model->meta, "plugins");
    return md_attrs_add_strings(&model->arena, &model->meta, "plugins", names.items, names.count);
}

static md_status extend(md_arena *arena, md_model *model, const md_strs *folders, md_str op) {
    md_plugin_catalog catalog;
    md_map operators = {0};
    listings admitted = {0};
    MD_TRY(md_plugins_find(arena, folders, &catalog));
    for (size_t i = 0; i < catalog.faults.count; i++)
        MD_TRY(md_model_warn(model, "%s", catalog.faults.items[i].data));
    if (op.size)
        MD_TRY(md_map_put(&operators, arena, op, model));
    if (catalog.plugins.count && model->graph)
        MD_TRY(list_operators(arena, model, &operators));
    for (size_t i = 0; i < catalog.plugins.count; i++) {
        if (!is_needed(catalog.plugins.items[i], &operators, !model->graph && !op.size))
            continue;
        md_status refusal = admit(arena, catalog.plugins.items[i], &admitted);
        if (md_status_code(refusal) == MD_ERR_MEMORY)
            return refusal;
        md_status noted = refusal ? md_model_warn(model, "%s", md_status_message(refusal)) : MD_OK;
        md_status_free(refusal);
        MD_TRY(noted);
    }
    for (size_t i = 0; i < admitted.count; i++) {
        const md_plugin_listing *plugin = admitted.items[i];
        MD_TRY(add_definitions(model, plugin, true));
        MD_TRY(add_rules(model, plugin));
        if (plugin->definitions.size || plugin->rules.size)
            MD_TRY(note_name(model, plugin->name));
    }
    return MD_OK;
}

md_status md_plugins_define(md_model *model, const md_strs *folders, md_str op) {
    md_arena arena;
    md_arena_init(&arena, model->arena.allocator);
    md_status status = extend(&arena, model, folders, op);
    md_arena_deinit(&arena);
    return status;
}

md_status md_plugins_extend_model(md_model *model, const md_strs *folders) {
    return md_plugins_define(model, folders, MD_STR(""));
}
