/* Reading and writing single elements of any type. */
#include "ir/tensor.h"

#include <assert.h>
#include <math.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are read as they are stored");

uint64_t md_tensor_bits(const md_tensor *tensor, size_t index) {
    assert(tensor->encoding == MD_ENCODING_RAW && index < tensor->count);
    size_t width = md_dtype_bits(tensor->dtype);
    const uint8_t *at = (const uint8_t *)tensor->data + index * width / 8;
    uint64_t bits = 0;
    /* Each copy has a constant size, and so compiles to one load. */
    if (width == 32)
        memcpy(&bits, at, 4);
    else if (width >= 64)
        memcpy(&bits, at, 8);
    else if (width == 16)
        memcpy(&bits, at, 2);
    else
        bits = (uint64_t)(*at >> (index * width % 8)) & ((1U << width) - 1);
    return bits;
}

void md_tensor_set_bits(md_tensor *tensor, size_t index, uint64_t bits) {
    assert(tensor->encoding == MD_ENCODING_RAW && index < tensor->count);
    size_t width = md_dtype_bits(tensor->dtype);
    uint8_t *at = (uint8_t *)tensor->data + index * width / 8;
    if (width == 32) {
        memcpy(at, &bits, 4);
    } else if (width >= 64) {
        memcpy(at, &bits, 8);
    } else if (width == 16) {
        memcpy(at, &bits, 2);
    } else {
        size_t shift = index * width % 8;
        unsigned mask = ((1U << width) - 1) << shift;
        *at = (uint8_t)((*at & ~mask) | ((bits << shift) & mask));
    }
}

static int64_t saturated(md_dtype dtype, double value) {
    if (isnan(value))
        return 0;
    if (dtype == MD_UINT64)
        return value >= 0x1p64 ? -1 : (int64_t)(uint64_t)fmax(value, 0);
    if (dtype == MD_INT64 && value >= 0x1p63)
        return INT64_MAX;
    return (int64_t)fmin(fmax(value, md_dtype_lowest(dtype)), md_dtype_highest(dtype));
}

double md_tensor_float(const md_tensor *tensor, size_t index) {
    uint64_t bits = md_tensor_bits(tensor, index);
    float single;
    double wide;
    switch (tensor->dtype) {
    case MD_FLOAT32:
        memcpy(&single, &bits, sizeof single);
        return single;
    case MD_FLOAT64:
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    case MD_UINT64:
        return (double)bits;
    default:
        if (md_dtype_is_float(tensor->dtype))
            return md_minifloat_decode(tensor->dtype, (uint32_t)bits);
        return (double)md_tensor_int(tensor, index);
    }
}

int64_t md_tensor_int(const md_tensor *tensor, size_t index) {
    if (md_dtype_is_float(tensor->dtype))
        return saturated(MD_INT64, md_tensor_float(tensor, index));
    uint64_t bits = md_tensor_bits(tensor, index);
    if (tensor->dtype == MD_BOOL)
        return bits != 0;
    size_t width = md_dtype_bits(tensor->dtype);
    if (width >= 64 || md_dtype_is_unsigned(tensor->dtype))
        return (int64_t)bits;
    uint64_t sign_bit = (uint64_t)1 << (width - 1);
    return (int64_t)((bits ^ sign_bit) - sign_bit);
}

void md_tensor_set_float(md_tensor *tensor, size_t index, double value) {
    uint64_t bits = 0;
    if (tensor->dtype == MD_FLOAT32) {
        float single = (float)value;
        memcpy(&bits, &single, sizeof single);
    } else if (tensor->dtype == MD_FLOAT64) {
        memcpy(&bits, &value, sizeof value);
    } else if (tensor->dtype == MD_BOOL) {
        bits = value != 0;
    } else if (md_dtype_is_float(tensor->dtype)) {
        bits = md_minifloat_encode(tensor->dtype, value, false);
    } else {
        bits = (uint64_t)saturated(tensor->dtype, value);
    }
    md_tensor_set_bits(tensor, index, bits);
}

void md_tensor_set_int(md_tensor *tensor, size_t index, int64_t value) {
    /* Straight to float32, since a detour through double could round twice. */
    if (tensor->dtype == MD_FLOAT32)
        md_tensor_set_float(tensor, index, (float)value);
    else if (md_dtype_is_float(tensor->dtype))
        md_tensor_set_float(tensor, index, (double)value);
    else
        md_tensor_set_bits(tensor, index, tensor->dtype == MD_BOOL ? value != 0 : (uint64_t)value);
}

void md_tensor_copy_elements(md_tensor *target, size_t target_index, const md_tensor *source,
                             size_t source_index, size_t count) {
    assert(source->encoding == MD_ENCODING_RAW && source->dtype == target->dtype);
    assert(target_index + count <= target->count && source_index + count <= source->count);
    size_t size_bytes = md_dtype_bits(source->dtype) / 8;
    if (size_bytes) {
        memmove((char *)target->data + target_index * size_bytes,
                (const char *)source->data + source_index * size_bytes, count * size_bytes);
        return;
    }
    for (size_t i = 0; i < count; i++)
        md_tensor_set_bits(target, target_index + i, md_tensor_bits(source, source_index + i));
}
