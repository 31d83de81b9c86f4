#include "formats/onnx/attribute.h"

#include "formats/protobuf/reflect.h"

#define TYPE(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

static const md_onnx_attribute_form forms[] = {
    {TYPE(INT), MD_ATTR_INT, false, false, "i"},
    {TYPE(INTS), MD_ATTR_INT, true, false, "ints"},
    {TYPE(FLOAT), MD_ATTR_FLOAT, false, false, "f"},
    {TYPE(FLOATS), MD_ATTR_FLOAT, true, false, "floats"},
    {TYPE(STRING), MD_ATTR_STRING, false, false, "s"},
    {TYPE(STRINGS), MD_ATTR_STRING, true, false, "strings"},
    {TYPE(TENSOR), MD_ATTR_TENSOR, false, false, "t"},
    {TYPE(TENSORS), MD_ATTR_TENSOR, true, false, "tensors"},
    {TYPE(SPARSE_TENSOR), MD_ATTR_TENSOR, false, true, "sparse_tensor"},
    {TYPE(SPARSE_TENSORS), MD_ATTR_TENSOR, true, true, "sparse_tensors"},
    {TYPE(GRAPH), MD_ATTR_GRAPH, false, false, "g"},
    {TYPE(GRAPHS), MD_ATTR_GRAPH, true, false, "graphs"},
    {TYPE(TYPE_PROTO), MD_ATTR_TYPE, false, false, "tp"},
    {TYPE(TYPE_PROTOS), MD_ATTR_TYPE, true, false, "type_protos"},
};

const ProtobufCFieldDescriptor *md_onnx_form_field(const md_onnx_attribute_form *form) {
    return protobuf_c_message_descriptor_get_field_by_name(&onnx__attribute_proto__descriptor,
                                                           form->field_name);
}

const md_onnx_attribute_form *md_onnx_form_of_proto(const Onnx__AttributeProto *proto) {
    for (size_t i = 0; i < MD_COUNT_OF(forms); i++) {
        /* IR version 1 had no `type`: the field that is set tells it. */
        const void *items;
        if (proto->type == TYPE(UNDEFINED)
                ? md_proto_get(&proto->base, md_onnx_form_field(&forms[i]), &items) > 0
                : proto->type == forms[i].type)
            return &forms[i];
    }
    return NULL;
}

const md_onnx_attribute_form *md_onnx_form_of_attr(const md_attr *attr) {
    bool is_sparse = attr->kind == MD_ATTR_TENSOR && attr->count > 0;
    for (size_t i = 0; is_sparse && i < attr->count; i++)
        is_sparse = attr->tensors[i]->encoding == MD_ENCODING_SPARSE;
    for (size_t i = 0; i < MD_COUNT_OF(forms); i++)
        if (forms[i].kind == attr->kind && forms[i].is_list == attr->is_list &&
            forms[i].is_sparse == is_sparse)
            return &forms[i];
    return NULL;
}
