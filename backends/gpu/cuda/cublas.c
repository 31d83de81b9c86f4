/* Large matrix products, in true float32: cuBLAS's default mode uses no TF32. */
#include "backends/gpu/cuda/cuda.h"

/* With a workspace of ours, cuBLAS allocates nothing while a graph is being recorded. */
enum { WORKSPACE_BYTES = 8 << 20 };

#define SYMBOL(name) MD_SYMBOL(md_cublas_api, name)
static const md_symbol symbols[] = {
    SYMBOL(cublasCreate_v2),
    SYMBOL(cublasDestroy_v2),
    SYMBOL(cublasGetStatusString),
    SYMBOL(cublasSetStream_v2),
    SYMBOL(cublasSetWorkspace_v2),
    SYMBOL(cublasGemmEx),
    {0},
};
_Static_assert((MD_COUNT_OF(symbols) - 1) * sizeof(void *) == sizeof(md_cublas_api), "all bound");

static md_status check(const md_cuda *cuda, unsigned code, const char *function) {
    return code ? md_error(MD_ERR_IO, "%s: %s", function, cuda->cublas.cublasGetStatusString(code))
                : MD_OK;
}

static void close_products(void *resource) {
    md_cuda *cuda = resource;
    cuda->api.cuCtxSetCurrent(cuda->context);
    cuda->cublas.cublasDestroy_v2(cuda->products);
    if (cuda->workspace)
        md_cuda_driver.release(cuda, cuda->workspace);
}

md_status md_cublas_open(void *state) {
    md_cuda *cuda = state;
    md_str folder;
    MD_TRY_IN(md_cuda_load_library(cuda, "cublas", symbols, &cuda->cublas, &folder),
              "cuBLAS is missing");
    MD_TRY(md_cuda_enter(cuda));
    MD_TRY(check(cuda, cuda->cublas.cublasCreate_v2(&cuda->products), "cublasCreate"));
    MD_TRY(md_arena_defer(cuda->arena, close_products, cuda));
    return md_cuda_driver.allocate(cuda, (size_t)MD_GPU_STREAMS * WORKSPACE_BYTES,
                                   &cuda->workspace);
}

static char *address_of(md_gpu_place place) {
    return (char *)place.block->memory + place.offset_bytes;
}

/* cuBLAS is column-major, so it is asked for the transpose of y: b's times a's. */
md_status md_cublas_multiply(void *state, int stream, const md_gpu_product *product) {
    const md_cuda *cuda = state;
    const md_cublas_api *cublas = &cuda->cublas;
    const float one = 1, zero = 0;
    unsigned type = product->dtype == MD_FLOAT16 ? MD_CUDA_R_16F : MD_CUDA_R_32F;
    char *workspace = (char *)cuda->workspace + (size_t)stream * WORKSPACE_BYTES;
    MD_TRY(md_cuda_enter(cuda));
    /* In this order, since setting the stream resets the workspace. */
    MD_TRY(check(cuda, cublas->cublasSetStream_v2(cuda->products, cuda->streams[stream]),
                 "cublasSetStream"));
    MD_TRY(check(cuda, cublas->cublasSetWorkspace_v2(cuda->products, workspace, WORKSPACE_BYTES),
                 "cublasSetWorkspace"));
    unsigned code = cublas->cublasGemmEx(
        cuda->products, product->is_b_transposed ? MD_CUBLAS_OP_T : MD_CUBLAS_OP_N,
        product->is_a_transposed ? MD_CUBLAS_OP_T : MD_CUBLAS_OP_N, product->columns, product->rows,
        product->depth, &one, address_of(product->b), type,
        product->is_b_transposed ? product->depth : product->columns, address_of(product->a), type,
        product->is_a_transposed ? product->rows : product->depth, &zero, address_of(product->y),
        MD_CUDA_R_32F, product->columns, MD_CUBLAS_COMPUTE_32F, MD_CUBLAS_GEMM_DEFAULT);
    return check(cuda, code, "cublasGemmEx");
}
