/* Reductions and global pools, as passes that each shorten one run of axes. A long run is taken in
 * chunks of a fixed size, which keeps sums accurate and lets threads share it. */
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/fold.h"
#include "backends/cpu/loops/strips.h"

#include <math.h>

enum { ROW_CHUNK = 4096, COLUMN_CHUNK = 128, BAND = 128, MOST_PASSES = 16 };

#define INTEGERS (MD_DTYPE_BIT(MD_INT32) | MD_DTYPE_BIT(MD_INT64))

typedef struct reduction {
    md_fold fold;
    md_scalar_op finish; /* MD_SCALAR_LOAD for none. A division is by the number of elements. */
} reduction;

typedef struct pass {
    md_lanes lanes;
    size_t chunk, chunk_count, band_count;
} pass;

typedef struct passes {
    int count;
    pass items[MOST_PASSES];
} passes;

typedef struct pass_job {
    const md_fold_loops *loops;
    const pass *pass;
    md_fold fold;
    const float *x;
    float *y;
    bool is_whole; /* Whether the elements are integers of `words` floats each. */
    size_t words;
} pass_job;

static bool is_pool(const md_task *task) {
    return md_str_starts_with(task->op, "onnx.Global");
}

static void find_axes(const md_task *task, bool *out_is_reduced) {
    int rank = task->inputs[0]->tensor.rank;
    const md_tensor *axes = md_task_constant(task, 1);
    size_t count = axes ? axes->count : 0;
    for (int axis = 0; axis < rank; axis++)
        out_is_reduced[axis] =
            is_pool(task) ? axis >= 2 : count == 0 && !md_task_int(task, "noop_with_empty_axes");
    for (size_t i = 0; i < count; i++)
        out_is_reduced[md_axis_of(md_tensor_int(axes, i), rank)] = true;
}

static bool add_passes(passes *passes, md_lanes lanes) {
    do {
        size_t chunk = lanes.inner == 1 ? ROW_CHUNK : COLUMN_CHUNK;
        if (passes->count == MOST_PASSES)
            return false;
        passes->items[passes->count++] =
            (pass){lanes, chunk, md_ceil_div(lanes.length, chunk), md_ceil_div(lanes.inner, BAND)};
        lanes.length = md_ceil_div(lanes.length, chunk);
    } while (lanes.length > 1);
    return true;
}

static bool plan_passes(const md_task *task, md_memory_layout layout, passes *passes) {
    const md_tensor *x = &task->inputs[0]->tensor;
    bool is_reduced[MD_MAX_RANK];
    find_axes(task, is_reduced);
    md_lanes lanes = {x->count, 1, 1};
    passes->count = 0;
    for (int place = x->rank - 1; place >= 0; place--) {
        int axis = md_cpu_axis_at(layout, x->rank, place);
        size_t size = (size_t)x->dims[axis];
        if (!is_reduced[axis] && size > 1 && lanes.length > 1) {
            if (!add_passes(passes, lanes))
                return false;
            lanes.length = 1;
        }
        *(is_reduced[axis] ? &lanes.length : &lanes.inner) *= size;
        lanes.outer /= size;
    }
    return (lanes.length == 1 && passes->count > 0) || add_passes(passes, lanes);
}

static md_status accept_reduce(md_step *step) {
    passes passes;
    if (md_task_input(step->root, 1) && !md_task_constant(step->root, 1))
        return md_decline("its axes are not constant");
    if (!plan_passes(step->root, MD_ROW_MAJOR, &passes))
        return md_decline("its axes lie too far apart");
    return MD_OK;
}

static size_t result_count(const pass *pass) {
    return pass->lanes.outer * pass->chunk_count * pass->lanes.inner;
}

/* What is left of NHWC must be one of the output's layouts. */
static md_status arrange_reduce(md_step *step) {
    const md_tensor *x = md_access_tensor(&step->inputs[0]),
                    *y = md_access_tensor(&step->outputs[0]);
    bool is_reduced[MD_MAX_RANK];
    passes *passes;
    MD_NEW(step->arena, passes, 1);
    step->state = passes;
    find_axes(step->root, is_reduced);
    md_cpu_keep_layout(step);
    if (step->inputs[0].layout == MD_NHWC && y->rank != x->rank && is_reduced[0] && !is_reduced[1])
        step->inputs[0].layout = MD_ROW_MAJOR;
    if (!plan_passes(step->root, step->inputs[0].layout, passes)) {
        step->inputs[0].layout = MD_ROW_MAJOR;
        plan_passes(step->root, MD_ROW_MAJOR, passes);
    }
    bool keeps_layout = md_cpu_layouts_differ(y) && !is_reduced[1];
    step->outputs[0].layout = keeps_layout ? step->inputs[0].layout : MD_ROW_MAJOR;
    size_t work_count = 0;
    for (int i = 0; i + 1 < passes->count; i++)
        work_count += result_count(&passes->items[i]);
    md_floats_reserve(step, work_count * (x->dtype == MD_INT64 ? 2 : 1));
    return MD_OK;
}

static int64_t join_integers(md_fold fold, int64_t a, int64_t b) {
    if (fold == MD_FOLD_MAX || fold == MD_FOLD_MIN)
        return (a > b) == (fold == MD_FOLD_MAX) ? a : b;
    return (int64_t)(fold == MD_FOLD_SUM ? (uint64_t)a + (uint64_t)b : (uint64_t)a * (uint64_t)b);
}

static void fold_integers(const pass_job *job, void *y, const void *x, size_t rows,
                          size_t columns) {
    const int32_t *narrow = x;
    const int64_t *wide = x;
    size_t stride = job->pass->lanes.inner;
    for (size_t i = 0; i < columns; i++) {
        int64_t total = job->words == 1 ? narrow[i] : wide[i];
        for (size_t at = i + stride; at < rows * stride; at += stride)
            total = join_integers(job->fold, total, job->words == 1 ? narrow[at] : wide[at]);
        if (job->words == 1)
            ((int32_t *)y)[i] = (int32_t)total;
        else
            ((int64_t *)y)[i] = total;
    }
}

static void fold_parts(void *context, size_t first, size_t end, int thread) {
    const pass_job *job = context;
    const pass *pass = job->pass;
    md_lanes lanes = pass->lanes;
    if (lanes.inner == 1 && pass->chunk_count == 1 && !job->is_whole) {
        job->loops->rows(job->fold, job->y + first, job->x + first * lanes.length, end - first,
                         lanes.length);
        return;
    }
    for (size_t part = first; part < end; part++) {
        size_t left = part % pass->band_count * BAND, line = part / pass->band_count;
        size_t start = line % pass->chunk_count * pass->chunk;
        size_t length = md_least(pass->chunk, lanes.length - start);
        start = (line / pass->chunk_count * lanes.length + start) * lanes.inner + left;
        const float *x = job->x + start * job->words;
        float *y = job->y + (line * lanes.inner + left) * job->words;
        if (job->is_whole)
            fold_integers(job, y, x, length, md_least(BAND, lanes.inner - left));
        else if (lanes.inner == 1)
            job->loops->rows(job->fold, y, x, 1, length);
        else
            job->loops->columns(job->fold, y, x, length, md_least(BAND, lanes.inner - left),
                                lanes.inner);
    }
}

static void finish(const md_step *step, md_scalar_op op, float *y) {
    size_t count = md_access_tensor(&step->outputs[0])->count;
    size_t each = md_access_tensor(&step->inputs[0])->count / count;
    float divisors[MD_MOST_LANES];
    for (int i = 0; i < MD_MOST_LANES; i++)
        divisors[i] = (float)each;
    const md_strip results = {(char *)y, 0, 1}, divisor = {(char *)divisors, 0, 0};
    MD_LOOPS(md_step_cpu(step)->isa, md_real_strips)
        ->scalar[op](&results, &results, &divisor, &divisor, 1, count);
}

static md_status launch_reduce(const md_step *step) {
    const md_cpu *cpu = md_step_cpu(step);
    const reduction *kind = step->kernel->detail;
    const passes *passes = step->state;
    md_floats floats;
    md_floats_open(&floats, step);
    pass_job job = {MD_LOOPS(cpu->isa, md_folding), .fold = kind->fold, .x = floats.inputs[0]};
    md_dtype dtype = md_access_tensor(step->inputs)->dtype;
    job.is_whole = (MD_DTYPE_BIT(dtype) & INTEGERS) != 0;
    job.words = dtype == MD_INT64 ? 2 : 1;
    float *work = floats.work;
    for (int i = 0; i < passes->count; i++, job.x = job.y) {
        const pass *pass = job.pass = &passes->items[i];
        bool is_last = i + 1 == passes->count;
        job.y = is_last ? floats.outputs[0] : work;
        size_t each = md_least(pass->chunk, pass->lanes.length) * md_least(BAND, pass->lanes.inner);
        md_cpu_parallel(cpu, pass->lanes.outer * pass->chunk_count * pass->band_count,
                        5 + (double)each / 2, fold_parts, &job);
        if (!is_last)
            work += result_count(pass) * job.words;
        if (job.fold == MD_FOLD_SUM_OF_SIZES || job.fold == MD_FOLD_SUM_OF_SQUARES)
            job.fold = MD_FOLD_SUM;
    }
    if (kind->finish != MD_SCALAR_LOAD)
        finish(step, kind->finish, floats.outputs[0]);
    md_floats_close(&floats);
    return MD_OK;
}

typedef struct search {
    md_lanes lanes;
    md_fold fold;
    bool takes_last;
} search;

static md_status accept_search(md_step *step) {
    return md_access_tensor(step->inputs)->count > INT32_MAX ? md_decline("it counts in 32 bits")
                                                             : MD_OK;
}

static md_status arrange_search(md_step *step) {
    search *search;
    MD_NEW(step->arena, search, 1);
    step->state = search;
    int rank = md_access_tensor(&step->inputs[0])->rank;
    int axis = md_axis_of(md_task_int(step->root, "axis"), rank);
    md_cpu_unblock(&step->inputs[0]);
    if (axis != 1)
        step->inputs[0].layout = MD_ROW_MAJOR;
    *search = (struct search){md_cpu_lanes(&step->inputs[0], axis),
                              md_task_is(step->root, "onnx.ArgMax") ? MD_FOLD_MAX : MD_FOLD_MIN,
                              md_task_int(step->root, "select_last_index") != 0};
    md_floats_reserve(step, 0);
    return MD_OK;
}

/* It finds the best value first, and then where that is. NaN beats every number. */
static int64_t search_row(const md_fold_loops *loops, const search *search, const float *x) {
    float best;
    loops->rows(search->fold, &best, x, 1, search->lanes.length);
    size_t at = search->takes_last ? search->lanes.length - 1 : 0;
    while (x[at] != best && !isnan(x[at]))
        at = search->takes_last ? at - 1 : at + 1;
    return (int64_t)at;
}

static void search_lanes(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const search *search = floats->step->state;
    const md_fold_loops *loops = MD_LOOPS(md_step_cpu(floats->step)->isa, md_folding);
    size_t inner = search->lanes.inner;
    int64_t *indices = md_access_data(&floats->step->outputs[0]);
    for (size_t lane = first, count; lane < end; lane += count) {
        const float *x = floats->inputs[0] + md_lanes_place(search->lanes, lane, 0);
        count = md_least(end - lane, inner - lane % inner);
        if (inner == 1)
            indices[lane] = search_row(loops, search, x);
        else
            loops->search(search->fold == MD_FOLD_MAX, search->takes_last, indices + lane, x,
                          search->lanes.length, count, inner);
    }
}

static md_status launch_search(const md_step *step) {
    md_lanes lanes = ((const search *)step->state)->lanes;
    return md_floats_launch(step, lanes.outer * lanes.inner, 10 + (double)lanes.length,
                            search_lanes);
}

#define REDUCTION(ops, dtypes, ...)                                                                \
    {                                                                                              \
        "reduce", (ops), (dtypes), .accept = accept_reduce, .arrange = arrange_reduce,             \
                                   .launch = launch_reduce, .detail = &(const reduction) {         \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const md_kernel md_cpu_reduce_kernels[] = {
    REDUCTION("onnx.ReduceSum", MD_CPU_FLOATS | INTEGERS, MD_FOLD_SUM),
    REDUCTION("onnx.ReduceMean onnx.GlobalAveragePool", MD_CPU_FLOATS, MD_FOLD_SUM, MD_SCALAR_DIV),
    REDUCTION("onnx.ReduceLogSum", MD_CPU_FLOATS, MD_FOLD_SUM, MD_SCALAR_LOG),
    REDUCTION("onnx.ReduceL1", MD_CPU_FLOATS, MD_FOLD_SUM_OF_SIZES),
    REDUCTION("onnx.ReduceL2", MD_CPU_FLOATS, MD_FOLD_SUM_OF_SQUARES, MD_SCALAR_SQRT),
    REDUCTION("onnx.ReduceSumSquare", MD_CPU_FLOATS, MD_FOLD_SUM_OF_SQUARES),
    REDUCTION("onnx.ReduceProd", MD_CPU_FLOATS | INTEGERS, MD_FOLD_PRODUCT),
    REDUCTION("onnx.ReduceMax onnx.GlobalMaxPool", MD_CPU_FLOATS | MD_CPU_BYTES | INTEGERS,
              MD_FOLD_MAX),
    REDUCTION("onnx.ReduceMin", MD_CPU_FLOATS | MD_CPU_BYTES | INTEGERS, MD_FOLD_MIN),
    {"arg_search", "onnx.ArgMax onnx.ArgMin", MD_CPU_FLOATS | MD_CPU_BYTES, .accept = accept_search,
     .arrange = arrange_search, .launch = launch_search},
    {0},
};
