#include "pipeline/rule_files.h"

#include "base/file.h"
#include "base/path.h"

/* The recipe's entry: a record with `file`, `text` and `round` for each file. */
#define RECIPE_KEY "rule_files"

static int64_t last_round(const md_user_rule_files *files) {
    return files->count ? files->items[files->count - 1].round : 0;
}

static md_status recall(md_model *model, md_user_rule_files *files) {
    const md_attr *stored = md_attrs_find(&model->recipe, RECIPE_KEY);
    for (size_t i = 0; i < md_attr_count(stored, MD_ATTR_RECORD); i++) {
        const md_attrs *record = &stored->records[i];
        md_str name = md_attr_string(md_attrs_find(record, "file"));
        md_str text = md_attr_string(md_attrs_find(record, "text"));
        int64_t round = md_attr_int(md_attrs_find(record, "round"), 0);
        if (round < last_round(files) || round > last_round(files) + 1)
            return md_error(MD_ERR_INVALID, "the rules stored with the model are out of order");
        MD_PUSH(&model->arena, files, (md_user_rules){{name, text}, name, round});
    }
    return MD_OK;
}

static md_status store(md_model *model, const md_user_rule_files *files) {
    md_arena *arena = &model->arena;
    md_attr *records;
    md_strs names = {0};
    md_attrs_remove(&model->recipe, RECIPE_KEY);
    MD_TRY(md_attrs_add(arena, &model->recipe, MD_STR(RECIPE_KEY), MD_ATTR_RECORD, true,
                        files->count, &records));
    for (size_t i = 0; i < files->count; i++) {
        const md_user_rules *item = &files->items[i];
        MD_TRY(md_attrs_add_string(arena, &records->records[i], "file", item->name));
        MD_TRY(md_attrs_add_string(arena, &records->records[i], "text", item->file.text));
        MD_TRY(md_attrs_add_int(arena, &records->records[i], "round", item->round));
        MD_PUSH(arena, &names, item->name);
    }
    md_attrs_remove(&model->meta, "rules");
    return md_attrs_add_strings(arena, &model->meta, "rules", names.items, names.count);
}

static bool is_hidden(const md_user_rule_files *files, size_t index, int64_t round) {
    const md_user_rules *item = &files->items[index];
    for (size_t i = index + 1; i < files->count && files->items[i].round <= round; i++)
        if (files->items[i].round > item->round && md_str_equal(files->items[i].name, item->name))
            return true;
    return false;
}

static md_status add_file(md_model *model, md_str folder, md_str path, int64_t round,
                          md_user_rule_files *files) {
    md_str text;
    MD_TRY(md_file_map(&model->arena, path.data, &text));
    for (size_t i = 0; i < files->count; i++)
        if (md_str_equal(files->items[i].file.text, text) && !is_hidden(files, i, round))
            return MD_OK;
    md_str name = md_path_name(path);
    if (path.size > folder.size && md_str_starts_with(path, folder.data))
        name = md_str_slice(path, folder.size + (path.data[folder.size] == '/'), path.size);
    MD_PUSH(&model->arena, files, (md_user_rules){{path, text}, name, round});
    return MD_OK;
}

md_status md_rule_files_gather(md_model *model, const md_strs *folders,
                               md_user_rule_files *out_files, bool *out_has_new) {
    *out_files = (md_user_rule_files){0};
    MD_TRY(recall(model, out_files));
    size_t stored_count = out_files->count;
    int64_t round = last_round(out_files) + model->is_rewritten;
    for (size_t i = 0; i < folders->count; i++) {
        md_strs paths;
        MD_TRY(md_folder_find_yaml(&model->arena, folders->items[i].data, &paths));
        if (!paths.count)
            MD_TRY(md_model_warn(model, "'%s' holds no .yaml file", folders->items[i].data));
        for (size_t j = 0; j < paths.count; j++)
            MD_TRY(add_file(model, folders->items[i], paths.items[j], round, out_files));
    }
    *out_has_new = out_files->count > stored_count;
    return out_files->count ? store(model, out_files) : MD_OK;
}

md_status md_rule_files_add(md_model *model, md_rule_file file) {
    md_user_rule_files files = {0};
    MD_TRY(recall(model, &files));
    for (size_t i = 0; i < files.count; i++)
        if (md_str_equal(files.items[i].name, file.name))
            return MD_OK;
    MD_PUSH(&model->arena, &files, (md_user_rules){file, file.name, last_round(&files)});
    return store(model, &files);
}

md_status md_rule_files_select(md_arena *arena, const md_user_rule_files *files, int64_t round,
                               md_rewrite_settings *settings) {
    settings->rule_files.count = 0;
    for (size_t i = 0; i < files->count && files->items[i].round <= round; i++)
        if (!is_hidden(files, i, round))
            MD_PUSH(arena, &settings->rule_files, files->items[i].file);
    return MD_OK;
}
