#include "exporters/onnx/export.h"
#include "formats/onnx/meta.h"

static md_status export_size(md_onnx_writer *writer, md_dim size, const md_attrs *meta,
                             Onnx__TensorShapeProto__Dimension **out_proto) {
    MD_TRY(
        md_onnx_create(writer, &onnx__tensor_shape_proto__dimension__descriptor, meta, out_proto));
    Onnx__TensorShapeProto__Dimension *proto = *out_proto;
    if (md_dim_is_constant(size)) {
        proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        proto->dim_value = size.value;
        return MD_OK;
    }
    if (!md_dim_is_expressible(size))
        return MD_OK;
    md_str name = md_dim_name(size);
    if (!name.size) {
        md_text formula;
        md_text_init(&formula, writer->arena->allocator);
        md_dim_print(&formula, size);
        MD_TRY(md_text_finish(&formula, writer->arena, &name));
    }
    proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    proto->dim_param = md_proto_bytes(name);
    return MD_OK;
}

static md_status export_shape(md_onnx_writer *writer, const md_type *type,
                              Onnx__TensorShapeProto **out_proto) {
    if (type->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    MD_TRY(md_onnx_create(writer, &onnx__tensor_shape_proto__descriptor, NULL, out_proto));
    Onnx__TensorShapeProto *proto = *out_proto;
    proto->n_dim = (size_t)type->rank;
    MD_NEW(writer->arena, proto->dim, proto->n_dim);
    const md_attr *axes = md_attrs_find(type->meta, MD_ONNX_AXES);
    bool has_notes = md_attr_count(axes, MD_ATTR_RECORD) == proto->n_dim;
    for (size_t axis = 0; axis < proto->n_dim; axis++)
        MD_TRY(export_size(writer, type->dims[axis], has_notes ? &axes->records[axis] : NULL,
                           &proto->dim[axis]));
    return MD_OK;
}

/* Chooses one member of the type's oneof. They are all pointers, in one union. */
static md_status choose(md_onnx_writer *writer, Onnx__TypeProto *proto,
                        Onnx__TypeProto__ValueCase choice) {
    if (proto->value_case == choice)
        return MD_OK; /* From `meta`, which holds the name of an opaque type. */
    proto->value_case = choice;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&onnx__type_proto__descriptor, choice);
    return md_onnx_create(writer, field->descriptor, NULL, &proto->tensor_type);
}

md_status md_onnx_export_type(md_onnx_export *export, const md_type *type,
                              Onnx__TypeProto **out_proto) {
    *out_proto = NULL;
    if (!type)
        return MD_OK;
    md_onnx_writer *writer = &export->writer;
    MD_TRY(md_onnx_create(writer, &onnx__type_proto__descriptor, type->meta, out_proto));
    Onnx__TypeProto *proto = *out_proto;
    switch (type->kind) {
    case MD_TYPE_TENSOR:
        MD_TRY(choose(writer, proto, ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE));
        proto->tensor_type->has_elem_type = true;
        proto->tensor_type->elem_type = type->dtype;
        return export_shape(writer, type, &proto->tensor_type->shape);
    case MD_TYPE_SPARSE_TENSOR:
        MD_TRY(choose(writer, proto, ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE));
        proto->sparse_tensor_type->has_elem_type = true;
        proto->sparse_tensor_type->elem_type = type->dtype;
        return export_shape(writer, type, &proto->sparse_tensor_type->shape);
    case MD_TYPE_SEQUENCE:
        MD_TRY(choose(writer, proto, ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE));
        return md_onnx_export_type(export, type->element, &proto->sequence_type->elem_type);
    case MD_TYPE_OPTIONAL:
        MD_TRY(choose(writer, proto, ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE));
        return md_onnx_export_type(export, type->element, &proto->optional_type->elem_type);
    case MD_TYPE_MAP:
        MD_TRY(choose(writer, proto, ONNX__TYPE_PROTO__VALUE_MAP_TYPE));
        proto->map_type->has_key_type = true;
        proto->map_type->key_type = type->dtype;
        return md_onnx_export_type(export, type->element, &proto->map_type->value_type);
    case MD_TYPE_OPAQUE:
        return choose(writer, proto, ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE);
    case MD_TYPE_UNKNOWN:
        break;
    }
    return MD_OK;
}
