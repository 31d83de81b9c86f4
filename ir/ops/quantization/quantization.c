/* Quantisation. Rounding to an integer magnifies the last bit of what is rounded, so these keep to
 * the precision that the standard gives each step, and do not widen it. */
#include "ir/infer.h"
#include "ir/ops/convolution/convolution.h"
#include "ir/ops/families.h"
#include "ir/ops/linear/product.h"

#include <math.h>

static bool may_be_single(const md_infer *infer, size_t index) {
    md_dim count = md_infer_count(infer, index);
    return !md_dim_is_constant(count) || count.value == 1;
}

static md_status expect_single(const md_infer *infer, size_t index) {
    return may_be_single(infer, index)
               ? MD_OK
               : md_error(MD_ERR_INVALID, "input %zu must hold one value", index);
}

/* One value, or one for each slice or block of slices along the axis. */
static md_status check_parameter(md_infer *infer, size_t index) {
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (may_be_single(infer, index) || shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    int64_t block = md_infer_int(infer, "block_size");
    if (block == 0)
        return md_infer_expect_shape(infer, index, 1, &shape.dims[axis]);
    if (block < 0 || block > INT32_MAX)
        return md_error(MD_ERR_INVALID, "block_size is out of range");
    md_dim padded = md_dim_add(infer->dims, shape.dims[axis], md_dim_of(block - 1));
    shape.dims[axis] = md_dim_floor_divide(infer->dims, padded, md_dim_of(block));
    return md_infer_expect_shape(infer, index, shape.rank, shape.dims);
}

static md_status infer_linear(md_infer *infer, md_dtype dtype) {
    MD_TRY(check_parameter(infer, 1));
    MD_TRY(check_parameter(infer, 2));
    MD_TRY(md_infer_set_dtype(infer, 0, dtype));
    return md_infer_same_shape(infer);
}

static md_status infer_quantize(md_infer *infer) {
    int64_t code = md_infer_int(infer, "output_dtype");
    md_dtype dtype = code ? md_dtype_of_code(code) : MD_UINT8;
    md_dtype of_zero = md_infer_type(infer, 2)->dtype;
    bool is_narrow =
        md_dtype_is_integer(dtype) || (md_dtype_is_float(dtype) && md_dtype_bits(dtype) <= 8);
    if (!is_narrow || (code && of_zero && of_zero != dtype))
        return md_error(MD_ERR_INVALID,
                        "output_dtype is no quantised type, or not the zero point's");
    return infer_linear(infer, md_infer_has(infer, 2) && !code ? of_zero : dtype);
}

static md_status infer_dequantize(md_infer *infer) {
    int64_t code = md_infer_int(infer, "output_dtype");
    md_dtype dtype = code ? md_dtype_of_code(code) : md_infer_type(infer, 1)->dtype;
    if (code && !md_dtype_is_float(dtype))
        return md_error(MD_ERR_INVALID, "output_dtype is no float type");
    return infer_linear(infer, infer->view->version < 19 ? MD_FLOAT32 : dtype);
}

/* A scale or zero point, for each element of the tensor that it applies to. */
typedef struct parameter {
    const double *values; /* NULL for zeros. */
    size_t count;
    size_t inner, size; /* Of the axis. */
    size_t block;       /* 0 if the values lie along the axis alone. */
} parameter;

static md_status read_parameter(md_run *run, size_t index, const md_tensor *x, int64_t axis,
                                parameter *out_parameter) {
    const md_tensor *tensor = md_run_input(run, index);
    double *values;
    MD_TRY(md_run_doubles(run, tensor, &values));
    *out_parameter = (parameter){values, tensor ? tensor->count : 0};
    if (out_parameter->count > 1) {
        int position = md_axis_of(axis, x->rank);
        out_parameter->inner = md_tensor_span(x, position + 1, x->rank);
        out_parameter->size = (size_t)x->dims[position];
        out_parameter->block = (size_t)md_run_int(run, "block_size");
    }
    return MD_OK;
}

static double parameter_at(const parameter *parameter, size_t index) {
    if (parameter->count <= 1)
        return parameter->count ? parameter->values[0] : 0;
    size_t along = index / parameter->inner % parameter->size;
    if (parameter->block == 0)
        return parameter->values[along];
    size_t block_count = (parameter->size + parameter->block - 1) / parameter->block;
    size_t row =
        index / parameter->inner / parameter->size * block_count + along / parameter->block;
    return parameter->values[row * parameter->inner + index % parameter->inner];
}

static void store_quantized(md_tensor *y, size_t index, double scaled, double zero,
                            bool saturates) {
    if (md_dtype_is_integer(y->dtype))
        md_tensor_set_float(y, index, nearbyint(scaled) + zero);
    else /* Adding zero would lose the sign of -0. */
        md_tensor_set_bits(
            y, index, md_minifloat_encode(y->dtype, zero != 0 ? scaled + zero : scaled, saturates));
}

static md_status run_quantize(md_run *run) {
    const md_tensor *x = run->inputs[0];
    int64_t code = md_run_int(run, "precision");
    md_dtype precision = code ? md_dtype_of_code(code) : run->inputs[1]->dtype;
    if (code && !md_dtype_is_float(precision))
        return md_error(MD_ERR_UNSUPPORTED, "precision is no float type");
    if (precision == MD_FLOAT8E8M0)
        precision = MD_FLOAT32;
    parameter scales;
    parameter zeros;
    MD_TRY(read_parameter(run, 1, x, md_run_int(run, "axis"), &scales));
    MD_TRY(read_parameter(run, 2, x, md_run_int(run, "axis"), &zeros));
    bool saturates = md_run_int(run, "saturate") || run->outputs[0]->dtype == MD_FLOAT4E2M1;
    for (size_t i = 0; i < x->count; i++) {
        double quotient = md_dtype_round(precision, md_tensor_float(x, i)) /
                          md_dtype_round(precision, parameter_at(&scales, i));
        store_quantized(run->outputs[0], i, md_dtype_round(precision, quotient),
                        parameter_at(&zeros, i), saturates);
    }
    return MD_OK;
}

static md_status run_dequantize(md_run *run) {
    const md_tensor *x = run->inputs[0];
    parameter scales;
    parameter zeros;
    MD_TRY(read_parameter(run, 1, x, md_run_int(run, "axis"), &scales));
    MD_TRY(read_parameter(run, 2, x, md_run_int(run, "axis"), &zeros));
    for (size_t i = 0; i < x->count; i++) {
        float centered = (float)(md_tensor_float(x, i) - parameter_at(&zeros, i));
        md_tensor_set_float(run->outputs[0], i, centered * parameter_at(&scales, i));
    }
    return MD_OK;
}

static md_status infer_dynamic_quantize(md_infer *infer) {
    MD_TRY(md_infer_set_shape(infer, 1, 0, NULL));
    MD_TRY(md_infer_set_shape(infer, 2, 0, NULL));
    return md_infer_same_shape(infer);
}

static md_status run_dynamic_quantize(md_run *run) {
    const float *x = run->inputs[0]->data;
    float least = 0;
    float most = 0;
    for (size_t i = 0; i < run->inputs[0]->count; i++) {
        least = fminf(least, x[i]);
        most = fmaxf(most, x[i]);
    }
    float scale = most == least ? 1 : (most - least) / UINT8_MAX;
    float zero = nearbyintf(fminf(-least / scale, UINT8_MAX));
    for (size_t i = 0; i < run->inputs[0]->count; i++)
        store_quantized(run->outputs[0], i, x[i] / scale, zero, true);
    if (md_run_output(run, 1))
        md_tensor_set_float(run->outputs[1], 0, scale);
    if (md_run_output(run, 2))
        md_tensor_set_float(run->outputs[2], 0, zero);
    return MD_OK;
}

/* Input `index` of a product, as a tensor that broadcasts to the operand. A list of values lies
 * along the axis that has `later_axes` after it. */
static md_status align_parameter(md_run *run, size_t index, int later_axes,
                                 const md_tensor **out_tensor) {
    const md_tensor *tensor = *out_tensor = md_run_input(run, index);
    if (!tensor || tensor->rank != 1)
        return MD_OK;
    int64_t dims[MD_MAX_RANK] = {tensor->dims[0]};
    for (int axis = 1; axis <= later_axes; axis++)
        dims[axis] = 1;
    md_tensor *aligned;
    MD_TRY(md_tensor_reshape(run->scratch, tensor, later_axes + 1, dims, &aligned));
    *out_tensor = aligned;
    return MD_OK;
}

static double broadcast_at(const md_tensor *tensor, const md_tensor *to, size_t index) {
    if (!tensor)
        return 0;
    size_t at =
        tensor->count == 1 ? 0 : md_tensor_broadcast_index(tensor, to->rank, to->dims, index);
    return md_tensor_float(tensor, at);
}

/* The operand less its zero point, in doubles, which hold every sum of such products exactly. */
static md_status center(md_run *run, size_t index, size_t zero_index, int later_axes,
                        md_tensor **out_centered) {
    const md_tensor *x = run->inputs[index];
    const md_tensor *zeros;
    MD_TRY(align_parameter(run, zero_index, later_axes, &zeros));
    MD_TRY(md_tensor_create(run->scratch, MD_FLOAT64, x->rank, x->dims, out_centered));
    double *values = (*out_centered)->data;
    for (size_t i = 0; i < x->count; i++)
        values[i] = md_tensor_float(x, i) - broadcast_at(zeros, x, i);
    return MD_OK;
}

/* Where an operator has its operands, and their zero points. A scale stands before its zero point.
 */
typedef struct places {
    size_t b, a_zero, b_zero, bias;
    bool requantizes;
} places;

enum { OUTPUT_SCALE = 6, OUTPUT_ZERO = 7 };

static places places_of(const md_view *view) {
    if (md_str_starts_with(view->def->name, "onnx.QLinear"))
        return (places){.b = 3, .a_zero = 2, .b_zero = 5, .bias = 8, .requantizes = true};
    return (places){.b = 1, .a_zero = 2, .b_zero = 3, .bias = SIZE_MAX};
}

/* One value, a list along `axis` of the operand, or a shape that broadcasts to it with one value
 * along the axis that is summed. */
static md_status check_matrix_parameter(md_infer *infer, size_t index, size_t operand, int axis) {
    md_shape shape;
    md_infer_shape(infer, operand, &shape);
    if (may_be_single(infer, index) || shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    MD_TRY(md_infer_expect_rank(infer, operand, 2, MD_MAX_RANK));
    if (md_infer_rank(infer, index) == 1)
        return md_infer_expect_shape(infer, index, 1, &shape.dims[shape.rank + axis]);
    shape.dims[shape.rank + (axis == -1 ? -2 : -1)] = md_dim_of(1);
    return md_infer_expect_broadcast(infer, index, shape.rank, shape.dims);
}

static md_status infer_quantized_matmul(md_infer *infer) {
    places at = places_of(infer->view);
    for (size_t back = 0; back <= at.requantizes; back++) {
        MD_TRY(check_matrix_parameter(infer, at.a_zero - back, 0, -2));
        MD_TRY(check_matrix_parameter(infer, at.b_zero - back, at.b, -1));
    }
    MD_TRY(expect_single(infer, OUTPUT_SCALE));
    MD_TRY(expect_single(infer, OUTPUT_ZERO));
    return md_infer_matmul(infer, 0, at.b);
}

static md_status infer_quantized_conv(md_infer *infer) {
    places at = places_of(infer->view);
    md_dim channels = md_infer_dim(infer, at.b, 0);
    for (size_t back = 0; back <= at.requantizes; back++) {
        MD_TRY(expect_single(infer, at.a_zero - back));
        if (!may_be_single(infer, at.b_zero - back))
            MD_TRY(md_infer_expect_shape(infer, at.b_zero - back, 1, &channels));
    }
    MD_TRY(expect_single(infer, OUTPUT_SCALE));
    MD_TRY(expect_single(infer, OUTPUT_ZERO));
    return md_infer_conv(infer, at.b, at.bias);
}

/* The scales of the two operands lie along the axes of the result with so many after them. */
static md_status store_sums(md_run *run, const md_tensor *sums, int after_a, int after_b) {
    places at = places_of(run->view);
    md_tensor *y = run->outputs[0];
    const double *values = sums->data;
    if (!at.requantizes) {
        for (size_t i = 0; i < y->count; i++)
            md_tensor_set_int(y, i, (int64_t)values[i]);
        return MD_OK;
    }
    const md_tensor *a_scales;
    const md_tensor *b_scales;
    MD_TRY(align_parameter(run, at.a_zero - 1, after_a, &a_scales));
    MD_TRY(align_parameter(run, at.b_zero - 1, after_b, &b_scales));
    float scale = (float)md_tensor_float(run->inputs[OUTPUT_SCALE], 0);
    double zero = md_tensor_float(run->inputs[OUTPUT_ZERO], 0);
    for (size_t i = 0; i < y->count; i++) {
        float factor =
            (float)broadcast_at(a_scales, y, i) * (float)broadcast_at(b_scales, y, i) / scale;
        store_quantized(y, i, (float)values[i] * factor, zero, true);
    }
    return MD_OK;
}

static md_status run_quantized_matmul(md_run *run) {
    places at = places_of(run->view);
    const md_tensor *y = run->outputs[0];
    bool has_vector = run->inputs[0]->rank == 1 || run->inputs[at.b]->rank == 1;
    if (at.requantizes && has_vector &&
        run->inputs[at.a_zero - 1]->count * run->inputs[at.b_zero - 1]->count != 1)
        return md_error(MD_ERR_UNSUPPORTED, "a product with a vector takes one scale on each side");
    md_tensor *a;
    md_tensor *b;
    md_tensor *sums;
    MD_TRY(center(run, 0, at.a_zero, 1, &a));
    MD_TRY(center(run, at.b, at.b_zero, 0, &b));
    MD_TRY(md_run_create_scratch(run, MD_FLOAT64, y->rank, y->dims, &sums));
    MD_TRY(md_run_matmul(run, a, b, sums));
    return store_sums(run, sums, 1, 0);
}

static md_status run_quantized_conv(md_run *run) {
    places at = places_of(run->view);
    const md_tensor *y = run->outputs[0];
    md_tensor *x;
    md_tensor *weights;
    md_tensor *sums;
    MD_TRY(center(run, 0, at.a_zero, 0, &x));
    MD_TRY(center(run, at.b, at.b_zero, y->rank - 1, &weights));
    MD_TRY(md_run_create_scratch(run, MD_FLOAT64, y->rank, y->dims, &sums));
    MD_TRY(md_run_conv(run, x, weights, md_run_input(run, at.bias), sums));
    return store_sums(run, sums, 0, y->rank - 2);
}

const md_op_code md_quantization_ops[] = {
    {"onnx.QuantizeLinear", infer_quantize, run_quantize},
    {"onnx.DequantizeLinear", infer_dequantize, run_dequantize},
    {"onnx.DynamicQuantizeLinear", infer_dynamic_quantize, run_dynamic_quantize},
    {"onnx.MatMulInteger", infer_quantized_matmul, run_quantized_matmul},
    {"onnx.QLinearMatMul", infer_quantized_matmul, run_quantized_matmul},
    {"onnx.ConvInteger", infer_quantized_conv, run_quantized_conv},
    {"onnx.QLinearConv", infer_quantized_conv, run_quantized_conv},
    {0},
};
