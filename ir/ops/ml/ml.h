/* What the operators of ai.onnx.ml share. Their input is [rows, features], or one row. */
#ifndef MD_IR_OPS_ML_ML_H
#define MD_IR_OPS_ML_ML_H

#include "ir/eval.h"
#include "ir/infer.h"

/* The first attribute among `names`, separated by spaces, that holds anything: as a raw tensor,
 * whether it is one value, a list or a tensor. With none, the tensor is empty. */
MD_MUST_USE md_status md_ml_list(md_arena *arena, const md_view *view, const char *names,
                                 const md_tensor **out_list);
/* The class labels, which are strings or int64. Having none is an error. */
MD_MUST_USE md_status md_ml_labels(md_arena *arena, const md_view *view,
                                   const md_tensor **out_labels);

/* Sizes output 0 as [rows, width]. */
MD_MUST_USE md_status md_ml_infer_scores(md_infer *infer, int64_t width);
/* Sizes a label for each row, and then `width` scores for each. */
MD_MUST_USE md_status md_ml_infer_classes(md_infer *infer, const md_tensor *labels, size_t width);

static inline size_t md_ml_feature_count(const md_tensor *x) {
    return x->rank ? (size_t)x->dims[x->rank - 1] : 1;
}

/* Applies the node's post_transform, and writes one row of an output, if the node has that. */
void md_ml_write_scores(const md_run *run, size_t output, size_t row, double *scores, size_t count);

#endif
