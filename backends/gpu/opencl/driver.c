#include "backends/gpu/opencl/opencl.h"

extern const char md_opencl_dialect[];

md_status md_opencl_check(cl_int code, const char *function) {
    switch (code) {
    case CL_SUCCESS:
        return MD_OK;
    /* A driver may put off an allocation until the buffer is first used. */
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return md_error(MD_ERR_LIMIT, "the device is out of memory");
    case CL_INVALID_BUFFER_SIZE:
        return md_error(MD_ERR_LIMIT, "the device has no room for so large a buffer");
    case CL_OUT_OF_RESOURCES:
    case CL_OUT_OF_HOST_MEMORY:
        return md_error(MD_ERR_LIMIT, "%s ran out of memory or other resources", function);
    default:
        return md_error(MD_ERR_IO, "%s failed with OpenCL's error %d", function, code);
    }
}

static md_status allocate(void *state, size_t size_bytes, void **out_memory) {
    const md_opencl *cl = state;
    cl_int code;
    *out_memory = cl->api.clCreateBuffer(cl->context, CL_MEM_READ_WRITE, size_bytes, NULL, &code);
    return md_opencl_check(code, "clCreateBuffer");
}

static void release(void *state, void *memory) {
    ((const md_opencl *)state)->api.clReleaseMemObject(memory);
}

static md_status wait_for_queue(void *state) {
    const md_opencl *cl = state;
    return md_opencl_check(cl->api.clFinish(cl->queue), "clFinish");
}

static md_status write_bytes(void *state, md_gpu_place target, md_str bytes) {
    const md_opencl *cl = state;
    return md_opencl_check(cl->api.clEnqueueWriteBuffer(cl->queue, target.block->memory, CL_TRUE,
                                                        target.offset_bytes, bytes.size, bytes.data,
                                                        0, NULL, NULL),
                           "clEnqueueWriteBuffer");
}

static md_status read_bytes(void *state, md_gpu_place source, void *bytes, size_t size_bytes) {
    const md_opencl *cl = state;
    return md_opencl_check(cl->api.clEnqueueReadBuffer(cl->queue, source.block->memory, CL_TRUE,
                                                       source.offset_bytes, size_bytes, bytes, 0,
                                                       NULL, NULL),
                           "clEnqueueReadBuffer");
}

static md_status build(const md_opencl *cl, md_arena *arena, cl_program program) {
    cl_int code = cl->api.clBuildProgram(program, 1, &cl->device, cl->options, NULL, NULL);
    size_t size = 0;
    char *log;
    if (code != CL_BUILD_PROGRAM_FAILURE)
        return md_opencl_check(code, "clBuildProgram");
    cl->api.clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    MD_NEW(arena, log, size + 1);
    cl->api.clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return md_error(MD_ERR_IO, "the OpenCL compiler says: %.*s",
                    MD_STR_ARG(md_str_trim(md_str_of(log))));
}

static md_status build_binary(const md_opencl *cl, md_arena *arena, cl_program program,
                              md_str *out_binary) {
    size_t size;
    char *binary;
    MD_TRY(build(cl, arena, program));
    MD_TRY(md_opencl_check(
        cl->api.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL),
        "clGetProgramInfo"));
    if (size == 0)
        return md_error(MD_ERR_IO, "the OpenCL driver gave no binary");
    MD_NEW(arena, binary, size);
    *out_binary = (md_str){binary, size};
    return md_opencl_check(
        cl->api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL),
        "clGetProgramInfo");
}

static md_status compile(void *state, md_arena *arena, md_str source, md_str *out_binary) {
    const md_opencl *cl = state;
    cl_int code;
    cl_program program =
        cl->api.clCreateProgramWithSource(cl->context, 1, &source.data, &source.size, &code);
    MD_TRY(md_opencl_check(code, "clCreateProgramWithSource"));
    md_status status = build_binary(cl, arena, program, out_binary);
    cl->api.clReleaseProgram(program);
    return status;
}

static md_status create_kernel(md_opencl *cl, cl_program program, const char *name,
                               void **out_function) {
    cl_int code;
    MD_TRY(build(cl, cl->arena, program));
    MD_PUSH(cl->arena, &cl->kernels, NULL);
    *out_function = cl->kernels.items[cl->kernels.count - 1] =
        cl->api.clCreateKernel(program, name, &code);
    return md_opencl_check(code, "clCreateKernel");
}

static md_status load(void *state, md_str binary, const char *name, void **out_function) {
    md_opencl *cl = state;
    const unsigned char *bytes = (const unsigned char *)binary.data;
    cl_int code;
    cl_program program = cl->api.clCreateProgramWithBinary(cl->context, 1, &cl->device,
                                                           &binary.size, &bytes, NULL, &code);
    MD_TRY(md_opencl_check(code, "clCreateProgramWithBinary"));
    md_status status = create_kernel(cl, program, name, out_function);
    cl->api.clReleaseProgram(program); /* Its kernel keeps it. */
    return status;
}

static md_status launch(void *state, int stream, void *function, size_t group_count,
                        const md_gpu_arguments *arguments) {
    const md_opencl *cl = state;
    cl_uint count = (cl_uint)arguments->buffer_count;
    cl_int code =
        cl->api.clSetKernelArg(function, count, arguments->values.size, arguments->values.data);
    for (cl_uint i = 0; i < count && !code; i++)
        code = cl->api.clSetKernelArg(function, i, sizeof(cl_mem),
                                      &arguments->buffers[i].block->memory);
    MD_TRY(md_opencl_check(code, "clSetKernelArg"));
    size_t group_size = MD_GPU_GROUP_SIZE, size = group_count * group_size;
    return md_opencl_check(cl->api.clEnqueueNDRangeKernel(cl->queue, function, 1, NULL, &size,
                                                          &group_size, 0, NULL, NULL),
                           "clEnqueueNDRangeKernel");
}

const md_gpu_driver md_opencl_driver = {
    .dialect = md_opencl_dialect,
    /* The pool is one buffer, and OpenCL leaves it undefined for two queues to change one at once,
     * even in different parts. */
    .stream_count = 1,
    .allocate = allocate,
    .release = release,
    .write = write_bytes,
    .read = read_bytes,
    .wait = wait_for_queue,
    .compile = compile,
    .load = load,
    .launch = launch,
};
