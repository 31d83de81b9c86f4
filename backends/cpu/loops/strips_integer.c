/* The strips whose values are held as int64. They are mostly indices and masks, and few. */
#include "backends/cpu/loops/strips_scalar.h"

#include <math.h>

MD_INLINE int64_t saturated(double x) {
    return isnan(x) ? 0 : x >= 0x1p63 ? INT64_MAX : x < -0x1p63 ? INT64_MIN : (int64_t)x;
}

MD_INLINE int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

MD_INLINE int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Unsigned arithmetic wraps around. A divisor is never 0. */
MD_SCALAR_STRIP(add, int64_t, uint64_t, int64_t, 2, a + (uint64_t)b)
MD_SCALAR_STRIP(subtract, int64_t, uint64_t, int64_t, 2, a - (uint64_t)b)
MD_SCALAR_STRIP(multiply, int64_t, uint64_t, int64_t, 2, (a * (uint64_t)b))
MD_SCALAR_STRIP(divide, int64_t, int64_t, int64_t, 2, b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b)
MD_SCALAR_STRIP(negate, int64_t, uint64_t, int64_t, 1, 0 - a)
MD_SCALAR_STRIP(absolute, int64_t, int64_t, int64_t, 1, a < 0 ? 0 - (uint64_t)a : (uint64_t)a)
MD_SCALAR_STRIP(sign, int64_t, int64_t, int64_t, 1, (a > 0) - (a < 0))
MD_SCALAR_STRIP(least, int64_t, int64_t, int64_t, 2, smaller(a, b))
MD_SCALAR_STRIP(greatest, int64_t, int64_t, int64_t, 2, larger(a, b))
MD_SCALAR_STRIP(relu, int64_t, int64_t, int64_t, 1, larger(a, 0))
MD_SCALAR_STRIP(clip, int64_t, int64_t, int64_t, 3, smaller(larger(a, b), c))
MD_SCALAR_STRIP(where, int64_t, float, int64_t, 3, a != 0 ? b : c)
MD_SCALAR_STRIP(wrap, int64_t, uint64_t, int64_t, 3,
                ((a - (uint64_t)b) & (uint64_t)(c - b)) + (uint64_t)b)
MD_SCALAR_STRIP(to_float, float, int64_t, int64_t, 1, a)
MD_SCALAR_STRIP(of_float, int64_t, float, int64_t, 1, saturated(a))
MD_SCALAR_STRIP(of_double, int64_t, double, int64_t, 1, saturated(a))
MD_SCALAR_STRIP(to_double, double, int64_t, int64_t, 1, a)
MD_SCALAR_STRIP(copy, int64_t, int64_t, int64_t, 1, a)
MD_SCALAR_STRIP(read_int32, int64_t, int32_t, int64_t, 1, a)
MD_SCALAR_STRIP(read_uint32, int64_t, uint32_t, int64_t, 1, a)
MD_SCALAR_STRIP(write_32, uint32_t, int64_t, int64_t, 1, a)

/* Comparisons make masks and one-hot vectors, which can be large. */
typedef int64_t long_vec __attribute__((vector_size(sizeof(md_vec))));
typedef int32_t truth_vec __attribute__((vector_size(sizeof(md_vec) / 2)));

MD_INLINE void compare_part(md_scalar_op op, char *y, const char *first, const char *second,
                            size_t count) {
    enum { BITS_OF_ONE = 0x3f800000 };
    long_vec a = {0}, b = {0};
    memcpy(&a, first, count * sizeof(int64_t));
    memcpy(&b, second, count * sizeof(int64_t));
    long_vec holds = op == MD_SCALAR_EQUAL ? a == b : op == MD_SCALAR_LESS ? a < b : a <= b;
    truth_vec truths = __builtin_convertvector(holds, truth_vec) & BITS_OF_ONE;
    memcpy(y, &truths, count * sizeof(float));
}

MD_INLINE void compare(md_scalar_op op, md_strip y, md_strip a, md_strip b, size_t rows,
                       size_t columns) {
    const size_t lanes = MD_LANES / 2;
    y.step = 1;
    for (size_t row = 0; row < rows; row++) {
        size_t i = 0;
        for (; i + lanes <= columns; i += lanes)
            compare_part(op, md_strip_at(y, row, i, 4), md_strip_at(a, row, i, 8),
                         md_strip_at(b, row, i, 8), lanes);
        for (; i < columns; i++)
            compare_part(op, md_strip_at(y, row, i, 4), md_strip_at(a, row, i, 8),
                         md_strip_at(b, row, i, 8), 1);
    }
}

#define COMPARISON(name, op, is_swapped)                                                           \
    static void name(const md_strip *y, const md_strip *a, const md_strip *b, const md_strip *c,   \
                     size_t rows, size_t columns) {                                                \
        compare((op), *y, (is_swapped) ? *b : *a, (is_swapped) ? *a : *b, rows, columns);          \
    }

COMPARISON(equal, MD_SCALAR_EQUAL, false)
COMPARISON(less, MD_SCALAR_LESS, false)
COMPARISON(at_most, MD_SCALAR_LESS_OR_EQUAL, false)
COMPARISON(greater, MD_SCALAR_LESS, true)
COMPARISON(at_least, MD_SCALAR_LESS_OR_EQUAL, true)

const md_integer_strips MD_LOOPS_NAME(md_whole_strips) = {
    .scalar =
        {
            [MD_SCALAR_ADD] = add,
            [MD_SCALAR_SUB] = subtract,
            [MD_SCALAR_MUL] = multiply,
            [MD_SCALAR_DIV] = divide,
            [MD_SCALAR_MIN] = least,
            [MD_SCALAR_MAX] = greatest,
            [MD_SCALAR_NEG] = negate,
            [MD_SCALAR_ABS] = absolute,
            [MD_SCALAR_SIGN] = sign,
            [MD_SCALAR_RELU] = relu,
            [MD_SCALAR_CLIP] = clip,
            [MD_SCALAR_EQUAL] = equal,
            [MD_SCALAR_LESS] = less,
            [MD_SCALAR_LESS_OR_EQUAL] = at_most,
            [MD_SCALAR_GREATER] = greater,
            [MD_SCALAR_GREATER_OR_EQUAL] = at_least,
            [MD_SCALAR_WHERE] = where,
        },
    .wrap = wrap,
    .to_float = to_float,
    .of_float = of_float,
    .to_double = to_double,
    .of_double = of_double,
    .read = {[MD_INT32] = read_int32, [MD_UINT32] = read_uint32, [MD_INT64] = copy},
    .write = {[MD_INT32] = write_32, [MD_UINT32] = write_32, [MD_INT64] = copy},
};
