/* Builds a program backwards from its result, carrying a map of indices down to each load. */
#include "backends/pointwise.h"

#include "backends/device.h"
#include "backends/plan/axis_map.h"
#include "ir/infer.h"

#include <math.h>

/* An operator that is one instruction. Its attributes follow its inputs as operands, and more than
 * two inputs of a variadic one are taken from the left. */
typedef struct spelling {
    const char *op;
    md_scalar_op scalar;
    const char *attributes[2];
} spelling;

static const spelling spellings[] = {
    {"onnx.Add", MD_SCALAR_ADD},
    {"onnx.Sum", MD_SCALAR_ADD},
    {"onnx.Sub", MD_SCALAR_SUB},
    {"onnx.Mul", MD_SCALAR_MUL},
    {"onnx.Div", MD_SCALAR_DIV},
    {"onnx.Pow", MD_SCALAR_POW},
    {"onnx.Min", MD_SCALAR_MIN},
    {"onnx.Max", MD_SCALAR_MAX},
    {"onnx.Neg", MD_SCALAR_NEG},
    {"onnx.Abs", MD_SCALAR_ABS},
    {"onnx.Sign", MD_SCALAR_SIGN},
    {"onnx.Floor", MD_SCALAR_FLOOR},
    {"onnx.Ceil", MD_SCALAR_CEIL},
    {"onnx.Round", MD_SCALAR_ROUND},
    {"onnx.Sqrt", MD_SCALAR_SQRT},
    {"onnx.Reciprocal", MD_SCALAR_RECIPROCAL},
    {"onnx.Exp", MD_SCALAR_EXP},
    {"onnx.Log", MD_SCALAR_LOG},
    {"onnx.Sin", MD_SCALAR_SIN},
    {"onnx.Cos", MD_SCALAR_COS},
    {"onnx.Tanh", MD_SCALAR_TANH},
    {"onnx.Erf", MD_SCALAR_ERF},
    {"onnx.Sigmoid", MD_SCALAR_SIGMOID},
    {"onnx.Softplus", MD_SCALAR_SOFTPLUS},
    {"onnx.Relu", MD_SCALAR_RELU},
    {"onnx.LeakyRelu", MD_SCALAR_LEAKY_RELU, {"alpha"}},
    {"nn.LeakyRelu", MD_SCALAR_LEAKY_RELU, {"alpha"}},
    {"onnx.PRelu", MD_SCALAR_LEAKY_RELU},
    {"nn.PRelu", MD_SCALAR_LEAKY_RELU},
    {"onnx.Elu", MD_SCALAR_ELU, {"alpha"}},
    {"onnx.Clip", MD_SCALAR_CLIP},
    {"onnx.HardSigmoid", MD_SCALAR_HARD_SIGMOID, {"alpha", "beta"}},
    {"nn.HardSigmoid", MD_SCALAR_HARD_SIGMOID, {"alpha", "beta"}},
    {"onnx.HardSwish", MD_SCALAR_HARD_SWISH},
    {"nn.HardSwish", MD_SCALAR_HARD_SWISH},
    {"nn.Silu", MD_SCALAR_SILU},
    {"onnx.Mish", MD_SCALAR_MISH},
    {"nn.Mish", MD_SCALAR_MISH},
    {"onnx.Gelu", MD_SCALAR_GELU},
    {"nn.Gelu", MD_SCALAR_GELU},
    {"onnx.Cast", MD_SCALAR_CAST},
    {"onnx.CastLike", MD_SCALAR_CAST},
    {"onnx.Equal", MD_SCALAR_EQUAL},
    {"onnx.Less", MD_SCALAR_LESS},
    {"onnx.LessOrEqual", MD_SCALAR_LESS_OR_EQUAL},
    {"onnx.Greater", MD_SCALAR_GREATER},
    {"onnx.GreaterOrEqual", MD_SCALAR_GREATER_OR_EQUAL},
    {"onnx.IsNaN", MD_SCALAR_IS_NAN},
    {"onnx.Not", MD_SCALAR_NOT},
    {"onnx.And", MD_SCALAR_AND},
    {"onnx.Or", MD_SCALAR_OR},
    {"onnx.Xor", MD_SCALAR_XOR},
    {"onnx.Where", MD_SCALAR_WHERE},
    {"math.AffineTransform", MD_SCALAR_ADD},
};

typedef struct emitted {
    const md_array *array;
    md_index_map map;
    int instruction;
} emitted;

typedef struct builder {
    md_pointwise *program;
    const md_array *anchor;
    emitted done[2 * MD_MOST_INSTRUCTIONS];
    size_t done_count;
} builder;

static const spelling *spelling_of(const md_task *task) {
    for (size_t i = 0; i < MD_COUNT_OF(spellings); i++)
        if (md_task_is(task, spellings[i].op))
            return &spellings[i];
    return NULL;
}

/* Between float32 and integers, with one scale, or one for each place along an axis. */
static bool is_plain_quantization(const md_task *task) {
    bool quantizes = md_task_is(task, "onnx.QuantizeLinear");
    if (!quantizes && !md_task_is(task, "onnx.DequantizeLinear"))
        return false;
    md_dtype real = (quantizes ? task->inputs : task->outputs)[0]->tensor.dtype;
    md_dtype whole = (quantizes ? task->outputs : task->inputs)[0]->tensor.dtype;
    return real == MD_FLOAT32 && task->inputs[1]->tensor.dtype == MD_FLOAT32 &&
           md_dtype_is_integer(whole) && md_dtype_bits(whole) <= (quantizes ? 16 : 32) &&
           !md_task_int(task, "block_size") && !md_task_int(task, "precision");
}

bool md_task_is_elementwise(const md_task *task) {
    return spelling_of(task) || is_plain_quantization(task);
}

static md_status add(builder *builder, md_instruction instruction, int *out_index) {
    md_pointwise *program = builder->program;
    if (program->instruction_count == MD_MOST_INSTRUCTIONS)
        return md_decline("the program would pass %d instructions", MD_MOST_INSTRUCTIONS);
    *out_index = program->instruction_count++;
    program->instructions[*out_index] = instruction;
    return MD_OK;
}

static md_status add_constant(builder *builder, md_dtype dtype, double value, int *out_index) {
    return add(builder, (md_instruction){MD_SCALAR_CONSTANT, dtype, .value = value}, out_index);
}

static bool is_plain(const builder *builder, const md_array *array, const md_index_map *map) {
    const md_tensor *result = &builder->program->result->tensor;
    md_index_map identity = md_index_map_identity(result);
    return md_tensor_same_shape(&array->tensor, result) && md_index_maps_equal(map, &identity);
}

static md_status emit_leaf(builder *builder, const md_array *array, const md_index_map *map,
                           int *out_index) {
    const md_tensor *tensor = &array->tensor;
    md_pointwise *program = builder->program;
    if (array == builder->anchor) {
        if (!is_plain(builder, array, map))
            return md_decline("the reader slices, transposes or broadcasts it");
        return add(builder, (md_instruction){MD_SCALAR_ANCHOR, tensor->dtype}, out_index);
    }
    if (array->is_constant && tensor->count == 1) {
        double value = md_tensor_float(tensor, 0);
        if (md_dtype_is_float(tensor->dtype) || fabs(value) < 0x1p53)
            return add_constant(builder, tensor->dtype, value, out_index);
    }
    if (program->load_count == MD_MOST_LOADS)
        return md_decline("the program would pass %d inputs", MD_MOST_LOADS);
    md_pointwise_load *load = &program->loads[program->load_count];
    *load = (md_pointwise_load){array, .is_plain = is_plain(builder, array, map)};
    memcpy(load->axes, map->axes, sizeof load->axes);
    md_instruction instruction = {MD_SCALAR_LOAD, tensor->dtype, .load = program->load_count++};
    return add(builder, instruction, out_index);
}

static md_status emit(builder *builder, const md_array *array, const md_index_map *map,
                      int *out_index);

static md_status emit_operand(builder *builder, const md_task *task, size_t input,
                              const md_index_map *map, int *out_index) {
    const md_array *array = task->inputs[input];
    md_index_map inner;
    MD_TRY(md_index_map_broadcast(map, &task->outputs[0]->tensor, &array->tensor, &inner));
    return emit(builder, array, &inner, out_index);
}

/* Takes the inputs from the left, each by its own operation, and skips those that are left out. */
static md_status emit_chain(builder *builder, const md_task *task, const md_scalar_op *ops,
                            size_t op_count, const md_index_map *map, int *out_index) {
    MD_TRY(emit_operand(builder, task, 0, map, out_index));
    for (size_t i = 1; i < task->input_count; i++) {
        md_instruction instruction = {
            ops[(i - 1) % op_count], task->outputs[0]->tensor.dtype, 2, {*out_index}};
        if (!task->inputs[i])
            continue;
        MD_TRY(emit_operand(builder, task, i, map, &instruction.operands[1]));
        MD_TRY(add(builder, instruction, out_index));
    }
    return MD_OK;
}

static md_status emit_elementwise(builder *builder, const md_task *task, const md_index_map *map,
                                  int *out_index) {
    static const md_scalar_op affine[] = {MD_SCALAR_ADD, MD_SCALAR_MUL};
    static const md_scalar_op bounds[] = {MD_SCALAR_MAX, MD_SCALAR_MIN};
    const spelling *spelling = spelling_of(task);
    md_scalar_op op = spelling->scalar;
    if (md_task_is(task, "math.AffineTransform"))
        return emit_chain(builder, task, affine, 2, map, out_index);
    if (op == MD_SCALAR_CLIP && !(md_task_input(task, 1) && md_task_input(task, 2)))
        return emit_chain(builder, task, bounds, 2, map, out_index);
    if (op == MD_SCALAR_ADD || op == MD_SCALAR_MIN || op == MD_SCALAR_MAX)
        return emit_chain(builder, task, &op, 1, map, out_index);
    if (op == MD_SCALAR_GELU && md_task_attr_is(task, "approximate", "tanh"))
        op = MD_SCALAR_GELU_TANH;
    md_instruction instruction = {op, task->outputs[0]->tensor.dtype};
    for (size_t i = 0; i < (op == MD_SCALAR_CAST ? 1 : task->input_count); i++)
        MD_TRY(emit_operand(builder, task, i, map,
                            &instruction.operands[instruction.operand_count++]));
    for (size_t i = 0; i < MD_COUNT_OF(spelling->attributes) && spelling->attributes[i]; i++)
        MD_TRY(add_constant(builder, instruction.dtype,
                            md_task_float(task, spelling->attributes[i]),
                            &instruction.operands[instruction.operand_count++]));
    return add(builder, instruction, out_index);
}

/* A scale or a zero point, as float32. */
static md_status emit_parameter(builder *builder, const md_task *task, size_t input,
                                const md_index_map *map, int *out_index) {
    const md_tensor *tensor = &task->inputs[input]->tensor;
    if (task->inputs[input]->is_constant && tensor->count == 1)
        return add_constant(builder, MD_FLOAT32, md_tensor_float(tensor, 0), out_index);
    md_index_map inner = {1};
    if (tensor->count == 1)
        MD_TRY(md_index_map_broadcast(map, tensor, tensor, &inner));
    else
        inner.axes[0] = map->axes[md_axis_of(md_task_int(task, "axis"), map->rank)];
    MD_TRY(emit(builder, task->inputs[input], &inner, out_index));
    md_instruction cast = {MD_SCALAR_CAST, MD_FLOAT32, 1, {*out_index}};
    return tensor->dtype == MD_FLOAT32 ? MD_OK : add(builder, cast, out_index);
}

static md_status emit_quantization(builder *builder, const md_task *task, const md_index_map *map,
                                   int *last) {
    md_dtype dtype = task->outputs[0]->tensor.dtype;
    int scale, zero = -1, low, high;
    MD_TRY(emit_parameter(builder, task, 1, map, &scale));
    if (md_task_input(task, 2))
        MD_TRY(emit_parameter(builder, task, 2, map, &zero));
    MD_TRY(emit_operand(builder, task, 0, map, last));
    if (dtype == MD_FLOAT32) {
        MD_TRY(add(builder, (md_instruction){MD_SCALAR_CAST, dtype, 1, {*last}}, last));
        if (zero >= 0)
            MD_TRY(add(builder, (md_instruction){MD_SCALAR_SUB, dtype, 2, {*last, zero}}, last));
        return add(builder, (md_instruction){MD_SCALAR_MUL, dtype, 2, {*last, scale}}, last);
    }
    MD_TRY(add(builder, (md_instruction){MD_SCALAR_DIV, MD_FLOAT32, 2, {*last, scale}}, last));
    MD_TRY(add(builder, (md_instruction){MD_SCALAR_ROUND, MD_FLOAT32, 1, {*last}}, last));
    if (zero >= 0)
        MD_TRY(add(builder, (md_instruction){MD_SCALAR_ADD, MD_FLOAT32, 2, {*last, zero}}, last));
    MD_TRY(add_constant(builder, MD_FLOAT32, md_dtype_lowest(dtype), &low));
    MD_TRY(add_constant(builder, MD_FLOAT32, md_dtype_highest(dtype), &high));
    MD_TRY(add(builder, (md_instruction){MD_SCALAR_CLIP, MD_FLOAT32, 3, {*last, low, high}}, last));
    return add(builder, (md_instruction){MD_SCALAR_CAST, dtype, 1, {*last}}, last);
}

/* A task that is still being placed is not yet its output's `producer`. */
static const md_task *producer_within(const md_pointwise *program, const md_array *array) {
    for (size_t i = 0; i < program->tasks.count; i++)
        if (program->tasks.items[i]->outputs[0] == array)
            return program->tasks.items[i];
    return NULL;
}

static md_status check_array(const md_array *array) {
    md_dtype dtype = array->tensor.dtype;
    size_t least_bits = md_dtype_is_float(dtype) ? 16 : 8;
    if (md_dtype_is_complex(dtype) || md_dtype_bits(dtype) < least_bits)
        return md_decline("no pointwise program holds %s", md_dtype_name(dtype));
    if (array->tensor.rank > MD_MOST_POINTWISE_RANK)
        return md_decline("its rank is above %d", MD_MOST_POINTWISE_RANK);
    return MD_OK;
}

static md_status emit(builder *builder, const md_array *array, const md_index_map *map,
                      int *out_index) {
    MD_TRY(check_array(array));
    for (size_t i = 0; i < builder->done_count; i++) {
        *out_index = builder->done[i].instruction;
        if (builder->done[i].array == array && md_index_maps_equal(&builder->done[i].map, map))
            return MD_OK;
    }
    const md_task *task = producer_within(builder->program, array);
    md_index_map inner;
    if (!task) {
        MD_TRY(emit_leaf(builder, array, map, out_index));
    } else if (is_plain_quantization(task)) {
        MD_TRY(emit_quantization(builder, task, map, out_index));
    } else if (md_task_is_elementwise(task)) {
        MD_TRY(emit_elementwise(builder, task, map, out_index));
    } else {
        MD_TRY(md_index_map_through(map, task, &inner));
        MD_TRY(emit(builder, task->inputs[0], &inner, out_index));
    }
    if (builder->done_count == MD_COUNT_OF(builder->done))
        return md_decline("the program would be too long");
    builder->done[builder->done_count++] = (emitted){array, *map, *out_index};
    return MD_OK;
}

md_status md_pointwise_build(md_tasks tasks, const md_array *anchor, md_pointwise *out_program) {
    const md_array *result = tasks.items[tasks.count - 1]->outputs[0];
    MD_TRY(check_array(result));
    out_program->tasks = tasks;
    out_program->result = result;
    out_program->instruction_count = out_program->load_count = 0;
    builder builder;
    builder.program = out_program;
    builder.anchor = anchor;
    builder.done_count = 0;
    md_index_map identity = md_index_map_identity(&result->tensor);
    int last;
    return emit(&builder, result, &identity, &last);
}

int64_t md_pointwise_strides(const md_pointwise *program, const md_pointwise_load *load,
                             md_memory_layout layout, int64_t *out_strides) {
    const md_tensor *tensor = &load->array->tensor;
    int64_t own[MD_MOST_POINTWISE_RANK];
    int64_t offset = 0;
    md_memory_strides(tensor, layout, 1, own);
    for (int axis = 0; axis < program->result->tensor.rank; axis++)
        out_strides[axis] = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        const md_axis_map *map = &load->axes[axis];
        offset += map->start * own[axis];
        if (map->source >= 0)
            out_strides[map->source] += map->step * own[axis];
    }
    return offset;
}
