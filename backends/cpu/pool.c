/* MaxPool and AveragePool over one to three axes, in NHWC. */
#include "backends/cpu/loops/pool.h"
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "ir/ops/convolution/window.h"

enum { AXES = 3 };

typedef struct pool {
    md_pool_row row;
    const md_pool_span *spans[AXES];
    size_t depth, height, row_count; /* Of the output. */
    size_t image_count;
    double row_cycles;
} pool;

/* With fewer axes, the first are of size 1. */
static md_status read_axes(const md_task *task, md_window_axis *out_axes) {
    md_window window;
    MD_TRY(md_window_init(&window, task->view, MD_WINDOW_FORWARD, &task->inputs[0]->tensor, NULL,
                          &task->outputs[0]->tensor));
    if (window.rank > AXES)
        return md_decline("it slides along at most %d axes", AXES);
    for (int i = 0, own = window.rank - AXES; i < AXES; i++, own++)
        out_axes[i] = own < 0 ? (md_window_axis){1, 1, 1, 0, 0, 1, 1} : window.axes[own];
    return MD_OK;
}

static md_pool_span span_at(const md_window_axis *axis, int64_t position, bool counts_padding,
                            size_t stride) {
    int64_t start = position * axis->stride - axis->pad_before;
    int64_t first = md_window_taps_before(axis, start, 0);
    int64_t count = md_window_taps_before(axis, start, axis->image) - first;
    int64_t counted =
        counts_padding ? md_window_taps_before(axis, start, axis->image + axis->pad_after) : count;
    return (md_pool_span){(size_t)(start + first * axis->dilation) * stride, (size_t)count,
                          1 / (float)(counted ? counted : 1)};
}

static md_status accept_pool(md_step *step) {
    md_window_axis axes[AXES];
    if (!md_task_output(step->root, 0) || md_task_output(step->root, 1))
        return md_decline("it gives no indices");
    MD_TRY(read_axes(step->root, axes));
    for (int i = 0; i < AXES; i++)
        for (int64_t position = 0; position < axes[i].positions; position++)
            if (span_at(&axes[i], position, false, 1).count == 0)
                return md_decline("a window lies wholly in the padding");
    return MD_OK;
}

/* The loops read float16 themselves, since a copy would cost as much as the pool. */
static bool is_half(const md_step *step) {
    return md_access_tensor(&step->inputs[0])->dtype == MD_FLOAT16;
}

static md_status arrange_pool(md_step *step) {
    step->inputs[0].layout = step->outputs[0].layout = MD_NHWC;
    if (!is_half(step))
        md_floats_reserve(step, 0);
    return MD_OK;
}

static md_status prepare_pool(md_step *step) {
    const md_tensor *x = md_access_tensor(&step->inputs[0]);
    bool counts_padding = md_task_int(step->root, "count_include_pad") != 0;
    md_window_axis axes[AXES];
    pool *pool;
    MD_TRY(read_axes(step->root, axes));
    MD_NEW(step->arena, pool, 1);
    step->state = pool;
    size_t stride = (size_t)x->dims[1];
    pool->row = (md_pool_row){md_task_is(step->root, "onnx.MaxPool"), is_half(step), stride,
                              (size_t)axes[2].positions};
    pool->row_cycles = (double)(pool->row.width * md_ceil_div(stride, 8));
    for (int i = AXES - 1; i >= 0; stride *= (size_t)axes[i--].image) {
        md_pool_span *spans;
        MD_NEW(step->arena, spans, (size_t)axes[i].positions);
        for (int64_t position = 0; position < axes[i].positions; position++)
            spans[position] = span_at(&axes[i], position, counts_padding, stride);
        pool->spans[i] = spans;
        pool->row.tap_strides[i] = (size_t)axes[i].dilation * stride;
        pool->row_cycles *= (double)axes[i].kernel;
    }
    pool->row.across = pool->spans[2];
    pool->image_count = stride;
    pool->depth = (size_t)axes[0].positions;
    pool->height = (size_t)axes[1].positions;
    pool->row_count = (size_t)x->dims[0] * pool->depth * pool->height;
    return MD_OK;
}

static void pool_rows(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const pool *pool = floats->step->state;
    const md_pool_loops *loops = MD_LOOPS(md_step_cpu(floats->step)->isa, md_pooling);
    md_pool_row row = pool->row;
    size_t element_bytes = row.is_half ? 2 : 4;
    for (size_t i = first; i < end; i++) {
        size_t plane = i / pool->height;
        row.depth = pool->spans[0][plane % pool->depth];
        row.height = pool->spans[1][i % pool->height];
        loops->pool((char *)floats->outputs[0] + i * row.width * row.channels * element_bytes,
                    (const char *)floats->inputs[0] +
                        plane / pool->depth * pool->image_count * element_bytes,
                    &row);
    }
}

static md_status launch_pool(const md_step *step) {
    const pool *pool = step->state;
    if (!pool->row.is_half)
        return md_floats_launch(step, pool->row_count, pool->row_cycles, pool_rows);
    md_floats halves = {
        step, {md_access_data(&step->inputs[0])}, {md_access_data(&step->outputs[0])}};
    md_floats_share(&halves, pool->row_count, pool->row_cycles, pool_rows);
    return MD_OK;
}

const md_kernel md_cpu_pool_kernels[] = {
    {"pool", "onnx.MaxPool onnx.AveragePool", MD_CPU_FLOATS | MD_CPU_BYTES, .accept = accept_pool,
     .arrange = arrange_pool, .prepare = prepare_pool, .launch = launch_pool},
    {0},
};
