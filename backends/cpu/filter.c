/* A chain of image filters in one pass. Each stage makes a row when the next asks for it, and keeps
 * only as many as that one's window is high. So each applies its own border to its own input, and
 * no picture between two stages is ever stored. The chain may start with RGB2Gray, and may end with
 * MaxMinNormalize, whose extremes are taken from each row as it is made. */
#include "backends/cpu/loops/filter.h"
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/fold.h"
#include "backends/cpu/stretch.h"
#include "backends/filter_weights.h"

enum { MOST_STAGES = 6 };

typedef struct stage {
    md_filter_weights filter; /* Its size is 0 for RGB2Gray. */
    float square[9];          /* A window of size 3 is applied whole. */
    size_t source_height, source_width, width;
    size_t ring_offset, ring_rows; /* Where its rows wait for the next stage. */
} stage;

typedef struct chain {
    const md_filter_loops *loops;
    size_t stage_count;
    stage stages[MOST_STAGES];
    size_t input; /* Among the step's. */
    bool is_interleaved;
    size_t height, row_count; /* Of one plane of the output, and of all. */
    size_t row_room;          /* For the widest row, with its borders. */
    size_t thread_room;       /* A row of zeros, a row to work in, and the rings. */
    double row_cycles;
    md_stretch stretch; /* Without spans if there is none. */
} chain;

/* One thread's way down one plane. */
typedef struct stream {
    const chain *chain;
    const float *source;
    float *room;
    int64_t held[MOST_STAGES][MD_WIDEST_FILTER]; /* The row that each place of each ring has. */
} stream;

static bool is_stretch(const md_task *task) {
    return md_task_is(task, "math.MaxMinNormalize");
}

static md_status gather_chain(md_step *step) {
    bool is_taken = true;
    for (const md_task *task = step->root; is_taken && step->tasks.count < MOST_STAGES;) {
        const md_array *array = task->inputs[0];
        if (md_task_is(task, "color.RGB2Gray") || !md_array_is_private(array, task) ||
            !(md_task_is_filter(array->producer) || md_task_is(array->producer, "color.RGB2Gray")))
            break;
        MD_TRY(md_step_take_producer(step, array, &is_taken));
        task = array->producer;
    }
    return MD_OK;
}

static md_status accept_chain(md_step *step) {
    int axis;
    if (!is_stretch(step->root))
        return MD_OK;
    MD_TRY(md_stretch_first_axis(step->root, &axis));
    return step->tasks.count > 1 && axis <= 2 ? MD_OK : md_decline("it follows no filter");
}

static void add_stage(chain *chain, const md_task *task) {
    const int64_t *dims = task->inputs[0]->tensor.dims;
    stage *stage = &chain->stages[chain->stage_count++];
    md_filter_weights *filter = &stage->filter;
    if (md_task_is_filter(task))
        md_filter_weights_of(task, filter);
    for (int term = 0; filter->size == 3 && term < filter->term_count; term++)
        for (int i = 0; i < 9; i++)
            stage->square[i] += filter->down[term][i / 3] * filter->across[term][i % 3];
    stage->source_height = (size_t)dims[2];
    stage->source_width = (size_t)dims[3];
    stage->width = (size_t)task->outputs[0]->tensor.dims[3];
    if (chain->stage_count > 1)
        stage[-1].ring_rows = (size_t)filter->size;
    chain->row_room = md_most(
        chain->row_room, md_round_up(stage->source_width + (size_t)filter->size, MD_MOST_LANES));
    chain->row_cycles += (double)stage->width * (0.4 + 0.2 * filter->size * filter->term_count);
}

static md_status arrange_chain(md_step *step) {
    const md_tensor *y = md_access_tensor(step->outputs);
    chain *chain;
    MD_NEW(step->arena, chain, 1);
    step->state = chain;
    chain->loops = MD_LOOPS(md_step_cpu(step)->isa, md_filtering);
    for (size_t i = 0; i < step->tasks.count - is_stretch(step->root); i++)
        add_stage(chain, step->tasks.items[i]);
    md_access *input = md_step_find_input(step, step->tasks.items[0]->inputs[0]);
    chain->input = (size_t)(input - step->inputs);
    chain->is_interleaved = chain->stages[0].filter.size == 0 && input->layout == MD_NHWC;
    input->layout = chain->is_interleaved ? MD_NHWC : MD_ROW_MAJOR;
    chain->thread_room = 2 * chain->row_room;
    for (size_t i = 0; i < chain->stage_count; i++) {
        chain->stages[i].ring_offset = chain->thread_room;
        chain->thread_room += chain->stages[i].ring_rows * chain->row_room;
    }
    chain->height = (size_t)y->dims[2];
    chain->row_count = md_tensor_span(y, 0, 3);
    if (is_stretch(step->root)) {
        int axis;
        MD_TRY(md_stretch_first_axis(step->root, &axis));
        size_t count = md_tensor_span(y, 0, axis);
        chain->stretch = (md_stretch){.span_count = count,
                                      .span_length = y->count / count,
                                      .part_count = chain->row_count / count,
                                      .epsilon = md_task_float(step->root, "epsilon")};
    }
    md_floats_reserve(step, chain->thread_room * (size_t)md_step_cpu(step)->threads +
                                (is_stretch(step->root) ? 2 * chain->row_count : 0));
    return MD_OK;
}

static void make_row(stream *stream, size_t index, int64_t row, float *target);

/* A row of what stage `index` reads. */
static const float *source_row(stream *stream, size_t index, int64_t row) {
    const chain *chain = stream->chain;
    if (row < 0)
        return stream->room;
    if (index == 0)
        return stream->source + (size_t)row * chain->stages[0].source_width;
    const stage *before = &chain->stages[index - 1];
    size_t place = (size_t)row % before->ring_rows;
    float *kept = stream->room + before->ring_offset + place * chain->row_room;
    if (stream->held[index - 1][place] != row)
        make_row(stream, index - 1, row, kept);
    stream->held[index - 1][place] = row;
    return kept;
}

static void make_gray(const stream *stream, int64_t row, float *target) {
    static const float weights[] = {0.299F, 0.587F, 0.114F};
    const chain *chain = stream->chain;
    size_t width = chain->stages[0].width, plane = chain->stages[0].source_height * width;
    const float *red = stream->source + (size_t)row * width * (chain->is_interleaved ? 3 : 1);
    if (chain->is_interleaved)
        chain->loops->weigh_triples(target, red, weights, width);
    else
        chain->loops->weigh(target, (const float *[]){red, red + plane, red + 2 * plane}, weights,
                            3, width, false);
}

static float weigh_edge(const stage *stage, const float *const *rows, size_t column) {
    float total = 0;
    for (int i = 0; i < 9; i++) {
        int64_t at =
            md_filter_source(&stage->filter, (int64_t)stage->source_width, (int64_t)column, i % 3);
        total += at < 0 ? 0 : stage->square[i] * rows[i / 3][at];
    }
    return total;
}

static void apply_square(const chain *chain, const stage *stage, const float *const *rows,
                         float *target) {
    bool has_border = stage->filter.border != MD_BORDER_VALID;
    const float *taps[9];
    for (int i = 0; stage->source_width > 2 && i < 9; i++)
        taps[i] = rows[i / 3] + i % 3;
    if (stage->source_width > 2)
        chain->loops->weigh(target + has_border, taps, stage->square, 9, stage->source_width - 2,
                            false);
    if (has_border) {
        target[0] = weigh_edge(stage, rows, 0);
        target[stage->width - 1] = weigh_edge(stage, rows, stage->width - 1);
    }
}

static void apply_terms(const stream *stream, const stage *stage, const float *const *rows,
                        float *target) {
    const md_filter_weights *filter = &stage->filter;
    const md_filter_loops *loops = stream->chain->loops;
    int64_t width = (int64_t)stage->source_width;
    int reach = filter->border == MD_BORDER_VALID ? 0 : filter->size / 2;
    float *padded = stream->room + stream->chain->row_room, *middle = padded + reach;
    const float *taps[MD_WIDEST_FILTER];
    for (int i = 0; i < filter->size; i++)
        taps[i] = padded + i;
    for (int term = 0; term < filter->term_count; term++) {
        loops->weigh(middle, rows, filter->down[term], (size_t)filter->size, (size_t)width, false);
        for (int i = 0; i < reach; i++) {
            int64_t left = md_filter_source(filter, width, 0, i);
            int64_t right = md_filter_source(filter, width, width - 1, reach + 1 + i);
            padded[i] = left < 0 ? 0 : middle[left];
            middle[width + i] = right < 0 ? 0 : middle[right];
        }
        loops->weigh(target, taps, filter->across[term], (size_t)filter->size, stage->width,
                     term > 0);
    }
}

/* The rows of one window are so near each other that they never share a place in a ring. */
static void make_row(stream *stream, size_t index, int64_t row, float *target) {
    const stage *stage = &stream->chain->stages[index];
    const float *rows[MD_WIDEST_FILTER];
    for (int i = 0; i < stage->filter.size; i++)
        rows[i] = source_row(
            stream, index, md_filter_source(&stage->filter, (int64_t)stage->source_height, row, i));
    if (stage->filter.size == 0)
        make_gray(stream, row, target);
    else if (stage->filter.size == 3)
        apply_square(stream->chain, stage, rows, target);
    else
        apply_terms(stream, stage, rows, target);
}

static float *extremes_in(const md_floats *floats) {
    const chain *chain = floats->step->state;
    return floats->work + chain->thread_room * (size_t)md_step_cpu(floats->step)->threads;
}

static void make_rows(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const chain *chain = floats->step->state;
    const md_fold_loops *folds = MD_LOOPS(md_step_cpu(floats->step)->isa, md_folding);
    size_t last = chain->stage_count - 1, width = chain->stages[last].width;
    size_t plane_count = chain->stages[0].source_height * chain->stages[0].source_width *
                         (chain->stages[0].filter.size == 0 ? 3 : 1);
    stream stream;
    stream.chain = chain;
    stream.room = floats->work + chain->thread_room * (size_t)thread;
    memset(stream.room, 0, chain->row_room * sizeof(float));
    for (size_t i = first; i < end; i++) {
        size_t row = i % chain->height;
        for (size_t j = 0; (i == first || row == 0) && j < last; j++)
            memset(stream.held[j], -1, chain->stages[j].ring_rows * sizeof(int64_t));
        stream.source = floats->inputs[chain->input] + i / chain->height * plane_count;
        make_row(&stream, last, (int64_t)row, floats->outputs[0] + i * width);
        if (chain->stretch.span_count)
            folds->extremes(extremes_in(floats) + 2 * i, floats->outputs[0] + i * width, width);
    }
}

static md_status launch_chain(const md_step *step) {
    const chain *chain = step->state;
    md_floats floats;
    md_floats_open(&floats, step);
    md_floats_share(&floats, chain->row_count, chain->row_cycles, make_rows);
    md_stretch stretch = chain->stretch;
    stretch.x = stretch.y = floats.outputs[0];
    stretch.extremes = extremes_in(&floats);
    if (stretch.span_count)
        md_stretch_run(md_step_cpu(step), &stretch);
    md_floats_close(&floats);
    return MD_OK;
}

const md_kernel md_cpu_filter_kernels[] = {
    {"filter_chain",
     "filter.GaussianBlur filter.Laplacian filter.Sobel color.RGB2Gray math.MaxMinNormalize",
     MD_CPU_FLOATS, 1, .gather = gather_chain, .accept = accept_chain, .arrange = arrange_chain,
     .launch = launch_chain},
    {0},
};
