/* Finds an OpenCL device, and opens it. */
#include "backends/gpu/backends.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/opencl/opencl.h"
#include "base/library.h"
#include "base/number.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

#define SYMBOL(name) MD_SYMBOL(md_opencl_api, name)
static const md_symbol symbols[] = {
    SYMBOL(clGetPlatformIDs),
    SYMBOL(clGetDeviceIDs),
    SYMBOL(clGetDeviceInfo),
    SYMBOL(clCreateContext),
    SYMBOL(clReleaseContext),
    SYMBOL(clCreateCommandQueue),
    SYMBOL(clReleaseCommandQueue),
    SYMBOL(clCreateBuffer),
    SYMBOL(clReleaseMemObject),
    SYMBOL(clEnqueueWriteBuffer),
    SYMBOL(clEnqueueReadBuffer),
    SYMBOL(clCreateProgramWithSource),
    SYMBOL(clCreateProgramWithBinary),
    SYMBOL(clBuildProgram),
    SYMBOL(clGetProgramInfo),
    SYMBOL(clGetProgramBuildInfo),
    SYMBOL(clReleaseProgram),
    SYMBOL(clCreateKernel),
    SYMBOL(clReleaseKernel),
    SYMBOL(clSetKernelArg),
    SYMBOL(clEnqueueNDRangeKernel),
    SYMBOL(clFinish),
    {0},
};
_Static_assert((MD_COUNT_OF(symbols) - 1) * sizeof(void *) == sizeof(md_opencl_api), "all bound");

typedef struct device_list {
    cl_device_id items[MOST_DEVICES];
    cl_uint count;
} device_list;

/* GPUs come first. A platform that fails has no devices. */
static md_status list_devices(md_opencl_api *api, device_list *list) {
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                           CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    MD_TRY_IN(md_library_load("libOpenCL.so.1", symbols, api), "OpenCL is not installed");
    if (api->clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) || !platform_count)
        return md_error(MD_ERR_NOT_FOUND, "no OpenCL driver is installed");
    for (size_t type = 0; type < MD_COUNT_OF(types); type++) {
        for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++) {
            cl_uint room = MOST_DEVICES - list->count, count = 0;
            if (room > 0 && !api->clGetDeviceIDs(platforms[i], types[type], room,
                                                 list->items + list->count, &count))
                list->count += count < room ? count : room;
        }
    }
    return list->count ? MD_OK : md_error(MD_ERR_NOT_FOUND, "no OpenCL driver has a device");
}

static md_status ask(const md_opencl *cl, cl_device_info what, size_t size_bytes, void *out_value) {
    return md_opencl_check(cl->api.clGetDeviceInfo(cl->device, what, size_bytes, out_value, NULL),
                           "clGetDeviceInfo");
}

static md_status ask_text(const md_opencl *cl, cl_device_info what, md_str *out_text) {
    size_t size;
    char *text;
    MD_TRY(md_opencl_check(cl->api.clGetDeviceInfo(cl->device, what, 0, NULL, &size),
                           "clGetDeviceInfo"));
    MD_NEW(cl->arena, text, size + 1);
    MD_TRY(ask(cl, what, size, text));
    *out_text = md_str_trim(md_str_of(text));
    return MD_OK;
}

static md_status check_limits(const md_opencl *cl, md_str version) {
    md_str profile;
    size_t group_size;
    cl_ulong shared_bytes;
    cl_bool has_compiler, is_little_endian;
    MD_TRY(ask_text(cl, CL_DEVICE_PROFILE, &profile));
    MD_TRY(ask(cl, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group_size, &group_size));
    MD_TRY(ask(cl, CL_DEVICE_LOCAL_MEM_SIZE, sizeof shared_bytes, &shared_bytes));
    MD_TRY(ask(cl, CL_DEVICE_COMPILER_AVAILABLE, sizeof has_compiler, &has_compiler));
    MD_TRY(ask(cl, CL_DEVICE_ENDIAN_LITTLE, sizeof is_little_endian, &is_little_endian));
    if (md_str_starts_with(version, "OpenCL 1.0") || md_str_starts_with(version, "OpenCL 1.1") ||
        !md_str_is(profile, "FULL_PROFILE") || !has_compiler || !is_little_endian)
        return md_error(MD_ERR_NOT_FOUND, "it lacks OpenCL 1.2's full profile, little-endian");
    if (group_size < MD_GPU_GROUP_SIZE || shared_bytes < MD_GPU_SHARED_BYTES)
        return md_error(MD_ERR_NOT_FOUND, "it lacks groups of %d threads with %d bytes to share",
                        MD_GPU_GROUP_SIZE, MD_GPU_SHARED_BYTES);
    return MD_OK;
}

static md_status describe(md_device *device, md_opencl *cl, bool is_card) {
    md_str name, version, driver;
    cl_device_fp_config arithmetic;
    MD_TRY(ask_text(cl, CL_DEVICE_NAME, &name));
    MD_TRY(ask_text(cl, CL_DEVICE_VERSION, &version));
    MD_TRY(ask_text(cl, CL_DRIVER_VERSION, &driver));
    MD_TRY_IN(check_limits(cl, version), "%.*s", MD_STR_ARG(name));
    MD_TRY(ask(cl, CL_DEVICE_SINGLE_FP_CONFIG, sizeof arithmetic, &arithmetic));
    bool divides_exactly = arithmetic & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    md_format(cl->options, sizeof cl->options, "-cl-std=CL1.2 -w%s%s", is_card ? " -DIS_CARD" : "",
              divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    device->description = name;
    return md_str_format(cl->arena, &cl->identity, "%.*s, %.*s, driver %.*s, %s", MD_STR_ARG(name),
                         MD_STR_ARG(version), MD_STR_ARG(driver), cl->options);
}

static void close_device(void *resource) {
    md_opencl *cl = resource;
    if (cl->queue) {
        cl->api.clFinish(cl->queue);
        cl->api.clReleaseCommandQueue(cl->queue);
    }
    for (size_t i = 0; i < cl->kernels.count; i++)
        if (cl->kernels.items[i])
            cl->api.clReleaseKernel(cl->kernels.items[i]);
    cl->api.clReleaseContext(cl->context);
}

static md_status create_queue(md_opencl *cl) {
    cl_platform_id platform;
    cl_int code;
    MD_TRY(ask(cl, CL_DEVICE_PLATFORM, sizeof platform, &platform));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    cl->context = cl->api.clCreateContext(properties, 1, &cl->device, NULL, NULL, &code);
    MD_TRY(md_opencl_check(code, "clCreateContext"));
    MD_TRY(md_arena_defer(cl->arena, close_device, cl));
    cl->queue = cl->api.clCreateCommandQueue(cl->context, cl->device, 0, &code);
    return md_opencl_check(code, "clCreateCommandQueue");
}

static md_status open_opencl(md_device *device, md_str variant) {
    md_opencl *cl;
    device_list list = {0};
    uint64_t number = 0;
    MD_NEW(device->arena, cl, 1);
    cl->arena = device->arena;
    if (variant.size > 0 && !md_parse_uint(variant, &number))
        return md_error(MD_ERR_USAGE, "OpenCL's devices are opencl:0, opencl:1 and so on");
    MD_TRY(list_devices(&cl->api, &list));
    if (number >= list.count)
        return md_error(MD_ERR_NOT_FOUND, "the last OpenCL device is opencl:%u", list.count - 1);
    cl->device = list.items[number];

    cl_uint units;
    cl_device_type type;
    MD_TRY(ask(cl, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units));
    MD_TRY(ask(cl, CL_DEVICE_TYPE, sizeof type, &type));
    bool is_card = type & CL_DEVICE_TYPE_GPU;
    MD_TRY(describe(device, cl, is_card));
    MD_TRY(create_queue(cl));
    device->flops_per_second = units * (is_card ? 50e9 : 2e9);
    device->bytes_per_second = is_card ? 200e9 : 5e9;
    device->transfer_bytes_per_second = 8e9;
    device->launch_seconds = 20e-6;
    return md_gpu_open(device, &md_opencl_driver, cl, (int)units, cl->identity);
}

static md_status list_variants(md_arena *arena, md_strs *out_names) {
    md_opencl_api api;
    device_list list = {0};
    MD_TRY(list_devices(&api, &list));
    return md_gpu_number_devices(arena, (int)list.count, out_names);
}

const md_backend md_opencl_backend = {"opencl", "gpu", open_opencl, list_variants};
