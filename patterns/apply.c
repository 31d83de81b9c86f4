/* Puts a checked patch into its graph. */
#include "patterns/patch.h"

#include "ir/model.h"
#include "ir/names.h"
#include "ir/walk.h"

#include <ctype.h>

static md_status name_with_role(md_model *model, md_str base, md_str role, md_str *out_name) {
    MD_TRY(md_str_join(&model->arena, base, "/", role, out_name));
    char *letters = (char *)out_name->data;
    for (size_t i = base.size; i < out_name->size; i++)
        letters[i] = (char)tolower((unsigned char)letters[i]);
    return MD_OK;
}

static void add_constant(md_value *value, md_graph *graph) {
    value->graph = graph;
    md_graph_add_constant(value);
}

/* Whether `a` says at least as much of its shape as `b`. */
static bool knows_as_much(const md_type *a, const md_type *b) {
    if (a->kind == MD_TYPE_UNKNOWN || (b->dtype && !a->dtype) || a->rank < b->rank)
        return false;
    for (int axis = 0; axis < b->rank; axis++)
        if (md_dim_is_expressible(b->dims[axis]) && !md_dim_is_expressible(a->dims[axis]))
            return false;
    return true;
}

static void take_over(md_swap swap) {
    md_value *value = swap.new_value;
    bool is_nameless = !value->name.size && !value->is_input;
    if (!is_nameless && !md_value_is_output(swap.old_value))
        return;
    value->name = swap.old_value->name;
    value->declared = swap.old_value->declared;
    value->meta = swap.old_value->meta;
    if (!value->producer && is_nameless)
        add_constant(value, swap.old_value->graph);
    if (value->producer && !knows_as_much(value->fact.type, swap.old_value->fact.type))
        value->fact.type = swap.old_value->fact.type;
}

static md_str role_of(const md_node *node) {
    return md_str_slice(node->op, md_str_find_last(node->op, '.') + 1, node->op.size);
}

static md_status name_node(md_patch *patch, md_node *node, const md_node *heir) {
    md_model *model = node->graph->model;
    const md_node *root = patch->root;
    if (node == heir && !(patch->keeps_ids && node->id.size)) {
        node->id = root->id;
        node->name = root->name;
        return MD_OK;
    }
    if (node->id.size)
        return MD_OK;
    md_str wanted;
    MD_TRY(name_with_role(model, root->id, role_of(node), &wanted));
    MD_TRY(md_model_claim_id(model, wanted, &node->id));
    node->name = root->name.size ? node->id : root->name;
    return MD_OK;
}

static md_status name_values(md_node *node) {
    md_model *model = node->graph->model;
    const md_opdef *def;
    MD_TRY(md_opdefs_find(model->opdefs, node->op, &def));
    for (size_t i = 0; i < node->input_count; i++) {
        md_value *input = node->inputs[i];
        if (!input || input->name.size || !input->initializer)
            continue;
        const md_port_def *port =
            def ? md_ports_at(&md_opdef_signature(def, node->opset)->inputs, i) : NULL;
        md_str wanted;
        MD_TRY(name_with_role(model, node->id, port ? port->name : MD_STR("constant"), &wanted));
        MD_TRY(md_model_claim_name(model, wanted, &input->name));
        add_constant(input, input->graph);
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && !node->outputs[i]->name.size)
            MD_TRY(md_model_claim_name(model, node->id, &node->outputs[i]->name));
    return MD_OK;
}

/* Names what a patch has made inside the subgraphs of a new node. */
static md_status name_within(md_patch *patch, const md_node *owner) {
    md_model *model = owner->graph->model;
    md_graphs graphs = {0};
    MD_TRY(md_node_collect_subgraphs(owner, patch->scratch, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        const md_graph *graph = graphs.items[i];
        md_str wanted;
        for (size_t j = 0; j < graph->inputs.count; j++) {
            if (graph->inputs.items[j]->name.size)
                continue;
            MD_TRY(name_with_role(model, owner->id, MD_STR("input"), &wanted));
            MD_TRY(md_model_claim_name(model, wanted, &graph->inputs.items[j]->name));
        }
        for (md_node *node = graph->first; node; node = node->next) {
            if (!node->id.size) {
                MD_TRY(name_with_role(model, owner->id, role_of(node), &wanted));
                MD_TRY(md_model_claim_id(model, wanted, &node->id));
            }
            MD_TRY(name_values(node));
            MD_TRY(name_within(patch, node));
        }
    }
    return MD_OK;
}

static md_status add_nodes(md_patch *patch) {
    const md_node *heir = patch->swaps.count ? patch->swaps.items[0].new_value->producer : NULL;
    const md_attr *affinity = md_attrs_find(&patch->root->meta, "affinity");
    patch->added = patch->builder.nodes;
    for (size_t i = 0; i < patch->added.count; i++) {
        md_node *node = patch->added.items[i];
        MD_TRY(name_node(patch, node, heir));
        MD_TRY(name_values(node));
        MD_TRY(name_within(patch, node));
        if (affinity)
            MD_TRY(md_attrs_set(&node->graph->model->arena, &node->meta, *affinity));
        md_node_attach(node, patch->root);
    }
    return MD_OK;
}

static md_status remove_node(md_patch *patch, md_node *node, md_values *released) {
    MD_TRY(md_node_collect_reads(node, patch->scratch, released));
    md_node_detach(node);
    MD_PUSH(patch->scratch, &patch->removed, node);
    return MD_OK;
}

static md_status remove_orphans(md_patch *patch) {
    md_word_map matched = {0};
    for (size_t i = 0; i < patch->matched.count; i++)
        MD_TRY(md_word_map_put(&matched, patch->scratch, patch->matched.items[i]->serial, patch));
    md_values released = {0};
    for (size_t i = 0; i < patch->swaps.count; i++)
        MD_PUSH(patch->scratch, &released, patch->swaps.items[i].old_value);
    MD_TRY(remove_node(patch, patch->root, &released));
    while (released.count) {
        md_value *value = released.items[--released.count];
        md_node *producer = value->producer;
        if (value->uses)
            continue;
        if (value->initializer && !value->is_input)
            md_graph_remove_constant(value);
        if (!producer || !producer->is_attached || md_node_has_readers(producer))
            continue;
        bool may_go = md_word_map_get(&matched, producer->serial);
        if (!may_go)
            MD_TRY(md_node_is_pure(producer, &may_go));
        bool is_kept;
        MD_TRY(md_node_is_kept(producer, patch->keep, &is_kept));
        if (may_go && !is_kept)
            MD_TRY(remove_node(patch, producer, &released));
    }
    return MD_OK;
}

static md_status remove_unread_parts(const md_patch *patch) {
    md_model *model = patch->root->graph->model;
    for (size_t i = 0; i < patch->unread_constants.count; i++)
        md_graph_remove_constant(patch->unread_constants.items[i]);
    for (size_t i = patch->uncalled_functions.count; i-- > 0;)
        MD_TRY(md_model_remove_function(model, patch->uncalled_functions.items[i]));
    return MD_OK;
}

md_status md_patch_apply(md_patch *patch) {
    if (md_node_is_exit(patch->root))
        return remove_unread_parts(patch);
    for (size_t i = 0; i < patch->swaps.count; i++) {
        take_over(patch->swaps.items[i]);
        md_value_replace_uses(patch->swaps.items[i].old_value, patch->swaps.items[i].new_value);
    }
    MD_TRY(add_nodes(patch));
    MD_TRY(remove_orphans(patch));
    /* Readers went before their producers, so the reverse is an order of execution. */
    md_nodes *removed = &patch->removed;
    for (size_t low = 0, high = removed->count - 1; low < high; low++, high--) {
        md_node *node = removed->items[low];
        removed->items[low] = removed->items[high];
        removed->items[high] = node;
    }
    return MD_OK;
}
