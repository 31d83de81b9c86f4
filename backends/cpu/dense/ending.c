#include "backends/cpu/dense/ending.h"

#include "backends/cpu/loops/half.h"
#include "ir/eval.h"

static md_dtype output_dtype(const md_step *step) {
    return step->outputs[0].array->tensor.dtype;
}

static bool has_integer_anchor(const md_step *step) {
    return step->pointwise && !md_dtype_is_float(step->root->outputs[0]->tensor.dtype);
}

/* A program starts from floats. That serves for int32 too, if all it does with them is to cast. */
static md_status make_anchor_float(md_pointwise *program) {
    for (int i = 0; i < program->instruction_count; i++) {
        md_instruction *instruction = &program->instructions[i];
        if (instruction->op == MD_SCALAR_ANCHOR && instruction->dtype != MD_INT32)
            return md_decline("its result is quantised");
        if (instruction->op == MD_SCALAR_ANCHOR)
            instruction->dtype = MD_FLOAT32;
        for (int j = 0; j < instruction->operand_count; j++)
            if (program->instructions[instruction->operands[j]].op == MD_SCALAR_ANCHOR &&
                (instruction->op != MD_SCALAR_CAST || instruction->dtype != MD_FLOAT32))
                return md_decline("its integer result is not cast to float32 first");
    }
    return MD_OK;
}

md_status md_ending_accept(md_step *step) {
    if (has_integer_anchor(step)) {
        md_pointwise *copy = md_arena_copy(step->arena, step->pointwise, 1, sizeof *copy);
        MD_NEED(step->pointwise = copy);
        MD_TRY(make_anchor_float(copy));
    }
    return md_cpu_program_accept(step);
}

/* Gemm's C may be a whole matrix, or anything that broadcasts to one. */
static bool is_wide(const md_ending *ending, const md_array *bias) {
    const md_tensor *tensor = bias ? &bias->tensor : NULL;
    return tensor && tensor->count > 1 &&
           (tensor->count != ending->columns ||
            (size_t)tensor->dims[tensor->rank - 1] != tensor->count);
}

static void arrange_epilogue(md_ending *ending, md_step *step) {
    md_simple_epilogue simple;
    ending->needs_program = ending->has_wide_bias || has_integer_anchor(step) ||
                            !md_simple_epilogue_of(step, ending->column_axis, &simple);
    if (ending->needs_program) {
        md_cpu_program_arrange(step);
        return;
    }
    ending->simple = simple;
    if (simple.bias)
        simple.bias->is_packed = true;
    if (simple.addend) {
        simple.addend->layout = step->outputs[0].layout;
        simple.addend->may_be_overwritten =
            ending->allows_overwrite && output_dtype(step) == MD_FLOAT32;
    }
}

void md_ending_arrange(md_ending *ending, md_step *step) {
    const md_factor_part *bias = &ending->operands->bias;
    bool is_gemm = md_task_is(step->root, "onnx.Gemm");
    ending->step = step;
    ending->alpha = is_gemm ? md_task_float(step->root, "alpha") : 1;
    ending->beta = is_gemm && bias->array ? md_task_float(step->root, "beta") : 1;
    ending->has_wide_bias = is_wide(ending, bias->array);
    ending->is_scaled = ending->operands->is_integer || ending->alpha != 1;
    ending->simple.divisor = 1;
    if (step->pointwise)
        arrange_epilogue(ending, step);
    if (ending->has_wide_bias && ending->beta == 1 && bias->array->tensor.dtype == MD_FLOAT32 &&
        bias->array->tensor.count == step->outputs[0].array->tensor.count) {
        ending->simple.addend = bias->access;
        bias->access->is_packed = false;
    }
}

static void read_columns(md_ending *ending) {
    const md_operands *operands = ending->operands;
    md_factor_part late_bias = {ending->simple.bias ? ending->simple.bias->array : NULL};
    bool is_requantized = operands->result.scale.array;
    float x_scale = (float)md_part_at(&operands->x.scale, 0, 1);
    float result_scale = (float)md_part_at(&operands->result.scale, 0, 1);
    for (size_t i = 0; i < ending->columns; i++) {
        double bias = ending->has_wide_bias ? 0 : ending->beta * md_part_at(&operands->bias, i, 0);
        if (is_requantized)
            ending->offsets[i] = (int32_t)bias;
        else
            ending->bias[i] = (float)(bias + md_part_at(&late_bias, i, 0));
        if (ending->is_scaled)
            ending->scales[i] = x_scale * (float)md_part_at(&operands->weights.scale, i, 1) /
                                result_scale * ending->alpha;
    }
    ending->zero.value = (int)md_part_at(&operands->result.zero, 0, ending->simple.zero_point);
    ending->zero.is_signed = output_dtype(ending->step) == MD_INT8;
}

static void scale(const md_ending *ending, const md_sum_block *block) {
    const md_quantized_loops *loops = MD_LOOPS(md_step_cpu(ending->step)->isa, md_quantized);
    bool are_integers = ending->operands->is_integer;
    if (are_integers && ending->has_float_sums)
        loops->make_integers(block->buffer, block->rows * block->columns);
    if (output_dtype(ending->step) == MD_INT32 && !ending->program)
        return;
    md_sums sums = md_target_sums(&ending->scaled_target, block);
    loops->scale(&(md_unscaled){block->rows, block->columns, are_integers,
                                ending->offsets + block->column, ending->scales + block->column},
                 &sums);
}

static void add_wide_bias(const md_ending *ending, const md_sum_block *block) {
    const md_tensor *result = &ending->step->outputs[0].array->tensor;
    md_tensor bias = md_part_tensor(&ending->operands->bias);
    for (size_t i = 0; i < block->rows * block->columns; i++) {
        size_t place = block->first + i / block->columns * block->stride + i % block->columns;
        size_t index = md_tensor_broadcast_index(&bias, result->rank, result->dims, place);
        block->buffer[i] += ending->beta * (float)md_tensor_float(&bias, index);
    }
}

static void store(const md_ending *ending, const md_sum_block *block) {
    md_isa isa = md_step_cpu(ending->step)->isa;
    md_dtype dtype = output_dtype(ending->step);
    void *output = ending->target.whole.at;
    size_t rows = block->stride == block->columns ? 1 : block->rows;
    size_t count = block->stride == block->columns ? block->rows * block->columns : block->columns;
    const float *sums = block->buffer;
    for (size_t row = 0, at = block->first; row < rows; row++, at += block->stride, sums += count) {
        if (dtype == MD_FLOAT16)
            MD_LOOPS(isa, md_half)->narrow((uint16_t *)output + at, sums, count);
        else if (dtype == MD_UINT8 || dtype == MD_INT8)
            MD_LOOPS(isa, md_quantized)
                ->quantize((uint8_t *)output + at, sums, count, ending->simple.divisor,
                           ending->zero);
        else
            memcpy((float *)output + at, sums, count * sizeof *sums);
    }
}

static void finish(const void *context, const md_sum_block *block) {
    const md_ending *ending = context;
    if (ending->is_scaled)
        scale(ending, block);
    if (ending->has_wide_bias && !ending->simple.addend)
        add_wide_bias(ending, block);
    if (ending->program)
        md_cpu_program_run(ending->program,
                           &(md_cpu_tile){block->first, block->rows, block->columns, block->stride,
                                          block->buffer, block->columns});
    else
        store(ending, block);
}

/* The bias, the addend and the clamp come after any scales. */
static md_sums *last_sums(md_ending *ending) {
    return ending->is_scaled ? &ending->scaled_target.whole : &ending->target.whole;
}

md_status md_ending_prepare(md_ending *ending, md_step *step) {
    const md_simple_epilogue *simple = &ending->simple;
    MD_NEW(step->arena, ending->bias, ending->columns);
    if (ending->is_scaled) {
        MD_NEW(step->arena, ending->scales, ending->columns);
        MD_NEW(step->arena, ending->offsets, ending->columns);
    }
    *last_sums(ending) =
        (md_sums){.bias = ending->operands->bias.array || simple->bias ? ending->bias : NULL,
                  .clamps = simple->clamps,
                  .low = simple->low,
                  .high = simple->high};
    if (ending->needs_program)
        MD_TRY(md_cpu_program_compile(step, &ending->program));
    if (ending->is_scaled || ending->program || output_dtype(step) != MD_FLOAT32 ||
        (ending->has_wide_bias && !simple->addend))
        ending->scaled_target.finish = ending->target.finish = finish;
    ending->target.context = ending;
    if (ending->operands->is_constant)
        read_columns(ending);
    return MD_OK;
}

const md_target *md_ending_begin(md_ending *ending) {
    if (!ending->operands->is_constant)
        read_columns(ending);
    ending->target.whole.at = md_access_data(&ending->step->outputs[0]);
    if (ending->simple.addend)
        last_sums(ending)->addend = md_access_data(ending->simple.addend);
    return &ending->target;
}
