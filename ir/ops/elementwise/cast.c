/* Changes of element type. */
#include "base/number.h"
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"

#include <inttypes.h>
#include <math.h>

enum { STEPS_PER_NUMERAL = 16 }; /* To print or to parse one. */

static md_status convert_elements(md_infer *infer) {
    size_t count;
    if (!md_infer_follows(infer, 0, &count))
        return MD_OK;
    md_dim items[MD_MOST_ELEMENTS];
    bool makes_truths = infer->outputs[0].type->dtype == MD_BOOL;
    if (md_dtype_is_float(md_infer_type(infer, 0)->dtype) && !makes_truths)
        MD_TRY(md_infer_truncated_elements(infer, count, items));
    else
        MD_TRY(md_infer_broadcast_elements(infer, 0, count, items));
    for (size_t i = 0; i < count && makes_truths; i++) {
        md_dim opposite = md_dim_subtract(infer->dims, md_dim_of(0), items[i]);
        items[i] =
            md_dim_min(infer->dims, md_dim_max(infer->dims, items[i], opposite), md_dim_of(1));
    }
    return md_infer_set_elements(infer, 0, items);
}

static md_status infer_cast(md_infer *infer) {
    MD_TRY(md_infer_set_dtype_of_code(infer, 0, md_infer_int(infer, "to")));
    MD_TRY(md_infer_same_shape(infer));
    return convert_elements(infer);
}

static md_status infer_cast_like(md_infer *infer) {
    MD_TRY(md_infer_same_shape(infer));
    return convert_elements(infer);
}

/* float8e8m0 holds only powers of two, from 2^-127 to 2^127, and NaN. */
static uint64_t encode_exponent(const md_run *run, double value, bool saturates) {
    enum { BIAS = 127, LARGEST = 254, NOT_A_NUMBER = 255 };
    if (isnan(value))
        return NOT_A_NUMBER;
    int exponent = value == 0 ? -2 * BIAS : 2 * BIAS;
    double fraction = value == 0 || isinf(value) ? 0.5 : frexp(fabs(value), &exponent);
    bool rounds_up = md_run_attr_is(run, "round_mode", "nearest")
                         ? fraction >= 0.75
                         : fraction > 0.5 && !md_run_attr_is(run, "round_mode", "down");
    int bits = exponent - 1 + rounds_up + BIAS;
    if (bits >= 0 && bits <= LARGEST)
        return (uint64_t)bits;
    return !saturates ? NOT_A_NUMBER : bits < 0 ? 0 : LARGEST;
}

void md_cast_store_real(const md_run *run, size_t index, double value, bool saturates) {
    md_tensor *y = run->outputs[0];
    if (y->dtype == MD_FLOAT8E8M0)
        md_tensor_set_bits(y, index, encode_exponent(run, value, saturates));
    else if (md_dtype_is_float(y->dtype) && md_dtype_bits(y->dtype) <= 8)
        md_tensor_set_bits(
            y, index, md_minifloat_encode(y->dtype, value, saturates || y->dtype == MD_FLOAT4E2M1));
    else if (md_dtype_is_integer(y->dtype) && md_dtype_bits(y->dtype) < 32 && fabs(value) < 0x1p31)
        md_tensor_set_int(y, index, (int64_t)value); /* Undefined out of range; runtimes wrap. */
    else
        md_tensor_set_float(y, index, value);
}

static md_status parse_element(md_run *run, size_t index, bool saturates) {
    md_str text = md_str_trim(((const md_str *)run->inputs[0]->data)[index]);
    md_tensor *y = run->outputs[0];
    int64_t integer;
    uint64_t natural;
    double real;
    float single;
    if (md_dtype_is_integer(y->dtype) && md_parse_int(text, &integer))
        md_tensor_set_int(y, index, integer);
    else if (y->dtype == MD_UINT64 && md_parse_uint(text, &natural))
        md_tensor_set_bits(y, index, natural);
    else if (y->dtype == MD_FLOAT32 && md_parse_float(text, &single))
        md_tensor_set_float(y, index, single);
    else if (md_parse_double(text, &real))
        md_cast_store_real(run, index, real, saturates);
    else
        return md_error(MD_ERR_INVALID, "'%.*s' is not a number", MD_STR_ARG(text));
    return MD_OK;
}

/* ONNX leaves the number of digits open. Eight is what ONNX Runtime writes. */
static md_status print_element(md_run *run, size_t index) {
    const md_tensor *x = run->inputs[0];
    md_str *text = (md_str *)run->outputs[0]->data + index;
    if (x->dtype == MD_UINT64)
        return md_str_format(run->scratch, text, "%" PRIu64, md_tensor_bits(x, index));
    if (!md_dtype_is_float(x->dtype))
        return md_str_format(run->scratch, text, "%" PRId64, md_tensor_int(x, index));
    double value = md_tensor_float(x, index);
    if (isfinite(value))
        return md_str_format(run->scratch, text, "%.8g", value);
    *text = md_str_of(isnan(value) ? "NaN" : value < 0 ? "-INF" : "INF");
    return MD_OK;
}

static md_status run_cast(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    if (x->dtype == y->dtype) {
        md_tensor_copy_elements(y, 0, x, 0, x->count);
        return MD_OK;
    }
    if (md_dtype_is_complex(x->dtype) || md_dtype_is_complex(y->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "complex numbers cannot be cast");
    if (x->dtype == MD_STRING || y->dtype == MD_STRING)
        MD_TRY(md_run_spend(run, (double)x->count * STEPS_PER_NUMERAL));
    bool saturates = md_attr_int(md_view_attr(run->view, "saturate"), 1) != 0;
    bool is_exact =
        !md_dtype_is_float(x->dtype) &&
        (!md_dtype_is_float(y->dtype) || (y->dtype == MD_FLOAT32 && x->dtype != MD_UINT64));
    for (size_t i = 0; i < x->count; i++) {
        if (x->dtype == MD_STRING)
            MD_TRY(parse_element(run, i, saturates));
        else if (y->dtype == MD_STRING)
            MD_TRY(print_element(run, i));
        else if (is_exact)
            md_tensor_set_int(y, i, md_tensor_int(x, i));
        else
            md_cast_store_real(run, i, md_tensor_float(x, i), saturates);
    }
    return MD_OK;
}

static md_status infer_bit_cast(md_infer *infer) {
    MD_TRY(md_infer_set_dtype_of_code(infer, 0, md_infer_int(infer, "to")));
    md_dtype from = md_infer_type(infer, 0)->dtype, to = infer->outputs[0].type->dtype;
    if (to == MD_STRING || (from && md_dtype_bits(from) != md_dtype_bits(to)))
        return md_error(MD_ERR_INVALID, "the bits of %s cannot be read as %s", md_dtype_name(from),
                        md_dtype_name(to));
    return md_infer_same_shape(infer);
}

static md_status run_bit_cast(md_run *run) {
    md_tensor x = *run->inputs[0];
    x.dtype = run->outputs[0]->dtype;
    md_tensor_copy_elements(run->outputs[0], 0, &x, 0, x.count);
    return MD_OK;
}

const md_op_code md_cast_ops[] = {
    {"onnx.Cast", infer_cast, run_cast},
    {"onnx.CastLike", infer_cast_like, run_cast},
    {"onnx.BitCast", infer_bit_cast, run_bit_cast},
    {0},
};
