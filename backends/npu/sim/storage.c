/* How arrays lie in the simulated memory: as float16, and in blocks of channels. */
#include "backends/npu/sim/half.h"
#include "backends/npu/sim/sim.h"
#include "ir/eval.h"

enum { HELD_FORMAT = 0 };

md_tensor md_sim_memory(const md_access *access) {
    md_tensor memory = access->array->tensor;
    memory.dtype = md_sim_stored_type(memory.dtype);
    memory.encoding = MD_ENCODING_RAW;
    memory.data = md_access_data(access);
    int64_t strides[MD_MAX_RANK];
    memory.count =
        md_memory_strides(&memory, access->layout, (int64_t)md_sim_block(memory.dtype), strides);
    memory.size_bytes = memory.count * md_dtype_bits(memory.dtype) / 8;
    return memory;
}

static void narrow(uint16_t *target, size_t stride, const char *source, size_t source_stride,
                   size_t count, bool saturates) {
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, source + i * source_stride * sizeof value, sizeof value);
        if (saturates && isfinite(value) && fabsf(value) > MD_SIM_LARGEST_HALF)
            value = copysignf(MD_SIM_LARGEST_HALF, value);
        target[i * stride] = md_sim_encode(value);
    }
}

static void widen(float *target, size_t stride, const char *source, size_t source_stride,
                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint16_t half;
        memcpy(&half, source + i * source_stride * sizeof half, sizeof half);
        target[i * stride] = md_sim_decode(half);
    }
}

void md_sim_copy(md_tensor *target, md_sim_run to, const md_tensor *source, md_sim_run from,
                 size_t count, bool saturates) {
    size_t size = md_dtype_bits(source->dtype) / 8;
    const char *first = (const char *)source->data + from.start * size;
    if (source->dtype == MD_FLOAT32 && target->dtype == MD_FLOAT16)
        narrow((uint16_t *)target->data + to.start, to.stride, first, from.stride, count,
               saturates);
    else if (source->dtype == MD_FLOAT16 && target->dtype == MD_FLOAT32)
        widen((float *)target->data + to.start, to.stride, first, from.stride, count);
    else
        for (size_t i = 0; i < count; i++)
            memcpy((char *)target->data + (to.start + i * to.stride) * size,
                   first + i * from.stride * size, size);
}

/* Where one channel of one sample lies. `plane` counts them in row-major order. */
static md_sim_run find_plane(const md_access *access, size_t plane, size_t area) {
    const md_tensor *shape = &access->array->tensor;
    size_t channels = (size_t)shape->dims[1];
    size_t block = access->layout == MD_NHWC ? channels : md_sim_block(shape->dtype);
    size_t block_count = (channels + block - 1) / block;
    size_t channel = plane % channels;
    size_t block_index = plane / channels * block_count + channel / block;
    return (md_sim_run){block_index * area * block + channel % block, block};
}

void md_sim_write(const md_access *access, const md_tensor *values, bool is_constant) {
    const md_tensor *shape = &access->array->tensor;
    md_tensor memory = md_sim_memory(access);
    if (access->layout == MD_ROW_MAJOR) {
        md_sim_run all = {0, 1};
        md_sim_copy(&memory, all, values, all, shape->count, is_constant);
        return;
    }
    memset(memory.data, 0, memory.size_bytes);
    size_t area = md_tensor_span(shape, 2, shape->rank);
    for (size_t plane = 0; plane * area < shape->count; plane++)
        md_sim_copy(&memory, find_plane(access, plane, area), values, (md_sim_run){plane * area, 1},
                    area, is_constant);
}

void md_sim_read(const md_access *access, md_tensor *values) {
    const md_tensor *shape = &access->array->tensor;
    md_tensor memory = md_sim_memory(access);
    if (access->layout == MD_ROW_MAJOR) {
        md_sim_run all = {0, 1};
        md_sim_copy(values, all, &memory, all, shape->count, false);
        return;
    }
    size_t area = md_tensor_span(shape, 2, shape->rank);
    for (size_t plane = 0; plane * area < shape->count; plane++)
        md_sim_copy(values, (md_sim_run){plane * area, 1}, &memory, find_plane(access, plane, area),
                    area, false);
}

static md_status create_widened(md_arena *arena, const md_tensor *like, md_tensor **out_tensor) {
    md_dtype dtype = like->dtype == MD_FLOAT16 ? MD_FLOAT32 : like->dtype;
    return md_tensor_create(arena, dtype, like->rank, like->dims, out_tensor);
}

md_status md_sim_create_like(md_arena *arena, const md_type *type, md_tensor **out_tensor) {
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
        dims[axis] = type->dims[axis].value;
    return create_widened(arena, &(md_tensor){type->dtype, .rank = type->rank, .dims = dims},
                          out_tensor);
}

md_status md_sim_fetch(md_arena *arena, const md_step *step, const md_array *array,
                       const md_tensor **out_tensor) {
    *out_tensor = NULL;
    if (!array)
        return MD_OK;
    const md_tensor *source = &array->tensor;
    if (array->is_constant && source->dtype != MD_FLOAT16)
        return md_tensor_load(arena, source, out_tensor);
    md_tensor *values;
    MD_TRY(create_widened(arena, source, &values));
    md_sim_run all = {0, 1};
    if (array->is_constant)
        md_sim_copy(values, all, source, all, source->count, false);
    else
        md_sim_read(md_step_find_input(step, array), values);
    *out_tensor = values;
    return MD_OK;
}

md_status md_sim_hold(const md_step *step, const md_array *constant, const md_tensor **out_tensor) {
    const md_tensor *source = &constant->tensor;
    md_packing *packing;
    MD_TRY(md_step_packing(step, constant, HELD_FORMAT, &packing));
    if (!packing->packed) {
        md_dtype stored = md_sim_stored_type(source->dtype);
        MD_TRY(md_sim_reserve(step->device, packing->arena,
                              source->count * md_dtype_bits(stored) / 8));
        md_tensor *narrowed;
        md_tensor *held;
        MD_TRY(md_tensor_create(md_sim_begin(step), stored, source->rank, source->dims, &narrowed));
        MD_TRY(create_widened(packing->arena, source, &held));
        md_sim_run all = {0, 1};
        md_sim_copy(narrowed, all, source, all, source->count, true);
        md_sim_copy(held, all, narrowed, all, source->count, false);
        packing->packed = held;
    }
    *out_tensor = packing->packed;
    return MD_OK;
}
