/* Operators that rearrange elements along whole axes, and changes of layout. */
#include "backends/cpu/copy.h"
#include "backends/cpu/kernels.h"

static md_status keep_layout(md_step *step) {
    md_cpu_keep_layout(step);
    return MD_OK;
}

/* Copies all of an input to the output, from `offset` on. */
static md_status copy_whole(md_step *step, const md_access *source, int64_t offset) {
    const md_tensor *x = md_access_tensor(source);
    int64_t to[MD_MAX_RANK], from[MD_MAX_RANK];
    md_cpu_strides(&step->outputs[0], to);
    md_cpu_strides(source, from);
    md_box box = {offset};
    for (int axis = 0; axis < x->rank; axis++)
        md_box_add_axis(&box, x->dims[axis], to[axis], from[axis]);
    return md_cpu_add_copy(step, source, &box);
}

/* It takes the layout of most of its elements, and converts the rest as it copies them. */
static md_status arrange_concat(md_step *step) {
    size_t votes[2] = {0};
    for (size_t i = 0; i < step->input_count; i++) {
        md_access *input = &step->inputs[i];
        md_cpu_unblock(input);
        if (input->array && md_cpu_layouts_differ(md_access_tensor(input)))
            votes[input->layout == MD_NHWC] += md_access_tensor(input)->count;
    }
    step->outputs[0].layout = votes[1] > 0 && votes[1] >= votes[0] ? MD_NHWC : MD_ROW_MAJOR;
    return MD_OK;
}

static md_status prepare_concat(md_step *step) {
    int axis = md_axis_of(md_task_int(step->root, "axis"), md_access_tensor(step->outputs)->rank);
    int64_t stride = (int64_t)md_cpu_lanes(&step->outputs[0], axis).inner, start = 0;
    for (size_t i = 0; i < step->input_count; i++) {
        if (!step->inputs[i].array)
            continue;
        MD_TRY(copy_whole(step, &step->inputs[i], start * stride));
        start += md_access_tensor(&step->inputs[i])->dims[axis];
    }
    return MD_OK;
}

static md_status prepare_tile(md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs), *y = md_access_tensor(step->outputs);
    int64_t to[MD_MAX_RANK], from[MD_MAX_RANK];
    md_cpu_strides(step->outputs, to);
    md_cpu_strides(step->inputs, from);
    md_box box = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        md_box_add_axis(&box, y->dims[axis] / x->dims[axis], to[axis] * x->dims[axis], 0);
        md_box_add_axis(&box, x->dims[axis], to[axis], from[axis]);
    }
    return md_cpu_add_copy(step, step->inputs, &box);
}

static md_status prepare_shuffle(md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs);
    int64_t groups = md_task_int(step->root, "groups"), each = x->dims[1] / groups;
    int64_t strides[MD_MAX_RANK];
    md_cpu_strides(step->inputs, strides);
    md_box box = {0};
    md_box_add_axis(&box, groups, strides[1], each * strides[1]);
    md_box_add_axis(&box, each, groups * strides[1], strides[1]);
    for (int axis = 0; axis < x->rank; axis++)
        if (axis != 1)
            md_box_add_axis(&box, x->dims[axis], strides[axis], strides[axis]);
    return md_cpu_add_copy(step, step->inputs, &box);
}

/* DepthToSpace and SpaceToDepth are one map, between a deep array and a wide one. */
static md_status prepare_blocks(md_step *step) {
    const md_task *task = step->root;
    bool widens = md_str_ends_with(task->op, "DepthToSpace");
    const md_access *deep_access = widens ? step->inputs : step->outputs;
    const md_access *wide_access = widens ? step->outputs : step->inputs;
    const int64_t *dims = md_access_tensor(deep_access)->dims;
    int64_t side = md_task_int(task, "block_size") + md_task_int(task, "blocksize");
    int64_t channels = dims[1] / (side * side), deep[4], wide[4];
    md_cpu_strides(deep_access, deep);
    md_cpu_strides(wide_access, wide);
    bool is_channel_first = md_task_attr_is(task, "mode", "CRD");
    int64_t cell = deep[1] * (is_channel_first ? 1 : channels);
    const struct md_box_axis axes[] = {
        {dims[0], wide[0], deep[0]},
        {channels, wide[1], deep[1] * (is_channel_first ? side * side : 1)},
        {dims[2], wide[2] * side, deep[2]},
        {side, wide[2], cell * side},
        {dims[3], wide[3] * side, deep[3]},
        {side, wide[3], cell},
    };
    md_box box = {0};
    for (size_t i = 0; i < MD_COUNT_OF(axes); i++)
        md_box_add_axis(&box, axes[i].size, widens ? axes[i].target : axes[i].source,
                        widens ? axes[i].source : axes[i].target);
    return md_cpu_add_copy(step, step->inputs, &box);
}

static md_status launch_triangle(const md_step *step) {
    const md_tensor *y = md_access_tensor(step->outputs);
    int64_t rows = y->dims[y->rank - 2], columns = y->dims[y->rank - 1], diagonal = 0;
    bool is_upper = md_task_int(step->root, "upper") != 0;
    if (md_task_input(step->root, 1))
        memcpy(&diagonal, md_access_data(&step->inputs[1]), sizeof diagonal);
    diagonal = diagonal < -rows ? -rows : diagonal > columns ? columns : diagonal;
    size_t size = md_cpu_element_bytes(step->outputs), row_bytes = (size_t)columns * size;
    char *target = md_access_data(step->outputs);
    memcpy(target, md_access_data(step->inputs), y->size_bytes);
    for (int64_t row = 0; row < (int64_t)y->count / columns; row++, target += row_bytes) {
        int64_t border = row % rows + diagonal + !is_upper;
        size_t left_bytes = (size_t)(border < 0 ? 0 : border > columns ? columns : border) * size;
        memset(is_upper ? target : target + left_bytes, 0,
               is_upper ? left_bytes : row_bytes - left_bytes);
    }
    return MD_OK;
}

/* `count` blocks of `width` channels each, from block `first`. */
static md_status copy_channels(md_step *step, int64_t block, int64_t first, int64_t count,
                               int64_t width) {
    const md_tensor *x = md_access_tensor(step->inputs);
    const md_access *ends[] = {step->outputs, step->inputs};
    int64_t strides[2][MD_MAX_RANK], within[2], between[2];
    for (int i = 0; i < 2; i++) {
        bool is_blocked = ends[i]->layout == MD_NC1HWC0;
        md_memory_strides(x, ends[i]->layout, block, strides[i]);
        within[i] = is_blocked ? 1 : strides[i][1];
        between[i] = is_blocked ? strides[i][1] : strides[i][1] * block;
    }
    md_box box = {first * between[0], first * between[1]};
    md_box_add_axis(&box, count, between[0], between[1]);
    md_box_add_axis(&box, width, within[0], within[1]);
    for (int axis = 0; axis < x->rank; axis++)
        if (axis != 1)
            md_box_add_axis(&box, x->dims[axis], strides[0][axis], strides[1][axis]);
    return md_cpu_add_copy(step, step->inputs, &box);
}

static md_status accept_conversion(md_step *step) {
    md_dtype dtype = md_access_tensor(step->inputs)->dtype;
    if (md_dtype_bits(dtype) % 8 != 0)
        return md_decline("%s has only the row-major layout", md_dtype_name(dtype));
    return MD_OK;
}

static md_status prepare_conversion(md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs);
    if (step->inputs[0].layout != MD_NC1HWC0 && step->outputs[0].layout != MD_NC1HWC0)
        return copy_whole(step, step->inputs, 0);
    int64_t block = step->device->channel_block(step->device, x->dtype), whole = x->dims[1] / block;
    MD_TRY(copy_channels(step, block, 0, whole, block));
    return copy_channels(step, block, whole, 1, x->dims[1] % block);
}

const md_kernel md_cpu_convert_kernel = {"convert", .accept = accept_conversion,
                                         .prepare = prepare_conversion,
                                         .launch = md_cpu_launch_copies};

const md_kernel md_cpu_movement_kernels[] = {
    {"concat", "onnx.Concat", .accept = md_cpu_accept_bytes, .arrange = arrange_concat,
     .prepare = prepare_concat, .launch = md_cpu_launch_copies},
    {"tile", "onnx.Tile", .accept = md_cpu_accept_bytes, .arrange = keep_layout,
     .prepare = prepare_tile, .launch = md_cpu_launch_copies},
    {"channel_shuffle", "nn.ChannelShuffle", .accept = md_cpu_accept_bytes, .arrange = keep_layout,
     .prepare = prepare_shuffle, .launch = md_cpu_launch_copies},
    {"depth_and_space", "nn.DepthToSpace nn.SpaceToDepth onnx.DepthToSpace onnx.SpaceToDepth",
     .accept = md_cpu_accept_bytes, .arrange = keep_layout, .prepare = prepare_blocks,
     .launch = md_cpu_launch_copies},
    {"triangle", "onnx.Trilu", .accept = md_cpu_accept_bytes, .launch = launch_triangle},
    {0},
};
