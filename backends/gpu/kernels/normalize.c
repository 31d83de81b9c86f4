/* Norms and softmax, in whichever layout the input has. */
#include "backends/gpu/kernels/lines.h"
#include "backends/gpu/kernels/program.h"

extern const char md_gpu_normalize_source[], md_gpu_softmax_source[], md_gpu_batch_norm_source[];

/* Which axes a line spans. */
typedef enum span { LISTED_AXES, FROM_AXIS, ONE_AXIS, PIXELS, GROUPS } span;

typedef struct norm {
    span span;
    bool is_centred;
    bool is_length; /* It divides by the root of a sum, not of a mean. */
} norm;

static bool spans(const md_task *task, span span, int axis) {
    int rank = task->inputs[0]->tensor.rank;
    const md_attr *axes = md_view_attr(task->view, "axes");
    int64_t named = (md_task_int(task, "axis") + rank) % rank;
    switch (span) {
    case LISTED_AXES:
        for (size_t i = 0; i < md_attr_count(axes, MD_ATTR_INT); i++)
            if ((axes->ints[i] + rank) % rank == axis)
                return true;
        return false;
    case FROM_AXIS:
        return axis >= named;
    case ONE_AXIS:
        return axis == named;
    default:
        return axis >= (span == PIXELS ? 2 : 1);
    }
}

/* A scale or a bias, as it broadcasts to x. */
static md_gpu_view view_parameter(const md_step *step, size_t index) {
    const norm *kind = step->kernel->detail;
    md_gpu_view view = md_gpu_view_of(md_gpu_input(step, index));
    bool is_by_channel = view.access && (kind->span == PIXELS || kind->span == GROUPS);
    while (is_by_channel && view.rank < md_gpu_result(step)->rank - 1)
        md_gpu_view_insert(&view, view.rank, 1, 0);
    return view;
}

static md_gpu_lines lines_of(const md_step *step, int operand_count) {
    const norm *kind = step->kernel->detail;
    const md_task *task = step->root;
    const md_gpu_view views[] = {md_gpu_view_of(&step->inputs[0]), view_parameter(step, 1),
                                 view_parameter(step, 2)};
    int rank = views[0].rank;
    md_gpu_lines lines = {{operand_count}, {operand_count}, 1};
    for (int place = 0; place < rank; place++) {
        int axis = md_gpu_axis_at(step->inputs[0].layout, rank, place);
        int64_t size = views[0].dims[axis], strides[MD_COUNT_OF(views)];
        for (size_t i = 0; i < MD_COUNT_OF(views); i++)
            strides[i] = md_gpu_view_stride(&views[i], axis - rank);
        if (kind->span == GROUPS && axis == 1) {
            int64_t groups =
                md_task_int(task, md_task_is(task, "nn.GroupNorm") ? "groups" : "num_groups");
            size /= groups;
            md_gpu_walk_add(&lines.kept, groups,
                            (int64_t[]){strides[0] * size, strides[1] * size, strides[2] * size});
        }
        md_gpu_walk_add(spans(task, kind->span, axis) ? &lines.along : &lines.kept, size, strides);
    }
    return lines;
}

static md_status accept(md_step *step) {
    const md_task *task = step->root;
    MD_TRY(md_gpu_accept(step));
    const md_tensor *x = &task->inputs[0]->tensor;
    int64_t asked = md_task_int(task, "compute_dtype");
    if (x->rank == 0 || !md_tensor_same_shape(x, md_gpu_result(step)))
        return md_decline("its result has no axes, or not those of its input");
    if (asked != 0 && asked != MD_FLOAT32)
        return md_decline("its kernel computes in float32");
    if (md_task_is(task, "onnx.LpNormalization") && md_task_int(task, "p") != 2)
        return md_decline("its kernel has only the Euclidean norm");
    for (size_t i = 1; i < task->input_count; i++) {
        md_gpu_view parameter = view_parameter(step, i);
        if (!md_gpu_view_broadcasts(&parameter, x->rank, x->dims))
            return md_decline("its input %zu does not broadcast to the first", i);
    }
    step->accumulator = MD_FLOAT32;
    return MD_OK;
}

static md_status arrange(md_step *step) {
    step->inputs[0].may_be_overwritten =
        step->inputs[0].array->tensor.dtype == step->outputs[0].array->tensor.dtype;
    return md_gpu_follow_layout(step);
}

static void add_guards(md_gpu_call *call, const md_task *task, bool is_length) {
    static const char *const guards[][2] = {
        {"least_square", "max_square"}, {"least_norm", "max_norm"}, {"norm_addend", "add_norm"}};
    double epsilon = md_task_float(task, "epsilon");
    for (size_t i = 0; i < MD_COUNT_OF(guards); i++)
        md_gpu_add_float(call, guards[i][0],
                         md_task_attr_is(task, "guard", guards[i][1]) ? epsilon : 0);
    md_gpu_add_float(call, "square_addend",
                     !is_length || md_task_attr_is(task, "guard", "add_square") ? epsilon : 0);
    md_gpu_add_int(call, "keeps_zero",
                   md_task_attr_is(task, "guard", "zero") ||
                       md_task_is(task, "onnx.LpNormalization"));
}

static md_status prepare(md_step *step) {
    const norm *kind = step->kernel->detail;
    md_dtype dtype = md_gpu_result(step)->dtype;
    md_gpu_lines lines = lines_of(step, 3);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "normalize_lines", &call));
    md_gpu_define(call, "IS_CENTRED", kind->is_centred);
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_read_optional(call, "scale", md_gpu_input(step, 1), dtype);
    md_gpu_read_optional(call, "bias", md_gpu_input(step, 2), dtype);
    md_gpu_add_float(call, "denominator",
                     kind->is_length ? 1 : (double)md_gpu_walk_count(&lines.along));
    add_guards(call, step->root, kind->is_length);
    md_gpu_add_result(call, step);
    return md_gpu_call_lines(call, step, &lines, md_gpu_normalize_source);
}

static md_status prepare_softmax(md_step *step) {
    md_gpu_lines lines = lines_of(step, 1);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "softmax", &call));
    md_gpu_define(call, "IS_LOGARITHM", md_task_is(step->root, "onnx.LogSoftmax"));
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_result(call, step);
    return md_gpu_call_lines(call, step, &lines, md_gpu_softmax_source);
}

static md_status accept_batch_norm(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    if (md_task_int(step->root, "training_mode") || md_gpu_result(step)->rank < 2 ||
        step->inputs[1].array->tensor.rank != 1)
        return md_decline("its kernel takes one stored statistic for each channel");
    return MD_OK;
}

static md_status prepare_batch_norm(md_step *step) {
    static const char *const names[] = {"x", "scale", "bias", "mean", "variance"};
    md_gpu_view x = md_gpu_view_of(&step->inputs[0]);
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "batch_norm", &call));
    for (size_t i = 0; i < MD_COUNT_OF(names); i++)
        md_gpu_read(call, names[i], &step->inputs[i]);
    md_gpu_add_divisor(call, "channel_stride", x.strides[1] ? x.strides[1] : 1);
    md_gpu_add_divisor(call, "channels", x.dims[1]);
    md_gpu_add_float(call, "epsilon", md_task_float(step->root, "epsilon"));
    md_gpu_add_result(call, step);
    return md_gpu_call_each(call, md_gpu_batch_norm_source, md_gpu_result(step)->count);
}

#define NORM(name, ops, prepare, ...)                                                              \
    {                                                                                              \
        name, ops, MD_GPU_FLOATS, .takes_epilogue = true, .accept = accept, arrange, prepare,      \
                                  md_gpu_launch, &(const norm) {                                   \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const md_kernel md_gpu_normalize_kernels[] = {
    NORM("normalize", "nn.LayerNorm", prepare, LISTED_AXES, .is_centred = true),
    NORM("normalize", "onnx.LayerNormalization", prepare, FROM_AXIS, .is_centred = true),
    NORM("normalize", "nn.RMSNorm", prepare, LISTED_AXES),
    NORM("normalize", "onnx.RMSNormalization", prepare, FROM_AXIS),
    NORM("normalize", "nn.InstanceNorm onnx.InstanceNormalization", prepare, PIXELS, true),
    NORM("normalize", "nn.GroupNorm onnx.GroupNormalization", prepare, GROUPS, true),
    NORM("normalize", "nn.L2Normalize", prepare, LISTED_AXES, .is_length = true),
    NORM("normalize", "onnx.LpNormalization", prepare, ONE_AXIS, .is_length = true),
    NORM("softmax", "nn.Softmax onnx.Softmax onnx.LogSoftmax", prepare_softmax, ONE_AXIS),
    {"batch_norm", "onnx.BatchNormalization", MD_GPU_FLOATS, .takes_epilogue = true,
     .accept = accept_batch_norm, arrange, prepare_batch_norm, md_gpu_launch},
    {0},
};
