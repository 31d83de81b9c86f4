/* Proposing and checking patches. */
#include "patterns/patch.h"

#include "ir/expr/body.h"
#include "ir/model.h"
#include "ir/walk.h"

md_patch md_patch_for(md_node *root, md_arena *scratch) {
    return (md_patch){.root = root, .scratch = scratch, .builder = md_builder_for(root->graph)};
}

md_status md_patch_replace(md_patch *patch, md_value *old_value, md_value *new_value) {
    patch->is_proposed = true;
    MD_PUSH(patch->scratch, &patch->swaps, (md_swap){old_value, new_value});
    return MD_OK;
}

void md_patch_erase(md_patch *patch) {
    patch->is_proposed = true;
}

md_status md_patch_explain(md_patch *patch, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_status status = md_str_format_v(patch->scratch, &patch->reason, format, arguments);
    va_end(arguments);
    return status;
}

/* Whether a value is the result of one of the builder's nodes, or one of its constants. */
static bool is_new(const md_value *value) {
    if (value->producer)
        return !value->producer->is_attached;
    return !value->name.size && !value->is_input;
}

static md_status is_understood(md_node *node, bool allows_chance, bool *out_is) {
    const md_view *view;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &view));
    *out_is = view->def && (allows_chance || (!view->is_random && view->def->is_builtin));
    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i];
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
            for (md_node *inner = attr->graphs[j]->first; inner && *out_is; inner = inner->next)
                MD_TRY(is_understood(inner, allows_chance, out_is));
    }
    return MD_OK;
}

md_status md_node_is_pure(md_node *node, bool *out_is_pure) {
    return is_understood(node, true, out_is_pure);
}

/* A user's operator may have a random one in its body. */
md_status md_node_is_repeatable(md_node *node, bool *out_is_repeatable) {
    return is_understood(node, false, out_is_repeatable);
}

/* Whether both sizes can be written down, and are not the same. */
static bool sizes_differ(const md_type *a, const md_type *b) {
    for (int axis = 0; axis < a->rank && a->rank == b->rank; axis++)
        if (md_dim_is_expressible(a->dims[axis]) && md_dim_is_expressible(b->dims[axis]) &&
            !md_dim_equal(a->dims[axis], b->dims[axis]))
            return true;
    return false;
}

static md_status check_swap(md_patch *patch, md_swap swap, bool is_strict) {
    if (swap.new_value == swap.old_value)
        return md_error(MD_ERR_UNSUPPORTED, "the result is the value that it replaces");
    const md_type *before = swap.old_value->fact.type;
    const md_type *after = swap.new_value->fact.type;
    /* A constant's shape is the truth, whatever inference made of the node that gave it. */
    bool may_differ = !is_strict || swap.new_value->fact.tensor;
    if (!md_type_conflicts(before, after) && (may_differ || !sizes_differ(before, after)))
        return MD_OK;
    md_str names[2];
    MD_TRY(md_type_describe(patch->scratch, before, &names[0]));
    MD_TRY(md_type_describe(patch->scratch, after, &names[1]));
    return md_error(MD_ERR_UNSUPPORTED, "the result would be %s, not %s", names[1].data,
                    names[0].data);
}

/* Drops the builder's nodes that no replacement needs. */
static md_status keep_needed_nodes(md_patch *patch) {
    md_word_map needed = {0};
    md_values reads = {0};
    for (size_t i = 0; i < patch->swaps.count; i++)
        MD_PUSH(patch->scratch, &reads, patch->swaps.items[i].new_value);
    while (reads.count) {
        md_node *producer = reads.items[--reads.count]->producer;
        if (producer == patch->root)
            return md_error(MD_ERR_UNSUPPORTED, "the result reads the value that it replaces");
        if (!producer || producer->is_attached || md_word_map_get(&needed, producer->serial))
            continue;
        MD_TRY(md_word_map_put(&needed, patch->scratch, producer->serial, producer));
        MD_TRY(md_node_collect_reads(producer, patch->scratch, &reads));
    }
    md_nodes *nodes = &patch->builder.nodes;
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++)
        if (md_word_map_get(&needed, nodes->items[i]->serial))
            nodes->items[kept++] = nodes->items[i];
    nodes->count = kept;
    return MD_OK;
}

static md_status check_exportable(md_patch *patch, md_node *node) {
    const md_view *view;
    MD_TRY(md_node_view(patch->builder.arena, node, &view));
    if (!view->def || !view->def->is_semantic || !view->def->body)
        return MD_OK;
    md_builder trial = md_builder_for(node->graph);
    trial.arena = patch->scratch;
    trial.expands = true;
    md_value **outputs;
    MD_NEW(patch->scratch, outputs, node->output_count);
    MD_TRY_IN(md_body_expand(&trial, view, view->inputs, outputs),
              "%.*s cannot be written at opset %d", MD_STR_ARG(node->op), trial.opset);
    return MD_OK;
}

/* A graph's output keeps its name, so its replacement must be free to take that name. */
static md_status free_outputs(md_patch *patch) {
    md_word_map taken = {0};
    for (size_t i = 0; i < patch->swaps.count; i++) {
        md_swap *swap = &patch->swaps.items[i];
        if (!md_value_is_output(swap->old_value))
            continue;
        md_value *value = swap->new_value;
        bool is_free =
            is_new(value) || (value->producer && value->graph == swap->old_value->graph &&
                              !md_value_is_output(value));
        if (!is_free || md_word_map_get(&taken, value->serial)) {
            if (md_node_is(patch->root, "onnx.Identity"))
                return md_error(MD_ERR_UNSUPPORTED, "the output needs a node to carry its name");
            MD_TRY(md_builder_term(&patch->builder, "Identity(x)", "x", &value, &swap->new_value));
        }
        MD_TRY(md_word_map_put(&taken, patch->scratch, swap->new_value->serial, swap));
    }
    return MD_OK;
}

static md_status check_root_is_replaced(const md_patch *patch) {
    size_t read_count = 0;
    for (size_t i = 0; i < patch->root->output_count; i++)
        read_count += patch->root->outputs[i] && patch->root->outputs[i]->uses;
    for (size_t i = 0; i < patch->swaps.count; i++) {
        const md_value *replaced = patch->swaps.items[i].old_value;
        read_count -= replaced->producer == patch->root && replaced->uses;
    }
    return read_count ? md_error(MD_ERR_UNSUPPORTED, "another of its outputs is read") : MD_OK;
}

md_status md_patch_check(md_patch *patch, bool is_strict) {
    if (!patch->removes_readers)
        MD_TRY(check_root_is_replaced(patch));
    for (size_t i = 0; i < patch->swaps.count; i++)
        MD_TRY(check_swap(patch, patch->swaps.items[i], is_strict));
    MD_TRY(free_outputs(patch));
    MD_TRY(keep_needed_nodes(patch));
    for (size_t i = 0; i < patch->builder.nodes.count; i++)
        MD_TRY(check_exportable(patch, patch->builder.nodes.items[i]));
    return MD_OK;
}
