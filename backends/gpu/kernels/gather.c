#include "backends/gpu/kernels/program.h"
#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_gather_source[];

typedef struct picking {
    md_gpu_view x, indices;
    int first, count; /* The axes of x that a tuple of indices picks along. */
    md_gpu_walk walk; /* Over the output, in x and in the indices. */
} picking;

static void add_kept_axes(picking *picking, int first, int end) {
    for (int axis = first; axis < end; axis++)
        md_gpu_walk_add(&picking->walk, picking->x.dims[axis],
                        (int64_t[]){picking->x.strides[axis], 0});
}

static void add_index_axis(picking *picking, int axis, bool moves_in_x) {
    md_gpu_walk_add(
        &picking->walk, picking->indices.dims[axis],
        (int64_t[]){moves_in_x ? picking->x.strides[axis] : 0, picking->indices.strides[axis]});
}

static void describe(const md_step *step, picking *found) {
    const md_task *task = step->root;
    *found = (picking){md_gpu_view_of(&step->inputs[0]), md_gpu_view_of(&step->inputs[1]),
                       .count = 1, .walk = {2}};
    int rank = found->x.rank, index_rank = found->indices.rank;
    found->first = (int)(md_task_int(task, "axis") + rank) % rank;
    if (md_task_is(task, "onnx.GatherElements")) {
        for (int axis = 0; axis < rank; axis++)
            add_index_axis(found, axis, axis != found->first);
        return;
    }
    bool has_tuples = md_task_is(task, "onnx.GatherND");
    if (has_tuples) {
        found->first = (int)md_task_int(task, "batch_dims");
        found->count = (int)found->indices.dims[--index_rank];
    } else {
        add_kept_axes(found, 0, found->first);
    }
    for (int axis = 0; axis < index_rank; axis++)
        add_index_axis(found, axis, has_tuples && axis < found->first);
    add_kept_axes(found, found->first + found->count, rank);
}

static md_status accept(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    return step->inputs[1].array->tensor.count ? MD_OK : md_decline("it has no indices");
}

static md_status arrange(md_step *step) {
    step->inputs[1].layout = MD_ROW_MAJOR;
    return MD_OK;
}

static md_status prepare(md_step *step) {
    picking found;
    md_gpu_call *call;
    describe(step, &found);
    MD_TRY(md_gpu_call_create(step, "gather", &call));
    md_gpu_define(call, "TUPLE", found.count);
    md_gpu_read(call, "x", &step->inputs[0]);
    md_gpu_read(call, "indices", &step->inputs[1]);
    md_gpu_add_fault(call);
    md_gpu_add_walk(call, &found.walk, "y", 0, (const char *[]){"x_strides", "index_strides"});
    md_gpu_add_ints(call, "picked_sizes", found.x.dims + found.first, found.count);
    md_gpu_add_ints(call, "picked_strides", found.x.strides + found.first, found.count);
    md_gpu_add_result(call, step);
    return md_gpu_call_each(call, md_gpu_gather_source, md_gpu_result(step)->count);
}

const md_kernel md_gpu_gather_kernels[] = {
    {"gather", "onnx.Gather onnx.GatherElements onnx.GatherND", .takes_epilogue = true,
     .accept = accept, arrange, prepare, md_gpu_launch},
    {0},
};
