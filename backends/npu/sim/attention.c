/* Attention as one kernel. Its two products run on the matrix unit, and the scores stay in float32
 * between them. It follows the operator's own body, so every kind of mask means what it should. */
#include "backends/npu/sim/cube.h"
#include "backends/npu/sim/vector.h"
#include "ir/builder.h"
#include "ir/expr/body.h"

/* From 23 on, the body would be ONNX's own Attention, with its products hidden. */
enum { BODY_OPSET = 21 };

static md_status accept(md_step *step) {
    MD_TRY(md_sim_accept(step));
    const md_tensor *value = &step->root->inputs[2]->tensor;
    int64_t length = value->dims[value->rank - 2];
    int64_t size = value->dims[value->rank - 1];
    md_sim_choose_accumulator(step, false, (size_t)(length > size ? length : size));
    return MD_OK;
}

static md_status multiply(md_arena *scratch, md_dtype accumulator, const md_node *node,
                          const md_object *inputs, md_object *out_result) {
    const md_tensor *left = inputs[0].tensor;
    const md_tensor *right = inputs[1].tensor;
    md_tensor *narrowed;
    MD_TRY(md_tensor_create(scratch, MD_FLOAT16, left->rank, left->dims, &narrowed));
    md_sim_run all = {0, 1};
    md_sim_copy(narrowed, all, left, all, left->count, false);
    md_sim_product product = {accumulator, *narrowed,
                              .weights = md_sim_weights_of_matrix(right, false)};
    MD_TRY(md_sim_pack(scratch, right, false, &product.weights));
    MD_TRY(md_sim_create_like(scratch, node->outputs[0]->fact.type, &product.sums));
    *out_result = md_object_of(product.sums);
    return md_sim_multiply(scratch, &product, right);
}

/* Runs a node of the body, and makes its result a constant for those after it. */
static md_status run_node(md_arena *scratch, md_dtype accumulator, md_node *node) {
    const md_view *view;
    md_object *inputs;
    md_object result;
    MD_TRY(md_infer_node(scratch, node));
    MD_TRY(md_node_view(scratch, node, &view));
    MD_NEW(scratch, inputs, view->input_count);
    for (size_t i = 0; i < view->input_count; i++)
        if (view->inputs[i])
            inputs[i] = md_object_of(view->inputs[i]->fact.tensor);
    MD_TRY(md_node_is(node, "onnx.MatMul") ? multiply(scratch, accumulator, node, inputs, &result)
                                           : md_eval_node(scratch, view, inputs, NULL, &result));
    return md_value_set_constant(scratch, node->outputs[0], result.tensor);
}

static md_status launch(const md_step *step) {
    const md_view *view = step->root->view;
    md_arena *scratch = md_sim_begin(step);
    md_builder builder = {scratch, view->node->graph, BODY_OPSET, .expands = true};
    md_object *objects;
    md_value **inputs;
    md_value *output;
    MD_TRY(md_sim_vector_load(scratch, step, &objects));
    MD_NEW(scratch, inputs, view->input_count);
    for (size_t i = 0; i < view->input_count; i++)
        if (objects[i].tensor)
            MD_TRY(md_builder_constant(&builder, objects[i].tensor, &inputs[i]));
    MD_TRY(md_body_expand(&builder, view, inputs, &output));
    for (size_t i = 0; i < builder.nodes.count; i++)
        MD_TRY(run_node(scratch, step->accumulator, builder.nodes.items[i]));
    md_sim_write(&step->outputs[0], output->fact.tensor, false);
    return MD_OK;
}

const md_kernel md_sim_attention_kernels[] = {
    {"cube.attention", "nn.Attention", .priority = 1, .accept = accept,
     .arrange = md_sim_vector_arrange, .prepare = md_sim_vector_prepare, .launch = launch},
    {0},
};
