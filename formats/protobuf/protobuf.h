/* Reads and writes messages with protobuf-c, made safe for models.
 *
 * Left to itself, protobuf-c copies every weight, refuses 2 GB, recurses without limit and never
 * says why it failed. So a scan goes first. It checks the file against the schema, and hands on
 * a small copy in which the bulk fields hold references to the original bytes. */
#ifndef MD_FORMATS_PROTOBUF_PROTOBUF_H
#define MD_FORMATS_PROTOBUF_PROTOBUF_H

#include "base/output.h"

#include <protobuf-c/protobuf-c.h>

enum {
    MD_PROTO_DEEPEST = 256, /* Messages within messages. */
    MD_PROTO_LARGEST_BYTES = INT32_MAX,
};

/* A field that holds weights: one `bytes`, or a repeated `float`, `double` or plain integer. */
typedef struct md_proto_bulk_field {
    const ProtobufCMessageDescriptor *message;
    uint32_t number;
} md_proto_bulk_field;

typedef struct md_proto_schema {
    const ProtobufCMessageDescriptor *root;
    const md_proto_bulk_field *bulk_fields;
    size_t bulk_field_count;
} md_proto_schema;

/* `out_message` is the address of a pointer to the root's struct, which lives in `arena`.
 * Its bulk fields do not hold their values: read them with md_proto_bulk. If `owner` has
 * mapped the bytes, they leave memory as they are passed. */
MD_MUST_USE md_status md_proto_parse(md_arena *arena, const md_arena *owner,
                                     const md_proto_schema *schema, md_str bytes,
                                     void *out_message);

/* A bulk field's bytes as stored: unaligned, and integers as varints. Pass what the struct holds:
 * `raw.data, raw.len`, or `floats, n_floats * sizeof(float)`. The result points into the parsed
 * bytes; only a field that was stored in pieces is joined, in `arena`. */
MD_MUST_USE md_status md_proto_bulk(md_arena *arena, const void *field, size_t field_bytes,
                                    md_str *out_bytes);

/* Streams a message of at most MD_PROTO_LARGEST_BYTES, without copying its `bytes` fields. */
void md_proto_write(const ProtobufCMessage *message, md_output *output);

static inline md_str md_proto_str(ProtobufCBinaryData bytes) {
    return (md_str){(const char *)bytes.data, bytes.len};
}

static inline ProtobufCBinaryData md_proto_bytes(md_str text) {
    return (ProtobufCBinaryData){text.size, (uint8_t *)(text.data ? text.data : "")};
}

#endif
