#include "backends/cpu/loops/winograd.h"

#include "backends/cpu/loops/sums.h"

/* What is constant in each build of a transform. */
typedef struct shape {
    int points, outputs;
    bool is_square;
} shape;

MD_INLINE md_vec add_times(md_vec sum, float factor, md_vec x) {
    return md_vec_fma(md_vec_splat(factor), x, sum);
}

/* Each point's weights are the coefficients of the polynomial that is zero at all the others. */
MD_INLINE void evaluate_8_inputs(const md_vec *x, md_vec *at) {
    static const float places[] = {1, 2, 0.5F};
    static const float factors[][2] = {{1, -4.25F}, {0.25F, -1.25F}, {4, -5}};
    at[0] = add_times(x[6] - x[0], 5.25F, x[2] - x[4]);
    MD_UNROLL
    for (int i = 0; i < 3; i++) {
        md_vec even = add_times(add_times(x[6], factors[i][0], x[2]), factors[i][1], x[4]);
        md_vec odd = add_times(add_times(x[5], factors[i][0], x[1]), factors[i][1], x[3]);
        at[2 * i + 1] = add_times(even, places[i], odd);
        at[2 * i + 2] = add_times(even, -places[i], odd);
    }
    at[7] = add_times(x[7] - x[1], 5.25F, x[3] - x[5]);
}

MD_INLINE void evaluate_inputs(int points, const md_vec *x, md_vec *at) {
    if (points == 8) {
        evaluate_8_inputs(x, at);
        return;
    }
    if (points == 4) {
        at[0] = x[0] - x[2];
        at[1] = x[1] + x[2];
        at[2] = x[2] - x[1];
        at[3] = x[3] - x[1];
        return;
    }
    md_vec even_1 = add_times(x[4], -4, x[2]), odd_1 = add_times(x[3], -4, x[1]);
    md_vec even_2 = x[4] - x[2], odd_2 = x[3] - x[1];
    at[0] = add_times(even_2, 4, x[0] - x[2]);
    at[1] = even_1 + odd_1;
    at[2] = even_1 - odd_1;
    at[3] = add_times(even_2, 2, odd_2);
    at[4] = add_times(even_2, -2, odd_2);
    at[5] = add_times(x[5] - x[3], -4, odd_2);
}

MD_INLINE void transform_input(shape shape, const float *const *pixels, size_t channels,
                               float *points, size_t point_stride) {
    int lines = shape.is_square ? shape.points : 1;
    for (size_t next = 0; next < channels; next += MD_LANES) {
        size_t channel = next + MD_LANES <= channels ? next : channels - MD_LANES;
        md_vec half_done[MD_MOST_POINTS][MD_MOST_POINTS], x[MD_MOST_POINTS], at[MD_MOST_POINTS];
        MD_UNROLL
        for (int y = 0; y < lines; y++) {
            MD_UNROLL
            for (int i = 0; i < shape.points; i++)
                x[i] = md_vec_load(pixels[y * shape.points + i] + channel);
            evaluate_inputs(shape.points, x, half_done[y]);
        }
        float *target = points + channel;
        MD_UNROLL
        for (int i = 0; i < shape.points; i++) {
            MD_UNROLL
            for (int y = 0; y < lines; y++)
                at[y] = x[y] = half_done[y][i];
            if (shape.is_square)
                evaluate_inputs(shape.points, x, at);
            MD_UNROLL
            for (int y = 0; y < lines; y++, target += point_stride)
                md_vec_store(target, at[y]);
        }
    }
}

MD_INLINE void interpolate(shape shape, const md_vec *at, md_vec *y) {
    md_vec even_1 = at[1] + at[2], odd_1 = at[1] - at[2];
    if (shape.points == 4) {
        y[0] = at[0] + even_1;
        y[1] = odd_1 + at[3];
        return;
    }
    md_vec even_2 = at[3] + at[4], odd_2 = at[3] - at[4];
    y[0] = at[0] + even_1 + even_2;
    y[1] = add_times(odd_1, 2, odd_2);
    if (shape.outputs == 4) {
        y[2] = add_times(even_1, 4, even_2);
        y[3] = add_times(odd_1, 8, odd_2);
    }
    if (shape.points == 8) {
        MD_UNROLL
        for (int i = 0; i < shape.outputs; i++)
            y[i] = add_times(y[i], 1.0F / (float)(1 << i), i % 2 ? at[5] - at[6] : at[5] + at[6]);
    }
    y[shape.outputs - 1] += at[shape.points - 1];
}

static md_sums line_of(const md_winograd_tile *tile, size_t y) {
    md_sums sums = tile->sums;
    sums.at += y * tile->line_stride;
    sums.addend = sums.addend ? sums.addend + y * tile->addend_line_stride : NULL;
    return sums;
}

/* A line that overhangs the image or the last column. */
static __attribute__((noinline)) void store_edge(const md_winograd_tile *tile, size_t y,
                                                 size_t column, const md_vec *values) {
    md_sums sums = line_of(tile, y);
    for (size_t x = 0; x < tile->width; x++)
        md_sums_store(&sums, x, column, values[x], tile->columns - column);
}

MD_INLINE void store_line(shape shape, const md_winograd_tile *tile, size_t y, size_t column,
                          md_vec *values) {
    if (tile->width == (size_t)shape.outputs && column + MD_LANES <= tile->columns) {
        md_sums sums = line_of(tile, y);
        md_sums_store_column(&sums, 0, column, values, shape.outputs);
        return;
    }
    md_vec copies[MD_MOST_TILE_OUTPUTS];
    MD_UNROLL
    for (int x = 0; x < shape.outputs; x++)
        copies[x] = values[x];
    store_edge(tile, y, column, copies);
}

/* The points lie as transform_input leaves them: by column, then by line. */
MD_INLINE bool transform_output(shape shape, const float *points, size_t point_stride,
                                const md_winograd_tile *tile) {
    int lines = shape.is_square ? shape.points : 1;
    md_vec poison = md_vec_zero(); /* It becomes NaN with any sum that is not finite. */
    for (size_t column = 0; column < tile->columns; column += MD_LANES) {
        size_t count = tile->columns - column;
        md_vec half_done[MD_MOST_POINTS][MD_MOST_TILE_OUTPUTS], at[MD_MOST_POINTS];
        const float *source = points + column;
        MD_UNROLL
        for (int i = 0; i < shape.points; i++) {
            MD_UNROLL
            for (int y = 0; y < lines; y++, source += point_stride)
                at[y] = md_vec_load(source);
            if (shape.is_square)
                interpolate(shape, at, half_done[i]);
            else
                half_done[i][0] = at[0];
        }
        md_vec bias = md_sums_bias(&tile->sums, column, count), total = md_vec_zero();
        for (size_t y = 0; y < tile->height; y++) {
            md_vec values[MD_MOST_TILE_OUTPUTS];
            MD_UNROLL
            for (int i = 0; i < shape.points; i++)
                at[i] = half_done[i][y];
            interpolate(shape, at, values);
            total += values[0] + values[shape.outputs - 1];
            if (shape.outputs == 4)
                total += values[1] + values[2];
            MD_UNROLL
            for (int x = 0; x < shape.outputs; x++)
                values[x] += bias;
            store_line(shape, tile, y, column, values);
        }
        poison = add_times(poison, 0, total);
    }
    return md_vec_sum(poison) == 0;
}

static void input_4x4(const float *const *pixels, size_t channels, float *points, size_t stride) {
    transform_input((shape){4, 0, true}, pixels, channels, points, stride);
}

static void input_6x6(const float *const *pixels, size_t channels, float *points, size_t stride) {
    transform_input((shape){6, 0, true}, pixels, channels, points, stride);
}

static void input_6(const float *const *pixels, size_t channels, float *points, size_t stride) {
    transform_input((shape){6, 0, false}, pixels, channels, points, stride);
}

static void input_8(const float *const *pixels, size_t channels, float *points, size_t stride) {
    transform_input((shape){8, 0, false}, pixels, channels, points, stride);
}

static bool output_2x2_of_4x4(const float *points, size_t stride, const md_winograd_tile *tile) {
    return transform_output((shape){4, 2, true}, points, stride, tile);
}

static bool output_4x4_of_6x6(const float *points, size_t stride, const md_winograd_tile *tile) {
    return transform_output((shape){6, 4, true}, points, stride, tile);
}

static bool output_2x2_of_6x6(const float *points, size_t stride, const md_winograd_tile *tile) {
    return transform_output((shape){6, 2, true}, points, stride, tile);
}

static bool output_4_of_6(const float *points, size_t stride, const md_winograd_tile *tile) {
    return transform_output((shape){6, 4, false}, points, stride, tile);
}

static bool output_4_of_8(const float *points, size_t stride, const md_winograd_tile *tile) {
    return transform_output((shape){8, 4, false}, points, stride, tile);
}

static bool output_2_of_8(const float *points, size_t stride, const md_winograd_tile *tile) {
    return transform_output((shape){8, 2, false}, points, stride, tile);
}

/* The filter's polynomial at one point, over the divisor that interpolation would need. */
static md_vec evaluate_filter(const md_winograd_form *form, int point, const md_vec *taps) {
    static const float places[] = {0, 1, -1, 2, -2, 0.5F, -0.5F};
    static const float divisors[][MD_MOST_POINTS - 1] = {
        {1, 2, 2}, {4, -6, -6, 24, 24}, {-1, -4.5F, -4.5F, 90, 90, 1.40625F, 1.40625F}};
    md_vec value = taps[form->kernel - 1];
    if (point == form->points - 1)
        return value;
    for (int t = form->kernel - 2; t >= 0; t--)
        value = add_times(taps[t], places[point], value);
    return value / divisors[form->points / 2 - 2][point];
}

static void transform_weights(const md_winograd_form *form, const float *taps, size_t count,
                              float *points, size_t point_stride) {
    int lines = form->is_square ? form->kernel : 1;
    for (size_t at = 0; at < count; at += MD_LANES) {
        md_vec given[MD_MOST_POINTS][MD_MOST_POINTS], half_done[MD_MOST_POINTS];
        for (int y = 0; y < lines; y++)
            for (int x = 0; x < form->kernel; x++)
                given[y][x] = md_vec_load(taps + (size_t)(y * form->kernel + x) * count + at);
        float *target = points + at;
        for (int i = 0; i < form->points; i++) {
            for (int y = 0; y < lines; y++)
                half_done[y] = evaluate_filter(form, i, given[y]);
            for (int j = 0; j < (form->is_square ? form->points : 1); j++, target += point_stride)
                md_vec_store(target,
                             form->is_square ? evaluate_filter(form, j, half_done) : half_done[0]);
        }
    }
}

static void store_pixel(const md_winograd_tile *tile, size_t y, size_t x, const float *values) {
    md_sums sums = line_of(tile, y);
    for (size_t column = 0; column < tile->columns; column += MD_LANES) {
        size_t count = tile->columns - column;
        md_vec sum = md_vec_load_up_to(values + column, count) + md_sums_bias(&sums, column, count);
        md_sums_store(&sums, x, column, sum, count);
    }
}

const md_winograd_loops MD_LOOPS_NAME(md_winograd) = {
    {
        {3, 4, true, input_4x4, output_2x2_of_4x4},
        {3, 6, true, input_6x6, output_4x4_of_6x6},
        {5, 6, true, input_6x6, output_2x2_of_6x6},
        {3, 6, false, input_6, output_4_of_6},
        {5, 8, false, input_8, output_4_of_8},
        {7, 8, false, input_8, output_2_of_8},
    },
    transform_weights,
    store_pixel,
};
