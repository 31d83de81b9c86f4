/* From tensors and `meta` to ONNX's messages: the inverse of read.h. */
#ifndef MD_FORMATS_ONNX_WRITE_H
#define MD_FORMATS_ONNX_WRITE_H

#include "formats/onnx/onnx.pb-c.h"
#include "formats/protobuf/protobuf.h"
#include "ir/attr.h"

typedef struct md_onnx_writer {
    md_arena *arena; /* Takes the messages, which borrow names and weights. */
    /* Whether `meta` came from ONNX, so that a value which does not suit its field is a fault.
     * Another format may use the same name for something else. */
    bool is_meta_native;
    MD_VEC(Onnx__TensorProto *) tensors; /* All that it has made. */
} md_onnx_writer;

/* Makes a message, with the fields that `meta` names already set; `meta` may be NULL.
 * `out_message` is the address of a pointer to the message's struct. */
MD_MUST_USE md_status md_onnx_create(md_onnx_writer *writer,
                                     const ProtobufCMessageDescriptor *descriptor,
                                     const md_attrs *meta, void *out_message);

/* An empty `name` leaves the one in the tensor's `meta`. A sparse tensor is written out in full. */
MD_MUST_USE md_status md_onnx_write_tensor(md_onnx_writer *writer, const md_tensor *tensor,
                                           md_str name, Onnx__TensorProto **out_proto);
MD_MUST_USE md_status md_onnx_write_sparse(md_onnx_writer *writer, const md_tensor *tensor,
                                           md_str name, Onnx__SparseTensorProto **out_proto);

/* Sets an optional field of bytes, which is left out when it is empty. */
static inline void md_onnx_set_str(protobuf_c_boolean *has_field, ProtobufCBinaryData *field,
                                   md_str text) {
    *has_field = text.size > 0;
    *field = md_proto_bytes(text);
}

MD_MUST_USE md_status md_onnx_write_strs(md_onnx_writer *writer, const md_str *texts, size_t count,
                                         ProtobufCBinaryData **out_items);

#endif
