#include "tests/support/rewrite_case.h"

#include "base/hash.h"
#include "base/random.h"
#include "ir/eval.h"
#include "patterns/example.h"

#include <math.h>

static bool size_of_symbol(void *seed, md_dim symbol, int64_t *out_value) {
    *out_value = 2 + (int64_t)(md_hash_more(*(const uint64_t *)seed, md_dim_name(symbol)) % 3);
    return true;
}

static md_status sample(md_arena *arena, const md_value *value, const md_type *type, uint64_t seed,
                        md_tensor **out_tensor) {
    int64_t dims[MD_MAX_RANK] = {2, 3};
    for (int axis = 0; axis < type->rank; axis++)
        if (!md_dim_evaluate(type->dims[axis], size_of_symbol, &seed, &dims[axis]))
            dims[axis] = 2;
    MD_TRY(md_tensor_create(arena, type->dtype, type->rank < 0 ? 2 : type->rank, dims, out_tensor));
    md_random random = {md_hash_more(seed, value->name)};
    for (size_t i = 0; i < (*out_tensor)->count; i++) {
        if (md_dtype_is_float(type->dtype))
            md_tensor_set_float(*out_tensor, i, 2 * md_random_normal(&random));
        else
            md_tensor_set_int(*out_tensor, i, (int64_t)md_random_below(&random, 2));
    }
    return MD_OK;
}

md_status rewrite_case_build(md_arena *arena, const md_yaml *test, md_model **out_model) {
    MD_TRY(md_model_create_in(arena, out_model));
    return md_example_build(*out_model, arena, test);
}

static md_status run(md_arena *arena, const md_graph *graph, uint64_t seed, md_object **outputs) {
    md_object *inputs;
    MD_NEW(arena, inputs, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        md_tensor *tensor;
        MD_TRY(sample(arena, graph->inputs.items[i], graph->input_ports.items[i].declared, seed,
                      &tensor));
        inputs[i] = md_object_of(tensor);
    }
    MD_NEW(arena, *outputs, graph->exit->input_count);
    return md_eval_graph(arena, graph, inputs, NULL, NULL, *outputs);
}

static md_status compare_tensors(const md_tensor *a, const md_tensor *b, double tolerance) {
    if (!a || !b || a->dtype != b->dtype || !md_tensor_same_shape(a, b))
        return md_error(MD_ERR_MISMATCH, "the type or shape changed");
    if (md_tensor_equal(a, b))
        return MD_OK;
    if (tolerance == 0 || !md_dtype_is_float(a->dtype))
        return md_error(MD_ERR_MISMATCH, "the bits changed");
    double largest = 1;
    for (size_t i = 0; i < a->count; i++)
        if (isfinite(md_tensor_float(a, i)))
            largest = fmax(largest, fabs(md_tensor_float(a, i)));
    double allowed = fmax(tolerance, 8 * md_dtype_epsilon(a->dtype)) * largest;
    for (size_t i = 0; i < a->count; i++) {
        double was = md_tensor_float(a, i);
        double is = md_tensor_float(b, i);
        if (was != is && !(isnan(was) && isnan(is)) && !(fabs(was - is) <= allowed))
            return md_error(MD_ERR_MISMATCH, "element %zu was %.9g, and is %.9g", i, was, is);
    }
    return MD_OK;
}

md_status rewrite_case_compare(md_arena *arena, const md_model *before, const md_model *after,
                               uint64_t seed, double tolerance) {
    md_object *expected;
    md_object *actual;
    MD_TRY_IN(run(arena, before->graph, seed, &expected), "running the source");
    MD_TRY_IN(run(arena, after->graph, seed, &actual), "running the result");
    for (size_t i = 0; i < before->graph->exit->input_count; i++)
        MD_TRY_IN(compare_tensors(expected[i].tensor, actual[i].tensor, tolerance), "output %zu",
                  i);
    return MD_OK;
}

md_risk rewrite_case_risk(const md_model *model) {
    md_risk risk = MD_RISK_EXACT;
    for (size_t i = 0; i < model->journal.count; i++)
        if (model->journal.items[i]->risk > risk)
            risk = model->journal.items[i]->risk;
    return risk;
}

double rewrite_case_tolerance(const md_model *model) {
    static const double tolerances[MD_RISK_COUNT] = {0, 2e-5, 1e-2};
    return tolerances[rewrite_case_risk(model)];
}
