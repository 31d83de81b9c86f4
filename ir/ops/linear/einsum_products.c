/* Einsum as transposes, sums and matrix products, taking its operands from the left. */
#include "ir/ops/linear/einsum.h"

/* A value whose axes, but for those of size 1, have these labels. */
typedef struct factor {
    md_value *value;
    md_einsum_term term;
} factor;

typedef struct contraction {
    md_builder *builder;
    int64_t sizes[MD_EINSUM_LABELS];
    /* By the result, and by the operands that have not been taken yet. */
    size_t needs[MD_EINSUM_LABELS];
} contraction;

static int place_of(const md_einsum_term *term, int label) {
    for (int axis = 0; axis < term->rank; axis++)
        if (term->labels[axis] == label)
            return axis;
    return -1;
}

static md_status apply(contraction *all, const char *term, const int64_t *items, int count,
                       md_value **value) {
    md_value *operands[] = {*value, NULL};
    MD_TRY(md_builder_ints(all->builder, items, (size_t)count, &operands[1]));
    return md_builder_term(all->builder, term, "x items", operands, value);
}

/* Puts the axes in the order of `wanted`, and sums those that it lacks. */
static md_status arrange(contraction *all, factor *factor, const md_einsum_term *wanted) {
    const md_einsum_term *own = &factor->term;
    int64_t sizes[MD_MAX_RANK], summed[MD_MAX_RANK], order[MD_MAX_RANK];
    int summed_count = 0, count = 0;
    for (int axis = 0; axis < own->rank; axis++) {
        sizes[axis] = all->sizes[own->labels[axis]];
        if (place_of(wanted, own->labels[axis]) < 0)
            order[count++] = summed[summed_count++] = axis;
    }
    for (int i = 0; i < wanted->rank; i++)
        if (place_of(own, wanted->labels[i]) >= 0)
            order[count++] = place_of(own, wanted->labels[i]);
    MD_TRY(apply(all, "Reshape(x, items)", sizes, own->rank, &factor->value));
    if (summed_count > 0)
        MD_TRY(apply(all, "ReduceSum(x, items)", summed, summed_count, &factor->value));
    return count > 1 ? apply(all, "Transpose(x, perm=values(items))", order, count, &factor->value)
                     : MD_OK;
}

/* Appends the labels of `from` that `other` has or lacks, and that are needed later or are not.
 * Gives the product of their sizes. */
static int64_t append(const contraction *all, md_einsum_term *term, const md_einsum_term *from,
                      const md_einsum_term *other, bool is_shared, bool is_needed) {
    int64_t size = 1;
    for (int axis = 0; axis < from->rank; axis++) {
        uint8_t label = from->labels[axis];
        if ((place_of(other, label) >= 0) != is_shared || (all->needs[label] > 0) != is_needed)
            continue;
        term->labels[term->rank++] = label;
        size *= all->sizes[label];
    }
    return size;
}

static md_status multiply(contraction *all, factor *a, factor *b) {
    md_einsum_term left = {0};
    if (a->term.rank + b->term.rank > MD_MAX_RANK)
        return md_error(MD_ERR_UNSUPPORTED, "a product would have too many axes");
    int64_t batch = append(all, &left, &a->term, &b->term, true, true);
    md_einsum_term right = left;
    int64_t rows = append(all, &left, &a->term, &b->term, false, true);
    md_einsum_term result = left;
    int64_t depth = append(all, &left, &a->term, &b->term, true, false);
    append(all, &right, &a->term, &b->term, true, false);
    int64_t columns = append(all, &right, &b->term, &a->term, false, true);
    append(all, &result, &b->term, &a->term, false, true);
    const int64_t shapes[2][3] = {{batch, rows, depth}, {batch, depth, columns}};
    int first = batch == 1; /* A plain matrix of weights can be packed. */
    MD_TRY(arrange(all, a, &left));
    MD_TRY(arrange(all, b, &right));
    MD_TRY(apply(all, "Reshape(x, items)", shapes[0] + first, 3 - first, &a->value));
    MD_TRY(apply(all, "Reshape(x, items)", shapes[1] + first, 3 - first, &b->value));
    a->term = result;
    return md_builder_term(all->builder, depth == 1 ? "Mul(a, b)" : "MatMul(a, b)", "a b",
                           (md_value *[]){a->value, b->value}, &a->value);
}

static md_status read_factor(contraction *all, md_value *value, const md_einsum_term *term,
                             factor *out_factor) {
    *out_factor = (factor){value};
    for (int axis = 0; axis < term->rank; axis++) {
        uint8_t label = term->labels[axis];
        md_dim size = value->fact.type->dims[axis];
        if (!md_dim_is_constant(size) || place_of(term, label) != axis)
            return md_error(MD_ERR_UNSUPPORTED, "a size is not known, or it takes a diagonal");
        if (size.value == 1)
            continue;
        all->sizes[label] = size.value;
        all->needs[label]++;
        out_factor->term.labels[out_factor->term.rank++] = label;
    }
    return MD_OK;
}

md_status md_einsum_build_products(md_builder *builder, const md_view *view, md_value **out_value) {
    int *ranks;
    factor *factors;
    md_einsum_equation equation;
    contraction all = {builder};
    if (!md_dtype_is_float(view->inputs[0]->fact.type->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "it sums integers");
    MD_NEW(builder->arena, ranks, view->input_count);
    MD_NEW(builder->arena, factors, view->input_count);
    for (size_t i = 0; i < view->input_count; i++)
        ranks[i] = view->inputs[i]->fact.type->rank;
    MD_TRY(md_einsum_parse(builder->arena, view, ranks, &equation));
    for (size_t i = 0; i < view->input_count; i++)
        MD_TRY(read_factor(&all, view->inputs[i], &equation.inputs[i], &factors[i]));
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < equation.output.rank; axis++) {
        uint8_t label = equation.output.labels[axis];
        dims[axis] = all.needs[label] ? all.sizes[label] : 1;
        all.needs[label]++;
    }
    for (size_t i = 0; i < view->input_count; i++) {
        for (int axis = 0; axis < factors[i].term.rank; axis++)
            all.needs[factors[i].term.labels[axis]]--;
        if (i > 0)
            MD_TRY(multiply(&all, &factors[0], &factors[i]));
    }
    MD_TRY(arrange(&all, &factors[0], &equation.output));
    *out_value = factors[0].value;
    return apply(&all, "Reshape(x, items)", dims, equation.output.rank, out_value);
}
