/* MatMul, Gemm and nn.Linear. */
#include "backends/gpu/kernels/tiles.h"

extern const char md_gpu_product_source[];

enum {
    BATCH_RANK = 3,
    /* From either of these on, the driver's library takes a product. */
    LARGE_PRODUCT = 1 << 25,
    LARGE_WEIGHT = 1 << 22,
};

typedef struct product {
    md_gpu_view a, b; /* [..., rows, depth] and [..., depth, columns] */
    int64_t row_stride;
    md_gpu_walk batch;
    md_gpu_tiles tiles;
} product;

static void find_operands(const md_step *step, product *product) {
    const md_task *task = step->root;
    product->a = md_gpu_view_input(step, 0);
    product->b = md_gpu_view_input(step, 1);
    if (product->a.rank == 1)
        md_gpu_view_insert(&product->a, 0, 1, 0);
    if (product->b.rank == 1)
        md_gpu_view_insert(&product->b, 1, 1, 0);
    if (md_task_int(task, "transA"))
        md_gpu_view_swap(&product->a, -1, -2);
    if (md_task_int(task, "transB") || md_task_int(task, "transposed"))
        md_gpu_view_swap(&product->b, -1, -2);
}

/* Matrices of a that share one of b, and follow each other in memory, count as one. */
static void find_batches(product *product) {
    const md_gpu_view *a = &product->a, *b = &product->b;
    md_gpu_walk *batch = &product->batch;
    *batch = (md_gpu_walk){2};
    for (int axis = a->rank > b->rank ? -a->rank : -b->rank; axis < -2; axis++) {
        int64_t size = md_gpu_view_size(a, axis);
        md_gpu_walk_add(batch, size == 1 ? md_gpu_view_size(b, axis) : size,
                        (int64_t[]){md_gpu_view_stride(a, axis), md_gpu_view_stride(b, axis)});
    }
    int64_t rows = md_gpu_view_size(a, -2);
    int last = batch->rank - 1;
    product->row_stride = md_gpu_view_stride(a, -2);
    if (last >= 0 && batch->strides[1][last] == 0 &&
        (rows == 1 || batch->strides[0][last] == rows * product->row_stride)) {
        product->row_stride = batch->strides[0][last] / rows;
        rows *= batch->sizes[--batch->rank];
    }
    product->tiles.rows = rows;
    product->tiles.batches = md_gpu_walk_count(batch);
}

static void find_sums(const md_step *step, md_gpu_sums *sums) {
    const md_tensor *y = md_gpu_result(step);
    md_gpu_view bias = md_gpu_view_input(step, 2);
    bool is_gemm = md_task_is(step->root, "onnx.Gemm");
    *sums = (md_gpu_sums){is_gemm ? md_task_float(step->root, "alpha") : 1,
                          is_gemm ? md_task_float(step->root, "beta") : 1,
                          bias.access,
                          {1}};
    if (sums->bias_scale == 0)
        sums->bias = NULL;
    for (int axis = -y->rank; axis < 0; axis++)
        md_gpu_walk_add(&sums->bias_walk, y->dims[y->rank + axis],
                        (int64_t[]){md_gpu_view_stride(&bias, axis)});
}

static void describe(const md_step *step, product *product) {
    md_gpu_tiles *tiles = &product->tiles;
    find_operands(step, product);
    find_batches(product);
    find_sums(step, &tiles->sums);
    tiles->depth = md_gpu_view_size(&product->a, -1);
    tiles->columns = tiles->row_stride = md_gpu_view_size(&product->b, -1);
    tiles->batch_stride = tiles->rows * tiles->columns;
    tiles->is_left_deep = md_gpu_view_stride(&product->a, -1) == 1;
    tiles->is_right_deep = md_gpu_view_stride(&product->b, -2) == 1;
}

static md_status gather(md_step *step) {
    MD_TRY(md_gpu_take_transpose(step, 0));
    return md_gpu_take_transpose(step, 1);
}

static md_status accept(md_step *step) {
    product product;
    MD_TRY(md_gpu_accept(step));
    describe(step, &product);
    const md_gpu_tiles *tiles = &product.tiles;
    if (product.batch.rank > BATCH_RANK || tiles->sums.bias_walk.rank > MD_GPU_BIAS_RANK ||
        tiles->batches * tiles->batch_stride != (int64_t)md_gpu_result(step)->count)
        return md_decline("its kernel cannot broadcast the operands in this way");
    step->accumulator = MD_FLOAT32;
    return MD_OK;
}

static void make_row_major(md_step *step) {
    size_t load_count = step->pointwise ? (size_t)step->pointwise->load_count : 0;
    for (size_t i = 0; i < step->input_count - load_count; i++)
        step->inputs[i].layout = MD_ROW_MAJOR;
}

static md_status arrange(md_step *step) {
    product product;
    make_row_major(step);
    describe(step, &product);
    step->scratch_bytes = md_gpu_tiles_scratch_bytes(step, &product.tiles);
    return MD_OK;
}

static md_status prepare(md_step *step) {
    product product;
    md_gpu_call *call;
    describe(step, &product);
    MD_TRY(md_gpu_call_create(step, "tiles", &call));
    md_gpu_read(call, "a", product.a.access);
    md_gpu_read(call, "b", product.b.access);
    md_gpu_add_walk(call, &product.batch, "batch", BATCH_RANK,
                    (const char *[]){"a_batch_strides", "b_batch_strides"});
    md_gpu_add_int(call, "a_row_stride", product.row_stride);
    md_gpu_add_int(call, "a_depth_stride", md_gpu_view_stride(&product.a, -1));
    md_gpu_add_int(call, "b_depth_stride", md_gpu_view_stride(&product.b, -2));
    md_gpu_add_int(call, "b_column_stride", md_gpu_view_stride(&product.b, -1));
    md_text_add(md_gpu_source(call), md_gpu_product_source);
    return md_gpu_call_tiles(call, step, &product.tiles);
}

/* With one matrix on each side, each is a whole array, and so is dense one way or the other. */
static md_status accept_for_library(md_step *step) {
    product product;
    bool is_found;
    MD_TRY(accept(step));
    describe(step, &product);
    const md_gpu_tiles *tiles = &product.tiles;
    int64_t weight_count = tiles->depth * tiles->columns;
    if (tiles->batches > 1 ||
        (weight_count < LARGE_WEIGHT && tiles->rows * weight_count < LARGE_PRODUCT))
        return md_decline("cuBLAS is for one large product");
    MD_TRY(md_gpu_find_products(md_step_gpu(step), &is_found));
    return is_found ? MD_OK : md_decline("there is no cuBLAS");
}

/* Sums go straight to a float32 result, and are completed there. */
static md_status arrange_for_library(md_step *step) {
    const md_tensor *y = &step->outputs[0].array->tensor;
    make_row_major(step);
    step->scratch_bytes = y->dtype == MD_FLOAT32 ? 0 : y->count * sizeof(float);
    return MD_OK;
}

static md_status prepare_for_library(md_step *step) {
    product product;
    describe(step, &product);
    const md_gpu_tiles *tiles = &product.tiles;
    md_gpu_product call = {
        .a = md_gpu_place_of(product.a.access),
        .b = md_gpu_place_of(product.b.access),
        .y = md_gpu_place_of(step->scratch_bytes ? &step->scratch : &step->outputs[0]),
        .dtype = md_gpu_result(step)->dtype,
        .rows = (int)tiles->rows,
        .columns = (int)tiles->columns,
        .depth = (int)tiles->depth,
        .is_a_transposed = md_gpu_view_stride(&product.a, -1) > 1,
        .is_b_transposed = md_gpu_view_stride(&product.b, -1) > 1,
    };
    MD_TRY(md_gpu_call_product(step, call));
    if (!step->scratch_bytes && !step->pointwise && !tiles->sums.bias && tiles->sums.scale == 1)
        return MD_OK;
    return md_gpu_add_parts(step, &tiles->sums, call.y, 1);
}

static const char ops[] = "onnx.MatMul onnx.Gemm nn.Linear";

const md_kernel md_gpu_product_kernels[] = {
    {"cublas", ops, MD_DTYPE_BIT(MD_FLOAT32) | MD_DTYPE_BIT(MD_FLOAT16), .takes_epilogue = true,
     gather, accept_for_library, arrange_for_library, prepare_for_library, md_gpu_launch},
    {"tiled_product", ops, MD_GPU_FLOATS, .takes_epilogue = true, gather, accept, arrange, prepare,
     md_gpu_launch},
    {0},
};
