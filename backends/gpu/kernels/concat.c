#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_concat_source[];

enum { INPUTS_EACH = 4 };

static md_status arrange(md_step *step) {
    for (size_t i = 0; i < step->input_count; i++)
        if (step->inputs[i].layout == MD_NHWC)
            step->outputs[0].layout = MD_NHWC;
    for (size_t i = 0; i < step->input_count; i++)
        step->inputs[i].layout = step->outputs[0].layout;
    return MD_OK;
}

/* The product of the sizes that lie outside the joined axis in memory. */
static int64_t count_rows(const md_step *step) {
    const md_tensor *y = md_gpu_result(step);
    int64_t joined = (md_task_int(step->root, "axis") + y->rank) % y->rank, rows = 1;
    for (int place = 0;; place++) {
        int axis = md_gpu_axis_at(step->outputs[0].layout, y->rank, place);
        if (axis == joined)
            return rows;
        rows *= y->dims[axis];
    }
}

static md_status join_some(md_step *step, size_t first, int64_t rows, int64_t *column) {
    static const char *const names[INPUTS_EACH] = {"a", "b", "c", "d"};
    const md_tensor *y = md_gpu_result(step);
    int64_t widths[INPUTS_EACH], width = 0;
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "concat", &call));
    for (size_t i = 0; i < INPUTS_EACH; i++) {
        const md_access *input = md_gpu_input(step, first + i);
        md_gpu_read_optional(call, names[i], input, y->dtype);
        widths[i] = input ? (int64_t)input->array->tensor.count / rows : 0;
        width += widths[i];
    }
    if (width == 0)
        return MD_OK;
    md_gpu_write(call, "y", &step->outputs[0]);
    md_gpu_add_ints(call, "widths", widths, INPUTS_EACH);
    md_gpu_add_divisor(call, "width", width);
    md_gpu_add_int(call, "y_width", (int64_t)y->count / rows);
    md_gpu_add_int(call, "first_column", *column);
    *column += width;
    return md_gpu_call_each(call, md_gpu_concat_source, (size_t)(rows * width));
}

static md_status prepare(md_step *step) {
    int64_t rows = count_rows(step), column = 0;
    for (size_t first = 0; first < step->input_count; first += INPUTS_EACH)
        MD_TRY(join_some(step, first, rows, &column));
    return MD_OK;
}

const md_kernel md_gpu_concat_kernels[] = {
    {"concat", "onnx.Concat", .accept = md_gpu_accept, arrange, prepare, md_gpu_launch},
    {0},
};
