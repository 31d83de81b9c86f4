/* Common subexpressions. The table keeps the last node seen under each hash. The graph changes
 * beneath it, so an entry is only a hint, and is compared in full before it is used. */
#include "patterns/passes/passes.h"

#include "base/hash.h"
#include "ir/model.h"

static const md_tensor *small_constant(const md_value *value) {
    const md_tensor *tensor = value->fact.tensor;
    return tensor && !md_tensor_is_weight(tensor) ? tensor : NULL;
}

static uint64_t hash_input(const md_value *value) {
    if (!value)
        return 0;
    const md_tensor *tensor = small_constant(value);
    return tensor ? md_tensor_hash(tensor) : md_hash_word(0, value->serial);
}

static bool same_input(const md_value *a, const md_value *b) {
    if (a == b || !a || !b)
        return a == b;
    return small_constant(a) && small_constant(b) &&
           md_tensor_equal(a->fact.tensor, b->fact.tensor);
}

/* Max and Min give one or the other of two zeros, by their order. */
static bool commutes(const md_view *view) {
    return view->def->is_commutative && view->is_current && view->input_count == 2 &&
           !md_node_is(view->node, "onnx.Max") && !md_node_is(view->node, "onnx.Min");
}

static uint64_t hash_attr(const md_view *view, const md_attr *attr) {
    const md_attr *fallback = md_view_default(view, attr->name);
    if (fallback && md_attr_equal(attr, fallback))
        return 0;
    uint64_t hash = md_hash(attr->name);
    for (size_t i = 0; i < md_attr_count(attr, MD_ATTR_INT); i++)
        hash = md_hash_word(hash, (uint64_t)attr->ints[i]);
    for (size_t i = 0; i < md_attr_count(attr, MD_ATTR_STRING); i++)
        hash = md_hash_more(hash, attr->strings[i]);
    for (size_t i = 0; i < md_attr_count(attr, MD_ATTR_TENSOR); i++)
        hash = md_hash_word(hash, md_tensor_hash(attr->tensors[i]));
    return md_hash_more(
        hash, (md_str){attr->data, md_attr_count(attr, MD_ATTR_FLOAT) * sizeof *attr->floats});
}

static uint64_t hash_node(const md_view *view) {
    uint64_t hash = md_hash_word(md_hash(view->node->op), view->node->output_count);
    for (size_t i = 0; i < view->input_count; i++)
        hash += md_hash_word(hash_input(view->inputs[i]), commutes(view) ? 0 : i);
    for (size_t i = 0; i < view->attrs.count; i++)
        hash += hash_attr(view, &view->attrs.items[i]);
    return hash;
}

static bool has_attrs_of(const md_view *view, const md_view *other) {
    for (size_t i = 0; i < other->attrs.count; i++) {
        const md_attr *wanted = &other->attrs.items[i];
        const md_attr *found = md_attrs_find_str(&view->attrs, wanted->name);
        if (!found)
            found = md_view_default(view, wanted->name);
        if (!found || !md_attr_equal(found, wanted))
            return false;
    }
    return true;
}

static bool same_inputs(const md_view *a, const md_view *b) {
    if (commutes(a) && same_input(a->inputs[0], b->inputs[1]) &&
        same_input(a->inputs[1], b->inputs[0]))
        return true;
    for (size_t i = 0; i < a->input_count; i++)
        if (!same_input(a->inputs[i], b->inputs[i]))
            return false;
    return true;
}

static bool can_stand_for(const md_view *twin, const md_view *view) {
    if (!md_str_equal(twin->node->op, view->node->op) || twin->version != view->version ||
        twin->input_count != view->input_count ||
        twin->node->output_count != view->node->output_count)
        return false;
    for (size_t i = 0; i < view->node->output_count; i++)
        if (!view->node->outputs[i] != !twin->node->outputs[i])
            return false;
    return same_inputs(twin, view) && has_attrs_of(twin, view) && has_attrs_of(view, twin);
}

static md_status merge_with(md_patch *patch, const md_view *view, md_node *twin) {
    const md_node *root = patch->root;
    if (!twin || twin == root || !twin->is_attached || !md_graph_encloses(twin->graph, root->graph))
        return MD_OK;
    const md_view *twin_view;
    MD_TRY(md_node_view(patch->builder.arena, twin, &twin_view));
    if (!can_stand_for(twin_view, view))
        return MD_OK;
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i] && root->outputs[i]->uses)
            MD_TRY(md_patch_replace(patch, root->outputs[i], twin->outputs[i]));
    return md_patch_explain(patch, "'%.*s' computes the same.", MD_STR_ARG(twin->id));
}

md_status md_pass_merge_twins(md_patch *patch, md_pass_memory *memory) {
    md_node *root = patch->root;
    bool is_repeatable;
    MD_TRY(md_node_is_repeatable(root, &is_repeatable));
    if (!is_repeatable || md_node_has_subgraphs(root) || md_node_is(root, "onnx.Identity") ||
        md_node_is(root, "onnx.Constant"))
        return MD_OK;
    md_word_map *seen;
    const md_view *view;
    MD_TRY(md_pass_table(memory, &seen));
    MD_TRY(md_node_view(patch->builder.arena, root, &view));
    uint64_t hash = hash_node(view);
    for (const md_graph *graph = root->graph; graph && !patch->is_proposed;
         graph = graph->owner ? graph->owner->graph : NULL)
        MD_TRY(merge_with(patch, view, md_word_map_get(seen, hash + md_word_of(graph))));
    if (patch->is_proposed)
        return MD_OK;
    return md_word_map_put(seen, memory->arena, hash + md_word_of(root->graph), root);
}
