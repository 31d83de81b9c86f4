/* Any convolution, directly: a product whose rows are the windows, read in place from the padded
 * image. No window is ever copied. */
#include "backends/cpu/dense/blocks.h"
#include "backends/cpu/dense/geometry.h"
#include "backends/cpu/kernels.h"

enum { MOST_GROWTH = 64, ALWAYS_ROOM = 1 << 16 };

typedef struct convolution {
    md_dense dense;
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
    return MD_OK;
}

/* Neighbouring taps make one run for as long as they are neighbours in the image too. */
static md_status find_runs(md_blocks *blocks, md_arena *arena, const md_conv_phase *phase,
                           const size_t *image_strides, size_t tap_words) {
    int axes = MD_CONV_AXES;
    blocks->run_length = tap_words;
    for (; axes > 0; axes--) {
        const md_conv_axis *axis = &phase->axes[axes - 1];
        if (axis->kernel > 1 && axis->dilation * image_strides[axes - 1] != blocks->run_length)
            break;
        blocks->run_length *= axis->kernel;
    }
    blocks->run_count = 1;
    for (int i = 0; i < axes; i++)
        blocks->run_count *= phase->axes[i].kernel;
    size_t *starts;
    MD_NEW(arena, starts, blocks->run_count);
    for (size_t run = 0; run < blocks->run_count; run++) {
        size_t rest = run;
        for (int i = axes - 1; i >= 0; rest /= phase->axes[i--].kernel)
            starts[run] +=
                rest % phase->axes[i].kernel * phase->axes[i].dilation * image_strides[i];
    }
    blocks->run_starts = starts;
    return MD_OK;
}

static md_status add_groups(md_dense *dense, md_step *step, const md_conv_phase *phase,
                            md_blocks *blocks) {
    md_product_group *groups;
    MD_NEW(step->arena, groups, dense->staging.groups);
    for (size_t i = 0; i < dense->staging.groups; i++) {
        md_matrix_map map = phase->weights;
        map.start += i * phase->group_stride;
        groups[i].a = i * md_staging_group_words(&dense->staging);
        groups[i].c = groups[i].column = map.first_zero = i * map.columns;
        MD_TRY(md_dense_add_matrix(dense, step, map, blocks->kind == MD_OF_THIN, &groups[i].b));
    }
    blocks->group_count = dense->staging.groups;
    blocks->groups = groups;
    return MD_OK;
}

static md_status arrange_phase(md_dense *dense, md_step *step, const md_conv_phase *phase,
                               md_blocks *blocks) {
    const md_staging *staging = &dense->staging;
    const md_cpu *cpu = md_step_cpu(step);
    size_t tap_words = md_staging_group_words(staging);
    size_t image_strides[MD_CONV_AXES], stride = staging->groups * tap_words;
    md_row_walk *windows = &blocks->a_rows, *pixels = &blocks->c_rows;
    for (int i = MD_CONV_AXES - 1; i >= 0; stride *= staging->padded[i--]) {
        const md_conv_axis *axis = &phase->axes[i];
        image_strides[i] = stride;
        windows->start += (size_t)((ptrdiff_t)staging->before[i] - axis->pad) * stride;
        windows->strides[1 + i] = axis->stride * stride;
        windows->counts[1 + i] = pixels->counts[1 + i] = axis->positions;
    }
    windows->strides[0] = stride;
    windows->counts[0] = pixels->counts[0] = staging->batch;
    pixels->start = phase->output_start;
    memcpy(pixels->strides, phase->output_strides, sizeof pixels->strides);

    MD_TRY(find_runs(blocks, step->arena, phase, image_strides, tap_words));
    blocks->columns = phase->weights.columns;
    blocks->kind = md_product_kind_for(cpu, staging->in_pairs, blocks->run_length, blocks->columns);
    MD_TRY(add_groups(dense, step, phase, blocks));
    md_blocks_cut(blocks, cpu);
    return MD_OK;
}

static md_status arrange(md_step *step) {
    convolution *state;
    md_conv conv;
    MD_NEW(step->arena, state, 1);
    MD_TRY(md_conv_init(&state->dense, step, &conv));
    state->dense.ending.allows_overwrite = true;
    find_padding(&conv, state->dense.staging.before, state->dense.staging.padded);
    state->phase_count = conv.phase_count;
    MD_NEW(step->arena, state->phases, conv.phase_count);
    for (size_t i = 0; i < conv.phase_count; i++) {
        md_conv_phase phase = md_conv_phase_at(&conv, i);
        MD_TRY(arrange_phase(&state->dense, step, &phase, &state->phases[i]));
    }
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
