#include "pipeline/convert.h"

#include "base/file.h"
#include "base/path.h"
#include "exporters/dot/dot.h"
#include "exporters/onnx/onnx.h"
#include "formats/onnx/naming.h"
#include "importers/importer.h"
#include "ir/check.h"
#include "ir/infer.h"
#include "ir/names.h"
#include "ir/opdef/share.h"
#include "ir/opdef/user.h"
#include "ir/walk.h"
#include "patterns/expand.h"
#include "pipeline/cut.h"
#include "pipeline/plugins/plugins.h"
#include "pipeline/review/replace.h"
#include "pipeline/review/replay.h"

#include <strings.h>

typedef struct writer {
    const char *extension;
    md_status (*write)(md_model *model, const char *path, const md_convert_options *options);
} writer;

static md_status write_onnx(md_model *model, const char *path, const md_convert_options *options) {
    const md_onnx_options onnx = {
        .keeps_order = options->no_rewrite,
        .uses_external_data = options->external_data,
        .least_ir_version = options->opset ? md_onnx_ir_version_of_opset((int)options->opset) : 0,
    };
    MD_TRY(options->functions ? md_model_outline(model) : md_model_expand(model));
    return md_export_onnx(model, &onnx, path);
}

static md_status write_yaml(md_model *model, const char *path, const md_convert_options *options) {
    return md_replace_write(model, path, options);
}

static md_status write_dot(md_model *model, const char *path, const md_convert_options *options) {
    (void)options;
    return md_export_dot(model, path);
}

static const writer writers[] = {
    {".dot", write_dot},
    {".yaml", write_yaml},
    {".yml", write_yaml},
    {".onnx", write_onnx},
};

static md_status find_writer(const char *path, const writer **out_writer) {
    md_str extension = md_path_extension(md_str_of(path));
    for (size_t i = 0; i < MD_COUNT_OF(writers); i++) {
        *out_writer = &writers[i];
        if (extension.size && strcasecmp(extension.data, writers[i].extension) == 0)
            return MD_OK;
    }
    return md_error(MD_ERR_USAGE, "the output '%s' must end in .yaml, .onnx or .dot", path);
}

static md_status refuse_overwriting(const char *path) {
    return md_error(MD_ERR_INVALID, "'%s' would overwrite the source; choose another output", path);
}

static md_status finish_loading(md_model *model, const md_convert_options *options) {
    if (options->freeze_inputs)
        MD_TRY(md_model_freeze_inputs(model));
    MD_TRY(md_opdefs_sync_recipe(model));
    MD_TRY(md_model_cut(model, options));
    MD_TRY(md_model_set_input_shapes(model, &options->shapes));
    MD_TRY(md_opdefs_note_needs(model));
    return md_infer_model(model);
}

md_status md_convert_load(md_model *model, const char *path, const md_convert_options *options) {
    bool is_replayed;
    MD_TRY(md_replay_if_decided(model, path, options, &is_replayed));
    if (is_replayed)
        return MD_OK;
    if (options->builtins)
        md_opdefs_borrow_builtins(model->opdefs, options->builtins->model->opdefs);
    /* The recipe comes first, since some importers take options from it. */
    MD_TRY(md_convert_options_store(options, &model->arena, &model->recipe));
    MD_TRY(md_opdefs_load(model, &options->operator_folders));
    MD_TRY(md_import_path(model, path));
    MD_TRY(md_plugins_extend_model(model, &options->plugin_folders));
    return finish_loading(model, options);
}

md_status md_convert_load_stored(md_model *model, const md_metadef_file *file,
                                 md_convert_options *options) {
    MD_TRY(md_convert_options_store(options, &model->arena, &model->recipe));
    MD_TRY(md_opdefs_load(model, &options->operator_folders));
    MD_TRY(md_metadef_read_source(file, model));
    MD_TRY(md_convert_options_recall(&model->recipe, &model->arena, options));
    MD_TRY(md_opdefs_sync_recipe(model));
    MD_TRY(md_import_source(model));
    return finish_loading(model, options);
}

md_status md_convert_write(md_model *model, const char *path, const md_convert_options *options) {
    const writer *format;
    MD_TRY(find_writer(path, &format));
    if (md_source_includes_path(&model->source, path))
        return refuse_overwriting(path);
    if (model->is_rewritten)
        MD_TRY(md_model_unshadow_names(model));
    return format->write(model, path, options);
}

static md_status convert(md_arena *arena, md_arena *lock, const char *input, const char *output,
                         md_convert_options *options, md_conversion *out_conversion) {
    /* A wrong output is refused before the work, not after it. */
    const writer *format;
    MD_TRY(find_writer(output, &format));
    /* A YAML may be rewritten in place, unless it proves to be the source itself. */
    if (format->write != write_yaml && md_file_is_same(input, output))
        return refuse_overwriting(output);
    if (format->write == write_yaml)
        MD_TRY(md_replace_prepare(arena, lock, input, output, options));

    md_model *model;
    MD_TRY(md_model_create_in(arena, &model));
    out_conversion->model = model;
    MD_TRY(md_convert_load(model, input, options));
    if (format->write == write_yaml)
        MD_TRY(md_replace_note_unedited(model, input, options));
    out_conversion->nodes_before = md_graph_total_nodes(model->graph);
    const md_rewrite_settings settings = {
        .near_misses = options->explain ? &out_conversion->near_misses : NULL};
    MD_TRY_IN(md_convert_rewrite_with(model, options, settings), "rewriting '%s'", input);
    out_conversion->is_checked =
        options->verify || options->input_folders.count || options->ranges.count;
    if (out_conversion->is_checked)
        MD_TRY_IN(md_verify_conversion(arena, input, model, options, &out_conversion->verification),
                  "verifying '%s'", input);
    MD_TRY(md_model_warn_of_unknown_operators(model, arena));
    out_conversion->nodes_after = md_graph_total_nodes(model->graph);
    MD_TRY(md_convert_write(model, output, options));
    out_conversion->nodes_written = md_graph_total_nodes(model->graph);
    out_conversion->is_listing = md_import_why_it_cannot_run(model) != NULL;
    return MD_OK;
}

md_status md_convert(md_arena *arena, const char *input, const char *output,
                     const md_convert_options *options, md_conversion *out_conversion) {
    md_convert_options own = *options;
    md_arena lock;
    *out_conversion = (md_conversion){0};
    md_arena_init(&lock, arena->allocator);
    md_status status = convert(arena, &lock, input, output, &own, out_conversion);
    md_arena_deinit(&lock);
    return status;
}
