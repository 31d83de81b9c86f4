/* Linear models and support vector machines. */
#include "ir/ops/families.h"
#include "ir/ops/ml/ml.h"

#include <math.h>

/* A list of `count` numbers. One that is optional and absent is zeros. */
static md_status read_numbers(md_run *run, const char *name, size_t count, bool is_optional,
                              double **out_numbers) {
    const md_tensor *list;
    MD_TRY(md_ml_list(run->scratch, run->view, name, &list));
    if (list->count != count && !(is_optional && list->count == 0))
        return md_error(MD_ERR_INVALID, "%s has %zu values, and needs %zu", name, list->count,
                        count);
    MD_NEW(run->scratch, *out_numbers, count);
    md_tensor_read_doubles(list, 0, list->count, *out_numbers);
    return MD_OK;
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void write_best_label(md_run *run, size_t row, const md_tensor *labels,
                             const double *merits) {
    size_t best = 0;
    for (size_t i = 1; i < labels->count; i++)
        best = merits[i] > merits[best] ? i : best;
    md_tensor_copy_elements(run->outputs[0], row, labels, best, 1);
}

/* `labels` is NULL for a regressor. */
static md_status run_linear(md_run *run, const md_tensor *labels, size_t count) {
    size_t width = md_ml_feature_count(run->inputs[0]);
    double *features;
    double *coefficients;
    double *intercepts;
    double *scores;
    MD_TRY(md_run_doubles(run, run->inputs[0], &features));
    MD_TRY(read_numbers(run, "coefficients", count * width, false, &coefficients));
    MD_TRY(read_numbers(run, "intercepts", count, true, &intercepts));
    MD_NEW(run->scratch, scores, count);
    MD_TRY(md_run_spend(run, (double)run->inputs[0]->count * (double)count / 8));
    for (size_t row = 0; row < (size_t)run->outputs[0]->dims[0]; row++) {
        for (size_t i = 0; i < count; i++)
            scores[i] =
                intercepts[i] + dot(features + row * width, coefficients + i * width, width);
        if (labels)
            write_best_label(run, row, labels, scores);
        md_ml_write_scores(run, labels ? 1 : 0, row, scores, count);
    }
    return MD_OK;
}

static md_status infer_linear_regressor(md_infer *infer) {
    return md_ml_infer_scores(infer, md_infer_int(infer, "targets"));
}

static md_status run_linear_regressor(md_run *run) {
    return run_linear(run, NULL, (size_t)run->outputs[0]->dims[1]);
}

static md_status infer_linear_classifier(md_infer *infer) {
    const md_tensor *labels;
    MD_TRY(md_ml_labels(infer->scratch, infer->view, &labels));
    return md_ml_infer_classes(infer, labels, labels->count);
}

static md_status run_linear_classifier(md_run *run) {
    const md_tensor *labels;
    MD_TRY(md_ml_labels(run->scratch, run->view, &labels));
    return run_linear(run, labels, labels->count);
}

typedef struct machine {
    size_t width, vector_count;
    double *features, *vectors, *parameters;
    double *similarities; /* Of the row at hand to each support vector. */
} machine;

static md_status start_machine(md_run *run, size_t vector_count, machine *out) {
    *out = (machine){md_ml_feature_count(run->inputs[0]), vector_count};
    if (vector_count > INT32_MAX)
        return md_error(MD_ERR_INVALID, "the number of support vectors is out of range");
    MD_TRY(read_numbers(run, "support_vectors", vector_count * out->width, false, &out->vectors));
    MD_TRY(read_numbers(run, "kernel_params", 3, true, &out->parameters));
    MD_TRY(md_run_spend(run, (double)run->inputs[0]->count * (double)vector_count));
    MD_NEW(run->scratch, out->similarities, vector_count);
    return md_run_doubles(run, run->inputs[0], &out->features);
}

static double similarity(const md_run *run, const machine *machine, const double *a,
                         const double *b) {
    enum { GAMMA, OFFSET, DEGREE };
    const double *parameters = machine->parameters;
    if (md_run_attr_is(run, "kernel_type", "RBF")) {
        double distance = 0;
        for (size_t i = 0; i < machine->width; i++)
            distance += (a[i] - b[i]) * (a[i] - b[i]);
        return exp(-parameters[GAMMA] * distance);
    }
    double product = dot(a, b, machine->width);
    if (md_run_attr_is(run, "kernel_type", "LINEAR"))
        return product;
    product = parameters[GAMMA] * product + parameters[OFFSET];
    return md_run_attr_is(run, "kernel_type", "POLY") ? pow(product, parameters[DEGREE])
                                                      : tanh(product);
}

static void compare_row(const md_run *run, const machine *machine, size_t row) {
    for (size_t i = 0; i < machine->vector_count; i++)
        machine->similarities[i] =
            similarity(run, machine, machine->features + row * machine->width,
                       machine->vectors + i * machine->width);
}

static md_status infer_svm_regressor(md_infer *infer) {
    return md_ml_infer_scores(infer, 1);
}

/* Without support vectors, the coefficients weigh the features themselves. */
static md_status run_svm_regressor(md_run *run) {
    machine machine;
    MD_TRY(start_machine(run, (size_t)md_run_int(run, "n_supports"), &machine));
    size_t count = machine.vector_count ? machine.vector_count : machine.width;
    double *coefficients;
    double *offset;
    MD_TRY(read_numbers(run, "coefficients", count, false, &coefficients));
    MD_TRY(read_numbers(run, "rho", 1, false, &offset));
    for (size_t row = 0; row < run->outputs[0]->count; row++) {
        compare_row(run, &machine, row);
        const double *terms =
            machine.vector_count ? machine.similarities : machine.features + row * count;
        double score = dot(terms, coefficients, count) + *offset;
        if (md_run_int(run, "one_class"))
            score = score > 0 ? 1 : -1;
        md_ml_write_scores(run, 0, row, &score, 1);
    }
    return MD_OK;
}

static bool gives_probabilities(const md_view *view) {
    return md_attr_count(md_view_attr(view, "prob_a"), MD_ATTR_FLOAT) > 0;
}

/* A probability for each class, or else a score for each pair. One pair gives two scores. */
static md_status infer_svm_classifier(md_infer *infer) {
    const md_tensor *labels;
    MD_TRY(md_ml_labels(infer->scratch, infer->view, &labels));
    size_t count = labels->count;
    bool has_vectors =
        md_attr_count(md_view_attr(infer->view, "vectors_per_class"), MD_ATTR_INT) > 0;
    bool is_by_pair = has_vectors && count > 2 && !gives_probabilities(infer->view);
    return md_ml_infer_classes(infer, labels, is_by_pair ? count * (count - 1) / 2 : count);
}

/* One machine for each pair of classes, laid out as in LIBSVM. */
typedef struct tournament {
    machine machine;
    size_t class_count, pair_count;
    size_t *starts; /* Of each class's support vectors, and their end. */
    double *coefficients, *offsets, *slopes, *shifts;
    double *votes, *scores;
    double *chances; /* [i][j]: that class i beats class j. */
    double *probabilities, *products;
} tournament;

static md_status start_tournament(md_run *run, size_t count, tournament *out) {
    const md_attr *sizes = md_view_attr(run->view, "vectors_per_class");
    if (count < 2 || md_attr_count(sizes, MD_ATTR_INT) != count)
        return md_error(MD_ERR_UNSUPPORTED,
                        "it needs support vectors for each of two or more classes");
    *out = (tournament){.class_count = count, .pair_count = count * (count - 1) / 2};
    MD_NEW(run->scratch, out->starts, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (sizes->ints[i] < 0 || sizes->ints[i] > INT32_MAX)
            return md_error(MD_ERR_INVALID, "vectors_per_class holds a number out of range");
        out->starts[i + 1] = out->starts[i] + (size_t)sizes->ints[i];
    }
    MD_TRY(start_machine(run, out->starts[count], &out->machine));
    MD_TRY(read_numbers(run, "coefficients", (count - 1) * out->starts[count], false,
                        &out->coefficients));
    MD_TRY(read_numbers(run, "rho", out->pair_count, false, &out->offsets));
    MD_TRY(read_numbers(run, "prob_a", out->pair_count, true, &out->slopes));
    MD_TRY(read_numbers(run, "prob_b", out->pair_count, true, &out->shifts));
    MD_NEW(run->scratch, out->votes, count);
    MD_NEW(run->scratch, out->scores, out->pair_count + 1);
    MD_NEW(run->scratch, out->chances, count * count);
    MD_NEW(run->scratch, out->probabilities, count);
    MD_NEW(run->scratch, out->products, count);
    return MD_OK;
}

static double support(const tournament *all, size_t own, size_t other) {
    size_t start = all->starts[own];
    const double *row = all->coefficients + (other - (other > own)) * all->machine.vector_count;
    return dot(row + start, all->machine.similarities + start, all->starts[own + 1] - start);
}

static void play_pairs(const tournament *all) {
    const double least_chance = 1e-7;
    size_t count = all->class_count;
    memset(all->votes, 0, count * sizeof *all->votes);
    for (size_t i = 0, pair = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++, pair++) {
            double score = all->scores[pair] =
                support(all, i, j) + support(all, j, i) + all->offsets[pair];
            all->votes[score > 0 ? i : j]++;
            double chance = 1 / (1 + exp(score * all->slopes[pair] + all->shifts[pair]));
            all->chances[i * count + j] = fmin(fmax(chance, least_chance), 1 - least_chance);
            all->chances[j * count + i] = 1 - all->chances[i * count + j];
        }
    }
}

static double coupling(const tournament *all, size_t i, size_t j) {
    size_t count = all->class_count;
    if (i != j)
        return -all->chances[i * count + j] * all->chances[j * count + i];
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += all->chances[k * count + i] * all->chances[k * count + i];
    return sum;
}

/* Sets the products Qp, and gives p'Qp. */
static double apply_coupling(const tournament *all) {
    for (size_t i = 0; i < all->class_count; i++) {
        all->products[i] = 0;
        for (size_t j = 0; j < all->class_count; j++)
            all->products[i] += coupling(all, i, j) * all->probabilities[j];
    }
    return dot(all->products, all->probabilities, all->class_count);
}

/* Wu, Lin and Weng's second method. It stops where LIBSVM does, which shows in the result. */
static void couple_pairs(const tournament *all) {
    size_t count = all->class_count;
    for (size_t i = 0; i < count; i++)
        all->probabilities[i] = 1 / (double)count;
    for (int sweep = 0; sweep < 100; sweep++) {
        double level = apply_coupling(all);
        double error = 0;
        for (size_t i = 0; i < count; i++)
            error = fmax(error, fabs(all->products[i] - level));
        if (error < 0.005 / (double)count)
            return;
        for (size_t i = 0; i < count; i++) {
            level = apply_coupling(all);
            double change = (level - all->products[i]) / coupling(all, i, i);
            all->probabilities[i] += change;
            for (size_t j = 0; j < count; j++)
                all->probabilities[j] /= 1 + change;
        }
    }
}

static md_status run_svm_classifier(md_run *run) {
    const md_tensor *labels;
    tournament all = {0};
    MD_TRY(md_ml_labels(run->scratch, run->view, &labels));
    MD_TRY(start_tournament(run, labels->count, &all));
    double terms = (double)labels->count * (double)(labels->count + all.machine.vector_count);
    MD_TRY(md_run_spend(run, (double)run->outputs[0]->count * terms));
    for (size_t row = 0; row < run->outputs[0]->count; row++) {
        compare_row(run, &all.machine, row);
        play_pairs(&all);
        write_best_label(run, row, labels, all.votes);
        if (gives_probabilities(run->view)) {
            couple_pairs(&all);
            md_ml_write_scores(run, 1, row, all.probabilities, labels->count);
        } else if (all.pair_count == 1) {
            md_ml_write_scores(run, 1, row, (double[]){-all.scores[0], all.scores[0]}, 2);
        } else {
            md_ml_write_scores(run, 1, row, all.scores, all.pair_count);
        }
    }
    return MD_OK;
}

const md_op_code md_margin_ops[] = {
    {"ai.onnx.ml.LinearRegressor", infer_linear_regressor, run_linear_regressor},
    {"ai.onnx.ml.LinearClassifier", infer_linear_classifier, run_linear_classifier},
    {"ai.onnx.ml.SVMRegressor", infer_svm_regressor, run_svm_regressor},
    {"ai.onnx.ml.SVMClassifier", infer_svm_classifier, run_svm_classifier},
    {0},
};
