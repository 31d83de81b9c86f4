#include "backends/cpu/stretch.h"

#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/fold.h"

enum { CHUNK = 8192 };

md_status md_stretch_first_axis(const md_task *task, int *out_axis) {
    const md_attr *listed = md_view_attr(task->view, "axes");
    int rank = task->inputs[0]->tensor.rank;
    md_axes axes = {0};
    for (size_t i = 0; i < md_attr_count(listed, MD_ATTR_INT); i++)
        MD_TRY(md_axes_add(&axes, listed->ints[i], rank));
    *out_axis = axes.count ? rank - axes.count : 0;
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i] < *out_axis)
            return md_decline("its axes are not the last");
    return MD_OK;
}

typedef struct job {
    const md_fold_loops *loops;
    const md_stretch *stretch;
    size_t chunk_count; /* Of one span. */
} job;

static job job_for(const md_cpu *cpu, const md_stretch *stretch) {
    return (job){MD_LOOPS(cpu->isa, md_folding), stretch, md_ceil_div(stretch->span_length, CHUNK)};
}

static size_t find_chunk(const job *job, size_t index, size_t *out_count) {
    size_t start = index % job->chunk_count * CHUNK;
    *out_count = md_least(CHUNK, job->stretch->span_length - start);
    return index / job->chunk_count * job->stretch->span_length + start;
}

static void share_chunks(const md_cpu *cpu, job *job, md_range_work work) {
    md_cpu_parallel(cpu, job->stretch->span_count * job->chunk_count,
                    20 + 0.4 * (double)md_least(CHUNK, job->stretch->span_length), work, job);
}

static void measure_chunks(void *context, size_t first, size_t end, int thread) {
    const job *job = context;
    for (size_t i = first, count; i < end; i++) {
        size_t start = find_chunk(job, i, &count);
        job->loops->extremes(job->stretch->extremes + 2 * i, job->stretch->x + start, count);
    }
}

static void stretch_chunks(void *context, size_t first, size_t end, int thread) {
    const job *job = context;
    const md_stretch *stretch = job->stretch;
    for (size_t i = first, count; i < end; i++) {
        size_t start = find_chunk(job, i, &count);
        const float *pair = stretch->extremes + i / job->chunk_count * 2 * stretch->part_count;
        job->loops->stretch(stretch->y + start, stretch->x + start, count, pair[0],
                            pair[1] - pair[0] + stretch->epsilon);
    }
}

void md_stretch_run(const md_cpu *cpu, const md_stretch *stretch) {
    job job = job_for(cpu, stretch);
    for (size_t span = 0; stretch->part_count > 1 && span < stretch->span_count; span++) {
        float *pairs = stretch->extremes + span * 2 * stretch->part_count;
        job.loops->extremes(pairs, pairs, 2 * stretch->part_count);
    }
    share_chunks(cpu, &job, stretch_chunks);
}

static md_status accept_stretch(md_step *step) {
    int axis;
    return md_stretch_first_axis(step->root, &axis);
}

static md_status arrange_stretch(md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs);
    md_stretch *stretch;
    int axis;
    MD_TRY(md_stretch_first_axis(step->root, &axis));
    MD_NEW(step->arena, stretch, 1);
    step->state = stretch;
    if (axis <= 1)
        md_cpu_keep_layout(step);
    else
        md_cpu_want_row_major(step);
    step->inputs[0].may_be_overwritten = true;
    stretch->span_count = md_tensor_span(x, 0, axis);
    stretch->span_length = x->count / stretch->span_count;
    stretch->part_count = md_ceil_div(stretch->span_length, CHUNK);
    stretch->epsilon = md_task_float(step->root, "epsilon");
    md_floats_reserve(step, 2 * stretch->span_count * stretch->part_count);
    return MD_OK;
}

static md_status launch_stretch(const md_step *step) {
    md_stretch stretch = *(const md_stretch *)step->state;
    md_floats floats;
    md_floats_open(&floats, step);
    stretch.y = floats.outputs[0];
    stretch.x = floats.inputs[0];
    stretch.extremes = floats.work;
    job job = job_for(md_step_cpu(step), &stretch);
    share_chunks(md_step_cpu(step), &job, measure_chunks);
    md_stretch_run(md_step_cpu(step), &stretch);
    md_floats_close(&floats);
    return MD_OK;
}

const md_kernel md_cpu_stretch_kernels[] = {
    {"stretch", "math.MaxMinNormalize", MD_CPU_FLOATS, .accept = accept_stretch,
     .arrange = arrange_stretch, .launch = launch_stretch},
    {0},
};
