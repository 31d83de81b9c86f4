/* A block's weights stay in the second cache while its rows pass, six at a time, and meanwhile the
 * next block's are fetched. The depth is never cut, so each sum is made in registers at once. */
#include "backends/cpu/dense/blocks.h"

#include "backends/cpu/loops/sparse.h"

#include <math.h>

enum {
    BLOCK_WEIGHT_BYTES = 128 << 10,
    MOST_BLOCK_ROWS = MD_MOST_SPARSE_ROWS,
    LEAST_BLOCK_ROWS = 4 * MD_TILE_ROWS,
    AMPLE_ROWS = 16 * MD_TILE_ROWS, /* A thread with so many does not wait for the weights. */
    CYCLES_A_BLOCK = 20000,         /* Smaller ones would balance the threads no better. */
    MOST_BLOCKS_A_THREAD = 8,
    LEAST_SPARSE_CYCLES = 100000, /* So that looking for zeros costs next to nothing. */
    SAMPLES = 16,
    MOST_NONZERO_PERCENT = 68,
};

double md_product_cycles(const md_cpu *cpu, size_t rows, size_t depth, size_t columns) {
    /* Two multiply-adds a cycle. Fetching the weights costs like three more rows. */
    double vectors = (double)md_ceil_div(columns, (size_t)cpu->lanes);
    return vectors * ((double)(rows + 3) * (double)depth / 2 + 2 * (double)rows);
}

size_t md_block_columns(const md_product_loops *loops, size_t depth) {
    size_t columns = BLOCK_WEIGHT_BYTES / sizeof(float) / md_most(depth, 1);
    size_t tiles = md_least(columns, MD_BUFFER_COLUMNS) / loops->tile_columns;
    return md_most(tiles, 1) * loops->tile_columns;
}

md_product_kind md_product_kind_for(const md_cpu *cpu, bool is_integer, size_t run_length,
                                    size_t columns) {
    if (is_integer)
        return MD_OF_INTEGERS;
    bool is_thin = columns <= MD_MOST_THIN_COLUMNS && run_length >= columns * (size_t)cpu->lanes;
    return is_thin ? MD_OF_THIN : MD_OF_FLOATS;
}

/* Joins each axis to the last, for as long as the rows lie evenly. */
static void straighten(md_row_walk *walk) {
    size_t *count = &walk->counts[MD_WALK_AXES - 1], *stride = &walk->strides[MD_WALK_AXES - 1];
    for (int axis = MD_WALK_AXES - 2; axis >= 0; axis--) {
        if (walk->counts[axis] > 1 && walk->strides[axis] != *count * *stride)
            return;
        *count *= walk->counts[axis];
        walk->counts[axis] = 1;
    }
}

/* Raises a count of blocks towards `wanted`, and to a multiple of the threads. */
static size_t raise_count(size_t count, size_t wanted, size_t threads, size_t most) {
    size_t even = most >= threads ? most / threads * threads : most;
    return md_most(count, md_least(md_round_up(md_most(count, wanted), threads), even));
}

static void cut_for_threads(const md_blocks *blocks, size_t threads, double cycles,
                            md_block_cut *cut) {
    size_t each = 1 + (size_t)(cycles / (double)threads / CYCLES_A_BLOCK);
    size_t wanted =
        md_ceil_div(threads * md_least(each, MOST_BLOCKS_A_THREAD), blocks->group_count);
    size_t most_rows = md_most(blocks->rows / LEAST_BLOCK_ROWS, 1);
    size_t most_columns = md_ceil_div(blocks->columns, cut->column_unit);
    size_t *rows = &cut->row_blocks, *columns = &cut->column_blocks;
    if (threads == 1 || wanted == 1)
        return;
    if (cut->shares_rows) {
        *rows = raise_count(*rows, md_ceil_div(wanted, *columns), threads, most_rows);
        *columns = raise_count(*columns, md_ceil_div(threads, *rows), 1, most_columns);
    } else {
        *columns = raise_count(*columns, md_ceil_div(wanted, *rows), threads, most_columns);
        *rows = raise_count(*rows, md_ceil_div(threads, *columns), 1,
                            md_ceil_div(blocks->rows, MD_TILE_ROWS));
    }
}

void md_blocks_cut(md_blocks *blocks, const md_cpu *cpu) {
    const md_product_loops *loops = MD_LOOPS(cpu->isa, md_products);
    const size_t *counts = blocks->a_rows.counts;
    straighten(&blocks->a_rows);
    straighten(&blocks->c_rows);
    size_t rows = blocks->rows = counts[0] * counts[1] * counts[2] * counts[3];
    size_t depth = blocks->depth, columns = blocks->columns;
    double cycles = md_product_cycles(cpu, rows, depth, columns) * (double)blocks->group_count;
    if (blocks->kind == MD_OF_THIN && columns < (size_t)cpu->lanes)
        cycles *= 2.0 * (double)columns / cpu->lanes;
    size_t threads = (size_t)md_cpu_threads_for(cpu, cycles);
    blocks->is_parallel = threads > 1;

    size_t block_columns =
        blocks->kind == MD_OF_UNPACKED ? MD_MOST_UNPACKED_COLUMNS : md_block_columns(loops, depth);
    /* Rows are the better cut: each thread then reads what it wrote itself in the step before. */
    bool has_few_weights = depth * columns * sizeof(float) / 2 <= BLOCK_WEIGHT_BYTES;
    blocks->dense = (md_block_cut){
        md_ceil_div(rows, MOST_BLOCK_ROWS), md_ceil_div(columns, block_columns),
        loops->tile_columns,
        rows / 2 >= LEAST_BLOCK_ROWS &&
            (has_few_weights || rows >= threads * AMPLE_ROWS || rows >= columns / 2)};
    size_t width = MD_LOOPS(cpu->isa, md_sparse)->columns;
    if (width && blocks->kind == MD_OF_FLOATS && blocks->has_constant_weights && depth &&
        blocks->group_count == 1 && blocks->run_length % MD_SPARSE_TERMS == 0 && columns >= width &&
        rows >= LEAST_BLOCK_ROWS && cycles >= LEAST_SPARSE_CYCLES) {
        blocks->sparse = (md_block_cut){blocks->dense.row_blocks, md_ceil_div(columns, width),
                                        width, blocks->dense.shares_rows};
        cut_for_threads(blocks, threads, 0, &blocks->sparse); /* It wants tall blocks. */
    }
    cut_for_threads(blocks, threads, blocks->kind == MD_OF_UNPACKED ? 0 : cycles, &blocks->dense);
}

typedef struct job {
    const md_blocks *blocks;
    const md_block_cut *cut;
    md_multiply multiply;
    const md_sparse_loops *sparse; /* NULL, or for the blocks that are as wide as it. */
    const float *a, *packed;
    const md_target *target;
    size_t block_count;
} job;

typedef struct block {
    const md_product_group *group;
    size_t row, end_row, column, end_column;
} block;

/* Where part `index` of `parts` begins, when whole units are shared out evenly. */
static size_t boundary(size_t total, size_t unit, size_t index, size_t parts) {
    return md_least(md_ceil_div(md_ceil_div(total, unit) * index, parts) * unit, total);
}

static block block_at(const job *job, size_t index) {
    const md_blocks *blocks = job->blocks;
    const md_block_cut *cut = job->cut;
    size_t rows = cut->row_blocks, columns = cut->column_blocks;
    if (rows * columns == 1)
        return (block){&blocks->groups[index], 0, blocks->rows, 0, blocks->columns};
    size_t groups = blocks->group_count;
    size_t group = blocks->shares_lines ? index % groups : index / (rows * columns);
    size_t within = blocks->shares_lines ? index / groups : index % (rows * columns);
    size_t row = cut->shares_rows ? within / columns : within % rows;
    size_t column = cut->shares_rows ? within % columns : within / rows;
    return (block){&blocks->groups[group], boundary(blocks->rows, MD_TILE_ROWS, row, rows),
                   boundary(blocks->rows, MD_TILE_ROWS, row + 1, rows),
                   boundary(blocks->columns, cut->column_unit, column, columns),
                   boundary(blocks->columns, cut->column_unit, column + 1, columns)};
}

/* Also gives how many rows from there on lie evenly. */
static size_t row_start(const md_row_walk *walk, size_t row, size_t *out_even_rows) {
    size_t line = walk->counts[MD_WALK_AXES - 1], start = walk->start;
    size_t along = row < line ? row : row % line;
    *out_even_rows = line - along;
    row = row < line ? 0 : row / line;
    for (int axis = MD_WALK_AXES - 2; row; row /= walk->counts[axis--])
        start += row % walk->counts[axis] * walk->strides[axis];
    return start + along * walk->strides[MD_WALK_AXES - 1];
}

/* Points the product at its rows, through `starts` if they lie unevenly. */
static void find_rows(const md_row_walk *walk, size_t row, size_t *starts, md_product *product) {
    size_t even_rows, start = row_start(walk, row, &even_rows);
    product->a_stride = walk->strides[MD_WALK_AXES - 1];
    product->row_starts = even_rows < product->rows ? starts : NULL;
    if (!product->row_starts) {
        product->a += start;
        return;
    }
    for (size_t i = 0; i < product->rows; i++, even_rows--, start += product->a_stride) {
        if (!even_rows)
            start = row_start(walk, row + i, &even_rows);
        starts[i] = start;
    }
}

static const float *weights_of(const job *job, const block *block) {
    const md_blocks *blocks = job->blocks;
    size_t column_words = blocks->kind == MD_OF_UNPACKED ? 1 : blocks->depth;
    return job->packed + block->group->b + block->column * column_words;
}

/* The bytes to fetch ahead for each row of this block. */
static size_t look_ahead(const job *job, size_t index, const block *here, md_product *product) {
    const md_blocks *blocks = job->blocks;
    if (index + 1 == job->block_count)
        return 0;
    block next = block_at(job, index + 1);
    product->ahead = weights_of(job, &next);
    if (product->ahead == product->b)
        return 0;
    size_t words = (next.end_column - next.column) * blocks->depth;
    return words * sizeof(float) / (here->end_row - here->row);
}

static void multiply_block(void *context, size_t index, int thread) {
    const job *job = context;
    const md_blocks *blocks = job->blocks;
    _Alignas(64) float buffer[MD_BUFFER_FLOATS];
    size_t starts[MOST_BLOCK_ROWS];
    block block = block_at(job, index);
    md_product product = {.columns = block.end_column - block.column,
                          .depth = blocks->depth,
                          .run_length = blocks->run_length,
                          .term_starts = blocks->term_starts,
                          .b = weights_of(job, &block),
                          .b_stride = blocks->columns};
    md_sum_block sums = {.stride = blocks->c_rows.strides[MD_WALK_AXES - 1],
                         .column = block.group->column + block.column,
                         .columns = product.columns,
                         .buffer = buffer};
    size_t ahead_bytes = look_ahead(job, index, &block, &product);
    bool is_sparse = job->sparse && product.columns == job->sparse->columns;
    size_t most_rows =
        job->target->finish ? MD_BUFFER_COLUMNS / product.columns * MD_TILE_ROWS : MOST_BLOCK_ROWS;
    for (size_t row = block.row; row < block.end_row; row += product.rows) {
        size_t even_rows;
        sums.first = row_start(&blocks->c_rows, row, &even_rows) + block.group->c + block.column;
        product.rows = sums.rows = md_least(md_least(most_rows, even_rows), block.end_row - row);
        product.a = job->a + block.group->a;
        find_rows(&blocks->a_rows, row, starts, &product);
        product.sums = md_target_sums(job->target, &sums);
        product.ahead_bytes = is_sparse ? 0 : ahead_bytes * product.rows;
        (is_sparse ? job->sparse->multiply : job->multiply)(&product);
        md_target_finish(job->target, &sums);
        if (product.ahead)
            product.ahead = (const char *)product.ahead + product.ahead_bytes;
    }
}

/* The same places are sampled whatever the number of threads, so the same way is taken. */
static bool has_many_zeros(const md_blocks *blocks, const md_sparse_loops *loops, const float *a) {
    size_t pieces = blocks->depth / MD_SPARSE_TERMS, even_rows;
    int nonzeros = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t row = (blocks->rows * i / SAMPLES + i * i) % blocks->rows;
        size_t term = (pieces * i / SAMPLES + i) % pieces * MD_SPARSE_TERMS;
        nonzeros += loops->count_nonzeros(a + row_start(&blocks->a_rows, row, &even_rows) +
                                          (blocks->term_starts ? blocks->term_starts[term] : term));
    }
    return nonzeros * 100 <= SAMPLES * MD_SPARSE_TERMS * MOST_NONZERO_PERCENT;
}

/* Zero times an infinite weight is NaN, and must not be passed over. */
static void check_weights(md_blocks *blocks, const md_cpu *cpu, const float *packed) {
    size_t count = blocks->depth * md_round_up(blocks->columns, (size_t)cpu->lanes);
    int faults = 0;
    for (size_t start = 0; start < count; start += MD_SPARSE_TERMS)
        for (size_t i = 0; i < MD_SPARSE_TERMS; i++)
            faults |= !isfinite(packed[start + i]);
    blocks->has_checked_weights = true;
    if (faults)
        blocks->sparse = (md_block_cut){0};
}

void md_blocks_run(md_blocks *blocks, const md_cpu *cpu, const float *a, const float *packed,
                   const md_target *target) {
    const md_product_loops *loops = MD_LOOPS(cpu->isa, md_products);
    const md_sparse_loops *sparse = MD_LOOPS(cpu->isa, md_sparse);
    job job = {blocks, &blocks->dense, loops->multiply[blocks->kind], NULL, a, packed, target};
    if (blocks->sparse.row_blocks && has_many_zeros(blocks, sparse, a)) {
        if (!blocks->has_checked_weights)
            check_weights(blocks, cpu, packed + blocks->groups[0].b);
        job.sparse = blocks->sparse.row_blocks ? sparse : NULL;
        job.cut = job.sparse ? &blocks->sparse : job.cut;
    }
    job.block_count = blocks->group_count * job.cut->row_blocks * job.cut->column_blocks;
    md_cpu_each(cpu, job.block_count, blocks->is_parallel, multiply_block, &job);
}
