/* Changes an array's layout. */
#include "backends/gpu/kernels/kernels.h"

extern const char md_gpu_transpose_source[];

enum { TILE = 32 };

/* Elements are moved as bits, so one binary serves every type of a size. */
static md_dtype carrier_of(md_dtype dtype) {
    size_t bits = md_dtype_bits(dtype);
    return bits == 8    ? MD_UINT8
           : bits == 16 ? MD_UINT16
           : bits == 32 ? MD_UINT32
           : bits == 64 ? MD_UINT64
                        : MD_DTYPE_UNKNOWN;
}

static md_status accept(md_step *step) {
    const md_tensor *tensor = &step->inputs[0].array->tensor;
    if (!carrier_of(tensor->dtype) || tensor->count > MD_GPU_MOST_ELEMENTS)
        return md_decline("it cannot change the layout of %zu elements of %s", tensor->count,
                          md_dtype_name(tensor->dtype));
    return MD_OK;
}

static md_status prepare(md_step *step) {
    const md_tensor *tensor = &step->inputs[0].array->tensor;
    if (tensor->count == 0)
        return MD_OK;
    int64_t channels = tensor->dims[1];
    int64_t pixels = (int64_t)tensor->count / tensor->dims[0] / channels;
    bool is_to_nhwc = step->outputs[0].layout == MD_NHWC;
    int64_t rows = is_to_nhwc ? channels : pixels, columns = is_to_nhwc ? pixels : channels;
    int64_t row_tiles = md_gpu_divide_up(rows, TILE),
            column_tiles = md_gpu_divide_up(columns, TILE);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "transpose", &call));
    md_gpu_add_input(call, "x", md_gpu_place_of(&step->inputs[0]), carrier_of(tensor->dtype));
    md_gpu_add_output(call, "y", md_gpu_place_of(&step->outputs[0]), carrier_of(tensor->dtype));
    md_gpu_add_int(call, "rows", rows);
    md_gpu_add_int(call, "columns", columns);
    md_gpu_add_divisor(call, "row_tiles", row_tiles);
    md_gpu_add_divisor(call, "column_tiles", column_tiles);
    return md_gpu_call_finish(call, md_gpu_transpose_source,
                              tensor->dims[0] * row_tiles * column_tiles);
}

const md_kernel md_gpu_convert_kernel = {"transpose", .accept = accept, .prepare = prepare,
                                         .launch = md_gpu_launch};
