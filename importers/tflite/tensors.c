#include "importers/tflite/tensors.h"

#include <inttypes.h>

enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTIZATION,
    TENSOR_IS_VARIABLE,
    TENSOR_SPARSITY,
    TENSOR_SHAPE_SIGNATURE,
    TENSOR_HAS_RANK,
    TENSOR_EXTERNAL_BUFFER = 10,
};
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum {
    QUANTIZATION_SCALE = 2,
    QUANTIZATION_ZERO_POINT,
    QUANTIZATION_SCHEME,
    QUANTIZATION_AXIS = 6
};
enum { TYPE_RESOURCE = 13, TYPE_VARIANT };

static const md_dtype dtypes[] = {
    MD_FLOAT32,  MD_FLOAT16,       MD_INT32,         MD_UINT8,        MD_INT64,      MD_STRING,
    MD_BOOL,     MD_INT16,         MD_COMPLEX64,     MD_INT8,         MD_FLOAT64,    MD_COMPLEX128,
    MD_UINT64,   MD_DTYPE_UNKNOWN, MD_DTYPE_UNKNOWN, MD_UINT32,       MD_UINT16,     MD_INT4,
    MD_BFLOAT16, MD_INT2,          MD_UINT4,         MD_FLOAT8E4M3FN, MD_FLOAT8E5M2,
};

typedef struct shape {
    int rank;
    int64_t dims[MD_MAX_RANK];
} shape;

md_dtype md_tflite_dtype(int64_t code) {
    return code >= 0 && code < (int64_t)MD_COUNT_OF(dtypes) ? dtypes[code] : MD_DTYPE_UNKNOWN;
}

md_str md_tflite_tensor_name(md_flat_table tensor) {
    return md_flat_string(tensor, TENSOR_NAME);
}

bool md_tflite_tensor_is_state(md_flat_table tensor) {
    return md_flat_uint(tensor, TENSOR_IS_VARIABLE, 1) != 0;
}

static md_status read_dtype(md_flat_table tensor, md_dtype *out_dtype) {
    int64_t code = md_flat_int(tensor, TENSOR_TYPE, 1, 0);
    *out_dtype = md_tflite_dtype(code);
    if (*out_dtype == MD_DTYPE_UNKNOWN)
        return md_error(MD_ERR_UNSUPPORTED, "its type is number %" PRId64 ", which we do not know",
                        code);
    return MD_OK;
}

static md_status read_shape(md_flat_table tensor, size_t slot, shape *out_shape) {
    md_flat_vector sizes = md_flat_scalars(tensor, slot, sizeof(int32_t));
    if (sizes.count > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "it has %zu axes, and the limit is %d", sizes.count,
                        MD_MAX_RANK);
    out_shape->rank = (int)sizes.count;
    for (size_t i = 0; i < sizes.count; i++)
        out_shape->dims[i] = md_flat_int_at(sizes, i);
    return MD_OK;
}

md_status md_tflite_tensor_type(md_tflite_file *file, md_flat_table tensor, bool is_input,
                                const md_type **out_type) {
    int64_t code = md_flat_int(tensor, TENSOR_TYPE, 1, 0);
    if (code == TYPE_RESOURCE || code == TYPE_VARIANT) {
        *out_type = NULL;
        return MD_OK;
    }
    md_dtype dtype;
    shape sizes;
    MD_TRY(read_dtype(tensor, &dtype));
    /* The signature has -1 for a size that may change, where the shape has 1. */
    MD_TRY(read_shape(tensor, TENSOR_SHAPE_SIGNATURE, &sizes));
    if (sizes.rank == 0)
        MD_TRY(read_shape(tensor, TENSOR_SHAPE, &sizes));
    md_dim dims[MD_MAX_RANK];
    for (int i = 0; i < sizes.rank; i++)
        dims[i] = sizes.dims[i] < 0 ? md_dim_unknown() : md_dim_of(sizes.dims[i]);
    /* Older converters write the same for a scalar and for a shape that they do not know. */
    bool has_rank = sizes.rank > 0 || is_input || md_flat_uint(tensor, TENSOR_HAS_RANK, 1);
    return md_type_tensor(&file->model->arena, dtype, has_rank ? sizes.rank : MD_RANK_UNKNOWN, dims,
                          out_type);
}

static md_status find_buffer(md_tflite_file *file, md_flat_table tensor, md_str *out_bytes) {
    *out_bytes = (md_str){0};
    if (md_flat_uint(tensor, TENSOR_EXTERNAL_BUFFER, 4))
        return md_error(MD_ERR_UNSUPPORTED, "its values are in another file");
    uint64_t index = md_flat_uint(tensor, TENSOR_BUFFER, 4);
    if (index == 0)
        return MD_OK;
    if (index >= file->buffers.count)
        return md_error(MD_ERR_INVALID, "it names buffer %" PRIu64 " of %zu", index,
                        file->buffers.count);
    md_flat_table buffer = md_flat_child_at(file->buffers, index);
    uint64_t offset = md_flat_uint(buffer, BUFFER_OFFSET, 8);
    uint64_t size = md_flat_uint(buffer, BUFFER_SIZE, 8);
    md_str whole = file->reader.bytes;
    /* An offset of 1 is a writer's placeholder. */
    if (offset <= 1)
        *out_bytes = md_flat_payload(buffer, BUFFER_DATA);
    else if (offset <= whole.size && size <= whole.size - offset)
        *out_bytes = md_str_slice(whole, offset, offset + size);
    else
        return md_error(MD_ERR_INVALID,
                        "its %" PRIu64 " bytes at %" PRIu64 " lie past the end of the file", size,
                        offset);
    return MD_OK;
}

static md_status create_implied(md_tflite_file *file, md_dtype dtype, const shape *sizes,
                                md_tensor **out_tensor) {
    size_t count, size_bytes;
    MD_TRY(md_tensor_measure(dtype, sizes->rank, sizes->dims, &count, &size_bytes));
    if (size_bytes > file->implied_bytes_left)
        return md_error(MD_ERR_LIMIT, "its %zu bytes are out of proportion to the file's size",
                        size_bytes);
    file->implied_bytes_left -= size_bytes;
    return md_tensor_create(&file->model->arena, dtype, sizes->rank, sizes->dims, out_tensor);
}

/* A count, an offset for each string and one for the end, and then the bytes. */
static md_status read_strings(md_tflite_file *file, md_str bytes, md_tensor *strings) {
    int64_t word_count = (int64_t)strings->count + 2;
    md_str header = md_str_slice(bytes, 0, (size_t)word_count * sizeof(uint32_t));
    md_tensor *words;
    MD_TRY_IN(
        md_tensor_wrap(file->scratch, MD_UINT32, 1, &word_count, MD_ENCODING_RAW, header, &words),
        "the offsets of its strings");
    if (md_tensor_bits(words, 0) != strings->count)
        return md_error(MD_ERR_INVALID, "it holds %" PRIu64 " strings, and its shape %zu",
                        md_tensor_bits(words, 0), strings->count);
    for (size_t i = 0; i < strings->count; i++) {
        uint64_t start = md_tensor_bits(words, i + 1), end = md_tensor_bits(words, i + 2);
        if (start > end || end > bytes.size)
            return md_error(MD_ERR_INVALID, "string %zu lies outside its buffer", i);
        ((md_str *)strings->data)[i] = md_str_slice(bytes, start, end);
    }
    return MD_OK;
}

static void reset_state(md_flat_table tensor, md_tensor *state) {
    md_flat_table quantization = md_flat_child(tensor, TENSOR_QUANTIZATION);
    md_flat_vector zeros = md_flat_scalars(quantization, QUANTIZATION_ZERO_POINT, sizeof(int64_t));
    if (state->dtype == MD_INT8 && zeros.count > 0)
        memset(state->data, (int)md_flat_int_at(zeros, 0), state->size_bytes);
}

md_status md_tflite_tensor_values(md_tflite_file *file, md_flat_table tensor,
                                  const md_tensor **out_values) {
    md_dtype dtype;
    shape sizes;
    md_str bytes;
    MD_TRY(read_dtype(tensor, &dtype));
    MD_TRY(read_shape(tensor, TENSOR_SHAPE, &sizes));
    MD_TRY(find_buffer(file, tensor, &bytes));
    size_t count, size_bytes;
    MD_TRY(md_tensor_measure(dtype, sizes.rank, sizes.dims, &count, &size_bytes));
    md_flat_table sparsity = md_flat_child(tensor, TENSOR_SPARSITY);
    md_tensor *values;
    if (sparsity.is_present) {
        MD_TRY(create_implied(file, dtype, &sizes, &values));
        MD_TRY(md_tflite_densify(file, sparsity, bytes, values));
    } else if (md_tflite_tensor_is_state(tensor)) {
        MD_TRY(create_implied(file, dtype, &sizes, &values));
        reset_state(tensor, values);
    } else if (bytes.size == 0 && count > 0) {
        return md_error(MD_ERR_INVALID, "it has no values, and nothing computes it");
    } else if (dtype == MD_STRING) {
        MD_TRY(create_implied(file, dtype, &sizes, &values));
        if (count > 0)
            MD_TRY(read_strings(file, bytes, values));
    } else {
        /* The runtime allows a buffer to be longer than its tensor. */
        MD_TRY(md_tensor_wrap(&file->model->arena, dtype, sizes.rank, sizes.dims, MD_ENCODING_RAW,
                              md_str_slice(bytes, 0, size_bytes), &values));
    }
    *out_values = values;
    return MD_OK;
}

static md_status add_vector(md_arena *arena, md_attrs *record, const char *name, md_dtype dtype,
                            md_flat_vector vector) {
    int64_t count = (int64_t)vector.count;
    md_str bytes = {vector.reader->bytes.data + vector.offset, vector.count * vector.item_bytes};
    md_tensor *tensor;
    MD_TRY(md_tensor_wrap(arena, dtype, 1, &count, MD_ENCODING_RAW, bytes, &tensor));
    return md_attrs_add_tensor(arena, record, name, tensor);
}

md_status md_tflite_tensor_quantization(md_tflite_file *file, md_flat_table tensor,
                                        md_attrs *out_record) {
    md_arena *arena = &file->model->arena;
    md_flat_table table = md_flat_child(tensor, TENSOR_QUANTIZATION);
    md_flat_vector scales = md_flat_scalars(table, QUANTIZATION_SCALE, sizeof(float));
    md_flat_vector zeros = md_flat_scalars(table, QUANTIZATION_ZERO_POINT, sizeof(int64_t));
    int64_t scheme = md_flat_int(table, QUANTIZATION_SCHEME, 1, 0);
    *out_record = (md_attrs){0};
    if (scheme != 0)
        return md_attrs_add_int(arena, out_record, "scheme", scheme);
    /* Converters also write ranges on float tensors, and a scale of 0 for none. */
    if (scales.count == 0 || (scales.count == 1 && md_flat_float_at(scales, 0) == 0) ||
        !md_dtype_is_integer(md_tflite_dtype(md_flat_int(tensor, TENSOR_TYPE, 1, 0))))
        return MD_OK;
    if (zeros.count != scales.count && zeros.count != 1)
        return md_error(MD_ERR_INVALID, "it has %zu scales and %zu zero points", scales.count,
                        zeros.count);
    if (scales.count == 1) {
        MD_TRY(md_attrs_add_float(arena, out_record, "scale", md_flat_float_at(scales, 0)));
        return md_attrs_add_int(arena, out_record, "zero_point", md_flat_int_at(zeros, 0));
    }
    MD_TRY(add_vector(arena, out_record, "scale", MD_FLOAT32, scales));
    MD_TRY(add_vector(arena, out_record, "zero_point", MD_INT64, zeros));
    return md_attrs_add_int(arena, out_record, "axis", md_flat_int(table, QUANTIZATION_AXIS, 4, 0));
}
