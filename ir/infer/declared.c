/* What a source's declarations let us assume, and the user's changes to them. */
#include "base/number.h"
#include "base/suggest.h"
#include "ir/infer/driver.h"

#include <strings.h>

/* Exporters write these for "any size", so two axes that share one need not be equal. */
static bool is_placeholder(md_str name) {
    name = md_str_trim(name);
    static const char *const placeholders[] = {
        "", "?", "*", "_", "none", "null", "unk", "unknown", "any", "dyn", "dynamic", "undefined"};
    for (size_t i = 0; i < MD_COUNT_OF(placeholders); i++) {
        if (name.size == strlen(placeholders[i]) &&
            (name.size == 0 || strncasecmp(name.data, placeholders[i], name.size) == 0))
            return true;
    }
    int64_t number;
    return md_parse_int(name, &number);
}

static bool is_size_of_an_input(const void *context, md_dim symbol) {
    const md_graph *graph = context;
    for (size_t i = 0; i < graph->input_ports.count; i++) {
        const md_type *type = graph->input_ports.items[i].declared;
        for (int axis = 0; type && axis < type->rank; axis++) {
            if (md_dim_equal(type->dims[axis], symbol))
                return !is_placeholder(md_dim_name(symbol));
        }
    }
    return false;
}

static md_dim size_of_declared(const md_model *model, md_dim declared) {
    if (md_dim_is_constant(declared))
        return declared.value < 0 ? md_dim_unknown() : declared;
    md_str name = md_dim_name(declared);
    if (name.size == 0)
        return md_dim_equal(declared, md_dim_symbol(model->dims, name)) ? md_dim_unknown()
                                                                        : declared;
    if (is_placeholder(name))
        return md_dim_unknown();
    /* "past + new" is a sum only if both are sizes of inputs: "batch-size" is just a name. */
    md_dim formula = md_dim_parse_formula(model->dims, name);
    if (md_dim_equal(formula, declared) || md_dim_is_constant(formula) ||
        !md_dim_all_symbols(formula, is_size_of_an_input, model->graph))
        return declared;
    return formula;
}

static md_status convert(md_arena *arena, const md_model *model, const md_type *declared,
                         bool is_element, const md_type **out_type) {
    *out_type = &md_type_unknown;
    if (!declared || declared->kind == MD_TYPE_UNKNOWN)
        return MD_OK;
    if (declared->kind != MD_TYPE_TENSOR) {
        const md_type *element;
        MD_TRY(convert(arena, model, declared->element, true, &element));
        return md_type_container(arena, declared->kind, declared->dtype, element, out_type);
    }
    md_dim dims[MD_MAX_RANK];
    for (int axis = 0; axis < declared->rank; axis++) {
        dims[axis] = size_of_declared(model, declared->dims[axis]);
        /* In a sequence, one name often stands for a size that differs between elements. */
        if (is_element && !md_dim_is_constant(dims[axis]))
            dims[axis] = md_dim_unknown();
    }
    return md_type_tensor(arena, declared->dtype, declared->rank, dims, out_type);
}

md_status md_type_of_declared(md_arena *arena, const md_model *model, const md_type *declared,
                              const md_type **out_type) {
    return convert(arena, model, declared, false, out_type);
}

static md_status parse_size(md_dim_pool *pool, md_str text, md_dim *out_size) {
    int64_t value;
    if (md_parse_int(text, &value) && value >= -1) {
        *out_size = value < 0 ? md_dim_unknown() : md_dim_of(value);
        return MD_OK;
    }
    *out_size = md_dim_parse_formula(pool, text);
    if (md_str_is(text, "?"))
        return MD_OK;
    if (md_dim_is_unknown(*out_size) || md_dim_is_constant(*out_size))
        return md_error(MD_ERR_USAGE, "'%.*s' is no size; write a number, a name or '?'",
                        MD_STR_ARG(text));
    if (md_dim_name(*out_size).size == 0)
        *out_size = md_dim_symbol(pool, text);
    return MD_OK;
}

static md_status parse_shape(md_dim_pool *pool, md_str text, md_shape *out_shape) {
    text = md_str_trim(text);
    if (md_str_starts_with(text, "[") && md_str_ends_with(text, "]"))
        text = md_str_trim(md_str_slice(text, 1, text.size - 1));
    for (out_shape->rank = 0; text.size > 0; out_shape->rank++) {
        if (out_shape->rank == MD_MAX_RANK)
            return md_error(MD_ERR_USAGE, "the rank is above the limit of %d", MD_MAX_RANK);
        md_str size = md_str_trim(md_str_cut(&text, ','));
        MD_TRY(parse_size(pool, size, &out_shape->dims[out_shape->rank]));
    }
    return MD_OK;
}

static md_status find_input(const md_graph *graph, md_str name, size_t *out_index) {
    md_suggestion suggestion = {.typed = name};
    for (*out_index = 0; *out_index < graph->inputs.count; ++*out_index) {
        md_str candidate = graph->inputs.items[*out_index]->name;
        if (md_str_equal(candidate, name))
            return MD_OK;
        md_suggestion_offer(&suggestion, candidate);
    }
    return md_suggestion_error(&suggestion, MD_ERR_USAGE, "input");
}

/* Keeps the element type and the rank. */
static md_status forget_sizes(md_arena *arena, const md_type **declared) {
    const md_type *old = *declared;
    if (!old || old->kind != MD_TYPE_TENSOR)
        return MD_OK;
    return md_type_tensor(arena, old->dtype, old->rank, NULL, declared);
}

static md_status forget_sizes_in(md_arena *arena, md_graph *graph) {
    for (md_node *node = graph->first; node; node = node->next) {
        for (size_t i = 0; i < node->output_count; i++) {
            if (node->outputs[i])
                MD_TRY(forget_sizes(arena, &node->outputs[i]->declared));
        }
    }
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_TRY(forget_sizes(arena, &graph->output_ports[i].declared));
    for (size_t i = 0; graph->owner && i < graph->inputs.count; i++)
        MD_TRY(forget_sizes(arena, &graph->input_ports.items[i].declared));
    return MD_OK;
}

static md_status set_input_shape(md_model *model, md_str setting) {
    size_t equals = md_str_find_last(setting, '=');
    if (equals == MD_STR_NOT_FOUND)
        return md_error(MD_ERR_USAGE, "write an input's name and its sizes, as in x=1,3,H,W");
    size_t index;
    md_shape shape;
    MD_TRY(find_input(model->graph, md_str_slice(setting, 0, equals), &index));
    MD_TRY(parse_shape(model->dims, md_str_slice(setting, equals + 1, SIZE_MAX), &shape));

    md_port *port = &model->graph->input_ports.items[index];
    const md_type *old = port->declared ? port->declared : &md_type_unknown;
    if (old->kind != MD_TYPE_TENSOR && old->kind != MD_TYPE_UNKNOWN)
        return md_error(MD_ERR_USAGE, "that input is no tensor");
    if (model->graph->inputs.items[index]->initializer)
        return md_error(MD_ERR_USAGE, "that input has stored values, which fix its shape");
    if (old->rank != MD_RANK_UNKNOWN && old->rank != shape.rank)
        return md_error(MD_ERR_USAGE, "that input has rank %d, not %d", old->rank, shape.rank);
    MD_TRY(md_type_tensor(&model->arena, old->dtype, shape.rank, shape.dims, &port->declared));
    model->graph->inputs.items[index]->declared = NULL;
    return MD_OK;
}

static md_status declare_outputs(md_model *model) {
    md_graphs graphs;
    md_findings findings;
    MD_TRY(md_model_graphs(model, &model->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        MD_TRY(forget_sizes_in(&model->arena, graphs.items[i]));
    MD_TRY(md_infer_model_findings(model, &model->arena, &findings));
    const md_node *exit = model->graph->exit;
    for (size_t i = 0; i < exit->input_count; i++) {
        const md_type *type = exit->inputs[i]->fact.type;
        md_dim dims[MD_MAX_RANK];
        for (int axis = 0; axis < type->rank; axis++)
            dims[axis] =
                md_dim_is_expressible(type->dims[axis]) ? type->dims[axis] : md_dim_unknown();
        if (type->kind == MD_TYPE_TENSOR && type->dtype && type->rank != MD_RANK_UNKNOWN)
            MD_TRY(md_type_tensor(&model->arena, type->dtype, type->rank, dims,
                                  &model->graph->output_ports[i].declared));
    }
    return MD_OK;
}

md_status md_model_set_input_shapes(md_model *model, const md_strs *settings) {
    if (settings->count == 0)
        return MD_OK;
    if (model->is_rewritten)
        return md_error(MD_ERR_USAGE, "this model was rewritten for the shapes that it has; "
                                      "convert its source again to change them");
    for (size_t i = 0; i < settings->count; i++)
        MD_TRY_IN(set_input_shape(model, settings->items[i]), "the shape '%.*s'",
                  MD_STR_ARG(settings->items[i]));
    return declare_outputs(model);
}
