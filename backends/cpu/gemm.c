#include "backends/cpu/gemm.h"

#include "backends/cpu/dense/blocks.h"
#include "backends/cpu/dense/packing.h"

size_t md_gemm_packed_count(const md_cpu *cpu, size_t depth, size_t columns) {
    return depth * md_round_up(columns, (size_t)cpu->lanes);
}

void md_gemm_pack(const md_cpu *cpu, const void *b, size_t depth, size_t columns,
                  size_t depth_stride, size_t column_stride, float *packed) {
    md_weights weights = {b, MD_FLOAT32};
    md_matrix_map map = md_matrix_map_of(depth, columns, depth_stride, column_stride);
    size_t panel = 2 * (size_t)cpu->lanes, padded = md_round_up(columns, (size_t)cpu->lanes);
    for (size_t column = 0; column < columns; column += panel)
        md_pack_panel(cpu, &weights, &map, column, md_least(panel, padded - column),
                      packed + column * depth);
}

typedef struct job {
    const md_product_loops *loops;
    const md_gemm *gemm;
} job;

/* The range counts tiles' widths. */
static void multiply_columns(void *context, size_t first, size_t end, int thread) {
    const job *job = context;
    const md_gemm *gemm = job->gemm;
    size_t last = md_least(end * job->loops->tile_columns, gemm->columns);
    size_t block = md_block_columns(job->loops, gemm->depth);
    for (size_t column = first * job->loops->tile_columns; column < last; column += block) {
        md_product product = {.rows = gemm->rows,
                              .columns = md_least(block, last - column),
                              .a = gemm->a,
                              .a_stride = gemm->a_stride,
                              .depth = gemm->depth,
                              .b = gemm->packed + column * gemm->depth,
                              .sums = {.at = gemm->c + column,
                                       .stride = gemm->c_stride,
                                       .bias = gemm->bias ? gemm->bias + column : NULL,
                                       .addend = gemm->addend ? gemm->addend + column : NULL,
                                       .addend_stride = gemm->addend_stride}};
        job->loops->multiply[MD_OF_FLOATS](&product);
    }
}

void md_gemm_run(const md_cpu *cpu, const md_gemm *gemm) {
    job job = {MD_LOOPS(cpu->isa, md_products), gemm};
    multiply_columns(&job, 0, md_ceil_div(gemm->columns, job.loops->tile_columns), 0);
}

void md_gemm_run_parallel(const md_cpu *cpu, const md_gemm *gemm) {
    job job = {MD_LOOPS(cpu->isa, md_products), gemm};
    size_t width = job.loops->tile_columns;
    md_cpu_parallel(cpu, md_ceil_div(gemm->columns, width),
                    md_product_cycles(cpu, gemm->rows, gemm->depth, width), multiply_columns, &job);
}
