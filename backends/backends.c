/* The one place where a back end is registered. Within a kind, the first that is present serves. */
#include "backends/gpu/backends.h"
#include "backends/cpu/cpu.h"
#include "backends/npu/npu.h"
#include "backends/reference.h"

const md_backend *const md_builtin_backends[] = {
    &md_cpu_backend,
    &md_cuda_backend,
    &md_opencl_backend,
    &md_openvino_backend,
    &md_npu_sim_backend,
    &md_reference_backend,
    NULL,
};
