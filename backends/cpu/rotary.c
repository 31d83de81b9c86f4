/* Rotary embedding, one row of the last axis at a time. */
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/attention.h"

#include <inttypes.h>

enum { X, COSINES, SINES, POSITIONS, MOST_AXES = 8 };

/* The rows' axes, and the strides along them of both tables, or of the positions that pick their
 * rows. */
typedef struct rotary {
    md_rotation rotation;
    size_t width; /* Of a row. What lies after the pairs is copied. */
    int rank;
    int64_t sizes[MOST_AXES], strides[MOST_AXES];
} rotary;

static md_status read_by_token(const md_task *task, rotary *rotary) {
    const md_tensor *x = &task->inputs[X]->tensor, *table = &task->inputs[COSINES]->tensor;
    const md_array *positions = md_task_input(task, POSITIONS);
    const md_tensor *tokens = positions ? &positions->tensor : table;
    int64_t heads = md_task_int(task, "num_heads"), strides[3];
    bool is_packed = x->rank == 3 && heads > 0;
    if ((x->rank != 4 && !is_packed) || table->rank != (positions ? 2 : 3) || tokens->rank < 2 ||
        (positions && tokens->rank != 2))
        return md_decline("its tables are not by batch and position");
    int length_axis = is_packed ? 1 : 2;
    md_cpu_broadcast_strides(tokens, tokens->rank, strides);
    rotary->rank = 3;
    memcpy(rotary->sizes, x->dims, 3 * sizeof *x->dims);
    rotary->strides[0] = strides[0];
    rotary->strides[length_axis] = strides[1];
    if (is_packed) {
        rotary->sizes[2] = heads;
        rotary->width /= (size_t)heads;
    }
    if ((strides[0] && tokens->dims[0] != x->dims[0]) ||
        (strides[1] && tokens->dims[1] != x->dims[length_axis]))
        return md_decline("its tables widen its input");
    return MD_OK;
}

static md_status read_rotary(const md_task *task, rotary *rotary) {
    const md_tensor *x = &task->inputs[X]->tensor, *table = &task->inputs[COSINES]->tensor;
    bool is_onnx = md_task_is(task, "onnx.RotaryEmbedding");
    bool is_per_element = md_task_attr_is(task, "tables", "per_element");
    if (x->rank > MOST_AXES || table->rank == 0 || table->rank > x->rank ||
        !md_tensor_same_shape(table, &task->inputs[SINES]->tensor))
        return md_decline("its tables do not fit its input alike");
    size_t columns = (size_t)table->dims[table->rank - 1];
    *rotary = (struct rotary){{is_per_element ? columns / 2 : columns,
                               md_task_int(task, "interleaved") != 0, is_per_element},
                              (size_t)x->dims[x->rank - 1],
                              x->rank - 1};
    if (!is_onnx && 2 * rotary->rotation.pairs != rotary->width)
        return md_decline("its tables broadcast along the last axis");
    if (is_onnx || md_task_attr_is(task, "tables", "per_token"))
        return read_by_token(task, rotary);
    if (md_task_input(task, POSITIONS))
        return md_decline("its positions are not used");
    memcpy(rotary->sizes, x->dims, (size_t)x->rank * sizeof *x->dims);
    md_cpu_broadcast_strides(table, x->rank, rotary->strides);
    return MD_OK;
}

static md_status accept_rotary(md_step *step) {
    rotary rotary;
    return read_rotary(step->root, &rotary);
}

static md_status arrange_rotary(md_step *step) {
    MD_NEED(step->state = md_arena_array(step->arena, 1, sizeof(rotary)));
    md_cpu_want_row_major(step);
    step->inputs[X].may_be_overwritten = step->inputs[X].array != step->inputs[COSINES].array &&
                                         step->inputs[X].array != step->inputs[SINES].array;
    md_floats_reserve(step, 0);
    return read_rotary(step->root, step->state);
}

static void rotate_rows(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const md_step *step = floats->step;
    const rotary *own = step->state;
    const md_attention_loops *loops = MD_LOOPS(md_step_cpu(step)->isa, md_attending);
    const int64_t *positions = (const void *)floats->inputs[POSITIONS];
    size_t turned = 2 * own->rotation.pairs;
    for (size_t row = first; row < end; row++) {
        int64_t at = 0, rest = (int64_t)row;
        for (int axis = own->rank - 1; rest > 0; rest /= own->sizes[axis--])
            at += rest % own->sizes[axis] * own->strides[axis];
        if (positions) {
            at = positions[at];
            at += at < 0 ? md_access_tensor(&step->inputs[COSINES])->dims[0] : 0;
            at *= (int64_t)own->rotation.pairs;
        }
        float *y = floats->outputs[0] + row * own->width;
        const float *x = floats->inputs[X] + row * own->width;
        loops->rotate(&own->rotation, y, x, floats->inputs[COSINES] + at,
                      floats->inputs[SINES] + at);
        if (turned < own->width)
            memmove(y + turned, x + turned, (own->width - turned) * sizeof *y);
    }
}

/* Our operator picks as Gather does, and so counts from the end too. */
static md_status check_positions(const md_step *step) {
    const md_access *access = &step->inputs[POSITIONS];
    const int64_t *positions = md_access_data(access);
    int64_t count = md_access_tensor(&step->inputs[COSINES])->dims[0];
    int64_t least = md_task_is(step->root, "onnx.RotaryEmbedding") ? 0 : -count;
    for (size_t i = 0; i < md_access_tensor(access)->count; i++)
        if (positions[i] < least || positions[i] >= count)
            return md_error(MD_ERR_INVALID, "position %" PRId64 " is outside the cache",
                            positions[i]);
    return MD_OK;
}

static md_status launch_rotary(const md_step *step) {
    size_t width = ((const rotary *)step->state)->width;
    if (md_task_input(step->root, POSITIONS))
        MD_TRY(check_positions(step));
    return md_floats_launch(step, md_access_tensor(step->inputs)->count / width,
                            30 + 0.4 * (double)width, rotate_rows);
}

const md_kernel md_cpu_rotary_kernels[] = {
    {"rotary", "nn.RotaryEmbedding onnx.RotaryEmbedding", MD_CPU_FLOATS, .accept = accept_rotary,
     .arrange = arrange_rotary, .launch = launch_rotary},
    {0},
};
