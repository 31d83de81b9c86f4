#include "ir/opdef/user.h"

#include "base/suggest.h"
#include "ir/expr/function.h"
#include "ir/opdef/compile.h"

typedef struct verifier {
    md_model *model;
    md_env env; /* Has each name that may be read, with an unknown value. */
    bool allows_terms;
} verifier;

static md_status check_term(const verifier *verifier, const md_expr *term) {
    const md_opdef *def;
    if (!verifier->allows_terms)
        return md_error(MD_ERR_INVALID, "only a reference may use an operator");
    MD_TRY(md_opdefs_find(verifier->model->opdefs, term->text, &def));
    if (!def)
        return md_opdefs_unknown(verifier->model->opdefs, MD_ERR_INVALID, term->text);
    const md_signature *signature = md_opdef_newest(def);
    for (size_t i = 0; i < term->count; i++) {
        md_suggestion suggestion = {.typed = term->items[i]->text};
        if (term->items[i]->kind != MD_EXPR_KEYWORD || md_str_is(suggestion.typed, "outputs") ||
            md_signature_attr(signature, suggestion.typed) ||
            md_ports_find(&signature->inputs, suggestion.typed) < signature->inputs.count)
            continue;
        for (size_t j = 0; j < signature->attrs.count; j++)
            md_suggestion_offer(&suggestion, signature->attrs.items[j].name);
        return md_status_wrap(md_suggestion_error(&suggestion, MD_ERR_INVALID, "attribute"), "%s",
                              def->name.data);
    }
    return MD_OK;
}

static md_status check_reference(void *context, const md_expr *expr) {
    const verifier *verifier = context;
    const md_expr_function *function;
    if (expr->kind == MD_EXPR_TERM)
        return check_term(verifier, expr);
    if (expr->kind == MD_EXPR_CALL)
        return md_function_find(verifier->model, expr, &function);
    if (md_env_find(&verifier->env, expr->text))
        return MD_OK;
    md_suggestion suggestion = {.typed = expr->text};
    for (size_t i = 0; i < verifier->env.variables.count; i++)
        md_suggestion_offer(&suggestion, verifier->env.variables.items[i].name);
    return md_suggestion_error(&suggestion, MD_ERR_INVALID, "name");
}

static md_status check_expression(verifier *verifier, const md_expr *expr, const md_yaml *place) {
    if (expr)
        MD_TRY_IN(md_expr_visit_references(expr, check_reference, verifier), "line %u",
                  place->line);
    return MD_OK;
}

/* Every scalar under `node` that is no key is an expression. */
static md_status check_tree(verifier *verifier, const md_yaml *node) {
    if (md_yaml_is_null(node))
        return MD_OK;
    if (node->kind == MD_YAML_SCALAR) {
        const md_expr *expr;
        MD_TRY(md_expr_of_yaml(verifier->env.arena, node, &expr));
        return check_expression(verifier, expr, node);
    }
    for (size_t i = 0; i < node->count; i++)
        MD_TRY(check_tree(verifier,
                          node->kind == MD_YAML_MAP ? md_yaml_value(node, i) : &node->items[i]));
    return MD_OK;
}

static md_status declare(verifier *verifier, md_str name) {
    return md_env_bind(&verifier->env, name, MD_UNKNOWN);
}

static md_status declare_signature(verifier *verifier, const md_signature *signature) {
    verifier->env.variables.count = 0;
    for (size_t i = 0; i < signature->inputs.count; i++) {
        const md_port_def *port = &signature->inputs.items[i];
        MD_TRY(declare(verifier, port->name));
        for (size_t axis = 0; port->shape && axis < port->shape->count; axis++)
            if (port->shape->items[axis]->kind == MD_EXPR_NAME)
                MD_TRY(declare(verifier, port->shape->items[axis]->text));
    }
    for (size_t i = 0; i < signature->attrs.count; i++)
        MD_TRY(declare(verifier, signature->attrs.items[i].name));
    return MD_OK;
}

static md_status check_validator(verifier *verifier, const md_attr_def *attr) {
    const md_yaml *place = md_yaml_get(attr->source, "validator");
    md_datum value = MD_UNKNOWN;
    md_datum holds;
    if (attr->fallback)
        MD_TRY(md_datum_of_attr(verifier->env.arena, attr->fallback, &value));
    MD_TRY(md_env_bind(&verifier->env, MD_STR("value"), value));
    MD_TRY(check_expression(verifier, attr->validator, place));
    MD_TRY_IN(md_env_evaluate(&verifier->env, attr->validator, &holds), "line %u", place->line);
    verifier->env.variables.count--;
    if (holds.kind != MD_DATUM_UNKNOWN && !md_datum_is_true(holds))
        return md_yaml_error(place, "the default of '%s' fails its validator", attr->name.data);
    return MD_OK;
}

static md_status check_shapes(verifier *verifier, const md_port_defs *ports, const char *key) {
    for (size_t i = 0; i < ports->count; i++)
        MD_TRY(check_expression(verifier, ports->items[i].shape,
                                md_yaml_get(ports->items[i].source, key)));
    return MD_OK;
}

static md_status check_signature(verifier *verifier, const md_signature *signature) {
    MD_TRY(declare_signature(verifier, signature));
    MD_TRY(check_shapes(verifier, &signature->inputs, "symbolic_shape"));
    MD_TRY(check_shapes(verifier, &signature->outputs, "shape_inference"));
    for (size_t i = 0; i < signature->attrs.count; i++)
        if (signature->attrs.items[i].validator)
            MD_TRY(check_validator(verifier, &signature->attrs.items[i]));
    return MD_OK;
}

static md_status check_cost(verifier *verifier, const md_opdef *def) {
    const md_signature *signature = md_opdef_newest(def);
    MD_TRY(declare_signature(verifier, signature));
    for (size_t i = 0; i < signature->outputs.count; i++)
        MD_TRY(declare(verifier, signature->outputs.items[i].name));
    return check_tree(verifier, md_yaml_get(def->source, "cost"));
}

static md_status check_precision(verifier *verifier, const md_opdef *def) {
    verifier->env.variables.count = 0;
    MD_TRY(declare(verifier, MD_STR("max_abs_error")));
    MD_TRY(declare(verifier, MD_STR("max_rel_error")));
    MD_TRY(declare(verifier, MD_STR("relative_error")));
    return check_tree(verifier, def->precision_profile);
}

static md_status check_body(verifier *verifier, const md_opdef *def) {
    const md_yaml *reference = md_yaml_get(md_yaml_get(def->source, "semantic"), "reference");
    if (!def->body)
        return MD_OK;
    MD_TRY(declare_signature(verifier, md_opdef_newest(def)));
    MD_TRY(declare(verifier, MD_STR("output_count")));
    for (size_t i = 0; i < def->body->lets.count; i++)
        MD_TRY(declare(verifier, def->body->lets.items[i].name));
    verifier->allows_terms = true;
    if (md_reference_is_body(def, reference))
        return check_tree(verifier, reference);
    return check_expression(verifier, def->body->cases.items[0].result, reference);
}

static md_status verify(verifier *verifier, const md_opdef *def) {
    for (size_t i = 0; i < def->signatures.count; i++)
        MD_TRY(check_signature(verifier, &def->signatures.items[i]));
    MD_TRY(check_cost(verifier, def));
    MD_TRY(check_precision(verifier, def));
    return check_body(verifier, def);
}

md_status md_opdef_verify(md_model *model, const md_opdef *def) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    verifier verifier = {.model = model, .env = {.arena = &scratch, .model = model}};
    md_status status = verify(&verifier, def);
    md_arena_deinit(&scratch);
    return status;
}
