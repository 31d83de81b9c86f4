/* The double's cuBLAS: a column-major product, by its definition. */
#include "tests/cuda_double/double.h"

#include <math.h>
#include <stdint.h>

enum { CUBLAS_INVALID_VALUE = 7 };

struct cublasContext {
    md_cu_stream stream;
    bool has_workspace;
};

typedef struct operand {
    const void *data;
    unsigned form, type;
    int pitch;
} operand;

typedef struct product {
    operand a, b, c;
    int m, n, k;
    float alpha, beta;
} product;

unsigned cublasCreate_v2(md_cublas_handle *handle) {
    PASS(double_call_outside_capture(__func__));
    *handle = double_create(sizeof **handle);
    return 0;
}

unsigned cublasDestroy_v2(md_cublas_handle handle) {
    PASS(double_call_outside_capture(__func__));
    double_destroy(handle);
    return 0;
}

const char *cublasGetStatusString(unsigned status) {
    return "the double objects";
}

unsigned cublasSetStream_v2(md_cublas_handle handle, md_cu_stream stream) {
    *handle = (struct cublasContext){stream, false};
    return double_call(__func__);
}

unsigned cublasSetWorkspace_v2(md_cublas_handle handle, void *memory, size_t size_bytes) {
    if ((uintptr_t)memory % 256 || !double_is_device_memory(memory, size_bytes))
        return CUBLAS_INVALID_VALUE;
    handle->has_workspace = true;
    return double_call(__func__);
}

static size_t place_of(operand matrix, int row, int column) {
    return matrix.form == MD_CUBLAS_OP_N ? (size_t)column * matrix.pitch + row
                                         : (size_t)row * matrix.pitch + column;
}

/* A float16 is taken to be finite. */
static float element(operand matrix, int row, int column) {
    if (matrix.type == MD_CUDA_R_32F)
        return ((const float *)matrix.data)[place_of(matrix, row, column)];
    int bits = ((const uint16_t *)matrix.data)[place_of(matrix, row, column)];
    int exponent = bits >> 10 & 31, digits = (bits & 1023) + (exponent ? 1024 : 0);
    return ldexpf((float)(bits >> 15 ? -digits : digits), (exponent ? exponent : 1) - 25);
}

static bool is_valid(operand matrix, int rows, int columns) {
    size_t count = place_of(matrix, rows - 1, columns - 1) + 1;
    return matrix.pitch >= (matrix.form == MD_CUBLAS_OP_N ? rows : columns) &&
           double_is_device_memory(matrix.data, count * (matrix.type == MD_CUDA_R_32F ? 4 : 2));
}

static void run_product(void *data) {
    const product *p = data;
    for (int row = 0; row < p->m; row++) {
        for (int column = 0; column < p->n; column++) {
            float sum = 0, *target = (float *)p->c.data + place_of(p->c, row, column);
            for (int i = 0; i < p->k; i++)
                sum += element(p->a, row, i) * element(p->b, i, column);
            *target = p->alpha * sum + (p->beta != 0 ? p->beta * *target : 0);
        }
    }
}

unsigned cublasGemmEx(md_cublas_handle handle, unsigned a_form, unsigned b_form, int m, int n,
                      int k, const void *alpha, const void *a, unsigned a_type, int a_pitch,
                      const void *b, unsigned b_type, int b_pitch, const void *beta, void *c,
                      unsigned c_type, int c_pitch, unsigned compute_type, int algorithm) {
    PASS(double_call_in_context(__func__));
    product made = {.a = {a, a_form, a_type, a_pitch},
                    .b = {b, b_form, b_type, b_pitch},
                    .c = {c, MD_CUBLAS_OP_N, c_type, c_pitch},
                    .m = m,
                    .n = n,
                    .k = k,
                    .alpha = *(const float *)alpha,
                    .beta = *(const float *)beta};
    if (!is_valid(made.a, m, k) || !is_valid(made.b, k, n) || !is_valid(made.c, m, n) ||
        a_type != b_type || c_type != MD_CUDA_R_32F || compute_type != MD_CUBLAS_COMPUTE_32F ||
        (double_is_capturing() && !handle->has_workspace))
        return CUBLAS_INVALID_VALUE;
    double_queue(handle->stream, run_product, &made, sizeof made);
    return 0;
}
