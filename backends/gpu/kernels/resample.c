/* Pad and Resize. The layout stays. */
#include "backends/gpu/kernels/program.h"
#include "backends/gpu/kernels/walk.h"
#include "ir/ops/movement/pad.h"
#include "ir/ops/resize/samples.h"

extern const char md_gpu_resample_source[];

enum { FEWEST_AXES = 4, MOST_RESIZE_INPUTS = 4 };

/* Axes stand in the order of memory, after some of size 1. */
typedef struct tables {
    md_arena *arena;
    int axis_count;
    int64_t sizes[MD_GPU_MOST_RANK], taps[MD_GPU_MOST_RANK], starts[MD_GPU_MOST_RANK];
    MD_VEC(int32_t) offsets;
    MD_VEC(float) weights;
} tables;

static void start_axis(tables *tables, int64_t size, int64_t taps) {
    tables->sizes[tables->axis_count] = size;
    tables->taps[tables->axis_count] = taps;
    tables->starts[tables->axis_count++] = (int64_t)tables->offsets.count;
}

/* An index of -1 reads nothing. */
static md_status add_tap(tables *tables, int64_t index, int64_t stride, float weight) {
    MD_PUSH(tables->arena, &tables->offsets, (int32_t)(index < 0 ? -1 : index * stride));
    MD_PUSH(tables->arena, &tables->weights, weight);
    return MD_OK;
}

static md_status add_plain_axis(tables *tables, int64_t size, int64_t stride) {
    start_axis(tables, size, 1);
    for (int64_t index = 0; index < size; index++)
        MD_TRY(add_tap(tables, index, stride, 1));
    return MD_OK;
}

static md_status start_tables(const md_step *step, tables *tables) {
    *tables = (struct tables){step->arena};
    for (int rank = md_gpu_result(step)->rank; rank < FEWEST_AXES; rank++)
        MD_TRY(add_plain_axis(tables, 1, 0));
    return MD_OK;
}

static md_status call_resample(md_step *step, const tables *tables, bool interpolates,
                               const md_access *fill) {
    int64_t sample_count = 1;
    for (int axis = 0; axis < tables->axis_count; axis++)
        sample_count *= tables->taps[axis];
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "resample", &call));
    md_gpu_define(call, "AXES", tables->axis_count);
    md_gpu_define(call, "INTERPOLATES", interpolates);
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_table(call, "offsets", MD_INT32, tables->offsets.items, tables->offsets.count);
    if (interpolates)
        md_gpu_add_table(call, "weights", MD_FLOAT32, tables->weights.items, tables->weights.count);
    else
        md_gpu_read_optional(call, "fill", fill, md_gpu_result(step)->dtype);
    md_gpu_add_divisors(call, "sizes", tables->sizes, tables->axis_count);
    md_gpu_add_divisors(call, "taps", tables->taps, tables->axis_count);
    md_gpu_add_ints(call, "starts", tables->starts, tables->axis_count);
    md_gpu_add_int(call, "sample_count", sample_count);
    md_gpu_add_result(call, step);
    return md_gpu_call_each(call, md_gpu_resample_source, md_gpu_result(step)->count);
}

static md_pad_axis find_border(const md_task *task, int axis) {
    const md_tensor *x = &task->inputs[0]->tensor;
    const md_tensor *pads = md_task_constant(task, 1), *axes = md_task_constant(task, 3);
    size_t count = pads->count / 2;
    for (size_t i = 0; i < count; i++)
        if ((axes ? (md_tensor_int(axes, i) + x->rank) % x->rank : (int64_t)i) == axis)
            return md_pad_place(x->dims[axis], md_tensor_int(pads, i),
                                md_tensor_int(pads, count + i));
    return md_pad_place(x->dims[axis], 0, 0);
}

static md_status accept_pad(md_step *step) {
    const md_task *task = step->root;
    const md_array *fill = md_task_input(task, 2);
    MD_TRY(md_gpu_accept(step));
    MD_TRY(md_gpu_expect_constants(step, 3));
    if (!md_task_constant(task, 1))
        return md_decline("its pads are no constant");
    if (fill && (fill->tensor.count != 1 || md_dtype_is_float(fill->tensor.dtype) !=
                                                md_dtype_is_float(md_gpu_result(step)->dtype)))
        return md_decline("its value is not one element of the input's type");
    for (int axis = 0; axis < md_gpu_result(step)->rank; axis++)
        if (find_border(task, axis).length == 0)
            return md_decline("it keeps nothing of axis %d", axis);
    return MD_OK;
}

static md_status arrange_pad(md_step *step) {
    step->inputs[1].is_packed = true;
    md_gpu_keep_on_host(step, 3);
    return md_gpu_follow_layout(step);
}

static md_status prepare_pad(md_step *step) {
    const md_tensor *y = md_gpu_result(step);
    md_pad_mode mode = md_pad_mode_of_name(md_attr_string(md_view_attr(step->root->view, "mode")));
    md_gpu_view x = md_gpu_view_of(&step->inputs[0]);
    tables tables;
    MD_TRY(start_tables(step, &tables));
    for (int place = 0; place < y->rank; place++) {
        int axis = md_gpu_axis_at(step->outputs[0].layout, y->rank, place);
        md_pad_axis border = find_border(step->root, axis);
        start_axis(&tables, y->dims[axis], 1);
        for (int64_t index = 0; index < y->dims[axis]; index++)
            MD_TRY(add_tap(&tables, md_pad_source(border, mode, index), x.strides[axis], 1));
    }
    return call_resample(step, &tables, false, md_gpu_input(step, 2));
}

static bool interpolates(const md_step *step) {
    return !md_task_attr_is(step->root, "mode", "nearest");
}

static md_status accept_resize(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    MD_TRY(md_gpu_expect_constants(step, 1));
    if (md_task_attr_is(step->root, "coordinate_transformation_mode", "tf_crop_and_resize"))
        return md_decline("its kernel does not crop");
    if (interpolates(step) && !md_dtype_is_float(md_gpu_result(step)->dtype))
        return md_decline("its kernel interpolates only floats");
    return MD_OK;
}

static md_status arrange_resize(md_step *step) {
    md_gpu_keep_on_host(step, 1);
    return md_gpu_follow_layout(step);
}

static md_status add_resized_axis(tables *tables, const md_resize_samples *samples, int64_t size,
                                  int64_t stride) {
    size_t taps = 1;
    for (size_t place = 0, first = 0; place < (size_t)size; first = samples->ends[place++])
        if (samples->ends[place] - first > taps)
            taps = samples->ends[place] - first;
    start_axis(tables, size, (int64_t)taps);
    for (size_t place = 0, first = 0; place < (size_t)size; first = samples->ends[place++])
        for (size_t i = first; i < first + taps; i++)
            MD_TRY(i < samples->ends[place] ? add_tap(tables, samples->indices.items[i], stride,
                                                      samples->weights.items[i])
                                            : add_tap(tables, -1, 0, 0));
    return MD_OK;
}

static md_status prepare_resize(md_step *step) {
    const md_task *task = step->root;
    const md_tensor *inputs[MOST_RESIZE_INPUTS] = {0};
    for (size_t i = 0; i < task->input_count && i < MOST_RESIZE_INPUTS; i++)
        inputs[i] = task->inputs[i] ? &task->inputs[i]->tensor : NULL;
    md_tensor y = *md_gpu_result(step);
    md_gpu_view x = md_gpu_view_of(&step->inputs[0]);
    md_resize_samples *samples;
    tables tables;
    MD_TRY(md_resize_list_samples(step->arena, task->view, inputs, &y, &samples));
    MD_TRY(start_tables(step, &tables));
    for (int place = 0; place < y.rank; place++) {
        int axis = md_gpu_axis_at(step->outputs[0].layout, y.rank, place);
        MD_TRY(samples[axis].ends
                   ? add_resized_axis(&tables, &samples[axis], y.dims[axis], x.strides[axis])
                   : add_plain_axis(&tables, y.dims[axis], x.strides[axis]));
    }
    return call_resample(step, &tables, interpolates(step), NULL);
}

const md_kernel md_gpu_resample_kernels[] = {
    {"pad", "onnx.Pad", .takes_epilogue = true, .accept = accept_pad, arrange_pad, prepare_pad,
     md_gpu_launch},
    {"resize", "onnx.Resize onnx.Upsample", .takes_epilogue = true, .accept = accept_resize,
     arrange_resize, prepare_resize, md_gpu_launch},
    {0},
};
