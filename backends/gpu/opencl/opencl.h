/* The state of an OpenCL device. */
#ifndef MD_BACKENDS_GPU_OPENCL_OPENCL_H
#define MD_BACKENDS_GPU_OPENCL_OPENCL_H

#include "backends/gpu/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define MD_OPENCL_FUNCTION(name) __typeof__(name) *name /* NOLINT(bugprone-macro-parentheses) */

typedef struct md_opencl_api {
    MD_OPENCL_FUNCTION(clGetPlatformIDs);
    MD_OPENCL_FUNCTION(clGetDeviceIDs);
    MD_OPENCL_FUNCTION(clGetDeviceInfo);
    MD_OPENCL_FUNCTION(clCreateContext);
    MD_OPENCL_FUNCTION(clReleaseContext);
    MD_OPENCL_FUNCTION(clCreateCommandQueue);
    MD_OPENCL_FUNCTION(clReleaseCommandQueue);
    MD_OPENCL_FUNCTION(clCreateBuffer);
    MD_OPENCL_FUNCTION(clReleaseMemObject);
    MD_OPENCL_FUNCTION(clEnqueueWriteBuffer);
    MD_OPENCL_FUNCTION(clEnqueueReadBuffer);
    MD_OPENCL_FUNCTION(clCreateProgramWithSource);
    MD_OPENCL_FUNCTION(clCreateProgramWithBinary);
    MD_OPENCL_FUNCTION(clBuildProgram);
    MD_OPENCL_FUNCTION(clGetProgramInfo);
    MD_OPENCL_FUNCTION(clGetProgramBuildInfo);
    MD_OPENCL_FUNCTION(clReleaseProgram);
    MD_OPENCL_FUNCTION(clCreateKernel);
    MD_OPENCL_FUNCTION(clReleaseKernel);
    MD_OPENCL_FUNCTION(clSetKernelArg);
    MD_OPENCL_FUNCTION(clEnqueueNDRangeKernel);
    MD_OPENCL_FUNCTION(clFinish);
} md_opencl_api;

typedef struct md_opencl {
    md_opencl_api api;
    md_arena *arena;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    MD_VEC(cl_kernel) kernels;
    char options[96]; /* For the compiler. */
    md_str identity;
} md_opencl;

extern const md_gpu_driver md_opencl_driver;

/* MD_OK for CL_SUCCESS. */
MD_MUST_USE md_status md_opencl_check(cl_int code, const char *function);

#endif
