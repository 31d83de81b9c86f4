#include "backends/cpu/kernels.h"

static const md_kernel *const kernel_tables[] = {
    /* Products and convolutions. */
    md_cpu_convolution_kernels,
    md_cpu_depthwise_kernels,
    md_cpu_matmul_kernels,
    md_cpu_separable_kernels,
    md_cpu_winograd_kernels,

    /* All the rest. */
    md_cpu_along_axis_kernels,
    md_cpu_attention_kernels,
    md_cpu_channel_norm_kernels,
    md_cpu_filter_kernels,
    md_cpu_indexing_kernels,
    md_cpu_movement_kernels,
    md_cpu_pad_kernels,
    md_cpu_pointwise_kernels,
    md_cpu_pool_kernels,
    md_cpu_quantize_kernels,
    md_cpu_recurrent_kernels,
    md_cpu_reduce_kernels,
    md_cpu_resize_kernels,
    md_cpu_rotary_kernels,
    md_cpu_row_norm_kernels,
    md_cpu_stretch_kernels,

    NULL,
};

void md_cpu_reserve_scratch(md_step *step, size_t size_bytes) {
    step->scratch_bytes = md_round_up(size_bytes, 64) * (size_t)md_step_cpu(step)->threads;
}

void *md_cpu_scratch(const md_step *step, int thread) {
    if (!step->scratch_bytes)
        return NULL;
    size_t share_bytes = step->scratch_bytes / (size_t)md_step_cpu(step)->threads;
    return (char *)md_access_data(&step->scratch) + share_bytes * (size_t)thread;
}

static int64_t channel_block(const md_device *device, md_dtype dtype) {
    const md_cpu *cpu = device->state;
    return cpu->lanes;
}

static md_status open_cpu(md_device *device, md_str variant) {
    md_cpu *cpu;
    md_isa isa;
    MD_NEW(device->arena, cpu, 1);
    MD_TRY(md_isa_choose(&isa));
    MD_TRY(md_cpu_init(cpu, device->arena, isa, device->options.threads));
    device->state = cpu;
    device->kernel_tables = kernel_tables;
    device->channel_block = channel_block;
    device->convert = &md_cpu_convert_kernel;
    device->has_views = true;
    device->has_nhwc = true;
    device->stream_count = 1;
    device->flops_per_second = 1e10 * cpu->lanes * cpu->threads;
    device->bytes_per_second = 2e10;
    device->launch_seconds = 1e-7;
    return md_str_format(device->arena, &device->description, "%s, %d thread%s", md_isa_name(isa),
                         cpu->threads, cpu->threads == 1 ? "" : "s");
}

const md_backend md_cpu_backend = {.name = "cpu", .kind = "cpu", .open = open_cpu};
