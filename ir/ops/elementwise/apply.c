/* Applies a function of one or two numbers to tensors, and to the elements that inference follows.
 */
#include "ir/ops/elementwise/elementwise.h"
#include "ir/ops/strided.h"

static size_t batch_size(size_t left) {
    return left < MD_ELEMENT_BATCH ? left : MD_ELEMENT_BATCH;
}

md_status md_infer_unary(md_infer *infer) {
    const md_unary *unary = infer->view->def->code->detail;
    size_t count;
    MD_TRY(md_infer_same_shape(infer));
    if (!unary->symbolic || !md_infer_follows(infer, 0, &count))
        return MD_OK;
    md_dim items[MD_MOST_ELEMENTS];
    MD_TRY(md_infer_broadcast_elements(infer, 0, count, items));
    for (size_t i = 0; i < count; i++)
        items[i] = unary->symbolic(infer->dims, items[i]);
    return md_infer_set_elements(infer, 0, items);
}

md_status md_run_unary(md_run *run) {
    const md_unary *unary = run->view->def->code->detail;
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    if (unary->integer && !md_dtype_is_float(x->dtype)) {
        for (size_t i = 0; i < x->count; i++)
            md_tensor_set_int(y, i, unary->integer(md_tensor_int(x, i), x->dtype));
        return MD_OK;
    }
    double first = unary->parameters[0] ? md_run_float(run, unary->parameters[0]) : 0;
    double second = unary->parameters[1] ? md_run_float(run, unary->parameters[1]) : 0;
    double values[MD_ELEMENT_BATCH];
    for (size_t start = 0; start < x->count; start += MD_ELEMENT_BATCH) {
        size_t count = batch_size(x->count - start);
        md_tensor_read_doubles(x, start, count, values);
        for (size_t i = 0; i < count; i++)
            values[i] =
                unary->plain ? unary->plain(values[i]) : unary->tuned(values[i], first, second);
        md_tensor_write_doubles(y, start, count, values);
    }
    return MD_OK;
}

/* Before opset 7, B may line up with an axis of A, and not with A's end. That is NumPy's rule
 * once B has this many more axes of size 1. */
static md_status count_trailing_axes(const md_view *view, int a_rank, int b_rank, int *out_count) {
    *out_count = 0;
    if (view->is_current || view->version >= 7 || view->input_count != 2 || a_rank <= b_rank ||
        b_rank <= 0)
        return MD_OK;
    const md_attr *axis = md_view_attr(view, "axis");
    bool is_slope = md_str_is(view->def->name, "onnx.PRelu");
    if (is_slope ? b_rank != 1 : !axis)
        return MD_OK;
    int start;
    MD_TRY(md_axis_resolve(md_attr_int(axis, 1), a_rank, &start));
    if (start + b_rank > a_rank)
        return md_error(MD_ERR_INVALID, "B has rank %d, and does not fit rank %d from axis %d",
                        b_rank, a_rank, start);
    *out_count = a_rank - start - b_rank;
    return MD_OK;
}

md_status md_infer_broadcast_inputs(md_infer *infer) {
    md_shape shape, other;
    md_infer_shape(infer, 0, &shape);
    for (size_t i = 1; i < infer->input_count; i++) {
        int trailing;
        md_infer_shape(infer, i, &other);
        MD_TRY(count_trailing_axes(infer->view, shape.rank, other.rank, &trailing));
        while (trailing-- > 0)
            other.dims[other.rank++] = md_dim_of(1);
        MD_TRY(md_infer_broadcast(infer, &shape, other.rank, other.dims));
    }
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

md_status md_infer_broadcast_elements(md_infer *infer, size_t index, size_t count,
                                      md_dim *out_items) {
    const md_type *whole = infer->outputs[0].type, *part = md_infer_type(infer, index);
    md_elements elements;
    MD_TRY(md_infer_elements(infer, index, &elements));
    for (size_t i = 0; i < count; i++) {
        int64_t rest = (int64_t)i, place = 0, stride = 1;
        for (int back = 1; elements.is_known && back <= part->rank; back++) {
            int64_t size = part->dims[part->rank - back].value;
            place += rest % size * stride;
            stride *= size;
            rest /= whole->dims[whole->rank - back].value;
        }
        out_items[i] = elements.is_known ? elements.items[place] : md_dim_unknown();
    }
    return MD_OK;
}

static const md_binary *binary_of(const md_view *view) {
    const md_binary *binary = view->def->code->detail;
    const md_binary *variant = binary->variant ? binary->variant(view) : NULL;
    return variant ? variant : binary;
}

static md_dim combine(const md_infer *infer, const md_binary *binary, md_dim a, md_dim b) {
    if (md_dim_is_constant(a) && md_dim_is_constant(b) && !(binary->divides && b.value == 0))
        return md_dim_of(binary->integer(a.value, b.value, md_infer_type(infer, 0)->dtype));
    return binary->symbolic ? binary->symbolic(infer->dims, a, b) : md_dim_unknown();
}

md_status md_infer_binary(md_infer *infer) {
    const md_binary *binary = binary_of(infer->view);
    size_t count;
    MD_TRY(md_infer_broadcast_inputs(infer));
    if (!binary->integer || !infer->view->is_current || !md_infer_follows(infer, 0, &count))
        return MD_OK;
    md_dim items[MD_MOST_ELEMENTS], others[MD_MOST_ELEMENTS];
    MD_TRY(md_infer_broadcast_elements(infer, 0, count, items));
    for (size_t input = 1; input < infer->input_count; input++) {
        MD_TRY(md_infer_broadcast_elements(infer, input, count, others));
        for (size_t i = 0; i < count; i++)
            items[i] = combine(infer, binary, items[i], others[i]);
    }
    return md_infer_set_elements(infer, 0, items);
}

/* Under broadcasting, a row's step is 0 or 1. */
static void read_row(const md_tensor *tensor, int64_t start, int64_t step, size_t count,
                     double *values) {
    md_tensor_read_doubles(tensor, (size_t)start, step ? count : 1, values);
    for (size_t i = 1; !step && i < count; i++)
        values[i] = values[0];
}

static void apply_to_reals(const md_binary *binary, const md_strided *row, const md_tensor *a,
                           const md_tensor *b, md_tensor *result) {
    double left[MD_ELEMENT_BATCH], right[MD_ELEMENT_BATCH];
    for (int64_t done = 0; done < row->length; done += MD_ELEMENT_BATCH) {
        size_t count = batch_size((size_t)(row->length - done));
        read_row(a, row->at.of[1] + done * row->step.of[1], row->step.of[1], count, left);
        read_row(b, row->at.of[2] + done * row->step.of[2], row->step.of[2], count, right);
        for (size_t i = 0; i < count; i++)
            left[i] = binary->real(left[i], right[i]);
        md_tensor_write_doubles(result, (size_t)(row->at.of[0] + done), count, left);
    }
}

static md_status apply_exactly(const md_binary *binary, const md_strided *row, const md_tensor *a,
                               const md_tensor *b, md_tensor *result) {
    for (int64_t i = 0; i < row->length; i++) {
        size_t place = (size_t)(row->at.of[0] + i);
        size_t left = (size_t)(row->at.of[1] + i * row->step.of[1]);
        size_t right = (size_t)(row->at.of[2] + i * row->step.of[2]);
        if (a->dtype == MD_STRING) { /* Only Equal takes strings. */
            const md_str *first = a->data, *second = b->data;
            md_tensor_set_int(result, place, md_str_equal(first[left], second[right]));
            continue;
        }
        int64_t operand = md_tensor_int(b, right);
        if (binary->divides && operand == 0)
            return md_error(MD_ERR_INVALID, "an integer is divided by zero");
        md_tensor_set_int(result, place,
                          binary->integer(md_tensor_int(a, left), operand, a->dtype));
    }
    return MD_OK;
}

md_status md_binary_apply(const md_binary *binary, const md_tensor *a, const md_tensor *b,
                          md_tensor *result) {
    bool is_real = md_dtype_is_float(a->dtype) || md_dtype_is_float(b->dtype);
    md_strided walk;
    md_strided_init_broadcast(&walk, result, (const md_tensor *[]){result, a, b}, 3);
    while (md_strided_next(&walk)) {
        if (is_real)
            apply_to_reals(binary, &walk, a, b, result);
        else
            MD_TRY(apply_exactly(binary, &walk, a, b, result));
    }
    return MD_OK;
}

md_status md_run_binary(md_run *run) {
    const md_tensor *a = run->inputs[0];
    md_tensor *result = run->outputs[0];
    if (run->input_count == 1)
        md_tensor_copy_elements(result, 0, a, 0, a->count);
    for (size_t i = 1; i < run->input_count; i++, a = result) {
        md_tensor b = *run->inputs[i];
        int64_t dims[MD_MAX_RANK];
        int trailing;
        MD_TRY(count_trailing_axes(run->view, a->rank, b.rank, &trailing));
        for (int axis = 0; axis < b.rank + trailing; axis++)
            dims[axis] = axis < b.rank ? b.dims[axis] : 1;
        b.rank += trailing;
        b.dims = dims;
        MD_TRY(md_binary_apply(binary_of(run->view), a, &b, result));
    }
    return MD_OK;
}
