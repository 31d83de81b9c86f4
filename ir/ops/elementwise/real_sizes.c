/* Exporters compute some sizes in floats, as in Cast(Floor(Mul(Cast(H), 0.5))). Facts hold no
 * floats, so a Cast back to integers looks a few nodes up instead. Only steps that are exact for
 * sizes below 2^24 are followed. */
#include "ir/ops/elementwise/elementwise.h"

#include <math.h>

enum { MOST_STEPS = 6, LARGEST_DENOMINATOR = 1024 };

typedef struct fraction {
    md_dim numerator;
    int64_t denominator; /* Positive. */
} fraction;

static fraction whole(md_dim dim) {
    return (fraction){dim, 1};
}

static fraction fraction_of(double value) {
    for (int64_t scale = 1; scale <= LARGEST_DENOMINATOR && fabs(value) < 0x1p40; scale *= 2) {
        double scaled = value * (double)scale;
        if (scaled == floor(scaled))
            return (fraction){md_dim_of((int64_t)scaled), scale};
    }
    return whole(md_dim_unknown());
}

/* Any other fraction has been rounded, and is good only for rounding to a whole number. */
static bool is_exact(fraction value) {
    return value.denominator <= LARGEST_DENOMINATOR &&
           (value.denominator & (value.denominator - 1)) == 0;
}

static fraction combine(md_dim_pool *dims, const md_node *node, fraction a, fraction b) {
    static const struct {
        const char *op;
        md_dim (*apply)(md_dim_pool *pool, md_dim a, md_dim b);
    } like_sums[] = {{"onnx.Add", md_dim_add},
                     {"onnx.Sub", md_dim_subtract},
                     {"onnx.Min", md_dim_min},
                     {"onnx.Max", md_dim_max}};
    if (!is_exact(a) || !is_exact(b))
        return whole(md_dim_unknown());
    md_dim left = md_dim_multiply(dims, a.numerator, md_dim_of(b.denominator));
    md_dim right = md_dim_multiply(dims, b.numerator, md_dim_of(a.denominator));
    int64_t both = a.denominator * b.denominator;
    if (md_node_is(node, "onnx.Mul"))
        return (fraction){md_dim_multiply(dims, a.numerator, b.numerator), both};
    if (md_node_is(node, "onnx.Div") && md_dim_is_constant(right) && right.value > 0)
        return (fraction){left, right.value};
    for (size_t i = 0; i < MD_COUNT_OF(like_sums); i++) {
        if (md_node_is(node, like_sums[i].op))
            return (fraction){like_sums[i].apply(dims, left, right), both};
    }
    return whole(md_dim_unknown());
}

static bool keeps_elements(const md_node *node) {
    static const char *const ops[] = {"onnx.Cast",    "onnx.CastLike",  "onnx.Identity",
                                      "onnx.Reshape", "onnx.Unsqueeze", "onnx.Squeeze"};
    for (size_t i = 0; i < MD_COUNT_OF(ops); i++) {
        if (md_node_is(node, ops[i]))
            return true;
    }
    return false;
}

/* Element `index` of a value that has `count` elements, or else one. */
static fraction trace(md_dim_pool *dims, const md_value *value, size_t index, int64_t count,
                      int steps) {
    const md_fact *fact = value ? &value->fact : NULL;
    int64_t own_count;
    if (!fact || !md_type_count(fact->type, &own_count) || (own_count != 1 && own_count != count))
        return whole(md_dim_unknown());
    index = own_count == 1 ? 0 : index;
    md_dtype dtype = fact->type->dtype;
    bool is_wide = dtype == MD_FLOAT32 || dtype == MD_FLOAT64;
    if (fact->elements)
        return whole(fact->elements[index]);
    if (fact->tensor && fact->tensor->encoding == MD_ENCODING_RAW &&
        (is_wide || md_dtype_is_integer(dtype)))
        return fraction_of(md_tensor_float(fact->tensor, index));
    const md_node *node = value->producer;
    if (!node || !is_wide || steps == MOST_STEPS || node->input_count > 2)
        return whole(md_dim_unknown());

    fraction first = trace(dims, md_node_input(node, 0), index, own_count, steps + 1);
    md_dim denominator = md_dim_of(first.denominator);
    if (md_node_is(node, "onnx.Floor"))
        first = whole(md_dim_floor_divide(dims, first.numerator, denominator));
    else if (md_node_is(node, "onnx.Ceil"))
        first = whole(md_dim_ceil_divide(dims, first.numerator, denominator));
    else if (!keeps_elements(node))
        first = combine(dims, node, first,
                        trace(dims, md_node_input(node, 1), index, own_count, steps + 1));
    bool is_too_large =
        md_dim_is_constant(first.numerator) && fabs((double)first.numerator.value) > 0x1p24;
    return is_too_large ? whole(md_dim_unknown()) : first;
}

md_status md_infer_truncated_elements(md_infer *infer, size_t count, md_dim *out_items) {
    const md_tensor *constant;
    MD_TRY(md_infer_tensor(infer, 0, &constant));
    for (size_t i = 0; i < count; i++) {
        fraction value;
        if (constant)
            value = fraction_of(trunc(md_tensor_float(constant, i)));
        else
            value = trace(infer->dims, infer->view->inputs[0], i, (int64_t)count, 0);
        out_items[i] = md_truncate_size(infer->dims, value.numerator, md_dim_of(value.denominator));
    }
    return MD_OK;
}
