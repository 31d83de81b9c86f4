/* Pools. A global pool is one whose only window is the whole image. */
#include "ir/ops/convolution/window.h"
#include "ir/ops/families.h"

#include <inttypes.h>
#include <math.h>

typedef enum pool_kind { POOL_MAX, POOL_AVERAGE, POOL_NORM } pool_kind;

/* What the window covers at one position. */
typedef struct cover {
    size_t *offsets; /* In the image, ascending. */
    size_t count;
    double padded_count; /* With the taps in the padding, and without those beyond it. */
} cover;

static md_status infer_pool(md_infer *infer) {
    md_shape shape;
    MD_TRY(md_infer_window(infer, MD_WINDOW_FORWARD, NULL, &shape));
    MD_TRY(md_infer_set_shape(infer, 0, shape.rank, shape.dims));
    return md_infer_set_shape(infer, 1, shape.rank, shape.dims);
}

static md_status infer_global_pool(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 2, MD_MAX_RANK));
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    for (int axis = 2; axis < shape.rank; axis++)
        shape.dims[axis] = md_dim_of(1);
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

/* Only taps within the image are visited, so a huge kernel costs no more than the image. */
static void find_cover(const md_window *window, size_t position, cover *cover) {
    cover->offsets[0] = 0;
    cover->count = 1;
    cover->padded_count = 1;
    size_t stride = 1;
    for (int i = window->rank - 1; i >= 0; i--) {
        const md_window_axis *axis = &window->axes[i];
        int64_t start = (int64_t)position % axis->positions * axis->stride - axis->pad_before;
        int64_t first = md_window_taps_before(axis, start, 0);
        size_t taps = (size_t)(md_window_taps_before(axis, start, axis->image) - first);
        /* Backwards, since the first tap's offsets replace those that the others are made from. */
        for (size_t tap = taps; tap-- > 0;) {
            size_t at = (size_t)(start + (first + (int64_t)tap) * axis->dilation);
            for (size_t j = 0; j < cover->count; j++)
                cover->offsets[tap * cover->count + j] = cover->offsets[j] + at * stride;
        }
        cover->count *= taps;
        cover->padded_count *=
            (double)md_window_taps_before(axis, start, axis->image + axis->pad_after);
        stride *= (size_t)axis->image;
        position /= (size_t)axis->positions;
    }
}

/* The offset of the first of the largest values, or of the first NaN. */
static size_t find_largest(const double *plane, const cover *cover) {
    size_t largest = cover->offsets[0];
    for (size_t i = 1; i < cover->count && !isnan(plane[largest]); i++)
        if (!(plane[cover->offsets[i]] <= plane[largest]))
            largest = cover->offsets[i];
    return largest;
}

static size_t to_column_major(const md_window *window, size_t offset) {
    size_t result = 0;
    for (int i = window->rank - 1; i >= 0; i--) {
        size_t size = (size_t)window->axes[i].image;
        result = result * size + offset % size;
        offset /= size;
    }
    return result;
}

typedef struct pool {
    pool_kind kind;
    const md_window *window;
    double power;
    bool counts_padding, is_column_major;
    const double *image;
    md_tensor *y, *indices;
} pool;

static void pool_largest(const pool *pool, const cover *cover, size_t start, size_t target) {
    double value = md_dtype_lowest(pool->y->dtype);
    int64_t index = -1;
    if (cover->count > 0) {
        size_t offset = find_largest(pool->image + start, cover);
        value = pool->image[start + offset];
        index = (int64_t)(start +
                          (pool->is_column_major ? to_column_major(pool->window, offset) : offset));
    }
    md_tensor_set_float(pool->y, target, value);
    if (pool->indices)
        md_tensor_set_int(pool->indices, target, index);
}

static void pool_sum(const pool *pool, const cover *cover, size_t start, size_t target) {
    double sum = 0;
    for (size_t i = 0; i < cover->count; i++) {
        double value = pool->image[start + cover->offsets[i]];
        sum += pool->kind == POOL_NORM ? pow(fabs(value), pool->power) : value;
    }
    if (pool->kind == POOL_NORM)
        sum = pow(sum, 1 / pool->power);
    else if (cover->count > 0)
        sum /= pool->counts_padding ? cover->padded_count : (double)cover->count;
    md_tensor_set_float(pool->y, target, sum);
}

static md_status slide(md_run *run, pool_kind kind, const md_window *window) {
    double *image;
    MD_TRY(md_run_doubles(run, run->inputs[0], &image));
    pool pool = {.kind = kind,
                 .window = window,
                 .power = md_run_float(run, "p"),
                 .counts_padding = md_run_int(run, "count_include_pad") != 0,
                 .is_column_major = md_run_int(run, "storage_order") != 0,
                 .image = image,
                 .y = run->outputs[0],
                 .indices = md_run_output(run, 1)};
    cover cover = {0};
    if (window->image_count > 0)
        MD_NEW(run->scratch, cover.offsets, window->image_count);
    size_t plane_count = md_tensor_span(pool.y, 0, 2);
    for (size_t position = 0; position < window->position_count; position++) {
        if (cover.offsets)
            find_cover(window, position, &cover);
        MD_TRY(md_run_spend(run, (double)cover.count * (double)plane_count / 2));
        for (size_t plane = 0; plane < plane_count; plane++) {
            size_t target = plane * window->position_count + position;
            if (kind == POOL_MAX)
                pool_largest(&pool, &cover, plane * window->image_count, target);
            else
                pool_sum(&pool, &cover, plane * window->image_count, target);
        }
    }
    return MD_OK;
}

static md_status run_pool(md_run *run, pool_kind kind) {
    md_window window;
    MD_TRY(md_window_init(&window, run->view, MD_WINDOW_FORWARD, run->inputs[0], NULL,
                          run->outputs[0]));
    return slide(run, kind, &window);
}

static md_status run_global_pool(md_run *run, pool_kind kind) {
    size_t count = md_tensor_span(run->inputs[0], 2, run->inputs[0]->rank);
    if (count == 0)
        return md_error(MD_ERR_INVALID, "there is nothing to pool");
    md_window window = {.rank = 1, .image_count = count, .position_count = 1};
    window.axes[0] = (md_window_axis){.kernel = (int64_t)count,
                                      .stride = 1,
                                      .dilation = 1,
                                      .image = (int64_t)count,
                                      .positions = 1};
    return slide(run, kind, &window);
}

static md_status run_max_pool(md_run *run) {
    return run_pool(run, POOL_MAX);
}

static md_status run_average_pool(md_run *run) {
    return run_pool(run, POOL_AVERAGE);
}

static md_status run_lp_pool(md_run *run) {
    return run_pool(run, POOL_NORM);
}

static md_status run_global_max_pool(md_run *run) {
    return run_global_pool(run, POOL_MAX);
}

static md_status run_global_average_pool(md_run *run) {
    return run_global_pool(run, POOL_AVERAGE);
}

static md_status run_global_lp_pool(md_run *run) {
    return run_global_pool(run, POOL_NORM);
}

static md_status infer_max_unpool(md_infer *infer) {
    md_shape shape;
    MD_TRY(md_infer_window(infer, MD_WINDOW_TRANSPOSED, NULL, &shape));
    const md_type *x = md_infer_type(infer, 0);
    if (x->rank != MD_RANK_UNKNOWN)
        MD_TRY(md_infer_expect_shape(infer, 1, x->rank, x->dims));
    if (!md_infer_has(infer, 2) || shape.rank == MD_RANK_UNKNOWN)
        return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
    md_dim rank = md_dim_of(shape.rank);
    MD_TRY(md_infer_expect_shape(infer, 2, 1, &rank));
    md_elements sizes;
    MD_TRY(md_infer_elements(infer, 2, &sizes));
    return md_infer_set_shape(infer, 0, shape.rank, sizes.is_known ? sizes.items : NULL);
}

/* With an output_shape that the window does not imply, ONNX's tests count the indices within the
 * implied shape, and ONNX Runtime within the given one. */
static md_status check_unpooled_shape(const md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_window window;
    MD_TRY(md_window_init(&window, run->view, MD_WINDOW_TRANSPOSED, x, NULL, run->outputs[0]));
    bool is_implied = x->dims[1] == run->outputs[0]->dims[1];
    for (const md_window_axis *axis = window.axes; axis < window.axes + window.rank; axis++)
        is_implied = is_implied && (axis->positions - 1) * axis->stride + axis->kernel ==
                                       axis->pad_before + axis->image + axis->pad_after;
    if (!is_implied)
        return md_error(MD_ERR_UNSUPPORTED, "runtimes disagree on what the indices mean when "
                                            "output_shape is not the shape that the window gives");
    return MD_OK;
}

static md_status run_max_unpool(md_run *run) {
    md_tensor *y = run->outputs[0];
    MD_TRY(check_unpooled_shape(run));
    for (size_t i = 0; i < run->inputs[0]->count; i++) {
        int64_t index = md_tensor_int(run->inputs[1], i);
        if (index < 0 || (size_t)index >= y->count)
            return md_error(MD_ERR_INVALID, "index %" PRId64 " is outside the output", index);
        md_tensor_copy_elements(y, (size_t)index, run->inputs[0], i, 1);
    }
    return MD_OK;
}

const md_op_code md_pooling_ops[] = {
    {"onnx.MaxPool", infer_pool, run_max_pool},
    {"onnx.AveragePool", infer_pool, run_average_pool},
    {"onnx.LpPool", infer_pool, run_lp_pool},
    {"onnx.GlobalMaxPool", infer_global_pool, run_global_max_pool},
    {"onnx.GlobalAveragePool", infer_global_pool, run_global_average_pool},
    {"onnx.GlobalLpPool", infer_global_pool, run_global_lp_pool},
    {"onnx.MaxUnpool", infer_max_unpool, run_max_unpool},
    {0},
};
