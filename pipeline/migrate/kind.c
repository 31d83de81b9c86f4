#include "pipeline/migrate/kind.h"

#include "base/number.h"
#include "base/path.h"
#include "importers/caffe/net.h"
#include "importers/caffe/weights.h"
#include "importers/importer.h"
#include "importers/unread.h"

static bool contains(md_str text, const char *part) {
    return md_str_find(text, md_str_of(part)) != MD_STR_NOT_FOUND;
}

bool md_name_is_test_data(md_str name) {
    md_str number = md_path_without_extension(name);
    md_str role = md_str_cut(&number, '_');
    uint64_t position;
    return md_path_has_extension(name, ".pb .npy") && md_parse_uint(number, &position) &&
           (md_str_is(role, "input") || md_str_is(role, "output"));
}

/* "._" marks the resource forks of macOS. */
bool md_name_is_accessory(md_str name) {
    return md_name_is_test_data(name) || md_str_starts_with(name, "._") ||
           md_str_is(name, "fingerprint.pb") || md_str_is(name, "keras_metadata.pb") ||
           md_str_is(name, "tfhub_module.pb");
}

md_kind md_kind_by_name(md_str name) {
    if (md_name_is_accessory(name))
        return MD_KIND_OTHER;
    if (md_path_has_extension(name, ".caffemodel"))
        return MD_KIND_CAFFE_WEIGHTS;
    if (md_path_has_extension(name, ".prototxt"))
        return MD_KIND_CAFFE_NET;
    if (md_path_has_extension(name,
                              ".onnx .ort .tflite .lite .pb .pt .pth .pt2 .pte .h5 .keras .engine "
                              ".mlmodel .mindir .pdmodel .gguf"))
        return MD_KIND_MODEL;
    return md_path_has_extension(name, ".zip .tar .tgz .tbz2 .txz .7z .rar") ||
                   md_path_has_extension(md_path_without_extension(name), ".tar")
               ? MD_KIND_ARCHIVE
               : MD_KIND_OTHER;
}

static bool is_packed(md_str name, md_str bytes) {
    enum { TAR_MAGIC_OFFSET = 257 };
    static const char *const signatures[] = {
        "PK\x03\x04", "7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07",     "\x1f\x8b", "\x1f\x9d",
        "BZh",        "\xfd\x37zXZ",        "\x28\xb5\x2f\xfd", "LZIP",     "\x04\x22\x4d\x18",
    };
    if (md_path_has_extension(name, ".npz .jar .whl .docx .xlsx .pptx .odt .ods"))
        return false;
    for (size_t i = 0; i < MD_COUNT_OF(signatures); i++)
        if (md_str_starts_with(bytes, signatures[i]))
            return true;
    return md_str_starts_with(md_str_slice(bytes, TAR_MAGIC_OFFSET, bytes.size), "ustar");
}

/* The importer takes any YAML that it is given, but most YAML in a source is configuration. */
static bool is_metadef(md_str name, md_str bytes) {
    return md_str_starts_with(bytes, "metadef:") ||
           (md_path_has_extension(name, ".yaml .yml") && contains(bytes, "graph:") &&
            contains(bytes, "nodes:") && contains(bytes, "op:"));
}

/* Pickles and HDF5 files hold data sets as often as models, so the name or the start must agree. */
static bool is_mere_data(md_str name, md_str bytes) {
    enum { HEAD_BYTES = 1 << 16 };
    static const char *const signs[] = {"model", "weight",  "ckpt",    "checkpoint", "torch",
                                        "keras", "sklearn", "xgboost", "layer_names"};
    if (!md_str_starts_with(bytes, "\x80") && !md_str_starts_with(bytes, "\x89HDF"))
        return false;
    for (size_t i = 0; i < MD_COUNT_OF(signs); i++)
        if (contains(name, signs[i]) || contains(md_str_slice(bytes, 0, HEAD_BYTES), signs[i]))
            return false;
    return true;
}

md_status md_kind_by_content(md_str name, md_str bytes, md_kind *out_kind,
                             const char **out_format) {
    const md_source source = {.entry = name};
    md_kind named = md_kind_by_name(name);
    *out_kind = named;
    *out_format = NULL;
    if (!bytes.size || md_name_is_accessory(name))
        return MD_OK;
    md_status refusal = md_refuse_unread_format(&source, bytes);
    if (refusal) {
        if (named != MD_KIND_CAFFE_WEIGHTS && !is_mere_data(name, bytes))
            *out_kind = MD_KIND_MODEL;
        return md_status_forgive(refusal);
    }
    md_str format = md_str_of(md_import_recognise(&source, bytes));
    if (md_str_is(format, "metadef") && !is_metadef(name, bytes))
        return MD_OK;
    if ((named == MD_KIND_CAFFE_NET || md_str_is(format, "caffe")) && !md_caffe_is_weights(bytes) &&
        md_caffe_is_settings(bytes)) {
        *out_kind = MD_KIND_OTHER;
        return MD_OK;
    }
    *out_format = format.data;
    if (md_str_is(format, "caffe"))
        *out_kind = md_caffe_is_weights(bytes) ? MD_KIND_CAFFE_WEIGHTS : MD_KIND_CAFFE_NET;
    else if (format.size)
        *out_kind = MD_KIND_MODEL;
    else if (named == MD_KIND_OTHER && is_packed(name, bytes))
        *out_kind = MD_KIND_ARCHIVE;
    return MD_OK;
}
