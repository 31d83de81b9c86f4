/* Ensembles of decision trees. */
#include "ir/ops/families.h"
#include "ir/ops/ml/forest.h"
#include "ir/ops/ml/ml.h"

#include <math.h>

/* In the order of TreeEnsemble's numbers. */
typedef enum aggregate { AVERAGE, SUM, LEAST, MOST } aggregate;

typedef struct ballot {
    md_forest forest;
    aggregate aggregate;
    const md_tensor *base;
    double *scores;
    bool *has_votes;
} ballot;

static bool passes(const md_tree_node *node, double value) {
    if (isnan(value) && node->nan_passes)
        return true;
    switch (node->test) {
    case MD_TREE_AT_MOST:
        return value <= *node->operands;
    case MD_TREE_LESS:
        return value < *node->operands;
    case MD_TREE_AT_LEAST:
        return value >= *node->operands;
    case MD_TREE_GREATER:
        return value > *node->operands;
    case MD_TREE_UNEQUAL:
        return value != *node->operands;
    default:
        for (size_t i = 0; i < node->operand_count; i++)
            if (value == node->operands[i])
                return true;
        return false;
    }
}

/* Returns how many there were. */
static size_t count_votes(const ballot *ballot, const md_tree_vote *vote) {
    size_t count = 0;
    for (; vote; vote = vote->next, count++) {
        double *score = &ballot->scores[vote->target];
        if (!ballot->has_votes[vote->target] || ballot->aggregate == SUM ||
            ballot->aggregate == AVERAGE)
            *score += vote->weight;
        else
            *score = (ballot->aggregate == LEAST ? fmin : fmax)(*score, vote->weight);
        ballot->has_votes[vote->target] = true;
    }
    return count;
}

static md_status score_row(md_run *run, const ballot *ballot, size_t row) {
    const md_forest *forest = &ballot->forest;
    size_t steps = forest->roots.count + forest->target_count;
    memset(ballot->scores, 0, forest->target_count * sizeof *ballot->scores);
    memset(ballot->has_votes, 0, forest->target_count * sizeof *ballot->has_votes);
    for (size_t tree = 0; tree < forest->roots.count; tree++) {
        const md_tree_node *node = forest->roots.items[tree];
        for (size_t depth = 0; node->test != MD_TREE_LEAF; depth++) {
            if (depth == forest->node_count)
                return md_error(MD_ERR_INVALID, "tree %zu has a cycle", tree);
            double value =
                md_tensor_float(run->inputs[0], row * forest->feature_count + node->feature);
            steps += node->operand_count;
            node = node->children[passes(node, value)];
        }
        steps += count_votes(ballot, node->votes);
    }
    for (size_t i = 0; ballot->aggregate == AVERAGE && i < forest->target_count; i++)
        ballot->scores[i] /= (double)forest->roots.count;
    for (size_t i = 0; i < ballot->base->count; i++) {
        ballot->scores[i] += md_tensor_float(ballot->base, i);
        ballot->has_votes[i] = true;
    }
    return md_run_spend(run, (double)steps);
}

static md_status start_ballot(md_run *run, size_t target_count, ballot *out) {
    static const char *const names[] = {"AVERAGE", "SUM", "MIN", "MAX"};
    out->aggregate = (aggregate)md_attr_int(md_view_attr(run->view, "aggregate_function"), SUM);
    for (size_t i = 0; i < MD_COUNT_OF(names); i++)
        if (md_run_attr_is(run, "aggregate_function", names[i]))
            out->aggregate = (aggregate)i;
    MD_TRY(md_forest_read(run, target_count, &out->forest));
    MD_TRY(md_ml_list(run->scratch, run->view, "base_values_as_tensor base_values", &out->base));
    if (out->base->count > target_count)
        return md_error(MD_ERR_INVALID, "it has %zu base values for %zu targets", out->base->count,
                        target_count);
    MD_NEW(run->scratch, out->scores, target_count);
    MD_NEW(run->scratch, out->has_votes, target_count);
    return MD_OK;
}

static md_status infer_regressor(md_infer *infer) {
    if (!md_view_attr(infer->view, "n_targets"))
        return md_error(MD_ERR_INVALID, "it has no n_targets");
    return md_ml_infer_scores(infer, md_infer_int(infer, "n_targets"));
}

static md_status run_regressor(md_run *run) {
    const int64_t *dims = run->outputs[0]->dims;
    ballot ballot;
    MD_TRY(start_ballot(run, (size_t)dims[1], &ballot));
    for (size_t row = 0; row < (size_t)dims[0]; row++) {
        MD_TRY(score_row(run, &ballot, row));
        md_ml_write_scores(run, 0, row, ballot.scores, (size_t)dims[1]);
    }
    return MD_OK;
}

static md_status infer_classifier(md_infer *infer) {
    const md_tensor *labels;
    MD_TRY(md_ml_labels(infer->scratch, infer->view, &labels));
    return md_ml_infer_classes(infer, labels, labels->count);
}

/* With two classes, exporters store only the second's score, and store it as the first's. It is
 * a probability if no weight is negative and nothing transforms it, and otherwise a margin. */
typedef enum score_form { ONE_FOR_EACH, ONE_PROBABILITY, ONE_MARGIN } score_form;

static md_status find_score_form(const md_run *run, const ballot *ballot, score_form *out_form) {
    const md_forest *forest = &ballot->forest;
    bool is_plain = md_run_attr_is(run, "post_transform", "NONE");
    *out_form = is_plain ? ONE_PROBABILITY : ONE_MARGIN;
    for (size_t i = 0; i < forest->vote_count && *out_form != ONE_FOR_EACH; i++) {
        if (forest->votes[i].target != forest->votes[0].target)
            *out_form = ONE_FOR_EACH;
        else if (forest->votes[i].weight < 0)
            *out_form = ONE_MARGIN;
    }
    if (forest->target_count != 2 || forest->vote_count == 0)
        *out_form = ONE_FOR_EACH;
    if (*out_form == ONE_FOR_EACH)
        return MD_OK;
    if (forest->votes[0].target != 0 || ballot->base->count > 1 ||
        !(is_plain || md_run_attr_is(run, "post_transform", "LOGISTIC")))
        return md_error(MD_ERR_UNSUPPORTED,
                        "the standard does not say how this one score gives two");
    return MD_OK;
}

static md_status run_classifier(md_run *run) {
    const md_tensor *labels;
    ballot ballot;
    score_form form;
    MD_TRY(md_ml_labels(run->scratch, run->view, &labels));
    MD_TRY(start_ballot(run, labels->count, &ballot));
    MD_TRY(find_score_form(run, &ballot, &form));
    double *scores = ballot.scores;
    for (size_t row = 0; row < run->outputs[0]->count; row++) {
        MD_TRY(score_row(run, &ballot, row));
        if (form != ONE_FOR_EACH) {
            scores[1] = scores[0];
            scores[0] = (form == ONE_PROBABILITY ? 1 : 0) - scores[1];
            ballot.has_votes[0] = ballot.has_votes[1] = true;
        }
        size_t best = 0;
        for (size_t i = 1; i < labels->count; i++)
            if (ballot.has_votes[i] && (!ballot.has_votes[best] || scores[i] > scores[best]))
                best = i;
        md_tensor_copy_elements(run->outputs[0], row, labels, best, 1);
        md_ml_write_scores(run, 1, row, scores, labels->count);
    }
    return MD_OK;
}

const md_op_code md_tree_ops[] = {
    {"ai.onnx.ml.TreeEnsemble", infer_regressor, run_regressor},
    {"ai.onnx.ml.TreeEnsembleRegressor", infer_regressor, run_regressor},
    {"ai.onnx.ml.TreeEnsembleClassifier", infer_classifier, run_classifier},
    {0},
};
