/* Operators on boxes and regions of interest. */
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/resize/interpolation.h"

#include <stdlib.h>

enum { BOXES, SCORES, MOST_PER_CLASS, OVERLAP_THRESHOLD, SCORE_THRESHOLD };
enum { MOST_SAMPLES = 4096 }; /* Along one side of one bin of a region. */

static md_status infer_suppression(md_infer *infer) {
    const md_dim boxes[] = {md_infer_dim(infer, SCORES, 0), md_infer_dim(infer, SCORES, 2),
                            md_dim_of(4)};
    MD_TRY(md_infer_expect_shape(infer, BOXES, 3, boxes));
    return md_infer_set_shape(infer, 0, 2, (const md_dim[]){md_dim_unknown(), md_dim_of(3)});
}

typedef struct candidate {
    float score;
    size_t index;
    float low[2], high[2];
} candidate;

static candidate read_candidate(const float *box, bool has_center, float score, size_t index) {
    candidate found = {score, index};
    for (int axis = 0; axis < 2; axis++) {
        float first = box[axis];
        float second = box[axis + 2];
        found.low[axis] = has_center ? first - second / 2 : fminf(first, second);
        found.high[axis] = has_center ? first + second / 2 : fmaxf(first, second);
    }
    return found;
}

static int compare_best_first(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static float area(const candidate *box) {
    return (box->high[0] - box->low[0]) * (box->high[1] - box->low[1]);
}

/* In float32, since a threshold turns the last bit into another answer. */
static bool overlaps(const candidate *a, const candidate *b, float threshold) {
    float shared = 1;
    for (int axis = 0; axis < 2; axis++)
        shared *= fmaxf(fminf(a->high[axis], b->high[axis]) - fmaxf(a->low[axis], b->low[axis]), 0);
    return shared > 0 && shared / (area(a) + area(b) - shared) > threshold;
}

static double setting(const md_run *run, size_t index, double fallback) {
    const md_tensor *tensor = md_run_input(run, index);
    return tensor && tensor->count ? md_tensor_float(tensor, 0) : fallback;
}

/* Leaves the boxes that are kept for one class of one item at the front, and counts them. */
static size_t select_boxes(const md_run *run, size_t item, size_t row, candidate *candidates) {
    size_t box_count = (size_t)run->inputs[SCORES]->dims[2];
    const float *boxes = (const float *)run->inputs[BOXES]->data + item * box_count * 4;
    const float *scores = (const float *)run->inputs[SCORES]->data + row * box_count;
    bool has_centers = md_run_int(run, "center_point_box") != 0;
    double least_score = setting(run, SCORE_THRESHOLD, NAN);
    size_t count = 0;
    for (size_t i = 0; i < box_count; i++)
        if (!isnan(scores[i]) && !(scores[i] <= least_score))
            candidates[count++] = read_candidate(boxes + 4 * i, has_centers, scores[i], i);
    qsort(candidates, count, sizeof *candidates, compare_best_first);
    float threshold = (float)setting(run, OVERLAP_THRESHOLD, 0);
    size_t kept = 0;
    for (size_t i = 0; i < count && (double)kept < setting(run, MOST_PER_CLASS, 0); i++) {
        size_t rival = 0;
        while (rival < kept && !overlaps(&candidates[i], &candidates[rival], threshold))
            rival++;
        if (rival == kept)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

static md_status run_suppression(md_run *run) {
    const md_tensor *scores = run->inputs[SCORES];
    size_t row_count = scores->count ? md_tensor_span(scores, 0, 2) : 0;
    size_t classes = (size_t)scores->dims[1];
    candidate *candidates;
    MD_NEW(run->scratch, candidates, row_count ? (size_t)scores->dims[2] : 0);
    MD_TRY(md_run_spend_on_sorting(run, scores->count, (size_t)scores->dims[2]));
    MD_VEC(size_t) selected = {0};
    for (size_t row = 0; row < row_count; row++) {
        double box_count = (double)scores->dims[2];
        double most_kept = md_clamp(setting(run, MOST_PER_CLASS, 0), 0, box_count);
        MD_TRY(md_run_spend(run, box_count * most_kept / 4));
        size_t kept = select_boxes(run, row / classes, row, candidates);
        for (size_t i = 0; i < kept; i++) {
            MD_PUSH(run->scratch, &selected, row / classes);
            MD_PUSH(run->scratch, &selected, row % classes);
            MD_PUSH(run->scratch, &selected, candidates[i].index);
        }
    }
    md_tensor *y;
    MD_TRY(md_run_create_output(run, 0, MD_INT64, 2,
                                (const int64_t[]){(int64_t)selected.count / 3, 3}, &y));
    for (size_t i = 0; i < selected.count; i++)
        md_tensor_set_int(y, i, (int64_t)selected.items[i]);
    return MD_OK;
}

static md_status infer_regions(md_infer *infer, int64_t columns, int64_t height, int64_t width) {
    md_dim count = md_infer_dim(infer, 1, 0);
    MD_TRY(md_infer_expect_shape(infer, 1, 2, (const md_dim[]){count, md_dim_of(columns)}));
    MD_TRY(md_infer_expect_shape(infer, 2, 1, &count));
    const md_dim dims[] = {count, md_infer_dim(infer, 0, 1), md_dim_of(height), md_dim_of(width)};
    return md_infer_set_shape(infer, 0, 4, dims);
}

static md_status infer_roi_align(md_infer *infer) {
    return infer_regions(infer, 4, md_infer_int(infer, "output_height"),
                         md_infer_int(infer, "output_width"));
}

static md_status infer_roi_pool(md_infer *infer) {
    const md_attr *shape = md_view_attr(infer->view, "pooled_shape");
    if (md_attr_count(shape, MD_ATTR_INT) != 2)
        return md_error(MD_ERR_INVALID, "pooled_shape needs two sizes");
    return infer_regions(infer, 5, shape->ints[0], shape->ints[1]);
}

/* One channel of one region, which is cut into bins. Axis 0 is the height. */
typedef struct region {
    const md_tensor *x;
    size_t plane;
    double start[2], bin_size[2];
    int samples[2];
    bool takes_largest;
} region;

static double pixel(const region *region, double row, double column) {
    return md_tensor_float(region->x, region->plane + (size_t)row * (size_t)region->x->dims[3] +
                                          (size_t)column);
}

/* ONNX's mode `max` takes the largest of the four weighted neighbours, and not their sum. */
static double sample_region(const region *region, double row, double column) {
    double height = (double)region->x->dims[2];
    double width = (double)region->x->dims[3];
    if (!(row >= -1 && row <= height && column >= -1 && column <= width))
        return 0;
    row = md_clamp(row, 0, height - 1);
    column = md_clamp(column, 0, width - 1);
    double result = region->takes_largest ? -INFINITY : 0;
    for (int corner = 0; corner < 4; corner++) {
        double near_row = floor(row) + (corner >> 1);
        double near_column = floor(column) + (corner & 1);
        double share = md_linear_weight(row - near_row) * md_linear_weight(column - near_column) *
                       pixel(region, fmin(near_row, height - 1), fmin(near_column, width - 1));
        result = region->takes_largest ? fmax(result, share) : result + share;
    }
    return result;
}

static double align_bin(const region *region, double row, double column) {
    int count = region->samples[0] * region->samples[1];
    double result = region->takes_largest && count ? -INFINITY : 0;
    for (int i = 0; i < region->samples[0]; i++) {
        for (int j = 0; j < region->samples[1]; j++) {
            double value = sample_region(
                region,
                region->start[0] + (row + (i + 0.5) / region->samples[0]) * region->bin_size[0],
                region->start[1] + (column + (j + 0.5) / region->samples[1]) * region->bin_size[1]);
            result = region->takes_largest ? fmax(result, value) : result + value / count;
        }
    }
    return result;
}

static double pool_bin(const region *region, double row, double column) {
    size_t first[2];
    size_t end[2];
    for (int axis = 0; axis < 2; axis++) {
        float bin = (float)(axis ? column : row);
        float size = (float)region->bin_size[axis];
        double limit = (double)region->x->dims[2 + axis];
        first[axis] = (size_t)md_clamp(region->start[axis] + floorf(bin * size), 0, limit);
        end[axis] = (size_t)md_clamp(region->start[axis] + ceilf((bin + 1) * size), 0, limit);
    }
    double largest = first[0] < end[0] && first[1] < end[1] ? -INFINITY : 0;
    for (size_t i = first[0]; i < end[0]; i++)
        for (size_t j = first[1]; j < end[1]; j++)
            largest = fmax(largest, pixel(region, (double)i, (double)j));
    return largest;
}

static md_status fill_region(md_run *run, size_t index, double item, region *region,
                             double (*reduce)(const struct region *, double, double)) {
    const md_tensor *x = region->x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    if (!(item >= 0 && item < (double)x->dims[0]) || x->count == 0)
        return md_error(MD_ERR_INVALID, "region %zu lies in no image of the batch", index);
    double per_bin = reduce == align_bin ? 4.0 * region->samples[0] * region->samples[1]
                                         : fmin(region->bin_size[0] + 1, (double)x->dims[2]) *
                                               fmin(region->bin_size[1] + 1, (double)x->dims[3]);
    MD_TRY(md_run_spend(run, per_bin * (double)md_tensor_span(y, 1, 4)));
    size_t at = index * md_tensor_span(y, 1, 4);
    for (size_t channel = 0; channel < (size_t)x->dims[1]; channel++) {
        region->plane = ((size_t)item * (size_t)x->dims[1] + channel) * md_tensor_span(x, 2, 4);
        for (int64_t row = 0; row < y->dims[2]; row++)
            for (int64_t column = 0; column < y->dims[3]; column++)
                md_tensor_set_float(y, at++, reduce(region, (double)row, (double)column));
    }
    return MD_OK;
}

static float scaled_corner(const md_run *run, size_t index) {
    return (float)(md_tensor_float(run->inputs[1], index) * md_run_float(run, "spatial_scale"));
}

static md_status run_roi_align(md_run *run) {
    const md_tensor *y = run->outputs[0];
    bool is_centered = run->view->version >= 16 &&
                       md_run_attr_is(run, "coordinate_transformation_mode", "half_pixel");
    int64_t ratio = md_run_int(run, "sampling_ratio");
    for (size_t index = 0; index < (size_t)y->dims[0]; index++) {
        region region = {.takes_largest = md_run_attr_is(run, "mode", "max")};
        for (size_t axis = 0; axis < 2; axis++) {
            float start = scaled_corner(run, 4 * index + 1 - axis);
            float size = scaled_corner(run, 4 * index + 3 - axis) - start;
            region.start[axis] = is_centered ? start - 0.5 : start;
            region.bin_size[axis] =
                (is_centered ? size : fmax(size, 1)) / (double)y->dims[2 + axis];
            double samples = ratio > 0 ? (double)ratio : fmax(ceil(region.bin_size[axis]), 0);
            if (samples > MOST_SAMPLES)
                return md_error(MD_ERR_LIMIT, "region %zu needs over %d samples across a bin",
                                index, MOST_SAMPLES);
            region.samples[axis] = (int)samples;
        }
        MD_TRY(fill_region(run, index, md_tensor_float(run->inputs[2], index), &region, align_bin));
    }
    return MD_OK;
}

static md_status run_roi_pool(md_run *run) {
    const md_tensor *y = run->outputs[0];
    for (size_t index = 0; index < (size_t)y->dims[0]; index++) {
        region region = {0};
        for (size_t axis = 0; axis < 2; axis++) {
            region.start[axis] = roundf(scaled_corner(run, 5 * index + 2 - axis));
            double size = roundf(scaled_corner(run, 5 * index + 4 - axis)) - region.start[axis] + 1;
            region.bin_size[axis] = fmax(size, 1) / (double)y->dims[2 + axis];
        }
        MD_TRY(
            fill_region(run, index, md_tensor_float(run->inputs[1], 5 * index), &region, pool_bin));
    }
    return MD_OK;
}

const md_op_code md_detection_ops[] = {
    {"onnx.NonMaxSuppression", infer_suppression, run_suppression},
    {"onnx.RoiAlign", infer_roi_align, run_roi_align},
    {"onnx.MaxRoiPool", infer_roi_pool, run_roi_pool},
    {0},
};
