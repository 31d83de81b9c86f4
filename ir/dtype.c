#include "ir/dtype.h"

#include <float.h>
#include <math.h>

typedef enum family { OTHER, FLOAT, SIGNED, UNSIGNED, COMPLEX } family;

/* Which bit patterns of a float type are not numbers. */
typedef enum specials {
    IEEE,
    NAN_IS_ALL_ONES,
    NAN_IS_NEGATIVE_ZERO,
    ALL_FINITE,
} specials;

typedef struct dtype_facts {
    const char *name;
    unsigned bits;
    family family;
    int mantissa_bits;
    int bias;
    specials specials;
    double highest;
} dtype_facts;

static const dtype_facts dtypes[MD_DTYPE_COUNT] = {
    [MD_DTYPE_UNKNOWN] = {"unknown", 0},
    [MD_FLOAT64] = {"float64", 64, FLOAT, 52, 1023, IEEE, DBL_MAX},
    [MD_FLOAT32] = {"float32", 32, FLOAT, 23, 127, IEEE, FLT_MAX},
    [MD_FLOAT16] = {"float16", 16, FLOAT, 10, 15, IEEE, 65504},
    [MD_BFLOAT16] = {"bfloat16", 16, FLOAT, 7, 127, IEEE, 0x1.FEp127},
    [MD_FLOAT8E4M3FN] = {"float8e4m3fn", 8, FLOAT, 3, 7, NAN_IS_ALL_ONES, 448},
    [MD_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 8, FLOAT, 3, 8, NAN_IS_NEGATIVE_ZERO, 240},
    [MD_FLOAT8E5M2] = {"float8e5m2", 8, FLOAT, 2, 15, IEEE, 57344},
    [MD_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 8, FLOAT, 2, 16, NAN_IS_NEGATIVE_ZERO, 57344},
    [MD_FLOAT8E8M0] = {"float8e8m0", 8, FLOAT, 0, 127, NAN_IS_ALL_ONES, 0x1p127},
    [MD_FLOAT4E2M1] = {"float4e2m1", 4, FLOAT, 1, 1, ALL_FINITE, 6},
    [MD_INT64] = {"int64", 64, SIGNED},
    [MD_INT32] = {"int32", 32, SIGNED},
    [MD_INT16] = {"int16", 16, SIGNED},
    [MD_INT8] = {"int8", 8, SIGNED},
    [MD_INT4] = {"int4", 4, SIGNED},
    [MD_INT2] = {"int2", 2, SIGNED},
    [MD_UINT64] = {"uint64", 64, UNSIGNED},
    [MD_UINT32] = {"uint32", 32, UNSIGNED},
    [MD_UINT16] = {"uint16", 16, UNSIGNED},
    [MD_UINT8] = {"uint8", 8, UNSIGNED},
    [MD_UINT4] = {"uint4", 4, UNSIGNED},
    [MD_UINT2] = {"uint2", 2, UNSIGNED},
    [MD_COMPLEX64] = {"complex64", 64, COMPLEX},
    [MD_COMPLEX128] = {"complex128", 128, COMPLEX},
    [MD_BOOL] = {"bool", 8, .highest = 1},
    [MD_STRING] = {"string", 8 * sizeof(md_str)},
};

md_dtype md_dtype_of_code(int64_t code) {
    return code > 0 && code < MD_DTYPE_COUNT ? (md_dtype)code : MD_DTYPE_UNKNOWN;
}

md_dtype md_dtype_of_name(md_str name) {
    for (int code = 1; code < MD_DTYPE_COUNT; code++)
        if (md_str_is(name, dtypes[code].name))
            return (md_dtype)code;
    return MD_DTYPE_UNKNOWN;
}

const char *md_dtype_name(md_dtype dtype) {
    return dtypes[dtype].name;
}

size_t md_dtype_bits(md_dtype dtype) {
    return dtypes[dtype].bits;
}

bool md_dtype_is_float(md_dtype dtype) {
    return dtypes[dtype].family == FLOAT;
}

bool md_dtype_is_integer(md_dtype dtype) {
    return dtypes[dtype].family == SIGNED || dtypes[dtype].family == UNSIGNED;
}

bool md_dtype_is_unsigned(md_dtype dtype) {
    return dtypes[dtype].family == UNSIGNED;
}

bool md_dtype_is_complex(md_dtype dtype) {
    return dtypes[dtype].family == COMPLEX;
}

double md_dtype_epsilon(md_dtype dtype) {
    return md_dtype_is_float(dtype) ? ldexp(1, -dtypes[dtype].mantissa_bits) : 0;
}

double md_dtype_highest(md_dtype dtype) {
    if (!md_dtype_is_integer(dtype))
        return dtypes[dtype].highest;
    return ldexp(1, (int)dtypes[dtype].bits - (dtypes[dtype].family == SIGNED)) - 1;
}

double md_dtype_lowest(md_dtype dtype) {
    if (dtype == MD_FLOAT8E8M0)
        return 0x1p-127;
    if (dtypes[dtype].family == SIGNED)
        return -ldexp(1, (int)dtypes[dtype].bits - 1);
    return md_dtype_is_float(dtype) ? -dtypes[dtype].highest : 0;
}

double md_minifloat_decode(md_dtype dtype, uint32_t bits) {
    const dtype_facts *type = &dtypes[dtype];
    if (dtype == MD_FLOAT8E8M0)
        return bits == 0xFF ? NAN : ldexp(1, (int)bits - type->bias);
    uint32_t sign_bit = 1U << (type->bits - 1);
    uint32_t magnitude = bits & (sign_bit - 1);
    uint32_t exponent = magnitude >> type->mantissa_bits;
    uint32_t mantissa = magnitude & ((1U << type->mantissa_bits) - 1);
    double value;
    if (type->specials == IEEE && exponent == (sign_bit - 1) >> type->mantissa_bits)
        value = mantissa ? NAN : INFINITY;
    else if ((type->specials == NAN_IS_ALL_ONES && magnitude == sign_bit - 1) ||
             (type->specials == NAN_IS_NEGATIVE_ZERO && bits == sign_bit))
        value = NAN;
    else if (exponent == 0)
        value = ldexp(mantissa, 1 - type->bias - type->mantissa_bits);
    else
        value = ldexp(mantissa | 1U << type->mantissa_bits,
                      (int)exponent - type->bias - type->mantissa_bits);
    return bits & sign_bit ? -value : value;
}

/* float8e8m0 is a bare exponent: it has no sign and no zero. */
static uint32_t encode_power_of_two(double value, bool saturate) {
    if (isnan(value))
        return 0xFF;
    if (value == 0)
        return 0;
    int exponent = 129;
    double fraction = isinf(value) ? 0.5 : frexp(fabs(value), &exponent);
    int biased = exponent + 126 + (fraction >= 0.75);
    if (biased > 0xFE)
        return saturate ? 0xFE : 0xFF;
    return biased < 0 ? 0 : (uint32_t)biased;
}

/* The exponent and mantissa of the nearest number, as if the exponent had no upper limit. */
static uint32_t encode_magnitude(const dtype_facts *type, double magnitude) {
    int lowest_exponent = 1 - type->bias;
    int exponent = magnitude > 0 ? ilogb(magnitude) : lowest_exponent;
    if (exponent < lowest_exponent)
        exponent = lowest_exponent;
    /* The leading one, and any carry from rounding, add themselves to the exponent field. */
    uint32_t significand = (uint32_t)nearbyint(ldexp(magnitude, type->mantissa_bits - exponent));
    return ((uint32_t)(exponent - lowest_exponent) << type->mantissa_bits) + significand;
}

uint32_t md_minifloat_encode(md_dtype dtype, double value, bool saturate) {
    if (dtype == MD_FLOAT8E8M0)
        return encode_power_of_two(value, saturate);
    const dtype_facts *type = &dtypes[dtype];
    uint32_t sign_bit = 1U << (type->bits - 1);
    uint32_t sign = signbit(value) ? sign_bit : 0;
    uint32_t largest = encode_magnitude(type, type->highest);
    if (isnan(value) && type->specials == IEEE)
        return sign | (largest + 1) | 1U << (type->mantissa_bits - 1);
    if (isnan(value))
        return type->specials == NAN_IS_ALL_ONES ? sign | (sign_bit - 1) : sign_bit;

    uint32_t magnitude = isinf(value) ? UINT32_MAX : encode_magnitude(type, fabs(value));
    if (magnitude > largest && (saturate || type->specials == ALL_FINITE))
        return sign | largest;
    if (magnitude > largest)
        return type->specials == NAN_IS_NEGATIVE_ZERO ? sign_bit : sign | (largest + 1);
    return magnitude == 0 && type->specials == NAN_IS_NEGATIVE_ZERO ? 0 : sign | magnitude;
}

double md_dtype_round(md_dtype dtype, double value) {
    if (dtype == MD_FLOAT32)
        return (float)value;
    if (dtype == MD_FLOAT64 || !md_dtype_is_float(dtype))
        return value;
    return md_minifloat_decode(dtype, md_minifloat_encode(dtype, value, false));
}
