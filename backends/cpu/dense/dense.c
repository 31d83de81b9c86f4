#include "backends/cpu/dense/dense.h"

#include "base/hash.h"

enum { LINE_BYTES = 64 };

void md_dense_init(md_dense *dense, md_step *step, size_t columns, int column_axis) {
    step->state = dense;
    dense->operands = md_operands_of(step);
    md_operands_arrange(&dense->operands, step);
    dense->ending = (md_ending){&dense->operands, columns, column_axis};
    dense->staging.dtype = dense->operands.x.values.array->tensor.dtype;
    dense->staging.in_pairs = dense->operands.is_integer;
}

md_status md_dense_add_matrix(md_dense *dense, md_step *step, md_matrix_map map,
                              size_t panel_columns, size_t *out_start) {
    size_t lanes = (size_t)md_step_cpu(step)->lanes;
    md_packed_matrix matrix = {map, panel_columns ? panel_columns : 2 * lanes,
                               md_round_up(map.columns, panel_columns ? panel_columns : lanes),
                               dense->packed_words};
    size_t words = md_packed_depth(&map, dense->staging.in_pairs) * matrix.padded_columns;
    *out_start = matrix.start;
    dense->packed_words += md_round_up(words, lanes);
    dense->most_panels =
        md_most(dense->most_panels, md_ceil_div(map.columns, matrix.panel_columns));
    MD_PUSH(step->arena, &dense->matrices, matrix);
    return MD_OK;
}

/* Never nothing, so that each part has an address. */
static size_t reserve(md_step *step, size_t size_bytes) {
    size_t start = step->scratch_bytes;
    step->scratch_bytes += md_round_up(md_most(size_bytes, 1), LINE_BYTES);
    return start;
}

void md_dense_arrange(md_dense *dense, md_step *step) {
    const md_factor *weights = &dense->operands.weights;
    md_ending_arrange(&dense->ending, step);
    dense->is_staged = md_staging_is_needed(&dense->staging);
    dense->packs_once = weights->values.array->is_constant &&
                        (!weights->zero.array || weights->zero.array->is_constant);
    md_cpu_reserve_scratch(step, dense->thread_bytes);
    if (dense->is_staged)
        dense->staged_at = reserve(step, md_staging_words(&dense->staging) * sizeof(float));
    if (!dense->packs_once && dense->matrices.count)
        dense->packed_at = reserve(step, dense->packed_words * sizeof(float));
}

static void *scratch_at(const md_step *step, size_t offset_bytes) {
    return (char *)md_access_data(&step->scratch) + offset_bytes;
}

void *md_dense_scratch(const md_step *step, int thread) {
    const md_dense *dense = step->state;
    return scratch_at(step, md_round_up(dense->thread_bytes, LINE_BYTES) * (size_t)thread);
}

typedef struct packer {
    const md_step *step;
    md_weights weights;
    float *packed;
} packer;

static void pack_panels(void *context, size_t first, size_t end, int thread) {
    const packer *packer = context;
    const md_dense *dense = packer->step->state;
    for (size_t i = first; i < end; i++) {
        const md_packed_matrix *matrix = &dense->matrices.items[i / dense->most_panels];
        size_t column = i % dense->most_panels * matrix->panel_columns;
        size_t depth = md_packed_depth(&matrix->map, packer->weights.in_pairs);
        if (dense->pack_panel)
            dense->pack_panel(packer->step, &packer->weights, column, packer->packed);
        else if (column < matrix->padded_columns)
            md_pack_panel(md_step_cpu(packer->step), &packer->weights, &matrix->map, column,
                          md_least(matrix->panel_columns, matrix->padded_columns - column),
                          packer->packed + matrix->start + column * depth);
    }
}

static void pack(const md_step *step, float *packed) {
    const md_dense *dense = step->state;
    md_tensor values = md_part_tensor(&dense->operands.weights.values);
    md_weights weights = {values.data, values.dtype, dense->weight_zeros, dense->staging.in_pairs};
    size_t count = dense->matrices.count * dense->most_panels;
    md_cpu_parallel(md_step_cpu(step), count, (double)dense->packed_words / (double)count,
                    pack_panels, &(packer){step, weights, packed});
}

static void read_weight_zeros(const md_dense *dense) {
    for (size_t i = 0; dense->weight_zeros && i < dense->ending.columns; i++)
        dense->weight_zeros[i] = (int32_t)md_part_at(&dense->operands.weights.zero, i, 0);
}

static uint64_t format_of(const md_dense *dense) {
    md_str matrices = {(const char *)dense->matrices.items,
                       dense->matrices.count * sizeof *dense->matrices.items};
    md_str zeros = {(const char *)dense->weight_zeros, dense->ending.columns * sizeof(int32_t)};
    uint64_t format = md_hash_more(md_hash_word(dense->format, dense->staging.in_pairs), matrices);
    return dense->weight_zeros ? md_hash_more(format, zeros) : format;
}

md_status md_dense_prepare(md_step *step) {
    md_dense *dense = step->state;
    const md_array *weights = dense->operands.weights.values.array;
    MD_TRY(md_ending_prepare(&dense->ending, step));
    if (dense->operands.is_integer)
        MD_NEW(step->arena, dense->weight_zeros, dense->ending.columns);
    if (!dense->packs_once)
        return MD_OK;
    read_weight_zeros(dense);
    md_packing *packing;
    MD_TRY(md_step_packing(step, weights, format_of(dense), &packing));
    if (!packing->packed) {
        MD_TRY(md_memory_create(packing->arena, NULL, dense->packed_words * sizeof(float),
                                &packing->packed));
        pack(step, packing->packed);
        md_step_release_pages(step, md_tensor_bytes(&weights->tensor));
    }
    dense->packed = packing->packed;
    return MD_OK;
}

md_dense_launch md_dense_begin(const md_step *step) {
    md_dense *dense = step->state;
    md_dense_launch launch = {md_step_cpu(step), md_access_data(dense->operands.x.values.access),
                              dense->packed, md_ending_begin(&dense->ending)};
    if (!dense->matrices.count) {
        launch.packed = md_access_data(dense->operands.weights.values.access);
    } else if (!dense->packs_once) {
        read_weight_zeros(dense);
        pack(step, scratch_at(step, dense->packed_at));
        launch.packed = scratch_at(step, dense->packed_at);
    }
    if (dense->is_staged) {
        md_staging_run(&dense->staging, launch.cpu, launch.input,
                       (int)md_part_at(&dense->operands.x.zero, 0, 0),
                       scratch_at(step, dense->staged_at));
        launch.input = scratch_at(step, dense->staged_at);
    }
    return launch;
}
