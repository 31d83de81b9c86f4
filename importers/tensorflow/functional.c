/* Writes the nodes that name functions: calls, If, Case and While. */
#include "importers/tensorflow/build.h"

/* A function's nodes take the name scope of the node that uses it. */
static md_status site_within(md_tf_site site, const md_tf_node *node, md_tf_site *out_site) {
    md_str scope = md_str_slice(node->name, 0, md_str_find_last(node->name, '/') + 1);
    *out_site = site;
    out_site->depth++;
    return md_tf_qualify(site, scope, &out_site->prefix);
}

static md_status check_arity(const md_tf_flow *function, size_t argument_count,
                             size_t result_count) {
    if (function->argument_count == argument_count && function->results.count == result_count)
        return MD_OK;
    return md_error(
        MD_ERR_INVALID, "it needs a function from %zu values to %zu, and names one from %zu to %zu",
        argument_count, result_count, function->argument_count, function->results.count);
}

/* Writes a function, and gives those of its results that `is_chosen` marks. */
static md_status write_function(md_tf_site site, const md_tf_flow *function, md_values arguments,
                                const bool *is_chosen, size_t result_count, md_values *out_values) {
    MD_TRY(check_arity(function, arguments.count, result_count));
    md_tf_edges chosen = {0};
    for (size_t i = 0; i < result_count; i++)
        if (is_chosen[i])
            MD_PUSH(site.importer->scratch, &chosen, function->results.items[i]);
    *out_values = (md_values){.count = chosen.count};
    MD_NEW(site.importer->scratch, out_values->items, chosen.count);
    return md_tf_build(site, function, arguments.items, chosen, out_values->items);
}

static md_status write_call(md_tf_site inner, const md_tf_node *node, md_values inputs,
                            md_tf_slot *slot) {
    const md_tf_flow *function;
    md_values results;
    MD_TRY(md_tf_node_callee(&inner.importer->library, node, &function));
    MD_TRY(write_function(inner, function, inputs, slot->is_read, node->output_count, &results));
    for (size_t i = 0; i < node->output_count; i++)
        if (slot->is_read[i])
            slot->outputs[i] = *results.items++;
    return MD_OK;
}

static md_status chosen_values(md_arena *arena, md_value *const *values, const bool *is_chosen,
                               size_t count, md_values *out_values) {
    *out_values = (md_values){0};
    for (size_t i = 0; i < count; i++)
        if (is_chosen[i])
            MD_PUSH(arena, out_values, values[i]);
    return MD_OK;
}

static md_status write_branch(md_tf_site inner, const md_tf_node *node,
                              const Tf__FunctionReference *reference, md_values inputs,
                              const md_tf_slot *slot, md_graph **out_graph) {
    const md_tf_flow *function;
    md_values results;
    MD_TRY(md_tf_library_get(&inner.importer->library, reference, &function));
    MD_TRY(md_graph_create(inner.importer->model, MD_STR("branch"), &inner.graph));
    MD_TRY(write_function(inner, function, (md_values){inputs.items + 1, inputs.count - 1},
                          slot->is_read, node->output_count, &results));
    *out_graph = inner.graph;
    return md_tf_set_results(inner, results);
}

static md_status write_branches(md_tf_site inner, const md_tf_node *node, md_values inputs,
                                const md_tf_slot *slot, md_attrs *attrs) {
    md_arena *arena = &inner.importer->model->arena;
    if (node->role == MD_TF_IF) {
        static const char *const names[] = {"then_branch", "else_branch"};
        for (size_t i = 0; i < MD_COUNT_OF(names); i++) {
            md_graph *graph;
            MD_TRY(write_branch(inner, node, md_tf_attribute(node->proto, names[i])->func, inputs,
                                slot, &graph));
            graph->name = md_str_of(names[i]);
            MD_TRY(md_attrs_add_graph(arena, attrs, names[i], graph));
        }
        return MD_OK;
    }
    const Tf__AttributeList *list = md_tf_attribute(node->proto, "branches")->list;
    if (!list || list->n_func == 0)
        return md_error(MD_ERR_INVALID, "it has no branches");
    md_attr *attr;
    MD_TRY(
        md_attrs_add(arena, attrs, MD_STR("branches"), MD_ATTR_GRAPH, true, list->n_func, &attr));
    for (size_t i = 0; i < list->n_func; i++)
        MD_TRY(write_branch(inner, node, list->func[i], inputs, slot, &attr->graphs[i]));
    return MD_OK;
}

/* `output_shapes` gives what holds of each variable in every iteration. */
static md_status add_loop_variable(md_tf_site inner, const md_tf_node *loop, size_t index,
                                   md_str name, md_value **out_value) {
    const Tf__AttributeList *types = md_tf_attribute(loop->proto, "T")->list;
    const Tf__AttributeList *shapes = md_tf_attribute(loop->proto, "output_shapes")->list;
    md_port port = {0};
    if (types)
        MD_TRY(md_tf_decode_type(&inner.importer->model->arena, types->type[index],
                                 shapes && index < shapes->n_shape ? shapes->shape[index] : NULL,
                                 &port.declared));
    MD_TRY(md_tf_add_value(inner, name, out_value));
    return md_graph_add_input(inner.graph, *out_value, port);
}

/* The condition or the body, as a graph whose inputs are the variables that change. */
static md_status write_loop_part(md_tf_site inner, const md_tf_node *loop, bool is_body,
                                 md_values inputs, const bool *changes, md_attrs *attrs) {
    md_tf_importer *importer = inner.importer;
    const char *part = is_body ? "body" : "cond";
    const md_tf_flow *function;
    MD_TRY(
        md_tf_library_get(&importer->library, md_tf_attribute(loop->proto, part)->func, &function));
    size_t result_count = is_body ? inputs.count : 1;
    MD_TRY(check_arity(function, inputs.count, result_count));
    MD_TRY(md_graph_create(importer->model, md_str_of(part), &inner.graph));
    md_values arguments = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        md_value *argument = inputs.items[i];
        if (changes[i])
            MD_TRY(add_loop_variable(inner, loop, i, function->nodes[i].name, &argument));
        MD_PUSH(importer->scratch, &arguments, argument);
    }
    md_values results;
    MD_TRY(write_function(inner, function, arguments, is_body ? changes : &(bool){true},
                          result_count, &results));
    MD_TRY(md_tf_set_results(inner, results));
    return md_attrs_add_graph(&importer->model->arena, attrs, part, inner.graph);
}

/* A function cannot read outer values, so TensorFlow passes them as variables that never change. */
static md_status write_loop(md_tf_site site, md_tf_site inner, const md_tf_node *node,
                            md_values inputs, md_tf_slot *slot) {
    md_arena *scratch = site.importer->scratch;
    const md_tf_flow *body;
    MD_TRY(md_tf_library_get(&site.importer->library, md_tf_attribute(node->proto, "body")->func,
                             &body));
    MD_TRY(check_arity(body, inputs.count, inputs.count));
    MD_TRY(check_arity(body, inputs.count, node->output_count));
    bool *changes;
    MD_NEW(scratch, changes, inputs.count);
    for (size_t i = 0; i < inputs.count; i++) {
        changes[i] = md_tf_edge_origin(body->results.items[i]).node != &body->nodes[i];
        if (!changes[i])
            slot->outputs[i] = inputs.items[i];
    }
    md_attrs attrs = {0};
    MD_TRY(write_loop_part(inner, node, false, inputs, changes, &attrs));
    MD_TRY(write_loop_part(inner, node, true, inputs, changes, &attrs));
    md_values initial;
    md_values last;
    md_node *written;
    MD_TRY(chosen_values(scratch, inputs.items, changes, inputs.count, &initial));
    MD_TRY(chosen_values(scratch, slot->outputs, changes, inputs.count, &last));
    return md_tf_add_node(site, node->op, node->name, initial, last, &attrs, &written);
}

md_status md_tf_write_functional(md_tf_site site, const md_tf_node *node, md_values inputs,
                                 md_tf_slot *slot) {
    md_tf_site inner;
    MD_TRY(site_within(site, node, &inner));
    if (node->role == MD_TF_CALL)
        return write_call(inner, node, inputs, slot);
    if (node->role == MD_TF_WHILE)
        return write_loop(site, inner, node, inputs, slot);
    md_attrs attrs = {0};
    md_values outputs;
    md_node *written;
    MD_TRY(write_branches(inner, node, inputs, slot, &attrs));
    MD_TRY(chosen_values(site.importer->scratch, slot->outputs, slot->is_read, node->output_count,
                         &outputs));
    return md_tf_add_node(site, node->op, node->name, (md_values){inputs.items, 1}, outputs, &attrs,
                          &written);
}
