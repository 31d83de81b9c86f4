/* Instance, group and batch norms, in either layout. One pass finds the moments of small chunks,
 * which are then merged in a fixed order, and another applies the result and the epilogue. */
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/norm.h"
#include "backends/cpu/program.h"

#include <math.h>

enum { X, SCALE, BIAS, STORED_MEAN, STORED_VARIANCE };
enum { CHUNK_COUNT = 4096, LEAST_CHUNK_ROWS = 32, MOST_CHUNK_ROWS = 256 };

/* The memory is a list of matrices with a row for each pixel: one for each sample in NHWC, and one
 * of a single column for each channel otherwise. A `line` is one channel of one sample. */
typedef struct channel_norm {
    const md_norm_loops *loops;
    const md_cpu_program *epilogue;
    size_t line_count, channels, rows, columns;
    size_t group_size; /* In channels; 0 where the statistics are stored. */
    size_t chunk_rows, chunk_count;
    float epsilon;
} channel_norm;

/* Each has a value for each line, and the last two have one for each of its chunks. */
typedef struct statistics {
    float *means, *factors, *biases, *chunk_means, *chunk_spreads;
} statistics;

static statistics statistics_in(const md_floats *floats) {
    const channel_norm *norm = floats->step->state;
    float *work = floats->work;
    size_t count = norm->line_count;
    return (statistics){work, work + count, work + 2 * count, work + 3 * count,
                        work + (norm->group_size ? 3 + norm->chunk_count : 3) * count};
}

static md_status accept_norm(md_step *step) {
    const md_task *task = step->root;
    const md_tensor *x = &task->inputs[X]->tensor;
    MD_TRY(md_floats_accept(step));
    if (x->rank < 2)
        return md_decline("it has no channels");
    for (size_t i = 1; i < task->input_count; i++)
        if (task->inputs[i] && task->inputs[i]->tensor.count != (size_t)x->dims[1])
            return md_decline("its parameters are not one for each channel");
    for (size_t i = 1; i < task->output_count; i++)
        if (task->outputs[i])
            return md_decline("it keeps no statistics");
    if (md_task_int(task, "training_mode"))
        return md_decline("it is training");
    if (step->pointwise &&
        (x->dtype != MD_FLOAT32 || step->pointwise->result->tensor.dtype != MD_FLOAT32))
        return md_decline("its epilogue must keep to float32");
    return md_cpu_program_accept(step);
}

static size_t group_size_of(const md_task *task, size_t channels) {
    int64_t groups = md_task_int(task, "groups") + md_task_int(task, "num_groups");
    if (md_task_is(task, "onnx.BatchNormalization"))
        return 0;
    return groups ? channels / (size_t)groups : 1;
}

static md_status arrange_norm(md_step *step) {
    const md_tensor *x = md_access_tensor(&step->inputs[X]);
    channel_norm *norm;
    MD_NEW(step->arena, norm, 1);
    step->state = norm;
    md_cpu_keep_layout(step);
    md_cpu_program_arrange(step);
    step->inputs[X].may_be_overwritten = true;
    for (size_t i = step->root->input_count; i < step->input_count; i++)
        step->inputs[X].may_be_overwritten &= step->inputs[i].array != step->inputs[X].array;
    norm->loops = MD_LOOPS(md_step_cpu(step)->isa, md_norms);
    norm->line_count = md_tensor_span(x, 0, 2);
    norm->channels = (size_t)x->dims[1];
    norm->rows = x->count / norm->line_count;
    norm->columns = step->inputs[X].layout == MD_NHWC || norm->rows == 1 ? norm->channels : 1;
    norm->group_size = group_size_of(step->root, norm->channels);
    norm->chunk_rows = md_most(CHUNK_COUNT / norm->columns, LEAST_CHUNK_ROWS);
    if (norm->columns > 1)
        norm->chunk_rows = md_least(norm->chunk_rows, MOST_CHUNK_ROWS);
    norm->chunk_count = md_ceil_div(norm->rows, norm->chunk_rows);
    norm->epsilon = md_task_float(step->root, "epsilon");
    md_floats_reserve(step, norm->line_count * (norm->group_size ? 3 + 2 * norm->chunk_count : 3));
    return MD_OK;
}

static md_status prepare_norm(md_step *step) {
    return md_cpu_program_compile(step, &((channel_norm *)step->state)->epilogue);
}

typedef struct chunk {
    size_t line; /* Its first. */
    size_t start, rows;
} chunk;

static chunk chunk_at(const channel_norm *norm, size_t index) {
    size_t matrix = index / norm->chunk_count, top = index % norm->chunk_count * norm->chunk_rows;
    return (chunk){matrix * norm->columns, (matrix * norm->rows + top) * norm->columns,
                   md_least(norm->chunk_rows, norm->rows - top)};
}

static void measure_chunks(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const channel_norm *norm = floats->step->state;
    statistics found = statistics_in(floats);
    for (size_t i = first; i < end; i++) {
        chunk chunk = chunk_at(norm, i);
        norm->loops->moments(found.chunk_means + i * norm->columns,
                             found.chunk_spreads + i * norm->columns,
                             floats->inputs[X] + chunk.start, chunk.rows, norm->columns);
    }
}

static void set_line(const md_floats *floats, statistics found, size_t line, float mean,
                     float variance) {
    const channel_norm *norm = floats->step->state;
    size_t given = floats->step->root->input_count, channel = line % norm->channels;
    const float *scale = given > SCALE ? floats->inputs[SCALE] : NULL;
    const float *bias = given > BIAS ? floats->inputs[BIAS] : NULL;
    found.means[line] = mean;
    found.factors[line] = (scale ? scale[channel] : 1) / sqrtf(variance + norm->epsilon);
    found.biases[line] = bias ? bias[channel] : 0;
}

/* The sums are taken about the first chunk's mean, so that they do not cancel. */
static void merge_groups(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const channel_norm *norm = floats->step->state;
    statistics found = statistics_in(floats);
    for (size_t group = first; group < end; group++) {
        size_t first_line = group * norm->group_size, end_line = first_line + norm->group_size;
        double origin = 0, sum = 0, squares = 0, count = (double)(norm->rows * norm->group_size);
        for (size_t line = first_line; line < end_line; line++) {
            size_t column = line % norm->columns, at = (line - column) * norm->chunk_count + column;
            origin = line == first_line ? found.chunk_means[at] : origin;
            for (size_t top = 0; top < norm->rows; top += norm->chunk_rows, at += norm->columns) {
                double rows = (double)md_least(norm->chunk_rows, norm->rows - top);
                double deviation = found.chunk_means[at] - origin;
                sum += rows * deviation;
                squares += found.chunk_spreads[at] + rows * deviation * deviation;
            }
        }
        for (size_t line = first_line; line < end_line; line++)
            set_line(floats, found, line, (float)(origin + sum / count),
                     (float)((squares - sum * sum / count) / count));
    }
}

static void apply_to_chunks(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const channel_norm *norm = floats->step->state;
    statistics found = statistics_in(floats);
    for (size_t i = first; i < end; i++) {
        chunk chunk = chunk_at(norm, i);
        float *y = floats->outputs[0] + chunk.start;
        size_t count = chunk.rows * norm->columns;
        norm->loops->standardize(y, floats->inputs[X] + chunk.start, chunk.rows, norm->columns,
                                 found.means + chunk.line, found.factors + chunk.line,
                                 found.biases + chunk.line);
        if (norm->epilogue)
            md_cpu_program_run(norm->epilogue,
                               &(md_cpu_tile){chunk.start, 1, count, count, y, count});
    }
}

static md_status launch_norm(const md_step *step) {
    const channel_norm *norm = step->state;
    size_t count = norm->line_count / norm->columns * norm->chunk_count;
    double cycles = 20 + 0.3 * (double)(md_least(norm->chunk_rows, norm->rows) * norm->columns);
    md_floats floats;
    md_floats_open(&floats, step);
    if (norm->group_size) {
        md_floats_share(&floats, count, cycles, measure_chunks);
        md_floats_share(&floats, norm->line_count / norm->group_size,
                        (double)(norm->group_size * (30 + 6 * norm->chunk_count)), merge_groups);
    }
    for (size_t line = 0; !norm->group_size && line < norm->line_count; line++)
        set_line(&floats, statistics_in(&floats), line,
                 floats.inputs[STORED_MEAN][line % norm->channels],
                 floats.inputs[STORED_VARIANCE][line % norm->channels]);
    md_floats_share(&floats, count, cycles, apply_to_chunks);
    md_floats_close(&floats);
    return MD_OK;
}

const md_kernel md_cpu_channel_norm_kernels[] = {
    {"channel_norm",
     "nn.InstanceNorm nn.GroupNorm onnx.InstanceNormalization onnx.GroupNormalization "
     "onnx.BatchNormalization",
     MD_CPU_FLOATS, .takes_epilogue = true, .accept = accept_norm, .arrange = arrange_norm,
     .prepare = prepare_norm, .launch = launch_norm},
    {0},
};
