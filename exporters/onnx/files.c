/* Puts a finished model on the disk, in one file or with external data. */
#include "base/file.h"
#include "base/path.h"
#include "exporters/onnx/export.h"

#include <inttypes.h>

enum {
    /* Shape inference in other tools cannot read external data, so small tensors stay inside. */
    SMALLEST_EXTERNAL_BYTES = 1024,
    /* ONNX asks for offsets on a page, so that a runtime can map a tensor. */
    PAGE_BYTES = 4096,
};

static md_status move_out(md_onnx_writer *writer, md_output *data, md_str location,
                          Onnx__TensorProto *tensor) {
    static const char zeros[PAGE_BYTES];
    md_output_write(data, (md_str){zeros, -md_output_size(data) % PAGE_BYTES});
    const char *const keys[] = {"location", "offset", "length"};
    md_str values[MD_COUNT_OF(keys)] = {location};
    MD_TRY(md_str_format(writer->arena, &values[1], "%" PRIu64, md_output_size(data)));
    MD_TRY(md_str_format(writer->arena, &values[2], "%zu", tensor->raw_data.len));
    md_output_write(data, md_proto_str(tensor->raw_data));

    tensor->has_raw_data = false;
    tensor->has_data_location = true;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    tensor->n_external_data = MD_COUNT_OF(keys);
    MD_NEW(writer->arena, tensor->external_data, MD_COUNT_OF(keys));
    for (size_t i = 0; i < MD_COUNT_OF(keys); i++) {
        Onnx__StringStringEntryProto *entry;
        MD_TRY(md_onnx_create(writer, &onnx__string_string_entry_proto__descriptor, NULL, &entry));
        md_onnx_set_str(&entry->has_key, &entry->key, md_str_of(keys[i]));
        md_onnx_set_str(&entry->has_value, &entry->value, values[i]);
        tensor->external_data[i] = entry;
    }
    return MD_OK;
}

static uint64_t weight_bytes(const md_onnx_writer *writer) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < writer->tensors.count; i++)
        bytes += writer->tensors.items[i]->raw_data.len;
    return bytes;
}

static md_status create_output(md_onnx_export *export, const char *path, md_output **out_output) {
    MD_TRY(md_output_create(export->writer.arena, path, out_output));
    md_output_stream_from(*out_output, &export->model->arena, weight_bytes(&export->writer));
    return MD_OK;
}

/* Leaves *data NULL if no tensor is large enough to move. */
static md_status write_external_data(md_onnx_export *export, const char *path, md_output **data) {
    md_onnx_writer *writer = &export->writer;
    md_str data_path;
    MD_TRY(md_str_format(writer->arena, &data_path, "%s.data", path));
    if (md_source_includes_path(&export->model->source, data_path.data))
        return md_error(MD_ERR_INVALID, "'%s' would overwrite the source; choose another output",
                        data_path.data);
    for (size_t i = 0; i < writer->tensors.count; i++) {
        if (writer->tensors.items[i]->raw_data.len < SMALLEST_EXTERNAL_BYTES)
            continue;
        if (!*data)
            MD_TRY(create_output(export, data_path.data, data));
        MD_TRY(move_out(writer, *data, md_path_name(data_path), writer->tensors.items[i]));
    }
    return *data ? md_output_flush(*data) : MD_OK;
}

static bool fits_one_file(const Onnx__ModelProto *proto) {
    return protobuf_c_message_get_packed_size(&proto->base) < MD_PROTO_LARGEST_BYTES;
}

/* Nothing in ONNX ties a model to its data, so the old model goes first: a kill may leave none, but
 * never one that reads another's weights. */
static md_status commit_pair(md_output *model, md_output *data) {
    MD_TRY(md_output_allow_undo(model));
    MD_TRY(md_output_allow_undo(data));
    md_output_withdraw_former(model);
    md_status status = md_output_commit(data);
    if (!status)
        status = md_output_commit(model);
    if (status && md_output_undo(data))
        md_output_undo(model);
    return status;
}

md_status md_onnx_export_files(md_onnx_export *export, const Onnx__ModelProto *proto,
                               const char *path) {
    md_output *output;
    md_output *data = NULL;
    MD_TRY(create_output(export, path, &output));
    if (export->options->uses_external_data || !fits_one_file(proto)) {
        MD_TRY(write_external_data(export, path, &data));
        if (!fits_one_file(proto))
            return md_error(MD_ERR_LIMIT, "'%s' would pass ONNX's 2 GB even without its weights",
                            path);
    }
    md_proto_write(&proto->base, output);
    /* Both are written out before either takes its name, so a full disk replaces neither. */
    MD_TRY(md_output_flush(output));
    MD_TRY(md_file_require_unchanged(&export->model->arena));
    return data ? commit_pair(output, data) : md_output_commit(output);
}
