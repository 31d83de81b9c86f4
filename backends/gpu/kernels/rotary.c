/* nn.RotaryEmbedding and onnx.RotaryEmbedding. */
#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_rotary_source[];

enum { X, COSINES, SINES, POSITIONS, Y, OPERAND_COUNT };

typedef struct rotation {
    md_gpu_view views[OPERAND_COUNT]; /* Each broadcasts to the rows of x. */
    int64_t pairs;
    bool is_per_element;
} rotation;

static bool is_onnx(const md_step *step) {
    return md_task_is(step->root, "onnx.RotaryEmbedding");
}

/* Tables for each token lack the axis of the heads. Where positions pick their rows, the walk goes
 * over the positions instead. */
static md_status spread_over_heads(const md_step *step, md_gpu_view *views) {
    bool has_positions = views[POSITIONS].access;
    for (int i = COSINES; i <= SINES; i++) {
        if (views[i].rank != (has_positions ? 2 : 3))
            return md_decline("its tables have another rank than usual");
        if (has_positions)
            views[i] = (md_gpu_view){views[i].access, 1, {views[i].dims[1]}, {views[i].strides[1]}};
        else
            md_gpu_view_insert(&views[i], 1, 1, 0);
    }
    if (!has_positions)
        return MD_OK;
    if (views[POSITIONS].rank != 2 || step->root->inputs[POSITIONS]->tensor.count == 0 ||
        !md_tensor_same_shape(&step->root->inputs[COSINES]->tensor,
                              &step->root->inputs[SINES]->tensor))
        return md_decline("its positions or tables have another shape than usual");
    md_gpu_view_insert(&views[POSITIONS], 1, 1, 0);
    md_gpu_view_insert(&views[POSITIONS], 3, 1, 0);
    return MD_OK;
}

static md_status describe(const md_step *step, rotation *found) {
    const md_task *task = step->root;
    md_gpu_view *views = found->views;
    for (size_t i = 0; i < Y; i++)
        views[i] = md_gpu_view_input(step, i);
    views[Y] = md_gpu_view_of(&step->outputs[0]);
    if (is_onnx(step) && views[X].rank == 3) {
        MD_TRY(md_gpu_view_unpack_heads(&views[X], md_task_int(task, "num_heads")));
        MD_TRY(md_gpu_view_unpack_heads(&views[Y], md_task_int(task, "num_heads")));
    }
    if (is_onnx(step) || md_task_attr_is(task, "tables", "per_token"))
        MD_TRY(spread_over_heads(step, views));
    else
        views[POSITIONS] = (md_gpu_view){0};
    int64_t width = md_task_int(task, "rotary_embedding_dim");
    width = width ? width : md_gpu_view_size(&views[X], -1);
    found->pairs = width / 2;
    found->is_per_element = md_task_attr_is(task, "tables", "per_element");

    md_gpu_view entries = views[X];
    entries.dims[entries.rank - 1] = found->is_per_element ? width : found->pairs;
    for (int i = COSINES; i <= POSITIONS; i++)
        if (width % 2 != 0 || !md_gpu_view_broadcasts(&views[i], entries.rank, entries.dims))
            return md_decline("its tables do not broadcast to the pairs");
    return MD_OK;
}

static md_status gather(md_step *step) {
    return md_gpu_take_transpose(step, X);
}

static md_status accept(md_step *step) {
    rotation found;
    MD_TRY(md_gpu_accept(step));
    return describe(step, &found);
}

static void add_positions(md_gpu_call *call, const md_step *step) {
    const int64_t *table = step->root->inputs[COSINES]->tensor.dims;
    md_gpu_read(call, "positions", &step->inputs[POSITIONS]);
    md_gpu_add_fault(call);
    md_gpu_add_int(call, "lowest_position", is_onnx(step) ? 0 : -table[0]);
    md_gpu_add_int(call, "position_count", table[0]);
    md_gpu_add_int(call, "table_width", table[1]);
}

static md_status prepare(md_step *step) {
    static const char *const names[][2] = {
        {"x", "x_step"}, {"cosines", "cosine_step"}, {"sines", "sine_step"}};
    rotation found;
    md_gpu_call *call;
    md_gpu_walk rows = {OPERAND_COUNT};
    const md_gpu_view *views = found.views;
    MD_TRY(describe(step, &found));
    for (int axis = -views[X].rank; axis < -1; axis++) {
        int64_t strides[OPERAND_COUNT];
        for (int i = 0; i < OPERAND_COUNT; i++)
            strides[i] = md_gpu_view_stride(&views[i], axis);
        md_gpu_walk_add(&rows, md_gpu_view_size(&views[X], axis), strides);
    }
    MD_TRY(md_gpu_call_create(step, "rotary", &call));
    for (int i = X; i <= SINES; i++) {
        md_gpu_read(call, names[i][0], views[i].access);
        md_gpu_add_int(call, names[i][1], md_gpu_view_stride(&views[i], -1));
    }
    md_gpu_define(call, "HAS_POSITIONS", views[POSITIONS].access != NULL);
    if (views[POSITIONS].access)
        add_positions(call, step);
    md_gpu_write(call, "y", &step->outputs[0]);
    md_gpu_add_walk(call, &rows, "row", 0,
                    (const char *[]){"x_strides", "cosine_strides", "sine_strides",
                                     "position_strides", "y_strides"});
    md_gpu_add_divisor(call, "width", md_gpu_view_size(&views[X], -1));
    md_gpu_add_int(call, "pairs", found.pairs);
    md_gpu_add_int(call, "is_interleaved", md_task_int(step->root, "interleaved") != 0);
    md_gpu_add_int(call, "is_per_element", found.is_per_element);
    return md_gpu_call_each(call, md_gpu_rotary_source, md_gpu_result(step)->count);
}

const md_kernel md_gpu_rotary_kernels[] = {
    {"rotary", "nn.RotaryEmbedding onnx.RotaryEmbedding", MD_GPU_FLOATS, .gather = gather, accept,
     NULL, prepare, md_gpu_launch},
    {0},
};
