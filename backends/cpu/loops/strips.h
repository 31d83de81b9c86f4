/* One scalar operation over a small block of elements. Pointwise programs are lists of these.
 *
 * A value is held as float32 if that is exact for its type: the floats, bool (0 or 1), and integers
 * of up to 16 bits. Wider integers are held as int64, and float64 as it is. */
#ifndef MD_BACKENDS_CPU_LOOPS_STRIPS_H
#define MD_BACKENDS_CPU_LOOPS_STRIPS_H

#include "backends/cpu/isa.h"
#include "backends/pointwise.h"

typedef struct md_strip {
    char *data;
    ptrdiff_t row_bytes;
    /* 1, or 0 where a row has one value, which it then holds MD_MOST_LANES times. */
    size_t step;
} md_strip;

/* `y` may be one of the operands if its elements are no larger. */
typedef void (*md_strip_op)(const md_strip *y, const md_strip *a, const md_strip *b,
                            const md_strip *c, size_t rows, size_t columns);

enum { MD_STRIP_OPS = 64 };

typedef struct md_float_strips {
    md_strip_op scalar[MD_STRIP_OPS]; /* By md_scalar_op, with NULL where there is none. */
    md_strip_op root;                 /* a to the power 0.5 */
    md_strip_op clamp;                /* As Clip, where the bounds are no NaN. */
    /* Two operations in one pass, each rounded: a and b first, and then c. */
    md_strip_op subtract_multiply, multiply_add, add_multiply;
    /* QuantizeLinear with the scale b and the zero point c. NULL for a type that has none. */
    md_strip_op quantize[MD_DTYPE_COUNT];
    md_strip_op is_nonzero;
    md_strip_op round_to_half, round_to_brain;
    /* As Cast to the integer type that reaches from b to c. */
    md_strip_op truncate;
    /* Between a type as it is stored and as it is held; NULL for one that is not held as float. */
    md_strip_op read[MD_DTYPE_COUNT], write[MD_DTYPE_COUNT];
} md_float_strips;

typedef struct md_integer_strips {
    /* Comparisons give floats, and the first operand of Where is one. */
    md_strip_op scalar[MD_STRIP_OPS];
    md_strip_op wrap; /* Into the range from b to c. */
    md_strip_op to_float, to_double;
    md_strip_op of_float, of_double; /* They truncate and saturate, and NaN becomes 0. */
    md_strip_op read[MD_DTYPE_COUNT], write[MD_DTYPE_COUNT];
} md_integer_strips;

typedef struct md_double_strips {
    md_strip_op scalar[MD_STRIP_OPS]; /* With truths as floats, like those of integers. */
    md_strip_op is_nonzero, to_float, of_float;
} md_double_strips;

MD_DECLARE_LOOPS(md_double_strips, md_long_strips);
MD_DECLARE_LOOPS(md_float_strips, md_real_strips);
MD_DECLARE_LOOPS(md_integer_strips, md_whole_strips);

#endif
