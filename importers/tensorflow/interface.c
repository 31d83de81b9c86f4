#include "importers/tensorflow/interface.h"

#include "importers/tensorflow/outputs.h"
#include "ir/names.h"
#include "ir/walk.h"

#include <stdlib.h>

typedef struct interface {
    md_tf_edges edges;
    md_strs names; /* Empty where they are the tensors' own. */
    MD_VEC(md_port) ports;
} interface;

static int compare_keys(const void *a, const void *b) {
    return md_str_compare(md_proto_str((*(Tf__NamedTensorInfo *const *)a)->key),
                          md_proto_str((*(Tf__NamedTensorInfo *const *)b)->key));
}

/* One side of a signature, sorted by key, since a map is stored in any order. */
static md_status read_signature(md_tf_importer *importer, const md_tf_flow *flow,
                                Tf__NamedTensorInfo **entries, size_t count, interface *side) {
    if (count > 0)
        qsort(entries, count, sizeof *entries, compare_keys);
    for (size_t i = 0; i < count; i++) {
        md_str key = md_proto_str(entries[i]->key);
        const Tf__TensorInfo *info = entries[i]->value;
        if (!info || !info->has_name || key.size == 0)
            return md_error(MD_ERR_UNSUPPORTED, "'%.*s' in the signature is not a dense tensor",
                            MD_STR_ARG(key));
        md_tf_edge edge;
        md_port port = {0};
        MD_TRY_IN(md_tf_flow_find(flow, md_proto_str(info->name), &edge), "the signature");
        MD_TRY(md_tf_decode_type(&importer->model->arena, info->dtype, info->tensor_shape,
                                 &port.declared));
        MD_TRY(md_model_claim_name(importer->model, key, &key));
        MD_PUSH(importer->scratch, &side->edges, edge);
        MD_PUSH(importer->scratch, &side->names, key);
        MD_PUSH(importer->scratch, &side->ports, port);
    }
    return MD_OK;
}

/* A signature may feed any tensor, and then what would compute it does not run. */
static md_status add_inputs(md_tf_importer *importer, const interface *inputs) {
    md_model *model = importer->model;
    for (size_t i = 0; i < inputs->edges.count; i++) {
        md_tf_edge edge = inputs->edges.items[i];
        md_value **fed = md_word_map_get(&importer->feeds, md_word_of(edge.node));
        if (!fed)
            MD_NEW(importer->scratch, fed, edge.node->output_count);
        edge.node->role = MD_TF_FEED;
        MD_TRY(
            md_value_create(&model->arena, model->graph, inputs->names.items[i], &fed[edge.index]));
        MD_TRY(md_graph_add_input(model->graph, fed[edge.index], inputs->ports.items[i]));
        MD_TRY(md_word_map_put(&importer->feeds, importer->scratch, md_word_of(edge.node), fed));
    }
    return MD_OK;
}

/* Takes the recipe's outputs if they are all tensors of this graph. Other names, such as those
 * within a function, are left for the cut that is made after import. */
static md_status read_chosen_outputs(md_tf_importer *importer, const md_tf_flow *flow,
                                     interface *outputs) {
    const md_attr *chosen = md_attrs_find(&importer->model->recipe, "outputs");
    interface found = {0};
    for (size_t i = 0; i < md_attr_count(chosen, MD_ATTR_STRING); i++) {
        md_tf_edge edge;
        md_status status = md_tf_flow_find(flow, chosen->strings[i], &edge);
        if (status)
            return md_status_forgive(status);
        MD_PUSH(importer->scratch, &found.edges, edge);
        MD_PUSH(importer->scratch, &found.names, chosen->strings[i]);
    }
    *outputs = found;
    return MD_OK;
}

/* Gives the value of an output its name, through an Identity if it has another. */
static md_status name_output(md_tf_site site, const interface *outputs, size_t index,
                             md_value **value) {
    md_arena *arena = &site.importer->model->arena;
    md_tf_edge edge = outputs->edges.items[index];
    md_str name = edge.node->name;
    if (outputs->names.count > 0)
        name = outputs->names.items[index];
    else if (edge.index > 0)
        MD_TRY(md_str_format(arena, &name, "%.*s:%zu", MD_STR_ARG(name), edge.index));
    if (md_str_equal((*value)->name, name))
        return MD_OK;
    md_value *source = *value;
    md_node *identity;
    MD_TRY(md_value_create(arena, site.graph, name, value));
    return md_tf_add_node(site, MD_STR("Identity"), name, (md_values){&source, 1},
                          (md_values){value, 1}, NULL, &identity);
}

md_status md_tf_write_main_graph(md_tf_importer *importer, md_tf_flow *flow,
                                 Tf__Signature *signature) {
    interface inputs = {0};
    interface outputs = {0};
    MD_TRY(read_chosen_outputs(importer, flow, &outputs));
    if (signature) {
        MD_TRY(read_signature(importer, flow, signature->inputs, signature->n_inputs, &inputs));
        if (outputs.edges.count == 0)
            MD_TRY(
                read_signature(importer, flow, signature->outputs, signature->n_outputs, &outputs));
        MD_TRY(add_inputs(importer, &inputs));
    }
    bool is_for_training = false;
    if (outputs.edges.count == 0)
        MD_TRY(md_tf_guess_outputs(importer->scratch, flow, &outputs.edges, &is_for_training));
    if (is_for_training)
        MD_TRY(md_model_warn(importer->model, "this graph was built for training, so its outputs "
                                              "may be losses; --outputs chooses others"));

    md_tf_site site = {importer, importer->model->graph};
    md_value **values;
    MD_NEW(importer->scratch, values, outputs.edges.count);
    MD_TRY(md_tf_build(site, flow, NULL, outputs.edges, values));
    for (size_t i = 0; i < outputs.edges.count; i++)
        MD_TRY(name_output(site, &outputs, i, &values[i]));
    MD_TRY(md_graph_set_outputs(site.graph, values, outputs.ports.items, outputs.edges.count));
    return md_graph_sort(site.graph);
}
