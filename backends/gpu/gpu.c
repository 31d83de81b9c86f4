#include "backends/gpu/gpu.h"

#include "backends/gpu/cache.h"
#include "backends/gpu/kernels/kernels.h"
#include "backends/gpu/streams.h"

#include <inttypes.h>

/* As `check_index` in kernels/index.cl writes it. */
typedef struct fault {
    int32_t indexer; /* 0 for none. */
    int32_t size;
    int64_t index;
} fault;

static const fault no_fault;

static md_str bytes_of_no_fault(void) {
    return (md_str){(const char *)&no_fault, sizeof no_fault};
}

static md_status allocate(md_device *device, size_t size_bytes, void **out_memory) {
    const md_gpu *gpu = device->state;
    /* Neither driver gives an empty buffer. */
    MD_TRY_IN(gpu->driver->allocate(gpu->state, size_bytes ? size_bytes : 1, out_memory),
              "allocating %zu bytes on %.*s", size_bytes, MD_STR_ARG(device->name));
    return MD_OK;
}

static void release(md_device *device, void *memory) {
    const md_gpu *gpu = device->state;
    if (memory)
        gpu->driver->release(gpu->state, memory);
}

typedef struct owned_block {
    md_device *device;
    md_block block;
} owned_block;

static void release_owned(void *resource) {
    owned_block *owned = resource;
    release(owned->device, owned->block.memory);
}

md_status md_gpu_upload(md_gpu *gpu, md_arena *arena, md_str bytes, const md_block **out_block) {
    owned_block *owned;
    MD_NEW(arena, owned, 1);
    owned->device = gpu->device;
    MD_TRY(allocate(gpu->device, bytes.size, &owned->block.memory));
    MD_TRY(md_arena_defer(arena, release_owned, owned));
    *out_block = &owned->block;
    return gpu->driver->write(gpu->state, (md_gpu_place){&owned->block}, bytes);
}

md_status md_gpu_find_products(md_gpu *gpu, bool *out_is_found) {
    if (gpu->driver->open_products && !gpu->has_tried_products) {
        md_status status = gpu->driver->open_products(gpu->state);
        gpu->has_tried_products = true;
        gpu->has_products = !status;
        MD_TRY(md_device_carry_on(gpu->device, status, "large products use the tiled kernel"));
    }
    *out_is_found = gpu->has_products;
    return MD_OK;
}

md_status md_gpu_add_indexer(md_gpu *gpu, const md_node *node, int *out_number) {
    size_t place = 0;
    while (place < gpu->indexers.count && !md_str_equal(gpu->indexers.items[place], node->id))
        place++;
    if (place == gpu->indexers.count) {
        md_str id;
        MD_TRY(md_str_copy(gpu->device->arena, node->id, &id));
        MD_PUSH(gpu->device->arena, &gpu->indexers, id);
    }
    *out_number = (int)place + 1;
    return MD_OK;
}

static md_status check_fault(md_gpu *gpu) {
    if (!gpu->may_have_fault)
        return MD_OK;
    fault found;
    md_gpu_place place = {gpu->fault};
    MD_TRY(gpu->driver->read(gpu->state, place, &found, sizeof found));
    gpu->may_have_fault = false;
    if (found.indexer < 1 || (size_t)found.indexer > gpu->indexers.count)
        return MD_OK;
    MD_TRY(gpu->driver->write(gpu->state, place, bytes_of_no_fault()));
    return md_error(MD_ERR_INVALID,
                    "node '%.*s': index %" PRId64 " is outside an axis of size %" PRId32,
                    MD_STR_ARG(gpu->indexers.items[found.indexer - 1]), found.index, found.size);
}

static md_status launch_upload(const md_step *step) {
    const md_gpu *gpu = md_step_gpu(step);
    md_str bytes = {md_access_data(&step->inputs[0]),
                    md_device_size_of(step->device, step->inputs[0].array, MD_ROW_MAJOR)};
    if (bytes.size == 0)
        return MD_OK;
    return gpu->driver->write(gpu->state, md_gpu_place_of(&step->outputs[0]), bytes);
}

static md_status launch_download(const md_step *step) {
    md_gpu *gpu = md_step_gpu(step);
    size_t size_bytes = md_device_size_of(step->device, step->inputs[0].array, MD_ROW_MAJOR);
    if (size_bytes > 0)
        MD_TRY(gpu->driver->read(gpu->state, md_gpu_place_of(&step->inputs[0]),
                                 md_access_data(&step->outputs[0]), size_bytes));
    return check_fault(gpu);
}

static md_status finish(md_device *device) {
    md_gpu *gpu = device->state;
    MD_TRY(gpu->driver->wait(gpu->state));
    return check_fault(gpu);
}

static const md_kernel upload_kernel = {"upload", .launch = launch_upload};
static const md_kernel download_kernel = {"download", .launch = launch_download};

md_status md_gpu_open(md_device *device, const md_gpu_driver *driver, void *state, int unit_count,
                      md_str identity) {
    md_gpu *gpu;
    MD_NEW(device->arena, gpu, 1);
    *gpu = (md_gpu){device, driver, state, unit_count, identity};
    device->state = gpu;
    device->kernel_tables = md_gpu_kernel_tables;
    device->stream_count = driver->stream_count;
    device->convert = &md_gpu_convert_kernel;
    device->has_nhwc = true;
    device->has_views = true;
    device->allocate = allocate;
    device->release = release;
    device->upload = &upload_kernel;
    device->download = &download_kernel;
    device->launch_all = md_gpu_launch_all;
    device->finish = finish;
    MD_TRY(md_gpu_find_cache(device->arena, &gpu->cache_folder));
    return md_gpu_upload(gpu, device->arena, bytes_of_no_fault(), &gpu->fault);
}

md_status md_gpu_number_devices(md_arena *arena, int count, md_strs *out_names) {
    for (int number = 0; number < count && count > 1; number++) {
        md_str name;
        MD_TRY(md_str_format(arena, &name, "%d", number));
        MD_PUSH(arena, out_names, name);
    }
    return MD_OK;
}
