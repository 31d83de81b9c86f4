/* A depthwise convolution with the pointwise one after it, and perhaps one before it, as in a
 * MobileNet. They go through a large image a band of rows at a time, so what lies between them
 * never leaves its thread's cache. The results are those of the separate kernels, bit for bit. */
#include "backends/cpu/dense/blocks.h"
#include "backends/cpu/dense/depthwise.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/sparse.h"

#include <math.h>

enum {
    BAND_BYTES = 96 << 10,
    LEAST_IMAGE_BYTES = 256 << 10, /* A smaller one stays in the cache anyway. */
    MOST_WEIGHTS = 16 << 10,
    LEAST_ROWS_A_THREAD = 7, /* Threads each compute the rows where their shares meet. */
};

typedef struct stage {
    const md_task *task, *clamp; /* The second is NULL, or the Relu or Clip that follows. */
    md_conv conv;
    md_sums sums;
    const float *packed;
} stage;

typedef struct separable {
    stage widen, spread, narrow; /* The first has no task if there is none. */
    md_operands operands;
    md_ending ending;
    md_access *input;
    size_t band_rows, band_count;
    size_t widened_words; /* In a workspace. */
} separable;

/* The start of a thread's scratch. The widened rows follow, then the band that they give. */
typedef struct workspace {
    size_t item, first_row, end_row; /* Of the widened rows. */
    _Alignas(64) float rows[];
} workspace;

static bool read_clamp(const md_task *task, md_sums *sums) {
    float range[] = {md_task_is(task, "onnx.Relu") ? 0 : -INFINITY, INFINITY};
    for (size_t i = 0; i < MD_COUNT_OF(range); i++) {
        const md_tensor *bound = md_task_constant(task, i + 1);
        if (md_task_is(task, "onnx.Clip") && (!bound || bound->count != 1))
            return false;
        range[i] = bound ? (float)md_tensor_float(bound, 0) : range[i];
    }
    *sums = (md_sums){.clamps = true, .low = range[0], .high = range[1]};
    return range[0] <= range[1];
}

static bool read_conv(const md_task *task, stage *stage) {
    stage->task = task;
    if (!md_task_is(task, "onnx.Conv") || task->inputs[0]->tensor.dtype != MD_FLOAT32 ||
        task->inputs[0]->tensor.rank != 4 || !md_task_constant(task, 1) ||
        (md_task_input(task, 2) && !md_task_constant(task, 2)))
        return false;
    md_status refusal = md_conv_measure(task, &stage->conv);
    md_status_free(refusal);
    return !refusal;
}

/* The convolution, with or without a clamp, whose result only `reader` needs. */
static bool read_stage_before(const md_task *reader, stage *stage) {
    const md_array *array = reader->inputs[0];
    const md_task *task = array->producer;
    if (md_task_is(task, "onnx.Relu") || md_task_is(task, "onnx.Clip")) {
        if (!md_array_is_private(array, reader) || !read_clamp(task, &stage->sums))
            return false;
        stage->clamp = reader = task;
        array = task->inputs[0];
    }
    return md_array_is_private(array, reader) && read_conv(array->producer, stage);
}

/* A wide one does better on its own, where it can pass over zeros. */
static bool is_small_pointwise(const md_conv *conv) {
    for (const md_conv_axis *axis = conv->axes; axis < conv->axes + MD_CONV_AXES; axis++)
        if (axis->kernel > 1 || axis->stride > 1 || axis->positions != axis->input)
            return false;
    return conv->groups == 1 && conv->inputs * conv->outputs <= MOST_WEIGHTS &&
           conv->outputs > MD_MOST_THIN_COLUMNS && conv->outputs <= MD_BUFFER_COLUMNS &&
           (conv->inputs % MD_SPARSE_TERMS || conv->outputs < MD_SPARSE_TERMS);
}

static md_status find_stages(const md_step *step, separable *state) {
    const md_conv *spread = &state->spread.conv;
    if (!read_conv(step->root, &state->narrow) || !is_small_pointwise(&state->narrow.conv) ||
        !read_stage_before(step->root, &state->spread) || spread->groups == 1 ||
        spread->inputs != 1 || spread->outputs != 1)
        return md_decline("it is no small pointwise convolution after a depthwise one");
    if (!read_stage_before(state->spread.task, &state->widen) ||
        !is_small_pointwise(&state->widen.conv))
        state->widen = (stage){0};
    const md_task *first = state->widen.task ? state->widen.task : state->spread.task;
    if (first->outputs[0]->tensor.size_bytes / spread->batch < LEAST_IMAGE_BYTES ||
        spread->axes[1].positions < LEAST_ROWS_A_THREAD * (size_t)md_step_cpu(step)->threads)
        return md_decline("its image is small");
    return md_conv_accept_padding(state->spread.task, spread);
}

static md_status gather(md_step *step) {
    separable found = {0};
    MD_TRY(find_stages(step, &found));
    const md_task *tasks[] = {found.spread.clamp, found.spread.task, found.widen.clamp,
                              found.widen.task};
    for (size_t i = 0; i < MD_COUNT_OF(tasks); i++) {
        bool is_taken = true;
        if (tasks[i])
            MD_TRY(md_step_take_producer(step, tasks[i]->outputs[0], &is_taken));
        if (!is_taken)
            return md_decline("its producers may not be fused");
    }
    return MD_OK;
}

static md_status accept(md_step *step) {
    step->accumulator = MD_FLOAT32;
    return step->tasks.count > 1 ? md_ending_accept(step) : md_decline("it stands alone");
}

static md_status arrange(md_step *step) {
    separable *state;
    MD_NEW(step->arena, state, 1);
    step->state = state;
    MD_TRY(find_stages(step, state));
    state->input = md_step_find_input(step, step->tasks.items[0]->inputs[0]);
    state->operands = (md_operands){.x.values.access = state->input,
                                    .bias = {md_task_input(step->root, 2)},
                                    .is_constant = true};
    md_operands_arrange(&state->operands, step);
    state->input->layout = step->outputs[0].layout = MD_NHWC;
    state->ending = (md_ending){&state->operands, state->narrow.conv.outputs, .column_axis = 1};
    md_ending_arrange(&state->ending, step);

    const md_conv *conv = &state->spread.conv;
    const md_conv_axis *down = &conv->axes[1], *along = &conv->axes[2];
    size_t row_words = along->input * conv->groups;
    size_t most_rows = md_most(BAND_BYTES / sizeof(float) / row_words / down->stride, 1);
    state->band_count =
        md_round_up(md_ceil_div(down->positions, most_rows), (size_t)md_step_cpu(step)->threads);
    state->band_count = md_least(state->band_count, down->positions);
    state->band_rows = md_ceil_div(down->positions, state->band_count);
    size_t reach = (state->band_rows - 1) * down->stride + (down->kernel - 1) * down->dilation + 1;
    if (state->widen.task)
        state->widened_words = md_round_up(md_least(reach, down->input) * row_words, MD_MOST_LANES);
    size_t words = state->widened_words + state->band_rows * along->positions * conv->groups;
    md_cpu_reserve_scratch(step, sizeof(workspace) + words * sizeof(float));
    return MD_OK;
}

/* The weights are few, so each plan has its own copy. */
static md_status prepare_stage(md_step *step, stage *stage) {
    const md_cpu *cpu = md_step_cpu(step);
    const md_tensor *bias = md_task_constant(stage->task, 2);
    md_conv_phase phase = md_conv_phase_at(&stage->conv, 0);
    md_matrix_map *map = &phase.weights;
    if (stage->conv.groups > 1) {
        map->columns = stage->conv.groups;
        map->column_stride = phase.group_stride;
    }
    size_t depth = md_packed_depth(map, false),
           padded = md_round_up(map->columns, (size_t)cpu->lanes);
    size_t panel = stage->conv.groups > 1 ? padded : 2 * (size_t)cpu->lanes;
    void *memory;
    MD_TRY(md_memory_create(step->arena, NULL, (depth + 1) * padded * sizeof(float), &memory));
    float *packed = memory, *biases = packed + depth * padded;
    md_weights weights = {md_task_constant(stage->task, 1)->data, MD_FLOAT32};
    for (size_t column = 0; column < padded; column += panel)
        md_pack_panel(cpu, &weights, map, column, md_least(panel, padded - column),
                      packed + column * depth);
    for (size_t i = 0; i < map->columns; i++)
        biases[i] = bias ? (float)md_tensor_float(bias, i) + 0.0F : 0;
    stage->packed = packed;
    stage->sums.bias = biases;
    stage->sums.stride = map->columns;
    return MD_OK;
}

static md_status prepare(md_step *step) {
    separable *state = step->state;
    if (state->widen.task)
        MD_TRY(prepare_stage(step, &state->widen));
    MD_TRY(prepare_stage(step, &state->spread));
    MD_TRY(prepare_stage(step, &state->narrow));
    return md_ending_prepare(&state->ending, step);
}

static void multiply(const md_step *step, const stage *stage, const float *pixels, size_t count,
                     md_sums sums) {
    md_product product = {.rows = count,
                          .depth = stage->conv.inputs,
                          .columns = stage->conv.outputs,
                          .a = pixels,
                          .a_stride = stage->conv.inputs,
                          .b = stage->packed,
                          .sums = sums};
    MD_LOOPS(md_step_cpu(step)->isa, md_products)->multiply[MD_OF_FLOATS](&product);
}

static size_t within_image(const md_conv_axis *axis, size_t padded_place) {
    size_t pad = (size_t)axis->pad;
    return md_least(md_most(padded_place, pad) - pad, axis->input);
}

/* Makes the rows under the windows of lines `y` to `end`, and keeps those that it has already. */
static void widen_rows(const md_step *step, workspace *space, size_t item, size_t y, size_t end) {
    const separable *state = step->state;
    const md_conv_axis *down = &state->spread.conv.axes[1];
    size_t width = state->spread.conv.axes[2].input, row_words = width * state->widen.conv.outputs;
    size_t first_row = within_image(down, y * down->stride);
    size_t end_row =
        within_image(down, (end - 1) * down->stride + (down->kernel - 1) * down->dilation + 1);
    size_t kept = 0;
    if (space->item == item && space->first_row <= first_row && first_row < space->end_row) {
        kept = md_least(space->end_row, end_row) - first_row;
        memmove(space->rows, space->rows + (first_row - space->first_row) * row_words,
                kept * row_words * sizeof(float));
    }
    const float *input = md_access_data(state->input);
    md_sums sums = state->widen.sums;
    sums.at = space->rows + kept * row_words;
    multiply(step, &state->widen,
             input + (item * down->input + first_row + kept) * width * state->widen.conv.inputs,
             (end_row - first_row - kept) * width, sums);
    space->item = item;
    space->first_row = first_row;
    space->end_row = end_row;
}

static void narrow_pixels(const md_step *step, const float *pixels, size_t first, size_t count) {
    const separable *state = step->state;
    const md_target *target = &state->ending.target;
    size_t columns = state->narrow.conv.outputs;
    size_t most = target->finish ? MD_BUFFER_COLUMNS / columns * MD_TILE_ROWS : count;
    _Alignas(64) float buffer[MD_BUFFER_FLOATS];
    for (size_t done = 0; done < count; done += most) {
        md_sum_block block = {
            (first + done) * columns, columns, md_least(most, count - done), 0, columns, buffer};
        multiply(step, &state->narrow, pixels + done * state->narrow.conv.inputs, block.rows,
                 md_target_sums(target, &block));
        md_target_finish(target, &block);
    }
}

static void convolve_band(void *context, size_t index, int thread) {
    const md_step *step = context;
    const separable *state = step->state;
    const md_cpu *cpu = md_step_cpu(step);
    const md_conv *conv = &state->spread.conv;
    size_t height = conv->axes[1].positions, width = conv->axes[2].positions;
    size_t item = index / state->band_count, band = index % state->band_count;
    size_t first = height * band / state->band_count, end = height * (band + 1) / state->band_count;
    workspace *space = md_cpu_scratch(step, thread);
    md_depthwise_image image = {conv->axes, conv->groups,
                                md_round_up(conv->groups, (size_t)cpu->lanes),
                                state->spread.packed};
    if (state->widen.task) {
        widen_rows(step, space, item, first, end);
        image.rows = space->rows;
        image.first_row = space->first_row;
    } else {
        image.rows = (const float *)md_access_data(state->input) +
                     item * conv->axes[1].input * conv->axes[2].input * conv->groups;
    }
    float *spread = space->rows + state->widened_words;
    for (size_t y = first; y < end; y++) {
        md_depthwise_line line = md_depthwise_line_at(&image, y);
        line.sums = state->spread.sums;
        line.sums.at = spread + (y - first) * width * conv->groups;
        MD_LOOPS(cpu->isa, md_depthwise)->line(&line);
    }
    narrow_pixels(step, spread, (item * height + first) * width, (end - first) * width);
}

static md_status launch(const md_step *step) {
    separable *state = step->state;
    const md_cpu *cpu = md_step_cpu(step);
    md_ending_begin(&state->ending);
    for (int thread = 0; thread < cpu->threads; thread++)
        ((workspace *)md_cpu_scratch(step, thread))->item = SIZE_MAX;
    md_pool_run(cpu->pool, state->spread.conv.batch * state->band_count, convolve_band,
                (void *)step);
    return MD_OK;
}

const md_kernel md_cpu_separable_kernels[] = {
    {"conv_separable", "onnx.Conv", MD_DTYPE_BIT(MD_FLOAT32), 4, true, gather, accept, arrange,
     prepare, launch},
    {0},
};
