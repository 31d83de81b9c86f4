/* Loads two models, and brings them to a stage at which they can be compared. */
#include "pipeline/diff/diff.h"

#include "importers/metadef/metadef.h"
#include "ir/infer.h"
#include "pipeline/convert.h"

static md_status add_note(md_arena *arena, md_diff *diff, const char *path, const char *what,
                          const char *cause) {
    md_str note;
    MD_TRY(md_str_format(arena, &note, "'%s' %s%s", path, what, cause));
    MD_PUSH(arena, &diff->notes, note);
    return MD_OK;
}

static md_status load_without_weights(md_arena *arena, const char *path, md_model **out_model) {
    md_metadef_file file;
    MD_TRY(md_metadef_open(arena, path, &file));
    MD_TRY(md_model_create_in(arena, out_model));
    MD_TRY(md_metadef_read_model(&file, MD_WITHOUT_WEIGHTS, *out_model));
    return md_infer_model(*out_model);
}

static md_status load(md_arena *arena, const char *path, const md_convert_options *options,
                      md_diff *diff, md_model **out_model, bool *out_lacks_weights) {
    MD_TRY(md_model_create_in(arena, out_model));
    md_status failure = md_convert_load(*out_model, path, options);
    md_code code = md_status_code(failure);
    if (!failure || code == MD_ERR_MEMORY || code == MD_ERR_USAGE)
        return failure;
    md_status second = load_without_weights(arena, path, out_model);
    if (second) {
        md_status_free(second);
        return failure;
    }
    *out_lacks_weights = true;
    md_status status =
        add_note(arena, diff, path, "is compared by its hashes: ", md_status_message(failure));
    md_status_free(failure);
    return status;
}

/* Where operators come from: a graph typed by hand uses ONNX's. */
static md_str dialect_of(const md_model *model) {
    md_str format = model->source.format;
    return md_str_is(format, "metadef") ? MD_STR("onnx") : format;
}

md_status md_diff_files(md_arena *arena, const char *const paths[2],
                        const md_convert_options *options, md_diff *out_diff) {
    *out_diff = (md_diff){0};
    md_model *models[2];
    bool lacks_weights[2] = {false, false};
    for (size_t side = 0; side < 2; side++)
        MD_TRY(load(arena, paths[side], options, out_diff, &models[side], &lacks_weights[side]));

    bool is_either_bare = lacks_weights[0] || lacks_weights[1];
    bool same_dialect = md_str_equal(dialect_of(models[0]), dialect_of(models[1]));
    bool needs_rules =
        models[0]->is_rewritten || models[1]->is_rewritten || (!same_dialect && !is_either_bare);
    for (size_t side = 0; side < 2 && needs_rules && !options->no_rewrite; side++) {
        if (models[side]->is_rewritten || lacks_weights[side])
            continue;
        MD_TRY_IN(md_convert_rewrite(models[side], options), "rewriting '%s'", paths[side]);
        MD_TRY(add_note(arena, out_diff, paths[side], "is compared as the rules rewrite it",
                        "; --no-rewrite takes it as it stands"));
    }
    return md_diff_models(arena, models, is_either_bare, out_diff);
}
