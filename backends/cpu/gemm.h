/* Products of float32 matrices, with the right one packed. All strides count elements. */
#ifndef MD_BACKENDS_CPU_GEMM_H
#define MD_BACKENDS_CPU_GEMM_H

#include "backends/cpu/machine.h"

/* The floats that a packed depth-by-columns matrix takes. */
size_t md_gemm_packed_count(const md_cpu *cpu, size_t depth, size_t columns);
/* Element (k, n) is b[k * depth_stride + n * column_stride]. `b` may be unaligned. The product is
 * fastest if `packed` is aligned to 64. */
void md_gemm_pack(const md_cpu *cpu, const void *b, size_t depth, size_t columns,
                  size_t depth_stride, size_t column_stride, float *packed);

/* c = a * b + bias + addend. A row's result does not depend on which other rows go with it. */
typedef struct md_gemm {
    size_t rows, depth, columns;
    const float *a;
    size_t a_stride;
    const float *packed;
    float *c;
    size_t c_stride;
    const float *bias;   /* NULL, or one for each column. */
    const float *addend; /* NULL, or a matrix, which may be `c`. */
    size_t addend_stride;
} md_gemm;

void md_gemm_run(const md_cpu *cpu, const md_gemm *gemm); /* On the caller's thread. */
void md_gemm_run_parallel(const md_cpu *cpu, const md_gemm *gemm);

#endif
