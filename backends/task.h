/* The work that a graph comes to, once the sizes of its inputs are known.
 *
 * What follows from constants and sizes has been computed by then, but for tables of floats on
 * another device than the CPU, whose tasks may read only constants. No array holds strings, and
 * none that a task writes is empty. */
#ifndef MD_BACKENDS_TASK_H
#define MD_BACKENDS_TASK_H

#include "ir/view.h"

typedef struct md_task md_task;
typedef struct md_device md_device;

typedef MD_VEC(md_task *) md_tasks;

typedef struct md_array {
    /* The type and shape. Only a constant has data, which is raw and may be unaligned. */
    md_tensor tensor;
    bool is_constant;
    bool is_lasting;       /* A constant that does not depend on sizes, and so outlives the plan. */
    bool is_result;        /* Whether it is needed after the plan's last step. */
    const md_value *value; /* NULL, or the model's value that it stands for. */
    md_task *producer;     /* NULL for an input or a constant. */
    /* NULL, or what computed this constant, such as the DequantizeLinear of a weight. */
    const md_task *folded_from;
    md_tasks readers; /* One for each use. Still growing while tasks are being placed. */
    size_t index;     /* In its plan, for tables beside it. */
} md_array;

struct md_task {
    md_str op;
    const md_view *view;   /* For its definition and attributes. It is always current. */
    const md_node *origin; /* The model's node. One that ran as its body has several tasks. */
    size_t input_count, output_count;
    /* As in the view, with NULL for one that is left out. The empty inputs of Concat and Resize
     * count as left out. Any other task with an empty input of a float type, or an empty first
     * input, is offered to no device. */
    md_array **inputs, **outputs;
    md_device *device;
    size_t index; /* In an order of execution. */
};

static inline md_array *md_task_input(const md_task *task, size_t index) {
    return index < task->input_count ? task->inputs[index] : NULL;
}

static inline md_array *md_task_output(const md_task *task, size_t index) {
    return index < task->output_count ? task->outputs[index] : NULL;
}

static inline bool md_task_is(const md_task *task, const char *op) {
    return task && md_str_is(task->op, op);
}

/* An attribute, or its default, or else zero. */
static inline int64_t md_task_int(const md_task *task, const char *name) {
    return md_attr_int(md_view_attr(task->view, name), 0);
}

static inline float md_task_float(const md_task *task, const char *name) {
    return md_attr_float(md_view_attr(task->view, name), 0);
}

static inline bool md_task_attr_is(const md_task *task, const char *name, const char *text) {
    return md_str_is(md_attr_string(md_view_attr(task->view, name)), text);
}

/* The values of an input, or NULL if it is left out or is no constant. */
static inline const md_tensor *md_task_constant(const md_task *task, size_t index) {
    const md_array *array = md_task_input(task, index);
    return array && array->is_constant ? &array->tensor : NULL;
}

/* Whether nothing but `task` needs the array. */
bool md_array_is_private(const md_array *array, const md_task *task);

/* What the definition says for a kind of device ("cpu", "gpu" or "npu"), or NULL. */
const md_yaml *md_task_backend(const md_task *task, const char *kind);
/* The error that the definition's precision profile allows in `dtype`. False if it states none. */
bool md_task_tolerance(const md_task *task, md_dtype dtype, double *out_error);

#endif
