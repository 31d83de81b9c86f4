/* Convolutions with one channel in each group, over one or two axes. */
#include "backends/cpu/dense/depthwise.h"

#include "backends/cpu/kernels.h"

enum {
    MOST_EXACT_TAPS = (1 << 24) / (255 * 255), /* A float holds any sum of so many byte products. */
    MOST_STRETCH = 256, /* Pixels, so that threads can share one long line. */
};

typedef struct phase {
    md_conv_phase sizes;
    size_t weights_start;
} phase;

typedef struct depthwise {
    md_dense dense;
    md_conv conv;
    size_t tap_stride;
    phase *phases;
} depthwise;

static md_status accept(md_step *step) {
    md_conv conv;
    MD_TRY(md_conv_accept(step, &conv));
    if (conv.inputs != 1 || conv.outputs != 1)
        return md_decline("it is not depthwise");
    if (conv.groups == 1 && conv.axes[2].kernel >= (size_t)md_step_cpu(step)->lanes)
        return md_decline("its one channel is faster with the lanes along the window");
    if (!md_conv_axis_is_trivial(&conv.axes[0]))
        return md_decline("it has three spatial axes");
    if (step->accumulator == MD_INT32 && md_conv_taps(conv.axes) > MOST_EXACT_TAPS)
        return md_decline("its window is too large");
    /* The loops pass over the padding, as a transposed convolution should and a plain one not. */
    if (!conv.is_transposed)
        MD_TRY(md_conv_accept_padding(step->root, &conv));
    return MD_OK;
}

static md_status arrange(md_step *step) {
    depthwise *state;
    MD_NEW(step->arena, state, 1);
    md_dense *dense = &state->dense;
    md_conv *conv = &state->conv;
    MD_TRY(md_conv_init(dense, step, conv));
    dense->staging.in_pairs = false;
    dense->ending.has_float_sums = true;
    state->tap_stride = md_round_up(conv->groups, (size_t)md_step_cpu(step)->lanes);
    MD_NEW(step->arena, state->phases, conv->phase_count);
    for (size_t i = 0; i < conv->phase_count; i++) {
        phase *phase = &state->phases[i];
        phase->sizes = md_conv_phase_at(conv, i);
        md_matrix_map map = phase->sizes.weights;
        map.columns = conv->groups;
        map.column_stride = phase->sizes.group_stride;
        MD_TRY(md_dense_add_matrix(dense, step, map, state->tap_stride, &phase->weights_start));
    }
    md_dense_arrange(dense, step);
    return MD_OK;
}

typedef struct job {
    const depthwise *state;
    md_dense_launch begun;
    const phase *phase;
    size_t stretches; /* In a line. */
} job;

md_depthwise_line md_depthwise_line_at(const md_depthwise_image *image, size_t y) {
    const md_conv_axis *down = &image->axes[1], *along = &image->axes[2];
    size_t row_words = along->input * image->channels;
    md_depthwise_line line = {.row_stride = down->dilation * row_words,
                              .width = along->input,
                              .pixel_stride = image->channels,
                              .tap_stride = image->tap_stride,
                              .kernel = along->kernel,
                              .stride = along->stride,
                              .dilation = along->dilation,
                              .start = -along->pad,
                              .count = along->positions,
                              .channels = image->channels};
    size_t first_tap = 0, first_row = image->first_row;
    for (size_t tap = down->kernel; tap-- > 0;) {
        size_t row = y * down->stride + tap * down->dilation - (size_t)down->pad; /* It may wrap. */
        if (row < down->input) {
            line.row_count++;
            first_tap = tap;
            first_row = row;
        }
    }
    line.input = image->rows + (first_row - image->first_row) * row_words;
    line.weights = image->weights + first_tap * line.kernel * line.tap_stride;
    return line;
}

static void convolve_stretch(const job *job, size_t item, size_t y, size_t first, size_t end) {
    const md_conv_phase *phase = &job->phase->sizes;
    const md_target *target = job->begun.target;
    size_t channels = job->state->conv.groups, stride = phase->output_strides[3];
    size_t item_words = phase->axes[1].input * phase->axes[2].input * channels;
    md_depthwise_image image = {phase->axes, channels, job->state->tap_stride,
                                job->begun.packed + job->phase->weights_start,
                                job->begun.input + item * item_words};
    const md_depthwise_line whole = md_depthwise_line_at(&image, y);
    _Alignas(64) float buffer[MD_BUFFER_FLOATS];
    size_t most_channels = target->finish ? md_least(channels, MD_BUFFER_COLUMNS / 2) : channels;
    size_t most_pixels = target->finish ? MD_BUFFER_FLOATS / most_channels : end - first;
    size_t start =
        phase->output_start + item * phase->output_strides[0] + y * phase->output_strides[2];
    for (size_t channel = 0; channel < channels; channel += most_channels) {
        for (size_t x = first; x < end; x += most_pixels) {
            md_depthwise_line line = whole;
            line.input += channel;
            line.weights += channel;
            line.start += (ptrdiff_t)(x * line.stride);
            line.count = md_least(most_pixels, end - x);
            line.channels = md_least(most_channels, channels - channel);
            md_sum_block block = {
                start + x * stride + channel, stride, line.count, channel, line.channels, buffer};
            line.sums = md_target_sums(target, &block);
            MD_LOOPS(job->begun.cpu->isa, md_depthwise)->line(&line);
            md_target_finish(target, &block);
        }
    }
}

static void convolve_stretches(void *context, size_t first, size_t end, int thread) {
    const job *job = context;
    size_t height = job->phase->sizes.axes[1].positions,
           width = job->phase->sizes.axes[2].positions;
    for (size_t i = first; i < end; i++) {
        size_t line = i / job->stretches, x = i % job->stretches * MOST_STRETCH;
        convolve_stretch(job, line / height, line % height, x, md_least(x + MOST_STRETCH, width));
    }
}

static md_status launch(const md_step *step) {
    const depthwise *state = step->state;
    job job = {state, md_dense_begin(step)};
    for (size_t i = 0; i < state->conv.phase_count; i++) {
        job.phase = &state->phases[i];
        const md_conv_axis *axes = job.phase->sizes.axes;
        job.stretches = md_ceil_div(axes[2].positions, MOST_STRETCH);
        size_t vectors = md_ceil_div(state->conv.groups, (size_t)job.begun.cpu->lanes) *
                         md_least(axes[2].positions, MOST_STRETCH);
        md_cpu_parallel(job.begun.cpu, state->conv.batch * axes[1].positions * job.stretches,
                        (double)vectors * (double)(md_conv_taps(axes) + 3), convolve_stretches,
                        &job);
    }
    return MD_OK;
}

const md_kernel md_cpu_depthwise_kernels[] = {
    {"conv_depthwise", "onnx.Conv onnx.ConvTranspose onnx.ConvInteger onnx.QLinearConv", 0, 3, true,
     NULL, accept, arrange, md_dense_prepare, launch},
    {0},
};
