/* DynamicQuantizeLinear. The other quantisations are pointwise programs. */
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/fold.h"
#include "backends/cpu/loops/strips.h"
#include "backends/cpu/order.h"

#include <math.h>

enum { CHUNK = 2048 };

typedef struct job {
    const md_step *step;
    const float *x;
    size_t count;
    float *extremes; /* Two for each chunk. */
    float scales[MD_MOST_LANES], zeros[MD_MOST_LANES];
} job;

static md_status accept_quantize(md_step *step) {
    return md_task_output(step->root, 0) ? MD_OK : md_decline("its first output is left out");
}

static md_status arrange_quantize(md_step *step) {
    md_cpu_keep_layout(step);
    step->scratch_bytes =
        2 * sizeof(float) * md_ceil_div(md_access_tensor(step->inputs)->count, CHUNK);
    return MD_OK;
}

/* The range takes in 0, and passes over NaN. */
static void measure_chunks(void *context, size_t first, size_t end, int thread) {
    const job *job = context;
    for (size_t chunk = first; chunk < end; chunk++) {
        const float *x = job->x + chunk * CHUNK;
        size_t count = md_least(CHUNK, job->count - chunk * CHUNK);
        float *pair = job->extremes + 2 * chunk;
        MD_LOOPS(md_step_cpu(job->step)->isa, md_folding)->extremes(pair, x, count);
        bool has_nan = isnan(pair[0]);
        for (size_t i = 0; has_nan && i < count; i++) {
            pair[0] = fminf(pair[0], x[i]);
            pair[1] = fmaxf(pair[1], x[i]);
        }
        pair[0] = fminf(pair[0], 0);
        pair[1] = fmaxf(pair[1], 0);
    }
}

static void quantize_chunks(void *context, size_t first, size_t end, int thread) {
    job *job = context;
    const md_float_strips *strips = MD_LOOPS(md_step_cpu(job->step)->isa, md_real_strips);
    float levels[CHUNK];
    const md_strip held = {(char *)levels, 0, 1};
    const md_strip scale = {(char *)job->scales}, zero = {(char *)job->zeros};
    for (size_t start = first * CHUNK; start < end * CHUNK; start += CHUNK) {
        size_t count = md_least(CHUNK, job->count - start);
        const md_strip y = {(char *)md_access_data(job->step->outputs) + start, 0, 1};
        strips->quantize[MD_UINT8](&held, &(md_strip){(char *)(job->x + start), 0, 1}, &scale,
                                   &zero, 1, count);
        strips->write[MD_UINT8](&y, &held, &held, &held, 1, count);
    }
}

static md_status launch_quantize(const md_step *step) {
    const md_cpu *cpu = md_step_cpu(step);
    job job = {step, md_access_data(step->inputs), md_access_tensor(step->inputs)->count,
               md_access_data(&step->scratch)};
    size_t chunk_count = md_ceil_div(job.count, CHUNK);
    md_cpu_parallel(cpu, chunk_count, 0.15 * CHUNK, measure_chunks, &job);
    float range[2];
    MD_LOOPS(cpu->isa, md_folding)->extremes(range, job.extremes, 2 * chunk_count);
    float scale = range[1] == range[0] ? 1 : (range[1] - range[0]) / UINT8_MAX;
    float zero = nearbyintf(fminf(-range[0] / scale, UINT8_MAX));
    for (int i = 0; i < MD_MOST_LANES; i++) {
        job.scales[i] = scale;
        job.zeros[i] = zero;
    }
    md_cpu_parallel(cpu, chunk_count, 0.6 * CHUNK, quantize_chunks, &job);
    if (md_task_output(step->root, 1))
        *(float *)md_access_data(&step->outputs[1]) = scale;
    if (md_task_output(step->root, 2))
        *(uint8_t *)md_access_data(&step->outputs[2]) = (uint8_t)zero;
    return MD_OK;
}

const md_kernel md_cpu_quantize_kernels[] = {
    {"dynamic_quantize", "onnx.DynamicQuantizeLinear", MD_DTYPE_BIT(MD_FLOAT32),
     .accept = accept_quantize, .arrange = arrange_quantize, .launch = launch_quantize},
    {0},
};
