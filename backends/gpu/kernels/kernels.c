#include "backends/gpu/kernels/kernels.h"

#include "backends/gpu/kernels/program.h"

const md_kernel *const md_gpu_kernel_tables[] = {
    md_gpu_attention_kernels, md_gpu_concat_kernels,    md_gpu_convolution_kernels,
    md_gpu_filter_kernels,    md_gpu_gather_kernels,    md_gpu_mask_kernels,
    md_gpu_normalize_kernels, md_gpu_pointwise_kernels, md_gpu_pool_kernels,
    md_gpu_product_kernels,   md_gpu_rearrange_kernels, md_gpu_reduce_kernels,
    md_gpu_resample_kernels,  md_gpu_rotary_kernels,    NULL,
};

static md_status check_array(const md_array *array) {
    if (!array)
        return MD_OK;
    if (!md_gpu_value_type(array->tensor.dtype))
        return md_decline("it has no kernel for %s", md_dtype_name(array->tensor.dtype));
    if (array->tensor.rank > MD_GPU_MOST_RANK)
        return md_decline("a rank is above %d", MD_GPU_MOST_RANK);
    if (array->tensor.count > MD_GPU_MOST_ELEMENTS)
        return md_decline("a tensor has more than %d elements", MD_GPU_MOST_ELEMENTS);
    return MD_OK;
}

md_status md_gpu_accept(md_step *step) {
    for (size_t i = 0; i < step->input_count; i++)
        MD_TRY(check_array(step->inputs[i].array));
    if (!step->outputs[0].array)
        return md_decline("its first output is left out");
    MD_TRY(check_array(step->outputs[0].array));
    for (size_t i = 1; i < step->output_count; i++)
        if (step->outputs[i].array)
            return md_decline("its kernel gives only the first output");
    return step->pointwise ? md_gpu_accept_program(step) : MD_OK;
}

md_status md_gpu_expect_constants(const md_step *step, size_t first) {
    for (size_t i = first; i < step->root->input_count; i++)
        if (step->root->inputs[i] && !step->root->inputs[i]->is_constant)
            return md_decline("its input %zu is no constant", i);
    return MD_OK;
}

void md_gpu_keep_on_host(md_step *step, size_t first) {
    for (size_t i = first; i < step->root->input_count; i++)
        step->inputs[i].is_packed = step->inputs[i].array != NULL;
}

md_status md_gpu_follow_layout(md_step *step) {
    step->outputs[0].layout = step->inputs[0].layout;
    for (size_t i = 1; i < step->root->input_count; i++)
        step->inputs[i].layout = MD_ROW_MAJOR;
    return MD_OK;
}

md_access *md_gpu_input(const md_step *step, size_t index) {
    return index < step->root->input_count && step->inputs[index].array ? &step->inputs[index]
                                                                        : NULL;
}

md_status md_gpu_call_each(md_gpu_call *call, const char *source, size_t count) {
    md_gpu_add_int(call, "count", (int64_t)count);
    return md_gpu_call_finish(call, source, md_gpu_divide_up((int64_t)count, MD_GPU_GROUP_SIZE));
}
