/* Conv and ConvTranspose, over one to three axes. */
#include "backends/gpu/kernels/tiles.h"
#include "backends/gpu/kernels/window.h"
#include "ir/ops/strided.h"

#include <math.h>

extern const char md_gpu_convolution_source[], md_gpu_direct_source[];

enum {
    LEAST_TILED_OUTPUTS = 8,
    /* A picture's few channels are read where they lie, which saves a change of layout. */
    MOST_PLANAR_CHANNELS = 4,
};

typedef struct weight_strides {
    int64_t group, output, input, tap;
} weight_strides;

typedef struct convolution {
    md_window window;
    bool is_transposed;
    int64_t groups, inputs, outputs, taps; /* Channels are counted within one group. */
    weight_strides strides;
} convolution;

static md_status describe(const md_step *step, convolution *conv) {
    MD_TRY(md_gpu_find_window(step, &conv->window));
    conv->is_transposed = md_task_is(step->root, "onnx.ConvTranspose");
    conv->groups = md_task_int(step->root, "group");
    conv->inputs = step->root->inputs[0]->tensor.dims[1] / conv->groups;
    conv->outputs = md_gpu_result(step)->dims[1] / conv->groups;
    conv->taps = md_gpu_count_taps(&conv->window);
    conv->strides = (weight_strides){
        .group = conv->inputs * conv->outputs * conv->taps,
        .output = conv->taps * (conv->is_transposed ? 1 : conv->inputs),
        .input = conv->taps * (conv->is_transposed ? conv->outputs : 1),
        .tap = 1,
    };
    return MD_OK;
}

static md_gpu_sums sums_of(const md_step *step) {
    const md_tensor *y = md_gpu_result(step);
    md_gpu_sums sums = {1, 1, md_gpu_input(step, 2), {1}};
    for (int place = 0; place < y->rank; place++) {
        int axis = md_gpu_axis_at(step->outputs[0].layout, y->rank, place);
        md_gpu_walk_add(&sums.bias_walk, y->dims[axis], (int64_t[]){axis == 1});
    }
    return sums;
}

static md_gpu_tiles tiles_of(const md_step *step, const convolution *conv) {
    int64_t channels = conv->groups * conv->outputs;
    return (md_gpu_tiles){
        .batches = conv->groups,
        .rows = (int64_t)md_gpu_result(step)->count / channels,
        .columns = conv->outputs,
        .depth = conv->taps * conv->inputs,
        .batch_stride = conv->outputs,
        .row_stride = channels,
        .is_left_deep = step->inputs[0].layout == MD_NHWC,
        .is_right_deep = !step->inputs[1].is_packed,
        .sums = sums_of(step),
    };
}

/* To [tap, input, group, output], so that neighbouring threads read neighbouring weights. */
static md_status upload_packed(const md_step *step, const convolution *conv, md_arena *scratch,
                               md_packing *packing) {
    const md_tensor *weights = &step->inputs[1].array->tensor;
    const weight_strides *from = &conv->strides;
    int64_t channels = conv->groups * conv->outputs;
    md_tensor *packed;
    md_strided walk;
    const md_block *block;
    MD_TRY(md_tensor_create(scratch, weights->dtype, weights->rank, weights->dims, &packed));
    md_strided_init(&walk, (md_offsets){0});
    md_strided_add_axis(&walk, conv->taps, (md_offsets){{conv->inputs * channels, from->tap}});
    md_strided_add_axis(&walk, conv->inputs, (md_offsets){{channels, from->input}});
    md_strided_add_axis(&walk, conv->groups, (md_offsets){{conv->outputs, from->group}});
    md_strided_add_axis(&walk, conv->outputs, (md_offsets){{1, from->output}});
    md_strided_copy(&walk, packed, weights);
    MD_TRY(md_gpu_upload(md_step_gpu(step), packing->arena, md_tensor_bytes(packed), &block));
    packing->packed = (void *)block;
    return MD_OK;
}

static md_status pack(const md_step *step, convolution *conv, md_gpu_place *out_place) {
    md_packing *packing;
    uint64_t format = (uint64_t)conv->groups << 1 | conv->is_transposed;
    MD_TRY(md_step_packing(step, step->inputs[1].array, format, &packing));
    if (!packing->packed) {
        md_arena scratch;
        md_arena_init(&scratch, step->arena->allocator);
        md_status status = upload_packed(step, conv, &scratch, packing);
        md_arena_deinit(&scratch);
        MD_TRY(status);
    }
    int64_t channels = conv->groups * conv->outputs;
    conv->strides = (weight_strides){conv->outputs, 1, channels, conv->inputs * channels};
    *out_place = (md_gpu_place){packing->packed};
    return MD_OK;
}

static md_status start_call(md_step *step, const char *name, convolution *conv,
                            md_gpu_call **out_call) {
    const md_access *weights = &step->inputs[1];
    md_gpu_place place = md_gpu_place_of(weights);
    MD_TRY(describe(step, conv));
    if (weights->is_packed)
        MD_TRY(pack(step, conv, &place));
    MD_TRY(md_gpu_call_create(step, name, out_call));
    md_gpu_call *call = *out_call;
    md_gpu_add_window(call, step, &conv->window);
    md_gpu_add_input(call, "w", place, weights->array->tensor.dtype);
    md_gpu_add_divisor(call, "inputs", conv->inputs);
    md_gpu_add_int(call, "w_group_stride", conv->strides.group);
    md_gpu_add_int(call, "w_output_stride", conv->strides.output);
    md_gpu_add_int(call, "w_input_stride", conv->strides.input);
    md_gpu_add_int(call, "w_tap_stride", conv->strides.tap);
    return MD_OK;
}

static md_status accept_direct(md_step *step) {
    convolution conv;
    MD_TRY(md_gpu_accept(step));
    step->accumulator = MD_FLOAT32;
    return describe(step, &conv);
}

static md_status arrange_direct(md_step *step) {
    step->inputs[1].is_packed = step->inputs[1].array->is_constant;
    return md_gpu_follow_layout(step);
}

static md_status prepare_direct(md_step *step) {
    convolution conv;
    md_gpu_call *call;
    md_gpu_sums sums = sums_of(step);
    MD_TRY(start_call(step, "direct", &conv, &call));
    md_gpu_add_divisor(call, "outputs", conv.outputs);
    md_gpu_add_sums(call, step, &sums);
    return md_gpu_call_each(call, md_gpu_direct_source, md_gpu_result(step)->count);
}

static md_status accept_tiled(md_step *step) {
    MD_TRY(accept_direct(step));
    if (md_gpu_result(step)->dims[1] / md_task_int(step->root, "group") < LEAST_TILED_OUTPUTS)
        return md_decline("a group has too few outputs to fill a tile");
    return MD_OK;
}

static md_status arrange_tiled(md_step *step) {
    convolution conv;
    MD_TRY(describe(step, &conv));
    MD_TRY(arrange_direct(step));
    if (conv.inputs > MOST_PLANAR_CHANNELS)
        step->inputs[0].layout = MD_NHWC;
    step->outputs[0].layout = MD_NHWC;
    md_gpu_tiles tiles = tiles_of(step, &conv);
    step->scratch_bytes = md_gpu_tiles_scratch_bytes(step, &tiles);
    return MD_OK;
}

/* For a transposed convolution the tiles hold zeros where it has no term at all. */
static bool may_multiply_zeros(const md_step *step) {
    const md_tensor *weights = md_task_constant(step->root, 1);
    if (!md_task_is(step->root, "onnx.ConvTranspose"))
        return true;
    for (size_t i = 0; weights && i < weights->count; i++)
        if (!isfinite(md_tensor_float(weights, i)))
            return false;
    return weights != NULL;
}

static md_status prepare_tiled(md_step *step) {
    convolution conv;
    md_gpu_call *call;
    if (!may_multiply_zeros(step))
        return prepare_direct(step);
    MD_TRY(start_call(step, "tiles", &conv, &call));
    md_text_add(md_gpu_source(call), md_gpu_convolution_source);
    md_gpu_tiles tiles = tiles_of(step, &conv);
    return md_gpu_call_tiles(call, step, &tiles);
}

static const char ops[] = "onnx.Conv onnx.ConvTranspose";

const md_kernel md_gpu_convolution_kernels[] = {
    {"tiled_convolution", ops, MD_GPU_FLOATS, .takes_epilogue = true, .accept = accept_tiled,
     arrange_tiled, prepare_tiled, md_gpu_launch},
    {"direct_convolution", ops, MD_GPU_FLOATS, .takes_epilogue = true, .accept = accept_direct,
     arrange_direct, prepare_direct, md_gpu_launch},
    {0},
};
