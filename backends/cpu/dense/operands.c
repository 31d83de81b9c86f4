#include "backends/cpu/dense/operands.h"

#include <math.h>

/* So many products of two centred bytes leave room in an int32 for a bias as large. */
enum { MOST_INTEGER_TERMS = INT32_MAX / 2 / (255 * 255) };

static md_factor_part input_at(const md_step *step, size_t index) {
    md_access *access = index < step->root->input_count ? &step->inputs[index] : NULL;
    return (md_factor_part){access ? access->array : NULL, access};
}

static md_factor inputs_from(const md_step *step, size_t first) {
    return (md_factor){input_at(step, first), input_at(step, first + 1), input_at(step, first + 2)};
}

static md_factor inputs_of(const md_step *step, const md_task *dequantize) {
    md_factor_part parts[3];
    for (size_t i = 0; i < MD_COUNT_OF(parts); i++) {
        const md_array *array = md_task_input(dequantize, i);
        parts[i] = (md_factor_part){array, md_step_find_input(step, array)};
    }
    return (md_factor){parts[0], parts[1], parts[2]};
}

static bool is_byte(md_dtype dtype) {
    return dtype == MD_UINT8 || dtype == MD_INT8;
}

md_operands md_operands_of(const md_step *step) {
    const md_task *root = step->root;
    md_operands found = {.x.values = input_at(step, 0), .weights.values = input_at(step, 1)};
    if (md_str_starts_with(root->op, "onnx.QLinear")) {
        found.x = inputs_from(step, 0);
        found.weights = inputs_from(step, 3);
        found.result = (md_factor){.scale = input_at(step, 6), input_at(step, 7)};
        found.bias = input_at(step, 8);
    } else if (md_task_is(root, "onnx.ConvInteger") || md_task_is(root, "onnx.MatMulInteger")) {
        found.x.zero = input_at(step, 2);
        found.weights.zero = input_at(step, 3);
    } else if (!md_task_is(root, "onnx.Gemm") || md_task_float(root, "beta") != 0) {
        found.bias = input_at(step, 2); /* A beta of zero hides even a NaN. */
    }
    if (step->tasks.count > 1) {
        found.x = inputs_of(step, root->inputs[0]->producer);
        found.weights = inputs_of(step, root->inputs[1]->folded_from);
    }
    found.is_integer = is_byte(found.x.values.array->tensor.dtype);
    const md_factor_part others[] = {found.x.scale,      found.weights.scale, found.weights.zero,
                                     found.result.scale, found.result.zero,   found.bias};
    found.is_constant = true;
    for (size_t i = 0; i < MD_COUNT_OF(others); i++)
        found.is_constant &= !others[i].array || others[i].array->is_constant;
    return found;
}

static size_t count_of(md_factor_part part) {
    return part.array ? part.array->tensor.count : 1;
}

static bool is_list(md_factor_part part) {
    return count_of(part) == 1 || part.array->tensor.rank == 1;
}

md_status md_operands_accept(md_step *step, size_t depth) {
    if (step->kernel->gather && step->tasks.count == 1)
        return md_decline("its operands are not both dequantised bytes");
    md_operands operands = md_operands_of(step);
    md_dtype x = operands.x.values.array->tensor.dtype;
    md_dtype weights = operands.weights.values.array->tensor.dtype;
    step->accumulator = operands.is_integer ? MD_INT32 : MD_FLOAT32;
    if (!depth)
        return md_decline("its sums have no terms");
    if (!operands.is_integer) {
        bool is_float = (x == MD_FLOAT32 || x == MD_FLOAT16) && weights == x;
        return is_float ? MD_OK : md_decline("it has no kernel for %s", md_dtype_name(x));
    }
    if (!is_byte(weights))
        return md_decline("it has no kernel for weights of %s", md_dtype_name(weights));
    if (operands.result.zero.array && !is_byte(operands.result.zero.array->tensor.dtype))
        return md_decline("its result is neither int8 nor uint8");
    if (count_of(operands.x.scale) != 1 || count_of(operands.x.zero) != 1)
        return md_decline("its first input is quantised row by row");
    if (!is_list(operands.weights.scale) || !is_list(operands.weights.zero))
        return md_decline("its weights' scales or zero points are no plain list");
    if (depth > MOST_INTEGER_TERMS && operands.x.scale.array)
        return md_decline("a sum of %zu terms could overflow int32", depth);
    return MD_OK;
}

void md_operands_arrange(const md_operands *operands, md_step *step) {
    size_t count = step->input_count - (step->pointwise ? (size_t)step->pointwise->load_count : 0);
    for (md_access *input = step->inputs; input < step->inputs + count; input++) {
        if (input == operands->x.values.access)
            continue;
        input->layout = MD_ROW_MAJOR;
        input->is_packed = input->array && input->array->is_constant;
    }
}

/* Whether it scales bytes by plain constants: one in all, or else one for each place on `axis`. */
static bool is_plain_dequantize(const md_task *task, int axis) {
    if (!md_task_is(task, "onnx.DequantizeLinear") || !is_byte(task->inputs[0]->tensor.dtype))
        return false;
    const md_tensor *scales = md_task_constant(task, 1);
    const md_array *zeros = md_task_input(task, 2);
    if (!scales || scales->dtype != MD_FLOAT32 || task->outputs[0]->tensor.dtype != MD_FLOAT32)
        return false;
    for (size_t i = 0; i < scales->count; i++) {
        double size = fabs(md_tensor_float(scales, i));
        if (!(size > 1e-18 && size < 1e12)) /* The product of two must be in range. */
            return false;
    }
    if (scales->count == 1 && (!zeros || zeros->tensor.count == 1))
        return true;
    int64_t given = md_task_int(task, "axis");
    return !md_task_int(task, "block_size") &&
           axis == (given < 0 ? given + task->inputs[0]->tensor.rank : given);
}

md_status md_operands_gather(md_step *step, int column_axis) {
    const md_array *x = step->root->inputs[0], *weights = step->root->inputs[1];
    bool is_taken = false;
    if (is_plain_dequantize(x->producer, -1) && weights->is_constant &&
        is_plain_dequantize(weights->folded_from, column_axis))
        MD_TRY(md_step_take_producer(step, x, &is_taken));
    return MD_OK;
}

md_tensor md_part_tensor(const md_factor_part *part) {
    md_tensor tensor = part->array->tensor;
    if (!part->array->is_constant)
        tensor.data = md_access_data(part->access);
    return tensor;
}

double md_part_at(const md_factor_part *part, size_t column, double fallback) {
    if (!part->array)
        return fallback;
    md_tensor tensor = md_part_tensor(part);
    return md_tensor_float(&tensor, tensor.count == 1 ? 0 : column);
}
