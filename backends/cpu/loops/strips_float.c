/* The strips whose values are held as float32. */
#include "backends/cpu/loops/simd_math.h"
#include "backends/cpu/loops/strips.h"

typedef md_vec (*vector_op)(md_vec a, md_vec b, md_vec c);

MD_INLINE void map(vector_op op, int arity, md_strip y, md_strip a, md_strip b, md_strip c,
                   size_t rows, size_t columns) {
    const md_vec none = {0};
    for (; rows > 0; rows--) {
        float *target = (float *)y.data;
        const float *first = (float *)a.data, *second = (float *)b.data, *third = (float *)c.data;
        size_t left = columns;
#pragma GCC unroll 2
        for (; left >= MD_LANES; left -= MD_LANES, target += MD_LANES) {
            md_vec_store(target, op(md_vec_load(first), arity > 1 ? md_vec_load(second) : none,
                                    arity > 2 ? md_vec_load(third) : none));
            first += a.step * MD_LANES;
            second += b.step * MD_LANES;
            third += c.step * MD_LANES;
        }
        if (left)
            md_vec_store_part(target,
                              op(md_vec_load_part(first, left),
                                 arity > 1 ? md_vec_load_part(second, left) : none,
                                 arity > 2 ? md_vec_load_part(third, left) : none),
                              left);
        y.data += y.row_bytes;
        a.data += a.row_bytes;
        b.data += b.row_bytes;
        c.data += c.row_bytes;
    }
}

/* Defines the strip `name`, which gives `result` of its first `arity` operands a, b and c. */
#define STRIP(name, arity, result)                                                                 \
    MD_INLINE md_vec name##_vector(md_vec a, md_vec b, md_vec c) {                                 \
        return (result);                                                                           \
    }                                                                                              \
    static void name(const md_strip *y, const md_strip *a, const md_strip *b, const md_strip *c,   \
                     size_t rows, size_t columns) {                                                \
        map(name##_vector, (arity), *y, *a, (arity) > 1 ? *b : *a, (arity) > 2 ? *c : *a, rows,    \
            columns);                                                                              \
    }

MD_INLINE md_vec truth(md_ivec mask) {
    return (md_vec)(mask & (md_ivec)md_vec_splat(1));
}

MD_INLINE md_vec each_power(md_vec bases, md_vec exponents) {
    for (int i = 0; i < MD_LANES; i++)
        bases[i] = powf(bases[i], exponents[i]);
    return bases;
}

MD_INLINE md_vec to_half_and_back(md_vec x) {
    uint16_t halves[MD_LANES];
    md_vec_store_half(halves, x);
    return md_vec_load_half(halves);
}

MD_INLINE md_vec to_brain_and_back(md_vec x) {
    md_uvec bits = (md_uvec)x;
    md_uvec rounded = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
    return md_vec_select(md_vec_is_nan(x), md_vec_splat(NAN), (md_vec)rounded);
}

/* What fits in 32 bits wraps around, and the rest saturates. */
MD_INLINE md_vec to_small_integer(md_vec x, md_vec low, md_vec high) {
    md_vec bounded =
        md_vec_select(md_vec_abs(x) < 0x1p31F, x, md_vec_min(high, md_vec_max(low, x)));
    md_uvec whole = (md_uvec)md_vec_to_ints((md_vec)((md_ivec)bounded & ~md_vec_is_nan(x)));
    md_uvec above_low =
        (whole - (md_uvec)md_vec_to_ints(low)) & (md_uvec)md_vec_to_ints(high - low);
    return md_vec_of_ints((md_ivec)above_low) + low;
}

MD_INLINE md_vec quantized(md_vec x, md_vec scale, md_vec zero, float low, float high) {
    md_vec level = md_vec_clamp(md_vec_round(x / scale) + zero, low, high);
    return (md_vec)((md_ivec)level & ~md_vec_is_nan(level));
}

STRIP(copy, 1, a)
STRIP(add, 2, a + b)
STRIP(subtract, 2, a - b)
STRIP(multiply, 2, (a * b))
STRIP(divide, 2, a / b)
STRIP(power, 2, each_power(a, b))
STRIP(least, 2, md_vec_least(a, b))
STRIP(greatest, 2, md_vec_greatest(a, b))
STRIP(negate, 1, -a)
STRIP(absolute, 1, md_vec_abs(a))
STRIP(sign, 1,
      md_vec_select(a > 0.0F, md_vec_splat(1), md_vec_select(a < 0.0F, md_vec_splat(-1), a)))
STRIP(round_down, 1, md_vec_floor(a))
STRIP(round_up, 1, -md_vec_floor(-a))
STRIP(round_to_even, 1, md_vec_round(a))
STRIP(square_root, 1, md_vec_sqrt(a))
STRIP(root, 1, md_vec_sqrt(md_vec_select(a == -INFINITY, -a, a + 0.0F)))
STRIP(reciprocal, 1, 1.0F / a)
STRIP(exponential, 1, md_vec_exp(a))
STRIP(logarithm, 1, md_vec_log(a))
STRIP(sine, 1, md_vec_wave(a, false))
STRIP(cosine, 1, md_vec_wave(a, true))
STRIP(hyperbolic_tangent, 1, md_vec_tanh(a))
STRIP(error_function, 1, md_vec_erf(a))
STRIP(sigmoid, 1, md_vec_sigmoid(a))
STRIP(softplus, 1, md_vec_softplus(a))
STRIP(relu, 1, md_vec_max(md_vec_zero(), a))
STRIP(leaky_relu, 2, md_vec_select(a < 0.0F, (a * b), a))
STRIP(elu, 2, md_vec_select(a < 0.0F, (b * md_vec_expm1_of_negative(a)), a))
STRIP(clip, 3, md_vec_least(md_vec_greatest(a, b), c))
STRIP(clamp, 3, md_vec_min(c, md_vec_max(b, a)))
STRIP(hard_sigmoid, 3, md_vec_clamp(md_vec_fma(a, b, c), 0, 1))
STRIP(hard_swish, 1,
      (a * md_vec_clamp(md_vec_fma(a, md_vec_splat(1.0F / 6), md_vec_splat(0.5F)), 0, 1)))
STRIP(silu, 1, (a * md_vec_sigmoid(a)))
STRIP(mish, 1, md_vec_mish(a))
STRIP(gelu, 1, md_vec_gelu(a))
STRIP(gelu_tanh, 1, md_vec_gelu_tanh(a))
STRIP(equal, 2, truth(a == b))
STRIP(unequal, 2, truth(a != b))
STRIP(less, 2, truth(a < b))
STRIP(at_most, 2, truth(a <= b))
STRIP(greater, 2, truth(a > b))
STRIP(at_least, 2, truth(a >= b))
STRIP(is_nan, 1, truth(md_vec_is_nan(a)))
STRIP(is_zero, 1, truth(a == 0.0F))
STRIP(is_nonzero, 1, truth(a != 0.0F))
STRIP(either, 2, md_vec_max(a, b))
STRIP(where, 3, md_vec_select(a != 0.0F, b, c))
STRIP(round_to_half, 1, to_half_and_back(a))
STRIP(round_to_brain, 1, to_brain_and_back(a))
STRIP(truncate_small, 3, to_small_integer(a, b, c))

STRIP(subtract_multiply, 3, (a - b) * c)
STRIP(multiply_add, 3, (a * b) + c)
STRIP(add_multiply, 3, (a + b) * c)
STRIP(quantize_uint8, 3, quantized(a, b, c, 0, UINT8_MAX))
STRIP(quantize_int8, 3, quantized(a, b, c, INT8_MIN, INT8_MAX))

MD_INLINE size_t stored_bytes(md_dtype dtype) {
    return dtype == MD_FLOAT32                                         ? 4
           : dtype == MD_BOOL || dtype == MD_UINT8 || dtype == MD_INT8 ? 1
                                                                       : 2;
}

MD_INLINE md_vec load_as(md_dtype dtype, const char *source) {
    if (dtype == MD_FLOAT32 || dtype == MD_FLOAT16)
        return dtype == MD_FLOAT32 ? md_vec_load(source) : md_vec_load_half(source);
    md_uvec bits =
        stored_bytes(dtype) == 1 ? md_uvec_load_bytes(source) : md_uvec_load_shorts(source);
    int spare_bits = 32 - 8 * (int)stored_bytes(dtype);
    if (dtype == MD_BOOL || dtype == MD_BFLOAT16)
        return dtype == MD_BOOL ? truth(bits != 0) : (md_vec)(bits << 16);
    if (dtype == MD_INT8 || dtype == MD_INT16)
        return md_vec_of_ints((md_ivec)(bits << spare_bits) >> spare_bits);
    return md_vec_of_ints((md_ivec)bits);
}

MD_INLINE void store_as(md_dtype dtype, char *target, md_vec value) {
    if (dtype == MD_FLOAT32)
        md_vec_store(target, value);
    else if (dtype == MD_FLOAT16)
        md_vec_store_half(target, value);
    else if (dtype == MD_BFLOAT16)
        md_uvec_store_shorts(target, (md_uvec)to_brain_and_back(value) >> 16);
    else if (stored_bytes(dtype) == 2)
        md_uvec_store_shorts(target, (md_uvec)md_vec_to_ints(value));
    else
        md_uvec_store_bytes(target, (md_uvec)md_vec_to_ints(value));
}

MD_INLINE void convert(md_dtype to, md_dtype from, md_strip y, md_strip a, size_t rows,
                       size_t columns) {
    for (; rows > 0; rows--, y.data += y.row_bytes, a.data += a.row_bytes) {
        char *target = y.data;
        const char *source = a.data;
        size_t left = columns;
        for (; left >= MD_LANES; left -= MD_LANES) {
            store_as(to, target, load_as(from, source));
            source += a.step * MD_LANES * stored_bytes(from);
            target += MD_LANES * stored_bytes(to);
        }
        if (left) {
            char rest[sizeof(md_vec)] = {0};
            memcpy(rest, source, left * stored_bytes(from));
            store_as(to, rest, load_as(from, rest));
            memcpy(target, rest, left * stored_bytes(to));
        }
    }
}

#define CONVERSION(name, to, from)                                                                 \
    static void name(const md_strip *y, const md_strip *a, const md_strip *b, const md_strip *c,   \
                     size_t rows, size_t columns) {                                                \
        convert((to), (from), *y, *a, rows, columns);                                              \
    }

CONVERSION(read_half, MD_FLOAT32, MD_FLOAT16)
CONVERSION(read_brain, MD_FLOAT32, MD_BFLOAT16)
CONVERSION(read_bool, MD_FLOAT32, MD_BOOL)
CONVERSION(read_uint8, MD_FLOAT32, MD_UINT8)
CONVERSION(read_int8, MD_FLOAT32, MD_INT8)
CONVERSION(read_uint16, MD_FLOAT32, MD_UINT16)
CONVERSION(read_int16, MD_FLOAT32, MD_INT16)
CONVERSION(write_half, MD_FLOAT16, MD_FLOAT32)
CONVERSION(write_brain, MD_BFLOAT16, MD_FLOAT32)
CONVERSION(write_bytes, MD_UINT8, MD_FLOAT32)
CONVERSION(write_shorts, MD_UINT16, MD_FLOAT32)

const md_float_strips MD_LOOPS_NAME(md_real_strips) = {
    .scalar =
        {
            [MD_SCALAR_ADD] = add,
            [MD_SCALAR_SUB] = subtract,
            [MD_SCALAR_MUL] = multiply,
            [MD_SCALAR_DIV] = divide,
            [MD_SCALAR_POW] = power,
            [MD_SCALAR_MIN] = least,
            [MD_SCALAR_MAX] = greatest,
            [MD_SCALAR_NEG] = negate,
            [MD_SCALAR_ABS] = absolute,
            [MD_SCALAR_SIGN] = sign,
            [MD_SCALAR_FLOOR] = round_down,
            [MD_SCALAR_CEIL] = round_up,
            [MD_SCALAR_ROUND] = round_to_even,
            [MD_SCALAR_SQRT] = square_root,
            [MD_SCALAR_RECIPROCAL] = reciprocal,
            [MD_SCALAR_EXP] = exponential,
            [MD_SCALAR_LOG] = logarithm,
            [MD_SCALAR_SIN] = sine,
            [MD_SCALAR_COS] = cosine,
            [MD_SCALAR_TANH] = hyperbolic_tangent,
            [MD_SCALAR_ERF] = error_function,
            [MD_SCALAR_SIGMOID] = sigmoid,
            [MD_SCALAR_SOFTPLUS] = softplus,
            [MD_SCALAR_RELU] = relu,
            [MD_SCALAR_LEAKY_RELU] = leaky_relu,
            [MD_SCALAR_ELU] = elu,
            [MD_SCALAR_CLIP] = clip,
            [MD_SCALAR_HARD_SIGMOID] = hard_sigmoid,
            [MD_SCALAR_HARD_SWISH] = hard_swish,
            [MD_SCALAR_SILU] = silu,
            [MD_SCALAR_MISH] = mish,
            [MD_SCALAR_GELU] = gelu,
            [MD_SCALAR_GELU_TANH] = gelu_tanh,
            [MD_SCALAR_EQUAL] = equal,
            [MD_SCALAR_LESS] = less,
            [MD_SCALAR_LESS_OR_EQUAL] = at_most,
            [MD_SCALAR_GREATER] = greater,
            [MD_SCALAR_GREATER_OR_EQUAL] = at_least,
            [MD_SCALAR_IS_NAN] = is_nan,
            [MD_SCALAR_NOT] = is_zero,
            [MD_SCALAR_AND] = multiply,
            [MD_SCALAR_OR] = either,
            [MD_SCALAR_XOR] = unequal,
            [MD_SCALAR_WHERE] = where,
        },
    .subtract_multiply = subtract_multiply,
    .multiply_add = multiply_add,
    .add_multiply = add_multiply,
    .quantize = {[MD_UINT8] = quantize_uint8, [MD_INT8] = quantize_int8},
    .root = root,
    .clamp = clamp,
    .is_nonzero = is_nonzero,
    .round_to_half = round_to_half,
    .round_to_brain = round_to_brain,
    .truncate = truncate_small,
    .read =
        {
            [MD_FLOAT32] = copy,
            [MD_FLOAT16] = read_half,
            [MD_BFLOAT16] = read_brain,
            [MD_BOOL] = read_bool,
            [MD_UINT8] = read_uint8,
            [MD_INT8] = read_int8,
            [MD_UINT16] = read_uint16,
            [MD_INT16] = read_int16,
        },
    .write =
        {
            [MD_FLOAT32] = copy,
            [MD_FLOAT16] = write_half,
            [MD_BFLOAT16] = write_brain,
            [MD_BOOL] = write_bytes,
            [MD_UINT8] = write_bytes,
            [MD_INT8] = write_bytes,
            [MD_UINT16] = write_shorts,
            [MD_INT16] = write_shorts,
        },
};
