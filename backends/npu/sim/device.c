/* The simulator as a device: its memory, and the copies to, from and within it. */
#include "backends/npu/sim/sim.h"
#include "base/number.h"

#include <stdlib.h>

enum { MEGABYTE = 1 << 20, USUAL_MEGABYTES = 8192, MOST_MEGABYTES = 1 << 24, HEADER_BYTES = 64 };

static const char memory_variable[] = "MDCONVERT_NPU_SIM_MEGABYTES";

md_arena *md_sim_begin(const md_step *step) {
    md_sim *sim = step->device->state;
    md_arena_reset(&sim->scratch);
    return &sim->scratch;
}

typedef struct claim {
    md_sim *sim;
    size_t size_bytes;
} claim;

static md_status take(md_sim *sim, size_t size_bytes) {
    if (size_bytes > sim->capacity_bytes - sim->used_bytes)
        return md_error(MD_ERR_LIMIT,
                        "the simulator's memory is exhausted: %zu bytes are wanted, and %zu of its "
                        "%zu MB are free (%s sets the size)",
                        size_bytes, sim->capacity_bytes - sim->used_bytes,
                        sim->capacity_bytes / MEGABYTE, memory_variable);
    sim->used_bytes += size_bytes;
    return MD_OK;
}

static void give_back(void *taken) {
    const claim *claim = taken;
    claim->sim->used_bytes -= claim->size_bytes;
}

md_status md_sim_reserve(md_device *device, md_arena *owner, size_t size_bytes) {
    claim *taken;
    MD_NEW(owner, taken, 1);
    *taken = (claim){device->state, size_bytes};
    MD_TRY(take(taken->sim, size_bytes));
    return md_arena_defer(owner, give_back, taken);
}

static md_status allocate(md_device *device, size_t size_bytes, void **out_memory) {
    claim taken = {device->state, size_bytes};
    MD_TRY(take(taken.sim, size_bytes));
    claim *header = md_allocate(device->arena->allocator, HEADER_BYTES + size_bytes);
    if (!header) {
        give_back(&taken);
        return md_out_of_memory();
    }
    *header = taken;
    *out_memory = (char *)header + HEADER_BYTES;
    return MD_OK;
}

static void release(md_device *device, void *memory) {
    if (!memory)
        return;
    void *header = (char *)memory - HEADER_BYTES;
    give_back(header);
    md_release(device->arena->allocator, header);
}

static md_tensor on_host(const md_access *access) {
    md_tensor tensor = access->array->tensor;
    tensor.data = md_access_data(access);
    return tensor;
}

static md_status upload(const md_step *step) {
    md_tensor source = on_host(&step->inputs[0]);
    md_sim_write(&step->outputs[0], &source, step->inputs[0].array->is_constant);
    return MD_OK;
}

static md_status download(const md_step *step) {
    md_tensor target = on_host(&step->outputs[0]);
    md_sim_read(&step->inputs[0], &target);
    return MD_OK;
}

static md_status convert(const md_step *step) {
    const md_tensor *shape = &step->inputs[0].array->tensor;
    md_tensor *values;
    MD_TRY(md_tensor_create(md_sim_begin(step), md_sim_stored_type(shape->dtype), shape->rank,
                            shape->dims, &values));
    md_sim_read(&step->inputs[0], values);
    md_sim_write(&step->outputs[0], values, false);
    return MD_OK;
}

static int64_t channel_block(const md_device *device, md_dtype dtype) {
    return (int64_t)md_sim_block(dtype);
}

static md_dtype stored_as(const md_device *device, md_dtype dtype) {
    return md_sim_stored_type(dtype);
}

static md_status read_capacity(size_t *out_bytes) {
    md_str setting = md_str_of(getenv(memory_variable));
    int64_t megabytes = USUAL_MEGABYTES;
    if (setting.size &&
        (!md_parse_int(setting, &megabytes) || megabytes < 1 || megabytes > MOST_MEGABYTES))
        return md_error(MD_ERR_USAGE, "%s must be a number from 1 to %d, not '%s'", memory_variable,
                        MOST_MEGABYTES, setting.data);
    *out_bytes = (size_t)megabytes * MEGABYTE;
    return MD_OK;
}

static void close_scratch(void *scratch) {
    md_arena_deinit(scratch);
}

static md_status open_simulator(md_device *device, md_str variant) {
    static const md_kernel *const tables[] = {md_sim_product_kernels, md_sim_attention_kernels,
                                              md_sim_vector_kernels, NULL};
    static const md_kernel upload_kernel = {"upload", .launch = upload};
    static const md_kernel download_kernel = {"download", .launch = download};
    static const md_kernel convert_kernel = {"convert", .launch = convert};
    md_sim *sim;
    MD_NEW(device->arena, sim, 1);
    MD_TRY(read_capacity(&sim->capacity_bytes));
    md_arena_init(&sim->scratch, device->arena->allocator);
    MD_TRY(md_arena_defer(device->arena, close_scratch, &sim->scratch));

    device->description = MD_STR("a simulator of an Ascend-style NPU's numbers, not of its speed");
    device->state = sim;
    device->kernel_tables = tables;
    device->is_simulator = true;
    device->stream_count = 1;
    device->has_views = true;
    device->convert = &convert_kernel;
    device->channel_block = channel_block;
    device->allocate = allocate;
    device->release = release;
    device->upload = &upload_kernel;
    device->download = &download_kernel;
    device->stored_as = stored_as;
    return MD_OK;
}

const md_backend md_npu_sim_backend = {
    .name = "npu-sim",
    .kind = "npu",
    .open = open_simulator,
    .is_last_resort = true,
};
