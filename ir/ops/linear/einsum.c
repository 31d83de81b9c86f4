#include "ir/ops/linear/einsum.h"

#include "ir/infer.h"

enum { FIRST_ELLIPSIS_LABEL = MD_EINSUM_LABELS - MD_MAX_RANK };

typedef md_einsum_term term;
typedef md_einsum_equation equation;

static bool is_letter(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

static md_status add_label(term *term, int label) {
    if (term->rank == MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "a term has more than %d axes", MD_MAX_RANK);
    term->labels[term->rank++] = (uint8_t)label;
    return MD_OK;
}

static md_status add_ellipsis(term *term, int rank) {
    for (int back = rank - 1; back >= 0; back--)
        MD_TRY(add_label(term, FIRST_ELLIPSIS_LABEL + back));
    return MD_OK;
}

static md_status parse_term(md_str text, int ellipsis_rank, term *out_term) {
    size_t ellipsis = md_str_find(text, MD_STR("..."));
    *out_term = (term){0};
    for (size_t at = 0; at < text.size; at++) {
        if (at == ellipsis) {
            MD_TRY(add_ellipsis(out_term, ellipsis_rank));
            at += 2;
        } else if (is_letter(text.data[at])) {
            MD_TRY(add_label(out_term, text.data[at]));
        } else if (text.data[at] != ' ') {
            return md_error(MD_ERR_INVALID, "'%.*s' is no term", MD_STR_ARG(text));
        }
    }
    return MD_OK;
}

static md_status parse_input(md_str text, int rank, equation *equation, term *out_term) {
    MD_TRY(parse_term(text, 0, out_term));
    int ellipsis_rank = rank - out_term->rank;
    MD_TRY(parse_term(text, ellipsis_rank, out_term));
    if (out_term->rank != rank)
        return md_error(MD_ERR_INVALID, "'%.*s' does not fit rank %d", MD_STR_ARG(text), rank);
    if (ellipsis_rank > equation->ellipsis_rank)
        equation->ellipsis_rank = ellipsis_rank;
    for (int axis = 0; axis < rank; axis++)
        equation->mentions[out_term->labels[axis]]++;
    return MD_OK;
}

static md_status parse_output(md_str text, equation *equation) {
    MD_TRY(parse_term(text, equation->ellipsis_rank, &equation->output));
    bool is_taken[MD_EINSUM_LABELS] = {0};
    for (int axis = 0; axis < equation->output.rank; axis++) {
        uint8_t label = equation->output.labels[axis];
        if (is_taken[label] || equation->mentions[label] == 0)
            return md_error(MD_ERR_INVALID, "the result's '%c' is repeated, or in no input", label);
        is_taken[label] = true;
    }
    return MD_OK;
}

/* The ellipsis, then each letter that stands once, in alphabetical order. */
static md_status imply_output(equation *equation) {
    MD_TRY(add_ellipsis(&equation->output, equation->ellipsis_rank));
    for (int label = 0; label < FIRST_ELLIPSIS_LABEL; label++)
        if (equation->mentions[label] == 1)
            MD_TRY(add_label(&equation->output, label));
    return MD_OK;
}

md_status md_einsum_parse(md_arena *arena, const md_view *view, const int *ranks,
                          equation *out_equation) {
    md_str text = md_attr_string(md_view_attr(view, "equation"));
    size_t arrow = md_str_find(text, MD_STR("->"));
    md_str rest = md_str_slice(text, 0, arrow);
    size_t term_count = 1;
    for (size_t at = 0; at < rest.size; at++)
        term_count += rest.data[at] == ',';
    if (term_count != view->input_count)
        return md_error(MD_ERR_INVALID, "the equation has %zu terms for %zu inputs", term_count,
                        view->input_count);
    *out_equation = (equation){0};
    MD_NEW(arena, out_equation->inputs, term_count);
    for (size_t i = 0; i < term_count; i++)
        MD_TRY(
            parse_input(md_str_cut(&rest, ','), ranks[i], out_equation, &out_equation->inputs[i]));
    if (arrow == MD_STR_NOT_FOUND)
        return imply_output(out_equation);
    return parse_output(md_str_slice(text, arrow + 2, text.size), out_equation);
}

md_status md_infer_einsum(md_infer *infer) {
    int *ranks;
    MD_NEW(infer->scratch, ranks, infer->input_count);
    for (size_t i = 0; i < infer->input_count; i++) {
        ranks[i] = md_infer_rank(infer, i);
        if (ranks[i] == MD_RANK_UNKNOWN)
            return MD_OK;
    }
    equation equation;
    MD_TRY(md_einsum_parse(infer->scratch, infer->view, ranks, &equation));
    md_dim sizes[MD_EINSUM_LABELS];
    for (int label = 0; label < MD_EINSUM_LABELS; label++)
        sizes[label] = md_dim_of(1);
    for (size_t i = 0; i < infer->input_count; i++) {
        for (int axis = 0; axis < ranks[i]; axis++) {
            md_dim *size = &sizes[equation.inputs[i].labels[axis]];
            md_shape widened = {1, {*size}};
            MD_TRY(md_infer_broadcast(infer, &widened, 1, &md_infer_type(infer, i)->dims[axis]));
            *size = widened.dims[0];
        }
    }
    md_dim dims[MD_MAX_RANK];
    for (int axis = 0; axis < equation.output.rank; axis++)
        dims[axis] = sizes[equation.output.labels[axis]];
    return md_infer_set_shape(infer, 0, equation.output.rank, dims);
}

typedef struct operand {
    size_t strides[MD_EINSUM_LABELS]; /* Zero along a label that it lacks, or is broadcast over. */
    size_t offset;
    double *floats;
    int64_t *ints;
} operand;

/* Counts through every setting of some labels, and keeps the operands' offsets in step. */
typedef struct contraction {
    operand *operands;
    size_t operand_count;
    size_t sizes[MD_EINSUM_LABELS], positions[MD_EINSUM_LABELS];
    uint8_t summed[MD_EINSUM_LABELS];
    int summed_count;
} contraction;

/* False once it has wrapped around to where it started. */
static bool advance(contraction *sum, const uint8_t *labels, int count) {
    for (int i = count - 1; i >= 0; i--) {
        uint8_t label = labels[i];
        bool wraps = ++sum->positions[label] == sum->sizes[label];
        for (operand *at = sum->operands; at < sum->operands + sum->operand_count; at++)
            at->offset += at->strides[label] - (wraps ? sum->sizes[label] * at->strides[label] : 0);
        if (!wraps)
            return true;
        sum->positions[label] = 0;
    }
    return false;
}

static double sum_floats(contraction *sum) {
    double total = 0;
    do {
        double product = 1;
        for (size_t i = 0; i < sum->operand_count; i++)
            product *= sum->operands[i].floats[sum->operands[i].offset];
        total += product;
    } while (advance(sum, sum->summed, sum->summed_count));
    return total;
}

static int64_t sum_ints(contraction *sum) {
    uint64_t total = 0;
    do {
        uint64_t product = 1;
        for (size_t i = 0; i < sum->operand_count; i++)
            product *= (uint64_t)sum->operands[i].ints[sum->operands[i].offset];
        total += product;
    } while (advance(sum, sum->summed, sum->summed_count));
    return (int64_t)total;
}

static md_status add_operand(md_run *run, const md_tensor *tensor, const term *term,
                             contraction *sum) {
    operand *operand = &sum->operands[sum->operand_count++];
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (tensor->dims[axis] == 1)
            continue;
        sum->sizes[term->labels[axis]] = (size_t)tensor->dims[axis];
        operand->strides[term->labels[axis]] += md_tensor_span(tensor, axis + 1, tensor->rank);
    }
    if (md_dtype_is_float(tensor->dtype))
        return md_run_doubles(run, tensor, &operand->floats);
    return md_run_ints(run, tensor, &operand->ints);
}

md_status md_run_einsum(md_run *run) {
    int *ranks;
    MD_NEW(run->scratch, ranks, run->input_count);
    for (size_t i = 0; i < run->input_count; i++) {
        if (run->inputs[i]->count == 0)
            return MD_OK;
        ranks[i] = run->inputs[i]->rank;
    }
    equation equation;
    MD_TRY(md_einsum_parse(run->scratch, run->view, ranks, &equation));
    contraction sum = {0};
    MD_NEW(run->scratch, sum.operands, run->input_count);
    for (int label = 0; label < MD_EINSUM_LABELS; label++)
        sum.sizes[label] = 1;
    for (size_t i = 0; i < run->input_count; i++)
        MD_TRY(add_operand(run, run->inputs[i], &equation.inputs[i], &sum));
    for (int label = 0; label < MD_EINSUM_LABELS; label++)
        if (sum.sizes[label] > 1 &&
            !memchr(equation.output.labels, label, (size_t)equation.output.rank))
            sum.summed[sum.summed_count++] = (uint8_t)label;

    md_tensor *y = run->outputs[0];
    double steps = (double)y->count * (double)run->input_count;
    for (int i = 0; i < sum.summed_count; i++)
        steps *= (double)sum.sizes[sum.summed[i]];
    MD_TRY(md_run_spend(run, steps / 4));
    for (size_t i = 0; i < y->count; i++) {
        if (md_dtype_is_float(y->dtype))
            md_tensor_set_float(y, i, sum_floats(&sum));
        else
            md_tensor_set_int(y, i, sum_ints(&sum));
        advance(&sum, equation.output.labels, equation.output.rank);
    }
    return MD_OK;
}
