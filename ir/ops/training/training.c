/* Optimisers. After the rate and the step's number, the inputs are all the weights, then all their
 * gradients, then each kind of state in turn. The outputs are the same without the gradients. */
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"

#include <math.h>

enum { RATE, STEP, FIRST_TENSOR };
enum { WEIGHT, GRADIENT, FIRST_STATE, SECOND_STATE, MOST_ROLES };

/* Changes one element's weight and states. Its gradient has been regularised. */
typedef void update(const md_run *run, double rate, double step, double *roles);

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

static md_status optimize(md_run *run, update *update) {
    size_t roles = role_count(run->view);
    size_t count = (run->input_count - FIRST_TENSOR) / roles;
    double rate = md_tensor_float(run->inputs[RATE], 0);
    double step = md_tensor_float(run->inputs[STEP], 0);
    double decay = md_run_float(run, "norm_coefficient");
    for (size_t weight = 0; weight < count; weight++) {
        const md_tensor *const *inputs = run->inputs + FIRST_TENSOR + weight;
        for (size_t i = 0; i < inputs[0]->count; i++) {
            double values[MOST_ROLES];
            for (size_t role = 0; role < roles; role++)
                values[role] = md_tensor_float(inputs[role * count], i);
            values[GRADIENT] += decay * values[WEIGHT];
            update(run, rate, step, values);
            for (size_t role = 0; role < roles; role++)
                if (role != GRADIENT)
                    md_tensor_set_float(run->outputs[output_of(role, weight, count)], i,
                                        values[role]);
        }
    }
    return MD_OK;
}

static void update_adagrad(const md_run *run, double rate, double step, double *roles) {
    roles[FIRST_STATE] += roles[GRADIENT] * roles[GRADIENT];
    rate /= 1 + step * md_run_float(run, "decay_factor");
    roles[WEIGHT] -=
        rate * roles[GRADIENT] / (sqrt(roles[FIRST_STATE]) + md_run_float(run, "epsilon"));
}

static void update_adam(const md_run *run, double rate, double step, double *roles) {
    double alpha = md_run_float(run, "alpha");
    double beta = md_run_float(run, "beta");
    roles[FIRST_STATE] = alpha * roles[FIRST_STATE] + (1 - alpha) * roles[GRADIENT];
    roles[SECOND_STATE] =
        beta * roles[SECOND_STATE] + (1 - beta) * roles[GRADIENT] * roles[GRADIENT];
    if (step > 0)
        rate *= sqrt(1 - pow(beta, step)) / (1 - pow(alpha, step));
    roles[WEIGHT] -=
        rate * roles[FIRST_STATE] / (sqrt(roles[SECOND_STATE]) + md_run_float(run, "epsilon"));
    roles[WEIGHT] *= 1 - md_run_float(run, "norm_coefficient_post");
}

static void update_momentum(const md_run *run, double rate, double step, double *roles) {
    double alpha = md_run_float(run, "alpha");
    double beta = step > 0 ? md_run_float(run, "beta") : 1;
    double velocity = roles[FIRST_STATE] = alpha * roles[FIRST_STATE] + beta * roles[GRADIENT];
    bool looks_ahead = md_run_attr_is(run, "mode", "nesterov");
    roles[WEIGHT] -= rate * (looks_ahead ? roles[GRADIENT] + alpha * velocity : velocity);
}

static md_status run_adagrad(md_run *run) {
    return optimize(run, update_adagrad);
}

static md_status run_adam(md_run *run) {
    return optimize(run, update_adam);
}

static md_status run_momentum(md_run *run) {
    return optimize(run, update_momentum);
}

const md_op_code md_training_ops[] = {
    {"ai.onnx.preview.training.Adagrad", infer_optimizer, run_adagrad},
    {"ai.onnx.preview.training.Adam", infer_optimizer, run_adam},
    {"ai.onnx.preview.training.Momentum", infer_optimizer, run_momentum},
    {0},
};
