#include "backends/cpu/dense/epilogue.h"

#include <math.h>

/* It goes from the result back to the anchor. */
typedef struct matcher {
    md_step *step;
    const md_instruction *all, *at;
    int column_axis;
    md_simple_epilogue found;
} matcher;

static const md_instruction *operand(const matcher *matcher, int index) {
    return &matcher->all[matcher->at->operands[index]];
}

/* Steps back over `op`, if that is next and all its operands but the first are constants. */
static bool take(matcher *matcher, md_scalar_op op, md_dtype dtype, float *out_constants) {
    if (matcher->at->op != op || matcher->at->dtype != dtype)
        return false;
    for (int i = 1; i < matcher->at->operand_count; i++)
        if (operand(matcher, i)->op != MD_SCALAR_CONSTANT)
            return false;
    for (int i = 1; i < matcher->at->operand_count; i++)
        out_constants[i - 1] = (float)operand(matcher, i)->value;
    matcher->at = operand(matcher, 0);
    return true;
}

static bool take_quantization(matcher *matcher) {
    md_dtype dtype = matcher->at->dtype;
    float range[2], zero = 0;
    if (!take(matcher, MD_SCALAR_CAST, dtype, NULL) ||
        !take(matcher, MD_SCALAR_CLIP, MD_FLOAT32, range) || range[0] != md_dtype_lowest(dtype) ||
        range[1] != md_dtype_highest(dtype))
        return false;
    take(matcher, MD_SCALAR_ADD, MD_FLOAT32, &zero);
    if (!(zero >= range[0] && zero <= range[1] && zero == floorf(zero)))
        return false;
    matcher->found.zero_point = (int)zero;
    return take(matcher, MD_SCALAR_ROUND, MD_FLOAT32, NULL) &&
           take(matcher, MD_SCALAR_DIV, MD_FLOAT32, &matcher->found.divisor);
}

static bool is_column_constant(const matcher *matcher, const md_pointwise_load *load) {
    const md_tensor *tensor = &load->array->tensor;
    for (int axis = 0; load->array->is_constant && axis < tensor->rank; axis++) {
        const md_axis_map *map = &load->axes[axis];
        if (map->source == matcher->column_axis && map->start == 0 && map->step == 1 &&
            (size_t)tensor->dims[axis] == tensor->count)
            return true;
    }
    return false;
}

static bool take_sum(matcher *matcher, md_dtype dtype) {
    if (matcher->at->op != MD_SCALAR_ADD || matcher->at->dtype != dtype)
        return false;
    int side = operand(matcher, 1)->op == MD_SCALAR_LOAD;
    if (operand(matcher, side)->op != MD_SCALAR_LOAD)
        return false;
    const md_pointwise_load *load = &matcher->step->pointwise->loads[operand(matcher, side)->load];
    md_simple_epilogue *found = &matcher->found;
    if (!found->bias && is_column_constant(matcher, load))
        found->bias = &matcher->step->inputs[load->input];
    else if (!found->bias && !found->addend && load->is_plain && dtype == MD_FLOAT32)
        found->addend = &matcher->step->inputs[load->input];
    else
        return false;
    matcher->at = operand(matcher, !side);
    return true;
}

bool md_simple_epilogue_of(md_step *step, int column_axis, md_simple_epilogue *out_epilogue) {
    const md_instruction *all = step->pointwise->instructions;
    matcher matcher = {step, all, all + step->pointwise->instruction_count - 1, column_axis,
                       .found.divisor = 1};
    md_dtype dtype = step->root->outputs[0]->tensor.dtype, result = matcher.at->dtype;
    if ((result == MD_UINT8 || result == MD_INT8) && !take_quantization(&matcher))
        return false;
    float range[2] = {0, INFINITY};
    matcher.found.clamps =
        take(&matcher, MD_SCALAR_RELU, dtype, NULL) || take(&matcher, MD_SCALAR_CLIP, dtype, range);
    matcher.found.low = range[0];
    matcher.found.high = range[1];
    while (take_sum(&matcher, dtype))
        continue;
    *out_epilogue = matcher.found;
    return matcher.at->op == MD_SCALAR_ANCHOR && range[0] <= range[1];
}
