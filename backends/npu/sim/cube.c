#include "backends/npu/sim/cube.h"

#include "backends/npu/sim/half.h"

enum { TILE = MD_SIM_TILE, DEEPEST_TILE = 32 };

static size_t blocks_in(size_t count, size_t block) {
    return (count + block - 1) / block;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

md_sim_weights md_sim_weights_of_filter(const md_tensor *filter, size_t groups,
                                        bool is_transposed) {
    size_t outer = (size_t)filter->dims[0] / groups;
    size_t inner = (size_t)filter->dims[1];
    size_t taps = md_tensor_span(filter, 2, filter->rank);
    md_dtype dtype = md_sim_stored_type(filter->dtype);
    if (is_transposed)
        return (md_sim_weights){dtype, groups, inner, outer, taps, taps, inner * taps};
    return (md_sim_weights){dtype, groups, outer, inner, taps, inner * taps, taps};
}

md_sim_weights md_sim_weights_of_matrix(const md_tensor *matrix, bool is_transposed) {
    md_dtype dtype = md_sim_stored_type(matrix->dtype);
    if (matrix->rank == 1)
        return (md_sim_weights){dtype, 1, 1, matrix->count, 1, 0, 1};
    size_t count = md_tensor_span(matrix, 0, matrix->rank - 2);
    size_t outer = (size_t)matrix->dims[matrix->rank - 2];
    size_t inner = (size_t)matrix->dims[matrix->rank - 1];
    if (is_transposed)
        return (md_sim_weights){dtype, count, outer, inner, 1, inner, 1};
    return (md_sim_weights){dtype, count, inner, outer, 1, 1, inner};
}

/* Where the C0 weights of one column begin, at one tap of one block of channels. */
static size_t place_of(const md_sim_weights *weights, size_t matrix, size_t block_index, size_t tap,
                       size_t column) {
    size_t block = md_sim_block(weights->dtype);
    size_t step = (matrix * blocks_in(weights->depth, block) + block_index) * weights->taps + tap;
    return (step * blocks_in(weights->columns, TILE) * TILE + column) * block;
}

size_t md_sim_weights_size(const md_sim_weights *weights) {
    return place_of(weights, weights->matrix_count, 0, 0, 0) * md_dtype_bits(weights->dtype) / 8;
}

md_status md_sim_pack(md_arena *arena, const md_tensor *source, bool is_constant,
                      md_sim_weights *weights) {
    MD_NEED(weights->tiles = md_arena_array(arena, md_sim_weights_size(weights), 1));
    md_tensor tiles = {.dtype = weights->dtype, .data = weights->tiles};
    size_t block = md_sim_block(weights->dtype);
    size_t matrix_size = weights->columns * weights->depth * weights->taps;
    for (size_t i = 0; i < weights->matrix_count * weights->columns; i++) {
        size_t matrix = i / weights->columns;
        size_t column = i % weights->columns;
        for (size_t first = 0; first < weights->depth; first += block) {
            size_t start = matrix * matrix_size + column * weights->column_stride +
                           first * weights->depth_stride;
            for (size_t tap = 0; tap < weights->taps; tap++)
                md_sim_copy(&tiles,
                            (md_sim_run){place_of(weights, matrix, first / block, tap, column), 1},
                            source, (md_sim_run){start + tap, weights->depth_stride},
                            smaller(block, weights->depth - first), is_constant);
        }
    }
    return MD_OK;
}

/* One matrix product among a batch, or one group of a convolution on one sample. */
typedef struct job {
    const md_sim_product *product;
    const md_window *window; /* NULL for a matrix. */
    size_t matrix, row_count;
    /* Channel c of row r of x is at start + r * row_stride + c / block * block_stride + c % block,
     * where c counts from first_channel. */
    size_t start, row_stride, first_channel, block, block_stride;
    size_t first_column; /* Among the result's. */
    size_t sums_start, sums_row_stride, sums_column_stride;
} job;

/* The accumulators of one column, for the rows of a tile. */
typedef union lanes {
    float floats[TILE];
    uint32_t integers[TILE];
} lanes;

/* The pixel that one tap reads for one place of the result, or -1 for none. */
static int64_t find_pixel(const md_window *window, bool is_transposed, size_t place, size_t tap) {
    int64_t pixel = 0;
    int64_t stride = 1;
    for (int i = window->rank - 1; i >= 0; i--) {
        const md_window_axis *axis = &window->axes[i];
        int64_t read_size = is_transposed ? axis->positions : axis->image;
        size_t written_size = (size_t)(is_transposed ? axis->image : axis->positions);
        int64_t at = (int64_t)(place % written_size);
        int64_t reach = (int64_t)(tap % (size_t)axis->kernel) * axis->dilation - axis->pad_before;
        if (is_transposed && (at - reach) % axis->stride != 0)
            return -1;
        int64_t index = is_transposed ? (at - reach) / axis->stride : at * axis->stride + reach;
        if (index < 0 || index >= read_size)
            return -1;
        pixel += index * stride;
        stride *= read_size;
        place /= written_size;
        tap /= (size_t)axis->kernel;
    }
    return pixel;
}

static inline float element_at(md_dtype dtype, const void *data, size_t index) {
    if (dtype == MD_FLOAT16)
        return md_sim_decode(((const uint16_t *)data)[index]);
    return dtype == MD_INT8 ? ((const int8_t *)data)[index] : ((const uint8_t *)data)[index];
}

static void load_left_tile(const job *job, size_t first_row, size_t tap, size_t first, size_t depth,
                           lanes *tile) {
    const md_sim_product *product = job->product;
    size_t offsets[DEEPEST_TILE];
    for (size_t i = 0; i < depth; i++) {
        size_t channel = job->first_channel + first + i;
        offsets[i] = job->start + channel / job->block * job->block_stride + channel % job->block;
        tile[i] = (lanes){0};
    }
    for (size_t lane = 0; lane < smaller(TILE, job->row_count - first_row); lane++) {
        int64_t row = (int64_t)(first_row + lane);
        if (job->window)
            row = find_pixel(job->window, product->is_transposed, (size_t)row, tap);
        for (size_t i = 0; i < depth && row >= 0; i++)
            tile[i].floats[lane] = element_at(product->x.dtype, product->x.data,
                                              offsets[i] + (size_t)row * job->row_stride) -
                                   product->x_zero;
    }
}

/* A product of two float16 is exact in float32. So is the sum of 32 products of bytes. */
static void accumulate(md_dtype accumulator, const lanes *left, const float *right, size_t depth,
                       lanes *sums) {
    lanes partial = accumulator == MD_INT32 ? (lanes){0} : *sums;
    if (accumulator == MD_FLOAT16)
        for (size_t i = 0; i < depth; i++)
            for (size_t lane = 0; lane < TILE; lane++)
                partial.floats[lane] =
                    md_sim_round(partial.floats[lane] + left[i].floats[lane] * right[i]);
    else
        for (size_t i = 0; i < depth; i++)
#pragma GCC unroll 16
            for (size_t lane = 0; lane < TILE; lane++)
                partial.floats[lane] += left[i].floats[lane] * right[i];
    if (accumulator != MD_INT32)
        *sums = partial;
    else
        for (size_t lane = 0; lane < TILE; lane++)
            sums->integers[lane] += (uint32_t)(int32_t)partial.floats[lane];
}

/* Multiplies a tile of x by a row of the weights' tiles. What only fills a tile up is skipped. */
static void multiply_tiles(const job *job, const lanes *left, size_t place, size_t depth,
                           lanes *sums) {
    const md_sim_weights *weights = &job->product->weights;
    const md_tensor *zeros = job->product->weight_zeros;
    size_t block = md_sim_block(weights->dtype);
    for (size_t column = 0; column < weights->columns; column++, place += block) {
        float zero =
            zeros ? (float)md_tensor_int(zeros, (job->first_column + column) % zeros->count) : 0;
        float right[DEEPEST_TILE];
        if (weights->dtype == MD_FLOAT16)
            for (size_t i = 0; i < TILE; i++)
                right[i] = element_at(MD_FLOAT16, weights->tiles, place + i);
        else
            for (size_t i = 0; i < DEEPEST_TILE; i++)
                right[i] = element_at(weights->dtype, weights->tiles, place + i) - zero;
        accumulate(job->product->accumulator, left, right, depth, &sums[column]);
    }
}

static void run_job(const job *job, lanes *sums) {
    const md_sim_weights *weights = &job->product->weights;
    size_t block = md_sim_block(weights->dtype);
    uint32_t *results = job->product->sums->data;
    for (size_t first_row = 0; first_row < job->row_count; first_row += TILE) {
        memset(sums, 0, weights->columns * sizeof *sums);
        for (size_t first = 0; first < weights->depth; first += block) {
            size_t depth = smaller(block, weights->depth - first);
            for (size_t tap = 0; tap < weights->taps; tap++) {
                lanes left[DEEPEST_TILE];
                load_left_tile(job, first_row, tap, first, depth, left);
                multiply_tiles(job, left, place_of(weights, job->matrix, first / block, tap, 0),
                               depth, sums);
            }
        }
        for (size_t column = 0; column < weights->columns; column++)
            for (size_t lane = 0; lane < smaller(TILE, job->row_count - first_row); lane++)
                memcpy(&results[job->sums_start + (first_row + lane) * job->sums_row_stride +
                                column * job->sums_column_stride],
                       &sums[column].integers[lane], sizeof *results);
    }
}

md_status md_sim_convolve(md_arena *scratch, const md_sim_product *product,
                          const md_window *window) {
    const md_tensor *x = &product->x;
    const md_sim_weights *weights = &product->weights;
    size_t block = md_sim_block(x->dtype);
    size_t block_size = md_tensor_span(x, 2, x->rank) * block;
    size_t area = md_tensor_span(product->sums, 2, x->rank);
    lanes *sums;
    MD_NEW(scratch, sums, weights->columns);
    for (size_t i = 0; i < (size_t)x->dims[0] * weights->matrix_count; i++) {
        size_t sample = i / weights->matrix_count;
        size_t group = i % weights->matrix_count;
        run_job(&(job){.product = product,
                       .window = window,
                       .matrix = group,
                       .row_count = area,
                       .start = sample * blocks_in((size_t)x->dims[1], block) * block_size,
                       .row_stride = block,
                       .first_channel = group * weights->depth,
                       .block = block,
                       .block_stride = block_size,
                       .first_column = group * weights->columns,
                       .sums_start = i * weights->columns * area,
                       .sums_row_stride = 1,
                       .sums_column_stride = area},
                sums);
    }
    return MD_OK;
}

/* The shape of the batch alone. */
static md_tensor batch_of(const md_tensor *tensor, int matrix_rank) {
    int rank = tensor->rank > matrix_rank ? tensor->rank - matrix_rank : 0;
    return (md_tensor){
        .rank = rank, .dims = tensor->dims, .count = md_tensor_span(tensor, 0, rank)};
}

md_status md_sim_multiply(md_arena *scratch, const md_sim_product *product,
                          const md_tensor *right) {
    const md_tensor *x = &product->x;
    const md_sim_weights *weights = &product->weights;
    md_tensor left_batch = batch_of(x, 2);
    md_tensor right_batch = batch_of(right, 2);
    md_tensor batch = batch_of(product->sums, (x->rank > 1) + (right->rank > 1));
    size_t rows = product->sums->count / batch.count / weights->columns;
    lanes *sums;
    MD_NEW(scratch, sums, weights->columns);
    for (size_t i = 0; i < batch.count; i++) {
        size_t left = md_tensor_broadcast_index(&left_batch, batch.rank, batch.dims, i);
        run_job(&(job){.product = product,
                       .matrix = md_tensor_broadcast_index(&right_batch, batch.rank, batch.dims, i),
                       .row_count = rows,
                       .start = left * rows * weights->depth,
                       .row_stride = product->is_transposed ? 1 : weights->depth,
                       .block = 1,
                       .block_stride = product->is_transposed ? rows : 1,
                       .sums_start = i * rows * weights->columns,
                       .sums_row_stride = weights->columns,
                       .sums_column_stride = 1},
                sums);
    }
    return MD_OK;
}
