#include "backends/cpu/dense/ending.h"

#include "backends/cpu/loops/half.h"
#include "ir/eval.h"

#include <math.h>

static md_dtype result_dtype(const md_step *step) {
    return step->root->outputs[0]->tensor.dtype;
}

md_status md_ending_accept(const md_step *step) {
    if (step->pointwise && !md_dtype_is_float(result_dtype(step)))
        return md_decline("its result is an integer");
    return md_cpu_program_accept(step);
}

/* Whether a load is a constant that has one value for each column, and reads just that. */
static bool is_column_constant(const md_ending *ending, const md_pointwise_load *load) {
    const md_tensor *tensor = &load->array->tensor;
    if (!load->array->is_constant || tensor->count != ending->columns)
        return false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        const md_axis_map *map = &load->axes[axis];
        if ((size_t)tensor->dims[axis] == ending->columns && map->source == ending->column_axis &&
            map->start == 0 && map->step == 1)
            return true;
    }
    return false;
}

static bool match_sum(md_ending *ending, md_step *step, const md_instruction *other) {
    if (other->op != MD_SCALAR_LOAD || ending->addend)
        return false;
    const md_pointwise_load *load = &step->pointwise->loads[other->load];
    md_access *access = &step->inputs[load->input];
    if (!ending->late_bias.array && is_column_constant(ending, load))
        ending->late_bias = (md_factor_part){load->array, access};
    else if (load->is_plain && other->dtype == MD_FLOAT32)
        ending->addend = access;
    else
        return false;
    return true;
}

/* Whether the registers can do this instruction to the result of the one at `value`. */
static bool match_instruction(md_ending *ending, md_step *step, const md_instruction *instruction,
                              int value) {
    const md_instruction *all = step->pointwise->instructions;
    const int *operands = instruction->operands;
    md_sums *sums = &ending->target.whole;
    if (sums->clamps || instruction->dtype != result_dtype(step))
        return false;
    if (instruction->op == MD_SCALAR_ADD && (operands[0] == value || operands[1] == value))
        return match_sum(ending, step, &all[operands[operands[0] == value]]);
    if (instruction->op == MD_SCALAR_RELU) {
        *sums = (md_sums){.clamps = true, .low = 0, .high = INFINITY};
    } else if (instruction->op == MD_SCALAR_CLIP) {
        const md_instruction *low = &all[operands[1]], *high = &all[operands[2]];
        bool is_fixed = low->op == MD_SCALAR_CONSTANT && high->op == MD_SCALAR_CONSTANT;
        *sums = (md_sums){.clamps = is_fixed && low->value <= high->value,
                          .low = (float)low->value,
                          .high = (float)high->value};
    }
    return sums->clamps && operands[0] == value;
}

static bool match_epilogue(md_ending *ending, md_step *step) {
    const md_pointwise *program = step->pointwise;
    int value = -1;
    for (int i = 0; i < program->instruction_count; i++) {
        md_scalar_op op = program->instructions[i].op;
        if (op == MD_SCALAR_LOAD || op == MD_SCALAR_CONSTANT)
            continue;
        bool is_matched = op == MD_SCALAR_ANCHOR
                              ? value < 0
                              : match_instruction(ending, step, &program->instructions[i], value);
        if (!is_matched)
            return false;
        value = i;
    }
    return value == program->instruction_count - 1;
}

/* Gemm's C may be a whole matrix, or anything that broadcasts to one. */
static void place_bias(md_ending *ending, md_step *step) {
    const md_factor_part *bias = &ending->operands->bias;
    const md_tensor *tensor = bias->array ? &bias->array->tensor : NULL;
    if (!tensor || tensor->count == 1 ||
        (tensor->count == ending->columns &&
         (size_t)tensor->dims[tensor->rank - 1] == tensor->count))
        return;
    ending->has_wide_bias = true;
    if (tensor->count == step->outputs[0].array->tensor.count && tensor->dtype == MD_FLOAT32 &&
        ending->beta == 1 && !ending->is_scaled) {
        ending->addend = bias->access;
        bias->access->is_packed = false;
    } else {
        ending->is_scaled = true;
    }
}

void md_ending_arrange(md_ending *ending, md_step *step) {
    bool is_gemm = md_task_is(step->root, "onnx.Gemm");
    ending->step = step;
    ending->alpha = is_gemm ? md_task_float(step->root, "alpha") : 1;
    ending->beta = is_gemm && ending->operands->bias.array ? md_task_float(step->root, "beta") : 1;
    ending->is_scaled = ending->operands->is_integer || ending->alpha != 1;
    place_bias(ending, step);
    if (!step->pointwise)
        return;
    md_ending matched = *ending;
    if (ending->is_scaled || !match_epilogue(&matched, step)) {
        ending->needs_program = true;
        md_cpu_program_arrange(step);
        return;
    }
    if (matched.late_bias.array)
        matched.late_bias.access->is_packed = true;
    if (matched.addend != ending->addend) {
        matched.addend->layout = step->outputs[0].layout;
        matched.addend->may_be_overwritten = ending->allows_overwrite;
    }
    *ending = matched;
}

static void read_columns(md_ending *ending) {
    const md_operands *operands = ending->operands;
    bool is_requantized = operands->result.scale.array;
    float x_scale = (float)md_part_at(&operands->x.scale, 0, 1);
    float result_scale = (float)md_part_at(&operands->result.scale, 0, 1);
    for (size_t i = 0; i < ending->columns; i++) {
        double bias = ending->has_wide_bias ? 0 : ending->beta * md_part_at(&operands->bias, i, 0);
        if (is_requantized)
            ending->offsets[i] = (int32_t)bias;
        else
            ending->bias[i] = (float)(bias + md_part_at(&ending->late_bias, i, 0));
        if (ending->is_scaled)
            ending->scales[i] = x_scale * (float)md_part_at(&operands->weights.scale, i, 1) /
                                result_scale * ending->alpha;
    }
    ending->zero = (md_zero_point){(int)md_part_at(&operands->result.zero, 0, 0),
                                   result_dtype(ending->step) == MD_INT8};
}

static void add_wide_bias(const md_ending *ending, float *sums, size_t first, size_t count) {
    const md_tensor *result = &ending->step->outputs[0].array->tensor;
    md_tensor bias = md_part_tensor(&ending->operands->bias);
    for (size_t i = 0; i < count; i++) {
        size_t index = md_tensor_broadcast_index(&bias, result->rank, result->dims, first + i);
        sums[i] += ending->beta * (float)md_tensor_float(&bias, index);
    }
}

static void scale_row(const md_ending *ending, const md_sum_block *block, size_t row) {
    const md_quantized_loops *loops = MD_LOOPS(md_step_cpu(ending->step)->isa, md_quantized);
    float *sums = block->buffer + row * block->columns;
    if (ending->operands->is_integer) {
        if (ending->has_float_sums)
            loops->make_integers(sums, block->columns);
        if (result_dtype(ending->step) == MD_INT32)
            return;
        loops->make_floats(sums, block->columns, ending->offsets + block->column);
    }
    loops->scale(sums, block->columns, ending->scales + block->column,
                 ending->bias + block->column);
    if (ending->has_wide_bias)
        add_wide_bias(ending, sums, block->first + row * block->stride, block->columns);
}

static void store(const md_ending *ending, const float *sums, size_t first, size_t count) {
    md_isa isa = md_step_cpu(ending->step)->isa;
    md_dtype dtype = result_dtype(ending->step);
    void *output = ending->target.whole.at;
    if (dtype == MD_FLOAT16)
        MD_LOOPS(isa, md_half)->narrow((uint16_t *)output + first, sums, count);
    else if (dtype == MD_UINT8 || dtype == MD_INT8)
        MD_LOOPS(isa, md_quantized)->quantize((uint8_t *)output + first, sums, count, ending->zero);
    else
        memcpy((float *)output + first, sums, count * sizeof *sums);
}

static void finish(const void *context, const md_sum_block *block) {
    const md_ending *ending = context;
    for (size_t row = 0; ending->is_scaled && row < block->rows; row++)
        scale_row(ending, block, row);
    if (ending->program) {
        md_cpu_program_run(ending->program,
                           &(md_cpu_tile){block->first, block->rows, block->columns, block->stride,
                                          block->buffer, block->columns});
    } else if (block->stride == block->columns) {
        store(ending, block->buffer, block->first, block->rows * block->columns);
    } else {
        for (size_t row = 0; row < block->rows; row++)
            store(ending, block->buffer + row * block->columns, block->first + row * block->stride,
                  block->columns);
    }
}

md_status md_ending_prepare(md_ending *ending, md_step *step) {
    MD_NEW(step->arena, ending->bias, ending->columns);
    if (ending->is_scaled) {
        MD_NEW(step->arena, ending->scales, ending->columns);
        MD_NEW(step->arena, ending->offsets, ending->columns);
    } else if (ending->operands->bias.array || ending->late_bias.array) {
        ending->target.whole.bias = ending->bias;
    }
    if (ending->needs_program)
        MD_TRY(md_cpu_program_compile(step, &ending->program));
    if (ending->is_scaled || ending->program || result_dtype(step) != MD_FLOAT32)
        ending->target.finish = finish;
    ending->target.context = ending;
    if (ending->operands->is_constant)
        read_columns(ending);
    return MD_OK;
}

const md_target *md_ending_begin(md_ending *ending) {
    if (!ending->operands->is_constant)
        read_columns(ending);
    ending->target.whole.at = md_access_data(&ending->step->outputs[0]);
    ending->target.whole.addend = ending->addend ? md_access_data(ending->addend) : NULL;
    return &ending->target;
}
