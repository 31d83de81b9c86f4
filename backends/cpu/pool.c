/* MaxPool and AveragePool over one to three axes. In NHWC a vector holds channels. In a plane it
 * holds neighbours, and a row is pooled first down and then across. */
#include "backends/cpu/loops/pool.h"
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/move.h"
#include "backends/cpu/loops/strips.h"
#include "ir/ops/convolution/window.h"

#include <math.h>

enum { AXES = 3, FEW_CHANNELS = 8, WIDE_PLANE = 48 };

typedef struct pool {
    md_pool_row row;
    const md_pool_span *spans[AXES];
    size_t depth, height, row_count; /* Of the output. */
    size_t image_count;
    double row_cycles;
    bool is_planar;
    md_window_axis across;
    float *weights;  /* Of a plane: those of the spans across. */
    size_t row_room; /* For a row of a plane, with its padding. */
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

static md_status arrange_pool(md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs);
    md_window_axis axes[AXES];
    pool *pool;
    MD_TRY(read_axes(step->root, axes));
    MD_NEW(step->arena, pool, 1);
    step->state = pool;
    md_window_axis across = pool->across = axes[2];
    int64_t reach = (across.kernel - 1) * across.dilation + across.stride;
    bool suits_planes = x->dims[1] < FEW_CHANNELS
                            ? across.image >= FEW_CHANNELS && across.stride <= 2
                            : across.image >= WIDE_PLANE && across.stride == 1;
    pool->is_planar = (step->inputs[0].layout == MD_ROW_MAJOR || x->dims[1] == 1) && suits_planes &&
                      reach <= across.image;
    step->inputs[0].layout = step->outputs[0].layout = pool->is_planar ? MD_ROW_MAJOR : MD_NHWC;
    pool->row_room = pool->is_planar ? (size_t)(across.pad_before + across.image + reach) : 0;
    /* The loops read float16 themselves, since a copy would cost as much as the pool. */
    pool->row.is_half = x->dtype == MD_FLOAT16 && !pool->is_planar;
    if (!pool->row.is_half)
        md_floats_reserve(step, 2 * pool->row_room * (size_t)md_step_cpu(step)->threads);
    return MD_OK;
}

static md_status prepare_pool(md_step *step) {
    const md_tensor *x = md_access_tensor(&step->inputs[0]);
    bool counts_padding = md_task_int(step->root, "count_include_pad") != 0;
    md_window_axis axes[AXES];
    pool *pool = step->state;
    MD_TRY(read_axes(step->root, axes));
    size_t stride = pool->is_planar ? 1 : (size_t)x->dims[1];
    pool->row = (md_pool_row){md_task_is(step->root, "onnx.MaxPool"), pool->row.is_half, stride,
                              (size_t)axes[2].positions};
    pool->row_cycles = (double)(pool->row.width * stride) / 8;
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
    pool->row_count = md_tensor_span(x, 0, pool->is_planar ? 2 : 1) * pool->depth * pool->height;
    MD_NEW(step->arena, pool->weights, pool->row.width);
    for (size_t i = 0; i < pool->row.width; i++)
        pool->weights[i] = pool->spans[2][i].weight;
    return MD_OK;
}

/* Each pass takes a whole row as the channels of one pixel. */
static void pool_planar_row(const pool *pool, md_isa isa, md_pool_row row, float *y, const float *x,
                            float *room) {
    const md_pool_loops *loops = MD_LOOPS(isa, md_pooling);
    const md_pool_span one = {0, 1, 1}, taps = {0, (size_t)pool->across.kernel, 1};
    size_t width = row.width, stride = (size_t)pool->across.stride;
    float *everywhere = stride == 1 ? y : room + pool->row_room;
    row.width = 1;
    row.channels = (size_t)pool->across.image;
    row.across = &one;
    loops->pool(room + pool->across.pad_before, x, &row);
    row.channels = (width - 1) * stride + 1;
    row.depth = row.height = one;
    row.across = &taps;
    loops->pool(everywhere, room, &row);
    if (stride > 1)
        MD_LOOPS(isa, md_move)
            ->plane(y, everywhere, &(md_plane){1, width, sizeof *y, 0, 1, 0, (ptrdiff_t)stride});
    const md_strip sums = {(char *)y, 0, 1}, weights = {(char *)pool->weights, 0, 1};
    if (!row.takes_max)
        MD_LOOPS(isa, md_real_strips)
            ->scalar[MD_SCALAR_MUL](&sums, &sums, &weights, &weights, 1, width);
}

static void pool_rows(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const pool *pool = floats->step->state;
    md_isa isa = md_step_cpu(floats->step)->isa;
    md_pool_row row = pool->row;
    size_t element_bytes = row.is_half ? 2 : 4;
    float *room = pool->is_planar ? floats->work + 2 * pool->row_room * (size_t)thread : NULL;
    for (size_t i = 0; i < pool->row_room; i++)
        room[i] = row.takes_max ? -INFINITY : 0;
    for (size_t i = first; i < end; i++) {
        size_t plane = i / pool->height;
        row.depth = pool->spans[0][plane % pool->depth];
        row.height = pool->spans[1][i % pool->height];
        void *y = (char *)floats->outputs[0] + i * row.width * row.channels * element_bytes;
        const void *x = (const char *)floats->inputs[0] +
                        plane / pool->depth * pool->image_count * element_bytes;
        if (pool->is_planar)
            pool_planar_row(pool, isa, row, y, x, room);
        else
            MD_LOOPS(isa, md_pooling)->pool(y, x, &row);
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
