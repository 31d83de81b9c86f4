/* What goes to OpenVINO: the operators, types and attributes for which it computes what ONNX means.
 * Each refusal here has a case in tests/python/test_openvino.py. */
#include "backends/npu/openvino/openvino.h"
#include "ir/model.h"
#include "ir/ops/convolution/window.h"

#include <math.h>

void md_openvino_declare(md_step *step, const md_task *task) {
    if (step->device->computes_in == MD_FLOAT16)
        step->error = fmax(step->error, md_npu_float16_error(task));
    else if (md_npu_sums_products(task))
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
    if (step->root->outputs[0]->tensor.dtype != MD_FLOAT32)
        return md_decline("OpenVINO may skip a cast that loses precision");
    return accept(step);
}

static md_status accept_window(md_step *step) {
    const md_task *task = step->root;
    if (task->inputs[0]->tensor.rank > 5)
        return md_decline("OpenVINO's windows have at most three axes");
    return accept(step);
}

const md_kernel md_openvino_kernels[] = {
    {"openvino",
     "nn.Attention nn.ChannelShuffle nn.DepthToSpace nn.Gelu nn.GroupNorm nn.HardSigmoid "
     "nn.HardSwish nn.InstanceNorm nn.L2Normalize nn.LayerNorm nn.LeakyRelu nn.Linear nn.Mish "
     "nn.PRelu nn.RMSNorm nn.RotaryEmbedding nn.Silu nn.Softmax nn.SpaceToDepth "
     "math.AffineTransform math.MaxMinNormalize filter.GaussianBlur filter.Laplacian filter.Sobel "
     "color.RGB2Gray",
     .accept = accept},
    {"openvino",
     "onnx.Abs onnx.Add onnx.And onnx.Ceil onnx.Clip onnx.Cos onnx.Div onnx.Elu onnx.Equal "
     "onnx.Erf onnx.Exp onnx.Floor onnx.Gelu onnx.Greater onnx.GreaterOrEqual onnx.HardSigmoid "
     "onnx.HardSwish onnx.IsNaN onnx.LeakyRelu onnx.Less onnx.LessOrEqual onnx.Log onnx.Max "
     "onnx.Mean onnx.Min onnx.Mish onnx.Mul onnx.Neg onnx.Not onnx.Or onnx.Pow onnx.PRelu "
     "onnx.Reciprocal onnx.Relu onnx.Round onnx.Selu onnx.Sigmoid onnx.Sign onnx.Sin "
     "onnx.Softplus onnx.Softsign onnx.Sqrt onnx.Sub onnx.Sum onnx.Tanh onnx.Where onnx.Xor",
     .accept = accept},
    {"openvino",
     "onnx.Concat onnx.DepthToSpace onnx.Expand onnx.Flatten onnx.Gather onnx.GatherElements "
     "onnx.GatherND onnx.Identity onnx.Pad onnx.Reshape onnx.Slice onnx.SpaceToDepth onnx.Squeeze "
     "onnx.Tile onnx.Transpose onnx.Trilu onnx.Unsqueeze onnx.Resize",
     .accept = accept},
    {"openvino",
     "onnx.BatchNormalization onnx.DequantizeLinear onnx.Gemm onnx.GlobalAveragePool "
     "onnx.GlobalMaxPool onnx.InstanceNormalization onnx.LayerNormalization onnx.LogSoftmax "
     "onnx.MatMul onnx.ReduceL1 onnx.ReduceL2 onnx.ReduceMax onnx.ReduceMean onnx.ReduceMin "
     "onnx.ReduceProd onnx.ReduceSum onnx.ReduceSumSquare onnx.Softmax onnx.LSTM onnx.GRU",
     .accept = accept},
    {"openvino", "onnx.Cast", .accept = accept_cast},
    {"openvino", "onnx.AveragePool onnx.Conv onnx.ConvTranspose onnx.MaxPool",
     .accept = accept_window},
    {0},
};
