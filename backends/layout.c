#include "backends/layout.h"

const char *md_memory_layout_name(md_memory_layout layout, int rank) {
    if (layout == MD_ROW_MAJOR)
        return rank == 4 ? "NCHW" : "row_major";
    return layout == MD_NHWC ? "NHWC" : "NC1HWC0";
}

bool md_memory_layout_of_name(md_str name, md_memory_layout *out_layout) {
    static const struct {
        const char *name;
        md_memory_layout layout;
    } names[] = {
        {"row_major", MD_ROW_MAJOR},
        {"NCHW", MD_ROW_MAJOR},
        {"NHWC", MD_NHWC},
        {"NC1HWC0", MD_NC1HWC0},
    };
    for (size_t i = 0; i < MD_COUNT_OF(names); i++) {
        if (md_str_is(name, names[i].name)) {
            *out_layout = names[i].layout;
            return true;
        }
    }
    return false;
}

size_t md_memory_strides(const md_tensor *tensor, md_memory_layout layout, int64_t block,
                         int64_t *out_strides) {
    const int64_t *dims = tensor->dims;
    int64_t stride = layout == MD_ROW_MAJOR ? 1 : layout == MD_NHWC ? dims[1] : block;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        if (axis == 1 && layout == MD_NHWC) {
            out_strides[axis] = 1;
            continue;
        }
        out_strides[axis] = stride;
        stride *= axis == 1 && layout == MD_NC1HWC0 ? (dims[1] + block - 1) / block : dims[axis];
    }
    return (size_t)stride;
}
