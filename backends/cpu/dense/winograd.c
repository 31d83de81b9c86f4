/* Convolutions with small windows by Winograd's method, which needs as little as a quarter of the
 * products. A thread transforms a block of tiles, multiplies them at each point by a chunk of the
 * filters, and transforms the results back, all within its own cache. */
#include "backends/cpu/loops/winograd.h"
#include "backends/cpu/dense/blocks.h"
#include "backends/cpu/dense/geometry.h"
#include "backends/cpu/kernels.h"

#include <math.h>

enum {
    CHUNK_VECTORS = 4,
    MOST_BLOCK_TILES = 5 * MD_TILE_ROWS,
    LEAST_BLOCK_TILES = 2 * MD_TILE_ROWS,
    LINE_FLOATS = 16,
    MOST_ROUGH_CHANNELS = 1024, /* The error grows with them. */
    CHANNELS_AT_ONCE = 8,       /* When packing. */
};

/* Relative to the outputs' size, for six points along two axes. The others do better. */
static const double worst_error = 5e-5;

typedef struct winograd {
    md_dense dense;
    md_conv conv;
    const md_winograd_form *form;
    size_t point_count, tile_height, tile_width; /* Of one tile. */
    size_t tiles_down, tiles_across, tile_count;
    size_t block_count, chunk_count, chunk_columns;
    size_t point_stride; /* Among a block's transformed inputs. */
    float *zeros;        /* A pixel of the padding. */
    double cycles;
} winograd;

/* The start of a thread's scratch. The transformed inputs follow, then the products. */
typedef struct workspace {
    size_t block; /* The one whose inputs it holds. */
    _Alignas(64) float inputs[];
} workspace;

static bool fits(const md_conv *conv, const md_winograd_form *form) {
    for (int i = 1; i < MD_CONV_AXES; i++) {
        const md_conv_axis *axis = &conv->axes[i];
        size_t kernel = i == 2 || form->is_square ? (size_t)form->kernel : 1;
        if (axis->kernel != kernel || axis->stride != 1)
            return false;
    }
    bool is_rough = form->is_square && form->points > 4;
    return md_conv_axis_is_trivial(&conv->axes[0]) &&
           (!is_rough || conv->inputs <= MOST_ROUGH_CHANNELS);
}

/* Weights come from memory at about five bytes a cycle, while the products go on. */
static double product_cycles(const md_cpu *cpu, size_t rows, size_t depth, size_t columns) {
    return fmax(md_product_cycles(cpu, rows, depth, columns),
                (double)depth * (double)columns * 0.8);
}

/* A dilated convolution is a plain one on each set of the pixels that lie a dilation apart. */
static size_t tiles_in_set(const md_conv_axis *axis, size_t tile_size) {
    return md_ceil_div(axis->positions, axis->dilation * tile_size);
}

static size_t tiles_along(const md_conv_axis *axis, size_t tile_size) {
    return md_least(axis->dilation, axis->positions) * tiles_in_set(axis, tile_size);
}

/* Its first output. That of a set's last tile may lie beyond the image. */
static size_t tile_start(const md_conv_axis *axis, size_t tile_size, size_t index) {
    if (axis->dilation == 1)
        return index * tile_size;
    size_t count = tiles_in_set(axis, tile_size);
    return index / count + index % count * tile_size * axis->dilation;
}

static size_t outputs_from(const md_conv_axis *axis, size_t start) {
    return start < axis->positions ? md_ceil_div(axis->positions - start, axis->dilation) : 0;
}

static void set_form(winograd *state, const md_cpu *cpu, const md_winograd_form *form) {
    const md_conv *conv = &state->conv;
    state->form = form;
    state->tile_width = (size_t)form->points - (size_t)form->kernel + 1;
    state->tile_height = form->is_square ? state->tile_width : 1;
    state->point_count = (size_t)form->points * (size_t)(form->is_square ? form->points : 1);
    state->tiles_down = tiles_along(&conv->axes[1], state->tile_height);
    state->tiles_across = tiles_along(&conv->axes[2], state->tile_width);
    state->tile_count = conv->batch * state->tiles_down * state->tiles_across;
    size_t vectors = md_ceil_div(conv->inputs + conv->outputs, (size_t)cpu->lanes);
    state->cycles = (double)state->point_count *
                    (1.1 * product_cycles(cpu, state->tile_count, conv->inputs, conv->outputs) +
                     4.0 * (double)state->tile_count * (double)vectors);
}

/* The fastest form, if any beats the direct way. It must not depend on the number of threads. */
static bool choose_form(winograd *state, const md_cpu *cpu) {
    const md_conv *conv = &state->conv;
    const md_winograd_form *forms = MD_LOOPS(cpu->isa, md_winograd)->forms, *best = NULL;
    size_t pixels = conv->batch * conv->axes[1].positions * conv->axes[2].positions;
    double least =
        product_cycles(cpu, pixels, md_conv_taps(conv->axes) * conv->inputs, conv->outputs);
    for (const md_winograd_form *form = forms; form < forms + MD_WINOGRAD_FORMS; form++) {
        if (!fits(conv, form))
            continue;
        set_form(state, cpu, form);
        if (state->cycles < least) {
            least = state->cycles;
            best = form;
        }
    }
    if (best)
        set_form(state, cpu, best);
    return best;
}

static md_status accept(md_step *step) {
    const md_cpu *cpu = md_step_cpu(step);
    winograd trial;
    MD_TRY(md_conv_accept(step, &trial.conv));
    if (!step->root->inputs[1]->is_constant || trial.conv.groups > 1 ||
        trial.conv.inputs < (size_t)cpu->lanes || trial.conv.outputs <= MD_MOST_THIN_COLUMNS ||
        !choose_form(&trial, cpu))
        return md_decline("Winograd's method would not be faster");
    double allowed;
    if (!md_task_tolerance(step->root, step->root->outputs[0]->tensor.dtype, &allowed) ||
        allowed < worst_error)
        return md_decline("its precision profile allows less than Winograd's error");
    return MD_OK;
}

static size_t chunk_width(const winograd *state, size_t first_column) {
    size_t padded = state->dense.matrices.items[0].padded_columns;
    return md_least(state->chunk_columns, padded - first_column);
}

/* Each chunk has a packed matrix for each point, so the weights are read in the order they lie. */
static void pack_panel(const md_step *step, const md_weights *weights, size_t column,
                       float *packed) {
    const winograd *state = step->state;
    const md_cpu *cpu = md_step_cpu(step);
    const md_packed_matrix *matrix = &state->dense.matrices.items[0];
    size_t channels = state->conv.inputs, within = column % state->chunk_columns;
    size_t width = md_least(matrix->panel_columns, matrix->padded_columns - column);
    float *panel = packed + ((column - within) * state->point_count + within) * channels;
    for (size_t channel = 0; channel < channels; channel += CHANNELS_AT_ONCE) {
        float taps[5 * 5 * CHANNELS_AT_ONCE * 2 * MD_MOST_LANES];
        md_matrix_map map = matrix->map;
        map.start += channel * map.channel_stride;
        map.channels = md_least(CHANNELS_AT_ONCE, channels - channel);
        md_pack_panel(cpu, weights, &map, column, width, taps);
        MD_LOOPS(cpu->isa, md_winograd)
            ->transform_weights(state->form, taps, map.channels * width, panel + channel * width,
                                chunk_width(state, column - within) * channels);
    }
}

static size_t block_start(const winograd *state, size_t block) {
    /* Whole strips of rows, where there are many. */
    size_t unit = state->tile_count / 2 > MOST_BLOCK_TILES ? MD_TILE_ROWS : 1;
    size_t units = md_ceil_div(state->tile_count, unit);
    return md_least(units * block / state->block_count * unit, state->tile_count);
}

static md_status arrange(md_step *step) {
    const md_cpu *cpu = md_step_cpu(step);
    winograd *state;
    MD_NEW(step->arena, state, 1);
    md_dense *dense = &state->dense;
    MD_TRY(md_conv_init(dense, step, &state->conv));
    choose_form(state, cpu);
    size_t start, channels = state->conv.inputs;
    MD_TRY(md_dense_add_matrix(dense, step, md_conv_phase_at(&state->conv, 0).weights, 0, &start));
    dense->packed_words = state->point_count * channels * dense->matrices.items[0].padded_columns;
    dense->pack_panel = pack_panel;
    dense->format = state->point_count;
    MD_NEW(step->arena, state->zeros, channels);

    state->chunk_columns = CHUNK_VECTORS * (size_t)cpu->lanes;
    state->chunk_count = md_ceil_div(state->conv.outputs, state->chunk_columns);
    state->block_count = md_ceil_div(state->tile_count, MOST_BLOCK_TILES);
    size_t even = md_round_up(state->block_count, (size_t)md_cpu_threads_for(cpu, state->cycles));
    if (even * LEAST_BLOCK_TILES <= state->tile_count)
        state->block_count = even;
    /* An odd number of cache lines keeps the points out of each other's sets. */
    size_t tiles = md_least(state->tile_count, MOST_BLOCK_TILES);
    state->point_stride = (md_ceil_div(tiles * channels, LINE_FLOATS) | 1) * LINE_FLOATS;
    size_t floats = state->point_count * (state->point_stride + tiles * state->chunk_columns);
    dense->thread_bytes = sizeof(workspace) + floats * sizeof(float);
    md_dense_arrange(dense, step);
    return MD_OK;
}

typedef struct job {
    const md_step *step;
    const winograd *state;
    md_dense_launch begun;
} job;

/* An output pixel, such as a tile's first. */
typedef struct place {
    size_t item, y, x;
} place;

static place place_of(const winograd *state, size_t tile) {
    size_t line = tile / state->tiles_across;
    return (place){line / state->tiles_down,
                   tile_start(&state->conv.axes[1], state->tile_height, line % state->tiles_down),
                   tile_start(&state->conv.axes[2], state->tile_width, tile % state->tiles_across)};
}

/* The input under the window of the output at `place`, `down` and `across` from its corner. */
static const float *pixel_at(const job *job, place place, size_t down, size_t across) {
    const md_conv *conv = &job->state->conv;
    size_t height = conv->axes[1].input, width = conv->axes[2].input;
    size_t y = place.y + down * conv->axes[1].dilation -
               (size_t)conv->axes[1].pad; /* Before the image, these wrap. */
    size_t x = place.x + across * conv->axes[2].dilation - (size_t)conv->axes[2].pad;
    if (y >= height || x >= width)
        return job->state->zeros;
    return job->begun.input + ((place.item * height + y) * width + x) * conv->inputs;
}

static void transform_inputs(const job *job, size_t first, size_t end, float *inputs) {
    const winograd *state = job->state;
    size_t points = (size_t)state->form->points, lines = state->point_count / points;
    for (size_t tile = first; tile < end; tile++, inputs += state->conv.inputs) {
        const float *pixels[MD_MOST_POINTS * MD_MOST_POINTS];
        place place = place_of(state, tile);
        for (size_t y = 0; y < lines; y++)
            for (size_t x = 0; x < points; x++)
                pixels[y * points + x] = pixel_at(job, place, y, x);
        state->form->transform_input(pixels, state->conv.inputs, inputs, state->point_stride);
    }
}

static void multiply_points(const job *job, const float *inputs, size_t tile_count, size_t column,
                            float *products) {
    const winograd *state = job->state;
    size_t channels = state->conv.inputs, width = chunk_width(state, column);
    md_product product = {.rows = tile_count,
                          .columns = width,
                          .a = inputs,
                          .a_stride = channels,
                          .depth = channels,
                          .b = job->begun.packed + column * state->point_count * channels,
                          .sums = {products, state->point_count * state->chunk_columns},
                          .ahead_bytes = width * channels * sizeof(float)};
    for (size_t point = 0; point < state->point_count; point++) {
        product.ahead = product.b + width * channels;
        MD_LOOPS(job->begun.cpu->isa, md_products)->multiply[MD_OF_FLOATS](&product);
        product.a += state->point_stride;
        product.b += width * channels;
        product.sums.at += state->chunk_columns;
    }
}

static float convolve_directly(const job *job, place place, size_t column) {
    const md_conv *conv = &job->state->conv;
    const md_tensor *weights = &job->state->dense.operands.weights.values.array->tensor;
    size_t taps = md_conv_taps(conv->axes), width = conv->axes[2].kernel;
    double sum = 0;
    for (size_t tap = 0; tap < taps; tap++) {
        const float *pixel = pixel_at(job, place, tap / width, tap % width);
        for (size_t c = 0; c < conv->inputs && !isnan(sum); c++)
            sum += pixel[c] * md_tensor_float(weights, (column * conv->inputs + c) * taps + tap);
    }
    return (float)sum;
}

/* The transforms would spread a NaN or an infinity over the whole tile. */
static void redo_tile(const job *job, place corner, size_t column, const md_winograd_tile *tile) {
    const md_conv_axis *axes = job->state->conv.axes;
    for (size_t y = 0; y < tile->height; y++) {
        for (size_t x = 0; x < tile->width; x++) {
            float sums[CHUNK_VECTORS * MD_MOST_LANES];
            place pixel = {corner.item, corner.y + y * axes[1].dilation,
                           corner.x + x * axes[2].dilation};
            for (size_t i = 0; i < tile->columns; i++)
                sums[i] = convolve_directly(job, pixel, column + i);
            MD_LOOPS(job->begun.cpu->isa, md_winograd)->store_pixel(tile, y, x, sums);
        }
    }
}

/* Some tiles that lie side by side, and fit in a buffer. */
static void transform_outputs(const job *job, place place, size_t tile_count, size_t column,
                              const float *products) {
    const winograd *state = job->state;
    const md_target *target = job->begun.target;
    const md_conv *conv = &state->conv;
    size_t height = conv->axes[1].positions, width = conv->axes[2].positions;
    _Alignas(64) float buffer[MD_BUFFER_FLOATS];
    md_sum_block block = {
        .first = ((place.item * height + place.y) * width + place.x) * conv->outputs + column,
        .stride = conv->outputs * conv->axes[2].dilation,
        .rows = md_least(tile_count * state->tile_width, outputs_from(&conv->axes[2], place.x)),
        .column = column,
        .columns = md_least(state->chunk_columns, conv->outputs - column),
        .buffer = buffer};
    if (place.y >= height || place.x >= width)
        return;
    size_t line = width * conv->outputs * conv->axes[1].dilation,
           buffer_line = block.rows * block.columns;
    md_winograd_tile tile = {
        .sums = md_target_sums(target, &block),
        .line_stride = target->finish ? buffer_line : line,
        .addend_line_stride = line,
        .height = md_least(state->tile_height, outputs_from(&conv->axes[1], place.y)),
        .columns = block.columns};
    for (size_t x = 0; x < block.rows;
         x += tile.width, place.x += tile.width * conv->axes[2].dilation) {
        tile.width = md_least(state->tile_width, block.rows - x);
        if (!state->form->transform_output(products, state->chunk_columns, &tile))
            redo_tile(job, place, column, &tile);
        products += state->point_count * state->chunk_columns;
        tile.sums.at += tile.width * tile.sums.stride;
        if (tile.sums.addend)
            tile.sums.addend += tile.width * tile.sums.addend_stride;
    }
    for (size_t y = 0; y < tile.height; y++, block.first += line, block.buffer += buffer_line)
        md_target_finish(target, &block);
}

static void convolve_chunk(void *context, size_t index, int thread) {
    const job *job = context;
    const winograd *state = job->state;
    workspace *space = md_dense_scratch(job->step, thread);
    float *products = space->inputs + state->point_count * state->point_stride;
    size_t block = index / state->chunk_count;
    size_t column = index % state->chunk_count * state->chunk_columns;
    size_t first = block_start(state, block), end = block_start(state, block + 1);
    if (space->block != block)
        transform_inputs(job, first, end, space->inputs);
    space->block = block;
    multiply_points(job, space->inputs, end - first, column, products);
    size_t most =
        MD_BUFFER_FLOATS / (state->tile_height * state->tile_width * state->chunk_columns);
    size_t across = tiles_in_set(&state->conv.axes[2], state->tile_width);
    for (size_t tile = first, count; tile < end; tile += count) {
        count = md_least(md_least(most, end - tile), across - tile % across);
        transform_outputs(job, place_of(state, tile), count, column, products);
        products += count * state->point_count * state->chunk_columns;
    }
}

static md_status launch(const md_step *step) {
    const winograd *state = step->state;
    job job = {step, state, md_dense_begin(step)};
    const md_cpu *cpu = job.begun.cpu;
    for (int thread = 0; thread < cpu->threads; thread++)
        ((workspace *)md_dense_scratch(step, thread))->block = SIZE_MAX;
    md_cpu_each(cpu, state->block_count * state->chunk_count,
                md_cpu_threads_for(cpu, state->cycles) > 1, convolve_chunk, &job);
    return MD_OK;
}

const md_kernel md_cpu_winograd_kernels[] = {
    {"conv_winograd", "onnx.Conv", 0, 2, true, NULL, accept, arrange, md_dense_prepare, launch},
    {0},
};
