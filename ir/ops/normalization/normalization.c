/* Operators that standardise by a mean and a variance, and LRN. */
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"

#include <inttypes.h>
#include <math.h>

typedef struct moments {
    double mean, variance;
} moments;

/* Of `run_count` runs of `count` values, which start `stride` apart. */
static moments measure_runs(const double *values, size_t count, size_t run_count, size_t stride) {
    moments found = {0};
    for (size_t run = 0; run < run_count; run++)
        for (size_t i = 0; i < count; i++)
            found.mean += values[run * stride + i];
    found.mean /= (double)(count * run_count);
    for (size_t run = 0; run < run_count; run++) {
        for (size_t i = 0; i < count; i++) {
            double deviation = values[run * stride + i] - found.mean;
            found.variance += deviation * deviation;
        }
    }
    found.variance /= (double)(count * run_count);
    return found;
}

static moments measure(const double *values, size_t count) {
    return measure_runs(values, count, 1, 0);
}

static void standardize(double *values, size_t count, moments by, double epsilon) {
    double deviation = sqrt(by.variance + epsilon);
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - by.mean) / deviation;
}

/* Applies inputs 1 and 2 as scale and bias, each element to a run of `count` values, in turn. */
static void finish_channels(md_run *run, double *values, size_t count) {
    md_tensor *y = run->outputs[0];
    for (size_t start = 0; start < y->count; start += count) {
        size_t channel = start / count % run->inputs[1]->count;
        double scale = md_tensor_float(run->inputs[1], channel);
        double bias = md_tensor_float(run->inputs[2], channel);
        for (size_t i = start; i < start + count; i++)
            values[i] = values[i] * scale + bias;
    }
    md_tensor_write_doubles(y, 0, y->count, values);
}

static md_status infer_batch_normalization(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 1, MD_MAX_RANK));
    const md_type *x = md_infer_type(infer, 0);
    md_dim channels = x->rank == 1 ? md_dim_of(1) : md_infer_dim(infer, 0, 1);
    /* With spatial=0, each element of an item has statistics of its own. */
    bool is_spatial = md_attr_int(md_view_attr(infer->view, "spatial"), 1) != 0;
    for (size_t i = 1; i < 5; i++) {
        if (is_spatial || x->rank == 1)
            MD_TRY(md_infer_expect_shape(infer, i, 1, &channels));
        else if (x->rank != MD_RANK_UNKNOWN)
            MD_TRY(md_infer_expect_shape(infer, i, x->rank - 1, x->dims + 1));
        MD_TRY(md_infer_copy_shape(infer, i, 3));
    }
    return md_infer_same_shape(infer);
}

static md_status find_whether_training(const md_run *run, bool *out_is_training) {
    const md_node *node = run->view->node;
    bool has_statistics = false;
    for (size_t i = 1; i < node->output_count; i++)
        has_statistics = has_statistics || node->outputs[i];
    *out_is_training = run->view->version < 14 ? has_statistics && !md_run_int(run, "is_test")
                                               : md_run_int(run, "training_mode") != 0;
    for (size_t i = 1; i < node->output_count; i++) {
        /* Runtimes disagree on whether saved_var is a variance or an inverse deviation. */
        bool is_defined = *out_is_training && i < 4;
        if (!is_defined && node->outputs[i] && node->outputs[i]->use_count > 0)
            return md_error(MD_ERR_UNSUPPORTED, "its output %zu has no defined value here", i);
    }
    return MD_OK;
}

static void record_statistics(md_run *run, size_t channel, moments stored, moments measured) {
    double kept = md_run_float(run, "momentum");
    const double statistics[] = {stored.mean * kept + measured.mean * (1 - kept),
                                 stored.variance * kept + measured.variance * (1 - kept),
                                 measured.mean};
    for (size_t i = 1; i <= MD_COUNT_OF(statistics); i++)
        if (md_run_output(run, i))
            md_tensor_set_float(run->outputs[i], channel, statistics[i - 1]);
}

static md_status run_batch_normalization(md_run *run) {
    const md_tensor *x = run->inputs[0];
    bool is_training;
    MD_TRY(find_whether_training(run, &is_training));
    double *values;
    MD_TRY(md_run_doubles(run, x, &values));
    size_t batch = (size_t)x->dims[0];
    size_t item_count = md_tensor_span(x, 1, x->rank);
    size_t channels = run->inputs[1]->count;
    size_t count = x->count ? item_count / channels : 0;
    double epsilon = md_run_float(run, "epsilon");
    for (size_t channel = 0; channel < channels; channel++) {
        double *first = values + channel * count;
        moments by = {md_tensor_float(run->inputs[3], channel),
                      md_tensor_float(run->inputs[4], channel)};
        if (is_training) {
            moments measured = measure_runs(first, count, count ? batch : 0, item_count);
            record_statistics(run, channel, by, measured);
            by = measured;
        }
        for (size_t item = 0; count > 0 && item < batch; item++)
            standardize(first + item * item_count, count, by, epsilon);
    }
    finish_channels(run, values, count);
    return MD_OK;
}

/* Standardises runs of `count` values, and scales runs of `scaled_count`. */
static md_status normalize_runs(md_run *run, size_t count, size_t scaled_count) {
    double *values;
    MD_TRY(md_run_doubles(run, run->inputs[0], &values));
    double epsilon = md_run_float(run, "epsilon");
    for (double *first = values; first < values + run->inputs[0]->count; first += count)
        standardize(first, count, measure(first, count), epsilon);
    finish_channels(run, values, scaled_count);
    return MD_OK;
}

static md_status infer_scaled_channels(md_infer *infer, md_dim channels) {
    MD_TRY(md_infer_expect_rank(infer, 0, 2, MD_MAX_RANK));
    MD_TRY(md_infer_expect_shape(infer, 1, 1, &channels));
    MD_TRY(md_infer_expect_shape(infer, 2, 1, &channels));
    return md_infer_same_shape(infer);
}

static md_status infer_instance_normalization(md_infer *infer) {
    return infer_scaled_channels(infer, md_infer_dim(infer, 0, 1));
}

static md_status run_instance_normalization(md_run *run) {
    size_t count = md_tensor_span(run->inputs[0], 2, run->inputs[0]->rank);
    return normalize_runs(run, count, count);
}

static md_status infer_group_normalization(md_infer *infer) {
    md_dim channels = md_infer_dim(infer, 0, 1);
    int64_t groups = md_infer_int(infer, "num_groups");
    if (groups < 1 || (md_dim_is_constant(channels) && channels.value % groups != 0))
        return md_error(MD_ERR_INVALID, "the channels do not divide into %" PRId64 " groups",
                        groups);
    /* Version 18 has one scale for each group. */
    bool scales_groups = infer->view->version < 21 && !infer->view->is_current;
    return infer_scaled_channels(infer, scales_groups ? md_dim_of(groups) : channels);
}

static md_status run_group_normalization(md_run *run) {
    size_t count = md_tensor_span(run->inputs[0], 1, run->inputs[0]->rank);
    return normalize_runs(run, count / (size_t)md_run_int(run, "num_groups"),
                          count / run->inputs[1]->count);
}

static md_status infer_layer_normalization(md_infer *infer) {
    MD_TRY(md_infer_same_shape(infer));
    md_dtype stash = md_dtype_of_code(md_infer_int(infer, "stash_type"));
    if (!md_dtype_is_float(stash))
        return md_error(MD_ERR_INVALID, "stash_type is no float type");
    MD_TRY(md_infer_set_dtype(infer, 1, stash));
    MD_TRY(md_infer_set_dtype(infer, 2, stash));
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
    MD_TRY(md_infer_expect_broadcast(infer, 1, shape.rank, shape.dims));
    MD_TRY(md_infer_expect_broadcast(infer, 2, shape.rank, shape.dims));
    for (; axis < shape.rank; axis++)
        shape.dims[axis] = md_dim_of(1);
    MD_TRY(md_infer_set_shape(infer, 1, shape.rank, shape.dims));
    return md_infer_set_shape(infer, 2, shape.rank, shape.dims);
}

static double broadcast_value(const md_tensor *tensor, const md_tensor *to, size_t index) {
    return md_tensor_float(tensor, md_tensor_broadcast_index(tensor, to->rank, to->dims, index));
}

static md_status normalize_layers(md_run *run, bool is_centered) {
    const md_tensor *x = run->inputs[0];
    const md_tensor *bias = md_run_input(run, 2);
    int axis = md_axis_of(md_run_int(run, "axis"), x->rank);
    size_t count = md_tensor_span(x, axis, x->rank);
    double epsilon = md_run_float(run, "epsilon");
    double *values;
    MD_TRY(md_run_doubles(run, x, &values));
    for (size_t row = 0; row < md_tensor_span(x, 0, axis); row++) {
        moments by = measure(values + row * count, count);
        if (!is_centered)
            by = (moments){0, by.variance + by.mean * by.mean};
        standardize(values + row * count, count, by, epsilon);
        if (md_run_output(run, 1))
            md_tensor_set_float(run->outputs[1], row, by.mean);
        if (md_run_output(run, 2))
            md_tensor_set_float(run->outputs[2], row, 1 / sqrt(by.variance + epsilon));
    }
    for (size_t i = 0; i < x->count; i++) {
        values[i] *= broadcast_value(run->inputs[1], x, i);
        if (bias)
            values[i] += broadcast_value(bias, x, i);
    }
    md_tensor_write_doubles(run->outputs[0], 0, x->count, values);
    return MD_OK;
}

static md_status run_layer_normalization(md_run *run) {
    return normalize_layers(run, true);
}

static md_status run_rms_normalization(md_run *run) {
    return normalize_layers(run, false);
}

static md_status find_normalized_axes(const md_view *view, int rank, bool *is_normalized) {
    if (view->version < 9 && !md_attrs_find(&view->attrs, "axes")) {
        for (int axis = 0; axis < rank; axis++)
            is_normalized[axis] =
                axis != 1 || md_attr_int(md_view_attr(view, "across_channels"), 0);
        return MD_OK;
    }
    const md_attr *axes = md_view_attr(view, "axes");
    size_t count = md_attr_count(axes, MD_ATTR_INT);
    for (int axis = 0; axis < rank; axis++)
        is_normalized[axis] = count == 0;
    for (size_t i = 0; i < count; i++) {
        int axis;
        MD_TRY(md_axis_resolve(axes->ints[i], rank, &axis));
        is_normalized[axis] = true;
    }
    return MD_OK;
}

static md_status run_mean_variance_normalization(md_run *run) {
    const md_tensor *x = run->inputs[0];
    bool is_normalized[MD_MAX_RANK];
    MD_TRY(find_normalized_axes(run->view, x->rank, is_normalized));
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = is_normalized[axis] ? 1 : x->dims[axis];
    md_tensor kept = {.rank = x->rank, .dims = dims};
    size_t kept_count = md_tensor_span(&kept, 0, x->rank);
    double share = (double)kept_count / (double)x->count;
    double *values;
    moments *found;
    MD_TRY(md_run_doubles(run, x, &values));
    MD_NEW(run->scratch, found, kept_count);
    for (size_t i = 0; i < x->count; i++)
        found[md_tensor_broadcast_index(&kept, x->rank, x->dims, i)].mean += values[i] * share;
    for (size_t i = 0; i < x->count; i++) {
        moments *own = &found[md_tensor_broadcast_index(&kept, x->rank, x->dims, i)];
        values[i] -= own->mean;
        own->variance += values[i] * values[i] * share;
    }
    const double guard = 1e-9; /* From the operator's function in the standard. */
    bool divides = md_attr_int(md_view_attr(run->view, "normalize_variance"), 1) != 0;
    for (size_t i = 0; divides && i < x->count; i++)
        values[i] /=
            sqrt(found[md_tensor_broadcast_index(&kept, x->rank, x->dims, i)].variance) + guard;
    md_tensor_write_doubles(run->outputs[0], 0, x->count, values);
    return MD_OK;
}

static md_status infer_lrn(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 2, MD_MAX_RANK));
    if (md_infer_int(infer, "size") < 1)
        return md_error(MD_ERR_INVALID, "size must be positive");
    return md_infer_same_shape(infer);
}

static md_status run_lrn(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t size = (size_t)md_run_int(run, "size");
    size_t channels = (size_t)x->dims[1];
    size_t stride = md_tensor_span(x, 2, x->rank);
    double weight = md_run_float(run, "alpha") / (double)size;
    double beta = md_run_float(run, "beta");
    double bias = md_run_float(run, "bias");
    MD_TRY(md_run_spend(run, (double)x->count * fmin((double)size, (double)channels) / 8));
    double *values;
    MD_TRY(md_run_doubles(run, x, &values));
    for (size_t i = 0; i < x->count; i++) {
        size_t channel = i / stride % channels;
        const double *line = values + (i - channel * stride);
        size_t first = channel > (size - 1) / 2 ? channel - (size - 1) / 2 : 0;
        double sum = 0;
        for (size_t other = first; other <= channel + size / 2 && other < channels; other++)
            sum += line[other * stride] * line[other * stride];
        md_tensor_set_float(run->outputs[0], i, values[i] / pow(bias + weight * sum, beta));
    }
    return MD_OK;
}

const md_op_code md_normalization_ops[] = {
    {"onnx.BatchNormalization", infer_batch_normalization, run_batch_normalization},
    {"onnx.InstanceNormalization", infer_instance_normalization, run_instance_normalization},
    {"onnx.GroupNormalization", infer_group_normalization, run_group_normalization},
    {"onnx.LayerNormalization", infer_layer_normalization, run_layer_normalization},
    {"onnx.RMSNormalization", infer_layer_normalization, run_rms_normalization},
    {"onnx.MeanVarianceNormalization", md_infer_same_shape, run_mean_variance_normalization},
    {"onnx.LRN", infer_lrn, run_lrn},
    {0},
};
