/* ONNX's types of attribute: the field that holds each, and what it is in the IR. */
#ifndef MD_FORMATS_ONNX_ATTRIBUTE_H
#define MD_FORMATS_ONNX_ATTRIBUTE_H

#include "formats/onnx/onnx.pb-c.h"
#include "ir/attr.h"

typedef struct md_onnx_attribute_form {
    Onnx__AttributeProto__AttributeType type;
    md_attr_kind kind;
    bool is_list;
    bool is_sparse;
    const char *field_name;
} md_onnx_attribute_form;

/* Each gives NULL if there is no such form. */
const md_onnx_attribute_form *md_onnx_form_of_proto(const Onnx__AttributeProto *proto);
const md_onnx_attribute_form *md_onnx_form_of_attr(const md_attr *attr);

const ProtobufCFieldDescriptor *md_onnx_form_field(const md_onnx_attribute_form *form);

#endif
