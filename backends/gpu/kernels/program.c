#include "backends/gpu/kernels/program.h"

#include "backends/gpu/kernels/walk.h"
#include "base/number.h"

extern const char md_gpu_scalar_source[];

/* What an epilogue leaves to the kernel that it follows. */
enum { ANCHOR_NUMBERS = 96 };

/* A, B and C stand for the operands, and U for an unsigned type in which integers wrap around.
 * Which of the two applies goes by the first operand. */
typedef struct spelling {
    const char *real, *integer;
} spelling;

static const spelling spellings[] = {
    [MD_SCALAR_ADD] = {"A + B", "(U)A + (U)B"},
    [MD_SCALAR_SUB] = {"A - B", "(U)A - (U)B"},
    [MD_SCALAR_MUL] = {"A * B", "(U)A * (U)B"},
    [MD_SCALAR_DIV] = {"A / B", "A / B"},
    [MD_SCALAR_MIN] = {"least(A, B)", "B < A ? B : A"},
    [MD_SCALAR_MAX] = {"greatest(A, B)", "B > A ? B : A"},
    [MD_SCALAR_NEG] = {"-A", "0 - (U)A"},
    [MD_SCALAR_ABS] = {"fabsf(A)", "A > 0 ? (U)A : 0 - (U)A"},
    [MD_SCALAR_SIGN] = {"A > 0 ? 1.0f : A < 0 ? -1.0f : A", "A > 0 ? 1 : A == 0 ? 0 : -1"},
    [MD_SCALAR_FLOOR] = {"floorf(A)"},
    [MD_SCALAR_CEIL] = {"ceilf(A)"},
    [MD_SCALAR_ROUND] = {"rintf(A)"},
    [MD_SCALAR_SQRT] = {"sqrtf(A)"},
    [MD_SCALAR_RECIPROCAL] = {"1 / A"},
    [MD_SCALAR_EXP] = {"expf(A)"},
    [MD_SCALAR_LOG] = {"logf(A)"},
    [MD_SCALAR_SIN] = {"sinf(A)"},
    [MD_SCALAR_COS] = {"cosf(A)"},
    [MD_SCALAR_TANH] = {"tanhf(A)"},
    [MD_SCALAR_ERF] = {"erff(A)"},
    [MD_SCALAR_SIGMOID] = {"sigmoid(A)"},
    [MD_SCALAR_SOFTPLUS] = {"softplus(A)"},
    [MD_SCALAR_RELU] = {"relu(A)", "A > 0 ? A : 0"},
    [MD_SCALAR_LEAKY_RELU] = {"A < 0 ? B * A : A", "A < 0 ? (U)B * (U)A : (U)A"},
    [MD_SCALAR_ELU] = {"A < 0 ? B * expm1f(A) : A"},
    [MD_SCALAR_CLIP] = {"least(greatest(A, B), C)", "A > C || B > C ? C : A < B ? B : A"},
    [MD_SCALAR_HARD_SIGMOID] = {"hard_sigmoid(A, B, C)"},
    [MD_SCALAR_HARD_SWISH] = {"A * hard_sigmoid(A, 1.0f / 6, 0.5f)"},
    [MD_SCALAR_SILU] = {"A * sigmoid(A)"},
    [MD_SCALAR_MISH] = {"A * tanhf(softplus(A))"},
    [MD_SCALAR_GELU] = {"gelu(A)"},
    [MD_SCALAR_GELU_TANH] = {"gelu_tanh(A)"},
    [MD_SCALAR_EQUAL] = {"A == B", "A == B"},
    [MD_SCALAR_LESS] = {"A < B", "A < B"},
    [MD_SCALAR_LESS_OR_EQUAL] = {"A <= B", "A <= B"},
    [MD_SCALAR_GREATER] = {"A > B", "A > B"},
    [MD_SCALAR_GREATER_OR_EQUAL] = {"A >= B", "A >= B"},
    [MD_SCALAR_IS_NAN] = {"is_nan(A)"},
    [MD_SCALAR_NOT] = {NULL, "!A"},
    [MD_SCALAR_AND] = {NULL, "A & B"},
    [MD_SCALAR_OR] = {NULL, "A | B"},
    [MD_SCALAR_XOR] = {NULL, "A ^ B"},
    [MD_SCALAR_WHERE] = {NULL, "A ? B : C"},
};

static const md_instruction *operand(const md_pointwise *program, const md_instruction *instruction,
                                     int index) {
    return &program->instructions[instruction->operands[index]];
}

/* As the reference has it: out of range, a narrow type wraps around and a wide one saturates. */
static const char *spell_cast(md_dtype from, md_dtype to) {
    if (to == MD_BOOL)
        return "A != 0";
    if (!md_dtype_is_float(from) || md_dtype_is_float(to))
        return "A";
    switch (to) {
    case MD_INT8:
        return "fabsf(A) < 2147483648.0f ? (int)A : saturate_integer(A, -128, 127)";
    case MD_UINT8:
        return "fabsf(A) < 2147483648.0f ? (int)A : saturate_integer(A, 0, 255)";
    case MD_INT16:
        return "fabsf(A) < 2147483648.0f ? (int)A : saturate_integer(A, -32768, 32767)";
    case MD_UINT16:
        return "fabsf(A) < 2147483648.0f ? (int)A : saturate_integer(A, 0, 65535)";
    case MD_INT32:
        return "saturate_integer(A, -2147483647 - 1, 2147483647)";
    case MD_UINT32:
        return "saturate_integer(A, 0, 4294967295)";
    case MD_INT64:
        return "saturate_integer(A, -9223372036854775807 - 1, 9223372036854775807)";
    default:
        return "A >= 18446744073709551616.0f ? ~(u64)0 : A > 0 ? (u64)A : 0";
    }
}

static const char *spell_power(const md_instruction *exponent) {
    if (exponent->op == MD_SCALAR_CONSTANT && (exponent->value == 2 || exponent->value == 3))
        return exponent->value == 2 ? "A * A" : "A * A * A";
    return md_dtype_is_float(exponent->dtype) ? "powf(A, B)" : "whole_power(A, (float)B, B & 1)";
}

/* Division by 0 must be reported, and by -1 it may trap. */
static bool is_safe_divisor(const md_instruction *divisor) {
    return divisor->op == MD_SCALAR_CONSTANT && divisor->value != 0 && divisor->value != -1;
}

/* NULL for an instruction that cannot be run. */
static const char *spell(const md_pointwise *program, const md_instruction *instruction) {
    md_dtype dtype = operand(program, instruction, 0)->dtype;
    bool is_real = md_dtype_is_float(dtype);
    if (instruction->op == MD_SCALAR_CAST)
        return spell_cast(dtype, instruction->dtype);
    if ((size_t)instruction->op >= MD_COUNT_OF(spellings))
        return NULL;
    if (instruction->op == MD_SCALAR_POW && is_real)
        return spell_power(operand(program, instruction, 1));
    if (instruction->op == MD_SCALAR_DIV && !is_real &&
        !is_safe_divisor(operand(program, instruction, 1)))
        return NULL;
    return is_real ? spellings[instruction->op].real : spellings[instruction->op].integer;
}

md_status md_gpu_accept_program(const md_step *step) {
    const md_pointwise *program = step->pointwise;
    int rank = program->result->tensor.rank < 4 ? 4 : program->result->tensor.rank;
    int numbers = (step->root ? ANCHOR_NUMBERS : 1) + rank * (3 + program->load_count);
    for (int i = 0; i < program->instruction_count; i++) {
        const md_instruction *instruction = &program->instructions[i];
        if (!md_gpu_value_type(instruction->dtype))
            return md_decline("it has no kernel for %s", md_dtype_name(instruction->dtype));
        if (instruction->operand_count > 0 && !spell(program, instruction))
            return md_decline("it has no kernel for this operation on %s",
                              md_dtype_name(operand(program, instruction, 0)->dtype));
        numbers += instruction->op == MD_SCALAR_CONSTANT;
    }
    if (numbers > MD_GPU_MOST_NUMBERS)
        return md_decline("the kernel would have too many arguments");
    return MD_OK;
}

static void add_loads(md_gpu_call *call, const md_step *step) {
    const md_pointwise *program = step->pointwise;
    const md_tensor *result = &program->result->tensor;
    int64_t strides[MD_MOST_LOADS][MD_MOST_POINTWISE_RANK];
    char names[MD_MOST_LOADS][32];
    const char *stride_names[MD_MOST_LOADS];
    for (int i = 0; i < program->load_count; i++) {
        const md_access *input = &step->inputs[program->loads[i].input];
        md_dtype dtype = input->array->tensor.dtype;
        md_gpu_place place = md_gpu_place_of(input);
        int64_t start =
            md_pointwise_strides(program, &program->loads[i], input->layout, strides[i]);
        place.offset_bytes += (size_t)start * (md_dtype_bits(dtype) / 8);
        md_format(names[i], sizeof names[i], "load%d", i);
        md_gpu_add_input(call, names[i], place, dtype);
        md_format(names[i], sizeof names[i], "load%d_strides", i);
        stride_names[i] = names[i];
    }
    md_gpu_walk walk = {program->load_count};
    for (int place = 0; place < result->rank; place++) {
        int axis = md_gpu_axis_at(step->outputs[0].layout, result->rank, place);
        int64_t along[MD_MOST_LOADS];
        for (int i = 0; i < program->load_count; i++)
            along[i] = strides[i][axis];
        md_gpu_walk_add(&walk, result->dims[axis], along);
    }
    md_gpu_add_walk(call, &walk, "result", 0, stride_names);
}

/* A float is an argument, so that programs which differ only in such numbers share a binary. */
static void write_constant(md_gpu_call *call, const md_instruction *instruction, int index) {
    md_text *source = md_gpu_source(call);
    char name[32];
    if (!md_dtype_is_float(instruction->dtype)) {
        md_text_add_int(source, (int64_t)instruction->value);
        return;
    }
    md_format(name, sizeof name, "constant%d", index);
    md_gpu_add_float(call, name, instruction->value);
    md_text_format(source, "p->%s", name);
}

static void write_operation(md_text *source, const md_pointwise *program,
                            const md_instruction *instruction) {
    const char *rounding = instruction->dtype == MD_FLOAT16    ? "round_to_float16"
                           : instruction->dtype == MD_BFLOAT16 ? "round_to_bfloat16"
                                                               : "";
    const char *spelled =
        instruction->op == MD_SCALAR_ANCHOR ? "anchor" : spell(program, instruction);
    md_text_format(source, "%s((%s)(", rounding, md_gpu_value_type(instruction->dtype));
    for (const char *next = spelled; *next; next++) {
        if (*next >= 'A' && *next <= 'C')
            md_text_format(source, "v%d", instruction->operands[*next - 'A']);
        else if (*next == 'U')
            md_text_add(source, md_dtype_bits(instruction->dtype) > 32 ? "u64" : "u32");
        else
            md_text_add_char(source, *next);
    }
    md_text_add(source, "))");
}

static void write_instruction(md_gpu_call *call, const md_pointwise *program, int index) {
    const md_instruction *instruction = &program->instructions[index];
    md_text *source = md_gpu_source(call);
    md_text_format(source, "    const %s v%d = ", md_gpu_value_type(instruction->dtype), index);
    if (instruction->op == MD_SCALAR_LOAD)
        md_text_format(source,
                       "read_load%d(p, offset_of(index, p->result_sizes, p->load%d_strides, "
                       "RESULT_RANK))",
                       instruction->load, instruction->load);
    else if (instruction->op == MD_SCALAR_CONSTANT)
        write_constant(call, instruction, index);
    else
        write_operation(source, program, instruction);
    md_text_add(source, ";\n");
}

void md_gpu_add_result(md_gpu_call *call, const md_step *step) {
    const md_pointwise *program = step->pointwise;
    md_text *source = md_gpu_source(call);
    md_gpu_write(call, "y", &step->outputs[0]);
    if (program)
        md_text_add(source, md_gpu_scalar_source);
    md_text_format(source, "DEVICE y_value finish(const arguments *p, int index, %s anchor) {\n",
                   step->root ? md_gpu_value_type(md_gpu_result(step)->dtype) : "int");
    if (!program) {
        md_text_add(source, "    return anchor;\n}\n");
        return;
    }
    if (program->load_count > 0)
        add_loads(call, step);
    for (int i = 0; i < program->instruction_count; i++)
        write_instruction(call, program, i);
    md_text_format(source, "    return v%d;\n}\n", program->instruction_count - 1);
}
