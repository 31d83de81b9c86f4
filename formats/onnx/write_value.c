#include "formats/onnx/value.h"
#include "formats/onnx/write.h"
#include "formats/protobuf/reflect.h"

/* For each kind of element: its code, which sequences and optionals share, and its fields. */
static const struct {
    Onnx__SequenceProto__DataType code;
    const char *in_sequence;
    const char *in_optional;
} elements[] = {
    [MD_TYPE_TENSOR] = {ONNX__SEQUENCE_PROTO__DATA_TYPE__TENSOR, "tensor_values", "tensor_value"},
    [MD_TYPE_SEQUENCE] = {ONNX__SEQUENCE_PROTO__DATA_TYPE__SEQUENCE, "sequence_values",
                          "sequence_value"},
    [MD_TYPE_MAP] = {ONNX__SEQUENCE_PROTO__DATA_TYPE__MAP, "map_values", "map_value"},
    [MD_TYPE_OPTIONAL] = {ONNX__SEQUENCE_PROTO__DATA_TYPE__OPTIONAL, "optional_values",
                          "optional_value"},
};

static md_status write_object(md_onnx_writer *writer, md_str name, const md_object *object,
                              void *out_message);

static md_status write_items(md_onnx_writer *writer, const md_object *object,
                             ProtobufCMessage *message, int32_t *out_code) {
    if (!object->count)
        return MD_OK;
    md_type_kind kind = object->items[0].kind;
    if (kind >= MD_COUNT_OF(elements) || !elements[kind].code)
        return md_error(MD_ERR_UNSUPPORTED, "an item has no value that ONNX can store");
    *out_code = elements[kind].code;
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        message->descriptor,
        object->kind == MD_TYPE_OPTIONAL ? elements[kind].in_optional : elements[kind].in_sequence);
    void **protos = md_proto_set(writer->arena, message, field, object->count);
    MD_NEED(protos);
    for (size_t i = 0; i < object->count; i++) {
        if (object->items[i].kind != kind)
            return md_error(MD_ERR_INVALID, "the items are of different kinds");
        MD_TRY(write_object(writer, MD_STR(""), &object->items[i], &protos[i]));
    }
    return MD_OK;
}

static md_status write_sequence(md_onnx_writer *writer, md_str name, const md_object *object,
                                Onnx__SequenceProto **out_proto) {
    MD_TRY(md_onnx_create(writer, &onnx__sequence_proto__descriptor, NULL, out_proto));
    Onnx__SequenceProto *proto = *out_proto;
    md_onnx_set_str(&proto->has_name, &proto->name, name);
    proto->has_elem_type = true;
    proto->elem_type =
        ONNX__SEQUENCE_PROTO__DATA_TYPE__TENSOR; /* ONNX's choice for an empty one. */
    return write_items(writer, object, &proto->base, &proto->elem_type);
}

static md_status write_optional(md_onnx_writer *writer, md_str name, const md_object *object,
                                Onnx__OptionalProto **out_proto) {
    MD_TRY(md_onnx_create(writer, &onnx__optional_proto__descriptor, NULL, out_proto));
    Onnx__OptionalProto *proto = *out_proto;
    md_onnx_set_str(&proto->has_name, &proto->name, name);
    proto->has_elem_type = true;
    return write_items(writer, object, &proto->base, &proto->elem_type);
}

static md_status write_map(md_onnx_writer *writer, md_str name, const md_object *object,
                           Onnx__MapProto **out_proto) {
    MD_TRY(md_onnx_create(writer, &onnx__map_proto__descriptor, NULL, out_proto));
    Onnx__MapProto *proto = *out_proto;
    const md_tensor *keys = object->tensor;
    md_onnx_set_str(&proto->has_name, &proto->name, name);
    proto->has_key_type = true;
    proto->key_type = keys->dtype;
    if (keys->dtype == MD_STRING) {
        proto->n_string_keys = keys->count;
        MD_TRY(md_onnx_write_strs(writer, keys->data, keys->count, &proto->string_keys));
    } else {
        proto->n_keys = keys->count;
        MD_NEW(writer->arena, proto->keys, keys->count);
        for (size_t i = 0; i < keys->count; i++)
            proto->keys[i] = md_tensor_int(keys, i);
    }
    return write_sequence(writer, MD_STR(""), object, &proto->values);
}

static md_status write_object(md_onnx_writer *writer, md_str name, const md_object *object,
                              void *out_message) {
    switch (object->kind) {
    case MD_TYPE_TENSOR:
        return md_onnx_write_tensor(writer, object->tensor, name, out_message);
    case MD_TYPE_SEQUENCE:
        return write_sequence(writer, name, object, out_message);
    case MD_TYPE_OPTIONAL:
        return write_optional(writer, name, object, out_message);
    case MD_TYPE_MAP:
        return write_map(writer, name, object, out_message);
    default:
        return md_error(MD_ERR_UNSUPPORTED, "it has no value that ONNX can store");
    }
}

md_status md_onnx_write_value(md_arena *scratch, md_str name, const md_object *object,
                              md_output *output) {
    md_onnx_writer writer = {scratch};
    void *message = NULL;
    MD_TRY(write_object(&writer, name, object, &message));
    if (protobuf_c_message_get_packed_size(message) >= MD_PROTO_LARGEST_BYTES)
        return md_error(MD_ERR_LIMIT, "a .pb file holds at most 2 GB; write .npy instead");
    md_proto_write(message, output);
    return MD_OK;
}
