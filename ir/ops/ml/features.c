/* Operators that pick, scale and join numeric features. */
#include "ir/ops/families.h"
#include "ir/ops/ml/ml.h"

#include <inttypes.h>
#include <math.h>

static md_status infer_extractor(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 1, MD_MAX_RANK));
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    if (shape.rank == 1)
        shape = (md_shape){2, {md_dim_of(1)}};
    shape.dims[shape.rank - 1] = md_infer_count(infer, 1);
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_status run_extractor(md_run *run) {
    const md_tensor *indices = run->inputs[1];
    size_t width = md_ml_feature_count(run->inputs[0]);
    for (size_t i = 0; i < run->outputs[0]->count; i++) {
        int64_t index = md_tensor_int(indices, i % indices->count);
        if (index < 0 || (size_t)index >= width)
            return md_error(MD_ERR_INVALID, "index %" PRId64 " is outside %zu features", index,
                            width);
        md_tensor_copy_elements(run->outputs[0], i, run->inputs[0],
                                i / indices->count * width + (size_t)index, 1);
    }
    return MD_OK;
}

static md_status run_binarizer(md_run *run) {
    double threshold = md_run_float(run, "threshold");
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_tensor_set_int(run->outputs[0], i, md_tensor_float(run->inputs[0], i) > threshold);
    return MD_OK;
}

/* One value for all features, or one for each. */
static md_status read_by_feature(md_run *run, const char *name, const md_tensor **out_list) {
    MD_TRY(md_ml_list(run->scratch, run->view, name, out_list));
    size_t width = md_ml_feature_count(run->inputs[0]);
    if ((*out_list)->count != 1 && (*out_list)->count != width)
        return md_error(MD_ERR_INVALID, "%s has %zu values for %zu features", name,
                        (*out_list)->count, width);
    return MD_OK;
}

static md_status run_imputer(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    bool is_float = md_dtype_is_float(x->dtype);
    const md_tensor *imputed;
    MD_TRY(
        read_by_feature(run, is_float ? "imputed_value_floats" : "imputed_value_int64s", &imputed));
    double missing_float = md_run_float(run, "replaced_value_float");
    int64_t missing_int = md_run_int(run, "replaced_value_int64");
    md_tensor_copy_elements(y, 0, x, 0, x->count);
    for (size_t i = 0; i < x->count; i++) {
        double value = md_tensor_float(x, i);
        if (is_float && (value == missing_float || (isnan(value) && isnan(missing_float))))
            md_tensor_set_float(y, i, md_tensor_float(imputed, i % imputed->count));
        else if (!is_float && md_tensor_int(x, i) == missing_int)
            md_tensor_set_int(y, i, md_tensor_int(imputed, i % imputed->count));
    }
    return MD_OK;
}

static md_status run_scaler(md_run *run) {
    const md_tensor *offsets;
    const md_tensor *scales;
    MD_TRY(read_by_feature(run, "offset", &offsets));
    MD_TRY(read_by_feature(run, "scale", &scales));
    for (size_t i = 0; i < run->outputs[0]->count; i++) {
        double centered =
            md_tensor_float(run->inputs[0], i) - md_tensor_float(offsets, i % offsets->count);
        md_tensor_set_float(run->outputs[0], i,
                            centered * md_tensor_float(scales, i % scales->count));
    }
    return MD_OK;
}

static double row_norm(const md_run *run, const double *row, size_t count) {
    double largest = -INFINITY;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, row[i]);
        sum += fabs(row[i]);
        squares += row[i] * row[i];
    }
    if (md_run_attr_is(run, "norm", "MAX"))
        return largest;
    return md_run_attr_is(run, "norm", "L1") ? sum : sqrt(squares);
}

static md_status run_normalizer(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t width = md_ml_feature_count(x);
    double *values;
    MD_TRY(md_run_doubles(run, x, &values));
    for (double *row = values; row < values + x->count; row += width) {
        double norm = row_norm(run, row, width);
        for (size_t i = 0; norm != 0 && i < width; i++)
            row[i] /= norm;
    }
    md_tensor_write_doubles(run->outputs[0], 0, x->count, values);
    return MD_OK;
}

static md_status infer_vectorizer(md_infer *infer) {
    const md_attr *widths = md_view_attr(infer->view, "inputdimensions");
    if (md_attr_count(widths, MD_ATTR_INT) != infer->input_count)
        return md_error(MD_ERR_INVALID, "inputdimensions needs one size for each input");
    md_dim dims[] = {md_dim_unknown(), md_dim_of(0)};
    for (size_t i = 0; i < infer->input_count; i++) {
        if (widths->ints[i] < 0 || widths->ints[i] > INT32_MAX)
            return md_error(MD_ERR_INVALID, "inputdimensions holds a size out of range");
        MD_TRY(md_infer_expect_rank(infer, i, 1, MD_MAX_RANK));
        MD_TRY(md_infer_agree(infer, "the numbers of rows", &dims[0],
                              md_infer_rank(infer, i) == 1 ? md_dim_of(1)
                                                           : md_infer_dim(infer, i, 0)));
        dims[1].value += widths->ints[i];
    }
    return md_infer_set_shape(infer, 0, 2, dims);
}

/* Each input is cut, or filled with zeros, to its width. */
static md_status run_vectorizer(md_run *run) {
    md_tensor *y = run->outputs[0];
    const int64_t *widths = md_view_attr(run->view, "inputdimensions")->ints;
    size_t rows = (size_t)y->dims[0];
    for (size_t row = 0, at = 0; row < rows; row++) {
        for (size_t i = 0; i < run->input_count; at += (size_t)widths[i++]) {
            size_t width = run->inputs[i]->count / rows;
            for (size_t j = 0; j < width && j < (size_t)widths[i]; j++)
                md_tensor_set_float(y, at + j, md_tensor_float(run->inputs[i], row * width + j));
        }
    }
    return MD_OK;
}

const md_op_code md_feature_ops[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", infer_extractor, run_extractor},
    {"ai.onnx.ml.Binarizer", md_infer_same_shape, run_binarizer},
    {"ai.onnx.ml.Imputer", md_infer_same_shape, run_imputer},
    {"ai.onnx.ml.Scaler", md_infer_same_shape, run_scaler},
    {"ai.onnx.ml.Normalizer", md_infer_same_shape, run_normalizer},
    {"ai.onnx.ml.FeatureVectorizer", infer_vectorizer, run_vectorizer},
    {0},
};
