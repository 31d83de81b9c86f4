#include "backends/cpu/loops/depthwise.h"

#include "backends/cpu/loops/sums.h"

enum { LONG_STRIP = 7, SHORT_STRIP = 4, MOST_KERNEL = 5, MOST_VECTORS = 4 };

/* What is constant in each build of the code for a strip. A kernel of 0 stands for any window. */
typedef struct shape {
    int pixels, kernel, stride;
    bool is_partial; /* Whether there are fewer channels than lanes. */
} shape;

static ptrdiff_t window_start(const md_depthwise_line *line, size_t pixel) {
    return line->start + (ptrdiff_t)(pixel * line->stride);
}

/* How many of the pixels under a strip lie in the padding: at most half a window at each end. */
typedef struct overhang {
    ptrdiff_t before, after;
} overhang;

MD_INLINE int pixels_under(shape shape) {
    return (shape.pixels - 1) * shape.stride + shape.kernel;
}

/* Each input is loaded once, for all the windows that cover it. `at` may start before the row. */
MD_INLINE void add_sliding_row(shape shape, const md_depthwise_line *line, overhang overhang,
                               ptrdiff_t at, const float *weights, md_vec *sums) {
    md_vec taps[MOST_KERNEL];
    MD_UNROLL
    for (int t = 0; t < shape.kernel; t++)
        taps[t] = md_vec_load(weights + t * line->tap_stride);
    MD_UNROLL
    for (int i = 0; i < pixels_under(shape); i++, at += (ptrdiff_t)line->pixel_stride) {
        int left = pixels_under(shape) - 1 - i;
        if ((i < shape.kernel / 2 && i < overhang.before) ||
            (left < shape.kernel / 2 && left < overhang.after))
            continue;
        md_vec x = md_vec_keep(md_vec_load(line->input + at));
        MD_UNROLL
        for (int p = 0; p < shape.pixels; p++) {
            int t = i - p * shape.stride;
            if (t >= 0 && t < shape.kernel)
                sums[p] = md_vec_fma(x, taps[t], sums[p]);
        }
    }
}

MD_INLINE void add_any_row(shape shape, const md_depthwise_line *line, const float *input,
                           const float *weights, md_vec *sums) {
    size_t step = line->stride * line->pixel_stride;
    for (size_t t = 0; t < line->kernel; t++, input += line->dilation * line->pixel_stride) {
        md_vec tap = md_vec_load(weights + t * line->tap_stride);
        MD_UNROLL
        for (int p = 0; p < shape.pixels; p++) {
            md_vec x = shape.is_partial ? md_vec_load_part(input + p * step, line->channels)
                                        : md_vec_load(input + p * step);
            sums[p] = md_vec_fma(x, tap, sums[p]);
        }
    }
}

MD_LARGE_INLINE void convolve_strip(shape shape, const md_depthwise_line *given, size_t pixel) {
    const md_depthwise_line line = *given; /* Stores cannot change a copy. */
    ptrdiff_t start = window_start(&line, pixel);
    overhang overhang = {-start, start + pixels_under(shape) - (ptrdiff_t)line.width};
    for (size_t channel = 0; channel < line.channels; channel += MD_LANES) {
        size_t count = shape.is_partial ? line.channels : MD_LANES;
        md_vec sums[LONG_STRIP], bias = md_sums_bias(&line.sums, channel, count);
        MD_UNROLL
        for (int p = 0; p < shape.pixels; p++)
            sums[p] = bias;
        ptrdiff_t at = start * (ptrdiff_t)line.pixel_stride + (ptrdiff_t)channel;
        const float *weights = line.weights + channel;
        for (size_t row = 0; row < line.row_count; row++) {
            if (shape.kernel)
                add_sliding_row(shape, &line, overhang, at, weights, sums);
            else
                add_any_row(shape, &line, line.input + at, weights, sums);
            at += (ptrdiff_t)line.row_stride;
            weights += line.kernel * line.tap_stride;
        }
        if (!shape.is_partial)
            md_sums_store_column(&line.sums, pixel, channel, sums, shape.pixels);
        MD_UNROLL
        for (int p = 0; p < shape.pixels * shape.is_partial; p++)
            md_sums_store(&line.sums, pixel + p, 0, sums[p], count);
    }
}

/* The taps from `first` to `end` of one pixel, for some vectors of channels. */
MD_INLINE void convolve_vectors(const md_depthwise_line *line, size_t pixel, size_t first,
                                size_t end, size_t channel, int vectors, size_t count) {
    md_vec sums[MOST_VECTORS];
    MD_UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = md_sums_bias(&line->sums, channel + v * MD_LANES, count);
    size_t place = (size_t)window_start(line, pixel) + first * line->dilation;
    for (size_t row = 0; first < end && row < line->row_count; row++) {
        const float *input = line->input + row * line->row_stride + place * line->pixel_stride;
        const float *weights = line->weights + (row * line->kernel + first) * line->tap_stride;
        for (size_t t = first; t < end; t++) {
            MD_UNROLL
            for (int v = 0; v < vectors; v++) {
                size_t at = channel + v * MD_LANES;
                sums[v] = md_vec_fma(md_vec_load_up_to(input + at, count),
                                     md_vec_load(weights + at), sums[v]);
            }
            input += line->dilation * line->pixel_stride;
            weights += line->tap_stride;
        }
    }
    MD_UNROLL
    for (int v = 0; v < vectors; v++)
        md_sums_store(&line->sums, pixel, channel + v * MD_LANES, sums[v], count);
}

static void convolve_pixel(const md_depthwise_line *given, size_t pixel) {
    const md_depthwise_line line = *given;
    ptrdiff_t start = window_start(&line, pixel), dilation = (ptrdiff_t)line.dilation;
    size_t first = 0, end = line.kernel, channel = 0;
    while (first < end && start + (ptrdiff_t)first * dilation < 0)
        first++;
    while (first < end && start + (ptrdiff_t)(end - 1) * dilation >= (ptrdiff_t)line.width)
        end--;
    for (; channel + MOST_VECTORS * MD_LANES <= line.channels; channel += MOST_VECTORS * MD_LANES)
        convolve_vectors(&line, pixel, first, end, channel, MOST_VECTORS, MD_LANES);
    for (; channel < line.channels; channel += MD_LANES)
        convolve_vectors(&line, pixel, first, end, channel, 1, line.channels - channel);
}

/* The last strip may overlap the one before, and gives the same bits. */
MD_INLINE void convolve_strips(const md_depthwise_line *line, size_t first, size_t end, int kernel,
                               int stride, bool is_partial) {
    bool fits_long = end - first >= LONG_STRIP;
    for (; fits_long && first + SHORT_STRIP < end; first += LONG_STRIP)
        convolve_strip((shape){LONG_STRIP, kernel, stride, is_partial}, line,
                       first + LONG_STRIP <= end ? first : end - LONG_STRIP);
    for (; first < end; first += SHORT_STRIP)
        convolve_strip((shape){SHORT_STRIP, kernel, stride, is_partial}, line,
                       first + SHORT_STRIP <= end ? first : end - SHORT_STRIP);
}

/* The line's kernel if it has code of its own, or else 0. */
static int sliding_kernel(const md_depthwise_line *line) {
    bool slides = (line->kernel == 3 || line->kernel == 5) && line->stride <= 2;
    return slides && line->dilation == 1 && line->channels >= MD_LANES ? (int)line->kernel : 0;
}

static void convolve_middle(const md_depthwise_line *line, size_t first, size_t end) {
    int kernel = sliding_kernel(line);
    if (line->channels < MD_LANES)
        convolve_strips(line, first, end, 0, 0, true);
    else if (kernel == 3 && line->stride == 1)
        convolve_strips(line, first, end, 3, 1, false);
    else if (kernel == 3)
        convolve_strips(line, first, end, 3, 2, false);
    else if (kernel == 5 && line->stride == 1)
        convolve_strips(line, first, end, 5, 1, false);
    else if (kernel == 5)
        convolve_strips(line, first, end, 5, 2, false);
    else
        convolve_strips(line, first, end, 0, 0, false);
}

/* The channels fill whole vectors, or else less than one. */
static void convolve_channels(const md_depthwise_line *line) {
    ptrdiff_t slack = sliding_kernel(line) / 2;
    ptrdiff_t reach = ((ptrdiff_t)line->kernel - 1) * (ptrdiff_t)line->dilation;
    size_t first = 0, end = line->count;
    while (first < end && window_start(line, first) < -slack)
        convolve_pixel(line, first++);
    while (first < end && window_start(line, end - 1) + reach >= (ptrdiff_t)line->width + slack)
        end--;
    if (end - first >= SHORT_STRIP && line->kernel) {
        convolve_middle(line, first, end);
        first = end;
    }
    while (first < line->count)
        convolve_pixel(line, first++);
}

static void convolve_line(const md_depthwise_line *line) {
    md_depthwise_line part = *line;
    size_t whole = part.channels = line->channels / MD_LANES * MD_LANES;
    if (whole)
        convolve_channels(&part);
    if (whole == line->channels)
        return;
    part.channels = line->channels - whole;
    part.input += whole;
    part.weights += whole;
    part.sums.at += whole;
    part.sums.bias = part.sums.bias ? part.sums.bias + whole : NULL;
    part.sums.addend = part.sums.addend ? part.sums.addend + whole : NULL;
    convolve_channels(&part);
}

const md_depthwise_loops MD_LOOPS_NAME(md_depthwise) = {convolve_line};
