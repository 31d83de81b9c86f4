/* Finds the steps that need no launch, since their result can be a part of another buffer. */
#include "backends/plan/plan.h"

#include "ir/infer.h"

md_buffer *md_buffer_root(md_buffer *buffer, size_t *out_offset_bytes) {
    size_t offset_bytes = 0;
    for (; buffer->kind == MD_BUFFER_PART; buffer = buffer->parent)
        offset_bytes += buffer->offset_bytes;
    if (out_offset_bytes)
        *out_offset_bytes = offset_bytes;
    return buffer;
}

bool md_task_is_reshape(const md_task *task) {
    static const char *const ops[] = {"onnx.Reshape",   "onnx.Flatten",  "onnx.Squeeze",
                                      "onnx.Unsqueeze", "onnx.Identity", "onnx.Dropout"};
    for (size_t i = 0; i < MD_COUNT_OF(ops); i++)
        if (md_task_is(task, ops[i]))
            return md_task_output(task, 0) && !md_task_output(task, 1);
    return false;
}

static bool strides_agree(const md_tensor *tensor, const int64_t *a, const int64_t *b) {
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->dims[axis] != 1 && a[axis] != b[axis])
            return false;
    return true;
}

bool md_layouts_coincide(const md_tensor *tensor, md_memory_layout a, md_memory_layout b) {
    if (a == b || a == MD_NC1HWC0 || b == MD_NC1HWC0)
        return a == b;
    int64_t first[MD_MAX_RANK];
    int64_t second[MD_MAX_RANK];
    md_memory_strides(tensor, a, 1, first);
    md_memory_strides(tensor, b, 1, second);
    return strides_agree(tensor, first, second);
}

static size_t element_bytes(const md_buffer *buffer) {
    const md_device *device = buffer->device;
    md_dtype dtype = buffer->array->tensor.dtype;
    return md_dtype_bits(device->stored_as ? device->stored_as(device, dtype) : dtype) / 8;
}

static int64_t block_of(const md_buffer *buffer) {
    bool is_blocked = buffer->layout == MD_NC1HWC0;
    return is_blocked ? buffer->device->channel_block(buffer->device, buffer->array->tensor.dtype)
                      : 1;
}

/* Any layout survives a reshape that keeps the batch and the channels. */
static bool find_reshaped(const md_tensor *output, const md_buffer *source,
                          md_memory_layout *out_layout) {
    const md_tensor *input = &source->array->tensor;
    bool keeps_channels = input->rank >= 3 && output->rank >= 3 &&
                          input->dims[0] == output->dims[0] && input->dims[1] == output->dims[1];
    *out_layout = keeps_channels ? source->layout : MD_ROW_MAJOR;
    return md_layouts_coincide(input, source->layout, *out_layout);
}

/* Whole blocks of one picture's channels. */
static bool find_blocks(const md_pointwise *program, const md_buffer *source, int64_t *out_offset) {
    const md_tensor *input = &source->array->tensor;
    const md_tensor *output = &program->result->tensor;
    const md_axis_map *axes = program->loads[0].axes;
    int64_t block = block_of(source);
    if (output->rank != input->rank || input->dims[0] != 1 || axes[1].start % block != 0 ||
        output->dims[1] % block != 0)
        return false;
    for (int axis = 0; axis < input->rank; axis++) {
        bool is_straight = axes[axis].source == axis && axes[axis].step == 1;
        if ((output->dims[axis] != 1 && !is_straight) ||
            (axis != 1 && output->dims[axis] != input->dims[axis]))
            return false;
    }
    *out_offset = axes[1].start * (int64_t)(input->count / (size_t)input->dims[1]);
    return true;
}

static bool find_picked(const md_pointwise *program, const md_device *device,
                        const md_buffer *source, int64_t *out_offset,
                        md_memory_layout *out_layout) {
    const md_tensor *output = &program->result->tensor;
    if (program->instruction_count != 1 || program->load_count != 1)
        return false;
    *out_layout = source->layout;
    if (source->layout == MD_NC1HWC0)
        return find_blocks(program, source, out_offset);
    int64_t picked[MD_MOST_POINTWISE_RANK];
    int64_t dense[MD_MOST_POINTWISE_RANK];
    *out_offset = md_pointwise_strides(program, &program->loads[0], source->layout, picked);
    md_memory_layout last =
        device->has_nhwc && device->convert && output->rank >= 3 ? MD_NHWC : MD_ROW_MAJOR;
    for (*out_layout = MD_ROW_MAJOR; *out_layout <= last; ++*out_layout) {
        md_memory_strides(output, *out_layout, 1, dense);
        if (strides_agree(output, picked, dense))
            return true;
    }
    return false;
}

bool md_view_find(const md_step *step, const md_buffer *source, size_t *out_offset_bytes,
                  md_memory_layout *out_layout) {
    md_task *root = step->root;
    const md_pointwise *program = step->pointwise;
    md_pointwise own;
    int64_t offset = 0;
    *out_offset_bytes = 0;
    if (root && md_step_task_count(step) > 1)
        return false;
    if (root && md_task_is_reshape(root))
        return find_reshaped(&root->outputs[0]->tensor, source, out_layout);
    if (root) {
        if (!root->view->is_current || !md_task_is_axis_map(root))
            return false;
        md_status refusal = md_pointwise_build((md_tasks){&root, 1, 1}, NULL, &own);
        program = refusal ? NULL : &own;
        md_status_free(refusal);
    }
    if (!program || !find_picked(program, step->device, source, &offset, out_layout))
        return false;
    *out_offset_bytes = (size_t)offset * element_bytes(source);
    return true;
}

/* Whether the parts of a concatenation along `axis` follow one another in memory. */
static bool is_outermost(const md_tensor *tensor, md_memory_layout layout, int axis) {
    int64_t strides[MD_MAX_RANK];
    if (layout == MD_NC1HWC0)
        return axis == 0 || (axis == 1 && tensor->dims[0] == 1);
    md_memory_strides(tensor, layout, 1, strides);
    return (size_t)(strides[axis] * tensor->dims[axis]) == tensor->count;
}

static bool can_be_nested(const md_step *step, size_t index, int axis) {
    const md_buffer *output = step->outputs[0].buffer;
    md_buffer *part = step->inputs[index].buffer;
    if (!part)
        return !step->inputs[index].array;
    const md_buffer *root = md_buffer_root(part, NULL);
    for (size_t i = 0; i < index; i++)
        if (step->inputs[i].buffer && md_buffer_root(step->inputs[i].buffer, NULL) == root)
            return false;
    const md_tensor *tensor = &part->array->tensor;
    const md_edge_wish *wish =
        md_resources_edge(&step->plan->planner->resources, part->array->value);
    return root->kind == MD_BUFFER_TEMPORARY && root->size_bytes == part->size_bytes &&
           md_layouts_coincide(tensor, part->layout, output->layout) &&
           wish->lifetime != MD_LIFETIME_IN_PLACE &&
           (axis != 1 || tensor->dims[1] % block_of(part) == 0);
}

bool md_view_nest_inputs(const md_step *step) {
    enum { MOST_PARTS = 64 };
    if (!md_task_is(step->root, "onnx.Concat") || md_step_task_count(step) > 1 ||
        !step->device->has_views || !step->root->view->is_current || step->input_count > MOST_PARTS)
        return false;
    md_buffer *output = step->outputs[0].buffer;
    const md_tensor *whole = &output->array->tensor;
    int axis = md_axis_of(md_task_int(step->root, "axis"), whole->rank);
    if (element_bytes(output) == 0 || !is_outermost(whole, output->layout, axis))
        return false;
    for (size_t i = 0; i < step->input_count; i++)
        if (!can_be_nested(step, i, axis))
            return false;
    size_t offset_bytes = 0;
    for (size_t i = 0; i < step->input_count; i++) {
        if (!step->inputs[i].buffer)
            continue;
        md_buffer *root = md_buffer_root(step->inputs[i].buffer, NULL);
        root->kind = MD_BUFFER_PART;
        root->parent = output;
        root->offset_bytes = offset_bytes;
        offset_bytes += root->size_bytes;
    }
    return true;
}
