/* Pools with a window. The global ones are reductions. */
#include "backends/gpu/kernels/program.h"
#include "backends/gpu/kernels/window.h"

extern const char md_gpu_pool_source[];

static md_status accept(md_step *step) {
    md_window window;
    MD_TRY(md_gpu_accept(step));
    return md_gpu_find_window(step, &window);
}

static md_status prepare(md_step *step) {
    const md_task *task = step->root;
    md_window window;
    md_gpu_call *call;
    MD_TRY(md_gpu_find_window(step, &window));
    MD_TRY(md_gpu_call_create(step, "pool", &call));
    md_gpu_define(call, "IS_MAX", md_task_is(task, "onnx.MaxPool"));
    md_gpu_define(call, "IS_NORM", md_task_is(task, "onnx.LpPool"));
    md_gpu_add_window(call, step, &window);
    md_gpu_add_window_member(call, &window, "pads_after", offsetof(md_window_axis, pad_after));
    md_gpu_add_int(call, "counts_padding", md_task_int(task, "count_include_pad") != 0);
    md_gpu_add_float(call, "power", md_task_float(task, "p"));
    md_gpu_add_float(call, "lowest", md_dtype_lowest(md_gpu_result(step)->dtype));
    md_gpu_add_result(call, step);
    return md_gpu_call_each(call, md_gpu_pool_source, md_gpu_result(step)->count);
}

const md_kernel md_gpu_pool_kernels[] = {
    {"pool", "onnx.MaxPool onnx.AveragePool onnx.LpPool", MD_GPU_FLOATS, .takes_epilogue = true,
     .accept = accept, md_gpu_follow_layout, prepare, md_gpu_launch},
    {0},
};
