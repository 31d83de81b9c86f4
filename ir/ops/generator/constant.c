/* Tensors made from attributes and shapes. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <math.h>

static md_status tensor_of_attr(md_arena *arena, const md_attr *attr,
                                const md_tensor **out_tensor) {
    if (attr->kind == MD_ATTR_TENSOR) {
        *out_tensor = attr->tensors[0];
        return MD_OK;
    }
    md_dtype dtype = attr->kind == MD_ATTR_INT     ? MD_INT64
                     : attr->kind == MD_ATTR_FLOAT ? MD_FLOAT32
                                                   : MD_STRING;
    int64_t count = (int64_t)attr->count;
    md_str bytes = {attr->data, attr->count * md_dtype_bits(dtype) / 8};
    md_tensor *tensor;
    MD_TRY(md_tensor_wrap(arena, dtype, attr->is_list, &count, MD_ENCODING_RAW, bytes, &tensor));
    *out_tensor = tensor;
    return MD_OK;
}

static md_status constant_of(md_arena *arena, const md_view *view, const md_tensor **out_tensor) {
    if (view->attrs.count != 1)
        return md_error(MD_ERR_INVALID, "it needs one attribute with its value, and has %zu",
                        view->attrs.count);
    return tensor_of_attr(arena, &view->attrs.items[0], out_tensor);
}

static md_status infer_constant(md_infer *infer) {
    md_fact *fact = &infer->outputs[0];
    MD_TRY(constant_of(infer->arena, infer->view, &fact->tensor));
    return md_type_of_tensor(infer->arena, fact->tensor, &fact->type);
}

static md_status run_constant(md_run *run) {
    const md_tensor *tensor;
    MD_TRY(constant_of(run->scratch, run->view, &tensor));
    MD_TRY(md_tensor_load(run->scratch, tensor, &tensor));
    md_tensor_copy_elements(run->outputs[0], 0, tensor, 0, tensor->count);
    return MD_OK;
}

static md_status infer_constant_of_shape(md_infer *infer) {
    const md_tensor *value = md_attr_tensor(md_view_attr(infer->view, "value"));
    if (value && value->count != 1)
        return md_error(MD_ERR_INVALID, "the value must be one element, and is %zu", value->count);
    md_shape shape;
    size_t count;
    MD_TRY(md_infer_set_dtype(infer, 0, value ? value->dtype : MD_FLOAT32));
    MD_TRY(md_infer_listed_shape(infer, 0, &shape));
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    if (!md_infer_follows(infer, 0, &count) || value->dtype == MD_UINT64)
        return MD_OK;
    md_dim items[MD_MOST_ELEMENTS];
    MD_TRY(md_tensor_load(infer->scratch, value, &value));
    for (size_t i = 0; i < count; i++)
        items[i] = md_dim_of(md_tensor_int(value, 0));
    return md_infer_set_elements(infer, 0, items);
}

static md_status run_constant_of_shape(md_run *run) {
    const md_tensor *value = md_attr_tensor(md_view_attr(run->view, "value"));
    if (!value)
        return MD_OK;
    MD_TRY(md_tensor_load(run->scratch, value, &value));
    md_tensor_fill(run->outputs[0], value, 0);
    return MD_OK;
}

static md_status run_eye_like(md_run *run) {
    md_tensor *y = run->outputs[0];
    int64_t diagonal = md_run_int(run, "k"), columns = y->dims[1];
    if (md_dtype_is_complex(y->dtype) || y->dtype == MD_STRING)
        return md_error(MD_ERR_INVALID, "the result cannot be %s", md_dtype_name(y->dtype));
    for (int64_t row = 0; row < y->dims[0]; row++) {
        if (diagonal >= -row && diagonal < columns - row)
            md_tensor_set_int(y, (size_t)(row * columns + row + diagonal), 1);
    }
    return MD_OK;
}

static md_status count_real_range(md_infer *infer, md_dim *out_count) {
    double values[3];
    for (size_t i = 0; i < 3; i++) {
        const md_tensor *tensor;
        MD_TRY(md_infer_tensor(infer, i, &tensor));
        if (!tensor)
            return MD_OK;
        values[i] = md_tensor_float(tensor, 0);
    }
    /* The difference is rounded to the inputs' type, and the quotient is not, as in ONNX Runtime.
     */
    double span = md_dtype_round(md_infer_type(infer, 0)->dtype, values[1] - values[0]);
    double count = ceil(span / values[2]);
    if (values[2] == 0 || !(count < 0x1p62))
        return md_error(MD_ERR_INVALID, "the range never ends");
    *out_count = md_dim_of(count > 0 ? (int64_t)count : 0);
    return MD_OK;
}

static md_status infer_range(md_infer *infer) {
    md_dim_pool *dims = infer->dims;
    md_dim start, limit, delta, items[MD_MOST_ELEMENTS];
    MD_TRY(md_infer_scalar(infer, 0, md_dim_unknown(), &start));
    MD_TRY(md_infer_scalar(infer, 1, md_dim_unknown(), &limit));
    MD_TRY(md_infer_scalar(infer, 2, md_dim_unknown(), &delta));
    if (md_dim_is(delta, 0))
        return md_error(MD_ERR_INVALID, "the range never ends");
    md_dim length = md_dim_ceil_divide(dims, md_dim_subtract(dims, limit, start), delta);
    length = md_dim_max(dims, length, md_dim_of(0));
    if (md_dtype_is_float(md_infer_type(infer, 0)->dtype))
        MD_TRY(count_real_range(infer, &length));
    size_t count;
    MD_TRY(md_infer_set_shape(infer, 0, 1, &length));
    if (!md_infer_follows(infer, 0, &count))
        return MD_OK;
    for (size_t i = 0; i < count; i++)
        items[i] = i ? md_dim_add(dims, items[i - 1], delta) : start;
    return md_infer_set_elements(infer, 0, items);
}

static md_status run_range(md_run *run) {
    const md_tensor *start = run->inputs[0], *delta = run->inputs[2];
    md_tensor *y = run->outputs[0];
    for (size_t i = 0; i < y->count; i++) {
        if (md_dtype_is_float(y->dtype))
            md_tensor_set_float(y, i,
                                md_tensor_float(start, 0) + (double)i * md_tensor_float(delta, 0));
        else
            md_tensor_set_bits(y, i, md_tensor_bits(start, 0) + i * md_tensor_bits(delta, 0));
    }
    return MD_OK;
}

const md_op_code md_constant_ops[] = {
    {"onnx.Constant", infer_constant, run_constant},
    {"onnx.ConstantOfShape", infer_constant_of_shape, run_constant_of_shape},
    {"onnx.EyeLike", md_infer_like, run_eye_like},
    {"onnx.Range", infer_range, run_range},
    {0},
};
