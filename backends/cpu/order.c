#include "backends/cpu/order.h"

bool md_cpu_layouts_differ(const md_tensor *tensor) {
    return tensor->rank >= 3 && tensor->dims[1] > 1 && md_tensor_span(tensor, 2, tensor->rank) > 1;
}

void md_cpu_want_row_major(md_step *step) {
    for (size_t i = 0; i < step->root->input_count; i++)
        step->inputs[i].layout = MD_ROW_MAJOR;
}

void md_cpu_keep_layout(md_step *step) {
    md_cpu_unblock(&step->inputs[0]);
    md_memory_layout layout = step->inputs[0].layout;
    md_cpu_want_row_major(step);
    step->inputs[0].layout = step->outputs[0].layout = layout;
}

void md_cpu_strides(const md_access *access, int64_t *out_strides) {
    md_memory_strides(md_access_tensor(access), access->layout, 1, out_strides);
}

md_lanes md_cpu_lanes(const md_access *access, int axis) {
    const md_tensor *tensor = md_access_tensor(access);
    int64_t strides[MD_MAX_RANK];
    md_cpu_strides(access, strides);
    size_t length = (size_t)tensor->dims[axis], inner = (size_t)strides[axis];
    return (md_lanes){tensor->count / length / inner, length, inner};
}

void md_cpu_broadcast_strides(const md_tensor *tensor, int rank, int64_t *out_strides) {
    int64_t stride = 1;
    for (int axis = rank - 1, own = tensor->rank - 1; axis >= 0; axis--, own--) {
        int64_t size = own >= 0 ? tensor->dims[own] : 1;
        out_strides[axis] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

md_status md_cpu_accept_bytes(md_step *step) {
    md_dtype dtype = step->root->outputs[0]->tensor.dtype;
    return md_dtype_bits(dtype) % 8 == 0
               ? MD_OK
               : md_decline("%s is packed within bytes", md_dtype_name(dtype));
}
