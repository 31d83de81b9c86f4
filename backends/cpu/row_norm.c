/* Norms along rows of memory, and softmax. Each row is read from memory once. */
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/norm.h"

#include <math.h>

enum { SOFTMAX_BAND = 64, WIDEST_LRN = 1024 };

static const md_norm_loops *loops_of(const md_step *step) {
    return MD_LOOPS(md_step_cpu(step)->isa, md_norms);
}

/* The axes that a norm spans: the last few, or else the channels alone, which NHWC puts last. */
typedef struct span {
    int first, end;
} span;

static md_status find_span(const md_task *task, span *out_span) {
    int rank = task->inputs[0]->tensor.rank;
    const md_attr *listed = md_view_attr(task->view, "axes");
    if (listed) {
        md_axes axes = {0};
        *out_span = (span){rank, 0};
        for (size_t i = 0; i < listed->count; i++) {
            MD_TRY(md_axes_add(&axes, listed->ints[i], rank));
            out_span->first = axes.items[i] < out_span->first ? axes.items[i] : out_span->first;
        }
        out_span->end = out_span->first + axes.count;
    } else {
        int axis = md_axis_of(md_task_int(task, "axis"), rank);
        *out_span = (span){axis, md_task_is(task, "onnx.LpNormalization") ? axis + 1 : rank};
    }
    if (out_span->end == rank || (out_span->first == 1 && out_span->end == 2))
        return MD_OK;
    return md_decline("its axes are neither the last nor the channels");
}

static bool fills_span(const md_tensor *parameter, const md_tensor *x, span span) {
    bool fills = parameter->rank <= x->rank;
    for (int axis = 0, own = parameter->rank - x->rank; fills && axis < x->rank; axis++, own++)
        fills = (own < 0 ? 1 : parameter->dims[own]) ==
                (axis >= span.first && axis < span.end ? x->dims[axis] : 1);
    return fills;
}

static md_status accept_norm(md_step *step) {
    const md_task *task = step->root;
    const md_tensor *x = &task->inputs[0]->tensor;
    md_dtype computed = md_dtype_of_code(md_task_int(task, "compute_dtype"));
    span span;
    MD_TRY(md_floats_accept(step));
    MD_TRY(find_span(task, &span));
    if (computed && computed != MD_FLOAT32 && computed != x->dtype)
        return md_decline("it computes in float32");
    if (md_task_is(task, "onnx.LpNormalization") && md_task_int(task, "p") != 2)
        return md_decline("it has only the L2 norm");
    if (md_task_output(task, 1) || md_task_output(task, 2))
        return md_decline("it keeps no statistics");
    for (size_t i = 1; i < task->input_count; i++)
        if (task->inputs[i] && !fills_span(&task->inputs[i]->tensor, x, span))
            return md_decline("its scale or bias is not one for each element of a row");
    return MD_OK;
}

static md_row_norm read_norm(const md_task *task, size_t columns) {
    float epsilon = md_task_float(task, "epsilon");
    md_row_norm norm = {columns, .weight = 1, .least_square = -INFINITY, .least_norm = -INFINITY};
    if (md_task_is(task, "onnx.LpNormalization") || md_task_attr_is(task, "guard", "zero"))
        norm.keeps_zeros = true;
    else if (md_task_attr_is(task, "guard", "max_norm"))
        norm.least_norm = epsilon;
    else if (md_task_attr_is(task, "guard", "max_square"))
        norm.least_square = epsilon;
    else if (md_task_attr_is(task, "guard", "add_norm"))
        norm.outer_epsilon = epsilon;
    else if (!md_task_attr_is(task, "guard", "none"))
        norm.inner_epsilon = epsilon;
    if (!md_task_is(task, "nn.L2Normalize") && !md_task_is(task, "onnx.LpNormalization"))
        norm.weight = 1 / (float)columns;
    norm.is_centered =
        md_task_is(task, "nn.LayerNorm") || md_task_is(task, "onnx.LayerNormalization");
    return norm;
}

static md_status arrange_norm(md_step *step) {
    const md_tensor *x = md_access_tensor(&step->inputs[0]);
    span span;
    MD_TRY(find_span(step->root, &span));
    md_cpu_want_row_major(step);
    if (span.end != x->rank)
        step->inputs[0].layout = step->outputs[0].layout = MD_NHWC;
    step->inputs[0].may_be_overwritten = true;
    md_floats_reserve(step, 0);
    md_row_norm norm = read_norm(step->root, md_tensor_span(x, span.first, span.end));
    MD_NEED(step->state = md_arena_copy(step->arena, &norm, 1, sizeof norm));
    return MD_OK;
}

static void normalize_rows(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const md_row_norm *norm = floats->step->state;
    size_t start = first * norm->columns;
    loops_of(floats->step)
        ->normalize_rows(norm, floats->outputs[0] + start, floats->inputs[0] + start, end - first,
                         floats->inputs[1], floats->inputs[2]);
}

static md_status launch_norm(const md_step *step) {
    size_t columns = ((const md_row_norm *)step->state)->columns;
    return md_floats_launch(step, md_access_tensor(&step->inputs[0])->count / columns,
                            30 + 0.5 * (double)columns, normalize_rows);
}

typedef struct softmax {
    md_lanes lanes;
    size_t band_count;
    bool is_log;
} softmax;

static md_status arrange_softmax(md_step *step) {
    softmax *softmax;
    MD_NEW(step->arena, softmax, 1);
    step->state = softmax;
    md_cpu_keep_layout(step);
    step->inputs[0].may_be_overwritten = true;
    int axis = md_axis_of(md_task_int(step->root, "axis"), md_access_tensor(step->inputs)->rank);
    softmax->lanes = md_cpu_lanes(&step->inputs[0], axis);
    softmax->band_count = md_ceil_div(softmax->lanes.inner, SOFTMAX_BAND);
    softmax->is_log = md_task_is(step->root, "onnx.LogSoftmax");
    md_floats_reserve(step, 0);
    return MD_OK;
}

static void softmax_parts(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const softmax *softmax = floats->step->state;
    const md_norm_loops *loops = loops_of(floats->step);
    size_t length = softmax->lanes.length, inner = softmax->lanes.inner;
    if (inner == 1) {
        loops->softmax_rows(floats->outputs[0] + first * length, floats->inputs[0] + first * length,
                            end - first, length, softmax->is_log);
        return;
    }
    for (size_t part = first; part < end; part++) {
        size_t left = part % softmax->band_count * SOFTMAX_BAND;
        size_t start = part / softmax->band_count * length * inner + left;
        loops->softmax_columns(floats->outputs[0] + start, floats->inputs[0] + start, length,
                               md_least(SOFTMAX_BAND, inner - left), inner, softmax->is_log);
    }
}

static md_status launch_softmax(const md_step *step) {
    const softmax *softmax = step->state;
    size_t each = softmax->lanes.length * md_least(SOFTMAX_BAND, softmax->lanes.inner);
    return md_floats_launch(step, softmax->lanes.outer * softmax->band_count,
                            4 + 1.5 * (double)each, softmax_parts);
}

static md_status accept_lrn(md_step *step) {
    const md_task *task = step->root;
    if (md_task_float(task, "alpha") >= 0 && md_task_float(task, "bias") >= 0 &&
        md_task_float(task, "beta") > 0 && md_task_int(task, "size") <= WIDEST_LRN)
        return MD_OK;
    return md_decline("its window is very wide, or a coefficient is not positive");
}

static size_t squares_count(const md_step *step) {
    return (size_t)md_access_tensor(step->inputs)->dims[1] +
           ((const md_damping *)step->state)->size;
}

static md_status arrange_lrn(md_step *step) {
    const md_task *task = step->root;
    size_t size = (size_t)md_task_int(task, "size");
    const md_damping damping = {size, md_task_float(task, "bias"),
                                md_task_float(task, "alpha") / (float)size,
                                md_task_float(task, "beta")};
    MD_NEED(step->state = md_arena_copy(step->arena, &damping, 1, sizeof damping));
    if (md_access_tensor(step->inputs)->rank > 2)
        step->inputs[0].layout = step->outputs[0].layout = MD_NHWC;
    step->inputs[0].may_be_overwritten = true;
    md_floats_reserve(step, squares_count(step) * (size_t)md_step_cpu(step)->threads);
    return MD_OK;
}

static void damp_pixels(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const md_step *step = floats->step;
    size_t channels = (size_t)md_access_tensor(step->inputs)->dims[1];
    float *squares = floats->work + squares_count(step) * (size_t)thread;
    memset(squares, 0, squares_count(step) * sizeof *squares);
    for (size_t at = first * channels; at < end * channels; at += channels)
        loops_of(step)->damp(floats->outputs[0] + at, floats->inputs[0] + at, squares, channels,
                             step->state);
}

static md_status launch_lrn(const md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs);
    return md_floats_launch(step, x->count / (size_t)x->dims[1], 4 * (double)x->dims[1],
                            damp_pixels);
}

const md_kernel md_cpu_row_norm_kernels[] = {
    {"row_norm",
     "nn.LayerNorm nn.RMSNorm nn.L2Normalize onnx.LayerNormalization onnx.RMSNormalization "
     "onnx.LpNormalization",
     MD_CPU_FLOATS, .accept = accept_norm, .arrange = arrange_norm, .launch = launch_norm},
    {"softmax", "nn.Softmax onnx.Softmax onnx.LogSoftmax", MD_CPU_FLOATS,
     .arrange = arrange_softmax, .launch = launch_softmax},
    {"lrn", "onnx.LRN", MD_CPU_FLOATS, .accept = accept_lrn, .arrange = arrange_lrn,
     .launch = launch_lrn},
    {0},
};
