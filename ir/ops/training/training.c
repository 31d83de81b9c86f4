/* The shapes of the optimisers, which convert but do not run. After the rate and the step's number,
 * the inputs are all the weights, then all their gradients, then each kind of state in turn. The
 * outputs are the same without the gradients. */
#include "ir/infer.h"
#include "ir/ops/families.h"

enum { RATE, STEP, FIRST_TENSOR };
enum { WEIGHT, GRADIENT, FIRST_STATE, SECOND_STATE, MOST_ROLES };

static size_t role_count(const md_view *view) {
    return md_str_ends_with(view->def->name, ".Adam") ? MOST_ROLES : MOST_ROLES - 1;
}

static size_t output_of(size_t role, size_t weight, size_t weight_count) {
    return (role == WEIGHT ? 0 : role - 1) * weight_count + weight;
}

static md_status infer_optimizer(md_infer *infer) {
    size_t roles = role_count(infer->view);
    size_t count = (infer->input_count - FIRST_TENSOR) / roles;
    if (FIRST_TENSOR + count * roles != infer->input_count ||
        infer->output_count != count * (roles - 1))
        return md_error(MD_ERR_INVALID, "each weight needs %zu inputs and %zu outputs", roles,
                        roles - 1);
    md_dim scalar;
    MD_TRY(md_infer_scalar(infer, RATE, md_dim_unknown(), &scalar));
    MD_TRY(md_infer_scalar(infer, STEP, md_dim_unknown(), &scalar));
    for (size_t i = 0; i < count * roles; i++) {
        const md_type *weight = md_infer_type(infer, FIRST_TENSOR + i % count);
        MD_TRY(md_infer_expect_shape(infer, FIRST_TENSOR + i, weight->rank, weight->dims));
        if (i / count != GRADIENT)
            md_infer_set_type(infer, output_of(i / count, i % count, count),
                              md_infer_type(infer, FIRST_TENSOR + i));
    }
    return MD_OK;
}

const md_op_code md_training_ops[] = {
    {"ai.onnx.preview.training.Adagrad", infer_optimizer, NULL},
    {"ai.onnx.preview.training.Adam", infer_optimizer, NULL},
    {"ai.onnx.preview.training.Momentum", infer_optimizer, NULL},
    {0},
};
