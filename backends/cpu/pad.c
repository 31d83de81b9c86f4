/* Pad. It copies what is kept, and then grows that by the borders of one axis after another. */
#include "backends/cpu/copy.h"
#include "backends/cpu/kernels.h"

enum { X, PADS, VALUE, AXES };

/* One axis: the part of the input that is kept, and the borders around it. */
typedef struct margins {
    int64_t first, length, before, after;
} margins;

static void read_margins(const md_task *task, margins *out_margins) {
    const md_tensor *x = &task->inputs[X]->tensor, *pads = md_task_constant(task, PADS);
    const md_tensor *axes = md_task_constant(task, AXES);
    for (int axis = 0; axis < x->rank; axis++)
        out_margins[axis] = (margins){0, x->dims[axis]};
    for (size_t i = 0; i < pads->count / 2; i++) {
        margins *own = &out_margins[axes ? md_axis_of(md_tensor_int(axes, i), x->rank) : (int)i];
        int64_t before = md_tensor_int(pads, i), after = md_tensor_int(pads, pads->count / 2 + i);
        own->first = before < 0 ? -before : 0;
        own->length += (after < 0 ? after : 0) - own->first;
        own->before = before > 0 ? before : 0;
        own->after = after > 0 ? after : 0;
    }
}

static bool is_zero(const md_task *task) {
    const md_tensor *value = md_task_constant(task, VALUE);
    return !md_task_input(task, VALUE) || (value && value->count == 0) ||
           (value && value->size_bytes <= 8 && md_tensor_bits(value, 0) == 0);
}

static md_status accept_pad(md_step *step) {
    const md_task *task = step->root;
    const md_tensor *x = &task->inputs[X]->tensor;
    margins axes[MD_MAX_RANK];
    MD_TRY(md_cpu_accept_bytes(step));
    if (!md_task_constant(task, PADS) ||
        (md_task_input(task, AXES) && !md_task_constant(task, AXES)))
        return md_decline("its pads are not constant");
    if (!is_zero(task) && task->inputs[VALUE]->tensor.dtype != x->dtype)
        return md_decline("its value has another type");
    read_margins(task, axes);
    bool reflects = md_task_attr_is(task, "mode", "reflect");
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t reach = axes[axis].length - reflects;
        if (axes[axis].length <= 0)
            return md_decline("it keeps nothing of its input");
        if ((reflects || md_task_attr_is(task, "mode", "wrap")) &&
            (axes[axis].before > reach || axes[axis].after > reach))
            return md_decline("a border is wider than what it repeats");
    }
    return MD_OK;
}

static md_status arrange_pad(md_step *step) {
    md_cpu_keep_layout(step);
    return MD_OK;
}

/* `grown` is what the output holds so far. */
static md_status add_border(md_step *step, const margins *grown, int axis, bool is_after) {
    const md_task *task = step->root;
    int rank = md_access_tensor(step->outputs)->rank;
    bool is_constant = md_task_attr_is(task, "mode", "constant");
    int64_t strides[MD_MAX_RANK];
    md_cpu_strides(step->outputs, strides);
    md_box box = {0};
    for (int other = 0; other < rank; other++) {
        if (other == axis)
            continue;
        box.target_offset += grown[other].before * strides[other];
        md_box_add_axis(&box, grown[other].length, strides[other],
                        is_constant ? 0 : strides[other]);
    }
    margins own = grown[axis];
    int64_t end = own.before + own.length, source = is_after ? end - 1 : own.before, direction = 0;
    if (md_task_attr_is(task, "mode", "reflect")) {
        source = is_after ? end - 2 : 2 * own.before;
        direction = -1;
    } else if (md_task_attr_is(task, "mode", "wrap")) {
        source = is_after ? own.before : own.length;
        direction = 1;
    }
    box.source_offset = is_constant ? 0 : box.target_offset + source * strides[axis];
    box.target_offset += is_after ? end * strides[axis] : 0;
    md_box_add_axis(&box, is_after ? own.after : own.before, strides[axis],
                    direction * strides[axis]);
    if (!is_constant)
        return md_cpu_add_copy(step, step->outputs, &box);
    return md_cpu_add_copy(step, is_zero(task) ? NULL : &step->inputs[VALUE], &box);
}

static md_status prepare_pad(md_step *step) {
    const md_tensor *y = md_access_tensor(step->outputs);
    margins axes[MD_MAX_RANK];
    int64_t to[MD_MAX_RANK], from[MD_MAX_RANK];
    read_margins(step->root, axes);
    md_cpu_strides(step->outputs, to);
    md_cpu_strides(step->inputs, from);
    md_box kept = {0};
    for (int axis = 0; axis < y->rank; axis++) {
        kept.target_offset += axes[axis].before * to[axis];
        kept.source_offset += axes[axis].first * from[axis];
        md_box_add_axis(&kept, axes[axis].length, to[axis], from[axis]);
    }
    MD_TRY(md_cpu_add_copy(step, step->inputs, &kept));
    for (int place = y->rank - 1; place >= 0; place--) {
        int axis = md_cpu_axis_at(step->outputs[0].layout, y->rank, place);
        MD_TRY(add_border(step, axes, axis, false));
        MD_TRY(add_border(step, axes, axis, true));
        axes[axis] = (margins){0, y->dims[axis]};
    }
    return MD_OK;
}

const md_kernel md_cpu_pad_kernels[] = {
    {"pad", "onnx.Pad", .accept = accept_pad, .arrange = arrange_pad, .prepare = prepare_pad,
     .launch = md_cpu_launch_copies},
    {0},
};
