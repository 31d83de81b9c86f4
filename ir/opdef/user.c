#include "ir/opdef/user.h"

#include "base/file.h"
#include "base/path.h"
#include "ir/opdef/compile.h"

/* The recipe's entry: a record with `file` and `text` for each file. */
#define RECIPE_KEY "operator_definitions"

typedef struct loader {
    md_model *model;
    bool yields; /* Whether a definition whose name is taken is passed over. */
    MD_VEC(md_opdef *) added;
    md_strs faults;
} loader;

/* Takes `status`, so that one faulty definition does not hide the next. */
static md_status note_fault(loader *loader, md_str file, md_status status) {
    if (!status || md_status_code(status) == MD_ERR_MEMORY)
        return status;
    md_arena *arena = &loader->model->arena;
    md_str fault;
    md_status noted =
        md_str_format(arena, &fault, "%.*s: %s", MD_STR_ARG(file), md_status_message(status));
    md_status_free(status);
    MD_TRY(noted);
    MD_PUSH(arena, &loader->faults, fault);
    return MD_OK;
}

static md_status check_name_is_free(md_opdefs *opdefs, const md_yaml *name) {
    const md_opdef *other;
    if (!name)
        return MD_OK;
    MD_TRY(md_opdefs_find(opdefs, md_yaml_str(name), &other));
    if (other && other->is_builtin)
        return md_yaml_error(name, "'%s' would override a built-in operator; choose another name",
                             name->text);
    if (other)
        return md_yaml_error(name, "'%s' is defined already, in %.*s at line %u", name->text,
                             MD_STR_ARG(other->file), other->source->line);
    return MD_OK;
}

static md_status claim_names(md_opdefs *opdefs, const md_opdef *def) {
    MD_TRY(check_name_is_free(opdefs, md_yaml_get(def->source, "name")));
    MD_TRY(check_name_is_free(opdefs, md_yaml_get(def->source, "binds")));
    MD_TRY(md_map_put(&opdefs->by_name, opdefs->arena, def->name, def));
    if (def->binds.size)
        MD_TRY(md_map_put(&opdefs->by_name, opdefs->arena, def->binds, def));
    MD_PUSH(opdefs->arena, &opdefs->user_names, def->name);
    return MD_OK;
}

static bool is_taken(const md_opdefs *opdefs, md_str name) {
    const md_opdef *other = md_map_get(&opdefs->by_name, name);
    return other && !other->is_builtin;
}

static md_status add_item(loader *loader, const md_yaml *item, md_opdef_text *text) {
    md_opdefs *opdefs = loader->model->opdefs;
    MD_TRY(md_yaml_expect(item, MD_YAML_MAP));
    MD_TRY(md_yaml_check_keys(item, "operator defaults"));
    const md_yaml *defaults = md_yaml_get(item, "defaults");
    if (defaults) {
        MD_TRY(md_yaml_check_keys(defaults, "category semantic backend fusion"));
        text->defaults = defaults;
    }
    text->tree = md_yaml_get(item, "operator");
    if (!text->tree)
        return MD_OK;
    md_opdef *def;
    MD_TRY(md_opdef_compile(opdefs, text, &def));
    if (loader->yields && (is_taken(opdefs, def->name) || is_taken(opdefs, def->binds)))
        return MD_OK;
    def->is_semantic = def->body && !def->binds.size;
    MD_TRY(claim_names(opdefs, def));
    MD_PUSH(opdefs->arena, &loader->added, def);
    return MD_OK;
}

static md_status add_file(loader *loader, md_str path, md_str bytes) {
    md_opdefs *opdefs = loader->model->opdefs;
    const md_yaml *documents;
    MD_TRY(md_yaml_parse(opdefs->arena, bytes, &documents));
    md_opdef_text text = {.file = path};
    size_t known_count = loader->added.count;
    for (size_t i = 0; i < documents->count; i++)
        for (size_t j = 0; j < md_yaml_item_count(&documents->items[i]); j++)
            MD_TRY(note_fault(loader, path,
                              add_item(loader, md_yaml_item(&documents->items[i], j), &text)));
    if (loader->added.count == known_count)
        return MD_OK;
    md_attrs record = {0};
    MD_TRY(md_attrs_add_string(opdefs->arena, &record, "file", md_path_name(path)));
    MD_TRY(md_attrs_add_string(opdefs->arena, &record, "text", bytes));
    MD_PUSH(opdefs->arena, &opdefs->user_files, record);
    return MD_OK;
}

static md_status warn_of_missing_code(md_model *model, const md_opdef *def) {
    const md_yaml *reference = md_yaml_get(md_yaml_get(def->source, "semantic"), "reference");
    if (!def->body && !md_yaml_is_null(reference))
        MD_TRY(md_model_warn(model,
                             "%.*s: line %u: the reference '%s' is no body, and names nothing that "
                             "we have, so %s cannot run",
                             MD_STR_ARG(def->file), reference->line, reference->text,
                             def->name.data));
    for (size_t i = 0; def->backend && i < def->backend->count; i++) {
        const md_yaml *kernels = md_yaml_get(md_yaml_value(def->backend, i), "kernel");
        for (size_t j = 0; j < md_yaml_item_count(kernels); j++) {
            const md_yaml *kernel = md_yaml_item(kernels, j);
            md_str name =
                md_yaml_str(kernel->kind == MD_YAML_MAP ? md_yaml_get(kernel, "name") : kernel);
            MD_TRY(md_model_warn(model, "%.*s: line %u: there is no kernel '%.*s'",
                                 MD_STR_ARG(def->file), kernel->line, MD_STR_ARG(name)));
        }
    }
    return MD_OK;
}

/* Comes after all files, since a body may use an operator that a later one defines. */
static md_status finish(loader *loader) {
    for (size_t i = 0; i < loader->added.count; i++) {
        md_opdef *def = loader->added.items[i];
        md_status status = md_opdef_verify(loader->model, def);
        if (!status)
            status = md_opdef_follow_calls(loader->model->opdefs, def);
        MD_TRY(note_fault(loader, def->file, status));
        if (!loader->yields)
            MD_TRY(warn_of_missing_code(loader->model, def));
    }
    if (loader->faults.count == 0)
        return MD_OK;
    if (loader->faults.count == 1)
        return md_error(MD_ERR_INVALID, "%s", loader->faults.items[0].data);
    md_text *text;
    MD_TRY(md_text_create(&loader->model->arena, &text));
    for (size_t i = 0; i < loader->faults.count; i++)
        md_text_format(text, "\n  %s", loader->faults.items[i].data);
    MD_TRY(md_text_status(text));
    return md_error(MD_ERR_INVALID, "%zu faults in operator definitions:%s", loader->faults.count,
                    text->data);
}

md_status md_opdefs_load(md_model *model, const md_strs *paths) {
    loader loader = {.model = model};
    for (size_t i = 0; i < paths->count; i++) {
        md_strs files;
        MD_TRY(md_folder_find_yaml(&model->arena, paths->items[i].data, &files));
        if (files.count == 0)
            MD_TRY(md_model_warn(model, "'%s' holds no .yaml file", paths->items[i].data));
        for (size_t j = 0; j < files.count; j++) {
            md_str bytes;
            MD_TRY(md_file_map(&model->arena, files.items[j].data, &bytes));
            MD_TRY(note_fault(&loader, files.items[j], add_file(&loader, files.items[j], bytes)));
        }
    }
    return finish(&loader);
}

md_status md_opdefs_add_text(md_model *model, md_str file, md_str text, bool yields) {
    loader loader = {.model = model, .yields = yields};
    MD_TRY(note_fault(&loader, file, add_file(&loader, file, text)));
    return finish(&loader);
}

md_status md_opdefs_sync_recipe(md_model *model) {
    loader loader = {.model = model, .yields = true};
    const md_attr *stored = md_attrs_find(&model->recipe, RECIPE_KEY);
    for (size_t i = 0; i < md_attr_count(stored, MD_ATTR_RECORD); i++) {
        md_str file = md_attr_string(md_attrs_find(&stored->records[i], "file"));
        md_str bytes = md_attr_string(md_attrs_find(&stored->records[i], "text"));
        MD_TRY(note_fault(&loader, file, add_file(&loader, file, bytes)));
    }
    MD_TRY_IN(finish(&loader), "the definitions stored with the model");
    const md_opdefs *opdefs = model->opdefs;
    if (opdefs->user_files.count == 0)
        return MD_OK;
    md_attr files = {MD_STR(RECIPE_KEY), MD_ATTR_RECORD, true, opdefs->user_files.count,
                     .records = opdefs->user_files.items};
    return md_attrs_set(&model->arena, &model->recipe, files);
}

md_status md_opdefs_note_needs(md_model *model) {
    const md_strs *names = &model->opdefs->user_names;
    if (names->count == 0)
        return MD_OK;
    md_attrs_remove(&model->meta, "needs");
    return md_attrs_add_strings(&model->arena, &model->meta, "needs", names->items, names->count);
}
