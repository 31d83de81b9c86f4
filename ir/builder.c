#include "ir/builder.h"

#include "ir/eval/budget.h"
#include "ir/expr/body.h"
#include "ir/expr/term.h"
#include "ir/infer.h"
#include "ir/model.h"

/* What a rule folds goes into the file. The widest growth is from 2 bits to 64. */
enum { FREE_FOLDED_BYTES = 4 << 20, MOST_GROWTH = 32 };

md_builder md_builder_for(md_graph *graph) {
    int opset = md_opsets_version(&graph->model->opsets, MD_STR(""));
    return (md_builder){
        .arena = &graph->model->arena, .graph = graph, .opset = opset ? opset : MD_DEFAULT_OPSET};
}

md_status md_builder_constant(md_builder *builder, const md_tensor *tensor, md_value **out_value) {
    MD_TRY(md_value_create(builder->arena, builder->graph, MD_STR(""), out_value));
    return md_value_set_constant(builder->arena, *out_value, tensor);
}

md_status md_builder_ints(md_builder *builder, const int64_t *values, size_t count,
                          md_value **out_value) {
    md_tensor *tensor;
    MD_TRY(md_tensor_of_ints(builder->arena, values, count, &tensor));
    return md_builder_constant(builder, tensor, out_value);
}

static md_status create_node(md_arena *arena, md_graph *graph, const md_form *form, int opset,
                             md_node **out_node) {
    md_node *node;
    MD_TRY(md_node_create(arena, graph, form->op, opset, form->input_count, form->output_count,
                          &node));
    node->attrs = form->attrs;
    for (size_t i = 0; i < form->input_count; i++)
        md_node_set_input(node, i, form->inputs[i]);
    for (size_t i = 0; i < form->output_count; i++) {
        md_value *output;
        MD_TRY(md_value_create(arena, graph, MD_STR(""), &output));
        md_node_set_output(node, i, output);
    }
    *out_node = node;
    return MD_OK;
}

static bool is_primitive(md_str op) {
    return md_str_starts_with(op, "onnx.");
}

static int opset_for(const md_builder *builder, const md_opdef *def, md_str op) {
    if (is_primitive(op))
        return builder->opset;
    if (def && def->is_semantic)
        return 1;
    md_str domain = md_str_slice(op, 0, md_str_find_last(op, '.'));
    return md_opsets_version(&builder->graph->model->opsets, domain);
}

static bool can_fold(const md_opdef *def, const md_form *form) {
    bool is_foldable = def && !def->is_random;
    for (size_t i = 0; i < form->input_count; i++)
        is_foldable &= !form->inputs[i] || form->inputs[i]->fact.tensor;
    for (size_t i = 0; i < form->attrs.count; i++)
        is_foldable &= form->attrs.items[i].kind != MD_ATTR_GRAPH;
    return is_foldable;
}

/* What is folded is never written, so the opset need not be able to hold it. */
static md_status fold(md_builder *builder, md_arena *scratch, const md_opdef *def,
                      const md_form *form, md_value **out_values) {
    md_node *node;
    const md_view *view;
    int opset = is_primitive(form->op) ? MD_NEWEST_OPSET : opset_for(builder, def, form->op);
    MD_TRY(create_node(scratch, builder->graph, form, opset, &node));
    MD_TRY(md_node_view(scratch, node, &view));
    md_object *inputs;
    md_object *outputs;
    MD_NEW(scratch, inputs, view->input_count);
    MD_NEW(scratch, outputs, form->output_count);
    size_t stored_bytes = 0;
    for (size_t i = 0; i < view->input_count; i++) {
        if (!view->inputs[i])
            continue;
        inputs[i] = md_object_of(view->inputs[i]->fact.tensor);
        stored_bytes += inputs[i].tensor->size_bytes;
    }
    md_budget budget = md_budget_of(stored_bytes, 0);
    const md_eval_limits usual = {.tensor_bytes = FREE_FOLDED_BYTES + MOST_GROWTH * stored_bytes,
                                  .memory_bytes = budget.memory_bytes,
                                  .steps_left = &budget.steps};
    MD_TRY(md_eval_node(builder->arena, view, inputs,
                        builder->fold_limits ? builder->fold_limits : &usual, outputs));
    for (size_t i = 0; i < form->output_count; i++) {
        if (outputs[i].kind != MD_TYPE_TENSOR)
            return md_error(MD_ERR_UNSUPPORTED, "only a tensor can be a constant");
        MD_TRY(md_builder_constant(builder, outputs[i].tensor, &out_values[i]));
    }
    return MD_OK;
}

static md_status expand(md_builder *builder, md_arena *scratch, const md_form *form,
                        md_value **out_values) {
    md_node *node;
    const md_view *view;
    MD_TRY(create_node(scratch, builder->graph, form, 1, &node));
    MD_TRY(md_node_view(scratch, node, &view));
    return md_body_expand(builder, view, view->inputs, out_values);
}

static md_status append(md_builder *builder, const md_opdef *def, md_form form,
                        md_value **out_values) {
    int opset = opset_for(builder, def, form.op);
    size_t output_count = form.output_count;
    if (def)
        MD_TRY(md_form_fit_opset(builder->arena, def, opset, &form));
    md_node *node;
    MD_TRY(create_node(builder->arena, builder->graph, &form, opset, &node));
    MD_TRY_IN(md_infer_node(builder->arena, node), "%.*s", MD_STR_ARG(form.op));
    MD_PUSH(builder->arena, &builder->nodes, node);
    for (size_t i = 0; i < output_count; i++)
        out_values[i] = md_node_output(node, i);
    return MD_OK;
}

md_status md_builder_node(md_builder *builder, md_form form, md_value **out_values) {
    const md_opdef *def;
    MD_TRY(md_opdefs_find(builder->graph->model->opdefs, form.op, &def));
    bool folds = builder->folds && can_fold(def, &form);
    if (!folds && !(builder->expands && def && def->is_semantic && def->body))
        return append(builder, def, form, out_values);
    md_arena scratch;
    md_arena_init(&scratch, builder->arena->allocator);
    md_status status = folds ? fold(builder, &scratch, def, &form, out_values)
                             : expand(builder, &scratch, &form, out_values);
    md_arena_deinit(&scratch);
    return status;
}

static md_status evaluate_term(md_env *env, const char *term, md_str names, md_value *const *values,
                               md_value **out_value) {
    for (size_t i = 0; names.size; i++)
        MD_TRY(md_env_bind(env, md_str_cut(&names, ' '), md_datum_value(values[i])));
    const md_expr *expr;
    md_datum result;
    MD_TRY(md_expr_parse(env->arena, md_str_of(term), &expr));
    MD_TRY(md_env_evaluate(env, expr, &result));
    return md_term_results(result, 1, out_value);
}

md_status md_builder_term(md_builder *builder, const char *term, const char *names,
                          md_value *const *values, md_value **out_value) {
    md_arena scratch;
    md_arena_init(&scratch, builder->arena->allocator);
    md_env env = {.arena = &scratch, .model = builder->graph->model, .builder = builder};
    md_status status = evaluate_term(&env, term, md_str_of(names), values, out_value);
    md_arena_deinit(&scratch);
    return status;
}
