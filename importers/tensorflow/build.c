#include "importers/tensorflow/build.h"

#include "ir/names.h"

/* Up to this version, a placeholder's empty shape meant an unknown one. */
enum { LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21 };

md_status md_tf_qualify(md_tf_site site, md_str name, md_str *out_name) {
    bool has_prefix = md_str_equal(md_str_slice(name, 0, site.prefix.size), site.prefix);
    return md_str_join(&site.importer->model->arena, has_prefix ? MD_STR("") : site.prefix, "",
                       name, out_name);
}

md_status md_tf_add_value(md_tf_site site, md_str name, md_value **out_value) {
    md_model *model = site.importer->model;
    MD_TRY(md_tf_qualify(site, name, &name));
    MD_TRY(md_model_claim_name(model, name, &name));
    return md_value_create(&model->arena, site.graph, name, out_value);
}

md_status md_tf_add_node(md_tf_site site, md_str op, md_str name, md_values inputs,
                         md_values outputs, const md_attrs *attrs, md_node **out_node) {
    md_arena *arena = &site.importer->model->arena;
    md_node *node;
    MD_TRY(md_str_join(arena, MD_STR("tf"), ".", op, &op));
    MD_TRY(md_node_create(arena, site.graph, op, 0, inputs.count, outputs.count, &node));
    MD_TRY(md_tf_qualify(site, name, &node->name));
    for (size_t i = 0; i < inputs.count; i++)
        md_node_set_input(node, i, inputs.items[i]);
    for (size_t i = 0; i < outputs.count; i++) {
        outputs.items[i]->graph = site.graph;
        md_node_set_output(node, i, outputs.items[i]);
    }
    if (attrs)
        node->attrs = *attrs;
    md_node_attach(node, NULL);
    *out_node = node;
    return MD_OK;
}

md_status md_tf_set_results(md_tf_site site, md_values values) {
    md_word_map given = {0};
    site.prefix = MD_STR("");
    for (size_t i = 0; i < values.count; i++) {
        md_value *value = values.items[i];
        if (!value->producer || value->graph != site.graph ||
            md_word_map_get(&given, value->serial)) {
            md_node *identity;
            MD_TRY(md_tf_add_value(site, value->name, &values.items[i]));
            MD_TRY(md_tf_add_node(site, MD_STR("Identity"), MD_STR(""), (md_values){&value, 1},
                                  (md_values){&values.items[i], 1}, NULL, &identity));
        }
        MD_TRY(md_word_map_put(&given, site.importer->scratch, value->serial, value));
    }
    return md_graph_set_outputs(site.graph, values.items, NULL, values.count);
}

static md_status spend(md_tf_importer *importer, size_t cost) {
    if (cost > importer->budget)
        return md_error(MD_ERR_LIMIT,
                        "the graph grows too large as its calls and outputs are written out");
    importer->budget -= cost;
    return MD_OK;
}

/* ---- What is needed ---- */

/* A region that has a node needs its predicate, and so do those around it. */
static md_status need_construct(md_tf_instance *instance, const md_tf_construct *construct,
                                md_tf_edges *pending) {
    for (; construct && !instance->blocks[construct->serial].is_needed;
         construct = construct->parent.construct) {
        md_tf_block *block = &instance->blocks[construct->serial];
        block->is_needed = true;
        MD_NEW(&instance->site.importer->model->arena, block->graphs, construct->side_count);
        for (size_t side = 0; side < construct->side_count; side++)
            MD_TRY(
                md_graph_create(instance->site.importer->model, MD_STR(""), &block->graphs[side]));
        if (!construct->predicate.node)
            return md_error(MD_ERR_INVALID, "a loop has no condition");
        MD_PUSH(instance->site.importer->scratch, pending, construct->predicate);
    }
    return MD_OK;
}

static md_status need_node(md_tf_instance *instance, const md_tf_node *node, md_tf_edges *pending) {
    md_arena *scratch = instance->site.importer->scratch;
    md_tf_slot *slot = &instance->slots[node->serial];
    if (slot->is_needed)
        return MD_OK;
    slot->is_needed = true;
    MD_TRY(spend(instance->site.importer, node->output_count));
    MD_NEW(scratch, slot->is_read, node->output_count);
    MD_NEW(scratch, slot->outputs, node->output_count);
    if (node->role == MD_TF_FEED || node->role == MD_TF_CONSTANT)
        return MD_OK;
    size_t count = instance->is_nested && node->role == MD_TF_SWITCH ? 1 : node->data_count;
    for (size_t i = 0; i < count; i++)
        MD_PUSH(scratch, pending, node->inputs[i]);
    if (!instance->is_nested)
        return MD_OK;
    MD_TRY(need_construct(instance, instance->regions.of_node[node->serial].construct, pending));
    return need_construct(instance, instance->regions.ended_by[node->serial], pending);
}

/* A control edge only orders, so what it alone reaches is left out, unless that changes a
 * variable or is an input of the model. */
static md_status find_needed(md_tf_instance *instance, const bool *is_reached,
                             md_tf_edges results) {
    md_tf_importer *importer = instance->site.importer;
    md_tf_edges pending = {0};
    for (size_t i = 0; i < results.count; i++)
        MD_PUSH(importer->scratch, &pending, results.items[i]);
    for (size_t i = 0; i < instance->flow->node_count; i++) {
        const md_tf_node *node = &instance->flow->nodes[i];
        bool writes = false;
        if (is_reached[i])
            MD_TRY_IN(md_tf_node_writes(&importer->library, node, &writes), "node '%.*s'",
                      MD_STR_ARG(node->name));
        if (writes || (is_reached[i] && node->role == MD_TF_FEED))
            MD_TRY(need_node(instance, node, &pending));
    }
    while (pending.count > 0) {
        md_tf_edge edge = pending.items[--pending.count];
        MD_TRY(need_node(instance, edge.node, &pending));
        instance->slots[edge.node->serial].is_read[edge.index] = true;
    }
    return MD_OK;
}

static md_status plan(md_tf_instance *instance, md_tf_edges results) {
    md_tf_importer *importer = instance->site.importer;
    const md_tf_flow *flow = instance->flow;
    md_tf_nodes roots = {0};
    for (size_t i = 0; i < results.count; i++)
        MD_PUSH(importer->scratch, &roots, results.items[i].node);
    for (size_t i = 0; i < flow->effects.count; i++)
        MD_PUSH(importer->scratch, &roots, flow->effects.items[i]);
    bool *is_reached;
    MD_NEW(importer->scratch, is_reached, flow->node_count);
    MD_TRY(md_tf_flow_reach(importer->scratch, roots, is_reached));

    md_status status =
        md_tf_regions_find(importer->scratch, flow, is_reached, results, &instance->regions);
    instance->is_nested = !status;
    if (status && md_status_code(status) == MD_ERR_UNSUPPORTED) {
        md_status cause = status;
        status = md_model_warn(importer->model, "Switch and Merge cannot be lowered: %s",
                               md_status_message(cause));
        md_status_free(cause);
    }
    MD_TRY(status);
    MD_NEW(importer->scratch, instance->blocks, instance->regions.constructs.count);
    return find_needed(instance, is_reached, results);
}

/* ---- Writing ---- */

/* All are named before any call is written out, so that a flow's own names stay as they are. */
static md_status name_outputs(md_tf_instance *instance, const md_tf_node *node) {
    md_tf_importer *importer = instance->site.importer;
    md_value *const *fed = md_word_map_get(&importer->feeds, md_word_of(node));
    for (size_t i = 0; i < node->output_count; i++) {
        md_value **output = &instance->slots[node->serial].outputs[i];
        md_str name = node->name;
        if (i > 0)
            MD_TRY(md_str_format(importer->scratch, &name, "%.*s:%zu", MD_STR_ARG(name), i));
        if (fed && fed[i])
            *output = fed[i];
        else
            MD_TRY(md_tf_add_value(instance->site, name, output));
    }
    return MD_OK;
}

static md_status type_of_feed(md_tf_importer *importer, const md_tf_node *node, size_t index,
                              const md_type **out_type) {
    Tf__DataType type = md_tf_attribute(node->proto, "dtype")->type;
    const Tf__Shape *shape = md_tf_attribute(node->proto, "shape")->shape;
    if (shape && shape->n_dim == 0 && md_str_is(node->op, "Placeholder") &&
        importer->producer <= LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS)
        shape = NULL;
    if (node->known->role == MD_TF_FEED && node->known->count_by) {
        const Tf__AttributeList *types = md_tf_attribute(node->proto, node->known->count_by)->list;
        const Tf__AttributeList *shapes = md_tf_attribute(node->proto, "output_shapes")->list;
        type = types ? types->type[index] : type;
        shape = shapes && index < shapes->n_shape ? shapes->shape[index] : NULL;
    }
    return md_tf_decode_type(&importer->model->arena, type, shape, out_type);
}

static md_status write_feed(md_tf_importer *importer, const md_tf_node *node, md_tf_slot *slot) {
    for (size_t i = 0; i < node->output_count; i++) {
        if (slot->outputs[i]->is_input || (node->output_count > 1 && !slot->is_read[i]))
            continue;
        md_port port = {0};
        MD_TRY(type_of_feed(importer, node, i, &port.declared));
        MD_TRY(md_graph_add_input(importer->model->graph, slot->outputs[i], port));
    }
    return MD_OK;
}

/* It has no region: a constant is the same wherever it stands. */
static md_status write_constant(md_model *model, md_value *value, const md_tensor *tensor) {
    MD_TRY(md_value_set_constant(&model->arena, value, tensor));
    md_graph_add_constant(value);
    return MD_OK;
}

/* Stays a node, since its values would take far more room than the file does. */
static md_status write_fill(md_tf_site site, const md_tf_node *node, const Tf__Tensor *proto,
                            md_tf_slot *slot) {
    md_tf_decoder *decoder = &site.importer->decoder;
    md_tf_shape shape;
    const md_tensor *element;
    MD_TRY(md_tf_decode_shape(proto->tensor_shape, &shape));
    MD_TRY(md_tf_decode_elements(decoder, proto, md_tf_dtype(proto->dtype), &(md_tf_shape){0},
                                 &element));
    md_attrs attrs = {0};
    md_node *written;
    MD_TRY(md_attrs_add_tensor(decoder->arena, &attrs, "value", element));
    MD_TRY(md_attrs_add_ints(decoder->arena, &attrs, "shape", shape.dims, (size_t)shape.rank));
    return md_tf_add_node(site, MD_STR("Const"), node->name, (md_values){0},
                          (md_values){slot->outputs, 1}, &attrs, &written);
}

static md_status note_wiring(md_arena *arena, const md_tf_node *node, md_node *written) {
    if (node->proto->device.len > 0)
        MD_TRY(md_attrs_add_string(arena, &written->meta, "device",
                                   md_proto_str(node->proto->device)));
    if (node->role == MD_TF_WRITE)
        MD_TRY(md_attrs_add_int(arena, &written->meta, "has_effects", 1));
    if (md_tf_node_is_loop_head(node))
        MD_TRY(
            md_attrs_add_string(arena, &written->attrs, "back_edge", node->inputs[1].node->name));
    if (node->input_count == node->data_count)
        return MD_OK;
    md_attr *controls;
    MD_TRY(md_attrs_add(arena, &written->meta, MD_STR("control_inputs"), MD_ATTR_STRING, true,
                        node->input_count - node->data_count, &controls));
    for (size_t i = 0; i < controls->count; i++)
        controls->strings[i] = node->inputs[node->data_count + i].node->name;
    return MD_OK;
}

static md_status write_operator(md_tf_site site, const md_tf_node *node, md_values inputs,
                                md_tf_slot *slot) {
    md_node *written;
    MD_TRY(md_tf_add_node(site, node->op, node->name, inputs,
                          (md_values){slot->outputs, node->output_count}, NULL, &written));
    MD_TRY(md_tf_decode_attributes(&site.importer->decoder, node->proto, &written->attrs,
                                   &written->meta));
    return note_wiring(&site.importer->model->arena, node, written);
}

static md_status write_stored(md_tf_site site, const md_tf_node *node, md_tf_slot *slot) {
    md_tf_importer *importer = site.importer;
    const md_tensor *tensor = NULL;
    const Tf__Tensor *proto = md_tf_attribute(node->proto, "value")->tensor;
    if (node->role == MD_TF_VARIABLE) {
        MD_TRY(md_tf_variables_read(&importer->variables, node, &tensor));
        if (!tensor)
            MD_TRY(md_model_warn(importer->model, "no value is stored for the variable '%.*s'",
                                 MD_STR_ARG(node->name)));
    } else if (!proto) {
        return md_error(MD_ERR_INVALID, "it has no value");
    } else if (md_tf_dtype(proto->dtype) != MD_DTYPE_UNKNOWN) {
        if (md_tf_is_large_fill(&importer->decoder, proto))
            return write_fill(site, node, proto, slot);
        MD_TRY(md_tf_decode_tensor(&importer->decoder, proto, &tensor));
    }
    return tensor ? write_constant(importer->model, slot->outputs[0], tensor)
                  : write_operator(site, node, (md_values){0}, slot);
}

static md_status write_node(md_tf_instance *instance, md_tf_node *node) {
    md_tf_importer *importer = instance->site.importer;
    md_tf_slot *slot = &instance->slots[node->serial];
    if (node->role == MD_TF_FEED && instance->site.depth == 0)
        return write_feed(importer, node, slot);
    if (node->role == MD_TF_CONSTANT || node->role == MD_TF_VARIABLE)
        return write_stored(instance->site, node, slot);
    if (instance->is_nested && node->role >= MD_TF_SWITCH)
        return md_tf_write_dataflow(instance, node);

    md_values inputs = {0};
    for (size_t i = 0; node->role != MD_TF_FEED && i < node->data_count; i++)
        if (node->role != MD_TF_MERGE || node->inputs[i].node->role != MD_TF_NEXT_ITERATION)
            MD_PUSH(importer->scratch, &inputs, md_tf_value(instance, node->inputs[i]));
    md_tf_site site = instance->site;
    if (instance->is_nested)
        site = md_tf_site_of(instance, instance->regions.of_node[node->serial]);
    if (node->role >= MD_TF_CALL && node->role <= MD_TF_WHILE)
        return md_tf_write_functional(site, node, inputs, slot);
    return write_operator(site, node, inputs, slot);
}

md_status md_tf_build(md_tf_site site, const md_tf_flow *flow, md_value *const *arguments,
                      md_tf_edges results, md_value **out_values) {
    if (site.depth > MD_MAX_NESTING / 2)
        return md_error(MD_ERR_LIMIT, "calls, branches and loops are nested more than %d deep",
                        MD_MAX_NESTING / 2);
    for (size_t i = 0; i < flow->node_count; i++)
        MD_TRY(spend(site.importer, 1 + flow->nodes[i].input_count));
    md_tf_instance instance = {site, flow};
    MD_NEW(site.importer->scratch, instance.slots, flow->node_count);
    MD_TRY(plan(&instance, results));

    for (size_t i = 0; i < flow->node_count; i++) {
        if (instance.slots[i].is_needed && i < flow->argument_count)
            instance.slots[i].outputs[0] = arguments[i];
        else if (instance.slots[i].is_needed)
            MD_TRY(name_outputs(&instance, &flow->nodes[i]));
    }
    for (size_t i = 0; i < flow->order.count; i++) {
        md_tf_node *node = flow->order.items[i];
        if (instance.slots[node->serial].is_needed && node->role != MD_TF_ARGUMENT)
            MD_TRY_IN(write_node(&instance, node), "node '%.*s'", MD_STR_ARG(node->name));
    }
    if (instance.is_nested)
        MD_TRY(md_tf_write_blocks(&instance));
    for (size_t i = 0; i < results.count; i++)
        out_values[i] = md_tf_value(&instance, results.items[i]);
    return MD_OK;
}
