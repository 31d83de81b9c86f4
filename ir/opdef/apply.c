#include "ir/opdef/apply.h"

#include "ir/expr/env.h"
#include "ir/model.h"

typedef struct binder {
    md_env *env;
    const md_view *view;
    md_value *const *inputs;
    md_strs *faults; /* NULL to fail at the first. */
} binder;

static md_value *input_at(const binder *binder, size_t index) {
    return index < binder->view->input_count ? binder->inputs[index] : NULL;
}

static md_status report(const binder *binder, const md_text *text) {
    md_str fault;
    MD_TRY(md_text_status(text));
    if (!binder->faults)
        return md_error(MD_ERR_INVALID, "%s", text->data);
    MD_TRY(md_str_copy(binder->env->arena, md_text_str(text), &fault));
    MD_PUSH(binder->env->arena, binder->faults, fault);
    return MD_OK;
}

static md_status bind_inputs(const binder *binder) {
    const md_port_defs *ports = &binder->view->layout->inputs;
    for (size_t i = 0; i < ports->count; i++) {
        md_datum datum = md_datum_value(input_at(binder, i));
        if (ports->items[i].is_variadic) {
            size_t count = binder->view->input_count > i ? binder->view->input_count - i : 0;
            md_datum *items;
            MD_NEW(binder->env->arena, items, count);
            for (size_t j = 0; j < count; j++)
                items[j] = md_datum_value(binder->inputs[i + j]);
            datum = md_datum_list(items, count);
        }
        MD_TRY(md_env_bind(binder->env, ports->items[i].name, datum));
    }
    return MD_OK;
}

static md_status bind_attrs(const binder *binder) {
    const md_signature *signature = binder->view->layout;
    for (size_t i = 0; i < signature->attrs.count; i++) {
        md_str name = signature->attrs.items[i].name;
        md_datum datum;
        MD_TRY(md_datum_of_attr(binder->env->arena, md_view_attr(binder->view, name.data), &datum));
        MD_TRY(md_env_bind(binder->env, name, datum));
    }
    return MD_OK;
}

static md_dim size_at(const md_value *value, const md_expr *shape, size_t axis) {
    bool is_ranked = value && value->fact.type->rank == (int)shape->count;
    return is_ranked ? value->fact.type->dims[axis] : md_dim_unknown();
}

/* A name takes the first size that is known for it. */
static md_status bind_sizes(md_env *env, const md_expr *shape, const md_value *value) {
    for (size_t axis = 0; axis < shape->count; axis++) {
        if (shape->items[axis]->kind != MD_EXPR_NAME)
            continue;
        md_dim size = size_at(value, shape, axis);
        md_datum datum = md_dim_is_unknown(size) ? MD_UNKNOWN : md_datum_dim(size);
        const md_variable *bound = md_env_find(env, shape->items[axis]->text);
        if (!bound || bound->datum.kind == MD_DATUM_UNKNOWN)
            MD_TRY(md_env_bind(env, shape->items[axis]->text, datum));
    }
    return MD_OK;
}

static md_status check_sizes(const binder *binder, const md_port_def *port, const md_value *value) {
    for (size_t axis = 0; axis < port->shape->count; axis++) {
        const md_expr *item = port->shape->items[axis];
        md_dim size = size_at(value, port->shape, axis);
        if (!md_dim_is_constant(size))
            continue;
        md_datum stated;
        int64_t wanted;
        MD_TRY(md_env_evaluate(binder->env, item, &stated));
        if (!md_datum_to_int(stated, &wanted) || wanted == size.value)
            continue;
        md_text *text;
        MD_TRY(md_text_create(binder->env->arena, &text));
        md_text_format(text, "axis %zu of input '%.*s' has size ", axis, MD_STR_ARG(port->name));
        md_text_add_int(text, size.value);
        md_text_add(text, ", and must have ");
        if (item->kind != MD_EXPR_INT)
            md_text_format(text, "%.*s = ", MD_STR_ARG(item->source));
        md_text_add_int(text, wanted);
        MD_TRY(report(binder, text));
    }
    return MD_OK;
}

static md_status bind_shapes(const binder *binder) {
    const md_port_defs *ports = &binder->view->layout->inputs;
    for (size_t i = 0; i < ports->count; i++)
        if (ports->items[i].shape)
            MD_TRY(bind_sizes(binder->env, ports->items[i].shape, input_at(binder, i)));
    for (size_t i = 0; i < binder->view->input_count; i++) {
        const md_port_def *port = md_ports_at(ports, i);
        if (port && port->shape)
            MD_TRY(check_sizes(binder, port, binder->inputs[i]));
    }
    return MD_OK;
}

static md_status validate(const binder *binder, const md_attr_def *def) {
    const md_attr *attr = md_view_attr(binder->view, def->name.data);
    if (!def->validator || !attr || attr->kind != def->kind || attr->is_list != def->is_list)
        return MD_OK;
    md_env *env = binder->env;
    md_datum value;
    md_datum holds;
    size_t bound_count = env->variables.count;
    MD_TRY(md_datum_of_attr(env->arena, attr, &value));
    MD_TRY(md_env_bind(env, MD_STR("value"), value));
    MD_TRY_IN(md_env_evaluate(env, def->validator, &holds), "the validator of '%s'",
              def->name.data);
    env->variables.count = bound_count;
    if (holds.kind == MD_DATUM_UNKNOWN || md_datum_is_true(holds))
        return MD_OK;
    md_text *text;
    MD_TRY(md_text_create(env->arena, &text));
    md_text_format(text, "attribute '%s' is ", def->name.data);
    md_datum_print(text, value);
    md_text_format(text, ", which fails its validator: %.*s", MD_STR_ARG(def->validator->source));
    return report(binder, text);
}

static md_status bind(const binder *binder) {
    MD_TRY(bind_inputs(binder));
    MD_TRY(bind_attrs(binder));
    MD_TRY(bind_shapes(binder));
    const md_signature *signature = binder->view->layout;
    for (size_t i = 0; i < signature->attrs.count; i++)
        MD_TRY(validate(binder, &signature->attrs.items[i]));
    return MD_OK;
}

md_status md_view_bind(const md_view *view, md_value *const *inputs, md_env *env) {
    if (view->fault)
        return md_error(view->fault, "%.*s", MD_STR_ARG(view->obstacle));
    return bind(&(binder){env, view, inputs, NULL});
}

md_status md_view_validate(md_arena *arena, const md_view *view, md_strs *faults) {
    md_env env = {.arena = arena, .model = view->node->graph->model};
    return bind(&(binder){&env, view, view->inputs, faults});
}

bool md_view_states_shapes(const md_view *view) {
    for (size_t i = 0; view->def && i < view->layout->outputs.count; i++)
        if (!view->layout->outputs.items[i].shape)
            return false;
    return view->def != NULL;
}

static md_status size_of_datum(md_datum datum, md_dim *out_size) {
    enum { EXACT_BITS = 53 };
    if (datum.kind == MD_DATUM_UNKNOWN)
        *out_size = md_dim_unknown();
    else if (datum.kind == MD_DATUM_INT)
        *out_size = datum.dim;
    else if (datum.kind == MD_DATUM_FLOAT && datum.real >= 0 &&
             datum.real <= (double)(1ULL << EXACT_BITS) &&
             datum.real == (double)(int64_t)datum.real)
        *out_size = md_dim_of((int64_t)datum.real);
    else
        return md_error(MD_ERR_INVALID, "a size is not a whole number");
    if (md_dim_is_constant(*out_size) && out_size->value < 0)
        return md_error(MD_ERR_INVALID, "a size is negative");
    return MD_OK;
}

static md_status infer_shape(md_arena *arena, md_env *env, const md_expr *expr, md_fact *output) {
    md_datum shape;
    MD_TRY(md_env_evaluate(env, expr, &shape));
    if (shape.kind == MD_DATUM_UNKNOWN)
        return MD_OK;
    if (shape.kind != MD_DATUM_LIST || shape.count > MD_MAX_RANK)
        return md_error(MD_ERR_INVALID, "expected a list of at most %d sizes", MD_MAX_RANK);
    md_dim dims[MD_MAX_RANK];
    for (size_t i = 0; i < shape.count; i++)
        MD_TRY(size_of_datum(shape.items[i], &dims[i]));
    return md_type_tensor(arena, output->type->dtype, (int)shape.count, dims, &output->type);
}

static md_status infer_shapes(md_arena *arena, md_env *env, const md_view *view,
                              const md_fact *const *inputs, md_fact *outputs) {
    md_value **values;
    MD_NEW(env->arena, values, view->input_count);
    for (size_t i = 0; i < view->input_count; i++) {
        if (!inputs[i])
            continue;
        MD_NEW(env->arena, values[i], 1);
        *values[i] = (md_value){.graph = view->node->graph, .fact = *inputs[i]};
    }
    MD_TRY(md_view_bind(view, values, env));
    for (size_t i = 0; i < view->node->output_count; i++) {
        const md_port_def *port = md_ports_at(&view->layout->outputs, i);
        if (port && port->shape)
            MD_TRY_IN(infer_shape(arena, env, port->shape, &outputs[i]),
                      "the shape_inference of '%s'", port->name.data);
    }
    return MD_OK;
}

md_status md_view_infer_shapes(md_arena *arena, const md_view *view, const md_fact *const *inputs,
                               md_fact *outputs) {
    md_arena scratch;
    md_arena_init(&scratch, arena->allocator);
    md_env env = {.arena = &scratch, .model = view->node->graph->model};
    md_status status = infer_shapes(arena, &env, view, inputs, outputs);
    md_arena_deinit(&scratch);
    return status;
}
