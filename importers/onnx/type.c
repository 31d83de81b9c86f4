#include "formats/onnx/meta.h"
#include "importers/onnx/import.h"

static bool has_empty_name(const Onnx__TensorShapeProto__Dimension *dim) {
    return dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
           !dim->dim_param.len;
}

static md_dim size_of(md_dim_pool *pool, const Onnx__TensorShapeProto__Dimension *dim) {
    if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
        return md_dim_of(dim->dim_value);
    if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET ||
        has_empty_name(dim))
        return md_dim_unknown();
    return md_dim_symbol(pool, md_proto_str(dim->dim_param));
}

static md_status import_shape(md_onnx_import *import, const Onnx__TensorShapeProto *shape,
                              md_type *type, md_attrs *meta) {
    if (!shape)
        return MD_OK;
    if (shape->n_dim > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %zu is above the limit of %d", shape->n_dim,
                        MD_MAX_RANK);
    md_dim *dims;
    md_attrs axes[MD_MAX_RANK];
    bool has_notes = false;
    MD_NEW(import->reader.arena, dims, shape->n_dim);
    for (size_t axis = 0; axis < shape->n_dim; axis++) {
        const Onnx__TensorShapeProto__Dimension *dim = shape->dim[axis];
        dims[axis] = size_of(import->model->dims, dim);
        axes[axis] = (md_attrs){0};
        MD_TRY(md_onnx_read_meta(&import->reader, &dim->base,
                                 has_empty_name(dim) ? "" : "dim_value dim_param", &axes[axis]));
        has_notes |= axes[axis].count > 0;
    }
    type->rank = (int)shape->n_dim;
    type->dims = dims;
    if (!has_notes)
        return MD_OK;
    md_attr *notes;
    MD_TRY(md_attrs_add(import->reader.arena, meta, MD_STR(MD_ONNX_AXES), MD_ATTR_RECORD, true,
                        shape->n_dim, &notes));
    memcpy(notes->records, axes, shape->n_dim * sizeof *axes);
    return MD_OK;
}

/* Fills in all but the element type, which it leaves in *out_element. */
static md_status import_layer(md_onnx_import *import, const Onnx__TypeProto *proto, md_type *type,
                              md_attrs *meta, const Onnx__TypeProto **out_element) {
    *out_element = NULL;
    switch (proto->value_case) {
    case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
        type->kind = MD_TYPE_TENSOR;
        MD_TRY(md_onnx_read_dtype(proto->tensor_type->elem_type, &type->dtype));
        return import_shape(import, proto->tensor_type->shape, type, meta);
    case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
        type->kind = MD_TYPE_SPARSE_TENSOR;
        MD_TRY(md_onnx_read_dtype(proto->sparse_tensor_type->elem_type, &type->dtype));
        return import_shape(import, proto->sparse_tensor_type->shape, type, meta);
    case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
        type->kind = MD_TYPE_SEQUENCE;
        *out_element = proto->sequence_type->elem_type;
        return MD_OK;
    case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
        type->kind = MD_TYPE_OPTIONAL;
        *out_element = proto->optional_type->elem_type;
        return MD_OK;
    case ONNX__TYPE_PROTO__VALUE_MAP_TYPE:
        type->kind = MD_TYPE_MAP;
        *out_element = proto->map_type->value_type;
        return md_onnx_read_dtype(proto->map_type->key_type, &type->dtype);
    case ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE:
        type->kind = MD_TYPE_OPAQUE; /* Its domain and name stay in `meta`. */
        return MD_OK;
    default:
        return MD_OK;
    }
}

md_status md_onnx_import_type(md_onnx_import *import, const Onnx__TypeProto *proto,
                              const md_type **out_type) {
    *out_type = NULL;
    for (int depth = 0; proto; depth++) {
        if (depth == MD_MAX_NESTING)
            return md_error(MD_ERR_LIMIT, "types are nested more than %d deep", MD_MAX_NESTING);
        md_type *type;
        md_attrs meta = {0};
        MD_NEED(type = md_arena_copy(import->reader.arena, &md_type_unknown, 1, sizeof *type));
        MD_TRY(md_onnx_read_meta(
            &import->reader, &proto->base,
            "tensor_type sparse_tensor_type sequence_type optional_type map_type", &meta));
        MD_TRY(import_layer(import, proto, type, &meta, &proto));
        MD_TRY(md_onnx_keep_meta(&import->reader, meta, &type->meta));
        *out_type = type;
        out_type = &type->element;
    }
    return MD_OK;
}
