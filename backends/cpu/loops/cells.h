/* One step of a recurrent layer's cells, with ONNX's default activations and order of gates. */
#ifndef MD_BACKENDS_CPU_LOOPS_CELLS_H
#define MD_BACKENDS_CPU_LOOPS_CELLS_H

#include "backends/cpu/isa.h"

#include <stddef.h>

/* There is a row for each item of the batch. In it, each gate and each state takes `pitch` floats,
 * which are whole vectors. */
typedef struct md_cells {
    size_t rows, pitch;
    const float *fed; /* The input's share of the gates. */
    size_t fed_stride;
    const float *recurred; /* The hidden state's share; its rows follow one another. */
    float *hidden;
    float *memory;          /* An LSTM's cell, or a GRU's hidden state times its reset gate. */
    const float *peepholes; /* NULL for none. */
    float clip;
    bool couples_gates, is_linear_before_reset;
} md_cells;

typedef struct md_cell_loops {
    void (*rnn)(const md_cells *cells);
    void (*gru_reset)(const md_cells *cells); /* Sets only `memory`. */
    void (*gru)(const md_cells *cells);
    void (*lstm)(const md_cells *cells);
} md_cell_loops;

MD_DECLARE_LOOPS(md_cell_loops, md_recurring);

#endif
