/* A model's life: loading, rewriting, converting and destroying. */
#include "api/api.h"

#include "base/file.h"
#include "base/hash.h"
#include "ir/check.h"
#include "pipeline/review/replace.h"

md_status md_edition_create(md_edition **out_edition) {
    MD_NEED(*out_edition = md_allocate(md_system_allocator(), sizeof **out_edition));
    **out_edition = (md_edition){.user_count = 1};
    md_arena_init(&(*out_edition)->arena, md_system_allocator());
    return MD_OK;
}

void md_edition_release(md_edition *edition) {
    if (!edition || --edition->user_count > 0)
        return;
    md_arena_deinit(&edition->arena);
    md_release(md_system_allocator(), edition);
}

md_status md_edition_load(md_edition *edition, const char *path,
                          const md_convert_options *options) {
    md_arena *arena = &edition->arena;
    MD_TRY(md_model_create_in(arena, &edition->model));
    MD_TRY(md_convert_load(edition->model, path, options));
    if (edition->model->is_reread && md_file_kind_of(path) == MD_FILE_REGULAR) {
        md_metadef_file *text;
        MD_NEW(arena, text, 1);
        MD_TRY(md_metadef_open(arena, path, text));
        edition->text = text;
    }
    return md_replace_note_unedited(edition->model, path, options);
}

md_status md_api_check_files(const md_edition *edition) {
    MD_TRY_IN(md_file_require_unchanged(&edition->model->arena), "the model must be loaded again");
    return MD_OK;
}

md_status md_api_check_usable(const metadef_model *model) {
    if (model->obstacle)
        return md_error(MD_ERR_USAGE, "%s", model->obstacle);
    return md_api_check_files(model->edition);
}

md_status md_api_warn(metadef_model *model, md_str warning) {
    enum { RECENT_COUNT = 256 };
    const md_strs *known = &model->warnings;
    for (size_t i = known->count; i > 0 && known->count - i < RECENT_COUNT; i--)
        if (md_str_equal(known->items[i - 1], warning))
            return MD_OK;
    MD_TRY(md_str_copy(&model->arena, warning, &warning));
    MD_PUSH(&model->arena, &model->warnings, warning);
    return MD_OK;
}

md_status md_api_take_warnings(metadef_model *model, md_edition *edition) {
    const md_strs *warnings = &edition->model->warnings;
    for (; edition->warnings_taken < warnings->count; edition->warnings_taken++)
        MD_TRY(md_api_warn(model, warnings->items[edition->warnings_taken]));
    return MD_OK;
}

static md_status create(metadef_model **out_model) {
    MD_NEED(*out_model = md_allocate(md_system_allocator(), sizeof **out_model));
    **out_model = (metadef_model){0};
    md_arena_init(&(*out_model)->arena, md_system_allocator());
    return md_edition_create(&(*out_model)->edition);
}

void metadef_destroy(metadef_model *model) {
    if (!model)
        return;
    md_edition_release(model->edition);
    md_arena_deinit(&model->arena);
    md_release(md_system_allocator(), model);
}

static md_status refresh(metadef_model *model) {
    MD_TRY(md_api_take_warnings(model, model->edition));
    return md_edition_describe(model->edition);
}

static md_status remember_sources(metadef_model *model) {
    const md_edition *edition = model->edition;
    const md_source *source = &edition->model->source;
    for (size_t i = 0; i < source->files.count; i++) {
        md_str path;
        if (!source->files.items[i].path.size)
            continue;
        MD_TRY(md_file_real_path(&model->arena, source->files.items[i].path.data, &path));
        MD_PUSH(&model->arena, &model->source_paths, path);
    }
    if (edition->text)
        MD_PUSH(&model->arena, &model->seen_texts, md_hash(edition->text->text));
    return MD_OK;
}

static md_status load(metadef_model *model, const char *path, const md_convert_options *options) {
    MD_TRY(md_str_copy(&model->arena, md_str_of(path), &model->path));
    MD_TRY(md_options_copy(&model->arena, md_load_options, options, &model->loading));
    md_convert_options own = model->loading;
    MD_TRY(md_str_copy(&model->arena, options->decisions_path, &own.decisions_path));
    MD_TRY(md_edition_load(model->edition, model->path.data, &own));
    MD_TRY(remember_sources(model));
    return refresh(model);
}

static metadef_error *hand_over(md_status status, metadef_model *model, metadef_model **out_model) {
    if (status || !out_model)
        metadef_destroy(model);
    if (out_model)
        *out_model = status ? NULL : model;
    return md_public_error(status);
}

metadef_error *metadef_load(const char *path, const metadef_options *options,
                            metadef_model **out_model) {
    metadef_model *model = NULL;
    md_status status = create(&model);
    if (!status)
        status = load(model, path, md_conversion_of(options));
    return hand_over(status, model, out_model);
}

/* A check that proves nothing must not pass for one that does. */
static md_status note_verification(metadef_model *model, const md_verification *verification) {
    if (verification->proof != MD_PROOF_NONE)
        return MD_OK;
    return md_model_warn(model->edition->model, "it is not verified: %.*s",
                         MD_STR_ARG(verification->reason));
}

static md_status rewrite(metadef_model *model, const md_convert_options *given) {
    md_edition *edition = model->edition;
    md_model *inner = edition->model;
    md_convert_options options = model->loading;
    MD_TRY(md_options_copy(&edition->arena, md_rewrite_options, given, &options));
    MD_TRY(md_options_copy(&edition->arena, md_verify_options, given, &options));
    if (!inner->is_rewritten)
        MD_TRY(md_convert_options_store(&options, &inner->arena, &inner->recipe));
    MD_TRY_IN(md_convert_rewrite(inner, &options), "rewriting '%s'", model->path.data);
    if (options.verify || options.input_folders.count || options.ranges.count) {
        md_verification verification;
        MD_TRY_IN(
            md_verify_conversion(&edition->arena, model->path.data, inner, &options, &verification),
            "verifying '%s'", model->path.data);
        MD_TRY(note_verification(model, &verification));
    }
    MD_TRY(md_model_warn_of_unknown_operators(inner, &edition->arena));
    return refresh(model);
}

metadef_error *metadef_rewrite(metadef_model *model, const metadef_options *options) {
    md_status status = md_api_check_usable(model);
    if (!status && model->edition->user_count > 1)
        status = md_error(MD_ERR_USAGE, "a model cannot be rewritten while it has a session");
    if (status)
        return md_public_error(status);
    model->is_copy_current = false;
    status = rewrite(model, md_conversion_of(options));
    if (status)
        model->obstacle = "rewriting this model has failed";
    return md_public_error(status);
}

static md_status convert(metadef_model *model, const char *input, const char *output,
                         const md_convert_options *options, bool wants_report) {
    md_conversion conversion;
    MD_TRY(md_convert(&model->edition->arena, input, output, options, &conversion));
    model->edition->model = conversion.model;
    model->obstacle = "this is the report of a conversion; load its output to go on";
    if (conversion.is_checked)
        MD_TRY(note_verification(model, &conversion.verification));
    return wants_report ? refresh(model) : MD_OK;
}

metadef_error *metadef_convert(const char *input, const char *output,
                               const metadef_options *options, metadef_model **out_report) {
    metadef_model *model = NULL;
    md_status status = create(&model);
    if (!status)
        status = convert(model, input, output, md_conversion_of(options), out_report != NULL);
    return hand_over(status, model, out_report);
}
