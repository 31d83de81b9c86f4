#include "formats/onnx/read.h"
#include "formats/onnx/value.h"
#include "formats/protobuf/reflect.h"
#include "formats/protobuf/wire.h"

/* What a file's sparse tensors may come to, once they are written out. */
enum { IMPLIED_BYTES = 64 << 20, IMPLIED_PER_BYTE = 64 };

typedef struct value_reader {
    md_onnx_reader onnx;
    size_t implied_bytes_left;
} value_reader;

md_str md_onnx_value_name(md_str bytes) {
    uint32_t number =
        protobuf_c_message_descriptor_get_field_by_name(&onnx__tensor_proto__descriptor, "name")
            ->id;
    md_wire_field field;
    while (md_wire_next(&bytes, &field) == MD_WIRE_FIELD)
        if (field.number == number && field.type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            return field.payload;
    return MD_STR("");
}

static md_status read_object(value_reader *reader, const ProtobufCMessage *message,
                             md_object *out_object);

/* A sequence or an optional has a field for each kind of element, and fills one of them. */
static md_status read_items(value_reader *reader, const ProtobufCMessage *message,
                            md_object *object) {
    for (unsigned i = 0; i < message->descriptor->n_fields && !object->count; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *protos;
        md_object *items;
        object->count = md_proto_get(message, field, &protos);
        MD_NEW(reader->onnx.arena, items, object->count);
        object->items = items;
        for (size_t j = 0; j < object->count; j++)
            MD_TRY_IN(read_object(reader, ((void *const *)protos)[j], &items[j]), "item %zu", j);
    }
    if (object->count && object->items[0].kind == MD_TYPE_TENSOR)
        object->dtype = object->items[0].tensor->dtype;
    return MD_OK;
}

static md_status read_map(value_reader *reader, const Onnx__MapProto *proto, md_object *object) {
    md_dtype dtype = md_dtype_of_code(proto->key_type);
    if (dtype != MD_STRING && !md_dtype_is_integer(dtype))
        return md_error(MD_ERR_INVALID, "a map's keys must be integers or strings");
    if (proto->values)
        MD_TRY(read_items(reader, &proto->values->base, object));
    size_t key_count = dtype == MD_STRING ? proto->n_string_keys : proto->n_keys;
    if (key_count != object->count)
        return md_error(MD_ERR_INVALID, "the map has %zu keys and %zu values", key_count,
                        object->count);
    md_tensor *keys;
    MD_TRY(md_tensor_create(reader->onnx.arena, dtype, 1, &(int64_t){(int64_t)key_count}, &keys));
    object->tensor = keys;
    for (size_t i = 0; i < key_count; i++) {
        if (dtype == MD_STRING)
            ((md_str *)keys->data)[i] = md_proto_str(proto->string_keys[i]);
        else
            md_tensor_set_int(keys, i, proto->keys[i]);
    }
    return MD_OK;
}

static md_status read_sparse(value_reader *reader, const Onnx__SparseTensorProto *proto,
                             const md_tensor **out_tensor) {
    MD_TRY(md_onnx_read_sparse(&reader->onnx, proto, true, out_tensor));
    const md_tensor *tensor = *out_tensor;
    size_t count;
    size_t size_bytes;
    MD_TRY(md_tensor_measure(tensor->dtype, tensor->rank, tensor->dims, &count, &size_bytes));
    if (size_bytes > reader->implied_bytes_left)
        return md_error(MD_ERR_LIMIT,
                        "the sparse tensor's %zu bytes are out of proportion to the file's size",
                        size_bytes);
    reader->implied_bytes_left -= size_bytes;
    return MD_OK;
}

static md_status read_object(value_reader *reader, const ProtobufCMessage *message,
                             md_object *out_object) {
    const ProtobufCMessageDescriptor *form = message->descriptor;
    if (form == &onnx__map_proto__descriptor) {
        *out_object = (md_object){MD_TYPE_MAP};
        return read_map(reader, (const Onnx__MapProto *)message, out_object);
    }
    if (form == &onnx__sequence_proto__descriptor || form == &onnx__optional_proto__descriptor) {
        bool is_sequence = form == &onnx__sequence_proto__descriptor;
        *out_object = (md_object){is_sequence ? MD_TYPE_SEQUENCE : MD_TYPE_OPTIONAL};
        return read_items(reader, message, out_object);
    }
    const md_tensor *tensor;
    if (form == &onnx__tensor_proto__descriptor)
        MD_TRY(
            md_onnx_read_tensor(&reader->onnx, (const Onnx__TensorProto *)message, true, &tensor));
    else
        MD_TRY(read_sparse(reader, (const Onnx__SparseTensorProto *)message, &tensor));
    MD_TRY(md_tensor_load(reader->onnx.arena, tensor, &tensor));
    *out_object = md_object_of(tensor);
    return MD_OK;
}

static const ProtobufCMessageDescriptor *form_of(md_type_kind kind) {
    switch (kind) {
    case MD_TYPE_SPARSE_TENSOR:
        return &onnx__sparse_tensor_proto__descriptor;
    case MD_TYPE_SEQUENCE:
        return &onnx__sequence_proto__descriptor;
    case MD_TYPE_MAP:
        return &onnx__map_proto__descriptor;
    case MD_TYPE_OPTIONAL:
        return &onnx__optional_proto__descriptor;
    default:
        return &onnx__tensor_proto__descriptor;
    }
}

md_status md_onnx_read_value(md_arena *arena, md_str bytes, md_type_kind kind,
                             md_object *out_object) {
    value_reader reader = {{arena, arena}, IMPLIED_BYTES + IMPLIED_PER_BYTE * bytes.size};
    ProtobufCMessage *message;
    MD_TRY(md_onnx_parse(&reader.onnx, form_of(kind), bytes, &message));
    /* Protobuf would pass over the fields of a tensor, and see an empty sequence or optional. */
    bool is_container = kind == MD_TYPE_SEQUENCE || kind == MD_TYPE_OPTIONAL;
    if (is_container && message->n_unknown_fields)
        return md_error(MD_ERR_INVALID, "it does not hold a %s", message->descriptor->short_name);
    return read_object(&reader, message, out_object);
}
