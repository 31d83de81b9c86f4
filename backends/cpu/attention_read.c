/* Finds each head's matrices within the tensors of nn.Attention and onnx.Attention. */
#include "backends/cpu/attention.h"

#include <math.h>

enum { FILL = 5 };
enum { ONNX_MASK = 3, PAST_KEY, PAST_VALUE, VALID_LENGTHS };

/* A tensor with its heads on an axis of their own. */
typedef struct shaped {
    int rank;
    int64_t dims[MD_MOST_HEAD_AXES + 1], strides[MD_MOST_HEAD_AXES + 1];
} shaped;

static bool is_onnx(const md_task *task) {
    return md_task_is(task, "onnx.Attention");
}

static const md_attr *permutation_of(const md_task *task) {
    return md_task_is(task, "onnx.Transpose") ? md_view_attr(task->view, "perm") : NULL;
}

/* Rows of queries and values must stay whole, and keys may lie either way. */
static bool is_free_to_read(const md_attr *perm, size_t index) {
    int64_t last = (int64_t)perm->count - 1;
    return perm->count >= 2 &&
           (perm->ints[last] == last || (index == MD_KEY && perm->ints[last - 1] == last));
}

static bool takes_transposes(const md_task *task) {
    return !is_onnx(task) && !md_task_int(task, "heads");
}

md_status md_attention_gather(md_step *step) {
    const md_task *task = step->root;
    for (size_t i = MD_QUERY; takes_transposes(task) && i <= MD_VALUE; i++) {
        const md_array *array = task->inputs[i];
        const md_attr *perm = permutation_of(array->producer);
        bool is_taken, is_used_once = array->readers.count == 1 && !array->is_result;
        if (perm && is_used_once && is_free_to_read(perm, i))
            MD_TRY(md_step_take_producer(step, array, &is_taken));
    }
    return MD_OK;
}

/* With `heads`, it is [batch, length, heads * size]. */
static md_status shape_of(const md_tensor *tensor, int64_t heads, shaped *out_shaped) {
    if (tensor->rank > MD_MOST_HEAD_AXES + 1 ||
        (heads && (tensor->rank != 3 || tensor->dims[2] % heads)))
        return md_decline("its heads are not laid out in a way that it knows");
    const int64_t *dims = tensor->dims;
    if (heads) {
        *out_shaped = (shaped){4,
                               {dims[0], heads, dims[1], dims[2] / heads},
                               {dims[1] * dims[2], dims[2] / heads, dims[2], 1}};
        return MD_OK;
    }
    out_shaped->rank = tensor->rank;
    md_memory_strides(tensor, MD_ROW_MAJOR, 1, out_shaped->strides);
    for (int axis = 0; axis < tensor->rank; axis++)
        out_shaped->dims[axis] = dims[axis];
    return MD_OK;
}

static md_status find_input(const md_step *step, size_t index, int64_t heads, shaped *out_shaped,
                            int *out_place) {
    const md_array *array = step->root->inputs[index];
    *out_place = (int)index;
    if (step->inputs[index].array)
        return shape_of(&array->tensor, heads, out_shaped);
    const md_array *source = array->producer->inputs[0];
    const int64_t *perm = permutation_of(array->producer)->ints;
    shaped whole;
    MD_TRY(shape_of(&source->tensor, 0, &whole));
    *out_place = (int)(md_step_find_input(step, source) - step->inputs);
    out_shaped->rank = whole.rank;
    for (int axis = 0; axis < whole.rank; axis++) {
        out_shaped->dims[axis] = whole.dims[perm[axis]];
        out_shaped->strides[axis] = whole.strides[perm[axis]];
    }
    return MD_OK;
}

/* The stride of its axis that is `back` from the last, where that broadcasts to `size`. */
static md_status stride_at(const shaped *shaped, int back, size_t size, size_t *out_stride) {
    int axis = shaped->rank - 1 - back;
    int64_t own = axis < 0 ? 1 : shaped->dims[axis];
    *out_stride = own == 1 ? 0 : (size_t)shaped->strides[axis];
    return own == 1 || (size_t)own == size ? MD_OK : md_decline("an input widens the scores");
}

/* `is_shared` is for keys and values, whose heads each serve several of the queries'. */
static md_status place_matrices(const md_attention *attention, const shaped *shaped, size_t rows,
                                size_t columns, bool is_shared, md_head_matrices *matrices) {
    int last = attention->rank - 1;
    size_t repeats = attention->sizes[last];
    if (shaped->rank > attention->rank + 1)
        return md_decline("an input widens the scores");
    MD_TRY(stride_at(shaped, 0, columns, &matrices->column));
    MD_TRY(stride_at(shaped, 1, rows, &matrices->row));
    for (int axis = 0; axis < last; axis++) {
        size_t size = attention->sizes[axis] * (axis == last - 1 && !is_shared ? repeats : 1);
        MD_TRY(stride_at(shaped, last + 1 - axis, size, &matrices->heads[axis]));
    }
    if (last > 0 && !is_shared) {
        matrices->heads[last] = matrices->heads[last - 1];
        matrices->heads[last - 1] *= repeats;
    }
    return MD_OK;
}

static md_status place_extra(const md_step *step, md_attention *attention, size_t index,
                             md_attention_part part) {
    const md_array *array = md_task_input(step->root, index);
    shaped shaped;
    if (!array)
        return MD_OK;
    attention->parts[part].place = (int)index;
    MD_TRY(shape_of(&array->tensor, 0, &shaped));
    return place_matrices(attention, &shaped, attention->queries, attention->keys, false,
                          &attention->parts[part]);
}

static md_status read_semantic(const md_step *step, md_attention *attention) {
    const md_task *task = step->root;
    md_dtype wide = md_dtype_of_code(md_task_int(task, "softmax_dtype"));
    if (wide && wide != MD_FLOAT32 && wide != task->inputs[MD_QUERY]->tensor.dtype)
        return md_decline("its softmax is in float32");
    if (md_task_input(task, FILL) && task->inputs[FILL]->tensor.count != 1)
        return md_decline("its fill is not one number");
    attention->fill_place = md_task_input(task, FILL) ? FILL : -1;
    attention->scoring.scale = md_task_float(task, "scale");
    attention->scoring.mask_hides = md_task_int(task, "mask_hides") != 0;
    attention->scoring.masks_after_bias = md_task_int(task, "mask_after_bias") != 0;
    attention->is_causal = md_task_int(task, "causal") != 0;
    attention->scoring.guards_nan = md_task_int(task, "nan_guard") != 0;
    MD_TRY(place_extra(step, attention, MD_BIAS, MD_BIAS));
    return place_extra(step, attention, MD_MASK, MD_MASK);
}

static md_status read_onnx(const md_step *step, md_attention *attention) {
    const md_task *task = step->root;
    const md_array *mask = md_task_input(task, ONNX_MASK), *past = md_task_input(task, PAST_KEY);
    if (md_task_float(task, "softcap") > 0 || md_task_input(task, VALID_LENGTHS) ||
        md_task_output(task, 3))
        return md_decline("it has no soft cap, no valid lengths and no output of scores");
    if (mask && (mask->tensor.rank == 0 ||
                 (size_t)mask->tensor.dims[mask->tensor.rank - 1] != attention->keys))
        return md_decline("its mask is shorter than the keys");
    if (mask && mask->tensor.dtype != MD_BOOL && !md_dtype_is_float(mask->tensor.dtype))
        return md_decline("its mask holds integers");
    attention->scoring.scale = md_view_attr(task->view, "scale")
                                   ? md_task_float(task, "scale")
                                   : 1 / sqrtf((float)attention->depth);
    attention->is_causal = md_task_int(task, "is_causal") != 0;
    attention->past_keys = past ? (size_t)past->tensor.dims[2] : 0;
    return place_extra(step, attention, ONNX_MASK,
                       mask && mask->tensor.dtype == MD_BOOL ? MD_MASK : MD_BIAS);
}

static int64_t packed_heads(const md_task *task, size_t index) {
    if (!is_onnx(task))
        return md_task_int(task, "heads") /
               (index == MD_QUERY ? 1 : md_task_int(task, "head_repeats"));
    if (task->inputs[index]->tensor.rank != 3)
        return 0;
    return md_task_int(task, index == MD_QUERY ? "q_num_heads" : "kv_num_heads");
}

/* Where ONNX's operator gives its keys and values back, joined with the past, it reads those. */
static md_status find_operand(const md_step *step, size_t index, shaped *out_shaped,
                              md_head_matrices *matrices) {
    const md_task *task = step->root;
    if (index == MD_QUERY || !md_task_output(task, index)) {
        if (is_onnx(task) && index != MD_QUERY && md_task_input(task, PAST_KEY))
            return md_decline("it needs an output in which to join the past");
        return find_input(step, index, packed_heads(task, index), out_shaped, &matrices->place);
    }
    if (task->outputs[index]->tensor.dtype != MD_FLOAT32)
        return md_decline("it joins the past only in float32");
    *matrices = (md_head_matrices){(int)index, true};
    return shape_of(&task->outputs[index]->tensor, 0, out_shaped);
}

static void swap_last_two(int64_t *items, int count) {
    int64_t last = items[count - 1];
    items[count - 1] = items[count - 2];
    items[count - 2] = last;
}

md_status md_attention_read(const md_step *step, md_attention *attention) {
    const md_task *task = step->root;
    md_head_matrices *parts = attention->parts;
    shaped operands[MD_VALUE + 1], result;
    *attention = (md_attention){.fill_place = -1, .scoring.fill = -INFINITY};
    parts[MD_BIAS].place = parts[MD_MASK].place = -1;
    parts[MD_ATTENDED].is_output = true;
    if (!md_task_output(task, 0) || (md_task_int(task, "heads") && !packed_heads(task, MD_KEY)))
        return md_decline("it has no heads to attend with");
    for (size_t i = MD_QUERY; i <= MD_VALUE; i++)
        MD_TRY(find_operand(step, i, &operands[i], &parts[i]));
    MD_TRY(shape_of(&task->outputs[0]->tensor, packed_heads(task, MD_QUERY), &result));
    shaped *query = &operands[MD_QUERY], *key = &operands[MD_KEY];
    if (md_task_int(task, "key_transposed")) {
        swap_last_two(key->dims, key->rank);
        swap_last_two(key->strides, key->rank);
    }
    size_t repeats =
        (size_t)(is_onnx(task) ? query->dims[1] / key->dims[1] : md_task_int(task, "head_repeats"));
    attention->rank = result.rank - 1;
    for (int axis = 0; axis < result.rank - 2; axis++)
        attention->sizes[axis] =
            (size_t)result.dims[axis] / (axis == result.rank - 3 ? repeats : 1);
    attention->sizes[result.rank - 2] = repeats;
    attention->queries = (size_t)result.dims[result.rank - 2];
    attention->value_depth = (size_t)result.dims[result.rank - 1];
    attention->keys = (size_t)key->dims[key->rank - 2];
    attention->depth = (size_t)key->dims[key->rank - 1];
    const shaped *value = &operands[MD_VALUE];
    if ((size_t)query->dims[query->rank - 2] != attention->queries ||
        (size_t)query->dims[query->rank - 1] != attention->depth ||
        (size_t)value->dims[value->rank - 2] != attention->keys ||
        (repeats > 1 && (result.rank < 3 || (size_t)result.dims[result.rank - 3] % repeats)))
        return md_decline("an input widens the scores");
    size_t queries = attention->queries, keys = attention->keys, width = attention->value_depth;
    MD_TRY(place_matrices(attention, query, queries, attention->depth, false, &parts[MD_QUERY]));
    MD_TRY(place_matrices(attention, key, keys, attention->depth, true, &parts[MD_KEY]));
    MD_TRY(place_matrices(attention, value, keys, width, true, &parts[MD_VALUE]));
    MD_TRY(place_matrices(attention, &result, queries, width, false, &parts[MD_ATTENDED]));
    return is_onnx(task) ? read_onnx(step, attention) : read_semantic(step, attention);
}

static md_status add_part(const md_step *step, md_copies *copies, size_t output, size_t input,
                          int64_t heads, int64_t *length) {
    shaped part, whole;
    MD_TRY(shape_of(&step->root->inputs[input]->tensor, heads, &part));
    MD_TRY(shape_of(&step->root->outputs[output]->tensor, 0, &whole));
    md_box box = {*length * whole.strides[2]};
    for (int axis = 0; axis < part.rank; axis++)
        md_box_add_axis(&box, part.dims[axis], whole.strides[axis], part.strides[axis]);
    *length += part.dims[2];
    return md_copies_add(step, copies, &step->outputs[output], &step->inputs[input], &box);
}

md_status md_attention_join_past(const md_step *step, md_copies *copies) {
    for (size_t i = MD_KEY; i <= MD_VALUE; i++) {
        int64_t length = 0;
        if (!md_task_output(step->root, i))
            continue;
        if (md_task_input(step->root, PAST_KEY))
            MD_TRY(add_part(step, copies, i, PAST_KEY + i - MD_KEY, 0, &length));
        MD_TRY(add_part(step, copies, i, i, packed_heads(step->root, i), &length));
    }
    return MD_OK;
}
