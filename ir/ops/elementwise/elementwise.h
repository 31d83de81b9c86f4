/* What the files of this family share. A row's detail is an md_unary or an md_binary. */
#ifndef MD_IR_OPS_ELEMENTWISE_ELEMENTWISE_H
#define MD_IR_OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ir/eval.h"
#include "ir/infer.h"

/* Elements are widened this many at a time. A double holds each float type exactly, and rounding
 * a sum, product, quotient or root from it gives just what the narrower type's own would. */
enum { MD_ELEMENT_BATCH = 256 };

typedef struct md_unary {
    double (*plain)(double x);
    /* In the place of `plain`, for a function of the two attributes that `parameters` names. */
    double (*tuned)(double x, double first, double second);
    const char *parameters[2];
    /* NULL where integers go through double. The result wraps around. */
    int64_t (*integer)(int64_t x, md_dtype dtype);
    md_dim (*symbolic)(md_dim_pool *dims, md_dim x); /* It may be NULL. */
} md_unary;

typedef struct md_binary {
    double (*real)(double a, double b);
    /* Also for truth values. The result wraps around. uint64 comes with its bits unchanged. */
    int64_t (*integer)(int64_t a, int64_t b, md_dtype dtype);
    md_dim (*symbolic)(md_dim_pool *dims, md_dim a, md_dim b); /* It may be NULL. */
    bool divides; /* Whether an integer `b` of zero is an error. */
    /* Where an attribute picks between two functions: NULL, or the other one if it applies. */
    const struct md_binary *(*variant)(const md_view *view);
} md_binary;

#define MD_BINARY_ROW(name, ...)                                                                   \
    {                                                                                              \
        "onnx." name, md_infer_binary, md_run_binary, &(const md_binary) {                         \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static inline bool md_integer_is_less(int64_t a, int64_t b, md_dtype dtype) {
    return dtype == MD_UINT64 ? (uint64_t)a < (uint64_t)b : a < b;
}

MD_MUST_USE md_status md_infer_unary(md_infer *infer);
MD_MUST_USE md_status md_run_unary(md_run *run);

/* These also take one input, or more than two, which they combine from left to right. */
MD_MUST_USE md_status md_infer_binary(md_infer *infer);
MD_MUST_USE md_status md_run_binary(md_run *run);

/* Sets the first output's shape to the one that all inputs broadcast to. */
MD_MUST_USE md_status md_infer_broadcast_inputs(md_infer *infer);
/* An input's elements as broadcast to the first output, whose `count` elements are followed. */
MD_MUST_USE md_status md_infer_broadcast_elements(md_infer *infer, size_t index, size_t count,
                                                  md_dim *out_items);
/* Computes `result` from two tensors that broadcast to it. */
MD_MUST_USE md_status md_binary_apply(const md_binary *binary, const md_tensor *a,
                                      const md_tensor *b, md_tensor *result);

/* A quotient that is rounded toward zero, as Div and Cast do it. */
md_dim md_truncate_size(md_dim_pool *dims, md_dim a, md_dim b);
/* The `count` elements of the first input, which is of a float type, rounded toward zero. */
MD_MUST_USE md_status md_infer_truncated_elements(md_infer *infer, size_t count, md_dim *out_items);

extern const md_binary md_binary_add, md_binary_multiply, md_binary_min, md_binary_max;

/* Sets an element of the first output to what Cast makes of `value`. */
void md_cast_store_real(const md_run *run, size_t index, double value, bool saturates);

#endif
