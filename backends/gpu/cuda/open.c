/* Finds CUDA's libraries and a card, and opens it. */
#include "backends/gpu/backends.h"
#include "backends/gpu/cuda/cuda.h"
#include "backends/gpu/gpu.h"
#include "base/number.h"

#include <stdlib.h>

enum { OLDEST_MAJOR = 12 };

#define SYMBOL(name) MD_SYMBOL(md_cuda_api, name)
static const md_symbol symbols[] = {
    SYMBOL(cuInit),
    SYMBOL(cuDriverGetVersion),
    SYMBOL(cuGetErrorString),
    SYMBOL(cuDeviceGetCount),
    SYMBOL(cuDeviceGet),
    SYMBOL(cuDeviceGetName),
    SYMBOL(cuDeviceGetAttribute),
    SYMBOL(cuDevicePrimaryCtxRetain),
    SYMBOL(cuDevicePrimaryCtxRelease_v2),
    SYMBOL(cuCtxSetCurrent),
    SYMBOL(cuMemAlloc_v2),
    SYMBOL(cuMemFree_v2),
    SYMBOL(cuMemcpyHtoDAsync_v2),
    SYMBOL(cuMemcpyDtoHAsync_v2),
    SYMBOL(cuModuleLoadData),
    SYMBOL(cuModuleUnload),
    SYMBOL(cuModuleGetFunction),
    SYMBOL(cuLaunchKernel),
    SYMBOL(cuStreamCreate),
    SYMBOL(cuStreamDestroy_v2),
    SYMBOL(cuStreamSynchronize),
    SYMBOL(cuStreamWaitEvent),
    SYMBOL(cuEventCreate),
    SYMBOL(cuEventDestroy_v2),
    SYMBOL(cuEventRecord),
    SYMBOL(cuStreamBeginCapture_v2),
    SYMBOL(cuStreamEndCapture),
    SYMBOL(cuGraphDestroy),
    SYMBOL(cuGraphInstantiateWithFlags),
    SYMBOL(cuGraphLaunch),
    SYMBOL(cuGraphExecDestroy),
    {0},
};
_Static_assert((MD_COUNT_OF(symbols) - 1) * sizeof(void *) == sizeof(md_cuda_api), "all bound");

static md_status list_folders(md_arena *arena, md_strs *folders) {
    const char *only = getenv("MDCONVERT_CUDA_LIBRARIES");
    const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    md_str folder = MD_STR("");
    if (only && only[0])
        MD_TRY(md_str_format(arena, &folder, "%s/", only));
    MD_PUSH(arena, folders, folder);
    for (size_t i = 0; i < MD_COUNT_OF(toolkits) && !(only && only[0]); i++) {
        if (!toolkits[i] || !toolkits[i][0])
            continue;
        MD_TRY(md_str_format(arena, &folder, "%s/lib64/", toolkits[i]));
        MD_PUSH(arena, folders, folder);
    }
    return MD_OK;
}

/* What a toolkit makes runs on the drivers of its own major version, and on later ones. */
md_status md_cuda_load_library(const md_cuda *cuda, const char *name, const md_symbol *wanted,
                               void *out_functions, md_str *out_folder) {
    md_strs folders = {0};
    md_str first_failure = {0};
    MD_TRY(list_folders(cuda->arena, &folders));
    for (int major = cuda->driver_major; major >= OLDEST_MAJOR; major--) {
        for (size_t i = 0; i < folders.count; i++) {
            md_str path;
            *out_folder = folders.items[i];
            MD_TRY(
                md_str_format(cuda->arena, &path, "%slib%s.so.%d", out_folder->data, name, major));
            md_status status = md_library_load(path.data, wanted, out_functions);
            if (!status)
                return MD_OK;
            md_status kept = first_failure.size
                                 ? MD_OK
                                 : md_str_copy(cuda->arena, md_str_of(md_status_message(status)),
                                               &first_failure);
            md_status_free(status);
            MD_TRY(kept);
        }
    }
    return md_error(MD_ERR_NOT_FOUND,
                    "%.*s; install the CUDA Toolkit, or set MDCONVERT_CUDA_LIBRARIES to its "
                    "libraries' folder",
                    MD_STR_ARG(first_failure));
}

/* However the driver fails to start, there is no device. */
static md_status start_driver(md_cuda *cuda, int *out_count) {
    int version;
    MD_TRY_IN(md_library_load("libcuda.so.1", symbols, &cuda->api),
              "no NVIDIA driver is installed");
    md_status status = md_cuda_check(cuda, cuda->api.cuInit(0), "cuInit");
    if (status) {
        md_status absent = md_error(MD_ERR_NOT_FOUND, "%s", md_status_message(status));
        md_status_free(status);
        return absent;
    }
    MD_TRY(md_cuda_check(cuda, cuda->api.cuDriverGetVersion(&version), "cuDriverGetVersion"));
    cuda->driver_major = version / 1000;
    if (cuda->driver_major < OLDEST_MAJOR)
        return md_error(MD_ERR_NOT_FOUND,
                        "the driver is for CUDA %d.%d, and %d.0 is the oldest "
                        "that will do",
                        cuda->driver_major, version % 1000 / 10, OLDEST_MAJOR);
    return md_cuda_check(cuda, cuda->api.cuDeviceGetCount(out_count), "cuDeviceGetCount");
}

static md_status ask(const md_cuda *cuda, unsigned attribute, int *out_value) {
    return md_cuda_check(cuda, cuda->api.cuDeviceGetAttribute(out_value, attribute, cuda->device),
                         "cuDeviceGetAttribute");
}

static md_status describe(md_device *device, md_cuda *cuda, int *out_units) {
    char name[256] = "";
    int major, minor;
    MD_TRY(md_cuda_check(cuda, cuda->api.cuDeviceGetName(name, sizeof name - 1, cuda->device),
                         "cuDeviceGetName"));
    MD_TRY(ask(cuda, MD_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    MD_TRY(ask(cuda, MD_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    MD_TRY(ask(cuda, MD_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, out_units));
    cuda->architecture = 10 * major + minor;
    device->flops_per_second = *out_units * 100e9;
    device->bytes_per_second = *out_units * 10e9;
    device->transfer_bytes_per_second = 10e9;
    device->launch_seconds = 4e-6;
    return md_str_format(device->arena, &device->description, "%s, sm_%d", name,
                         cuda->architecture);
}

static void close_device(void *resource) {
    md_cuda *cuda = resource;
    cuda->api.cuCtxSetCurrent(cuda->context);
    for (int i = 0; i < MD_GPU_STREAMS && cuda->streams[i]; i++) {
        cuda->api.cuStreamSynchronize(cuda->streams[i]);
        cuda->api.cuStreamDestroy_v2(cuda->streams[i]);
    }
    for (size_t i = 0; i < cuda->modules.count; i++)
        cuda->api.cuModuleUnload(cuda->modules.items[i]);
    cuda->api.cuDevicePrimaryCtxRelease_v2(cuda->device);
}

/* The primary context is the one that cuBLAS and the rest of the process use. */
static md_status create_streams(md_cuda *cuda) {
    MD_TRY(md_cuda_check(cuda, cuda->api.cuDevicePrimaryCtxRetain(&cuda->context, cuda->device),
                         "cuDevicePrimaryCtxRetain"));
    MD_TRY(md_arena_defer(cuda->arena, close_device, cuda));
    MD_TRY(md_cuda_enter(cuda));
    for (int i = 0; i < MD_GPU_STREAMS; i++) {
        md_cu_stream stream;
        MD_TRY(md_cuda_check(cuda, cuda->api.cuStreamCreate(&stream, MD_CU_STREAM_NON_BLOCKING),
                             "cuStreamCreate"));
        cuda->streams[i] = stream;
    }
    return MD_OK;
}

static md_status open_cuda(md_device *device, md_str variant) {
    md_cuda *cuda;
    uint64_t number = 0;
    int count = 0, units;
    MD_NEW(device->arena, cuda, 1);
    cuda->arena = device->arena;
    if (variant.size > 0 && !md_parse_uint(variant, &number))
        return md_error(MD_ERR_USAGE, "CUDA's devices are cuda:0, cuda:1 and so on");
    MD_TRY(start_driver(cuda, &count));
    if (number >= (uint64_t)count)
        return md_error(MD_ERR_NOT_FOUND, "the NVIDIA driver has %d card%s", count,
                        count == 1 ? "" : "s");
    MD_TRY(md_cuda_check(cuda, cuda->api.cuDeviceGet(&cuda->device, (int)number), "cuDeviceGet"));
    MD_TRY(describe(device, cuda, &units));
    MD_TRY(md_nvrtc_open(cuda));
    MD_TRY(create_streams(cuda));
    return md_gpu_open(device, &md_cuda_driver, cuda, units, cuda->identity);
}

static md_status list_variants(md_arena *arena, md_strs *out_names) {
    md_cuda cuda = {0};
    int count = 0;
    MD_TRY(start_driver(&cuda, &count));
    return md_gpu_number_devices(arena, count, out_names);
}

const md_backend md_cuda_backend = {"cuda", "gpu", open_cuda, list_variants};
