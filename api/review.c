/* Deciding and saving. Both work on a private copy of the model as YAML, since a rejection replays
 * the stored source, and an export changes the graph that it writes. */
#include "api/api.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "patterns/retarget.h"
#include "pipeline/review/replace.h"
#include "pipeline/review/review.h"

static md_status write_yaml(const md_edition *edition, md_model *model, const char *path,
                            md_convert_options options) {
    options.commented = edition->text;
    return md_convert_write(model, path, &options);
}

static md_status update_copy(metadef_model *model) {
    if (!model->copy_path.size) {
        md_str folder;
        MD_TRY(md_folder_make_temporary(&model->arena, &folder));
        MD_TRY(md_path_join(&model->arena, folder, MD_STR("model.yaml"), &model->copy_path));
    }
    if (!model->is_copy_current)
        MD_TRY(write_yaml(model->edition, model->edition->model, model->copy_path.data,
                          (md_convert_options){0}));
    model->is_copy_current = true;
    return MD_OK;
}

static md_status load_copy(const metadef_model *model, md_edition *edition) {
    const md_convert_options options = {.plugin_folders = model->loading.plugin_folders};
    return md_edition_load(edition, model->copy_path.data, &options);
}

static md_status decide(metadef_model *model, md_edition *next, md_review_request *request) {
    md_review_outcome outcome;
    if (!request->reviewer.size)
        MD_TRY(md_review_default_reviewer(&next->arena, &request->reviewer));
    MD_TRY(update_copy(model));
    MD_TRY(md_review_decide(&next->arena, model->copy_path.data, request, &outcome));
    model->is_copy_current = false;
    MD_TRY(load_copy(model, next));
    MD_TRY(md_edition_describe(next));
    for (size_t i = 0; i < outcome.notes.count; i++)
        MD_TRY(md_api_warn(model, outcome.notes.items[i]));
    MD_TRY(md_api_take_warnings(model, next));
    model->is_copy_current = true;
    return MD_OK;
}

static md_status list_decisions(md_arena *arena, const char *const *ids, size_t id_count,
                                md_rewrite decision, md_journal *decisions) {
    for (size_t i = 0; i < id_count; i++) {
        md_rewrite *copy;
        decision.id = md_str_of(ids[i]);
        MD_NEED(copy = md_arena_copy(arena, &decision, 1, sizeof decision));
        MD_PUSH(arena, decisions, copy);
    }
    return MD_OK;
}

metadef_error *metadef_decide(metadef_model *model, const char *const *ids, size_t id_count,
                              metadef_verdict verdict, const char *reviewer, const char *comment) {
    md_edition *next = NULL;
    md_review_request request = {.reviewer = md_str_of(reviewer)};
    const md_rewrite decision = {.verdict = verdict == METADEF_ACCEPT ? MD_VERDICT_ACCEPTED
                                                                      : MD_VERDICT_REJECTED,
                                 .comment = md_str_of(comment)};
    md_status status = md_api_check_usable(model);
    if (!status)
        status = md_edition_create(&next);
    if (!status)
        status = list_decisions(&next->arena, ids, id_count, decision, &request.decisions);
    if (!status)
        status = decide(model, next, &request);
    md_edition_release(status ? next : model->edition);
    if (!status)
        model->edition = next;
    return md_public_error(status);
}

static md_status hash_text(md_arena *scratch, const char *path, uint64_t *out_hash) {
    md_metadef_file file;
    MD_TRY(md_metadef_open(scratch, path, &file));
    *out_hash = md_hash(file.text);
    return MD_OK;
}

/* Locks the YAML at `path`, if there is one, until `scratch` ends. */
static md_status check_nothing_is_lost(md_arena *scratch, const metadef_model *model,
                                       const char *path) {
    md_convert_options found = {0};
    uint64_t hash = 0;
    if (md_file_kind_of(path) != MD_FILE_REGULAR)
        return MD_OK;
    MD_TRY(md_status_forgive(hash_text(scratch, path, &hash)));
    for (size_t i = 0; i < model->seen_texts.count; i++)
        if (model->seen_texts.items[i] == hash)
            return md_file_lock(scratch, path);
    MD_TRY(md_replace_prepare(scratch, scratch, "", path, &found));
    for (size_t i = 0; i < found.decisions.count; i++) {
        md_verdict verdict = found.decisions.items[i]->verdict;
        if (verdict == MD_VERDICT_ACCEPTED || verdict == MD_VERDICT_REJECTED)
            return md_error(MD_ERR_INVALID,
                            "'%s' holds decisions that this model has not seen; converting onto "
                            "it keeps them, and the option 'force' drops them",
                            path);
    }
    return MD_OK;
}

static md_status save(metadef_model *model, md_edition *scratch, const char *path,
                      const md_convert_options *given) {
    md_convert_options options = {0};
    md_model *written = model->edition->model;
    bool is_yaml = md_path_has_extension(md_str_of(path), ".yaml .yml");
    MD_TRY(md_options_copy(&scratch->arena, md_write_options, given, &options));
    options.no_rewrite = !written->is_rewritten;
    for (size_t i = 0; i < model->source_paths.count; i++)
        if (md_file_is_same(model->source_paths.items[i].data, path))
            return md_error(MD_ERR_INVALID, "'%s' would overwrite the source", path);
    if (options.opset || md_path_has_extension(md_str_of(path), ".onnx")) {
        MD_TRY(update_copy(model));
        MD_TRY(load_copy(model, scratch));
        written = scratch->model;
    }
    if (options.opset) {
        MD_TRY(md_convert_options_store(&options, &written->arena, &written->recipe));
        MD_TRY(md_model_retarget(written, (int)options.opset));
    }
    if (!is_yaml)
        return md_convert_write(written, path, &options);
    if (!options.force)
        MD_TRY(check_nothing_is_lost(&scratch->arena, model, path));
    MD_PUSH(&model->arena, &model->seen_texts, 0);
    MD_TRY(write_yaml(model->edition, written, path, options));
    uint64_t *hash = &model->seen_texts.items[model->seen_texts.count - 1];
    md_status_free(hash_text(&scratch->arena, path, hash)); /* The file is written either way. */
    return MD_OK;
}

metadef_error *metadef_save(metadef_model *model, const char *path,
                            const metadef_options *options) {
    md_edition *scratch = NULL;
    md_status status = md_api_check_usable(model);
    if (!status)
        status = md_edition_create(&scratch);
    if (!status)
        status = save(model, scratch, path, md_conversion_of(options));
    md_edition_release(scratch);
    return md_public_error(status);
}
