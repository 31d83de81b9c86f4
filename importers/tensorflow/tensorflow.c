#include "importers/tensorflow/tensorflow.h"

#include "base/number.h"
#include "base/path.h"
#include "formats/protobuf/text_format.h"
#include "formats/protobuf/wire.h"
#include "importers/tensorflow/interface.h"

#include <limits.h>

/* See md_tf_importer. Each byte of the graph's file adds one. */
enum { LEAST_BUDGET = 1 << 15, BUDGET_PER_BYTE = 4 };

/* ---- Recognising ---- */

static bool take_part(md_str *rest, uint32_t number, md_str *out_payload) {
    md_str after = *rest;
    md_wire_field field;
    if (md_wire_next(&after, &field) != MD_WIRE_FIELD || field.number != number ||
        field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return false;
    *rest = after;
    *out_payload = field.payload;
    return true;
}

/* Steps into a message that may be cut short, so that such a file gets a fitting error. */
static bool enter_part(md_str *rest, uint32_t number) {
    uint64_t tag;
    uint64_t size;
    return md_wire_take_varint(rest, &tag) &&
           tag == (number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) &&
           md_wire_take_varint(rest, &size);
}

/* Its first node has a name and an operator. */
static bool is_graph(md_str bytes) {
    md_str name;
    md_str op;
    if (!enter_part(&bytes, 1) || !take_part(&bytes, 1, &name) || !take_part(&bytes, 2, &op))
        return false;
    for (size_t i = 0; i < op.size; i++)
        if (op.data[i] < '0')
            return false;
    return op.size > 0;
}

static bool is_meta_graph(md_str bytes) {
    md_str info;
    take_part(&bytes, 1, &info);
    return enter_part(&bytes, 2) && is_graph(bytes);
}

static bool is_saved_model(md_str bytes) {
    if (md_str_starts_with(bytes, "\x08\x01")) /* The version of the schema. */
        bytes = md_str_slice(bytes, 2, bytes.size);
    return enter_part(&bytes, 2) && is_meta_graph(bytes);
}

typedef struct container {
    const ProtobufCMessageDescriptor *message;
    bool (*is_binary_form)(md_str bytes);
    const char *first_fields; /* Of the text form. */
} container;

static const container containers[] = {
    {&tf__graph__descriptor, is_graph, "node library versions"},
    {&tf__meta_graph__descriptor, is_meta_graph, "meta_info_def graph_def"},
    {&tf__saved_model__descriptor, is_saved_model, "saved_model_schema_version meta_graphs"},
};

static const container *container_of(md_str bytes, bool *out_is_text) {
    for (size_t i = 0; i < MD_COUNT_OF(containers); i++) {
        *out_is_text = md_prototext_starts_with(bytes, containers[i].first_fields);
        if (*out_is_text || containers[i].is_binary_form(bytes))
            return &containers[i];
    }
    return NULL;
}

/* The name of the graph's file in a SavedModel's folder, or NULL. */
static const char *saved_model_in(const md_source *source) {
    static const char *const names[] = {"saved_model.pb", "saved_model.pbtxt"};
    for (size_t i = 0; i < MD_COUNT_OF(names); i++) {
        char path[PATH_MAX];
        md_format(path, sizeof path, "%.*s/%s", MD_STR_ARG(source->entry), names[i]);
        if (md_source_has(source, md_str_of(path)))
            return names[i];
    }
    return NULL;
}

static bool recognises(const md_source *source, md_str bytes) {
    bool is_text;
    return bytes.size > 0 ? container_of(bytes, &is_text) != NULL : saved_model_in(source) != NULL;
}

/* ---- The files ---- */

/* Records the rest of a SavedModel, so that `revert` gives back a folder that TensorFlow loads. */
static md_status keep_companions(md_tf_importer *importer, md_str folder) {
    static const char *const files[] = {"fingerprint.pb", "keras_metadata.pb", "tfhub_module.pb"};
    static const char *const subfolders[] = {"assets", "assets.extra", "variables"};
    md_source *source = &importer->model->source;
    md_str name;
    md_str bytes;
    for (size_t i = 0; i < MD_COUNT_OF(files); i++) {
        MD_TRY(md_path_join(importer->scratch, folder, md_str_of(files[i]), &name));
        if (md_source_has(source, name))
            MD_TRY(md_source_open(source, name, &bytes));
    }
    for (size_t i = 0; i < MD_COUNT_OF(subfolders); i++) {
        md_str subfolder;
        md_strs names = {0};
        MD_TRY(md_path_join(importer->scratch, folder, md_str_of(subfolders[i]), &subfolder));
        MD_TRY(md_status_forgive(md_source_list(source, importer->scratch, subfolder, &names)));
        for (size_t j = 0; j < names.count; j++) {
            MD_TRY(md_path_join(importer->scratch, subfolder, names.items[j], &name));
            MD_TRY(md_source_open(source, name, &bytes));
        }
    }
    return MD_OK;
}

static bool is_for_serving(const Tf__MetaGraph *meta) {
    return meta->meta_info_def && meta->meta_info_def->n_tags == 1 &&
           md_str_is(md_proto_str(meta->meta_info_def->tags[0]), "serve");
}

static md_status open_saved_model(md_tf_importer *importer, md_str file,
                                  const Tf__SavedModel *saved, Tf__MetaGraph *out_meta) {
    if (saved->n_meta_graphs == 0)
        return md_error(MD_ERR_INVALID, "it holds no graph");
    size_t chosen = saved->n_meta_graphs - 1;
    while (chosen > 0 && !is_for_serving(saved->meta_graphs[chosen]))
        chosen--;
    *out_meta = *saved->meta_graphs[chosen];
    md_str prefix;
    MD_TRY(keep_companions(importer, md_path_folder(file)));
    MD_TRY(md_path_join(importer->scratch, md_path_folder(file), MD_STR("variables/variables"),
                        &prefix));
    return md_tf_checkpoint_open(&importer->model->source, prefix, &importer->variables.checkpoint);
}

/* Opens the files, and shows what they hold as a MetaGraph. */
static md_status open_files(md_tf_importer *importer, Tf__MetaGraph *out_meta) {
    md_model *model = importer->model;
    md_str file = model->source.entry;
    md_str bytes;
    if (saved_model_in(&model->source))
        MD_TRY(md_path_join(&model->arena, file, md_str_of(saved_model_in(&model->source)), &file));
    MD_TRY(md_source_open(&model->source, file, &bytes));
    const container *kind = container_of(bytes, &importer->decoder.is_text);
    importer->decoder.file_bytes = bytes.size;
    if (!kind)
        return md_error(MD_ERR_INVALID, "'%.*s' is not a SavedModel", MD_STR_ARG(file));

    ProtobufCMessage *message;
    if (importer->decoder.is_text) {
        const md_prototext *tree;
        MD_TRY(md_prototext_parse(&model->arena, bytes, &tree));
        MD_TRY(md_prototext_bind(&model->arena, tree, kind->message, &message));
    } else {
        MD_TRY(md_tf_parse(&model->arena, kind->message, bytes, &message));
    }
    if (kind->message == &tf__saved_model__descriptor)
        return open_saved_model(importer, file, (Tf__SavedModel *)message, out_meta);
    if (kind->message == &tf__graph__descriptor) {
        out_meta->graph_def = (Tf__Graph *)message;
        return MD_OK;
    }
    *out_meta = *(Tf__MetaGraph *)message;
    return md_tf_checkpoint_open(&model->source, md_path_without_extension(file),
                                 &importer->variables.checkpoint);
}

/* ---- The graph ---- */

/* "serving_default", or else the first by name. Names that start with "__" are TensorFlow's. */
static md_status choose_signature(md_model *model, const Tf__MetaGraph *meta,
                                  Tf__Signature **out_signature) {
    md_str best = {0};
    size_t count = 0;
    *out_signature = NULL;
    for (size_t i = 0; i < meta->n_signature_def; i++) {
        md_str key = md_proto_str(meta->signature_def[i]->key);
        if (md_str_starts_with(key, "__") || !meta->signature_def[i]->value)
            continue;
        if (count++ == 0 || md_str_is(key, "serving_default") ||
            (!md_str_is(best, "serving_default") && md_str_compare(key, best) < 0)) {
            best = key;
            *out_signature = meta->signature_def[i]->value;
        }
    }
    if (count > 1 && !md_str_is(best, "serving_default"))
        MD_TRY(
            md_model_warn(model, "of %zu signatures, '%.*s' was taken", count, MD_STR_ARG(best)));
    return count > 0 ? md_attrs_add_string(&model->arena, &model->meta, "signature", best) : MD_OK;
}

static md_status import_with_scratch(md_model *model, md_arena *scratch) {
    md_tf_importer importer = {model, scratch, {&model->arena}, {scratch}};
    importer.variables.library = &importer.library;
    Tf__MetaGraph meta = TF__META_GRAPH__INIT;
    MD_TRY(open_files(&importer, &meta));
    if (!meta.graph_def || meta.graph_def->n_node == 0)
        return md_error(MD_ERR_INVALID, "its graph has no nodes");
    importer.producer = meta.graph_def->versions ? meta.graph_def->versions->producer : 0;
    importer.budget = LEAST_BUDGET + BUDGET_PER_BYTE * model->source.files.items[0].bytes.size;

    md_tf_flow *flow;
    MD_TRY(md_tf_flow_create(&importer.library, meta.graph_def, &flow));
    if (meta.saver_def && meta.saver_def->restore_op_name.len > 0) {
        md_tf_node *restore =
            md_map_get(&flow->node_by_name, md_proto_str(meta.saver_def->restore_op_name));
        if (!restore)
            return md_error(MD_ERR_INVALID, "its saver names a node that the graph lacks");
        MD_TRY(md_tf_variables_trace(&importer.variables, flow, restore));
    }
    Tf__Signature *signature;
    MD_TRY(choose_signature(model, &meta, &signature));
    MD_TRY(md_graph_create(model, MD_STR("main"), &model->graph));
    return md_tf_write_main_graph(&importer, flow, signature);
}

static md_status import(md_model *model) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = import_with_scratch(model, &scratch);
    md_arena_deinit(&scratch);
    return status;
}

const md_importer md_tensorflow_importer = {"tensorflow", recognises, import};
