/* Attention in one launch, reading its operands through the Transposes that make their heads. */
#include "backends/gpu/kernels/walk.h"

#include <math.h>

extern const char md_gpu_attention_source[];

enum { Q, K, V, BIAS, MASK, FILL, Y, OPERAND_COUNT };
enum { BATCH_RANK = 4, QUERIES_EACH = 16, NARROW = 64, WIDE = 128 };

typedef struct attention {
    md_gpu_view views[OPERAND_COUNT]; /* Each is [..., heads, rows, columns]. */
    md_gpu_walk batch;
    int64_t queries, keys, depth, columns;
} attention;

static md_status check_shapes(const attention *found, int64_t repeats) {
    const md_gpu_view *views = found->views, *y = &views[Y];
    md_gpu_view scores = *y;
    scores.dims[scores.rank - 1] = found->keys;
    bool fits = md_gpu_view_size(&views[K], -1) == found->depth &&
                md_gpu_view_size(&views[V], -2) == found->keys &&
                md_gpu_view_size(y, -2) == found->queries &&
                md_gpu_view_size(y, -1) == found->columns;
    for (int i = K; i <= V && repeats > 1; i++)
        fits = fits && md_gpu_view_size(&views[i], -3) * repeats == md_gpu_view_size(y, -3);
    for (int i = BIAS; i <= FILL; i++)
        fits = fits && md_gpu_view_broadcasts(&views[i], scores.rank, scores.dims);
    return fits ? MD_OK : md_decline("its kernel cannot broadcast the operands in this way");
}

/* The heads are walked as [key heads, repeats]. */
static void find_batches(attention *found, int64_t repeats) {
    const md_gpu_view *y = &found->views[Y];
    found->batch = (md_gpu_walk){OPERAND_COUNT};
    for (int axis = -y->rank; axis < -2; axis++) {
        int64_t each = axis == -3 ? repeats : 1, outer[OPERAND_COUNT], inner[OPERAND_COUNT];
        for (int i = 0; i < OPERAND_COUNT; i++) {
            int64_t stride = md_gpu_view_stride(&found->views[i], axis);
            bool is_shared = i == K || i == V;
            outer[i] = is_shared ? stride : stride * each;
            inner[i] = is_shared ? 0 : stride;
        }
        md_gpu_walk_add(&found->batch, md_gpu_view_size(y, axis) / each, outer);
        md_gpu_walk_add(&found->batch, each, inner);
    }
}

static bool is_onnx(const md_step *step) {
    return md_task_is(step->root, "onnx.Attention");
}

static md_status unpack_heads(md_gpu_view *views, int64_t heads, int64_t key_heads) {
    MD_TRY(md_gpu_view_unpack_heads(&views[Q], heads));
    MD_TRY(md_gpu_view_unpack_heads(&views[K], key_heads));
    MD_TRY(md_gpu_view_unpack_heads(&views[V], key_heads));
    return md_gpu_view_unpack_heads(&views[Y], heads);
}

/* ONNX's operator has one input for a bias or a mask, and then those of a cache. */
static md_status read_onnx(const md_task *task, md_gpu_view *views, int64_t *out_repeats) {
    for (size_t i = BIAS + 1; i < task->input_count; i++)
        if (task->inputs[i])
            return md_decline("its kernel keeps no cache of keys");
    if (md_task_float(task, "softcap") > 0)
        return md_decline("its kernel does not cap the scores");
    if (views[Q].rank == 3)
        MD_TRY(unpack_heads(views, md_task_int(task, "q_num_heads"),
                            md_task_int(task, "kv_num_heads")));
    if (views[K].rank != 4 || views[V].rank != 4 ||
        (views[BIAS].access && md_gpu_view_size(&views[BIAS], -1) != views[K].dims[2]))
        return md_decline("its operands differ in rank, or its mask is short");
    if (views[BIAS].access && task->inputs[BIAS]->tensor.dtype == MD_BOOL) {
        views[MASK] = views[BIAS];
        views[BIAS] = (md_gpu_view){0};
    }
    *out_repeats = views[Q].dims[1] / views[K].dims[1];
    return MD_OK;
}

static md_status describe(const md_step *step, attention *found) {
    md_gpu_view *views = found->views;
    int64_t heads = md_task_int(step->root, "heads");
    int64_t repeats = md_task_int(step->root, "head_repeats");
    for (size_t i = 0; i < Y; i++)
        views[i] = md_gpu_view_input(step, i);
    views[Y] = md_gpu_view_of(&step->outputs[0]);
    if (is_onnx(step))
        MD_TRY(read_onnx(step->root, views, &repeats));
    else if (heads)
        MD_TRY(unpack_heads(views, heads, heads / repeats));
    if (md_task_int(step->root, "key_transposed"))
        md_gpu_view_swap(&views[K], -1, -2);
    found->queries = md_gpu_view_size(&views[Q], -2);
    found->depth = md_gpu_view_size(&views[Q], -1);
    found->keys = md_gpu_view_size(&views[K], -2);
    found->columns = md_gpu_view_size(&views[V], -1);
    MD_TRY(check_shapes(found, repeats));
    find_batches(found, repeats);
    if (found->batch.rank > BATCH_RANK)
        return md_decline("it has more than %d axes of batches", BATCH_RANK);
    return MD_OK;
}

static md_status gather(md_step *step) {
    for (size_t i = Q; i <= V; i++)
        MD_TRY(md_gpu_take_transpose(step, i));
    return MD_OK;
}

static md_status accept(md_step *step) {
    attention found;
    int64_t asked = md_task_int(step->root, is_onnx(step) ? "softmax_precision" : "softmax_dtype");
    MD_TRY(md_gpu_accept(step));
    if (asked != 0 && asked != MD_FLOAT32)
        return md_decline("its kernel's softmax is in float32");
    step->accumulator = MD_FLOAT32;
    return describe(step, &found);
}

static void add_operands(md_gpu_call *call, const md_step *step, const attention *found) {
    static const char *const names[] = {"q", "k", "v", "bias", "mask", "fill"};
    static const char *const batch_names[] = {"q_batch",    "k_batch",    "v_batch", "bias_batch",
                                              "mask_batch", "fill_batch", "y_batch"};
    static const char *const stride_names[] = {"q_strides",    "k_strides",    "v_strides",
                                               "bias_strides", "mask_strides", "fill_strides",
                                               "y_strides"};
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const md_gpu_view *view = &found->views[i];
        if (i <= V)
            md_gpu_read(call, names[i], view->access);
        else if (i < Y)
            md_gpu_read_optional(call, names[i], view->access,
                                 i == MASK ? MD_BOOL : md_gpu_result(step)->dtype);
        md_gpu_add_ints(call, stride_names[i],
                        (int64_t[]){md_gpu_view_stride(view, -2), md_gpu_view_stride(view, -1)}, 2);
    }
    md_gpu_write(call, "y", &step->outputs[0]);
    md_gpu_add_walk(call, &found->batch, "batch", BATCH_RANK, batch_names);
}

static md_status prepare(md_step *step) {
    const md_task *task = step->root;
    attention found;
    md_gpu_call *call;
    MD_TRY(describe(step, &found));
    int width = found.depth > NARROW || found.columns > NARROW ? WIDE : NARROW;
    int64_t query_tiles = md_gpu_divide_up(found.queries, QUERIES_EACH);
    int64_t column_tiles = md_gpu_divide_up(found.columns, width);
    MD_TRY(md_gpu_call_create(step, "attention", &call));
    md_gpu_define(call, "WIDTH", width);
    md_gpu_define(call, "IS_DEEP", found.depth > width);
    add_operands(call, step, &found);
    md_gpu_add_int(call, "queries", found.queries);
    md_gpu_add_int(call, "keys", found.keys);
    md_gpu_add_int(call, "depth", found.depth);
    md_gpu_add_int(call, "columns", found.columns);
    md_gpu_add_divisor(call, "query_tiles", query_tiles);
    md_gpu_add_divisor(call, "column_tiles", column_tiles);
    md_gpu_add_float(call, "scale",
                     md_view_attr(task->view, "scale") ? md_task_float(task, "scale")
                                                       : 1 / sqrt((double)found.depth));
    md_gpu_add_int(call, "hides_by_adding", is_onnx(step));
    md_gpu_add_int(call, "is_causal",
                   md_task_int(task, is_onnx(step) ? "is_causal" : "causal") != 0);
    md_gpu_add_int(call, "mask_hides", md_task_int(task, "mask_hides") != 0);
    md_gpu_add_int(call, "masks_after_bias", md_task_int(task, "mask_after_bias") != 0);
    md_gpu_add_int(call, "guards_nan", md_task_int(task, "nan_guard") != 0);
    return md_gpu_call_finish(call, md_gpu_attention_source,
                              md_gpu_walk_count(&found.batch) * query_tiles * column_tiles);
}

const md_kernel md_gpu_attention_kernels[] = {
    {"attention", "nn.Attention onnx.Attention", MD_GPU_FLOATS, .gather = gather, accept, NULL,
     prepare, md_gpu_launch},
    {0},
};
