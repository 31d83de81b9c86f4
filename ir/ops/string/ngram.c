/* TfIdfVectorizer: counts the n-grams of a pool in each row of tokens. */
#include "base/map.h"
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"

#include <math.h>

/* A node of the pool's prefix tree. */
typedef struct prefix {
    md_map next;           /* By token. */
    const int64_t *column; /* NULL unless an n-gram ends here. */
} prefix;

static md_status infer_vectorizer(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 1, 2));
    const md_attr *columns = md_view_attr(infer->view, "ngram_indexes");
    int64_t width = 0;
    for (size_t i = 0; i < md_attr_count(columns, MD_ATTR_INT); i++) {
        if (columns->ints[i] < 0 || columns->ints[i] > INT32_MAX)
            return md_error(MD_ERR_INVALID, "ngram_indexes holds a number out of range");
        width = columns->ints[i] >= width ? columns->ints[i] + 1 : width;
    }
    const md_dim dims[] = {md_infer_dim(infer, 0, 0), md_dim_of(width)};
    int rank = md_infer_rank(infer, 0);
    return md_infer_set_shape(infer, 0, rank, rank == 1 ? dims + 1 : dims);
}

/* An integer token is its eight bytes. */
static md_str token_at(const void *tokens, bool is_text, size_t index) {
    if (is_text)
        return ((const md_str *)tokens)[index];
    return (md_str){(const char *)tokens + index * sizeof(int64_t), sizeof(int64_t)};
}

static md_status add_ngram(md_run *run, prefix *node, const md_attr *pool, size_t start,
                           size_t length, const int64_t *column) {
    for (size_t i = start; i < start + length; i++) {
        md_str token = token_at(pool->data, pool->kind == MD_ATTR_STRING, i);
        prefix *next = md_map_get(&node->next, token);
        if (!next) {
            MD_NEW(run->scratch, next, 1);
            MD_TRY(md_map_put(&node->next, run->scratch, token, next));
        }
        node = next;
    }
    node->column = column;
    return MD_OK;
}

static md_status read_pool(md_run *run, bool is_text, prefix *root) {
    const md_attr *pool = md_view_attr(run->view, is_text ? "pool_strings" : "pool_int64s");
    const md_attr *starts = md_view_attr(run->view, "ngram_counts");
    const md_attr *columns = md_view_attr(run->view, "ngram_indexes");
    size_t pool_count = md_attr_count(pool, is_text ? MD_ATTR_STRING : MD_ATTR_INT);
    size_t longest = md_attr_count(starts, MD_ATTR_INT);
    size_t added = 0;
    for (size_t length = 1; length <= longest; length++) {
        size_t start = (size_t)starts->ints[length - 1];
        size_t end = length < longest ? (size_t)starts->ints[length] : pool_count;
        if (start > end || end > pool_count || (end - start) % length != 0 ||
            added + (end - start) / length > md_attr_count(columns, MD_ATTR_INT))
            return md_error(MD_ERR_INVALID, "ngram_counts does not fit the pool and its indexes");
        for (; start < end; start += length)
            MD_TRY(add_ngram(run, root, pool, start, length, &columns->ints[added++]));
    }
    return MD_OK;
}

typedef struct counter {
    prefix root;
    const void *tokens;
    bool is_text;
    int64_t shortest, longest;
} counter;

static void count_from(const counter *counter, size_t start, size_t end, size_t step,
                       float *counts) {
    const prefix *node = &counter->root;
    int64_t length = 1;
    for (size_t at = start; node && at < end && length <= counter->longest; at += step, length++) {
        node = md_map_get(&node->next, token_at(counter->tokens, counter->is_text, at));
        /* A single token is the same whatever is skipped, and counts once. */
        if (node && node->column && length >= counter->shortest && (length > 1 || step == 1))
            counts[*node->column]++;
    }
}

static md_status weigh_counts(const md_run *run, size_t width) {
    const md_attr *weights = md_view_attr(run->view, "weights");
    size_t weight_count = md_attr_count(weights, MD_ATTR_FLOAT);
    if (md_run_attr_is(run, "mode", "TF"))
        return MD_OK;
    if (weight_count > 0 && weight_count < width)
        return md_error(MD_ERR_INVALID, "it has %zu weights for %zu columns", weight_count, width);
    bool keeps_count = md_run_attr_is(run, "mode", "TFIDF");
    float *counts = run->outputs[0]->data;
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        if (counts[i] > 0)
            counts[i] =
                (keeps_count ? counts[i] : 1) * (weight_count ? weights->floats[i % width] : 1);
    return MD_OK;
}

static md_status run_vectorizer(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    counter counter = {.tokens = x->data,
                       .is_text = x->dtype == MD_STRING,
                       .shortest = md_run_int(run, "min_gram_length"),
                       .longest = md_run_int(run, "max_gram_length")};
    int64_t *numbers;
    if (!counter.is_text) {
        MD_TRY(md_run_ints(run, x, &numbers));
        counter.tokens = numbers;
    }
    MD_TRY(read_pool(run, counter.is_text, &counter.root));
    size_t length = (size_t)x->dims[x->rank - 1];
    size_t width = (size_t)y->dims[y->rank - 1];
    int64_t most_skipped = md_run_int(run, "max_skip_count");
    MD_TRY(md_run_spend(run, (double)x->count *
                                 fmin((double)length, fmax((double)most_skipped, 0) + 1)));
    for (size_t start = 0; start < x->count; start++) {
        size_t row = start / length;
        for (size_t skipped = 0; skipped < length && (int64_t)skipped <= most_skipped; skipped++)
            count_from(&counter, start, (row + 1) * length, skipped + 1,
                       (float *)y->data + row * width);
    }
    return weigh_counts(run, width);
}

const md_op_code md_ngram_ops[] = {
    {"onnx.TfIdfVectorizer", infer_vectorizer, run_vectorizer},
    {0},
};
