#include "patterns/example.h"

#include "base/hash.h"
#include "ir/expr/term.h"
#include "ir/infer.h"
#include "ir/model.h"
#include "ir/names.h"

enum { MOST_WEIGHT_ELEMENTS = 1 << 22 };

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
    for (int axis = 0; axis < rank; axis++)
        if (md_dim_is_constant(dims[axis]) && dims[axis].value < 0)
            return md_error(MD_ERR_INVALID, "a size cannot be negative");
    return md_type_tensor(&model->arena, dtype, rank, dims, out_type);
}

static md_status make_weight(md_value *value, const md_type *type) {
    md_arena *arena = &value->graph->model->arena;
    int64_t dims[MD_MAX_RANK];
    int64_t count;
    if (!md_type_count(type, &count))
        return md_error(MD_ERR_INVALID, "a constant's sizes must be numbers");
    if (count > MOST_WEIGHT_ELEMENTS)
        return md_error(MD_ERR_LIMIT, "a constant may have %d elements", MOST_WEIGHT_ELEMENTS);
    for (int axis = 0; axis < type->rank; axis++)
        dims[axis] = type->dims[axis].value;
    md_tensor *tensor;
    MD_TRY(md_tensor_create(arena, type->dtype, type->rank, dims, &tensor));
    md_random random = {md_hash_more(0, value->name)};
    for (size_t i = 0; i < tensor->count; i++) {
        if (md_dtype_is_float(type->dtype))
            md_tensor_set_float(tensor, i, 2 * md_random_normal(&random));
        else if (md_dtype_is_integer(type->dtype) || type->dtype == MD_BOOL)
            md_tensor_set_int(tensor, i, (int64_t)md_random_below(&random, 2));
    }
    MD_TRY(md_value_set_constant(arena, value, tensor));
    md_graph_add_constant(value);
    return MD_OK;
}

md_status md_example_give(md_env *env, md_str name, md_str type) {
    md_model *model = env->model;
    bool is_constant = md_str_starts_with(type, "constant ");
    if (is_constant)
        md_str_cut(&type, ' ');
    md_port port = {0};
    md_value *value;
    MD_TRY(parse_type(model, type, &port.declared));
    MD_TRY(md_str_copy(&model->arena, name, &name));
    MD_TRY(md_value_create(&model->arena, model->graph, name, &value));
    value->fact.type = port.declared;
    MD_TRY(is_constant ? make_weight(value, port.declared)
                       : md_graph_add_input(model->graph, value, port));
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

md_status md_example_start(md_model *model, md_arena *scratch, int opset, md_builder *builder,
                           md_env *out_env) {
    MD_TRY(md_opsets_set(&model->arena, &model->opsets, MD_STR(""), opset));
    MD_TRY(md_graph_create(model, MD_STR("example"), &model->graph));
    *builder = md_builder_for(model->graph);
    *out_env = (md_env){.arena = scratch, .model = model, .builder = builder};
    return MD_OK;
}

md_status md_example_finish(md_env *env, md_datum result) {
    MD_TRY(attach_nodes(env->model, env->builder, result));
    MD_TRY(md_model_assign_ids(env->model));
    return md_infer_model(env->model);
}

md_status md_example_build(md_model *model, md_arena *scratch, const md_yaml *example) {
    int64_t opset = MD_DEFAULT_OPSET;
    if (md_yaml_get(example, "opset"))
        MD_TRY(md_yaml_to_int(md_yaml_get(example, "opset"), &opset));
    if (opset < 1 || opset > MD_NEWEST_OPSET)
        return md_yaml_error(example, "an opset is from 1 to %d", MD_NEWEST_OPSET);
    md_builder builder;
    md_env env;
    MD_TRY(md_example_start(model, scratch, (int)opset, &builder, &env));
    const md_yaml *given = md_yaml_get(example, "given");
    for (size_t i = 0; md_yaml_is(given, MD_YAML_MAP) && i < given->count; i++)
        MD_TRY(md_example_give(&env, md_yaml_str(md_yaml_key(given, i)),
                               md_yaml_str(md_yaml_value(given, i))));
    const md_body *body;
    md_datum result;
    MD_TRY(md_body_compile(scratch, example, "graph", &body));
    MD_TRY(md_body_bind(body, &env));
    MD_TRY(md_body_evaluate(body, &env, &result));
    return md_example_finish(&env, result);
}
