#include "importers/unread.h"

#include "formats/json.h"
#include "formats/protobuf/wire.h"
#include "formats/tensorflow/table.h"
#include "formats/zip.h"

enum { HEAD_BYTES = 4096 };

typedef struct candidate {
    md_str name, bytes;
} candidate;

static bool has_at(md_str bytes, size_t offset, md_str part) {
    return md_str_equal(md_str_slice(bytes, offset, offset + part.size), part);
}

static bool head_has(md_str bytes, const char *part) {
    return md_str_find(md_str_slice(bytes, 0, HEAD_BYTES), md_str_of(part)) != MD_STR_NOT_FOUND;
}

/* The first line that is neither blank nor a comment. */
static md_str first_line(md_str bytes) {
    md_str rest =
        md_str_slice(bytes, md_str_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0, HEAD_BYTES);
    while (rest.size) {
        md_str line = md_str_trim(md_str_cut(&rest, '\n'));
        if (line.size && line.data[0] != '#' && line.data[0] != ';')
            return line;
    }
    return rest;
}

/* Takes the first field of a protobuf message, if it has this number and holds bytes. */
static bool take_bytes(md_str *message, uint32_t number, md_str *out_payload) {
    md_str rest = *message;
    md_wire_field field;
    if (md_wire_next(&rest, &field) != MD_WIRE_FIELD || field.number != number ||
        field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return false;
    *message = rest;
    *out_payload = field.payload;
    return true;
}

static bool is_tensorrt_engine(candidate file) {
    /* Ultralytics puts a length and some JSON in front. */
    bool is_wrapped = has_at(file.bytes, 2, MD_STR("\0\0{")) &&
                      (head_has(file.bytes, "}ftrt") || head_has(file.bytes, "}ptrt"));
    return md_str_starts_with(file.bytes, "ftrt") || md_str_starts_with(file.bytes, "ptrt") ||
           is_wrapped;
}

static bool is_bare_checkpoint(candidate file) {
    return md_str_ends_with(file.bytes, MD_TF_TABLE_MAGIC);
}

static bool is_torchscript(candidate file) {
    return md_zip_has_member(file.bytes, "/constants.pkl");
}

static bool is_early_export(candidate file) {
    return md_zip_has_member(file.bytes, "serialized_exported_program.json");
}

static bool is_pickle(candidate file) {
    /* The PROTO opcode, then FRAME, or the magic number of torch.save, or a STOP at the end. */
    bool is_bare =
        has_at(file.bytes, 0, MD_STR("\x80\x04\x95")) ||
        has_at(file.bytes, 0, MD_STR("\x80\x05\x95")) ||
        has_at(file.bytes, 0, MD_STR("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46")) ||
        ((has_at(file.bytes, 0, MD_STR("\x80\x02")) || has_at(file.bytes, 0, MD_STR("\x80\x03"))) &&
         !has_at(file.bytes, 2, MD_STR("\0")) && md_str_ends_with(file.bytes, "."));
    return is_bare || md_zip_has_member(file.bytes, "/data.pkl");
}

static bool is_keras(candidate file) {
    return md_str_starts_with(file.bytes, "\x89HDF\r\n\x1a\n") ||
           md_zip_has_member(file.bytes, "model.weights.h5") ||
           (md_str_ends_with(file.name, ".json") &&
            md_json_starts_object_with(file.bytes, "\"class_name\""));
}

/* A version, a description, and then the model in a field numbered 200 or above. */
static bool is_core_ml(candidate file) {
    enum { IS_UPDATABLE = 10, FIRST_MODEL_KIND = 200 };
    if (!file.bytes.size)
        return md_str_ends_with(file.name, ".mlpackage") ||
               md_str_ends_with(file.name, ".mlmodelc");
    md_wire_field field;
    md_str description;
    if (file.bytes.data[0] != '\x08' || md_wire_next(&file.bytes, &field) != MD_WIRE_FIELD ||
        !take_bytes(&file.bytes, 2, &description) ||
        md_wire_next(&file.bytes, &field) != MD_WIRE_FIELD)
        return false;
    if (field.number == IS_UPDATABLE && md_wire_next(&file.bytes, &field) != MD_WIRE_FIELD)
        return false;
    return field.number >= FIRST_MODEL_KIND;
}

/* As ONNX, except that the IR's version is a string. The other is MindSpore Lite's flatbuffer. */
static bool is_mindir(candidate file) {
    md_str version, producer;
    return has_at(file.bytes, 4, MD_STR("MSL2")) ||
           (take_bytes(&file.bytes, 1, &version) && take_bytes(&file.bytes, 2, &producer) &&
            md_str_is(producer, "MindSpore"));
}

/* The first block has index 0 and parent -1. Paddle 3 writes JSON instead. */
static bool is_paddle(candidate file) {
    md_str block;
    return md_json_starts_object_with(file.bytes, "\"base_code\"") ||
           (take_bytes(&file.bytes, 1, &block) &&
            has_at(block, 0, MD_STR("\x08\x00\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")));
}

static bool is_openvino(candidate file) {
    return md_str_starts_with(first_line(file.bytes), "<") && head_has(file.bytes, "<net") &&
           head_has(file.bytes, "<layers");
}

/* The weights start with nothing but a version, 0.1 or 0.2, so their name must agree. */
static bool is_darknet(candidate file) {
    md_str line = first_line(file.bytes);
    return md_str_is(line, "[net]") || md_str_is(line, "[network]") ||
           (md_str_ends_with(file.name, ".weights") &&
            (has_at(file.bytes, 0, MD_STR("\0\0\0\0\1\0\0\0")) ||
             has_at(file.bytes, 0, MD_STR("\0\0\0\0\2\0\0\0"))));
}

static bool is_mxnet(candidate file) {
    return has_at(file.bytes, 0, MD_STR("\x12\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0")) ||
           (md_json_starts_object_with(file.bytes, "\"nodes\"") &&
            md_str_find(file.bytes, MD_STR("\"arg_nodes\"")) != MD_STR_NOT_FOUND);
}

/* An operator has inputs (1), outputs (2), a name (3), a type (4) and arguments (5). An old Caffe
 * layer has the same fields, except that its fifth is a number and is always there. */
static bool is_caffe2(candidate file) {
    md_str text, op;
    take_bytes(&file.bytes, 1, &text);
    if (!take_bytes(&file.bytes, 2, &op))
        return false;
    size_t counts[5] = {0};
    for (uint32_t number = 1; number < MD_COUNT_OF(counts); number++)
        while (take_bytes(&op, number, &text))
            counts[number]++;
    return counts[2] > 0 && counts[3] <= 1 && counts[4] == 1 && !md_str_starts_with(op, "\x28");
}

static bool is_executorch(candidate file) {
    return has_at(file.bytes, 4, MD_STR("ET12"));
}

static bool is_ort(candidate file) {
    return has_at(file.bytes, 4, MD_STR("ORTM"));
}

static bool is_gguf(candidate file) {
    return md_str_starts_with(file.bytes, "GGUF");
}

/* The first row that matches is taken: a TorchScript archive holds pickles too. */
static const struct {
    bool (*matches)(candidate file);
    const char *name, *advice;
} formats[] = {
    {is_tensorrt_engine, "a TensorRT engine",
     "convert the model that it was built from, or list its layers with "
     "`trtexec --loadEngine=FILE --exportLayerInfo=layers.json --profilingVerbosity=detailed`"},
    {is_torchscript, "a TorchScript archive",
     "load it with torch.jit.load, and export it with torch.onnx.export(..., dynamo=False)"},
    {is_early_export, "a torch.export archive with pickled weights",
     "export and save the program again with PyTorch 2.9 or later"},
    {is_pickle, "a pickled checkpoint",
     "unpickling can run code, so load it where you trust it, and write the model with "
     "torch.export.save or torch.onnx.export"},
    {is_keras, "a Keras or HDF5 file",
     "load it with keras.models.load_model, and write a SavedModel with model.export(FOLDER)"},
    {is_bare_checkpoint, "a TensorFlow checkpoint without its graph",
     "give the .meta file beside it, or the SavedModel's folder"},
    {is_core_ml, "a Core ML model",
     "convert the model that it was made from, or try onnxmltools.convert_coreml"},
    {is_mindir, "a MindSpore model (MindIR)",
     "export the network with mindspore.export(..., file_format='ONNX')"},
    {is_paddle, "a Paddle model", "export it to ONNX with paddle2onnx"},
    {is_openvino, "an OpenVINO IR model",
     "OpenVINO has no exporter, so convert the model that it was made from"},
    {is_darknet, "a Darknet model",
     "export the .cfg and its .weights to ONNX, as with darknet_onnx_export"},
    {is_mxnet, "an MXNet model", "export it to ONNX with mxnet.onnx.export_model"},
    {is_caffe2, "a Caffe2 network",
     "export it to ONNX with convert-caffe2-to-onnx, which comes with PyTorch 1"},
    {is_executorch, "an ExecuTorch program",
     "save the program that it was lowered from with torch.export.save"},
    {is_ort, "a model in ONNX Runtime's .ort format",
     "convert the .onnx file that it was made from"},
    {is_gguf, "a GGUF file", "it holds weights and no graph, so export the original model to ONNX"},
};

md_status md_refuse_unread_format(const md_source *source, md_str bytes) {
    for (size_t i = 0; i < MD_COUNT_OF(formats); i++)
        if (formats[i].matches((candidate){source->entry, bytes}))
            return md_error(MD_ERR_UNSUPPORTED, "it is %s, which we do not read; %s",
                            formats[i].name, formats[i].advice);
    return MD_OK;
}
