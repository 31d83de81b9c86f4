/* Reductions over any axes, global pools, ArgMax and ArgMin. */
#include "backends/gpu/kernels/lines.h"
#include "backends/gpu/kernels/program.h"

extern const char md_gpu_reduce_source[], md_gpu_extreme_source[];

enum { LEAST_PART_LENGTH = 4096, GROUPS_FOR_EACH_UNIT = 2, MOST_EXACT_PLACES = 1 << 24 };

/* As in reduce.cl. */
typedef enum function { AS_IT_IS, MAGNITUDE, SQUARE, ROOT, LOGARITHM } function;

typedef struct reduction {
    md_gpu_combination how;
    function before, after;
    bool averages;
} reduction;

static bool is_reduced(const md_task *task, int axis) {
    int rank = task->inputs[0]->tensor.rank;
    const md_tensor *axes = md_task_constant(task, 1);
    if (md_str_starts_with(task->op, "onnx.Global"))
        return axis >= 2;
    if (md_str_starts_with(task->op, "onnx.Arg"))
        return (md_task_int(task, "axis") + rank) % rank == axis;
    if (!axes || axes->count == 0)
        return !md_task_int(task, "noop_with_empty_axes");
    for (size_t i = 0; i < axes->count; i++)
        if ((md_tensor_int(axes, i) + rank) % rank == axis)
            return true;
    return false;
}

/* Lines are numbered as the output lies, and walked as the input does. */
static md_gpu_lines lines_of(const md_step *step) {
    md_gpu_view x = md_gpu_view_of(&step->inputs[0]);
    md_gpu_lines lines = {{1}, {1}, 1};
    for (int place = 0; place < x.rank; place++) {
        int axis = md_gpu_axis_at(step->outputs[0].layout, x.rank, place);
        if (!is_reduced(step->root, axis))
            md_gpu_walk_add(&lines.kept, x.dims[axis], &x.strides[axis]);
        axis = md_gpu_axis_at(step->inputs[0].layout, x.rank, place);
        if (is_reduced(step->root, axis))
            md_gpu_walk_add(&lines.along, x.dims[axis], &x.strides[axis]);
    }
    return lines;
}

/* A few long lines, such as a whole picture, are cut so that every unit has some. */
static int64_t count_parts(const md_step *step, const md_gpu_lines *lines) {
    int64_t wanted = (int64_t)GROUPS_FOR_EACH_UNIT * md_step_gpu(step)->unit_count /
                     md_gpu_count_line_groups(step, lines);
    int64_t most = md_gpu_walk_count(&lines->along) / LEAST_PART_LENGTH;
    int64_t count = wanted < most ? wanted : most;
    return count > 1 ? count : 1;
}

static md_status accept(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    return md_gpu_expect_constants(step, 1);
}

static md_status keep_layout(md_step *step) {
    if (md_gpu_result(step)->rank == step->inputs[0].array->tensor.rank)
        step->outputs[0].layout = step->inputs[0].layout;
    return MD_OK;
}

static md_status arrange(md_step *step) {
    md_gpu_keep_on_host(step, 1);
    MD_TRY(keep_layout(step));
    md_gpu_lines lines = lines_of(step);
    size_t part_count = (size_t)count_parts(step, &lines);
    if (part_count > 1)
        step->scratch_bytes = part_count * md_gpu_result(step)->count * sizeof(float);
    return MD_OK;
}

static md_status start_call(md_step *step, function before, bool is_partial,
                            md_gpu_call **out_call) {
    const reduction *kind = step->kernel->detail;
    MD_TRY(md_gpu_call_create(step, "reduce", out_call));
    md_gpu_define(*out_call, "HOW", (int)kind->how);
    md_gpu_define(*out_call, "BEFORE", (int)before);
    md_gpu_define(*out_call, "AFTER", (int)kind->after);
    md_gpu_define(*out_call, "IS_PARTIAL", is_partial);
    return MD_OK;
}

/* Turns *lines into those of the scratch. */
static md_status reduce_parts(md_step *step, md_gpu_lines *lines) {
    const reduction *kind = step->kernel->detail;
    int64_t part_count = lines->part_count = count_parts(step, lines);
    md_gpu_call *call;
    MD_TRY(start_call(step, kind->before, true, &call));
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_output(call, "y", md_gpu_place_of(&step->scratch), MD_FLOAT32);
    MD_TRY(md_gpu_call_lines(call, step, lines, md_gpu_reduce_source));
    *lines = (md_gpu_lines){{1}, {1}, 1};
    md_gpu_walk_add(&lines->kept, (int64_t)md_gpu_result(step)->count, &part_count);
    md_gpu_walk_add(&lines->along, part_count, (int64_t[]){1});
    return MD_OK;
}

static md_status prepare(md_step *step) {
    const reduction *kind = step->kernel->detail;
    md_gpu_lines lines = lines_of(step);
    int64_t length = md_gpu_walk_count(&lines.along);
    bool has_parts = step->scratch_bytes > 0;
    md_gpu_call *call;
    if (has_parts)
        MD_TRY(reduce_parts(step, &lines));
    MD_TRY(start_call(step, has_parts ? AS_IT_IS : kind->before, false, &call));
    if (has_parts)
        md_gpu_add_input(call, "x", md_gpu_place_of(&step->scratch), MD_FLOAT32);
    else
        md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_float(call, "denominator", kind->averages ? (double)length : 1);
    md_gpu_add_result(call, step);
    return md_gpu_call_lines(call, step, &lines, md_gpu_reduce_source);
}

static md_status accept_extreme(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    if (step->inputs[0].array->tensor.count / md_gpu_result(step)->count > MOST_EXACT_PLACES)
        return md_decline("its axis is longer than %d", MOST_EXACT_PLACES);
    return MD_OK;
}

static md_status prepare_extreme(md_step *step) {
    md_gpu_lines lines = lines_of(step);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "extreme", &call));
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_float(call, "direction", md_task_is(step->root, "onnx.ArgMax") ? 1 : -1);
    md_gpu_add_float(call, "preference", md_task_int(step->root, "select_last_index") ? 1 : -1);
    md_gpu_add_result(call, step);
    return md_gpu_call_lines(call, step, &lines, md_gpu_extreme_source);
}

#define REDUCTION(ops, ...)                                                                        \
    {                                                                                              \
        "reduce", ops, MD_GPU_FLOATS, .takes_epilogue = true, .accept = accept, arrange, prepare,  \
                                      md_gpu_launch, &(const reduction) {                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const md_kernel md_gpu_reduce_kernels[] = {
    REDUCTION("onnx.ReduceSum", MD_GPU_SUM),
    REDUCTION("onnx.ReduceMean onnx.GlobalAveragePool", MD_GPU_SUM, .averages = true),
    REDUCTION("onnx.ReduceProd", MD_GPU_PRODUCT),
    REDUCTION("onnx.ReduceMin", MD_GPU_LEAST),
    REDUCTION("onnx.ReduceMax onnx.GlobalMaxPool", MD_GPU_GREATEST),
    REDUCTION("onnx.ReduceL1", MD_GPU_SUM, MAGNITUDE),
    REDUCTION("onnx.ReduceL2", MD_GPU_SUM, SQUARE, ROOT),
    REDUCTION("onnx.ReduceSumSquare", MD_GPU_SUM, SQUARE),
    REDUCTION("onnx.ReduceLogSum", MD_GPU_SUM, AS_IT_IS, LOGARITHM),
    {"extreme", "onnx.ArgMax onnx.ArgMin", MD_GPU_FLOATS, .takes_epilogue = true,
     .accept = accept_extreme, keep_layout, prepare_extreme, md_gpu_launch},
    {0},
};
