/* MatMul, Gemm, nn.Linear and their quantised kin. */
#include "backends/cpu/dense/blocks.h"
#include "backends/cpu/dense/dense.h"
#include "backends/cpu/kernels.h"
#include "ir/eval.h"

typedef struct matmul {
    md_dense dense;
    md_blocks blocks;
} matmul;

typedef struct sizes {
    const md_tensor *a, *b;
    bool is_a_transposed, is_b_transposed;
    size_t rows, depth, columns; /* Of one product. */
    size_t count;
    int batch_rank; /* Of the result. */
} sizes;

static bool is_b_transposed(const md_task *task) {
    return md_task_int(task, md_task_is(task, "nn.Linear") ? "transposed" : "transB");
}

static sizes measure(const md_step *step) {
    md_operands operands = md_operands_of(step);
    const md_tensor *a = &operands.x.values.array->tensor;
    const md_tensor *b = &operands.weights.values.array->tensor;
    const md_tensor *y = &step->root->outputs[0]->tensor;
    sizes found = {a, b, md_task_int(step->root, "transA"), is_b_transposed(step->root)};
    found.depth = (size_t)a->dims[a->rank - 1 - found.is_a_transposed];
    found.columns = b->rank > 1 ? (size_t)b->dims[b->rank - 1 - found.is_b_transposed] : 1;
    found.rows = y->count / found.columns;
    found.count = 1;
    /* Against one matrix, a batch of matrices is one tall matrix. */
    if (b->count != found.depth * found.columns) {
        found.rows = a->rank > 1 ? (size_t)a->dims[a->rank - 2] : 1;
        found.count = y->count / (found.rows * found.columns);
        found.batch_rank = y->rank - (a->rank > 1) - 1;
    }
    return found;
}

static md_status gather(md_step *step) {
    int rank = step->root->inputs[1]->tensor.rank;
    return md_operands_gather(step, rank == 1 ? -1 : rank - 1 - is_b_transposed(step->root));
}

static md_status accept(md_step *step) {
    sizes sizes = measure(step);
    if (sizes.count == 1 && sizes.rows * sizes.depth != sizes.a->count)
        return md_decline("its bias is larger than its product");
    MD_TRY(md_operands_accept(step, sizes.depth));
    return md_ending_accept(step);
}

/* Which of a tensor's matrices meets matrix `index` of the result. */
static size_t matrix_index(const md_step *step, const sizes *sizes, const md_tensor *tensor,
                           size_t index) {
    md_tensor batch = {.rank = tensor->rank > 2 ? tensor->rank - 2 : 0, .dims = tensor->dims};
    const int64_t *dims = step->root->outputs[0]->tensor.dims;
    return sizes->count == 1 ? 0
                             : md_tensor_broadcast_index(&batch, sizes->batch_rank, dims, index);
}

/* Fed weights are read as they lie, if there are too few rows to pay for packing them. */
static bool reads_in_place(const md_dense *dense, const md_cpu *cpu, const sizes *sizes) {
    if (dense->operands.weights.values.array->is_constant || sizes->b->dtype != MD_FLOAT32)
        return false;
    if (sizes->is_b_transposed || sizes->columns == 1)
        return (sizes->rows <= 8 || sizes->columns == 1) && sizes->depth >= (size_t)cpu->lanes;
    return sizes->rows <= 3;
}

static md_status add_matrices(matmul *state, md_step *step, const sizes *sizes) {
    size_t size = sizes->depth * sizes->columns, start;
    md_matrix_map map = sizes->is_b_transposed
                            ? md_matrix_map_of(sizes->depth, sizes->columns, 1, sizes->depth)
                            : md_matrix_map_of(sizes->depth, sizes->columns, sizes->columns, 1);
    bool is_in_place = reads_in_place(&state->dense, md_step_cpu(step), sizes);
    if (is_in_place)
        state->blocks.kind = map.channel_stride == 1 ? MD_OF_THIN : MD_OF_UNPACKED;
    for (; !is_in_place && map.start < sizes->b->count; map.start += size)
        MD_TRY(md_dense_add_matrix(&state->dense, step, map, state->blocks.kind == MD_OF_THIN,
                                   &start));
    md_product_group *groups;
    MD_NEW(step->arena, groups, sizes->count);
    for (size_t i = 0; i < sizes->count; i++) {
        size_t b = matrix_index(step, sizes, sizes->b, i);
        groups[i] = (md_product_group){
            .a = matrix_index(step, sizes, sizes->a, i) * sizes->rows * state->blocks.depth,
            .b = is_in_place ? b * size : state->dense.matrices.items[b].start,
            .c = i * sizes->rows * sizes->columns};
    }
    state->blocks.group_count = sizes->count;
    state->blocks.groups = groups;
    return MD_OK;
}

static md_status arrange(md_step *step) {
    const md_cpu *cpu = md_step_cpu(step);
    sizes sizes = measure(step);
    matmul *state;
    MD_NEW(step->arena, state, 1);
    md_dense *dense = &state->dense;
    md_dense_init(dense, step, sizes.columns,
                  sizes.b->rank > 1 ? step->outputs[0].array->tensor.rank - 1 : -1);
    dense->ending.allows_overwrite = true;
    dense->operands.x.values.access->layout = MD_ROW_MAJOR;

    md_staging *staging = &dense->staging;
    size_t all_rows = sizes.a->count / sizes.depth;
    *staging = (md_staging){.dtype = staging->dtype,
                            .has_channels_first = sizes.is_a_transposed && all_rows > 1,
                            .in_pairs = staging->in_pairs,
                            .batch = 1,
                            .groups = 1,
                            .group_channels = sizes.depth,
                            .sizes = {1, 1, all_rows},
                            .padded = {1, 1, all_rows}};
    size_t words = md_staging_group_words(staging);
    state->blocks =
        (md_blocks){.kind = md_product_kind_for(cpu, staging->in_pairs, words, sizes.columns),
                    .columns = sizes.columns,
                    .a_rows = md_even_rows(sizes.rows, words),
                    .c_rows = md_even_rows(sizes.rows, sizes.columns),
                    .depth = words,
                    .run_length = words};
    state->blocks.has_constant_weights = dense->operands.weights.values.array->is_constant;
    MD_TRY(add_matrices(state, step, &sizes));
    md_blocks_cut(&state->blocks, cpu);
    md_dense_arrange(dense, step);
    return MD_OK;
}

static md_status launch(const md_step *step) {
    matmul *state = step->state;
    md_dense_launch begun = md_dense_begin(step);
    md_blocks_run(&state->blocks, begun.cpu, begun.input, begun.packed, begun.target);
    return MD_OK;
}

const md_kernel md_cpu_matmul_kernels[] = {
    {"product_qdq", "onnx.MatMul onnx.Gemm nn.Linear", MD_DTYPE_BIT(MD_FLOAT32), 1, true, gather,
     accept, arrange, md_dense_prepare, launch},
    {"product", "onnx.MatMul onnx.Gemm nn.Linear", 0, 0, true, NULL, accept, arrange,
     md_dense_prepare, launch},
    {"product_integer", "onnx.MatMulInteger onnx.QLinearMatMul", 0, 0, true, NULL, accept, arrange,
     md_dense_prepare, launch},
    {0},
};
