/* Attention and RotaryEmbedding. Their tensors are [batch, heads, length, width], or
 * [batch, length, heads * width]. */
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/linear/product.h"
#include "ir/ops/normalization/softmax.h"

#include <inttypes.h>
#include <math.h>

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_LENGTHS };
enum { BATCH, HEADS, LENGTH, WIDTH };
enum { SCORES_OUTPUT = 3 };
typedef enum stage { AFTER_PRODUCT, AFTER_MASK, AFTER_CAP, AFTER_SOFTMAX } stage;

/* An input's sizes in the form with four axes. */
static md_status split_heads(md_infer *infer, size_t index, const char *count_name,
                             md_dim *out_dims) {
    for (int axis = 0; axis < 4; axis++)
        out_dims[axis] = md_infer_dim(infer, index, axis);
    if (md_infer_rank(infer, index) != 3)
        return MD_OK;
    int64_t heads = md_infer_int(infer, count_name);
    md_dim hidden = out_dims[2];
    if (heads < 1 || (md_dim_is_constant(hidden) && hidden.value % heads != 0))
        return md_error(MD_ERR_INVALID, "%s must divide the last size of input %zu", count_name,
                        index);
    out_dims[LENGTH] = out_dims[1];
    out_dims[HEADS] = md_dim_of(heads);
    out_dims[WIDTH] = md_dim_floor_divide(infer->dims, hidden, out_dims[HEADS]);
    return MD_OK;
}

/* Checks a cache against the new keys or values, and sizes the two together. */
static md_status append_past(md_infer *infer, size_t past, md_dim past_length, md_dim *dims) {
    md_dim length = dims[LENGTH];
    dims[LENGTH] = past_length;
    MD_TRY(md_infer_expect_shape(infer, past, 4, dims));
    dims[LENGTH] = md_dim_add(infer->dims, past_length, length);
    return md_infer_set_shape(infer, past - PAST_KEY + 1, 4, dims);
}

static md_status check_mask(md_infer *infer, const md_dim *scores) {
    md_dim dims[] = {scores[0], scores[1], scores[2], md_infer_dim(infer, MASK, -1)};
    if (md_dim_less(infer->dims, scores[3], dims[3]) && !md_dim_is(dims[3], 1))
        return md_error(MD_ERR_INVALID, "the mask is longer than the keys");
    MD_TRY(md_infer_expect_shape(infer, VALID_LENGTHS, 1, &scores[BATCH]));
    return md_infer_expect_broadcast(infer, MASK, 4, dims);
}

static md_status infer_attention(md_infer *infer) {
    md_dim query[4];
    md_dim key[4];
    md_dim value[4];
    MD_TRY(split_heads(infer, QUERY, "q_num_heads", query));
    MD_TRY(split_heads(infer, KEY, "kv_num_heads", key));
    MD_TRY(split_heads(infer, VALUE, "kv_num_heads", value));
    for (int axis = BATCH; axis <= LENGTH; axis++)
        MD_TRY(md_infer_agree(infer, "the sizes of keys and values", &key[axis], value[axis]));
    MD_TRY(md_infer_agree(infer, "the batch sizes", &query[BATCH], key[BATCH]));
    MD_TRY(md_infer_agree(infer, "the widths of queries and keys", &query[WIDTH], key[WIDTH]));
    if (md_dim_is_constant(query[HEADS]) && md_dim_is_constant(key[HEADS]) &&
        (key[HEADS].value == 0 || query[HEADS].value % key[HEADS].value != 0))
        return md_error(MD_ERR_INVALID, "the keys' heads do not divide the queries'");
    if (md_infer_has(infer, PAST_KEY) != md_infer_has(infer, PAST_VALUE))
        return md_error(MD_ERR_INVALID, "past_key and past_value go together");
    md_dim past_length =
        md_infer_has(infer, PAST_KEY) ? md_infer_dim(infer, PAST_KEY, LENGTH) : md_dim_of(0);
    MD_TRY(append_past(infer, PAST_KEY, past_length, key));
    MD_TRY(append_past(infer, PAST_VALUE, past_length, value));
    const md_dim scores[] = {query[BATCH], query[HEADS], query[LENGTH], key[LENGTH]};
    MD_TRY(check_mask(infer, scores));
    MD_TRY(md_infer_set_shape(infer, SCORES_OUTPUT, 4, scores));
    query[WIDTH] = value[WIDTH];
    if (md_infer_rank(infer, QUERY) != 3)
        return md_infer_set_shape(infer, 0, md_infer_rank(infer, QUERY), query);
    const md_dim joined[] = {query[BATCH], query[LENGTH],
                             md_dim_multiply(infer->dims, query[HEADS], value[WIDTH])};
    if (md_dim_is_constant(query[HEADS]) && md_dim_is_constant(value[WIDTH]) &&
        !md_dim_is_constant(joined[2]))
        return md_error(MD_ERR_LIMIT, "the shape has too many elements");
    return md_infer_set_shape(infer, 0, 3, joined);
}

static size_t head_count(const md_run *run, const md_tensor *tensor, const char *count_name) {
    return (size_t)(tensor->rank == 4 ? tensor->dims[HEADS] : md_run_int(run, count_name));
}

/* A row for each position. `head` counts through the whole batch. */
static md_matrix head_matrix(const md_tensor *tensor, size_t heads, size_t head) {
    size_t length = (size_t)tensor->dims[tensor->rank - 2];
    size_t stride = (size_t)tensor->dims[tensor->rank - 1];
    if (tensor->rank == 4)
        return md_matrix_at(tensor, head * length * stride, length, stride);
    size_t width = stride / heads;
    return (md_matrix){
        tensor, head / heads * length * stride + head % heads * width, length, width, stride, 1};
}

/* The past and the new keys or values together, which are also an output. */
static md_status join_past(md_run *run, size_t index, const md_tensor **out_joined) {
    const md_tensor *fresh = run->inputs[index];
    const md_tensor *past = md_run_input(run, index - KEY + PAST_KEY);
    size_t heads = head_count(run, fresh, "kv_num_heads");
    md_matrix rows = head_matrix(fresh, heads, 0);
    size_t past_length = past ? (size_t)past->dims[LENGTH] : 0;
    const int64_t dims[] = {fresh->dims[0], (int64_t)heads, (int64_t)(past_length + rows.rows),
                            (int64_t)rows.columns};
    md_tensor *joined;
    MD_TRY(md_run_create_output(run, index, fresh->dtype, 4, dims, &joined));
    size_t past_count = past_length * rows.columns;
    for (size_t head = 0, at = 0; at < joined->count; head++) {
        if (past)
            md_tensor_copy_elements(joined, at, past, head * past_count, past_count);
        at += past_count;
        rows = head_matrix(fresh, heads, head);
        for (size_t i = 0; i < rows.rows; i++, at += rows.columns)
            md_tensor_copy_elements(joined, at, fresh, rows.start + i * rows.row_stride,
                                    rows.columns);
    }
    *out_joined = joined;
    return MD_OK;
}

typedef struct attention {
    md_run *run;
    const md_tensor *keys, *values;
    size_t heads, query_count, key_count;
    md_tensor *scores; /* Of one head. */
    double *sums;
} attention;

/* A mask that is too short hides the keys after it. */
static void add_mask(const attention *all, const md_tensor *mask, size_t row, double *scores) {
    size_t length = mask->rank ? (size_t)mask->dims[mask->rank - 1] : 1;
    bool is_broadcast = length == 1 && all->run->view->version < 24;
    const int64_t dims[] = {all->keys->dims[BATCH], (int64_t)all->heads, (int64_t)all->query_count,
                            (int64_t)length};
    size_t start = length ? md_tensor_broadcast_index(mask, 4, dims, row * length) : 0;
    for (size_t key = 0; key < all->key_count; key++) {
        if (key >= length && !is_broadcast && mask->rank > 0) {
            scores[key] -= INFINITY;
            continue;
        }
        double entry = md_tensor_float(mask, start + key % length);
        scores[key] += mask->dtype != MD_BOOL ? entry : entry != 0 ? 0 : -INFINITY;
    }
}

static void hide_keys(const attention *all, size_t row, double *scores) {
    const md_run *run = all->run;
    if (md_run_input(run, MASK))
        add_mask(all, run->inputs[MASK], row, scores);
    int64_t visible = INT64_MAX;
    if (md_run_input(run, VALID_LENGTHS))
        visible = md_tensor_int(run->inputs[VALID_LENGTHS], row / all->query_count / all->heads);
    int64_t past_length = md_run_input(run, PAST_KEY) ? run->inputs[PAST_KEY]->dims[LENGTH] : 0;
    int64_t own_key = past_length + (int64_t)(row % all->query_count);
    if (md_run_int(run, "is_causal") && own_key < visible)
        visible = own_key + 1;
    for (size_t key = visible > 0 ? (size_t)visible : 0; key < all->key_count; key++)
        scores[key] -= INFINITY;
}

static void show_scores(const attention *all, stage reached, size_t row, const double *scores) {
    md_tensor *shown = md_run_output(all->run, SCORES_OUTPUT);
    if (shown && md_run_int(all->run, "qk_matmul_output_mode") == reached)
        md_tensor_write_doubles(shown, row * all->key_count, all->key_count, scores);
}

/* `row` counts the queries of every head. */
static void weigh_keys(const attention *all, double scale, size_t row, double *scores) {
    for (size_t key = 0; key < all->key_count; key++)
        scores[key] *= scale;
    show_scores(all, AFTER_PRODUCT, row, scores);
    hide_keys(all, row, scores);
    show_scores(all, AFTER_MASK, row, scores);
    double cap = md_run_float(all->run, "softcap");
    for (size_t key = 0; cap > 0 && key < all->key_count; key++)
        scores[key] = cap * tanh(scores[key] / cap);
    show_scores(all, AFTER_CAP, row, scores);
    md_softmax(scores, all->key_count);
    show_scores(all, AFTER_SOFTMAX, row, scores);
}

static void attend(const attention *all, size_t head) {
    size_t shared_heads = (size_t)all->keys->dims[HEADS];
    size_t shared = head / (all->heads / shared_heads);
    md_matrix queries = head_matrix(all->run->inputs[QUERY], all->heads, head);
    double *scores = all->scores->data;
    memset(scores, 0, all->scores->size_bytes);
    md_matrix_multiply_add(
        queries, md_matrix_transposed(head_matrix(all->keys, shared_heads, shared)), scores);
    double scale = md_view_attr(all->run->view, "scale") ? md_run_float(all->run, "scale")
                                                         : 1 / sqrt((double)queries.columns);
    for (size_t i = 0; i < all->query_count; i++)
        weigh_keys(all, scale, head * all->query_count + i, scores + i * all->key_count);

    md_tensor *y = all->run->outputs[0];
    md_matrix result = head_matrix(y, all->heads, head);
    memset(all->sums, 0, result.rows * result.columns * sizeof *all->sums);
    md_matrix_multiply_add(md_matrix_at(all->scores, 0, all->query_count, all->key_count),
                           head_matrix(all->values, shared_heads, shared), all->sums);
    for (size_t i = 0; i < result.rows; i++)
        md_tensor_write_doubles(y, result.start + i * result.row_stride, result.columns,
                                all->sums + i * result.columns);
}

static md_status run_attention(md_run *run) {
    const md_tensor *query = run->inputs[QUERY];
    attention all = {run, .heads = head_count(run, query, "q_num_heads")};
    MD_TRY(join_past(run, KEY, &all.keys));
    MD_TRY(join_past(run, VALUE, &all.values));
    if (query->count == 0)
        return run->outputs[0]->count ? md_error(MD_ERR_INVALID, "its heads have no width") : MD_OK;
    all.query_count = (size_t)query->dims[query->rank - 2];
    all.key_count = (size_t)all.keys->dims[LENGTH];
    const int64_t dims[] = {(int64_t)all.query_count, (int64_t)all.key_count};
    MD_TRY(md_run_create_scratch(run, MD_FLOAT64, 2, dims, &all.scores));
    MD_NEW(run->scratch, all.sums, all.query_count * (size_t)all.values->dims[WIDTH]);
    for (size_t head = 0; head < (size_t)query->dims[BATCH] * all.heads; head++) {
        double width = (double)all.keys->dims[WIDTH] + (double)all.values->dims[WIDTH];
        MD_TRY(md_run_spend(run, (double)all.scores->count));
        MD_TRY(md_run_spend_on_terms(run, (double)all.scores->count * width));
        attend(&all, head);
    }
    return MD_OK;
}

enum { COSINES = 1, SINES, POSITIONS };

static md_status infer_rotary_embedding(md_infer *infer) {
    md_dim x[4];
    MD_TRY(split_heads(infer, 0, "num_heads", x));
    int64_t given = md_infer_int(infer, "rotary_embedding_dim");
    md_dim rotated = given ? md_dim_of(given) : x[WIDTH];
    if (given < 0 || md_dim_less(infer->dims, x[WIDTH], rotated) ||
        (md_dim_is_constant(rotated) && rotated.value % 2 != 0))
        return md_error(MD_ERR_INVALID, "the rotated width must be even, and within a head's");
    md_dim half = md_dim_floor_divide(infer->dims, rotated, md_dim_of(2));
    const md_dim by_token[] = {x[BATCH], x[LENGTH]};
    bool is_table = md_infer_has(infer, POSITIONS);
    int rank = is_table ? 2 : 3;
    md_dim cache[] = {md_infer_dim(infer, COSINES, 0), md_infer_dim(infer, COSINES, 1), half};
    cache[rank - 1] = half;
    MD_TRY(md_infer_expect_shape(infer, COSINES, rank, cache));
    MD_TRY(md_infer_expect_shape(infer, SINES, rank, cache));
    if (is_table)
        MD_TRY(md_infer_expect_broadcast(infer, POSITIONS, 2, by_token));
    else
        MD_TRY(md_infer_expect_broadcast(infer, COSINES, 3,
                                         (const md_dim[]){x[BATCH], x[LENGTH], half}));
    return md_infer_same_shape(infer);
}

static md_status find_cache_row(const md_run *run, const int64_t *tokens, size_t token,
                                size_t *out_row) {
    const md_tensor *positions = md_run_input(run, POSITIONS);
    md_tensor rows = {.rank = 2, .dims = run->inputs[COSINES]->dims};
    *out_row = md_tensor_broadcast_index(positions ? positions : &rows, 2, tokens, token);
    if (!positions)
        return MD_OK;
    int64_t position = md_tensor_int(positions, *out_row);
    if (position < 0 || position >= rows.dims[0])
        return md_error(MD_ERR_INVALID, "position %" PRId64 " is outside the cache", position);
    *out_row = (size_t)position;
    return MD_OK;
}

static void rotate(const md_run *run, size_t start, size_t cache_row) {
    const md_tensor *cosines = run->inputs[COSINES];
    size_t half = (size_t)cosines->dims[cosines->rank - 1];
    bool is_interleaved = md_run_int(run, "interleaved") != 0;
    for (size_t i = 0; i < half; i++) {
        size_t first = start + (is_interleaved ? 2 * i : i);
        size_t second = first + (is_interleaved ? 1 : half);
        double real = md_tensor_float(run->inputs[0], first);
        double imaginary = md_tensor_float(run->inputs[0], second);
        double cosine = md_tensor_float(cosines, cache_row * half + i);
        double sine = md_tensor_float(run->inputs[SINES], cache_row * half + i);
        md_tensor_set_float(run->outputs[0], first, cosine * real - sine * imaginary);
        md_tensor_set_float(run->outputs[0], second, sine * real + cosine * imaginary);
    }
}

static md_status run_rotary_embedding(md_run *run) {
    const md_tensor *x = run->inputs[0];
    size_t heads = head_count(run, x, "num_heads");
    const int64_t tokens[] = {x->dims[0], x->dims[x->rank - 2]};
    md_tensor_copy_elements(run->outputs[0], 0, x, 0, x->count);
    for (size_t head = 0; head < (size_t)tokens[0] * heads; head++) {
        md_matrix rows = head_matrix(x, heads, head);
        for (size_t i = 0; i < rows.rows; i++) {
            size_t cache_row;
            MD_TRY(find_cache_row(run, tokens, head / heads * rows.rows + i, &cache_row));
            rotate(run, rows.start + i * rows.row_stride, cache_row);
        }
    }
    return MD_OK;
}

const md_op_code md_attention_ops[] = {
    {"onnx.Attention", infer_attention, run_attention},
    {"onnx.RotaryEmbedding", infer_rotary_embedding, run_rotary_embedding},
    {0},
};
