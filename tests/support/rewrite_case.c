#include "tests/support/rewrite_case.h"

#include "base/hash.h"
#include "base/random.h"
#include "ir/eval.h"
#include "ir/expr/body.h"
#include "ir/expr/term.h"
#include "ir/infer.h"
#include "ir/names.h"

#include <math.h>

static md_status parse_type(md_model *model, md_str text, const md_type **out_type) {
    md_dtype dtype = md_dtype_of_name(md_str_cut(&text, '['));
    md_str sizes = md_str_cut(&text, ']');
    if (!dtype)
        return md_error(MD_ERR_INVALID, "a type looks like float32[N, 8]");
    if (md_str_is(sizes, "..."))
        return md_type_tensor(&model->arena, dtype, MD_RANK_UNKNOWN, NULL, out_type);
    md_dim dims[MD_MAX_RANK];
    int rank = 0;
    while (sizes.size && rank < MD_MAX_RANK)
        dims[rank++] = md_dim_parse(model->dims, md_str_trim(md_str_cut(&sizes, ',')));
    return md_type_tensor(&model->arena, dtype, rank, dims, out_type);
}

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

static md_status add_given(md_env *env, md_str name, md_str text) {
    md_model *model = env->model;
    bool is_constant = md_str_starts_with(text, "constant ");
    if (is_constant)
        md_str_cut(&text, ' ');
    const md_type *type;
    md_value *value;
    MD_TRY(parse_type(model, text, &type));
    MD_TRY(md_value_create(&model->arena, model->graph, name, &value));
    if (is_constant) {
        md_tensor *tensor;
        MD_TRY(sample(&model->arena, value, type, 0, &tensor));
        MD_TRY(md_value_set_constant(&model->arena, value, tensor));
        md_graph_add_constant(value);
    } else {
        value->fact.type = type;
        MD_TRY(md_graph_add_input(model->graph, value, (md_port){type}));
    }
    return md_env_bind(env, name, md_datum_value(value));
}

static md_status name_value(md_model *model, md_value *value) {
    if (!value || value->name.size)
        return MD_OK;
    if (value->initializer)
        md_graph_add_constant(value);
    return md_str_format(&model->arena, &value->name, "v%zu", value->serial);
}

static md_status attach_nodes(md_model *model, const md_builder *builder, md_datum result) {
    for (size_t i = 0; i < builder->nodes.count; i++) {
        md_node *node = builder->nodes.items[i];
        for (size_t j = 0; j < node->input_count; j++)
            MD_TRY(name_value(model, node->inputs[j]));
        for (size_t j = 0; j < node->output_count; j++)
            MD_TRY(name_value(model, node->outputs[j]));
        md_node_attach(node, NULL);
    }
    size_t count = result.kind == MD_DATUM_LIST ? result.count : 1;
    md_value **outputs;
    MD_NEW(&model->arena, outputs, count);
    MD_TRY(md_term_results(result, count, outputs));
    for (size_t i = 0; i < count; i++)
        MD_TRY(name_value(model, outputs[i]));
    return md_graph_set_outputs(model->graph, outputs, NULL, count);
}

md_status rewrite_case_build(md_arena *arena, const md_yaml *test, md_model **out_model) {
    md_model *model;
    MD_TRY(md_model_create_in(arena, &model));
    *out_model = model;
    int64_t opset = MD_DEFAULT_OPSET;
    if (md_yaml_get(test, "opset"))
        MD_TRY(md_yaml_to_int(md_yaml_get(test, "opset"), &opset));
    MD_TRY(md_opsets_set(&model->arena, &model->opsets, MD_STR(""), (int)opset));
    MD_TRY(md_graph_create(model, MD_STR("test"), &model->graph));

    md_builder builder = md_builder_for(model->graph);
    md_env env = {.arena = arena, .model = model, .builder = &builder};
    const md_yaml *given = md_yaml_get(test, "given");
    for (size_t i = 0; md_yaml_is(given, MD_YAML_MAP) && i < given->count; i++)
        MD_TRY(add_given(&env, md_yaml_str(md_yaml_key(given, i)),
                         md_yaml_str(md_yaml_value(given, i))));
    const md_body *body;
    md_datum result;
    MD_TRY(md_body_compile(arena, test, "graph", &body));
    MD_TRY(md_body_bind(body, &env));
    MD_TRY(md_body_evaluate(body, &env, &result));
    MD_TRY(attach_nodes(model, &builder, result));
    MD_TRY(md_model_assign_ids(model));
    return md_infer_model(model);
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
