/* The types of a tensor's elements. */
#ifndef MD_IR_DTYPE_H
#define MD_IR_DTYPE_H

#include "base/str.h"

/* The numbers are ONNX's, so attributes such as Cast's `to` need no translation. */
typedef enum md_dtype {
    MD_DTYPE_UNKNOWN,
    MD_FLOAT32,
    MD_UINT8,
    MD_INT8,
    MD_UINT16,
    MD_INT16,
    MD_INT32,
    MD_INT64,
    MD_STRING,
    MD_BOOL,
    MD_FLOAT16,
    MD_FLOAT64,
    MD_UINT32,
    MD_UINT64,
    MD_COMPLEX64,
    MD_COMPLEX128,
    MD_BFLOAT16,
    MD_FLOAT8E4M3FN,
    MD_FLOAT8E4M3FNUZ,
    MD_FLOAT8E5M2,
    MD_FLOAT8E5M2FNUZ,
    MD_UINT4,
    MD_INT4,
    MD_FLOAT4E2M1,
    MD_FLOAT8E8M0,
    MD_UINT2,
    MD_INT2,
    MD_DTYPE_COUNT,
} md_dtype;

/* MD_DTYPE_UNKNOWN where there is no such type. */
md_dtype md_dtype_of_code(int64_t code);
md_dtype md_dtype_of_name(md_str name);

const char *md_dtype_name(md_dtype dtype); /* "float32" */
size_t md_dtype_bits(md_dtype dtype);      /* A string takes an md_str. */
bool md_dtype_is_float(md_dtype dtype);
bool md_dtype_is_integer(md_dtype dtype); /* Not bool. */
bool md_dtype_is_unsigned(md_dtype dtype);
bool md_dtype_is_complex(md_dtype dtype);

/* For a float type: the gap between 1 and the next number. Otherwise 0. */
double md_dtype_epsilon(md_dtype dtype);
/* The finite range, for any real type. */
double md_dtype_lowest(md_dtype dtype);
double md_dtype_highest(md_dtype dtype);

/* For float types of 16 bits or fewer. Encoding rounds to nearest even. A value out of range
 * becomes infinity, or NaN in a type without one, unless `saturate` asks for the largest. */
double md_minifloat_decode(md_dtype dtype, uint32_t bits);
uint32_t md_minifloat_encode(md_dtype dtype, double value, bool saturate);

/* The nearest value that a float type holds. Other types give `value` back. */
double md_dtype_round(md_dtype dtype, double value);

#endif
