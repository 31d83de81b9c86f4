#include "backends/gpu/kernels/tiles.h"

#include "backends/gpu/kernels/program.h"

extern const char md_gpu_tiles_source[], md_gpu_sums_source[], md_gpu_parts_source[];

enum {
    SIDE = 16, /* A group is SIDE by SIDE threads, and takes SIDE of the depth at a time. */
    TILE_COLUMNS = 64,
    LEAST_PART_DEPTH = 128,
    GROUPS_FOR_EACH_UNIT = 2,
};

typedef struct division {
    int rows_each; /* For one thread. */
    int64_t row_tiles, column_tiles;
    int64_t part_count, part_depth;
} division;

/* At batch 1, a late layer has a few tiles and a great depth, and would leave most of a card idle.
 * Its depth is split, and a second launch adds the parts in a fixed order. */
static division divide(const md_step *step, const md_gpu_tiles *tiles) {
    division chosen = {.rows_each = tiles->rows <= SIDE ? 1 : 4};
    chosen.row_tiles = md_gpu_divide_up(tiles->rows, SIDE * chosen.rows_each);
    chosen.column_tiles = md_gpu_divide_up(tiles->columns, TILE_COLUMNS);
    int64_t tile_count = tiles->batches * chosen.row_tiles * chosen.column_tiles;
    int64_t parts = (int64_t)GROUPS_FOR_EACH_UNIT * md_step_gpu(step)->unit_count / tile_count;
    if (parts > tiles->depth / LEAST_PART_DEPTH)
        parts = tiles->depth / LEAST_PART_DEPTH;
    chosen.part_depth = md_gpu_divide_up(tiles->depth, SIDE * (parts > 1 ? parts : 1)) * SIDE;
    chosen.part_count = md_gpu_divide_up(tiles->depth, chosen.part_depth);
    return chosen;
}

size_t md_gpu_tiles_scratch_bytes(const md_step *step, const md_gpu_tiles *tiles) {
    size_t part_count = (size_t)divide(step, tiles).part_count;
    return part_count > 1 ? part_count * md_gpu_result(step)->count * sizeof(float) : 0;
}

void md_gpu_add_sums(md_gpu_call *call, const md_step *step, const md_gpu_sums *sums) {
    md_gpu_add_result(call, step);
    md_gpu_read_optional(call, "bias", sums->bias, md_gpu_result(step)->dtype);
    md_gpu_add_walk(call, &sums->bias_walk, "bias", MD_GPU_BIAS_RANK,
                    (const char *[]){"bias_strides"});
    md_gpu_add_float(call, "scale", sums->scale);
    md_gpu_add_float(call, "bias_scale", sums->bias_scale);
    md_text_add(md_gpu_source(call), md_gpu_sums_source);
}

md_status md_gpu_add_parts(md_step *step, const md_gpu_sums *sums, md_gpu_place parts,
                           int64_t part_count) {
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "add_parts", &call));
    md_gpu_add_input(call, "parts", parts, MD_FLOAT32);
    md_gpu_add_int(call, "part_count", part_count);
    md_gpu_add_sums(call, step, sums);
    return md_gpu_call_each(call, md_gpu_parts_source, md_gpu_result(step)->count);
}

md_status md_gpu_call_tiles(md_gpu_call *call, md_step *step, const md_gpu_tiles *tiles) {
    division chosen = divide(step, tiles);
    md_gpu_place scratch = md_gpu_place_of(&step->scratch);
    bool is_split = chosen.part_count > 1;
    md_gpu_define(call, "ROWS_EACH", chosen.rows_each);
    md_gpu_define(call, "IS_SPLIT", is_split);
    md_gpu_add_int(call, "rows", tiles->rows);
    md_gpu_add_int(call, "columns", tiles->columns);
    md_gpu_add_int(call, "depth", tiles->depth);
    md_gpu_add_int(call, "y_batch_stride", tiles->batch_stride);
    md_gpu_add_int(call, "y_row_stride", tiles->row_stride);
    md_gpu_add_int(call, "is_left_deep", tiles->is_left_deep);
    md_gpu_add_int(call, "is_right_deep", tiles->is_right_deep);
    md_gpu_add_divisor(call, "row_tiles", chosen.row_tiles);
    md_gpu_add_divisor(call, "column_tiles", chosen.column_tiles);
    md_gpu_add_divisor(call, "part_count", chosen.part_count);
    md_gpu_add_int(call, "part_depth", chosen.part_depth);
    md_gpu_add_int(call, "part_stride", (int64_t)md_gpu_result(step)->count);
    if (is_split)
        md_gpu_add_output(call, "y", scratch, MD_FLOAT32);
    else
        md_gpu_add_sums(call, step, &tiles->sums);
    MD_TRY(md_gpu_call_finish(call, md_gpu_tiles_source,
                              tiles->batches * chosen.part_count * chosen.row_tiles *
                                  chosen.column_tiles));
    return is_split ? md_gpu_add_parts(step, &tiles->sums, scratch, chosen.part_count) : MD_OK;
}
