/* Sequences and optionals. A result shares its tensors with the inputs. */
#include "ir/eval/evaluator.h"
#include "ir/infer/driver.h"
#include "ir/ops/families.h"
#include "ir/ops/sequence/join.h"

#include <inttypes.h>

static const md_type *element_type(const md_infer *infer, size_t index) {
    const md_type *element = md_infer_type(infer, index)->element;
    return element ? element : &md_type_unknown;
}

static md_status set_container(md_infer *infer, md_type_kind kind, const md_type *element) {
    return md_type_container(infer->arena, kind, MD_DTYPE_UNKNOWN, element,
                             &infer->outputs[0].type);
}

static md_status set_sequence(md_infer *infer, md_dtype dtype, int rank, const md_dim *dims) {
    const md_type *element;
    MD_TRY(md_type_tensor(infer->arena, dtype, rank, dims, &element));
    return set_container(infer, MD_TYPE_SEQUENCE, element);
}

/* Widens the shape of a sequence's tensors so that it covers one more. */
static md_status admit(const md_type *type, md_dtype *dtype, md_shape *shape) {
    if (*dtype && type->dtype && *dtype != type->dtype)
        return md_error(MD_ERR_INVALID, "a sequence of %s cannot hold %s", md_dtype_name(*dtype),
                        md_dtype_name(type->dtype));
    *dtype = *dtype ? *dtype : type->dtype;
    if (shape->rank != type->rank)
        shape->rank = MD_RANK_UNKNOWN;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!md_dim_equal(shape->dims[axis], type->dims[axis]))
            shape->dims[axis] = md_dim_unknown();
    return MD_OK;
}

static md_object sequence_of(const md_object *items, size_t count, md_dtype dtype) {
    return (md_object){.kind = MD_TYPE_SEQUENCE, .count = count, .items = items, .dtype = dtype};
}

static md_dtype empty_dtype(const md_view *view) {
    return md_dtype_of_code(md_attr_int(md_view_attr(view, "dtype"), MD_FLOAT32));
}

static md_status infer_empty(md_infer *infer) {
    if (empty_dtype(infer->view) == MD_DTYPE_UNKNOWN)
        return md_error(MD_ERR_UNSUPPORTED, "its dtype is unknown");
    return set_sequence(infer, empty_dtype(infer->view), MD_RANK_UNKNOWN, NULL);
}

static md_status run_empty(md_run *run) {
    run->results[0] = sequence_of(NULL, 0, empty_dtype(run->view));
    return MD_OK;
}

static md_status infer_construct(md_infer *infer) {
    md_dtype dtype = MD_DTYPE_UNKNOWN;
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    for (size_t i = 0; i < infer->input_count; i++)
        MD_TRY(admit(md_infer_type(infer, i), &dtype, &shape));
    return set_sequence(infer, dtype, shape.rank, shape.dims);
}

static md_status run_construct(md_run *run) {
    run->results[0] = sequence_of(run->objects, run->input_count, run->inputs[0]->dtype);
    return MD_OK;
}

/* One of `places` places, counted from the end of the sequence if negative; by default the last. */
static md_status read_position(const md_run *run, size_t index, size_t places,
                               size_t *out_position) {
    const md_tensor *given = md_run_input(run, index);
    if (given && given->count != 1)
        return md_error(MD_ERR_INVALID, "the position must be one number");
    int64_t length = (int64_t)run->objects[0].count;
    int64_t position = given ? md_tensor_int(given, 0) : (int64_t)places - 1;
    if (position < -length || position >= (int64_t)places)
        return md_error(MD_ERR_INVALID, "position %" PRId64 " is outside a sequence of %" PRId64,
                        position, length);
    *out_position = (size_t)(position < 0 ? position + length : position);
    return MD_OK;
}

static md_status infer_at(md_infer *infer) {
    md_infer_set_type(infer, 0, element_type(infer, 0));
    return MD_OK;
}

static md_status run_at(md_run *run) {
    size_t position = 0;
    MD_TRY(read_position(run, 1, run->objects[0].count, &position));
    run->results[0] = run->objects[0].items[position];
    return MD_OK;
}

static md_status infer_insert(md_infer *infer) {
    md_dtype dtype = md_infer_type(infer, 1)->dtype;
    md_shape shape;
    md_infer_shape(infer, 1, &shape);
    MD_TRY(admit(element_type(infer, 0), &dtype, &shape));
    return set_sequence(infer, dtype, shape.rank, shape.dims);
}

static md_status run_insert(md_run *run) {
    md_object sequence = run->objects[0];
    size_t position = 0;
    MD_TRY(read_position(run, 2, sequence.count + 1, &position));
    md_object *items;
    MD_NEW(run->scratch, items, sequence.count + 1);
    for (size_t i = 0; i < sequence.count; i++)
        items[i + (i >= position)] = sequence.items[i];
    items[position] = run->objects[1];
    run->results[0] = sequence_of(items, sequence.count + 1, run->inputs[1]->dtype);
    return MD_OK;
}

static md_status infer_erase(md_infer *infer) {
    return set_container(infer, MD_TYPE_SEQUENCE, element_type(infer, 0));
}

static md_status run_erase(md_run *run) {
    md_object sequence = run->objects[0];
    size_t position = 0;
    MD_TRY(read_position(run, 1, sequence.count, &position));
    md_object *items;
    MD_NEW(run->scratch, items, sequence.count - 1);
    for (size_t i = 0; i + 1 < sequence.count; i++)
        items[i] = sequence.items[i + (i >= position)];
    run->results[0] = sequence_of(items, sequence.count - 1, sequence.items[0].tensor->dtype);
    return MD_OK;
}

static md_status infer_scalar(md_infer *infer) {
    return md_infer_set_shape(infer, 0, 0, NULL);
}

static md_status run_length(md_run *run) {
    md_tensor_set_int(run->outputs[0], 0, (int64_t)run->objects[0].count);
    return MD_OK;
}

/* Unknown unless all the parts have one size. */
static md_status size_of_every_part(md_infer *infer, md_dim total, md_dim *out_size) {
    md_elements sizes;
    MD_TRY(md_infer_elements(infer, 1, &sizes));
    *out_size = md_infer_has(infer, 1) ? md_dim_unknown() : md_dim_of(1);
    if (sizes.count == 0)
        return MD_OK;
    md_dim size = sizes.items[0];
    bool is_even = true;
    if (md_infer_rank(infer, 1) == 0)
        is_even = md_dim_less(infer->dims, md_dim_of(0), size) &&
                  md_dim_is(md_dim_modulo(infer->dims, total, size), 0);
    for (size_t i = 1; i < sizes.count; i++)
        is_even = is_even && md_dim_equal(sizes.items[i], size);
    if (is_even)
        *out_size = size;
    return MD_OK;
}

static md_status infer_split(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 1, 0, 1));
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank != MD_RANK_UNKNOWN) {
        int axis;
        MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), shape.rank, &axis));
        MD_TRY(size_of_every_part(infer, shape.dims[axis], &shape.dims[axis]));
        if (!md_infer_has(infer, 1) && !md_infer_int(infer, "keepdims"))
            for (shape.rank--; axis < shape.rank; axis++)
                shape.dims[axis] = shape.dims[axis + 1];
    }
    return set_sequence(infer, md_infer_type(infer, 0)->dtype, shape.rank, shape.dims);
}

static md_status cut(md_run *run, int axis, int64_t start, int64_t size, md_object *out_part) {
    const md_tensor *x = run->inputs[0];
    bool keeps_axis = md_run_input(run, 1) || md_run_int(run, "keepdims");
    int64_t dims[MD_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < x->rank; i++)
        if (i != axis || keeps_axis)
            dims[rank++] = i == axis ? size : x->dims[i];
    md_tensor *part;
    MD_TRY(md_run_create_item(run, x->dtype, rank, dims, out_part, &part));
    size_t inner = md_tensor_span(x, axis + 1, x->rank);
    size_t length = (size_t)size * inner;
    for (size_t outer = 0; outer * length < part->count; outer++)
        md_tensor_copy_elements(part, outer * length, x,
                                (outer * (size_t)x->dims[axis] + (size_t)start) * inner, length);
    return MD_OK;
}

static md_status run_split(md_run *run) {
    const md_tensor *split = md_run_input(run, 1);
    int axis = md_axis_of(md_run_int(run, "axis"), run->inputs[0]->rank);
    int64_t total = run->inputs[0]->dims[axis];
    bool is_listed = split && split->rank == 1;
    int64_t step = split && !is_listed ? md_tensor_int(split, 0) : 1;
    if (step < 1)
        return md_error(MD_ERR_INVALID, "a part's size must be positive");
    int64_t count = is_listed ? (int64_t)split->count : total / step + (total % step != 0);
    /* Even an empty tensor may be cut into too many parts. */
    MD_TRY(md_evaluator_admit(run->evaluator, MD_UINT8, 2,
                              (const int64_t[]){count, sizeof(md_object)}));
    md_object *parts;
    MD_NEW(run->scratch, parts, (size_t)count);
    int64_t start = 0;
    int64_t made = 0;
    for (; made < count; made++) {
        int64_t left = total - start;
        int64_t size = is_listed ? md_tensor_int(split, (size_t)made) : step < left ? step : left;
        if (size < 0 || size > left)
            break;
        MD_TRY(cut(run, axis, start, size, &parts[made]));
        start += size;
    }
    if (made != count || start != total)
        return md_error(MD_ERR_INVALID, "the parts' sizes do not add up to %" PRId64, total);
    run->results[0] = sequence_of(parts, (size_t)count, run->inputs[0]->dtype);
    return MD_OK;
}

static md_status infer_concat(md_infer *infer) {
    const md_type *element = element_type(infer, 0);
    MD_TRY(md_infer_set_dtype(infer, 0, element->dtype));
    if (element->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    bool is_new = md_infer_int(infer, "new_axis") != 0;
    int axis;
    MD_TRY(md_axis_resolve(md_infer_int(infer, "axis"), element->rank + is_new, &axis));
    md_dim dims[MD_MAX_RANK + 1];
    for (int i = 0; i < element->rank; i++)
        dims[i + (is_new && i >= axis)] = element->dims[i];
    dims[axis] = md_dim_unknown();
    return md_infer_set_shape(infer, 0, element->rank + is_new, dims);
}

static md_status run_concat(md_run *run) {
    return md_run_join(run, run->objects[0].items, run->objects[0].count, md_run_int(run, "axis"),
                       md_run_int(run, "new_axis") != 0, &run->results[0]);
}

static md_status infer_optional(md_infer *infer) {
    const md_attr *type = md_view_attr(infer->view, "type");
    if (md_infer_has(infer, 0))
        return set_container(infer, MD_TYPE_OPTIONAL, md_infer_type(infer, 0));
    if (md_attr_count(type, MD_ATTR_TYPE) != 1)
        return md_error(MD_ERR_INVALID, "it needs an input or a type");
    const md_type *element;
    MD_TRY(md_type_of_declared(infer->arena, infer->view->node->graph->model, type->types[0],
                               &element));
    return set_container(infer, MD_TYPE_OPTIONAL, element);
}

static bool has_input(const md_run *run) {
    return run->input_count > 0 && run->objects[0].kind != MD_TYPE_UNKNOWN;
}

static md_status run_optional(md_run *run) {
    run->results[0] =
        (md_object){.kind = MD_TYPE_OPTIONAL, .count = has_input(run), .items = run->objects};
    return MD_OK;
}

static bool has_element(const md_run *run) {
    return has_input(run) &&
           (run->objects[0].kind != MD_TYPE_OPTIONAL || run->objects[0].count > 0);
}

static md_status run_has_element(md_run *run) {
    md_tensor_set_int(run->outputs[0], 0, has_element(run));
    return MD_OK;
}

static md_status infer_get_element(md_infer *infer) {
    const md_type *type = md_infer_type(infer, 0);
    md_infer_set_type(infer, 0, type->kind == MD_TYPE_OPTIONAL ? element_type(infer, 0) : type);
    return MD_OK;
}

static md_status run_get_element(md_run *run) {
    if (!has_element(run))
        return md_error(MD_ERR_INVALID, "the optional is empty");
    md_object given = run->objects[0];
    run->results[0] = given.kind == MD_TYPE_OPTIONAL ? given.items[0] : given;
    return MD_OK;
}

const md_op_code md_sequence_ops[] = {
    {"onnx.SequenceEmpty", infer_empty, run_empty},
    {"onnx.SequenceConstruct", infer_construct, run_construct},
    {"onnx.SequenceAt", infer_at, run_at},
    {"onnx.SequenceInsert", infer_insert, run_insert},
    {"onnx.SequenceErase", infer_erase, run_erase},
    {"onnx.SequenceLength", infer_scalar, run_length},
    {"onnx.SplitToSequence", infer_split, run_split},
    {"onnx.ConcatFromSequence", infer_concat, run_concat},
    {"onnx.Optional", infer_optional, run_optional},
    {"onnx.OptionalHasElement", infer_scalar, run_has_element},
    {"onnx.OptionalGetElement", infer_get_element, run_get_element},
    {0},
};
