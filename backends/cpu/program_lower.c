/* Turns a pointwise program's instructions into strips. */
#include "backends/cpu/program_code.h"

#include <math.h>

enum { CODES_AN_INSTRUCTION = 8 };

/* An instruction's result. A constant gets a code only when it is used. */
typedef struct value {
    int code;
    md_holding holding;
    bool is_constant;
    bool is_joined; /* Whether its strip already does two operations. */
    double number;
} value;

typedef struct lowering {
    const md_pointwise *source;
    const md_float_strips *floats;
    const md_integer_strips *integers;
    const md_double_strips *doubles;
    value values[MD_MOST_INSTRUCTIONS];
    int use_counts[MD_MOST_INSTRUCTIONS];
    int count;
    md_strip_code codes[MD_MOST_CODES];
} lowering;

static value emit(lowering *lowering, md_strip_code code, md_holding holding) {
    code.holding = holding;
    lowering->codes[lowering->count] = code;
    return (value){lowering->count++, holding};
}

static value constant(double number) {
    return (value){.is_constant = true, .number = number};
}

static value unary(lowering *lowering, md_strip_op op, int a, md_holding holding) {
    return emit(lowering, (md_strip_code){MD_CODE_OP, .op = op, .operands = {a, a, a}}, holding);
}

static value held(lowering *lowering, value a, md_holding holding) {
    const md_integer_strips *integers = lowering->integers;
    const md_double_strips *doubles = lowering->doubles;
    const md_strip_op changes[3][3] = {
        [MD_AS_FLOAT] = {NULL, integers->of_float, doubles->of_float},
        [MD_AS_INTEGER] = {integers->to_float, NULL, integers->to_double},
        [MD_AS_DOUBLE] = {doubles->to_float, integers->of_double, NULL},
    };
    if (a.is_constant)
        return emit(lowering, (md_strip_code){MD_CODE_CONSTANT, .number = a.number}, holding);
    return a.holding == holding ? a : unary(lowering, changes[a.holding][holding], a.code, holding);
}

static value apply(lowering *lowering, md_strip_op op, md_holding holding, int count,
                   const value *operands) {
    bool has_condition = op == lowering->integers->scalar[MD_SCALAR_WHERE] ||
                         op == lowering->doubles->scalar[MD_SCALAR_WHERE];
    md_strip_code code = {MD_CODE_OP, .op = op, .is_of_floats = holding == MD_AS_FLOAT};
    code.operands[0] = held(lowering, operands[0], has_condition ? MD_AS_FLOAT : holding).code;
    for (int i = 1; i < 3; i++)
        code.operands[i] = i < count ? held(lowering, operands[i], holding).code : code.operands[0];
    return emit(lowering, code, holding);
}

static value within_range(lowering *lowering, md_strip_op op, md_holding holding, value a,
                          md_dtype dtype) {
    const value operands[] = {a, constant(md_dtype_lowest(dtype)),
                              constant(md_dtype_highest(dtype))};
    return dtype == MD_INT64 ? a : apply(lowering, op, holding, 3, operands);
}

/* The write of the result rounds it anyway. */
static value rounded(lowering *lowering, value a, const md_instruction *instruction) {
    const md_pointwise *source = lowering->source;
    if (md_dtype_bits(instruction->dtype) >= 32 ||
        instruction == &source->instructions[source->instruction_count - 1])
        return a;
    const md_float_strips *floats = lowering->floats;
    return apply(lowering,
                 instruction->dtype == MD_FLOAT16 ? floats->round_to_half : floats->round_to_brain,
                 MD_AS_FLOAT, 1, &a);
}

static md_holding holding_of(const lowering *lowering, md_dtype dtype) {
    return dtype == MD_FLOAT64               ? MD_AS_DOUBLE
           : lowering->integers->read[dtype] ? MD_AS_INTEGER
                                             : MD_AS_FLOAT;
}

static bool is_held_as_stored(md_dtype dtype) {
    return dtype == MD_FLOAT32 || dtype == MD_INT64 || dtype == MD_FLOAT64;
}

static value lower_load(lowering *lowering, const md_instruction *instruction) {
    md_dtype dtype = instruction->dtype;
    md_holding holding = holding_of(lowering, dtype);
    value stored = emit(lowering, (md_strip_code){MD_CODE_FETCH, instruction->load}, holding);
    const md_strip_op *reads =
        holding == MD_AS_FLOAT ? lowering->floats->read : lowering->integers->read;
    return is_held_as_stored(dtype) ? stored : unary(lowering, reads[dtype], stored.code, holding);
}

static bool holds_all_of(md_dtype to, md_dtype from) {
    return !md_dtype_is_float(from) && md_dtype_lowest(to) <= md_dtype_lowest(from) &&
           md_dtype_highest(to) >= md_dtype_highest(from);
}

static value lower_cast(lowering *lowering, const md_instruction *instruction, value a,
                        md_dtype from) {
    md_dtype to = instruction->dtype;
    if (to == from || (!md_dtype_is_float(to) && holds_all_of(to, from)))
        return a;
    md_holding holding = holding_of(lowering, to);
    if (to == MD_BOOL && from == MD_FLOAT64)
        return unary(lowering, lowering->doubles->is_nonzero, held(lowering, a, MD_AS_DOUBLE).code,
                     holding);
    if (to == MD_BOOL)
        return apply(lowering, lowering->floats->is_nonzero, holding, 1, &a);
    if (md_dtype_is_float(to))
        return rounded(lowering, held(lowering, a, holding), instruction);
    if (!md_dtype_is_float(from))
        return within_range(lowering, lowering->integers->wrap, MD_AS_INTEGER, a, to);
    if (holding == MD_AS_FLOAT)
        return within_range(lowering, lowering->floats->truncate, holding, a, to);
    value whole = held(lowering, held(lowering, a, holding_of(lowering, from)), holding);
    return within_range(lowering, lowering->integers->scalar[MD_SCALAR_CLIP], holding, whole, to);
}

static value lower_power(lowering *lowering, value base, value exponent) {
    const md_strip_op *ops = lowering->floats->scalar;
    double number = exponent.is_constant ? exponent.number : NAN;
    if (number == 0.5 || number == -0.5)
        base = apply(lowering, lowering->floats->root, MD_AS_FLOAT, 1, &base);
    else if (fabs(number) != 1 && number != 2 && number != 3 && number != 4)
        return apply(lowering, ops[MD_SCALAR_POW], MD_AS_FLOAT, 2, (value[]){base, exponent});
    if (number < 0)
        return apply(lowering, ops[MD_SCALAR_RECIPROCAL], MD_AS_FLOAT, 1, &base);
    value result = base;
    for (int factors = 2; factors <= number; factors++)
        result = apply(lowering, ops[MD_SCALAR_MUL], MD_AS_FLOAT, 2, (value[]){result, base});
    return result;
}

static bool compares(md_scalar_op op) {
    return op >= MD_SCALAR_EQUAL && op <= MD_SCALAR_GREATER_OR_EQUAL;
}

/* Whether the result needs no rounding or wrapping, being an operand or a truth. */
static bool only_chooses(md_scalar_op op) {
    return compares(op) || op == MD_SCALAR_MIN || op == MD_SCALAR_MAX || op == MD_SCALAR_RELU ||
           op == MD_SCALAR_CLIP || op == MD_SCALAR_WHERE;
}

static md_status lower_operation(lowering *lowering, const md_instruction *instruction,
                                 const value *operands, value *out_value) {
    md_scalar_op op = instruction->op;
    md_dtype dtype = compares(op) ? lowering->source->instructions[instruction->operands[0]].dtype
                                  : instruction->dtype;
    bool may_wrap = md_dtype_is_integer(dtype) && !only_chooses(op);
    md_holding holding = may_wrap ? MD_AS_INTEGER : holding_of(lowering, dtype);
    const md_strip_op *const tables[] = {lowering->floats->scalar, lowering->integers->scalar,
                                         lowering->doubles->scalar};
    const md_strip_op *ops = tables[holding];
    if ((int)op >= MD_STRIP_OPS || !ops[op])
        return md_decline("it has no such operation on %s", md_dtype_name(dtype));
    if (may_wrap && op == MD_SCALAR_DIV && (!operands[1].is_constant || operands[1].number == 0))
        return md_decline("an integer divisor might be 0");
    bool has_numbers = operands[1].is_constant && operands[2].is_constant &&
                       !isnan(operands[1].number) && !isnan(operands[2].number);
    bool clamps = op == MD_SCALAR_CLIP && holding == MD_AS_FLOAT && has_numbers;
    value result = op == MD_SCALAR_POW && holding == MD_AS_FLOAT
                       ? lower_power(lowering, operands[0], operands[1])
                       : apply(lowering, clamps ? lowering->floats->clamp : ops[op], holding,
                               instruction->operand_count, operands);
    if (compares(op))
        result.holding = MD_AS_FLOAT;
    else if (may_wrap)
        result = within_range(lowering, lowering->integers->wrap, holding, result, dtype);
    else if (md_dtype_is_float(dtype) && !only_chooses(op))
        result = rounded(lowering, result, instruction);
    *out_value = result;
    return MD_OK;
}

/* An operand that is this operation on float32, and that nothing else reads; or NULL. */
static const md_instruction *inner_of(const lowering *lowering, const md_instruction *outer,
                                      int operand, md_scalar_op op) {
    int index = outer ? outer->operands[operand] : 0;
    const md_instruction *inner = &lowering->source->instructions[index];
    bool fits = inner->op == op && inner->dtype == MD_FLOAT32 && lowering->use_counts[index] == 1;
    return outer && fits ? inner : NULL;
}

static value joined(lowering *lowering, md_strip_op op, const md_instruction *inner, value third) {
    const value operands[] = {lowering->values[inner->operands[0]],
                              lowering->values[inner->operands[1]], third};
    return apply(lowering, op, MD_AS_FLOAT, 3, operands);
}

static bool join_quantization(lowering *lowering, const md_instruction *cast, value *out_value) {
    const md_instruction *clip = inner_of(lowering, cast, 0, MD_SCALAR_CLIP);
    const md_instruction *sum = inner_of(lowering, clip, 0, MD_SCALAR_ADD);
    const md_instruction *whole = inner_of(lowering, sum ? sum : clip, 0, MD_SCALAR_ROUND);
    const md_instruction *quotient = inner_of(lowering, whole, 0, MD_SCALAR_DIV);
    md_strip_op op = lowering->floats->quantize[cast->dtype];
    if (!quotient || !op)
        return false;
    value low = lowering->values[clip->operands[1]], high = lowering->values[clip->operands[2]];
    if (!low.is_constant || low.number != md_dtype_lowest(cast->dtype) || !high.is_constant ||
        high.number != md_dtype_highest(cast->dtype))
        return false;
    *out_value =
        joined(lowering, op, quotient, sum ? lowering->values[sum->operands[1]] : constant(0));
    return true;
}

/* Some neighbours run as one strip. The strips that they had apart are then dead. */
static bool join(lowering *lowering, const md_instruction *outer, value *out_value) {
    const md_float_strips *floats = lowering->floats;
    const struct {
        md_scalar_op inner, outer;
        md_strip_op op;
    } pairs[] = {{MD_SCALAR_SUB, MD_SCALAR_MUL, floats->subtract_multiply},
                 {MD_SCALAR_MUL, MD_SCALAR_ADD, floats->multiply_add},
                 {MD_SCALAR_ADD, MD_SCALAR_MUL, floats->add_multiply}};
    for (size_t i = 0; i < MD_COUNT_OF(pairs); i++) {
        for (int side = 0; pairs[i].outer == outer->op && side < 2; side++) {
            const md_instruction *inner = inner_of(lowering, outer, side, pairs[i].inner);
            if (!inner || lowering->values[outer->operands[side]].is_joined)
                continue;
            *out_value =
                joined(lowering, pairs[i].op, inner, lowering->values[outer->operands[!side]]);
            out_value->is_joined = true;
            return true;
        }
    }
    return outer->op == MD_SCALAR_CAST && join_quantization(lowering, outer, out_value);
}

static md_status lower_instruction(lowering *lowering, const md_instruction *instruction,
                                   value *out_value) {
    md_dtype dtype = instruction->dtype;
    if (!lowering->floats->read[dtype] && holding_of(lowering, dtype) == MD_AS_FLOAT)
        return md_decline("it does not compute in %s", md_dtype_name(dtype));
    if (lowering->count + 2 * CODES_AN_INSTRUCTION > MD_MOST_CODES)
        return md_decline("the chain is too long");
    if (join(lowering, instruction, out_value))
        return MD_OK;
    md_dtype from = lowering->source->instructions[instruction->operands[0]].dtype;
    value operands[3] = {{0}};
    for (int i = 0; i < instruction->operand_count; i++)
        operands[i] = lowering->values[instruction->operands[i]];
    if (instruction->op == MD_SCALAR_LOAD)
        *out_value = lower_load(lowering, instruction);
    else if (instruction->op == MD_SCALAR_CONSTANT)
        *out_value = constant(instruction->value);
    else if (instruction->op == MD_SCALAR_ANCHOR && holding_of(lowering, dtype) != MD_AS_FLOAT)
        return md_decline("an epilogue cannot start from %s", md_dtype_name(dtype));
    else if (instruction->op == MD_SCALAR_ANCHOR)
        *out_value = emit(lowering, (md_strip_code){MD_CODE_ANCHOR}, MD_AS_FLOAT);
    else if (instruction->op == MD_SCALAR_CAST && from == MD_FLOAT64 && md_dtype_bits(dtype) < 32 &&
             dtype != MD_BOOL)
        return md_decline("from float64 to %s it would round twice", md_dtype_name(dtype));
    else if (instruction->op == MD_SCALAR_CAST)
        *out_value = lower_cast(lowering, instruction, operands[0], from);
    else
        return lower_operation(lowering, instruction, operands, out_value);
    return MD_OK;
}

static void lower_write(lowering *lowering, value result, md_dtype dtype) {
    md_holding holding = holding_of(lowering, dtype);
    int code = held(lowering, result, holding).code;
    const md_strip_op *writes =
        holding == MD_AS_FLOAT ? lowering->floats->write : lowering->integers->write;
    bool is_written = is_held_as_stored(dtype) && code == lowering->count - 1 &&
                      lowering->codes[code].kind == MD_CODE_OP;
    if (!is_written)
        unary(lowering, writes[dtype == MD_FLOAT64 ? MD_INT64 : dtype], code, holding);
}

static double cycles_of(md_scalar_op op) {
    bool is_elementary = (op >= MD_SCALAR_EXP && op <= MD_SCALAR_SOFTPLUS) ||
                         (op >= MD_SCALAR_SILU && op <= MD_SCALAR_GELU_TANH) || op == MD_SCALAR_ELU;
    return op == MD_SCALAR_CONSTANT ? 0 : is_elementary ? 1.2 : op == MD_SCALAR_LOAD ? 0.5 : 0.15;
}

md_status md_cpu_program_lower(const md_pointwise *source, md_isa isa, md_arena *arena,
                               md_cpu_program *program) {
    lowering lowering; /* Large, and asked for often: only what is read is set. */
    lowering.source = source;
    lowering.floats = MD_LOOPS(isa, md_real_strips);
    lowering.integers = MD_LOOPS(isa, md_whole_strips);
    lowering.doubles = MD_LOOPS(isa, md_long_strips);
    lowering.count = 0;
    memset(lowering.use_counts, 0, sizeof lowering.use_counts);
    for (int i = 0; i < source->instruction_count; i++)
        for (int j = 0; j < source->instructions[i].operand_count; j++)
            lowering.use_counts[source->instructions[i].operands[j]]++;
    value result = {0};
    for (int i = 0; i < source->instruction_count; i++) {
        MD_TRY(lower_instruction(&lowering, &source->instructions[i], &result));
        lowering.values[i] = result;
        program->cycles +=
            cycles_of(source->instructions[i].op) + (result.holding == MD_AS_FLOAT ? 0 : 1);
    }
    lower_write(&lowering, result, source->result->tensor.dtype);
    return md_cpu_program_set_codes(program, lowering.codes, lowering.count, arena);
}
