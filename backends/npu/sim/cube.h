/* The matrix unit. It multiplies a tile of 16 rows by one of 16 columns, over C0 channels. */
#ifndef MD_BACKENDS_NPU_SIM_CUBE_H
#define MD_BACKENDS_NPU_SIM_CUBE_H

#include "backends/npu/sim/sim.h"
#include "ir/ops/convolution/window.h"

enum { MD_SIM_TILE = 16 };

/* The right side of products: one matrix for each group or batch. Each lies in FRACTAL_Z, which is
 * [ceil(depth / C0) * taps, ceil(columns / 16), 16, C0], filled up with zeros. */
typedef struct md_sim_weights {
    md_dtype dtype; /* float16, int8 or uint8 */
    size_t matrix_count, columns, depth, taps;
    size_t column_stride, depth_stride; /* In the row-major source, where taps are neighbours. */
    void *tiles;
} md_sim_weights;

/* These describe weights without packing them. */
md_sim_weights md_sim_weights_of_filter(const md_tensor *filter, size_t groups, bool is_transposed);
md_sim_weights md_sim_weights_of_matrix(const md_tensor *matrix, bool is_transposed);
size_t md_sim_weights_size(const md_sim_weights *weights); /* In bytes. */
MD_MUST_USE md_status md_sim_pack(md_arena *arena, const md_tensor *source, bool is_constant,
                                  md_sim_weights *weights);

typedef struct md_sim_product {
    md_dtype accumulator;
    md_tensor x; /* As md_sim_memory gives it. */
    float x_zero;
    md_sim_weights weights;
    const md_tensor *weight_zeros; /* NULL, or one, or one for each column of the result. */
    /* Of ConvTranspose, or of Gemm's left side. */
    bool is_transposed;
    md_tensor *sums; /* Row-major, in the result's shape: int32 for int32, and else float32. */
} md_sim_product;

/* x is in NC1HWC0. */
MD_MUST_USE md_status md_sim_convolve(md_arena *scratch, const md_sim_product *product,
                                      const md_window *window);
/* x is row-major. `right` has the shape that the weights came from; batches broadcast. */
MD_MUST_USE md_status md_sim_multiply(md_arena *scratch, const md_sim_product *product,
                                      const md_tensor *right);

#endif
