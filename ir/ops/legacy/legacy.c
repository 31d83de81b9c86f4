/* Early experimental operators. Those that are a plain function of each element stand with the
 * elementwise ones, and Crop and DynamicSlice with Pad and Slice. */
#include "ir/ops/axes.h"
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/families.h"

static md_status infer_image_scaler(md_infer *infer) {
    size_t count = md_attr_count(md_view_attr(infer->view, "bias"), MD_ATTR_FLOAT);
    md_dim channels = md_infer_dim(infer, 0, 1);
    if (count > 0)
        MD_TRY(md_infer_agree(infer, "numbers of channels and biases", &channels,
                              md_dim_of((int64_t)count)));
    return md_infer_same_shape(infer);
}

static md_status run_image_scaler(md_run *run) {
    const md_attr *bias = md_view_attr(run->view, "bias");
    const md_tensor *x = run->inputs[0];
    md_lanes lanes = md_lanes_of(x, 1);
    double scale = md_run_float(run, "scale");
    bool has_bias = md_attr_count(bias, MD_ATTR_FLOAT) > 0;
    for (size_t i = 0; i < x->count; i++) {
        double shift = has_bias ? bias->floats[i / lanes.inner % lanes.length] : 0;
        md_tensor_set_float(run->outputs[0], i, scale * md_tensor_float(x, i) + shift);
    }
    return MD_OK;
}

static md_status set_fill_shape(md_infer *infer) {
    md_shape shape = {0};
    md_dtype dtype = md_infer_type(infer, 0)->dtype;
    if (md_infer_int(infer, "input_as_shape") && md_dtype_is_float(dtype))
        return md_error(MD_ERR_UNSUPPORTED, "a shape cannot be %s", md_dtype_name(dtype));
    if (!md_infer_has(infer, 0))
        MD_TRY(md_shape_append_attr(&shape, md_view_attr(infer->view, "shape")));
    else if (md_infer_int(infer, "input_as_shape"))
        MD_TRY(md_infer_listed_shape(infer, 0, &shape));
    else
        md_infer_shape(infer, 0, &shape);
    if (shape.rank != MD_RANK_UNKNOWN)
        MD_TRY(md_shape_append_attr(&shape, md_view_attr(infer->view, "extra_shape")));
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_status infer_constant_fill(md_infer *infer) {
    MD_TRY(md_infer_set_dtype_of_code(infer, 0, md_infer_int(infer, "dtype")));
    md_dtype dtype = infer->outputs[0].type->dtype;
    if (dtype == MD_STRING || md_dtype_is_complex(dtype))
        return md_error(MD_ERR_INVALID, "the result cannot be %s", md_dtype_name(dtype));
    return set_fill_shape(infer);
}

static md_status run_constant_fill(md_run *run) {
    double value = md_run_float(run, "value");
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_cast_store_real(run, i, value, true);
    return MD_OK;
}

static md_status infer_given_fill(md_infer *infer) {
    if (!md_infer_has(infer, 0))
        MD_TRY(md_infer_set_dtype(infer, 0, MD_FLOAT32));
    MD_TRY(set_fill_shape(infer));
    size_t given = md_attr_count(md_view_attr(infer->view, "values"), MD_ATTR_FLOAT);
    int64_t count;
    if (md_type_count(infer->outputs[0].type, &count) && (size_t)count != given)
        return md_error(MD_ERR_INVALID, "%zu values do not fill the shape", given);
    return MD_OK;
}

static md_status run_given_fill(md_run *run) {
    const md_attr *values = md_view_attr(run->view, "values");
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_tensor_set_float(run->outputs[0], i, values->floats[i]);
    return MD_OK;
}

const md_op_code md_legacy_ops[] = {
    {"onnx.ImageScaler", infer_image_scaler, run_image_scaler},
    {"onnx.ConstantFill", infer_constant_fill, run_constant_fill},
    {"onnx.GivenTensorFill", infer_given_fill, run_given_fill},
    {0},
};
