/* From ONNX's messages to tensors and `meta`: what models and value files have in common. */
#ifndef MD_FORMATS_ONNX_READ_H
#define MD_FORMATS_ONNX_READ_H

#include "formats/onnx/onnx.pb-c.h"
#include "formats/protobuf/protobuf.h"
#include "ir/attr.h"
#include "ir/source.h"

typedef struct md_onnx_reader {
    md_arena *arena;   /* Takes the results, which also point into the file's bytes. */
    md_arena *scratch; /* Takes the parsed messages. */
    md_source *source; /* Where external data lies; NULL refuses it. */
} md_onnx_reader;

/* As md_proto_parse, for a message of ONNX's schema. */
MD_MUST_USE md_status md_onnx_parse(const md_onnx_reader *reader,
                                    const ProtobufCMessageDescriptor *root, md_str bytes,
                                    void *out_message);

MD_MUST_USE md_status md_onnx_read_str(const md_onnx_reader *reader, ProtobufCBinaryData bytes,
                                       md_str *out_text);

/* Appends to `meta` every field that the message sets, under ONNX's name for it, except those in
 * `held`: the names, separated by spaces, of the fields that have their own place in the IR.
 * Messages become records, and fields of a later ONNX become the bytes `unknown_fields`. */
MD_MUST_USE md_status md_onnx_read_meta(const md_onnx_reader *reader,
                                        const ProtobufCMessage *message, const char *held,
                                        md_attrs *meta);
/* For the parts of the IR whose `meta` is a pointer: it is NULL if `meta` is empty. */
MD_MUST_USE md_status md_onnx_keep_meta(const md_onnx_reader *reader, md_attrs meta,
                                        const md_attrs **out_meta);

/* The tensor's name goes to its `meta`, unless it is the name of an initializer. */
MD_MUST_USE md_status md_onnx_read_tensor(const md_onnx_reader *reader,
                                          const Onnx__TensorProto *proto, bool is_initializer,
                                          const md_tensor **out_tensor);
MD_MUST_USE md_status md_onnx_read_sparse(const md_onnx_reader *reader,
                                          const Onnx__SparseTensorProto *proto, bool is_initializer,
                                          const md_tensor **out_tensor);

/* Refuses a code that names no data type. */
MD_MUST_USE md_status md_onnx_read_dtype(int32_t code, md_dtype *out_dtype);

#endif
