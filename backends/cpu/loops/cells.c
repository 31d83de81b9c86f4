#include "backends/cpu/loops/cells.h"

#include "backends/cpu/loops/simd_math.h"

enum { UPDATE, RESET, PROPOSAL };
enum { INPUT_GATE, OUTPUT_GATE, FORGET_GATE, CANDIDATE };

/* One vector of one row. */
typedef struct place {
    const md_cells *cells;
    const float *fed, *recurred;
    float *hidden, *memory;
    size_t column;
} place;

MD_INLINE md_vec fed(place at, size_t gate) {
    return md_vec_load(at.fed + gate * at.cells->pitch);
}

MD_INLINE md_vec recurred(place at, size_t gate) {
    return md_vec_load(at.recurred + gate * at.cells->pitch);
}

MD_INLINE md_vec clipped(place at, md_vec x) {
    return md_vec_clamp(x, -at.cells->clip, at.cells->clip);
}

MD_INLINE md_vec gate(place at, size_t index) {
    return md_vec_sigmoid(clipped(at, fed(at, index) + recurred(at, index)));
}

MD_INLINE void rnn_cell(place at) {
    md_vec_store(at.hidden, md_vec_tanh(clipped(at, fed(at, 0) + recurred(at, 0))));
}

MD_INLINE void gru_reset_cell(place at) {
    md_vec_store(at.memory, gate(at, RESET) * md_vec_load(at.hidden));
}

MD_INLINE void gru_cell(place at) {
    md_vec share = recurred(at, PROPOSAL), update = gate(at, UPDATE);
    if (at.cells->is_linear_before_reset)
        share *= gate(at, RESET);
    md_vec proposal = md_vec_tanh(clipped(at, fed(at, PROPOSAL) + share));
    md_vec_store(at.hidden, md_vec_fma(1.0F - update, proposal, update * md_vec_load(at.hidden)));
}

MD_INLINE md_vec peeping_gate(place at, size_t index, md_vec cell) {
    md_vec sum = fed(at, index) + recurred(at, index);
    if (at.cells->peepholes)
        sum = md_vec_fma(md_vec_load(at.cells->peepholes + index * at.cells->pitch + at.column),
                         cell, sum);
    return md_vec_sigmoid(clipped(at, sum));
}

MD_INLINE void lstm_cell(place at) {
    md_vec cell = md_vec_load(at.memory), admitted = peeping_gate(at, INPUT_GATE, cell);
    md_vec kept = at.cells->couples_gates ? 1.0F - admitted : peeping_gate(at, FORGET_GATE, cell);
    md_vec candidate = md_vec_tanh(clipped(at, fed(at, CANDIDATE) + recurred(at, CANDIDATE)));
    cell = md_vec_fma(kept, cell, admitted * candidate);
    md_vec_store(at.memory, cell);
    md_vec_store(at.hidden, peeping_gate(at, OUTPUT_GATE, cell) * md_vec_tanh(cell));
}

MD_INLINE void each_cell(const md_cells *given, size_t gate_count, void (*step)(place at)) {
    const md_cells cells = *given;
    for (size_t row = 0; row < cells.rows; row++) {
        size_t start = row * cells.pitch;
        for (size_t i = 0; i < cells.pitch; i += MD_LANES)
            step((place){&cells, cells.fed + row * cells.fed_stride + i,
                         cells.recurred + start * gate_count + i, cells.hidden + start + i,
                         cells.memory + start + i, i});
    }
}

static void rnn(const md_cells *cells) {
    each_cell(cells, 1, rnn_cell);
}

static void gru_reset(const md_cells *cells) {
    each_cell(cells, 3, gru_reset_cell);
}

static void gru(const md_cells *cells) {
    each_cell(cells, 3, gru_cell);
}

static void lstm(const md_cells *cells) {
    each_cell(cells, 4, lstm_cell);
}

const md_cell_loops MD_LOOPS_NAME(md_recurring) = {rnn, gru_reset, gru, lstm};
