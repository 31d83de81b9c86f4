/* GridSample and AffineGrid. A grid lists its coordinates from the last axis to the first. */
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/resize/interpolation.h"

enum { MOST_GRID_AXES = 6, MOST_TAPS = 4 };

static md_status infer_grid_sample(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 1, 3, MOST_GRID_AXES + 2));
    int rank = md_infer_rank(infer, 1);
    if (rank == MD_RANK_UNKNOWN)
        return md_infer_set_shape(infer, 0, md_infer_rank(infer, 0), NULL);
    MD_TRY(md_infer_expect_rank(infer, 0, rank, rank));
    md_dim dims[MD_MAX_RANK] = {md_infer_dim(infer, 0, 0), md_infer_dim(infer, 0, 1)};
    md_dim axis_count = md_dim_of(rank - 2);
    MD_TRY(md_infer_agree(infer, "the batch sizes", &dims[0], md_infer_dim(infer, 1, 0)));
    MD_TRY(md_infer_agree(infer, "the numbers of coordinates", &axis_count,
                          md_infer_dim(infer, 1, -1)));
    for (int axis = 2; axis < rank; axis++)
        dims[axis] = md_infer_dim(infer, 1, axis - 1);
    return md_infer_set_shape(infer, 0, rank, dims);
}

typedef struct sampler {
    bool aligns_corners, is_nearest, is_cubic, pads_zeros, reflects;
    int rank;
    const int64_t *sizes;
    /* For the point at hand, along each axis. */
    struct taps {
        int count;
        size_t indices[MOST_TAPS];
        double weights[MOST_TAPS];
    } taps[MOST_GRID_AXES];
} sampler;

static double bring_inside(const sampler *sampler, double at, double size) {
    double low = sampler->aligns_corners ? 0 : -0.5;
    double length = sampler->aligns_corners ? size - 1 : size;
    if (sampler->reflects && length > 0)
        at = low + length - fabs(fmod(fabs(at - low), 2 * length) - length);
    return md_clamp(at, 0, size - 1);
}

static void add_tap(const sampler *sampler, double at, double size, double weight,
                    struct taps *taps) {
    if (weight == 0 || (sampler->pads_zeros && !(at >= 0 && at < size)))
        return;
    taps->indices[taps->count] = (size_t)bring_inside(sampler, at, size);
    taps->weights[taps->count++] = weight;
}

static void find_taps(const sampler *sampler, double coordinate, double size, struct taps *taps) {
    double at = sampler->aligns_corners ? (coordinate + 1) / 2 * (size - 1)
                                        : ((coordinate + 1) * size - 1) / 2;
    if (!sampler->pads_zeros && !sampler->is_cubic)
        at = bring_inside(sampler, at, size);
    taps->count = 0;
    if (sampler->is_nearest) {
        /* Through float32, so that a coordinate that was meant as a tie is one. */
        add_tap(sampler, nearbyintf((float)at), size, 1, taps);
        return;
    }
    int radius = sampler->is_cubic ? 2 : 1;
    for (int step = 1 - radius; step <= radius; step++) {
        double distance = floor(at) - at + step;
        double weight =
            sampler->is_cubic ? md_cubic_weight(distance, -0.75) : md_linear_weight(distance);
        add_tap(sampler, floor(at) + step, size, weight, taps);
    }
}

static double weigh(const sampler *sampler, const double *plane, int axis, size_t offset) {
    if (axis == sampler->rank)
        return plane[offset];
    const struct taps *taps = &sampler->taps[axis];
    double sum = 0;
    for (int i = 0; i < taps->count; i++)
        sum += taps->weights[i] * weigh(sampler, plane, axis + 1,
                                        offset * (size_t)sampler->sizes[axis] + taps->indices[i]);
    return sum;
}

static md_status run_grid_sample(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    if (x->count == 0)
        return md_error(MD_ERR_INVALID, "an empty tensor has nothing to sample");
    sampler sampler = {.aligns_corners = md_run_int(run, "align_corners") != 0,
                       .is_nearest = md_run_attr_is(run, "mode", "nearest"),
                       .is_cubic = md_run_attr_is(run, "mode", "cubic") ||
                                   md_run_attr_is(run, "mode", "bicubic"),
                       .pads_zeros = md_run_attr_is(run, "padding_mode", "zeros"),
                       .reflects = md_run_attr_is(run, "padding_mode", "reflection"),
                       .rank = x->rank - 2,
                       .sizes = x->dims + 2};
    double taps_per_axis = sampler.is_cubic ? 4 : sampler.is_nearest ? 1 : 2;
    MD_TRY(md_run_spend(run, (double)y->count * pow(taps_per_axis, sampler.rank)));
    double *image;
    double *coordinates;
    MD_TRY(md_run_doubles(run, x, &image));
    MD_TRY(md_run_doubles(run, run->inputs[1], &coordinates));
    size_t channels = (size_t)x->dims[1];
    size_t image_count = md_tensor_span(x, 2, x->rank);
    size_t point_count = md_tensor_span(y, 2, y->rank);
    for (size_t point = 0; point < (size_t)x->dims[0] * point_count; point++) {
        for (int axis = sampler.rank - 1; axis >= 0; axis--)
            find_taps(&sampler, *coordinates++, (double)sampler.sizes[axis], &sampler.taps[axis]);
        for (size_t channel = 0; channel < channels; channel++) {
            size_t plane = point / point_count * channels + channel;
            md_tensor_set_float(y, plane * point_count + point % point_count,
                                weigh(&sampler, image + plane * image_count, 0, 0));
        }
    }
    return MD_OK;
}

static md_status infer_affine_grid(md_infer *infer) {
    md_elements sizes;
    MD_TRY(md_infer_elements(infer, 1, &sizes));
    md_dim axis_count =
        sizes.is_known ? md_dim_of((int64_t)sizes.count - 2) : md_infer_dim(infer, 0, 1);
    if (!md_dim_is_constant(axis_count))
        return MD_OK;
    if (axis_count.value != 2 && axis_count.value != 3)
        return md_error(MD_ERR_INVALID, "a grid has 2 or 3 spatial axes");
    int rank = (int)axis_count.value + 2;
    md_dim dims[MD_MAX_RANK] = {md_infer_dim(infer, 0, 0), axis_count, md_dim_of(rank - 1)};
    MD_TRY(md_infer_expect_shape(infer, 0, 3, dims));
    if (sizes.is_known)
        MD_TRY(md_infer_agree(infer, "the batch sizes", &dims[0], sizes.items[0]));
    for (int axis = 2; axis < rank; axis++)
        dims[axis - 1] = sizes.is_known ? sizes.items[axis] : md_dim_unknown();
    dims[rank - 1] = axis_count;
    return md_infer_set_shape(infer, 0, rank, dims);
}

static double grid_coordinate(size_t index, int64_t size, bool aligns_corners) {
    if (aligns_corners)
        return size == 1 ? -1 : 2 * (double)index / (double)(size - 1) - 1;
    return (2 * (double)index + 1) / (double)size - 1;
}

static md_status run_affine_grid(md_run *run) {
    md_tensor *y = run->outputs[0];
    size_t axis_count = (size_t)y->rank - 2;
    bool aligns_corners = md_run_int(run, "align_corners") != 0;
    double *theta;
    MD_TRY(md_run_doubles(run, run->inputs[0], &theta));
    for (size_t i = 0; i < y->count; i++) {
        size_t item = i / md_tensor_span(y, 1, y->rank);
        const double *row = theta + (item * axis_count + i % axis_count) * (axis_count + 1);
        size_t rest = i / axis_count;
        double sum = row[axis_count];
        for (size_t j = 0; j < axis_count; j++) {
            int64_t size = y->dims[axis_count - j];
            sum += row[j] * grid_coordinate(rest % (size_t)size, size, aligns_corners);
            rest /= (size_t)size;
        }
        md_tensor_set_float(y, i, sum);
    }
    return MD_OK;
}

const md_op_code md_grid_ops[] = {
    {"onnx.GridSample", infer_grid_sample, run_grid_sample},
    {"onnx.AffineGrid", infer_affine_grid, run_affine_grid},
    {0},
};
