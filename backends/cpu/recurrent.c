/* RNN, GRU and LSTM. The input's share of the gates is one product for the whole sequence. Then
 * each step is one product with the hidden state, and one pass over the gates, each of which is
 * padded to whole vectors. */
#include "backends/cpu/floats.h"
#include "backends/cpu/gemm.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/cells.h"
#include "backends/cpu/loops/move.h"

#include <inttypes.h>
#include <math.h>

enum { SEQUENCE, WEIGHTS, RECURRENCE, BIAS, LENGTHS, INITIAL_HIDDEN, INITIAL_CELL, PEEPHOLES };
enum { GRU_GATES = 3, LSTM_GATES = 4, ITEM_ROWS = 12, PACKED_GATES = 0x72656300 };

typedef struct layer {
    const md_cpu *cpu;
    size_t gate_count, size, width, length, batch, directions;
    size_t columns; /* Of all the gates, padded. */
    bool is_batch_first, is_reversed;
    size_t late_columns; /* The last, which a GRU may have to compute after its reset gate. */
    md_cells cells;
    void (*step)(const md_cells *cells);
    size_t item_rows; /* Of the batch, that go through time together. */
    /* By input and direction, in the kernel's own form; NULL where it is fed or left out. */
    const float *packed[PEEPHOLES + 1];
    size_t thread_room;
} layer;

static const size_t parameters[] = {WEIGHTS, RECURRENCE, BIAS, PEEPHOLES};

typedef struct pass {
    md_floats floats;
    const float *packed[PEEPHOLES + 1];
    float *gates, *thread_rooms;
} pass;

static size_t gate_count_of(const md_task *task) {
    return md_task_is(task, "onnx.LSTM")  ? LSTM_GATES
           : md_task_is(task, "onnx.GRU") ? GRU_GATES
                                          : 1;
}

static md_status accept_recurrent(md_step *step) {
    const md_attr *listed = md_view_attr(step->root->view, "activations");
    size_t gate_count = gate_count_of(step->root), each = gate_count == 1 ? 1 : gate_count - 1;
    size_t count = md_attr_count(listed, MD_ATTR_STRING);
    bool is_usual =
        count == 0 || count >= each * (size_t)step->root->inputs[WEIGHTS]->tensor.dims[0];
    for (size_t i = 0; i < count; i++)
        is_usual &= md_str_is(listed->strings[i], each > 1 && i % each == 0 ? "Sigmoid" : "Tanh");
    return is_usual ? MD_OK : md_decline("it has only the default activations");
}

/* The floats that one direction of a parameter takes. */
static size_t packed_count(const layer *layer, size_t input) {
    size_t early = layer->columns - layer->late_columns;
    if (input == WEIGHTS)
        return md_round_up(md_gemm_packed_count(layer->cpu, layer->width, layer->columns),
                           MD_MOST_LANES);
    if (input == RECURRENCE)
        return md_round_up(md_gemm_packed_count(layer->cpu, layer->size, early) +
                               md_gemm_packed_count(layer->cpu, layer->size, layer->late_columns),
                           MD_MOST_LANES);
    return md_round_up(2 * layer->columns, MD_MOST_LANES);
}

static size_t spare_count(const layer *layer) {
    return md_round_up(layer->columns * md_most(layer->width, layer->size), MD_MOST_LANES);
}

static void pack_direction(const layer *layer, size_t input, const float *given, float *spare,
                           float *packed) {
    bool is_matrix = input == WEIGHTS || input == RECURRENCE;
    size_t depth = input == WEIGHTS ? layer->width : is_matrix ? layer->size : 1;
    size_t gate_count = input == BIAS ? 2 * layer->gate_count : is_matrix ? layer->gate_count : 3;
    size_t pitch = layer->cells.pitch;
    float *padded = is_matrix ? spare : packed;
    memset(padded, 0, gate_count * pitch * depth * sizeof(float));
    for (size_t gate = 0; gate < gate_count; gate++)
        memcpy(padded + gate * pitch * depth, given + gate * layer->size * depth,
               layer->size * depth * sizeof(float));
    size_t late = input == RECURRENCE ? layer->late_columns : 0, early = layer->columns - late;
    if (is_matrix)
        md_gemm_pack(layer->cpu, padded, depth, early, 1, depth, packed);
    if (late)
        md_gemm_pack(layer->cpu, padded + early * depth, depth, late, 1, depth,
                     packed + md_gemm_packed_count(layer->cpu, depth, early));
}

static void pack(const md_step *step, size_t input, const float *given, float *spare,
                 float *packed) {
    const layer *layer = step->state;
    size_t each = step->root->inputs[input]->tensor.count / layer->directions;
    for (size_t i = 0; i < layer->directions; i++)
        pack_direction(layer, input, given + i * each, spare,
                       packed + i * packed_count(layer, input));
}

static void read_layer(const md_step *step, layer *layer) {
    const md_task *task = step->root;
    const int64_t *dims = task->inputs[SEQUENCE]->tensor.dims;
    const md_cell_loops *loops = MD_LOOPS(layer->cpu->isa, md_recurring);
    layer->gate_count = gate_count_of(task);
    layer->is_batch_first = md_task_int(task, "layout") != 0;
    layer->is_reversed = md_task_attr_is(task, "direction", "reverse");
    layer->length = (size_t)dims[layer->is_batch_first];
    layer->batch = (size_t)dims[!layer->is_batch_first];
    layer->width = (size_t)dims[2];
    layer->directions = (size_t)task->inputs[RECURRENCE]->tensor.dims[0];
    layer->size = (size_t)task->inputs[RECURRENCE]->tensor.dims[2];
    layer->cells =
        (md_cells){.pitch = md_round_up(layer->size, (size_t)layer->cpu->lanes),
                   .clip = md_attr_float(md_view_attr(task->view, "clip"), INFINITY),
                   .couples_gates = md_task_int(task, "input_forget") != 0,
                   .is_linear_before_reset = md_task_int(task, "linear_before_reset") != 0};
    layer->columns = layer->gate_count * layer->cells.pitch;
    layer->cells.fed_stride = layer->columns * (layer->is_batch_first ? layer->length : 1);
    if (layer->gate_count == GRU_GATES && !layer->cells.is_linear_before_reset)
        layer->late_columns = layer->cells.pitch;
    layer->step = layer->gate_count == LSTM_GATES ? loops->lstm
                  : layer->gate_count == 1        ? loops->rnn
                                                  : loops->gru;
    layer->item_rows = md_task_input(task, LENGTHS) ? 1 : md_least(ITEM_ROWS, layer->batch);
    layer->thread_room =
        md_round_up(layer->item_rows * (layer->columns + 2 * layer->cells.pitch), MD_MOST_LANES);
}

static size_t gates_count(const layer *layer) {
    return md_round_up(layer->length * layer->batch * layer->columns, MD_MOST_LANES);
}

static md_status arrange_recurrent(md_step *step) {
    layer *layer;
    MD_NEW(step->arena, layer, 1);
    step->state = layer;
    layer->cpu = md_step_cpu(step);
    read_layer(step, layer);
    md_cpu_want_row_major(step);
    size_t fed_count = 0;
    for (size_t i = 0; i < MD_COUNT_OF(parameters); i++) {
        const md_array *array = md_task_input(step->root, parameters[i]);
        if (array && array->is_constant)
            step->inputs[parameters[i]].is_packed = true;
        else if (array)
            fed_count += layer->directions * packed_count(layer, parameters[i]);
    }
    md_floats_reserve(step, layer->directions * gates_count(layer) +
                                layer->thread_room * (size_t)layer->cpu->threads + fed_count +
                                (fed_count ? spare_count(layer) : 0));
    return MD_OK;
}

static md_status pack_constant(const md_step *step, size_t input, md_arena *scratch) {
    layer *layer = step->state;
    const md_array *array = step->root->inputs[input];
    md_packing *packing;
    MD_TRY(md_step_packing(step, array,
                           PACKED_GATES + 16 * input + 2 * layer->gate_count + !layer->late_columns,
                           &packing));
    if (!packing->packed) {
        float *given, *spare, *packed;
        MD_NEW(scratch, given, array->tensor.count);
        MD_NEW(scratch, spare, spare_count(layer));
        MD_NEW(packing->arena, packed,
               layer->directions * packed_count(layer, input) + MD_MOST_LANES);
        packed += -(uintptr_t)packed / sizeof(float) % MD_MOST_LANES;
        for (size_t i = 0; i < array->tensor.count; i++)
            given[i] = (float)md_tensor_float(&array->tensor, i);
        pack(step, input, given, spare, packed);
        packing->packed = packed;
    }
    layer->packed[input] = packing->packed;
    return MD_OK;
}

static md_status prepare_recurrent(md_step *step) {
    md_arena scratch;
    md_arena_init(&scratch, step->arena->allocator);
    md_status status = MD_OK;
    for (size_t i = 0; !status && i < MD_COUNT_OF(parameters); i++)
        if (md_task_constant(step->root, parameters[i]))
            status = pack_constant(step, parameters[i], &scratch);
    md_arena_deinit(&scratch);
    return status;
}

static const float *parameter(const pass *pass, size_t input, size_t direction) {
    const float *packed = pass->packed[input];
    return packed ? packed + direction * packed_count(pass->floats.step->state, input) : NULL;
}

static void copy_rows(const layer *layer, size_t rows, float *target, size_t target_stride,
                      const float *source, size_t source_stride) {
    const md_plane plane = {
        rows, layer->size, sizeof(float), (ptrdiff_t)target_stride, 1, (ptrdiff_t)source_stride, 1};
    MD_LOOPS(layer->cpu->isa, md_move)->plane(target, source, &plane);
}

/* Rows of the batch from `item` on, in one direction. */
typedef struct walk {
    size_t direction, item, steps;
    md_cells cells;
    md_gemm early, late;
} walk;

/* Between the states and their initial or final tensors. An item without steps ends with zeros. */
static void move_states(const pass *pass, const walk *walk, bool is_final) {
    const layer *layer = pass->floats.step->state;
    float *const states[] = {walk->cells.hidden, walk->cells.memory};
    size_t stride = layer->size * (layer->is_batch_first ? layer->directions : 1);
    size_t start = walk->item * stride +
                   walk->direction * layer->size * (layer->is_batch_first ? 1 : layer->batch);
    for (size_t i = 0; i < MD_COUNT_OF(states); i++) {
        const float *initial = pass->floats.inputs[INITIAL_HIDDEN + i];
        float *final = pass->floats.outputs[1 + i];
        if (is_final && final)
            copy_rows(layer, walk->cells.rows, final + start, stride, states[i],
                      layer->cells.pitch);
        else if (!is_final && initial && walk->steps > 0)
            copy_rows(layer, walk->cells.rows, states[i], layer->cells.pitch, initial + start,
                      stride);
    }
}

static void start_walk(const pass *pass, size_t index, float *room, walk *walk) {
    const layer *layer = pass->floats.step->state;
    const int32_t *lengths = (const void *)pass->floats.inputs[LENGTHS];
    size_t pitch = layer->cells.pitch, early = layer->columns - layer->late_columns;
    walk->direction = index % layer->directions;
    walk->item = index / layer->directions * layer->item_rows;
    walk->steps = lengths ? (size_t)lengths[walk->item] : layer->length;
    size_t rows = md_least(layer->item_rows, layer->batch - walk->item);
    float *recurred = room + 2 * rows * pitch;
    const float *packed = parameter(pass, RECURRENCE, walk->direction);
    const float *bias = parameter(pass, BIAS, walk->direction);
    walk->cells = layer->cells;
    walk->cells.rows = rows;
    walk->cells.hidden = room;
    walk->cells.memory = room + rows * pitch;
    walk->cells.recurred = recurred;
    walk->cells.peepholes = parameter(pass, PEEPHOLES, walk->direction);
    memset(room, 0, 2 * rows * pitch * sizeof *room);
    walk->early = (md_gemm){rows,     layer->size,    early,
                            room,     pitch,          packed,
                            recurred, layer->columns, bias ? bias + layer->columns : NULL};
    walk->late = (md_gemm){rows,
                           layer->size,
                           layer->late_columns,
                           walk->cells.memory,
                           pitch,
                           packed + md_gemm_packed_count(layer->cpu, layer->size, early),
                           recurred + early,
                           layer->columns,
                           bias ? bias + layer->columns + early : NULL};
}

static void walk_items(void *context, size_t first, size_t end, int thread) {
    const pass *pass = context;
    const layer *layer = pass->floats.step->state;
    size_t time_rows = layer->is_batch_first ? 1 : layer->batch;
    size_t item_rows = layer->is_batch_first ? layer->length : 1;
    size_t y_stride = layer->size * (layer->is_batch_first ? layer->length * layer->directions : 1);
    walk walk;
    for (size_t index = first; index < end; index++) {
        start_walk(pass, index, pass->thread_rooms + layer->thread_room * (size_t)thread, &walk);
        move_states(pass, &walk, false);
        const float *gates = pass->gates + walk.direction * gates_count(layer);
        for (size_t i = 0; i < walk.steps; i++) {
            size_t time = layer->is_reversed || walk.direction == 1 ? walk.steps - 1 - i : i;
            walk.cells.fed = gates + (time * time_rows + walk.item * item_rows) * layer->columns;
            md_gemm_run(layer->cpu, &walk.early);
            if (layer->late_columns) {
                MD_LOOPS(layer->cpu->isa, md_recurring)->gru_reset(&walk.cells);
                md_gemm_run(layer->cpu, &walk.late);
            }
            layer->step(&walk.cells);
            size_t at = (time * layer->directions + walk.direction) * time_rows * layer->size +
                        walk.item * y_stride;
            if (pass->floats.outputs[0])
                copy_rows(layer, walk.cells.rows, pass->floats.outputs[0] + at, y_stride,
                          walk.cells.hidden, layer->cells.pitch);
        }
        move_states(pass, &walk, true);
    }
}

static md_status take_lengths(const pass *pass) {
    const md_step *step = pass->floats.step;
    const layer *layer = step->state;
    const int32_t *lengths = (const void *)pass->floats.inputs[LENGTHS];
    for (size_t i = 0; lengths && i < layer->batch; i++)
        if (lengths[i] < 0 || (size_t)lengths[i] > layer->length)
            return md_error(MD_ERR_INVALID, "sequence length %" PRId32 " is outside 0 to %zu",
                            lengths[i], layer->length);
    if (lengths && pass->floats.outputs[0])
        memset(pass->floats.outputs[0], 0, md_access_tensor(step->outputs)->count * sizeof(float));
    return MD_OK;
}

static md_status launch_recurrent(const md_step *step) {
    const layer *layer = step->state;
    pass pass;
    md_floats_open(&pass.floats, step);
    MD_TRY(take_lengths(&pass));
    pass.gates = pass.floats.work;
    pass.thread_rooms = pass.gates + layer->directions * gates_count(layer);
    float *spare = pass.thread_rooms + layer->thread_room * (size_t)layer->cpu->threads;
    for (size_t i = 0, used = spare_count(layer); i < MD_COUNT_OF(parameters); i++) {
        size_t input = parameters[i];
        pass.packed[input] = layer->packed[input];
        if (!pass.floats.inputs[input])
            continue;
        pack(step, input, pass.floats.inputs[input], spare, spare + used);
        pass.packed[input] = spare + used;
        used += layer->directions * packed_count(layer, input);
    }
    for (size_t i = 0; i < layer->directions; i++)
        md_gemm_run_parallel(layer->cpu, &(md_gemm){layer->length * layer->batch, layer->width,
                                                    layer->columns, pass.floats.inputs[SEQUENCE],
                                                    layer->width, parameter(&pass, WEIGHTS, i),
                                                    pass.gates + i * gates_count(layer),
                                                    layer->columns, parameter(&pass, BIAS, i)});
    double step_cycles =
        100 + (double)(layer->item_rows * layer->columns) * (2 + (double)layer->size / 12);
    md_cpu_parallel(layer->cpu, layer->directions * md_ceil_div(layer->batch, layer->item_rows),
                    step_cycles * (double)layer->length, walk_items, &pass);
    md_floats_close(&pass.floats);
    return MD_OK;
}

const md_kernel md_cpu_recurrent_kernels[] = {
    {"recurrent", "onnx.LSTM onnx.GRU onnx.RNN", MD_CPU_FLOATS, .accept = accept_recurrent,
     .arrange = arrange_recurrent, .prepare = prepare_recurrent, .launch = launch_recurrent},
    {0},
};
