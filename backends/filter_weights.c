/* ir/ops/semantic/image.yaml defines these windows, and tests/kernels/filters.yaml holds the two to
 * each other. */
#include "backends/filter_weights.h"

#include <math.h>

bool md_task_is_filter(const md_task *task) {
    return md_task_is(task, "filter.GaussianBlur") || md_task_is(task, "filter.Laplacian") ||
           md_task_is(task, "filter.Sobel");
}

/* The binomial row of this size, but with `order` of its sums turned into differences. */
static void derivative_row(int size, int order, double scale, float *out_row) {
    double row[MD_WIDEST_FILTER] = {scale};
    for (int length = 2; length <= size; length++) {
        double sign = length - 1 <= order ? -1 : 1;
        for (int i = length - 1; i >= 0; i--)
            row[i] = (i > 0 ? row[i - 1] : 0) + sign * row[i];
    }
    for (int i = 0; i < size; i++)
        out_row[i] = (float)row[i];
}

static void gaussian_row(int size, double sigma, float *out_row) {
    static const float seven[] = {2, 7, 14, 18, 14, 7, 2};
    static const float nine[] = {4, 13, 30, 51, 60, 51, 30, 13, 4};
    double width = sigma != 0 ? sigma : 0.3 * ((size - 1) / 2.0 - 1) + 0.8;
    double row[MD_WIDEST_FILTER], total = 0;
    if (size < 7)
        derivative_row(size, 0, 1, out_row);
    for (int i = 0; i < size; i++) {
        double distance = i - (size - 1) / 2.0;
        if (sigma != 0 || size > 9)
            row[i] = exp(-distance * distance / (2 * width * width));
        else
            row[i] = size == 9 ? nine[i] : size == 7 ? seven[i] : out_row[i];
        total += row[i];
    }
    for (int i = 0; i < size; i++)
        out_row[i] = (float)(row[i] / total);
}

void md_filter_weights_of(const md_task *task, md_filter_weights *out_weights) {
    int size = (int)md_task_int(task, "kernel_size");
    double scale = md_task_float(task, "scale");
    md_filter_weights *filter = out_weights;
    *filter = (md_filter_weights){size, .term_count = 1};
    filter->border = md_task_attr_is(task, "border_mode", "reflect")     ? MD_BORDER_REFLECT
                     : md_task_attr_is(task, "border_mode", "replicate") ? MD_BORDER_REPLICATE
                     : md_task_attr_is(task, "border_mode", "valid")     ? MD_BORDER_VALID
                                                                         : MD_BORDER_CONSTANT;
    if (md_task_is(task, "filter.GaussianBlur")) {
        gaussian_row(size, md_task_float(task, "sigma"), filter->down[0]);
        memcpy(filter->across[0], filter->down[0], sizeof filter->down[0]);
    } else if (md_task_is(task, "filter.Sobel")) {
        bool is_across = md_task_attr_is(task, "direction", "x");
        derivative_row(size, !is_across, scale, filter->down[0]);
        derivative_row(size, is_across, 1, filter->across[0]);
    } else {
        filter->term_count = 2;
        derivative_row(size, 2, -scale, filter->across[0]);
        derivative_row(size, 0, 1, filter->down[0]);
        if (size == 3)
            memcpy(filter->down[0], (const float[]){0, 1, 0}, 3 * sizeof(float));
        memcpy(filter->down[1], filter->across[0], sizeof filter->down[1]);
        memcpy(filter->across[1], filter->down[0], sizeof filter->across[1]);
    }
}

int64_t md_filter_source(const md_filter_weights *filter, int64_t length, int64_t position,
                         int tap) {
    int64_t index = position + tap - (filter->border == MD_BORDER_VALID ? 0 : filter->size / 2);
    if (index >= 0 && index < length)
        return index;
    if (filter->border == MD_BORDER_CONSTANT)
        return -1;
    if (filter->border == MD_BORDER_REPLICATE || length == 1)
        return index < 0 ? 0 : length - 1;
    int64_t period = 2 * (length - 1);
    index = (index % period + period) % period;
    return index < length ? index : period - index;
}
