/* Losses over scores of shape [batch, classes, ...] and one label for each line of classes. */
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/normalization/softmax.h"

#include <inttypes.h>

static md_status infer_loss(md_infer *infer) {
    md_shape labels;
    md_infer_shape(infer, 0, &labels);
    md_dim classes = md_infer_dim(infer, 0, 1);
    if (labels.rank != MD_RANK_UNKNOWN)
        labels.rank--;
    for (int axis = 1; axis < labels.rank; axis++)
        labels.dims[axis] = labels.dims[axis + 1];
    MD_TRY(md_infer_expect_shape(infer, 1, labels.rank, labels.dims));
    MD_TRY(md_infer_expect_shape(infer, 2, 1, &classes));
    MD_TRY(md_infer_copy_shape(infer, 1, 0));
    return md_infer_set_shape(
        infer, 0, md_infer_attr_is(infer, "reduction", "none") ? labels.rank : 0, labels.dims);
}

static md_status pick_losses(md_run *run, const double *log_probabilities) {
    const md_tensor *x = run->inputs[0];
    const md_tensor *labels = run->inputs[1];
    const md_attr *ignored = md_view_attr(run->view, "ignore_index");
    bool is_reduced = !md_run_attr_is(run, "reduction", "none");
    size_t inner = md_tensor_span(x, 2, x->rank);
    double sum = 0;
    double total_weight = 0;
    for (size_t i = 0; i < labels->count; i++) {
        int64_t label = md_tensor_int(labels, i);
        if (ignored && label == md_attr_int(ignored, 0))
            continue;
        if (label < 0 || label >= x->dims[1])
            return md_error(MD_ERR_INVALID, "label %" PRId64 " is outside %" PRId64 " classes",
                            label, x->dims[1]);
        double weight = md_run_input(run, 2) ? md_tensor_float(run->inputs[2], (size_t)label) : 1;
        size_t line = i / inner * (size_t)x->dims[1] + (size_t)label;
        double loss = -weight * log_probabilities[line * inner + i % inner];
        sum += loss;
        total_weight += weight;
        if (!is_reduced)
            md_tensor_set_float(run->outputs[0], i, loss);
    }
    if (is_reduced)
        md_tensor_set_float(run->outputs[0], 0,
                            md_run_attr_is(run, "reduction", "mean") ? sum / total_weight : sum);
    return MD_OK;
}

static md_status run_likelihood(md_run *run) {
    double *values;
    MD_TRY(md_run_doubles(run, run->inputs[0], &values));
    return pick_losses(run, values);
}

static md_status run_cross_entropy(md_run *run) {
    const md_tensor *x = run->inputs[0];
    double *values;
    MD_TRY(md_run_doubles(run, x, &values));
    MD_TRY(md_run_lines(run, md_log_softmax, values, x->count, (size_t)x->dims[1],
                        md_tensor_span(x, 2, x->rank)));
    if (md_run_output(run, 1))
        md_tensor_write_doubles(run->outputs[1], 0, x->count, values);
    return pick_losses(run, values);
}

const md_op_code md_loss_ops[] = {
    {"onnx.NegativeLogLikelihoodLoss", infer_loss, run_likelihood},
    {"onnx.SoftmaxCrossEntropyLoss", infer_loss, run_cross_entropy},
    {0},
};
