/* RNN, GRU and LSTM. They differ only in their cell, which takes one item of the batch one step. */
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/linear/product.h"
#include "ir/ops/recurrent/activation.h"

#include <inttypes.h>
#include <math.h>

enum { SEQUENCE, WEIGHTS, RECURRENCE, BIAS, LENGTHS, INITIAL_HIDDEN, INITIAL_CELL, PEEPHOLES };
enum { MOST_ACTIVATIONS = 3 };

/* One direction of a layer, at one item of the batch. */
typedef struct layer {
    size_t size; /* Of the hidden state. */
    const md_activation *activations;
    double clip;
    bool is_linear_before_reset, couples_gates;
    const double *recurrence, *recurrence_bias, *peepholes; /* The last two may be NULL. */
    double *hidden, *cell;
    double *spare;
} layer;

typedef struct cell_kind {
    size_t gate_count;
    size_t activation_count;
    const char *activations[MOST_ACTIVATIONS];
    /* `gates` holds the input's share of each gate, and may be overwritten. */
    void (*step)(const layer *layer, double *gates);
} cell_kind;

static double activate(const layer *layer, size_t which, double x) {
    double clipped = x < -layer->clip ? -layer->clip : x > layer->clip ? layer->clip : x;
    return md_activate(&layer->activations[which], clipped);
}

static double recur(const layer *layer, size_t row, const double *state) {
    double sum = layer->recurrence_bias ? layer->recurrence_bias[row] : 0;
    for (size_t i = 0; i < layer->size; i++)
        sum += layer->recurrence[row * layer->size + i] * state[i];
    return sum;
}

static void add_recurrence(const layer *layer, size_t gate_count, double *gates) {
    for (size_t row = 0; row < gate_count * layer->size; row++)
        gates[row] += recur(layer, row, layer->hidden);
}

static void step_rnn(const layer *layer, double *gates) {
    add_recurrence(layer, 1, gates);
    for (size_t i = 0; i < layer->size; i++)
        layer->hidden[i] = activate(layer, 0, gates[i]);
}

static void step_gru(const layer *layer, double *gates) {
    size_t size = layer->size;
    const double *update = gates;
    const double *reset = gates + size;
    double *candidate = gates + 2 * size;
    add_recurrence(layer, 2, gates);
    for (size_t i = 0; i < 2 * size; i++)
        gates[i] = activate(layer, 0, gates[i]);
    for (size_t i = 0; i < size; i++)
        layer->spare[i] = reset[i] * layer->hidden[i];
    for (size_t i = 0; i < size; i++)
        candidate[i] += layer->is_linear_before_reset
                            ? reset[i] * recur(layer, 2 * size + i, layer->hidden)
                            : recur(layer, 2 * size + i, layer->spare);
    for (size_t i = 0; i < size; i++)
        layer->hidden[i] =
            (1 - update[i]) * activate(layer, 1, candidate[i]) + update[i] * layer->hidden[i];
}

static double lstm_gate(const layer *layer, const double *gates, size_t gate, size_t index) {
    size_t row = gate * layer->size + index;
    return activate(
        layer, 0, gates[row] + (layer->peepholes ? layer->peepholes[row] * layer->cell[index] : 0));
}

static void step_lstm(const layer *layer, double *gates) {
    enum { INPUT_GATE, OUTPUT_GATE, FORGET_GATE, CANDIDATE };
    add_recurrence(layer, 4, gates);
    for (size_t i = 0; i < layer->size; i++) {
        double admitted = lstm_gate(layer, gates, INPUT_GATE, i);
        double kept = layer->couples_gates ? 1 - admitted : lstm_gate(layer, gates, FORGET_GATE, i);
        double candidate = activate(layer, 1, gates[CANDIDATE * layer->size + i]);
        layer->cell[i] = kept * layer->cell[i] + admitted * candidate;
        layer->hidden[i] = lstm_gate(layer, gates, OUTPUT_GATE, i) *
                           md_activate(&layer->activations[2], layer->cell[i]);
    }
}

static const cell_kind *kind_of(const md_view *view) {
    static const cell_kind rnn = {1, 1, {"Tanh"}, step_rnn};
    static const cell_kind gru = {3, 2, {"Sigmoid", "Tanh"}, step_gru};
    static const cell_kind lstm = {4, 3, {"Sigmoid", "Tanh", "Tanh"}, step_lstm};
    if (md_str_is(view->def->name, "onnx.RNN"))
        return &rnn;
    return md_str_is(view->def->name, "onnx.GRU") ? &gru : &lstm;
}

static md_status check_weights(md_infer *infer, md_dim directions, md_dim size) {
    if (md_dim_is_constant(size) && (size.value < 1 || size.value > INT32_MAX))
        return md_error(MD_ERR_INVALID, "a hidden size of %" PRId64 " is out of range", size.value);
    md_dim rows =
        md_dim_multiply(infer->dims, size, md_dim_of((int64_t)kind_of(infer->view)->gate_count));
    const md_dim weights[] = {directions, rows, md_infer_dim(infer, SEQUENCE, 2)};
    const md_dim recurrence[] = {directions, rows, size};
    const md_dim bias[] = {directions, md_dim_add(infer->dims, rows, rows)};
    const md_dim peepholes[] = {directions, md_dim_multiply(infer->dims, size, md_dim_of(3))};
    MD_TRY(md_infer_expect_shape(infer, WEIGHTS, 3, weights));
    MD_TRY(md_infer_expect_shape(infer, RECURRENCE, 3, recurrence));
    MD_TRY(md_infer_expect_shape(infer, BIAS, 2, bias));
    return md_infer_expect_shape(infer, PEEPHOLES, 2, peepholes);
}

static md_status infer_recurrent(md_infer *infer) {
    int batch_axis = md_infer_int(infer, "layout") ? 0 : 1;
    md_dim batch = md_infer_dim(infer, SEQUENCE, batch_axis);
    md_dim length = md_infer_dim(infer, SEQUENCE, 1 - batch_axis);
    md_dim directions = md_dim_of(md_infer_attr_is(infer, "direction", "bidirectional") ? 2 : 1);
    md_dim size = md_infer_dim(infer, RECURRENCE, 2);
    if (md_view_attr(infer->view, "hidden_size"))
        MD_TRY(md_infer_agree(infer, "the hidden sizes", &size,
                              md_dim_of(md_infer_int(infer, "hidden_size"))));
    MD_TRY(check_weights(infer, directions, size));
    MD_TRY(md_infer_expect_shape(infer, LENGTHS, 1, &batch));
    md_dim state[] = {directions, directions, size};
    state[batch_axis] = batch;
    for (size_t i = 0; i < 2; i++) {
        MD_TRY(md_infer_expect_shape(infer, INITIAL_HIDDEN + i, 3, state));
        MD_TRY(md_infer_set_shape(infer, 1 + i, 3, state));
    }
    const md_dim batch_first[] = {batch, length, directions, size};
    const md_dim time_first[] = {length, directions, batch, size};
    return md_infer_set_shape(infer, 0, 4, batch_axis == 0 ? batch_first : time_first);
}

typedef struct unrolling {
    md_run *run;
    const cell_kind *kind;
    bool is_batch_first;
    size_t length, batch, direction_count;
    size_t direction;
    double *gates; /* The input's share, for each row of the sequence as it is stored. */
} unrolling;

static md_status walk_item(const unrolling *all, const layer *layer, size_t item) {
    md_run *run = all->run;
    const md_tensor *lengths = md_run_input(run, LENGTHS);
    int64_t length = lengths ? md_tensor_int(lengths, item) : (int64_t)all->length;
    if (length < 0 || (size_t)length > all->length)
        return md_error(MD_ERR_INVALID, "sequence length %" PRId64 " is outside 0 to %zu", length,
                        all->length);
    size_t state_row = all->is_batch_first ? item * all->direction_count + all->direction
                                           : all->direction * all->batch + item;
    double *const states[] = {layer->hidden, layer->cell};
    for (size_t i = 0; i < MD_COUNT_OF(states); i++) {
        memset(states[i], 0, layer->size * sizeof(double));
        /* An item without steps ends with zeros, as in ONNX Runtime. */
        if (md_run_input(run, INITIAL_HIDDEN + i) && length > 0)
            md_tensor_read_doubles(run->inputs[INITIAL_HIDDEN + i], state_row * layer->size,
                                   layer->size, states[i]);
    }
    bool is_reversed = all->direction == 1 || md_run_attr_is(run, "direction", "reverse");
    for (size_t step = 0; step < (size_t)length; step++) {
        size_t time = is_reversed ? (size_t)length - 1 - step : step;
        size_t row = all->is_batch_first ? item * all->length + time : time * all->batch + item;
        size_t result_row = all->is_batch_first
                                ? row * all->direction_count + all->direction
                                : time * all->direction_count * all->batch + state_row;
        all->kind->step(layer, all->gates + row * all->kind->gate_count * layer->size);
        md_tensor_write_doubles(run->outputs[0], result_row * layer->size, layer->size,
                                layer->hidden);
    }
    for (size_t i = 0; i < MD_COUNT_OF(states); i++)
        if (md_run_output(run, 1 + i))
            md_tensor_write_doubles(run->outputs[1 + i], state_row * layer->size, layer->size,
                                    states[i]);
    return MD_OK;
}

/* The part of an input that belongs to the direction at hand; NULL if it is left out. */
static md_status read_direction(const unrolling *all, size_t index, const double **out_values) {
    const md_tensor *tensor = md_run_input(all->run, index);
    *out_values = NULL;
    if (!tensor)
        return MD_OK;
    size_t count = tensor->count / all->direction_count;
    double *values;
    MD_NEW(all->run->scratch, values, count);
    md_tensor_read_doubles(tensor, all->direction * count, count, values);
    *out_values = values;
    return MD_OK;
}

static md_status walk_direction(const unrolling *all, layer *layer) {
    const md_tensor *sequence = all->run->inputs[SEQUENCE];
    size_t width = (size_t)sequence->dims[2];
    size_t rows = all->kind->gate_count * layer->size;
    const double *bias;
    MD_TRY(read_direction(all, RECURRENCE, &layer->recurrence));
    MD_TRY(read_direction(all, PEEPHOLES, &layer->peepholes));
    MD_TRY(read_direction(all, BIAS, &bias));
    layer->recurrence_bias = bias ? bias + rows : NULL;
    for (size_t i = 0; i < all->length * all->batch * rows; i++)
        all->gates[i] = bias ? bias[i % rows] : 0;
    md_matrix weights =
        md_matrix_at(all->run->inputs[WEIGHTS], all->direction * rows * width, rows, width);
    md_matrix_multiply_add(md_matrix_at(sequence, 0, all->length * all->batch, width),
                           md_matrix_transposed(weights), all->gates);
    for (size_t item = 0; item < all->batch; item++)
        MD_TRY(walk_item(all, layer, item));
    return MD_OK;
}

static md_status run_recurrent(md_run *run) {
    unrolling all = {run, kind_of(run->view), md_run_int(run, "layout") != 0};
    all.length = (size_t)run->inputs[SEQUENCE]->dims[all.is_batch_first];
    all.batch = (size_t)run->inputs[SEQUENCE]->dims[!all.is_batch_first];
    all.direction_count = (size_t)run->inputs[RECURRENCE]->dims[0];
    size_t per_direction = all.kind->activation_count;
    md_activation activations[2 * MOST_ACTIVATIONS];
    MD_TRY(md_activations_read(run->view, all.kind->activations, per_direction,
                               per_direction * all.direction_count, activations));
    layer layer = {.size = (size_t)run->inputs[RECURRENCE]->dims[2],
                   .clip = md_attr_float(md_view_attr(run->view, "clip"), INFINITY),
                   .is_linear_before_reset = md_run_int(run, "linear_before_reset") != 0,
                   .couples_gates = md_run_int(run, "input_forget") != 0};
    double per_item =
        (double)run->inputs[WEIGHTS]->count + 4 * (double)run->inputs[RECURRENCE]->count;
    MD_TRY(md_run_spend_on_terms(run, (double)all.length * (double)all.batch * (per_item + 64)));
    MD_NEW(run->scratch, layer.hidden, layer.size);
    MD_NEW(run->scratch, layer.cell, layer.size);
    MD_NEW(run->scratch, layer.spare, layer.size);
    MD_NEW(run->scratch, all.gates, all.length * all.batch * all.kind->gate_count * layer.size);
    for (; all.direction < all.direction_count; all.direction++) {
        layer.activations = activations + all.direction * per_direction;
        MD_TRY(walk_direction(&all, &layer));
    }
    return MD_OK;
}

const md_op_code md_recurrent_ops[] = {
    {"onnx.RNN", infer_recurrent, run_recurrent},
    {"onnx.GRU", infer_recurrent, run_recurrent},
    {"onnx.LSTM", infer_recurrent, run_recurrent},
    {0},
};
