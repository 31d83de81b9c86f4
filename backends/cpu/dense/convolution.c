/* Any convolution, directly: a product whose rows are the windows, read in place from the padded
 * image. No window is ever copied. */
#include "backends/cpu/dense/blocks.h"
#include "backends/cpu/dense/geometry.h"
#include "backends/cpu/kernels.h"

enum { MOST_GROWTH = 64, ALWAYS_ROOM = 1 << 16 };

typedef struct convolution {
    md_dense dense;
    bool is_planar;
    size_t phase_count;
    md_blocks *phases;
} convolution;

/* Pads the image for every phase's windows. */
static void find_padding(const md_conv *conv, size_t *before, size_t *padded) {
    ptrdiff_t ends[MD_CONV_AXES];
    for (int i = 0; i < MD_CONV_AXES; i++) {
        before[i] = 0;
        ends[i] = (ptrdiff_t)conv->axes[i].input;
    }
    for (size_t index = 0; index < conv->phase_count; index++) {
        md_conv_phase phase = md_conv_phase_at(conv, index);
        for (int i = 0; i < MD_CONV_AXES; i++) {
            const md_conv_axis *axis = &phase.axes[i];
            size_t reach = (md_most(axis->kernel, 1) - 1) * axis->dilation + 1;
            ptrdiff_t end = (ptrdiff_t)((axis->positions - 1) * axis->stride + reach) - axis->pad;
            before[i] = md_most(before[i], axis->pad > 0 ? (size_t)axis->pad : 0);
            ends[i] = end > ends[i] ? end : ends[i];
        }
    }
    for (int i = 0; i < MD_CONV_AXES; i++)
        padded[i] = before[i] + (size_t)ends[i];
}

static md_status gather(md_step *step) {
    return md_operands_gather(step, 0);
}

static md_status accept(md_step *step) {
    md_conv conv;
    MD_TRY(md_conv_accept(step, &conv));
    size_t before[MD_CONV_AXES], padded[MD_CONV_AXES];
    find_padding(&conv, before, padded);
    double pixels = 1, staged_pixels = 1;
    for (int i = 0; i < MD_CONV_AXES; i++) {
        pixels *= (double)md_most(conv.axes[i].input, conv.axes[i].positions);
        staged_pixels *= (double)padded[i];
    }
    if (staged_pixels > pixels * MOST_GROWTH + ALWAYS_ROOM)
        return md_decline("its padding is far larger than its image");
    if (staged_pixels * (double)conv.groups * (double)conv.inputs > UINT32_MAX)
        return md_decline("its image has more than 2^32 elements");
    /* Its phases multiply the padding, which a transposed convolution does not have. */
    if (conv.is_transposed)
        MD_TRY(md_conv_accept_padding(step->root, &conv));
    return MD_OK;
}

/* In the image that the windows are read from, and in words. */
typedef struct image_strides {
    size_t item, group, channel, axes[MD_CONV_AXES];
} image_strides;

static image_strides strides_of(const convolution *state, const md_conv *conv) {
    const md_staging *staging = &state->dense.staging;
    size_t group_words = md_staging_group_words(staging), stride = staging->groups * group_words;
    image_strides strides;
    for (int i = MD_CONV_AXES - 1; i >= 0; stride *= staging->padded[i--])
        strides.axes[i] = stride;
    strides.channel = state->is_planar ? stride : 1;
    strides.group = state->is_planar ? conv->inputs * stride : group_words;
    strides.item = state->is_planar ? conv->groups * strides.group : stride;
    return strides;
}

static md_status find_terms(md_blocks *blocks, md_arena *arena, const md_conv_phase *phase,
                            const image_strides *strides, size_t tap_words) {
    uint32_t *starts;
    blocks->depth = md_conv_taps(phase->axes) * tap_words;
    MD_NEW(arena, starts, blocks->depth);
    for (size_t term = 0; term < blocks->depth; term += tap_words) {
        size_t tap = term / tap_words, start = 0;
        for (int i = MD_CONV_AXES - 1; i >= 0; tap /= phase->axes[i--].kernel)
            start += tap % phase->axes[i].kernel * phase->axes[i].dilation * strides->axes[i];
        for (size_t word = 0; word < tap_words; word++)
            starts[term + word] = (uint32_t)(start + word * strides->channel);
    }
    /* Neighbouring taps make one run for as long as they are neighbours in the image too. */
    blocks->run_length = strides->channel == 1 ? tap_words : 1;
    for (int i = MD_CONV_AXES - 1; i >= 0 && strides->channel == 1; i--) {
        const md_conv_axis *axis = &phase->axes[i];
        if (axis->kernel > 1 && axis->dilation * strides->axes[i] != blocks->run_length)
            break;
        blocks->run_length *= axis->kernel;
    }
    blocks->term_starts = blocks->run_length == blocks->depth ? NULL : starts;
    return MD_OK;
}

static md_status add_groups(md_dense *dense, md_step *step, const md_conv_phase *phase,
                            size_t group_stride, md_blocks *blocks) {
    md_product_group *groups;
    MD_NEW(step->arena, groups, blocks->group_count);
    for (size_t i = 0; i < blocks->group_count; i++) {
        md_matrix_map map = phase->weights;
        map.start += i * phase->group_stride;
        groups[i].a = i * group_stride;
        groups[i].c = groups[i].column = map.first_zero = i * map.columns;
        MD_TRY(md_dense_add_matrix(dense, step, map, blocks->kind == MD_OF_THIN, &groups[i].b));
    }
    blocks->groups = groups;
    return MD_OK;
}

static md_status arrange_phase(convolution *state, md_step *step, const md_conv *conv,
                               size_t index) {
    const md_staging *staging = &state->dense.staging;
    const md_cpu *cpu = md_step_cpu(step);
    md_conv_phase phase = md_conv_phase_at(conv, index);
    image_strides strides = strides_of(state, conv);
    md_blocks *blocks = &state->phases[index];
    md_row_walk *windows = &blocks->a_rows, *pixels = &blocks->c_rows;
    for (int i = 0; i < MD_CONV_AXES; i++) {
        const md_conv_axis *axis = &phase.axes[i];
        windows->start += (size_t)((ptrdiff_t)staging->before[i] - axis->pad) * strides.axes[i];
        windows->strides[1 + i] = axis->stride * strides.axes[i];
        windows->counts[1 + i] = pixels->counts[1 + i] = axis->positions;
    }
    windows->strides[0] = strides.item;
    windows->counts[0] = pixels->counts[0] = conv->batch;
    pixels->start = phase.output_start;
    memcpy(pixels->strides, phase.output_strides, sizeof pixels->strides);

    size_t tap_words = state->is_planar ? conv->inputs : md_staging_group_words(staging);
    MD_TRY(find_terms(blocks, step->arena, &phase, &strides, tap_words));
    blocks->columns = conv->outputs;
    blocks->group_count = conv->groups;
    blocks->shares_lines = conv->outputs <= 2 * (size_t)cpu->lanes;
    blocks->has_constant_weights = state->dense.operands.weights.values.array->is_constant;
    blocks->kind = md_product_kind_for(cpu, staging->in_pairs, blocks->run_length, blocks->columns);
    MD_TRY(add_groups(&state->dense, step, &phase, strides.group, blocks));
    md_blocks_cut(blocks, cpu);
    return MD_OK;
}

/* A first layer is read as it lies, with each channel's plane as an image of its own. */
static void keep_planes(convolution *state, const md_conv *conv) {
    md_staging *staging = &state->dense.staging;
    state->is_planar = true;
    staging->has_channels_first = false;
    staging->batch *= conv->groups * conv->inputs;
    staging->groups = staging->group_channels = 1;
}

static md_status arrange(md_step *step) {
    convolution *state;
    md_conv conv;
    MD_NEW(step->arena, state, 1);
    MD_TRY(md_conv_init(&state->dense, step, &conv));
    if (state->dense.staging.has_channels_first && !state->dense.staging.in_pairs &&
        conv.outputs > MD_MOST_THIN_COLUMNS)
        keep_planes(state, &conv);
    state->dense.ending.allows_overwrite = true;
    find_padding(&conv, state->dense.staging.before, state->dense.staging.padded);
    state->phase_count = conv.phase_count;
    MD_NEW(step->arena, state->phases, conv.phase_count);
    for (size_t i = 0; i < conv.phase_count; i++)
        MD_TRY(arrange_phase(state, step, &conv, i));
    md_dense_arrange(&state->dense, step);
    return MD_OK;
}

static md_status launch(const md_step *step) {
    const convolution *state = step->state;
    md_dense_launch begun = md_dense_begin(step);
    for (size_t i = 0; i < state->phase_count; i++)
        md_blocks_run(&state->phases[i], begun.cpu, begun.input, begun.packed, begun.target);
    return MD_OK;
}

const md_kernel md_cpu_convolution_kernels[] = {
    {"conv_qdq", "onnx.Conv", MD_DTYPE_BIT(MD_FLOAT32), 1, true, gather, accept, arrange,
     md_dense_prepare, launch},
    {"conv", "onnx.Conv onnx.ConvTranspose", 0, 0, true, NULL, accept, arrange, md_dense_prepare,
     launch},
    {"conv_integer", "onnx.ConvInteger onnx.QLinearConv", 0, 0, true, NULL, accept, arrange,
     md_dense_prepare, launch},
    {0},
};
