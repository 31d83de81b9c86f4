/* Making, decoding and comparing tensors. */
#include "ir/tensor.h"

#include "base/hash.h"

#include <inttypes.h>

md_status md_tensor_measure(md_dtype dtype, int rank, const int64_t *dims, size_t *out_count,
                            size_t *out_size_bytes) {
    if (md_dtype_of_code(dtype) == MD_DTYPE_UNKNOWN)
        return md_error(MD_ERR_UNSUPPORTED, "the data type %d is unknown", (int)dtype);
    if (rank < 0 || rank > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %d is above the limit of %d", rank, MD_MAX_RANK);
    /* The sizes beside a zero must be sane too: kernels multiply any subset of them. */
    int64_t bits = (int64_t)md_dtype_bits(dtype);
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (dims[axis] < 0)
            return md_error(MD_ERR_INVALID, "size %" PRId64 " is negative", dims[axis]);
        if (dims[axis] && __builtin_mul_overflow(bits, dims[axis], &bits))
            return md_error(MD_ERR_LIMIT, "the shape has too many elements");
        count *= (size_t)dims[axis];
    }
    *out_count = count;
    *out_size_bytes = (count * md_dtype_bits(dtype) + 7) / 8;
    return MD_OK;
}

static md_status create_header(md_arena *arena, md_dtype dtype, int rank, const int64_t *dims,
                               md_tensor **out_tensor) {
    md_tensor *tensor;
    MD_NEW(arena, tensor, 1);
    MD_TRY(md_tensor_measure(dtype, rank, dims, &tensor->count, &tensor->size_bytes));
    tensor->dtype = dtype;
    tensor->rank = rank;
    MD_NEED(tensor->dims = md_arena_copy(arena, dims, (size_t)rank, sizeof *dims));
    *out_tensor = tensor;
    return MD_OK;
}

md_status md_tensor_create(md_arena *arena, md_dtype dtype, int rank, const int64_t *dims,
                           md_tensor **out_tensor) {
    MD_TRY(create_header(arena, dtype, rank, dims, out_tensor));
    MD_NEED((*out_tensor)->data = md_arena_array(arena, (*out_tensor)->size_bytes, 1));
    return MD_OK;
}

md_status md_tensor_wrap(md_arena *arena, md_dtype dtype, int rank, const int64_t *dims,
                         md_encoding encoding, md_str bytes, md_tensor **out_tensor) {
    md_tensor *tensor;
    MD_TRY(create_header(arena, dtype, rank, dims, &tensor));
    if (encoding == MD_ENCODING_RAW && bytes.size != tensor->size_bytes)
        return md_error(MD_ERR_INVALID, "its shape needs %zu bytes of %s, and it holds %zu",
                        tensor->size_bytes, md_dtype_name(dtype), bytes.size);
    tensor->encoding = encoding;
    tensor->data = (void *)(bytes.data ? bytes.data : "");
    tensor->size_bytes = bytes.size;
    *out_tensor = tensor;
    return MD_OK;
}

md_status md_tensor_reshape(md_arena *arena, const md_tensor *tensor, int rank, const int64_t *dims,
                            md_tensor **out_tensor) {
    md_tensor *reshaped;
    MD_TRY(create_header(arena, tensor->dtype, rank, dims, &reshaped));
    if (reshaped->count != tensor->count || tensor->encoding == MD_ENCODING_SPARSE)
        return md_error(MD_ERR_INVALID, "%zu elements cannot take a shape of %zu", tensor->count,
                        reshaped->count);
    reshaped->encoding = tensor->encoding;
    reshaped->data = tensor->data;
    reshaped->size_bytes = tensor->size_bytes;
    *out_tensor = reshaped;
    return MD_OK;
}

md_status md_tensor_of_ints(md_arena *arena, const int64_t *values, size_t count,
                            md_tensor **out_tensor) {
    const int64_t dims[] = {(int64_t)count};
    MD_TRY(create_header(arena, MD_INT64, 1, dims, out_tensor));
    MD_NEED((*out_tensor)->data = md_arena_copy(arena, values, count, sizeof *values));
    return MD_OK;
}

md_status md_tensor_of_scalar(md_arena *arena, md_dtype dtype, double value,
                              md_tensor **out_tensor) {
    if (dtype == MD_STRING || md_dtype_is_complex(dtype))
        return md_error(MD_ERR_UNSUPPORTED, "a number cannot be a %s", md_dtype_name(dtype));
    MD_TRY(md_tensor_create(arena, dtype, 0, NULL, out_tensor));
    md_tensor_set_float(*out_tensor, 0, value);
    return MD_OK;
}

static md_status decode_varints(const md_tensor *tensor, md_tensor *target) {
    md_tensor units = *target;
    if (md_dtype_bits(units.dtype) < 8) {
        units.dtype = MD_UINT8;
        units.count = units.size_bytes;
    }
    const uint8_t *bytes = tensor->data;
    size_t count = 0;
    uint64_t value = 0;
    unsigned shift = 0;
    for (size_t at = 0; at < tensor->size_bytes; at++) {
        if (shift < 64)
            value |= (uint64_t)(bytes[at] & 0x7F) << shift;
        shift += shift < 64 ? 7 : 0;
        if (bytes[at] & 0x80)
            continue;
        if (count < units.count)
            md_tensor_set_bits(&units, count, value);
        count++;
        value = shift = 0;
    }
    if (count != units.count || shift)
        return md_error(MD_ERR_INVALID, "its shape needs %zu values, and it holds %zu", units.count,
                        count);
    return MD_OK;
}

static md_status scatter_sparse(md_arena *arena, const md_tensor *tensor, md_tensor *target) {
    const md_tensor *values;
    const md_tensor *indices;
    MD_TRY(md_tensor_load(arena, tensor->values, &values));
    MD_TRY(md_tensor_load(arena, tensor->indices, &indices));
    size_t width = indices->rank == 2 ? (size_t)tensor->rank : 1;
    if (values->dtype != tensor->dtype || !md_dtype_is_integer(indices->dtype) ||
        indices->count != values->count * width)
        return md_error(MD_ERR_INVALID, "the sparse tensor's indices do not fit its values");
    for (size_t i = 0; i < values->count; i++) {
        size_t flat = 0;
        for (size_t axis = 0; axis < width; axis++) {
            int64_t size = indices->rank == 2 ? tensor->dims[axis] : (int64_t)tensor->count;
            int64_t index = md_tensor_int(indices, i * width + axis);
            if (index < 0 || index >= size)
                return md_error(MD_ERR_INVALID, "sparse index %" PRId64 " is out of range", index);
            flat = flat * (size_t)size + (size_t)index;
        }
        md_tensor_copy_elements(target, flat, values, i, 1);
    }
    return MD_OK;
}

md_status md_tensor_clone(md_arena *arena, const md_tensor *tensor, md_tensor **out_tensor) {
    if (tensor->encoding == MD_ENCODING_ABSENT)
        return md_error(MD_ERR_NOT_FOUND, "the model was read without its weights");
    md_tensor *copy;
    if (tensor->encoding == MD_ENCODING_RAW) {
        MD_TRY(create_header(arena, tensor->dtype, tensor->rank, tensor->dims, &copy));
        MD_NEED(copy->data = md_arena_copy(arena, tensor->data, tensor->size_bytes, 1));
    } else {
        MD_TRY(md_tensor_create(arena, tensor->dtype, tensor->rank, tensor->dims, &copy));
        MD_TRY(tensor->encoding == MD_ENCODING_VARINT ? decode_varints(tensor, copy)
                                                      : scatter_sparse(arena, tensor, copy));
    }
    md_str *strings = copy->data;
    for (size_t i = 0; copy->dtype == MD_STRING && i < copy->count; i++)
        MD_TRY(md_str_copy(arena, strings[i], &strings[i]));
    *out_tensor = copy;
    return MD_OK;
}

bool md_tensor_is_loaded(const md_tensor *tensor) {
    size_t bits = md_dtype_bits(tensor->dtype);
    size_t alignment = bits > 64 ? 8 : (bits + 7) / 8;
    return tensor->encoding == MD_ENCODING_RAW && (uintptr_t)tensor->data % alignment == 0;
}

md_status md_tensor_load(md_arena *arena, const md_tensor *tensor, const md_tensor **out_tensor) {
    *out_tensor = tensor;
    if (md_tensor_is_loaded(tensor))
        return MD_OK;
    md_tensor *copy;
    MD_TRY(md_tensor_clone(arena, tensor, &copy));
    *out_tensor = copy;
    return MD_OK;
}

md_str md_tensor_bytes(const md_tensor *tensor) {
    return (md_str){tensor->data, tensor->size_bytes};
}

bool md_tensor_same_shape(const md_tensor *a, const md_tensor *b) {
    bool is_same = a->rank == b->rank;
    for (int axis = 0; is_same && axis < a->rank; axis++)
        is_same = a->dims[axis] == b->dims[axis];
    return is_same;
}

bool md_tensor_equal(const md_tensor *a, const md_tensor *b) {
    if (a == b)
        return true;
    if (a->dtype != b->dtype || a->encoding != b->encoding || !md_tensor_same_shape(a, b))
        return false;
    if (a->encoding == MD_ENCODING_SPARSE)
        return md_tensor_equal(a->values, b->values) && md_tensor_equal(a->indices, b->indices);
    if (a->dtype != MD_STRING)
        return md_str_equal(md_tensor_bytes(a), md_tensor_bytes(b));
    for (size_t i = 0; i < a->count; i++)
        if (!md_str_equal(((const md_str *)a->data)[i], ((const md_str *)b->data)[i]))
            return false;
    return true;
}

uint64_t md_tensor_hash(const md_tensor *tensor) {
    if (tensor->encoding == MD_ENCODING_ABSENT)
        return *(const uint64_t *)tensor->data;
    if (tensor->encoding == MD_ENCODING_SPARSE)
        return md_hash_word(md_tensor_hash(tensor->values), md_tensor_hash(tensor->indices));
    if (tensor->dtype != MD_STRING)
        return md_hash(md_tensor_bytes(tensor));
    uint64_t hash = 0;
    for (size_t i = 0; i < tensor->count; i++)
        hash = md_hash_more(hash, ((const md_str *)tensor->data)[i]);
    return hash;
}
