#include "importers/tensorflow/outputs.h"

typedef struct traits {
    bool is_training; /* It computes gradients or logs, or follows from what does. */
    bool is_chore;    /* It has an effect, or follows from what does. */
    bool follows_input_values, follows_input_shapes;
    bool is_read;
    int nesting; /* Above zero within a branch or a loop. */
} traits;

static bool is_gradient(md_str name) {
    for (md_str scope = md_str_cut(&name, '/'); name.size > 0; scope = md_str_cut(&name, '/'))
        if (md_str_is(scope, "gradients") || md_str_is(scope, "gradient_tape") ||
            (md_str_starts_with(scope, "gradients_") && scope.size <= strlen("gradients_99")))
            return true;
    return false;
}

static int nesting_change(const md_tf_node *node) {
    if (node->role == MD_TF_MERGE)
        return md_tf_node_is_loop_head(node) ? 1 : -1;
    return node->role == MD_TF_SWITCH ? 1 : node->role == MD_TF_EXIT ? -2 : 0;
}

static void find_traits(const md_tf_node *node, traits *all) {
    traits *own = &all[node->serial];
    own->is_training = node->role == MD_TF_SUMMARY || is_gradient(node->name);
    own->is_chore = node->role == MD_TF_WRITE || node->role == MD_TF_CHORE;
    bool reads_only_shape = md_str_starts_with(node->op, "Shape") || md_str_is(node->op, "Size") ||
                            md_str_is(node->op, "Rank");
    for (size_t i = 0; i < node->input_count; i++) {
        const traits *input = &all[node->inputs[i].node->serial];
        own->nesting = input->nesting > own->nesting ? input->nesting : own->nesting;
        own->is_training |= input->is_training;
        if (i < node->data_count) {
            own->is_chore |= input->is_chore;
            own->follows_input_shapes |= input->follows_input_shapes;
            own->follows_input_values |= input->follows_input_values && !reads_only_shape;
        }
    }
    own->nesting += nesting_change(node);
    if (node->role == MD_TF_FEED)
        *own = (traits){.follows_input_values = true, .follows_input_shapes = true};
}

static bool gives_a_handle(const md_tf_node *node) {
    Tf__DataType type = md_tf_attribute(node->proto, "T")->type;
    return type == TF__DATA_TYPE__DT_VARIANT || type == TF__DATA_TYPE__DT_RESOURCE ||
           md_str_is(node->op, "TensorListReserve") || md_str_is(node->op, "TensorArrayV3");
}

/* A loop gives all its variables, wanted or not: through an Exit, or through an Identity that
 * stands in the loop's name scope. */
static bool leaves_a_loop(const md_tf_node *node) {
    const md_tf_node *source = node->data_count == 1 ? node->inputs[0].node : node;
    md_str scope = md_str_slice(node->name, 0, md_str_find_last(node->name, '/'));
    return node->role == MD_TF_EXIT ||
           (source != node && source->role == MD_TF_WHILE && md_str_equal(scope, source->name));
}

/* How likely it is that a node was meant as an output. Zero is never. */
static int rank_node(const md_tf_node *node, const traits *own, bool is_frozen) {
    if (own->is_read || own->is_training || own->is_chore || own->nesting > 0 ||
        node->role == MD_TF_VARIABLE || node->role == MD_TF_ENTER || gives_a_handle(node))
        return 0;
    if (node->role == MD_TF_CONSTANT || node->role == MD_TF_FEED)
        return 1;
    /* A graph that was not frozen keeps every size that its author ever asked for. */
    if (!(is_frozen ? own->follows_input_shapes : own->follows_input_values))
        return 2;
    return leaves_a_loop(node) ? 3 : 4;
}

md_status md_tf_guess_outputs(md_arena *arena, const md_tf_flow *flow, md_tf_edges *out_edges,
                              bool *out_is_for_training) {
    *out_is_for_training = false;
    traits *all;
    MD_NEW(arena, all, flow->node_count);
    bool is_frozen = true;
    for (size_t i = 0; i < flow->order.count; i++) {
        find_traits(flow->order.items[i], all);
        *out_is_for_training |= is_gradient(flow->order.items[i]->name);
        is_frozen &= flow->order.items[i]->role != MD_TF_VARIABLE;
    }
    for (size_t i = 0; i < flow->node_count; i++)
        for (size_t j = 0; !all[i].is_training && j < flow->nodes[i].input_count; j++)
            all[flow->nodes[i].inputs[j].node->serial].is_read = true;

    *out_edges = (md_tf_edges){0};
    int best = 1;
    for (md_tf_node *node = flow->nodes; node < flow->nodes + flow->node_count; node++) {
        int rank = rank_node(node, &all[node->serial], is_frozen);
        if (rank > best)
            out_edges->count = 0;
        best = rank > best ? rank : best;
        /* The other outputs of these serve only training and wiring. */
        bool has_one = md_str_starts_with(node->op, "FusedBatchNorm") || node->role == MD_TF_MERGE;
        for (size_t i = 0; rank == best && i < (has_one ? 1 : node->output_count); i++)
            MD_PUSH(arena, out_edges, (md_tf_edge){node, i});
    }
    if (out_edges->count == 0)
        return md_error(MD_ERR_INVALID, "no output was found; name them with --outputs");
    return MD_OK;
}
