#include "pipeline/cut.h"

#include "base/suggest.h"
#include "importers/importer.h"
#include "ir/infer.h"
#include "ir/names.h"
#include "ir/walk.h"
#include "patterns/rewrite.h"

typedef struct cutter {
    md_model *model;
    md_arena *scratch;
    md_model *lowered; /* NULL until a type is needed that only lowering reveals. */
} cutter;

static md_status list_values(md_arena *arena, const md_graph *graph, md_values *values) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        MD_PUSH(arena, values, graph->inputs.items[i]);
    for (md_value *value = graph->first_constant; value; value = value->next_constant)
        MD_PUSH(arena, values, value);
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                MD_PUSH(arena, values, node->outputs[i]);
    return MD_OK;
}

static md_status find_value(md_arena *arena, const md_graph *graph, md_str name,
                            md_value **out_value) {
    md_values values = {0};
    MD_TRY(list_values(arena, graph, &values));
    *out_value = NULL;
    for (size_t i = 0; i < values.count; i++) {
        md_value *value = values.items[i];
        if (md_str_equal(value->name, name)) {
            *out_value = value;
            return MD_OK;
        }
        if (!*out_value && value->producer && md_str_equal(value->producer->id, name))
            *out_value = value;
    }
    if (*out_value)
        return MD_OK;
    /* TensorFlow's "x:0" and "x" are one tensor. */
    if (md_str_ends_with(name, ":0"))
        return find_value(arena, graph, md_str_slice(name, 0, name.size - 2), out_value);
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < values.count; i++)
        md_suggestion_offer(&suggestion, values.items[i]->name);
    return md_suggestion_error(&suggestion, MD_ERR_NOT_FOUND, "value");
}

static md_status infer_quietly(cutter *cutter, md_model *model) {
    md_findings findings;
    return md_infer_model_findings(model, cutter->scratch, &findings);
}

static md_status lower_a_copy(cutter *cutter) {
    const md_source *source = &cutter->model->source;
    MD_TRY(md_model_create_in(cutter->scratch, &cutter->lowered));
    md_model *copy = cutter->lowered;
    MD_TRY(md_attrs_copy(&copy->arena, &cutter->model->recipe, &copy->recipe));
    copy->source.entry = source->entry;
    for (size_t i = 0; i < source->files.count; i++)
        MD_TRY(md_source_add(&copy->source, source->files.items[i].name,
                             source->files.items[i].bytes));
    MD_TRY(md_import_source(copy));
    MD_TRY(infer_quietly(cutter, copy));
    return md_rewrite_model(copy, &(md_rewrite_settings){.lowers_only = true});
}

/* Another format's operators have no definitions, so their results have types only once lowered. */
static md_status type_as_lowered(cutter *cutter, md_str name, const md_type **out_type) {
    if (!cutter->lowered)
        MD_TRY(lower_a_copy(cutter));
    md_value *value;
    if (!cutter->lowered->is_rewritten)
        return MD_OK;
    MD_TRY(find_value(cutter->scratch, cutter->lowered->graph, name, &value));
    *out_type = value->fact.type;
    return MD_OK;
}

/* What can be written down of a value's type, in the model's own symbols. NULL if nothing can. */
static md_status declare(cutter *cutter, const md_value *value, const md_type **out_type) {
    md_model *model = cutter->model;
    const md_type *type = value->fact.type;
    if (!model->ir_version && !model->is_rewritten && (!type->dtype || type->rank < 0))
        MD_TRY(md_status_forgive(type_as_lowered(cutter, value->name, &type)));
    *out_type = type->kind != MD_TYPE_UNKNOWN && type == value->fact.type ? type : NULL;
    if (type->kind != MD_TYPE_TENSOR)
        return MD_OK;
    md_dim dims[MD_MAX_RANK];
    md_text *text;
    MD_TRY(md_text_create(cutter->scratch, &text));
    for (int axis = 0; axis < type->rank; axis++) {
        md_text_clear(text);
        md_dim_print(text, type->dims[axis]);
        MD_TRY(md_text_status(text));
        dims[axis] = md_dim_is_expressible(type->dims[axis])
                         ? md_dim_parse(model->dims, md_text_str(text))
                         : md_dim_unknown();
    }
    return md_type_tensor(&model->arena, type->dtype, type->rank, dims, out_type);
}

static md_status choose_outputs(cutter *cutter, const md_strs *names) {
    md_graph *graph = cutter->model->graph;
    md_value **values;
    md_port *ports;
    MD_NEW(cutter->scratch, values, names->count);
    MD_NEW(cutter->scratch, ports, names->count);
    for (size_t i = 0; i < names->count; i++) {
        MD_TRY(find_value(cutter->scratch, graph, names->items[i], &values[i]));
        for (size_t j = 0; j < i; j++)
            if (values[j] == values[i])
                return md_error(MD_ERR_USAGE, "'%.*s' is named twice", MD_STR_ARG(values[i]->name));
        for (size_t j = 0; j < graph->exit->input_count; j++)
            if (graph->exit->inputs[j] == values[i])
                ports[i] = graph->output_ports[j];
        if (!ports[i].declared)
            MD_TRY(declare(cutter, values[i], &ports[i].declared));
        values[i]->declared = NULL;
    }
    return md_graph_set_outputs(graph, values, ports, names->count);
}

/* The old value gets another name, since its node stays if another of its outputs is read. */
static md_status make_input(cutter *cutter, md_str name, md_value **out_input) {
    md_model *model = cutter->model;
    md_value *value;
    MD_TRY(find_value(cutter->scratch, model->graph, name, &value));
    *out_input = value;
    if (value->is_input)
        return MD_OK;
    md_port port = {0};
    MD_TRY(declare(cutter, value, &port.declared));
    if (!port.declared || (port.declared->kind == MD_TYPE_TENSOR && !port.declared->dtype))
        return md_error(MD_ERR_UNSUPPORTED,
                        "the type of '%.*s' is not known; state it in the model's YAML, or define "
                        "the operator that gives it",
                        MD_STR_ARG(name));
    MD_TRY(md_value_create(&model->arena, model->graph, value->name, out_input));
    MD_TRY(md_graph_add_input(model->graph, *out_input, port));
    (*out_input)->meta = value->meta;
    md_value_replace_uses(value, *out_input);
    return md_model_claim_name(model, value->name, &value->name);
}

/* An importer marks a node that an output waits for without reading it: a write to a variable. */
static bool has_effects(const md_node *node) {
    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i];
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
            for (const md_node *inner = attr->graphs[j]->first; inner; inner = inner->next)
                if (has_effects(inner))
                    return true;
    }
    return md_attrs_find(&node->meta, "has_effects") != NULL;
}

static md_status drop_what_is_unread(cutter *cutter) {
    md_graph *graph = cutter->model->graph;
    md_nodes order;
    MD_TRY(md_graph_order(graph, cutter->scratch, &order));
    for (size_t i = order.count; i-- > 0;)
        if (!md_node_has_readers(order.items[i]) && !has_effects(order.items[i]))
            md_node_detach(order.items[i]);
    for (size_t i = graph->inputs.count; i-- > 0;)
        if (!graph->inputs.items[i]->uses)
            md_graph_remove_input(graph, i);
    for (md_value *value = graph->first_constant, *next; value; value = next) {
        next = value->next_constant;
        if (!value->uses)
            md_graph_remove_constant(value);
    }
    return MD_OK;
}

static md_status cut(cutter *cutter, const md_convert_options *options) {
    MD_TRY(infer_quietly(cutter, cutter->model));
    if (options->outputs.count)
        MD_TRY_IN(choose_outputs(cutter, &options->outputs), "--outputs");
    md_value **inputs;
    MD_NEW(cutter->scratch, inputs, options->from.count);
    for (size_t i = 0; i < options->from.count; i++)
        MD_TRY_IN(make_input(cutter, options->from.items[i], &inputs[i]), "--from");
    MD_TRY(drop_what_is_unread(cutter));
    for (size_t i = 0; i < options->from.count; i++)
        if (!inputs[i]->uses)
            return md_error(MD_ERR_INVALID, "--from: no output depends on '%.*s'",
                            MD_STR_ARG(inputs[i]->name));
    return MD_OK;
}

md_status md_model_cut(md_model *model, const md_convert_options *options) {
    if (!options->from.count && !options->outputs.count)
        return MD_OK;
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = cut(&(cutter){model, &scratch}, options);
    md_arena_deinit(&scratch);
    return status;
}
