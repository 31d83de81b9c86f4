/* Turns a pointwise program's instructions into strips, and gives each a register. */
#include "backends/cpu/program_code.h"

#include <math.h>

enum { MOST_BLOCK_COUNT = 1024, CODES_AN_INSTRUCTION = 8 };

/* An instruction's result. A constant gets a code only when it is used. */
typedef struct value {
    int code;
    bool is_integer; /* Whether it is held as int64. */
    bool is_constant;
    bool is_joined; /* Whether its strip already does two operations. */
    double number;
} value;

typedef struct lowering {
    const md_pointwise *source;
    const md_float_strips *floats;
    const md_integer_strips *integers;
    value values[MD_MOST_INSTRUCTIONS];
    int use_counts[MD_MOST_INSTRUCTIONS];
    int count;
    md_strip_code codes[MD_MOST_CODES];
    value constants[MD_MOST_CODES]; /* Beside the codes that are constants. */
    bool holds_integers;
} lowering;

static value emit(lowering *lowering, md_strip_code code, bool is_integer) {
    lowering->holds_integers |= is_integer;
    lowering->codes[lowering->count] = code;
    return (value){lowering->count++, is_integer};
}

static value constant(double number) {
    return (value){.is_constant = true, .number = number};
}

static value unary(lowering *lowering, md_strip_op op, int a, bool is_integer) {
    return emit(lowering, (md_strip_code){MD_CODE_OP, .op = op, .operands = {a, a, a}}, is_integer);
}

/* The code that holds a value in the one way or the other. */
static int held(lowering *lowering, value a, bool as_integer) {
    if (a.is_constant) {
        a.is_integer = as_integer;
        lowering->constants[lowering->count] = a;
        return emit(lowering, (md_strip_code){MD_CODE_CONSTANT}, as_integer).code;
    }
    if (a.is_integer == as_integer)
        return a.code;
    const md_integer_strips *integers = lowering->integers;
    return unary(lowering, as_integer ? integers->of_float : integers->to_float, a.code, as_integer)
        .code;
}

static value apply(lowering *lowering, md_strip_op op, bool on_integers, int count,
                   const value *operands) {
    md_strip_code code = {MD_CODE_OP, .op = op};
    for (int i = 0; i < 3; i++) {
        bool is_condition = i == 0 && op == lowering->integers->scalar[MD_SCALAR_WHERE];
        code.operands[i] = i < count ? held(lowering, operands[i], on_integers && !is_condition)
                                     : code.operands[0];
    }
    code.is_of_floats = !on_integers;
    return emit(lowering, code, on_integers);
}

static value within_range(lowering *lowering, md_strip_op op, bool on_integers, value a,
                          md_dtype dtype) {
    const value operands[] = {a, constant(md_dtype_lowest(dtype)),
                              constant(md_dtype_highest(dtype))};
    return dtype == MD_INT64 ? a : apply(lowering, op, on_integers, 3, operands);
}

/* The write of the result rounds it anyway. */
static value rounded(lowering *lowering, value a, const md_instruction *instruction) {
    const md_pointwise *source = lowering->source;
    if (instruction->dtype == MD_FLOAT32 ||
        instruction == &source->instructions[source->instruction_count - 1])
        return a;
    const md_float_strips *floats = lowering->floats;
    return apply(lowering,
                 instruction->dtype == MD_FLOAT16 ? floats->round_to_half : floats->round_to_brain,
                 false, 1, &a);
}

static bool is_wide(const lowering *lowering, md_dtype dtype) {
    return lowering->integers->read[dtype] != NULL;
}

static value lower_load(lowering *lowering, const md_instruction *instruction) {
    md_dtype dtype = instruction->dtype;
    bool is_integer = is_wide(lowering, dtype);
    value stored = emit(lowering, (md_strip_code){MD_CODE_FETCH, instruction->load}, is_integer);
    if (dtype == MD_FLOAT32 || dtype == MD_INT64)
        return stored;
    return unary(lowering, (is_integer ? lowering->integers->read : lowering->floats->read)[dtype],
                 stored.code, is_integer);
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
    if (to == MD_BOOL)
        return apply(lowering, lowering->floats->is_nonzero, false, 1, &a);
    if (md_dtype_is_float(to))
        return rounded(lowering, (value){held(lowering, a, false)}, instruction);
    if (!md_dtype_is_float(from))
        return within_range(lowering, lowering->integers->wrap, true, a, to);
    if (!is_wide(lowering, to))
        return within_range(lowering, lowering->floats->truncate, false, a, to);
    value whole = {held(lowering, (value){held(lowering, a, false)}, true), true};
    return within_range(lowering, lowering->integers->scalar[MD_SCALAR_CLIP], true, whole, to);
}

static value lower_power(lowering *lowering, value base, value exponent) {
    const md_strip_op *ops = lowering->floats->scalar;
    double number = exponent.is_constant ? exponent.number : NAN;
    if (number == 0.5 || number == -0.5)
        base = apply(lowering, lowering->floats->root, false, 1, &base);
    else if (fabs(number) != 1 && number != 2 && number != 3 && number != 4)
        return apply(lowering, ops[MD_SCALAR_POW], false, 2, (value[]){base, exponent});
    if (number < 0)
        return apply(lowering, ops[MD_SCALAR_RECIPROCAL], false, 1, &base);
    value result = base;
    for (int factors = 2; factors <= number; factors++)
        result = apply(lowering, ops[MD_SCALAR_MUL], false, 2, (value[]){result, base});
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
    bool on_integers =
        is_wide(lowering, dtype) || (md_dtype_is_integer(dtype) && !only_chooses(op));
    const md_strip_op *ops = on_integers ? lowering->integers->scalar : lowering->floats->scalar;
    if ((int)op >= MD_STRIP_OPS || !ops[op])
        return md_decline("it has no such operation on %s", md_dtype_name(dtype));
    if (on_integers && op == MD_SCALAR_DIV && (!operands[1].is_constant || operands[1].number == 0))
        return md_decline("an integer divisor might be 0");
    bool has_numbers = operands[1].is_constant && operands[2].is_constant &&
                       !isnan(operands[1].number) && !isnan(operands[2].number);
    md_strip_op strip =
        op == MD_SCALAR_CLIP && !on_integers && has_numbers ? lowering->floats->clamp : ops[op];
    value result = op == MD_SCALAR_POW
                       ? lower_power(lowering, operands[0], operands[1])
                       : apply(lowering, strip, on_integers, instruction->operand_count, operands);
    if (compares(op))
        result.is_integer = false;
    else if (on_integers && !only_chooses(op))
        result = within_range(lowering, lowering->integers->wrap, true, result, dtype);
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
    return apply(lowering, op, false, 3, operands);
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
    if (!lowering->floats->read[dtype] && !is_wide(lowering, dtype))
        return md_decline("it does not compute in %s", md_dtype_name(dtype));
    if (lowering->count + 2 * CODES_AN_INSTRUCTION > MD_MOST_CODES)
        return md_decline("the chain is too long");
    if (join(lowering, instruction, out_value))
        return MD_OK;
    value operands[3] = {{0}};
    for (int i = 0; i < instruction->operand_count; i++)
        operands[i] = lowering->values[instruction->operands[i]];
    if (instruction->op == MD_SCALAR_LOAD)
        *out_value = lower_load(lowering, instruction);
    else if (instruction->op == MD_SCALAR_CONSTANT)
        *out_value = constant(instruction->value);
    else if (instruction->op == MD_SCALAR_ANCHOR && is_wide(lowering, dtype))
        return md_decline("an epilogue cannot start from %s", md_dtype_name(dtype));
    else if (instruction->op == MD_SCALAR_ANCHOR)
        *out_value = emit(lowering, (md_strip_code){MD_CODE_ANCHOR}, false);
    else if (instruction->op == MD_SCALAR_CAST)
        *out_value = lower_cast(lowering, instruction, operands[0],
                                lowering->source->instructions[instruction->operands[0]].dtype);
    else
        return lower_operation(lowering, instruction, operands, out_value);
    return MD_OK;
}

static void lower_write(lowering *lowering, value result, md_dtype dtype) {
    bool is_integer = is_wide(lowering, dtype);
    int code = held(lowering, result, is_integer);
    bool is_written = (dtype == MD_FLOAT32 || dtype == MD_INT64) && code == lowering->count - 1 &&
                      lowering->codes[code].kind == MD_CODE_OP;
    if (!is_written)
        unary(lowering, (is_integer ? lowering->integers->write : lowering->floats->write)[dtype],
              code, is_integer);
}

static void drop_dead_codes(lowering *lowering) {
    md_strip_code *codes = lowering->codes;
    bool is_live[MD_MOST_CODES] = {0};
    int places[MD_MOST_CODES], count = 0;
    is_live[lowering->count - 1] = true;
    for (int i = lowering->count - 1; i >= 0; i--)
        for (int j = 0; is_live[i] && codes[i].kind == MD_CODE_OP && j < 3; j++)
            is_live[codes[i].operands[j]] = true;
    for (int i = 0; i < lowering->count; i++) {
        if (!is_live[i])
            continue;
        for (int j = 0; codes[i].kind == MD_CODE_OP && j < 3; j++)
            codes[i].operands[j] = places[codes[i].operands[j]];
        if (codes[i].kind == MD_CODE_CONSTANT)
            lowering->constants[count] = lowering->constants[i];
        codes[count] = codes[i];
        places[i] = count++;
    }
    lowering->count = count;
}

/* An operation never shares its operand's register, since their shapes and sizes may differ. Each
 * offset is left as a register's number. Gives the number of registers. */
static size_t assign_registers(md_strip_code *codes, int count) {
    int last_uses[MD_MOST_CODES] = {0}, busy_until[MD_MOST_CODES];
    uint32_t register_count = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; codes[i].kind == MD_CODE_OP && j < 3; j++)
            last_uses[codes[i].operands[j]] = i;
    for (int i = 0; i < count - 1; i++) {
        if (codes[i].kind == MD_CODE_CONSTANT)
            continue;
        uint32_t chosen = 0;
        while (chosen < register_count && busy_until[chosen] >= i)
            chosen++;
        register_count += chosen == register_count;
        busy_until[chosen] = last_uses[i];
        codes[i].offset_bytes = chosen;
    }
    return md_most(register_count, 1);
}

static md_status make_lanes(md_arena *arena, value number, void **out_lanes) {
    MD_NEED(*out_lanes = md_arena_array(arena, MD_MOST_LANES,
                                        number.is_integer ? sizeof(int64_t) : sizeof(float)));
    for (int i = 0; i < MD_MOST_LANES; i++) {
        if (number.is_integer)
            ((int64_t *)*out_lanes)[i] =
                number.number >= 0x1p63 ? INT64_MAX : (int64_t)number.number;
        else
            ((float *)*out_lanes)[i] = (float)number.number;
    }
    return MD_OK;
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
    lowering.count = 0;
    lowering.holds_integers = false;
    memset(lowering.use_counts, 0, sizeof lowering.use_counts);
    for (int i = 0; i < source->instruction_count; i++)
        for (int j = 0; j < source->instructions[i].operand_count; j++)
            lowering.use_counts[source->instructions[i].operands[j]]++;
    value result = {0};
    for (int i = 0; i < source->instruction_count; i++) {
        MD_TRY(lower_instruction(&lowering, &source->instructions[i], &result));
        lowering.values[i] = result;
        program->cycles += cycles_of(source->instructions[i].op) + 0.3 * result.is_integer;
    }
    lower_write(&lowering, result, source->result->tensor.dtype);
    drop_dead_codes(&lowering);
    size_t element_bytes = lowering.holds_integers ? sizeof(int64_t) : sizeof(float);
    size_t room =
        MD_REGISTER_FILE_BYTES / element_bytes / assign_registers(lowering.codes, lowering.count);
    program->block_count = md_least(room / MD_MOST_LANES * MD_MOST_LANES, MOST_BLOCK_COUNT);
    if (program->block_count == 0)
        return md_decline("too many values are needed at once");
    if (!arena)
        return MD_OK;
    for (int i = 0; i < lowering.count; i++) {
        lowering.codes[i].offset_bytes *= (uint32_t)(program->block_count * element_bytes);
        if (lowering.codes[i].kind == MD_CODE_CONSTANT)
            MD_TRY(make_lanes(arena, lowering.constants[i], &lowering.codes[i].lanes));
    }
    program->held_bytes = element_bytes;
    program->code_count = lowering.count;
    MD_NEED(program->codes = md_arena_copy(arena, lowering.codes, (size_t)lowering.count,
                                           sizeof *lowering.codes));
    return MD_OK;
}
