/* CumSum and Trilu, with which transformers make their positions and masks. Their hosts are here,
 * and their kernels in cumulate.cl and triangle.cl. */
#include "backends/gpu/kernels/kernels.h"
#include "ir/ops/axes.h"

#include <math.h>

extern const char md_gpu_cumulate_source[], md_gpu_triangle_source[];

/* One thread goes along a line, so the CPU is quicker on a long one, and sums it more exactly. */
enum { LONGEST_LINE = 8192 };

static md_status accept(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    return md_gpu_expect_constants(step, 1);
}

static md_status arrange(md_step *step) {
    md_gpu_keep_on_host(step, 1);
    step->inputs[0].layout = MD_ROW_MAJOR;
    return MD_OK;
}

static md_lanes lanes_of(const md_step *step) {
    const md_tensor *y = md_gpu_result(step);
    return md_lanes_of(y, md_axis_of(md_tensor_int(md_task_constant(step->root, 1), 0), y->rank));
}

static md_status accept_sum(md_step *step) {
    MD_TRY(accept(step));
    if (lanes_of(step).length > LONGEST_LINE)
        return md_decline("its axis is longer than %d", LONGEST_LINE);
    return MD_OK;
}

static md_status prepare_sum(md_step *step) {
    md_lanes lanes = lanes_of(step);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "cumulate", &call));
    md_text_format(md_gpu_source(call), "typedef %s total_type;\n",
                   md_dtype_is_float(md_gpu_result(step)->dtype) ? "float" : "u64");
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_write(call, "y", &step->outputs[0]);
    md_gpu_add_int(call, "line_length", (int64_t)lanes.length);
    md_gpu_add_divisor(call, "stride", (int64_t)lanes.inner);
    md_gpu_add_int(call, "is_reversed", md_task_int(step->root, "reverse") != 0);
    md_gpu_add_int(call, "is_exclusive", md_task_int(step->root, "exclusive") != 0);
    return md_gpu_call_each(call, md_gpu_cumulate_source, lanes.outer * lanes.inner);
}

static md_status prepare_triangle(md_step *step) {
    const md_tensor *y = md_gpu_result(step), *given = md_task_constant(step->root, 1);
    double diagonal = given && given->count ? md_tensor_float(given, 0) : 0;
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "triangle", &call));
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_write(call, "y", &step->outputs[0]);
    md_gpu_add_divisor(call, "columns", y->dims[y->rank - 1]);
    md_gpu_add_divisor(call, "rows", y->dims[y->rank - 2]);
    md_gpu_add_int(call, "diagonal", (int64_t)fmax(fmin(diagonal, INT32_MAX), INT32_MIN));
    md_gpu_add_int(call, "is_upper", md_task_int(step->root, "upper") != 0);
    return md_gpu_call_each(call, md_gpu_triangle_source, y->count);
}

const md_kernel md_gpu_mask_kernels[] = {
    {"cumulate", "onnx.CumSum", .accept = accept_sum, arrange, prepare_sum, md_gpu_launch},
    {"triangle", "onnx.Trilu", .accept = accept, arrange, prepare_triangle, md_gpu_launch},
    {0},
};
