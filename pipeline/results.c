#include "pipeline/results.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/npy.h"
#include "formats/onnx/value.h"
#include "pipeline/pictures.h"

/* Whoever types one of these wants a file, and not a folder of that name. */
static const char other_extensions[] =
    ".bin .bmp .csv .gif .jpeg .jpg .json .npz .onnx .pb .pt .raw .safetensors .tif .tiff .txt "
    ".webp .yaml";

static bool names_file(const char *path, const char *extensions) {
    return md_path_has_extension(md_str_of(path), extensions) &&
           !md_str_ends_with(md_str_of(path), "/");
}

static bool names_array(const char *path) {
    return names_file(path, ".npy .png") && md_file_kind_of(path) != MD_FILE_FOLDER;
}

md_status md_results_check_target(const md_model *model, const char *path) {
    size_t count = model->graph->exit->input_count;
    md_file_kind kind = md_file_kind_of(path);
    if (names_array(path) && count != 1)
        return md_error(MD_ERR_USAGE,
                        "'%s' holds one array, and the model has %zu outputs: name a folder", path,
                        count);
    if (names_array(path) && md_source_includes_path(&model->source, path))
        return md_error(MD_ERR_USAGE, "'%s' is a file of the model", path);
    if (names_array(path) || kind == MD_FILE_FOLDER)
        return MD_OK;
    if (kind != MD_FILE_ABSENT || names_file(path, other_extensions))
        return md_error(MD_ERR_USAGE,
                        "results go to a folder, a .npy file or a .png, and '%s' is none of those",
                        path);
    return MD_OK;
}

static md_status write_picture(md_arena *scratch, const md_tensor *tensor, md_output *file) {
    md_picture picture;
    MD_TRY(md_picture_of_tensor(scratch, tensor, &picture));
    return md_picture_write_png(&picture, file);
}

static md_status write_array(md_arena *scratch, const md_object *object, const char *path) {
    if (object->kind != MD_TYPE_TENSOR)
        return md_error(MD_ERR_UNSUPPORTED, "the output is no tensor, so '%s' cannot hold it",
                        path);
    md_output *file;
    MD_TRY(md_output_create(scratch, path, &file));
    MD_TRY_IN(names_file(path, ".png") ? write_picture(scratch, object->tensor, file)
                                       : md_npy_write(scratch, object->tensor, file),
              "writing '%s'", path);
    return md_output_commit(file);
}

md_status md_results_write(md_arena *scratch, const md_model *model, const md_object *outputs,
                           const char *path) {
    MD_TRY(md_results_check_target(model, path));
    if (names_array(path))
        return write_array(scratch, &outputs[0], path);
    const md_node *exit = model->graph->exit;
    md_output **files;
    MD_NEW(scratch, files, exit->input_count);
    MD_TRY(md_folder_make(path));
    for (size_t i = 0; i < exit->input_count; i++) {
        md_str file_path;
        MD_TRY(md_str_format(scratch, &file_path, "%s/output_%zu.pb", path, i));
        MD_TRY(md_output_create(scratch, file_path.data, &files[i]));
        MD_TRY_IN(md_onnx_write_value(scratch, exit->inputs[i]->name, &outputs[i], files[i]),
                  "writing '%s'", file_path.data);
        MD_TRY(md_output_flush(files[i]));
    }
    for (size_t i = 0; i < exit->input_count; i++)
        MD_TRY(md_output_commit(files[i]));
    return MD_OK;
}
