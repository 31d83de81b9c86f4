#include "backends/cpu/dense/staging.h"

#include "backends/cpu/loops/half.h"
#include "backends/cpu/loops/quantized.h"

#include <string.h>

enum { PIXELS_AT_ONCE = 256 };

static size_t volume(const size_t *sizes) {
    return sizes[0] * sizes[1] * sizes[2];
}

bool md_staging_is_needed(const md_staging *staging) {
    return staging->dtype != MD_FLOAT32 || staging->has_channels_first ||
           volume(staging->padded) != volume(staging->sizes);
}

size_t md_staging_group_words(const md_staging *staging) {
    return staging->in_pairs ? md_ceil_div(staging->group_channels, 2) : staging->group_channels;
}

size_t md_staging_words(const md_staging *staging) {
    return staging->batch * volume(staging->padded) * staging->groups *
           md_staging_group_words(staging);
}

typedef struct job {
    const md_staging *staging;
    md_isa isa;
    const void *source;
    md_zero_point zero;
    float *target;
    size_t channels, pixel_words;
} job;

/* `count` elements from the source's element `first`. */
static void convert(const job *job, void *target, size_t first, size_t count) {
    const md_quantized_loops *quantized = MD_LOOPS(job->isa, md_quantized);
    if (job->staging->dtype == MD_FLOAT32)
        memcpy(target, (const float *)job->source + first, count * sizeof(float));
    else if (job->staging->dtype == MD_FLOAT16)
        MD_LOOPS(job->isa, md_half)->widen(target, (const uint16_t *)job->source + first, count);
    else if (job->staging->in_pairs)
        quantized->center(target, (const uint8_t *)job->source + first, count, job->zero);
    else
        quantized->center_as_floats(target, (const uint8_t *)job->source + first, count, job->zero);
}

static void interleave(const job *job, float *target, size_t first, size_t count) {
    const md_staging *staging = job->staging;
    size_t stride = job->pixel_words, group_words = md_staging_group_words(staging);
    union {
        float floats[PIXELS_AT_ONCE];
        int16_t shorts[PIXELS_AT_ONCE];
    } run;
    for (size_t group = 0; group < staging->groups; group++, target += group_words) {
        for (size_t c = 0; c < staging->group_channels; c++, first += volume(staging->sizes)) {
            convert(job, &run, first, count);
            if (staging->in_pairs) {
                for (size_t i = 0; i < count; i++)
                    memcpy((char *)(target + i * stride) + 2 * c, &run.shorts[i], 2);
            } else {
#pragma GCC unroll 4
                for (size_t i = 0; i < count; i++)
                    target[i * stride + c] = run.floats[i];
            }
        }
    }
}

/* `pixel` counts within the item. */
static void copy_pixels(const job *job, float *target, size_t item, size_t pixel, size_t count) {
    const md_staging *staging = job->staging;
    size_t start = item * volume(staging->sizes) * job->channels;
    bool has_gaps = staging->in_pairs && staging->group_channels % 2;
    if (has_gaps)
        memset(target, 0, count * job->pixel_words * sizeof *target);
    if (staging->has_channels_first) {
        for (size_t done = 0; done < count; done += PIXELS_AT_ONCE)
            interleave(job, target + done * job->pixel_words, start + pixel + done,
                       md_least(PIXELS_AT_ONCE, count - done));
        return;
    }
    start += pixel * job->channels;
    size_t runs = has_gaps ? count * staging->groups : 1;
    size_t length = has_gaps ? staging->group_channels : count * job->channels;
    for (size_t run = 0; run < runs; run++)
        convert(job, target + run * md_staging_group_words(staging), start + run * length, length);
}

/* Pixels `first` to `end` of one padded line. */
static void stage_line(const job *job, size_t line, size_t first, size_t end) {
    const md_staging *staging = job->staging;
    const size_t *padded = staging->padded, *before = staging->before, *sizes = staging->sizes;
    size_t words = job->pixel_words;
    float *target = job->target + line * padded[2] * words;
    /* In the padding before the image, these wrap around. */
    size_t y = line % padded[1] - before[1], z = line / padded[1] % padded[0] - before[0];
    size_t left = md_least(md_most(before[2], first), end);
    size_t right = md_most(md_least(before[2] + sizes[2], end), left);
    if (y >= sizes[1] || z >= sizes[0])
        left = right = end;
    memset(target + first * words, 0, (left - first) * words * sizeof *target);
    if (left < right)
        copy_pixels(job, target + left * words, line / padded[1] / padded[0],
                    (z * sizes[1] + y) * sizes[2] + left - before[2], right - left);
    memset(target + right * words, 0, (end - right) * words * sizeof *target);
}

static void stage_pixels(void *context, size_t first, size_t end, int thread) {
    const job *job = context;
    size_t width = job->staging->padded[2];
    for (size_t line = first / width, start = line * width; start < end; line++, start += width)
        stage_line(job, line, md_most(first, start) - start, md_least(end - start, width));
}

void md_staging_run(const md_staging *staging, const md_cpu *cpu, const void *source,
                    int zero_point, float *target) {
    job job = {.staging = staging,
               .isa = cpu->isa,
               .source = source,
               .zero = {zero_point, staging->dtype == MD_INT8},
               .target = target,
               .channels = staging->groups * staging->group_channels,
               .pixel_words = staging->groups * md_staging_group_words(staging)};
    double cycles = (double)job.channels * (staging->has_channels_first ? 1.2 : 0.3);
    md_cpu_parallel(cpu, staging->batch * volume(staging->padded), cycles, stage_pixels, &job);
}
