#include "importers/tensorflow/values.h"

enum { REFERENCE_OFFSET = 100, MOST_PADDED_BYTES = 64 << 20, PADDED_PER_BYTE = 16 };

md_status md_tf_parse(md_arena *arena, const ProtobufCMessageDescriptor *root, md_str bytes,
                      void *out_message) {
    /* tensor_content, float_val and double_val */
    static const md_proto_bulk_field bulk[] = {
        {&tf__tensor__descriptor, 4}, {&tf__tensor__descriptor, 5}, {&tf__tensor__descriptor, 6}};
    return md_proto_parse(arena, arena, &(md_proto_schema){root, bulk, MD_COUNT_OF(bulk)}, bytes,
                          out_message);
}

md_dtype md_tf_dtype(Tf__DataType type) {
    static const md_dtype dtypes[] = {
        [TF__DATA_TYPE__DT_FLOAT] = MD_FLOAT32,
        [TF__DATA_TYPE__DT_DOUBLE] = MD_FLOAT64,
        [TF__DATA_TYPE__DT_HALF] = MD_FLOAT16,
        [TF__DATA_TYPE__DT_BFLOAT16] = MD_BFLOAT16,
        [TF__DATA_TYPE__DT_INT8] = MD_INT8,
        [TF__DATA_TYPE__DT_INT16] = MD_INT16,
        [TF__DATA_TYPE__DT_INT32] = MD_INT32,
        [TF__DATA_TYPE__DT_INT64] = MD_INT64,
        [TF__DATA_TYPE__DT_UINT8] = MD_UINT8,
        [TF__DATA_TYPE__DT_UINT16] = MD_UINT16,
        [TF__DATA_TYPE__DT_UINT32] = MD_UINT32,
        [TF__DATA_TYPE__DT_UINT64] = MD_UINT64,
        [TF__DATA_TYPE__DT_QINT8] = MD_INT8,
        [TF__DATA_TYPE__DT_QINT16] = MD_INT16,
        [TF__DATA_TYPE__DT_QINT32] = MD_INT32,
        [TF__DATA_TYPE__DT_QUINT8] = MD_UINT8,
        [TF__DATA_TYPE__DT_QUINT16] = MD_UINT16,
        [TF__DATA_TYPE__DT_BOOL] = MD_BOOL,
        [TF__DATA_TYPE__DT_STRING] = MD_STRING,
        [TF__DATA_TYPE__DT_COMPLEX64] = MD_COMPLEX64,
        [TF__DATA_TYPE__DT_COMPLEX128] = MD_COMPLEX128,
    };
    unsigned code = (unsigned)type;
    code -= code > REFERENCE_OFFSET ? REFERENCE_OFFSET : 0;
    return code < MD_COUNT_OF(dtypes) ? dtypes[code] : MD_DTYPE_UNKNOWN;
}

static md_str type_name(Tf__DataType type) {
    if (md_tf_dtype(type) != MD_DTYPE_UNKNOWN)
        return md_str_of(md_dtype_name(md_tf_dtype(type)));
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(&tf__data_type__descriptor, type);
    return md_str_of(known ? known->name : "unknown");
}

md_status md_tf_decode_shape(const Tf__Shape *shape, md_tf_shape *out_shape) {
    size_t rank = shape ? shape->n_dim : 0;
    if (rank > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %zu is above the limit of %d", rank, MD_MAX_RANK);
    out_shape->rank = (int)rank;
    for (size_t axis = 0; axis < rank; axis++)
        out_shape->dims[axis] = shape->dim[axis]->size;
    return MD_OK;
}

static md_status tensor_type(md_arena *arena, md_dtype dtype, const Tf__Shape *proto,
                             const md_type **out_type) {
    if (!proto || proto->unknown_rank)
        return md_type_tensor(arena, dtype, MD_RANK_UNKNOWN, NULL, out_type);
    md_tf_shape shape;
    md_dim dims[MD_MAX_RANK];
    MD_TRY(md_tf_decode_shape(proto, &shape));
    for (int axis = 0; axis < shape.rank; axis++)
        dims[axis] = shape.dims[axis] < 0 ? md_dim_unknown() : md_dim_of(shape.dims[axis]);
    return md_type_tensor(arena, dtype, shape.rank, dims, out_type);
}

md_status md_tf_decode_type(md_arena *arena, Tf__DataType type, const Tf__Shape *shape,
                            const md_type **out_type) {
    *out_type = NULL;
    md_dtype dtype = md_tf_dtype(type);
    return dtype == MD_DTYPE_UNKNOWN ? MD_OK : tensor_type(arena, dtype, shape, out_type);
}

/* The list that holds a tensor's elements. An item may be wider than an element. */
typedef struct element_list {
    const void *items;
    size_t count, item_bytes;
    bool is_bulk;
} element_list;

static element_list list_for(const Tf__Tensor *proto, md_dtype dtype) {
    switch (dtype) {
    case MD_FLOAT32:
        return (element_list){proto->float_val, proto->n_float_val, 4, true};
    case MD_FLOAT64:
        return (element_list){proto->double_val, proto->n_double_val, 8, true};
    case MD_FLOAT16:
    case MD_BFLOAT16:
        return (element_list){proto->half_val, proto->n_half_val, 4};
    case MD_COMPLEX64:
        return (element_list){proto->scomplex_val, proto->n_scomplex_val / 2, 8};
    case MD_COMPLEX128:
        return (element_list){proto->dcomplex_val, proto->n_dcomplex_val / 2, 16};
    case MD_INT64:
        return (element_list){proto->int64_val, proto->n_int64_val, 8};
    case MD_UINT32:
        return (element_list){proto->uint32_val, proto->n_uint32_val, 4};
    case MD_UINT64:
        return (element_list){proto->uint64_val, proto->n_uint64_val, 8};
    case MD_BOOL:
        return (element_list){proto->bool_val, proto->n_bool_val, sizeof *proto->bool_val};
    case MD_STRING:
        return (element_list){proto->string_val, proto->n_string_val, sizeof *proto->string_val};
    default:
        return (element_list){proto->int_val, proto->n_int_val, 4};
    }
}

static md_status bulk_bytes(md_tf_decoder *decoder, const void *field, size_t size,
                            md_str *out_bytes) {
    *out_bytes = (md_str){field, size};
    return decoder->is_text ? MD_OK : md_proto_bulk(decoder->arena, field, size, out_bytes);
}

/* A list that is short is padded with its last item, and an empty one with zeros. */
static md_status copy_padded(md_tf_decoder *decoder, element_list list, md_dtype dtype,
                             const md_tf_shape *shape, const md_tensor **out_tensor) {
    md_tensor *tensor;
    MD_TRY(md_tensor_create(decoder->arena, dtype, shape->rank, shape->dims, &tensor));
    size_t element_bytes = md_dtype_bits(dtype) / 8;
    for (size_t i = 0; list.count > 0 && i < tensor->count; i++) {
        size_t index = i < list.count ? i : list.count - 1;
        const void *item = (const char *)list.items + index * list.item_bytes;
        if (dtype == MD_STRING)
            ((md_str *)tensor->data)[i] = md_proto_str(*(const ProtobufCBinaryData *)item);
        else
            memcpy((char *)tensor->data + i * element_bytes, item, element_bytes);
    }
    *out_tensor = tensor;
    return MD_OK;
}

md_status md_tf_decode_elements(md_tf_decoder *decoder, const Tf__Tensor *proto, md_dtype dtype,
                                const md_tf_shape *shape, const md_tensor **out_tensor) {
    size_t count;
    size_t size_bytes;
    MD_TRY(md_tensor_measure(dtype, shape->rank, shape->dims, &count, &size_bytes));
    md_str raw;
    MD_TRY(bulk_bytes(decoder, proto->tensor_content.data, proto->tensor_content.len, &raw));
    if (raw.size > 0 && dtype == MD_STRING)
        return md_error(MD_ERR_UNSUPPORTED, "strings that are stored as raw content are not read");

    element_list list = list_for(proto, dtype);
    if (raw.size == 0 && list.is_bulk) {
        md_str listed;
        MD_TRY(bulk_bytes(decoder, list.items, list.count * list.item_bytes, &listed));
        list = (element_list){listed.data, listed.size / list.item_bytes, list.item_bytes};
        raw = list.count == count ? listed : raw;
    }
    if (raw.size > 0) {
        md_tensor *tensor;
        MD_TRY(md_tensor_wrap(decoder->arena, dtype, shape->rank, shape->dims, MD_ENCODING_RAW, raw,
                              &tensor));
        *out_tensor = tensor;
        return MD_OK;
    }
    if (list.count > count)
        return md_error(MD_ERR_INVALID, "it has %zu values, and its shape holds %zu", list.count,
                        count);
    decoder->padded_bytes += list.count < count ? size_bytes : 0;
    if (decoder->padded_bytes > MOST_PADDED_BYTES + PADDED_PER_BYTE * decoder->file_bytes)
        return md_error(
            MD_ERR_LIMIT,
            "the constants imply %zu bytes of values, out of proportion to the file's size",
            decoder->padded_bytes);
    return copy_padded(decoder, list, dtype, shape, out_tensor);
}

md_status md_tf_decode_tensor(md_tf_decoder *decoder, const Tf__Tensor *proto,
                              const md_tensor **out_tensor) {
    md_tf_shape shape;
    MD_TRY(md_tf_decode_shape(proto->tensor_shape, &shape));
    return md_tf_decode_elements(decoder, proto, md_tf_dtype(proto->dtype), &shape, out_tensor);
}

bool md_tf_is_large_fill(const md_tf_decoder *decoder, const Tf__Tensor *proto) {
    element_list list = list_for(proto, md_tf_dtype(proto->dtype));
    /* A bulk field that was stored in one piece holds one reference to it. */
    if (list.is_bulk && !decoder->is_text && list.count * list.item_bytes == sizeof(md_str))
        list.count = ((const md_str *)list.items)->size / list.item_bytes;
    double count = 1;
    for (size_t axis = 0; proto->tensor_shape && axis < proto->tensor_shape->n_dim; axis++)
        count *= (double)proto->tensor_shape->dim[axis]->size;
    return proto->tensor_content.len == 0 && list.count <= 1 && count > 16 * MD_SMALL_TENSOR;
}

const Tf__AttributeValue *md_tf_attribute(const Tf__Node *node, const char *name) {
    static const Tf__AttributeValue absent = TF__ATTRIBUTE_VALUE__INIT;
    for (size_t i = node->n_attr; i-- > 0;) /* In a map, the last entry counts. */
        if (md_str_is(md_proto_str(node->attr[i]->key), name) && node->attr[i]->value)
            return node->attr[i]->value;
    return &absent;
}

/* Shows a single value as a list of one, so that both take one path. */
static Tf__AttributeList as_list(Tf__AttributeValue *value) {
    if (value->list)
        return *value->list;
    return (Tf__AttributeList){
        .n_s = value->has_s,
        .s = &value->s,
        .n_i = value->has_i,
        .i = &value->i,
        .n_f = value->has_f,
        .f = &value->f,
        .n_b = value->has_b,
        .b = &value->b,
        .n_type = value->has_type,
        .type = &value->type,
        .n_tensor = value->tensor != NULL,
        .tensor = &value->tensor,
        .n_func = value->func != NULL,
        .func = &value->func,
    };
}

static md_attr empty_attribute_for(const Tf__AttributeList *list) {
    const md_attr choices[] = {
        {.kind = MD_ATTR_STRING, .count = list->n_s},
        {.kind = MD_ATTR_STRING, .count = list->n_type},
        {.kind = MD_ATTR_STRING, .count = list->n_func},
        {.kind = MD_ATTR_FLOAT, .count = list->n_f},
        {.kind = MD_ATTR_TYPE, .count = list->n_shape},
        {.kind = MD_ATTR_TENSOR, .count = list->n_tensor},
        {.kind = MD_ATTR_INT, .count = list->n_b},
    };
    for (size_t i = 0; i < MD_COUNT_OF(choices); i++)
        if (choices[i].count > 0)
            return choices[i];
    return (md_attr){.kind = MD_ATTR_INT, .count = list->n_i};
}

static md_status decode_item(md_tf_decoder *decoder, const Tf__AttributeList *list, size_t i,
                             md_attr *attr) {
    switch (attr->kind) {
    case MD_ATTR_STRING:
        attr->strings[i] = list->n_s      ? md_proto_str(list->s[i])
                           : list->n_type ? type_name(list->type[i])
                                          : md_proto_str(list->func[i]->name);
        return MD_OK;
    case MD_ATTR_FLOAT:
        attr->floats[i] = list->f[i];
        return MD_OK;
    case MD_ATTR_TYPE:
        return tensor_type(decoder->arena, MD_DTYPE_UNKNOWN, list->shape[i], &attr->types[i]);
    case MD_ATTR_TENSOR:
        return md_tf_decode_tensor(decoder, list->tensor[i], &attr->tensors[i]);
    default:
        attr->ints[i] = list->n_b ? list->b[i] : list->i[i];
        return MD_OK;
    }
}

static md_status decode_attribute(md_tf_decoder *decoder, md_str name, Tf__AttributeValue *value,
                                  md_attrs *attrs) {
    if (value->has_placeholder)
        return md_error(MD_ERR_UNSUPPORTED, "it is a parameter of a function, which is not read");
    md_tf_shape shape;
    Tf__AttributeList list = as_list(value);
    bool is_list = value->list || (value->shape && !value->shape->unknown_rank);
    if (value->shape) {
        MD_TRY(md_tf_decode_shape(value->shape, &shape));
        list = (Tf__AttributeList){.n_i = (size_t)shape.rank, .i = shape.dims};
    }
    md_attr empty = empty_attribute_for(&list);
    bool is_opaque = value->tensor && md_tf_dtype(value->tensor->dtype) == MD_DTYPE_UNKNOWN;
    if (is_opaque || (empty.count == 0 && !is_list))
        return MD_OK;
    md_attr *attr;
    MD_TRY(md_attrs_add(decoder->arena, attrs, name, empty.kind, is_list, empty.count, &attr));
    for (size_t i = 0; i < attr->count; i++)
        MD_TRY(decode_item(decoder, &list, i, attr));
    return MD_OK;
}

md_status md_tf_decode_attributes(md_tf_decoder *decoder, const Tf__Node *node, md_attrs *attrs,
                                  md_attrs *meta) {
    for (size_t i = 0; i < node->n_attr; i++) {
        md_str name = md_proto_str(node->attr[i]->key);
        md_attrs *target = md_str_starts_with(name, "_") ? meta : attrs;
        if (md_attrs_find_str(target, name))
            return md_error(MD_ERR_INVALID, "attribute '%.*s' is given twice", MD_STR_ARG(name));
        if (node->attr[i]->value)
            MD_TRY_IN(decode_attribute(decoder, name, node->attr[i]->value, target),
                      "attribute '%.*s'", MD_STR_ARG(name));
    }
    return MD_OK;
}
