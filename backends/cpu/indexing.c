/* Reading and writing at indices. Constant ones are checked once, and fed ones at each launch. */
#include "backends/cpu/copy.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/move.h"
#include "backends/cpu/take.h"

#include <inttypes.h>

enum { DATA, INDICES, UPDATES };

typedef struct take_job {
    const md_move_loops *move;
    const md_take *take;
} take_job;

static void take_slices(void *context, size_t first, size_t end, int thread) {
    const take_job *job = context;
    const md_take *take = job->take;
    size_t slice_bytes = take->lanes.inner * take->element_bytes;
    size_t outer = first / take->count, start = first % take->count;
    for (size_t count; first < end; first += count, outer++, start = 0) {
        count = md_least(end - first, take->count - start);
        job->move->take((char *)take->target + first * slice_bytes,
                        (const char *)take->source + outer * take->lanes.length * slice_bytes,
                        take->indices + start, count, slice_bytes);
    }
}

void md_take_run(const md_cpu *cpu, const md_take *take) {
    take_job job = {MD_LOOPS(cpu->isa, md_move), take};
    md_cpu_parallel(cpu, take->lanes.outer * take->count,
                    1 + (double)(take->lanes.inner * take->element_bytes) / 24, take_slices, &job);
}

/* Each of these operators names slices of its data, which `resolve` lists. */
typedef struct indexing {
    md_status (*resolve)(const md_step *step, const md_tensor *indices, int64_t *out_slices);
    md_lanes lanes;
    size_t count;
    int axis;         /* Of the indices' first entry. */
    int64_t *slices;  /* NULL unless the indices are constant. */
    size_t *run_ends; /* For a scatter: where each run of neighbouring slices ends. */
} indexing;

static inline md_status read_index(const md_tensor *indices, size_t at, int64_t size,
                                   int64_t *out_index) {
    int64_t index;
    if (indices->dtype == MD_INT64)
        memcpy(&index, (const char *)indices->data + at * sizeof index, sizeof index);
    else
        index = md_tensor_int(indices, at);
    *out_index = index < 0 ? index + size : index;
    if (index < -size || index >= size)
        return md_error(MD_ERR_INVALID, "index %" PRId64 " is outside an axis of size %" PRId64,
                        index, size);
    return MD_OK;
}

static md_status resolve_along_axis(const md_step *step, const md_tensor *indices,
                                    int64_t *out_slices) {
    const indexing *indexing = step->state;
    for (size_t i = 0; i < indices->count; i++)
        MD_TRY(read_index(indices, i, (int64_t)indexing->lanes.length, &out_slices[i]));
    return MD_OK;
}

static md_status resolve_tuples(const md_step *step, const md_tensor *indices,
                                int64_t *out_slices) {
    const indexing *indexing = step->state;
    const int64_t *dims = md_access_tensor(&step->inputs[DATA])->dims;
    int last = indices->rank - 1, end = indexing->axis + (int)indices->dims[last];
    size_t per_batch = md_tensor_span(indices, indexing->axis, last);
    for (size_t i = 0, next = 0; i < indexing->count; i++) {
        int64_t slice = (int64_t)(i / per_batch), index;
        for (int axis = indexing->axis; axis < end; axis++) {
            MD_TRY(read_index(indices, next++, dims[axis], &index));
            slice = slice * dims[axis] + index;
        }
        out_slices[i] = slice;
    }
    return MD_OK;
}

static md_status resolve_elements(const md_step *step, const md_tensor *indices,
                                  int64_t *out_slices) {
    const indexing *indexing = step->state;
    const md_access *data = &step->inputs[DATA];
    int64_t strides[MD_MAX_RANK], place[MD_MAX_RANK] = {0}, base = 0, index;
    md_cpu_strides(data, strides);
    int64_t size = md_access_tensor(data)->dims[indexing->axis], stride = strides[indexing->axis];
    strides[indexing->axis] = 0;
    for (size_t i = 0; i < indices->count; i++) {
        MD_TRY(read_index(indices, i, size, &index));
        out_slices[i] = base + index * stride;
        for (int axis = indices->rank - 1; axis >= 0; axis--) {
            base += strides[axis];
            if (++place[axis] < indices->dims[axis])
                break;
            base -= place[axis] * strides[axis];
            place[axis] = 0;
        }
    }
    return MD_OK;
}

static md_status accept_indexing(md_step *step) {
    const md_task *task = step->root;
    if (md_task_is_axis_map(task) && task->inputs[DATA]->tensor.rank <= MD_MOST_POINTWISE_RANK)
        return md_decline("one constant index is a slice, which pointwise programs take in");
    if (task->inputs[INDICES]->tensor.count == 0)
        return md_decline("it has no indices");
    if (md_task_input(task, UPDATES) && !md_task_attr_is(task, "reduction", "none"))
        return md_decline("it only replaces");
    return md_cpu_accept_bytes(step);
}

static md_status arrange_indexing(md_step *step) {
    const md_task *task = step->root;
    const md_tensor *data = &task->inputs[DATA]->tensor, *indices = &task->inputs[INDICES]->tensor;
    indexing *own;
    MD_NEW(step->arena, own, 1);
    step->state = own;
    int axis = md_axis_of(md_task_int(task, "axis"), data->rank);
    bool is_gather = md_task_is(task, "onnx.Gather");
    if (is_gather && indices->rank == 1)
        md_cpu_keep_layout(step);
    else
        md_cpu_want_row_major(step);
    if (is_gather) {
        *own = (indexing){resolve_along_axis, md_cpu_lanes(step->inputs, axis), indices->count};
    } else if (md_str_ends_with(task->op, "ND")) {
        axis = (int)md_task_int(task, "batch_dims");
        int last = indices->rank - 1, end = axis + (int)indices->dims[last];
        md_lanes lanes = {1, md_tensor_span(data, 0, end), md_tensor_span(data, end, data->rank)};
        *own = (indexing){resolve_tuples, lanes, md_tensor_span(indices, 0, last), axis};
    } else {
        *own = (indexing){resolve_elements, {1, data->count, 1}, indices->count, axis};
    }
    /* A table is read where it lies in the file, so only the rows that are used take memory. */
    step->inputs[DATA].is_packed = task->inputs[DATA]->is_constant && !md_task_input(task, UPDATES);
    step->inputs[INDICES].is_packed = task->inputs[INDICES]->is_constant;
    if (!step->inputs[INDICES].is_packed)
        step->scratch_bytes = own->count * sizeof(int64_t);
    step->inputs[DATA].may_be_overwritten =
        md_task_input(task, UPDATES) && task->inputs[UPDATES] != task->inputs[DATA];
    return MD_OK;
}

static size_t end_of_run(const int64_t *slices, size_t first, size_t count) {
    size_t end = first + 1;
    while (end < count && slices[end] == slices[end - 1] + 1)
        end++;
    return end;
}

static md_status prepare_indexing(md_step *step) {
    indexing *own = step->state;
    const md_tensor *indices = md_task_constant(step->root, INDICES);
    if (!indices)
        return MD_OK;
    MD_NEW(step->arena, own->slices, own->count);
    MD_TRY(own->resolve(step, indices, own->slices));
    if (!md_task_input(step->root, UPDATES))
        return MD_OK;
    MD_NEW(step->arena, own->run_ends, own->count);
    for (size_t i = 0; i < own->count; i = own->run_ends[i])
        own->run_ends[i] = end_of_run(own->slices, i, own->count);
    return MD_OK;
}

static md_status find_slices(const md_step *step, const int64_t **out_slices) {
    const indexing *own = step->state;
    *out_slices = own->slices;
    if (own->slices)
        return MD_OK;
    md_tensor indices = *md_access_tensor(&step->inputs[INDICES]);
    indices.data = md_access_data(&step->inputs[INDICES]);
    *out_slices = md_access_data(&step->scratch);
    return own->resolve(step, &indices, md_access_data(&step->scratch));
}

static md_status launch_gather(const md_step *step) {
    const indexing *own = step->state;
    const md_access *data = &step->inputs[DATA];
    md_take take = {own->lanes,
                    md_cpu_element_bytes(step->outputs),
                    NULL,
                    own->count,
                    md_access_data(step->outputs),
                    data->is_packed ? data->array->tensor.data : md_access_data(data)};
    MD_TRY(find_slices(step, &take.indices));
    md_take_run(md_step_cpu(step), &take);
    return MD_OK;
}

/* In order, so that the last of two updates to one place stays. */
static md_status launch_scatter(const md_step *step) {
    const indexing *own = step->state;
    const int64_t *slices;
    MD_TRY(find_slices(step, &slices));
    size_t slice_bytes = own->lanes.inner * md_cpu_element_bytes(step->outputs);
    char *y = md_access_data(step->outputs);
    const char *updates = md_access_data(&step->inputs[UPDATES]);
    if (y != md_access_data(&step->inputs[DATA]))
        memcpy(y, md_access_data(&step->inputs[DATA]), own->lanes.length * slice_bytes);
    for (size_t i = 0, end; i < own->count; i = end) {
        end = own->run_ends ? own->run_ends[i] : end_of_run(slices, i, own->count);
        memcpy(y + (size_t)slices[i] * slice_bytes, updates + i * slice_bytes,
               (end - i) * slice_bytes);
    }
    return MD_OK;
}

static md_status accept_one_hot(md_step *step) {
    if (step->root->inputs[0]->tensor.dtype == MD_UINT64)
        return md_decline("it has no kernel for uint64");
    return md_cpu_accept_bytes(step);
}

static md_status prepare_one_hot(md_step *step) {
    md_box all = {0};
    md_box_add_axis(&all, (int64_t)md_access_tensor(step->outputs)->count, 1, 0);
    return md_cpu_add_copy(step, &step->inputs[2], &all);
}

static md_status launch_one_hot(const md_step *step) {
    const md_tensor *y = md_access_tensor(step->outputs);
    md_lanes lanes = md_lanes_of(y, md_axis_of(md_task_int(step->root, "axis"), y->rank));
    md_tensor indices = *md_access_tensor(step->inputs);
    indices.data = md_access_data(step->inputs);
    size_t element_bytes = md_cpu_element_bytes(step->outputs);
    const char *hot = (const char *)md_access_data(&step->inputs[2]) + element_bytes;
    md_copies_run(step, step->state);
    for (size_t i = 0; i < indices.count; i++) {
        int64_t index = md_tensor_int(&indices, i);
        index += index < 0 ? (int64_t)lanes.length : 0;
        if ((uint64_t)index < lanes.length)
            memcpy((char *)md_access_data(step->outputs) +
                       md_lanes_place(lanes, i, (size_t)index) * element_bytes,
                   hot, element_bytes);
    }
    return MD_OK;
}

const md_kernel md_cpu_indexing_kernels[] = {
    {"gather", "onnx.Gather onnx.GatherND onnx.GatherElements", .accept = accept_indexing,
     .arrange = arrange_indexing, .prepare = prepare_indexing, .launch = launch_gather},
    {"scatter", "onnx.ScatterND onnx.ScatterElements", .accept = accept_indexing,
     .arrange = arrange_indexing, .prepare = prepare_indexing, .launch = launch_scatter},
    {"one_hot", "onnx.OneHot", .accept = accept_one_hot, .prepare = prepare_one_hot,
     .launch = launch_one_hot},
    {0},
};
