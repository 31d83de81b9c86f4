#include "backends/gpu/kernels/program.h"

extern const char md_gpu_pointwise_source[];

/* The result lies as the largest input does that has its channels. */
static md_memory_layout choose_layout(const md_step *step) {
    const md_pointwise *program = step->pointwise;
    md_memory_layout layout = MD_ROW_MAJOR;
    size_t largest = 0;
    for (int i = 0; i < program->load_count; i++) {
        const md_pointwise_load *load = &program->loads[i];
        const md_tensor *tensor = &load->array->tensor;
        if (tensor->rank < 3 || tensor->rank != program->result->tensor.rank ||
            tensor->count <= largest)
            continue;
        largest = tensor->count;
        layout = load->axes[1].source == 1 ? step->inputs[load->input].layout : MD_ROW_MAJOR;
    }
    return layout;
}

static md_status arrange(md_step *step) {
    const md_pointwise *program = step->pointwise;
    size_t bits = md_dtype_bits(program->result->tensor.dtype);
    step->outputs[0].layout = choose_layout(step);
    for (int i = 0; i < program->load_count; i++) {
        const md_pointwise_load *load = &program->loads[i];
        md_access *input = &step->inputs[load->input];
        input->may_be_overwritten = load->is_plain && input->layout == step->outputs[0].layout &&
                                    md_dtype_bits(load->array->tensor.dtype) == bits;
    }
    return MD_OK;
}

static md_status prepare(md_step *step) {
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "pointwise", &call));
    md_gpu_add_result(call, step);
    return md_gpu_call_each(call, md_gpu_pointwise_source, step->pointwise->result->tensor.count);
}

const md_kernel md_gpu_pointwise_kernels[] = {
    {"pointwise", .accept = md_gpu_accept, arrange, prepare, md_gpu_launch},
    {0},
};
