#include "ir/ops/convolution/window.h"

#include <inttypes.h>

/* A product of two such numbers, and a sum of a few products, cannot overflow. */
enum { LARGEST_SETTING = 1 << 30 };

static md_status check_list(const md_view *view, const char *name, int count, int64_t least) {
    const md_attr *list = md_view_attr(view, name);
    size_t found = md_attr_count(list, MD_ATTR_INT);
    if (found != 0 && found != (size_t)count)
        return md_error(MD_ERR_INVALID, "%s has %zu values, and needs %d", name, found, count);
    for (size_t i = 0; i < found; i++)
        if (list->ints[i] < least || list->ints[i] > LARGEST_SETTING)
            return md_error(MD_ERR_INVALID, "%s holds %" PRId64 ", outside %" PRId64 " to %d", name,
                            list->ints[i], least, LARGEST_SETTING);
    return MD_OK;
}

static int64_t setting(const md_view *view, const char *name, int index, int64_t fallback) {
    const md_attr *list = md_view_attr(view, name);
    return (size_t)index < md_attr_count(list, MD_ATTR_INT) ? list->ints[index] : fallback;
}

static bool pads_as(const md_view *view, const char *mode) {
    return md_str_is(md_attr_string(md_view_attr(view, "auto_pad")), mode);
}

static bool pads_to_same(const md_view *view) {
    return pads_as(view, "SAME_UPPER") || pads_as(view, "SAME_LOWER");
}

/* The kernel is 0 where only the weights tell it. */
static md_status read_settings(const md_view *view, int rank, md_window *out_window) {
    MD_TRY(check_list(view, "kernel_shape", rank, 1));
    MD_TRY(check_list(view, "strides", rank, 1));
    MD_TRY(check_list(view, "dilations", rank, 1));
    MD_TRY(check_list(view, "pads", 2 * rank, 0));
    MD_TRY(check_list(view, "output_padding", rank, 0));
    bool has_pads = !pads_to_same(view) && !pads_as(view, "VALID");
    out_window->rank = rank;
    for (int i = 0; i < rank; i++)
        out_window->axes[i] = (md_window_axis){
            .kernel = setting(view, "kernel_shape", i, 0),
            .stride = setting(view, "strides", i, 1),
            .dilation = setting(view, "dilations", i, 1),
            .pad_before = has_pads ? setting(view, "pads", i, 0) : 0,
            .pad_after = has_pads ? setting(view, "pads", rank + i, 0) : 0,
        };
    return MD_OK;
}

static md_dim plus(md_infer *infer, md_dim size, int64_t addend) {
    return md_dim_add(infer->dims, size, md_dim_of(addend));
}

static md_dim forward_size(md_infer *infer, const md_window_axis *axis, md_dim size, md_dim reach) {
    md_dim stride = md_dim_of(axis->stride);
    if (pads_to_same(infer->view))
        return md_dim_floor_divide(infer->dims, plus(infer, size, axis->stride - 1), stride);
    md_dim slack = md_dim_subtract(infer->dims, md_dim_of(axis->pad_after), reach);
    /* Rounding up never adds a window that would start beyond the image. */
    if (md_infer_int(infer, "ceil_mode"))
        slack = md_dim_min(infer->dims, plus(infer, slack, axis->stride - 1), md_dim_of(-1));
    md_dim travel = md_dim_add(infer->dims, plus(infer, size, axis->pad_before), slack);
    return plus(infer, md_dim_floor_divide(infer->dims, travel, stride), 1);
}

static md_dim transposed_size(md_infer *infer, const md_window *window, int index, md_dim size,
                              md_dim reach) {
    const md_window_axis *axis = &window->axes[index];
    /* Some exporters put batch and channels first. */
    size_t given = md_attr_count(md_view_attr(infer->view, "output_shape"), MD_ATTR_INT);
    if (given > 0)
        return md_dim_of(
            setting(infer->view, "output_shape", (int)given - window->rank + index, 0));
    md_dim stretched = md_dim_multiply(infer->dims, size, md_dim_of(axis->stride));
    if (pads_to_same(infer->view))
        return stretched;
    int64_t extra = setting(infer->view, "output_padding", index, 0);
    return plus(infer, md_dim_add(infer->dims, stretched, reach),
                extra - axis->stride - axis->pad_before - axis->pad_after);
}

static md_status check_size(md_dim size, int64_t least, const char *what) {
    if (md_dim_is_constant(size) && (size.value < least || size.value > LARGEST_SETTING))
        return md_error(MD_ERR_INVALID, "%s of %" PRId64 " is outside %" PRId64 " to %d", what,
                        size.value, least, LARGEST_SETTING);
    return MD_OK;
}

/* How far the window reaches along an axis, from its first tap to its last. */
static md_status infer_reach(md_infer *infer, const md_window_axis *axis, md_dim kernel,
                             md_dim *out_reach) {
    if (axis->kernel)
        MD_TRY(md_infer_agree(infer, "the kernel's sizes", &kernel, md_dim_of(axis->kernel)));
    MD_TRY(check_size(kernel, 1, "a kernel size"));
    md_dim gaps = md_dim_multiply(infer->dims, plus(infer, kernel, -1), md_dim_of(axis->dilation));
    *out_reach = plus(infer, gaps, 1);
    return MD_OK;
}

md_status md_infer_window(md_infer *infer, md_window_kind kind, const md_type *weights,
                          md_shape *out_shape) {
    size_t listed = md_attr_count(md_view_attr(infer->view, "kernel_shape"), MD_ATTR_INT);
    if (!weights && listed == 0)
        return md_error(MD_ERR_INVALID, "it has no kernel_shape");
    bool knows_weights = weights && weights->rank != MD_RANK_UNKNOWN;
    int rank = knows_weights ? weights->rank : md_infer_rank(infer, 0);
    if (rank == MD_RANK_UNKNOWN && listed > 0 && listed <= MD_MAX_RANK - 2)
        rank = (int)listed + 2;
    out_shape->rank = rank;
    if (rank == MD_RANK_UNKNOWN)
        return MD_OK;
    if (rank < 3)
        return md_error(MD_ERR_INVALID, "rank %d leaves no axis to slide along", rank);
    MD_TRY(md_infer_expect_rank(infer, 0, rank, rank));
    md_window window;
    MD_TRY(read_settings(infer->view, rank - 2, &window));
    size_t given = md_attr_count(md_view_attr(infer->view, "output_shape"), MD_ATTR_INT);
    MD_TRY(check_list(infer->view, "output_shape", given == (size_t)rank ? rank : rank - 2, 0));
    out_shape->dims[0] = md_infer_dim(infer, 0, 0);
    out_shape->dims[1] = md_infer_dim(infer, 0, 1);
    for (int i = 0; i < window.rank; i++) {
        md_dim size = md_infer_dim(infer, 0, i + 2);
        md_dim reach;
        MD_TRY(check_size(size, 0, "an input size"));
        MD_TRY(infer_reach(infer, &window.axes[i],
                           knows_weights ? weights->dims[i + 2] : md_dim_unknown(), &reach));
        out_shape->dims[i + 2] = kind == MD_WINDOW_FORWARD
                                     ? forward_size(infer, &window.axes[i], size, reach)
                                     : transposed_size(infer, &window, i, size, reach);
        MD_TRY(check_size(out_shape->dims[i + 2], 0, "an output size"));
        /* Runtimes disagree here: some give nothing, and some one window that overhangs. */
        if (md_dim_is(out_shape->dims[i + 2], 0) && md_dim_is_constant(size) && size.value > 0)
            return md_error(MD_ERR_INVALID, "no window fits along axis %d", i + 2);
    }
    return MD_OK;
}

/* Pads by as much as the windows overhang the image. */
static void derive_pads(md_window_axis *axis, int64_t extra, bool pads_more_after) {
    int64_t covered =
        (axis->positions - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
    int64_t total = covered + extra > axis->image ? covered + extra - axis->image : 0;
    axis->pad_before = pads_more_after ? total / 2 : total - total / 2;
    axis->pad_after = total - axis->pad_before;
}

md_status md_window_init(md_window *window, const md_view *view, md_window_kind kind,
                         const md_tensor *x, const md_tensor *weights, const md_tensor *y) {
    MD_TRY(read_settings(view, x->rank - 2, window));
    const md_tensor *image = kind == MD_WINDOW_FORWARD ? x : y;
    const md_tensor *positions = kind == MD_WINDOW_FORWARD ? y : x;
    window->image_count = md_tensor_span(image, 2, image->rank);
    window->position_count = md_tensor_span(positions, 2, positions->rank);
    bool has_shape = md_attr_count(md_view_attr(view, "output_shape"), MD_ATTR_INT) > 0;
    for (int i = 0; i < window->rank; i++) {
        md_window_axis *axis = &window->axes[i];
        axis->image = image->dims[i + 2];
        axis->positions = positions->dims[i + 2];
        if (weights)
            axis->kernel = weights->dims[i + 2];
        if (has_shape || pads_to_same(view))
            derive_pads(axis, setting(view, "output_padding", i, 0), pads_as(view, "SAME_UPPER"));
    }
    return MD_OK;
}

static int64_t offset_of(const md_window *window, int64_t tap, int64_t position) {
    int64_t offset = 0;
    int64_t stride = 1;
    for (int i = window->rank - 1; i >= 0; i--) {
        const md_window_axis *axis = &window->axes[i];
        int64_t at = position % axis->positions * axis->stride +
                     tap % axis->kernel * axis->dilation - axis->pad_before;
        if (at < 0 || at >= axis->image)
            return -1;
        offset += at * stride;
        stride *= axis->image;
        position /= axis->positions;
        tap /= axis->kernel;
    }
    return offset;
}

void md_window_offsets(const md_window *window, size_t tap_count, size_t first, size_t count,
                       int64_t *offsets) {
    for (size_t tap = 0; tap < tap_count; tap++)
        for (size_t i = 0; i < count; i++)
            offsets[tap * count + i] = offset_of(window, (int64_t)tap, (int64_t)(first + i));
}
