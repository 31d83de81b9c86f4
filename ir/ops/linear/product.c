/* Works on blocks that are first copied to doubles, and within them on tiles whose sums fit in
 * registers. The tile's loops have fixed lengths, which is what lets -O2 vectorise them. */
#include "ir/ops/linear/product.h"

#include <assert.h>

enum { BLOCK = 64, TILE_ROWS = 4, TILE_COLUMNS = 8 };

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

typedef struct block {
    double at[BLOCK][BLOCK];
    size_t rows, columns;
} block;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static void load_row(const md_matrix *matrix, size_t start, size_t count, double *row) {
    if (matrix->column_stride == 1) {
        md_tensor_read_doubles(matrix->tensor, start, count, row);
    } else if (matrix->tensor->dtype == MD_FLOAT32) {
        const float *values = matrix->tensor->data;
        for (size_t i = 0; i < count; i++)
            row[i] = values[start + i * matrix->column_stride];
    } else {
        for (size_t i = 0; i < count; i++)
            row[i] = md_tensor_float(matrix->tensor, start + i * matrix->column_stride);
    }
}

/* Fills up to a whole number of tiles with zeros. */
static void load_block(const md_matrix *matrix, size_t first_row, size_t first_column,
                       block *target) {
    target->rows = smaller(BLOCK, matrix->rows - first_row);
    target->columns = smaller(BLOCK, matrix->columns - first_column);
    size_t start = matrix->start + first_column * matrix->column_stride;
    size_t row = 0;
    for (; row < target->rows; row++) {
        load_row(matrix, start + (first_row + row) * matrix->row_stride, target->columns,
                 target->at[row]);
        for (size_t column = target->columns; column % TILE_COLUMNS; column++)
            target->at[row][column] = 0;
    }
    for (; row % TILE_ROWS; row++)
        memset(target->at[row], 0, sizeof target->at[row]);
}

ALSO_FOR_AVX2 static void multiply_tile(const block *a, const block *b, size_t first_row,
                                        size_t first_column, double *sums, size_t stride) {
    double tile[TILE_ROWS][TILE_COLUMNS] = {{0}};
    for (size_t k = 0; k < a->columns; k++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < TILE_ROWS; i++) {
#pragma GCC unroll 8
            for (size_t j = 0; j < TILE_COLUMNS; j++)
                tile[i][j] += a->at[first_row + i][k] * b->at[k][first_column + j];
        }
    }
    size_t rows = smaller(TILE_ROWS, a->rows - first_row);
    size_t columns = smaller(TILE_COLUMNS, b->columns - first_column);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            sums[(first_row + i) * stride + first_column + j] += tile[i][j];
}

static void multiply_blocks(const block *a, const block *b, double *sums, size_t stride) {
    for (size_t row = 0; row < a->rows; row += TILE_ROWS)
        for (size_t column = 0; column < b->columns; column += TILE_COLUMNS)
            multiply_tile(a, b, row, column, sums, stride);
}

void md_matrix_multiply_add(md_matrix a, md_matrix b, double *sums) {
    assert(a.columns == b.rows);
    block left;
    block right;
    for (size_t column = 0; column < b.columns; column += BLOCK) {
        for (size_t k = 0; k < a.columns; k += BLOCK) {
            load_block(&b, k, column, &right);
            for (size_t row = 0; row < a.rows; row += BLOCK) {
                load_block(&a, row, k, &left);
                multiply_blocks(&left, &right, sums + row * b.columns + column, b.columns);
            }
        }
    }
}
