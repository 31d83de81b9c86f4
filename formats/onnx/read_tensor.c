#include "base/number.h"
#include "formats/onnx/read.h"

#include <inttypes.h>

#define TENSOR_CONTENT                                                                             \
    "dims data_type raw_data float_data double_data int32_data int64_data uint64_data "            \
    "string_data external_data data_location"

static const md_proto_bulk_field bulk_fields[] = {
    {&onnx__tensor_proto__descriptor, 4},  /* float_data */
    {&onnx__tensor_proto__descriptor, 5},  /* int32_data */
    {&onnx__tensor_proto__descriptor, 7},  /* int64_data */
    {&onnx__tensor_proto__descriptor, 9},  /* raw_data */
    {&onnx__tensor_proto__descriptor, 10}, /* double_data */
    {&onnx__tensor_proto__descriptor, 11}, /* uint64_data */
};

md_status md_onnx_parse(const md_onnx_reader *reader, const ProtobufCMessageDescriptor *root,
                        md_str bytes, void *out_message) {
    const md_proto_schema schema = {root, bulk_fields, MD_COUNT_OF(bulk_fields)};
    return md_proto_parse(reader->scratch, reader->arena, &schema, bytes, out_message);
}

md_status md_onnx_read_dtype(int32_t code, md_dtype *out_dtype) {
    *out_dtype = md_dtype_of_code(code);
    if (code != 0 && *out_dtype == MD_DTYPE_UNKNOWN)
        return md_error(MD_ERR_UNSUPPORTED, "the data type %" PRId32 " is unknown", code);
    return MD_OK;
}

static int rank_of(size_t dim_count) {
    return dim_count < INT32_MAX ? (int)dim_count : INT32_MAX;
}

static md_str external_entry(const Onnx__TensorProto *proto, const char *key) {
    md_str value = {0};
    for (size_t i = 0; i < proto->n_external_data; i++)
        if (md_str_is(md_proto_str(proto->external_data[i]->key), key))
            value = md_proto_str(proto->external_data[i]->value);
    return value;
}

/* Leaves *number alone if the entry is absent. */
static md_status read_external_number(const Onnx__TensorProto *proto, const char *key,
                                      uint64_t *number) {
    md_str text = external_entry(proto, key);
    if (text.size && !md_parse_uint(text, number))
        return md_error(MD_ERR_INVALID, "its %s '%.*s' is not a number of bytes", key,
                        MD_STR_ARG(text));
    return MD_OK;
}

static md_status find_external(const md_onnx_reader *reader, const Onnx__TensorProto *proto,
                               uint64_t length, md_str *out_bytes) {
    md_str location = external_entry(proto, "location");
    while (md_str_starts_with(location, "./"))
        location = md_str_slice(location, 2, location.size);
    if (!location.size)
        return md_error(MD_ERR_INVALID, "it has no location");
    if (!reader->source)
        return md_error(MD_ERR_UNSUPPORTED, "only a model's tensors may lie in another file");
    uint64_t offset = 0;
    MD_TRY(read_external_number(proto, "offset", &offset));
    MD_TRY(read_external_number(proto, "length", &length));
    md_str file;
    MD_TRY(md_source_open(reader->source, location, &file));
    if (offset > file.size || length > file.size - offset)
        return md_error(MD_ERR_INVALID,
                        "'%.*s' has %zu bytes, too few for %" PRIu64 " at offset %" PRIu64,
                        MD_STR_ARG(location), file.size, length, offset);
    *out_bytes = md_str_slice(file, offset, offset + length);
    return MD_OK;
}

/* Without raw_data, the data type says which field holds the values. */
static md_status find_typed(md_arena *arena, const Onnx__TensorProto *proto, md_dtype dtype,
                            md_encoding *out_encoding, md_str *out_bytes) {
    *out_encoding = MD_ENCODING_VARINT;
    switch (dtype) {
    case MD_FLOAT32:
    case MD_COMPLEX64:
        *out_encoding = MD_ENCODING_RAW;
        return md_proto_bulk(arena, proto->float_data, proto->n_float_data * 4, out_bytes);
    case MD_FLOAT64:
    case MD_COMPLEX128:
        *out_encoding = MD_ENCODING_RAW;
        return md_proto_bulk(arena, proto->double_data, proto->n_double_data * 8, out_bytes);
    case MD_INT64:
        return md_proto_bulk(arena, proto->int64_data, proto->n_int64_data * 8, out_bytes);
    case MD_UINT32:
    case MD_UINT64:
        return md_proto_bulk(arena, proto->uint64_data, proto->n_uint64_data * 8, out_bytes);
    default:
        return md_proto_bulk(arena, proto->int32_data, proto->n_int32_data * 4, out_bytes);
    }
}

static md_status check_count(size_t needed, size_t held) {
    if (needed != held)
        return md_error(MD_ERR_INVALID, "its shape needs %zu values, and it holds %zu", needed,
                        held);
    return MD_OK;
}

static size_t count_varints(md_str bytes) {
    size_t count = 0;
    for (size_t i = 0; i < bytes.size; i++)
        count += (uint8_t)bytes.data[i] < 0x80;
    return count;
}

static md_status read_strings(const md_onnx_reader *reader, const Onnx__TensorProto *proto,
                              size_t count, md_tensor **out_tensor) {
    MD_TRY(check_count(count, proto->n_string_data));
    MD_TRY(md_tensor_create(reader->arena, MD_STRING, rank_of(proto->n_dims), proto->dims,
                            out_tensor));
    md_str *strings = (*out_tensor)->data;
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_onnx_read_str(reader, proto->string_data[i], &strings[i]));
    return MD_OK;
}

static md_status read_values(const md_onnx_reader *reader, const Onnx__TensorProto *proto,
                             md_tensor **out_tensor) {
    md_dtype dtype;
    size_t count;
    size_t size_bytes;
    int rank = rank_of(proto->n_dims);
    MD_TRY(md_onnx_read_dtype(proto->data_type, &dtype));
    MD_TRY(md_tensor_measure(dtype, rank, proto->dims, &count, &size_bytes));
    if (dtype == MD_STRING)
        return read_strings(reader, proto, count, out_tensor);

    md_str bytes = {0};
    md_encoding encoding = MD_ENCODING_RAW;
    MD_TRY(md_proto_bulk(reader->arena, proto->raw_data.data, proto->raw_data.len, &bytes));
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        MD_TRY_IN(find_external(reader, proto, size_bytes, &bytes), "external data");
    else if (!bytes.size)
        MD_TRY(find_typed(reader->arena, proto, dtype, &encoding, &bytes));
    MD_TRY(md_tensor_wrap(reader->arena, dtype, rank, proto->dims, encoding, bytes, out_tensor));
    if (encoding == MD_ENCODING_RAW)
        return MD_OK;
    if (count <= MD_SMALL_TENSOR)
        return md_tensor_clone(reader->arena, *out_tensor, out_tensor);
    return check_count(md_dtype_bits(dtype) < 8 ? size_bytes : count, count_varints(bytes));
}

md_status md_onnx_read_tensor(const md_onnx_reader *reader, const Onnx__TensorProto *proto,
                              bool is_initializer, const md_tensor **out_tensor) {
    md_tensor *tensor;
    md_attrs meta = {0};
    MD_TRY(read_values(reader, proto, &tensor));
    MD_TRY(md_onnx_read_meta(reader, &proto->base,
                             is_initializer ? TENSOR_CONTENT " name" : TENSOR_CONTENT, &meta));
    *out_tensor = tensor;
    return md_onnx_keep_meta(reader, meta, &tensor->meta);
}

md_status md_onnx_read_sparse(const md_onnx_reader *reader, const Onnx__SparseTensorProto *proto,
                              bool is_initializer, const md_tensor **out_tensor) {
    if (!proto->values || !proto->indices)
        return md_error(MD_ERR_INVALID, "the sparse tensor lacks its values or its indices");
    const md_tensor *values;
    const md_tensor *indices;
    MD_TRY_IN(md_onnx_read_tensor(reader, proto->values, is_initializer, &values), "values");
    MD_TRY_IN(md_onnx_read_tensor(reader, proto->indices, false, &indices), "indices");
    size_t width = indices->rank == 2 ? proto->n_dims : 1;
    if (indices->count != values->count * width)
        return md_error(MD_ERR_INVALID, "it has %zu values, and %zu indices", values->count,
                        indices->count);
    md_tensor *tensor;
    MD_TRY(md_tensor_wrap(reader->arena, values->dtype, rank_of(proto->n_dims), proto->dims,
                          MD_ENCODING_SPARSE, MD_STR(""), &tensor));
    tensor->values = values;
    tensor->indices = indices;
    md_attrs meta = {0};
    MD_TRY(md_onnx_read_meta(reader, &proto->base, "values indices dims", &meta));
    *out_tensor = tensor;
    return md_onnx_keep_meta(reader, meta, &tensor->meta);
}
