#include "importers/tensorflow/variables.h"

typedef struct checkpoint_key {
    md_str name, part;
} checkpoint_key;

/* One string of a constant, or the empty one where `edge` is anything else. */
static md_str string_at(md_tf_edge edge, size_t index) {
    const md_tf_node *node = md_tf_edge_origin(edge).node;
    const Tf__Tensor *tensor =
        node->role == MD_TF_CONSTANT ? md_tf_attribute(node->proto, "value")->tensor : NULL;
    if (!tensor || tensor->n_string_val == 0)
        return MD_STR("");
    size_t last = tensor->n_string_val - 1;
    return md_proto_str(tensor->string_val[index < last ? index : last]);
}

/* Notes the key if `write` assigns a restored value. `call` is NULL in the main graph, and
 * otherwise the node there that gives the function its arguments. */
static md_status trace_write(md_tf_variables *variables, const md_tf_node *write,
                             const md_tf_node *call) {
    if (write->role != MD_TF_WRITE || write->data_count != 2)
        return MD_OK;
    const md_tf_node *variable = md_tf_edge_origin(write->inputs[0]).node;
    if (call && variable->role == MD_TF_ARGUMENT && variable->serial < call->data_count)
        variable = md_tf_edge_origin(call->inputs[variable->serial]).node;
    md_tf_edge value = md_tf_edge_origin(write->inputs[1]);
    if (!md_str_starts_with(value.node->op, "Restore") || value.node->data_count < 2)
        return MD_OK;

    checkpoint_key *key;
    MD_NEW(variables->library->arena, key, 1);
    key->name = string_at(value.node->inputs[1], value.index);
    if (value.node->data_count > 2)
        key->part = string_at(value.node->inputs[2], value.index);
    return md_word_map_put(&variables->keys, variables->library->arena, md_word_of(variable), key);
}

md_status md_tf_variables_trace(md_tf_variables *variables, const md_tf_flow *flow,
                                md_tf_node *restore) {
    md_arena *arena = variables->library->arena;
    bool *is_reached;
    MD_NEW(arena, is_reached, flow->node_count);
    MD_TRY(md_tf_flow_reach(arena, (md_tf_nodes){&restore, 1, 1}, is_reached));
    for (size_t i = 0; i < flow->node_count; i++) {
        const md_tf_node *node = &flow->nodes[i];
        if (!is_reached[i])
            continue;
        MD_TRY(trace_write(variables, node, NULL));
        if (node->role != MD_TF_CALL)
            continue;
        const md_tf_flow *function;
        MD_TRY(md_tf_node_callee(variables->library, node, &function));
        for (size_t j = 0; j < function->effects.count; j++)
            MD_TRY(trace_write(variables, function->effects.items[j], node));
    }
    return MD_OK;
}

static md_status check_fit(md_arena *arena, const md_tf_node *variable, const md_tensor *tensor) {
    const Tf__Shape *shape = md_tf_attribute(variable->proto, "shape")->shape;
    /* To the oldest kind of variable, an empty shape also meant an unknown one. */
    if (shape && shape->n_dim == 0 && md_str_is(variable->op, "Variable"))
        shape = NULL;
    const md_type *declared;
    const md_type *stored;
    MD_TRY(md_tf_decode_type(arena, md_tf_attribute(variable->proto, "dtype")->type, shape,
                             &declared));
    MD_TRY(md_type_of_tensor(arena, tensor, &stored));
    if (!declared || !md_type_conflicts(declared, stored))
        return MD_OK;
    md_str expected;
    md_str found;
    MD_TRY(md_type_describe(arena, declared, &expected));
    MD_TRY(md_type_describe(arena, stored, &found));
    return md_error(MD_ERR_INVALID, "it is %s, and the checkpoint holds %s", expected.data,
                    found.data);
}

md_status md_tf_variables_read(const md_tf_variables *variables, const md_tf_node *variable,
                               const md_tensor **out_tensor) {
    *out_tensor = NULL;
    const checkpoint_key *key = md_word_map_get(&variables->keys, md_word_of(variable));
    const checkpoint_key own_name = {variable->name};
    if (!key && variables->keys.table.count == 0)
        key = &own_name;
    if (!variables->checkpoint || !key || key->name.size == 0)
        return MD_OK;
    MD_TRY(md_tf_checkpoint_read(variables->checkpoint, key->name, key->part, out_tensor));
    return *out_tensor ? check_fit(variables->library->arena, variable, *out_tensor) : MD_OK;
}
