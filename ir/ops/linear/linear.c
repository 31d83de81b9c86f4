/* MatMul, Gemm and Det. */
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/product.h"

#include <math.h>

static int batch_rank(int rank) {
    return rank > 2 ? rank - 2 : 0;
}

md_status md_infer_matmul(md_infer *infer, size_t a_index, size_t b_index) {
    MD_TRY(md_infer_expect_rank(infer, a_index, 1, MD_MAX_RANK));
    MD_TRY(md_infer_expect_rank(infer, b_index, 1, MD_MAX_RANK));
    const md_type *a = md_infer_type(infer, a_index);
    const md_type *b = md_infer_type(infer, b_index);
    if (a->rank == MD_RANK_UNKNOWN || b->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_dim depth = a->dims[a->rank - 1];
    MD_TRY(md_infer_agree(infer, "the inner sizes", &depth, b->dims[batch_rank(b->rank)]));
    md_shape shape;
    md_infer_shape(infer, a_index, &shape);
    shape.rank = batch_rank(a->rank);
    MD_TRY(md_infer_broadcast(infer, &shape, batch_rank(b->rank), b->dims));
    if (a->rank > 1)
        shape.dims[shape.rank++] = a->dims[a->rank - 2];
    if (b->rank > 1)
        shape.dims[shape.rank++] = b->dims[b->rank - 1];
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

/* Doubles would lose the low bits of large integers. */
static void multiply_integers(md_matrix a, md_matrix b, md_tensor *y, size_t start) {
    for (size_t i = 0; i < a.rows; i++) {
        for (size_t j = 0; j < b.columns; j++) {
            size_t row = a.start + i * a.row_stride;
            size_t column = b.start + j * b.column_stride;
            uint64_t sum = 0;
            for (size_t k = 0; k < a.columns; k++)
                sum += (uint64_t)md_tensor_int(a.tensor, row + k * a.column_stride) *
                       (uint64_t)md_tensor_int(b.tensor, column + k * b.row_stride);
            md_tensor_set_int(y, start + i * b.columns + j, (int64_t)sum);
        }
    }
}

/* Which of a tensor's matrices meets matrix `index` of the result. */
static size_t matrix_index(const md_tensor *tensor, int rank, const int64_t *dims, size_t index) {
    md_tensor batch = {.rank = batch_rank(tensor->rank), .dims = tensor->dims};
    return md_tensor_broadcast_index(&batch, rank, dims, index);
}

static md_status pay_for_product(md_run *run, const md_tensor *y, size_t depth) {
    double terms = (double)y->count * (double)depth;
    return md_dtype_is_float(y->dtype) ? md_run_spend_on_terms(run, terms)
                                       : md_run_spend(run, terms);
}

md_status md_run_matmul(md_run *run, const md_tensor *a, const md_tensor *b, md_tensor *y) {
    size_t rows = a->rank > 1 ? (size_t)a->dims[a->rank - 2] : 1;
    size_t depth = (size_t)a->dims[a->rank - 1];
    size_t columns = b->rank > 1 ? (size_t)b->dims[b->rank - 1] : 1;
    int rank = y->rank - (a->rank > 1) - (b->rank > 1);
    /* Against one matrix, a batch of matrices is one tall matrix. */
    if (b->rank <= 2) {
        rows = md_tensor_span(a, 0, a->rank - 1);
        rank = 0;
    }
    MD_TRY(pay_for_product(run, y, depth));
    size_t size = rows * columns;
    double *sums;
    MD_NEW(run->scratch, sums, size);
    for (size_t i = 0; i * size < y->count; i++) {
        md_matrix left =
            md_matrix_at(a, matrix_index(a, rank, y->dims, i) * rows * depth, rows, depth);
        md_matrix right =
            md_matrix_at(b, matrix_index(b, rank, y->dims, i) * depth * columns, depth, columns);
        if (md_dtype_is_integer(a->dtype)) {
            multiply_integers(left, right, y, i * size);
            continue;
        }
        memset(sums, 0, size * sizeof *sums);
        md_matrix_multiply_add(left, right, sums);
        md_tensor_write_doubles(y, i * size, size, sums);
    }
    return MD_OK;
}

static md_status infer_matmul(md_infer *infer) {
    return md_infer_matmul(infer, 0, 1);
}

static md_status run_matmul(md_run *run) {
    return md_run_matmul(run, run->inputs[0], run->inputs[1], run->outputs[0]);
}

static md_status infer_gemm(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 2, 2));
    MD_TRY(md_infer_expect_rank(infer, 1, 2, 2));
    int a_rows = md_infer_int(infer, "transA") ? 1 : 0;
    int b_rows = md_infer_int(infer, "transB") ? 1 : 0;
    md_dim depth = md_infer_dim(infer, 0, 1 - a_rows);
    MD_TRY(md_infer_agree(infer, "the inner sizes", &depth, md_infer_dim(infer, 1, b_rows)));
    const md_dim dims[] = {md_infer_dim(infer, 0, a_rows), md_infer_dim(infer, 1, 1 - b_rows)};
    MD_TRY(md_infer_expect_broadcast(infer, 2, 2, dims));
    return md_infer_set_shape(infer, 0, 2, dims);
}

static md_matrix gemm_operand(const md_run *run, size_t index, const char *transposes) {
    const md_tensor *tensor = run->inputs[index];
    md_matrix matrix = md_matrix_at(tensor, 0, (size_t)tensor->dims[0], (size_t)tensor->dims[1]);
    return md_run_int(run, transposes) ? md_matrix_transposed(matrix) : matrix;
}

static bool is_whole(double value) {
    return fabs(value) < 0x1p63 && value == trunc(value);
}

static md_status run_gemm(md_run *run) {
    md_matrix a = gemm_operand(run, 0, "transA");
    md_matrix b = gemm_operand(run, 1, "transB");
    double alpha = md_run_float(run, "alpha");
    double beta = md_run_float(run, "beta");
    /* As in BLAS, a beta of zero hides even a NaN. */
    const md_tensor *c = beta != 0 ? md_run_input(run, 2) : NULL;
    md_tensor *y = run->outputs[0];
    MD_TRY(pay_for_product(run, y, a.columns));
    if (md_dtype_is_integer(y->dtype) && is_whole(alpha) && is_whole(beta)) {
        multiply_integers(a, b, y, 0);
        for (size_t i = 0; i < y->count; i++) {
            int64_t addend = c ? md_tensor_int(c, md_tensor_broadcast_index(c, 2, y->dims, i)) : 0;
            uint64_t sum = (uint64_t)(int64_t)alpha * (uint64_t)md_tensor_int(y, i) +
                           (uint64_t)(int64_t)beta * (uint64_t)addend;
            md_tensor_set_int(y, i, (int64_t)sum);
        }
        return MD_OK;
    }
    double *sums;
    MD_NEW(run->scratch, sums, y->count);
    md_matrix_multiply_add(a, b, sums);
    for (size_t i = 0; i < y->count; i++) {
        sums[i] *= alpha;
        if (c)
            sums[i] += beta * md_tensor_float(c, md_tensor_broadcast_index(c, 2, y->dims, i));
    }
    md_tensor_write_doubles(y, 0, y->count, sums);
    return MD_OK;
}

static md_status infer_det(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 2, MD_MAX_RANK));
    const md_type *x = md_infer_type(infer, 0);
    if (x->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_dim size = x->dims[x->rank - 2];
    MD_TRY(md_infer_agree(infer, "the matrix's sides", &size, x->dims[x->rank - 1]));
    return md_infer_set_shape(infer, 0, x->rank - 2, x->dims);
}

/* Gaussian elimination in place, with the largest of each column as its pivot. */
static double determinant(double *matrix, size_t size) {
    double product = 1;
    for (size_t k = 0; k < size; k++) {
        double *pivot = matrix + k * size;
        double *largest = pivot;
        for (double *row = pivot + size; row < matrix + size * size; row += size)
            if (fabs(row[k]) > fabs(largest[k]) || isnan(row[k]))
                largest = row;
        if (largest[k] == 0)
            return 0;
        product *= largest == pivot ? largest[k] : -largest[k];
        for (size_t j = k; j < size; j++) {
            double swapped = pivot[j];
            pivot[j] = largest[j];
            largest[j] = swapped;
        }
        for (double *row = pivot + size; row < matrix + size * size; row += size) {
            double factor = row[k] / pivot[k];
            for (size_t j = k; j < size; j++)
                row[j] -= factor * pivot[j];
        }
    }
    return product;
}

static md_status run_det(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t size = (size_t)x->dims[x->rank - 1];
    double *values;
    MD_TRY(md_run_spend_on_terms(run, (double)x->count * (double)size));
    MD_TRY(md_run_doubles(run, x, &values));
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_tensor_set_float(run->outputs[0], i, determinant(values + i * size * size, size));
    return MD_OK;
}

const md_op_code md_linear_ops[] = {
    {"onnx.MatMul", infer_matmul, run_matmul},
    {"onnx.Gemm", infer_gemm, run_gemm},
    {"onnx.Einsum", md_infer_einsum, md_run_einsum},
    {"onnx.Det", infer_det, run_det},
    {0},
};
