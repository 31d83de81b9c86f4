/* A tensor's values. They usually lie in the mapped source file, unaligned and never written. */
#ifndef MD_IR_TENSOR_H
#define MD_IR_TENSOR_H

#include "ir/dtype.h"
#include "ir/limits.h"

typedef enum md_encoding {
    /* Row-major and little-endian. Elements under a byte are packed, lowest bits first. Strings
     * are an array of md_str. */
    MD_ENCODING_RAW,
    /* A protobuf varint for each element, or for each byte of packed elements. */
    MD_ENCODING_VARINT,
    /* No data: `values` stand at `indices`, which are flat or [count, rank], among zeros. */
    MD_ENCODING_SPARSE,
    /* Its weights file was not read: `data` is only the hash of the values, as a uint64_t. */
    MD_ENCODING_ABSENT,
} md_encoding;

typedef struct md_tensor {
    md_dtype dtype;
    md_encoding encoding;
    int rank;
    const int64_t *dims;
    size_t count; /* Elements. */
    void *data;
    size_t size_bytes; /* Of `data`, as encoded. */
    const struct md_tensor *values, *indices;
    const struct md_attrs *meta; /* NULL, or what else the source said of it. */
} md_tensor;

/* Checks the shape, and gives the number of elements and their raw size. */
MD_MUST_USE md_status md_tensor_measure(md_dtype dtype, int rank, const int64_t *dims,
                                        size_t *out_count, size_t *out_size_bytes);

/* A tensor of zeros, raw and aligned. `dims` is copied. */
MD_MUST_USE md_status md_tensor_create(md_arena *arena, md_dtype dtype, int rank,
                                       const int64_t *dims, md_tensor **out_tensor);
/* A tensor over borrowed bytes, which are not read. A raw size must agree with the shape. */
MD_MUST_USE md_status md_tensor_wrap(md_arena *arena, md_dtype dtype, int rank, const int64_t *dims,
                                     md_encoding encoding, md_str bytes, md_tensor **out_tensor);
/* The same data under another shape with as many elements. Not for sparse tensors. */
MD_MUST_USE md_status md_tensor_reshape(md_arena *arena, const md_tensor *tensor, int rank,
                                        const int64_t *dims, md_tensor **out_tensor);
MD_MUST_USE md_status md_tensor_of_ints(md_arena *arena, const int64_t *values, size_t count,
                                        md_tensor **out_tensor); /* int64[count] */
MD_MUST_USE md_status md_tensor_of_scalar(md_arena *arena, md_dtype dtype, double value,
                                          md_tensor **out_tensor);

/* A raw, aligned copy that owns its data, strings included. */
MD_MUST_USE md_status md_tensor_clone(md_arena *arena, const md_tensor *tensor,
                                      md_tensor **out_tensor);
bool md_tensor_is_loaded(const md_tensor *tensor); /* Raw and aligned. */
/* `tensor` itself if it is raw and aligned, and otherwise a clone. */
MD_MUST_USE md_status md_tensor_load(md_arena *arena, const md_tensor *tensor,
                                     const md_tensor **out_tensor);

md_str md_tensor_bytes(const md_tensor *tensor); /* As encoded. */
bool md_tensor_same_shape(const md_tensor *a, const md_tensor *b);
/* The same type, shape, encoding and bits. */
bool md_tensor_equal(const md_tensor *a, const md_tensor *b);
uint64_t md_tensor_hash(const md_tensor *tensor); /* Of the values alone; reads them all. */

/* Elements of a raw tensor of any real type, at any alignment. A float becomes an integer by
 * truncation, saturating, with NaN as 0. Setting an integer wraps around. uint64 passes through
 * int64_t with its bits unchanged. */
double md_tensor_float(const md_tensor *tensor, size_t index);
int64_t md_tensor_int(const md_tensor *tensor, size_t index);
void md_tensor_set_float(md_tensor *tensor, size_t index, double value);
void md_tensor_set_int(md_tensor *tensor, size_t index, int64_t value);
/* The stored bits of an element of up to 64 bits. */
uint64_t md_tensor_bits(const md_tensor *tensor, size_t index);
void md_tensor_set_bits(md_tensor *tensor, size_t index, uint64_t bits);
/* Copies a run of elements between raw tensors of one type. Strings are borrowed. */
void md_tensor_copy_elements(md_tensor *target, size_t target_index, const md_tensor *source,
                             size_t source_index, size_t count);

#endif
