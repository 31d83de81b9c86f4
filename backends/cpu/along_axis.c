/* Running sums, and the best few along an axis. */
#include "backends/cpu/floats.h"
#include "backends/cpu/kernels.h"

#include <math.h>

enum { BAND = 64 };

typedef struct scan {
    md_lanes lanes;
    bool is_exclusive, is_reversed;
} scan;

static md_status accept_scan(md_step *step) {
    return md_task_constant(step->root, 1) ? MD_OK : md_decline("its axis is not constant");
}

static md_status arrange_scan(md_step *step) {
    const md_task *task = step->root;
    md_cpu_keep_layout(step);
    int axis =
        md_axis_of(md_tensor_int(md_task_constant(task, 1), 0), task->inputs[0]->tensor.rank);
    const scan own = {md_cpu_lanes(step->inputs, axis), md_task_int(task, "exclusive") != 0,
                      md_task_int(task, "reverse") != 0};
    MD_NEED(step->state = md_arena_copy(step->arena, &own, 1, sizeof own));
    md_floats_reserve(step, 0);
    return MD_OK;
}

/* Floats are summed in double, and integers wrap around. */
typedef union total {
    double real;
    uint64_t whole;
} total;

static inline void add_one(md_dtype dtype, bool is_exclusive, total *sum, const void *x, void *y,
                           size_t at) {
    total before = *sum;
    if (dtype == MD_INT64)
        sum->whole += ((const uint64_t *)x)[at];
    else if (dtype == MD_INT32)
        sum->whole += ((const uint32_t *)x)[at];
    else
        sum->real += ((const float *)x)[at];
    total shown = is_exclusive ? before : *sum;
    if (dtype == MD_INT64)
        ((uint64_t *)y)[at] = shown.whole;
    else if (dtype == MD_INT32)
        ((uint32_t *)y)[at] = (uint32_t)shown.whole;
    else
        ((float *)y)[at] = (float)shown.real;
}

static void scan_lanes(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const scan own = *(const scan *)floats->step->state;
    md_dtype dtype = md_access_tensor(floats->step->inputs)->dtype;
    for (size_t lane = first, count; lane < end; lane += count) {
        total sums[BAND];
        count = md_least(md_least(BAND, end - lane), own.lanes.inner - lane % own.lanes.inner);
        memset(sums, 0, count * sizeof *sums);
        size_t start = md_lanes_place(own.lanes, lane, 0);
        for (size_t i = 0; i < own.lanes.length; i++) {
            size_t at = start + (own.is_reversed ? own.lanes.length - 1 - i : i) * own.lanes.inner;
            for (size_t j = 0; j < count; j++)
                add_one(dtype, own.is_exclusive, &sums[j], floats->inputs[0], floats->outputs[0],
                        at + j);
        }
    }
}

static md_status launch_scan(const md_step *step) {
    md_lanes lanes = ((const scan *)step->state)->lanes;
    return md_floats_launch(step, lanes.outer * lanes.inner, 4 * (double)lanes.length, scan_lanes);
}

typedef struct ranking {
    md_lanes from, to;
    bool takes_largest;
} ranking;

static md_status accept_ranking(md_step *step) {
    if (!md_task_output(step->root, 0) || step->root->inputs[0]->tensor.count > UINT32_MAX)
        return md_decline("its first output is left out, or its input is very large");
    return MD_OK;
}

static md_status arrange_ranking(md_step *step) {
    const md_tensor *x = md_access_tensor(step->inputs);
    int axis = md_axis_of(md_task_int(step->root, "axis"), x->rank);
    const ranking own = {md_lanes_of(x, axis), md_lanes_of(md_access_tensor(step->outputs), axis),
                         md_task_int(step->root, "largest") != 0};
    MD_NEED(step->state = md_arena_copy(step->arena, &own, 1, sizeof own));
    md_cpu_want_row_major(step);
    md_floats_reserve(step, 2 * own.to.length * (size_t)md_step_cpu(step)->threads);
    return MD_OK;
}

/* An integer that is the greater, the better the element: by its value, with NaN above every
 * number, and then by its being earlier. */
static uint64_t merit_of(float value, size_t index, bool takes_largest) {
    uint32_t bits;
    value += 0.0F; /* The two zeros are equal. */
    memcpy(&bits, &value, sizeof bits);
    bits = isnan(value) ? UINT32_MAX : bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
    return (uint64_t)(takes_largest ? bits : ~bits) << 32 | (uint32_t)~index;
}

/* The heap has its least at the top, which `merit` replaces. */
static void replace_top(uint64_t *heap, size_t count, uint64_t merit) {
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= merit)
            break;
        heap[place] = heap[child];
    }
    heap[place] = merit;
}

static void rank_lanes(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const ranking own = *(const ranking *)floats->step->state;
    uint64_t *heap = (uint64_t *)(void *)floats->work + own.to.length * (size_t)thread;
    int64_t *indices = (void *)floats->outputs[1];
    for (size_t lane = first; lane < end; lane++) {
        const float *x = floats->inputs[0] + md_lanes_place(own.from, lane, 0);
        memset(heap, 0, own.to.length * sizeof *heap);
        float worst = NAN; /* Of those that are kept, once there are enough. */
        for (size_t i = 0; i < own.from.length; i++) {
            float value = x[i * own.from.inner];
            if (own.takes_largest ? value <= worst : value >= worst)
                continue;
            uint64_t merit = merit_of(value, i, own.takes_largest);
            if (merit > heap[0])
                replace_top(heap, own.to.length, merit);
            if (heap[0])
                worst = x[(uint32_t)~heap[0] * own.from.inner];
        }
        for (size_t left = own.to.length; left-- > 0; replace_top(heap, left, heap[left])) {
            size_t index = (uint32_t)~heap[0], at = md_lanes_place(own.to, lane, left);
            floats->outputs[0][at] = x[index * own.from.inner];
            if (indices)
                indices[at] = (int64_t)index;
        }
    }
}

static md_status launch_ranking(const md_step *step) {
    const ranking *own = step->state;
    return md_floats_launch(step, own->from.outer * own->from.inner,
                            (double)(4 * own->from.length + 100 * own->to.length), rank_lanes);
}

const md_kernel md_cpu_along_axis_kernels[] = {
    {"running_sum", "onnx.CumSum", MD_CPU_FLOATS | MD_DTYPE_BIT(MD_INT32) | MD_DTYPE_BIT(MD_INT64),
     .accept = accept_scan, .arrange = arrange_scan, .launch = launch_scan},
    {"top_k", "onnx.TopK", MD_CPU_FLOATS | MD_CPU_BYTES, .accept = accept_ranking,
     .arrange = arrange_ranking, .launch = launch_ranking},
    {0},
};
