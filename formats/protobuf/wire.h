/* Protobuf's wire format, one field at a time: enough to recognise a file without parsing it. */
#ifndef MD_FORMATS_PROTOBUF_WIRE_H
#define MD_FORMATS_PROTOBUF_WIRE_H

#include "base/str.h"

#include <protobuf-c/protobuf-c.h>

enum { MD_WIRE_LONGEST_VARINT = 10 };

typedef struct md_wire_field {
    uint32_t number;
    ProtobufCWireType type;
    uint64_t varint; /* The value of a varint, or the length of a length-prefixed field. */
    md_str payload;  /* The bytes after the tag and any length. */
} md_wire_field;

typedef enum md_wire_result {
    MD_WIRE_FIELD,
    MD_WIRE_CUT, /* The bytes end within the field. If its tag was whole, `number` is not 0. */
    MD_WIRE_MALFORMED,
} md_wire_result;

/* Takes one field from the front of *rest, which changes only on success. */
md_wire_result md_wire_next(md_str *rest, md_wire_field *out_field);

/* Whether a field of the schema may be encoded with this wire type. */
bool md_wire_fits(const ProtobufCFieldDescriptor *field, ProtobufCWireType type);

/* Takes a varint from the front of *rest. False if it is cut or too long. */
bool md_wire_take_varint(md_str *rest, uint64_t *out_value);
/* Returns the number of bytes written. */
size_t md_wire_put_varint(uint64_t value, uint8_t out_bytes[MD_WIRE_LONGEST_VARINT]);

#endif
