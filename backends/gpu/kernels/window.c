#include "backends/gpu/kernels/window.h"

#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_window_source[];

enum { MOST_AXES = 3, MOST_TAPS = 1 << 20 };

static bool is_transposed(const md_step *step) {
    return md_task_is(step->root, "onnx.ConvTranspose");
}

md_status md_gpu_find_window(const md_step *step, md_window *out_window) {
    const md_task *task = step->root;
    const md_array *weights = md_task_input(task, 1);
    MD_TRY(md_window_init(
        out_window, task->view, is_transposed(step) ? MD_WINDOW_TRANSPOSED : MD_WINDOW_FORWARD,
        &task->inputs[0]->tensor, weights ? &weights->tensor : NULL, md_gpu_result(step)));
    if (out_window->rank > MOST_AXES)
        return md_decline("its window has more than %d axes", MOST_AXES);
    double taps = 1;
    for (int i = 0; i < out_window->rank; i++) {
        const md_window_axis *axis = &out_window->axes[i];
        double reach = (double)axis->positions * (double)axis->stride +
                       (double)axis->kernel * (double)axis->dilation + (double)axis->pad_before +
                       (double)axis->pad_after;
        taps *= (double)axis->kernel;
        if (reach >= MD_GPU_MOST_ELEMENTS || taps > MOST_TAPS)
            return md_decline("its window is too large");
    }
    return MD_OK;
}

int64_t md_gpu_count_taps(const md_window *window) {
    int64_t count = 1;
    for (int i = 0; i < window->rank; i++)
        count *= window->axes[i].kernel;
    return count;
}

/* A window of one axis runs as one of two, so that they share a binary. */
static int count_axes(const md_window *window) {
    return window->rank < 2 ? 2 : window->rank;
}

static void list_member(const md_window *window, size_t member, int64_t *out_values) {
    static const md_window_axis single = {1, 1, 1, 0, 0, 1, 1};
    int missing = count_axes(window) - window->rank;
    for (int i = 0; i < count_axes(window); i++) {
        const md_window_axis *axis = i < missing ? &single : &window->axes[i - missing];
        memcpy(&out_values[i], (const char *)axis + member, sizeof *out_values);
    }
}

void md_gpu_add_window_member(md_gpu_call *call, const md_window *window, const char *name,
                              size_t member) {
    int64_t values[MOST_AXES];
    list_member(window, member, values);
    md_gpu_add_ints(call, name, values, count_axes(window));
}

static void add_divisors(md_gpu_call *call, const md_window *window, const char *name,
                         size_t member) {
    int64_t values[MOST_AXES];
    list_member(window, member, values);
    md_gpu_add_divisors(call, name, values, count_axes(window));
}

void md_gpu_add_window(md_gpu_call *call, const md_step *step, const md_window *window) {
    const size_t image = offsetof(md_window_axis, image);
    const size_t positions = offsetof(md_window_axis, positions);
    md_gpu_view x = md_gpu_view_of(&step->inputs[0]);
    int64_t channels = md_gpu_result(step)->dims[1];
    bool is_nhwc = step->outputs[0].layout == MD_NHWC;
    int axis_count = count_axes(window);
    md_gpu_define(call, "AXES", axis_count);
    md_gpu_define(call, "IS_TRANSPOSED", is_transposed(step));
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_int(call, "x_batch_stride", x.strides[0]);
    md_gpu_add_int(call, "x_channel_stride", x.strides[1]);
    md_gpu_add_ints(call, "x_strides", x.strides + x.rank - axis_count, axis_count);
    md_gpu_add_window_member(call, window, "x_sizes", is_transposed(step) ? positions : image);
    add_divisors(call, window, "y_sizes", is_transposed(step) ? image : positions);
    md_gpu_add_divisor(call, "inner_channels", is_nhwc ? channels : 1);
    md_gpu_add_divisor(call, "outer_channels", is_nhwc ? 1 : channels);
    add_divisors(call, window, "taps", offsetof(md_window_axis, kernel));
    add_divisors(call, window, "steps", offsetof(md_window_axis, stride));
    md_gpu_add_window_member(call, window, "dilations", offsetof(md_window_axis, dilation));
    md_gpu_add_window_member(call, window, "pads", offsetof(md_window_axis, pad_before));
    md_gpu_add_int(call, "tap_count", md_gpu_count_taps(window));
    md_text_add(md_gpu_source(call), md_gpu_window_source);
}
