#include "formats/onnx/attribute.h"
#include "formats/protobuf/reflect.h"
#include "importers/onnx/import.h"

#define ATTRIBUTE_CONTENT                                                                          \
    "name ref_attr_name i ints f floats s strings t tensors sparse_tensor sparse_tensors "         \
    "g graphs tp type_protos"

static md_status import_message(md_onnx_import *import, const md_onnx_attribute_form *form,
                                const void *message, const md_scope *scope, md_attr *attr,
                                size_t index) {
    if (!message)
        return md_error(MD_ERR_INVALID, "it has no value");
    if (form->kind == MD_ATTR_GRAPH)
        return md_onnx_import_graph(import, message, scope, &attr->graphs[index]);
    if (form->kind == MD_ATTR_TYPE)
        return md_onnx_import_type(import, message, &attr->types[index]);
    if (form->is_sparse)
        return md_onnx_read_sparse(&import->reader, message, false, &attr->tensors[index]);
    return md_onnx_read_tensor(&import->reader, message, false, &attr->tensors[index]);
}

static md_status import_items(md_onnx_import *import, const md_onnx_attribute_form *form,
                              const void *items, const md_scope *scope, md_attr *attr) {
    for (size_t i = 0; i < attr->count; i++) {
        if (form->kind == MD_ATTR_INT)
            attr->ints[i] = ((const int64_t *)items)[i];
        else if (form->kind == MD_ATTR_FLOAT)
            attr->floats[i] = ((const float *)items)[i];
        else if (form->kind == MD_ATTR_STRING)
            MD_TRY(md_onnx_read_str(&import->reader, ((const ProtobufCBinaryData *)items)[i],
                                    &attr->strings[i]));
        else
            MD_TRY(import_message(import, form, ((void *const *)items)[i], scope, attr, i));
    }
    return MD_OK;
}

static md_status import_attribute(md_onnx_import *import, const Onnx__AttributeProto *proto,
                                  const md_scope *scope, md_attrs *attrs) {
    const md_onnx_reader *reader = &import->reader;
    const md_onnx_attribute_form *form = md_onnx_form_of_proto(proto);
    if (!form)
        return md_error(MD_ERR_INVALID, "its type is missing or unknown");
    const void *items;
    size_t count = md_proto_get(&proto->base, md_onnx_form_field(form), &items);
    if (!form->is_list)
        count = 1; /* Writers that follow proto3 leave a zero out. */
    if (proto->ref_attr_name.len)
        count = 0;

    md_str name;
    md_attr *attr;
    MD_TRY(md_onnx_read_str(reader, proto->name, &name));
    MD_TRY(md_attrs_add(reader->arena, attrs, name, form->kind, form->is_list, count, &attr));
    MD_TRY(md_onnx_read_str(reader, proto->ref_attr_name, &attr->reference));
    MD_TRY(import_items(import, form, items, scope, attr));

    /* Only a tensor shows that it is sparse, so an attribute with none must keep its type. */
    bool needs_type = form->is_sparse && count == 0;
    md_attrs meta = {0};
    MD_TRY(md_onnx_read_meta(reader, &proto->base,
                             needs_type ? ATTRIBUTE_CONTENT : ATTRIBUTE_CONTENT " type", &meta));
    return md_onnx_keep_meta(reader, meta, &attr->meta);
}

md_status md_onnx_import_attributes(md_onnx_import *import, Onnx__AttributeProto *const *protos,
                                    size_t count, const md_scope *scope, md_attrs *out_attrs) {
    /* Exactly enough room: most nodes have fewer attributes than a growing list starts with. */
    *out_attrs = (md_attrs){.capacity = count};
    if (count)
        MD_NEW(import->reader.arena, out_attrs->items, count);
    md_map seen = {0};
    for (size_t i = 0; i < count; i++) {
        md_str name = md_proto_str(protos[i]->name);
        if (md_map_get(&seen, name))
            return md_error(MD_ERR_INVALID, "the attribute '%.*s' is given twice",
                            MD_STR_ARG(name));
        if (i + 1 < count)
            MD_TRY(md_map_put(&seen, import->reader.scratch, name, protos[i]));
        MD_TRY_IN(import_attribute(import, protos[i], scope, out_attrs), "attribute '%.*s'",
                  MD_STR_ARG(name));
    }
    return MD_OK;
}
