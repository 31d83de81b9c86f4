/* What an operator's `infer` reads and writes. */
#include "ir/infer.h"

#include <inttypes.h>

md_dim md_infer_dim(const md_infer *infer, size_t index, int axis) {
    const md_type *type = md_infer_type(infer, index);
    if (type->rank <= 0 || axis < -type->rank || axis >= type->rank)
        return md_dim_unknown();
    return type->dims[md_axis_of(axis, type->rank)];
}

void md_infer_shape(const md_infer *infer, size_t index, md_shape *out_shape) {
    const md_type *type = md_infer_type(infer, index);
    out_shape->rank = type->rank;
    for (int axis = 0; axis < type->rank; axis++)
        out_shape->dims[axis] = type->dims[axis];
}

md_dim md_infer_count(const md_infer *infer, size_t index) {
    const md_type *type = md_infer_type(infer, index);
    if (type->rank == MD_RANK_UNKNOWN)
        return md_dim_unknown();
    return md_dim_product(infer->dims, type->dims, (size_t)type->rank);
}

md_status md_infer_tensor(md_infer *infer, size_t index, const md_tensor **out_tensor) {
    const md_tensor *tensor = md_infer_has(infer, index) ? infer->inputs[index]->tensor : NULL;
    *out_tensor = NULL;
    /* A few bytes can declare a sparse tensor of any size. */
    if (!tensor || (tensor->encoding == MD_ENCODING_SPARSE && tensor->count > MD_SMALL_TENSOR))
        return MD_OK;
    return md_tensor_load(infer->scratch, tensor, out_tensor);
}

static bool holds_integers(md_dtype dtype) {
    return md_dtype_is_integer(dtype) || dtype == MD_BOOL;
}

static md_dim element_of(const md_tensor *tensor, size_t index) {
    int64_t value = md_tensor_int(tensor, index);
    return tensor->dtype == MD_UINT64 && value < 0 ? md_dim_unknown() : md_dim_of(value);
}

md_status md_infer_elements(md_infer *infer, size_t index, md_elements *out_elements) {
    const md_type *type = md_infer_type(infer, index);
    const md_tensor *tensor = NULL;
    int64_t count;
    *out_elements = (md_elements){0};
    if (holds_integers(type->dtype))
        MD_TRY(md_infer_tensor(infer, index, &tensor));
    if (!md_type_count(type, &count) || (!tensor && count > MD_MOST_ELEMENTS))
        return MD_OK;
    const md_dim *items = infer->inputs[index]->elements;
    if (tensor || !items) {
        md_dim *made;
        MD_NEW(infer->scratch, made, (size_t)count);
        for (size_t i = 0; i < (size_t)count; i++)
            made[i] = tensor ? element_of(tensor, i) : md_dim_unknown();
        items = made;
    }
    *out_elements = (md_elements){true, true, (size_t)count, items};
    for (size_t i = 0; i < (size_t)count; i++)
        out_elements->is_constant = out_elements->is_constant && md_dim_is_constant(items[i]);
    return MD_OK;
}

md_status md_infer_scalar(md_infer *infer, size_t index, md_dim absent, md_dim *out_value) {
    int64_t count;
    if (md_type_count(md_infer_type(infer, index), &count) && count != 1)
        return md_error(MD_ERR_INVALID, "input %zu must have one element, and has %" PRId64, index,
                        count);
    md_elements elements;
    MD_TRY(md_infer_elements(infer, index, &elements));
    *out_value = md_infer_has(infer, index) ? md_dim_unknown() : absent;
    if (elements.is_known)
        *out_value = elements.items[0];
    return MD_OK;
}

md_status md_infer_expect_rank(const md_infer *infer, size_t index, int least, int most) {
    int rank = md_infer_rank(infer, index);
    if (rank == MD_RANK_UNKNOWN || (rank >= least && rank <= most))
        return MD_OK;
    const char *bound = least == most ? "" : rank < least ? "at least " : "at most ";
    return md_error(MD_ERR_INVALID, "input %zu has rank %d, and needs %s%d", index, rank, bound,
                    rank < least ? least : most);
}

static void print_shape(md_text *text, int rank, const md_dim *dims) {
    md_text_add_char(text, '[');
    for (int axis = 0; axis < rank; axis++) {
        md_text_add(text, axis ? ", " : "");
        md_dim_print(text, dims[axis]);
    }
    md_text_add_char(text, ']');
}

static md_status shapes_clash(const md_infer *infer, int rank, const md_dim *dims,
                              const char *relation, int other_rank, const md_dim *other_dims) {
    md_text *text;
    MD_TRY(md_text_create(infer->scratch, &text));
    print_shape(text, rank, dims);
    md_text_format(text, " %s ", relation);
    print_shape(text, other_rank, other_dims);
    MD_TRY(md_text_status(text));
    return md_error(MD_ERR_INVALID, "shape %s", text->data);
}

md_status md_infer_expect_shape(const md_infer *infer, size_t index, int rank, const md_dim *dims) {
    const md_type *type = md_infer_type(infer, index);
    if (type->rank == MD_RANK_UNKNOWN || rank == MD_RANK_UNKNOWN)
        return MD_OK;
    bool fits = type->rank == rank;
    for (int axis = 0; fits && axis < rank; axis++)
        fits = !md_dim_differs(infer->dims, type->dims[axis], dims[axis]);
    if (!fits)
        MD_TRY_IN(shapes_clash(infer, type->rank, type->dims, "should be", rank, dims), "input %zu",
                  index);
    return MD_OK;
}

static bool cannot_stretch(const md_infer *infer, md_dim from, md_dim to) {
    return md_dim_differs(infer->dims, from, to) && md_dim_differs(infer->dims, from, md_dim_of(1));
}

md_status md_infer_expect_broadcast(const md_infer *infer, size_t index, int rank,
                                    const md_dim *dims) {
    const md_type *type = md_infer_type(infer, index);
    if (type->rank == MD_RANK_UNKNOWN || rank == MD_RANK_UNKNOWN)
        return MD_OK;
    bool fits = type->rank <= rank;
    for (int axis = 0; fits && axis < type->rank; axis++)
        fits = !cannot_stretch(infer, type->dims[axis], dims[axis + rank - type->rank]);
    if (!fits)
        MD_TRY_IN(shapes_clash(infer, type->rank, type->dims, "does not broadcast to", rank, dims),
                  "input %zu", index);
    return MD_OK;
}

md_status md_infer_agree(const md_infer *infer, const char *what, md_dim *size, md_dim other) {
    if (md_dim_differs(infer->dims, *size, other)) {
        md_text *text;
        MD_TRY(md_text_create(infer->scratch, &text));
        md_dim_print(text, *size);
        md_text_add(text, " and ");
        md_dim_print(text, other);
        MD_TRY(md_text_status(text));
        return md_error(MD_ERR_INVALID, "the %s differ: %s", what, text->data);
    }
    if (md_dim_is_unknown(*size) || md_dim_is_constant(other) ||
        (!md_dim_is_expressible(*size) && md_dim_is_expressible(other)))
        *size = other;
    return MD_OK;
}

md_status md_infer_broadcast(const md_infer *infer, md_shape *shape, int rank, const md_dim *dims) {
    if (shape->rank == MD_RANK_UNKNOWN || rank == MD_RANK_UNKNOWN) {
        shape->rank = MD_RANK_UNKNOWN;
        return MD_OK;
    }
    for (int back = 1; back <= rank && back <= shape->rank; back++) {
        md_dim a = shape->dims[shape->rank - back], b = dims[rank - back];
        if (cannot_stretch(infer, a, b) && cannot_stretch(infer, b, a))
            return shapes_clash(infer, shape->rank, shape->dims, "does not broadcast with", rank,
                                dims);
    }
    int widest = rank > shape->rank ? rank : shape->rank;
    for (int back = 1; back <= widest; back++) {
        md_dim a = back <= shape->rank ? shape->dims[shape->rank - back] : md_dim_of(1);
        md_dim b = back <= rank ? dims[rank - back] : md_dim_of(1);
        shape->dims[widest - back] = md_dim_broadcast(infer->dims, a, b);
    }
    shape->rank = widest;
    return MD_OK;
}

md_status md_axis_resolve(int64_t axis, int rank, int *out_axis) {
    if (axis < -rank || axis >= rank)
        return md_error(MD_ERR_INVALID, "axis %" PRId64 " is outside rank %d", axis, rank);
    *out_axis = md_axis_of(axis, rank);
    return MD_OK;
}

static bool has_dims(const md_type *type, int rank, const md_dim *dims) {
    bool is_same = type->rank == rank && (dims || rank <= 0);
    for (int axis = 0; is_same && axis < rank; axis++)
        is_same = md_dim_equal(type->dims[axis], dims[axis]);
    return is_same;
}

static md_status set_tensor(md_infer *infer, size_t index, md_dtype dtype, int rank,
                            const md_dim *dims) {
    /* Most outputs have the type of the first input, and can share it. */
    const md_type *first = md_infer_type(infer, 0);
    if (first->kind != MD_TYPE_TENSOR || first->dtype != dtype || !has_dims(first, rank, dims))
        return md_type_tensor(infer->arena, dtype, rank, dims, &infer->outputs[index].type);
    infer->outputs[index].type = first;
    return MD_OK;
}

md_status md_infer_set_shape(md_infer *infer, size_t index, int rank, const md_dim *dims) {
    if (index >= infer->output_count)
        return MD_OK;
    for (int axis = 0; dims && axis < rank && rank <= MD_MAX_RANK; axis++) {
        if (md_dim_is_constant(dims[axis]) && dims[axis].value < 0)
            return md_error(MD_ERR_INVALID, "axis %d of output %zu would have size %" PRId64, axis,
                            index, dims[axis].value);
    }
    return set_tensor(infer, index, infer->outputs[index].type->dtype, rank, dims);
}

md_status md_infer_copy_shape(md_infer *infer, size_t index, size_t input_index) {
    const md_type *type = md_infer_type(infer, input_index);
    return md_infer_set_shape(infer, index, type->rank, type->dims);
}

md_status md_infer_set_dtype(md_infer *infer, size_t index, md_dtype dtype) {
    if (index >= infer->output_count)
        return MD_OK;
    const md_type *type = infer->outputs[index].type;
    return set_tensor(infer, index, dtype, type->rank, type->dims);
}

md_status md_infer_set_dtype_of_code(md_infer *infer, size_t index, int64_t code) {
    if (!md_dtype_of_code(code))
        return md_error(MD_ERR_INVALID, "%" PRId64 " is not the number of a data type", code);
    return md_infer_set_dtype(infer, index, md_dtype_of_code(code));
}

void md_infer_set_type(md_infer *infer, size_t index, const md_type *type) {
    if (index < infer->output_count)
        infer->outputs[index].type = type;
}

bool md_infer_follows(const md_infer *infer, size_t index, size_t *out_count) {
    int64_t count;
    if (index >= infer->output_count || !holds_integers(infer->outputs[index].type->dtype) ||
        !md_type_count(infer->outputs[index].type, &count))
        return false;
    *out_count = (size_t)count;
    return count > 0 && count <= MD_MOST_ELEMENTS;
}

/* A formula is taken to fit in 32 bits, since TensorFlow's graphs keep their sizes in int32. */
static bool fits(const md_infer *infer, md_dtype dtype, md_dim dim) {
    if (md_dim_is_constant(dim))
        return (double)dim.value >= md_dtype_lowest(dtype) &&
               (double)dim.value <= md_dtype_highest(dtype);
    if (md_dim_is_unknown(dim))
        return false;
    if (dtype == MD_BOOL)
        return md_dim_at_most(infer->dims, md_dim_of(0), dim) &&
               md_dim_at_most(infer->dims, dim, md_dim_of(1));
    return dtype == MD_INT64 || dtype == MD_INT32;
}

md_status md_infer_set_elements(md_infer *infer, size_t index, const md_dim *items) {
    size_t count;
    if (!md_infer_follows(infer, index, &count))
        return MD_OK;
    md_fact *fact = &infer->outputs[index];
    md_dim kept[MD_MOST_ELEMENTS];
    bool knows_any = false;
    for (size_t i = 0; i < count; i++) {
        bool is_kept = fits(infer, fact->type->dtype, items[i]);
        kept[i] = is_kept ? items[i] : md_dim_unknown();
        knows_any = knows_any || is_kept;
    }
    if (knows_any)
        MD_NEED(fact->elements = md_arena_copy(infer->arena, kept, count, sizeof *kept));
    return MD_OK;
}

md_status md_infer_same_shape(md_infer *infer) {
    return md_infer_copy_shape(infer, 0, 0);
}
