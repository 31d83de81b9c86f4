/* GaussianBlur, Laplacian and Sobel, alone or two at once. The layout stays. */
#include "backends/filter_weights.h"
#include "backends/gpu/kernels/program.h"
#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_filter_source[];

enum { TILE_WIDTH = 32, TILE_HEIGHT = 8, MOST_REACH = 16, WIDEST = 2 * MOST_REACH + 1 };

/* The kernel always has two stages. For a lone filter, the first multiplies by 1. */
typedef struct stages {
    int64_t sizes[2], pads[2], borders[2];
    int64_t heights[3], widths[3]; /* Before, between and after. */
    size_t weight_count;
    float weights[WIDEST * WIDEST + 1];
} stages;

static int64_t reach_of(const md_task *task) {
    return md_task_int(task, "kernel_size") / 2;
}

static void set_picture(stages *stages, int index, const md_array *array) {
    stages->heights[index] = array->tensor.dims[2];
    stages->widths[index] = array->tensor.dims[3];
}

static void set_stage(stages *stages, int index, const md_task *task) {
    md_filter_weights filter;
    md_filter_weights_of(task, &filter);
    stages->sizes[index] = filter.size;
    stages->pads[index] = filter.border == MD_BORDER_VALID ? 0 : filter.size / 2;
    stages->borders[index] = filter.border == MD_BORDER_VALID ? MD_BORDER_CONSTANT : filter.border;
    set_picture(stages, index, task->inputs[0]);
    set_picture(stages, index + 1, task->outputs[0]);
    for (int tap = 0; tap < filter.size * filter.size; tap++) {
        double weight = 0;
        for (int term = 0; term < filter.term_count; term++)
            weight += (double)filter.down[term][tap / filter.size] *
                      filter.across[term][tap % filter.size];
        stages->weights[stages->weight_count++] = (float)weight;
    }
}

/* What lies between two filters is not rounded, which only float32 allows. */
static md_status gather(md_step *step) {
    const md_array *x = step->root->inputs[0];
    bool is_taken;
    if (!md_task_is_filter(x->producer) || !md_array_is_private(x, step->root) ||
        x->tensor.dtype != MD_FLOAT32 || reach_of(x->producer) + reach_of(step->root) > MOST_REACH)
        return MD_OK;
    return md_step_take_producer(step, x, &is_taken);
}

static md_status accept(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    if (reach_of(step->root) > MOST_REACH)
        return md_decline("its window is wider than %d", WIDEST);
    step->accumulator = MD_FLOAT32;
    return MD_OK;
}

static md_access *find_picture(const md_step *step) {
    return md_step_find_input(step, step->tasks.items[0]->inputs[0]);
}

static md_status arrange(md_step *step) {
    step->outputs[0].layout = find_picture(step)->layout;
    return MD_OK;
}

static md_status prepare(md_step *step) {
    stages stages = {.sizes = {1}};
    if (step->tasks.count > 1) {
        set_stage(&stages, 0, step->tasks.items[0]);
    } else {
        set_picture(&stages, 0, step->root->inputs[0]);
        stages.weights[stages.weight_count++] = 1;
    }
    set_stage(&stages, 1, step->root);
    md_gpu_view x = md_gpu_view_of(find_picture(step)), y = md_gpu_view_of(&step->outputs[0]);
    int64_t row_tiles = md_gpu_divide_up(y.dims[2], TILE_HEIGHT);
    int64_t column_tiles = md_gpu_divide_up(y.dims[3], TILE_WIDTH);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "filter", &call));
    md_gpu_define(call, "MOST_REACH", MOST_REACH);
    md_gpu_read(call, "x", x.access);
    md_gpu_add_table(call, "weights", MD_FLOAT32, stages.weights, stages.weight_count);
    md_gpu_add_ints(call, "x_strides", x.strides, 4);
    md_gpu_add_ints(call, "y_strides", y.strides, 4);
    md_gpu_add_ints(call, "sizes", stages.sizes, 2);
    md_gpu_add_ints(call, "pads", stages.pads, 2);
    md_gpu_add_ints(call, "borders", stages.borders, 2);
    md_gpu_add_ints(call, "heights", stages.heights, 3);
    md_gpu_add_ints(call, "widths", stages.widths, 3);
    md_gpu_add_divisor(call, "channels", y.dims[1]);
    md_gpu_add_divisor(call, "row_tiles", row_tiles);
    md_gpu_add_divisor(call, "column_tiles", column_tiles);
    md_gpu_add_result(call, step);
    return md_gpu_call_finish(call, md_gpu_filter_source,
                              y.dims[0] * y.dims[1] * row_tiles * column_tiles);
}

const md_kernel md_gpu_filter_kernels[] = {
    {"filter", "filter.GaussianBlur filter.Laplacian filter.Sobel", MD_GPU_FLOATS,
     .takes_epilogue = true, gather, accept, arrange, prepare, md_gpu_launch},
    {0},
};
