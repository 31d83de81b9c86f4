/* The parts of CUDA's driver API, NVRTC and cuBLAS that we call, so that the build needs no
 * toolkit. Each member has its exported name, and each constant the toolkit's after "MD_". A test
 * holds them to the toolkit's headers. An enum is `unsigned`, or `int` if it has a negative value.
 */
#ifndef MD_BACKENDS_GPU_CUDA_API_H
#define MD_BACKENDS_GPU_CUDA_API_H

#include <stddef.h>

typedef unsigned long long md_cu_address;
typedef struct CUctx_st *md_cu_context;
typedef struct CUmod_st *md_cu_module;
typedef struct CUfunc_st *md_cu_function;
typedef struct CUstream_st *md_cu_stream;
typedef struct CUevent_st *md_cu_event;
typedef struct CUgraph_st *md_cu_graph;
typedef struct CUgraphExec_st *md_cu_graph_exec;
typedef struct _nvrtcProgram *md_nvrtc_program;
typedef struct cublasContext *md_cublas_handle;

enum {
    MD_CUDA_ERROR_OUT_OF_MEMORY = 2,
    MD_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    MD_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    MD_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    MD_CU_STREAM_NON_BLOCKING = 1,
    MD_CU_EVENT_DISABLE_TIMING = 2,
    MD_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
    MD_CUDA_R_32F = 0,
    MD_CUDA_R_16F = 2,
    MD_CUBLAS_OP_N = 0,
    MD_CUBLAS_OP_T = 1,
    MD_CUBLAS_COMPUTE_32F = 68,
    MD_CUBLAS_GEMM_DEFAULT = -1,
};

typedef struct md_cuda_api {
    unsigned (*cuInit)(unsigned flags);
    unsigned (*cuDriverGetVersion)(int *version);
    unsigned (*cuGetErrorString)(unsigned error, const char **text);
    unsigned (*cuDeviceGetCount)(int *count);
    unsigned (*cuDeviceGet)(int *device, int number);
    unsigned (*cuDeviceGetName)(char *name, int capacity, int device);
    unsigned (*cuDeviceGetAttribute)(int *value, unsigned attribute, int device);
    unsigned (*cuDevicePrimaryCtxRetain)(md_cu_context *context, int device);
    unsigned (*cuDevicePrimaryCtxRelease_v2)(int device);
    unsigned (*cuCtxSetCurrent)(md_cu_context context);
    unsigned (*cuMemAlloc_v2)(md_cu_address *address, size_t size_bytes);
    unsigned (*cuMemFree_v2)(md_cu_address address);
    unsigned (*cuMemcpyHtoDAsync_v2)(md_cu_address target, const void *source, size_t size_bytes,
                                     md_cu_stream stream);
    unsigned (*cuMemcpyDtoHAsync_v2)(void *target, md_cu_address source, size_t size_bytes,
                                     md_cu_stream stream);
    unsigned (*cuModuleLoadData)(md_cu_module *module, const void *image);
    unsigned (*cuModuleUnload)(md_cu_module module);
    unsigned (*cuModuleGetFunction)(md_cu_function *function, md_cu_module module,
                                    const char *name);
    unsigned (*cuLaunchKernel)(md_cu_function function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned shared_bytes, md_cu_stream stream,
                               void **parameters, void **extra);
    unsigned (*cuStreamCreate)(md_cu_stream *stream, unsigned flags);
    unsigned (*cuStreamDestroy_v2)(md_cu_stream stream);
    unsigned (*cuStreamSynchronize)(md_cu_stream stream);
    unsigned (*cuStreamWaitEvent)(md_cu_stream stream, md_cu_event event, unsigned flags);
    unsigned (*cuEventCreate)(md_cu_event *event, unsigned flags);
    unsigned (*cuEventDestroy_v2)(md_cu_event event);
    unsigned (*cuEventRecord)(md_cu_event event, md_cu_stream stream);
    unsigned (*cuStreamBeginCapture_v2)(md_cu_stream stream, unsigned mode);
    unsigned (*cuStreamEndCapture)(md_cu_stream stream, md_cu_graph *graph);
    unsigned (*cuGraphDestroy)(md_cu_graph graph);
    unsigned (*cuGraphInstantiateWithFlags)(md_cu_graph_exec *made, md_cu_graph graph,
                                            unsigned long long flags);
    unsigned (*cuGraphLaunch)(md_cu_graph_exec graph, md_cu_stream stream);
    unsigned (*cuGraphExecDestroy)(md_cu_graph_exec graph);
} md_cuda_api;

typedef struct md_nvrtc_api {
    unsigned (*nvrtcVersion)(int *major, int *minor);
    const char *(*nvrtcGetErrorString)(unsigned error);
    unsigned (*nvrtcGetNumSupportedArchs)(int *count);
    unsigned (*nvrtcGetSupportedArchs)(int *architectures);
    unsigned (*nvrtcCreateProgram)(md_nvrtc_program *program, const char *source, const char *name,
                                   int header_count, const char *const *headers,
                                   const char *const *header_names);
    unsigned (*nvrtcDestroyProgram)(md_nvrtc_program *program);
    unsigned (*nvrtcCompileProgram)(md_nvrtc_program program, int count,
                                    const char *const *options);
    unsigned (*nvrtcGetProgramLogSize)(md_nvrtc_program program, size_t *size_bytes);
    unsigned (*nvrtcGetProgramLog)(md_nvrtc_program program, char *log);
    unsigned (*nvrtcGetCUBINSize)(md_nvrtc_program program, size_t *size_bytes);
    unsigned (*nvrtcGetCUBIN)(md_nvrtc_program program, char *binary);
    unsigned (*nvrtcGetPTXSize)(md_nvrtc_program program, size_t *size_bytes);
    unsigned (*nvrtcGetPTX)(md_nvrtc_program program, char *text);
} md_nvrtc_api;

typedef struct md_cublas_api {
    unsigned (*cublasCreate_v2)(md_cublas_handle *handle);
    unsigned (*cublasDestroy_v2)(md_cublas_handle handle);
    const char *(*cublasGetStatusString)(unsigned status);
    unsigned (*cublasSetStream_v2)(md_cublas_handle handle, md_cu_stream stream);
    unsigned (*cublasSetWorkspace_v2)(md_cublas_handle handle, void *memory, size_t size_bytes);
    unsigned (*cublasGemmEx)(md_cublas_handle handle, unsigned a_form, unsigned b_form, int m,
                             int n, int k, const void *alpha, const void *a, unsigned a_type,
                             int a_pitch, const void *b, unsigned b_type, int b_pitch,
                             const void *beta, void *c, unsigned c_type, int c_pitch,
                             unsigned compute_type, int algorithm);
} md_cublas_api;

#endif
