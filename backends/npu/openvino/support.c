/* What goes to OpenVINO: the operators, types and attributes for which it computes what ONNX means.
 * The cases in tests/kernels hold it to that. */
#include "backends/accumulator.h"
#include "backends/npu/openvino/openvino.h"
#include "ir/model.h"
#include "ir/ops/convolution/window.h"

#include <math.h>

/* A smaller shift rounds too little to tell. */
enum { LEAST_ROUNDING_SHIFT = 128 };

void md_openvino_declare(md_step *step, const md_task *task) {
    if (step->device->computes_in == MD_FLOAT16)
        step->error = fmax(step->error, md_npu_float16_error(task));
    else if (md_task_sums_products(task))
        step->accumulator = MD_FLOAT32;
}

static bool is_plain(md_dtype dtype) {
    return dtype == MD_FLOAT32 || dtype == MD_FLOAT16 || dtype == MD_BOOL;
}

static bool takes_integers(const md_task *task, size_t index) {
    md_dtype dtype = task->inputs[index]->tensor.dtype;
    if (md_task_is(task, "onnx.Cast") || md_task_is(task, "onnx.DequantizeLinear"))
        return dtype == MD_INT8 || dtype == MD_UINT8;
    if (index == 0 || (dtype != MD_INT32 && dtype != MD_INT64))
        return false;
    return task->inputs[index]->is_constant || md_str_starts_with(task->op, "onnx.Gather");
}

static md_status decline_type(md_dtype dtype) {
    if (md_dtype_is_integer(dtype))
        return md_decline("OpenVINO does not keep every %s exact", md_dtype_name(dtype));
    return md_decline("OpenVINO would not compute in %s", md_dtype_name(dtype));
}

static md_status check_types(const md_task *task) {
    for (size_t i = 0; i < task->input_count; i++) {
        const md_array *input = task->inputs[i];
        if (input && !is_plain(input->tensor.dtype) && !takes_integers(task, i))
            return decline_type(input->tensor.dtype);
    }
    for (size_t i = 0; i < task->output_count; i++)
        if (task->outputs[i] && !is_plain(task->outputs[i]->tensor.dtype))
            return decline_type(task->outputs[i]->tensor.dtype);
    return MD_OK;
}

static md_status check_opset(md_arena *scratch, const md_task *task) {
    md_form form;
    MD_TRY(md_openvino_form(scratch, task, task->view->inputs, &form));
    return md_form_fit_opset(scratch, task->view->def, MD_OPENVINO_OPSET, &form);
}

static md_status accept(md_step *step) {
    const md_task *task = step->root;
    MD_TRY(check_types(task));
    md_openvino_declare(step, task);
    if (task->view->def->is_semantic)
        return MD_OK;
    md_arena scratch;
    md_arena_init(&scratch, step->arena->allocator);
    md_status status = check_opset(&scratch, task);
    md_arena_deinit(&scratch);
    return status;
}

static md_status accept_cast(md_step *step) {
    MD_TRY(accept(step));
    if (step->root->outputs[0]->tensor.dtype != MD_FLOAT32)
        return md_decline("OpenVINO may skip a cast that loses precision");
    return MD_OK;
}

/* The one constant among two operands, or NULL. */
static const md_array *constant_operand(const md_task *task) {
    if (task->input_count != 2)
        return NULL;
    return task->inputs[0]->is_constant   ? task->inputs[0]
           : task->inputs[1]->is_constant ? task->inputs[1]
                                          : NULL;
}

static bool is_shift(const md_task *task) {
    return (md_task_is(task, "onnx.Add") || md_task_is(task, "onnx.Sub")) && constant_operand(task);
}

static bool stays_below(const md_array *constant, double limit) {
    for (size_t i = 0; i < constant->tensor.count; i++)
        if (!(fabs(md_tensor_float(&constant->tensor, i)) < limit))
            return false;
    return true;
}

/* OpenVINO folds constants into the operators around them, with fewer checks than our rules. */
static md_status accept_arithmetic(md_step *step) {
    const md_task *task = step->root;
    MD_TRY(accept(step));
    const md_array *constant = constant_operand(task);
    if (!constant)
        return MD_OK;
    const md_array *other = task->inputs[constant == task->inputs[0]];
    if (!md_tensor_same_shape(&other->tensor, &task->outputs[0]->tensor))
        return md_decline("OpenVINO may lose the axes that its constant adds");
    if (is_shift(task) && is_shift(other->producer) && other->producer->device == step->device &&
        !stays_below(constant_operand(other->producer), LEAST_ROUNDING_SHIFT))
        return md_decline("OpenVINO would join two shifts, and skip the rounding between them");
    if (!is_shift(task) && !stays_below(constant, INFINITY))
        return md_decline("OpenVINO may fold its infinite constant into weights");
    return MD_OK;
}

static md_status accept_window(md_step *step) {
    const md_task *task = step->root;
    bool is_pool = md_str_ends_with(task->op, "Pool");
    md_window window;
    MD_TRY(md_window_init(&window, task->view,
                          md_task_is(task, "onnx.ConvTranspose") ? MD_WINDOW_TRANSPOSED
                                                                 : MD_WINDOW_FORWARD,
                          &task->inputs[0]->tensor, is_pool ? NULL : &task->inputs[1]->tensor,
                          &task->outputs[0]->tensor));
    if (window.rank > 3)
        return md_decline("OpenVINO's windows have at most three axes");
    bool is_single = true, is_strided = false, is_padded = false;
    for (int i = 0; i < window.rank; i++) {
        is_single &= window.axes[i].kernel == 1;
        is_strided |= window.axes[i].stride > 1;
        is_padded |= window.axes[i].pad_before || window.axes[i].pad_after;
    }
    if (md_task_is(task, "onnx.Conv") && is_single && is_strided && is_padded)
        return md_decline("OpenVINO would apply its strides before its padding");
    for (int i = 0; i < window.rank && is_pool; i++) {
        const md_window_axis *axis = &window.axes[i];
        if (axis->pad_before >= axis->kernel || axis->pad_after >= axis->kernel)
            return md_decline("OpenVINO has no window that lies in the padding");
        int64_t end = (axis->positions - 1) * axis->stride + (axis->kernel - 1) * axis->dilation;
        int64_t last = axis->pad_before + axis->image + axis->pad_after - 1;
        if (md_task_int(task, "ceil_mode") && end < last)
            return md_decline("OpenVINO keeps a last window that starts past the picture");
        if (md_task_int(task, "count_include_pad") && end > last)
            return md_decline("OpenVINO counts otherwise in a window that passes the padding");
    }
    return accept(step);
}

static md_status accept_pad(md_step *step) {
    const md_task *task = step->root;
    MD_TRY(accept(step));
    const md_tensor *x = &task->inputs[0]->tensor;
    const md_tensor *pads = md_task_constant(task, 1);
    const md_tensor *axes = md_task_constant(task, 3);
    if (md_task_attr_is(task, "mode", "wrap"))
        return md_decline("OpenVINO cannot wrap a border around");
    if (md_task_input(task, 2) && !md_task_constant(task, 2))
        return md_decline("OpenVINO needs a constant value to pad with");
    for (size_t i = 0; i < pads->count; i++) {
        size_t listed = i % (pads->count / 2);
        int axis = axes ? md_axis_of(md_tensor_int(axes, listed), x->rank) : (int)listed;
        int64_t width = md_tensor_int(pads, i);
        if (md_task_attr_is(task, "mode", "reflect") && (width < 0 || width >= x->dims[axis]))
            return md_decline("OpenVINO reflects a border only from within the picture");
    }
    return MD_OK;
}

static md_status accept_filter(md_step *step) {
    const md_tensor *x = &step->root->inputs[0]->tensor;
    int64_t reach = md_task_int(step->root, "kernel_size") / 2;
    if (md_task_attr_is(step->root, "border_mode", "reflect") &&
        (reach >= x->dims[2] || reach >= x->dims[3]))
        return md_decline("OpenVINO reflects a border only from within the picture");
    return accept(step);
}

static md_status accept_gather_elements(md_step *step) {
    const md_tensor *data = &step->root->inputs[0]->tensor;
    const md_tensor *indices = &step->root->inputs[1]->tensor;
    for (int axis = 0; axis < data->rank; axis++)
        if (axis != md_axis_of(md_task_int(step->root, "axis"), data->rank) &&
            indices->dims[axis] != data->dims[axis])
            return md_decline("OpenVINO wants indices as large as the data on the other axes");
    return accept(step);
}

static md_status accept_resize(md_step *step) {
    const md_task *task = step->root;
    const char *mapping = "coordinate_transformation_mode";
    const md_tensor *x = &task->inputs[0]->tensor;
    const md_tensor *y = &task->outputs[0]->tensor;
    const md_tensor *scales = md_task_constant(task, 2);
    if (md_task_attr_is(task, mapping, "half_pixel_symmetric") ||
        md_task_attr_is(task, mapping, "tf_crop_and_resize") || md_task_int(task, "antialias") ||
        md_task_int(task, "exclude_outside") || md_view_attr(task->view, "axes") ||
        !md_task_attr_is(task, "keep_aspect_ratio_policy", "stretch"))
        return md_decline("OpenVINO lacks or ignores one of its attributes");
    if (x->rank != 4 || x->dims[0] != y->dims[0] || x->dims[1] != y->dims[1])
        return md_decline("OpenVINO resizes only a picture's height and width as ONNX does");
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t factor = y->dims[axis] / x->dims[axis];
        if (scales && md_tensor_float(scales, (size_t)axis) * x->dims[axis] != y->dims[axis])
            return md_decline("OpenVINO places pixels otherwise if a scaled size is not whole");
        /* With any other factor, rounding decides between two pixels that are equally near. */
        bool is_exact = factor * x->dims[axis] == y->dims[axis] && (factor & (factor - 1)) == 0 &&
                        !md_task_attr_is(task, mapping, "align_corners");
        if (md_task_attr_is(task, "mode", "nearest") && !is_exact)
            return md_decline("OpenVINO may take another pixel for the nearest");
    }
    return accept(step);
}

static md_status decline_recurrent(md_step *step) {
    return md_decline("OpenVINO has given wrong results where two such layers share an input");
}

static md_status accept_norm(md_step *step) {
    for (size_t i = 1; i < step->root->output_count; i++)
        if (step->root->outputs[i])
            return md_decline("OpenVINO gives no statistics");
    return accept(step);
}

const md_kernel md_openvino_kernels[] = {
    {"openvino",
     "nn.Attention nn.ChannelShuffle nn.DepthToSpace nn.Gelu nn.GroupNorm nn.HardSigmoid "
     "nn.HardSwish nn.InstanceNorm nn.L2Normalize nn.LayerNorm nn.LeakyRelu nn.Linear nn.Mish "
     "nn.PRelu nn.RMSNorm nn.RotaryEmbedding nn.Silu nn.Softmax nn.SpaceToDepth "
     "math.AffineTransform math.MaxMinNormalize color.RGB2Gray",
     .accept = accept},
    {"openvino",
     "onnx.Abs onnx.And onnx.Ceil onnx.Clip onnx.Cos onnx.Elu onnx.Equal "
     "onnx.Erf onnx.Exp onnx.Floor onnx.Gelu onnx.Greater onnx.GreaterOrEqual onnx.HardSigmoid "
     "onnx.HardSwish onnx.IsNaN onnx.LeakyRelu onnx.Less onnx.LessOrEqual onnx.Log "
     "onnx.Mean onnx.Mish onnx.Neg onnx.Not onnx.Or onnx.PRelu "
     "onnx.Reciprocal onnx.Relu onnx.Round onnx.Selu onnx.Sigmoid onnx.Sign onnx.Sin "
     "onnx.Softplus onnx.Softsign onnx.Sqrt onnx.Sum onnx.Tanh onnx.Where onnx.Xor",
     .accept = accept},
    {"openvino",
     "onnx.Concat onnx.DepthToSpace onnx.Expand onnx.Flatten onnx.Gather "
     "onnx.GatherND onnx.Identity onnx.Reshape onnx.Slice onnx.SpaceToDepth onnx.Squeeze "
     "onnx.Tile onnx.Transpose onnx.Trilu onnx.Unsqueeze",
     .accept = accept},
    {"openvino",
     "onnx.DequantizeLinear onnx.Gemm onnx.GlobalAveragePool "
     "onnx.GlobalMaxPool onnx.InstanceNormalization onnx.LogSoftmax "
     "onnx.MatMul onnx.ReduceL1 onnx.ReduceL2 onnx.ReduceMax onnx.ReduceMean onnx.ReduceMin "
     "onnx.ReduceProd onnx.ReduceSum onnx.ReduceSumSquare onnx.Softmax",
     .accept = accept},
    {"openvino", "onnx.Add onnx.Div onnx.Max onnx.Min onnx.Mul onnx.Pow onnx.Sub",
     .accept = accept_arithmetic},
    {"openvino", "onnx.BatchNormalization onnx.LayerNormalization", .accept = accept_norm},
    {"openvino", "filter.GaussianBlur filter.Laplacian filter.Sobel", .accept = accept_filter},
    {"openvino", "onnx.GatherElements", .accept = accept_gather_elements},
    {"openvino", "onnx.GRU onnx.LSTM", .accept = decline_recurrent},
    {"openvino", "onnx.Pad", .accept = accept_pad},
    {"openvino", "onnx.Resize", .accept = accept_resize},
    {"openvino", "onnx.Cast", .accept = accept_cast},
    {"openvino", "onnx.AveragePool onnx.Conv onnx.ConvTranspose onnx.MaxPool",
     .accept = accept_window},
    {0},
};
