#include "importers/importer.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/json.h"
#include "importers/caffe/caffe.h"
#include "importers/metadef/metadef.h"
#include "importers/onnx/onnx.h"
#include "importers/pytorch/pytorch.h"
#include "importers/tensorflow/tensorflow.h"
#include "importers/tensorrt/tensorrt.h"
#include "importers/tflite/tflite.h"
#include "importers/unread.h"
#include "ir/names.h"
#include "ir/verify.h"
#include "ir/walk.h"

/* The first that recognises a file takes it, so those with a firm signature come first. */
static const md_importer *const importers[] = {
    &md_tflite_importer,  &md_pytorch_importer, &md_tensorrt_importer, &md_tensorflow_importer,
    &md_metadef_importer, &md_caffe_importer,   &md_onnx_importer,
};

/* What people get by mistake in place of a model. */
static const struct {
    const char *start;
    const char *explanation;
} impostors[] = {
    {"version https://git-lfs", "it is a Git LFS pointer; get the model with `git lfs pull`"},
    {"/annex/objects/", "it is a git-annex pointer; get the model with `git annex get`"},
    {"<!DOCTYPE html", "it is a web page, not a model; the download may have failed"},
    {"<!doctype html", "it is a web page, not a model; the download may have failed"},
    {"<html", "it is a web page, not a model; the download may have failed"},
    {"\x1f\x8b", "it is compressed with gzip; unpack it first, or use `mdconvert migrate`"},
};

static bool is_bare_utf16(md_str bytes) {
    enum { LOOKED_AT = 16 };
    size_t letters = 0;
    for (size_t i = 0; i < LOOKED_AT && bytes.size >= LOOKED_AT; i += 2)
        letters +=
            !bytes.data[i + !!bytes.data[0]] && (uint8_t)bytes.data[i + !bytes.data[0]] >= '\t';
    return letters == LOOKED_AT / 2;
}

static md_status refuse_impostor(md_str bytes) {
    if (!bytes.size)
        return md_error(MD_ERR_INVALID, "the file is empty");
    if (is_bare_utf16(bytes))
        return md_error(MD_ERR_INVALID,
                        "it is UTF-16 text with no byte order mark; save it as UTF-8");
    md_str start = md_str_trim(md_str_slice(bytes, 0, 256));
    for (size_t i = 0; i < MD_COUNT_OF(impostors); i++)
        if (md_str_starts_with(start, impostors[i].start))
            return md_error(MD_ERR_INVALID, "%s", impostors[i].explanation);
    return MD_OK;
}

static const char *advice_on_unknown(bool is_folder, md_str bytes) {
    enum { SAFETENSORS_HEADER_AT = 8, TAR_MAGIC_AT = 257 };
    if (md_json_starts_object_with(md_str_slice(bytes, SAFETENSORS_HEADER_AT, bytes.size),
                                   "\"data_offsets\""))
        return "; safetensors holds weights and no graph, so give the YAML beside it, or export "
               "the model to ONNX";
    if (is_folder || md_str_starts_with(bytes, "PK\x03\x04") ||
        md_str_starts_with(md_str_slice(bytes, TAR_MAGIC_AT, bytes.size), "ustar"))
        return "; `mdconvert migrate` converts the models within a folder or archive";
    return "";
}

static md_status refuse_unknown(md_model *model, bool is_folder, md_str bytes) {
    md_text *formats;
    MD_TRY(md_text_create(&model->arena, &formats));
    for (size_t i = 0; i < MD_COUNT_OF(importers); i++)
        md_text_format(formats, "%s%s", i ? ", " : "", importers[i]->format);
    MD_TRY(md_text_status(formats));
    return md_error(
        MD_ERR_UNSUPPORTED, "%s is not a model in any format that mdconvert reads (%s)%s",
        is_folder ? "this folder" : "it", formats->data, advice_on_unknown(is_folder, bytes));
}

static md_status entry_is_folder(md_source *source, bool *out_is_folder) {
    if (!source->folder.size) {
        *out_is_folder = !md_source_has(source, source->entry);
        return MD_OK;
    }
    md_str path;
    MD_TRY(md_path_join(source->arena, source->folder, source->entry, &path));
    *out_is_folder = md_file_kind_of(path.data) == MD_FILE_FOLDER;
    return MD_OK;
}

static const md_importer *find_importer(const md_source *source, md_str bytes) {
    for (size_t i = 0; i < MD_COUNT_OF(importers); i++)
        if (importers[i]->recognises(source, bytes))
            return importers[i];
    return NULL;
}

const char *md_import_recognise(const md_source *source, md_str bytes) {
    const md_importer *importer = find_importer(source, bytes);
    return importer ? importer->format : NULL;
}

const char *md_import_why_it_cannot_run(const md_model *model) {
    for (size_t i = 0; i < MD_COUNT_OF(importers); i++)
        if (md_str_is(model->source.format, importers[i]->format))
            return importers[i]->why_it_cannot_run;
    return NULL;
}

static md_status import_by_content(md_model *model) {
    md_source *source = &model->source;
    bool is_folder;
    md_str bytes = MD_STR("");
    MD_TRY(entry_is_folder(source, &is_folder));
    if (!is_folder) {
        MD_TRY(md_source_peek(source, &model->arena, source->entry, &bytes));
        MD_TRY(refuse_impostor(bytes));
    }
    MD_TRY(md_refuse_unread_format(source, bytes));
    const md_importer *importer = find_importer(source, bytes);
    if (importer) {
        source->format = md_str_of(importer->format);
        return importer->import(model);
    }
    return refuse_unknown(model, is_folder, bytes);
}

md_status md_import_finish(md_model *model) {
    size_t node_count = md_graph_total_nodes(model->graph);
    if (node_count > MD_MAX_NODES)
        return md_error(MD_ERR_LIMIT, "it has %zu nodes, and the limit is %d", node_count,
                        MD_MAX_NODES);
    if (!model->source_node_count)
        model->source_node_count = node_count;
    MD_TRY(md_dim_pool_status(model->dims));
    MD_TRY(md_model_assign_ids(model));
    return md_model_verify(model);
}

md_status md_import_source(md_model *model) {
    MD_TRY(import_by_content(model));
    return md_import_finish(model);
}

md_status md_import_path(md_model *model, const char *path) {
    MD_TRY(md_source_locate(&model->source, path));
    MD_TRY_IN(md_import_source(model), "reading '%s'", path);
    return MD_OK;
}
