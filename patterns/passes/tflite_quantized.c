/* A TFLite operator on quantised tensors becomes the same operator on floats, between
 * DequantizeLinear and QuantizeLinear. The rules then lower it as any other. */
#include "patterns/passes/passes.h"

#include <inttypes.h>

/* The rest move a quantised tensor's integers as they are, or are not lowered. */
const char md_tflite_quantized_roots[] =
    "tflite.ABS tflite.ADD tflite.ADD_N tflite.ARG_MAX tflite.ARG_MIN tflite.AVERAGE_POOL_2D "
    "tflite.BATCH_MATMUL tflite.BIDIRECTIONAL_SEQUENCE_LSTM tflite.CEIL tflite.CONCATENATION "
    "tflite.CONV_2D tflite.CONV_3D tflite.COS tflite.CUMSUM tflite.DEPTHWISE_CONV_2D "
    "tflite.DEPTH_TO_SPACE tflite.DEQUANTIZE tflite.DIV tflite.ELU tflite.EMBEDDING_LOOKUP "
    "tflite.EQUAL tflite.EXP tflite.FLOOR tflite.FULLY_CONNECTED tflite.GELU tflite.GREATER "
    "tflite.GREATER_EQUAL tflite.HARD_SWISH tflite.L2_NORMALIZATION tflite.L2_POOL_2D "
    "tflite.LEAKY_RELU tflite.LESS tflite.LESS_EQUAL tflite.LOG tflite.LOGISTIC "
    "tflite.LOG_SOFTMAX tflite.MAXIMUM tflite.MAX_POOL_2D tflite.MEAN tflite.MINIMUM tflite.MUL "
    "tflite.NEG tflite.NOT_EQUAL tflite.PAD tflite.PADV2 tflite.POW tflite.PRELU tflite.QUANTIZE "
    "tflite.REDUCE_MAX tflite.REDUCE_MIN tflite.REDUCE_PROD tflite.RELU tflite.RELU6 "
    "tflite.RELU_0_TO_1 tflite.RELU_N1_TO_1 tflite.RESIZE_BILINEAR tflite.RESIZE_NEAREST_NEIGHBOR "
    "tflite.ROUND tflite.RSQRT tflite.SELECT tflite.SELECT_V2 tflite.SIN tflite.SOFTMAX "
    "tflite.SPACE_TO_BATCH_ND tflite.SPACE_TO_DEPTH tflite.SQRT tflite.SQUARE "
    "tflite.SQUARED_DIFFERENCE tflite.SUB tflite.SUM tflite.TANH tflite.TOPK_V2 "
    "tflite.TRANSPOSE_CONV tflite.UNIDIRECTIONAL_SEQUENCE_LSTM tflite.UNIDIRECTIONAL_SEQUENCE_RNN";

/* The inputs that follow x in DequantizeLinear and QuantizeLinear. */
typedef struct scheme {
    md_value *scale, *zero_point;
    int64_t axis;
} scheme;

/* NULL where the tensor is not quantised. */
static const md_attrs *record_at(const md_node *node, const char *name, size_t index) {
    const md_attr *records = md_attrs_find(&node->attrs, name);
    if (index >= md_attr_count(records, MD_ATTR_RECORD) || records->records[index].count == 0)
        return NULL;
    return &records->records[index];
}

static md_status make_zero_point(md_builder *builder, const md_attr *given, const md_tensor *scale,
                                 md_dtype dtype, md_value **out_value) {
    const md_tensor *zeros = md_attr_tensor(given);
    if (zeros && (zeros->dtype != MD_INT64 || (zeros->count != 1 && zeros->count != scale->count)))
        return md_error(MD_ERR_INVALID, "its zero points do not fit its scales");
    if (zeros)
        MD_TRY(md_tensor_load(builder->arena, zeros, &zeros));
    md_tensor *narrow;
    MD_TRY(md_tensor_create(builder->arena, dtype, scale->rank, scale->dims, &narrow));
    for (size_t i = 0; i < narrow->count; i++) {
        int64_t zero = zeros ? md_tensor_int(zeros, i % zeros->count) : md_attr_int(given, 0);
        md_tensor_set_int(narrow, i, zero);
        /* The wide types hold biases, which are symmetric. */
        if (md_tensor_int(narrow, i) != zero || (md_dtype_bits(dtype) > 16 && zero != 0))
            return md_error(MD_ERR_INVALID, "%s cannot have the zero point %" PRId64,
                            md_dtype_name(dtype), zero);
    }
    return md_builder_constant(builder, narrow, out_value);
}

static md_status read_scheme(md_builder *builder, const md_attrs *record, const md_type *type,
                             scheme *out_scheme) {
    const md_attr *given = md_attrs_find(record, "scale");
    if (!given || !md_dtype_is_integer(type->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "it is not quantised by a scale and a zero point");
    const md_tensor *scale = md_attr_tensor(given);
    if (!scale) {
        md_tensor *single;
        MD_TRY(md_tensor_of_scalar(builder->arena, MD_FLOAT32, md_attr_float(given, 0), &single));
        scale = single;
    }
    /* Early converters gave a depthwise bias the axis of its filters. */
    out_scheme->axis = type->rank == 1 ? 0 : md_attr_int(md_attrs_find(record, "axis"), 0);
    MD_TRY(md_builder_constant(builder, scale, &out_scheme->scale));
    return make_zero_point(builder, md_attrs_find(record, "zero_point"), scale, type->dtype,
                           &out_scheme->zero_point);
}

static md_status convert(md_builder *builder, md_str op, scheme how, md_value **value) {
    md_value *inputs[] = {*value, how.scale, how.zero_point};
    md_form form = {op, MD_COUNT_OF(inputs), 1, inputs};
    if (how.scale->fact.type->rank > 0)
        MD_TRY(md_attrs_add_int(builder->arena, &form.attrs, "axis", how.axis));
    return md_builder_node(builder, form, value);
}

static md_status dequantize(md_builder *builder, const md_attrs *record, md_value **value) {
    const md_type *type = (*value)->fact.type;
    scheme how = {0};
    MD_TRY(read_scheme(builder, record, type, &how));
    /* DequantizeLinear takes no int64, which is the bias of an operator on 16 bits. */
    if (type->dtype == MD_INT64 && type->rank == 1)
        return md_builder_term(builder, "fold(Mul(Cast(x, to=float32), scale))", "x scale",
                               (md_value *[]){*value, how.scale}, value);
    return convert(builder, MD_STR("onnx.DequantizeLinear"), how, value);
}

static md_status quantize(md_builder *builder, const md_attrs *record, const md_value *result,
                          md_value **value) {
    scheme how = {0};
    MD_TRY(read_scheme(builder, record, result->fact.type, &how));
    return convert(builder, MD_STR("onnx.QuantizeLinear"), how, value);
}

static md_status compute_in_floats(md_patch *patch, md_value **inputs, md_value **out_results) {
    const md_node *root = patch->root;
    if (md_node_is(root, "tflite.QUANTIZE") || md_node_is(root, "tflite.DEQUANTIZE")) {
        out_results[0] = inputs[0];
        if (root->input_count != 1 || root->output_count != 1 || !inputs[0])
            return md_error(MD_ERR_INVALID, "it should have one input and one output");
        return MD_OK;
    }
    md_form form = {root->op, root->input_count, root->output_count, inputs};
    MD_TRY(md_attrs_copy(patch->builder.arena, &root->attrs, &form.attrs));
    md_attrs_remove(&form.attrs, "input_quantization");
    md_attrs_remove(&form.attrs, "output_quantization");
    return md_builder_node(&patch->builder, form, out_results);
}

md_status md_pass_tflite_quantized(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    if (!md_attrs_find(&root->attrs, "input_quantization") &&
        !md_attrs_find(&root->attrs, "output_quantization"))
        return MD_OK;
    md_value **inputs, **results;
    MD_NEW(patch->scratch, inputs, root->input_count + 1);
    MD_NEW(patch->scratch, results, root->output_count + 1);
    for (size_t i = 0; i < root->input_count; i++) {
        const md_attrs *record = record_at(root, "input_quantization", i);
        inputs[i] = root->inputs[i];
        if (record && inputs[i])
            MD_TRY_IN(dequantize(&patch->builder, record, &inputs[i]), "input %zu", i);
    }
    MD_TRY(compute_in_floats(patch, inputs, results));
    for (size_t i = 0; i < root->output_count; i++) {
        const md_attrs *record = record_at(root, "output_quantization", i);
        if (!root->outputs[i])
            continue;
        if (record)
            MD_TRY_IN(quantize(&patch->builder, record, root->outputs[i], &results[i]),
                      "output %zu", i);
        MD_TRY(md_patch_replace(patch, root->outputs[i], results[i]));
    }
    return MD_OK;
}
