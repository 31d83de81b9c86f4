#include "backends/cpu/floats.h"

#include "backends/cpu/loops/strips.h"

enum { ITEM_COUNT = 1024 };

static bool is_staged(const md_access *access) {
    const uint32_t narrow = (MD_CPU_FLOATS | MD_CPU_BYTES) & ~MD_DTYPE_BIT(MD_FLOAT32);
    return access->array && (MD_DTYPE_BIT(access->array->tensor.dtype) & narrow) &&
           !(access->is_packed && access->array->is_constant);
}

static size_t room_for(const md_access *access) {
    return is_staged(access) ? md_round_up(access->array->tensor.count, MD_MOST_LANES) : 0;
}

md_status md_floats_accept(const md_step *step) {
    for (size_t i = 0; i < step->root->input_count; i++) {
        const md_array *array = step->root->inputs[i];
        md_dtype dtype = array ? array->tensor.dtype : MD_DTYPE_UNKNOWN;
        if (md_dtype_is_float(dtype) && !(MD_DTYPE_BIT(dtype) & MD_CPU_FLOATS))
            return md_decline("it does not compute in %s", md_dtype_name(dtype));
    }
    return MD_OK;
}

void md_floats_reserve(md_step *step, size_t work_count) {
    for (size_t i = 0; i < md_least(step->input_count, MD_MOST_FLOAT_INPUTS); i++)
        work_count += room_for(&step->inputs[i]);
    for (size_t i = 0; i < md_least(step->output_count, MD_MOST_FLOAT_OUTPUTS); i++)
        work_count += room_for(&step->outputs[i]);
    step->scratch_bytes = work_count * sizeof(float);
}

typedef struct conversion {
    md_strip_op op;
    size_t count;
    char *target, *source;
    size_t target_element_bytes, source_element_bytes;
} conversion;

static void convert_items(void *context, size_t first, size_t end, int thread) {
    const conversion *job = context;
    first *= ITEM_COUNT;
    const md_strip target = {job->target + first * job->target_element_bytes, 0, 1};
    const md_strip source = {job->source + first * job->source_element_bytes, 0, 1};
    job->op(&target, &source, &source, &source, 1, md_least(end * ITEM_COUNT, job->count) - first);
}

static void convert(const md_step *step, const md_access *access, float *wide, bool widens) {
    const md_cpu *cpu = md_step_cpu(step);
    const md_float_strips *strips = MD_LOOPS(cpu->isa, md_real_strips);
    const md_tensor *tensor = md_access_tensor(access);
    char *narrow = md_access_data(access);
    size_t narrow_bytes = md_cpu_element_bytes(access);
    conversion job = widens ? (conversion){strips->read[tensor->dtype],
                                           tensor->count,
                                           (char *)wide,
                                           narrow,
                                           sizeof(float),
                                           narrow_bytes}
                            : (conversion){strips->write[tensor->dtype],
                                           tensor->count,
                                           narrow,
                                           (char *)wide,
                                           narrow_bytes,
                                           sizeof(float)};
    md_cpu_parallel(cpu, md_ceil_div(tensor->count, ITEM_COUNT), ITEM_COUNT / 4.0, convert_items,
                    &job);
}

static float *place(md_floats *floats, const md_access *access) {
    if (!is_staged(access))
        return access->block ? md_access_data(access) : NULL;
    float *staged = floats->work;
    floats->work += room_for(access);
    return staged;
}

void md_floats_open(md_floats *floats, const md_step *step) {
    *floats =
        (md_floats){step, .work = step->scratch_bytes ? md_access_data(&step->scratch) : NULL};
    for (size_t i = 0; i < md_least(step->input_count, MD_MOST_FLOAT_INPUTS); i++) {
        float *input = place(floats, &step->inputs[i]);
        floats->inputs[i] = input;
        if (is_staged(&step->inputs[i]))
            convert(step, &step->inputs[i], input, true);
    }
    for (size_t i = 0; i < md_least(step->output_count, MD_MOST_FLOAT_OUTPUTS); i++)
        floats->outputs[i] = place(floats, &step->outputs[i]);
}

void md_floats_close(const md_floats *floats) {
    const md_step *step = floats->step;
    for (size_t i = 0; i < md_least(step->output_count, MD_MOST_FLOAT_OUTPUTS); i++)
        if (is_staged(&step->outputs[i]))
            convert(step, &step->outputs[i], floats->outputs[i], false);
}

md_status md_floats_launch(const md_step *step, size_t count, double cycles_each,
                           md_range_work work) {
    md_floats floats;
    md_floats_open(&floats, step);
    md_floats_share(&floats, count, cycles_each, work);
    md_floats_close(&floats);
    return MD_OK;
}
