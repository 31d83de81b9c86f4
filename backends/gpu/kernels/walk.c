#include "backends/gpu/kernels/walk.h"

#include "base/number.h"

#include <assert.h>
#include <ctype.h>

void md_gpu_walk_add(md_gpu_walk *walk, int64_t size, const int64_t *strides) {
    if (size == 1)
        return;
    bool merges = walk->rank > 0;
    for (int i = 0; i < walk->operand_count && merges; i++)
        merges = walk->strides[i][walk->rank - 1] == strides[i] * size;
    if (!merges)
        walk->sizes[walk->rank++] = 1;
    assert(walk->rank <= MD_GPU_WALK_RANK);
    walk->sizes[walk->rank - 1] *= size;
    for (int i = 0; i < walk->operand_count; i++)
        walk->strides[i][walk->rank - 1] = strides[i];
}

int64_t md_gpu_walk_count(const md_gpu_walk *walk) {
    int64_t count = 1;
    for (int axis = 0; axis < walk->rank; axis++)
        count *= walk->sizes[axis];
    return count;
}

static void pad(const int64_t *values, int count, int64_t filler, int rank, int64_t *out_padded) {
    for (int axis = 0; axis < rank; axis++)
        out_padded[axis] = axis < rank - count ? filler : values[axis - (rank - count)];
}

void md_gpu_add_walk(md_gpu_call *call, const md_gpu_walk *walk, const char *name, int rank,
                     const char *const *operands) {
    int64_t padded[MD_GPU_WALK_RANK];
    char text[32];
    if (rank == 0)
        rank = walk->rank <= 1 ? 1 : walk->rank <= 4 ? 4 : walk->rank;
    assert(walk->rank <= rank);
    md_format(text, sizeof text, "%s_sizes", name);
    pad(walk->sizes, walk->rank, 1, rank, padded);
    md_gpu_add_divisors(call, text, padded, rank);
    for (int i = 0; i < walk->operand_count; i++) {
        pad(walk->strides[i], walk->rank, 0, rank, padded);
        md_gpu_add_ints(call, operands[i], padded, rank);
    }
    md_format(text, sizeof text, "%s_RANK", name);
    for (char *letter = text; *letter; letter++)
        *letter = islower(*letter) ? (char)(*letter - 'a' + 'A') : *letter;
    md_gpu_define(call, text, rank);
}

int md_gpu_axis_at(md_memory_layout layout, int rank, int place) {
    if (layout == MD_ROW_MAJOR || place == 0)
        return place;
    return place == rank - 1 ? 1 : place + 1;
}

md_gpu_view md_gpu_view_of(const md_access *access) {
    md_gpu_view view = {0};
    if (!access || !access->array)
        return view;
    const md_tensor *tensor = &access->array->tensor;
    view.access = access;
    view.rank = tensor->rank;
    md_memory_strides(tensor, access->layout, 1, view.strides);
    for (int axis = 0; axis < view.rank; axis++) {
        view.dims[axis] = tensor->dims[axis];
        if (view.dims[axis] == 1)
            view.strides[axis] = 0;
    }
    return view;
}

static int source_axis(const md_task *transpose, int axis) {
    const md_attr *perm = md_view_attr(transpose->view, "perm");
    int rank = transpose->inputs[0]->tensor.rank;
    if (md_attr_count(perm, MD_ATTR_INT) == 0)
        return rank - 1 - axis;
    return (int)(perm->ints[axis] < 0 ? perm->ints[axis] + rank : perm->ints[axis]);
}

md_gpu_view md_gpu_view_input(const md_step *step, size_t index) {
    const md_array *array = md_task_input(step->root, index);
    if (!array || step->inputs[index].array)
        return md_gpu_view_of(md_gpu_input(step, index));
    const md_task *transpose = array->producer;
    md_gpu_view source = md_gpu_view_of(md_step_find_input(step, transpose->inputs[0]));
    md_gpu_view view = source;
    for (int axis = 0; axis < view.rank; axis++) {
        view.dims[axis] = source.dims[source_axis(transpose, axis)];
        view.strides[axis] = source.strides[source_axis(transpose, axis)];
    }
    return view;
}

md_status md_gpu_take_transpose(md_step *step, size_t index) {
    const md_array *array = md_task_input(step->root, index);
    if (!array || !md_task_is(array->producer, "onnx.Transpose") ||
        !md_array_is_private(array, step->root) || array->tensor.rank < 2)
        return MD_OK;
    int last = array->tensor.rank - 1;
    bool is_taken;
    if (source_axis(array->producer, last) != last &&
        source_axis(array->producer, last - 1) != last)
        return MD_OK;
    return md_step_take_producer(step, array, &is_taken);
}

int64_t md_gpu_view_size(const md_gpu_view *view, int axis) {
    return view->rank + axis < 0 ? 1 : view->dims[view->rank + axis];
}

int64_t md_gpu_view_stride(const md_gpu_view *view, int axis) {
    return view->rank + axis < 0 ? 0 : view->strides[view->rank + axis];
}

void md_gpu_view_insert(md_gpu_view *view, int place, int64_t size, int64_t stride) {
    assert(view->rank <= MD_GPU_MOST_RANK);
    for (int axis = view->rank++; axis > place; axis--) {
        view->dims[axis] = view->dims[axis - 1];
        view->strides[axis] = view->strides[axis - 1];
    }
    view->dims[place] = size;
    view->strides[place] = size == 1 ? 0 : stride;
}

void md_gpu_view_swap(md_gpu_view *view, int axis, int other) {
    md_gpu_view old = *view;
    view->dims[view->rank + axis] = md_gpu_view_size(&old, other);
    view->strides[view->rank + axis] = md_gpu_view_stride(&old, other);
    view->dims[view->rank + other] = md_gpu_view_size(&old, axis);
    view->strides[view->rank + other] = md_gpu_view_stride(&old, axis);
}

md_status md_gpu_view_unpack_heads(md_gpu_view *view, int64_t heads) {
    if (view->rank != 3 || heads < 1 || view->dims[2] % heads != 0)
        return md_decline("its heads do not divide the last of three axes");
    view->dims[2] /= heads;
    md_gpu_view_insert(view, 1, heads, view->dims[2] * view->strides[2]);
    return MD_OK;
}

bool md_gpu_view_broadcasts(const md_gpu_view *view, int rank, const int64_t *dims) {
    for (int axis = -1; axis >= -view->rank; axis--) {
        int64_t size = md_gpu_view_size(view, axis);
        if (rank + axis < 0 || (size != 1 && size != dims[rank + axis]))
            return false;
    }
    return true;
}
