#include "backends/plan/axis_map.h"

#include "backends/plan/plan.h"
#include "ir/infer.h"

static md_axis_map fixed_at(int64_t index) {
    return (md_axis_map){-1, index, 0};
}

md_index_map md_index_map_identity(const md_tensor *tensor) {
    md_index_map map = {tensor->rank};
    for (int axis = 0; axis < tensor->rank; axis++)
        map.axes[axis] = tensor->dims[axis] == 1 ? fixed_at(0) : (md_axis_map){axis, 0, 1};
    return map;
}

bool md_index_maps_equal(const md_index_map *a, const md_index_map *b) {
    bool is_same = a->rank == b->rank;
    for (int axis = 0; is_same && axis < a->rank; axis++)
        is_same = a->axes[axis].source == b->axes[axis].source &&
                  a->axes[axis].start == b->axes[axis].start &&
                  a->axes[axis].step == b->axes[axis].step;
    return is_same;
}

md_status md_index_map_broadcast(const md_index_map *map, const md_tensor *output,
                                 const md_tensor *input, md_index_map *out_map) {
    if (input->rank > MD_MOST_POINTWISE_RANK)
        return md_decline("its rank is above %d", MD_MOST_POINTWISE_RANK);
    *out_map = (md_index_map){input->rank};
    for (int axis = 0; axis < input->rank; axis++) {
        int outer = axis + output->rank - input->rank;
        if (input->dims[axis] != 1 && (outer < 0 || input->dims[axis] != output->dims[outer]))
            return md_decline("an input does not broadcast to its output");
        out_map->axes[axis] = input->dims[axis] == 1 ? fixed_at(0) : map->axes[outer];
    }
    return MD_OK;
}

static void through_slice(const md_index_map *map, const md_task *task, md_index_map *out_map) {
    const md_tensor *input = &task->inputs[0]->tensor;
    const md_tensor *starts = md_task_constant(task, 1);
    const md_tensor *axes = md_task_constant(task, 3);
    const md_tensor *steps = md_task_constant(task, 4);
    *out_map = *map;
    for (size_t i = 0; i < starts->count; i++) {
        int axis = axes ? md_axis_of(md_tensor_int(axes, i), input->rank) : (int)i;
        int64_t size = input->dims[axis];
        int64_t start = md_tensor_int(starts, i);
        start = start < -size ? 0 : start < 0 ? start + size : start >= size ? size - 1 : start;
        bool moves = steps && task->outputs[0]->tensor.dims[axis] > 1;
        int64_t step = moves ? md_tensor_int(steps, i) : 1;
        out_map->axes[axis].start = start + step * map->axes[axis].start;
        out_map->axes[axis].step *= step;
    }
}

static void through_transpose(const md_index_map *map, const md_task *task, md_index_map *out_map) {
    const md_attr *perm = md_view_attr(task->view, "perm");
    int rank = map->rank;
    for (int axis = 0; axis < rank; axis++) {
        bool is_given = md_attr_count(perm, MD_ATTR_INT) > 0;
        int source = is_given ? md_axis_of(perm->ints[axis], rank) : rank - 1 - axis;
        out_map->axes[source] = map->axes[axis];
    }
}

/* Pairs the axes that are not of size 1, leaving out the input's axis `skipped`. */
static bool pair_axes(const md_index_map *map, const md_tensor *output, const md_tensor *input,
                      int skipped, md_index_map *out_map) {
    int outer = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if (out_map)
            out_map->axes[axis] = fixed_at(0);
        if (input->dims[axis] == 1 || axis == skipped)
            continue;
        while (outer < output->rank && output->dims[outer] == 1)
            outer++;
        if (outer == output->rank || output->dims[outer] != input->dims[axis])
            return false;
        if (out_map)
            out_map->axes[axis] = map->axes[outer];
        outer++;
    }
    return true;
}

/* A Gather of one constant index, which must be in range. */
static bool picks_one(const md_task *task, int *out_axis, int64_t *out_index) {
    const md_tensor *indices = md_task_is(task, "onnx.Gather") ? md_task_constant(task, 1) : NULL;
    if (!indices || indices->count != 1)
        return false;
    const md_tensor *input = &task->inputs[0]->tensor;
    *out_axis = md_axis_of(md_task_int(task, "axis"), input->rank);
    int64_t size = input->dims[*out_axis];
    int64_t index = md_tensor_int(indices, 0);
    *out_index = index < 0 ? index + size : index;
    return index >= -size && index < size;
}

static bool has_constant_parameters(const md_task *task) {
    for (size_t i = 1; i < task->input_count; i++)
        if (task->inputs[i] && !task->inputs[i]->is_constant)
            return false;
    return true;
}

bool md_task_is_axis_map(const md_task *task) {
    int axis;
    int64_t index;
    if (md_task_is_reshape(task))
        return pair_axes(NULL, &task->outputs[0]->tensor, &task->inputs[0]->tensor, -1, NULL);
    return md_task_is(task, "onnx.Transpose") || md_task_is(task, "onnx.Expand") ||
           (md_task_is(task, "onnx.Slice") && has_constant_parameters(task)) ||
           picks_one(task, &axis, &index);
}

md_status md_index_map_through(const md_index_map *map, const md_task *task,
                               md_index_map *out_map) {
    const md_tensor *input = &task->inputs[0]->tensor;
    const md_tensor *output = &task->outputs[0]->tensor;
    if (input->rank > MD_MOST_POINTWISE_RANK)
        return md_decline("its rank is above %d", MD_MOST_POINTWISE_RANK);
    if (!md_task_is_axis_map(task))
        return md_decline("it is not elementwise");
    if (md_task_is(task, "onnx.Expand"))
        return md_index_map_broadcast(map, output, input, out_map);
    int axis;
    int64_t index;
    *out_map = (md_index_map){input->rank};
    if (md_task_is(task, "onnx.Slice")) {
        through_slice(map, task, out_map);
    } else if (md_task_is(task, "onnx.Transpose")) {
        through_transpose(map, task, out_map);
    } else if (picks_one(task, &axis, &index)) {
        pair_axes(map, output, input, axis, out_map);
        out_map->axes[axis] = fixed_at(index);
    } else {
        pair_axes(map, output, input, -1, out_map);
    }
    return MD_OK;
}
