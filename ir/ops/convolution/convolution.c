/* Convolutions as matrix products. For a run of the window's positions, `patches` has a column of
 * what the window covers at each: every tap of every channel in a group. */
#include "ir/ops/convolution/convolution.h"

#include "ir/ops/convolution/window.h"
#include "ir/ops/families.h"
#include "ir/ops/linear/product.h"

#include <inttypes.h>
#include <math.h>

enum { POSITIONS_AT_ONCE = 128, MOST_DEFORMED_AXES = 8 };

static md_status check_groups(md_dim channels, int64_t groups) {
    if (groups < 1 || groups > INT32_MAX ||
        (md_dim_is_constant(channels) && channels.value % groups != 0))
        return md_error(MD_ERR_INVALID, "the channels do not divide into %" PRId64 " groups",
                        groups);
    return MD_OK;
}

static md_status infer_grouped(md_infer *infer, md_window_kind kind, size_t weights_index,
                               size_t bias_index) {
    md_shape shape;
    MD_TRY(md_infer_window(infer, kind, md_infer_type(infer, weights_index), &shape));
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    int64_t groups = md_infer_int(infer, "group");
    md_dim first = md_infer_dim(infer, weights_index, 0);
    md_dim per_group = md_infer_dim(infer, weights_index, 1);
    md_dim second = md_dim_multiply(infer->dims, per_group, md_dim_of(groups));
    MD_TRY(check_groups(first, groups));
    if (md_dim_is_constant(per_group) && !md_dim_is_constant(second))
        return md_error(MD_ERR_LIMIT, "the weights have too many channels");
    MD_TRY(md_infer_agree(infer, "the input's and the weights' channels", &shape.dims[1],
                          kind == MD_WINDOW_FORWARD ? second : first));
    shape.dims[1] = kind == MD_WINDOW_FORWARD ? first : second;
    MD_TRY(md_infer_expect_shape(infer, bias_index, 1, &shape.dims[1]));
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

md_status md_infer_conv(md_infer *infer, size_t weights_index, size_t bias_index) {
    return infer_grouped(infer, MD_WINDOW_FORWARD, weights_index, bias_index);
}

typedef struct convolution {
    md_window window;
    const md_tensor *weights, *bias;
    size_t group_count, tap_count;
    size_t image_channels, other_channels; /* In one group. */
    double *image;
    md_tensor *patches;
    int64_t *offsets;
    size_t first, count; /* The positions at hand. */
} convolution;

static md_status start_convolution(md_run *run, md_window_kind kind, const md_tensor *x,
                                   const md_tensor *y, convolution *conv) {
    const md_tensor *weights = conv->weights;
    MD_TRY(md_window_init(&conv->window, run->view, kind, x, weights, y));
    conv->group_count = (size_t)md_run_int(run, "group");
    conv->tap_count = weights->count ? md_tensor_span(weights, 2, weights->rank) : 0;
    conv->image_channels = (size_t)weights->dims[1];
    conv->other_channels = (size_t)weights->dims[0] / conv->group_count;
    double taps = (double)conv->window.position_count * (double)conv->tap_count;
    double gathered =
        taps * (double)x->dims[0] * (double)(conv->group_count * conv->image_channels);
    MD_TRY(md_run_spend(run, taps));
    MD_TRY(md_run_spend_on_terms(run, gathered * (2 + (double)conv->other_channels)));
    const int64_t dims[] = {(int64_t)(conv->image_channels * conv->tap_count), POSITIONS_AT_ONCE};
    MD_TRY(md_tensor_create(run->scratch, MD_FLOAT64, 2, dims, &conv->patches));
    MD_NEW(run->scratch, conv->offsets, conv->tap_count * POSITIONS_AT_ONCE);
    return md_run_doubles(run, kind == MD_WINDOW_FORWARD ? x : y, &conv->image);
}

/* False when there are none left. */
static bool take_next_positions(convolution *conv) {
    conv->first += conv->count;
    size_t left = conv->window.position_count - conv->first;
    conv->count = left < POSITIONS_AT_ONCE ? left : POSITIONS_AT_ONCE;
    md_window_offsets(&conv->window, conv->tap_count, conv->first, conv->count, conv->offsets);
    return conv->count > 0;
}

/* A `part` is one group of one item of the batch. */
static double *image_plane(const convolution *conv, size_t part, size_t channel) {
    return conv->image + (part * conv->image_channels + channel) * conv->window.image_count;
}

static md_matrix group_weights(const convolution *conv, size_t part) {
    size_t depth = conv->image_channels * conv->tap_count;
    return md_matrix_at(conv->weights, part % conv->group_count * conv->other_channels * depth,
                        conv->other_channels, depth);
}

static void gather_patches(const convolution *conv, size_t part) {
    double *patch = conv->patches->data;
    for (size_t channel = 0; channel < conv->image_channels; channel++) {
        const double *plane = image_plane(conv, part, channel);
        for (size_t i = 0; i < conv->tap_count * conv->count; i++)
            *patch++ = conv->offsets[i] < 0 ? 0 : plane[conv->offsets[i]];
    }
}

static void apply_weights(const convolution *conv, size_t part, double *sums, md_tensor *y) {
    for (size_t row = 0; row < conv->other_channels; row++) {
        size_t channel = part % conv->group_count * conv->other_channels + row;
        double bias = conv->bias ? md_tensor_float(conv->bias, channel) : 0;
        for (size_t i = 0; i < conv->count; i++)
            sums[row * conv->count + i] = bias;
    }
    md_matrix weights = group_weights(conv, part);
    md_matrix_multiply_add(weights, md_matrix_at(conv->patches, 0, weights.columns, conv->count),
                           sums);
    for (size_t row = 0; row < conv->other_channels; row++) {
        size_t plane = (part * conv->other_channels + row) * conv->window.position_count;
        md_tensor_write_doubles(y, plane + conv->first, conv->count, sums + row * conv->count);
    }
}

/* Linear interpolation along each axis, with zeros outside the image. */
static double sample(const md_window *window, const double *plane, const double *point) {
    double sum = 0;
    for (unsigned corner = 0; corner < 1U << window->rank; corner++) {
        double weight = 1;
        int64_t offset = 0;
        for (int i = 0; i < window->rank && weight != 0; i++) {
            double at = floor(point[i]) + (corner >> i & 1);
            bool is_inside = at >= 0 && at < (double)window->axes[i].image;
            weight *= is_inside ? 1 - fabs(point[i] - at) : 0;
            offset = offset * window->axes[i].image + (is_inside ? (int64_t)at : 0);
        }
        if (weight != 0)
            sum += weight * plane[offset];
    }
    return sum;
}

/* `row` counts the taps of every offset group of every item. */
static double deformed_tap(const md_run *run, const md_window *window, const double *plane,
                           size_t row, size_t position) {
    double point[MOST_DEFORMED_AXES];
    int64_t tap = (int64_t)row;
    int64_t rest = (int64_t)position;
    for (int i = window->rank - 1; i >= 0; i--) {
        const md_window_axis *axis = &window->axes[i];
        size_t shift = (row * (size_t)window->rank + (size_t)i) * window->position_count + position;
        int64_t at = rest % axis->positions * axis->stride + tap % axis->kernel * axis->dilation;
        point[i] = (double)(at - axis->pad_before) + md_tensor_float(run->inputs[2], shift);
        rest /= axis->positions;
        tap /= axis->kernel;
    }
    const md_tensor *mask = md_run_input(run, 4);
    double weight = mask ? md_tensor_float(mask, row * window->position_count + position) : 1;
    return weight * sample(window, plane, point);
}

static void gather_deformed_patches(const md_run *run, const convolution *conv, size_t part) {
    size_t sharing = (size_t)(run->inputs[0]->dims[1] / md_run_int(run, "offset_group"));
    double *patch = conv->patches->data;
    for (size_t channel = 0; channel < conv->image_channels; channel++) {
        size_t first_row = (part * conv->image_channels + channel) / sharing * conv->tap_count;
        for (size_t tap = 0; tap < conv->tap_count; tap++)
            for (size_t i = 0; i < conv->count; i++)
                *patch++ = deformed_tap(run, &conv->window, image_plane(conv, part, channel),
                                        first_row + tap, conv->first + i);
    }
}

static md_status convolve(md_run *run, const md_tensor *x, convolution conv, bool is_deformed,
                          md_tensor *y) {
    MD_TRY(start_convolution(run, MD_WINDOW_FORWARD, x, y, &conv));
    double *sums;
    MD_NEW(run->scratch, sums, conv.other_channels * POSITIONS_AT_ONCE);
    while (take_next_positions(&conv)) {
        for (size_t part = 0; part < (size_t)x->dims[0] * conv.group_count; part++) {
            double corners = (double)conv.patches->count * (1 << conv.window.rank);
            MD_TRY(md_run_spend(run, is_deformed ? corners : 0));
            if (is_deformed)
                gather_deformed_patches(run, &conv, part);
            else
                gather_patches(&conv, part);
            apply_weights(&conv, part, sums, y);
        }
    }
    return MD_OK;
}

md_status md_run_conv(md_run *run, const md_tensor *x, const md_tensor *weights,
                      const md_tensor *bias, md_tensor *y) {
    return convolve(run, x, (convolution){.weights = weights, .bias = bias}, false, y);
}

static md_status infer_conv(md_infer *infer) {
    return md_infer_conv(infer, 1, 2);
}

static md_status run_conv(md_run *run) {
    return md_run_conv(run, run->inputs[0], run->inputs[1], md_run_input(run, 2), run->outputs[0]);
}

static md_status infer_deform_conv(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 3, MOST_DEFORMED_AXES + 2));
    MD_TRY(md_infer_conv(infer, 1, 3));
    int64_t groups = md_infer_int(infer, "offset_group");
    MD_TRY(check_groups(md_infer_dim(infer, 0, 1), groups));
    const md_type *y = infer->outputs[0].type;
    if (y->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_dim dims[MD_MAX_RANK];
    memcpy(dims, y->dims, (size_t)y->rank * sizeof *dims);
    dims[1] = md_dim_of(groups);
    for (int axis = 2; axis < y->rank; axis++)
        dims[1] = md_dim_multiply(infer->dims, dims[1], md_infer_dim(infer, 1, axis));
    MD_TRY(md_infer_expect_shape(infer, 4, y->rank, dims));
    dims[1] = md_dim_multiply(infer->dims, dims[1], md_dim_of(y->rank - 2));
    return md_infer_expect_shape(infer, 2, y->rank, dims);
}

static md_status run_deform_conv(md_run *run) {
    convolution conv = {.weights = run->inputs[1], .bias = md_run_input(run, 3)};
    return convolve(run, run->inputs[0], conv, true, run->outputs[0]);
}

static md_status infer_conv_transpose(md_infer *infer) {
    return infer_grouped(infer, MD_WINDOW_TRANSPOSED, 1, 2);
}

static void spread_patches(const convolution *conv, const md_tensor *x, size_t part) {
    size_t position_count = conv->window.position_count;
    md_matrix inputs = {x,
                        part * conv->other_channels * position_count + conv->first,
                        conv->other_channels,
                        conv->count,
                        position_count,
                        1};
    double *patch = conv->patches->data;
    memset(patch, 0, conv->patches->size_bytes);
    md_matrix_multiply_add(md_matrix_transposed(group_weights(conv, part)), inputs, patch);
    for (size_t channel = 0; channel < conv->image_channels; channel++) {
        double *plane = image_plane(conv, part, channel);
        for (size_t i = 0; i < conv->tap_count * conv->count; i++, patch++)
            if (conv->offsets[i] >= 0)
                plane[conv->offsets[i]] += *patch;
    }
}

static md_status run_conv_transpose(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    convolution conv = {.weights = run->inputs[1], .bias = md_run_input(run, 2)};
    MD_TRY(start_convolution(run, MD_WINDOW_TRANSPOSED, x, y, &conv));
    for (size_t i = 0; conv.bias && i < y->count; i++)
        conv.image[i] = md_tensor_float(conv.bias, i / conv.window.image_count % conv.bias->count);
    while (x->count > 0 && take_next_positions(&conv))
        for (size_t part = 0; part < (size_t)x->dims[0] * conv.group_count; part++)
            spread_patches(&conv, x, part);
    md_tensor_write_doubles(y, 0, y->count, conv.image);
    return MD_OK;
}

const md_op_code md_convolution_ops[] = {
    {"onnx.Conv", infer_conv, run_conv},
    {"onnx.ConvTranspose", infer_conv_transpose, run_conv_transpose},
    {"onnx.DeformConv", infer_deform_conv, run_deform_conv},
    {0},
};
