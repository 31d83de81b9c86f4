/* How the fields of ONNX that have no place of their own in the IR are kept in `meta`. */
#ifndef MD_FORMATS_ONNX_META_H
#define MD_FORMATS_ONNX_META_H

#include "formats/onnx/onnx.pb-c.h"
#include "ir/attr.h"

/* Fields of a later ONNX, as they were encoded. */
#define MD_ONNX_UNKNOWN_FIELDS "unknown_fields"
/* Of a graph: the names in its value_info, where their order is not that of the graph. */
#define MD_ONNX_VALUE_INFO_ORDER "value_info_order"
/* Of a graph: entries of its value_info that have no type, no value, or a name seen before. */
#define MD_ONNX_STRAY_VALUE_INFO "stray_value_info"
/* Of a type: a record for each axis, where one has more to it than its size. */
#define MD_ONNX_AXES "axes"

static inline md_attr_kind md_onnx_meta_kind(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_FLOAT:
        return MD_ATTR_FLOAT;
    case PROTOBUF_C_TYPE_BYTES:
        return MD_ATTR_STRING;
    case PROTOBUF_C_TYPE_MESSAGE:
        return field->descriptor == &onnx__tensor_proto__descriptor ? MD_ATTR_TENSOR
                                                                    : MD_ATTR_RECORD;
    default:
        return MD_ATTR_INT;
    }
}

/* A list of keys and values is kept as one record, if its keys differ. */
static inline bool md_onnx_is_dictionary(const ProtobufCFieldDescriptor *field) {
    return field->descriptor == &onnx__string_string_entry_proto__descriptor;
}

#endif
