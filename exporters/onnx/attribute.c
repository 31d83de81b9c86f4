#include "formats/onnx/attribute.h"
#include "exporters/onnx/export.h"
#include "formats/protobuf/reflect.h"

static md_status export_item(md_onnx_export *export, const md_onnx_attribute_form *form,
                             const md_attr *attr, size_t index, void *items) {
    switch (form->kind) {
    case MD_ATTR_INT:
        ((int64_t *)items)[index] = attr->ints[index];
        return MD_OK;
    case MD_ATTR_FLOAT:
        ((float *)items)[index] = attr->floats[index];
        return MD_OK;
    case MD_ATTR_STRING:
        ((ProtobufCBinaryData *)items)[index] = md_proto_bytes(attr->strings[index]);
        return MD_OK;
    case MD_ATTR_GRAPH:
        return md_onnx_export_graph(export, attr->graphs[index],
                                    (Onnx__GraphProto **)items + index);
    case MD_ATTR_TYPE:
        return md_onnx_export_type(export, attr->types[index], (Onnx__TypeProto **)items + index);
    default:
        if (form->is_sparse)
            return md_onnx_write_sparse(&export->writer, attr->tensors[index], MD_STR(""),
                                        (Onnx__SparseTensorProto **)items + index);
        return md_onnx_write_tensor(&export->writer, attr->tensors[index], MD_STR(""),
                                    (Onnx__TensorProto **)items + index);
    }
}

static md_status export_attribute(md_onnx_export *export, const md_attr *attr,
                                  Onnx__AttributeProto **out_proto) {
    const md_onnx_attribute_form *form = md_onnx_form_of_attr(attr);
    if (!form)
        return md_error(MD_ERR_UNSUPPORTED, "ONNX has no attribute of the type %s",
                        md_attr_kind_name(attr->kind, attr->is_list));
    MD_TRY(
        md_onnx_create(&export->writer, &onnx__attribute_proto__descriptor, attr->meta, out_proto));
    Onnx__AttributeProto *proto = *out_proto;
    md_onnx_set_str(&proto->has_name, &proto->name, attr->name);
    md_onnx_set_str(&proto->has_ref_attr_name, &proto->ref_attr_name, attr->reference);
    if (attr->count || !proto->has_type)
        proto->type = form->type;
    proto->has_type = true;
    if (!attr->count)
        return MD_OK;
    void *items =
        md_proto_set(export->writer.arena, &proto->base, md_onnx_form_field(form), attr->count);
    MD_NEED(items);
    for (size_t i = 0; i < attr->count; i++)
        MD_TRY(export_item(export, form, attr, i, items));
    return MD_OK;
}

md_status md_onnx_export_attributes(md_onnx_export *export, const md_attrs *attrs,
                                    Onnx__AttributeProto ***out_protos) {
    MD_NEW(export->writer.arena, *out_protos, attrs->count);
    for (size_t i = 0; i < attrs->count; i++)
        MD_TRY_IN(export_attribute(export, &attrs->items[i], &(*out_protos)[i]), "attribute '%.*s'",
                  MD_STR_ARG(attrs->items[i].name));
    return MD_OK;
}
