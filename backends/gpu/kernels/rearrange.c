/* Operators in which each axis of the output is made of a few pieces, each with a stride of its own
 * in the input. The layout stays. */
#include "backends/gpu/kernels/program.h"
#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_rearrange_source[];

typedef struct rearrangement {
    /* Adds the pieces of one axis of the output, outermost first. */
    void (*add_axis)(md_gpu_walk *walk, const md_task *task, const md_gpu_view *x, int axis);
} rearrangement;

static void add_piece(md_gpu_walk *walk, int64_t size, int64_t stride) {
    md_gpu_walk_add(walk, size, &stride);
}

static void add_tiled(md_gpu_walk *walk, const md_task *task, const md_gpu_view *x, int axis) {
    add_piece(walk, task->outputs[0]->tensor.dims[axis] / x->dims[axis], 0);
    add_piece(walk, x->dims[axis], x->strides[axis]);
}

static void add_shuffled(md_gpu_walk *walk, const md_task *task, const md_gpu_view *x, int axis) {
    int64_t groups = axis == 1 ? md_task_int(task, "groups") : 1;
    int64_t each = x->dims[axis] / groups;
    add_piece(walk, each, x->strides[axis]);
    add_piece(walk, groups, each * x->strides[axis]);
}

static int64_t block_of(const md_task *task) {
    return md_task_int(task, md_str_starts_with(task->op, "nn.") ? "block_size" : "blocksize");
}

static void add_spread(md_gpu_walk *walk, const md_task *task, const md_gpu_view *x, int axis) {
    int64_t block = block_of(task), channels = x->dims[1] / (block * block);
    bool is_channel_first = md_task_attr_is(task, "mode", "CRD");
    if (axis == 1) {
        add_piece(walk, channels, x->strides[1] * (is_channel_first ? block * block : 1));
        return;
    }
    add_piece(walk, x->dims[axis], x->strides[axis]);
    if (axis > 1)
        add_piece(walk, block,
                  x->strides[1] * (is_channel_first ? 1 : channels) * (axis == 2 ? block : 1));
}

static void add_stacked(md_gpu_walk *walk, const md_task *task, const md_gpu_view *x, int axis) {
    int64_t block = axis == 0 ? 1 : block_of(task);
    bool is_channel_first = md_task_attr_is(task, "mode", "CRD");
    if (axis != 1) {
        add_piece(walk, x->dims[axis] / block, x->strides[axis] * block);
        return;
    }
    add_piece(walk, is_channel_first ? x->dims[1] : 1, x->strides[1]);
    add_piece(walk, block, x->strides[2]);
    add_piece(walk, block, x->strides[3]);
    add_piece(walk, is_channel_first ? 1 : x->dims[1], x->strides[1]);
}

static md_status arrange(md_step *step) {
    md_gpu_keep_on_host(step, 1);
    return md_gpu_follow_layout(step);
}

static md_status prepare(md_step *step) {
    const rearrangement *kind = step->kernel->detail;
    md_gpu_view x = md_gpu_view_of(&step->inputs[0]);
    md_gpu_walk walk = {1};
    for (int place = 0; place < x.rank; place++)
        kind->add_axis(&walk, step->root, &x,
                       md_gpu_axis_at(step->outputs[0].layout, x.rank, place));
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "rearrange", &call));
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_add_walk(call, &walk, "y", 0, (const char *[]){"x_strides"});
    md_gpu_add_result(call, step);
    return md_gpu_call_each(call, md_gpu_rearrange_source, md_gpu_result(step)->count);
}

#define REARRANGEMENT(ops, add_axis)                                                               \
    {                                                                                              \
        "rearrange", ops, .takes_epilogue = true, .accept = md_gpu_accept, arrange, prepare,       \
                          md_gpu_launch, &(const rearrangement) {                                  \
            add_axis                                                                               \
        }                                                                                          \
    }

const md_kernel md_gpu_rearrange_kernels[] = {
    REARRANGEMENT("onnx.Tile", add_tiled),
    REARRANGEMENT("nn.ChannelShuffle", add_shuffled),
    REARRANGEMENT("nn.DepthToSpace onnx.DepthToSpace", add_spread),
    REARRANGEMENT("nn.SpaceToDepth onnx.SpaceToDepth", add_stacked),
    {0},
};
