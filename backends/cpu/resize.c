/* Resize, along one axis at a time, by tables of the places that the reference evaluator reads. */
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/pool.h"
#include "backends/cpu/take.h"
#include "ir/ops/resize/samples.h"

enum { MOST_INPUTS = 4 };

typedef struct pass {
    md_lanes lanes; /* Of its source. */
    size_t new_length;
    md_taps taps;
} pass;

typedef struct resize {
    bool is_nearest;
    size_t count;
    pass *passes;
} resize;

typedef struct blend_job {
    const md_pool_loops *loops;
    const pass *pass;
    float *y;
    const float *x;
} blend_job;

static md_status accept_resize(md_step *step) {
    const md_task *task = step->root;
    md_dtype dtype = task->inputs[0]->tensor.dtype;
    for (size_t i = 2; i < task->input_count; i++)
        if (task->inputs[i] && !task->inputs[i]->is_constant)
            return md_decline("its scales or sizes are not constant");
    if (task->input_count == 2 && !md_task_constant(task, 1))
        return md_decline("its scales are not constant");
    if (md_task_attr_is(task, "coordinate_transformation_mode", "tf_crop_and_resize"))
        return md_decline("it does not crop");
    if (!md_task_attr_is(task, "mode", "nearest") && !(MD_DTYPE_BIT(dtype) & MD_CPU_FLOATS))
        return md_decline("it does not interpolate %s", md_dtype_name(dtype));
    return md_cpu_accept_bytes(step);
}

static size_t result_count(const pass *pass) {
    return pass->lanes.outer * pass->new_length * pass->lanes.inner;
}

/* Axes shrink from the outermost and grow from the innermost, which moves the longest runs. */
static size_t order_passes(const md_step *step, const md_resize_samples *axes, pass *passes) {
    const md_tensor *x = md_access_tensor(step->inputs), *y = md_access_tensor(step->outputs);
    int64_t dims[MD_MAX_RANK];
    memcpy(dims, x->dims, (size_t)x->rank * sizeof *dims);
    md_array between = {*x};
    between.tensor.dims = dims;
    size_t count = 0;
    for (int turn = 0; turn < 2 * x->rank; turn++) {
        bool grows = turn >= x->rank;
        int axis =
            md_cpu_axis_at(step->inputs[0].layout, x->rank, grows ? 2 * x->rank - 1 - turn : turn);
        const md_resize_samples *own = &axes[axis];
        if (!own->ends || (y->dims[axis] > x->dims[axis]) != grows)
            continue;
        passes[count] = (pass){md_cpu_lanes(&(md_access){&between, step->inputs[0].layout}, axis),
                               (size_t)y->dims[axis],
                               {own->ends, own->indices.items, own->weights.items}};
        dims[axis] = y->dims[axis];
        between.tensor.count = result_count(&passes[count++]);
    }
    return count;
}

static md_status arrange_resize(md_step *step) {
    const md_task *task = step->root;
    const md_tensor *inputs[MOST_INPUTS] = {0};
    for (size_t i = 0; i < md_least(task->input_count, MOST_INPUTS); i++)
        inputs[i] = task->inputs[i] ? &task->inputs[i]->tensor : NULL;
    resize *resize;
    md_resize_samples *axes;
    MD_NEW(step->arena, resize, 1);
    MD_NEW(step->arena, resize->passes, (size_t)inputs[0]->rank);
    MD_TRY(
        md_resize_list_samples(step->arena, task->view, inputs, &task->outputs[0]->tensor, &axes));
    md_cpu_keep_layout(step);
    step->state = resize;
    resize->is_nearest = md_task_attr_is(task, "mode", "nearest");
    resize->count = order_passes(step, axes, resize->passes);
    size_t work_count = 0;
    for (size_t i = 0; i + 1 < resize->count; i++)
        work_count += result_count(&resize->passes[i]);
    for (size_t i = 1; i < step->input_count; i++)
        step->inputs[i].is_packed = true;
    if (resize->is_nearest)
        step->scratch_bytes = work_count * md_cpu_element_bytes(step->inputs);
    else
        md_floats_reserve(step, work_count);
    return MD_OK;
}

static void blend_places(void *context, size_t first, size_t end, int thread) {
    const blend_job *job = context;
    md_lanes lanes = job->pass->lanes;
    size_t length = job->pass->new_length, outer = first / length, start = first % length;
    for (size_t count; first < end; first += count, outer++, start = 0) {
        count = md_least(end - first, length - start);
        job->loops->blend(job->y + outer * length * lanes.inner,
                          job->x + outer * lanes.length * lanes.inner, &job->pass->taps, start,
                          start + count, lanes.inner);
    }
}

static void run_passes(const md_step *step, char *y, const char *x, char *work,
                       size_t element_bytes) {
    const md_cpu *cpu = md_step_cpu(step);
    const resize *resize = step->state;
    if (resize->count == 0)
        memcpy(y, x, md_access_tensor(step->outputs)->count * element_bytes);
    for (size_t i = 0; i < resize->count; i++) {
        const pass *pass = &resize->passes[i];
        char *target = i + 1 == resize->count ? y : work;
        blend_job job = {MD_LOOPS(cpu->isa, md_pooling), pass, (float *)target, (const float *)x};
        if (resize->is_nearest)
            md_take_run(cpu, &(md_take){pass->lanes, element_bytes, pass->taps.indices,
                                        pass->new_length, target, x});
        else
            md_cpu_parallel(cpu, pass->lanes.outer * pass->new_length,
                            4 + 0.4 * (double)pass->lanes.inner, blend_places, &job);
        x = target;
        work = target + result_count(pass) * element_bytes;
    }
}

static md_status launch_resize(const md_step *step) {
    if (((const resize *)step->state)->is_nearest) {
        run_passes(step, md_access_data(step->outputs), md_access_data(step->inputs),
                   step->scratch_bytes ? md_access_data(&step->scratch) : NULL,
                   md_cpu_element_bytes(step->inputs));
        return MD_OK;
    }
    md_floats floats;
    md_floats_open(&floats, step);
    run_passes(step, (char *)floats.outputs[0], (const char *)floats.inputs[0], (char *)floats.work,
               sizeof(float));
    md_floats_close(&floats);
    return MD_OK;
}

const md_kernel md_cpu_resize_kernels[] = {
    {"resize", "onnx.Resize", .accept = accept_resize, .arrange = arrange_resize,
     .launch = launch_resize},
    {0},
};
