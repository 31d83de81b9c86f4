#include "backends/cpu/dense/geometry.h"

#include "ir/ops/convolution/window.h"

enum {
    MOST_PHASES = 4096,
    MOST_INTERLEAVED_CHANNELS = 7, /* Staging takes so few from NCHW as fast as a transposition. */
};

bool md_conv_axis_is_trivial(const md_conv_axis *axis) {
    return axis->input == 1 && axis->positions == 1 && axis->kernel == 1 && axis->pad == 0;
}

md_status md_conv_measure(const md_task *task, md_conv *conv) {
    const md_tensor *x = &task->inputs[0]->tensor, *y = &task->outputs[0]->tensor;
    const md_tensor *weights = &task->inputs[md_task_is(task, "onnx.QLinearConv") ? 3 : 1]->tensor;
    md_window window;
    *conv = (md_conv){md_task_is(task, "onnx.ConvTranspose"), (size_t)x->dims[0],
                      (size_t)md_task_int(task, "group"), .phase_count = 1};
    conv->inputs = (size_t)x->dims[1] / conv->groups;
    conv->outputs = (size_t)y->dims[1] / conv->groups;
    MD_TRY(md_window_init(&window, task->view,
                          conv->is_transposed ? MD_WINDOW_TRANSPOSED : MD_WINDOW_FORWARD, x,
                          weights, y));
    int free_axes = MD_CONV_AXES;
    for (int i = window.rank - 1; i >= 0; i--) {
        const md_window_axis *given = &window.axes[i];
        md_conv_axis axis = {(size_t)x->dims[i + 2], (size_t)y->dims[i + 2],  (size_t)given->kernel,
                             (size_t)given->stride,  (size_t)given->dilation, given->pad_before};
        if (md_conv_axis_is_trivial(&axis))
            continue;
        if (!free_axes)
            return md_decline("it has more than %d spatial axes", MD_CONV_AXES);
        conv->axes[--free_axes] = axis;
        if (conv->is_transposed)
            conv->phase_count *= md_least(axis.stride, axis.positions);
    }
    while (free_axes)
        conv->axes[--free_axes] = (md_conv_axis){1, 1, 1, 1, 1, 0};
    return conv->phase_count > MOST_PHASES ? md_decline("its strides are too large") : MD_OK;
}

size_t md_conv_taps(const md_conv_axis *axes) {
    return axes[0].kernel * axes[1].kernel * axes[2].kernel;
}

md_status md_conv_accept(md_step *step, md_conv *out_conv) {
    MD_TRY(md_conv_measure(step->root, out_conv));
    MD_TRY(md_operands_accept(step, md_conv_taps(out_conv->axes) * out_conv->inputs));
    return md_ending_accept(step);
}

static size_t common_divisor(size_t a, size_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Input i meets output i * stride + t * dilation - pad through tap t. The taps that reach the
 * outputs at `offset` within a stride lie evenly, and are taken from the last to the first. */
static md_conv_axis transposed_axis(const md_conv_axis *whole, size_t offset, size_t *out_last_tap,
                                    size_t *out_tap_step) {
    ptrdiff_t stride = (ptrdiff_t)whole->stride, reach = (ptrdiff_t)offset + whole->pad;
    size_t shared = common_divisor(whole->stride, whole->dilation);
    md_conv_axis axis = {whole->input, md_ceil_div(whole->positions - offset, whole->stride), 0, 1,
                         whole->dilation / shared};
    *out_last_tap = 0;
    *out_tap_step = whole->stride / shared;
    for (size_t tap = 0; tap < whole->kernel; tap++) {
        ptrdiff_t distance = (ptrdiff_t)(tap * whole->dilation) - reach;
        if (distance % stride == 0) {
            axis.kernel++;
            axis.pad = distance / stride;
            *out_last_tap = tap;
        }
    }
    return axis;
}

md_conv_phase md_conv_phase_at(const md_conv *conv, size_t index) {
    md_conv_phase phase = {0};
    md_matrix_map *weights = &phase.weights;
    size_t taps = 1, output_stride = conv->groups * conv->outputs;
    for (int i = MD_CONV_AXES - 1; i >= 0; i--) {
        const md_conv_axis *whole = &conv->axes[i];
        phase.axes[i] = *whole;
        phase.output_strides[1 + i] = output_stride;
        weights->tap_strides[i] = (ptrdiff_t)taps;
        if (conv->is_transposed) {
            size_t offsets = md_least(whole->stride, whole->positions), last_tap, tap_step;
            phase.axes[i] = transposed_axis(whole, index % offsets, &last_tap, &tap_step);
            phase.output_start += index % offsets * output_stride;
            phase.output_strides[1 + i] *= whole->stride;
            weights->start += last_tap * taps;
            weights->tap_strides[i] *= -(ptrdiff_t)tap_step;
            index /= offsets;
        }
        weights->taps[i] = phase.axes[i].kernel;
        taps *= whole->kernel;
        output_stride *= whole->positions;
    }
    phase.output_strides[0] = output_stride;
    phase.group_stride = conv->inputs * conv->outputs * taps;
    weights->columns = conv->outputs;
    weights->channels = conv->inputs;
    weights->column_stride = conv->is_transposed ? taps : conv->inputs * taps;
    weights->channel_stride = conv->is_transposed ? conv->outputs * taps : taps;
    return phase;
}

static bool reads_padding(const md_conv *conv) {
    for (size_t index = 0; index < conv->phase_count; index++) {
        md_conv_phase phase = md_conv_phase_at(conv, index);
        for (const md_conv_axis *axis = phase.axes; axis < phase.axes + MD_CONV_AXES; axis++) {
            size_t last =
                (axis->positions - 1) * axis->stride + (axis->kernel - 1) * axis->dilation;
            if (axis->kernel && (axis->pad > 0 || last - (size_t)axis->pad >= axis->input))
                return true;
        }
    }
    return false;
}

static bool is_finite(const md_tensor *tensor) {
    /* The exponent lies in the last two bytes. */
    size_t size_bytes = md_dtype_bits(tensor->dtype) / 8;
    uint16_t exponent = tensor->dtype == MD_FLOAT16 ? 0x7c00 : 0x7f80;
    for (size_t end = size_bytes; end <= tensor->size_bytes; end += size_bytes) {
        uint16_t top;
        memcpy(&top, (const char *)tensor->data + end - sizeof top, sizeof top);
        if ((top & exponent) == exponent)
            return false;
    }
    return true;
}

md_status md_conv_accept_padding(const md_task *task, const md_conv *conv) {
    const md_array *weights = task->inputs[1];
    if (!md_dtype_is_float(task->inputs[0]->tensor.dtype) || !reads_padding(conv) ||
        (weights->is_constant && is_finite(&weights->tensor)))
        return MD_OK;
    return md_decline("its windows overhang the image, and its weights may be infinite");
}

static bool has_one_order(const md_tensor *image) {
    return image->dims[1] == 1 || image->count == (size_t)(image->dims[0] * image->dims[1]);
}

md_status md_conv_init(md_dense *dense, md_step *step, md_conv *out_conv) {
    MD_TRY(md_conv_measure(step->root, out_conv));
    md_dense_init(dense, step, out_conv->groups * out_conv->outputs, 1);
    md_access *x = dense->operands.x.values.access, *y = &step->outputs[0];
    md_staging *staging = &dense->staging;
    staging->has_channels_first = x->layout == MD_ROW_MAJOR && !has_one_order(&x->array->tensor) &&
                                  x->array->tensor.dims[1] <= MOST_INTERLEAVED_CHANNELS;
    x->layout = staging->has_channels_first ? MD_ROW_MAJOR : MD_NHWC;
    y->layout = has_one_order(&y->array->tensor) ? MD_ROW_MAJOR : MD_NHWC;
    staging->batch = out_conv->batch;
    staging->groups = out_conv->groups;
    staging->group_channels = out_conv->inputs;
    for (int i = 0; i < MD_CONV_AXES; i++)
        staging->sizes[i] = staging->padded[i] = out_conv->axes[i].input;
    return MD_OK;
}
