/* The state of a CUDA device. A block's memory is its address on the card. */
#ifndef MD_BACKENDS_GPU_CUDA_CUDA_H
#define MD_BACKENDS_GPU_CUDA_CUDA_H

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/driver.h"
#include "base/library.h"

typedef struct md_cuda {
    md_cuda_api api;
    md_arena *arena;
    int driver_major;
    int device;
    int architecture; /* 90 for sm_90. */
    md_cu_context context;
    md_cu_stream streams[MD_GPU_STREAMS];
    MD_VEC(md_cu_module) modules;

    md_nvrtc_api nvrtc;
    md_str identity;
    char target_option[48];
    bool targets_ptx;

    md_cublas_api cublas;
    md_cublas_handle products;
    void *workspace; /* cuBLAS's, with a part for each stream. */
} md_cuda;

extern const md_gpu_driver md_cuda_driver;

/* MD_OK for CUDA_SUCCESS. */
MD_MUST_USE md_status md_cuda_check(const md_cuda *cuda, unsigned code, const char *function);
/* Makes the device's context current, since any thread may be the caller. */
MD_MUST_USE md_status md_cuda_enter(const md_cuda *cuda);

/* Loads the newest libNAME.so.MAJOR of the toolkit that the driver can run, and gives its folder
 * with a slash, or "" if the loader found it. */
MD_MUST_USE md_status md_cuda_load_library(const md_cuda *cuda, const char *name,
                                           const md_symbol *symbols, void *out_functions,
                                           md_str *out_folder);

/* Loads the compiler, and sets `identity`. */
MD_MUST_USE md_status md_nvrtc_open(md_cuda *cuda);

/* The driver's slots that nvrtc.c and cublas.c fill. */
md_status md_nvrtc_compile(void *state, md_arena *arena, md_str source, md_str *out_binary);
md_status md_cublas_open(void *state);
md_status md_cublas_multiply(void *state, int stream, const md_gpu_product *product);

#endif
