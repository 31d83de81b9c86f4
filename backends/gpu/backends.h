/* The two GPU back ends, which share every kernel. docs/gpu.md tells how. */
#ifndef MD_BACKENDS_GPU_BACKENDS_H
#define MD_BACKENDS_GPU_BACKENDS_H

#include "backends/device.h"

extern const md_backend md_cuda_backend;
extern const md_backend md_opencl_backend;

#endif
