/* Comparisons, truth values and bits. To inference a truth value is a size of 0 or 1. */
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

static double equal(double a, double b) {
    return a == b;
}

static double less(double a, double b) {
    return a < b;
}

static double at_most(double a, double b) {
    return a <= b;
}

static double greater(double a, double b) {
    return a > b;
}

static double at_least(double a, double b) {
    return a >= b;
}

static int64_t equal_integers(int64_t a, int64_t b, md_dtype dtype) {
    return a == b;
}

static int64_t less_integers(int64_t a, int64_t b, md_dtype dtype) {
    return md_integer_is_less(a, b, dtype);
}

static int64_t at_most_integers(int64_t a, int64_t b, md_dtype dtype) {
    return !md_integer_is_less(b, a, dtype);
}

static int64_t greater_integers(int64_t a, int64_t b, md_dtype dtype) {
    return md_integer_is_less(b, a, dtype);
}

static int64_t at_least_integers(int64_t a, int64_t b, md_dtype dtype) {
    return !md_integer_is_less(a, b, dtype);
}

static md_dim less_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    if (md_dim_less(dims, a, b))
        return md_dim_of(1);
    if (md_dim_at_most(dims, b, a))
        return md_dim_of(0);
    md_dim excess = md_dim_max(dims, md_dim_subtract(dims, b, a), md_dim_of(0));
    return md_dim_min(dims, excess, md_dim_of(1));
}

static md_dim greater_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    return less_sizes(dims, b, a);
}

static md_dim at_most_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    return md_dim_subtract(dims, md_dim_of(1), less_sizes(dims, b, a));
}

static md_dim at_least_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    return at_most_sizes(dims, b, a);
}

static md_dim equal_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    return md_dim_subtract(dims, at_most_sizes(dims, a, b), less_sizes(dims, a, b));
}

static int64_t and_bits(int64_t a, int64_t b, md_dtype dtype) {
    return a & b;
}

static int64_t or_bits(int64_t a, int64_t b, md_dtype dtype) {
    return a | b;
}

static int64_t xor_bits(int64_t a, int64_t b, md_dtype dtype) {
    return a ^ b;
}

static md_dim xor_sizes(md_dim_pool *dims, md_dim a, md_dim b) {
    return md_dim_subtract(dims, md_dim_max(dims, a, b), md_dim_min(dims, a, b));
}

static int64_t shift_left(int64_t a, int64_t b, md_dtype dtype) {
    return (uint64_t)b < 64 ? (int64_t)((uint64_t)a << b) : 0;
}

static int64_t shift_right(int64_t a, int64_t b, md_dtype dtype) {
    return (uint64_t)b < 64 ? (int64_t)((uint64_t)a >> b) : 0;
}

static const md_binary *choose_right(const md_view *view) {
    static const md_binary right = {.integer = shift_right};
    return md_str_is(md_attr_string(md_view_attr(view, "direction")), "RIGHT") ? &right : NULL;
}

static md_dim select_size(md_dim_pool *dims, md_dim condition, md_dim x, md_dim y) {
    if (md_dim_is_constant(condition) || md_dim_equal(x, y))
        return md_dim_is(condition, 0) ? y : x;
    return md_dim_add(dims, y, md_dim_multiply(dims, condition, md_dim_subtract(dims, x, y)));
}

static md_status infer_where(md_infer *infer) {
    size_t count;
    MD_TRY(md_infer_broadcast_inputs(infer));
    if (!md_infer_follows(infer, 0, &count))
        return MD_OK;
    md_dim items[3][MD_MOST_ELEMENTS];
    for (size_t input = 0; input < 3; input++)
        MD_TRY(md_infer_broadcast_elements(infer, input, count, items[input]));
    for (size_t i = 0; i < count; i++)
        items[0][i] = select_size(infer->dims, items[0][i], items[1][i], items[2][i]);
    return md_infer_set_elements(infer, 0, items[0]);
}

static md_status run_where(md_run *run) {
    const uint8_t *condition = run->inputs[0]->data;
    size_t place = 0;
    md_strided walk;
    md_strided_init_broadcast(&walk, run->outputs[0], run->inputs, 3);
    while (md_strided_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            int side = condition[walk.at.of[0] + i * walk.step.of[0]] ? 1 : 2;
            md_tensor_copy_elements(run->outputs[0], place++, run->inputs[side],
                                    (size_t)(walk.at.of[side] + i * walk.step.of[side]), 1);
        }
    }
    return MD_OK;
}

const md_op_code md_logic_ops[] = {
    MD_BINARY_ROW("Equal", equal, equal_integers, equal_sizes),
    MD_BINARY_ROW("Less", less, less_integers, less_sizes),
    MD_BINARY_ROW("LessOrEqual", at_most, at_most_integers, at_most_sizes),
    MD_BINARY_ROW("Greater", greater, greater_integers, greater_sizes),
    MD_BINARY_ROW("GreaterOrEqual", at_least, at_least_integers, at_least_sizes),
    MD_BINARY_ROW("And", .integer = and_bits, .symbolic = md_dim_min),
    MD_BINARY_ROW("Or", .integer = or_bits, .symbolic = md_dim_max),
    MD_BINARY_ROW("Xor", .integer = xor_bits, .symbolic = xor_sizes),
    MD_BINARY_ROW("BitwiseAnd", .integer = and_bits),
    MD_BINARY_ROW("BitwiseOr", .integer = or_bits),
    MD_BINARY_ROW("BitwiseXor", .integer = xor_bits),
    MD_BINARY_ROW("BitShift", .integer = shift_left, .variant = choose_right),
    {"onnx.Where", infer_where, run_where},
    {0},
};
