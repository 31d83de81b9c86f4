/* Operators that add a border, or take one off. */
#include "ir/ops/movement/pad.h"
#include "ir/ops/axes.h"
#include "ir/ops/families.h"
#include "ir/ops/strided.h"

#include <inttypes.h>

md_pad_mode md_pad_mode_of_name(md_str mode) {
    return md_str_is(mode, "reflect") ? MD_PAD_REFLECT
           : md_str_is(mode, "edge")  ? MD_PAD_EDGE
           : md_str_is(mode, "wrap")  ? MD_PAD_WRAP
                                      : MD_PAD_CONSTANT;
}

md_pad_axis md_pad_place(int64_t size, int64_t before, int64_t after) {
    int64_t first = before < 0 ? -before : 0;
    int64_t length = size - first + (after < 0 ? after : 0);
    return (md_pad_axis){first, length > 0 ? length : 0, before > 0 ? before : 0};
}

int64_t md_pad_source(md_pad_axis axis, md_pad_mode mode, int64_t index) {
    index -= axis.offset;
    if (index >= 0 && index < axis.length)
        return axis.first + index;
    if (mode == MD_PAD_CONSTANT)
        return -1;
    if (mode == MD_PAD_EDGE || axis.length == 1)
        return axis.first + (index < 0 ? 0 : axis.length - 1);
    int64_t period = mode == MD_PAD_WRAP ? axis.length : 2 * (axis.length - 1);
    index = (index % period + period) % period;
    return axis.first + (index < axis.length ? index : period - index);
}

/* The output already holds the constant. */
static md_status copy_padded(md_run *run, const md_pad_axis *axes, md_pad_mode mode) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    if (x->rank == 0)
        return md_run_copy(run);
    for (int axis = 0; axis < x->rank; axis++) {
        if (axes[axis].length == 0)
            return mode == MD_PAD_CONSTANT
                       ? MD_OK
                       : md_error(MD_ERR_INVALID, "axis %d has nothing to repeat", axis);
    }
    int last = x->rank - 1;
    int64_t strides[MD_MAX_RANK], width = y->dims[last];
    md_tensor_strides(x, strides);
    for (int64_t row = 0; row < (int64_t)y->count / width; row++) {
        int64_t from = 0, rest = row;
        for (int axis = last - 1; axis >= 0 && from >= 0; rest /= y->dims[axis--]) {
            int64_t index = md_pad_source(axes[axis], mode, rest % y->dims[axis]);
            from = index < 0 ? -1 : from + index * strides[axis];
        }
        for (int64_t column = 0, count; column < width && from >= 0; column += count) {
            int64_t index = md_pad_source(axes[last], mode, column);
            count = column == axes[last].offset ? axes[last].length : 1;
            if (index >= 0)
                md_tensor_copy_elements(y, (size_t)(row * width + column), x,
                                        (size_t)(from + index), (size_t)count);
        }
    }
    return MD_OK;
}

static void keep_all(const md_tensor *x, md_pad_axis *out_axes) {
    for (int axis = 0; axis < x->rank; axis++)
        out_axes[axis] = md_pad_place(x->dims[axis], 0, 0);
}

static md_status infer_pad(md_infer *infer) {
    enum { LARGEST_PAD_BITS = 48 };
    md_shape shape;
    md_axes axes;
    md_elements pads;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(md_infer_axes(infer, 3, shape.rank, shape.rank, &axes));
    MD_TRY(md_infer_elements(infer, 1, &pads));
    if (md_dim_less(infer->dims, md_dim_of(1), md_infer_count(infer, 2)))
        return md_error(MD_ERR_INVALID, "the constant value must be one element");
    if (!axes.is_known || !pads.is_known)
        return md_infer_set_shape(infer, 0, shape.rank, NULL);
    if (pads.count != 2 * (size_t)axes.count)
        return md_error(MD_ERR_INVALID, "there are %zu pads for %d axes", pads.count, axes.count);
    for (size_t i = 0; i < pads.count; i++) {
        md_dim pad = pads.items[i], *size = &shape.dims[axes.items[i % (size_t)axes.count]];
        int64_t excess = md_dim_is_constant(pad) ? pad.value / ((int64_t)1 << LARGEST_PAD_BITS) : 0;
        if (excess != 0)
            return md_error(MD_ERR_LIMIT, "a pad of %" PRId64 " is too large", pad.value);
        *size = md_dim_add(infer->dims, *size, pad);
    }
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_moved_elements(infer, 1 | 1 << 2);
}

static md_status run_pad(md_run *run) {
    const md_tensor *x = run->inputs[0], *pads = run->inputs[1], *value = md_run_input(run, 2);
    md_axes listed;
    md_pad_axis axes[MD_MAX_RANK];
    md_run_axes(run, 3, x->rank, x->rank, &listed);
    keep_all(x, axes);
    for (size_t i = 0, count = (size_t)listed.count; i < count; i++)
        axes[listed.items[i]] = md_pad_place(x->dims[listed.items[i]], md_tensor_int(pads, i),
                                             md_tensor_int(pads, count + i));
    md_pad_mode mode = md_pad_mode_of_name(md_attr_string(md_view_attr(run->view, "mode")));
    if (mode == MD_PAD_CONSTANT && value && value->count > 0) {
        /* Before version 11 the value is a float32 attribute, whatever the data's type. */
        md_tensor *converted = NULL;
        if (value->dtype != x->dtype)
            MD_TRY(
                md_tensor_of_scalar(run->scratch, x->dtype, md_tensor_float(value, 0), &converted));
        md_tensor_fill(run->outputs[0], converted ? converted : value, 0);
    }
    return copy_padded(run, axes, mode);
}

static md_status infer_center_crop_pad(md_infer *infer) {
    const md_attr *listed = md_view_attr(infer->view, "axes");
    md_shape shape, sizes;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(md_infer_listed_shape(infer, 1, &sizes));
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_axes axes = {0};
    for (size_t i = 0; i < (listed ? listed->count : (size_t)shape.rank); i++)
        MD_TRY(md_axes_add(&axes, listed ? listed->ints[i] : (int64_t)i, shape.rank));
    MD_TRY(md_infer_expect_shape(infer, 1, 1, (md_dim[]){md_dim_of(axes.count)}));
    for (int i = 0; i < axes.count; i++)
        shape.dims[axes.items[i]] = i < sizes.rank ? sizes.dims[i] : md_dim_unknown();
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_status run_center_crop_pad(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_pad_axis axes[MD_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t growth = run->outputs[0]->dims[axis] - x->dims[axis];
        axes[axis] = md_pad_place(x->dims[axis], growth / 2, growth - growth / 2);
    }
    return copy_padded(run, axes, MD_PAD_CONSTANT);
}

/* `border` is left, top, right and bottom. With `scale`, a height and width, the last two go
 * unused. */
static md_status infer_crop(md_infer *infer) {
    const md_attr *margins = md_view_attr(infer->view, "border");
    const md_attr *scale = md_view_attr(infer->view, "scale");
    size_t scale_count = md_attr_count(scale, MD_ATTR_INT);
    if (md_attr_count(margins, MD_ATTR_INT) != 4 || (scale_count != 0 && scale_count != 2))
        return md_error(MD_ERR_INVALID, "border needs four numbers, and scale two");
    md_dim dims[4] = {md_infer_dim(infer, 0, 0), md_infer_dim(infer, 0, 1)};
    for (int i = 0; i < 2; i++) {
        md_dim before = md_dim_of(margins->ints[1 - i]), after = md_dim_of(margins->ints[3 - i]);
        md_dim room = md_dim_subtract(infer->dims, md_infer_dim(infer, 0, 2 + i), before);
        dims[2 + i] =
            scale_count ? md_dim_of(scale->ints[i]) : md_dim_subtract(infer->dims, room, after);
        if (before.value < 0 || after.value < 0 || md_dim_less(infer->dims, room, dims[2 + i]))
            return md_error(MD_ERR_INVALID, "the window does not lie within the image");
    }
    return md_infer_set_shape(infer, 0, 4, dims);
}

static md_status run_crop(md_run *run) {
    const int64_t *margins = md_view_attr(run->view, "border")->ints;
    md_pad_axis axes[4];
    keep_all(run->inputs[0], axes);
    axes[2] = (md_pad_axis){margins[1], run->outputs[0]->dims[2]};
    axes[3] = (md_pad_axis){margins[0], run->outputs[0]->dims[3]};
    return copy_padded(run, axes, MD_PAD_CONSTANT);
}

const md_op_code md_pad_ops[] = {
    {"onnx.Pad", infer_pad, run_pad},
    {"onnx.CenterCropPad", infer_center_crop_pad, run_center_crop_pad},
    {"onnx.Crop", infer_crop, run_crop},
    {0},
};
