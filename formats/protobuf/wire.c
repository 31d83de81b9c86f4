#include "formats/protobuf/wire.h"

enum { LONGEST_TAG = 5 };

static md_wire_result take_varint(md_str *rest, size_t longest, uint64_t *out_value) {
    *out_value = 0;
    for (size_t i = 0; i < longest; i++) {
        if (i == rest->size)
            return MD_WIRE_CUT;
        uint8_t byte = (uint8_t)rest->data[i];
        *out_value |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            *rest = (md_str){rest->data + i + 1, rest->size - i - 1};
            return MD_WIRE_FIELD;
        }
    }
    return MD_WIRE_MALFORMED;
}

static md_wire_result take_bytes(md_str *rest, uint64_t count, md_str *out_bytes) {
    if (count > rest->size)
        return MD_WIRE_CUT;
    *out_bytes = (md_str){rest->data, count};
    *rest = (md_str){rest->data + count, rest->size - count};
    return MD_WIRE_FIELD;
}

static md_wire_result take_payload(md_str *rest, md_wire_field *field) {
    if (field->type == PROTOBUF_C_WIRE_TYPE_32BIT)
        return take_bytes(rest, 4, &field->payload);
    if (field->type == PROTOBUF_C_WIRE_TYPE_64BIT)
        return take_bytes(rest, 8, &field->payload);
    if (field->type != PROTOBUF_C_WIRE_TYPE_VARINT &&
        field->type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return MD_WIRE_MALFORMED; /* No model format uses groups. */

    const char *start = rest->data;
    md_wire_result result = take_varint(rest, MD_WIRE_LONGEST_VARINT, &field->varint);
    if (result != MD_WIRE_FIELD)
        return result;
    if (field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return take_bytes(rest, field->varint, &field->payload);
    field->payload = (md_str){start, (size_t)(rest->data - start)};
    return MD_WIRE_FIELD;
}

md_wire_result md_wire_next(md_str *rest, md_wire_field *out_field) {
    *out_field = (md_wire_field){0};
    md_str cursor = *rest;
    uint64_t tag;
    md_wire_result result = take_varint(&cursor, LONGEST_TAG, &tag);
    if (result != MD_WIRE_FIELD)
        return result;
    if (tag >> 3 == 0 || tag > UINT32_MAX)
        return MD_WIRE_MALFORMED;
    out_field->number = (uint32_t)(tag >> 3);
    out_field->type = (ProtobufCWireType)(tag & 7);
    result = take_payload(&cursor, out_field);
    if (result == MD_WIRE_FIELD)
        *rest = cursor;
    return result;
}

static ProtobufCWireType wire_type_of(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_SFIXED32:
        return PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_DOUBLE:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return PROTOBUF_C_WIRE_TYPE_64BIT;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    default:
        return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

bool md_wire_fits(const ProtobufCFieldDescriptor *field, ProtobufCWireType type) {
    bool is_packed =
        field->label == PROTOBUF_C_LABEL_REPEATED && type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    return is_packed || type == wire_type_of(field->type);
}

bool md_wire_take_varint(md_str *rest, uint64_t *out_value) {
    return take_varint(rest, MD_WIRE_LONGEST_VARINT, out_value) == MD_WIRE_FIELD;
}

size_t md_wire_put_varint(uint64_t value, uint8_t out_bytes[MD_WIRE_LONGEST_VARINT]) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out_bytes[size++] = (uint8_t)(value | 0x80);
    out_bytes[size++] = (uint8_t)value;
    return size;
}
