#include "backends/cpu/loops/sums.h"

enum {
    PANEL = 2 * MD_LANES,
    TILE_VECTORS = MD_REGISTERS / 8,
    MOST_VECTORS = 8,
    THIN_ROWS = 4,
    ROWS_AT_ONCE = 8, /* Of an unpacked matrix. */
    LINE_BYTES = 64,
};

/* Up to MD_TILE_ROWS rows of a product, on their way across its columns. */
typedef struct strip {
    const md_product *product;
    size_t first_row;
    const char *ahead;
    size_t ahead_step;
} strip;

typedef md_vec tile[MD_TILE_ROWS][MOST_VECTORS];

/* What is constant in each build of the code for a tile. */
typedef struct shape {
    int rows, vectors;
    bool is_integer;
} shape;

MD_INLINE md_vec add_product(shape shape, const float *a, md_vec b, md_vec sum) {
    if (!shape.is_integer)
        return md_vec_fma(md_vec_splat(*a), b, sum);
    int32_t pair;
    memcpy(&pair, a, sizeof pair);
    md_ivec product = md_ivec_dot_pairs(md_ivec_splat(pair), (md_ivec)b);
    return md_vec_keep((md_vec)((md_uvec)sum + (md_uvec)product));
}

/* One term of each sum. `first` is where the tile's vectors start among `sums`. */
MD_INLINE void add_terms(shape shape, tile sums, int first, const float *const *a, size_t k,
                         const float *b, size_t panel_words) {
    md_vec weights[MOST_VECTORS];
    MD_UNROLL
    for (int v = 0; v < shape.vectors; v++)
        weights[v] = md_vec_load(b + v / 2 * panel_words + v % 2 * MD_LANES);
    MD_UNROLL
    for (int r = 0; r < shape.rows; r++) {
        MD_UNROLL
        for (int v = 0; v < shape.vectors; v++)
            sums[r][first + v] = add_product(shape, a[r] + k, weights[v], sums[r][first + v]);
    }
}

/* A tile of one vector has too few sums to hide their latency, so its odd terms have their own. */
MD_INLINE void sum_tile(shape shape, strip *strip, const float *const *a, size_t column,
                        tile sums) {
    const uint32_t *starts = strip->product->term_starts;
    size_t depth = strip->product->depth, k = 0, panel_words = depth * PANEL;
    size_t width = shape.vectors == 1 ? MD_LANES : PANEL, ahead_step = strip->ahead_step;
    const float *b = strip->product->b + column * depth;
    const char *ahead = strip->ahead;
    int odd = shape.vectors == 1 && !shape.is_integer;
    MD_UNROLL
    for (int r = 0; r < shape.rows * odd; r++)
        sums[r][1] = md_vec_zero();
    for (; starts && k + 2 <= depth; k += 2, b += 2 * width, ahead += ahead_step) {
        __builtin_prefetch(ahead, 0, 2);
        add_terms(shape, sums, 0, a, starts[k], b, panel_words);
        add_terms(shape, sums, odd, a, starts[k + 1], b + width, panel_words);
    }
    for (; k + 2 <= depth; k += 2, b += 2 * width, ahead += ahead_step) {
        __builtin_prefetch(ahead, 0, 2);
        add_terms(shape, sums, 0, a, k, b, panel_words);
        add_terms(shape, sums, odd, a, k + 1, b + width, panel_words);
    }
    if (k < depth)
        add_terms(shape, sums, 0, a, starts ? starts[k] : k, b, panel_words);
    MD_UNROLL
    for (int r = 0; r < shape.rows * odd; r++)
        sums[r][0] += sums[r][1];
    strip->ahead = ahead;
}

/* A tile that overhangs the last column. `values` has its rows one after another. */
static __attribute__((noinline)) void store_edge(const strip *strip, size_t column,
                                                 const md_vec *values, int rows, int vectors) {
    const md_product *product = strip->product;
    for (int r = 0; r < rows; r++) {
        for (int v = 0; v < vectors; v++) {
            size_t at = column + (size_t)v * MD_LANES;
            md_sums_store(&product->sums, strip->first_row + r, at, *values++,
                          product->columns - at);
        }
    }
}

MD_INLINE void store_tile(shape shape, const md_sums *target, size_t row, size_t column,
                          tile sums) {
    if (!shape.is_integer && target->addend) {
        const float *addend = target->addend + row * target->addend_stride + column;
        MD_UNROLL
        for (int r = 0; r < shape.rows; r++, addend += target->addend_stride) {
            MD_UNROLL
            for (int v = 0; v < shape.vectors; v++)
                sums[r][v] += md_vec_load(addend + v * MD_LANES);
        }
    }
    if (!shape.is_integer && target->clamps) {
        MD_UNROLL
        for (int i = 0; i < shape.rows * shape.vectors; i++) {
            md_vec *sum = &sums[i / shape.vectors][i % shape.vectors];
            *sum = md_vec_max(md_vec_splat(target->low), *sum);
        }
    }
    if (!shape.is_integer && target->clamps && target->high < __builtin_inff()) {
        MD_UNROLL
        for (int i = 0; i < shape.rows * shape.vectors; i++) {
            md_vec *sum = &sums[i / shape.vectors][i % shape.vectors];
            *sum = md_vec_min(md_vec_splat(target->high), *sum);
        }
    }
    size_t stride = target->stride;
    float *at = target->at + row * stride + column;
    MD_UNROLL
    for (int r = 0; r < shape.rows; r++, at += stride) {
        MD_UNROLL
        for (int v = 0; v < shape.vectors; v++)
            md_vec_store(at + v * MD_LANES, sums[r][v]);
    }
}

MD_LARGE_INLINE void multiply_tile(shape shape, strip *strip, const float *const *a,
                                   size_t column) {
    const md_product *product = strip->product;
    size_t left = product->columns - column;
    tile sums;
    MD_UNROLL
    for (int v = 0; v < shape.vectors; v++) {
        size_t count = v + 1 < shape.vectors ? MD_LANES : left - (size_t)v * MD_LANES;
        md_vec bias = md_sums_bias(&product->sums, column + (size_t)v * MD_LANES, count);
        MD_UNROLL
        for (int r = 0; r < shape.rows; r++)
            sums[r][v] = bias;
    }
    sum_tile(shape, strip, a, column, sums);
    if (shape.vectors > 2 || left >= (size_t)shape.vectors * MD_LANES) {
        store_tile(shape, &product->sums, strip->first_row, column, sums);
        return;
    }
    md_vec values[MD_TILE_ROWS * 2];
    MD_UNROLL
    for (int i = 0; i < shape.rows * shape.vectors; i++)
        values[i] = sums[i / shape.vectors][i % shape.vectors];
    store_edge(strip, column, values, shape.rows, shape.vectors);
}

/* Few rows take wider tiles, to have as many independent sums under way. */
MD_INLINE void multiply_strip(strip *strip, int rows, bool is_integer) {
    const float *a[MD_TILE_ROWS];
    MD_UNROLL
    for (int r = 0; r < rows; r++)
        a[r] = md_product_row(strip->product, strip->first_row + r);
    size_t column = 0, columns = strip->product->columns;
    if (rows == 1 && !is_integer)
        for (; column + MOST_VECTORS * MD_LANES <= columns; column += MOST_VECTORS * MD_LANES)
            multiply_tile((shape){rows, MOST_VECTORS, is_integer}, strip, a, column);
    if (TILE_VECTORS == 4 || (rows <= 2 && !is_integer))
        for (; column + 4 * MD_LANES <= columns; column += 4 * MD_LANES)
            multiply_tile((shape){rows, 4, is_integer}, strip, a, column);
    for (; column + MD_LANES < columns; column += PANEL)
        multiply_tile((shape){rows, 2, is_integer}, strip, a, column);
    if (column < columns)
        multiply_tile((shape){rows, 1, is_integer}, strip, a, column);
}

#define DEFINE_STRIPS(rows)                                                                        \
    static void floats_##rows(strip *strip) {                                                      \
        multiply_strip(strip, rows, false);                                                        \
    }                                                                                              \
    static void integers_##rows(strip *strip) {                                                    \
        multiply_strip(strip, rows, true);                                                         \
    }

DEFINE_STRIPS(1)
DEFINE_STRIPS(2)
DEFINE_STRIPS(3)
DEFINE_STRIPS(4)
DEFINE_STRIPS(5)
DEFINE_STRIPS(6)

typedef void (*strip_function)(strip *strip);

/* Spreads what is ahead evenly over the product's prefetches. */
static size_t ahead_step(const md_product *product) {
    if (!product->ahead_bytes)
        return 0;
    size_t strips = (product->rows + MD_TILE_ROWS - 1) / MD_TILE_ROWS;
    size_t tiles = (product->columns + TILE_VECTORS * MD_LANES - 1) / (TILE_VECTORS * MD_LANES);
    size_t count = strips * tiles * (product->depth / 2);
    size_t step = count ? (product->ahead_bytes + count - 1) / count : 0;
    return step < LINE_BYTES ? step : LINE_BYTES;
}

MD_INLINE void multiply(const md_product *product, const strip_function *by_rows) {
    strip strip = {product, 0, product->ahead ? product->ahead : product->b, ahead_step(product)};
    while (strip.first_row < product->rows) {
        /* Four rows keep the processor as busy as six do, so the last strips share the lack. */
        size_t left = product->rows - strip.first_row;
        size_t rows = left <= MD_TILE_ROWS      ? left
                      : left < 2 * MD_TILE_ROWS ? (left + 1) / 2
                      : left == 13              ? 5
                                                : MD_TILE_ROWS;
        by_rows[rows - 1](&strip);
        strip.first_row += rows;
    }
}

static void multiply_floats(const md_product *product) {
    static const strip_function by_rows[] = {floats_1, floats_2, floats_3,
                                             floats_4, floats_5, floats_6};
    multiply(product, by_rows);
}

static void multiply_integers(const md_product *product) {
    static const strip_function by_rows[] = {integers_1, integers_2, integers_3,
                                             integers_4, integers_5, integers_6};
    multiply(product, by_rows);
}

MD_INLINE void add_thin_terms(int columns, tile sums, const float *const *a, size_t k,
                              const float *b, size_t depth, size_t count) {
    MD_UNROLL
    for (int r = 0; r < THIN_ROWS; r++) {
        md_vec x = md_vec_load_up_to(a[r] + k, count);
        MD_UNROLL
        for (int c = 0; c < columns; c++)
            sums[r][c] = md_vec_fma(x, md_vec_load_up_to(b + c * depth, count), sums[r][c]);
    }
}

/* The lanes lie along the runs, and are summed at the end. */
MD_INLINE void multiply_thin_strip(const md_product *product, size_t row, size_t column,
                                   int columns) {
    size_t rows = product->rows - row < THIN_ROWS ? product->rows - row : THIN_ROWS;
    size_t length = product->run_length, depth = product->depth;
    const float *a[THIN_ROWS], *b = product->b + column * depth;
    tile sums = {0};
    MD_UNROLL
    for (size_t r = 0; r < THIN_ROWS; r++)
        a[r] = md_product_row(product, r < rows ? row + r : row);
    for (size_t term = 0; term < depth; term += length, b += length) {
        size_t start = product->term_starts ? product->term_starts[term] : term, k = 0;
        for (; k + MD_LANES <= length; k += MD_LANES)
            add_thin_terms(columns, sums, a, start + k, b + k, depth, MD_LANES);
        if (k < length)
            add_thin_terms(columns, sums, a, start + k, b + k, depth, (length - k) % MD_LANES);
    }
    md_vec bias = md_sums_bias(&product->sums, column, columns);
    MD_UNROLL
    for (size_t r = 0; r < THIN_ROWS; r++) {
        md_vec totals = md_vec_zero();
        MD_UNROLL
        for (int c = 0; c < columns; c++)
            totals[c] = md_vec_sum(sums[r][c]);
        if (r < rows)
            md_sums_store(&product->sums, row + r, column, totals + bias, columns);
    }
}

static void multiply_thin(const md_product *product) {
    for (size_t column = 0; column < product->columns; column += MD_MOST_THIN_COLUMNS) {
        for (size_t row = 0; row < product->rows; row += THIN_ROWS) {
            if (product->columns - column == 1)
                multiply_thin_strip(product, row, column, 1);
            else if (product->columns - column == 2)
                multiply_thin_strip(product, row, column, 2);
            else
                multiply_thin_strip(product, row, column, MD_MOST_THIN_COLUMNS);
        }
    }
}

/* Adds `terms` rows of b, each times its factor, to the sums. */
MD_INLINE void add_rows(md_vec *sums, const float *factors, const float *b, size_t stride,
                        size_t columns, int terms) {
    md_vec x[ROWS_AT_ONCE];
    MD_UNROLL
    for (int k = 0; k < terms; k++)
        x[k] = md_vec_splat(factors[k]);
    for (size_t column = 0; column < columns; column += MD_LANES, sums++) {
        md_vec sum = *sums;
        MD_UNROLL
        for (int k = 0; k < terms; k++)
            sum =
                md_vec_fma(x[k], md_vec_load_up_to(b + k * stride + column, columns - column), sum);
        *sums = sum;
    }
}

static void multiply_unpacked(const md_product *product) {
    size_t columns = product->columns, stride = product->b_stride;
    for (size_t row = 0; row < product->rows; row++) {
        md_vec sums[MD_MOST_UNPACKED_COLUMNS / MD_LANES];
        const float *a = md_product_row(product, row);
        for (size_t column = 0; column < columns; column += MD_LANES)
            sums[column / MD_LANES] = md_sums_bias(&product->sums, column, columns - column);
        size_t k = 0;
        for (; k + ROWS_AT_ONCE <= product->depth; k += ROWS_AT_ONCE)
            add_rows(sums, a + k, product->b + k * stride, stride, columns, ROWS_AT_ONCE);
        for (; k < product->depth; k++)
            add_rows(sums, a + k, product->b + k * stride, stride, columns, 1);
        for (size_t column = 0; column < columns; column += MD_LANES)
            md_sums_store(&product->sums, row, column, sums[column / MD_LANES], columns - column);
    }
}

const md_product_loops MD_LOOPS_NAME(md_products) = {
    {multiply_floats, multiply_integers, multiply_thin, multiply_unpacked},
    .tile_columns = (size_t)TILE_VECTORS * MD_LANES,
};
